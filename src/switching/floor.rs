//! Keeps a tenure's floor, so that its unfinished input can be found without its job's help.
//!
//! A sample reads three things in order: the job's committed offsets, the ends of its output, and the ends of its input.
//! Inputs below the first have all their results below the second, so they are delivered once the end nodes have passed
//! that. Inputs from the third on were written later, so none of their results lies below the second.

use std::collections::{BTreeMap, VecDeque};

use super::at;
use super::facts::{Facts, Flow, Mark};
use super::relay::Relay;
use super::wait::Awaited;
use crate::model::{FeedAck, Floor, GateState, LaneOffset, Partition, Plan, Tenure, Time};

/// Beyond this, every other sample is dropped, which only makes a later hand-over read more. The oldest stays, since it is
/// the first that a slow job will get past.
const MAX_SAMPLES: usize = 64;
const SCAN_LIMIT: usize = 1000;

#[derive(Debug)]
pub(super) struct Keeper {
    floor: Floor,
    /// Oldest first.
    samples: VecDeque<Sample>,
    /// The latest sample's `finished`.
    finished: Vec<LaneOffset>,
    /// Offsets that the job has committed on its input, for records that may still be in its repartition topics.
    relaying: Option<(Vec<Option<LaneOffset>>, Relay)>,
}

#[derive(Debug, PartialEq, Eq)]
struct Sample {
    finished: Vec<LaneOffset>,
    results: Vec<LaneOffset>,
    inputs: Vec<LaneOffset>,
}

impl Keeper {
    pub fn new(tenure: &Tenure) -> Self {
        Keeper { floor: tenure.floor(), samples: VecDeque::new(), finished: Vec::new(), relaying: None }
    }

    pub fn floor(&self) -> &Floor {
        &self.floor
    }

    /// Takes in another floor of the same tenure. Each half of one was true together with the other, and stays true
    /// beside higher inputs.
    pub fn handle_floor(&mut self, other: &Floor) {
        raise(&mut self.floor.inputs, &other.inputs);
        raise(&mut self.floor.results, &other.results);
    }

    /// `acks` only say where looking past the markers at the end of an idle partition is worth it.
    pub fn sample(
        &mut self,
        now: Time,
        facts: &Facts,
        plan: &Plan,
        tenure: &Tenure,
        acks: &BTreeMap<Partition, &FeedAck>,
    ) -> Flow<()> {
        let (lane, sources, sinks) = (&tenure.lane, plan.source_partitions(), plan.sink_partitions());
        // A fence in the same decision gets the same answers, and needs this one to come before the ends.
        let current = facts.committed(lane, sources)?;
        let (committed, relay) = match &mut self.relaying {
            Some(relaying) => relaying,
            none => none.insert((current.to_vec(), Relay::default())),
        };
        relay.cleared(now, facts, lane, Awaited::Relay)?;
        // Results in a partition that the plan has yet to adopt would go unseen.
        if facts.partitions(&lane.output)? != sinks || committed.len() != sources as usize {
            self.relaying = None;
            return Ok(());
        }
        let results = facts.watermarks(&lane.output, sinks, Mark::End, LaneOffset)?;
        let inputs = facts.watermarks(&lane.input, sources, Mark::End, LaneOffset)?;
        let mut finished: Vec<_> =
            committed.iter().zip(&inputs).map(|(c, &end)| c.unwrap_or_default().min(end)).collect();
        raise(&mut finished, &self.floor.inputs);
        raise(&mut finished, &self.finished);

        let idle = |partition: Partition| {
            let done = at(&finished, partition);
            let last = acks.get(&partition).map(|ack| ack.lane(&lane.name).and_then(|own| own.last_fed));
            let all_done = last.is_some_and(|last| last.map(|fed| fed.offset) < done);
            all_done && done == at(&self.finished, partition) && done < at(&inputs, partition)
        };
        if (0..sources).any(idle) {
            let starts = facts.watermarks(&lane.input, sources, Mark::Start, LaneOffset)?;
            let from =
                (0..).zip(finished.iter().zip(starts)).map(|(p, (&f, start))| if idle(p) { f.max(start) } else { f });
            let from: Vec<_> = from.collect();
            let to: Vec<_> =
                (0..).zip(from.iter().zip(&inputs)).map(|(p, (&f, &end))| if idle(p) { end } else { f }).collect();
            let scans = facts.scan(&lane.input, &from, &to, SCAN_LIMIT)?;
            finished = scans.iter().map(|scan| scan.records.first().map_or(scan.next, |found| found.offset)).collect();
        }

        self.relaying = None;
        self.finished.clone_from(&finished);
        let sample = Sample { finished, results, inputs };
        if self.samples.back() != Some(&sample) {
            if self.samples.len() == MAX_SAMPLES {
                self.samples = std::mem::take(&mut self.samples).into_iter().step_by(2).collect();
            }
            self.samples.push_back(sample);
        }
        Ok(())
    }

    /// Raises the floor as far as the end nodes' progress allows.
    pub fn handle_gates(&mut self, gates: &BTreeMap<Partition, &GateState>) {
        let position = |partition| Some(gates.get(&partition)?.passage(self.floor.epoch)?.position);
        let delivered = |sample: &&Sample| (0..).zip(&sample.results).all(|(q, &end)| position(q) >= Some(end));
        if let Some(sample) = self.samples.iter().rfind(delivered) {
            raise(&mut self.floor.inputs, &sample.finished);
        }
        let behind_us =
            |sample: &Sample| (0..).zip(&sample.inputs).all(|(p, &end)| at(&self.floor.inputs, p) >= Some(end));
        if let Some(index) = self.samples.iter().rposition(behind_us) {
            raise(&mut self.floor.results, &self.samples[index].results);
            self.samples.drain(..=index);
        }
    }
}

/// Takes the greater of each pair, and any entries that `vector` lacks.
fn raise(vector: &mut Vec<LaneOffset>, other: &[LaneOffset]) {
    vector.iter_mut().zip(other).for_each(|(offset, &other)| *offset = other.max(*offset));
    vector.extend(other.iter().skip(vector.len()));
}
