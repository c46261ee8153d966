//! Measures a copier from outside: by its group's committed offsets, and by `/proc`.

use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use rdkafka::{Message, Offset, TopicPartitionList};

use crate::{eventually, kafka};

pub const VALUE_BYTES: usize = 100;
pub const PARTITIONS: i32 = 8;

pub struct Figures {
    /// Records a second.
    pub rate: f64,
    pub cpu_us: f64,
    pub peak_mib: f64,
}

/// A topic of its own for records to copy. Dropping it deletes the topic.
pub struct Stock {
    pub topic: String,
    pub records: i64,
    pub partitions: i32,
    pub bytes: usize,
}

impl Stock {
    /// It is empty until it is filled.
    pub fn new(records: i64, partitions: i32, bytes: usize) -> Self {
        let topic = kafka::unique();
        kafka::create(&topic, partitions, &[]);
        Stock { topic, records, partitions, bytes }
    }

    pub fn usual(records: i64) -> Self {
        Self::new(records, PARTITIONS, VALUE_BYTES)
    }

    pub fn empty_twin(&self) -> Self {
        Self::new(self.records, self.partitions, self.bytes)
    }

    pub fn fill(self) -> Self {
        self.fill_compressed("none")
    }

    pub fn fill_compressed(self, codec: &str) -> Self {
        write(&self.topic, self.records, self.partitions, self.bytes, codec);
        self
    }
}

impl Drop for Stock {
    fn drop(&mut self) {
        let _ = kafka::cluster().delete(&[&self.topic]);
    }
}

/// The command line, without the flags that cargo adds.
pub fn words() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|word| !word.starts_with('-'))
}

/// Whether the command line names this part of a benchmark, or none.
pub fn is_wanted(part: &str) -> bool {
    words().count() == 0 || words().any(|name| name == part)
}

pub fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut all: Vec<_> = figures.collect();
    all.sort_by(f64::total_cmp);
    all[all.len() / 2]
}

/// A record's key is its partition, so that Kafka Streams can keep it there.
pub fn key(partition: i32) -> Vec<u8> {
    (partition as i16).to_be_bytes().into()
}

pub fn fill(topic: &str, records: i64) {
    write(topic, records, PARTITIONS, VALUE_BYTES, "none");
}

/// Each value starts with its number, so each partition's rise. The partitions take turns of some 100 kB.
fn write(topic: &str, records: i64, partitions: i32, bytes: usize, codec: &str) {
    let mut config = kafka::client();
    config.set("enable.idempotence", "true").set("compression.type", codec).set("linger.ms", "20");
    config.set("message.max.bytes", "1048000").set("queue.buffering.max.kbytes", "65536");
    let producer: ThreadedProducer<DefaultProducerContext> = config.create().unwrap();
    let (turn, mut value) = ((100_000 / bytes as i64).max(1), vec![b'.'; bytes]);
    for number in 0..records {
        value[..12].copy_from_slice(format!("{number:012}").as_bytes());
        let partition = (number / turn % i64::from(partitions)) as i32;
        let key = key(partition);
        while producer.send(BaseRecord::to(topic).partition(partition).key(&key).payload(&value)).is_err() {
            assert!(producer.in_flight_count() > 0, "{topic} takes no record");
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    producer.flush(Duration::from_secs(120)).unwrap();
}

pub fn copied(group: &str, from: &str) -> i64 {
    kafka::committed(group, from).into_iter().flatten().sum()
}

/// Follows a copy of the stock, and audits it in the topic `to`. The rate and the CPU are those of the second half. The
/// peak of memory is the process's since its start.
pub fn hop(pid: u32, group: &str, from: &Stock, to: &str) -> Figures {
    follow(pid, group, &from.topic, to, from.records)
}

/// The same for any topic.
pub fn follow(pid: u32, group: &str, from: &str, to: &str, records: i64) -> Figures {
    let committed_beyond = |before: i64| {
        let mut reached = -1;
        // Each step has its own deadline.
        while reached <= before {
            reached = eventually(|| match copied(group, from) {
                copied if copied > reached => Ok(copied),
                _ => Err(format!("the copy has stopped at {reached} records")),
            });
        }
        (Instant::now(), cpu_seconds(pid), reached)
    };
    let (first, last) = (committed_beyond(records / 2), committed_beyond(records - 1));
    let count = (last.2 - first.2) as f64;
    assert!(count > 0.0, "{records} records are too few to time");
    let (rate, cpu_us) = (count / (last.0 - first.0).as_secs_f64(), (last.1 - first.1) * 1e6 / count);
    let figures = Figures { rate, cpu_us, peak_mib: peak_mib(pid) };
    require_whole(to, records);
    figures
}

/// Each record must be there once, and in order.
pub fn require_whole(topic: &str, records: i64) {
    let mut config = kafka::client();
    config.set("group.id", "audit").set("enable.auto.commit", "false").set("fetch.queue.backoff.ms", "2");
    let (consumer, mut all): (BaseConsumer, _) = (config.create().unwrap(), TopicPartitionList::new());
    let partitions = kafka::cluster().partitions(topic).unwrap();
    all.add_partition_range(topic, 0, partitions - 1);
    all.set_all_offsets(Offset::Beginning).unwrap();
    consumer.assign(&all).unwrap();
    let (mut latest, mut count) = (vec![Vec::new(); partitions as usize], 0);
    while let Some(record) = consumer.poll(Duration::from_secs(if count < records { 30 } else { 1 })) {
        let record = record.unwrap();
        let (latest, value) = (&mut latest[record.partition() as usize], record.payload().unwrap());
        let start = &value[..value.len().min(VALUE_BYTES)];
        assert!(start > &latest[..], "{topic} has a record that is repeated or out of order");
        start.clone_into(latest);
        count += 1;
    }
    assert_eq!(count, records, "records in {topic}");
}

pub fn cpu_seconds(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let user_and_system = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
        / rustix::param::clock_ticks_per_second() as f64
}

pub fn peak_mib(pid: u32) -> f64 {
    status(pid, "VmHWM:") / 1024.0
}

pub fn resident_mib(pid: u32) -> f64 {
    status(pid, "VmRSS:") / 1024.0
}

pub fn threads(pid: u32) -> f64 {
    status(pid, "Threads:")
}

fn status(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// The number at this place on the command line, leaving out the flags that cargo adds.
pub fn argument<T: std::str::FromStr>(place: usize) -> Option<T> {
    let word = words().nth(place)?;
    Some(word.parse().unwrap_or_else(|_| panic!("{word:?} is not the kind of number that belongs there")))
}
