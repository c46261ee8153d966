//! What has been learnt of a pipeline and its lanes from ordinary traffic. Rates are in source offsets a second.

use serde::{Deserialize, Serialize};

use super::{Lane, Plan, Sequence, Time};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profiles {
    pub stored_at: Time,
    pub input_rate: f64,
    /// The pipeline's `delivery` and `commit_interval`.
    pub transactions: bool,
    pub commit_interval_ms: Option<i64>,
    /// From writing a control record until it is read.
    pub signal_ms: Samples,
    /// One commit of PRE or of the end node.
    pub commit_ms: Samples,
    pub lanes: Vec<Profile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// These four say which job it is about. `reset` is as in [`Plan::reset_of`].
    pub lane: String,
    pub group: String,
    pub revision: Option<String>,
    pub reset: Sequence,
    /// From one commit to the next, while it has input.
    pub commit_ms: Samples,
    /// From one burst of visible results to the next.
    pub output_ms: Samples,
    /// From the first input after a rest until its first commit.
    pub first_ms: Samples,
    pub capacity: Capacity,
    /// How fast it has been fed what it missed.
    pub replay_rate: Samples,
    /// How many topics it passes records on through. A fence waits for one more commit for each.
    pub repartitions: i32,
}

/// How fast a job can finish inputs. Only one that has had a backlog shows an upper bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capacity {
    pub at_least: f64,
    pub at_most: Option<f64>,
}

/// The latest few sightings of one quantity, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Samples(Vec<f64>);

impl Profiles {
    /// The profile of a lane, unless that is of another revision or from before a reset.
    pub fn of(&self, lane: &Lane, plan: &Plan) -> Option<&Profile> {
        self.lanes.iter().find(|profile| profile.is_of(lane, plan))
    }

    /// The same for whichever job the lane has now.
    pub fn named(&self, lane: &str) -> Option<&Profile> {
        self.lanes.iter().find(|profile| profile.lane == lane)
    }
}

impl Profile {
    pub fn new(lane: &Lane, plan: &Plan) -> Self {
        let (group, revision, reset) = (lane.group.clone(), lane.revision.clone(), plan.reset_of(&lane.name));
        Profile { lane: lane.name.clone(), group, revision, reset, ..Profile::default() }
    }

    pub fn is_of(&self, lane: &Lane, plan: &Plan) -> bool {
        (&self.lane, &self.group, &self.revision, self.reset)
            == (&lane.name, &lane.group, &lane.revision, plan.reset_of(&lane.name))
    }

    /// Whether its job has been seen at work.
    pub fn is_seen(&self) -> bool {
        self.commit_ms.count() > 0
    }
}

impl Capacity {
    /// A job that is nearer to the rate than this could never be seen to have got faster.
    const CLEARLY: f64 = 0.97;
    const AMPLY: f64 = 1.1;

    /// Whether a backlog would only grow under this rate of input.
    pub fn falls_short_of(self, rate: f64) -> bool {
        self.at_most.is_some_and(|most| most < rate * Self::CLEARLY)
    }

    /// Whether it may be above this rate by more than the two estimates waver.
    pub fn may_outrun(self, rate: f64) -> bool {
        self.at_most.is_none_or(|most| most > rate * Self::AMPLY)
    }
}

impl Samples {
    pub const KEPT: usize = 12;

    pub fn add(&mut self, sample: f64) {
        self.0.push(sample);
        self.0.drain(..self.0.len().saturating_sub(Self::KEPT));
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The value that this share of them lies below.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let place = share.clamp(0.0, 1.0) * sorted.len().checked_sub(1)? as f64;
        let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        Some(below + (above - below) * place.fract())
    }

    pub fn up_to(&self, most: f64) -> Samples {
        self.0.iter().copied().filter(|&sample| sample <= most).collect()
    }

    pub fn median(&self) -> Option<f64> {
        self.quantile(0.5)
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(all: I) -> Self {
        let mut samples = Samples::default();
        all.into_iter().for_each(|sample| samples.add(sample));
        samples
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capacity_near_the_rate_neither_falls_short_of_it_nor_outruns_it() {
        let judge = |at_most| {
            let capacity = Capacity { at_most, ..Capacity::default() };
            (capacity.falls_short_of(1000.0), capacity.may_outrun(1000.0))
        };
        let verdicts = [Some(960.0), Some(980.0), Some(1090.0), Some(1110.0), None].map(judge);
        assert_eq!(verdicts, [(true, false), (false, false), (false, false), (false, true), (false, true)]);
    }
}
