//! A pipeline's recent traffic, second by second, added up over its replicas.

use std::collections::BTreeMap;

use crate::model::{LaneTraffic, MAX_LANES, Time, Traffic};

/// How far back it goes.
pub const SECONDS_KEPT: i64 = 900;
/// A second is shown once every replica has had this long to report it.
const SETTLING_MS: i64 = 1000;

#[derive(Default)]
pub struct Timeline {
    /// By the end of the second, in seconds since 1970.
    seconds: BTreeMap<i64, Vec<LaneTraffic>>,
}

fn second(time: Time) -> i64 {
    time.0.div_euclid(1000)
}

impl Timeline {
    /// A replica whose clock is far ahead must not fill the memory.
    pub fn covers(time: Time, now: Time) -> bool {
        second(time).abs_diff(second(now)) <= SECONDS_KEPT.unsigned_abs() + 1
    }

    pub fn add(&mut self, traffic: Traffic, now: Time) {
        if Self::covers(traffic.until, now) {
            let lanes = self.seconds.entry(second(traffic.until)).or_default();
            traffic.lanes.into_iter().take(MAX_LANES).for_each(|more| LaneTraffic::add(lanes, more));
            lanes.truncate(MAX_LANES);
        }
        while let Some(oldest) = self.seconds.first_entry().filter(|old| !Self::covers(Time(old.key() * 1000), now)) {
            oldest.remove();
        }
    }

    /// The latest `count` seconds that have settled, oldest first.
    pub fn latest(&self, count: i64, now: Time) -> Vec<Traffic> {
        let last = second(now.plus(-SETTLING_MS));
        let traffic = |second| Traffic {
            until: Time(second * 1000),
            lanes: self.seconds.get(&second).cloned().unwrap_or_default(),
        };
        (last + 1 - count.min(SECONDS_KEPT)..=last).map(traffic).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blue(until: i64, results: i64, latency_ms: Option<i64>, backlog: i64) -> Traffic {
        let lane = LaneTraffic { lane: "blue".into(), inputs: results + 1, results, latency_ms, backlog };
        Traffic { until: Time(until), lanes: vec![lane] }
    }

    #[test]
    fn counts_add_up_over_replicas_and_readings_do_not() {
        let (mut timeline, now) = (Timeline::default(), Time(11_200));
        for traffic in [blue(10_000, 3, Some(40), 7), blue(10_000, 4, None, 9), blue(11_000, 5, None, 0)] {
            timeline.add(traffic, now);
        }
        let sum = LaneTraffic { lane: "blue".into(), inputs: 9, results: 7, latency_ms: Some(40), backlog: 9 };
        let expected = [(9000, vec![]), (10_000, vec![sum])].map(|(ms, lanes)| Traffic { until: Time(ms), lanes });
        assert_eq!(timeline.latest(2, now), expected);
    }

    #[test]
    fn it_holds_what_it_shows_and_little_more_whatever_the_clocks_say() {
        let mut timeline = Timeline::default();
        for now in (0..3000).map(|second| second * 1000) {
            [now, now + 86_400_000, i64::MIN].into_iter().for_each(|at| timeline.add(blue(at, 1, None, 0), Time(now)));
        }
        assert!(timeline.seconds.len() <= 902);
        let shown = timeline.latest(i64::MAX, Time(2_999_000));
        assert_eq!(shown.iter().filter(|traffic| !traffic.lanes.is_empty()).count(), 900);
    }
}
