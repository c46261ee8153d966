//! Three brokers with three copies of everything, which lose their partitions and their groups and transactions.
//!
//! A broker that comes back takes those over again. Its stand-in then answers that it is not the coordinator, which
//! crashes a librdkafka client that has no group.

use integration_tests::brokers::Brokers;
use integration_tests::{Rig, Signal, eventually, kafka};
use serde_json::{Value, json};

use crate::start;

/// redpanda-data/connect#4387: a batch is sent again after one of its partitions has changed leader, and reorders a key.
/// The broker is out for a whole switch, and comes back during the next.
#[test]
fn switches_are_clean_while_the_coordinator_of_the_groups_crashes_and_comes_back() {
    let mut brokers = Brokers::start(3, "");
    let (_visit, mut rig) = (brokers.visit(), crate::rig(3));
    start(&mut rig, 2);
    let victim = brokers.group_coordinator();
    let id = request(&rig, json!({ "to": "green", "variant": "WDY", "warmup": "1s" }));
    brokers.signal(victim, Signal::KILL);
    brokers.await_replaced(victim);
    complete(&rig, &id, "green");
    brokers.launch(victim);
    let id = request(&rig, json!({ "to": "blue", "variant": "WS", "warmup": "5s" }));
    brokers.await_whole();
    complete(&rig, &id, "blue");
    rig.require_clean(2);
    rig.await_status(|status| !status["problems"].to_string().contains("cannot"));
}

/// Asks as a client should: after a 503, again with the same key.
#[track_caller]
fn request(rig: &Rig, body: Value) -> String {
    let key = kafka::unique();
    let headers = [("Content-Type", "application/json"), ("Idempotency-Key", key.as_str())];
    let reply =
        eventually(|| match rig.replicas[0].call("POST", &rig.path("/switches"), &headers, &body.to_string()) {
            reply if reply.status == 503 => Err(format!("{reply:?}")),
            reply => Ok(reply),
        });
    assert_eq!(reply.status, 202, "{reply:?}");
    reply.body["id"].as_str().unwrap().into()
}

#[track_caller]
fn complete(rig: &Rig, id: &str, lane: &str) {
    rig.replicas.iter().for_each(|replica| replica.await_readiness(200));
    rig.await_end(id, "completed");
    rig.await_results_of(lane);
}
