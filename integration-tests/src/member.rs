//! The peer for recovery: a plain transactional copier in a consumer group, with laneswitch's timeouts.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use rdkafka::{ClientContext, Message};

use crate::bare::{TIMEOUT, commit, config};
use crate::kafka;

const COMMIT_INTERVAL: Duration = Duration::from_millis(10);

/// One member, in a process of its own. Dropping it has it leave its group.
pub struct Member(Child);

impl Member {
    /// It copies `NAME.source` to `NAME.sink`, in group `NAME`.
    pub fn start(name: &str) -> Self {
        let mut this = Command::new(std::env::current_exe().unwrap());
        Member(this.args(["group-copy", kafka::address(), name]).stdin(Stdio::piped()).spawn().unwrap())
    }

    pub fn kill(mut self) {
        self.0.kill().unwrap();
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        // Waiting closes its input, which tells it to stop.
        let _ = self.0.wait();
    }
}

/// A benchmark calls this first, since [`Member::start`] runs the benchmark's own program.
pub fn run_if_asked() {
    if let [_, role, brokers, name] = &std::env::args().collect::<Vec<_>>()[..]
        && role == "group-copy"
    {
        copy(brokers, name);
        std::process::exit(0);
    }
}

#[derive(Default)]
struct Rebalanced(AtomicBool);

impl ClientContext for Rebalanced {}

impl ConsumerContext for Rebalanced {
    fn pre_rebalance(&self, _: &BaseConsumer<Self>, _: &Rebalance) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn copy(brokers: &str, name: &str) {
    let reading = [
        ("group.id", name),
        ("enable.auto.commit", "false"),
        ("auto.offset.reset", "earliest"),
        ("session.timeout.ms", "8000"),
        ("heartbeat.interval.ms", "500"),
        ("fetch.wait.max.ms", "25"),
    ];
    let consumer: BaseConsumer<Rebalanced> =
        config(brokers, &reading).create_with_context(Rebalanced::default()).unwrap();
    let (id, sink) = (kafka::unique(), format!("{name}.sink"));
    let writing = [("transactional.id", id.as_str()), ("transaction.timeout.ms", "10000"), ("linger.ms", "2")];
    let producer: ThreadedProducer<DefaultProducerContext> = config(brokers, &writing).create().unwrap();
    producer.init_transactions(TIMEOUT).unwrap();
    consumer.subscribe(&[&format!("{name}.source")]).unwrap();
    let told = std::thread::spawn(|| std::io::stdin().read_to_end(&mut Vec::new()));
    while !told.is_finished() {
        let batch = batch(&consumer);
        if batch.is_empty() {
            continue;
        }
        producer.begin_transaction().unwrap();
        for (partition, value) in &batch {
            producer.send(BaseRecord::<(), _>::to(&sink).partition(*partition).payload(value)).unwrap();
        }
        commit(&producer, &consumer);
    }
}

/// One commit interval's values, with their partitions. Those from before a rebalance are left to their next owner.
fn batch(consumer: &BaseConsumer<Rebalanced>) -> Vec<(i32, Vec<u8>)> {
    let (began, mut batch) = (Instant::now(), Vec::new());
    while began.elapsed() < COMMIT_INTERVAL {
        let polled = consumer.poll(COMMIT_INTERVAL / 2).and_then(Result::ok);
        if consumer.context().0.swap(false, Ordering::Relaxed) {
            batch.clear();
        }
        batch.extend(polled.map(|message| (message.partition(), message.payload().unwrap_or_default().to_vec())));
    }
    batch
}
