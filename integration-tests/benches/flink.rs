//! The longest pause in any sink partition while one Flink job takes over from another, beside that of the same
//! stream with no switch, and with its job restarted from a checkpoint.
//!
//! `cargo bench --workspace --bench flink`. Add `-- map` or `-- windows` for one kind of job.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::engine::{Engine, EngineRig, Work};
use integration_tests::{kafka, measure, pauses};
use laneswitch::testing::Tap;
use serde_json::json;

const RATE: u32 = 1000;
/// Each ends with a restart, which also shifts one job's checkpoints against the other's.
const ROUNDS: u32 = 3;
/// In each round. An even number leaves blue serving.
const SWITCHES: u32 = 4;
const CALM: Duration = Duration::from_secs(4);
/// Spreads the requests over the second between two checkpoints.
const STAGGER: Duration = Duration::from_millis(83);

fn main() {
    let windows = Work::Window { size_ms: 1000, slide_ms: 1000, grace_ms: 200, repartition: false };
    println!("{RATE} records/s, {} partitions, exactly once, a checkpoint every second", EngineRig::PARTITIONS);
    for (name, work) in [("map", Work::Map), ("windows", windows)] {
        if measure::is_wanted(name) {
            println!("\nThe longest pause in any sink partition, in seconds: {name}");
            compare(work);
        }
    }
}

fn compare(work: Work) {
    let mut engines = EngineRig::new((Engine::Flink, work), (Engine::Flink, work));
    engines.start(1, RATE);
    let tap = Tap::start(kafka::connection(), &engines.rig.named("sink"), EngineRig::PARTITIONS).unwrap();
    let (mut calm, mut switched, mut restarted) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        // A JVM that has just started is slow, and has a backlog.
        sleep(CALM);
        calm.push(longest_pause(&tap, || sleep(CALM)));
        for (switch, lane) in (0..SWITCHES).zip(["green", "blue"].into_iter().cycle()) {
            sleep(STAGGER * (switch * ROUNDS + round));
            switched.push(longest_pause(&tap, || drop(engines.rig.switch(json!({ "to": lane })))));
        }
        restarted.push(longest_pause(&tap, || {
            engines.job("blue").restart();
            engines.job("blue").await_ready();
        }));
    }
    for (name, pauses) in [("no switch", calm), ("switch", switched), ("restart", restarted)] {
        let (median, most) = (measure::median(pauses.iter().copied()), pauses.iter().copied().fold(0.0, f64::max));
        println!("{name:10} median {median:5.2}, longest {most:5.2}, of {pauses:.2?}");
    }
    engines.rig.require_clean((ROUNDS * SWITCHES) as usize);
}

/// In seconds, among the pauses that overlap the event.
fn longest_pause(tap: &Tap, event: impl FnOnce()) -> f64 {
    let began = Instant::now();
    event();
    pauses::longest_since(tap, EngineRig::PARTITIONS, began).as_secs_f64()
}
