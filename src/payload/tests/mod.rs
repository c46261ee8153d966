//! Values as jobs write them, and registries as they answer.

mod apicurio;
mod avro;
mod json;
mod properties;
mod registry;

use super::*;

/// 2026-01-01T12:00:00.5Z, the time in every sample.
const END_MS: i64 = 1_767_268_800_500;
const WINDOW_V1: &str = include_str!("../samples/window.v1.avsc");
const WINDOW_V2: &str = include_str!("../samples/window.v2.avsc");
/// It refers to `SPAN`.
const EVERYTHING: &str = include_str!("../samples/everything.avsc");
const SPAN: &str = include_str!("../samples/span.avsc");

/// A datum that Apache Avro's Java library wrote.
fn sample(name: &str) -> Vec<u8> {
    let mut lines = include_str!("../samples/java.txt").lines();
    hex::decode(lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).unwrap()).unwrap()
}

fn framed(id: u32, body: &[u8]) -> Vec<u8> {
    [&[MAGIC][..], &id.to_be_bytes(), body].concat()
}

fn client(url: &str) -> Arc<Registry> {
    Arc::new(Registry::new(&RegistrySettings { url: url.into(), credentials: None }))
}

#[track_caller]
fn assert_bad(outcome: Result<i64, FieldError>, expected: &str) {
    assert!(matches!(&outcome, Err(FieldError::Bad(why)) if why.contains(expected)), "{outcome:?}");
}

#[track_caller]
fn assert_unavailable<T: std::fmt::Debug>(outcome: Result<T, FieldError>, expected: &str) {
    assert!(matches!(&outcome, Err(FieldError::Unavailable(why)) if why.contains(expected)), "{outcome:?}");
}
