//! What the API and the metrics say of a whole pipeline, whichever replica is asked.

use integration_tests::{Replica, Rig, Signal, eventually, kafka, stamped, until};
use serde_json::{Value, json};

fn total(traffic: &Value, lane: &str, column: &str) -> usize {
    traffic["lanes"][lane][column].as_array().unwrap().iter().map(|count| count.as_u64().unwrap() as usize).sum()
}

#[test]
fn every_replica_shows_the_traffic_of_all_and_it_adds_up_to_what_the_topics_hold() {
    let mut rig = Rig::new(4, stamped(), stamped());
    (0..2).for_each(|_| rig.add_replica());
    rig.await_sharing();
    rig.start(0);
    let id = rig.request(json!({ "to": "green", "warmup": "1s" }));
    let report = rig.await_end(&id, "completed");
    rig.require_clean(1);

    let timeline = report["timeline"].as_array().unwrap();
    assert_eq!((&timeline[0]["phase"], &timeline[0]["from"]), (&json!("determination"), &report["requested_at"]));
    assert_eq!((&timeline.last().unwrap()["to"], &report["abortable"]), (&report["finished_at"], &json!(false)));
    for replica in &rig.replicas {
        eventually(|| {
            let traffic = replica.get(&rig.path("/traffic")).body;
            let shown = |lane| (total(&traffic, lane, "inputs"), total(&traffic, lane, "results"));
            let held = |lane| (kafka::read(&rig.input_of(lane)).len(), rig.results_of(lane));
            let (shown, held) = (["blue", "green"].map(shown), ["blue", "green"].map(held));
            assert!(traffic["lanes"]["blue"]["latency_ms"].as_array().unwrap().len() == 300);
            (shown == held).then_some(()).ok_or(format!("it shows {shown:?}, and the topics hold {held:?}"))
        });
    }
    rig.replicas[0].get(&rig.path("/traffic?seconds=901")).expect_problem(422, "from 1 to 900");
}

#[test]
fn a_pipeline_is_down_while_a_role_is_stopped_and_a_dead_job_is_a_stall() {
    let mut rig = Rig::new(2, stamped(), stamped());
    rig.start(2);
    let all_say = |rig: &Rig, name: &str, labels: &[&str], value: f64| {
        until(name, || rig.replicas.iter().all(|replica| replica.metric(name, labels) == value));
    };
    all_say(&rig, "laneswitch_pipeline_replicas", &[], 2.0);
    all_say(&rig, "laneswitch_pipeline_up", &[], 1.0);
    rig.stop_job("blue");
    all_say(&rig, "laneswitch_lane_stalled", &[r#"lane="blue""#], 1.0);
    all_say(&rig, "laneswitch_lane_stalled", &[r#"lane="green""#], 0.0);
    assert_eq!(rig.status()["up"], true);
    kafka::recreate(&rig.named("blue.in"), 2, &[]);
    all_say(&rig, "laneswitch_pipeline_up", &[], 0.0);
}

#[test]
fn a_replica_that_no_longer_coordinates_no_longer_reports_strays() {
    let mut rig = Rig::new(2, stamped(), stamped());
    rig.start(2);
    rig.switch(json!({ "to": "green" }));
    let former = rig.await_sharing();
    kafka::write(&rig.named("blue.out"), rig.inputs(0..1));
    let strays = |replica: &Replica| replica.metric("laneswitch_stray_results", &[]);
    until("no stray is found", || strays(&rig.replicas[former]) == 1.0);
    rig.replicas[former].signal(Signal::STOP);
    until("the other replica has not taken over", || strays(&rig.replicas[1 - former]) == 1.0);
    rig.replicas[former].signal(Signal::CONT);
    eventually(|| {
        let coordinator = rig.await_sharing();
        let found = [coordinator, 1 - coordinator].map(|place| strays(&rig.replicas[place]));
        (found == [1.0, 0.0]).then_some(()).ok_or(format!("the coordinator and the other report {found:?}"))
    });
}
