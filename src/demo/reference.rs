//! What one uninterrupted job would write. Counts and windows are worked out from the whole source, without the
//! sample job's code, so they hold for any engine's job too.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use serde_json::Value;

use super::load::id_and_key;
use super::{Clock, Job, Work};
use crate::kafka::plain::Message;

/// A result that the sink may have.
pub struct Expected<'a> {
    pub identity: String,
    /// The input behind it, or the first of them.
    pub input: &'a Message,
    /// Results are in order among those that share this.
    pub series: String,
    /// What its `count` may be, if it has one.
    pub counts: Option<RangeInclusive<u64>>,
    /// Otherwise it may be absent.
    pub due: bool,
}

impl Expected<'_> {
    pub fn allows(&self, value: &Value) -> bool {
        self.counts.as_ref().is_none_or(|counts| value["count"].as_u64().is_some_and(|count| counts.contains(&count)))
    }
}

/// Null unless it is JSON.
pub fn value_of(message: &Message) -> Value {
    serde_json::from_slice(message.value.as_deref().unwrap_or_default()).unwrap_or_default()
}

/// What must be the same whichever lane wrote a result, apart from its `count`.
pub fn identity(job: &Job, result: &Message) -> String {
    let mut value = value_of(result);
    match job.work {
        Work::Map if job.judged_by_value => format!("{} {} {}", value["id"], value["copy"], value["score"]),
        Work::Map => {
            value.as_object_mut().and_then(|fields| fields.remove("lane"));
            format!("{:?} {:?} {value}", result.key, result.timestamp)
        }
        Work::Count => format!("{} {}", value["key"], value["id"]),
        Work::Window { .. } => format!("{} {}", value["key"], value["end"]),
    }
}

/// Each series is in the order in which it must reach the sink.
pub fn expected<'a>(job: &Job, source: &'a [Message], sink: &[Message]) -> Vec<Expected<'a>> {
    match job.work {
        Work::Map => maps(job, source),
        Work::Count => counts(source, sink),
        Work::Window { size_ms, slide_ms, grace_ms, clock } => windows(source, size_ms, slide_ms, grace_ms, clock),
    }
}

fn maps<'a>(job: &Job, source: &'a [Message]) -> Vec<Expected<'a>> {
    let results =
        source.iter().flat_map(|input| job.results(input, "", 1).into_iter().map(move |result| (input, result)));
    let expect = |(input, result): (&'a Message, Message)| {
        let (identity, series) = (identity(job, &result), format!("{:?}", input.key));
        Expected { identity, input, series, counts: None, due: true }
    };
    results.map(expect).collect()
}

/// A job may interleave partitions as it likes, so the sink's counts choose the interleaving. They cannot change the
/// order within a partition.
fn counts<'a>(source: &'a [Message], sink: &[Message]) -> Vec<Expected<'a>> {
    let claim = |value: Value| Some((value["id"].as_u64()?, value["count"].as_u64()?));
    let claims: HashMap<_, _> = sink.iter().rev().map(value_of).filter_map(claim).collect();
    let (mut places, mut inputs) = (HashMap::new(), Vec::new());
    for (input, (id, key)) in source.iter().filter_map(|input| Some((input, id_and_key(input)?))) {
        let place = places.entry((key, input.partition)).or_insert(0);
        *place = claims.get(&id).copied().unwrap_or_default().max(*place);
        inputs.push((key, *place, id, input));
    }
    inputs.sort_by_key(|&(key, place, ..)| (key, place));
    let numbered = inputs.chunk_by(|a, b| a.0 == b.0).flat_map(|of_key| of_key.iter().zip(1..));
    let expect = |(&(key, _, id, input), count): (&(u64, u64, u64, &'a Message), u64)| {
        let (identity, series) = (format!("{key} {id}"), key.to_string());
        Expected { identity, input, series, counts: Some(count..=count), due: true }
    };
    numbered.map(expect).collect()
}

/// An input that is on time in its own partition must count, whatever the clock: to drop it because another partition
/// ran ahead is harm. A window is due once every partition that has input has reached its end and grace.
fn windows(source: &[Message], size_ms: i64, slide_ms: i64, grace_ms: i64, clock: Clock) -> Vec<Expected<'_>> {
    // A late input counts if another partition happens to be holding the clock back.
    let lenient = clock == Clock::Slowest && source.iter().any(|input| input.partition != source[0].partition);
    let (mut latest, mut windows) = (HashMap::new(), BTreeMap::new());
    for (input, (_, key)) in source.iter().filter_map(|input| Some((input, id_and_key(input)?))) {
        let time = input.timestamp.unwrap_or_default();
        let reached = latest.entry(input.partition).or_insert(time);
        *reached = time.max(*reached);
        for slides in (time - size_ms).div_euclid(slide_ms) + 1..=time.div_euclid(slide_ms) {
            let end = slides * slide_ms + size_ms;
            let on_time = *reached < end + grace_ms;
            let (_, least, most) = windows.entry((key, end)).or_insert((input, 0, 0));
            *least += u64::from(on_time);
            *most += u64::from(on_time || lenient);
        }
    }
    let reached = latest.into_values().min().unwrap_or_default();
    let mut expected = Vec::new();
    for ((key, end), (input, least, most)) in windows {
        let (identity, due) = (format!("{key} {end}"), least > 0 && end + grace_ms <= reached);
        expected.push(Expected { identity, input, series: key.to_string(), counts: Some(least.max(1)..=most), due });
    }
    expected
}
