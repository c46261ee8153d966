//! Several lanes at once. The audit requires each key's order, however often it moves.

use integration_tests::{Job, Message, Rig, Signal, counting, eventually, id_of, kafka, limited, plain};
use serde_json::{Value, json};

use crate::{CALM, CAPACITY, SURGE, input};

fn await_share(rig: &Rig, wanted: impl Fn(f64) -> bool) -> f64 {
    let share = |status: &Value| status["lanes"]["green"]["share"].as_f64().unwrap();
    rig.await_autopilot(|report| {
        report["latest"]["policy"] == "spread" && report["latest"]["action"].is_null() && wanted(share(&rig.status()))
    });
    share(&rig.status())
}

#[test]
fn relief_moves_only_the_keys_that_are_too_many_either_way_and_ends_with_the_surge() {
    let job = |rate| Job { cost: limited(rate).cost, ..plain() };
    let mut rig = Rig::piloted(job(CAPACITY), plain(), &json!({ "spread": "relieve" }));
    rig.fly(2, CALM, input);
    rig.set_rate(600);
    await_share(&rig, |share| (20.0..65.0).contains(&share));
    rig.set_rate(1500);
    let most = await_share(&rig, |share| (68.0..95.0).contains(&share));
    rig.set_rate(500);
    await_share(&rig, |share| share < most - 15.0);
    rig.set_rate(CALM);
    rig.await_decision("taken", "take the stream back from green");
    rig.await_serving("blue");
    assert_eq!(rig.replicas[0].metric("laneswitch_last_switch_timestamp_seconds", &["aborted"]), 0.0);
    rig.require_exact();
}

#[test]
fn a_balance_weighs_a_hot_key_and_outlives_the_serving_job() {
    let keys = json!({ "spread": "balance", "stalled_after": "3s" });
    let mut rig = Rig::piloted(limited(CAPACITY), limited(CAPACITY), &keys);
    ["blue", "green"].into_iter().for_each(|lane| rig.lane(lane)["capacity"] = json!(CAPACITY));
    // A third of the records have one key.
    let skewed = |id: u64| match id % 3 {
        0 => Message { value: Some(json!({ "id": id, "key": 0 }).to_string().into()), ..input(0) },
        _ => input(id),
    };
    rig.fly(1, 300, skewed);
    let fed = |lane| rig.replicas[0].metric("laneswitch_inputs_total", &[lane, "live"]);
    rig.await_autopilot(|report| {
        let before = ["blue", "green"].map(fed);
        rig.await_autopilot(|later| later["watched_ms"].as_i64() >= report["watched_ms"].as_i64().map(|ms| ms + 3000));
        (0.65..1.55).contains(&((fed("blue") - before[0]) / (fed("green") - before[1])))
    });
    let share = await_share(&rig, |_| true);
    // Either lane may have the hot key. If the input starts with a burst, keys move before any has been sampled.
    assert!((share - 50.0).abs() > 10.0, "an even load cannot come from {share}% of the buckets");
    rig.stop_job("blue");
    rig.await_decision("taken", "fail over to green");
    rig.await_serving("green");
    rig.steer("pause");
    rig.require_exact();
}

/// Waits until just these lanes have keys, and none are moving.
fn await_owners(rig: &Rig, owners: &[&str]) {
    rig.await_autopilot(|_| {
        let status = rig.status();
        let lanes = status["lanes"].as_object().unwrap().iter().filter(|(_, lane)| lane["share"].as_f64() > Some(0.0));
        let holds = |id| rig.report(id)["canary"]["holding"] == true;
        lanes.map(|(name, _)| name).eq(owners) && status["switch"].as_str().is_some_and(holds)
    });
}

#[test]
fn a_third_lane_helps_where_two_are_too_few_and_a_dead_one_leaves_the_others_their_keys() {
    let keys = json!({ "spread": "relieve", "prefer": ["blue", "green", "red"] });
    let mut rig = Rig::piloted(limited(CAPACITY), limited(CAPACITY), &keys);
    rig.add_lane("red", limited(CAPACITY));
    ["blue", "green", "red"].into_iter().for_each(|lane| rig.lane(lane)["capacity"] = json!(CAPACITY));
    rig.pipeline()["gates"] = json!({ "stalled_after": "5s" });
    rig.fly(2, CALM, input);
    rig.set_rate(SURGE);
    await_owners(&rig, &["blue", "green", "red"]);
    let id = rig.status()["switch"].as_str().unwrap().to_string();
    rig.request_promotion(&id, &json!({})).expect_problem(409, "spreads the load over");
    let coordinator = rig.await_sharing();
    rig.replicas.remove(coordinator).end(Signal::KILL);
    rig.set_rate(700);
    rig.stop_job("green");
    await_owners(&rig, &["blue", "red"]);
    assert!(rig.report(&id)["notes"].to_string().contains("green was taken out"), "{}", rig.report(&id));
    rig.set_rate(CALM);
    rig.await_serving("blue");
    rig.require_exact();
}

#[test]
fn a_person_takes_the_stream_from_a_balance_of_three() {
    let mut rig = Rig::piloted(plain(), plain(), &json!({ "spread": "balance", "prefer": ["blue", "green", "red"] }));
    rig.add_lane("red", plain());
    rig.fly(1, 300, input);
    await_owners(&rig, &["blue", "green", "red"]);
    let reply = eventually(|| {
        let reply = rig.replicas[0].post(&rig.path("/switches"), &json!({ "to": "green" }));
        if reply.status == 503 { Err(format!("the spread has yet to end: {reply:?}")) } else { Ok(reply) }
    });
    rig.await_end(reply.body["id"].as_str().unwrap(), "completed");
    assert_eq!((&rig.autopilot()["paused"], &rig.status()["lanes"]["green"]["share"]), (&json!(true), &json!(100)));
    rig.require_exact();
}

#[test]
fn running_counts_are_relieved_by_partitions_that_come_back_with_their_history() {
    let job = |rate| Job { work: counting().work, ..limited(rate) };
    let mut rig = Rig::piloted(job(CAPACITY), job(10 * CAPACITY), &json!({ "spread": "relieve" }));
    rig.keep_state_by_key();
    rig.fly(2, CALM, input);
    rig.set_rate(550);
    await_owners(&rig, &["blue", "green"]);
    rig.await_results_of("green");
    rig.await_autopilot(|report| report["latest"]["evidence"]["delay_ms"].as_i64() < Some(1000));
    assert!([25, 50, 75].iter().any(|share| rig.status()["lanes"]["green"]["share"] == *share), "{}", rig.status());
    rig.set_rate(CALM);
    rig.await_decision("taken", "take the stream back from green");
    rig.await_serving("blue");
    rig.require_exact();
}

#[test]
fn a_balance_of_running_counts_fails_over_in_one_switch_when_the_serving_job_dies() {
    let job = Job { work: counting().work, ..limited(10 * CAPACITY) };
    let mut rig =
        Rig::piloted(job.clone(), job, &json!({ "spread": "balance", "stalled_after": "3s", "accept": ["loss"] }));
    rig.keep_state_by_key();
    rig.fly(1, 300, input);
    await_owners(&rig, &["blue", "green"]);
    rig.stop_job("blue");
    rig.await_serving("green");
    assert_eq!(rig.actions().iter().filter(|action| action.starts_with("fail over")).count(), 1);
    rig.steer("pause");
    rig.end_input();
    let ids = |topic: &str| kafka::read(&rig.named(topic)).iter().map(id_of).collect::<Vec<_>>();
    assert_eq!(ids("green.in"), ids("source"));
}
