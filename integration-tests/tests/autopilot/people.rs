//! Advice, and a person's precedence.

use integration_tests::{Rig, binary, limited, stamped};
use serde_json::json;

use crate::{CALM, CAPACITY, SURGE, input};

#[test]
fn advice_changes_nothing_and_an_undo_pauses_until_it_is_resumed() {
    let mut rig = Rig::piloted(limited(CAPACITY), stamped(), &json!({ "mode": null, "min_stay": "1h" }));
    rig.lane("green")["capacity"] = json!(50_000);
    rig.fly(1, CALM, input);
    rig.set_rate(SURGE);
    rig.await_decision("advised", "switch to green");
    let cli = |rig: &Rig, args: &[&str]| {
        binary::run(binary::command().args(args).env("LANESWITCH_URL", &rig.replicas[0].url))
    };
    let said = ["only advises", "would switch to green, because blue does", "50,000 (declared)"];
    cli(&rig, &["autopilot", &rig.name]).expect(0, &said);
    assert_eq!(rig.replicas[0].get(&rig.path("/switches")).body["switches"], json!([]));

    rig.pipeline()["autopilot"]["mode"] = json!("act");
    rig.save();
    rig.await_serving("green");
    rig.set_rate(CALM);
    cli(&rig, &["undo", &rig.name]).expect(0, &["completed"]);
    cli(&rig, &["status"]).expect(0, &["the autopilot is paused, because anonymous undid switch"]);
    rig.set_rate(SURGE);
    rig.await_autopilot(|report| report["latest"]["outcome"] == "advised");
    assert_eq!(
        (&rig.status()["active"], rig.replicas[0].metric("laneswitch_autopilot_acting", &[])),
        (&json!("blue"), 0.0)
    );
    cli(&rig, &["autopilot", &rig.name, "resume"]).expect(0, &["the autopilot acts"]);
    rig.await_serving("green");
    rig.require_clean(3);
}

#[test]
fn a_lane_that_a_person_chose_is_kept_and_a_persons_request_displaces_the_autopilots() {
    let mut rig = Rig::piloted(stamped(), stamped(), &json!({ "min_stay": "1s" }));
    rig.add_lane("red", stamped());
    rig.pipeline()["autopilot"]["prefer"] = json!(["blue", "green"]);
    rig.fly(1, CALM, input);
    rig.switch(json!({ "to": "green" }));
    rig.await_decision("held", "anonymous chose green");
    rig.stop_job("blue");
    rig.steer("resume");
    let own = rig.await_decision("taken", "switch to blue");
    let unaccepted = json!({ "to": "red", "variant": "I" });
    rig.replicas[0].post(&rig.path("/switches"), &unaccepted).expect_problem(422, "accept");
    assert_eq!(rig.autopilot()["paused"], false);
    rig.switch(json!({ "to": "red" }));
    rig.await_end(own["switch"].as_str().unwrap(), "aborted");
    assert_eq!(rig.autopilot()["pause"]["actor"], "anonymous");
    rig.require_clean(2);
}

#[test]
fn without_an_autopilot_there_is_nothing_to_pause() {
    let mut rig = Rig::new(1, stamped(), stamped());
    rig.add_replica();
    assert_eq!(rig.autopilot()["mode"], "off");
    rig.replicas[0].post(&rig.path("/autopilot/pause"), &json!({})).expect_problem(409, "has no autopilot");
    rig.replicas[0].post(&rig.path("/autopilot/pause"), &json!({ "for": "1h" })).expect_problem(422, "for");
}
