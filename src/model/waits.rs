//! The fixed waits of a switch, which the coordinator keeps to and a prediction counts on.

use std::time::Duration;

/// How far apart two rounds of a warm-up must end to show a trend.
pub const TREND: Duration = Duration::from_secs(1);
/// A round of a warm-up that takes no longer than this began with no backlog to speak of.
pub const PROMPT: Duration = Duration::from_secs(1);
/// Differences between two rounds below this are taken for noise.
pub const JITTER: Duration = Duration::from_millis(100);
/// How long a warm-up waits for a first input, before going on without.
pub const NO_INPUT: Duration = Duration::from_secs(2);
/// The longest that a fence on both lanes is put off for the old one's next commit.
pub const BEAT: Duration = Duration::from_secs(2);
/// In an overlap the old lane gets this long, and three of its usual waits for a commit.
pub const OVERLAP_GRACE: Duration = Duration::from_secs(1);
/// An old lane with this many more unfinished inputs than twice the new one's gets no overlap.
pub const OVERLAP_BACKLOG: i64 = 1000;
/// The least time from the change-over between two lanes with windows to the seal.
pub const LINGER: Duration = Duration::from_millis(1500);
/// For a delayed start that has neither a drain nor a hand-over to wait for.
pub const DEFAULT_DELAY: Duration = Duration::from_secs(1);
