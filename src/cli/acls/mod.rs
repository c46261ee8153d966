//! `laneswitch acls`

mod needs;

use std::path::PathBuf;

use needs::{Kind, Need, Pattern, Resource};
use serde_json::json;

use super::{Outcome, check, terminal};
use crate::config;
use crate::switching::words;

#[derive(clap::Args)]
pub struct Args {
    /// The configuration file
    #[arg(long, short, env = "LANESWITCH_CONFIG", value_name = "FILE")]
    config: PathBuf,
    /// Whom Kafka takes the replicas for
    #[arg(long, default_value = "User:laneswitch", value_name = "TYPE:NAME", value_parser = principal)]
    principal: String,
    /// Leave out Kafka Streams' repartition topics. Only if no lane's job is a Kafka Streams application
    #[arg(long)]
    no_streams: bool,
    /// Print them as JSON, instead of as a shell script
    #[arg(long)]
    json: bool,
}

fn principal(text: &str) -> Result<String, String> {
    let whole = text.split_once(':').is_some_and(|(kind, name)| !kind.is_empty() && !name.is_empty());
    let fine = whole && !text.contains(char::is_control);
    fine.then(|| text.into()).ok_or("give a type and a name, as in User:laneswitch or User:CN=laneswitch".into())
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let settings = match config::load(&args.config) {
        Ok(settings) => settings,
        Err(problems) => return Ok(check::refuse(&args.config, &problems)),
    };
    let needs = needs::of(&settings, !args.no_streams);
    if args.json {
        let acl = |(Resource { kind, pattern, name }, Need { operations, purposes }): (&Resource, &Need)| json!({ "resource_type": kind, "pattern_type": pattern, "name": name, "operations": operations, "purposes": purposes });
        terminal::json(&json!({ "principal": args.principal, "acls": needs.iter().map(acl).collect::<Vec<_>>() }));
        return Ok(Outcome::Done);
    }
    terminal::say("#!/bin/sh");
    terminal::say("# Arguments go on to kafka-acls.sh, as in: sh acls.sh --command-config admin.properties");
    terminal::say("set -e");
    for (resource, need) in &needs {
        terminal::say(format!("# {}", words::list(&need.purposes)));
        terminal::say(command(&settings.kafka.connection.brokers, &args.principal, resource, need));
    }
    Ok(Outcome::Done)
}

fn command(brokers: &str, principal: &str, Resource { kind, pattern, name }: &Resource, need: &Need) -> String {
    let operations: String = need.operations.iter().map(|operation| format!(" --operation {operation:?}")).collect();
    let option = match kind {
        Kind::Topic => "--topic",
        Kind::Group => "--group",
        Kind::TransactionalId => "--transactional-id",
    };
    let pattern = if *pattern == Pattern::Prefixed { " --resource-pattern-type prefixed" } else { "" };
    let [brokers, principal, name] = [brokers, principal, name].map(quoted);
    format!(
        r#"kafka-acls.sh --bootstrap-server {brokers} "$@" --add --allow-principal {principal}{operations} {option} {name}{pattern}"#
    )
}

/// One word to a POSIX shell, whatever it holds.
fn quoted(text: &str) -> String {
    let plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:,".contains(c));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
