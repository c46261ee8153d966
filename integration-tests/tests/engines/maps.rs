//! Jobs without state.

use integration_tests::engine::Engine::{Flink, FlinkSql, Streams};
use integration_tests::engine::EngineRig;
use integration_tests::engine::Work::{Map, StampedMap};
use serde_json::{Value, json};

use crate::{RATE, finish, tour, turn};

#[test]
fn flink_is_fenced_through_a_key_by() {
    let _turn = turn();
    let mut engines = EngineRig::new((Flink, Map), (Flink, Map));
    engines.start(2, RATE);
    tour(&mut engines.rig, &["green", "blue"]);
}

/// When these jobs commit an input, it has only come as far as their repartition topic.
#[test]
fn streams_is_fenced_through_a_repartition_topic() {
    let _turn = turn();
    let mut engines = EngineRig::new((Streams, Map), (Streams, Map));
    engines.start(1, RATE);
    tour(&mut engines.rig, &["green", "blue", "green", "blue"]);
}

/// WS stops the old lane at once, so only its stamps can say what it has delivered.
#[test]
fn each_engine_carries_the_stamp_and_can_be_left_at_once() {
    let _turn = turn();
    let mut engines = EngineRig::new((Flink, StampedMap), (FlinkSql, StampedMap));
    engines.add_lane("red", (Streams, StampedMap));
    engines.start(1, RATE);
    let rig = &mut engines.rig;
    for lane in ["green", "red", "blue"] {
        let report = finish(rig, &rig.request(json!({ "to": lane, "variant": "WS" })));
        assert_eq!(report["notes"], json!([]));
        let problems = rig.status()["problems"].clone();
        let strays = |problem: &Value| problem["detail"].to_string().contains("expected after an immediate stop");
        assert!(problems.as_array().unwrap().iter().all(strays), "{problems}");
    }
    rig.require_clean(3);
}
