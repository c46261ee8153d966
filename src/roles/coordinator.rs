//! The coordinator: drives a pipeline's attempts and does its upkeep, on the replica that owns source partition 0.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::answers;
use super::pipeline::Pipeline;
use crate::kafka::KafkaError;
use crate::model::{Note, Plan, Stage, SwitchState};
use crate::switching::board::Board;
use crate::switching::coordinator::{Coordinator, Step};
use crate::switching::facts::Facts;
use crate::switching::survey::Survey;
use crate::sync;

const SURVEY_EVERY: Duration = Duration::from_secs(2);
/// Each change of the reason for waiting is a control record.
const EXPLAIN_EVERY: Duration = Duration::from_millis(100);
const IDLE: Duration = Duration::from_millis(200);

pub fn run(pipeline: &Pipeline) {
    while !pipeline.stop.wait(IDLE / 4) {
        if pipeline.coordinating.load(Ordering::Relaxed) {
            coordinate(pipeline);
            pipeline.announcer.problems("survey", None);
        }
        pipeline.announcer.update(|presence| presence.waiting_for = None);
    }
}

fn coordinate(pipeline: &Pipeline) {
    let (mut coordinator, mut survey) = (Coordinator::default(), Survey::default());
    let (mut surveyed, mut explained) = (Instant::now(), Instant::now());
    while pipeline.coordinating.load(Ordering::Relaxed) && !pipeline.stop.is_raised() {
        let board = pipeline.shared.control.board(&pipeline.name);
        let Some(plan) = board.plan().filter(|_| board.unreadable().is_none()) else {
            pipeline.stop.wait(IDLE);
            continue;
        };
        let (now, mut facts) = (sync::now(), Facts::default());
        let reason = loop {
            match coordinator.decide(now, &board, &facts) {
                Step::Ask(query) => answers::learn(pipeline, &mut facts, query),
                Step::Publish(next) => break publish(pipeline, plan, &next),
                Step::Wait(reason) => break Some(reason),
                Step::Idle => break None,
            }
        };
        if explained.elapsed() >= EXPLAIN_EVERY {
            explained = Instant::now();
            pipeline
                .announcer
                .update(|presence| presence.waiting_for = reason.map(|text| Note { epoch: plan.epoch, text }));
        }
        let pause = match plan.stage() {
            Some(Stage::Cut) => Duration::from_millis(5),
            Some(_) => Duration::from_millis(20),
            None => IDLE,
        };
        // The sink is paused during a cut, so nothing may hold that up.
        if plan.stage() != Some(Stage::Cut) && surveyed.elapsed() >= SURVEY_EVERY {
            keep_up(pipeline, &mut survey, &pipeline.shared.control.board(&pipeline.name));
            surveyed = Instant::now();
        }
        pipeline.shared.control.await_change(&pipeline.name, &board, pause);
    }
}

/// Gives the reason if it could not be done. Losing to another proposal needs none: the board has moved on.
fn publish(pipeline: &Pipeline, before: &Plan, next: &Plan) -> Option<String> {
    match pipeline.shared.control.propose(&pipeline.name, next) {
        Ok(true) => record(pipeline, before, next),
        Ok(false) => {}
        Err(error) => {
            tracing::warn!("{error}");
            pipeline.stop.wait(IDLE);
            return Some(error.to_string());
        }
    }
    None
}

fn record(pipeline: &Pipeline, before: &Plan, next: &Plan) {
    let (Some(was), Some(switch)) = (before.unfinished(), next.switches.first()) else { return };
    let (id, to, notes) = (&switch.id, &switch.to, &switch.notes);
    if switch.state != was.state && switch.state != SwitchState::Running {
        pipeline.shared.metrics.switches.with_label_values(&[pipeline.name.as_str(), switch.state.name()]).inc();
        tracing::info!(id, to, ?notes, "switch {}", switch.state.name());
    } else if let Some(stage) = next.stage().filter(|&stage| Some(stage) != before.stage()) {
        tracing::info!(id, to, ?stage, "switch moved on");
    }
}

fn keep_up(pipeline: &Pipeline, survey: &mut Survey, board: &Board) {
    let Some(plan) = board.plan() else { return };
    let mut problems = Vec::from_iter(grow_lanes(pipeline, plan).err().map(|error| error.to_string()));
    problems.extend(pipeline.shared.control.sweep(&pipeline.name).err().map(|error| error.to_string()));
    let (now, mut facts) = (sync::now(), Facts::default());
    let findings = loop {
        match survey.look(now, board, &facts) {
            Ok(findings) => break findings,
            Err(query) => answers::learn(pipeline, &mut facts, query),
        }
    };
    for lane in pipeline.settings().definitions() {
        let strays = findings.strays.iter().find(|(name, _)| *name == lane.name).map_or(0, |&(_, count)| count);
        pipeline.shared.metrics.strays.with_label_values(&[&pipeline.name, &lane.name]).set(strays as f64);
    }
    problems.extend(findings.problems);
    problems.extend(findings.plan.and_then(|next| publish(pipeline, plan, &next)));
    problems.dedup();
    pipeline.announcer.problems("survey", problems);
}

/// Gives the lanes the partitions that were added to the source or the sink.
fn grow_lanes(pipeline: &Pipeline, plan: &Plan) -> Result<(), KafkaError> {
    if !pipeline.shared.kafka.create_topics || plan.attempt.is_some() {
        return Ok(());
    }
    let cluster = &pipeline.shared.cluster;
    let grow = |topic: &str, wanted, planned| match wanted > planned && cluster.partitions(topic)? < wanted {
        true => cluster.grow(topic, wanted),
        false => Ok(()),
    };
    let (sources, sinks) = (cluster.partitions(&plan.source.topic)?, cluster.partitions(&plan.sink.topic)?);
    pipeline.settings().definitions().iter().try_for_each(|lane| {
        grow(&lane.input, sources, plan.source_partitions())?;
        grow(&lane.output, sinks, plan.sink_partitions())
    })
}
