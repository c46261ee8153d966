//! The silences in each partition of a sink, as a reader of it sees them.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use laneswitch::testing::{Arrival, Tap};

use crate::until;

pub struct Pause {
    from: Instant,
    to: Instant,
    /// Whether the results before and after it are from different lanes.
    pub changes_lane: bool,
}

pub fn of(arrivals: &[Arrival]) -> Vec<Pause> {
    let mut latest = HashMap::new();
    let pairs = arrivals.iter().filter_map(|next| Some((latest.insert(next.partition, next)?, next)));
    pairs.map(|(last, next)| Pause { from: last.at, to: next.at, changes_lane: last.lane != next.lane }).collect()
}

/// Among those that overlap the spell.
pub fn longest<'a>(pauses: impl IntoIterator<Item = &'a Pause>, spell: &Range<Instant>) -> Duration {
    let overlapping = pauses.into_iter().filter(|pause| pause.from < spell.end && pause.to > spell.start);
    overlapping.map(|pause| pause.to - pause.from).max().expect("a pause should overlap the spell")
}

/// The longest from `began` until now. It waits for those that are under way to end.
pub fn longest_since(tap: &Tap, partitions: i32, began: Instant) -> Duration {
    let ended = Instant::now();
    until("a sink partition gets no more results", || {
        std::thread::sleep(Duration::from_millis(100));
        let arrivals = tap.arrivals();
        let since = || arrivals.iter().rev().take_while(|arrival| arrival.at > ended);
        (0..partitions).all(|partition| since().any(|arrival| arrival.partition == partition))
    });
    longest(&of(&tap.arrivals()), &(began..ended))
}
