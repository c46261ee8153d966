//! What each stage of an attempt waits for, and the plan that follows it. The variant's choices select the steps.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Memory, Scene};
use crate::model::{
    FeedAck, GateState, Lane, LaneOffset, MAX_LANES, Partition, Plan, Seal, Stage, SwitchState, Tenure, Time, WarmUp,
};
use crate::switching::facts::{Flow, Mark};
use crate::switching::wait::{Awaited, Wait};
use crate::switching::warm_up::{Sight, Trial, Warmth};
use crate::switching::{at, fence, words};

/// How many of the warm-up's results are checked for their stamp.
const STAMP_SAMPLE: usize = 200;

impl Scene<'_> {
    pub(super) fn advance(&self, memory: &mut Memory) -> Flow<Plan> {
        let notes = self.board.present(self.now).filter_map(|(_, presence)| presence.cannot_feed.as_ref());
        let cannot_feed = notes.into_iter().find(|note| note.epoch == self.attempt.new.epoch);
        match (self.attempt.stage, cannot_feed) {
            (Stage::Commit, _) => self.commit(),
            (Stage::Abort, _) => self.feeds_applied().map(|_| self.finish(SwitchState::Aborted)),
            (_, Some(note)) => Ok(self.abort(&format!("{} cannot be fed: {}", self.attempt.new.lane.name, note.text))),
            (Stage::Gather, None) => self.gather(),
            (Stage::Prepare, None) => self.prepare(memory),
            (Stage::Cut, None) => self.cut(memory),
        }
    }

    fn gather(&self) -> Flow<Plan> {
        let lane = &self.attempt.new.lane;
        let knows = |known: &Lane| known.name == lane.name && known.differences(lane).is_empty();
        let replicas = self.board.present(self.now).filter(|(_, presence)| !presence.lanes.iter().any(knows));
        let unaware: Vec<_> = replicas.map(|(name, _)| name).collect();
        if !unaware.is_empty() {
            let names = words::list(&unaware);
            let reason =
                format!("the configuration file of {names} does not yet have this definition of {}", lane.name);
            return Err(Wait::new(Awaited::Replicas, -(unaware.len() as i64), reason).into());
        }
        let (inputs, sources) = (self.facts.partitions(&lane.input)?, self.plan.source_partitions());
        if inputs < sources {
            return Ok(self.abort(&format!("{} has {inputs} partitions and needs the source's {sources}", lane.input)));
        }
        if let Some(plan) = self.abort_if_repartitioned(&self.attempt.new)? {
            return Ok(plan);
        }
        let start = self.output_ends(&self.attempt.new)?;
        Ok(self.plan.advanced(Stage::Prepare, |attempt, _| attempt.new.start = start))
    }

    fn prepare(&self, memory: &mut Memory) -> Flow<Plan> {
        let (attempt, acks) = (self.attempt, self.feeds_applied()?);
        let (new, last_fed) = (&attempt.new, fence::last_fed(&acks, &attempt.new));
        let mut warmth = None;
        if attempt.variant.warm_up == WarmUp::Before {
            warmth = Some(self.warmed(memory, &acks, &last_fed)?);
            if attempt.by_stamp && !memory.stamps_checked && !self.results_are_stamped()? {
                return Ok(self.without_stamps());
            }
            memory.stamps_checked = true;
        }
        if !attempt.by_stamp {
            memory.leftovers.cleared(self.facts, &new.lane, &last_fed)?;
        }
        // Nothing is cut while a sink partition has nobody to change it over.
        self.gates(|_| true, |missing| Ok(format!("no end node is at work on {missing} of the sink")))?;
        let start = self.output_ends(new)?;
        Ok(self.plan.advanced(Stage::Cut, |attempt, switch| {
            attempt.new.start = start;
            if warmth == Some(Warmth::Untried) {
                switch.note(&format!("there was no input to try {} on", new.lane.name));
            }
        }))
    }

    fn cut(&self, memory: &mut Memory) -> Flow<Plan> {
        let (attempt, acks) = (self.attempt, self.feeds_applied()?);
        let applied_at = *memory.applied_at.get_or_insert(self.now);
        fence::drained(self.facts, &acks, &self.plan.serving, Awaited::OldLane)?;
        if attempt.fences_new_lane() {
            fence::drained(self.facts, &acks, &attempt.new, Awaited::NewLane)?;
        }
        if let Some(left) = self.warm_up_left(applied_at).filter(|_| attempt.variant.warm_up == WarmUp::During) {
            return Err(Wait::new(Awaited::WarmUp, self.now.0, left).into());
        }
        // These are asked for only now that the fences hold, so they lie above every result that those cover.
        let end = self.output_ends(&self.plan.serving)?;
        let start = if attempt.fences_new_lane() { self.output_ends(&attempt.new)? } else { attempt.new.start.clone() };
        for tenure in [&self.plan.serving, &attempt.new] {
            if let Some(plan) = self.abort_if_repartitioned(tenure)? {
                return Ok(plan);
            }
        }
        Ok(self.plan.advanced(Stage::Commit, |attempt, _| (attempt.end, attempt.new.start) = (end, start)))
    }

    fn commit(&self) -> Flow<Plan> {
        let (old, new) = (&self.plan.serving, &self.attempt.new);
        self.feeds_applied()?;
        let gates = self.gates(
            |gate| gate.epoch == new.epoch,
            |missing| {
                let blocked = fence::blocked(self.facts, &old.lane.output, &self.attempt.end)?;
                Ok(blocked.unwrap_or_else(|| format!("the last results of {} are due on {missing}", old.lane.name)))
            },
        )?;
        let mut next = self.finish(SwitchState::Completed);
        let offsets = gates.iter().zip(&self.attempt.end).map(|(gate, &end)| gate.closed_at.unwrap_or(end)).collect();
        next.seals.push(Seal { lane: old.lane.clone(), epoch: old.epoch, offsets, at: self.now });
        next.seals.drain(..next.seals.len().saturating_sub(MAX_LANES));
        next.serving = new.clone();
        (next.source.started, next.sink.started) = (next.source_partitions(), next.sink_partitions());
        Ok(next)
    }

    fn finish(&self, state: SwitchState) -> Plan {
        let mut next = self.plan.successor();
        next.attempt = None;
        if let Some(switch) = next.switches.first_mut() {
            (switch.state, switch.finished_at) = (state, Some(self.now));
        }
        next
    }

    fn warmed(&self, memory: &mut Memory, acks: &[&FeedAck], last_fed: &[Option<LaneOffset>]) -> Flow<Warmth> {
        let lane = &self.attempt.new.lane;
        let applied_at = *memory.applied_at.get_or_insert(self.now);
        let committed = self.facts.committed(lane, self.plan.source_partitions())?;
        let lanes = || acks.iter().filter_map(|ack| Some((ack.partition, ack.lane(&lane.name)?)));
        let sight = Sight {
            last_fed,
            committed,
            level: lanes().all(|(_, ack)| ack.behind == 0),
            backlog: lanes().map(|(_, ack)| ack.in_flight + ack.behind).sum(),
            input_waiting: acks.iter().any(|ack| ack.unread > 0),
        };
        let trial = memory.trial.get_or_insert_with(|| Trial::new(self.now, self.timeout()));
        let warmth = trial.handle_sight(self.now, &sight);
        let reason = match warmth {
            Warmth::KeepingUp | Warmth::Untried => match self.warm_up_left(applied_at) {
                Some(left) => left,
                None => return Ok(warmth),
            },
            Warmth::AwaitingInput if sight.input_waiting => {
                format!("{} holds up the input that {} should be tried on", self.plan.serving.lane.name, lane.name)
            }
            Warmth::AwaitingInput => format!("there is no input yet to try {} on", lane.name),
            Warmth::Behind if sight.backlog == 0 => format!("{} has yet to show that it keeps up", lane.name),
            Warmth::Behind => {
                let busy: Vec<_> = lanes().filter(|(_, ack)| ack.in_flight + ack.behind > 0).map(|(p, _)| p).collect();
                format!(
                    "{} has yet to show that it keeps up, with {} to go on {}{}",
                    lane.name,
                    words::count(sight.backlog, "input"),
                    words::partitions(&busy),
                    fence::never_committed(lane, committed)
                )
            }
        };
        Err(Wait::new(Awaited::WarmUp, trial.strides(), reason).into())
    }

    fn warm_up_left(&self, began: Time) -> Option<String> {
        let left = Time(began.0.saturating_add(self.attempt.warmup_ms)).since(self.now);
        let rounded = Duration::from_secs(left.as_secs() + u64::from(left.subsec_nanos() > 0));
        let name = &self.attempt.new.lane.name;
        (!left.is_zero()).then(|| format!("{name} warms up for another {}", words::duration(rounded)))
    }

    /// A lane that declares stamps and drops them would have its warm-up's results delivered.
    fn results_are_stamped(&self) -> Flow<bool> {
        let new = &self.attempt.new;
        let scanned = self.facts.scan(&new.lane.output, &new.start, &self.output_ends(new)?, STAMP_SAMPLE)?;
        Ok(scanned.iter().flat_map(|scan| &scan.records).all(|(_, stamp)| stamp.is_some()))
    }

    fn without_stamps(&self) -> Plan {
        let name = &self.attempt.new.lane.name;
        self.plan.advanced(Stage::Prepare, |attempt, switch| {
            (attempt.by_stamp, attempt.since) = (false, self.attempt.since);
            switch.note(&format!("{name} declares `match: header` but writes results with no stamp, so it was fenced"));
        })
    }

    /// Results in a partition that the plan does not cover would be left behind, or leak.
    fn abort_if_repartitioned(&self, tenure: &Tenure) -> Flow<Option<Plan>> {
        let (topic, expected) = (&tenure.lane.output, self.plan.sink_partitions());
        let found = self.facts.partitions(topic)?;
        Ok((found != expected).then(|| {
            self.abort(&format!(
                "{topic} has {found} partitions and the sink {expected}. Make them equal and ask again"
            ))
        }))
    }

    fn output_ends(&self, tenure: &Tenure) -> Flow<Vec<LaneOffset>> {
        self.facts.watermarks(&tenure.lane.output, self.plan.sink_partitions(), Mark::End, LaneOffset)
    }

    /// Every source partition's acknowledgement of this stage.
    fn feeds_applied(&self) -> Flow<Vec<&FeedAck>> {
        let applied = |ack: &FeedAck| ack.sequence >= self.attempt.since;
        all(&self.board.feeds(self.now), self.plan.source_partitions(), applied).map_err(|missing| {
            let reason = format!("no replica has applied the plan on {} of the source", words::partitions(&missing));
            Wait::new(Awaited::Feeds, -(missing.len() as i64), reason).into()
        })
    }

    fn gates(
        &self,
        done: impl Fn(&GateState) -> bool,
        why: impl FnOnce(&str) -> Flow<String>,
    ) -> Flow<Vec<&GateState>> {
        let gates = self.board.gates(self.now);
        all(&gates, self.plan.sink_partitions(), &done).or_else(|missing| {
            let to_go = |p: &Partition| Some(at(&self.attempt.end, *p)?.0 - gates.get(p)?.position.0);
            // A partition without an owner counts as further from its end than any that has one.
            let to_go: i64 = missing.iter().map(|p| to_go(p).map_or(1 << 40, |offsets| offsets.max(1))).sum();
            Err(Wait::new(Awaited::Gates, -to_go, why(&words::partitions(&missing))?).into())
        })
    }
}

/// The acknowledgements of all partitions in order, or else the partitions that have no good one.
fn all<'a, T>(
    acks: &BTreeMap<Partition, &'a T>,
    partitions: i32,
    good: impl Fn(&T) -> bool,
) -> Result<Vec<&'a T>, Vec<Partition>> {
    let found = |partition: Partition| acks.get(&partition).copied().filter(|ack| good(ack));
    (0..partitions)
        .map(found)
        .collect::<Option<_>>()
        .ok_or_else(|| (0..partitions).filter(|&p| found(p).is_none()).collect())
}
