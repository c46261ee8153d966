//! A lane that cannot be continued exactly is refused until it is reset (invariant 3).

use integration_tests::event_time::value_of;
use integration_tests::{Reply, Rig, binary, counting, kafka, until, windowed};
use serde_json::{Value, json};

/// Blue has counted to 10.
fn counted() -> Rig {
    let mut rig = Rig::new(1, counting(), counting());
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(0, 0..10);
    rig.await_idle("blue");
    rig
}

fn reset(rig: &Rig, lane: &str, body: Value) -> Reply {
    rig.replicas[0].post(&rig.path(&format!("/lanes/{lane}/reset")), &body)
}

/// The planner refuses once it has heard from every partition, and until then the coordinator would abort.
#[track_caller]
fn require_refusal(rig: &Rig, lane: &str, phrases: &[&str]) {
    let plan = || rig.replicas[0].post(&rig.path("/plans"), &json!({ "to": lane })).body;
    until("the switch is not refused", || plan()["refused"].is_string());
    assert!(plan()["alternatives"].as_array().unwrap().iter().all(|variant| variant["refused"].is_string()));
    let refusal = rig.replicas[0].post(&rig.path("/switches"), &json!({ "to": lane }));
    phrases.iter().for_each(|phrase| refusal.expect_problem(422, phrase));
}

#[track_caller]
fn require_next_count(rig: &Rig, count: usize) {
    rig.send_key(0, [count as i64]);
    assert_eq!(value_of(kafka::await_records(&rig.named("sink"), count).last().unwrap())["count"], count);
}

#[test]
fn a_lane_whose_input_was_written_before_is_refused_until_it_is_reset_from_the_command_line() {
    let mut rig = counted();
    kafka::write(&rig.named("green.in"), rig.inputs(0..1));
    require_refusal(
        &rig,
        "green",
        &["green.in was written to before", "reset the lane, and start the job with empty state"],
    );
    rig.stop_job("green");
    let arguments = ["reset", &rig.name, "green", "--url", &rig.replicas[0].url];
    binary::run(binary::command().args(arguments))
        .expect(0, &["green is reset to empty state", "green.in was emptied"]);
    assert_eq!((kafka::read(&rig.named("green.in")).len(), kafka::read(&rig.named("source")).len()), (0, 10));
    rig.start_job("green");
    rig.switch(json!({ "to": "green" }));
    require_next_count(&rig, 11);
}

#[test]
fn a_lane_that_has_served_is_rebuilt_whole_after_a_reset_and_needs_one_when_its_state_changes() {
    let mut rig = counted();
    rig.switch(json!({ "to": "green" }));
    require_next_count(&rig, 11);
    rig.lane("blue")["state"]["history"] = json!("1000h");
    rig.save();
    require_refusal(&rig, "blue", &["its `state` changed"]);
    rig.stop_job("blue");
    assert_eq!(reset(&rig, "blue", json!({})).status, 200);
    rig.start_job("blue");
    rig.switch(json!({ "to": "blue" }));
    require_next_count(&rig, 12);
}

#[test]
fn once_retention_has_cut_the_source_only_a_lane_with_state_up_to_there_can_take_over() {
    let rig = counted();
    rig.switch(json!({ "to": "green" }));
    require_next_count(&rig, 11);
    kafka::delete_records(&rig.named("source"), 0, 10);
    assert_eq!(reset(&rig, "blue", json!({})).status, 200);
    require_refusal(&rig, "blue", &["retention has removed input from partition 0", "`history: all`", "`state_at`"]);
    assert_eq!(reset(&rig, "blue", json!({ "state_at": { "0": 10 } })).body["state_at"], json!([10]));
    rig.switch(json!({ "to": "blue" }));
    require_next_count(&rig, 12);
}

#[test]
fn a_lane_is_refused_if_retention_has_passed_its_cursor_or_took_inputs_that_its_job_never_had() {
    let mut rig = counted();
    rig.stop_job("green");
    let id = rig.request(json!({ "to": "green" }));
    kafka::await_records(&rig.named("green.in"), 10);
    rig.abort(&id);
    rig.send_key(0, 10..20);
    rig.await_idle("blue");
    kafka::delete_records(&rig.named("source"), 0, 11);
    require_refusal(&rig, "green", &["retention has removed input"]);
    kafka::delete_records(&rig.named("green.in"), 0, 1);
    require_refusal(&rig, "green", &["before its job had them"]);
}

#[test]
fn a_lane_with_windows_needs_only_its_open_windows_from_the_source() {
    let mut rig = Rig::new(1, windowed(1000, 1000), windowed(1000, 1000));
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(0, [100, 200, 1100, 1200, 1300]);
    rig.await_windows(1);
    kafka::delete_records(&rig.named("source"), 0, 1);
    until("it is refused", || {
        rig.replicas[0].post(&rig.path("/plans"), &json!({ "to": "green" })).body["refused"].is_null()
    });
    kafka::delete_records(&rig.named("source"), 0, 3);
    require_refusal(&rig, "green", &["retention has removed input", "ask again later"]);
    rig.send_key(0, [2500]);
    rig.await_windows(2);
    until("it is refused", || {
        rig.replicas[0].post(&rig.path("/plans"), &json!({ "to": "green" })).body["refused"].is_null()
    });
    rig.switch(json!({ "to": "green" }));
    rig.send_key(0, [3500]);
    assert_eq!(rig.await_windows(3), ["0@1000=2 blue", "0@2000=3 blue", "0@3000=1 green"]);
}

#[test]
fn a_bad_reset_is_refused_with_its_cause_and_removes_nothing() {
    let rig = counted();
    reset(&rig, "blue", json!({})).expect_problem(409, "blue is in use");
    reset(&rig, "red", json!({})).expect_problem(404, "The lanes are blue and green");
    reset(&rig, "green", json!({ "state_at": [1, 2] })).expect_problem(422, "an offset for each");
    reset(&rig, "green", json!({ "state_at": [11] })).expect_problem(422, "from 0 to 10 for partition 0");
    reset(&rig, "green", json!({ "state_at": { "1": 5 } })).expect_problem(422, "lacks partition 0");
    reset(&rig, "green", json!({ "state_at": "5" })).expect_problem(422, "a list of offsets");
    let path = rig.path("/lanes/green/reset");
    rig.replicas[0].call("POST", &path, &[("Origin", "http://example.com")], "").expect_problem(415, "from a browser");
    assert_eq!(rig.replicas[0].call("POST", &path, &[], "").status, 200);
    let id = rig.request(json!({ "to": "green", "warmup": "1h" }));
    reset(&rig, "green", json!({})).expect_problem(409, "green is in use");
    rig.abort(&id);
    assert_eq!(kafka::read(&rig.named("blue.in")).len(), 10);
}
