//! What is allowed, and is more often a slip than meant.

use super::{PipelineSettings, Problem, Settings};
use crate::kafka::Connection;

const MECHANISMS: [&str; 4] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"];

pub fn doubts(Settings { kafka, http, pipelines, .. }: &Settings) -> Vec<Problem> {
    let mut doubts = Vec::from_iter(login(&kafka.connection));
    if !http.tokens.is_empty() && http.tls.is_none() && !http.listen.ip().is_loopback() {
        let detail = "is not set, so tokens cross the network unencrypted. Set it, unless a proxy or mesh encrypts";
        doubts.push(Problem::new("http.tls", detail));
    }
    for (index, token) in http.tokens.iter().enumerate() {
        let key = |key| format!("http.tokens[{index}].{key}");
        if token.is_short {
            doubts.push(Problem::new(key("token"), "is short enough to guess. Make one with `openssl rand -hex 32`"));
        }
        let unknown = token.pipelines.iter().flatten().filter(|name| !pipelines.contains_key(*name));
        doubts
            .extend(unknown.map(|name| Problem::new(key("pipelines"), format!("names {name}, which this file lacks"))));
    }
    for (name, _) in pipelines.iter().filter(|(_, own)| own.autopilot.is_some() && own.policy().gates.needs_shadow()) {
        let detail =
            "can only fail over while `gates.shadow` asks for a verdict. Have each release require one instead";
        doubts.push(Problem::new(format!("pipelines.{name}.autopilot"), detail));
    }
    doubts.extend(pipelines.values().flat_map(shared_groups));
    doubts
}

/// Kafka keeps a group's offsets by topic, so laneswitch itself can tell the two apart.
fn shared_groups(pipeline: &PipelineSettings) -> impl Iterator<Item = Problem> {
    pipeline.lanes.iter().map(|settings| &settings.lane).filter_map(|lane| {
        let other = pipeline.group_rivals(lane).next()?;
        let detail = format!(
            "is also that of {}, so starting one job may rebalance the other, and two of Kafka Streams would be one \
             application. Give each its own",
            other.name
        );
        Some(Problem::new(pipeline.key(&format!("lanes.{}.group", lane.name)), detail))
    })
}

fn login(connection: &Connection) -> Option<Problem> {
    let protocol = connection.property("security.protocol").unwrap_or_default().to_ascii_lowercase();
    let mechanism = connection.property("sasl.mechanism").unwrap_or_default();
    if !protocol.starts_with("sasl_") {
        let detail = "is neither SASL_SSL nor SASL_PLAINTEXT, so the `sasl.` properties have no effect";
        let given = connection.properties.keys().any(|key| key.starts_with("sasl."));
        return given.then(|| Problem::new("kafka.properties.security.protocol", detail));
    }
    let detail = format!("is none of {}, so no login can succeed", MECHANISMS.join(", "));
    (!MECHANISMS.contains(&mechanism)).then(|| Problem::new("kafka.properties.sasl.mechanism", detail))
}
