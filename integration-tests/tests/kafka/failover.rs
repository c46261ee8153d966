//! Leaving a job that is dead, and the way out of a switch that is stuck (invariants 1, 2 and 9).

use integration_tests::{Job, Rig, Signal, kafka, plain, stamped, until};
use serde_json::{Value, json};

/// Stops blue's job, and returns once it has unfinished input.
fn kill_blue(rig: &mut Rig) {
    rig.stop_job("blue");
    rig.await_status(|status| status["lanes"]["blue"]["in_flight"].as_i64() >= Some(100));
}

/// FLINK-39218: a dead job leaves a transaction open.
#[test]
fn results_in_a_dead_jobs_open_transaction_come_from_the_new_lane_and_never_from_the_old() {
    let mut rig = Rig::new(1, stamped(), stamped());
    rig.send(1..101);
    rig.add_replica();
    rig.start_job("green");
    rig.do_by_hand("blue", 90);
    let open = kafka::open_transaction(&rig.named("blue.out"), rig.take_by_hand("blue", 10).0);
    kafka::await_records(&rig.named("sink"), 90);
    rig.switch(json!({ "to": "green", "variant": "IS" }));
    assert_eq!((kafka::await_records(&rig.named("sink"), 100).len(), rig.stamps("green")[0].len()), (100, 10));
    open.commit(None).unwrap();
    rig.await_problem("blue wrote 10 stray results");
    rig.require_clean(1);
    assert_eq!(rig.results_of("blue"), 90);
}

/// Blue is full, so the shared read has stopped and a warm-up has to find input of its own.
#[test]
fn each_sync_is_exact_from_a_dead_job_that_filtered_and_shuffled_and_comes_back() {
    for (variant, copies_headers) in [("IS", true), ("YS", false), ("WS", true), ("WYS", false)] {
        let job = Job { drops_every: Some(3), shuffles: true, ..stamped() };
        let mut rig = Rig::new(4, job.clone(), Job { copies_headers, ..job });
        rig.lane("blue")["max_in_flight"] = json!(200);
        rig.start(2);
        rig.stop_job("blue");
        rig.await_status(|status| status["lanes"]["blue"]["backlog"].as_i64() > Some(400));
        // These reach the sink, but its job never commits them.
        kafka::write(&rig.named("blue.out"), rig.take_by_hand("blue", 50).0);
        let report = rig.switch(json!({ "to": "green", "variant": variant }));
        assert_eq!((&report["incidents"], &report["notes"]), (&json!([]), &json!([])));
        rig.start_job("blue");
        rig.await_problem("stray results");
        rig.require_clean(1);
    }
}

#[test]
fn a_hand_over_reads_from_the_floor_which_outlives_every_replica() {
    let mut rig = Rig::new(1, stamped(), stamped());
    rig.send(0..100);
    rig.add_replica();
    rig.do_by_hand("blue", 100);
    kafka::await_records(&rig.named("sink"), 100);
    // The stored floor ends with its one offset in the output, 100 in Avro, and the ends of two arrays.
    let floors =
        || kafka::read(&rig.named("control")).into_iter().rfind(|r| r.key.as_ref().unwrap().ends_with(b"/floors"));
    until("the floor does not rise", || floors().is_some_and(|last| last.value.unwrap().ends_with(&[0xc8, 1, 0, 0])));
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());
    for topic in ["blue.in", "blue.out"] {
        kafka::delete_records(&rig.named(topic), 0, 100);
    }
    // A sample taken now is never delivered, since this transaction stays open.
    let _open = kafka::open_transaction(&rig.named("blue.out"), rig.inputs(0..1));
    rig.send(100..200);
    rig.add_replica();
    rig.await_status(|status| status["lanes"]["blue"]["in_flight"].as_i64() >= Some(100));
    rig.start_job("green");
    rig.switch(json!({ "to": "green", "variant": "IS" }));
    rig.require_clean(1);
}

#[test]
fn from_a_lane_without_stamps_failover_needs_duplicates_accepted_and_repeats_only_what_was_not_committed() {
    let mut rig = Rig::new(1, plain(), plain());
    rig.send(0..100);
    rig.add_replica();
    rig.start_job("green");
    rig.do_by_hand("blue", 60);
    kafka::write(&rig.named("blue.out"), rig.take_by_hand("blue", 15).0);
    kafka::await_records(&rig.named("sink"), 75);
    let mut request = json!({ "to": "green", "variant": "IS" });
    rig.replicas[0]
        .post(&rig.path("/switches"), &request)
        .expect_problem(422, "duplicates, because the results of blue");
    request["accept"] = json!(["duplicates"]);
    let report = rig.switch(request);
    assert_eq!(report["incidents"], json!([rig.incident("duplicates", 0, 60..100)]));
    let audit = rig.audit();
    assert_eq!((audit.lost, audit.repeated, audit.reordered), (0, 15, 0));
}

#[test]
fn a_stop_between_one_inputs_results_is_a_loss_that_must_be_accepted_and_is_reported() {
    let job = Job { copies: 2, ..stamped() };
    let mut rig = Rig::new(1, job.clone(), job);
    rig.send(0..10);
    rig.add_replica();
    rig.start_job("green");
    rig.do_by_hand("blue", 4);
    kafka::write(&rig.named("blue.out"), rig.take_by_hand("blue", 2).0.into_iter().take(3));
    kafka::await_records(&rig.named("sink"), 11);
    let mut request = json!({ "to": "green", "variant": "IS" });
    rig.replicas[0].post(&rig.path("/switches"), &request).expect_problem(422, "may cause loss, because blue");
    request["accept"] = json!(["loss"]);
    assert_eq!(rig.switch(request)["incidents"], json!([rig.incident("loss", 0, 4..6)]));
    let audit = rig.audit();
    assert_eq!((audit.lost, audit.repeated, audit.harmed[0].offset), (1, 0, 5));
}

#[test]
fn auto_fails_over_from_a_job_that_has_stalled_and_from_one_that_stalls_during_the_switch() {
    for known in [true, false] {
        let mut rig = Rig::new(2, stamped(), stamped());
        rig.start(1);
        if known {
            kill_blue(&mut rig);
            rig.await_problem("blue has input and has finished none");
        }
        // Without a delay, `auto` might take WS from the start for its gap.
        let id = rig.request(json!({ "to": "green", "warmup": "2s", "delay": (!known).then_some("1ms") }));
        assert_eq!(rig.report(&id)["variant"], if known { "WS" } else { "WDY" });
        rig.stop_job("blue");
        let report = rig.await_end(&id, "completed");
        assert_eq!(report["variant"], if known { "WS" } else { "WYS" });
        assert_eq!(report["notes"].to_string().contains("WYS took the place of WDY"), !known, "{report}");
        rig.require_clean(1);
    }
}

fn supersede(rig: &Rig, stuck: &str, mut request: Value) {
    rig.replicas[0].post(&rig.path("/switches"), &request).expect_problem(409, "ask again with `supersede`");
    rig.await_problem(&format!("switch {stuck} is stuck"));
    request["supersede"] = json!(true);
    let report = rig.switch(request);
    assert_eq!((&report["variant"], &report["incidents"]), (&json!("IS"), &json!([])));
    assert!(rig.await_end(stuck, "aborted")["notes"].to_string().contains("superseded by switch"));
}

#[test]
fn a_drain_that_is_stuck_on_a_dead_job_is_superseded_by_a_sync_to_the_same_lane() {
    let mut rig = Rig::new(2, stamped(), stamped());
    rig.start(2);
    kill_blue(&mut rig);
    let id = rig.request(json!({ "to": "green", "variant": "D", "accept": ["disorder"], "timeout": "3s" }));
    let stuck = rig.await_end(&id, "stuck");
    assert!(stuck["notes"].to_string().contains("no progress for 3s: blue has"), "{stuck}");
    supersede(&rig, &id, json!({ "to": "green" }));
    let (audit, incidents) = (rig.audit(), rig.report(&id)["incidents"].take());
    assert_eq!((audit.lost, audit.repeated, audit.wrong), (0, 0, 0));
    assert!(audit.reordered > 0);
    assert!(audit.harmed.iter().all(|harmed| incidents.as_array().unwrap().iter().any(|found| harmed.lies_in(found))));
}

#[test]
fn a_sync_that_is_stuck_on_a_dead_new_lane_goes_on_in_order_to_a_third_lane_or_back_to_the_first() {
    for to in ["red", "blue"] {
        let mut rig = Rig::new(1, stamped(), stamped());
        rig.add_lane("red", stamped());
        rig.lane("green")["max_in_flight"] = json!(20);
        rig.start(1);
        rig.stop_job("green");
        kill_blue(&mut rig);
        let id = rig.request(json!({ "to": "green", "variant": "IS", "timeout": "3s" }));
        rig.do_by_hand("green", 5);
        assert!(rig.await_end(&id, "stuck")["notes"].to_string().contains("yet to be handed over to green"));
        rig.start_job("blue");
        supersede(&rig, &id, json!({ "to": to, "variant": "IS" }));
        rig.require_clean(2);
    }
}

#[test]
fn a_lane_that_breaks_its_declarations_is_reported_and_no_longer_trusted_with_them() {
    let mut rig = Rig::new(4, Job { copies: 2, shuffles: true, ..stamped() }, stamped());
    rig.lane("blue")["results"] = json!({ "match": "header", "per_input": "one", "same_partition": true });
    rig.start(1);
    rig.await_problem("blue declares `per_input: one` but wrote");
    rig.await_problem("blue declares `same_partition: true` but wrote");
    assert!(rig.replicas[0].metric("laneswitch_breaching_results", &["blue", "per_input"]) > 0.0);
    let request = json!({ "to": "green", "variant": "IS" });
    rig.replicas[0].post(&rig.path("/switches"), &request).expect_problem(422, "may cause loss");
}
