//! Reads a lane: its topics, its state and what its results reveal.

use std::time::Duration;

use super::section::Section;
use super::{LaneSettings, autopilot, topics, values};
use crate::model::{Aggregate, Lane, Match, PerInput, Results, Time, Windows, bundle};

const SHORTEST: Duration = Duration::from_millis(1);
/// Ten years.
const LONGEST: Duration = Duration::from_secs(315_576_000);

#[derive(Clone, Copy)]
enum Kind {
    Aggregate,
    Window,
}

pub fn lane(pipeline: &str, [source, sink]: [&str; 2], name: &str, mut section: Section) -> LaneSettings {
    let input = topics::of_lane(&mut section, "input", &format!("{pipeline}.{name}.in"), ("source", source));
    let mut lane = Lane {
        name: name.into(),
        group: section.get("group", values::label).unwrap_or_default(),
        direct: input == source,
        input,
        output: topics::of_lane(&mut section, "output", &format!("{pipeline}.{name}.out"), ("sink", sink)),
        revision: section.get("revision", values::label),
        side_effects: section.get_or_default("side_effects", values::boolean),
        results: Results::default(),
        aggregate: None,
        windows: None,
    };
    let by_key = state(&mut lane, section.section("state"));
    results(&mut lane, by_key, section.section("results"));
    // Among several topics, a partition's number depends on their order too.
    lane.results.same_partition &= bundle::width(source) == 1 && bundle::width(sink) == 1;
    if lane.direct && lane.windows.is_none() {
        section.complain(
            "input",
            "is the source, which makes the lane direct. Nothing can stop such a job's input at a cut, so it needs \
             `state.kind: window`. Declare that, or give the lane a topic of its own",
        );
    }
    if lane.side_effects && lane.has_state() {
        section
            .complain("side_effects", "cannot go with `state`, which is built from inputs that another lane has had");
    }
    let max_in_flight = section.get_or_default("max_in_flight", |text| values::number(text, 1..=1_000_000_000_000));
    let max_skew = section.get("max_skew", |text| values::duration(text, SHORTEST..=LONGEST));
    if max_skew.is_some() && !lane.continues() {
        section.complain("max_skew", "is only for a lane that has `state` and is not direct. Remove it");
    }
    let keep_warm = section.get_or_default("keep_warm", |text| values::duration(text, Duration::ZERO..=LONGEST));
    if lane.side_effects && !keep_warm.is_zero() {
        section
            .complain("keep_warm", "cannot go with `side_effects`, since it feeds inputs that another lane gets too");
    }
    let economy = autopilot::economy(&mut section, lane.has_state());
    section.close();
    LaneSettings { lane, max_in_flight, max_skew, keep_warm, economy }
}

fn millis(text: &str, least: Duration) -> Result<i64, String> {
    values::duration(text, least..=LONGEST).map(Time::millis)
}

/// Says whether it is kept by key.
fn state(lane: &mut Lane, mut section: Section) -> bool {
    if section.keys().is_empty() {
        return false;
    }
    let mut by_key = false;
    let kinds = [("aggregate", Kind::Aggregate), ("window", Kind::Window)];
    match section.get("kind", |text| values::choice(text, &kinds)) {
        Some(Kind::Aggregate) => {
            let history = |text: &str| match text {
                "all" => Ok(None),
                _ => millis(text, SHORTEST).map(Some).map_err(|why| format!("{why}, or `all`")),
            };
            lane.aggregate = Some(Aggregate { history_ms: section.get("history", history).flatten() });
            by_key = section.get_or_default("by_key", values::boolean);
        }
        Some(Kind::Window) => {
            let size = section.get("size", |text| millis(text, SHORTEST));
            let slide = section.get("slide", |text| millis(text, SHORTEST));
            if size.is_some() && slide > size {
                section.complain("slide", "is longer than `size`, which leaves gaps between windows. Shorten it");
            }
            let (size_ms, end) = (size.unwrap_or(1), String::new());
            let grace_ms = section.get_or_default("grace", |text| millis(text, Duration::ZERO));
            lane.windows = Some(Windows { size_ms, slide_ms: slide.unwrap_or(size_ms), grace_ms, end });
        }
        None => ["history", "by_key", "size", "slide", "grace"].into_iter().for_each(|key| section.tolerate(key)),
    }
    section.close();
    by_key
}

fn results(lane: &mut Lane, by_key: bool, mut section: Section) {
    let matches = [("none", Match::None), ("header", Match::Header), ("window", Match::Window)];
    let counts = [("one", PerInput::One), ("many", PerInput::Many)];
    let matching = section.get_or_default("match", |text| values::choice(text, &matches));
    if by_key && matching != Match::Header {
        section.complain(
            "match",
            "must be `header` with `state.by_key`, since only stamps tell a history's results from live ones",
        );
    }
    lane.results = Results {
        // An aggregate's stamps are of use only where it shares the partitions.
        matching: match lane.aggregate {
            Some(_) if by_key => Match::Header,
            Some(_) => Match::None,
            None => matching,
        },
        per_input: section.get_or_default("per_input", |text| values::choice(text, &counts)),
        ordered: section.get_or_default("ordered", values::boolean),
        same_partition: section.get_or_default("same_partition", values::boolean),
    };
    let end = section.get("window_end", window_end);
    match (&mut lane.windows, matching == Match::Window) {
        (Some(windows), true) => {
            section.require("window_end", "a JSON pointer such as /end, or `timestamp`, or `key`");
            windows.end = end.unwrap_or_default();
        }
        (Some(_), false) => section.complain(
            "match",
            "must be `window` for a lane with `state.kind: window`. If its job writes running updates for a window, \
             declare `state.kind: aggregate` instead",
        ),
        (None, true) => {
            section.complain("match", "can be `window` only with `state.kind: window`. Declare the windows")
        }
        (None, false) if end.is_some() => section.complain("window_end", "is only for `match: window`. Remove it"),
        (None, false) => {}
    }
    section.close();
}

fn window_end(text: &str) -> Result<String, String> {
    let escapes_are_whole = text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    let pointer = text.starts_with('/') && escapes_are_whole && values::label(text).is_ok();
    (pointer || ["timestamp", "key"].contains(&text))
        .then(|| text.into())
        .ok_or("must be `timestamp`, `key`, or a JSON pointer of up to 255 bytes, such as /end".into())
}
