//! The time from a source to a reader of the sink, through two hops and a job between them, under a trickle.

use std::sync::Once;
use std::thread;
use std::time::{Duration, Instant};

use integration_tests::bare::Hop;
use integration_tests::engine::EngineJob;
use integration_tests::report::Report;
use integration_tests::{Message, Rig, kafka, measure, stamped};
use laneswitch::testing::{Consumer, Producer};
use serde_json::json;

const PARTITIONS: i32 = 4;
/// One is sent each millisecond, and these are timed.
const RECORDS: u32 = 8000;
/// A JVM compiles its hot code only after some ten thousand calls.
const WARM_UP: u32 = 15_000;

pub fn latency() -> Report {
    warm_broker();
    let columns = ["median ms", "99th percentile ms", "% of a core"];
    Report::new("Two hops and a job, at 1,000 records/s in 4 partitions", &columns).repeat(|report| {
        report.add("the job alone", &around_job(|rig| (Vec::new(), [rig.named("blue.in"), rig.named("blue.out")]), 0));
        report.add("bare copies, at least once", &bare(100, false));
        report.add("laneswitch, at least once", &laneswitch("at-least-once"));
        report.add("bare copies, commits every 5 ms", &bare(5, true));
        report.add("Kafka Streams, every 10 ms", &streams("10"));
        report.add("Kafka Streams, every 5 ms", &streams("5"));
        report.add("laneswitch, exactly once", &laneswitch("exactly-once"));
    })
}

/// A new broker takes three times as long over a transaction, until its JVM has compiled that code.
pub fn warm_broker() {
    static WARM: Once = Once::new();
    WARM.call_once(|| (0..4).for_each(|_| _ = bare(5, true)));
}

/// The group, input and output of the hop before the job and of the one after it.
fn hops(rig: &Rig) -> [[String; 3]; 2] {
    [["first", "source", "blue.in"], ["second", "blue.out", "sink"]].map(|names| names.map(|name| rig.named(name)))
}

fn ends(rig: &Rig) -> [String; 2] {
    [rig.named("source"), rig.named("sink")]
}

fn bare(commit_ms: u64, transactional: bool) -> [f64; 3] {
    let mut running = Vec::new();
    let start = |rig: &mut Rig| {
        running.extend(
            hops(rig).map(|[group, from, to]| Hop { commit_ms, transactional, ..Hop::new(&group, &from, &to) }.start()),
        );
        (running.iter().map(|process| process.pid()).collect(), ends(rig))
    };
    around_job(start, 0)
}

fn streams(commit_ms: &str) -> [f64; 3] {
    let tuning = [("commit.interval.ms", commit_ms), ("linger.ms", "0"), ("retry.backoff.ms", "2")];
    let mut running = Vec::new();
    let start = |rig: &mut Rig| {
        running.extend(hops(rig).map(|[group, from, to]| EngineJob::pass_through(&group, &from, &to, &tuning)));
        running.iter_mut().for_each(EngineJob::await_ready);
        (running.iter().map(EngineJob::pid).collect(), ends(rig))
    };
    around_job(start, WARM_UP)
}

fn laneswitch(delivery: &str) -> [f64; 3] {
    let start = |rig: &mut Rig| {
        rig.pipeline()["delivery"] = json!(delivery);
        rig.add_replica();
        rig.await_status(|status| status["up"] == true);
        (vec![rig.replicas[0].pid()], ends(rig))
    };
    around_job(start, 0)
}

/// `start` starts the hops, and gives their processes and the topics to write and to read. The job is an idempotent
/// bare copy. `warm_up` is a number of records beyond the usual.
fn around_job(start: impl FnOnce(&mut Rig) -> (Vec<u32>, [String; 2]), warm_up: u32) -> [f64; 3] {
    let mut rig = Rig::new(PARTITIONS, stamped(), stamped());
    let [group, input, output, sink] = ["blue.job", "blue.in", "blue.out", "sink"].map(|name| rig.named(name));
    [&input, &output, &sink].into_iter().for_each(|topic| kafka::create(topic, PARTITIONS, &[]));
    let job = Hop { transactional: false, ..Hop::new(&group, &input, &output) }.start();
    let (pids, [from, to]) = start(&mut rig);
    let figures = time(&from, &to, 3000 + warm_up, &pids);
    drop(job);
    rig.delete();
    figures
}

/// Requires each record once and in order.
fn time(from: &str, to: &str, untimed: u32, pids: &[u32]) -> [f64; 3] {
    let mut reader = Consumer::new(kafka::connection(), "reader", to, PARTITIONS).unwrap();
    let (producer, began, count) = (Producer::patient(kafka::connection()).unwrap(), Instant::now(), untimed + RECORDS);
    let cpu = || pids.iter().map(|&pid| measure::cpu_seconds(pid)).sum::<f64>();
    let send = || {
        let mut before = 0.0;
        for number in 0..count {
            thread::sleep((Duration::from_millis(1) * number).saturating_sub(began.elapsed()));
            before = if number == untimed { cpu() } else { before };
            let partition = number as i32 % PARTITIONS;
            let value = Some(format!("{number:050}{:050}", began.elapsed().as_micros()).into());
            producer
                .send(from, &Message { partition, key: Some(measure::key(partition)), value, ..Message::default() })
                .unwrap();
        }
        (cpu() - before) * 1e5 / f64::from(RECORDS)
    };
    thread::scope(|scope| {
        let (sender, mut next, mut latencies) = (scope.spawn(send), Vec::from_iter(0..PARTITIONS as u32), Vec::new());
        for _ in 0..count {
            let record = reader.poll(Duration::from_secs(30)).expect("a record is lost");
            let (arrived, value) =
                (began.elapsed().as_micros() as f64, String::from_utf8(record.value.unwrap()).unwrap());
            let (number, sent): (u32, f64) = (value[..50].parse().unwrap(), value[50..].parse().unwrap());
            let due = &mut next[record.partition as usize];
            assert_eq!(std::mem::replace(due, number + PARTITIONS as u32), number, "the next record of {to}");
            latencies.extend((number >= untimed).then_some((arrived - sent) / 1000.0));
        }
        latencies.sort_by(f64::total_cmp);
        [latencies[latencies.len() / 2], latencies[latencies.len() * 99 / 100], sender.join().unwrap()]
    })
}
