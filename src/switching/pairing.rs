//! The decisions of one unbroken stretch of a comparison: which results count, and when they are settled.

use super::rounds::Rounds;
use crate::model::{LaneOffset, Matching, Shadow};
use crate::quality::comparison::{Matcher, Output, Settled};

pub struct Pairing {
    pub rounds: Rounds,
    matcher: Matcher,
    /// The latest round that each lane has finished.
    finished: [Option<i64>; 2],
    /// Whether stamps say exactly which results belong to it. Otherwise each lane's first round is a lead-in.
    exact: bool,
}

impl Pairing {
    /// The first stretch reads from where the run began. A later one is `resumed` from the outputs' present ends.
    pub fn new(shadow: &Shadow, resumed: Option<[Vec<LaneOffset>; 2]>, most_bytes: usize) -> Self {
        Pairing {
            exact: resumed.is_none() && shadow.matching() == Matching::Stamp,
            rounds: Rounds::new(resumed.unwrap_or_else(|| shadow.starts())),
            matcher: Matcher::new(shadow.matching(), shadow.rules.tolerance.0, most_bytes),
            finished: [None; 2],
        }
    }

    pub fn matcher(&self) -> &Matcher {
        &self.matcher
    }

    pub fn is_in_lead_in(&self, side: usize) -> bool {
        !self.exact && self.finished[side].is_none()
    }

    pub fn holds_back(&self, side: usize) -> bool {
        self.matcher.holds_back(side, self.finished)
    }

    /// Takes in a lane's next result. [`Rounds::handle_read`] must follow, as for any other record.
    pub fn handle_result(&mut self, side: usize, group: u64, result: Output) {
        let round = self.rounds.round_of(side, result.partition, LaneOffset(result.offset));
        self.matcher.handle_result(side, group, Output { round, doubtful: self.is_in_lead_in(side), ..result });
    }

    /// What has been found since the last call, if both lanes have finished another round.
    pub fn settle(&mut self) -> Option<Settled> {
        let both = |[own, other]: [Option<i64>; 2]| own.min(other);
        let before = std::mem::replace(&mut self.finished, self.rounds.finished());
        both(self.finished).filter(|&round| Some(round) > both(before)).map(|round| self.matcher.settle(round))
    }
}
