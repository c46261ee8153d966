//! Writes a record with timestamp 0 in Kafka's wire format, because librdkafka would put the time in its place.

use std::io::{Read, Write};
use std::net::TcpStream;

use integration_tests::kafka;

/// Appends one record, with no key and no value, to partition 0.
pub fn write_with_timestamp_zero(topic: &str) {
    let sized = |bytes: Vec<u8>| [(bytes.len() as i32).to_be_bytes().to_vec(), bytes].concat();
    let (none, one) = ([0xff; 8], 1_i32.to_be_bytes());
    // As zig-zag integers: length 6, attributes, timestamp and offset deltas, null key, null value, no headers.
    let record = [12, 0, 0, 0, 1, 1, 0];
    // Attributes, last offset delta and two timestamps, all 0; no producer id, epoch or sequence; one record.
    let checked = [&[0; 22][..], &none, &none[..6], &one, &record].concat();
    // No leader epoch, and format 2.
    let batch = sized([&none[..4], &[2], &crc32c::crc32c(&checked).to_be_bytes(), &checked].concat());
    let records = sized([&[0; 8][..], &batch].concat());
    let name = [&(topic.len() as i16).to_be_bytes(), topic.as_bytes()].concat();
    // Produce, version 3, request 1; no client id or transactional id; acks from all; a timeout; one topic.
    let head = [&[0, 0, 0, 3][..], &one, &none[..6], &30_000_i32.to_be_bytes(), &one].concat();
    let request = sized([&head[..], &name, &one, &[0; 4], &records].concat());

    let mut broker = TcpStream::connect(kafka::address()).unwrap();
    broker.write_all(&request).unwrap();
    let mut reply = vec![0; 12 + name.len() + 10];
    broker.read_exact(&mut reply).unwrap();
    assert_eq!(reply[reply.len() - 2..], [0, 0], "the broker's error code");
}
