//! Late records and late aborts (FLIP-504). The cut is by offset, so timestamps have no say in it (invariant 8).

use integration_tests::{Message, Rig, id_of, kafka, stamped, until};
use serde_json::json;

/// Sends timestamps 98 and 103 before the request, and 97 and 104 after it.
fn around_a_switch(variant: &str, rest: impl FnOnce(&mut Rig, &str)) -> Vec<String> {
    let mut rig = Rig::with_source(1, &[("retention.ms", "-1")], stamped(), stamped());
    rig.lane("green")["max_in_flight"] = json!(1);
    let timed = |rig: &Rig, ids: std::ops::Range<u64>, timestamps: [i64; 2]| {
        let inputs = rig.inputs(ids).into_iter().zip(timestamps);
        kafka::write(&rig.named("source"), inputs.map(|(input, time)| Message { timestamp: Some(time), ..input }));
    };
    rig.add_replica();
    timed(&rig, 0..2, [98, 103]);
    kafka::await_records(&rig.named("blue.in"), 2);
    let warmup = variant.starts_with('W').then_some("1h");
    let id = rig.request(json!({ "to": "green", "variant": variant, "warmup": warmup }));
    until("the switch has not begun", || warmup.is_some() || rig.report(&id)["phase"] != "determination");
    timed(&rig, 2..4, [97, 104]);
    rest(&mut rig, &id);
    let sink = kafka::await_records(&rig.named("sink"), 4);
    let found: Vec<_> = sink.iter().map(|result| (id_of(result), result.timestamp.unwrap())).collect();
    assert_eq!(found, [(0, 98), (1, 103), (2, 97), (3, 104)], "{variant}");
    let audit = rig.audit();
    assert!(audit.is_clean(), "{audit}");
    sink.iter().map(integration_tests::lane_of).collect()
}

#[test]
fn late_timestamps_keep_their_place_across_a_cut() {
    let lanes = around_a_switch("DYW", |rig, id| {
        kafka::await_records(&rig.named("green.in"), 1);
        rig.start_jobs();
        rig.await_end(id, "completed");
    });
    assert_eq!(lanes[3], "green");
}

#[test]
fn an_abort_in_determination_or_preparation_takes_effect_whole() {
    for (variant, phase) in [("WS", "determination"), ("DYW", "preparation"), ("DY", "preparation")] {
        let lanes = around_a_switch(variant, |rig, id| {
            rig.start_job("green");
            assert_eq!(rig.report(id)["phase"], phase);
            rig.abort(id);
            rig.start_job("blue");
        });
        assert_eq!(lanes, ["blue"; 4]);
    }
}

#[test]
fn an_abort_in_synchronization_or_reactivation_is_refused_and_changes_nothing() {
    let lanes = around_a_switch("IS", |rig, id| {
        assert_eq!(rig.await_reason(id, "yet to be handed over")["phase"], "synchronization");
        rig.request_abort(id).expect_problem(409, "too late");
        // Green commits its first input, and keeps the result back, so that the switch goes on waiting for one.
        let (results, job) = rig.take_by_hand("green", 1);
        job.commit().unwrap();
        until("the sync does not end", || rig.report(id)["phase"] != "synchronization");
        rig.request_abort(id).expect_problem(409, "too late");
        kafka::write(&rig.named("green.out"), results);
        rig.start_jobs();
    });
    assert_eq!(lanes, ["green"; 4]);
}

/// The request and the commit race for the same place in the control topic.
#[test]
fn an_abort_that_races_an_immediate_stop_wins_whole_or_loses_whole() {
    let mut rig = Rig::new(2, stamped(), stamped());
    rig.start(2);
    let mut changes = 0;
    for pause_ms in (0..60).step_by(5) {
        let (from, to) = if changes % 2 == 0 { ("blue", "green") } else { ("green", "blue") };
        let id = rig.request(json!({ "to": to, "variant": "IS" }));
        std::thread::sleep(std::time::Duration::from_millis(pause_ms));
        let won = rig.request_abort(&id).status == 202;
        rig.await_end(&id, if won { "aborted" } else { "completed" });
        rig.await_results_of(if won { from } else { to });
        changes += usize::from(!won);
    }
    rig.require_clean(changes);
}
