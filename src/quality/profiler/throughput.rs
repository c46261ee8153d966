//! Bounds a job's capacity, and times its replays, from PRE's acknowledgements.

use std::collections::VecDeque;

use crate::model::{Capacity, Profile, Time};

/// An acknowledgement is up to this much later than another in showing what a job has committed.
const STALENESS_MS: f64 = 300.0;
/// All spans are in *blurs*: the staleness plus the job's commit interval, which is how far off a count can be in time.
/// Over this many, the bounds are within 2.5%.
const KEPT: f64 = 40.0;
/// A job is saturated while its unfinished inputs would take it this long...
const BACKLOG: f64 = 1.5;
/// ...and its capacity is taken after this long.
const SATURATED: f64 = 3.0;
/// A job that finishes nothing for this long has stopped, which says nothing of its capacity.
const STOPPED: f64 = 2.0;
const LEAST_REPLAY_MS: f64 = 250.0;

/// One lane's counts, summed over its partitions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub at: Time,
    pub fed: i64,
    pub in_flight: i64,
    pub behind: i64,
    /// Its job's offsets. Markers in the source move the other counts even while that job is dead.
    pub committed: i64,
}

/// It holds for one plan, since the next may move a cursor or begin a replay.
#[derive(Debug, Default)]
pub(super) struct Throughput {
    marks: VecDeque<Counts>,
    /// Where the replay that is being timed began.
    replay: Option<Counts>,
}

impl Counts {
    fn finished(&self) -> i64 {
        self.fed - self.in_flight
    }

    fn ms_after(&self, earlier: &Counts) -> f64 {
        (self.at.0 - earlier.at.0) as f64
    }
}

impl Throughput {
    pub fn handle_counts(&mut self, now: Counts, profile: &mut Profile) {
        if let Some(began) = self.replay.take_if(|began| now.behind == 0 || now.ms_after(began) >= 1000.0)
            && now.ms_after(&began) >= LEAST_REPLAY_MS
            && now.fed > began.fed
        {
            profile.replay_rate.add((now.fed - began.fed) as f64 * 1e3 / now.ms_after(&began));
        }
        self.replay = self.replay.or(Some(now)).filter(|_| now.behind > 0);

        let Some(blur) = profile.commit_ms.quantile(0.9).map(|commit_ms| commit_ms + STALENESS_MS) else { return };
        if self.marks.back().is_some_and(|last| now.ms_after(last) < blur / 2.0) {
            return;
        }
        let stopped = |mark: &Counts| now.ms_after(mark) >= STOPPED * blur && mark.committed >= now.committed;
        if self.marks.iter().any(stopped) {
            // It stays here until it moves, so that no span holds part of the stop.
            self.marks.retain(stopped);
            self.marks.truncate(1);
            return;
        }
        if self.marks.back().is_some_and(|last| now.ms_after(last) >= STOPPED * blur) {
            self.marks.clear();
        }
        self.marks.retain(|mark| now.ms_after(mark) <= (KEPT + 1.0) * blur);
        profile.capacity = self.bound(profile.capacity, &now, blur);
        self.marks.push_back(now);
    }

    fn bound(&self, known: Capacity, now: &Counts, blur: f64) -> Capacity {
        let (mut at_least, mut saturated, mut backlog) = (known.at_least, None, now.in_flight);
        for mark in self.marks.iter().rev() {
            let (done, span) = ((now.finished() - mark.finished()) as f64, now.ms_after(mark));
            let rate = |ms: f64| done * 1e3 / ms;
            (at_least, backlog) = (at_least.max(rate(span + blur)), backlog.min(mark.in_flight));
            if span >= SATURATED * blur && backlog as f64 > done * BACKLOG * blur / span {
                saturated = Some(Capacity { at_least: rate(span + blur), at_most: Some(rate(span - blur)) });
            }
        }
        let Capacity { at_least, at_most } = saturated.unwrap_or(Capacity { at_least, at_most: None });
        // A new backlog gives only loose bounds at first, which must not replace a close one that they agree with.
        let standing = known.at_most.filter(|&most| most >= at_least);
        Capacity { at_least, at_most: at_most.into_iter().chain(standing).reduce(f64::min) }
    }
}
