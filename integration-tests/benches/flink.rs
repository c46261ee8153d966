//! The longest pause in any sink partition while one Flink job takes over from another, beside that of the same
//! stream with no switch, and with its job restarted from a checkpoint.
//!
//! `cargo bench --workspace --bench flink`. Add `-- map` or `-- windows` for one kind of job.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::engine::{Engine, EngineRig, Work};
use integration_tests::report::{self, Report};
use integration_tests::{kafka, measure, pauses};
use laneswitch::testing::Tap;
use serde_json::json;

const RATE: u32 = 1000;
/// In each round. An even number leaves blue serving.
const SWITCHES: u32 = 4;
const CALM: Duration = Duration::from_secs(4);
/// Spreads the requests over the second between two checkpoints.
const STAGGER: Duration = Duration::from_millis(83);

fn main() {
    let windows = Work::Window { size_ms: 1000, slide_ms: 1000, grace_ms: 200, repartition: false };
    let title = format!(
        "Flink jobs at {RATE} records/s in {} partitions, with a checkpoint every second",
        EngineRig::PARTITIONS
    );
    let mut report = Report::new(title, &["longest pause, s"]);
    for (name, work) in [("map", Work::Map), ("windows", windows)] {
        if measure::is_wanted(name) {
            compare(&mut report, name, work);
        }
    }
    report.publish("flink");
}

fn compare(report: &mut Report, name: &str, work: Work) {
    let mut engines = EngineRig::new((Engine::Flink, work), (Engine::Flink, work));
    engines.start(1, RATE);
    let tap = Tap::start(kafka::connection(), &engines.rig.named("sink"), EngineRig::PARTITIONS).unwrap();
    // Each ends with a restart, which also shifts one job's checkpoints against the other's.
    let rounds = report::rounds() as u32;
    for round in 0..rounds {
        // A JVM that has just started is slow, and has a backlog.
        sleep(CALM);
        report.add(&format!("Flink, {name}, no switch"), &[longest_pause(&tap, || sleep(CALM))]);
        for (switch, lane) in (0..SWITCHES).zip(["green", "blue"].into_iter().cycle()) {
            sleep(STAGGER * (switch * rounds + round));
            let pause = longest_pause(&tap, || drop(engines.rig.switch(json!({ "to": lane }))));
            report.add(&format!("laneswitch, {name}, a switch"), &[pause]);
        }
        let pause = longest_pause(&tap, || {
            engines.job("blue").restart();
            engines.job("blue").await_ready();
        });
        report.add(&format!("Flink, {name}, a restart"), &[pause]);
    }
    engines.rig.require_clean((rounds * SWITCHES) as usize);
}

/// In seconds, among the pauses that overlap the event.
fn longest_pause(tap: &Tap, event: impl FnOnce()) -> f64 {
    let began = Instant::now();
    event();
    pauses::longest_since(tap, EngineRig::PARTITIONS, began).as_secs_f64()
}
