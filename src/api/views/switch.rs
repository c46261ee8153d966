//! A switch, with what it cost and what it may have harmed.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{RangeView, range, timestamp};
use crate::model::{Hazard, Incident, Measured, Phase, Plan, Switch, SwitchState, Time};
use crate::switching::board::Board;

#[derive(Serialize)]
pub struct SwitchView {
    id: String,
    from: String,
    to: String,
    from_revision: Option<String>,
    to_revision: Option<String>,
    variant: String,
    hazards: Vec<Hazard>,
    actor: String,
    reason: Option<String>,
    state: SwitchState,
    phase: Option<Phase>,
    waiting_for: Option<String>,
    requested_at: String,
    finished_at: Option<String>,
    notes: Vec<String>,
    measured: Option<MeasuredView>,
    incidents: Vec<IncidentView>,
}

#[derive(Serialize)]
struct MeasuredView {
    gap_ms: Option<i64>,
    switching_ms: Option<i64>,
    disturbance_ms: Option<i64>,
    phases_ms: BTreeMap<Phase, i64>,
    settled: bool,
}

#[derive(Serialize)]
struct IncidentView {
    hazard: Hazard,
    #[serde(flatten)]
    range: RangeView,
}

pub fn switch(switch: &Switch, plan: &Plan, board: &Board, now: Time) -> SwitchView {
    let unfinished = plan.unfinished().is_some_and(|current| current.id == switch.id);
    let waiting_for = unfinished.then(|| {
        let said = board.note(now, plan.epoch, |presence| &presence.waiting_for);
        said.unwrap_or("the coordinator has yet to report").into()
    });
    let Measured { gap_ms, switching_ms, disturbance_ms, settled, .. } = switch.measured;
    let planned = switch.variant.phases();
    let spent = |phase| Some((phase, switch.measured.spent(phase).or(planned.contains(&phase).then_some(0))?));
    let phases_ms = Phase::ALL.into_iter().filter_map(spent).collect();
    let incident = |found: &Incident| IncidentView {
        hazard: found.hazard,
        range: range(found.topic.as_ref().unwrap_or(&plan.source.topic), found.range),
    };
    let Switch { id, from, to, from_revision, to_revision, hazards, actor, reason, state, notes, .. } = switch.clone();
    SwitchView {
        id,
        from,
        to,
        from_revision,
        to_revision,
        variant: switch.variant.to_string(),
        hazards,
        actor,
        reason,
        state,
        phase: plan.phase().filter(|_| unfinished),
        waiting_for,
        requested_at: timestamp(switch.requested_at),
        finished_at: switch.finished_at.map(timestamp),
        notes,
        measured: (!unfinished).then_some(MeasuredView { gap_ms, switching_ms, disturbance_ms, phases_ms, settled }),
        incidents: switch.incidents.iter().map(incident).collect(),
    }
}
