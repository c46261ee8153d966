//! The plan: all that a pipeline's replicas must agree on.
//!
//! A plan is complete, so an owner that skips one loses nothing. Offset vectors are indexed by partition.

use serde::{Deserialize, Serialize};

use super::{
    Attempt, Detachment, Epoch, Event, HandOver, Lane, LaneOffset, Leaving, Ledger, MAX_LANES, Overlap, Partition,
    Phase, Range, Replay, ReplayReport, Seal, Sequence, Shadow, ShadowEnd, Skip, SourceOffset, Split, Stage, Start,
    Steering, Stop, Stretch, Switch, Tenure, Time, Warm, bundle,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub sequence: Sequence,
    /// The latest epoch handed out.
    pub epoch: Epoch,
    pub source: Source,
    pub sink: Sink,
    /// The lane that owns new input, apart from the splits' buckets. `Commit` replaces it.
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
    /// A canary's part of the stream. There is one only while there is an attempt.
    #[serde(default)]
    pub split: Option<Split>,
    /// The other lanes of a spread.
    #[serde(default)]
    pub parked: Vec<Split>,
    #[serde(default)]
    pub warm: Vec<Warm>,
    /// The latest, oldest first.
    #[serde(default)]
    pub events: Vec<Event>,
    /// The latest, until an attach follows it.
    #[serde(default)]
    pub detachment: Option<Detachment>,
    #[serde(default)]
    pub steering: Steering,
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
    /// It is a [`bundle`], as are the sink and each lane's input and output.
    pub topic: String,
    /// Where each partition starts. Partitions beyond these are not read until a plan adopts them.
    pub origins: Vec<SourceOffset>,
    /// This many partitions are known to have committed progress, so they may never start from their origin again.
    pub started: i32,
    /// Where the latest attach took over. A job outside has done all inputs below these that no lane has had.
    #[serde(default)]
    pub attached_at: Vec<SourceOffset>,
    /// The latest window end that a lane had delivered by then.
    #[serde(default)]
    pub attached_after: Time,
    /// Of several topics, the places of those that were compacted at the first start.
    #[serde(default)]
    pub tables: Vec<i32>,
    /// Whether the first lane's job began without their contents.
    #[serde(default)]
    pub loads_tables: bool,
    /// Whether partitions have been added to it, which moves keys.
    #[serde(default)]
    pub grown: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sink {
    pub topic: String,
    /// As in [`Source::started`].
    pub started: i32,
    /// Where one of several topics has fewer partitions than another. Nothing is read or committed for these.
    #[serde(default)]
    pub absent: Vec<Partition>,
    /// The places of the topics that partitions have been added to, which moves keys.
    #[serde(default)]
    pub grown: Vec<i32>,
}

impl Sink {
    /// A partition that is absent here may exist by now. It is left out of `marks`, as any other that was added is.
    pub fn covered(&self, mut marks: Vec<LaneOffset>) -> Vec<LaneOffset> {
        (0..).zip(&mut marks).filter(|(q, _)| self.absent.contains(q)).for_each(|(_, mark)| *mark = LaneOffset(0));
        marks
    }

    /// The partitions of an end node that has been `assigned` these. Those that are absent go with the first.
    pub fn owned(&self, assigned: &[Partition], partitions: i32) -> Vec<Partition> {
        let present = assigned.iter().filter(|&q| *q < partitions && !self.absent.contains(q));
        present.chain(self.absent.iter().filter(|_| assigned.contains(&0))).copied().collect()
    }
}

impl Source {
    pub fn is_table(&self, partition: Partition) -> bool {
        self.tables.contains(&(partition % bundle::width(&self.topic)))
    }
}

impl Plan {
    pub fn source_partitions(&self) -> i32 {
        i32::try_from(self.source.origins.len()).unwrap_or(i32::MAX)
    }

    pub fn sink_partitions(&self) -> i32 {
        i32::try_from(self.serving.start.len()).unwrap_or(i32::MAX)
    }

    /// How many partitions of each of the source's topics it covers.
    pub fn source_counts(&self) -> Vec<i32> {
        let width = bundle::width(&self.source.topic);
        vec![self.source_partitions() / width; width as usize]
    }

    pub fn sink_counts(&self) -> Vec<i32> {
        let width = bundle::width(&self.sink.topic);
        let absent = |index| self.sink.absent.iter().filter(|&&partition| partition % width == index).count() as i32;
        (0..width).map(|index| self.sink_partitions() / width - absent(index)).collect()
    }

    /// The largest of those counts.
    pub fn widest(&self) -> i32 {
        self.source_counts().into_iter().chain(self.sink_counts()).max().unwrap_or(0)
    }

    /// It changes whenever partitions are adopted.
    pub fn coverage(&self) -> [i32; 2] {
        [self.source_partitions(), self.sink_partitions() - self.sink.absent.len() as i32]
    }

    /// Takes over from a job outside, whose results the serving lane's output lacks.
    pub fn attach_at(&mut self, offsets: &[SourceOffset]) {
        self.source.attached_at = offsets.to_vec();
        self.ledgers.iter_mut().filter(|own| own.lane.name == self.serving.lane.name).for_each(|own| own.whole = false);
    }

    pub fn stage(&self) -> Option<Stage> {
        self.attempt.as_ref().map(|attempt| attempt.stage)
    }

    /// Those whose results are passing or due, oldest first.
    pub fn tenures(&self) -> impl Iterator<Item = &Tenure> {
        self.leaving.iter().map(|leaving| &leaving.tenure).chain(self.owners())
    }

    /// Those that own new input.
    pub fn owners(&self) -> impl Iterator<Item = &Tenure> {
        [&self.serving].into_iter().chain(self.splits().map(|split| &split.tenure))
    }

    /// Those that a new switch would have to stop.
    pub fn unstopped(&self) -> impl Iterator<Item = &Tenure> {
        let draining = self.leaving.iter().filter(|leaving| leaving.stop == Stop::Drain);
        draining.map(|leaving| &leaving.tenure).chain(self.owners())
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
        let asides = shadow.map(|shadow| &shadow.candidate).chain(self.warm.iter().map(|warm| &warm.tenure));
        let unneeded = |lane: &&Lane| self.lanes_needed().all(|needed| needed.name != lane.name);
        self.lanes_needed().chain(asides.map(|aside| &aside.lane).filter(unneeded))
    }

    /// The same without those that only get shadow copies outside a switch. To change or remove one of those ends that.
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

    pub fn warm_lane(&self, lane: &str) -> Option<&Warm> {
        self.warm.iter().find(|warm| warm.tenure.lane.name == lane && warm.stopped.is_none())
    }

    /// Stops the feeding of these lanes, if they are kept warm.
    pub fn cool(&mut self, which: impl Fn(&Lane) -> bool) {
        for warm in self.warm.iter_mut().filter(|warm| which(&warm.tenure.lane)) {
            warm.stopped.get_or_insert(self.sequence);
        }
    }

    /// Those that get shadow copies outside a switch: a shadow run's candidate, and the lanes that are kept warm.
    pub fn asides(&self) -> impl Iterator<Item = &Tenure> {
        let warm = self.warm.iter().filter(|warm| warm.stopped.is_none()).map(|warm| &warm.tenure);
        self.running_shadow().map(|shadow| &shadow.candidate).into_iter().chain(warm)
    }

    /// Those that can be given up if they cannot be fed.
    pub fn dispensable(&self) -> impl Iterator<Item = &Tenure> {
        let attempt = self.attempt.as_ref().filter(|attempt| attempt.stage != Stage::Commit);
        attempt.map(|attempt| &attempt.new).into_iter().chain(self.asides())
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

    /// As in [`Ledger::broken`].
    pub fn note_broken(&mut self, lane: &str) {
        self.ledgers.iter_mut().filter(|own| own.lane.name == lane).for_each(|own| own.broken = true);
    }

    pub fn is_broken(&self, lane: &str) -> bool {
        self.ledger(lane).is_some_and(|ledger| ledger.broken)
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

    /// Whether a switch waits for the end nodes to get past markers, in a pass that has no end.
    pub fn awaits_positions(&self) -> bool {
        matches!(self.stage(), Some(Stage::Overlap | Stage::Move | Stage::Verify | Stage::Ease | Stage::Retreat))
            || self.serving.overlap.is_some()
            || self.drains_to_detach()
    }

    pub fn hand_overs(&self) -> impl Iterator<Item = &Replay> {
        self.replays.iter().filter(|replay| replay.is_hand_over())
    }

    /// Whether an earlier switch has left a lane undrained, or input that is yet to be handed over.
    pub fn has_loose_ends(&self) -> bool {
        self.unstopped().count() > 1 || self.hand_overs().next().is_some()
    }

    /// Whether there is anything to supersede.
    pub fn is_troubled(&self) -> bool {
        self.attempt.is_some() || self.has_loose_ends()
    }

    /// Fences cover the partitions that a switch began with, so added ones wait until it has left nothing open. A
    /// canary may last for days, and begins its fence again instead.
    pub fn adopts_partitions(&self) -> bool {
        self.stage().is_none_or(Stage::is_split) && self.leaving.is_empty()
    }

    /// The lanes that still drain, or finish an overlap, after their switch was decided. It is too late to abort if
    /// partitions are added to such an output, and its job may write to them, so those are adopted at once.
    pub fn unfenced(&self) -> impl Iterator<Item = &Tenure> {
        let decided = self.stage().is_none_or(|stage| stage.is_decided() || stage.is_split());
        let draining = move |leaving: &&Leaving| decided && leaving.stop == Stop::Drain && leaving.end.is_empty();
        let heirs = self.unstopped().filter(move |tenure| decided && tenure.overlap.is_some());
        self.leaving.iter().filter(draining).map(|leaving| &leaving.tenure).chain(heirs)
    }

    /// Whether a switch is waiting for something that is worth looking for often.
    pub fn is_hurried(&self) -> bool {
        self.stage().is_some_and(|stage| !matches!(stage, Stage::Hold | Stage::Recall)) || self.drains_to_detach()
    }

    pub fn phase(&self) -> Option<Phase> {
        let Attempt { stage, variant, held, .. } = self.attempt.as_ref()?;
        let syncs = variant.hand_over == HandOver::Sync;
        Some(match stage {
            Stage::Gather | Stage::Prepare | Stage::Overlap => Phase::Determination,
            // A canary's switch point is its last hand-over.
            Stage::Settle | Stage::Brace | Stage::Move | Stage::Hold | Stage::Verify | Stage::Learn | Stage::Ease => {
                Phase::Determination
            }
            Stage::Cut if syncs && variant.start == Start::Immediate => Phase::Synchronization,
            Stage::Cut => Phase::Preparation,
            Stage::Commit if *held && (!syncs || self.hand_overs().next().is_none()) => Phase::Preparation,
            Stage::Commit if syncs && (self.hand_overs().next().is_some() || self.serving.overlap.is_some()) => {
                Phase::Synchronization
            }
            Stage::Commit if !variant.phases().contains(&Phase::Reactivation) => Phase::Preparation,
            Stage::Commit | Stage::Recall | Stage::Retreat | Stage::Abort => Phase::Reactivation,
        })
    }
}
