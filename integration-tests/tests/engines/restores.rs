//! A Flink job that is killed during a switch, and restored from its last checkpoint.

use integration_tests::engine::Engine::Flink;
use integration_tests::engine::{EngineRig, Work};
use integration_tests::{kafka, until};
use serde_json::json;

use crate::windows::TUMBLING;
use crate::{RATE, finish, require_clean, turn};

/// The phase that lasts until the cut.
const WARM_UP: &str = "determination";

/// Kills green while it warms, and again while it drains on the way back.
fn survives(work: Work) {
    let _turn = turn();
    let mut engines = EngineRig::new((Flink, work), (Flink, work));
    engines.start(1, RATE);

    let id = engines.rig.request(json!({ "to": "green", "variant": "WDY", "warmup": "6s" }));
    let [group, input] = ["green.job", "green.in"].map(|part| engines.rig.named(part));
    until("green has no state to restore", || kafka::committed(&group, &input).iter().all(Option::is_some));
    engines.job("green").restart();
    assert_eq!(engines.rig.report(&id)["phase"], WARM_UP, "the kill came too late");
    finish(&engines.rig, &id);

    let id = engines.rig.request(json!({ "to": "blue", "variant": "WDY" }));
    until("the drain does not begin", || engines.rig.report(&id)["phase"] != WARM_UP);
    engines.job("green").restart();
    assert_eq!(engines.rig.report(&id)["state"], "running", "the kill came too late");
    finish(&engines.rig, &id);
    require_clean(&mut engines.rig, 2);
}

#[test]
fn a_running_count_survives_a_restore_in_warm_up_and_in_the_drain() {
    survives(Work::Count);
}

#[test]
fn windows_survive_a_restore_in_warm_up_and_in_the_drain() {
    survives(TUMBLING);
}
