//! What it costs to have nothing to do.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::bare::Hop;
use integration_tests::engine::EngineJob;
use integration_tests::measure::{self, PARTITIONS, Stock};
use integration_tests::report::Report;
use integration_tests::{Rig, kafka, stamped, until};
use serde_json::json;

const SETTLING: Duration = Duration::from_secs(5);
const SPELL: Duration = Duration::from_secs(15);

/// Percent of a core, and MiB.
fn watch(pid: u32) -> [f64; 2] {
    sleep(SETTLING);
    let before = measure::cpu_seconds(pid);
    sleep(SPELL);
    [(measure::cpu_seconds(pid) - before) * 100.0 / SPELL.as_secs_f64(), measure::resident_mib(pid)]
}

/// Each contender first passes some records, so that it has all its connections.
pub fn one() -> Report {
    let stock = Stock::usual(8000).fill();
    Report::new("With no input, in 8 partitions", &["% of a core", "MiB"]).repeat(|report| {
        let copy = stock.empty_twin();
        let process = Hop::new(&copy.topic, &stock.topic, &copy.topic).start();
        measure::require_whole(&copy.topic, stock.records);
        report.add("bare copy, one hop", &watch(process.pid()));
        drop(process);

        let copy = stock.empty_twin();
        let job = EngineJob::pass_through(&copy.topic, &stock.topic, &copy.topic, &[]);
        measure::require_whole(&copy.topic, stock.records);
        report.add("Kafka Streams, one hop", &watch(job.pid()));
        drop(job);

        let mut rig = Rig::new(PARTITIONS, stamped(), stamped());
        rig.start(1);
        rig.require_clean(0);
        report.add("laneswitch, a pipeline", &watch(rig.replicas[0].pid()));
        rig.delete();
    })
}

pub fn many() -> Report {
    let columns = ["idle % of a core for each", "MiB for each", "threads for each", "s until all are up"];
    Report::new("Pipelines of 2 partitions on one replica", &columns).repeat(|report| {
        for count in [1, 10, 100] {
            report.add(&format!("{count} at once"), &crowd(count));
        }
    })
}

fn crowd(count: usize) -> [f64; 4] {
    let mut rig = Rig::new(2, stamped(), stamped());
    let names: Vec<_> = (0..count).map(|number| format!("{}-{number}", rig.name)).collect();
    let topics = |part: &str| names.iter().map(|name| format!("{name}.{part}")).collect::<Vec<_>>();
    let pipeline = |name: &String| {
        let lanes = json!({ "blue": { "group": format!("{name}.job") } });
        let (source, sink) = (format!("{name}.source"), format!("{name}.sink"));
        kafka::create(&source, 2, &[]);
        kafka::write(&source, rig.inputs(0..2));
        (name.clone(), json!({ "source": source, "sink": sink, "initial_lane": "blue", "lanes": lanes }))
    };
    rig.file["pipelines"] = serde_json::Value::Object(names.iter().map(pipeline).collect());
    let began = Instant::now();
    rig.add_replica();
    until("some pipelines are down", || rig.replicas[0].metric("laneswitch_pipeline_up", &[]) == count as f64);
    let (took, pid) = (began.elapsed().as_secs_f64(), rig.replicas[0].pid());
    for name in &names {
        assert_eq!(kafka::await_records(&format!("{name}.blue.in"), 2).len(), 2);
        let input = format!("{name}.blue.in");
        kafka::commit(&format!("{name}.job"), &input, &kafka::ends(&input));
    }
    let [cpu, memory] = watch(pid);
    let [cpu, memory, threads] = [cpu, memory, measure::threads(pid)].map(|all| all / count as f64);
    rig.delete();
    let all = ["source", "sink", "blue.in", "blue.out"].map(topics).concat();
    kafka::cluster().delete(&all.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    [cpu, memory, threads, took]
}
