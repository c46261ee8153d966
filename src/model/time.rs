//! The time that callers hand to decisions, which have no clock of their own.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Milliseconds since 1970, by a clock or in event time. The default is before every record and window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(pub i64);

impl Time {
    /// The end of the year 9999, after which a date has no RFC 3339 form.
    pub const LAST: Time = Time(253_402_300_799_000);

    /// Stored durations are milliseconds too.
    pub fn millis(duration: Duration) -> i64 {
        i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
    }

    pub fn span(millis: i64) -> Duration {
        Time(millis).since(Time(0))
    }

    pub fn plus(self, millis: i64) -> Time {
        Time(self.0.saturating_add(millis))
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }
}
