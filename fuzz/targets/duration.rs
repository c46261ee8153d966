//! A duration in the file or in a request.

#![cfg(not(test))]
#![no_main]

use std::time::Duration;

use laneswitch_fuzz::switching::words;
use laneswitch_fuzz::values;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let bounds = Duration::from_millis(1)..=Duration::from_secs(10 * 365 * 86_400);
    let Ok(read) = values::duration(text, bounds.clone()) else { return };
    assert!(bounds.contains(&read));
    assert_eq!(values::duration(&words::duration(read), bounds), Ok(read));
});
