//! Counts the inputs in one partition of a lane that its job has not finished.
//!
//! Offsets alone would overcount, because markers and aborted records take them up too.

use std::collections::VecDeque;

use crate::model::LaneOffset;

/// Beyond this, neighbouring runs are merged. That can only overcount, and only within one run.
const MAX_RUNS: usize = 256;

#[derive(Debug, Default)]
pub struct InFlight {
    runs: VecDeque<Run>,
    in_runs: i64,
    /// Sent, with offsets not yet known.
    unplaced: i64,
}

/// `count` inputs, all below `end`.
#[derive(Clone, Copy, Debug)]
struct Run {
    end: LaneOffset,
    count: i64,
}

impl InFlight {
    /// A new owner knows only the last offset fed, so it counts every offset up to there as an input.
    pub fn inherited(last_fed: Option<LaneOffset>) -> Self {
        let mut inherited = Self::default();
        if let Some(last) = last_fed {
            inherited.unplaced = last.next().0;
            inherited.handle_written(last);
        }
        inherited
    }

    pub fn count(&self) -> i64 {
        self.in_runs + self.unplaced
    }

    pub fn handle_sent(&mut self) {
        self.unplaced += 1;
    }

    /// All that was sent is now in the log, up to `last`.
    pub fn handle_written(&mut self, last: LaneOffset) {
        if self.runs.len() == MAX_RUNS {
            let merge = |pair: &[Run]| Run { end: pair[pair.len() - 1].end, count: pair.iter().map(|r| r.count).sum() };
            self.runs = self.runs.make_contiguous().chunks(2).map(merge).collect();
        }
        self.runs.push_back(Run { end: last.next(), count: self.unplaced });
        self.in_runs += std::mem::take(&mut self.unplaced);
    }

    /// The job has finished everything below `offset`.
    pub fn handle_finished(&mut self, offset: LaneOffset) {
        while let Some(run) = self.runs.front_mut() {
            let left = (run.end.0 - offset.0).clamp(0, run.count);
            self.in_runs -= run.count - left;
            run.count = left;
            if left > 0 {
                break;
            }
            self.runs.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes single records at offsets 0, 2, 4 and so on, as if each had a commit marker behind it.
    fn trickle(records: i64) -> InFlight {
        let mut in_flight = InFlight::default();
        for record in 0..records {
            in_flight.handle_sent();
            in_flight.handle_written(LaneOffset(record * 2));
        }
        in_flight
    }

    #[test]
    fn markers_are_not_counted() {
        let mut in_flight = trickle(10);
        assert_eq!(in_flight.count(), 10);
        in_flight.handle_finished(LaneOffset(7));
        assert_eq!(in_flight.count(), 6);
        in_flight.handle_finished(LaneOffset(19));
        assert_eq!(in_flight.count(), 0);
    }

    #[test]
    fn a_stalled_job_costs_bounded_memory_and_is_never_undercounted() {
        let mut in_flight = trickle(100_000);
        assert!(in_flight.runs.len() <= MAX_RUNS);
        assert_eq!(in_flight.count(), 100_000);
        in_flight.handle_finished(LaneOffset(100_000));
        assert!((50_000..=100_000).contains(&in_flight.count()));
        in_flight.handle_finished(LaneOffset(199_999));
        assert_eq!(in_flight.count(), 0);
    }
}
