//! A pipeline's recent traffic, as columns to draw.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::config::PipelineSettings;
use crate::model::Traffic;

/// What all replicas together have committed, second by second. A replica may lack the time before its own start.
#[derive(Serialize, ToSchema)]
#[schema(as = Traffic)]
pub struct TrafficView {
    /// The end of each second, in seconds since 1970, oldest first.
    times: Vec<i64>,
    lanes: BTreeMap<String, Columns>,
}

/// Each list has one entry for each of `times`.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = LaneTraffic)]
struct Columns {
    /// Inputs fed, with shadow copies and replays.
    inputs: Vec<i64>,
    /// Results that reached the sink.
    results: Vec<i64>,
    /// The age of the oldest of those, by its timestamp.
    latency_ms: Vec<Option<i64>>,
    backlog: Vec<i64>,
}

pub fn traffic(settings: &PipelineSettings, seconds: &[Traffic]) -> TrafficView {
    let columns = |lane: &String| {
        let mut columns = Columns::default();
        for second in seconds.iter().map(|second| second.lanes.iter().find(|own| own.lane == *lane)) {
            columns.inputs.push(second.map_or(0, |own| own.inputs));
            columns.results.push(second.map_or(0, |own| own.results));
            columns.latency_ms.push(second.and_then(|own| own.latency_ms));
            columns.backlog.push(second.map_or(0, |own| own.backlog));
        }
        (lane.clone(), columns)
    };
    TrafficView {
        times: seconds.iter().map(|second| second.until.0 / 1000).collect(),
        lanes: settings.lanes.iter().map(|settings| columns(&settings.lane.name)).collect(),
    }
}
