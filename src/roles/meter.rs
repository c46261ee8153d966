//! Tells the other replicas once a second what this one has committed, so that any can chart the whole pipeline.

use std::sync::Mutex;

use super::pipeline::Pipeline;
use crate::model::{LaneTraffic, Time, Traffic};
use crate::switching::status;
use crate::sync::{self, lock};

/// What has been committed in this second.
#[derive(Default)]
pub struct Meter(Mutex<Vec<LaneTraffic>>);

impl Meter {
    pub fn add(&self, more: LaneTraffic) {
        if more.inputs > 0 || more.results > 0 || more.backlog > 0 {
            LaneTraffic::add(&mut lock(&self.0), more);
        }
    }
}

pub fn run(pipeline: &Pipeline) {
    loop {
        let now = sync::now();
        let until = now.plus(1000 - now.0.rem_euclid(1000));
        if pipeline.stop.wait(until.since(now)) {
            return;
        }
        report(pipeline, until);
    }
}

/// A second in which nothing happened needs no record.
pub fn report(pipeline: &Pipeline, until: Time) {
    let (shared, meter) = (&pipeline.shared, &pipeline.meter);
    let board = shared.control.board(&pipeline.name);
    for lane in pipeline.settings().lanes.iter().map(|settings| &settings.lane) {
        let backlog = status::of_lane(lane, &board, sync::now()).backlog;
        meter.add(LaneTraffic { lane: lane.name.clone(), backlog, ..LaneTraffic::default() });
    }
    let traffic = Traffic { until, lanes: std::mem::take(&mut lock(&meter.0)) };
    if !traffic.lanes.is_empty()
        && let Err(error) = shared.control.report_traffic(&pipeline.name, &shared.replica, &traffic)
    {
        // The presence fails in the same way, and that is a warning.
        tracing::debug!("{error}");
    }
}
