//! A job as the model sees it: it takes a time for each record, and commits on a beat.

use super::ms::Ms;
use crate::model::Term;

/// Times are in milliseconds from the request. The default takes no time and never waits for a commit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Job {
    /// Whom a wait for its commit is put down to.
    pub term: Term,
    /// Tp.
    pub per_record: f64,
    pub interval: f64,
    /// Its earliest commit. The others follow at the interval.
    pub beat: f64,
    /// From its first input after a rest until it commits.
    pub first: f64,
    /// Whether its results show only at a commit.
    pub bursts: bool,
    pub repartitions: f64,
}

impl Job {
    /// A job that waits nearly a whole interval after a rest counts from its first input, and so has no timer.
    pub const WHOLE: f64 = 0.85;

    /// Its first commit from `time` on.
    pub fn commits(&self, time: Ms) -> Ms {
        let ahead = self.beat - time.total();
        time + Ms::of(self.term, if ahead >= 0.0 { ahead } else { self.within_interval(ahead) })
    }

    /// The commit after that one.
    pub fn commits_again(&self, time: Ms) -> Ms {
        self.commits(time) + Ms::of(self.term, self.interval)
    }

    /// When a fence holds for what it finished at `time`.
    pub fn fenced(&self, time: Ms) -> Ms {
        self.commits(time) + Ms::of(self.term, self.repartitions * self.interval)
    }

    /// When a result that it made at `time` can be read.
    pub fn shows(&self, time: Ms) -> Ms {
        if self.bursts { self.commits(time) } else { time }
    }

    /// When it last showed results before `time`.
    pub fn last_showed(&self, time: Ms) -> Ms {
        time - Ms::of(self.term, if self.bursts { self.within_interval(time.total() - self.beat) } else { 0.0 })
    }

    /// The same job, if its first input after a long rest comes at `time`.
    pub fn woken(&self, time: Ms) -> Job {
        Job { beat: time.total() + self.first, ..*self }
    }

    /// The same job, if it has just finished all that it had and gets more at `time`.
    pub fn resumed(&self, time: Ms) -> Job {
        if self.first >= Self::WHOLE * self.interval { self.woken(time) } else { *self }
    }

    fn within_interval(&self, ms: f64) -> f64 {
        if self.interval > 0.0 { ms.rem_euclid(self.interval) } else { 0.0 }
    }
}
