//! What a shadow run costs under load, beside a warm-up that feeds the same lane and compares nothing; and what it finds
//! in a million results of Kafka Streams.
//!
//! `cargo bench --workspace --bench shadow`. Add `-- rate` or `-- streams` for one. It reads `/proc`, and so needs Linux.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::engine::{Engine, EngineRig, Work};
use integration_tests::measure::{self, PARTITIONS};
use integration_tests::report::Report;
use integration_tests::{Rig, bare, counts, kafka, stamped, until};
use laneswitch::testing::Load;
// The bare copy is this program, and has laneswitch's allocator.
use mimalloc as _;
use serde_json::json;

const RATE: u32 = 50_000;
const SETTLING: Duration = Duration::from_secs(5);
const TIMED: Duration = Duration::from_secs(20);
const RESULTS: u64 = 1_000_000;
const FAULT_EVERY: u64 = 10_000;

fn main() {
    bare::run_if_asked();
    if measure::is_wanted("rate") {
        let title = format!("Two bare copies as jobs, at {RATE} records/s in {PARTITIONS} partitions, exactly once");
        let columns = ["thousand results/s", "s to finish", "cores", "peak MiB"];
        let report = Report::new(title, &columns).repeat(|report| {
            report.add("a warm-up", &under_load(false));
            report.add("a shadow run", &under_load(true));
        });
        report.publish("shadow");
    }
    if measure::is_wanted("streams") {
        find_planted_faults();
    }
}

/// The rate of results that were compared, or else passed; the time from the load's end until all were; and the
/// replica's CPU and memory.
fn under_load(compares: bool) -> [f64; 4] {
    let mut rig = Rig::new(PARTITIONS, stamped(), stamped());
    rig.add_replica();
    let jobs = ["blue", "green"].map(|lane| {
        let [group, input, output] = ["job", "in", "out"].map(|part| rig.named(&format!("{lane}.{part}")));
        bare::Hop::new(&group, &input, &output).start()
    });
    if compares {
        rig.shadow("green");
        rig.await_shadow(|report| report["judging"] == true);
    } else {
        rig.request(json!({ "to": "green", "variant": "WDY", "warmup": "1h" }));
    }
    let (pid, source) = (rig.replicas[0].pid(), rig.named("source"));
    let done = || match compares {
        true => rig.shadow_report()["compared"].as_f64().unwrap(),
        false => rig.replicas[0].metric("laneswitch_results_total", &["passed"]),
    };
    let load = Load::start(kafka::connection(), &source, PARTITIONS, RATE).unwrap();
    let [first, last] = [SETTLING, TIMED].map(|spell| {
        sleep(spell);
        (done(), measure::cpu_seconds(pid), Instant::now())
    });
    let inputs = load.finish().unwrap();
    until("the results are not all done", || done() >= inputs as f64);
    let (finishing, seconds) = (last.2.elapsed().as_secs_f64(), (last.2 - first.2).as_secs_f64());
    if compares {
        assert_eq!(counts(&rig.shadow_report()), [inputs as i64, 0, 0, 0]);
    }
    let figures = [(last.0 - first.0) / seconds / 1e3, finishing, (last.1 - first.1) / seconds, measure::peak_mib(pid)];
    drop(jobs);
    rig.delete();
    figures
}

fn find_planted_faults() {
    let right = (Engine::Streams, Work::StampedMap);
    for (work, planted) in [(Work::StampedMap, 0), (Work::FaultyMap { every: FAULT_EVERY }, RESULTS / FAULT_EVERY)] {
        let mut engines = EngineRig::new(right, (Engine::Streams, work));
        engines.start_without_load(1);
        engines.rig.shadow("green");
        engines.rig.await_shadow(|report| report["judging"] == true);
        engines.rig.send(0..RESULTS);
        let report = engines.rig.await_compared(RESULTS as i64);
        println!(
            "{work:?}: {:?} equal, different, missing and extra, in the fields {}",
            counts(&report),
            report["fields"]
        );
        assert_eq!(counts(&report), [RESULTS - planted, planted, 0, 0].map(|count| count as i64));
        assert!(planted == 0 || report["fields"] == json!([{ "field": "/score", "count": planted }]));
    }
}
