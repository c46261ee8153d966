//! Nudges, as a job's consumer meets them.

use std::time::Duration;

use integration_tests::{Rig, kafka, plain, until};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Message, Offset, TopicPartitionList};
use serde_json::json;

#[test]
fn a_lane_that_drains_gets_markers_and_not_even_a_reader_of_uncommitted_records_sees_them() {
    let mut rig = Rig::new(1, plain(), plain());
    rig.add_replica();
    rig.start_job("green");
    rig.send(0..1);
    let input = rig.named("blue.in");
    kafka::await_records(&input, 1);
    let id = rig.request(json!({ "to": "green", "variant": "DY" }));
    until("there are no nudges", || kafka::ends(&input)[0] > 20);
    rig.abort(&id);
    rig.send(1..2);
    let committed: Vec<_> = kafka::await_records(&input, 2).iter().map(|record| record.offset).collect();

    let reader: BaseConsumer =
        kafka::client().set("group.id", kafka::unique()).set("isolation.level", "read_uncommitted").create().unwrap();
    let mut list = TopicPartitionList::new();
    list.add_partition_offset(&input, 0, Offset::Beginning).unwrap();
    reader.assign(&list).unwrap();
    let seen = [(); 2].map(|()| reader.poll(Duration::from_secs(30)).unwrap().unwrap().offset());
    assert_eq!(seen[..], committed);
    assert_eq!(kafka::ends(&rig.named("source")), [2]);
}
