//! Topics that lose what a position points to: by retention, or by being created again (invariant 9).

use integration_tests::{Rig, Signal, id_of, kafka, plain, until};
use serde_json::json;

/// Blue has delivered the inputs below `count`, and the replica has stopped.
fn stopped_after(count: u64) -> Rig {
    let mut rig = Rig::new(1, plain(), plain());
    rig.add_replica();
    rig.start_jobs();
    rig.send(0..count);
    kafka::await_records(&rig.named("sink"), count as usize);
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());
    rig
}

#[test]
fn retention_that_passes_the_reader_stops_it_and_names_what_is_missing_until_that_is_skipped() {
    let mut rig = stopped_after(100);
    rig.send(100..160);
    kafka::delete_records(&rig.named("source"), 0, 150);
    rig.add_replica();
    rig.await_problem("retention has removed offsets 100 to 149");
    assert_eq!(kafka::read(&rig.named("blue.in")).len(), 100);

    let skip = json!({ "partition": 0, "from_offset": 100, "to_offset": 150 });
    assert_eq!(rig.replicas[0].post(&rig.path("/skips"), &skip).status, 202);
    let sink = kafka::await_records(&rig.named("sink"), 110);
    assert!(sink.iter().map(id_of).eq((0..100).chain(150..160)));
}

#[test]
fn a_source_that_was_recreated_and_filled_past_the_position_is_not_read() {
    let mut rig = stopped_after(10);
    rig.add_replica();
    rig.send(10..11);
    kafka::await_records(&rig.named("sink"), 11);
    rig.replicas[0].signal(Signal::STOP);
    let frozen = std::time::Instant::now();
    kafka::recreate(&rig.named("source"), 1, &[]);
    rig.send(100..130);
    // It looks at the topic's id again before a commit, if it has not for two seconds.
    until("time stands still", || frozen.elapsed().as_secs() >= 2);
    rig.replicas[0].signal(Signal::CONT);
    rig.await_problem("source was deleted and created again");
    assert_eq!(kafka::read(&rig.named("blue.in")).len(), 11);
}

#[test]
fn an_idle_lanes_topics_may_be_created_again() {
    let mut rig = Rig::new(1, plain(), plain());
    rig.lane("blue")["max_in_flight"] = json!(20);
    rig.add_replica();
    rig.start_jobs();
    rig.send(0..100);
    kafka::await_records(&rig.named("sink"), 100);
    rig.await_settled(&rig.switch(json!({ "to": "green", "variant": "DY" })));
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());
    rig.stop_job("blue");
    ["blue.in", "blue.out"].into_iter().for_each(|topic| kafka::recreate(&rig.named(topic), 1, &[]));

    rig.add_replica();
    rig.start_job("blue");
    rig.switch(json!({ "to": "blue", "variant": "DY" }));
    rig.send(100..130);
    assert!(kafka::await_records(&rig.named("sink"), 130).iter().map(id_of).eq(0..130));
    assert_eq!(rig.results_of("blue"), 130);
}
