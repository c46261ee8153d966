//! What a switch is expected to cost, and the limits that a request sets on that.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    Gap,
    Switching,
    Disturbance,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Predicted {
    pub gap: Forecast,
    pub switching: Forecast,
    pub disturbance: Forecast,
    /// How many inputs a hazard may harm, if the variant has one that can be counted.
    pub at_risk: Option<Bounds>,
    /// Whether the old lane and the new one had been seen at work.
    pub old_seen: bool,
    pub new_seen: bool,
}

/// A time in milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forecast {
    pub ms: Bounds,
    /// The terms that dominate the expected time, largest first.
    pub causes: Vec<Cause>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub low: i64,
    pub expected: i64,
    pub high: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub term: Term,
    pub ms: i64,
}

/// What time can go to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    /// Our own signals and commits.
    #[default]
    Steps,
    OldCommit,
    NewCommit,
    OldBacklog,
    NewBacklog,
    /// The time that the old lane has been silent for already.
    Stall,
    WarmUp,
    Delay,
    Replay,
    Window,
    /// The watch for the old lane's late windows.
    Linger,
    Input,
}

/// The most milliseconds that each quality may come to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub gap_ms: Option<i64>,
    pub switching_ms: Option<i64>,
    pub disturbance_ms: Option<i64>,
}

impl Quality {
    pub const ALL: [Quality; 3] = [Quality::Gap, Quality::Switching, Quality::Disturbance];

    pub fn name(self) -> &'static str {
        match self {
            Quality::Gap => "gap",
            Quality::Switching => "switching",
            Quality::Disturbance => "disturbance",
        }
    }

    /// Its name in requests, replies and the file.
    pub fn key(self) -> &'static str {
        match self {
            Quality::Gap => "gap_ms",
            Quality::Switching => "switching_ms",
            Quality::Disturbance => "disturbance_ms",
        }
    }
}

impl Predicted {
    pub fn of(&self, quality: Quality) -> &Forecast {
        match quality {
            Quality::Gap => &self.gap,
            Quality::Switching => &self.switching,
            Quality::Disturbance => &self.disturbance,
        }
    }
}

impl Bounds {
    /// Stands for a wait that has no end.
    pub const NEVER: i64 = i64::MAX;
}

impl Term {
    pub const ALL: [Term; 12] = {
        use Term::*;
        [Steps, OldCommit, NewCommit, OldBacklog, NewBacklog, Stall, WarmUp, Delay, Replay, Window, Linger, Input]
    };
}

impl Limits {
    /// 30 days.
    pub const LONGEST_MS: i64 = 2_592_000_000;

    pub fn of(&self, quality: Quality) -> Option<i64> {
        match quality {
            Quality::Gap => self.gap_ms,
            Quality::Switching => self.switching_ms,
            Quality::Disturbance => self.disturbance_ms,
        }
    }
}
