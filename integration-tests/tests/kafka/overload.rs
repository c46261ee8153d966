//! All 18 variants away from an overloaded lane, with two replicas (invariants 1, 2 and 9).

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use integration_tests::{Harmed, Job, Rig, id_of, kafka, lane_of, stamped};
use serde_json::{Value, json};

const BACKLOG: i64 = 500;

fn leave_an_overloaded_lane(variant: &str, ceiling: &[&str]) {
    let fast = Job { shuffles: true, ..stamped() };
    let mut rig = Rig::new(4, Job { cost: Duration::from_millis(8), ..fast.clone() }, fast);
    rig.lane("blue")["max_in_flight"] = json!(BACKLOG + 100);
    rig.start(2);
    rig.send(1_000_000..1_000_000 + BACKLOG as u64);
    rig.await_status(|status| status["lanes"]["blue"]["in_flight"].as_i64() >= Some(BACKLOG));
    let delay = (variant.contains('Y') && !variant.contains('D')).then_some("300ms");
    let report = rig.switch(json!({ "to": "green", "variant": variant, "accept": ceiling, "delay": delay }));
    assert_eq!((&report["variant"], &report["hazards"]), (&json!(variant), &json!(ceiling)));

    let audit = rig.audit();
    let (report, late) = (rig.await_settled(&report), late_results(&rig));
    let incidents = report["incidents"].as_array().unwrap();
    assert!(incidents.iter().all(|incident| ceiling.contains(&incident["hazard"].as_str().unwrap())), "{report}");
    assert_eq!(audit.wrong, 0);
    for harmed in audit.harmed.iter().chain(&late) {
        let covers = |incident: &Value| incident["hazard"] == harmed.hazard && harmed.lies_in(incident);
        assert!(incidents.iter().any(covers), "{harmed:?} is not reported in {report}");
    }

    // Each variant must really make its choices.
    let stamps = |lane, kind| rig.stamps(lane).iter().flatten().filter(|&&found| found == kind).count();
    let (drains, hands_over) = (variant.contains('D'), variant.ends_with(['T', 'S']));
    assert_eq!(rig.results_of("blue") == stamps("blue", 'L'), drains, "whether blue was drained");
    assert_eq!(stamps("green", 'S') > 0, variant.starts_with('W'), "whether green was warmed up first");
    assert_eq!(stamps("green", 'R') > 0, hands_over, "whether anything was handed over");
    assert_eq!(audit.lost > 0, !drains && !hands_over, "whether anything was lost");
    assert_eq!(!late.is_empty(), drains && !variant.contains('Y'), "whether green started during the drain");

    let measured = &report["measured"];
    assert!(["gap_ms", "switching_ms", "disturbance_ms"].iter().all(|figure| measured[figure].is_i64()), "{measured}");
    assert_eq!(measured["phases_ms"]["synchronization"].is_i64(), variant.ends_with('S'), "{measured}");
    assert!(delay.is_none() || measured["gap_ms"].as_i64() >= Some(150), "the delay is missing from {measured}");

    if audit.lost > 0 {
        let fed: u64 = incidents.iter().map(|incident| rig.replay(incident)["inputs"].as_u64().unwrap()).sum();
        let mended = rig.audit();
        assert_eq!((fed as usize, mended.lost, mended.repeated, mended.wrong), (audit.lost, 0, 0, 0));
    }
}

/// The inputs of blue's results that follow one of green's in their sink partition.
fn late_results(rig: &Rig) -> Vec<Harmed> {
    let source: HashMap<_, _> =
        kafka::read(&rig.named("source")).into_iter().map(|input| (id_of(&input), input)).collect();
    let (mut changed, mut late) = (HashSet::new(), Vec::new());
    for result in kafka::read(&rig.named("sink")) {
        if lane_of(&result) == "green" {
            changed.insert(result.partition);
        } else if changed.contains(&result.partition) {
            let input = &source[&id_of(&result)];
            late.push(Harmed { hazard: "disorder", partition: input.partition, offset: input.offset });
        }
    }
    late
}

macro_rules! variants {
    ($($test:ident: $ceiling:expr,)*) => {$(
        #[test]
        fn $test() {
            leave_an_overloaded_lane(&stringify!($test).to_uppercase(), &$ceiling);
        }
    )*};
}

variants! {
    i: ["loss"],
    it: ["disorder"],
    is: [],
    y: ["loss"],
    yt: ["disorder"],
    ys: [],
    d: ["disorder"],
    dw: ["disorder"],
    dy: [],
    dyw: [],
    w: ["loss", "duplicates"],
    wt: ["disorder", "duplicates"],
    ws: [],
    wy: ["loss"],
    wyt: ["disorder"],
    wys: [],
    wd: ["disorder", "duplicates"],
    wdy: [],
}
