//! A pointer on the first line, and then a result's value. The time that is found must be the one that a full parse has there.

#![cfg(not(test))]
#![no_main]

use laneswitch_fuzz::payload::TimeField;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(line) = bytes.iter().position(|&byte| byte == b'\n') else { return };
    let (pointer, value) = (format!("/{}", String::from_utf8_lossy(&bytes[..line])), &bytes[line + 1..]);
    let found = TimeField::new(&pointer, None).read(Some(value)).ok();
    // A full parse also judges what the search steps over, and so may refuse more.
    let Ok(whole) = serde_json::from_slice::<Value>(value) else { return };
    let alone = whole.pointer(&pointer).map(Value::to_string);
    assert_eq!(found, alone.and_then(|field| TimeField::new("", None).read(Some(field.as_bytes())).ok()));
});
