//! REST and metrics.

use integration_tests::{Rig, kafka, plain, stamped, until};
use serde_json::{Value, json};

#[test]
fn a_bad_request_gets_its_cause_and_changes_nothing() {
    let mut rig = Rig::new(1, plain(), plain());
    rig.add_replica();
    let (replica, switches) = (&rig.replicas[0], rig.path("/switches"));
    for (body, status, cause) in [
        (json!({}), 422, "missing field `to`"),
        (json!({ "to": "purple" }), 422, "The lanes are blue and green"),
        (json!({ "to": "green", "variant": "XYZ" }), 422, "no variant"),
        (json!({ "to": "green", "variant": "I" }), 422, "may cause loss"),
        (json!({ "to": "green", "warmup": "-1s" }), 422, "`warmup`"),
        (json!({ "to": "green", "if_active": "green" }), 409, "the active lane is blue"),
        (json!({ "to": "green", "reason": "x".repeat(2000) }), 422, "`reason` is over"),
        (json!({ "to": "green", "reason": "x".repeat(20_000) }), 413, "16384 bytes"),
    ] {
        replica.post(&switches, &body).expect_problem(status, cause);
    }
    replica.call("POST", &switches, &[], r#"{"to": "green"}"#).expect_problem(415, "Content-Type");
    replica.call("DELETE", &switches, &[], "").expect_problem(405, "method");
    replica.get("/v1/pipelines/nothing").expect_problem(404, &rig.name);
    replica.get("/v2").expect_problem(404, "no such route");
    rig.request_abort("unknown").expect_problem(404, "no switch");
    assert_eq!(replica.get(&switches).body, json!({ "switches": [] }));
}

#[test]
fn of_requests_that_race_on_two_replicas_one_wins_and_a_key_gives_the_same_switch() {
    let mut rig = Rig::new(2, plain(), plain());
    (0..2).for_each(|_| rig.add_replica());
    let post = |replica: usize, key: &str, body: &str| {
        let headers = [("Content-Type", "application/json"), ("Idempotency-Key", key)];
        rig.replicas[replica % 2].call("POST", &rig.path("/switches"), &headers, body)
    };
    let body = r#"{"to": "green", "warmup": "1h"}"#;
    let race = |key: fn(usize) -> String| {
        std::thread::scope(|scope| {
            let racers: Vec<_> = (0..8).map(|n| scope.spawn(move || post(n, &key(n), body))).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).collect::<Vec<_>>()
        })
    };
    let (won, lost): (Vec<_>, Vec<_>) = race(|n| format!("key-{n}")).into_iter().partition(|reply| reply.status == 202);
    assert_eq!(won.len(), 1);
    lost.iter().for_each(|reply| reply.expect_problem(409, "is unfinished"));
    rig.abort(won[0].body["id"].as_str().unwrap());

    let same = race(|_| "release-7".into());
    assert!(same.iter().all(|reply| reply.status == 202 && reply.body["id"] == same[0].body["id"]), "{same:?}");
    rig.abort(same[0].body["id"].as_str().unwrap());
    assert_eq!(post(1, "release-7", body).body["state"], "aborted");
    post(0, "release-7", r#"{"to": "green"}"#).expect_problem(422, "another body");
    assert_eq!(rig.replicas[1].get(&rig.path("/switches")).body["switches"].as_array().unwrap().len(), 2);
}

#[test]
fn asking_for_the_serving_lane_succeeds_and_changes_nothing() {
    let mut rig = Rig::new(1, plain(), plain());
    rig.start(1);
    let report = rig.switch(json!({ "to": "blue", "if_active": "blue" }));
    assert_eq!(report["notes"], json!(["blue was serving already, so nothing changed"]));
    rig.require_clean(0);
    assert_eq!(kafka::ends(&rig.named("green.in")), [0]);
}

#[test]
fn status_and_metrics_follow_a_switch() {
    let mut rig = Rig::new(2, plain(), stamped());
    rig.start(1);
    rig.stop_job("green");
    let id = rig.request(json!({ "to": "green", "reason": "release 2.4.1" }));
    let status = rig.await_status(|status| status["lanes"]["green"]["backlog"].as_i64() > Some(0));
    let lane = |name: &str| (status["lanes"][name]["role"].as_str(), status["lanes"][name]["share"].as_i64());
    assert_eq!((lane("blue"), lane("green")), ((Some("serving"), Some(100)), (Some("warming"), Some(0))));
    assert_eq!((&status["state"], &status["switch"]), (&json!("attached"), &json!(id)));
    assert_eq!(rig.replicas[0].metric("laneswitch_switch_phase", &[r#"phase="determination""#]), 1.0);
    assert!(rig.replicas[0].metric("laneswitch_backlog_records", &[r#"lane="green""#]) > 0.0);

    rig.start_job("green");
    let report = rig.await_end(&id, "completed");
    let fields = ["from", "to", "variant", "hazards", "reason", "waiting_for"].map(|field| &report[field]);
    assert_eq!(json!(fields), json!(["blue", "green", "WDY", [], "release 2.4.1", null]));
    rig.require_clean(1);
    let metric = |name, labels: &[&str]| rig.replicas[0].metric(name, labels);
    let records = kafka::read(&rig.named("source")).len() as f64;
    until("the results are miscounted", || metric("laneswitch_results_total", &[r#""passed""#]) == records);
    assert_eq!(metric("laneswitch_inputs_total", &[r#"copy="live""#]), records);
    assert_eq!(metric("laneswitch_switches_total", &[r#"outcome="completed""#]), 1.0);
    assert_eq!(metric("laneswitch_switch_gap_seconds_count", &[]), 2.0);
    assert_eq!(metric("laneswitch_lane_share_ratio", &[r#"lane="green""#]), 1.0);
    assert_eq!(metric("laneswitch_switch_phase", &[]), 0.0);
    assert!(metric("laneswitch_result_age_seconds_count", &[]) > 0.0);
}

#[test]
fn a_plan_shows_every_variant_with_its_hazards_or_its_refusal_and_changes_nothing() {
    let mut rig = Rig::new(1, stamped(), plain());
    rig.add_lane("mailer", plain());
    rig.lane("mailer")["side_effects"] = json!(true);
    rig.add_replica();
    let plan = |body| rig.replicas[0].post(&rig.path("/plans"), &body);
    let offered = |plan: &Value, wanted: fn(&Value) -> bool| -> Vec<String> {
        let alternatives = plan["alternatives"].as_array().unwrap();
        assert_eq!(alternatives.len(), 18);
        alternatives
            .iter()
            .filter(|found| wanted(found))
            .map(|found| found["variant"].as_str().unwrap().into())
            .collect()
    };

    let auto = plan(json!({ "to": "green" })).body;
    assert_eq!(json!([auto["variant"], auto["hazards"], auto["refused"]]), json!(["WDY", [], null]));
    assert_eq!(offered(&auto, |found| found["rank"] == 1), ["WDY"]);
    assert_eq!(offered(&auto, |found| found["predicted"]["gap_ms"]["high"].is_u64()).len(), 18);
    assert_eq!(offered(&auto, |found| found["hazards"] == json!([])), ["IS", "YS", "WS", "WYS", "DY", "DYW", "WDY"]);
    let named = plan(json!({ "to": "green", "variant": "IT" })).body;
    assert_eq!(json!([named["variant"], named["hazards"], named["auto"]]), json!(["IT", ["disorder"], "WDY"]));
    assert!(named["refused"].as_str().unwrap().contains("The safe variants are IS"));
    let guarded = plan(json!({ "to": "mailer" })).body;
    assert_eq!(
        (&guarded["variant"], offered(&guarded, |found| found["refused"].is_null()).join(" ")),
        (&json!("DY"), "I Y D DY".into())
    );
    plan(json!({ "to": "purple" })).expect_problem(422, "names no lane");

    let switches = rig.path("/switches");
    rig.replicas[0]
        .post(&switches, &json!({ "to": "mailer", "variant": "IS" }))
        .expect_problem(422, "mailer declares `side_effects`");
    rig.replicas[0]
        .post(&switches, &json!({ "to": "green", "variant": "IS", "delay": "1s" }))
        .expect_problem(422, "starts at once");
    assert_eq!(rig.replicas[0].get(&switches).body, json!({ "switches": [] }));
}
