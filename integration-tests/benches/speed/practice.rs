//! Replacing one Flink job by another, as it is done without laneswitch and with it.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::engine::{Engine, EngineJob, EngineRig, Work};
use integration_tests::{Job, Rig, kafka, pauses, plain};
use laneswitch::testing::Tap;
use serde_json::json;

use crate::report::Report;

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
    let job = Job { judged_by_value: true, ..plain() };
    let mut rig = Rig::new(PARTITIONS, job.clone(), job);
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
    rig.start_load(PARTITIONS, RATE);
    let pause =
        pause(&rig, || new = replace(&mut old, &|savepoint| start("green", &[("savepoint", savepoint.into())])));
    [pause, duplicates(rig)]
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
    rig.start_load(PARTITIONS, RATE);
    let pause = pause(rig, || {
        jobs.push(start("green"));
        rig.switch(json!({ "to": "green" }));
    });
    [pause, duplicates(engines.rig)]
}

fn pause(rig: &Rig, event: impl FnOnce()) -> f64 {
    let tap = Tap::start(kafka::connection(), &rig.named("sink"), PARTITIONS).unwrap();
    sleep(CALM);
    let began = Instant::now();
    event();
    pauses::longest_since(&tap, PARTITIONS, began).as_secs_f64()
}

fn duplicates(mut rig: Rig) -> f64 {
    let audit = rig.audit();
    assert_eq!((audit.lost, audit.wrong), (0, 0), "{audit}");
    audit.repeated as f64
}
