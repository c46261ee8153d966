//! Several replicas and pipelines, and replicas that come, go, crash or freeze (invariants 1 and 6).

use integration_tests::{Rig, Signal, kafka, plain, stamped, until};
use serde_json::json;

fn await_work_on_each(rig: &Rig) {
    let pipeline = format!(r#"pipeline="{}""#, rig.name);
    for replica in &rig.replicas {
        for metric in ["laneswitch_inputs_total", "laneswitch_results_total"] {
            let before = replica.metric(metric, &[&pipeline]);
            until("a replica has no share of the work", || replica.metric(metric, &[&pipeline]) > before);
        }
    }
}

#[test]
fn three_replicas_share_the_work_and_each_takes_requests() {
    let shuffling = |job| integration_tests::Job { shuffles: true, ..job };
    let mut rig = Rig::new(6, shuffling(plain()), shuffling(stamped()));
    rig.start(3);
    await_work_on_each(&rig);
    for (lane, variant) in [("green", "WDY"), ("blue", "WDY"), ("green", "DYW"), ("blue", "DY")] {
        let id = rig.request(json!({ "to": lane, "variant": variant }));
        rig.replicas.rotate_left(1);
        assert_eq!(rig.report(&id)["to"], lane);
        rig.await_end(&id, "completed");
        rig.await_results_of(lane);
    }
    rig.require_clean(4);
}

/// FLINK-11654: two jobs derive the same transactional ids, and fence each other.
#[test]
fn pipelines_under_one_prefix_are_independent_and_a_second_replica_shares_one() {
    let (mut first, mut second) = (Rig::new(2, plain(), stamped()), Rig::new(2, stamped(), plain()));
    second.file["kafka"] = first.file["kafka"].clone();
    first.file["pipelines"][&second.name] = second.pipeline().clone();
    first.start(1);
    second.start_jobs();
    second.start_load(2, 300);
    second.await_results_of("blue");
    second.add_replica();
    await_work_on_each(&second);

    let (one, other) = (first.request(json!({ "to": "green" })), second.request(json!({ "to": "green" })));
    first.await_end(&one, "completed");
    second.await_end(&other, "completed");
    second.await_results_of("green");
    second.switch(json!({ "to": "blue" }));
    assert_eq!(first.status()["active"], "green");
    first.require_clean(1);
    second.require_clean(2);
    let pipeline = format!(r#"pipeline="{}""#, first.name);
    assert_eq!(first.replicas[0].metric("laneswitch_failures_total", &[&pipeline]), 0.0);
}

#[test]
fn sigterm_hands_over_and_exits_0_under_either_delivery() {
    for delivery in ["exactly-once", "at-least-once"] {
        let mut rig = Rig::new(4, plain(), stamped());
        rig.pipeline()["delivery"] = json!(delivery);
        rig.start(2);
        await_work_on_each(&rig);
        let id = rig.request(json!({ "to": "green" }));
        assert_eq!(rig.replicas.remove(0).end(Signal::TERM).code(), Some(0));
        rig.await_end(&id, "completed");
        assert_eq!(rig.replicas.remove(0).end(Signal::TERM).code(), Some(0));
        rig.add_replica();
        assert_eq!(rig.status()["active"], "green", "`initial_lane` is for the first start only");
        rig.require_clean(1);
    }
}

#[test]
fn a_switch_outlives_a_crash_in_its_warm_up_and_another_in_its_drain() {
    let mut rig = Rig::new(2, plain(), stamped());
    rig.start(1);
    rig.stop_job("green");
    let id = rig.request(json!({ "to": "green", "variant": "WDY" }));
    rig.await_reason(&id, "green has yet to show that it keeps up");
    rig.replicas.remove(0).end(Signal::KILL);
    rig.stop_job("blue");
    rig.start_job("green");
    rig.add_replica();
    rig.await_reason(&id, "blue has");
    rig.replicas.remove(0).end(Signal::KILL);
    rig.start_job("blue");
    rig.add_replica();
    rig.await_end(&id, "completed");
    rig.require_clean(1);
}

#[test]
fn a_replica_that_wakes_after_a_switch_changes_nothing() {
    let mut rig = Rig::new(4, plain(), plain());
    rig.start(2);
    await_work_on_each(&rig);
    rig.replicas[1].signal(Signal::STOP);
    rig.switch(json!({ "to": "green" }));
    let fed_to_blue = kafka::read(&rig.named("blue.in")).len();
    rig.replicas[1].signal(Signal::CONT);
    await_work_on_each(&rig);
    rig.require_clean(1);
    assert_eq!(kafka::read(&rig.named("blue.in")).len(), fed_to_blue);
}

#[test]
fn a_switch_waits_until_every_replica_knows_its_lane() {
    let mut rig = Rig::new(2, plain(), plain());
    let mut outdated = rig.file.clone();
    outdated["pipelines"][&rig.name]["lanes"].as_object_mut().unwrap().remove("green");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, outdated.to_string()).unwrap();
    rig.start(1);
    rig.replicas.push(integration_tests::Replica::start(file.path()));
    await_work_on_each(&rig);
    let id = rig.request(json!({ "to": "green" }));
    rig.await_reason(&id, "does not yet have this definition of green");
    std::fs::write(&file, rig.file.to_string()).unwrap();
    rig.await_end(&id, "completed");
    rig.require_clean(1);
}
