//! Values as jobs write them.

mod avro;
mod json;
mod properties;

use super::*;

/// 2026-01-01T12:00:00.5Z, the time in every sample.
pub const END_MS: i64 = 1_767_268_800_500;
pub const WINDOW_V1: &str = include_str!("../samples/window.v1.avsc");
pub const WINDOW_V2: &str = include_str!("../samples/window.v2.avsc");
/// It refers to `SPAN`.
pub const EVERYTHING: &str = include_str!("../samples/everything.avsc");
pub const SPAN: &str = include_str!("../samples/span.avsc");

/// A datum that Apache Avro's Java library wrote.
pub fn sample(name: &str) -> Vec<u8> {
    let mut lines = include_str!("../samples/java.txt").lines();
    hex::decode(lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).unwrap()).unwrap()
}

pub fn framed(id: u32, body: &[u8]) -> Vec<u8> {
    [&[MAGIC][..], &id.to_be_bytes(), body].concat()
}

#[track_caller]
pub fn assert_bad(outcome: Result<i64, FieldError>, expected: &str) {
    assert!(matches!(&outcome, Err(FieldError::Bad(why)) if why.contains(expected)), "{outcome:?}");
}
