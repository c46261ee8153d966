//! One exactly-once hop through each of laneswitch's data roles, beside a bare copy in the same run.
//!
//! `cargo bench --workspace --bench hop`. It reads `/proc`, and so needs Linux.

mod bare;
mod measure;

use std::time::Duration;

use integration_tests::{Message, Rig, Signal, kafka, plain};
use measure::Figures;
use serde_json::json;

const RECORDS: i64 = 5_000_000;
const VALUE_BYTES: usize = 100;
const PARTITIONS: i32 = 8;
const ROUNDS: usize = 3;
const COMMIT_INTERVAL: Duration = Duration::from_millis(100);

type Copier = fn(&mut Rig) -> Figures;

fn main() {
    if let [_, role, brokers, name] = &std::env::args().collect::<Vec<_>>()[..]
        && role == "bare-copy"
    {
        return bare::copy(brokers, name);
    }
    let copiers: [(&str, Copier); 3] = [("bare copy", bare_copy), ("PRE", pre), ("end node", end_node)];
    println!("{RECORDS} records of {VALUE_BYTES} bytes, {PARTITIONS} partitions, exactly once");
    let mut figures = copiers.map(|_| Vec::new());
    for round in 1..=ROUNDS {
        for ((name, copier), figures) in copiers.iter().zip(&mut figures) {
            let mut rig = Rig::new(PARTITIONS, plain(), plain());
            let measured = copier(&mut rig);
            println!("round {round}  {name:10} {measured}");
            figures.push(measured);
            rig.replicas.clear();
            let topics = ["source", "sink", "blue.in", "blue.out"].map(|topic| rig.named(topic));
            kafka::cluster().delete(&topics.each_ref().map(String::as_str)).unwrap();
        }
    }
    let summaries = figures.map(|rounds| Figures::summary(&rounds));
    println!("\nMedian rate and CPU, and the highest peak of memory:");
    for ((name, _), summary) in copiers.iter().zip(&summaries) {
        println!("{name:10} {summary}, {:.2} times the bare copy's rate", summary.rate / summaries[0].rate);
    }
}

fn fill(topic: &str) {
    let record = |n: i64| Message {
        partition: (n / 1000) as i32 % PARTITIONS,
        value: Some(format!("{n:0VALUE_BYTES$}").into()),
        ..Message::default()
    };
    kafka::write(topic, (0..RECORDS).map(record));
}

fn bare_copy(rig: &mut Rig) -> Figures {
    fill(&rig.named("source"));
    kafka::create(&rig.named("sink"), PARTITIONS, &[]);
    let process = bare::Process::start(&rig.name);
    measure::hop(process.pid(), &rig.name, &rig.named("source"), &rig.named("sink"))
}

/// From the source to a lane. No job runs, so the lane may take everything.
fn pre(rig: &mut Rig) -> Figures {
    fill(&rig.named("source"));
    rig.lane("blue")["max_in_flight"] = json!(RECORDS);
    rig.add_replica();
    measure::hop(rig.replicas[0].pid(), &rig.own_group("pre"), &rig.named("source"), &rig.named("blue.in"))
}

/// From a lane to the sink. Only what a lane writes after the first start counts as its results.
fn end_node(rig: &mut Rig) -> Figures {
    rig.add_replica();
    rig.replicas.remove(0).end(Signal::TERM);
    fill(&rig.named("blue.out"));
    rig.add_replica();
    measure::hop(rig.replicas[0].pid(), &rig.own_group("end"), &rig.named("blue.out"), &rig.named("sink"))
}
