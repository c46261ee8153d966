//! Draws the sink's throughput in the terminal.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::Arrival;

const COLUMNS: usize = 64;
const ROWS: usize = 12;
const MARGIN: usize = 9;

/// The lines of a bar chart over time, with `marks` named below it. The `old` lane's bars are lighter.
pub fn draw(arrivals: &[Arrival], old: &str, marks: [(Instant, &str); 2]) -> Vec<String> {
    let (Some(first), Some(last)) = (arrivals.first(), arrivals.last()) else { return Vec::new() };
    let span = (last.at - first.at).as_secs_f64().max(0.001);
    let column = |at: Instant| (((at - first.at).as_secs_f64() / span * COLUMNS as f64) as usize).min(COLUMNS - 1);
    let mut rates = [(0.0, 0.0); COLUMNS];
    for arrival in arrivals {
        let (of_old, of_new) = &mut rates[column(arrival.at)];
        *(if arrival.lane == old { of_old } else { of_new }) += COLUMNS as f64 / span;
    }
    // The burst that clears a backlog would flatten all else, so the scale ends at twice the usual rate after it.
    let mut totals = rates.map(|(old, new)| old + new);
    totals.sort_by(f64::total_cmp);
    let top = ((totals[COLUMNS * 7 / 8] * 2.0 / 600.0).round().max(1.0)) * 600.0;
    let mut lines = Vec::new();
    for row in (1..=ROWS).rev() {
        let (level, middle) = (top * row as f64 / ROWS as f64, top * (row as f64 - 0.5) / ROWS as f64);
        let cell = |&(old, new): &(f64, f64)| match () {
            () if row == ROWS && old + new > top => '▲',
            () if old >= middle => '░',
            () if old + new >= middle => '█',
            () => ' ',
        };
        let label = if row % 3 == 0 { format!("{level:7.0} ┤") } else { format!("{:7} │", "") };
        lines.push(format!("{label}{}", rates.iter().map(cell).collect::<String>().trim_end()));
    }
    lines.push(format!("{:7} └{} {span:.0} s", 0, "─".repeat(COLUMNS)));
    lines.extend(marks.map(|(at, name)| format!("{:indent$}↑ {name}", "", indent = MARGIN + column(at))));
    let new = &last.lane;
    lines.push(format!("{:MARGIN$}░ {old}   █ {new}   ▲ above the scale, up to {:.0}", "", totals[COLUMNS - 1]));
    lines
}

/// The longest time in any partition from one lane's last result to the next lane's first.
pub fn gap(arrivals: &[Arrival]) -> Option<Duration> {
    let mut latest = HashMap::new();
    let gaps = arrivals.iter().filter_map(|arrival| {
        latest
            .insert(arrival.partition, arrival)
            .filter(|before| before.lane != arrival.lane)
            .map(|before| arrival.at - before.at)
    });
    gaps.max()
}
