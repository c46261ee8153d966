//! Shadow runs of one engine against another.

use integration_tests::counts;
use integration_tests::engine::Engine::{Flink, Streams};
use integration_tests::engine::EngineRig;
use integration_tests::engine::Work::{FaultyMap, StampedMap, Window};
use serde_json::json;

use crate::{RATE, tour, turn};

#[test]
fn a_rare_fault_behind_a_repartition_topic_is_found_and_its_field_named() {
    let _turn = turn();
    let mut engines = EngineRig::new((Flink, StampedMap), (Streams, FaultyMap { every: 500 }));
    engines.start(1, RATE);
    engines.rig.shadow("green");
    let report = engines.rig.await_compared(3000);
    let [equal, different, missing, extra] = counts(&report);
    assert!((different - equal / 499).abs() <= 1 && missing + extra == 0, "{report}");
    assert_eq!(report["fields"], json!([{ "field": "/score", "count": different }]));
    assert_eq!(engines.rig.results_of("green"), 0);
}

#[test]
fn the_windows_of_two_engines_are_equal_and_the_switch_goes_on_from_them() {
    let _turn = turn();
    let windows = Window { size_ms: 1000, slide_ms: 1000, grace_ms: 200, repartition: false };
    let mut engines = EngineRig::new((Flink, windows), (Streams, windows));
    engines.start(1, RATE);
    engines.rig.shadow("green");
    let report = engines.rig.await_compared(500);
    assert_eq!(counts(&report)[1..], [0; 3], "{report}");
    tour(&mut engines.rig, &["green"]);
}
