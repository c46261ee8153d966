//! Drains over offsets that are not records: markers, aborted records and open transactions.

use integration_tests::{Rig, Signal, kafka, plain, until};
use serde_json::json;

/// One partition, with these many inputs fed to blue in one transaction. Blue's job is done by hand.
fn fed(inputs: u64) -> Rig {
    let mut rig = Rig::new(1, plain(), plain());
    rig.pipeline()["commit_interval"] = json!("500ms");
    rig.send(0..inputs);
    rig.add_replica();
    rig.start_job("green");
    kafka::await_records(&rig.named("blue.in"), inputs as usize);
    rig
}

/// The end of blue's input, and what its job has committed there.
fn lag(rig: &Rig) -> (i64, Option<i64>) {
    (kafka::ends(&rig.named("blue.in"))[0], kafka::committed(&rig.named("blue.job"), &rig.named("blue.in"))[0])
}

/// kedacore/keda#5675: a commit marker leaves the lag at 1.
#[test]
fn a_commit_marker_is_not_waited_for() {
    let mut rig = fed(3);
    rig.do_by_hand("blue", 3);
    assert_eq!(lag(&rig), (4, Some(3)));
    rig.switch(json!({ "to": "green", "variant": "DY" }));
    rig.require_clean(1);
}

#[test]
fn a_real_record_at_the_same_offset_is_waited_for() {
    let mut rig = fed(4);
    rig.do_by_hand("blue", 3);
    assert_eq!((kafka::read(&rig.named("blue.in"))[3].offset, lag(&rig).1), (3, Some(3)));
    let id = rig.request(json!({ "to": "green", "variant": "DY" }));
    rig.await_reason(&id, "blue has 1 input to go on partition 0");
    rig.do_by_hand("blue", 1);
    rig.await_end(&id, "completed");
    rig.require_clean(1);
}

/// spring-projects/spring-kafka#2590: an aborted tail looks like backlog.
#[test]
fn an_aborted_tail_on_any_topic_is_neither_forwarded_nor_waited_for() {
    let mut rig = fed(3);
    rig.do_by_hand("blue", 3);
    for topic in ["source", "blue.in", "blue.out", "green.out"] {
        kafka::open_transaction(&rig.named(topic), rig.inputs(100..105)).abort().unwrap();
    }
    until("the abort marker is missing", || lag(&rig) == (10, Some(3)));
    rig.await_status(|status| status["lanes"]["blue"]["backlog"] == 0);
    rig.switch(json!({ "to": "green", "variant": "DY" }));
    assert_eq!(kafka::read(&rig.named("sink")).len(), 3);
    rig.require_clean(1);
}

/// evolution-gaming/kafka-flow#857: the last stable offset is taken for the end of the log.
#[test]
fn a_drain_waits_for_results_that_an_open_transaction_hides_and_names_the_partition() {
    let mut rig = Rig::new(2, plain(), plain());
    rig.add_replica();
    rig.start_jobs();
    let open = kafka::open_transaction(&rig.named("blue.out"), rig.inputs(1..2));
    rig.send(0..100);
    kafka::await_records(&rig.named("blue.in"), 100);
    let id = rig.request(json!({ "to": "green", "variant": "DY" }));
    rig.await_reason(&id, &format!("an open transaction blocks partition 1 of {}", rig.named("blue.out")));
    assert_eq!(kafka::await_records(&rig.named("sink"), 50).len(), 50);
    open.abort().unwrap();
    rig.await_end(&id, "completed");
    assert_eq!(rig.results_of("blue"), 100);
    rig.require_clean(1);
}

#[test]
fn inputs_that_an_open_transaction_hides_survive_a_restart_and_a_switch() {
    let mut rig = Rig::new(2, plain(), plain());
    rig.add_replica();
    rig.start_jobs();
    let open = kafka::open_transaction(&rig.named("source"), rig.inputs(1..2));
    kafka::open_transaction(&rig.named("source"), rig.inputs(2..100)).commit(None).unwrap();
    kafka::await_records(&rig.named("sink"), 49);
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());
    rig.add_replica();
    rig.await_problem(&format!("an open transaction blocks partition 1 of {}", rig.named("source")));
    rig.switch(json!({ "to": "green", "variant": "DY" }));
    open.commit(None).unwrap();
    rig.require_clean(1);
    rig.await_status(|status| status["problems"] == json!([]));
}
