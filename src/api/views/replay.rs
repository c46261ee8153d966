//! A replay that was asked for.

use serde::Serialize;
use utoipa::ToSchema;

use super::{RangeView, Timestamp, names, range, timestamp};
use crate::model::{Hazard, Plan, ReplayReport, SwitchState, Time};
use crate::switching::board::Board;

/// Ranges of the source that are fed to the serving lane again.
#[derive(Serialize, ToSchema)]
#[schema(as = Replay)]
pub struct ReplayView {
    id: String,
    #[schema(value_type = names::State)]
    state: SwitchState,
    ranges: Vec<RangeView>,
    #[schema(value_type = Vec<names::Hazard>)]
    hazards: Vec<Hazard>,
    actor: String,
    #[schema(required)]
    reason: Option<String>,
    /// Fed so far.
    inputs: i64,
    requested_at: Timestamp,
    #[schema(required)]
    finished_at: Option<Timestamp>,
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
