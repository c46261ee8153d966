//! What a `Commit` or a request for a replay leaves to be done. It outlasts a switch that is superseded.

use std::collections::BTreeMap;

use super::closing::Closing;
use super::overlap::Passing;
use super::{Scene, all};
use crate::model::{Epoch, Hazard, Leaving, MAX_LANES, Pace, Plan, Range, Replay, Replayed, Seal, Stage, Stop};
use crate::switching::facts::{Flow, Halt};
use crate::switching::relay::Relay;
use crate::switching::wait::{Awaited, Wait};
use crate::switching::{at, fence, gate, retention, words};

/// The fences that are under way on lanes that are leaving. A lane with windows has a second after its change-over.
#[derive(Debug, Default)]
pub(super) struct Departures {
    relays: BTreeMap<Epoch, Relay>,
    closings: BTreeMap<(Epoch, bool), Closing>,
    overlaps: BTreeMap<Epoch, Passing>,
}

impl Scene<'_> {
    /// The next plan if anything has ended. Otherwise what the first hand-over, leaving lane or table waits for, if any.
    pub(super) fn tidy(&self, departures: &mut Departures) -> Flow<Option<Plan>> {
        if self.plan.leaving.is_empty() {
            *departures = Departures::default();
        }
        let replays = self.plan.replays.iter().map(|replay| (replay.is_hand_over(), self.end_replay(replay)));
        let lanes =
            self.plan.leaving.iter().enumerate().map(|(index, leaving)| (true, self.close(index, leaving, departures)));
        let mut first = None;
        let table = self.plan.serving.table.iter().map(|table| (true, self.end_table(table)));
        for (awaited, outcome) in replays.chain(lanes).chain(table) {
            match outcome {
                Err(Halt::Wait(wait)) => first = first.or(awaited.then_some(wait)),
                ended => return ended.map(Some),
            }
        }
        first.map_or(Ok(None), |wait| Err(wait.into()))
    }

    fn end_replay(&self, replay: &Replay) -> Flow<Plan> {
        let progress = |range: &Range| self.feeds.get(&range.partition)?.replay(replay.number);
        let rest = replay.ranges.iter().map(|r| Range { from: progress(r).map_or(r.from, |found| found.next), ..*r });
        let rest: Vec<_> = rest.filter(|range| range.from < range.to).collect();
        let progress: Vec<_> = replay.ranges.iter().filter_map(|range| Some((*range, *progress(range)?))).collect();
        if rest.is_empty() {
            return Ok(self.without(replay, &progress, None));
        }
        let mut trouble = self.board.present(self.now).find_map(|(_, presence)| presence.cannot_replay.clone());
        if trouble.is_some() && progress.len() == replay.ranges.len() {
            match retention::missing_for(self.facts, replay, &rest)? {
                Some(what) if replay.expendable => return Ok(self.without(replay, &progress, Some(&what))),
                Some(what) => trouble = Some(format!("{what}. To go on without them, supersede this switch by I")),
                None => {}
            }
        }
        let to_go: i64 = rest.iter().map(|range| range.to - range.from).sum();
        let partitions =
            words::partitions(&replay.topic, &rest.iter().map(|range| range.partition).collect::<Vec<_>>());
        let (lane, offsets) = (&self.plan.serving.lane.name, words::count(to_go, "offset"));
        let reason = match (trouble, replay.pace) {
            (Some(why), _) => format!("the unfinished input in {} cannot be read: {why}", replay.topic),
            (None, Pace::Tally) => format!("{offsets} of {} are yet to be searched for unfinished input", replay.topic),
            (None, _) => {
                let in_flight = self.feeds.values().filter_map(|ack| Some(ack.lane(lane)?.in_flight)).sum();
                let (topic, busy) = (&replay.topic, words::count(in_flight, "unfinished input"));
                format!("{offsets} of {topic} are yet to be handed over to {lane} on {partitions}; its job has {busy}")
            }
        };
        // A later hand-over counts as further on than any part of an earlier one.
        let done = -to_go.saturating_add((self.plan.hand_overs().count() as i64) << 48);
        Err(Wait::new(Awaited::Replay, done, reason).into())
    }

    /// The plan in which a replay has ended and is accounted for (invariant 9). `failure` is why it was given up.
    fn without(&self, replay: &Replay, progress: &[(Range, Replayed)], failure: Option<&str>) -> Plan {
        let mut next = self.plan.successor();
        next.replays.retain(|other| other.number != replay.number);
        if let Some(report) = next.replay_reports.iter_mut().find(|report| report.id == replay.cause) {
            report.inputs = progress.iter().map(|(_, replayed)| replayed.count).sum();
            (report.finished_at, report.failure) = (Some(self.now), failure.map(String::from));
        }
        if let Some(own) = next.steering.sheddings.iter_mut().find(|own| own.id() == replay.cause) {
            own.replayed += progress.iter().map(|(_, replayed)| replayed.count).sum::<i64>();
            // The next replay names what retention has removed, and takes the rest.
            progress.iter().for_each(|&(range, Replayed { next: from, .. })| own.put_back(Range { from, ..range }));
        }
        let Some(switch) = next.switches.iter_mut().find(|switch| switch.id == replay.cause) else { return next };
        for &(range, Replayed { next: from, taken, skipped, .. }) in progress {
            let taken = replay.hazards.iter().filter_map(|&hazard| Some((hazard, taken?)));
            for (hazard, span) in taken.chain(skipped.filter(|_| replay.splits).map(|span| (Hazard::Loss, span))) {
                switch.report(hazard, None, span.of(range.partition));
            }
            if from < range.to {
                let hazard = replay.hazards.first().filter(|_| replay.pace == Pace::Tally).unwrap_or(&Hazard::Loss);
                switch.report(*hazard, Some(&replay.topic), Range { from, ..range });
            }
        }
        failure.inspect(|what| switch.note(&format!("{what}, so the incidents name offsets of {}", replay.topic)));
        next
    }

    /// Fences a lane that still drains.
    fn fence(&self, index: usize, leaving: &Leaving, departures: &mut Departures) -> Flow<Plan> {
        let (tenure, changed_over) = (&leaving.tenure, !leaving.change_over.is_empty());
        if let Some(until) = leaving.until {
            departures.closings.entry((tenure.epoch, changed_over)).or_default().closed(self, leaving, until)?;
        } else {
            fence::drained(self.facts, &self.feeds_applied(leaving.since)?, tenure, Awaited::OldLane)?;
            let relay = departures.relays.entry(tenure.epoch).or_default();
            relay.cleared(self.now, self.facts, &tenure.lane, Awaited::OldLane)?;
        }
        self.covers(tenure)?;
        let (end, mut next) = (self.output_ends(tenure)?, self.plan.successor());
        let fenced = &mut next.leaving[index];
        match leaving.until {
            Some(_) if !changed_over => fenced.change_over = end,
            Some(_) => (fenced.end, fenced.since) = (end, next.sequence),
            None => fenced.end = end,
        }
        Ok(next)
    }

    /// Seals a lane once the end nodes have closed it.
    fn close(&self, index: usize, leaving: &Leaving, departures: &mut Departures) -> Flow<Plan> {
        let Leaving { tenure, end, stop, since, until, .. } = leaving;
        if end.is_empty() && *stop == Stop::Immediate {
            self.gates_applied(*since)?;
            let mut next = self.plan.successor();
            next.leaving[index].end = self.positions(tenure);
            return Ok(next);
        }
        if end.is_empty() {
            return self.fence(index, leaving, departures);
        }
        // Its output says which of its heir's results to discard, so it is in use until the last of those is gone.
        if let Some(heir) = self.plan.heir(tenure.epoch).filter(|heir| self.plan.unstopped().any(|t| t == *heir)) {
            departures.overlaps.entry(heir.epoch).or_default().passed(self, heir, *since, Awaited::NewLane)?;
        }
        // A lane with windows was fed until now, and may not count as idle before that has stopped.
        until.map(|_| self.feeds_applied(*since)).transpose()?;
        let closed = |gate: &_| gate::is_closed(gate, tenure.epoch, end) && gate.sequence >= *since;
        let gates = match all(&self.gates, self.plan.sink_partitions(), closed) {
            Ok(gates) => gates,
            Err(missing) => {
                let to_go = |q| Some(at(end, q)?.0 - self.gates.get(&q)?.passage(tenure.epoch)?.position.0);
                // A partition without an owner counts as further from its end than any that has one.
                let to_go: i64 = missing.iter().map(|&q| to_go(q).map_or(1 << 40, |offsets| offsets.max(1))).sum();
                let due = || {
                    format!(
                        "the last results of {} are due on {}",
                        tenure.lane.name,
                        words::partitions(&self.plan.sink.topic, &missing)
                    )
                };
                let blocked =
                    if *stop == Stop::Drain { fence::blocked(self.facts, &tenure.lane.output, end)? } else { None };
                return Err(Wait::new(Awaited::Gates, -to_go, blocked.unwrap_or_else(due)).into());
            }
        };
        let mut next = self.plan.successor();
        next.leaving.remove(index);
        for heir in next.leaving.iter_mut().map(|later| &mut later.tenure).chain([&mut next.serving]) {
            heir.overlap.take_if(|overlap| overlap.epoch == tenure.epoch);
        }
        next.sink.started = next.sink_partitions();
        let late = gates.iter().filter_map(|gate| gate.passage(tenure.epoch)?.late);
        if let Some(switch) = next.switches.first_mut() {
            late.for_each(|range| switch.report(Hazard::Disorder, Some(&tenure.lane.output), range));
        }
        let due = next.attempt.iter().any(|own| own.new.lane.name == tenure.lane.name && own.stage != Stage::Abort);
        if !due && !next.is_open(&tenure.lane.name) {
            let offsets = gates.iter().filter_map(|gate| Some(gate.passage(tenure.epoch)?.position)).collect();
            next.seals.push(Seal {
                lane: tenure.lane.clone(),
                epoch: tenure.epoch,
                offsets,
                stop: *stop,
                at: self.now,
                until: *until,
            });
            next.seals.drain(..next.seals.len().saturating_sub(MAX_LANES));
        }
        Ok(next)
    }
}
