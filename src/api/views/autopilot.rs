//! The autopilot: its decisions, and what it knows.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::shedding::{SheddingView, shedding};
use super::{Timestamp, names, timestamp};
use crate::config::PipelineSettings;
use crate::model::{Decision, Evidence, Pause, Standing, Tuning};
use crate::switching::board::Board;

/// Rates are in source offsets a second.
#[derive(Serialize, ToSchema)]
#[schema(as = Autopilot)]
pub struct AutopilotView {
    #[schema(value_type = names::AutopilotMode)]
    mode: &'static str,
    paused: bool,
    #[schema(required)]
    pause: Option<PauseView>,
    #[schema(required)]
    max_delay_ms: Option<i64>,
    /// What it thinks now. That is among the `decisions` only if it has a `number`.
    #[schema(required)]
    latest: Option<DecisionView>,
    /// Up to 100, newest first.
    decisions: Vec<DecisionView>,
    /// How long it has watched, and for how much of that the delay was above the target.
    watched_ms: i64,
    outside_target_ms: i64,
    /// What all lanes have cost meanwhile.
    cost: f64,
    /// The capacity that would hold the target.
    wanted_capacity: f64,
    lanes: BTreeMap<String, StandingView>,
    /// The settings that take the place of the file's just now.
    #[schema(required)]
    tuning: Option<TuningView>,
    /// The latest search's, oldest first.
    trials: Vec<TrialView>,
    /// The latest 100, newest first.
    sheddings: Vec<SheddingView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Pause)]
struct PauseView {
    at: Timestamp,
    actor: String,
    reason: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Decision)]
struct DecisionView {
    #[schema(required)]
    number: Option<i64>,
    at: Timestamp,
    #[schema(value_type = names::Policy)]
    policy: &'static str,
    #[schema(value_type = names::Outcome)]
    outcome: &'static str,
    /// Null for a decision not to act.
    #[schema(required)]
    action: Option<String>,
    reason: String,
    expected: String,
    evidence: EvidenceView,
    /// The id of the switch that it began or changed.
    #[schema(required)]
    switch: Option<String>,
    #[schema(required)]
    failure: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Evidence)]
struct EvidenceView {
    /// The one that served.
    lane: String,
    input_rate: f64,
    /// For the time by which a switch could have helped.
    forecast_rate: f64,
    /// Null until the lane has had a queue.
    #[schema(required)]
    capacity: Option<f64>,
    backlog: i64,
    /// The age of the oldest unfinished input.
    delay_ms: i64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Standing)]
struct StandingView {
    /// For one instance, as last measured.
    #[schema(required)]
    capacity: Option<f64>,
    /// The file's, which holds until then.
    #[schema(required)]
    declared_capacity: Option<f64>,
    /// What its hook was last asked for.
    #[schema(required)]
    instances: Option<i32>,
    wanted_instances: i32,
    cost: f64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Tuning)]
struct TuningView {
    read_bytes: i64,
    batch_bytes: i64,
    commit_ms: i64,
    /// The one that `max_in_flight` is for.
    lane: String,
    max_in_flight: i64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Trial)]
struct TrialView {
    settings: TuningView,
    #[schema(required)]
    instances: Option<i32>,
    rate: f64,
    kept: bool,
}

pub fn mode(settings: &PipelineSettings) -> &'static str {
    settings.autopilot.as_ref().map_or("off", |own| if own.acts { "act" } else { "advise" })
}

pub fn autopilot(settings: &PipelineSettings, board: &Board) -> AutopilotView {
    let (bearings, steering) = (board.bearings(), board.plan().map(|plan| &plan.steering));
    let pause = steering.and_then(|own| own.pause.clone());
    let standing = |own @ &Standing { capacity, size, wanted_size, spent, .. }: &Standing| {
        (
            own.lane.clone(),
            StandingView {
                capacity: capacity.map(f64::round),
                declared_capacity: settings.lane(&own.lane).and_then(|lane| lane.economy.capacity),
                instances: size,
                wanted_instances: wanted_size,
                cost: spent,
            },
        )
    };
    let trials = bearings.search.iter().flat_map(|search| {
        search.trials.iter().map(|trial| TrialView {
            settings: tuning(&trial.setting.tuning),
            instances: trial.setting.size,
            rate: trial.rate.round(),
            kept: trial.setting == search.kept,
        })
    });
    AutopilotView {
        mode: mode(settings),
        paused: pause.is_some(),
        pause: pause.map(|Pause { at, actor, why }| PauseView {
            at: timestamp(at),
            reason: format!("{actor} {why}"),
            actor,
        }),
        max_delay_ms: settings.autopilot.as_ref().map(|own| (own.max_delay * 1e3).round() as i64),
        latest: bearings.latest.as_ref().filter(|_| settings.autopilot.is_some()).map(decision),
        decisions: board.logbook().decisions.iter().map(decision).collect(),
        watched_ms: bearings.watched_ms,
        outside_target_ms: bearings.outside_ms,
        cost: bearings.lanes.iter().fold(0.0, |sum, own| sum + own.spent),
        wanted_capacity: bearings.wanted_rate.round(),
        lanes: bearings.lanes.iter().map(standing).collect(),
        tuning: steering.and_then(|own| own.tuning.as_ref()).map(tuning),
        trials: trials.collect(),
        sheddings: board
            .plan()
            .into_iter()
            .flat_map(|plan| plan.steering.sheddings.iter().map(|own| shedding(own, plan)))
            .collect(),
    }
}

fn tuning(own: &Tuning) -> TuningView {
    let Tuning { read_bytes, batch_bytes, commit_ms, lane, max_in_flight } = own.clone();
    TuningView { read_bytes, batch_bytes, commit_ms, lane, max_in_flight }
}

fn decision(own: &Decision) -> DecisionView {
    let Decision { number, at, policy, outcome, action, reason, expected, evidence, switch, failure } = own.clone();
    let Evidence { lane, input_rate, forecast_rate, capacity, backlog, delay_ms } = evidence;
    let [input_rate, forecast_rate] = [input_rate, forecast_rate].map(f64::round);
    DecisionView {
        number: Some(number).filter(|&number| number > 0),
        at: timestamp(at),
        policy: policy.name(),
        outcome: outcome.name(),
        action,
        reason,
        expected,
        evidence: EvidenceView {
            lane,
            input_rate,
            forecast_rate,
            capacity: capacity.map(f64::round),
            backlog,
            delay_ms,
        },
        switch,
        failure,
    }
}
