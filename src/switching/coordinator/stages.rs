//! What each stage of an attempt waits for, and the plan that follows it. The variant's choices select the steps.

use std::time::Duration;

use super::vigil::Vigil;
use super::{Memory, Scene, Try, UNFED_STALL, measure};
use crate::model::{Lane, LaneOffset, Plan, Sequence, Stage, Stop, SwitchState, Tenure, WarmUp};
use crate::switching::facts::{Flow, Mark};
use crate::switching::planner::{self, Situation};
use crate::switching::wait::{Awaited, Wait};
use crate::switching::warm_up::Warmth;
use crate::switching::{fence, words};

/// A switch ends with the new lane's first result. It goes without after this long, or sooner if there is no input.
const FIRST_RESULT: Duration = Duration::from_secs(5);
const NO_INPUT: Duration = Duration::from_millis(250);

impl Try<'_> {
    /// `outstanding` is what the lanes that are leaving, and their hand-overs, wait for.
    pub(super) fn advance(&self, memory: &mut Memory, vigil: &mut Vigil, outstanding: Option<Wait>) -> Flow<Plan> {
        let (scene, new) = (self.scene, &self.attempt.new);
        match self.attempt.stage {
            Stage::Commit => return self.commit(memory, outstanding),
            Stage::Abort => return scene.feeds_applied(self.attempt.since).map(|_| self.finish(SwitchState::Aborted)),
            Stage::Gather | Stage::Prepare | Stage::Cut => {}
        }
        if let Some(why) = scene.board.note(scene.now, new.epoch, |presence| &presence.cannot_feed) {
            return Ok(self.abort(&format!("{} cannot be fed: {why}", new.lane.name)));
        }
        match (self.failed_over(vigil), self.attempt.stage) {
            (Some(next), _) => Ok(next),
            (None, Stage::Gather) => self.gather(),
            (None, Stage::Prepare) => self.prepare(memory),
            (None, _) => self.cut(memory, vigil),
        }
    }

    /// If `auto` chose a drain and the old lane has stalled since, it chooses again.
    fn failed_over(&self, vigil: &Vigil) -> Option<Plan> {
        let (Scene { plan, board, now, .. }, attempt) = (self.scene, self.attempt);
        let stall = vigil.stalled().filter(|_| attempt.terms.auto && attempt.variant.stop == Stop::Drain)?.text;
        let situation =
            Situation { stalled: Some(stall.clone()), ..Situation::of(plan, board, &attempt.new.lane, *now) };
        let variant = situation.best(&attempt.terms).ok()?;
        // A job that is no longer fed may only be late, which is no reason to risk a hazard.
        if attempt.stage == Stage::Cut && !situation.hazards(variant).is_empty() && vigil.silence(*now) < UNFED_STALL {
            return None;
        }
        let mut next = plan.amended(|_, switch| {
            switch.note(&format!("{stall}, so {variant} took the place of {}", attempt.variant));
            (switch.variant, switch.hazards) = (variant, situation.hazards(variant));
        });
        planner::begin(&mut next, &attempt.new.lane, variant, attempt.terms.clone());
        Some(next)
    }

    fn gather(&self) -> Flow<Plan> {
        let (scene, lane) = (self.scene, &self.attempt.new.lane);
        let knows = |known: &Lane| known.name == lane.name && known.differences(lane).is_empty();
        let replicas = scene.board.present(scene.now).filter(|(_, presence)| !presence.lanes.iter().any(knows));
        let unaware: Vec<_> = replicas.map(|(name, _)| name).collect();
        if !unaware.is_empty() {
            let names = words::list(&unaware);
            let reason =
                format!("the configuration file of {names} does not yet have this definition of {}", lane.name);
            return Err(Wait::new(Awaited::Replicas, -(unaware.len() as i64), reason).into());
        }
        let (inputs, sources) = (scene.facts.partitions(&lane.input)?, scene.plan.source_partitions());
        if inputs < sources {
            return Ok(self.abort(&format!("{} has {inputs} partitions and needs the source's {sources}", lane.input)));
        }
        if let Some(why) = scene.repartitioned(&self.attempt.new)? {
            return Ok(self.abort(&why));
        }
        let start = scene.output_ends(&self.attempt.new)?;
        Ok(scene.plan.advanced(Stage::Prepare, |attempt, _| attempt.new.start = start))
    }

    fn prepare(&self, memory: &mut Memory) -> Flow<Plan> {
        let (scene, attempt) = (self.scene, self.attempt);
        let (new, acks) = (&attempt.new, scene.feeds_applied(attempt.since)?);
        let (last_fed, mut warmth) = (fence::last_fed(&acks, new), None);
        if attempt.variant.warm_up == WarmUp::Before {
            warmth = Some(self.warmed(memory, &acks, &last_fed)?);
            if attempt.by_stamp && !memory.stamps_checked && !self.results_are_stamped()? {
                return Ok(self.without_stamps());
            }
            memory.stamps_checked = true;
        }
        // A lane that is still in use can only finish once the cut has stopped its feeding.
        if !attempt.by_stamp && !attempt.reopens {
            memory.leftovers.cleared(scene.facts, &new.lane, &last_fed)?;
        }
        // No drain begins while a sink partition has nobody to pass it.
        if attempt.variant.stop == Stop::Drain {
            scene.gates_applied(Sequence::default())?;
        }
        let start = scene.output_ends(new)?;
        let inputs = scene.facts.watermarks(&new.lane.input, scene.plan.source_partitions(), Mark::End, LaneOffset)?;
        Ok(scene.plan.advanced(Stage::Cut, |attempt, switch| {
            (attempt.new.first_inputs, attempt.new.start, switch.measured.cut_at) = (inputs, start, Some(scene.now));
            if warmth == Some(Warmth::Untried) {
                switch.note(&format!("there was no input to try {} on", new.lane.name));
            }
        }))
    }

    fn without_stamps(&self) -> Plan {
        let name = &self.attempt.new.lane.name;
        self.scene.plan.amended(|attempt, switch| {
            attempt.by_stamp = false;
            switch.note(&format!("{name} declares `match: header` but writes results with no stamp, so it was fenced"));
        })
    }

    fn commit(&self, memory: &mut Memory, outstanding: Option<Wait>) -> Flow<Plan> {
        let (scene, lane) = (self.scene, &self.attempt.new.lane.name);
        let acks = scene.feeds_applied(self.attempt.since)?;
        if self.attempt.held {
            let cut_at = scene.plan.unfinished().and_then(|switch| switch.measured.cut_at).unwrap_or_default();
            if let Some(left) = self.attempt.delay().and_then(|delay| words::time_left(delay, scene.now.since(cut_at)))
            {
                return Err(Wait::new(
                    Awaited::Time,
                    scene.now.0,
                    format!("the results of {lane} wait for another {left}"),
                )
                .into());
            }
            if self.attempt.delay().is_some() || scene.plan.hand_overs().next().is_none() {
                return Ok(scene.plan.amended(|attempt, _| attempt.held = false));
            }
        }
        outstanding.map_or(Ok(()), Err)?;
        let waited = scene.now.since(*memory.ready_at.get_or_insert(scene.now));
        let idle = acks.iter().all(|ack| ack.unread == 0 && ack.lane(lane).is_none_or(|own| own.in_flight == 0));
        let silent = measure::first_result(scene).is_none();
        if silent && waited < if idle { NO_INPUT } else { FIRST_RESULT } {
            return Err(Wait::new(Awaited::Time, scene.now.0, format!("the first result of {lane} is due")).into());
        }
        let mut next = self.finish(SwitchState::Completed);
        if let Some(switch) = next.switches.first_mut().filter(|_| silent && !idle) {
            switch
                .note(&format!("{lane} had input but had delivered no result after {}", words::duration(FIRST_RESULT)));
        }
        Ok(next)
    }

    fn finish(&self, state: SwitchState) -> Plan {
        let mut next = self.scene.plan.amended(|_, switch| {
            switch.end(state, self.scene.now);
            if state == SwitchState::Completed {
                switch.measured = measure::so_far(self.scene, switch, self.scene.now);
            }
        });
        next.attempt = None;
        next
    }
}

impl Scene<'_> {
    /// Results in a partition that the plan does not cover would be left behind, or leak.
    pub(super) fn repartitioned(&self, tenure: &Tenure) -> Flow<Option<String>> {
        let (topic, expected) = (&tenure.lane.output, self.plan.sink_partitions());
        let found = self.facts.partitions(topic)?;
        Ok((found != expected)
            .then(|| format!("{topic} has {found} partitions and the sink {expected}. Make them equal and ask again")))
    }

    pub(super) fn output_ends(&self, tenure: &Tenure) -> Flow<Vec<LaneOffset>> {
        self.facts.watermarks(&tenure.lane.output, self.plan.sink_partitions(), Mark::End, LaneOffset)
    }
}
