//! Moves partitions between lanes with state. The taker gets the history that it lacks while the giver serves on.
//!
//! Then all live input stops, until the taker has finished that history and the giver's results are in the sink. Stamps
//! keep the results of the history out of it, so the taker goes on with the partitions that it has.

use super::cut::Exit;
use super::vigil::Vigil;
use super::{Memory, Scene, Try};
use crate::model::{Buckets, FeedAck, Intake, Leaving, Plan, Sequence, Split, Stage, Stop, Tenure};
use crate::switching::continuity::Continuity;
use crate::switching::facts::{Flow, Halt};
use crate::switching::wait::{Awaited, Wait};
use crate::switching::{declarations, fence, words};

impl Try<'_> {
    pub(super) fn learn(&self, memory: &mut Memory, split: &Split) -> Flow<Plan> {
        let Scene { plan, now, .. } = self.scene;
        let Some(intake) = &self.attempt.intake else {
            let wanted = plan.wanted().unwrap_or_else(|| plan.all_buckets());
            let begun = match wanted.covers(&split.buckets) {
                true => self.begin_intake(&split.tenure, wanted.without(&split.buckets))?,
                false => self.begin_intake(&plan.serving, split.buckets.without(&wanted))?,
            };
            return Ok(begun.unwrap_or_else(|why| self.abort(&why)));
        };
        self.caught_up(memory, intake)?;
        // No pause begins while a sink partition has nobody to pass it.
        (self.attempt.variant.stop == Stop::Drain)
            .then(|| self.scene.gates_applied(Sequence::default()))
            .transpose()?;
        Ok(plan.advanced(Stage::Ease, |_, switch| switch.canary.iter_mut().for_each(|canary| canary.began = *now)))
    }

    /// The plan with which the stage begins again with an intake, or why there can be none.
    pub(super) fn begin_intake(&self, taker: &Tenure, buckets: Buckets) -> Flow<Result<Plan, String>> {
        let (Scene { plan, gates, facts, now, .. }, lane) = (self.scene, &taker.lane);
        let acks = &self.scene.feeds_applied(self.attempt.since)?;
        if !declarations::kept(taker, gates).is_divisible() {
            return Ok(Err(format!(
                "{} writes results with no stamp, so those of a history would reach the sink",
                lane.name
            )));
        }
        let moves = |partition| buckets.contains(plan.bucket_of(partition));
        let needed = match (Continuity { plan, lane, acks, gates, facts, now: *now }).offsets(moves)? {
            Ok(offsets) => offsets,
            Err(hole) => {
                return Ok(Err(format!("{} cannot be given the history that it lacks: {}", lane.name, hole.cause)));
            }
        };
        let from = needed.into_iter().zip(acks).map(|(needed, ack)| needed.min(ack.served)).collect();
        let intake = Some(Intake { epoch: taker.epoch, buckets, from });
        Ok(Ok(plan.advanced(self.attempt.stage, |attempt, _| attempt.intake = intake)))
    }

    /// Passes once the taker has been level, and has finished what it had been fed then. What is left is no more than
    /// has come meanwhile.
    pub(super) fn caught_up(&self, memory: &mut Memory, intake: &Intake) -> Flow<()> {
        let (scene, taker) = (self.scene, self.taker(intake));
        let acks = scene.feeds_applied(self.attempt.since)?;
        let (unfed, in_flight) = self.to_go(&acks, intake);
        if unfed == 0 && memory.level_at.is_none() {
            memory.level_at = Some(fence::last_fed(&acks, taker));
        }
        let committed = scene.facts.committed(&taker.lane, scene.plan.source_partitions())?;
        let unfinished = memory.level_at.as_ref().map(|marks| fence::unfinished(marks, committed));
        let (what, to_go) = match unfinished {
            Some(none) if none.is_empty() => return Ok(()),
            Some(some) => (Awaited::WarmUp, some.iter().map(|&(_, offsets)| offsets).sum()),
            None => (Awaited::Replay, unfed + in_flight),
        };
        let how = memory.rebuild.progress(scene.now, unfed + in_flight, unfed == 0).map(|how| format!(", {how}"));
        let reason = format!(
            "{} is taking in the history of {}{}",
            taker.lane.name,
            words::count(intake.buckets.count().into(), "partition"),
            how.unwrap_or_default()
        );
        Err(Wait::new(what, -to_go, reason).into())
    }

    /// Passes once the taker's state has all that came before the pause. Otherwise a live input from one topic of a
    /// join could get ahead of the history of another.
    pub(super) fn taken_in(&self, memory: &mut Memory, intake: &Intake) -> Flow<()> {
        let (scene, taker) = (self.scene, self.taker(intake));
        let acks = scene.feeds_applied(self.attempt.since)?;
        if let (unfed @ 1.., _) = self.to_go(&acks, intake) {
            let reason =
                format!("{} has yet to be fed {} that its state needs", taker.lane.name, words::count(unfed, "offset"));
            return Err(Wait::new(Awaited::Replay, -unfed, reason).into());
        }
        fence::drained(scene.facts, &acks, taker, Awaited::WarmUp)?;
        memory.new_relay.cleared(scene.now, scene.facts, &taker.lane, Awaited::Relay)
    }

    /// The end of the pause.
    pub(super) fn divided(&self, memory: &mut Memory, vigil: &mut Vigil, split: &Split, intake: &Intake) -> Flow<Plan> {
        let (scene, plan) = (self.scene, self.scene.plan);
        self.taken_in(memory, intake)?;
        let Some(buckets) = plan.wanted() else { return self.take_all(memory, vigil, split) };
        let giver = if intake.epoch == split.tenure.epoch { &plan.serving } else { &split.tenure };
        memory.passing.passed(scene, giver, self.attempt.since, Awaited::OldLane)?;
        Ok(self.holding(&Split { buckets, ..split.clone() }))
    }

    /// The split's lane keeps its tenure, since a new one would have to feed it what it has had.
    fn take_all(&self, memory: &mut Memory, vigil: &mut Vigil, split: &Split) -> Flow<Plan> {
        let (scene, since, mut exits) = (self.scene, self.attempt.since, Vec::new());
        let acks = scene.feeds_applied(since)?;
        for old in scene.plan.unstopped().filter(|old| old.epoch != split.tenure.epoch) {
            exits.push(if self.attempt.variant.stop == Stop::Immediate {
                scene.gates_applied(since)?;
                vigil.sample(scene).map_err(Halt::Ask)?;
                self.exit(old, &declarations::kept(old, &scene.gates), &acks, vigil)
            } else {
                memory.givers.entry(old.epoch).or_default().passed(scene, old, since, Awaited::OldLane)?;
                let leaving = Leaving::new(old, scene.output_ends(old)?, Stop::Drain, scene.plan.sequence.next());
                Exit { leaving, replay: None }
            });
        }
        self.promoted(split, exits)
    }

    fn taker(&self, intake: &Intake) -> &Tenure {
        let plan = self.scene.plan;
        plan.owners().find(|owner| owner.epoch == intake.epoch).unwrap_or(&plan.serving)
    }

    /// The offsets that the taker has yet to be fed, and its inputs in flight, in the intake's partitions.
    fn to_go(&self, acks: &[&FeedAck], intake: &Intake) -> (i64, i64) {
        let moving = acks.iter().filter(|ack| intake.buckets.contains(self.scene.plan.bucket_of(ack.partition)));
        moving.fold((0, 0), |(unfed, in_flight), ack| {
            let own = ack.lane(&self.taker(intake).lane.name);
            let (next, busy) = own.map_or((0, 0), |own| (own.next.0, own.in_flight));
            (unfed + (ack.served.0 - next).max(0), in_flight + busy)
        })
    }
}
