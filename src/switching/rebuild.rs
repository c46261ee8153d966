//! Says how far a lane has come in rebuilding its state, and how long the rest should take.

use std::time::Duration;

use super::words;
use crate::model::Time;

/// A rate over less time than this says little.
const SETTLING: Duration = Duration::from_secs(1);
/// A backlog that still grows after this long is not just waiting for the job's first commits.
const LOSING: Duration = Duration::from_secs(10);

/// Live input adds to the backlog meanwhile, so the rate at which that shrinks already allows for it.
#[derive(Debug, Default)]
pub(super) struct Rebuild {
    /// The largest backlog so far, and when it was last that large.
    peak: (i64, Time),
    first_seen: Option<Time>,
    done: bool,
}

impl Rebuild {
    /// As in `42% done and about 12s left`. There is nothing to say once it is `level` and all but done.
    pub fn progress(&mut self, now: Time, backlog: i64, level: bool) -> Option<String> {
        self.peak = self.peak.max((backlog, now));
        let (peak, began) = self.peak;
        self.done |= level && backlog <= peak / 20;
        if self.done {
            return None;
        }
        let (cleared, spent) = (peak - backlog, now.since(began));
        if now.since(*self.first_seen.get_or_insert(now)) >= LOSING + spent && cleared <= peak / 100 {
            return Some("but is slower than its input".into());
        }
        let left = (cleared > 0 && spent >= SETTLING).then(|| spent.as_secs_f64() * backlog as f64 / cleared as f64);
        let left = left.map(|seconds| format!(" and about {} left", words::duration(rounded(seconds))));
        Some(format!("{}% done{}", cleared.saturating_mul(100) / peak.max(1), left.unwrap_or_default()))
    }
}

fn rounded(seconds: f64) -> Duration {
    let unit = [(172_800.0, 86_400), (7200.0, 3600), (120.0, 60)].into_iter().find(|&(from, _)| seconds >= from);
    let unit = unit.map_or(1, |(_, unit)| unit);
    Duration::from_secs(((seconds / unit as f64).ceil() as u64).saturating_mul(unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_rate_at_which_the_backlog_shrinks() {
        let mut rebuild = Rebuild::default();
        let mut said = |ms, backlog| rebuild.progress(Time(ms), backlog, backlog < 500);
        assert_eq!(said(0, 900_000).unwrap(), "0% done");
        assert_eq!(said(5000, 1_000_000).unwrap(), "0% done");
        assert_eq!(said(15_000, 990_000).unwrap(), "1% done and about 17m left");
        assert_eq!(said(35_000, 250_000).unwrap(), "75% done and about 10s left");
        assert_eq!([said(45_000, 400), said(46_000, 90_000)], [None, None]);
    }

    #[test]
    fn a_backlog_that_goes_on_growing_is_named() {
        let mut rebuild = Rebuild::default();
        let said = [0, 9000, 11_000].map(|ms| rebuild.progress(Time(ms), 1000 + ms, false).unwrap());
        assert_eq!(said, ["0% done", "0% done", "but is slower than its input"]);
    }
}
