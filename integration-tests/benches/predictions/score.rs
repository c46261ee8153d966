//! Scores predictions against what was seen from outside.

use std::time::Duration;

use integration_tests::measure;
use integration_tests::observed::{Observed, QUALITIES};

/// For each quality: the observer has a delay of its own, and polls for the end of a switch.
const SLACK_MS: [f64; 3] = [20.0, 120.0, 120.0];
/// A width is taken as a part of this at least.
const LEAST_MS: f64 = 50.0;

pub struct Score {
    pub kind: &'static str,
    pub quality: usize,
    inside: bool,
    error: f64,
    /// The range as a multiple of the value. It is 0 if it is no wider than the longer commit interval.
    width: f64,
    plain_width: f64,
}

impl Score {
    pub fn of(kind: &'static str, quality: usize, observed: &Observed, commit: Duration) -> Self {
        let (predicted, seen, slack) = (observed.predicted(quality), observed.ms[quality], SLACK_MS[quality]);
        let range = predicted.high - predicted.low;
        let plain_width = range / seen.max(LEAST_MS);
        Score {
            kind,
            quality,
            inside: (predicted.low - slack..=predicted.high + slack).contains(&seen),
            error: ((predicted.expected - seen).abs() - slack).max(0.0) / seen.max(slack),
            width: if range <= commit.as_secs_f64() * 1e3 { 0.0 } else { plain_width },
            plain_width,
        }
    }

    pub fn is_inside(&self) -> bool {
        self.inside
    }
}

pub fn print(scores: &[Score]) {
    println!("| | switches | inside the range | median error | median range | the same, beyond a commit interval |");
    println!("|---|---|---|---|---|---|");
    let mut kinds: Vec<_> = scores.iter().map(|score| Some(score.kind)).collect();
    kinds.dedup();
    for kind in [None].into_iter().chain(kinds) {
        for (quality, name) in QUALITIES.iter().enumerate() {
            let some: Vec<_> =
                scores.iter().filter(|s| s.quality == quality && kind.is_none_or(|k| k == s.kind)).collect();
            let median = |of: fn(&Score) -> f64| measure::median(some.iter().map(|score| of(score)));
            println!(
                "| {}, {} | {} | {:.0}% | {:.1}% | {:.2} | {:.2} |",
                kind.unwrap_or("all"),
                name.trim_end_matches("_ms"),
                some.len(),
                100.0 * some.iter().filter(|score| score.inside).count() as f64 / some.len() as f64,
                100.0 * median(|score| score.error),
                median(|score| score.plain_width),
                median(|score| score.width),
            );
        }
    }
}
