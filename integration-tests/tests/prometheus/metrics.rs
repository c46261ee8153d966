//! What a replica shows at `/metrics`.

use std::io::{Seek, Write};
use std::net::TcpListener;

use integration_tests::{Replica, binary, tools};
use serde_json::json;

use crate::dashboard;
use crate::promql::selectors;
use crate::server::Prometheus;

pub fn require_clean(replica: &Replica) {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(replica.get("/metrics").body.as_str().unwrap().as_bytes()).unwrap();
    file.rewind().unwrap();
    let ran = binary::run(tools::command("promtool").args(["check", "metrics"]).stdin(file)).expect(0, &[]);
    assert_eq!(ran.stdout + &ran.stderr, "");
}

/// Requires a series for each selector of the rules and the dashboard, with the labels that it asks for.
pub fn require_all_that_is_queried(prometheus: &Prometheus, pipeline: &str) {
    let rules = prometheus.rules().into_iter().map(|rule| rule["query"].as_str().unwrap().to_owned());
    let shown = dashboard::queries().into_iter().map(|query| query.text);
    let values = [("$job", "bare"), ("$namespace", ""), ("$pipeline", pipeline)];
    for query in rules.chain(shown).map(|query| dashboard::fill(&query, &values)) {
        for (name, matchers) in selectors(&query).into_iter().filter(|&(name, _)| name != "ALERTS") {
            let selector = format!("{name}{{{matchers}}}");
            assert!(!prometheus.query(&selector).is_empty(), "there is no {selector}");
        }
    }
}

#[test]
fn every_series_that_a_rule_or_panel_reads_is_there_before_kafka_has_answered() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let lanes = json!({ "blue": { "group": "v1" }, "green": { "group": "v2" } });
    let config = json!({
        "kafka": { "brokers": mute.local_addr().unwrap().to_string() },
        "http": { "listen": "127.0.0.1:0" },
        "pipelines": { "orders": { "source": "in", "sink": "out", "initial_lane": "blue", "lanes": lanes } },
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config.to_string()).unwrap();
    let replicas = [Replica::start(file.path())];
    require_clean(&replicas[0]);
    let prometheus = Prometheus::watch(&replicas);
    require_all_that_is_queried(&prometheus, "orders");
    prometheus.await_only(&["PipelineStopped"]);
}
