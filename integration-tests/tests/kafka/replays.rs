//! Hand-overs and requested replays: their order, their gaps, their ends, and the ranges that are gone.

use integration_tests::{Message, Rig, Signal, id_of, kafka, stamped, until};
use serde_json::json;

/// Blue is dead with `unfinished` inputs, and as many again wait in the source. Green takes 50 at a time.
fn backed_up(partitions: i32, unfinished: u64, replicas: usize) -> Rig {
    let mut rig = Rig::new(partitions, stamped(), stamped());
    rig.lane("blue")["max_in_flight"] = json!(unfinished);
    rig.lane("green")["max_in_flight"] = json!(50);
    (0..replicas).for_each(|_| rig.add_replica());
    rig.send(0..unfinished * 2);
    kafka::await_records(&rig.named("blue.in"), unfinished as usize);
    rig
}

#[test]
fn a_transfer_runs_beside_live_input_and_a_sync_ahead_of_it() {
    for (variant, interleaved) in [("IT", true), ("IS", false)] {
        let mut rig = backed_up(1, 500, 1);
        rig.start_job("green");
        rig.switch(json!({ "to": "green", "variant": variant, "accept": ["disorder"] }));
        let audit = rig.audit();
        assert_eq!((audit.lost, audit.repeated, audit.reordered > 0), (0, 0, interleaved));
        let fed = String::from_iter(&rig.stamps("green")[0]);
        assert_eq!(
            (fed.matches('R').count(), fed.contains("LR"), fed.contains("RL")),
            (500, interleaved, true),
            "{fed}"
        );
    }
}

#[test]
fn another_replica_resumes_a_sync_in_mid_range() {
    let mut rig = backed_up(2, 400, 2);
    kafka::write(&rig.named("blue.out"), rig.take_by_hand("blue", 100).0);
    kafka::await_records(&rig.named("sink"), 100);
    let id = rig.request(json!({ "to": "green", "variant": "IS" }));
    rig.do_by_hand("green", 30);
    assert_eq!(rig.await_reason(&id, "yet to be handed over")["phase"], "synchronization");
    rig.replicas.remove(0).end(Signal::KILL);
    rig.start_job("green");
    rig.await_end(&id, "completed");
    rig.require_clean(1);
}

/// A source in which compaction has left offsets 0, 1, 7 and 8.
fn compacted() -> Rig {
    let settings = [("cleanup.policy", "compact"), ("segment.ms", "1000"), ("min.cleanable.dirty.ratio", "0")];
    let rig = Rig::with_source(1, &settings, stamped(), stamped());
    // A segment is rolled, and so can be compacted, when a record's timestamp is far from its first one's.
    let record = |(id, timestamp)| Message { timestamp: Some(timestamp), ..rig.inputs(id..id + 1).remove(0) };
    let hour_ago = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64 - 3_600_000;
    kafka::write(&rig.named("source"), [0, 1, 2, 66, 130, 194, 258, 322].map(|id| record((id, hour_ago))));
    rig.send(3..4);
    let offsets = || kafka::read(&rig.named("source")).iter().map(|input| input.offset).collect::<Vec<_>>();
    until("the source is not compacted", || offsets() == [0, 1, 7, 8]);
    rig
}

/// apache/storm#6287: a reader waits for an offset that no longer exists.
#[test]
fn a_replay_that_starts_or_ends_in_a_gap_feeds_each_survivor_once() {
    let mut rig = compacted();
    rig.pipeline()["start_from"] = json!("latest");
    kafka::open_transaction(&rig.named("source"), rig.inputs(4..6)).abort().unwrap();
    until("the abort marker is missing", || kafka::ends(&rig.named("source")) == [12]);
    rig.add_replica();
    for (from, to, inputs) in [(0, 4, 2), (4, 7, 0), (4, 8, 1), (8, 12, 1)] {
        let replay = rig.replay(&json!({ "partition": 0, "from_offset": from, "to_offset": to }));
        assert_eq!(replay["inputs"], inputs, "{replay}");
    }
    assert_eq!(kafka::await_records(&rig.named("blue.in"), 4).iter().map(id_of).collect::<Vec<_>>(), [0, 1, 322, 3]);
}

#[test]
fn a_cut_in_a_gap_raises_no_false_alarm() {
    for variant in ["IS", "I"] {
        let mut rig = compacted();
        rig.lane("blue")["max_in_flight"] = json!(2);
        rig.add_replica();
        kafka::write(&rig.named("blue.out"), rig.take_by_hand("blue", 2).0);
        kafka::await_records(&rig.named("sink"), 2);
        rig.start_job("green");
        let report = rig.switch(json!({ "to": "green", "variant": variant, "accept": ["loss"] }));
        assert_eq!(report["incidents"], json!([]));
        let sink = kafka::await_records(&rig.named("sink"), 4);
        assert_eq!(sink.iter().map(id_of).collect::<Vec<_>>(), [0, 1, 322, 3]);
    }
}

#[test]
fn a_range_that_retention_has_cut_or_that_never_was_is_refused_by_name() {
    let mut rig = backed_up(1, 100, 1);
    rig.start_job("green");
    kafka::delete_records(&rig.named("source"), 0, 50);
    let range = |partition, from, to| json!({ "partition": partition, "from_offset": from, "to_offset": to });
    for (body, cause) in [
        (range(0, 20, 80), "retention has removed offsets 20 to 49 of partition 0"),
        (range(0, 150, 201), "ends at offset 200"),
        (range(1, 0, 1), "has no partition 1"),
        (range(0, 60, 60), "below `to_offset`"),
        (json!({ "topic": "other", "partition": 0, "from_offset": 60, "to_offset": 61 }), "only the source"),
        (json!({ "switch": "unknown" }), "there is no switch"),
        (json!({ "partition": 0 }), "give either a range"),
    ] {
        rig.replicas[0].post(&rig.path("/replays"), &body).expect_problem(422, cause);
    }

    kafka::delete_records(&rig.named("blue.in"), 0, 30);
    let gone = format!("retention has removed offsets 0 to 29 of partition 0 from {}", rig.named("blue.in"));
    let report = rig.await_end(&rig.request(json!({ "to": "green", "variant": "IS" })), "aborted");
    assert!(report["notes"].to_string().contains(&gone), "{report}");
    let report = rig.switch(json!({ "to": "green", "variant": "I", "accept": ["loss"] }));
    assert!(report["notes"].to_string().contains(&gone), "{report}");
    let (incident, fed) = (&report["incidents"][0], kafka::read(&rig.named("blue.in")).pop().unwrap().offset + 1);
    let named = ["hazard", "topic", "from_offset", "to_offset"].map(|key| &incident[key]);
    assert_eq!(json!(named), json!(["loss", rig.named("blue.in"), 0, fed]));
}

#[test]
fn a_key_gives_the_same_replay_and_a_second_replay_of_a_loss_must_accept_duplicates() {
    let mut rig = backed_up(2, 100, 1);
    rig.start_job("green");
    let lossy = rig.switch(json!({ "to": "green", "variant": "I", "accept": ["loss"] }));
    let (body, headers) =
        (json!({ "switch": lossy["id"] }), [("Content-Type", "application/json"), ("Idempotency-Key", "k")]);
    let [first, again] =
        [(); 2].map(|()| rig.replicas[0].call("POST", &rig.path("/replays"), &headers, &body.to_string()).body);
    assert_eq!((&first["id"], &first["hazards"]), (&again["id"], &json!(["disorder"])));
    rig.replicas[0].post(&rig.path("/replays"), &body).expect_problem(422, "was for this loss too");
    assert_eq!(
        rig.replay(&json!({ "switch": lossy["id"], "accept": ["duplicates"] }))["hazards"],
        json!(["disorder", "duplicates"])
    );
    let audit = rig.audit();
    assert_eq!((audit.lost, audit.repeated), (0, 100));
    assert_eq!(rig.replicas[0].get(&rig.path("/replays")).body["replays"].as_array().unwrap().len(), 2);
}

/// The incident's range then covers inputs that were delivered long before.
#[test]
fn a_loss_of_inputs_that_were_fed_out_of_order_is_mended_exactly() {
    let mut rig = Rig::new(1, stamped(), stamped());
    rig.send(0..10);
    rig.add_replica();
    kafka::await_records(&rig.named("blue.in"), 10);
    rig.start_job("green");
    let first = rig.switch(json!({ "to": "green", "variant": "I", "accept": ["loss"] }));
    rig.send(10..100);
    kafka::await_records(&rig.named("sink"), 90);
    rig.stop_job("green");
    rig.replay(&json!({ "switch": first["id"] }));
    rig.send(100..110);
    kafka::await_records(&rig.named("green.in"), 110);
    rig.start_job("blue");
    let second = rig.switch(json!({ "to": "blue", "variant": "I", "accept": ["loss"] }));
    assert_eq!(second["incidents"], json!([rig.incident("loss", 0, 0..110)]));
    for (offsets, inputs) in [(0..105, 15), (105..110, 5)] {
        assert_eq!(rig.replay(&rig.incident("loss", 0, offsets))["inputs"], inputs);
    }
    let audit = rig.audit();
    assert_eq!((audit.lost, audit.repeated), (0, 0));
}
