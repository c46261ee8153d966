//! One exactly-once hop through each of laneswitch's data roles, beside a bare copy in the same run.
//!
//! `cargo bench --workspace --bench hop`. It reads `/proc`, and so needs Linux.

use integration_tests::measure::{self, Figures, PARTITIONS, VALUE_BYTES};
use integration_tests::{Rig, Signal, bare, kafka, plain};
use serde_json::json;

const RECORDS: i64 = 5_000_000;
const ROUNDS: usize = 3;

type Copier = fn(&mut Rig) -> Figures;

fn main() {
    bare::run_if_asked();
    let copiers: [(&str, Copier); 3] = [("bare copy", bare_copy), ("PRE", pre), ("end node", end_node)];
    println!("{RECORDS} records of {VALUE_BYTES} bytes, {PARTITIONS} partitions, exactly once");
    let mut figures = copiers.map(|_| Vec::new());
    for round in 1..=ROUNDS {
        for ((name, copier), figures) in copiers.iter().zip(&mut figures) {
            let mut rig = Rig::new(PARTITIONS, plain(), plain());
            let measured = copier(&mut rig);
            println!("round {round}  {name:10} {measured}");
            figures.push(measured);
            rig.delete();
        }
    }
    let summaries = figures.map(|rounds| Figures::summary(&rounds));
    println!("\nMedian rate and CPU, and the highest peak of memory:");
    for ((name, _), summary) in copiers.iter().zip(&summaries) {
        println!("{name:10} {summary}, {:.2} times the bare copy's rate", summary.rate / summaries[0].rate);
    }
}

fn bare_copy(rig: &mut Rig) -> Figures {
    measure::fill(&rig.named("source"), RECORDS);
    kafka::create(&rig.named("sink"), PARTITIONS, &[]);
    let process = bare::Process::start(&rig.name);
    measure::hop(process.pid(), &rig.name, &rig.named("source"), &rig.named("sink"), RECORDS)
}

/// From the source to a lane. No job runs, so the lane may take everything.
fn pre(rig: &mut Rig) -> Figures {
    measure::fill(&rig.named("source"), RECORDS);
    rig.lane("blue")["max_in_flight"] = json!(RECORDS);
    rig.add_replica();
    measure::hop(rig.replicas[0].pid(), &rig.own_group("pre"), &rig.named("source"), &rig.named("blue.in"), RECORDS)
}

/// From a lane to the sink. Only what a lane writes after the first start counts as its results.
fn end_node(rig: &mut Rig) -> Figures {
    rig.add_replica();
    rig.replicas.remove(0).end(Signal::TERM);
    measure::fill(&rig.named("blue.out"), RECORDS);
    rig.add_replica();
    measure::hop(rig.replicas[0].pid(), &rig.own_group("end"), &rig.named("blue.out"), &rig.named("sink"), RECORDS)
}
