//! Three brokers with three copies of everything, which lose their partitions and their groups and transactions.
//!
//! A broker that comes back takes those over again. Its stand-in then answers that it is not the coordinator, which
//! crashes a librdkafka client that has no group.

use std::sync::{LazyLock, Mutex};

use integration_tests::brokers::Brokers;
use integration_tests::{Rig, Signal, eventually, kafka};
use serde_json::{Value, json};

use crate::start;

/// The tests take turns.
static BROKERS: LazyLock<Mutex<Brokers>> = LazyLock::new(|| Mutex::new(Brokers::start(3, "")));

/// Each broker that `pick` gives is out for a whole switch, and comes back during the next.
fn lose_in_turn(signal: Signal, pick: fn(&Brokers) -> Vec<usize>) {
    let mut brokers = BROKERS.lock().expect("another test has left the cluster broken");
    let (_visit, mut rig) = (brokers.visit(), crate::rig(3));
    start(&mut rig, 2);
    let victims = pick(&brokers);
    for &victim in &victims {
        let id = request(&rig, json!({ "to": "green", "variant": "WDY", "warmup": "1s" }));
        brokers.signal(victim, signal);
        brokers.await_replaced(victim);
        complete(&rig, &id, "green");
        if signal == Signal::STOP {
            brokers.signal(victim, Signal::CONT);
        } else {
            brokers.launch(victim);
        }
        let id = request(&rig, json!({ "to": "blue", "variant": "WS", "warmup": "5s" }));
        brokers.await_whole();
        complete(&rig, &id, "blue");
    }
    rig.require_clean(victims.len() * 2);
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

#[test]
fn switches_are_clean_while_the_coordinator_of_the_groups_crashes_and_comes_back() {
    lose_in_turn(Signal::KILL, |brokers| vec![brokers.group_coordinator()]);
}

#[test]
#[ignore = "restarts three brokers"]
fn switches_are_clean_while_every_leader_and_coordinator_crashes_in_turn() {
    lose_in_turn(Signal::KILL, |_| vec![0, 1, 2]);
}

/// redpanda-data/connect#4387: a batch is sent again after one of its partitions has changed leader, and reorders a key.
#[test]
#[ignore = "restarts three brokers"]
fn a_rolling_restart_of_the_brokers_keeps_every_key_in_order() {
    lose_in_turn(Signal::TERM, |_| vec![0, 1, 2]);
}

#[test]
#[ignore = "waits out the timeouts of many requests"]
fn switches_are_clean_while_the_coordinator_of_the_groups_is_frozen() {
    lose_in_turn(Signal::STOP, |brokers| vec![brokers.group_coordinator()]);
}
