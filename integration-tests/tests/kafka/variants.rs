//! Each safe drain between each kind of lane (invariants 1 and 2), and proof that the audit can tell.

use std::time::Duration;

use integration_tests::{Job, Rig, kafka, plain, stamped};
use serde_json::json;

/// Goes from fence to fence, to stamp, to stamp and back to fence. Blue commits slowly, so it has work left at its cut.
fn tour(variant: &str, delivery: &str, job: &Job) {
    let (plain, stamped) = (job.clone(), Job { copies_headers: true, ..job.clone() });
    let mut rig = Rig::new(4, Job { commit_interval: Duration::from_millis(300), ..plain.clone() }, plain);
    rig.add_lane("red", Job { commit_interval: Duration::from_millis(300), ..stamped.clone() });
    rig.add_lane("teal", stamped);
    rig.pipeline()["delivery"] = json!(delivery);
    rig.start(1);
    for lane in ["green", "red", "teal", "blue"] {
        let report = rig.switch(json!({ "to": lane, "variant": variant }));
        assert_eq!((&report["variant"], &report["notes"]), (&json!(variant), &json!([])));
        rig.await_results_of(lane);
    }
    rig.require_clean(4);
    assert_eq!(rig.status()["problems"], json!([]));
}

#[test]
fn dy_is_clean_between_any_lanes() {
    tour("DY", "exactly-once", &plain());
}

#[test]
fn dyw_is_clean_between_any_lanes() {
    tour("DYW", "exactly-once", &plain());
}

#[test]
fn wdy_is_clean_between_any_lanes() {
    tour("WDY", "exactly-once", &plain());
}

#[test]
fn at_least_once_is_clean_while_nothing_crashes() {
    for variant in ["DY", "DYW", "WDY"] {
        tour(variant, "at-least-once", &Job { transactional: false, ..plain() });
    }
}

#[test]
fn a_job_may_filter_repeat_and_shuffle() {
    for variant in ["DY", "DYW", "WDY"] {
        tour(variant, "exactly-once", &Job { drops_every: Some(3), copies: 2, shuffles: true, ..plain() });
    }
}

/// A fence trusts the lane's group, so naming a group that is far ahead of the job takes the fence away.
#[test]
fn the_audit_fails_on_a_switch_without_its_fence() {
    let mut rig = Rig::new(2, plain(), plain());
    let ahead = rig.named("ahead");
    rig.lane("blue")["group"] = json!(ahead);
    rig.add_replica();
    kafka::commit(&ahead, &rig.named("blue.in"), &[1 << 40; 2]);
    rig.send(0..100);
    rig.do_by_hand("blue", 60);
    kafka::await_records(&rig.named("blue.in"), 100);
    rig.start_job("green");
    rig.switch(json!({ "to": "green", "variant": "DY" }));
    rig.do_by_hand("blue", 40);

    let audit = rig.audit();
    assert!(!audit.is_clean());
    assert_eq!((audit.lost, audit.repeated), (40, 0));
    // Invariant 1: what a lane writes after its seal is counted and reported.
    rig.await_problem("blue wrote 40 stray results");
    assert_eq!(rig.replicas[0].metric("laneswitch_stray_results", &[r#"lane="blue""#]), 40.0);
}

#[test]
fn a_lane_that_promises_stamps_and_drops_them_is_fenced_and_reported() {
    let mut rig = Rig::new(2, stamped(), plain());
    rig.lane("green")["results"]["match"] = json!("header");
    rig.start(1);
    let report = rig.switch(json!({ "to": "green" }));
    assert!(report["notes"].to_string().contains("so it was fenced"), "{report}");
    rig.await_problem("green declares `match: header` but wrote");
    rig.require_clean(1);
}
