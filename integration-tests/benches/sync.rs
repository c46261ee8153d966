//! A sync away from a dead job, at three sizes, beside a bare copy of as many records in the same run.
//!
//! `cargo bench --workspace --bench sync`. It reads `/proc`, and so needs Linux.

use std::time::{Duration, Instant};

use integration_tests::measure::{self, PARTITIONS};
use integration_tests::report::Report;
use integration_tests::{Rig, bare, kafka, stamped, until};
use laneswitch::testing::Consumer;
// The bare copy is this program, and has laneswitch's allocator.
use mimalloc as _;
use serde_json::json;

const SIZES: [i64; 3] = [100_000, 300_000, 1_000_000];

fn main() {
    bare::run_if_asked();
    let title = format!("A sync of records of {} bytes in {PARTITIONS} partitions, exactly once", measure::VALUE_BYTES);
    let report = Report::new(title, &["s", "µs for each", "peak MiB"]).repeat(|report| {
        for records in SIZES {
            for (name, (took, mib)) in [("bare copy", bare_copy(records)), ("sync", sync(records))] {
                let seconds = took.as_secs_f64();
                report.add(
                    &format!("{name}, {} thousand", records / 1000),
                    &[seconds, seconds * 1e6 / records as f64, mib],
                );
            }
        }
    });
    report.publish("sync");
}

/// The time from the request until the new lane has been fed all, and the replica's peak of memory. The old job has
/// also delivered every third input without committing it, so those must be found and skipped.
fn sync(unfinished: i64) -> (Duration, f64) {
    let (mut rig, fed) = (Rig::new(PARTITIONS, stamped(), stamped()), unfinished / 2 * 3);
    for lane in ["blue", "green"] {
        rig.lane(lane)["max_in_flight"] = json!(fed);
    }
    measure::fill(&rig.named("source"), fed);
    rig.add_replica();
    let mut inputs = Consumer::new(kafka::connection(), "audit", &rig.named("blue.in"), PARTITIONS).unwrap();
    let delivered = (0..fed).map(|_| inputs.poll(Duration::from_secs(30)).unwrap()).step_by(3);
    kafka::write(&rig.named("blue.out"), delivered);
    let passed = || rig.replicas[0].metric("laneswitch_results_total", &["passed"]) as i64;
    until("the results are not passed", || passed() == fed - unfinished);

    let began = Instant::now();
    rig.request(json!({ "to": "green", "variant": "IS" }));
    let replayed = || rig.replicas[0].metric("laneswitch_inputs_total", &["replayed"]) as i64;
    until("the sync does not end", || replayed() >= unfinished);
    let figures = (began.elapsed(), measure::peak_mib(rig.replicas[0].pid()));
    measure::require_whole(&rig.named("green.in"), unfinished);
    rig.delete();
    figures
}

/// From the start of its process to its last commit, and its peak of memory.
fn bare_copy(records: i64) -> (Duration, f64) {
    let rig = Rig::new(PARTITIONS, stamped(), stamped());
    measure::fill(&rig.named("source"), records);
    kafka::create(&rig.named("sink"), PARTITIONS, &[]);
    let (began, process) =
        (Instant::now(), bare::Hop::new(&rig.name, &rig.named("source"), &rig.named("sink")).start());
    until("the copy does not end", || measure::copied(&rig.name, &rig.named("source")) >= records);
    let figures = (began.elapsed(), measure::peak_mib(process.pid()));
    drop(process);
    rig.delete();
    figures
}
