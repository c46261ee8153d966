//! A pipeline and its lanes.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::config::PipelineSettings;
use crate::model::{Lane, Pace, Plan, Replay, Stage, Switch, SwitchState, Time};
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

/// `problems` are those that only this replica knows of.
pub fn pipeline(settings: &PipelineSettings, board: &Board, problems: Vec<String>, now: Time) -> PipelineView {
    let plan = board.plan().map(|plan| &**plan);
    let shared = board.present(now).flat_map(|(_, presence)| presence.problems.clone());
    let stalled = plan.and_then(|plan| board.note(now, plan.serving.epoch, |presence| &presence.stalled));
    let shared =
        shared.chain(stalled.map(|how| format!("{how}. Check that its job runs, or fail over to another lane")));
    let stuck = plan.and_then(Plan::unfinished).filter(|switch| switch.state == SwitchState::Stuck);
    let shared = shared.chain(stuck.map(|Switch { id, .. }| {
        format!("switch {id} is stuck. Remove the cause in its notes, or ask for a switch with `supersede`")
    }));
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
        active: plan.map(|plan| plan.serving.lane.name.clone()),
        switch: plan.and_then(Plan::unfinished).map(|switch| switch.id.clone()),
        problems: distinct,
        lanes: lanes.map(|definition| (definition.name.clone(), lane(definition, board, now))).collect(),
    }
}

fn lane(lane: &Lane, board: &Board, now: Time) -> LaneView {
    let role = board.plan().map_or("idle", |plan| role(plan, lane));
    let active = board.plan().is_some_and(|plan| plan.serving.lane.name == lane.name);
    let (mut in_flight, mut unfed) = (0, 0);
    for ack in board.feeds(now).values() {
        let own = ack.lane(&lane.name);
        let replays = board.plan().filter(|_| active).into_iter().flat_map(|plan| &plan.replays);
        let rest = |replay: &Replay| Some(replay.range(ack.partition)?.to - ack.replay(replay.number)?.next);
        unfed += replays.filter(|replay| replay.pace != Pace::Tally).filter_map(rest).sum::<i64>();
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

fn role(plan: &Plan, Lane { name, input, .. }: &Lane) -> &'static str {
    let stage = |named: bool| plan.stage().filter(|_| named);
    let (serving, new) = (plan.serving.lane.name == *name, plan.attempt.iter().any(|a| a.new.lane.name == *name));
    match (stage(serving), stage(new)) {
        (Some(Stage::Cut), _) if plan.serving.lane.windows.is_none() => "draining",
        _ if serving => "serving",
        _ if plan.is_open(name) => "draining",
        (_, Some(Stage::Gather | Stage::Prepare | Stage::Cut)) => "warming",
        _ if plan.hand_overs().any(|replay| replay.topic == *input) => "draining",
        _ => "idle",
    }
}
