//! One exactly-once hop over records that are all waiting.

use std::thread;
use std::time::Duration;

use integration_tests::bare::Hop;
use integration_tests::engine::EngineJob;
use integration_tests::measure::{self, Figures, Stock};
use integration_tests::report::Report;
use integration_tests::{Rig, Signal, kafka, stamped, until};
use serde_json::json;

/// Only the second half is timed, and the first is enough to warm a JVM.
const RECORDS: i64 = 6_000_000;
const TUNED_STREAMS: [(&str, &str); 3] =
    [("batch.size", "262144"), ("retry.backoff.ms", "2"), ("max.poll.records", "10000")];
pub const COLUMNS: [&str; 3] = ["thousand records/s", "µs of CPU for each", "peak MiB"];

pub fn row(Figures { rate, cpu_us, peak_mib }: Figures) -> [f64; 3] {
    [rate / 1000.0, cpu_us, peak_mib]
}

pub fn hop() -> Report {
    let stock = Stock::usual(RECORDS).fill();
    Report::new("One exactly-once hop: records of 100 bytes in 8 partitions", &COLUMNS).repeat(|report| {
        report.add("bare copy", &row(bare(&stock)));
        report.add("Kafka Streams", &row(streams(&stock)));
        let [pre, end] = both_roles(&stock);
        report.add("PRE", &row(pre));
        report.add("end node", &row(end));
    })
}

pub fn warming() -> Report {
    let stock = Stock::usual(RECORDS).fill();
    Report::new("PRE's rate for the serving lane, at its peak", &COLUMNS).repeat(|report| {
        report.add("alone", &row(pre(&stock)));
        report.add("with a warming lane", &row(with_replica(&stock, |rig| warm_a_lane(rig, &stock))));
    })
}

pub fn bare(stock: &Stock) -> Figures {
    let copy = stock.empty_twin();
    let process = Hop::new(&copy.topic, &stock.topic, &copy.topic).start();
    measure::hop(process.pid(), &copy.topic, stock, &copy.topic)
}

fn streams(stock: &Stock) -> Figures {
    let copy = stock.empty_twin();
    let job = EngineJob::pass_through(&copy.topic, &stock.topic, &copy.topic, &TUNED_STREAMS);
    measure::hop(job.pid(), &copy.topic, stock, &copy.topic)
}

/// A pipeline that reads the stock. No job runs, so its lanes may take everything.
pub fn pipeline(stock: &Stock) -> Rig {
    let mut rig = Rig::new(stock.partitions, stamped(), stamped());
    rig.pipeline()["source"] = json!(stock.topic);
    for lane in ["blue", "green"] {
        rig.lane(lane)["max_in_flight"] = json!(stock.records);
    }
    rig
}

/// From the source to a lane.
pub fn pre(stock: &Stock) -> Figures {
    with_replica(stock, |rig| measure::hop(rig.replicas[0].pid(), &rig.own_group("pre"), stock, &rig.named("blue.in")))
}

fn with_replica(stock: &Stock, time: impl FnOnce(&Rig) -> Figures) -> Figures {
    let mut rig = pipeline(stock);
    rig.add_replica();
    let figures = time(&rig);
    rig.delete();
    figures
}

/// PRE's hop, while a second lane must get nine in ten of the records that are timed.
fn warm_a_lane(rig: &Rig, stock: &Stock) -> Figures {
    rig.request(json!({ "to": "green", "warmup": "1h" }));
    let (pid, group, [blue, green]) =
        (rig.replicas[0].pid(), rig.own_group("pre"), ["blue.in", "green.in"].map(|topic| rig.named(topic)));
    let fed = |topic| kafka::ends(topic).iter().sum::<i64>();
    thread::scope(|scope| {
        let timed = scope.spawn(|| measure::hop(pid, &group, stock, &blue));
        let [before, after] = [RECORDS / 2, RECORDS].map(|mark| {
            until("the serving lane is not fed", || {
                thread::sleep(Duration::from_millis(100));
                fed(&blue) >= mark
            });
            fed(&green)
        });
        assert!(after - before >= RECORDS / 2 * 9 / 10, "the warming lane got only {} records", after - before);
        timed.join().unwrap()
    })
}

/// PRE's hop, and then the end node's over what PRE wrote, so that its records have stamps.
fn both_roles(stock: &Stock) -> [Figures; 2] {
    let (mut first, mut second) = (pipeline(stock), Rig::new(stock.partitions, stamped(), stamped()));
    let stamped = stock.empty_twin();
    (first.lane("blue")["input"], second.lane("blue")["output"]) = (json!(stamped.topic), json!(stamped.topic));
    // Only what a lane writes after the first start counts as its results.
    second.add_replica();
    second.await_status(|status| status["up"] == true);
    second.replicas.remove(0).end(Signal::TERM);

    first.add_replica();
    let pre = measure::hop(first.replicas[0].pid(), &first.own_group("pre"), stock, &stamped.topic);
    first.delete();
    second.add_replica();
    let end = measure::hop(second.replicas[0].pid(), &second.own_group("end"), &stamped, &second.named("sink"));
    assert_eq!(kafka::ends(&second.named("blue.in")).iter().sum::<i64>(), 0, "the end node had the replica to itself");
    second.delete();
    [pre, end]
}
