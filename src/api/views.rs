//! Pipelines and switches as the API shows them.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use serde::Serialize;

use crate::config::PipelineSettings;
use crate::model::{Hazard, Lane, Plan, Stage, Switch, SwitchState, Time};
use crate::switching::board::Board;

#[derive(Serialize)]
pub struct PipelineView {
    pub name: String,
    state: &'static str,
    source: String,
    sink: String,
    active: Option<String>,
    switch: Option<String>,
    pub problems: Vec<ProblemView>,
    pub lanes: BTreeMap<String, LaneView>,
}

#[derive(Serialize, PartialEq)]
pub struct ProblemView {
    detail: String,
}

#[derive(Serialize)]
pub struct LaneView {
    role: &'static str,
    /// In percent.
    pub share: u8,
    pub backlog: i64,
    pub in_flight: i64,
    revision: Option<String>,
}

#[derive(Serialize)]
pub struct SwitchView {
    pub id: String,
    from: String,
    to: String,
    from_revision: Option<String>,
    to_revision: Option<String>,
    variant: String,
    hazards: Vec<Hazard>,
    actor: String,
    reason: Option<String>,
    state: SwitchState,
    phase: Option<&'static str>,
    waiting_for: Option<String>,
    requested_at: String,
    finished_at: Option<String>,
    notes: Vec<String>,
    /// Only a hazardous variant can cause one, and none is offered.
    incidents: [(); 0],
}

/// `problems` are those that only this replica knows of.
pub fn pipeline(settings: &PipelineSettings, board: &Board, problems: Vec<String>, now: Time) -> PipelineView {
    let plan = board.plan().map(|plan| &**plan);
    let shared = board.present(now).flat_map(|(_, presence)| presence.problems.clone());
    let mut distinct = Vec::new();
    for problem in problems.into_iter().chain(board.unreadable()).chain(shared).map(|detail| ProblemView { detail }) {
        if !distinct.contains(&problem) {
            distinct.push(problem);
        }
    }
    // The file's own definitions come last and win, since a revision may change while a lane serves.
    let lanes =
        plan.into_iter().flat_map(Plan::lanes_in_use).chain(settings.lanes.iter().map(|settings| &settings.lane));
    PipelineView {
        name: settings.name.clone(),
        state: if plan.is_some() { "attached" } else { "pending" },
        source: settings.source.clone(),
        sink: settings.sink.clone(),
        active: plan.map(|plan| plan.active().name.clone()),
        switch: plan.and_then(Plan::unfinished).map(|switch| switch.id.clone()),
        problems: distinct,
        lanes: lanes.map(|definition| (definition.name.clone(), lane(definition, board, now))).collect(),
    }
}

fn lane(lane: &Lane, board: &Board, now: Time) -> LaneView {
    let role = board.plan().map_or("idle", |plan| role(plan, &lane.name));
    let active = board.plan().is_some_and(|plan| plan.active().name == lane.name);
    let (mut in_flight, mut unfed) = (0, 0);
    for ack in board.feeds(now).values() {
        let own = ack.lane(&lane.name);
        in_flight += own.map_or(0, |own| own.in_flight);
        unfed += own.map_or(0, |own| own.behind) + if matches!(role, "serving" | "warming") { ack.unread } else { 0 };
    }
    LaneView {
        role,
        share: if active { 100 } else { 0 },
        backlog: in_flight + unfed,
        in_flight,
        revision: lane.revision.clone(),
    }
}

fn role(plan: &Plan, name: &str) -> &'static str {
    let old = plan.serving.lane.name == name;
    match plan.attempt.as_ref().map(|attempt| (attempt.stage, attempt.new.lane.name == name)) {
        Some((Stage::Cut | Stage::Commit, _)) if old => "draining",
        Some((Stage::Commit, true)) => "serving",
        Some((Stage::Gather | Stage::Prepare | Stage::Cut, true)) => "warming",
        _ if old => "serving",
        _ => "idle",
    }
}

pub fn switch(switch: &Switch, plan: &Plan, board: &Board, now: Time) -> SwitchView {
    let attempt = plan.attempt.as_ref().filter(|_| plan.unfinished().is_some_and(|current| current.id == switch.id));
    let waiting_for = attempt.map(|attempt| {
        let notes =
            board.present(now).filter_map(|(_, presence)| Some((presence.sent_at, presence.waiting_for.as_ref()?)));
        match notes.filter(|(_, note)| note.epoch == attempt.new.epoch).max_by_key(|&(at, _)| at) {
            Some((_, note)) => note.text.clone(),
            None => "the coordinator has yet to take its next step".into(),
        }
    });
    // Later dates have no RFC 3339 form.
    let date = |time: Time| time.min(Time(253_402_300_799_000)).since(Time(0));
    let timestamp = |time| humantime::format_rfc3339_millis(UNIX_EPOCH + date(time)).to_string();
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
        phase: attempt.map(|attempt| attempt.phase().name()),
        waiting_for,
        requested_at: timestamp(switch.requested_at),
        finished_at: switch.finished_at.map(timestamp),
        notes,
        incidents: [],
    }
}
