//! Records pass both hops unchanged, apart from laneswitch's own headers (invariant 5), and none is skipped (9).

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use integration_tests::{Message, Rig, kafka, plain, until};
use laneswitch::testing::Producer;
use serde_json::json;

use crate::raw_producer;

const DAY_MS: i64 = 24 * 3600 * 1000;

fn header(name: &str, value: Option<&str>) -> (String, Option<Vec<u8>>) {
    (name.into(), value.map(Into::into))
}

/// Requires that all of the source reaches the lane, and from its output the sink, with one header added.
fn require_faithful(mut rig: Rig) {
    rig.add_replica();
    let expected = |record: Message| {
        let headers = record.headers.into_iter().filter(|(name, _)| !name.starts_with("laneswitch-")).collect();
        Message { offset: 0, headers, ..record }
    };
    let source: Vec<_> = kafka::read(&rig.named("source")).into_iter().map(expected).collect();
    let without = |ours: &str, records: &[Message]| -> Vec<_> {
        let strip = |mut record: Message| {
            assert_eq!(record.headers.pop().unwrap().0, ours);
            Message { offset: 0, ..record }
        };
        records.iter().cloned().map(strip).collect()
    };
    let inputs = kafka::await_records(&rig.named("blue.in"), source.len());
    assert_eq!(without("laneswitch-id", &inputs), source);
    kafka::write(&rig.named("blue.out"), inputs);
    assert_eq!(without("laneswitch-lane", &kafka::await_records(&rig.named("sink"), source.len())), source);
}

/// Writes `messages` to the source, and requires that Kafka has kept what `part` picks from each.
fn write_source<T: PartialEq + std::fmt::Debug>(rig: &Rig, messages: &[Message], part: fn(&Message) -> T) {
    kafka::write(&rig.named("source"), messages.to_vec());
    let written = kafka::read(&rig.named("source"));
    assert_eq!(written.iter().map(part).collect::<Vec<_>>(), messages.iter().map(part).collect::<Vec<_>>());
}

/// ag2ai/faststream#2932: tombstones become empty values.
#[test]
fn null_and_empty_keys_and_values_stay_distinct() {
    let (rig, kinds) = (Rig::new(1, plain(), plain()), [None, Some(vec![]), Some(vec![0, 0xff, b'x'])]);
    let message = |key, value| Message { key, value, ..Message::default() };
    let messages: Vec<_> =
        kinds.iter().flat_map(|key| kinds.clone().map(|value| message(key.clone(), value))).collect();
    write_source(&rig, &messages, |record| (record.key.clone(), record.value.clone()));
    require_faithful(rig);
}

/// redpanda-data/connect#1478: repeated headers collapse. Ours are replaced, so that pipelines can be chained.
#[test]
fn repeated_null_and_empty_headers_keep_their_order() {
    let rig = Rig::new(1, plain(), plain());
    let four = vec![header("x", Some("1")), header("x", Some("2")), header("y", None), header("z", Some(""))];
    let mut chained = four.clone();
    chained.insert(1, header("laneswitch-lane", Some("upstream")));
    chained.splice(3..3, [header("laneswitch-id", Some("1.S.9.9.0.0.9")), header("laneswitch-id", None)]);
    write_source(&rig, &[four, chained].map(|headers| Message { headers, ..Message::default() }), |r| {
        r.headers.clone()
    });
    require_faithful(rig);
}

/// confluentinc/librdkafka#4510: clients hash keys differently, so keys change partition.
#[test]
fn every_record_keeps_its_partition_number() {
    let rig = Rig::new(10, plain(), plain());
    let message =
        |partition, key: Option<String>| Message { partition, key: key.map(Into::into), ..Message::default() };
    let mut like_java = kafka::connection().clone();
    like_java.properties.insert("partitioner".into(), "murmur2_random".into());
    let hashed = (0..100).map(|key| message(-1, Some(format!("hashed-{key}"))));
    kafka::send(&Producer::new(&like_java, None).unwrap(), &rig.named("source"), hashed);
    let used: HashSet<_> = kafka::read(&rig.named("source")).iter().map(|record| record.partition).collect();
    assert_eq!(used.len(), 10);
    kafka::write(&rig.named("source"), (0..10).flat_map(|p| [message(p, Some("by-hand".into())), message(p, None)]));
    require_faithful(rig);
}

/// apache/kafka#1466: a mirror replaces timestamps, or old ones make records expire.
#[test]
fn missing_and_old_timestamps_are_kept_in_topics_that_outlast_the_source() {
    let rig = Rig::with_source(1, &[("retention.ms", &(60 * DAY_MS).to_string())], plain(), plain());
    let month_ago = (SystemTime::UNIX_EPOCH.elapsed().unwrap() - Duration::from_secs(30 * 24 * 3600)).as_millis();
    let messages = [-1, 1, month_ago as i64].map(|time| Message { timestamp: Some(time), ..Message::default() });
    write_source(&rig, &messages, |record| record.timestamp);
    let created = ["blue.in", "blue.out", "sink"].map(|topic| rig.named(topic));
    require_faithful(rig);
    for topic in created {
        assert_eq!(kafka::cluster().settings(&topic).unwrap()["retention.ms"], (67 * DAY_MS).to_string());
    }
}

#[test]
fn check_explains_topics_that_would_change_timestamps_or_expire_by_them() {
    let rig = Rig::with_source(1, &[("retention.ms", "-1")], plain(), plain());
    kafka::create(&rig.named("sink"), 1, &[("retention.ms", &(7 * DAY_MS).to_string())]);
    kafka::create(&rig.named("blue.in"), 1, &[("message.timestamp.type", "LogAppendTime")]);
    let expires = format!("{} deletes records whose timestamps are 7days old", rig.named("sink"));
    rig.run("check").expect(0, &[&expires, &format!("{} replaces each record's timestamp", rig.named("blue.in"))]);
}

#[test]
fn timestamp_zero_cannot_be_kept_and_is_counted() {
    let mut rig = Rig::with_source(1, &[("retention.ms", "-1")], plain(), plain());
    rig.add_replica();
    for (from, to, role) in [("source", "blue.in", r#"role="pre""#), ("blue.out", "sink", r#"role="end""#)] {
        raw_producer::write_with_timestamp_zero(&rig.named(from));
        kafka::write(&rig.named(from), [Message::default()]);
        assert_eq!(kafka::read(&rig.named(from))[0].timestamp, Some(0));
        assert!(kafka::await_records(&rig.named(to), 2)[0].timestamp > Some(0));
        until("it is not counted", || rig.replicas[0].metric("laneswitch_zero_timestamps_total", &[role]) == 1.0);
    }
}

/// KAFKA-12254: data arrives before a topic has its settings.
#[test]
fn topics_are_created_with_the_right_settings_for_a_compacted_source() {
    let mut rig = Rig::with_source(3, &[("cleanup.policy", "compact")], plain(), plain());
    rig.file["kafka"]["topics"] = json!({ "config": { "segment.bytes": 50_000_000 } });
    rig.add_replica();
    for topic in ["blue.in", "blue.out", "green.in", "green.out", "sink"].map(|topic| rig.named(topic)) {
        let settings = kafka::cluster().settings(&topic).unwrap();
        let keys = ["cleanup.policy", "retention.ms", "message.timestamp.type", "segment.bytes"];
        assert_eq!(keys.map(|key| &settings[key]), ["delete", "-1", "CreateTime", "50000000"], "{topic}");
        assert_eq!(kafka::ends(&topic), [0; 3], "{topic}");
    }
    assert_eq!(kafka::cluster().settings(&rig.named("control")).unwrap()["cleanup.policy"], "compact");
}
