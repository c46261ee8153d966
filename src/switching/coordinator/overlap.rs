//! The short way for WS: the sync is done ahead of the stop, by feeding both lanes live copies for a moment.
//!
//! Once the old lane has delivered all that it alone was fed, the new one has every input that could be unfinished. So
//! the old lane can be stopped anywhere, and the end nodes go straight on with the new lane's results for the rest.

use super::cut::Exit;
use super::vigil::Vigil;
use super::{Memory, Scene, Try, halted};
use crate::model::waits::{OVERLAP_BACKLOG, OVERLAP_GRACE};
use crate::model::{FeedAck, Lane, LaneOffset, Leaving, Overlap, Plan, Sequence, Stage, Stop, Tenure, Variant};
use crate::switching::facts::{Flow, Halt};
use crate::switching::relay::Relay;
use crate::switching::wait::{Awaited, Wait};
use crate::switching::{declarations, fence, gate, planner, words};

/// Proof that all which a tenure had been fed at one moment has come through the end nodes.
#[derive(Debug, Default)]
pub(super) struct Passing {
    marks: Option<Vec<Option<LaneOffset>>>,
    relay: Relay,
    ends: Option<Vec<LaneOffset>>,
    /// The sink's counts of partitions, for which the ends were taken.
    counts: Vec<i32>,
}

impl Passing {
    /// That moment is no earlier than when the plan `since` was applied.
    pub fn passed(&mut self, scene: &Scene, tenure: &Tenure, since: Sequence, what: Awaited) -> Flow<()> {
        let (lane, counts) = (&tenure.lane, scene.plan.sink_counts());
        if self.counts != counts {
            (self.ends, self.counts) = (None, counts);
        }
        let ends = match &mut self.ends {
            Some(ends) => ends,
            none => {
                let marks = match &mut self.marks {
                    Some(marks) => marks,
                    none => none.insert(fence::last_fed(&scene.feeds_applied(since)?, tenure)),
                };
                let open = fence::unfinished(marks, scene.facts.committed(lane, scene.plan.source_partitions())?);
                if !open.is_empty() {
                    let (partitions, offsets): (Vec<_>, Vec<_>) = open.into_iter().unzip();
                    let reason = format!(
                        "the next commit of {} is due on {}",
                        lane.name,
                        words::partitions(&lane.input, &partitions)
                    );
                    return Err(Wait::new(what, -offsets.iter().sum::<i64>(), reason).into());
                }
                self.relay.cleared(scene.now, scene.facts, lane, what)?;
                none.insert(scene.output_ends(tenure)?)
            }
        };
        let short = |q: &_| !scene.gates.get(q).is_some_and(|state| gate::is_closed(state, tenure.epoch, ends));
        match (0..scene.plan.sink_partitions()).filter(short).collect::<Vec<_>>() {
            // The ends say nothing of a partition that is yet to be adopted.
            none if none.is_empty() => scene.covers(tenure).and_then(|()| scene.covered()),
            some => {
                let reason = format!("results of {} are due on {}", lane.name, words::partitions(&lane.output, &some));
                Err(Wait::new(Awaited::Gates, -(some.len() as i64), reason).into())
            }
        }
    }
}

impl Try<'_> {
    /// What the old lane has kept of its declarations, if its stamps show exactly what it has delivered.
    fn exact_old_lane(&self) -> Option<Lane> {
        let kept = declarations::kept(&self.scene.plan.serving, &self.scene.gates);
        kept.results.tell_each_input().then_some(kept)
    }

    /// The overlap to begin with the new lane's live copies, if the old lane is likely to be through it in a moment.
    pub(super) fn overlap_ahead(&self, acks: &[&FeedAck], vigil: &Vigil) -> Flow<Option<Overlap>> {
        let (Scene { plan, now, .. }, attempt) = (self.scene, self.attempt);
        let (old, new) = (&plan.serving, &attempt.new);
        let in_flight = |lane: &Lane| acks.iter().filter_map(|ack| Some(ack.lane(&lane.name)?.in_flight)).sum::<i64>();
        let fits = attempt.variant == Variant::WS
            && attempt.by_stamp
            && self.exact_old_lane().is_some_and(|kept| planner::may_overlap(plan, &kept, &new.lane));
        let prompt = vigil.silence(*now) <= OVERLAP_GRACE.max(vigil.usual_wait() * 2)
            && in_flight(&old.lane) <= 2 * in_flight(&new.lane) + OVERLAP_BACKLOG;
        let from = (fits && prompt).then(|| self.scene.output_ends(old)).transpose()?;
        Ok(from.map(|from| Overlap { epoch: old.epoch, from, local: false }))
    }

    pub(super) fn overlap(&self, memory: &mut Memory, vigil: &Vigil) -> Flow<Plan> {
        let (scene, attempt) = (self.scene, self.attempt);
        let (plan, old) = (scene.plan, &scene.plan.serving);
        // Any other plan since may have brought a replay, which only the old lane gets.
        let Some(kept) = self.exact_old_lane().filter(|_| plan.sequence == attempt.since) else {
            return self.give_up_overlap();
        };
        let waited = scene.now.since(*memory.ready_at.get_or_insert(scene.now));
        if let Err(wait) =
            halted(memory.passing.passed(scene, old, attempt.since, Awaited::OldLane)).map_err(Halt::Ask)?
        {
            if waited >= OVERLAP_GRACE + vigil.usual_wait() * 3 {
                return self.give_up_overlap();
            }
            return Err(Wait::new(Awaited::Time, scene.now.0, wait.reason).into());
        }
        if scene.repartitioned(old)?.or(scene.repartitioned(&attempt.new)?).is_some() {
            return self.give_up_overlap();
        }
        let exit = Exit { leaving: Leaving::new(old, Vec::new(), Stop::Immediate, plan.sequence.next()), replay: None };
        let mut next = self.committed(attempt.new.start.clone(), vec![exit], Vec::new());
        next.serving.overlap.iter_mut().for_each(|overlap| overlap.local = kept.results.same_partition);
        next.switches.iter_mut().take(1).for_each(|switch| switch.measured.cut_at = Some(scene.now));
        Ok(next)
    }

    /// Goes on to a sync by replay. That takes a fresh epoch, so that the live copies fed so far count for nothing.
    fn give_up_overlap(&self) -> Flow<Plan> {
        let (scene, new) = (self.scene, &self.attempt.new);
        let (start, first_inputs, epoch) = (scene.output_ends(new)?, scene.input_ends(new)?, scene.plan.epoch.next());
        let next = scene.plan.advanced(Stage::Cut, |attempt, switch| {
            attempt.new = Tenure { epoch, first_inputs, start, overlap: None, ..new.clone() };
            switch.measured.cut_at = Some(scene.now);
        });
        Ok(Plan { epoch, ..next })
    }
}
