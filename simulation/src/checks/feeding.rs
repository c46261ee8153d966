//! Invariants 3 and 5: what the lanes were fed.

use super::{Referee, Verdict, require};
use crate::kafka::Kafka;
use crate::model::{Lane, Partition, Skip, SourceOffset};
use crate::scenario::{SOURCE, Scenario};
use crate::switching::at;

fn fed_lanes(scenario: &Scenario) -> impl Iterator<Item = &Lane> {
    scenario.jobs.iter().map(|job| &job.lane).filter(|lane| !lane.direct)
}

/// Invariant 5: each input is a committed record of the source, in its partition, and its stamp says which. None is fed
/// under a plan that skips it.
pub fn faithful(kafka: &Kafka, scenario: &Scenario, referee: &Referee) -> Verdict {
    for Lane { input: topic, .. } in fed_lanes(scenario) {
        for (partition, offset, fed) in kafka.history(topic) {
            let original = kafka.logs(SOURCE)[partition as usize].get(fed.input.1, &kafka.transactions);
            let same =
                original.is_some_and(|was| (was.input, was.key, was.timestamp) == (fed.input, fed.key, fed.timestamp));
            let named =
                fed.stamp.map(|stamp| (stamp.partition, stamp.offset)) == Some((partition, SourceOffset(fed.input.1)));
            require!(5, same && named, "{topic} {partition}:{offset} is {fed:?}, and the source has {original:?}");
            let skips = |Skip { id, range, .. }: &Skip| {
                let known = fed.stamp.map(|stamp| stamp.run) >= referee.skipped_at.get(id).copied();
                known && range.partition == partition && (range.from..range.to).contains(&fed.input.1)
            };
            require!(9, !referee.plan().skips.iter().any(skips), "{topic} {partition}:{offset} was skipped: {fed:?}");
        }
    }
    Ok(())
}

/// Invariant 3: from each fresh start on, a lane with state gets no input twice, and an aggregate misses none. A hole in
/// a window shows in its count.
pub fn continuous(kafka: &Kafka, scenario: &Scenario, referee: &Referee) -> Verdict {
    for lane in fed_lanes(scenario).filter(|lane| lane.has_state()) {
        let starts: Vec<_> = referee.fresh_starts.iter().filter(|(name, _)| *name == lane.name).collect();
        let mut previous: Option<((Partition, usize), i64)> = None;
        for (partition, offset, fed) in kafka.history(&lane.input) {
            let life = starts.iter().filter(|(_, ends)| at(ends, partition).is_none_or(|end| end.0 <= offset)).count();
            let last = previous.replace(((partition, life), fed.input.1)).filter(|&(run, _)| run == (partition, life));
            let (next, own, place) =
                (last.map_or(0, |(_, last)| last + 1), fed.input.1, (&lane.input, partition, offset));
            require!(3, own >= next, "{place:?} is input {own}, and the one before it was {}", next - 1);
            let log = &kafka.logs(SOURCE)[partition as usize];
            let missed = (next..own).find(|&skipped| log.get(skipped, &kafka.transactions).is_some());
            require!(
                3,
                missed.is_none() || lane.windows.is_some(),
                "{place:?} is input {own}, after a hole at {missed:?}"
            );
        }
    }
    Ok(())
}
