//! Watches that a lane's results are as it declares. Only results with a stamp can show that they are not.

use std::collections::{BTreeMap, HashMap};

use super::words;
use crate::model::{
    Breaches, GateState, Lane, Match, Partition, PerInput, Results, SourceOffset, Stamp, StampKind, Tenure,
};

/// Follows one lane's results in one output partition.
#[derive(Debug, Default)]
pub struct Watch {
    /// The input of the latest result from each source partition.
    latest: HashMap<Partition, SourceOffset>,
}

impl Watch {
    /// `once` says whether each input is sure to have been fed only once.
    pub fn handle_result(
        &mut self,
        declared: Results,
        partition: Partition,
        stamp: &Stamp,
        once: bool,
        breaches: &mut Breaches,
    ) {
        breaches.moved += i64::from(declared.same_partition && stamp.partition != partition);
        let one = declared.per_input == PerInput::One;
        // A replay may feed out of order, or again.
        if !once || stamp.kind != StampKind::Live || !(one || declared.ordered) {
            return;
        }
        if let Some(latest) = self.latest.insert(stamp.partition, stamp.offset) {
            breaches.repeated += i64::from(one && stamp.offset == latest);
            breaches.reordered += i64::from(declared.ordered && stamp.offset < latest);
        }
    }
}

/// One declaration, and how many of a tenure's results have broken it.
#[derive(Debug)]
pub struct Breach {
    /// Its key under `results`.
    pub key: &'static str,
    pub count: i64,
    pub problem: Option<String>,
}

fn total(tenure: &Tenure, gates: &BTreeMap<Partition, &GateState>) -> Breaches {
    let found = gates.values().filter_map(|gate| Some(gate.passage(tenure.epoch)?.breaches));
    found.fold(Breaches::default(), |sum, more| Breaches {
        unstamped: sum.unstamped + more.unstamped,
        repeated: sum.repeated + more.repeated,
        reordered: sum.reordered + more.reordered,
        moved: sum.moved + more.moved,
    })
}

/// The lane with only those of its declarations that it has kept, as far as a stop depends on them.
pub fn kept(tenure: &Tenure, gates: &BTreeMap<Partition, &GateState>) -> Lane {
    let (mut lane, breaches) = (tenure.lane.clone(), total(tenure, gates));
    if breaches.unstamped > 0 {
        lane.results.matching = Match::None;
    }
    if breaches.repeated > 0 {
        lane.results.per_input = PerInput::Many;
    }
    lane.results.same_partition &= breaches.moved == 0;
    lane
}

pub const KEYS: [&str; 4] = ["match", "per_input", "ordered", "same_partition"];

/// One for each of [`KEYS`].
pub fn breaches(tenure: &Tenure, gates: &BTreeMap<Partition, &GateState>) -> Vec<Breach> {
    let Breaches { unstamped, repeated, reordered, moved } = total(tenure, gates);
    let found = [
        (unstamped, "header", "with no stamp"),
        (repeated, "one", "for an input that had one already"),
        (reordered, "true", "after that of a later input"),
        (moved, "true", "to another partition"),
    ];
    let breach = |(key, (count, value, how)): (&'static str, (i64, &str, &str))| {
        let problem = (count > 0).then(|| {
            format!(
                "{} declares `{key}: {value}` but wrote {} {how}, which reached the sink. Mend its job, or change the \
                 declaration while the lane is idle",
                tenure.lane.name,
                words::count(count, "result")
            )
        });
        Breach { key, count, problem }
    };
    KEYS.into_iter().zip(found).map(breach).collect()
}
