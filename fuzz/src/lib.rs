//! laneswitch's parsers, built from the product's own files without the Kafka client. `fuzz/run` runs the targets.

// Their unit tests run in their own package.
#![cfg(not(test))]
#![allow(dead_code, clippy::should_implement_trait, reason = "the product uses more of them, and keeps them private")]

#[path = "../../src/codec/mod.rs"]
pub mod codec;
#[path = "../../src/model/mod.rs"]
pub mod model;
#[path = "../../src/payload/mod.rs"]
pub mod payload;
#[path = "../../src/config/values.rs"]
pub mod values;

#[path = "../../src/switching"]
pub mod switching {
    pub mod words;
}

use codec::CodecError;

/// If the bytes can be read at all, what they hold must survive being written again.
pub fn read_stably<T: PartialEq + std::fmt::Debug, B: AsRef<[u8]>>(
    bytes: &[u8],
    encode: fn(&T) -> Result<B, CodecError>,
    decode: fn(&[u8]) -> Result<T, CodecError>,
) -> Option<T> {
    let read = decode(bytes).ok()?;
    assert_eq!(decode(encode(&read).unwrap().as_ref()).unwrap(), read);
    Some(read)
}
