//! The end node: copies the results that the gate passes from output partition q to sink partition q.

use std::time::Duration;

use prometheus::local::LocalIntCounter;

use super::pipeline::Pipeline;
use super::shift::{self, BATCH, Copier, LONG_POLL, Pumped, Role};
use super::{END, RoleError};
use crate::codec::{metadata, stamp};
use crate::kafka::{Commit, Event, KafkaError, LANE_HEADER, Reader, Target, Writer, Written};
use crate::model::{Epoch, GateState, LaneOffset, Partition, Pass, Plan, Presence, Sequence, Time};
use crate::switching::gate::{Gate, Reading, Verdict};
use crate::switching::{Change, at};
use crate::sync;

pub struct EndNode {
    gate: Gate,
    reader: Reader,
    /// One for each of the gate's passes.
    outlets: Vec<Outlet>,
    /// The earliest timestamp among the uncommitted results.
    oldest: Option<Time>,
    /// The tenure that has been reported for dropping stamps.
    reported: Option<Epoch>,
}

struct Outlet {
    lane: String,
    epoch: Epoch,
    sink: Target,
    passed: LocalIntCounter,
    unstamped: LocalIntCounter,
    discarded: LocalIntCounter,
}

impl Role for EndNode {
    const NAME: &'static str = END;
    const TITLE: &'static str = "the end node";
    type Memory = ();

    fn anchor(plan: &Plan) -> (&str, i32) {
        (&plan.sink.topic, plan.sink_partitions())
    }

    fn resume(pipeline: &Pipeline, plan: &Plan, partitions: &[Partition], (): &()) -> Result<Self, RoleError> {
        let (serving, group) = (&plan.serving, pipeline.group(END));
        let mut latest: Vec<Option<GateState>> = vec![None; partitions.len()];
        for pass in plan.passes() {
            let stored = shift::load::<Self, _>(pipeline, &pass.tenure.lane.output, partitions, metadata::decode_gate)?;
            for (latest, stored) in latest.iter_mut().zip(stored) {
                *latest = latest.take().into_iter().chain(stored).max_by_key(|state| state.commits);
            }
        }
        let state = |(&partition, stored): (&Partition, Option<GateState>)| {
            let start = at(&serving.start, partition).filter(|_| partition >= plan.sink.started);
            let (sequence, epoch) = (Sequence(0), serving.epoch);
            let fresh =
                start.map(|position| GateState { partition, sequence, commits: 0, epoch, position, closed_at: None });
            match stored.or(fresh) {
                Some(state) if state.sequence > plan.sequence => Err(RoleError::PlanBehind),
                Some(state) => Ok(state),
                None => {
                    Err(RoleError::Vanished { group: group.clone(), topic: serving.lane.output.clone(), partition })
                }
            }
        };
        let mut gate = Gate::resume(partitions.iter().zip(latest).map(state).collect::<Result<Vec<_>, _>>()?);
        gate.apply(plan)?;
        let mut reader = Reader::new(&pipeline.shared.kafka.connection, &group, LONG_POLL)?;
        read(&mut reader, &gate.readings())?;
        Ok(EndNode { gate, reader, outlets: Vec::new(), oldest: None, reported: None })
    }

    fn apply(&mut self, pipeline: &Pipeline, plan: &Plan, writer: &mut Writer) -> Result<(), RoleError> {
        self.gate.apply(plan)?;
        let sink = writer.target(&plan.sink.topic)?;
        self.outlets = self.gate.passes().iter().map(|pass| Outlet::new(pipeline, pass, sink)).collect();
        if !self.outlets.iter().any(|outlet| Some(outlet.epoch) == self.reported) {
            pipeline.announcer.problems("stamps", None);
        }
        // The reader looks the new lane's topic up now, rather than at the change-over.
        plan.lanes_in_use().try_for_each(|lane| self.reader.prepare(&lane.output))?;
        Ok(read(&mut self.reader, &self.gate.change_over())?)
    }

    fn pump(&mut self, _: &Pipeline, copier: &mut Copier, wait: Duration) -> Result<Pumped, RoleError> {
        let pumped = self.copy_batch(copier, wait)?;
        read(&mut self.reader, &self.gate.change_over())?;
        Ok(pumped)
    }

    fn change(&self) -> Change {
        self.gate.change()
    }

    fn checkpoint(&mut self, _: &[Written], all: bool) -> Result<Vec<Commit>, RoleError> {
        let commit = |(Reading { partition, topic, offset }, state)| {
            Ok(Commit { topic, partition, offset: offset.0, metadata: metadata::encode_gate(&state)? })
        };
        self.gate.checkpoint(all).into_iter().map(commit).collect()
    }

    fn handle_committed(&mut self, pipeline: &Pipeline) {
        let (now, metrics, labels) = (sync::now(), &pipeline.shared.metrics, [&pipeline.name]);
        for gap in self.gate.handle_committed(now) {
            metrics.gap_seconds.with_label_values(&labels).observe(gap.as_secs_f64());
        }
        if let Some(oldest) = self.oldest.take() {
            metrics.result_age_seconds.with_label_values(&labels).observe(now.since(oldest).as_secs_f64());
        }
        for outlet in &self.outlets {
            if outlet.unstamped.get() > 0 {
                self.reported = Some(outlet.epoch);
                pipeline.announcer.problems("stamps", [format!(
                    "{} declares `match: header` but wrote results with no stamp, which were passed. Make its job copy \
                     the laneswitch-id header, or declare `match: none` while the lane is idle",
                    outlet.lane
                )]);
            }
            [&outlet.passed, &outlet.unstamped, &outlet.discarded].into_iter().for_each(LocalIntCounter::flush);
        }
    }

    fn acknowledge(&self, presence: &mut Presence) {
        presence.gates = self.gate.acknowledgements();
    }

    fn retract(presence: &mut Presence) {
        presence.gates.clear();
    }
}

impl EndNode {
    fn copy_batch(&mut self, copier: &mut Copier, mut wait: Duration) -> Result<Pumped, KafkaError> {
        for _ in 0..BATCH {
            match self.reader.peek(std::mem::take(&mut wait))? {
                None => return Ok(Pumped::Drained),
                Some(Event::End { partition, offset }) => self.gate.handle_end(partition, LaneOffset(offset)),
                Some(Event::Record(record)) if copier.must_commit_before(record) => break,
                Some(Event::Record(record)) => {
                    let stamp = || stamp::decode(record.stamp()?);
                    if let Some((pass, verdict)) =
                        self.gate.handle_result(record.partition(), LaneOffset(record.offset()), stamp)
                    {
                        let outlet = &self.outlets[pass];
                        outlet.count(verdict);
                        if verdict != Verdict::Discard {
                            copier.copy(outlet.sink, record, LANE_HEADER, outlet.lane.as_bytes())?;
                            let timestamp = Some(Time(record.timestamp())).filter(|&timestamp| timestamp > Time(0));
                            self.oldest = self.oldest.into_iter().chain(timestamp).min();
                        }
                    }
                }
            }
            self.reader.advance();
        }
        Ok(Pumped::More)
    }
}

impl Outlet {
    fn new(pipeline: &Pipeline, pass: &Pass, sink: Target) -> Self {
        let lane = pass.tenure.lane.name.clone();
        let counter = |verdict| {
            pipeline.shared.metrics.results.with_label_values(&[pipeline.name.as_str(), &lane, verdict]).local()
        };
        let [passed, unstamped, discarded] = ["passed", "unstamped", "discarded"].map(counter);
        Outlet { lane, epoch: pass.tenure.epoch, sink, passed, unstamped, discarded }
    }

    fn count(&self, verdict: Verdict) {
        match verdict {
            Verdict::Pass => self.passed.inc(),
            Verdict::PassUnstamped => self.unstamped.inc(),
            Verdict::Discard => self.discarded.inc(),
        }
    }
}

fn read(reader: &mut Reader, readings: &[Reading]) -> Result<(), KafkaError> {
    reader.read(readings.iter().map(|reading| (reading.topic.as_str(), reading.partition, Some(reading.offset.0))))
}
