//! What a switch was seen to cost.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Phase, Quality, Time};

/// Times are in milliseconds, and `None` where there has been nothing to measure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measured {
    /// The switch point.
    pub cut_at: Option<Time>,
    /// In the order in which the phases first began.
    pub phases: Vec<PhaseTime>,
    pub gap_ms: Option<i64>,
    pub switching_ms: Option<i64>,
    pub disturbance_ms: Option<i64>,
    /// Until the new lane has cleared its backlog, the figures are only those so far.
    pub settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PhaseTime {
    pub phase: Phase,
    pub ms: i64,
}

impl Measured {
    pub fn of(&self, quality: Quality) -> Option<i64> {
        match quality {
            Quality::Gap => self.gap_ms,
            Quality::Switching => self.switching_ms,
            Quality::Disturbance => self.disturbance_ms,
        }
    }

    pub fn book(&mut self, phase: Phase, spent: Duration) {
        match self.phases.iter_mut().find(|time| time.phase == phase) {
            Some(time) => time.ms += Time::millis(spent),
            None => self.phases.push(PhaseTime { phase, ms: Time::millis(spent) }),
        }
    }

    /// When each phase began and ended, for a switch requested at `start`. The `current` one has no end yet. The time of
    /// a phase that came round twice counts as one stretch.
    pub fn timeline(&self, start: Time, current: Option<Phase>) -> Vec<(Phase, Time, Option<Time>)> {
        let (mut stretches, mut from) = (Vec::new(), start);
        for &PhaseTime { phase, ms } in &self.phases {
            stretches.push((phase, from, Some(from.plus(ms))));
            from = from.plus(ms);
        }
        match stretches.last_mut() {
            Some((phase, _, end)) if Some(*phase) == current => *end = None,
            _ => stretches.extend(current.map(|phase| (phase, from, None))),
        }
        stretches
    }

    pub fn spent(&self, phase: Phase) -> Option<i64> {
        self.phases.iter().find(|time| time.phase == phase).map(|time| time.ms)
    }
}
