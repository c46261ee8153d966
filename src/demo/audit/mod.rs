//! Judges a sink against its source. It knows what the job does, and nothing of how laneswitch works.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde_json::Value;

use super::reference::{self, value_of};
use super::{Job, Work};
use crate::kafka::plain::Message;
use crate::switching::words;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Audit {
    pub inputs: usize,
    pub results: usize,
    pub lost: usize,
    pub repeated: usize,
    /// Results that came after a later one for the same key.
    pub reordered: usize,
    /// Results that one uninterrupted job would not have written, or that have the wrong headers.
    pub wrong: usize,
    /// The most times that one sink partition changes lane.
    pub lane_changes: usize,
    /// The input behind each result that was lost, repeated or reordered. For a window, that is its first.
    pub harmed: Vec<Harmed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Harmed {
    /// As the API names it.
    pub hazard: &'static str,
    pub partition: i32,
    pub offset: i64,
}

impl Harmed {
    /// Whether an incident of a switch's report covers it.
    pub fn lies_in(&self, incident: &Value) -> bool {
        let [from, to] = ["from_offset", "to_offset"].map(|key| incident[key].as_i64().unwrap_or_default());
        incident["partition"] == self.partition && (from..to).contains(&self.offset)
    }
}

impl Audit {
    pub fn is_clean(&self) -> bool {
        self.lost + self.repeated + self.reordered + self.wrong == 0
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Audit { lost, repeated, reordered, wrong, .. } = self;
        let (inputs, results) =
            (words::count(self.inputs as i64, "input"), words::count(self.results as i64, "result"));
        write!(f, "{inputs}, {results}; {lost} lost, {repeated} repeated, {reordered} reordered, {wrong} wrong")
    }
}

/// Both topics must be in the order of their partitions' offsets. A wrong result does not stand in for the right one,
/// so that is lost too.
pub fn audit(job: &Job, source: &[Message], sink: &[Message]) -> Audit {
    let expected = reference::expected(job, source, sink);
    // A producer may have written an input twice, and then the sink is due both results.
    let mut ranks: HashMap<&str, Vec<usize>> = HashMap::new();
    expected.iter().zip(0..).for_each(|(result, rank)| ranks.entry(&result.identity).or_default().push(rank));
    let harmed = |hazard, rank: usize| {
        let Message { partition, offset, .. } = *expected[rank].input;
        Harmed { hazard, partition, offset }
    };
    // Two engines may send a key to different partitions, and there is no order between those.
    let by_value = job.judged_by_value || job.work != Work::Map;
    let mut audit = Audit { inputs: source.len(), results: sink.len(), ..Audit::default() };
    let (mut seen, mut latest, mut lanes) = (HashSet::new(), HashMap::new(), HashMap::new());
    for result in sink {
        let value = value_of(result);
        let lane = value["lane"].as_str().unwrap_or_default().to_string();
        let ours: Vec<_> = result.headers.iter().filter(|(name, _)| name.starts_with("laneswitch-")).collect();
        let labelled = ours == [&("laneswitch-lane".to_string(), Some(lane.clone().into_bytes()))];
        let alike = ranks.get(reference::identity(job, result).as_str());
        let rank = alike.and_then(|alike| alike.iter().find(|rank| !seen.contains(*rank)).or(alike.last()));
        match rank.filter(|&&rank| labelled && expected[rank].allows(&value)) {
            None => audit.wrong += 1,
            Some(&rank) if !seen.insert(rank) => audit.harmed.push(harmed("duplicates", rank)),
            Some(&rank) => {
                let latest =
                    latest.entry((&expected[rank].series, by_value.then_some(result.partition))).or_insert(rank);
                audit.harmed.extend((rank < *latest).then(|| harmed("disorder", rank)));
                *latest = rank.max(*latest);
            }
        }
        let (current, changes) = lanes.entry(result.partition).or_insert((lane.clone(), 0));
        *changes += usize::from(std::mem::replace(current, lane) != *current);
        audit.lane_changes = audit.lane_changes.max(*changes);
    }
    let lost = ranks.values().flatten().filter(|&&rank| expected[rank].due && !seen.contains(&rank));
    audit.harmed.extend(lost.map(|&rank| harmed("loss", rank)));
    let count = |hazard| audit.harmed.iter().filter(|harmed| harmed.hazard == hazard).count();
    Audit { lost: count("loss"), repeated: count("duplicates"), reordered: count("disorder"), ..audit }
}

#[cfg(test)]
mod tests;
