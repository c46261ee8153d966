//! The plan: all that a pipeline's replicas must agree on, and the behaviour that it asks of them.
//!
//! A plan is complete, so an owner that skips one loses nothing. Offset vectors are indexed by partition.

use serde::{Deserialize, Serialize};

use super::{
    Attempt, Epoch, Floor, HandOver, Lane, LaneOffset, Ledger, MAX_LANES, Phase, Range, Replay, ReplayReport, Sequence,
    Shadow, ShadowEnd, Skip, Skipped, SourceOffset, Stage, Start, Stop, Stretch, Switch, Time, WarmUp,
};

pub const HISTORY_KEPT: usize = 100;
/// The history also ends where it has this many ranges of offsets, so that a plan fits in one Kafka record.
const HISTORY_RANGES: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub sequence: Sequence,
    /// The latest epoch handed out.
    pub epoch: Epoch,
    pub source: Source,
    pub sink: Sink,
    /// The lane that owns new input. `Commit` replaces it.
    pub serving: Tenure,
    /// Those that served before it and are not yet closed in every sink partition, oldest first.
    pub leaving: Vec<Leaving>,
    pub attempt: Option<Attempt>,
    /// In the order in which they are fed.
    pub replays: Vec<Replay>,
    /// The latest replay number handed out.
    pub replay_number: i64,
    pub seals: Vec<Seal>,
    /// Newest first. The attempt, if there is one, belongs to the first.
    pub switches: Vec<Switch>,
    /// Newest first.
    pub replay_reports: Vec<ReplayReport>,
    /// For the lanes that were last fed or reset, latest first.
    #[serde(default)]
    pub ledgers: Vec<Ledger>,
    /// Newest first.
    #[serde(default)]
    pub skips: Vec<Skip>,
    /// Those of the source, and of the topics of the lanes in use.
    #[serde(default)]
    pub identities: Vec<Identity>,
    /// For the lanes that were last reset, latest first.
    #[serde(default)]
    pub resets: Vec<LaneReset>,
    /// The latest shadow run. It begins only while the serving lane is the only one in use, and a switch ends it.
    #[serde(default)]
    pub shadow: Option<Shadow>,
}

/// The plan with which a lane was last reset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneReset {
    pub lane: String,
    pub sequence: Sequence,
}

/// The id that Kafka gave a topic. One that is deleted and created again has the same name and offsets, but another id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub topic: String,
    pub id: String,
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
    /// None of this tenure's live inputs lies below these offsets of the lane's input. Empty until known.
    pub first_inputs: Vec<LaneOffset>,
    /// S: none of its results lies below these offsets of the lane's output. Empty until known.
    pub start: Vec<LaneOffset>,
    /// Whether its results pass while the lane before it still drains.
    pub overtakes: bool,
    /// Where in the source a stateful lane's feeding begins. Empty means with the first input that no lane owns.
    #[serde(default)]
    pub resume: Vec<SourceOffset>,
    /// It owns the windows that end later than this. Until `Commit`, the cut may not be earlier.
    #[serde(default)]
    pub after: Time,
    /// For as long as some of its results may repeat what the tenure before it delivered.
    #[serde(default)]
    pub overlap: Option<Overlap>,
}

/// A tenure's first live inputs went to the tenure before it too. It owns only those for which that one delivered nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overlap {
    /// That of the earlier tenure, which stays in the plan for as long as this does.
    pub epoch: Epoch,
    /// None of its results for those inputs lies below these offsets of its output.
    pub from: Vec<LaneOffset>,
    /// Whether it writes each result to its input's partition number.
    pub local: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leaving {
    pub tenure: Tenure,
    /// Where its output is closed: H from a fence, or G where the end nodes stopped. Empty until known.
    pub end: Vec<LaneOffset>,
    pub stop: Stop,
    /// The plan from which it is no longer fed, or that replaced it if it still is.
    pub since: Sequence,
    /// T: the last window end that it owns.
    #[serde(default)]
    pub until: Option<Time>,
    /// From here on the next lane's windows pass beside any of its own that come late. Empty until known.
    #[serde(default)]
    pub change_over: Vec<LaneOffset>,
}

/// Where a former lane's output was closed. Results at or above it are strays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    pub lane: Lane,
    pub epoch: Epoch,
    pub offsets: Vec<LaneOffset>,
    pub stop: Stop,
    pub at: Time,
    /// Only windows up to this end were its own.
    #[serde(default)]
    pub until: Option<Time>,
}

/// What PRE should do for one lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feed {
    pub lane: Lane,
    pub epoch: Epoch,
    pub feeding: Feeding,
    /// Whether its shadow copies may run ahead of a serving lane that takes no more.
    pub may_overtake: bool,
    /// As in [`Tenure::resume`].
    pub resume: Vec<SourceOffset>,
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
    /// Whether it must stay where it is for now.
    pub held: bool,
    /// Whether its lane was stopped without being waited for.
    pub stopped: bool,
    /// These two are as in [`Leaving`].
    pub until: Option<Time>,
    pub change_over: Vec<LaneOffset>,
    pub skipped: Skipped,
}

impl Pass {
    /// Whether it has offsets at which the next pass opens.
    pub fn is_ending(&self) -> bool {
        !(self.end.is_empty() && self.change_over.is_empty())
    }
}

impl Leaving {
    pub fn new(tenure: &Tenure, end: Vec<LaneOffset>, stop: Stop, since: Sequence) -> Self {
        Leaving { tenure: tenure.clone(), end, stop, since, until: None, change_over: Vec::new() }
    }

    /// A job closes its last windows only if it is fed beyond them.
    pub fn is_fed(&self) -> bool {
        self.until.is_some() && self.end.is_empty()
    }
}

impl Tenure {
    /// Nothing is known yet of where it begins.
    pub fn new(lane: Lane, epoch: Epoch) -> Self {
        let (first_inputs, start, resume, after) = Default::default();
        Tenure { lane, epoch, first_inputs, start, overtakes: false, resume, after, overlap: None }
    }

    /// The floor from which it begins.
    pub fn floor(&self) -> Floor {
        Floor { epoch: self.epoch, inputs: self.first_inputs.clone(), results: self.start.clone() }
    }
}

impl Plan {
    pub fn source_partitions(&self) -> i32 {
        i32::try_from(self.source.origins.len()).unwrap_or(i32::MAX)
    }

    pub fn sink_partitions(&self) -> i32 {
        i32::try_from(self.serving.start.len()).unwrap_or(i32::MAX)
    }

    /// The larger of those two counts.
    pub fn widest(&self) -> i32 {
        self.source_partitions().max(self.sink_partitions())
    }

    pub fn stage(&self) -> Option<Stage> {
        self.attempt.as_ref().map(|attempt| attempt.stage)
    }

    /// Those whose results are passing or due, oldest first.
    pub fn tenures(&self) -> impl Iterator<Item = &Tenure> {
        self.leaving.iter().map(|leaving| &leaving.tenure).chain([&self.serving])
    }

    /// Those that a new switch would have to stop.
    pub fn unstopped(&self) -> impl Iterator<Item = &Tenure> {
        let draining = self.leaving.iter().filter(|leaving| leaving.stop == Stop::Drain);
        draining.map(|leaving| &leaving.tenure).chain([&self.serving])
    }

    /// Whether a tenure on the lane of this name is passing or due.
    pub fn is_open(&self, lane: &str) -> bool {
        self.tenures().any(|tenure| tenure.lane.name == lane)
    }

    /// The tenure that overlaps with this earlier one, if it is still in the plan.
    pub fn heir(&self, earlier: Epoch) -> Option<&Tenure> {
        self.tenures().find(|tenure| tenure.overlap.as_ref().is_some_and(|overlap| overlap.epoch == earlier))
    }

    /// The results by which an earlier tenure has delivered some of this one's inputs.
    pub fn inherited(&self, tenure: &Tenure) -> Option<Stretch> {
        let Overlap { epoch, from, .. } = tenure.overlap.as_ref()?;
        let Leaving { tenure: earlier, end, .. } = self.leaving.iter().find(|old| old.tenure.epoch == *epoch)?;
        Some(Stretch { topic: earlier.lane.output.clone(), epoch: *epoch, ranges: Range::between(from, end) })
    }

    /// Those that are fed, or whose results are passing or due.
    pub fn lanes_in_use(&self) -> impl Iterator<Item = &Lane> {
        let shadow = self.shadow.iter().filter(|shadow| shadow.end.is_none() || shadow.is_stopping());
        let candidate = shadow.map(|shadow| &shadow.candidate.lane);
        self.lanes_needed().chain(candidate.filter(|lane| self.lanes_needed().all(|needed| needed.name != lane.name)))
    }

    /// The same without a shadow run's candidate, which may be changed or removed at the cost of its run.
    pub fn lanes_needed(&self) -> impl Iterator<Item = &Lane> {
        let mut lanes: Vec<&Lane> = Vec::new();
        for tenure in self.tenures().chain(self.attempt.iter().map(|attempt| &attempt.new)) {
            if lanes.iter().all(|lane| lane.name != tenure.lane.name) {
                lanes.push(&tenure.lane);
            }
        }
        lanes.into_iter()
    }

    pub fn running_shadow(&self) -> Option<&Shadow> {
        self.shadow.as_ref().filter(|shadow| shadow.end.is_none())
    }

    /// Stops the feeding of a shadow run's candidate, if there is one. `why` follows "it ended because".
    pub fn end_shadow(&mut self, at: Time, why: &str) {
        if let Some(shadow) = self.shadow.as_mut().filter(|shadow| shadow.end.is_none()) {
            shadow.end = Some(ShadowEnd { at, why: why.into(), since: self.sequence, confirmed: false });
        }
    }

    /// The lane that is being tried beside the serving one, and that the stream can do without.
    pub fn newcomer(&self) -> Option<&Tenure> {
        let attempt = self.attempt.as_ref().filter(|attempt| attempt.stage != Stage::Commit);
        attempt.map(|attempt| &attempt.new).or(self.running_shadow().map(|shadow| &shadow.candidate))
    }

    pub fn ledger(&self, lane: &str) -> Option<&Ledger> {
        self.ledgers.iter().find(|ledger| ledger.lane.name == lane)
    }

    /// Replaces a lane's ledger. As many are kept as there are cursors.
    pub fn enter(&mut self, ledger: Ledger) {
        self.ledgers.retain(|other| other.lane.name != ledger.lane.name);
        self.ledgers.insert(0, ledger);
        self.ledgers.truncate(MAX_LANES);
    }

    /// The default for a lane that has never been reset.
    pub fn reset_of(&self, lane: &str) -> Sequence {
        self.resets.iter().find(|reset| reset.lane == lane).map(|reset| reset.sequence).unwrap_or_default()
    }

    pub fn note_reset(&mut self, lane: &str) {
        self.resets.retain(|reset| reset.lane != lane);
        self.resets.insert(0, LaneReset { lane: lane.into(), sequence: self.sequence });
        self.resets.truncate(MAX_LANES);
    }

    pub fn unfinished(&self) -> Option<&Switch> {
        self.attempt.as_ref().and(self.switches.first())
    }

    pub fn overlaps(&self) -> bool {
        self.stage() == Some(Stage::Overlap) || self.serving.overlap.is_some()
    }

    pub fn hand_overs(&self) -> impl Iterator<Item = &Replay> {
        self.replays.iter().filter(|replay| replay.is_hand_over())
    }

    /// Whether an earlier switch has left a lane undrained, or input that is yet to be handed over.
    pub fn has_loose_ends(&self) -> bool {
        self.unstopped().count() > 1 || self.hand_overs().next().is_some()
    }

    /// Fences cover the partitions that a switch began with, so added ones wait until it has left nothing open.
    pub fn adopts_partitions(&self) -> bool {
        self.attempt.is_none() && self.leaving.is_empty()
    }

    /// The lanes to feed. Unless it is a shadow, the first one leads. No shadow slows the shared read.
    pub fn feeds(&self) -> Vec<Feed> {
        let feed = |tenure: &Tenure, feeding| Feed {
            lane: tenure.lane.clone(),
            epoch: tenure.epoch,
            feeding,
            may_overtake: false,
            resume: tenure.resume.clone(),
        };
        let closing = self.leaving.iter().filter(|leaving| leaving.is_fed());
        let mut feeds = vec![feed(&self.serving, Feeding::Live)];
        feeds.extend(closing.map(|leaving| feed(&leaving.tenure, Feeding::Shadow)));
        feeds.extend(self.running_shadow().map(|shadow| feed(&shadow.candidate, Feeding::Shadow)));
        let Some(attempt) = &self.attempt else { return feeds };
        // An aggregate that ran ahead would have taken in inputs whose results nobody delivers.
        let may_overtake = attempt.variant.stop == Stop::Immediate && attempt.new.lane.aggregate.is_none();
        let warming = Feed { may_overtake, ..feed(&attempt.new, Feeding::Shadow) };
        match attempt.stage {
            Stage::Cut if attempt.new.lane.aggregate.is_some() => return vec![warming],
            Stage::Cut if !attempt.by_window() => {
                return Vec::from_iter(attempt.feeds_during_cut().then(|| feed(&attempt.new, Feeding::Trial)));
            }
            Stage::Overlap => feeds.push(feed(&attempt.new, Feeding::Trial)),
            Stage::Prepare | Stage::Cut if attempt.variant.warm_up == WarmUp::Before => feeds.push(warming),
            _ => {}
        }
        feeds
    }

    /// What to pass to the sink, in order.
    pub fn passes(&self) -> Vec<Pass> {
        let attempt = self.attempt.as_ref();
        let stopped =
            attempt.is_some_and(|a| a.stage == Stage::Cut && (a.variant.stop == Stop::Immediate || a.by_window()));
        let skipped = |tenure: &Tenure| Skipped::of(&self.skips, &tenure.lane.output, tenure.epoch);
        let leaving = self.leaving.iter().cloned().map(|Leaving { tenure, end, stop, until, change_over, .. }| Pass {
            skipped: skipped(&tenure),
            held: stopped || (stop == Stop::Immediate && end.is_empty()),
            tenure,
            end,
            stopped: stop == Stop::Immediate,
            until,
            change_over,
        });
        let held = stopped || attempt.is_some_and(|attempt| attempt.held);
        let open = |tenure: &Tenure| Pass {
            tenure: tenure.clone(),
            end: Vec::new(),
            held,
            stopped: false,
            until: None,
            change_over: Vec::new(),
            skipped: skipped(tenure),
        };
        // None of its results can pass yet, but those that never will are got out of the way.
        let overlapping = attempt.filter(|attempt| attempt.stage == Stage::Overlap).map(|attempt| open(&attempt.new));
        leaving.chain([open(&self.serving)]).chain(overlapping).collect()
    }

    pub fn phase(&self) -> Option<Phase> {
        let Attempt { stage, variant, held, .. } = self.attempt.as_ref()?;
        let syncs = variant.hand_over == HandOver::Sync;
        Some(match stage {
            Stage::Gather | Stage::Prepare | Stage::Overlap => Phase::Determination,
            Stage::Cut if syncs && variant.start == Start::Immediate => Phase::Synchronization,
            Stage::Cut => Phase::Preparation,
            Stage::Commit if *held && (!syncs || self.hand_overs().next().is_none()) => Phase::Preparation,
            Stage::Commit if syncs && (self.hand_overs().next().is_some() || self.serving.overlap.is_some()) => {
                Phase::Synchronization
            }
            Stage::Commit if !variant.phases().contains(&Phase::Reactivation) => Phase::Preparation,
            Stage::Commit | Stage::Abort => Phase::Reactivation,
        })
    }

    /// A copy to change and publish as the next plan.
    pub fn successor(&self) -> Plan {
        Plan { sequence: self.sequence.next(), ..self.clone() }
    }

    /// The next plan, with a change to the attempt or its switch.
    pub fn amended(&self, change: impl FnOnce(&mut Attempt, &mut Switch)) -> Plan {
        let mut next = self.successor();
        if let (Some(attempt), Some(switch)) = (&mut next.attempt, next.switches.first_mut()) {
            change(attempt, switch);
        }
        next
    }

    /// The same, with the attempt moved to `stage`.
    pub fn advanced(&self, stage: Stage, change: impl FnOnce(&mut Attempt, &mut Switch)) -> Plan {
        self.amended(|attempt, switch| {
            (attempt.stage, attempt.since) = (stage, self.sequence.next());
            change(attempt, switch);
        })
    }

    /// Makes this plan ready to follow `before`: books the time since to the phase that was under way, and bounds the
    /// history.
    pub fn following(mut self, before: &Plan, now: Time) -> Plan {
        if let (Some(phase), Some(attempt), Some(was)) = (before.phase(), &before.attempt, before.unfinished())
            && let Some(switch) = self.switches.iter_mut().find(|switch| switch.id == was.id)
        {
            switch.measured.book(phase, now.since(attempt.clocked_at));
        }
        self.attempt.iter_mut().for_each(|attempt| attempt.clocked_at = now);
        trim(&mut self.switches, Switch::ranges, |switch| self.replays.iter().any(|r| r.cause == switch.id));
        trim(&mut self.replay_reports, |report| report.ranges.len(), |report| report.finished_at.is_none());
        self
    }
}

/// Drops the oldest entries, but neither the newest nor one that is `needed`.
fn trim<T>(history: &mut Vec<T>, ranges: impl Fn(&T) -> usize, needed: impl Fn(&T) -> bool) {
    let (mut entries, mut weight) = (0, 0);
    history.retain(|entry| {
        (entries, weight) = (entries + 1, weight + ranges(entry));
        entries == 1 || (entries <= HISTORY_KEPT && weight <= HISTORY_RANGES) || needed(entry)
    });
}
