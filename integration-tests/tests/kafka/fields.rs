//! Window ends in Avro, and results whose window end cannot be read. The test plays the jobs.

use integration_tests::event_time::at;
use integration_tests::registry::{MockRegistry, WindowSchema};
use integration_tests::{Message, Rig, kafka, lane_of, windowed};
use serde_json::json;

fn with_registry(registry: &MockRegistry) -> Rig {
    let mut rig = Rig::new(1, windowed(1000, 1000), windowed(1000, 1000));
    rig.file["schema_registry"] = json!({ "url": registry.url(), "username": "user", "password": "secret" });
    rig
}

fn avro(registry: &MockRegistry, schema: WindowSchema, end_ms: i64, lane: &str) -> Vec<u8> {
    schema.value(registry.register(schema.text()), 0, at(end_ms), 1, lane)
}

fn emit(rig: &Rig, lane: &str, values: &[&[u8]]) {
    let result = |value: &&[u8]| Message { value: Some(value.to_vec()), ..Message::default() };
    kafka::write(&rig.named(&format!("{lane}.out")), values.iter().map(result));
}

fn values(topic: &str, count: usize) -> Vec<Vec<u8>> {
    kafka::await_records(topic, count).into_iter().map(|result| result.value.unwrap()).collect()
}

#[test]
fn avro_windows_are_cut_while_their_schema_evolves_and_pass_byte_for_byte() {
    let registry = MockRegistry::start();
    let mut rig = with_registry(&registry);
    rig.add_replica();
    let first = avro(&registry, WindowSchema::V1, 1000, "blue");
    emit(&rig, "blue", &[&first]);
    values(&rig.named("sink"), 1);
    let id = rig.request(json!({ "to": "green", "warmup": "3s" }));
    rig.await_reason(&id, "warms up for another");
    let second = avro(&registry, WindowSchema::V2, 2000, "blue");
    let green = [(WindowSchema::V1, 1000), (WindowSchema::V2, 2000), (WindowSchema::V2, 3000)];
    let green = green.map(|(schema, end_ms)| avro(&registry, schema, end_ms, "green"));
    emit(&rig, "blue", &[&second]);
    emit(&rig, "green", &[&green[0], &green[1], &green[2]]);
    rig.await_end(&id, "completed");
    assert_eq!(values(&rig.named("sink"), 3), [first, second, green[2].clone()]);
}

#[test]
fn an_outage_of_the_registry_holds_results_back_and_makes_no_dead_letters() {
    let registry = MockRegistry::start();
    let mut rig = with_registry(&registry);
    rig.pipeline()["on_bad_record"] = json!("dead-letter");
    rig.add_replica();
    let [known, new] =
        [(WindowSchema::V1, 1000), (WindowSchema::V2, 2000)].map(|(s, end)| avro(&registry, s, end, "blue"));
    emit(&rig, "blue", &[&known]);
    values(&rig.named("sink"), 1);
    registry.set_down(true);
    emit(&rig, "blue", &[&known, &new]);
    rig.await_problem("the window end at offset 2 of");
    rig.run("check").expect(2, &["schema_registry"]);
    assert_eq!(values(&rig.named("sink"), 2).len(), 2, "the cached schema still serves");
    registry.set_down(false);
    assert_eq!(values(&rig.named("sink"), 3), [known.clone(), known, new]);
    assert_eq!(kafka::read(&rig.named("dead-letters")), []);
    assert!(!rig.replicas[0].log().contains("secret"));
}

#[test]
fn an_unreadable_result_stops_the_stream_at_its_offset_until_it_may_become_a_dead_letter() {
    let mut rig = Rig::new(1, windowed(1000, 1000), windowed(1000, 1000));
    rig.add_replica();
    let [first, last] = [1000, 2000].map(|ms| json!({ "end": at(ms) }).to_string().into_bytes());
    emit(&rig, "blue", &[&first, br#"{"private": 1}"#, &last]);
    rig.await_problem("offset 1 of");
    let problems = rig.status()["problems"].to_string();
    assert!(problems.contains("no such field") && problems.contains("on_bad_record") && !problems.contains("private"));
    assert_eq!(values(&rig.named("sink"), 1), std::slice::from_ref(&first));

    rig.pipeline()["on_bad_record"] = json!("dead-letter");
    rig.save();
    assert_eq!(values(&rig.named("sink"), 2), [first, last]);
    let [letter] = &kafka::read(&rig.named("dead-letters"))[..] else { panic!("there should be one dead letter") };
    let cause = String::from_utf8(letter.headers[0].1.clone().unwrap()).unwrap();
    assert_eq!(
        (letter.value.as_deref(), letter.headers[0].0.as_str()),
        (Some(&br#"{"private": 1}"#[..]), "laneswitch-cause")
    );
    assert!(cause.contains("offset 1 of") && cause.contains("blue.out partition 0"), "{cause}");
}

#[test]
fn a_new_lane_whose_window_ends_cannot_be_read_never_takes_over() {
    let mut rig = Rig::new(2, windowed(500, 500), windowed(500, 500));
    rig.lane("green")["results"]["window_end"] = json!("/count");
    rig.start(1);
    let report = rig.await_end(&rig.request(json!({ "to": "green" })), "aborted");
    assert!(report["notes"].to_string().contains("is not the end of a window"), "{report}");
    rig.require_clean(0);
    assert!(kafka::read(&rig.named("sink")).iter().all(|result| lane_of(result) == "blue"));
}

#[test]
fn a_first_lane_with_the_wrong_pointer_delivers_nothing_and_a_switch_recovers_every_window() {
    let mut rig = Rig::new(2, windowed(500, 500), windowed(500, 500));
    rig.lane("blue")["results"]["window_end"] = json!("/ned");
    rig.add_replica();
    rig.start_jobs();
    rig.start_load(2, 300);
    rig.await_problem("the results of blue wait on partitions 0 and 1");
    rig.switch(json!({ "to": "green" }));
    rig.require_clean(0);
    rig.await_status(|status| status["problems"] == json!([]));
}
