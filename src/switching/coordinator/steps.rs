//! A canary's hand-overs, each of which moves more keys to the new lane without a pause in the feeding.
//!
//! The new lane's results are held before any key moves, and let go once all that the old lane was fed until then has
//! come through the end nodes. So a key keeps its order whatever the lanes' results reveal.

use super::cut::Exit;
use super::{Memory, Try};
use crate::model::{
    BucketHash, Buckets, Canary, Leaving, Plan, Split, Stage, Stop, Switch, SwitchState, Table, Tenure, Time,
};
use crate::switching::facts::Flow;
use crate::switching::wait::Awaited;
use crate::switching::{fence, identity};

impl Try<'_> {
    /// Fences the warm-up off, so that all which the new lane writes from then on counts.
    pub(super) fn settle(&self, memory: &mut Memory) -> Flow<Plan> {
        let (scene, new) = (self.scene, &self.attempt.new);
        let acks = scene.feeds_applied(self.attempt.since)?;
        fence::drained(scene.facts, &acks, new, Awaited::NewLane)?;
        memory.new_relay.cleared(scene.now, scene.facts, &new.lane, Awaited::NewLane)?;
        if let Some(why) = scene.repartitioned(new)? {
            return Ok(self.abort(&why));
        }
        if let Some(topic) = identity::recreated(scene.plan, &new.lane, scene.facts)? {
            return Ok(self.abort(&format!("{topic} was deleted and created again meanwhile")));
        }
        let (start, first_inputs) = (scene.output_ends(new)?, scene.input_ends(new)?);
        let tenure = Tenure { start, first_inputs, overtakes: true, ..new.clone() };
        let origins = acks.iter().map(|ack| ack.served).collect();
        let lag_ms = memory.warm_lag.filter(|lag| !lag.is_zero()).map(Time::millis);
        Ok(self.braced(&Split {
            tenure,
            buckets: Buckets::default(),
            hash: BucketHash::of(&new.lane),
            origins,
            held: true,
            lag_ms,
        }))
    }

    /// The plan that begins a hand-over.
    pub(super) fn braced(&self, split: &Split) -> Plan {
        let held = split.hash == BucketHash::Xxh64;
        let next = self.scene.plan.advanced(if held { Stage::Brace } else { Stage::Learn }, |_, switch| {
            switch.canary.iter_mut().for_each(|canary| canary.began = self.scene.now);
        });
        Plan { split: Some(Split { held, ..split.clone() }), ..next }
    }

    pub(super) fn brace(&self, split: &Split) -> Flow<Plan> {
        let (scene, plan) = (self.scene, self.scene.plan);
        scene.gates_applied(self.attempt.since)?;
        if let Some(buckets) = plan.wanted() {
            let split = Some(Split { buckets, ..split.clone() });
            return Ok(Plan { split, ..plan.advanced(Stage::Move, |_, _| {}) });
        }
        // The last hand-over is a drain like any other, and the end nodes let the new lane go on by themselves.
        let leaving = Leaving::new(&plan.serving, Vec::new(), Stop::Drain, plan.sequence.next());
        self.promoted(split, vec![Exit { leaving, replay: None }])
    }

    /// The commit with which a split's lane serves alone.
    pub(super) fn promoted(&self, split: &Split, exits: Vec<Exit>) -> Flow<Plan> {
        let scene = self.scene;
        scene.covered()?;
        // A commit records that every source partition has started, and one may only just have been adopted.
        scene.feeds_applied(self.attempt.since)?;
        if let Some(next) = self.found_broken(split)? {
            return Ok(next);
        }
        let hazards = scene.plan.unfinished().map(|switch| switch.hazards.clone()).unwrap_or_default();
        let mut next = self.committed(split.tenure.start.clone(), exits, hazards);
        let to = scene.output_ends(&split.tenure)?;
        let table = next.serving.table.take().map(|table| Table { to, ..table });
        next.serving = Tenure { overtakes: false, table, ..split.tenure.clone() };
        next.switches.iter_mut().take(1).for_each(|switch| switch.measured.cut_at = Some(scene.now));
        Ok(next)
    }

    pub(super) fn moved(&self, memory: &mut Memory, split: &Split) -> Flow<Plan> {
        self.old_lane_passed(memory)?;
        Ok(self.holding(split))
    }

    /// Gives keys back only when the split's lane has none of their input left. So whatever is unfinished, a key's inputs
    /// in the serving lane are still older than those in the split's, which any hand-over relies on.
    pub(super) fn eased(&self, memory: &mut Memory, split: &Split) -> Flow<Plan> {
        memory.passing.passed(self.scene, &split.tenure, self.attempt.since, Awaited::NewLane)?;
        let buckets = self.scene.plan.wanted().unwrap_or_else(|| split.buckets.clone());
        Ok(self.holding(&Split { buckets, ..split.clone() }))
    }

    pub(super) fn holding(&self, split: &Split) -> Plan {
        let next = self.scene.plan.advanced(Stage::Hold, |attempt, switch| {
            attempt.intake = None;
            book_wait(switch, self.scene.now);
            let canary = switch.canary.take().unwrap_or_default();
            let (steps, reached) = (canary.steps.clone(), canary.reached + 1);
            switch.canary = Some(Canary { steps, reached, began: self.scene.now, ..Canary::default() });
            if canary.next_step().is_some_and(|step| step.hold_ms.is_none()) && !self.scene.plan.spreads() {
                switch.state = SwitchState::Paused;
            }
        });
        Plan { split: Some(Split { held: false, ..split.clone() }), ..next }
    }

    /// Passes once the split's results need no longer be held.
    pub(super) fn old_lane_passed(&self, memory: &mut Memory) -> Flow<()> {
        memory.passing.passed(self.scene, &self.scene.plan.serving, self.attempt.since, Awaited::OldLane)
    }
}

/// A canary's gap is the longest that a hand-over has held its results.
pub(super) fn book_wait(switch: &mut Switch, now: Time) {
    if let Some(canary) = &switch.canary {
        switch.measured.gap_ms = switch.measured.gap_ms.max(Some(Time::millis(now.since(canary.began))));
    }
}
