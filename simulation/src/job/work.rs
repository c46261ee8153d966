//! What a task makes of its inputs, and the state that this leaves.

use std::collections::BTreeMap;

use crate::kafka::{Record, Value};
use crate::model::{Partition, Time};
use crate::scenario::{GRACE_MS, KEYS, Scenario};

#[derive(Clone, Copy)]
pub enum Work {
    /// Passes records on by their key.
    Relay,
    Map,
    Count,
    /// Counts each key in windows, by the clock of its slowest partition.
    Windows {
        size_ms: i64,
        slide_ms: i64,
    },
}

#[derive(Clone, Default)]
pub struct State {
    counts: [i64; KEYS as usize],
    clocks: BTreeMap<Partition, Time>,
    /// Windows up to here are closed.
    watermark: Time,
    /// By end and key: the count, and one of its inputs.
    windows: BTreeMap<(Time, u8), (i64, Record)>,
}

impl State {
    pub fn take(&mut self, work: Work, scenario: &Scenario, input: Record, results: &mut Vec<Record>) {
        let result = |value| Record { value, ..input };
        match work {
            Work::Relay => results.push(input),
            Work::Map => results.extend((0..scenario.results_for(input.key)).map(Value::Copy).map(result)),
            Work::Count => {
                self.counts[usize::from(input.key)] += 1;
                results.push(result(Value::Count(self.counts[usize::from(input.key)])));
            }
            Work::Windows { size_ms, slide_ms } => {
                let first = (input.timestamp.0 / slide_ms + 1) * slide_ms;
                let ends = (first..first + size_ms).step_by(slide_ms as usize).map(Time);
                for end in ends.filter(|&end| end > self.watermark) {
                    self.windows.entry((end, input.key)).or_insert((0, input)).0 += 1;
                }
                let clock = self.clocks.entry(input.input.0).or_default();
                *clock = input.timestamp.max(*clock);
            }
        }
    }

    /// Closes the windows that are due.
    pub fn fire_timers(&mut self, partitions: i32, results: &mut Vec<Record>) {
        let slowest = self.clocks.values().min().filter(|_| self.clocks.len() == partitions as usize);
        self.watermark = slowest.map_or(self.watermark, |clock| clock.plus(-GRACE_MS));
        while let Some(window) = self.windows.first_entry().filter(|window| window.key().0 <= self.watermark) {
            let ((end, _), (count, input)) = window.remove_entry();
            results.push(Record { value: Value::Window { end, count }, timestamp: end.plus(-1), ..input });
        }
    }
}
