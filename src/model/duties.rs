//! The behaviour that a plan asks of PRE and of the end nodes.

use serde::{Deserialize, Serialize};

use super::{
    Buckets, Epoch, Intake, Lane, LaneOffset, Leaving, Partition, Plan, Skipped, SourceOffset, Stage, Stop, Tenure,
    Time, WarmUp,
};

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
    /// It gets only the inputs whose keys fall into these. `None` is all.
    pub buckets: Option<Buckets>,
    /// Where state is divided, what takes the place of `feeding` in each partition.
    pub places: Vec<Feeding>,
    /// As in [`super::Portion`].
    pub ration: Option<i64>,
    /// Whether its job builds its state from nothing, and so needs a join's tables ahead of its streams.
    pub tables_first: bool,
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

impl Feed {
    pub fn feeding_in(&self, partition: Partition) -> Feeding {
        self.places.get(partition as usize).copied().unwrap_or(self.feeding)
    }

    /// Whether it gets shadow copies in some partitions, and live ones in others.
    pub fn takes_in(&self) -> bool {
        self.feeding == Feeding::Live && self.places.contains(&Feeding::Shadow)
    }
}

impl Pass {
    /// Whether it has offsets at which the next pass opens.
    pub fn is_ending(&self) -> bool {
        !(self.end.is_empty() && self.change_over.is_empty())
    }
}

impl Plan {
    /// The lanes to feed. Unless it is a shadow, the first one leads. No shadow slows the shared read.
    pub fn feeds(&self) -> Vec<Feed> {
        if self.cut_off().is_some() {
            return Vec::new();
        }
        let feed = |tenure: &Tenure, feeding| Feed {
            lane: tenure.lane.clone(),
            epoch: tenure.epoch,
            feeding,
            may_overtake: false,
            resume: tenure.resume.clone(),
            buckets: None,
            places: Vec::new(),
            ration: None,
            tables_first: tenure.epoch > Epoch(1) && self.starts_empty(&tenure.lane),
        };
        let closing = self.leaving.iter().filter(|leaving| leaving.is_fed());
        let mut feeds: Vec<_> = self.owners().map(|owner| self.narrowed(feed(owner, Feeding::Live))).collect();
        feeds.extend(closing.map(|leaving| feed(&leaving.tenure, Feeding::Shadow)));
        feeds.extend(self.asides().map(|aside| feed(aside, Feeding::Shadow)));
        let Some(attempt) = &self.attempt else { return feeds };
        // An aggregate that ran ahead would have taken in inputs whose results nobody delivers.
        let may_overtake = attempt.variant.stop == Stop::Immediate && attempt.new.lane.aggregate.is_none();
        let wanted = self.wanted().filter(|_| attempt.new.lane.has_state());
        let places = wanted.map(|wanted| self.places(&Buckets::default(), &wanted)).unwrap_or_default();
        let warming = Feed { may_overtake, places, ..feed(&attempt.new, Feeding::Shadow) };
        match attempt.stage {
            Stage::Cut if attempt.new.lane.aggregate.is_some() => return vec![warming],
            Stage::Cut if !attempt.by_window() => {
                return Vec::from_iter(attempt.feeds_during_cut().then(|| feed(&attempt.new, Feeding::Trial)));
            }
            Stage::Retreat | Stage::Ease => {
                let taker = self.owners().find(|owner| self.intake().is_some_and(|intake| intake.epoch == owner.epoch));
                return Vec::from_iter(taker.map(|taker| self.narrowed(feed(taker, Feeding::Shadow))));
            }
            Stage::Overlap => feeds.push(feed(&attempt.new, Feeding::Trial)),
            Stage::Prepare | Stage::Cut if attempt.variant.warm_up == WarmUp::Before => feeds.push(warming),
            _ => {}
        }
        feeds
    }

    /// Whether new input waits in the source, rather than going to the serving lane.
    pub fn is_halted(&self) -> bool {
        !self.feeds().iter().any(|feed| feed.epoch == self.serving.epoch && feed.feeding == Feeding::Live)
    }

    /// Whether a lane builds its state from nothing, rather than from a snapshot.
    fn starts_empty(&self, lane: &Lane) -> bool {
        self.ledger(&lane.name).is_some_and(|own| own.state_at.is_empty())
    }

    /// Confines an owner's feed to its buckets, if it is live, and to its intake.
    fn narrowed(&self, feed: Feed) -> Feed {
        let own = if feed.feeding == Feeding::Live { self.buckets(&feed.lane.name) } else { Buckets::default() };
        let ration = self.attempt.as_ref().and_then(|attempt| attempt.terms.spread.as_ref()?.ration);
        match self.intake().filter(|intake| intake.epoch == feed.epoch) {
            Some(Intake { buckets, from, .. }) => {
                let tables_first = self.starts_empty(&feed.lane);
                Feed { places: self.places(&own, buckets), resume: from.clone(), ration, tables_first, ..feed }
            }
            None if self.divides_state() => Feed { places: self.places(&own, &Buckets::default()), ..feed },
            None => Feed { buckets: self.is_split().then_some(own), ..feed },
        }
    }

    fn places(&self, live: &Buckets, shadow: &Buckets) -> Vec<Feeding> {
        let feeding = |partition| match self.bucket_of(partition) {
            bucket if live.contains(bucket) => Feeding::Live,
            bucket if shadow.contains(bucket) => Feeding::Shadow,
            _ => Feeding::Off,
        };
        (0..self.source_partitions()).map(feeding).collect()
    }

    /// What to pass to the sink, in order.
    pub fn passes(&self) -> Vec<Pass> {
        let attempt = self.attempt.as_ref();
        let stopped = attempt.is_some_and(|a| {
            matches!(a.stage, Stage::Cut | Stage::Ease) && (a.variant.stop == Stop::Immediate || a.by_window())
        });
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
        let recalled = attempt.is_some_and(|a| a.stage == Stage::Retreat && a.variant.stop == Stop::Immediate);
        let beside = self.splits().map(|split| Pass { held: held || recalled || split.held, ..open(&split.tenure) });
        // None of its results can pass yet, but those that never will are got out of the way.
        let overlapping = attempt.filter(|attempt| attempt.stage == Stage::Overlap).map(|attempt| open(&attempt.new));
        leaving.chain([open(&self.serving)]).chain(beside).chain(overlapping).collect()
    }
}
