//! The coordinator's decisions: when an attempt moves on, gives up or is stuck.
//!
//! All that matters for safety is in the plan, the acknowledgements and Kafka. The memory here holds timers only, and
//! starts afresh with each stage and each new coordinator, so no attempt inherits anything (invariant 4).

mod stages;
#[cfg(test)]
mod tests;

use std::time::Duration;

use super::board::Board;
use super::facts::{Facts, Halt, Query};
use super::fence::Leftovers;
use super::wait::{Awaited, Patience, Wait};
use super::warm_up::Trial;
use super::words;
use crate::model::{Attempt, Epoch, Plan, Sequence, Stage, SwitchState, Time};

/// While a warm lane is fenced, nobody serves. If it stalls for this long, or for three times what it took in warm-up,
/// the old lane goes back to work. An unfed Flink job can commit ten seconds late, so this must be longer.
const NEW_LANE_STALL: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub enum Step {
    /// Answer this, and decide again with the same time and board.
    Ask(Query),
    Publish(Box<Plan>),
    Wait(String),
    Idle,
}

#[derive(Debug, Default)]
pub struct Coordinator {
    memory: Option<Memory>,
}

#[derive(Debug)]
struct Memory {
    stage: (Epoch, Sequence),
    patience: Patience,
    /// When every partition had applied the stage's plan.
    applied_at: Option<Time>,
    trial: Option<Trial>,
    stamps_checked: bool,
    leftovers: Leftovers,
    /// How long the new lane took to finish an input in the stage before.
    warm_lag: Option<Duration>,
}

/// What a decision is made from.
struct Scene<'a> {
    now: Time,
    plan: &'a Plan,
    attempt: &'a Attempt,
    board: &'a Board,
    facts: &'a Facts,
}

impl Coordinator {
    pub fn decide(&mut self, now: Time, board: &Board, facts: &Facts) -> Step {
        let Some((plan, attempt)) = board.plan().and_then(|plan| Some((plan, plan.attempt.as_ref()?))) else {
            self.memory = None;
            return Step::Idle;
        };
        let scene = Scene { now, plan, attempt, board, facts };
        let memory = self.memory_for(&scene);
        match scene.advance(memory) {
            Ok(next) => Step::Publish(Box::new(next)),
            Err(Halt::Ask(query)) => Step::Ask(query),
            Err(Halt::Wait(wait)) => match scene.overdue(memory, &wait) {
                Some(next) => Step::Publish(Box::new(next)),
                None => Step::Wait(wait.reason),
            },
        }
    }

    fn memory_for(&mut self, scene: &Scene) -> &mut Memory {
        let stage = (scene.attempt.new.epoch, scene.attempt.since);
        let before = self.memory.take_if(|memory| memory.stage != stage).filter(|memory| memory.stage.0 == stage.0);
        self.memory.get_or_insert_with(|| Memory {
            stage,
            patience: Patience::new(scene.now),
            applied_at: None,
            trial: None,
            stamps_checked: false,
            leftovers: Leftovers::default(),
            warm_lag: before.and_then(|memory| memory.trial).map(|trial| trial.lag()),
        })
    }
}

impl Scene<'_> {
    fn timeout(&self) -> Duration {
        Time(self.attempt.timeout_ms).since(Time(0))
    }

    fn abort(&self, why: &str) -> Plan {
        self.plan.advanced(Stage::Abort, |_, switch| switch.note(&format!("aborted because {why}")))
    }

    /// The plan that ends a wait which has gone on for too long.
    fn overdue(&self, memory: &mut Memory, wait: &Wait) -> Option<Plan> {
        let stalled = memory.patience.handle_wait(wait, self.now);
        if stalled < self.timeout() {
            let limit = NEW_LANE_STALL.max(memory.warm_lag? * 3);
            let note = format!("{} stalled at the cut, so its warm-up began again", self.attempt.new.lane.name);
            let give_way = wait.what == Awaited::NewLane && stalled >= limit;
            return give_way.then(|| self.plan.advanced(Stage::Prepare, |_, switch| switch.note(&note)));
        }
        let why = format!("there was no progress for {}: {}", words::duration(self.timeout()), wait.reason);
        if !matches!(self.attempt.stage, Stage::Commit | Stage::Abort) {
            return Some(self.abort(&why));
        }
        let mut next = self.plan.successor();
        let switch = next.switches.first_mut().filter(|switch| switch.state != SwitchState::Stuck)?;
        switch.state = SwitchState::Stuck;
        switch.note(&format!("stuck because {why}"));
        Some(next)
    }
}
