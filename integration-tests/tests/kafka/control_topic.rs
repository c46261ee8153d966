//! A control topic that was deleted, or holds what this release cannot read.

use integration_tests::{Message, Rig, Signal, kafka, plain, until};
use serde_json::json;

fn record(key: &str, value: Option<&[u8]>) -> Message {
    Message { key: Some(key.into()), value: value.map(<[u8]>::to_vec), ..Message::default() }
}

#[test]
fn garbage_is_ignored_and_an_unreadable_plan_stops_only_its_own_pipelines_decisions() {
    let (mut rig, mut other) = (Rig::new(1, plain(), plain()), Rig::new(1, plain(), plain()));
    rig.file["pipelines"][&other.name] = other.pipeline().clone();
    rig.start(1);
    let (control, name) = (rig.named("control"), rig.name.clone());
    let noise = ["what", &format!("{name}/presence/x"), &format!("{name}/floors"), &format!("{name}/plan/0/x")];
    kafka::write(&control, noise.map(|key| record(key, Some(b"\x01\xff\xff garbage"))));
    rig.switch(json!({ "to": "green", "variant": "DY" }));

    for (proposal, value, cause) in
        [("a", &b"\x63"[..], "format version 99"), ("b", b"\x02\xff", "not in laneswitch's format")]
    {
        let key = format!("{name}/plan/1000/{proposal}");
        kafka::write(&control, [record(&key, Some(value))]);
        rig.await_problem(cause);
        rig.replicas[0].post(&rig.path("/switches"), &json!({ "to": "blue" })).expect_problem(503, &key);
        // As when a secret is rotated, the roles start again on new connections.
        let reloads = |rig: &Rig| rig.replicas[0].metric("laneswitch_reloads_total", &["applied"]);
        let before = reloads(&rig);
        rig.file["kafka"]["properties"] = json!({ "client.id": proposal });
        rig.save();
        until("the file is not reloaded", || reloads(&rig) > before);
        rig.await_flow();
        assert_eq!(rig.replicas[0].post(&other.path("/switches"), &json!({ "to": "blue" })).status, 202);
        kafka::write(&control, [record(&key, None)]);
    }
    rig.switch(json!({ "to": "blue", "variant": "DY" }));
    rig.require_clean(2);
}

#[test]
fn a_deleted_control_topic_is_refused_rather_than_guessed_at() {
    let mut rig = Rig::new(1, plain(), plain());
    rig.start(1);
    // A plan that was on its way would land in the new topic. After this there are no more to come.
    rig.await_settled(&rig.switch(json!({ "to": "green", "variant": "DY" })));
    kafka::cluster().delete(&[&rig.named("control")]).unwrap();
    until("it is still ready", || rig.replicas[0].get("/readyz").status == 503);
    rig.await_results_of("green");

    kafka::recreate(&rig.named("control"), 1, &[("cleanup.policy", "compact")]);
    rig.await_problem("the control topic has no plan for this pipeline");
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());
    rig.run("run").expect(2, &["has no plan, so it is unknown which lane served"]);
}
