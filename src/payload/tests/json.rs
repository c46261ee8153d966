//! JSON values, and times as text.

use super::{END_MS, assert_bad, framed};
use crate::payload::{Fault, TimeField, json, pointer};

fn find(pointer: &str, text: &str) -> Result<i64, Fault> {
    json::find(text.as_bytes(), &pointer::steps(pointer))
}

#[test]
fn every_way_to_write_a_time_gives_the_same_milliseconds() {
    for time in [
        "1767268800500",
        "1767268800500.0",
        "1.7672688005E12",
        r#""1767268800500""#,
        r#""2026-01-01T12:00:00.5Z""#,
        r#""2026-01-01T12:00:00.500999999""#,
        r#""2026-01-01T13:00:00.500+01:00""#,
        r#""2026-01-01T06:30:00.500-0530""#,
        r#""2026-01-01T13:00:00.5+01:00[Europe/Paris]""#,
        r#""20260101T120000,5Z""#,
        r#""2026-01-01 12:00:00.5""#,
        r#""2026-01-01 12:00:00.5Z""#,
    ] {
        assert_eq!(find("", time), Ok(END_MS), "{time}");
    }
    assert_eq!(find("", r#""2026-01-01 12:00:00""#), Ok(END_MS - 500));
    assert_eq!(find("", r#""2026-01-01T12:00""#), Ok(END_MS - 500));
    assert_eq!(find("", r#""1970-01-02""#), Ok(86_400_000));
    assert_eq!(find("", r#""1969-12-31T23:59:59.9999Z""#), Ok(-1));
}

#[test]
fn what_could_be_misread_is_refused() {
    for time in
        ["1767268800.5", r#""2026-02-30T00:00Z""#, r#""2026-01-01T12:00[Europe/Paris]""#, "\"\"", "true", "[1]", "{}"]
    {
        assert_eq!(find("", time), Err(Fault::NotATime), "{time}");
    }
    for time in ["1767268800500000", "18446744073709551615", "-9223372036854775808", "1e300"] {
        assert_eq!(find("", time), Err(Fault::OutOfRange), "{time}");
    }
}

#[test]
fn a_pointer_goes_through_objects_and_arrays() {
    let text = r#" {"x": {"end": 9}, "a/b": {"~1": 1}, "list": [0, {"end": 2}], "\u0065nd": 3, "0": 4, "": 5,
        "twice": 0, "twice": 6, "none": null} "#;
    for (pointer, ms) in [("/a~1b/~01", 1), ("/list/1/end", 2), ("/end", 3), ("/0", 4), ("/", 5), ("/twice", 6)] {
        assert_eq!(find(pointer, text), Ok(ms), "{pointer}");
    }
    for pointer in ["/start", "/list/2", "/list/00", "/list/-", "/end/0", "/none/end"] {
        assert_eq!(find(pointer, text), Err(Fault::Missing), "{pointer}");
    }
    assert_eq!(find("/none", text), Err(Fault::Null));
}

#[test]
fn deep_nesting_cannot_overflow_the_stack() {
    let deep = format!("{}{}", "[".repeat(1_000_000), "]".repeat(1_000_000));
    assert_eq!(find("/end", &format!(r#"{{"deep": {deep}, "end": 1}}"#)), Ok(1));
    assert!(find(&"/0".repeat(100_000), &deep).is_err());
}

#[test]
fn a_bad_value_is_explained_and_never_quoted() {
    let field = TimeField::new("/end", None);
    assert_bad(field.read(None), "tombstone");
    for (value, expected) in [
        (&b""[..], "neither JSON"),
        (b"\0\0", "neither JSON"),
        (b"hunter2", "neither JSON"),
        (br#"{"end": 1, "hunter2"#, "neither JSON"),
        (br#"{"end": 1} hunter2"#, "column 12"),
        (br#"{"hunter2": 1}"#, "at `/end`: the value has no such field"),
        (br#"{"end": "hunter2"}"#, "not a time"),
        (&framed(1, b"hunter2"), "Set `schema_registry.url`"),
    ] {
        assert_bad(field.read(Some(value)), expected);
        assert!(!format!("{:?}", field.read(Some(value))).contains("hunter2"));
    }
}
