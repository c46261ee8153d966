//! Datums from Apache Avro's Java library, whole and damaged, and schemas at the limits.

use serde_json::json;

use super::{END_MS, EVERYTHING, SPAN, WINDOW_V1, WINDOW_V2, sample};
use crate::payload::layout::Layout;
use crate::payload::{Fault, avro, avro_tree, pointer};

fn find(schema: &str, datum: &[u8], pointer: &str) -> Result<i64, Fault> {
    avro::find(&Layout::parse(schema, [SPAN]).unwrap(), datum, &pointer::steps(pointer))
}

/// A record with a field of the type given, and then `end`.
fn after(first: serde_json::Value) -> String {
    let fields = json!([{ "name": "first", "type": first }, { "name": "end", "type": "long" }]);
    json!({ "type": "record", "name": "Outer", "fields": fields }).to_string()
}

#[test]
fn both_versions_of_a_window_give_its_end() {
    assert_eq!(find(WINDOW_V1, &sample("window.v1"), "/end"), Ok(END_MS));
    assert_eq!(find(WINDOW_V2, &sample("window.v2"), "/end"), Ok(END_MS));
}

#[test]
fn a_whole_datum_reads_as_the_json_that_it_stands_for() {
    let read = |schema: &str, datum: &[u8]| avro_tree::read(&Layout::parse(schema, [SPAN]).unwrap(), datum);
    let (datum, all) = (sample("everything"), read(EVERYTHING, &sample("everything")).unwrap());
    let fields = ["nothing", "flag", "small", "ratio", "blob", "digest", "colour", "chain"].map(|field| &all[field]);
    let chain = json!({ "next": { "next": null, "at": END_MS }, "at": i64::MAX });
    assert_eq!(json!(fields), json!([null, true, i32::MIN, 0.5, "00ff", "010203", "GREEN", chain]));
    assert_eq!((all["spans"].as_array().map(Vec::len), &all["marks"]["private"]), (Some(12), &json!("hunter2 ü")));
    assert_eq!(read(EVERYTHING, &sample("everything.blocks")), Ok(all));
    assert!((0..datum.len()).all(|length| read(EVERYTHING, &datum[..length]).is_err()));
    assert_eq!(read(EVERYTHING, &[datum, vec![0]].concat()), Err(Fault::Damaged));
    // An array that claims 2^34 nulls.
    assert_eq!(read(r#"{"type": "array", "items": "null"}"#, b"\x80\x80\x80\x80\x80\x01"), Err(Fault::Intricate));
}

#[test]
fn a_pointer_goes_past_and_into_every_type() {
    assert_ne!(sample("everything"), sample("everything.blocks"));
    let ends = "/millis /micros /nanos /local_millis /local_micros /local_nanos /double /chain/next/at /spans/0/end \
        /marks/a~1b /marks/span/end";
    let others = [
        ("/spans/11/end", Ok(END_MS + 11_000)),
        ("/day", Ok(END_MS - 43_200_500)),
        ("/small", Ok(i32::MIN.into())),
        ("/before_epoch", Ok(-1)),
        ("/chain/at", Err(Fault::OutOfRange)),
        ("/marks/none", Err(Fault::Null)),
    ];
    let missing = "/end /spans/12/end /spans/end /marks/other /chain/next/next/at /millis/0";
    let no_times = "/flag /ratio /blob /digest /colour /clock /chain /spans /marks/private";
    let cases = (ends.split(' ').map(|pointer| (pointer, Ok(END_MS))).chain(others))
        .chain(missing.split(' ').map(|pointer| (pointer, Err(Fault::Missing))))
        .chain(no_times.split(' ').map(|pointer| (pointer, Err(Fault::NotATime))));
    for (pointer, expected) in cases {
        for name in ["everything", "everything.blocks"] {
            assert_eq!(find(EVERYTHING, &sample(name), pointer), expected, "{pointer} in {name}");
        }
    }
}

#[test]
fn no_damage_to_a_datum_causes_a_panic() {
    let (layout, steps) = (Layout::parse(EVERYTHING, [SPAN]).unwrap(), pointer::steps("/before_epoch"));
    let whole = sample("everything.blocks");
    for place in 0..whole.len() {
        assert_eq!(avro::find(&layout, &whole[..place], &steps), Err(Fault::Damaged));
        let mut damaged = whole.clone();
        for byte in 0..=u8::MAX {
            damaged[place] = byte;
            let _ = avro::find(&layout, &damaged, &steps);
        }
    }
}

#[test]
fn a_few_bytes_cannot_claim_much_memory_time_or_stack() {
    let largest = [&[0xfe][..], &[0xff; 8], &[1]].concat();
    assert_eq!(find(&after(json!("bytes")), &largest, "/end"), Err(Fault::Damaged));
    assert_eq!(find(&after(json!({ "type": "array", "items": "null" })), &largest, "/end"), Err(Fault::Intricate));
    assert_eq!(find(&after(json!("Outer")), &[], "/end"), Err(Fault::Intricate));
    assert_eq!(find(&after(json!(["null", "Outer"])), &[2; 100_000], "/end"), Err(Fault::Intricate));
    let doubling = (0..40).fold((json!("null"), "null".to_string()), |(inner, name), level| {
        let fields = json!([{ "name": "a", "type": inner }, { "name": "b", "type": name }]);
        (json!({ "type": "record", "name": format!("L{level}"), "fields": fields }), format!("L{level}"))
    });
    assert_eq!(find(&after(doubling.0), &[], "/end"), Err(Fault::Intricate));
}

#[test]
fn only_what_decides_the_layout_is_asked_of_a_schema() {
    let lax = r#"{"type": "record", "name": "my-window", "namespace": null, "fields": [
        {"name": "note", "type": "string", "default": null},
        {"name": "end", "type": {"type": "long", "logicalType": "our-own"}}]}"#;
    assert_eq!(find(lax, &[0, 2], "/end"), Ok(1));
    let long_name = json!({ "type": "enum", "name": "n".repeat(1001) }).to_string();
    for wrong in ["", "7", "{}", r#""array""#, r#"{"type": "map"}"#, r#"{"type": "fixed", "name": "F"}"#, EVERYTHING] {
        assert!(Layout::parse(wrong, []).is_err(), "{wrong}");
    }
    assert!(Layout::parse(&long_name, []).is_err() && Layout::parse(&"[".repeat(100_000), []).is_err());
}
