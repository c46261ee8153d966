//! Waits on conditions.

use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it can be generous.
const PATIENCE: Duration = Duration::from_secs(90);

/// Gives the first `Ok`. An `Err` says what was seen instead, and the last one is the failure's message.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(began.elapsed() < PATIENCE, "gave up waiting: {seen}"),
        }
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
pub fn until(what: &str, mut done: impl FnMut() -> bool) {
    eventually(|| done().then_some(()).ok_or_else(|| what.into()));
}
