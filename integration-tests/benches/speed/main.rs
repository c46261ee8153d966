//! laneswitch beside a bare librdkafka copy and Kafka Streams, in turn on one Kafka. `docs/performance.md` has the method.
//!
//! `cargo bench --workspace --bench speed [-- CASE...]`. It prints a table for each case, and draws it in
//! `target/plots/CASE.svg`. `ROUNDS` sets the number of rounds. It reads `/proc`, and so needs Linux.

mod flood;
mod growth;
mod idle;
mod latency;
mod practice;
mod switch;

use integration_tests::report::{self, Report};
use integration_tests::{bare, measure};
// The bare copy is this program, and has laneswitch's allocator.
use mimalloc as _;

type Case = fn() -> Report;

const CASES: [(&str, Case); 12] = [
    ("hop", flood::hop),
    ("warming", flood::warming),
    ("latency", latency::latency),
    ("switch", switch::pause),
    ("idle", idle::one),
    ("partitions", growth::partitions),
    ("switching", switch::by_partitions),
    ("pipelines", idle::many),
    ("records", growth::records),
    ("backlog", growth::backlog),
    ("replicas", growth::replicas),
    ("practice", practice::flink),
];

fn main() {
    bare::run_if_asked();
    let names = CASES.map(|(name, _)| name);
    if let Some(unknown) = measure::words().find(|word| !names.contains(&word.as_str())) {
        eprintln!("There is no case named {unknown}. Choose from: {}", names.join(", "));
        std::process::exit(2);
    }
    eprintln!("Rounds of each case: {}", report::rounds());
    for (name, case) in CASES.into_iter().filter(|(name, _)| measure::is_wanted(name)) {
        case().publish(name);
    }
}
