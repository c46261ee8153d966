//! Changes to the file of a pipeline that has started.

use integration_tests::{Rig, Signal, kafka, plain, stamped, until};
use serde_json::json;

#[test]
fn a_lane_can_be_added_and_an_idle_one_changed_while_the_stream_runs() {
    let mut rig = Rig::new(2, plain(), plain());
    rig.lane("blue")["revision"] = json!("1.0");
    rig.start(1);
    rig.add_lane("red", plain());
    rig.add_lane("green", stamped());
    rig.lane("green")["revision"] = json!("2.4.1");
    rig.save();
    rig.await_status(|status| status["lanes"]["red"]["role"] == "idle");
    rig.start_job("green");
    rig.start_job("red");
    let report = rig.switch(json!({ "to": "green" }));
    assert_eq!((&report["from_revision"], &report["to_revision"]), (&json!("1.0"), &json!("2.4.1")));
    rig.await_results_of("green");
    rig.switch(json!({ "to": "red" }));
    rig.require_clean(2);
}

#[test]
fn a_pipeline_can_be_added_on_sighup_but_not_removed() {
    let (mut rig, mut other) = (Rig::new(1, plain(), plain()), Rig::new(1, plain(), plain()));
    rig.add_replica();
    rig.file["pipelines"][&other.name] = other.pipeline().clone();
    rig.save();
    rig.replicas[0].signal(Signal::HUP);
    until("it does not start", || rig.replicas[0].get(&other.path("")).body["state"] == "attached");
    other.send(0..5);
    kafka::await_records(&other.named("blue.in"), 5);

    rig.file["pipelines"].as_object_mut().unwrap().remove(&other.name);
    rig.save();
    rig.await_problem("is attached, and so cannot be removed by a reload");
    other.send(5..10);
    kafka::await_records(&other.named("blue.in"), 10);
}

#[test]
fn a_change_to_the_lane_in_use_is_refused_whole_on_reload_and_at_start_up() {
    let mut rig = Rig::new(2, plain(), plain());
    rig.start(1);
    let original = rig.file.clone();
    rig.add_lane("red", plain());
    rig.lane("blue")["group"] = json!("another");
    rig.lane("blue")["results"]["match"] = json!("header");
    let refusals = ["group", "results"].map(|key| format!("lanes.blue.{key}: cannot change while blue is in use"));
    rig.run("run").expect(2, &[&refusals[0], &refusals[1]]);
    refusals.iter().for_each(|refusal| rig.await_problem(refusal));
    assert!(rig.status()["lanes"]["red"].is_null());
    assert_eq!(rig.replicas[0].metric("laneswitch_reloads_total", &[r#"outcome="refused""#]), 1.0);

    rig.file = original;
    rig.save();
    rig.await_status(|status| status["problems"] == json!([]));
    rig.require_clean(0);
}

#[test]
fn a_broken_file_leaves_the_last_good_one_in_force() {
    let mut rig = Rig::new(2, plain(), plain());
    rig.start(1);
    rig.lane("green")["max_in_fligth"] = json!(5);
    rig.save();
    rig.await_problem("max_in_flight");
    rig.switch(json!({ "to": "green" }));
    rig.require_clean(1);
}

#[test]
fn new_client_properties_and_another_delivery_take_effect_without_harm() {
    let mut rig = Rig::new(2, plain(), plain());
    rig.start(1);
    let applied = |rig: &Rig, times| {
        rig.save();
        until("it is not applied", || rig.replicas[0].metric("laneswitch_reloads_total", &["applied"]) == times);
        rig.await_results_of("blue");
    };
    rig.file["kafka"]["properties"] = json!({ "compression.type": "zstd" });
    applied(&rig, 1.0);
    rig.pipeline()["delivery"] = json!("at-least-once");
    applied(&rig, 2.0);
    rig.require_clean(0);
}
