//! Replacing one Flink job by another, as it is done without laneswitch and with it.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::engine::{Engine, EngineJob, EngineRig, Work};
use integration_tests::report::Report;
use integration_tests::{Message, Rig, eventually, kafka, pauses, plain};
use laneswitch::testing::{Job, Load, Tap, audit};
use serde_json::{Value, json};

const RATE: u32 = 1000;
const PARTITIONS: i32 = EngineRig::PARTITIONS;
/// A JVM that has just started is slow, and has a backlog.
const CALM: Duration = Duration::from_secs(5);

pub fn flink() -> Report {
    let title = "Replacing a Flink job that checkpoints every second, at 1,000 records/s";
    Report::new(title, &["longest pause, s", "duplicates"]).repeat(|report| {
        report.add(
            "Flink, no change",
            &directly(|_, _| {
                sleep(CALM);
                None
            }),
        );
        report.add("Flink, stop with a savepoint, restart", &directly(|old, start| Some(start(&old.savepoint(true)))));
        report.add(
            "Flink, side by side",
            &directly(|old, start| {
                let new = start(&old.savepoint(false));
                old.savepoint(true);
                Some(new)
            }),
        );
        report.add("laneswitch", &with_laneswitch());
    })
}

type Start<'a> = &'a dyn Fn(&str) -> EngineJob;

/// The job reads the source and writes the sink. `replace` is given a way to start the next from a savepoint, which
/// returns once that has taken a checkpoint.
fn directly(replace: impl FnOnce(&mut EngineJob, Start) -> Option<EngineJob>) -> [f64; 2] {
    let rig = Rig::new(PARTITIONS, plain(), plain());
    kafka::create(&rig.named("sink"), PARTITIONS, &[]);
    let topics = [("input", rig.named("source")), ("output", rig.named("sink"))];
    let name = rig.name.clone();
    let start = |lane: &str, more: &[(&str, String)]| {
        let stem = format!("{name}.{lane}");
        let mut job = EngineJob::start_with(Engine::Flink, Work::Map, lane, &stem, &[&topics, more].concat());
        job.await_ready();
        job
    };
    let (mut old, mut new) = (start("blue", &[]), None);
    watch(&rig, || new = replace(&mut old, &|savepoint| start("green", &[("savepoint", savepoint.into())])))
}

/// The new job's start counts too, since it takes CPU from the old one as it does without laneswitch.
fn with_laneswitch() -> [f64; 2] {
    let mut engines = EngineRig::new((Engine::Flink, Work::Map), (Engine::Flink, Work::Map));
    let rig = &mut engines.rig;
    rig.add_replica();
    let name = rig.name.clone();
    let start = |lane: &str| {
        let mut job = EngineJob::start_with(Engine::Flink, Work::Map, lane, &format!("{name}.{lane}"), &[]);
        job.await_ready();
        job
    };
    let mut jobs = vec![start("blue")];
    watch(rig, || {
        jobs.push(start("green"));
        rig.switch(json!({ "to": "green" }));
    })
}

/// The longest pause from the start of the event, and the duplicates. Each input must have its right result.
fn watch(rig: &Rig, event: impl FnOnce()) -> [f64; 2] {
    let sink = rig.named("sink");
    let load = Load::start(kafka::connection(), &rig.named("source"), PARTITIONS, RATE).unwrap();
    let tap = Tap::start(kafka::connection(), &sink, PARTITIONS).unwrap();
    sleep(CALM);
    let began = Instant::now();
    event();
    let pause = pauses::longest_since(&tap, PARTITIONS, began);
    load.finish().unwrap();
    let (job, source) = (Job { judged_by_value: true, ..plain() }, kafka::read(&rig.named("source")));
    let audit = eventually(|| {
        let results = kafka::read(&sink).into_iter();
        let results: Vec<_> = if rig.replicas.is_empty() { results.map(labelled).collect() } else { results.collect() };
        Some(audit(&job, &source, &results)).filter(|audit| audit.lost == 0).ok_or("results are missing".into())
    });
    assert!(audit.wrong == 0 && (rig.replicas.is_empty() || audit.is_clean()), "{audit}");
    [pause.as_secs_f64(), audit.repeated as f64]
}

/// Adds the header that the audit expects, which only laneswitch writes.
fn labelled(mut result: Message) -> Message {
    let value: Value = serde_json::from_slice(result.value.as_ref().unwrap()).unwrap();
    result.headers.push(("laneswitch-lane".into(), value["lane"].as_str().map(Vec::from)));
    result
}
