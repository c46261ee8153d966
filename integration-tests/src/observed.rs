//! What a switch cost, as a client and a reader of the sink see it, beside what was predicted.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use laneswitch::testing::{Arrival, Tap};
use serde_json::Value;

use crate::{Rig, until};

pub const QUALITIES: [&str; 3] = ["gap_ms", "switching_ms", "disturbance_ms"];
/// Results have been on time again for this long when the disturbance counts as over.
const STEADY: Duration = Duration::from_millis(100);

pub struct Observed {
    /// As it stands once its figures have settled.
    pub report: Value,
    /// In the order of [`QUALITIES`].
    pub ms: [f64; 3],
    /// Only laneswitch can say when the switch point was.
    pub cut: Instant,
}

pub struct Predicted {
    pub low: f64,
    pub expected: f64,
    pub high: f64,
}

impl Observed {
    /// Makes a switch. `calm` is how long to watch the new lane afterwards, for the usual age of its results.
    pub fn switch(rig: &Rig, tap: &Tap, request: &Value, calm: Duration) -> Self {
        let (began, to) = (Instant::now(), request["to"].as_str().unwrap());
        let report = rig.switch(request.clone());
        let completed = Instant::now();
        let report = rig.await_settled(&report);
        let is_new = |arrival: &Arrival| arrival.lane == to && arrival.at >= began;
        until("the new lane delivers nothing", || tap.latest().is_some_and(|arrival| is_new(&arrival)));
        let settled = Instant::now();
        until("the new lane has stopped", || tap.latest().is_some_and(|arrival| arrival.at > settled + calm));
        // The rest of that burst.
        sleep(Duration::from_millis(30));

        let arrivals = tap.arrivals();
        let new: Vec<_> = arrivals.iter().filter(|arrival| is_new(arrival)).collect();
        let last_old: BTreeMap<_, _> = arrivals.iter().filter(|a| a.lane != to).map(|a| (a.partition, a.at)).collect();
        let first_new: BTreeMap<_, _> = new.iter().rev().map(|arrival| (arrival.partition, arrival.at)).collect();
        let gap = first_new.iter().filter_map(|(partition, &first)| Some(first - *last_old.get(partition)?)).max();
        let cut = began + Duration::from_millis(report["measured"]["phases_ms"]["determination"].as_u64().unwrap());
        let disturbed = caught_up(&new, completed, settled).max(last_old.into_values().max().unwrap());
        let ms = [gap.unwrap(), completed.max(new[0].at) - began, disturbed - cut].map(|time| time.as_secs_f64() * 1e3);
        Observed { report, ms, cut }
    }

    /// A wait that was predicted to have no end is infinite.
    pub fn predicted(&self, quality: usize) -> Predicted {
        let bounds = &self.report["predicted"][QUALITIES[quality]];
        assert!(bounds.is_object(), "{}", self.report);
        let [low, expected, high] =
            ["low", "expected", "high"].map(|key| bounds[key].as_f64().unwrap_or(f64::INFINITY));
        Predicted { low, expected, high }
    }
}

/// When the last result came that was older than any after `settled`, beyond a margin. A transfer's come behind fresh
/// ones, so a steady spell counts only after `completed`.
fn caught_up(new: &[&Arrival], completed: Instant, settled: Instant) -> Instant {
    let usual = new.iter().filter(|arrival| arrival.at > settled).map(|arrival| arrival.age).max().unwrap();
    let mut last = new[0].at;
    for arrival in new {
        if arrival.age > usual + usual / 10 + Duration::from_millis(20) {
            last = arrival.at;
        } else if arrival.at > last.max(completed) + STEADY {
            break;
        }
    }
    last
}
