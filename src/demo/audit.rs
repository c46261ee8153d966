//! Judges a sink against its source. It knows what the job does, and nothing of how laneswitch works.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde_json::Value;

use super::Job;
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
    /// The input behind each result that was lost, repeated or reordered.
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

/// What must be the same whichever lane wrote a result, and that lane.
fn identity(result: &Message) -> (String, String) {
    let mut value: Value = serde_json::from_slice(result.value.as_deref().unwrap_or_default()).unwrap_or_default();
    let lane = value.as_object_mut().and_then(|fields| fields.remove("lane")).unwrap_or_default();
    (format!("{:?} {:?} {value}", result.key, result.timestamp), lane.as_str().unwrap_or_default().into())
}

/// Both topics must be in the order of their partitions' offsets.
pub fn audit(job: &Job, source: &[Message], sink: &[Message]) -> Audit {
    let expected =
        source.iter().flat_map(|input| job.results(input, "", 1).into_iter().map(move |result| (input, result)));
    let (inputs, identities): (Vec<_>, Vec<_>) = expected.map(|(input, result)| (input, identity(&result).0)).unzip();
    let ranks: HashMap<String, usize> = identities.into_iter().zip(0..).collect();
    let harmed =
        |hazard, rank: usize| Harmed { hazard, partition: inputs[rank].partition, offset: inputs[rank].offset };
    let mut audit = Audit { inputs: source.len(), results: sink.len(), ..Audit::default() };
    let (mut seen, mut latest, mut lanes) = (HashSet::new(), HashMap::new(), HashMap::new());
    for result in sink {
        let (identity, lane) = identity(result);
        let ours: Vec<_> = result.headers.iter().filter(|(name, _)| name.starts_with("laneswitch-")).collect();
        let labelled = ours == [&("laneswitch-lane".to_string(), Some(lane.clone().into_bytes()))];
        match ranks.get(&identity).filter(|_| labelled) {
            None => audit.wrong += 1,
            Some(&rank) if !seen.insert(rank) => audit.harmed.push(harmed("duplicates", rank)),
            Some(&rank) => {
                let latest = latest.entry(&result.key).or_insert(rank);
                audit.harmed.extend((rank < *latest).then(|| harmed("disorder", rank)));
                *latest = rank.max(*latest);
            }
        }
        let (current, changes) = lanes.entry(result.partition).or_insert((lane.clone(), 0));
        *changes += usize::from(std::mem::replace(current, lane) != *current);
        audit.lane_changes = audit.lane_changes.max(*changes);
    }
    audit.harmed.extend(ranks.values().filter(|rank| !seen.contains(rank)).map(|&rank| harmed("loss", rank)));
    let count = |hazard| audit.harmed.iter().filter(|harmed| harmed.hazard == hazard).count();
    Audit { lost: count("loss"), repeated: count("duplicates"), reordered: count("disorder"), ..audit }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::demo::input;

    #[test]
    fn each_kind_of_harm_is_found() {
        let (job, source) = (Job::default(), [0, 64, 128].map(|id| input(id, 1)));
        let delivered = |job: &Job, index: usize, lane: &str| Message {
            headers: vec![("laneswitch-lane".into(), Some(lane.into()))],
            ..job.results(&source[index], lane, 1).remove(0)
        };
        let [a, b, c] = [(0, "blue"), (1, "blue"), (2, "green")].map(|(index, lane)| delivered(&job, index, lane));
        let harms = |sink: &[&Message]| {
            let found = audit(&job, &source, &sink.iter().copied().cloned().collect::<Vec<_>>());
            [found.lost, found.repeated, found.reordered, found.wrong, found.lane_changes]
        };
        assert_eq!(harms(&[&a, &b, &c]), [0, 0, 0, 0, 1]);
        assert_eq!(harms(&[&a, &c]), [1, 0, 0, 0, 1]);
        assert_eq!(harms(&[&a, &b, &delivered(&job, 1, "green"), &c]), [0, 1, 0, 0, 1]);
        assert_eq!(harms(&[&a, &c, &b]), [0, 0, 1, 0, 2]);
        assert_eq!(harms(&[&a, &b, &delivered(&Job { faulty: true, ..job.clone() }, 2, "green")]), [1, 0, 0, 1, 1]);
        assert_eq!(harms(&[&a, &b, &Message { headers: vec![], ..c.clone() }]), [1, 0, 0, 1, 1]);
    }
}
