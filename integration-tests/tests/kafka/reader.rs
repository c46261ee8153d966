//! laneswitch's own reader, where a fault is too rare to show through the binary.

use std::time::Duration;

use integration_tests::{Message, kafka, until};
use laneswitch::testing::{Event, Reader};

/// An abort rewinds the shared read like this. If librdkafka is left to stop a partition in its own time, it can undo
/// the start that follows, and the partition falls silent.
#[test]
fn a_partition_that_is_read_again_at_once_never_falls_silent_or_gives_a_stale_record() {
    let topic = kafka::unique();
    kafka::create(&topic, 4, &[]);
    kafka::write(&topic, (0..40).map(|n| Message { partition: n % 4, ..Message::default() }));
    let mut reader = Reader::new(kafka::connection(), Duration::from_millis(1)).unwrap();
    for from in (0..10).cycle().take(1000) {
        reader.read((0..4).map(|partition| (topic.as_str(), partition, Some(from)))).unwrap();
        let mut firsts = [None; 4];
        while firsts.contains(&None) {
            if let Event::Record(record) = reader.peek(Duration::from_secs(30)).unwrap().expect("a partition is silent")
            {
                firsts[record.partition() as usize].get_or_insert(record.offset());
            }
            reader.advance();
        }
        assert_eq!(firsts, [Some(from); 4]);
    }
}

#[test]
fn a_position_passes_markers_and_aborted_records_and_never_one_that_is_yet_to_be_given_out() {
    let (topic, records) = (kafka::unique(), || vec![Message::default(); 2]);
    kafka::create(&topic, 1, &[]);
    kafka::open_transaction(&topic, records()).commit(None).unwrap();
    kafka::open_transaction(&topic, records()).abort().unwrap();
    let _open = kafka::open_transaction(&topic, records());
    let mut reader = Reader::new(kafka::connection(), Duration::from_millis(100)).unwrap();
    for _ in 0..2 {
        reader.read([(topic.as_str(), 0, Some(0))]).unwrap();
        let mut given = 0;
        until("the position does not come to the open transaction", || {
            let positions = reader.positions();
            assert!(positions.iter().all(|&(_, position)| position <= given || given == 2), "{positions:?}");
            if let Some(event) = reader.peek(Duration::from_millis(10)).unwrap() {
                given += i64::from(matches!(event, Event::Record(_)));
                assert_eq!(reader.positions(), []);
                reader.advance();
            }
            positions == [(0, 6)]
        });
    }
}

#[test]
fn offsets_of_more_partitions_than_one_request_takes_come_in_their_order() {
    let (topic, counts) = (kafka::unique(), Vec::from_iter((0..450).map(|partition| partition % 7)));
    kafka::create(&topic, 450, &[]);
    let records = |(partition, &count)| vec![Message { partition, ..Message::default() }; count as usize];
    kafka::write(&topic, (0..).zip(&counts).flat_map(records));
    kafka::commit(&topic, &topic, &counts);
    assert_eq!(kafka::ends(&topic), counts);
    assert_eq!(kafka::committed(&topic, &topic), Vec::from_iter(counts.iter().copied().map(Some)));
    kafka::cluster().delete(&[&topic]).unwrap();
}
