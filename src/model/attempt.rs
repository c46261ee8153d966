//! An attempt to switch: the stage that it has reached, and the steps that its variant's choices call for.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    Gates, HandOver, Hazard, Intake, Lane, Limits, Portion, Sequence, SourceOffset, Start, Stop, Tenure, Time, Variant,
    WarmUp,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub stage: Stage,
    /// The plan with which the stage began. Acknowledgements of earlier ones say nothing about it.
    pub since: Sequence,
    /// The switch's phases have been timed up to here.
    pub clocked_at: Time,
    pub variant: Variant,
    pub terms: Terms,
    pub new: Tenure,
    /// Whether stamps tell the new lane's live results from the others. Otherwise a fence must.
    pub by_stamp: bool,
    /// Whether its lane still had results of an earlier tenure to pass when the attempt began.
    pub reopens: bool,
    /// Whether it has gone back to its warm-up once, because the new lane stalled at the cut.
    pub gave_way: bool,
    /// After `Commit`, whether the new lane's results still wait for a delay or a hand-over.
    pub held: bool,
    /// As in [`super::Ledger::shadowed`], when the attempt began.
    #[serde(default)]
    pub shadowed: bool,
    /// If it has given a split up without its topics, that split's [`super::Split::origins`].
    #[serde(default)]
    pub severed: Vec<SourceOffset>,
    #[serde(default)]
    pub intake: Option<Intake>,
    /// The lane that a spread has last gone on without, because of a fault.
    #[serde(default)]
    pub lost: Option<Lost>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lost {
    pub lane: String,
    pub since: Sequence,
}

/// What a request asks of whichever variant is used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// Whether the choice of variant is ours, and so can be made again.
    pub auto: bool,
    pub accept: Vec<Hazard>,
    pub warmup_ms: i64,
    pub delay_ms: Option<i64>,
    pub timeout_ms: i64,
    #[serde(default)]
    pub limits: Limits,
    /// Whether it is a canary. The steps are in its switch.
    #[serde(default)]
    pub stepwise: bool,
    #[serde(default)]
    pub gates: Gates,
    #[serde(default)]
    pub keep_warm: Option<KeepWarm>,
    /// As in [`super::Table::topics`]. With none, nothing is reconciled.
    #[serde(default)]
    pub tables: Vec<i32>,
    /// If it is a canary whose buckets the autopilot moves either way, to share the load: the new lane's next ones.
    #[serde(default)]
    pub spread: Option<Portion>,
    /// The most inputs that an overloaded old lane may have in flight until the cut, if it is to be drained.
    #[serde(default)]
    pub brake: Option<i64>,
}

/// The old lane as the file had it, and how long to feed it after the switch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeepWarm {
    pub lane: Lane,
    pub ms: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Waiting for every replica to know the new lane.
    Gather,
    /// The old lane serves while the new one warms up, or finishes what earlier attempts left it.
    Prepare,
    /// The old lane drains, or its results are held. This can still be undone without a trace.
    Cut,
    Commit,
    Abort,
    /// In place of `Cut`: both lanes get live copies, while the old one serves on. See [`super::Overlap`].
    Overlap,
    /// In place of `Cut`, a canary has these. First the new lane finishes its warm-up, while the old one serves on.
    Settle,
    /// The end nodes stop passing the new lane's results.
    Brace,
    /// More keys go to the new lane, whose results wait until the old lane's earlier ones are in the sink.
    Move,
    Hold,
    /// The hold is over. The new lane must finish what it has had, and pass one more look at its gates.
    Verify,
    /// A split is to be undone, but goes on until there is a safe way to do that.
    Recall,
    /// No live input is fed, while the split's lane is drained or stopped. `Abort` follows.
    Retreat,
    /// No live input is fed, while a lane is drained so that some of its buckets can move. `Hold` follows.
    Ease,
    /// Where state is divided, this and `Ease` take the place of `Brace` and `Move`. It has an [`Intake`].
    Learn,
}

impl Stage {
    /// Whether it is one in which the lanes that own buckets are the only ones at work.
    pub fn is_split(self) -> bool {
        use Stage::*;
        matches!(self, Brace | Move | Hold | Verify | Learn | Ease | Recall | Retreat)
    }

    pub fn goes_back(self) -> bool {
        matches!(self, Stage::Recall | Stage::Retreat | Stage::Abort)
    }

    /// Whether it is known how the attempt will end.
    pub fn is_decided(self) -> bool {
        self == Stage::Commit || self.goes_back()
    }
}

impl Terms {
    /// Whether it rests on verdicts, which hold for one `revision` of the new lane.
    pub fn is_judged(&self) -> bool {
        self.stepwise || self.gates.needs_shadow()
    }
}

impl Attempt {
    /// For a lane that earlier attempts have left nothing.
    pub fn new(stage: Stage, since: Sequence, variant: Variant, terms: Terms, new: Tenure) -> Self {
        Attempt {
            stage,
            since,
            clocked_at: Time::default(),
            variant,
            terms,
            by_stamp: new.lane.cuts_by_stamp(),
            new,
            reopens: false,
            gave_way: false,
            held: false,
            shadowed: false,
            severed: Vec::new(),
            intake: None,
            lost: None,
        }
    }

    /// Whether the new lane must be paused and fenced at the cut, to tell its warm-up's results from the real ones.
    pub fn fences_new_lane(&self) -> bool {
        self.variant.warm_up == WarmUp::Before && !self.by_stamp && !self.by_window()
    }

    /// Whether the cut is a window end. Then both lanes have windows.
    pub fn by_window(&self) -> bool {
        self.new.lane.windows.is_some()
    }

    pub fn feeds_during_cut(&self) -> bool {
        self.variant.warm_up != WarmUp::None && !self.fences_new_lane() && self.variant.hand_over != HandOver::Sync
    }

    /// How long after the cut the new lane's results start, if a time decides that.
    pub fn delay(&self) -> Option<Duration> {
        self.variant.delay(self.terms.delay_ms)
    }

    /// Whether the new lane's results have anything to wait for at `Commit`, other than the old lane's.
    pub fn starts_held(&self) -> bool {
        self.variant.start == Start::Delayed && (self.variant.stop == Stop::Immediate || self.delay().is_some())
    }
}
