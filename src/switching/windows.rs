//! What the end nodes' and PRE's acknowledgements say about a tenure's windows.

use std::collections::BTreeMap;

use super::at;
use super::facts::{Facts, Flow, Mark};
use crate::model::{FeedAck, GateState, LaneAck, Partition, Plan, Range, Tenure, Time};

fn passed<'a>(tenure: &'a Tenure, gates: &'a BTreeMap<Partition, &GateState>) -> impl Iterator<Item = Time> {
    gates.values().filter_map(|gate| Some(gate.passage(tenure.epoch)?.window.max(tenure.after)))
}

/// The latest window end that any lane has delivered. No cut can be earlier.
pub(super) fn latest(serving: &Tenure, gates: &BTreeMap<Partition, &GateState>) -> Time {
    passed(serving, gates).max().unwrap_or(serving.after)
}

/// Whether what a lane has had from one partition can lie in a window that it owns, if it owns those up to `until`.
pub(super) fn may_own(tenure: &Tenure, until: Time, own: &LaneAck) -> bool {
    let size_ms = tenure.lane.windows.as_ref().map_or(0, |windows| windows.size_ms);
    until > tenure.after && own.last_fed.is_some() && own.clock.plus(size_ms) > tenure.after
}

/// The inputs of the windows up to `until` that a lane may not have delivered, if it is stopped now.
pub(super) fn at_risk(
    facts: &Facts,
    plan: &Plan,
    (tenure, until): (&Tenure, Time),
    feeds: &BTreeMap<Partition, &FeedAck>,
    gates: &BTreeMap<Partition, &GateState>,
) -> Flow<Vec<Range>> {
    let Some(windows) = tenure.lane.windows.as_ref().filter(|_| until > tenure.after) else { return Ok(Vec::new()) };
    let lanes = || feeds.iter().filter_map(|(&partition, ack)| Some((partition, ack.lane(&tenure.lane.name)?)));
    let clocks = lanes().filter(|(_, own)| may_own(tenure, until, own)).map(|(_, own)| own.clock);
    let oldest = passed(tenure, gates).chain(clocks).fold(until, Time::min);
    let offsets =
        |time| facts.watermarks(&plan.source.topic, plan.source_partitions(), Mark::From(time), |offset| offset);
    // A partition that lags has inputs for those windows which the lane was never fed.
    let (from, to) = (offsets(windows.start_after(oldest.plus(-1)))?, offsets(until.plus(windows.grace_ms))?);
    let range = |(partition, own): (_, &LaneAck)| {
        Some(Range { partition, from: own.next.0.min(at(&from, partition)?), to: own.next.0.max(at(&to, partition)?) })
    };
    Ok(lanes().filter_map(range).filter(|range| range.from < range.to).collect())
}
