//! What one replica committed for one pipeline in one second. It is only shown, and no decision rests on it.

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// The end of the second.
    pub until: Time,
    /// Only those with anything to show.
    pub lanes: Vec<LaneTraffic>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneTraffic {
    pub lane: String,
    /// Fed to the lane, as any kind of copy.
    pub inputs: i64,
    /// Those that reached the sink.
    pub results: i64,
    /// The age of the oldest of them, by its timestamp.
    pub latency_ms: Option<i64>,
    /// That of all replicas together, as this one saw it.
    pub backlog: i64,
}

impl LaneTraffic {
    /// Adds `more` to the entry for its lane.
    pub fn add(lanes: &mut Vec<LaneTraffic>, more: LaneTraffic) {
        let Some(known) = lanes.iter_mut().find(|known| known.lane == more.lane) else { return lanes.push(more) };
        known.inputs = known.inputs.saturating_add(more.inputs);
        known.results = known.results.saturating_add(more.results);
        known.latency_ms = known.latency_ms.max(more.latency_ms);
        known.backlog = known.backlog.max(more.backlog);
    }
}
