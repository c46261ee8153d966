//! A stamp, which any job can have changed.

#![cfg(not(test))]
#![no_main]

use laneswitch_fuzz::codec::stamp;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(read) = stamp::decode(bytes) else { return };
    let mut written = Vec::new();
    stamp::encode(&read, &mut written);
    assert!(written.iter().all(u8::is_ascii_graphic));
    assert_eq!(stamp::decode(&written), Some(read));
});
