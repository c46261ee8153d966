//! Invariants 1, 3 and 9 for windows: each reaches the sink once and whole, from the lane that owns it.

use std::collections::BTreeMap;

use super::referee::Reign;
use super::{Excuses, Referee, Verdict, require};
use crate::kafka::{Kafka, Record, Value};
use crate::model::{Hazard, Time};
use crate::scenario::{GRACE_MS, SINK, SOURCE};
use crate::switching::at;

pub fn once_and_whole(kafka: &Kafka, referee: &Referee, excuses: &Excuses) -> Verdict {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, _, result) in kafka.history(SINK) {
        if let (Value::Window { end, count }, Some((epoch, _))) = (result.value, result.passed) {
            found.entry((end, result.key)).or_default().push((epoch, count));
        }
    }
    let mut clocks = BTreeMap::new();
    for (partition, _, input) in kafka.history(SOURCE) {
        clocks.entry(partition).and_modify(|clock| *clock = input.timestamp.max(*clock)).or_insert(input.timestamp);
    }
    let closed = clocks.into_values().min().unwrap_or_default().plus(-GRACE_MS);
    let untils = referee.reigns.iter().skip(1).map(|next| next.tenure.after).chain([closed]);
    for (Reign { tenure, abandoned_at, .. }, until) in referee.reigns.iter().zip(untils) {
        let Some(shape) = &tenure.lane.windows else { continue };
        let mut windows: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (_, _, input) in kafka.history(SOURCE) {
            let starts = (0..).map(|back| (input.timestamp.0 / shape.slide_ms - back) * shape.slide_ms);
            let ends = starts.map(|start| Time(start + shape.size_ms)).take_while(|&end| end > input.timestamp);
            for end in ends.filter(|&end| end > tenure.after && end <= until) {
                windows.entry((end, input.key)).or_default().push(input);
            }
        }
        for ((Time(end), key), inputs) in windows {
            let (due, passed) =
                ((tenure.epoch, inputs.len() as i64), found.remove(&(Time(end), key)).unwrap_or_default());
            // An incident cannot name offsets that are yet to be written. The note on the last window end stands for them.
            let unborn = |&Record { input: (p, offset), .. }: &Record| {
                at(abandoned_at, p).is_some_and(|stable| offset >= stable)
            };
            let reported = |input: &&Record| excuses.cover(Hazard::Loss, input.input) || unborn(input);
            let (lost, inputs) =
                (inputs.iter().all(reported), inputs.iter().map(|input| input.input).collect::<Vec<_>>());
            require!(
                1,
                passed == [due] || (passed.is_empty() && lost),
                "window {end} of key {key} is {passed:?}, and not {due:?} from {inputs:?}"
            );
        }
    }
    require!(1, found.is_empty(), "the sink has windows that no lane owns: {found:?}");
    Ok(())
}
