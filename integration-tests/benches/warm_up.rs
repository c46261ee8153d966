//! The rate at which a stateful lane is fed its history, beside a bare copy in the same run, and what that does to the
//! latency of the lane that serves.
//!
//! `cargo bench --workspace --bench warm_up`. It reads `/proc`, and so needs Linux.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

use integration_tests::measure::{self, PARTITIONS, VALUE_BYTES};
use integration_tests::report::Report;
use integration_tests::{Message, Rig, bare, counting, kafka, plain, windowed};
use laneswitch::testing::Consumer;
// The bare copy is this program, and has laneswitch's allocator.
use mimalloc as _;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _};
use rdkafka::{Message as _, Offset, TopicPartitionList};
use serde_json::json;

/// One for each millisecond up to now.
const HISTORY: i64 = 3_000_000;
const LIVE_RATE: u32 = 1000;
const CALM: Duration = Duration::from_secs(3);
const COMMIT_INTERVAL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(200);
const DAY_MS: i64 = 86_400_000;

fn main() {
    bare::run_if_asked();
    eprintln!("A round to warm the broker up: {:.1?}", aggregate());
    let mut latencies = Report::new(format!("The serving lane's latency at {LIVE_RATE} records/s"), &["median ms"]);
    let title =
        format!("A replay of {HISTORY} records of {VALUE_BYTES} bytes in {PARTITIONS} partitions, exactly once");
    let rates = Report::new(title, &["thousand records/s"]).repeat(|rates| {
        let ([of_aggregate, calm, busy, bare], [of_windows, bare_again]) = (aggregate(), windows());
        for (name, rate, bare) in [("an aggregate", of_aggregate, bare), ("windows", of_windows, bare_again)] {
            rates.add(&format!("bare copy, beside {name}"), &[bare / 1e3]);
            rates.add(name, &[rate / 1e3]);
        }
        latencies.add("before the replay", &[calm]);
        latencies.add("during the replay", &[busy]);
    });
    rates.publish("warm-up");
    latencies.publish("warm-up-latency");
}

/// The replay's rate, the serving lane's median latency before it and during it, and the bare copy's rate.
fn aggregate() -> [f64; 4] {
    let mut rig = Rig::new(PARTITIONS, plain(), counting());
    let bare = fill_and_copy(&rig);
    rig.pipeline()["start_from"] = json!("latest");
    rig.add_replica();
    rig.start_job("blue");
    rig.start_load(PARTITIONS, LIVE_RATE);
    rig.await_results_of("blue");

    let mut sink = Consumer::new(kafka::connection(), "reader", &rig.named("sink"), PARTITIONS).unwrap();
    let mut latency = |over: &dyn Fn() -> bool| {
        let (began, mut latencies) = (now_ms(), Vec::new());
        while !over() {
            let sent = sink.poll(COMMIT_INTERVAL).and_then(|result| result.timestamp).map(|sent| sent as f64);
            latencies.extend(sent.filter(|&sent| sent >= began).map(|sent| now_ms() - sent));
        }
        measure::median(latencies.into_iter())
    };
    let began = Instant::now();
    let calm = latency(&|| began.elapsed() >= CALM);
    let (rate, busy) = thread::scope(|scope| {
        let replay = scope.spawn(|| replay(&rig));
        let busy = latency(&|| replay.is_finished());
        (replay.join().unwrap(), busy)
    });
    rig.require_clean(0);
    rig.delete();
    [rate, calm, busy, bare]
}

/// The replay's rate, and the bare copy's. All of the history is in windows that are still open.
fn windows() -> [f64; 2] {
    let mut rig = Rig::new(PARTITIONS, windowed(DAY_MS, DAY_MS), windowed(DAY_MS, DAY_MS));
    let bare = fill_and_copy(&rig);
    rig.add_replica();
    take_history(&rig, "blue");
    rig.start_load(PARTITIONS, LIVE_RATE);
    let rate = replay(&rig);
    rig.delete();
    [rate, bare]
}

/// Fills the source with history, and gives the rate of a bare copy of it.
fn fill_and_copy(rig: &Rig) -> f64 {
    let (source, first) = (rig.named("source"), now_ms() as i64 - HISTORY);
    let record = |n: i64| Message {
        partition: (n % i64::from(PARTITIONS)) as i32,
        timestamp: Some(first + n),
        value: Some(format!("{n:0VALUE_BYTES$}").into()),
        ..Message::default()
    };
    // A partition at a time, so that the batches are full.
    let order = (0..i64::from(PARTITIONS)).flat_map(|partition| (partition..HISTORY).step_by(PARTITIONS as usize));
    kafka::write(&source, order.map(record));
    let (name, copy) = (rig.named("bare"), rig.named("bare.sink"));
    kafka::create(&copy, PARTITIONS, &[]);
    let process = bare::Hop::new(&name, &source, &copy).start();
    let rate = measure::follow(process.pid(), &name, &source, &copy, HISTORY).rate;
    drop(process);
    kafka::cluster().delete(&[&copy]).unwrap();
    rate
}

/// Records a second, from the request until green's job has read the last of the history. The job writes no results,
/// so the switch is left in its warm-up.
fn replay(rig: &Rig) -> f64 {
    let began = Instant::now();
    rig.request(json!({ "to": "green", "variant": "WDY", "warmup": "1h", "timeout": "2h" }));
    take_history(rig, "green");
    HISTORY as f64 / began.elapsed().as_secs_f64()
}

/// A job that only commits, and requires each record of the history once and in order.
fn take_history(rig: &Rig, lane: &str) {
    let mut config = kafka::client();
    config.set("group.id", rig.named(&format!("{lane}.job"))).set("enable.auto.commit", "false");
    config.set("fetch.wait.max.ms", "100").set("fetch.queue.backoff.ms", "10");
    let (consumer, mut all): (BaseConsumer, _) = (config.create().unwrap(), TopicPartitionList::new());
    all.add_partition_range(&rig.input_of(lane), 0, PARTITIONS - 1);
    all.set_all_offsets(Offset::Beginning).unwrap();
    consumer.assign(&all).unwrap();
    let mut next: Vec<_> = (0..i64::from(PARTITIONS)).collect();
    let (began, mut committed) = (Instant::now(), Instant::now());
    while next.iter().any(|&n| n < HISTORY) {
        if let Some(input) = consumer.poll(COMMIT_INTERVAL).transpose().unwrap()
            && let Some(next) = next.get_mut(input.partition() as usize).filter(|next| **next < HISTORY)
        {
            assert_eq!(input.payload_view::<str>().unwrap().unwrap().parse(), Ok(*next), "an input of {lane}");
            *next += i64::from(PARTITIONS);
        }
        if committed.elapsed() >= COMMIT_INTERVAL {
            assert!(began.elapsed() < PATIENCE, "{lane} has only come to {next:?}");
            committed = Instant::now();
            // There is nothing to commit until it has read a record.
            let _ = consumer.commit_consumer_state(CommitMode::Async);
        }
    }
    let _ = consumer.commit_consumer_state(CommitMode::Sync);
}

fn now_ms() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() * 1e3
}
