//! The plan: all that a pipeline's replicas must agree on, and the behaviour that it asks of them.
//!
//! A plan is complete, so an owner that skips one loses nothing. Offset vectors are indexed by partition.

use serde::{Deserialize, Serialize};

use super::{Epoch, Lane, LaneOffset, Phase, Sequence, SourceOffset, Switch, Time, Variant, WarmUp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub sequence: Sequence,
    /// The latest epoch handed out.
    pub epoch: Epoch,
    pub source: Source,
    pub sink: Sink,
    /// The old lane, for as long as there is an attempt.
    pub serving: Tenure,
    pub attempt: Option<Attempt>,
    pub seals: Vec<Seal>,
    /// Newest first. The attempt, if there is one, belongs to the first.
    pub switches: Vec<Switch>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub topic: String,
    /// Where each partition starts. Partitions beyond these are not read until a plan adopts them.
    pub origins: Vec<SourceOffset>,
    /// This many partitions are known to have committed progress, so they may never start from their origin again.
    pub started: i32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sink {
    pub topic: String,
    /// As in [`Source::started`].
    pub started: i32,
}

/// A lane's time in charge of the stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenure {
    pub lane: Lane,
    pub epoch: Epoch,
    /// S: none of this tenure's results lies below these offsets of the lane's output. Empty until known.
    pub start: Vec<LaneOffset>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub stage: Stage,
    /// The plan with which the stage began. Acknowledgements of earlier ones say nothing about it.
    pub since: Sequence,
    pub variant: Variant,
    pub warmup_ms: i64,
    pub timeout_ms: i64,
    pub new: Tenure,
    /// Whether stamps tell the new lane's live results from the others. Otherwise a fence must.
    pub by_stamp: bool,
    /// H: all of the old lane's results lie below these offsets of its output. Empty before `Commit`.
    pub end: Vec<LaneOffset>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Waiting for every replica to know the new lane.
    Gather,
    /// The old lane serves while the new one warms up, or finishes what earlier attempts left it.
    Prepare,
    /// The old lane is not fed, and drains. This can still be undone without a trace.
    Cut,
    Commit,
    Abort,
}

/// Where a former lane's output was closed. Results at or above it are strays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    pub lane: Lane,
    pub epoch: Epoch,
    pub offsets: Vec<LaneOffset>,
    pub at: Time,
}

/// What PRE should do for one lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feed {
    pub lane: Lane,
    pub epoch: Epoch,
    pub feeding: Feeding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Feeding {
    Off,
    /// Copies of what the serving lane gets, whose results never count.
    Shadow,
    /// Live copies whose results count if the attempt commits. If it aborts, the old lane gets the same inputs.
    Trial,
    Live,
}

/// A stretch of a lane's output that end nodes should pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    pub tenure: Tenure,
    /// Empty while the stretch is open.
    pub end: Vec<LaneOffset>,
}

impl Plan {
    pub fn source_partitions(&self) -> i32 {
        i32::try_from(self.source.origins.len()).unwrap_or(i32::MAX)
    }

    pub fn sink_partitions(&self) -> i32 {
        i32::try_from(self.serving.start.len()).unwrap_or(i32::MAX)
    }

    pub fn stage(&self) -> Option<Stage> {
        self.attempt.as_ref().map(|attempt| attempt.stage)
    }

    fn committed(&self) -> Option<&Attempt> {
        self.attempt.as_ref().filter(|attempt| attempt.stage == Stage::Commit)
    }

    /// The lane that owns new input.
    pub fn active(&self) -> &Lane {
        &self.committed().map_or(&self.serving, |attempt| &attempt.new).lane
    }

    pub fn lanes_in_use(&self) -> impl Iterator<Item = &Lane> {
        std::iter::once(&self.serving.lane).chain(self.attempt.iter().map(|attempt| &attempt.new.lane))
    }

    pub fn unfinished(&self) -> Option<&Switch> {
        self.attempt.as_ref().and(self.switches.first())
    }

    /// The lanes to feed. The first one leads: it alone sets the pace of the shared read.
    pub fn feeds(&self) -> Vec<Feed> {
        let feed = |tenure: &Tenure, feeding| Feed { lane: tenure.lane.clone(), epoch: tenure.epoch, feeding };
        let old = feed(&self.serving, Feeding::Live);
        let Some(attempt) = &self.attempt else { return vec![old] };
        match attempt.stage {
            Stage::Prepare if attempt.variant.warm_up == WarmUp::Before => {
                vec![old, feed(&attempt.new, Feeding::Shadow)]
            }
            Stage::Gather | Stage::Prepare | Stage::Abort => vec![old],
            Stage::Cut if attempt.feeds_during_cut() => vec![feed(&attempt.new, Feeding::Trial)],
            Stage::Cut => vec![],
            Stage::Commit => vec![feed(&attempt.new, Feeding::Live)],
        }
    }

    /// What to pass to the sink, in order.
    pub fn passes(&self) -> Vec<Pass> {
        let pass = |tenure: &Tenure, end: &[LaneOffset]| Pass { tenure: tenure.clone(), end: end.to_vec() };
        match self.committed() {
            Some(attempt) => vec![pass(&self.serving, &attempt.end), pass(&attempt.new, &[])],
            None => vec![pass(&self.serving, &[])],
        }
    }

    /// A copy to change and publish as the next plan.
    pub fn successor(&self) -> Plan {
        Plan { sequence: self.sequence.next(), ..self.clone() }
    }

    /// The next plan, with the attempt moved to `stage`.
    pub fn advanced(&self, stage: Stage, change: impl FnOnce(&mut Attempt, &mut Switch)) -> Plan {
        let mut next = self.successor();
        if let (Some(attempt), Some(switch)) = (&mut next.attempt, next.switches.first_mut()) {
            (attempt.stage, attempt.since) = (stage, next.sequence);
            change(attempt, switch);
        }
        next
    }
}

impl Attempt {
    /// Whether the new lane must be paused and fenced at the cut, to tell its warm-up's results from the real ones.
    pub fn fences_new_lane(&self) -> bool {
        self.variant.warm_up == WarmUp::Before && !self.by_stamp
    }

    fn feeds_during_cut(&self) -> bool {
        self.variant.warm_up != WarmUp::None && !self.fences_new_lane()
    }

    pub fn phase(&self) -> Phase {
        match self.stage {
            Stage::Gather | Stage::Prepare => Phase::Determination,
            Stage::Cut => Phase::Preparation,
            Stage::Commit if self.variant.warm_up == WarmUp::None => Phase::Preparation,
            Stage::Commit | Stage::Abort => Phase::Reactivation,
        }
    }
}
