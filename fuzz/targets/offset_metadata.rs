//! Offset metadata, which any program can have committed: laneswitch's own, and that of Kafka Streams.

#![cfg(not(test))]
#![no_main]

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use laneswitch_fuzz::codec::{metadata, streams};
use laneswitch_fuzz::model::Time;
use laneswitch_fuzz::read_stably;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Few changes to Base64 leave it Base64, so the bytes are also tried as what it holds.
    for text in [bytes, format!("laneswitch:{}", STANDARD_NO_PAD.encode(bytes)).as_bytes()] {
        read_stably(text, metadata::encode_feed, metadata::decode_feed);
        read_stably(text, metadata::encode_gate, metadata::decode_gate);
    }
    assert!(streams::stream_time(bytes).is_none_or(|time| time >= Time(0)));
});
