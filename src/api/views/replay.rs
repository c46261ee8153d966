//! A replay that was asked for.

use serde::Serialize;

use super::{RangeView, range, timestamp};
use crate::model::{Hazard, Plan, ReplayReport, SwitchState, Time};
use crate::switching::board::Board;

#[derive(Serialize)]
pub struct ReplayView {
    id: String,
    state: SwitchState,
    ranges: Vec<RangeView>,
    hazards: Vec<Hazard>,
    actor: String,
    reason: Option<String>,
    /// Fed so far.
    inputs: i64,
    requested_at: String,
    finished_at: Option<String>,
    notes: Vec<String>,
}

pub fn replay(report: &ReplayReport, plan: &Plan, board: &Board, now: Time) -> ReplayView {
    let pending = plan.replays.iter().find(|replay| replay.cause == report.id);
    let fed = |number| board.feeds(now).values().filter_map(|ack| Some(ack.replay(number)?.count)).sum();
    ReplayView {
        id: report.id.clone(),
        state: match (pending, &report.failure) {
            (Some(_), _) => SwitchState::Running,
            (None, None) => SwitchState::Completed,
            (None, Some(_)) => SwitchState::Aborted,
        },
        ranges: report.ranges.iter().map(|&offsets| range(&plan.source.topic, offsets)).collect(),
        hazards: report.hazards.clone(),
        actor: report.actor.clone(),
        reason: report.reason.clone(),
        inputs: pending.map_or(report.inputs, |replay| fed(replay.number)),
        requested_at: timestamp(report.requested_at),
        finished_at: report.finished_at.map(timestamp),
        notes: report.failure.iter().map(|why| format!("aborted because {why}")).collect(),
    }
}
