//! What a warm, safe switch does to the timing of the sink, and how long it takes.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::pauses::{self, Pause};
use integration_tests::report::Report;
use integration_tests::{Job, Rig, kafka, measure, stamped};
use laneswitch::testing::Tap;
use serde_json::json;

use crate::latency::warm_broker;

const PARTITIONS: i32 = 4;
const RATE: u32 = 1000;
/// In each round. An even number leaves blue serving.
const SWITCHES: usize = 8;
/// What follows a switch for this long is counted as neither calm nor switching.
const SETTLING: Duration = Duration::from_millis(400);

pub fn pause() -> Report {
    warm_broker();
    let columns = [
        "longest pause, calm, ms",
        "the same, switching, ms",
        "ratio",
        "in the worst switch, ms",
        "last old to first new, ms",
    ];
    Report::new("A switch between stamped lanes, at 1,000 records/s in 4 partitions", &columns).repeat(|report| {
        for (delivery, name) in [("exactly-once", "exactly once"), ("at-least-once", "at least once")] {
            for variant in ["WS", "WDY"] {
                report.add(&format!("{variant}, {name}"), &pauses_of(delivery, variant, stamped()));
            }
        }
        // The usual job writes in a burst every 20 ms, which would hide a shorter gap.
        let prompt = Job { commit_interval: Duration::from_millis(1), ..stamped() };
        report.add("WS, at least once, prompt jobs", &pauses_of("at-least-once", "WS", prompt));
    })
}

fn pauses_of(delivery: &str, variant: &str, job: Job) -> [f64; 5] {
    let job = Job { transactional: delivery == "exactly-once", ..job };
    let mut rig = Rig::new(PARTITIONS, job.clone(), job);
    rig.pipeline()["delivery"] = json!(delivery);
    rig.add_replica();
    rig.start_jobs();
    rig.start_load(PARTITIONS, RATE);
    let tap = Tap::start(kafka::connection(), &rig.named("sink"), PARTITIONS).unwrap();
    sleep(Duration::from_secs(3));
    let switch = |lane| {
        let began = Instant::now();
        rig.switch(json!({ "to": lane, "variant": variant, "warmup": "1s" }));
        let (ended, took) = (Instant::now(), began.elapsed());
        sleep(SETTLING + took + SETTLING / 4);
        (began..ended, ended + SETTLING..ended + SETTLING + took)
    };
    let (switching, calm): (Vec<_>, Vec<_>) = ["green", "blue"].into_iter().cycle().take(SWITCHES).map(switch).unzip();
    let all = pauses::of(&tap.arrivals());
    rig.require_clean(SWITCHES);
    rig.delete();
    let typical = |spells: &[_], wanted: fn(&&Pause) -> bool| {
        measure::median(
            spells.iter().map(|spell| pauses::longest(all.iter().filter(wanted), spell).as_secs_f64() * 1e3),
        )
    };
    let (calm, during) = (typical(&calm, |_| true), typical(&switching, |_| true));
    let worst = switching.iter().map(|spell| pauses::longest(&all, spell)).max().unwrap().as_secs_f64() * 1e3;
    [calm, during, during / calm, worst, typical(&switching, |pause| pause.changes_lane)]
}

pub fn by_partitions() -> Report {
    warm_broker();
    let columns = ["DY, ms", "WDY, ms", "WS, ms", "one commit of PRE, ms", "largest control record, kB"];
    Report::new("From a request to its completion, at 1,000 records/s, exactly once", &columns).repeat(|report| {
        for partitions in [10, 100, 1000] {
            report.add(&format!("{partitions} partitions"), &times(partitions));
        }
    })
}

fn times(partitions: i32) -> [f64; 5] {
    let job = Job { commit_interval: Duration::from_millis(100), ..stamped() };
    let mut rig = Rig::new(partitions, job.clone(), job);
    rig.add_replica();
    rig.start_jobs();
    rig.start_load(partitions, RATE);
    rig.await_status(|status| status["up"] == true);
    let time = |variant| {
        let there_and_back = ["green", "blue"].map(|lane| {
            sleep(Duration::from_secs(2));
            let report = rig.switch(json!({ "to": lane, "variant": variant }));
            report["measured"]["switching_ms"].as_f64().unwrap()
        });
        there_and_back.iter().sum::<f64>() / 2.0
    };
    let [drain, warm, sync] = ["DY", "WDY", "WS"].map(time);
    let largest = kafka::read(&rig.named("control")).into_iter().filter_map(|record| Some(record.value?.len())).max();
    let commits = |part| rig.replicas[0].metric(&format!("laneswitch_commit_seconds_{part}"), &["role=\"pre\""]);
    let commit = commits("sum") * 1e3 / commits("count");
    rig.require_clean(6);
    rig.delete();
    [drain, warm, sync, commit, largest.unwrap() as f64 / 1000.0]
}
