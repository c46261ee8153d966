//! Records that Kafka refuses, or that kill a job. They stop the stream, become dead letters, or are skipped (invariant 9).

use integration_tests::{Message, Rig, Signal, binary, id_of, kafka, plain, stamped, until};
use rdkafka::admin::{AdminClient, AdminOptions, AlterConfig, ResourceSpecifier};
use rdkafka::client::DefaultClientContext;
use serde_json::json;

/// The inputs from 0 to `count`, of which the `padded` ones have a header of that many bytes.
fn send(rig: &Rig, count: u64, padded: &[(usize, usize)]) {
    let mut inputs = rig.inputs(0..count);
    padded.iter().for_each(|&(id, bytes)| inputs[id].headers.push(("padding".into(), Some(vec![b'x'; bytes]))));
    let mut connection = kafka::connection().clone();
    connection
        .properties
        .extend([("message.max.bytes", "3000000"), ("batch.num.messages", "1")].map(|(k, v)| (k.into(), v.into())));
    let producer = laneswitch::testing::Producer::new(&connection, None).unwrap();
    kafka::send(&producer, &rig.named("source"), inputs);
}

fn ids(topic: &str, count: usize) -> Vec<u64> {
    kafka::await_records(topic, count).iter().map(id_of).collect()
}

fn set_limit(topic: &str, bytes: &str) {
    let admin: AdminClient<DefaultClientContext> = kafka::client().create().unwrap();
    let change = AlterConfig::new(ResourceSpecifier::Topic(topic)).set("max.message.bytes", bytes);
    futures_executor::block_on(admin.alter_configs([&change], &AdminOptions::new())).unwrap().remove(0).unwrap();
}

fn cause(letter: &Message) -> String {
    let (_, cause) = letter.headers.iter().find(|(name, _)| name == "laneswitch-cause").unwrap();
    String::from_utf8(cause.clone().unwrap()).unwrap()
}

#[test]
fn a_record_that_is_too_large_stops_the_stream_at_its_offset_until_the_limit_is_raised() {
    let mut rig = Rig::with_source(1, &[("max.message.bytes", "3000000")], plain(), plain());
    kafka::create(&rig.named("blue.in"), 1, &[("max.message.bytes", "1000000")]);
    send(&rig, 3, &[(1, 2_000_000)]);
    rig.add_replica();
    rig.start_jobs();
    rig.await_problem(&format!("offset 1 of {} partition 0", rig.named("source")));
    rig.await_problem("max.message.bytes from 1000000");
    assert_eq!(ids(&rig.named("sink"), 1), [0]);
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());

    rig.add_replica();
    set_limit(&rig.named("blue.in"), "3000000");
    rig.require_clean(0);
}

#[test]
fn a_record_that_only_the_stamp_makes_too_large_can_be_left_to_another_lane() {
    let limit = [("max.message.bytes", "10000")];
    let mut rig = Rig::with_source(1, &limit, plain(), plain());
    kafka::create(&rig.named("blue.in"), 1, &limit);
    let bare = rig.inputs(1..2).remove(0);
    let size = bare.key.as_ref().map_or(0, Vec::len) + bare.value.as_ref().map_or(0, Vec::len);
    // A batch of one record with one header has 79 bytes besides, and the stamp takes 28.
    send(&rig, 3, &[(1, 10_000 - size - 90)]);
    rig.add_replica();
    rig.start_jobs();
    rig.await_problem("allowing for the header that laneswitch adds");
    rig.switch(json!({ "to": "green", "variant": "DY" }));
    rig.require_clean(1);
}

#[test]
fn records_that_a_lane_or_the_sink_refuses_become_dead_letters_once_each() {
    let mut rig = Rig::new(1, stamped(), stamped());
    rig.pipeline()["on_bad_record"] = json!("dead-letter");
    kafka::create(&rig.named("blue.in"), 1, &[("max.message.bytes", "30000")]);
    kafka::create(&rig.named("sink"), 1, &[("max.message.bytes", "10000")]);
    send(&rig, 7, &[(1, 40_000), (2, 40_000), (4, 20_000), (6, 40_000)]);
    rig.add_replica();
    let letters = rig.named("dead-letters");
    assert_eq!(ids(&letters, 3), [1, 2, 6]);
    rig.start_jobs();
    assert_eq!((ids(&rig.named("sink"), 3), ids(&letters, 4)), (vec![0, 3, 5], vec![1, 2, 6, 4]));
    let causes: Vec<_> = kafka::read(&letters).iter().map(cause).collect();
    assert!(
        causes[0].contains("blue.in refuses the record at offset 1 of") && causes[3].contains("blue.out"),
        "{causes:?}"
    );
    until("they are not counted", || rig.replicas[0].metric("laneswitch_dead_letters_total", &[]) == 4.0);
    rig.switch(json!({ "to": "green", "variant": "DY" }));
    rig.send(7..8);
    assert_eq!((ids(&rig.named("sink"), 4), ids(&letters, 4).len()), (vec![0, 3, 5, 7], 4));
}

#[test]
fn a_skip_sets_a_refused_input_or_result_aside_and_other_pipelines_never_stop() {
    let (mut rig, mut other) = (Rig::new(1, stamped(), stamped()), Rig::new(1, plain(), plain()));
    rig.file["pipelines"][&other.name] = other.pipeline().clone();
    kafka::create(&rig.named("blue.in"), 1, &[("max.message.bytes", "30000")]);
    kafka::create(&rig.named("sink"), 1, &[("max.message.bytes", "10000")]);
    send(&rig, 4, &[(1, 40_000), (2, 20_000)]);
    rig.add_replica();
    rig.start_jobs();
    rig.await_problem(&format!("skip it: laneswitch skip {} 0 1 --topic {}", rig.name, rig.named("source")));
    other.start_jobs();
    other.send(0..5);
    assert_eq!(ids(&other.named("sink"), 5), [0, 1, 2, 3, 4]);

    let url = ["--url", &rig.replicas[0].url];
    binary::run(binary::command().args(["skip", &rig.name, "0", "1", "--reason", "too large"]).args(url))
        .expect(0, &["offset 1 of"]);
    let output = rig.named("blue.out");
    let offset = kafka::await_records(&output, 3)[1].offset;
    rig.await_problem(&format!("offset {offset} of {output} partition 0"));
    let skip = |body| rig.replicas[0].post(&rig.path("/skips"), &body);
    let body = json!({ "topic": output, "partition": 0, "offset": offset });
    let (first, again) = (skip(body.clone()), skip(body));
    assert_eq!((first.status, &first.body), (202, &again.body));
    assert_eq!(ids(&rig.named("sink"), 2), [0, 3]);
    let listed = rig.replicas[0].get(&rig.path("/skips")).body;
    assert_eq!((&listed["skips"][0], &listed["skips"][1]["reason"]), (&first.body, &json!("too large")));

    skip(json!({ "partition": 0, "offset": 4 })).expect_problem(422, "no record from offset 4 on");
    skip(json!({ "partition": 1, "offset": 0 })).expect_problem(422, "has no partition 1");
    skip(json!({ "partition": 0 })).expect_problem(422, "either one `offset`");
    skip(json!({ "topic": rig.named("blue.in"), "partition": 0, "offset": 0 })).expect_problem(422, "its stamp");
}

#[test]
fn an_input_that_killed_a_job_is_left_out_of_the_failover_and_of_later_replays() {
    let mut rig = Rig::new(1, stamped(), stamped());
    rig.add_replica();
    rig.start_job("green");
    rig.send(0..4);
    rig.do_by_hand("blue", 1);
    kafka::await_records(&rig.named("blue.in"), 4);
    assert_eq!(rig.replicas[0].post(&rig.path("/skips"), &json!({ "partition": 0, "offset": 1 })).status, 202);
    rig.switch(json!({ "to": "green", "variant": "IS" }));
    rig.replay(&json!({ "partition": 0, "from_offset": 0, "to_offset": 3 }));
    assert_eq!(ids(&rig.named("sink"), 5), [0, 2, 3, 0, 2]);
}
