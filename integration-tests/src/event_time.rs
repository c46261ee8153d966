//! Inputs whose timestamps a test chooses, and the windows that come of them.

use std::sync::LazyLock;
use std::time::SystemTime;

use serde_json::Value;

use crate::{Message, Rig, eventually, kafka};

/// A whole hour that is at least two hours ago, from which tests count their milliseconds.
static ORIGIN: LazyLock<i64> =
    LazyLock::new(|| (SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 / 3600 - 2) * 3_600_000);

pub fn at(ms: i64) -> i64 {
    *ORIGIN + ms
}

pub fn value_of(message: &Message) -> Value {
    serde_json::from_slice(message.value.as_ref().unwrap()).unwrap()
}

impl Rig {
    /// Sends an input for this key at each of these times.
    pub fn send_key(&self, key: u64, times: impl IntoIterator<Item = i64>) {
        let input = |ms: i64| Message {
            timestamp: Some(at(ms)),
            ..laneswitch::testing::input(ms as u64 * 64 + key, self.partitions)
        };
        kafka::write(&self.named("source"), times.into_iter().map(input));
    }

    /// Waits for this many windows in the sink. Each is given as `KEY@END=COUNT LANE`.
    #[track_caller]
    pub fn await_windows(&self, count: usize) -> Vec<String> {
        let describe = |result: &Message| {
            let value = value_of(result);
            let (end, lane) = (value["end"].as_i64().unwrap() - at(0), value["lane"].as_str().unwrap());
            format!("{}@{end}={} {lane}", value["key"], value["count"])
        };
        kafka::await_records(&self.named("sink"), count).iter().map(describe).collect()
    }

    /// Waits until a lane's job has finished all that the source has.
    #[track_caller]
    pub fn await_idle(&self, lane: &str) {
        let ends: Vec<_> = kafka::ends(&self.named("source"));
        eventually(|| {
            let served = kafka::committed(&self.own_group("pre"), &self.named("source"));
            let fed = served.iter().map(|offset| offset.unwrap_or(0)).eq(ends.iter().copied());
            let inputs = kafka::read(&self.input_of(lane));
            let done = kafka::committed(&self.named(&format!("{lane}.job")), &self.input_of(lane));
            let finished = inputs.iter().all(|input| done[input.partition as usize] > Some(input.offset));
            (fed && finished).then_some(()).ok_or_else(|| format!("{lane} is not idle: {}", self.status()))
        });
    }
}
