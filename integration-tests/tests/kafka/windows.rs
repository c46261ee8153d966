//! Lanes with windows: each window reaches the sink once and whole (invariants 1 to 3).

use std::time::Duration;

use integration_tests::event_time::at;
use integration_tests::{Clock, Job, Message, Rig, Signal, Work, kafka, until, windowed};
use laneswitch::testing::input;
use serde_json::json;

fn clocked(clock: Clock, size_ms: i64, grace_ms: i64) -> Job {
    Job { work: Work::Window { size_ms, slide_ms: size_ms, grace_ms, clock }, ..Job::default() }
}

/// Windows of a second, with no load. Blue has delivered the first, and holds six records of the second.
fn in_mid_window() -> Rig {
    let mut rig = Rig::new(1, windowed(1000, 1000), windowed(1000, 1000));
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(0, [100, 1100, 1200, 1300, 1400, 1500, 1600]);
    assert_eq!(rig.await_windows(1), ["0@1000=1 blue"]);
    rig.await_idle("blue");
    rig
}

#[test]
fn sliding_windows_go_there_and_back_under_load_and_a_replica_is_killed_on_the_way() {
    let mut rig = Rig::new(4, windowed(3000, 500), windowed(3000, 500));
    rig.start(2);
    for (lane, variant) in [("green", "auto"), ("blue", "WDY")] {
        assert_eq!(rig.switch(json!({ "to": lane, "variant": variant }))["incidents"], json!([]));
        rig.await_results_of(lane);
    }
    let id = rig.request(json!({ "to": "green" }));
    rig.await_status(|status| status["active"] == "green");
    rig.replicas.remove(1).end(Signal::KILL);
    rig.await_end(&id, "completed");
    rig.require_clean(3);
}

/// A key that is moved in mid-window leaves each job with part of it.
#[test]
fn six_records_before_a_switch_and_four_after_it_make_one_window_of_ten() {
    for variant in ["WDY", "DY"] {
        let rig = in_mid_window();
        rig.switch(json!({ "to": "green", "variant": variant }));
        rig.send_key(0, [1700, 1750, 1800, 1900, 2500, 3500]);
        assert_eq!(rig.await_windows(3), ["0@1000=1 blue", "0@2000=10 green", "0@3000=1 green"], "{variant}");
    }
}

/// Green has taken over, and the switch waits for blue's first window on partition 1.
fn with_a_quiet_partition() -> (Rig, String) {
    let job = clocked(Clock::PerPartition, 1000, 200);
    let mut rig = Rig::new(2, job.clone(), job);
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(1, [100, 200]);
    rig.send_key(0, [100, 1100, 2500]);
    rig.await_windows(2);
    rig.await_idle("blue");
    let id = rig.request(json!({ "to": "green" }));
    rig.await_reason(&id, "or later in partition 1 of the source");
    rig.send_key(0, [3500]);
    assert_eq!(rig.await_windows(3), ["0@1000=1 blue", "0@2000=1 blue", "0@3000=1 green"]);
    rig.await_reason(&id, "blue cannot close its windows");
    (rig, id)
}

/// confluentinc/kafka-streams-examples#441: stream time moves only with records, so zero lag closes nothing.
#[test]
fn a_window_that_a_quiet_partition_keeps_open_is_explained_and_then_delivered_once() {
    let (rig, id) = with_a_quiet_partition();
    rig.send_key(1, [2600]);
    assert_eq!(rig.await_end(&id, "completed")["incidents"], json!([]));
    rig.send_key(1, [3600]);
    assert_eq!(rig.await_windows(5)[3..], ["1@1000=2 blue", "1@3000=1 green"]);
}

#[test]
fn a_window_that_comes_after_the_new_lanes_is_reported_as_disorder_and_one_after_the_seal_as_a_stray() {
    let (rig, id) = with_a_quiet_partition();
    let emit = |key: u64| {
        let value = json!({ "key": key, "end": at(2000), "count": 3, "lane": "blue" });
        kafka::write(&rig.named("blue.out"), [Message { value: Some(value.to_string().into()), ..Message::default() }]);
    };
    emit(4);
    assert_eq!(rig.await_windows(4)[2..], ["0@3000=1 green", "4@2000=3 blue"]);
    rig.send_key(1, [2600]);
    let incident = &rig.await_end(&id, "completed")["incidents"][0];
    assert_eq!((&incident["hazard"], &incident["topic"]), (&json!("disorder"), &json!(rig.named("blue.out"))));
    emit(6);
    rig.await_problem("blue wrote 1 stray result");
}

#[test]
fn windows_of_different_sizes_are_cut_at_an_end_that_both_have() {
    let mut rig = Rig::new(1, windowed(1000, 1000), windowed(3000, 3000));
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(0, [500, 1500]);
    rig.await_windows(1);
    let id = rig.request(json!({ "to": "green" }));
    rig.await_reason(&id, "blue cannot close its windows");
    rig.send_key(0, [2500, 3500, 4500, 5500, 6500]);
    rig.await_end(&id, "completed");
    assert_eq!(rig.await_windows(4), ["0@1000=1 blue", "0@2000=1 blue", "0@3000=1 blue", "0@6000=3 green"]);
}

/// The source holds each partition's history in one piece, as it does for anybody who reads it late.
#[test]
fn a_job_that_goes_by_its_fastest_partition_drops_nothing_of_a_replay_that_two_replicas_feed() {
    let mut rig = Rig::new(4, clocked(Clock::Slowest, 600_000, 20_000), clocked(Clock::Fastest, 600_000, 20_000));
    rig.lane("green")["max_skew"] = json!("15s");
    (0..2).for_each(|_| rig.add_replica());
    rig.start_jobs();
    let mut history: Vec<_> =
        (0..11_000).map(|id| Message { timestamp: Some(at(id as i64 * 100)), ..input(id, 4) }).collect();
    history.sort_by_key(|input| input.partition);
    kafka::write(&rig.named("source"), history);
    rig.await_windows(64);
    rig.await_idle("blue");
    rig.switch(json!({ "to": "green" }));
    assert_eq!(kafka::read(&rig.named("green.in")).len(), 5000, "only the open window is replayed");
    let earliest = kafka::read(&rig.named("green.in")).iter().filter_map(|input| input.timestamp).min();
    assert_eq!(earliest, Some(at(600_000)));
    rig.require_clean(1);
}

#[test]
fn a_direct_lane_is_left_and_come_back_to_and_its_source_is_never_written_or_truncated() {
    let mut rig = Rig::new(2, windowed(2000, 500), windowed(2000, 500));
    rig.make_direct("blue");
    rig.start(2);
    rig.switch(json!({ "to": "green" }));
    rig.await_results_of("green");
    rig.switch(json!({ "to": "blue" }));
    rig.await_results_of("blue");
    rig.switch(json!({ "to": "green", "warmup": "1s" }));
    let reset = rig.replicas[0].post(&rig.path("/lanes/blue/reset"), &json!({}));
    assert_eq!((reset.status, &reset.body["truncated"]), (200, &json!(null)));
    rig.require_clean(3);
    let source = rig.named("source");
    assert_eq!(kafka::ends(&source).iter().sum::<i64>(), kafka::read(&source).len() as i64);
}

#[test]
fn failover_from_a_dead_job_rebuilds_the_open_window_and_names_what_may_be_lost() {
    for variant in ["IS", "WS"] {
        let mut rig = in_mid_window();
        rig.stop_job("blue");
        rig.send_key(0, [1700, 1800, 2500]);
        let refused = rig.replicas[0].post(&rig.path("/switches"), &json!({ "to": "green", "variant": variant }));
        refused.expect_problem(422, "only some results of its last windows");
        let report = rig.switch(json!({ "to": "green", "variant": variant, "accept": ["loss"] }));
        assert_eq!(rig.await_windows(2), ["0@1000=1 blue", "0@2000=8 green"]);
        assert_eq!(report["incidents"], json!([rig.incident("loss", 0, 0..10)]));
    }
}

#[test]
fn an_old_job_that_dies_after_the_commit_is_left_by_superseding_the_switch() {
    let mut rig = Rig::new(1, windowed(1000, 1000), windowed(2000, 2000));
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(0, [500, 1500]);
    rig.await_windows(1);
    let id = rig.request(json!({ "to": "green" }));
    rig.await_reason(&id, "blue cannot close its windows");
    rig.stop_job("blue");
    rig.send_key(0, [2500, 3500, 4500]);
    rig.await_reason(&id, "blue has yet to finish the inputs that close its windows");
    let mut request = json!({ "to": "green", "supersede": true });
    rig.replicas[0].post(&rig.path("/switches"), &request).expect_problem(422, "may cause loss");
    request["accept"] = json!(["loss"]);
    assert_eq!(rig.switch(request)["incidents"], json!([rig.incident("loss", 0, 0..5)]));
    assert_eq!(rig.await_windows(2), ["0@1000=1 blue", "0@4000=2 green"]);
}

/// The faulty job closes the second window ahead of blue, whose grace is longer.
#[test]
fn a_window_from_an_aborted_attempt_is_never_delivered() {
    let mut rig = Rig::new(1, clocked(Clock::Slowest, 1000, 900), Job { faulty: true, ..windowed(1000, 1000) });
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(0, [500, 1500, 2500]);
    rig.await_windows(1);
    let id = rig.request(json!({ "to": "green", "warmup": "1h" }));
    kafka::await_records(&rig.named("green.out"), 1);
    rig.abort(&id);
    let id = rig.request(json!({ "to": "green" }));
    rig.await_reason(&id, "green wrote windows before this switch that blue has yet to deliver");
    rig.send_key(0, [2950]);
    rig.await_end(&id, "completed");
    assert_eq!(rig.await_windows(2), ["0@1000=1 blue", "0@2000=1 blue"]);
}

#[test]
fn a_job_with_a_long_backlog_is_left_as_soon_as_it_has_closed_its_own_windows() {
    let mut rig = Rig::new(1, Job { cost: Duration::from_millis(20), ..windowed(1000, 1000) }, windowed(1000, 1000));
    rig.add_replica();
    rig.start_jobs();
    rig.send_key(0, (0..10_000).map(|n| n * 100));
    rig.await_windows(1);
    rig.switch(json!({ "to": "green" }));
    assert!(rig.status()["lanes"]["blue"]["in_flight"].as_i64() > Some(5000), "{}", rig.status());
    until("green does not deliver the rest", || rig.results_of("green") > 900);
    rig.require_clean(1);
}

#[test]
fn a_direct_job_that_starts_again_takes_over_only_once_its_sliding_windows_are_whole() {
    let mut rig = Rig::new(1, windowed(4000, 500), windowed(4000, 500));
    rig.make_direct("green");
    rig.start(1);
    kafka::await_records(&rig.named("green.out"), 64 * 9);
    rig.stop_job("green");
    kafka::commit(&rig.named("green.job"), &rig.named("source"), &kafka::ends(&rig.named("source")));
    assert_eq!(rig.replicas[0].post(&rig.path("/lanes/green/reset"), &json!({})).status, 200);
    rig.start_job("green");
    rig.switch(json!({ "to": "green" }));
    rig.require_clean(1);
}
