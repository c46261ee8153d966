//! The end node's decisions: which lane's output to read for each sink partition, and which results pass.
//!
//! A lane that is held is simply not read. Lanes are addressed by their place in [`Gate::passes`].

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Change, at};
use crate::model::{Epoch, GateState, LaneOffset, Match, Partition, Pass, Plan, Stamp, Tenure, Time};

#[derive(Debug, Default)]
pub struct Gate {
    passes: Vec<Pass>,
    places: BTreeMap<Partition, Place>,
}

#[derive(Debug)]
struct Place {
    state: GateState,
    pass: usize,
    change: Change,
    /// The pass that was closed since the last checkpoint.
    closed: Option<usize>,
    /// The tenures of the first and last results since the last commit.
    uncommitted: Option<(Epoch, Epoch)>,
    /// The tenure of the last result committed, and when.
    delivered: Option<(Epoch, Time)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    /// Its lane promised a stamp and broke the promise. Dropping it could lose a result.
    PassUnstamped,
    /// A shadow result, or one left over from another epoch.
    Discard,
}

#[derive(Debug, thiserror::Error)]
#[error("partition {partition} of the sink was passing epoch {epoch}, which the plan does not have")]
pub struct UnknownEpoch {
    partition: Partition,
    epoch: Epoch,
}

/// Where to read for one sink partition.
#[derive(Debug, PartialEq, Eq)]
pub struct Reading {
    pub partition: Partition,
    pub topic: String,
    pub offset: LaneOffset,
}

pub fn verdict(tenure: &Tenure, stamp: impl FnOnce() -> Option<Stamp>) -> Verdict {
    match tenure.lane.results.matching {
        Match::None => Verdict::Pass,
        Match::Header => match stamp() {
            Some(stamp) if stamp.live && stamp.epoch == tenure.epoch => Verdict::Pass,
            Some(_) => Verdict::Discard,
            None => Verdict::PassUnstamped,
        },
    }
}

impl Gate {
    /// Takes over partitions in the state that their last owners committed. Nothing passes until a plan is applied.
    pub fn resume(states: impl IntoIterator<Item = GateState>) -> Self {
        let place =
            |state| Place { state, pass: 0, change: Change::None, closed: None, uncommitted: None, delivered: None };
        Gate { passes: Vec::new(), places: states.into_iter().map(|state| (state.partition, place(state))).collect() }
    }

    pub fn apply(&mut self, plan: &Plan) -> Result<(), UnknownEpoch> {
        self.passes = plan.passes();
        for place in self.places.values_mut() {
            let GateState { partition, epoch, .. } = place.state;
            let pass = self.passes.iter().position(|pass| pass.tenure.epoch == epoch);
            place.pass = pass.ok_or(UnknownEpoch { partition, epoch })?;
            (place.state.sequence, place.change) = (plan.sequence, Change::Urgent);
        }
        Ok(())
    }

    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    pub fn readings(&self) -> Vec<Reading> {
        self.places.values().map(|place| reading(&self.passes[place.pass], place, place.state.position)).collect()
    }

    /// Judges the next result of a partition's open lane, and says which pass it belongs to.
    /// `None` means that it lies beyond the lane's end, and is not ours to judge.
    pub fn handle_result(
        &mut self,
        partition: Partition,
        offset: LaneOffset,
        stamp: impl FnOnce() -> Option<Stamp>,
    ) -> Option<(usize, Verdict)> {
        let place = self.places.get_mut(&partition)?;
        let pass = self.passes.get(place.pass)?;
        if offset < place.state.position {
            return None;
        }
        if let Some(end) = at(&pass.end, partition).filter(|&end| offset >= end) {
            place.state.position = place.state.position.max(end);
            return None;
        }
        place.state.position = offset.next();
        place.change = place.change.max(Change::Records);
        let verdict = verdict(&pass.tenure, stamp);
        if verdict != Verdict::Discard {
            let epoch = pass.tenure.epoch;
            place.uncommitted = Some((place.uncommitted.map_or(epoch, |(first, _)| first), epoch));
        }
        Some((place.pass, verdict))
    }

    /// The open lane has no more results below `end`. Markers and aborted records take up offsets, so without this a
    /// position might never reach the lane's end.
    pub fn handle_end(&mut self, partition: Partition, end: LaneOffset) {
        let Some(place) = self.places.get_mut(&partition) else { return };
        let end = self.passes.get(place.pass).and_then(|pass| at(&pass.end, partition)).map_or(end, |h| h.min(end));
        if end > place.state.position {
            (place.state.position, place.change) = (end, place.change.max(Change::Idle));
        }
    }

    /// Closes each lane that has reached its end and opens the next. Gives what to read instead.
    pub fn change_over(&mut self) -> Vec<Reading> {
        let mut opened = Vec::new();
        for (&partition, place) in &mut self.places {
            let (Some(old), Some(new)) = (self.passes.get(place.pass), self.passes.get(place.pass + 1)) else {
                continue;
            };
            let (Some(end), Some(start)) = (at(&old.end, partition), at(&new.tenure.start, partition)) else {
                continue;
            };
            if place.state.position >= end {
                place.state.closed_at = Some(place.state.position);
                (place.state.epoch, place.state.position) = (new.tenure.epoch, start);
                (place.closed, place.pass, place.change) = (Some(place.pass), place.pass + 1, Change::Urgent);
                opened.push(reading(new, place, start));
            }
        }
        opened
    }

    pub fn change(&self) -> Change {
        self.places.values().map(|place| place.change).max().unwrap_or_default()
    }

    /// The offsets to commit, each with its metadata: for the partitions that changed, or all. A change-over is
    /// recorded on both lanes, so that an owner with an older plan finds it. If the commit fails, drop this gate.
    pub fn checkpoint(&mut self, all: bool) -> Vec<(Reading, GateState)> {
        let mut commits = Vec::new();
        for place in self.places.values_mut().filter(|place| all || place.change != Change::None) {
            (place.state.commits, place.change) = (place.state.commits + 1, Change::None);
            let closed = place.closed.take().zip(place.state.closed_at);
            for (pass, offset) in closed.into_iter().chain([(place.pass, place.state.position)]) {
                commits.push((reading(&self.passes[pass], place, offset), place.state.clone()));
            }
        }
        commits
    }

    /// The last checkpoint is committed. Gives the gap of each partition that has just shown a new lane's first result.
    pub fn handle_committed(&mut self, now: Time) -> Vec<Duration> {
        let mut gaps = Vec::new();
        for place in self.places.values_mut() {
            let Some((first, last)) = place.uncommitted.take() else { continue };
            match place.delivered.replace((last, now)) {
                _ if first != last => gaps.push(Duration::ZERO),
                Some((before, at)) if before != first => gaps.push(now.since(at)),
                _ => {}
            }
        }
        gaps
    }

    /// Only true while nothing is uncommitted.
    pub fn acknowledgements(&self) -> Vec<GateState> {
        self.places.values().map(|place| place.state.clone()).collect()
    }
}

fn reading(pass: &Pass, place: &Place, offset: LaneOffset) -> Reading {
    Reading { partition: place.state.partition, topic: pass.tenure.lane.output.clone(), offset }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Sequence, SourceOffset, Stage};
    use crate::switching::samples;

    /// Blue ends at 4 and green, under epoch 2, starts at 10.
    fn gate(green: Match) -> Gate {
        let plan = samples::attempt("WDY", green, Stage::Cut).advanced(Stage::Commit, |attempt, _| {
            (attempt.end, attempt.new.start) = (vec![LaneOffset(4); 2], vec![LaneOffset(10); 2]);
        });
        let (sequence, position) = (Sequence(1), LaneOffset(0));
        let mut gate = Gate::resume([GateState {
            partition: 0,
            sequence,
            commits: 0,
            epoch: Epoch(1),
            position,
            closed_at: None,
        }]);
        gate.apply(&plan).unwrap();
        gate
    }

    fn judge(gate: &mut Gate, offset: i64, stamp: Option<(bool, i64)>) -> Option<Verdict> {
        let (run, partition, source) = (Sequence(1), 0, SourceOffset(0));
        let stamp =
            stamp.map(|(live, epoch)| Stamp { live, epoch: Epoch(epoch), run, source: 0, partition, offset: source });
        gate.handle_result(0, LaneOffset(offset), || stamp).map(|(_, verdict)| verdict)
    }

    #[test]
    fn the_new_lane_opens_only_once_the_position_has_reached_the_old_ones_end() {
        let mut gate = gate(Match::None);
        assert_eq!(judge(&mut gate, 2, None), Some(Verdict::Pass));
        assert_eq!(gate.change_over(), []);
        gate.handle_end(0, LaneOffset(4));
        assert_eq!(gate.change_over(), [Reading { partition: 0, topic: "green.out".into(), offset: LaneOffset(10) }]);
        let commits: Vec<_> = gate.checkpoint(false).into_iter().map(|(at, _)| (at.topic, at.offset.0)).collect();
        assert_eq!(commits, [("blue.out".into(), 4), ("green.out".into(), 10)]);
    }

    #[test]
    fn a_stray_is_not_passed_and_the_seal_stays_below_it() {
        let mut gate = gate(Match::None);
        assert_eq!(judge(&mut gate, 5, None), None);
        gate.handle_end(0, LaneOffset(7));
        gate.change_over();
        assert_eq!(gate.acknowledgements()[0].closed_at, Some(LaneOffset(4)));
    }

    #[test]
    fn of_stamped_results_only_the_live_ones_of_this_epoch_pass() {
        let mut gate = gate(Match::Header);
        gate.handle_end(0, LaneOffset(4));
        gate.change_over();
        assert_eq!(judge(&mut gate, 10, Some((false, 2))), Some(Verdict::Discard));
        assert_eq!(judge(&mut gate, 11, Some((true, 1))), Some(Verdict::Discard));
        assert_eq!(judge(&mut gate, 12, Some((true, 2))), Some(Verdict::Pass));
        assert_eq!(judge(&mut gate, 13, None), Some(Verdict::PassUnstamped));
    }

    #[test]
    fn the_gap_runs_from_the_last_old_commit_to_the_first_new_one() {
        let mut gate = gate(Match::None);
        judge(&mut gate, 3, None);
        assert_eq!(gate.handle_committed(Time(100)), []);
        gate.change_over();
        assert_eq!(gate.handle_committed(Time(110)), []);
        judge(&mut gate, 10, None);
        assert_eq!(gate.handle_committed(Time(140)), [Duration::from_millis(40)]);
    }
}
