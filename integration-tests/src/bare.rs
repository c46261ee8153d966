//! The benchmarks' peer: a transactional copy on rdkafka that adds one header and does nothing else. Its clients are tuned as
//! laneswitch's are.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::message::{Header, Message, OwnedHeaders};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};

use crate::kafka;
use crate::measure::PARTITIONS;

const COMMIT_INTERVAL: Duration = Duration::from_millis(100);
pub(crate) const TIMEOUT: Duration = Duration::from_secs(30);

/// It runs in a process of its own, so that its CPU and memory can be measured.
pub struct Process(Child);

impl Process {
    pub fn start(name: &str) -> Self {
        Self::start_on(name, &format!("{name}.source"))
    }

    pub fn start_on(name: &str, source: &str) -> Self {
        let mut this = Command::new(std::env::current_exe().unwrap());
        Process(this.args(["bare-copy", kafka::address(), name, source]).spawn().unwrap())
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A benchmark calls this first, since [`Process::start`] runs the benchmark's own program.
pub fn run_if_asked() {
    if let [_, role, brokers, name, source] = &std::env::args().collect::<Vec<_>>()[..]
        && role == "bare-copy"
    {
        copy(brokers, name, source);
    }
}

/// Copies `source` to `NAME.sink` as group `NAME`, until it is killed.
fn copy(brokers: &str, name: &str, source: &str) -> ! {
    let reading = [
        ("group.id", name),
        ("enable.auto.commit", "false"),
        ("queued.min.messages", "30000"),
        ("queued.max.messages.kbytes", "8192"),
        ("fetch.max.bytes", "2097152"),
        ("max.partition.fetch.bytes", "524288"),
        ("fetch.queue.backoff.ms", "2"),
    ];
    let consumer: BaseConsumer = config(brokers, &reading).create().unwrap();
    let writing = [("transactional.id", name), ("linger.ms", "2"), ("batch.size", "262144")];
    let producer: ThreadedProducer<DefaultProducerContext> = config(brokers, &writing).create().unwrap();
    let (mut all, sink) = (TopicPartitionList::new(), format!("{name}.sink"));
    all.add_partition_range(source, 0, PARTITIONS - 1);
    all.set_all_offsets(Offset::Beginning).unwrap();
    producer.init_transactions(TIMEOUT).unwrap();
    consumer.assign(&all).unwrap();
    loop {
        producer.begin_transaction().unwrap();
        let began = Instant::now();
        while began.elapsed() < COMMIT_INTERVAL {
            let Some(message) = consumer.poll(Duration::from_millis(5)).transpose().unwrap() else { continue };
            let headers = OwnedHeaders::new_with_capacity(1).insert(Header { key: "copied-by", value: Some("bare") });
            let mut record = BaseRecord::<[u8], [u8]>::to(&sink).partition(message.partition()).headers(headers);
            (record.key, record.payload) = (message.key(), message.payload());
            record.timestamp = message.timestamp().to_millis();
            while let Err((_, unsent)) = producer.send(record) {
                record = unsent;
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        commit(&producer, &consumer);
    }
}

pub(crate) fn config(brokers: &str, settings: &[(&str, &str)]) -> ClientConfig {
    let all = [("bootstrap.servers", brokers), ("retry.backoff.ms", "2")].into_iter().chain(settings.to_vec());
    all.map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

/// Commits the open transaction with the consumer's positions.
pub(crate) fn commit<C: ConsumerContext>(
    producer: &ThreadedProducer<DefaultProducerContext>,
    consumer: &BaseConsumer<C>,
) {
    // rdkafka's own flush would take 100 ms.
    while producer.in_flight_count() > 0 {
        std::thread::sleep(Duration::from_micros(200));
    }
    let (offsets, group) = (consumer.position().unwrap(), consumer.group_metadata().unwrap());
    producer.send_offsets_to_transaction(&offsets, &group, TIMEOUT).unwrap();
    producer.commit_transaction(TIMEOUT).unwrap();
}
