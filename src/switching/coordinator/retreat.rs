//! Gives a split's keys back to the serving lane, which goes on as it was.
//!
//! The split's lane leaves as an old lane does: by IS where that is exact, so that it need not be alive, and otherwise
//! by DY. Nothing is decided until `Abort`, so the one can give way to the other. With state the serving lane first takes
//! in the history that it has missed, and WY stands for IS.

use super::cut::{self, Exit};
use super::vigil::Vigil;
use super::{Memory, Scene, Try};
use crate::model::{
    BucketHash, Hazard, Leaving, Plan, SourceOffset, Span, Split, Stage, Stop, Switch, SwitchState, Tenure, Variant,
};
use crate::switching::facts::{Flow, Halt, Mark};
use crate::switching::planner::Situation;
use crate::switching::wait::{Awaited, Wait};
use crate::switching::{declarations, identity, words};

/// What giving a split up may cause. A lane with state goes on live from its own cursors, wherever those are.
fn severing(plan: &Plan) -> Vec<Hazard> {
    let repeats = plan.serving.lane.has_state().then_some(Hazard::Duplicates);
    [Hazard::Loss].into_iter().chain(repeats).chain([Hazard::Disorder]).collect()
}

/// Has the newest switch own up to all that a split which was given up may have had, up to `ends`.
pub(super) fn report_severed(next: &mut Plan, origins: &[SourceOffset], ends: impl IntoIterator<Item = SourceOffset>) {
    let harms = severing(next);
    let ranges = (0..).zip(origins.iter().zip(ends)).map(|(partition, (&from, to))| Span { from, to }.of(partition));
    for range in ranges.filter(|range| range.from < range.to) {
        next.switches
            .iter_mut()
            .take(1)
            .for_each(|switch| harms.iter().for_each(|&harm| switch.report(harm, None, range)));
    }
}

/// Gives a switch the hazards of its way back, and keeps those that the way back of another lane has caused.
fn own_up(switch: &mut Switch, hazards: &[Hazard]) {
    let earlier = |hazard: &Hazard| switch.incidents.iter().any(|incident| incident.hazard == *hazard);
    switch.hazards = Hazard::ALL.into_iter().filter(|hazard| hazards.contains(hazard) || earlier(hazard)).collect();
}

/// Whether a lane with state has had no live input, so that it can be stopped anywhere.
fn has_only_history(split: &Split) -> bool {
    split.hash == BucketHash::Partition && split.buckets.is_empty()
}

impl Try<'_> {
    pub(super) fn go_back(&self, memory: &mut Memory, vigil: &mut Vigil, split: &Split) -> Flow<Plan> {
        let (scene, plan, attempt) = (self.scene, self.scene.plan, self.attempt);
        if plan.is_broken(&split.tenure.lane.name) {
            return self.sever(split);
        }
        let old = vec![declarations::kept(&split.tenure, &scene.gates)];
        let whole = Situation::of(plan, scene.board, &plan.serving.lane, scene.now);
        let situation = Situation { old, reopens: false, stale: None, ..whole };
        let way = match self.way_back(split, &situation, vigil) {
            Ok(way) => way,
            Err(why) => return self.stay(why),
        };
        if self.stays() {
            // An end node that has stopped acknowledges nothing, which hides the declarations that it saw broken.
            scene.gates_applied(Default::default())?;
        }
        match &attempt.intake {
            None if split.hash == BucketHash::Partition && !split.buckets.is_empty() => {
                let why =
                    |why| format!("{why}. Ask for a switch with `supersede`, to a lane that can get the whole state");
                return self.begin_intake(&plan.serving, split.buckets.clone())?.or_else(|cause| self.stay(why(cause)));
            }
            Some(intake) if attempt.stage == Stage::Recall => self.caught_up(memory, intake)?,
            _ => {}
        }
        if (attempt.stage, attempt.variant) != (Stage::Retreat, way) {
            return Ok(plan.advanced(Stage::Retreat, |attempt, switch| {
                (attempt.variant, switch.state) = (way, SwitchState::Running);
            }));
        }
        attempt.intake.as_ref().map(|intake| self.taken_in(memory, intake)).transpose()?;
        let exit = if way.stop == Stop::Immediate {
            let acks = scene.feeds_applied(attempt.since)?;
            scene.gates_applied(attempt.since)?;
            vigil.sample(scene).map_err(Halt::Ask)?;
            let Exit { leaving, replay } = self.exit(&split.tenure, &situation.old[0], &acks, vigil);
            Exit { leaving, replay: replay.filter(|_| !has_only_history(split)) }
        } else if split.held {
            self.old_lane_passed(memory)?;
            let split = Some(Split { held: false, ..split.clone() });
            return Ok(Plan { split, ..plan.advanced(Stage::Retreat, |_, _| {}) });
        } else {
            // An end node that has yet to hear of the abort passes both lanes, so the results must be through by then.
            memory.passing.passed(scene, &split.tenure, attempt.since, Awaited::NewLane)?;
            let end = scene.output_ends(&split.tenure)?;
            Exit { leaving: Leaving::new(&split.tenure, end, Stop::Drain, plan.sequence.next()), replay: None }
        };
        if let Some(next) = self.found_broken(split)? {
            return Ok(next);
        }
        let hazards = if has_only_history(split) { Vec::new() } else { situation.hazards(way) };
        let mut next = plan.advanced(Stage::Abort, |_, switch| own_up(switch, &hazards));
        cut::leave(&mut next, vec![exit]);
        Ok(next)
    }

    /// A hazard that was accepted is still only for a lane that cannot be drained.
    fn way_back(&self, split: &Split, situation: &Situation, vigil: &Vigil) -> Result<Variant, String> {
        let (stop, objection) = match split.hash {
            _ if has_only_history(split) => return Ok(Variant::WY),
            BucketHash::Partition => (Variant::WY, None),
            BucketHash::Xxh64 => (Variant::IS, situation.objection(Variant::IS)),
        };
        let (hazards, unaccepted) = (situation.hazards(stop), situation.unaccepted(stop, &self.attempt.terms.accept));
        let barred = objection.is_some();
        let harm = || format!("may cause {}", words::list(unaccepted.iter().map(|hazard| hazard.name())));
        match (
            objection.or((!unaccepted.is_empty()).then(harm)),
            self.unpassable(split).or(vigil.split_stuck(&split.tenure).map(String::from)),
        ) {
            (None, stall) if hazards.is_empty() || stall.is_some() => Ok(stop),
            (Some(harm), Some(stall)) if barred => Err(format!(
                "{stall}, and to take its keys back undrained {harm}. Remove the cause, or ask for a switch with `supersede`"
            )),
            (Some(harm), Some(stall)) => Err(format!(
                "{stall}, and to take its keys back undrained {harm}. Remove the cause, or ask for an abort with that in `accept`"
            )),
            _ => Ok(Variant::DY),
        }
    }

    /// Why the split's lane cannot go on, if its job is not the reason.
    pub(super) fn unpassable(&self, split: &Split) -> Option<String> {
        let (Scene { plan, board, now, .. }, Tenure { lane, epoch, .. }) = (self.scene, &split.tenure);
        let refused = board.note(*now, *epoch, |presence| &presence.cannot_pass).map(String::from);
        plan.is_broken(&lane.name).then(|| format!("a topic of {} was deleted", lane.name)).or(refused)
    }

    /// The plan that notes a deleted topic. The last moment for that is before the split ends, since it can then no
    /// longer be given up.
    pub(super) fn found_broken(&self, Split { tenure, .. }: &Split) -> Flow<Option<Plan>> {
        Ok(identity::is_gone(self.scene.plan, &tenure.lane, self.scene.facts)?.then(|| {
            let mut next = self.scene.plan.successor();
            next.note_broken(&tenure.lane.name);
            next
        }))
    }

    /// Gives the split up where it is. No role can acknowledge a plan that has its topics, and nothing is left to show
    /// which of its inputs are delivered.
    fn sever(&self, split: &Split) -> Flow<Plan> {
        let (Scene { plan, facts, .. }, name) = (self.scene, &split.tenure.lane.name);
        let harms = severing(plan);
        if harms.iter().any(|hazard| !self.attempt.terms.accept.contains(hazard)) {
            return self.stay(format!(
                "a topic of {name} was deleted, so to take its keys back may cause {}. Ask for an abort with those in `accept`",
                words::list(harms.iter().map(|harm| harm.name()))
            ));
        }
        let ends = facts.watermarks(&plan.source.topic, plan.source_partitions(), Mark::End, SourceOffset)?;
        let mut origins =
            [&split.origins[..], plan.source.origins.get(split.origins.len()..).unwrap_or_default()].concat();
        origins.iter_mut().zip(&self.attempt.severed).for_each(|(own, &earlier)| *own = earlier.min(*own));
        let mut next = plan.advanced(Stage::Abort, |attempt, switch| {
            (attempt.severed, attempt.intake, switch.state) = (origins.clone(), None, SwitchState::Running);
            own_up(switch, &harms);
        });
        next.split = None;
        report_severed(&mut next, &origins, ends);
        Ok(next)
    }

    fn stays(&self) -> bool {
        let stuck = self.scene.plan.unfinished().is_some_and(|switch| switch.state == SwitchState::Stuck);
        stuck && self.attempt.stage == Stage::Recall
    }

    /// The other keys flow on meanwhile, unless the cause has stopped a role.
    fn stay(&self, why: String) -> Flow<Plan> {
        if self.stays() {
            return Err(Wait::new(Awaited::NewLane, 0, why).into());
        }
        Ok(self.scene.plan.advanced(Stage::Recall, |_, switch| {
            switch.state = SwitchState::Stuck;
            switch.note(&format!("stuck because {why}"));
        }))
    }
}
