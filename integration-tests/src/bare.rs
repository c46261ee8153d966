//! The benchmarks' peer: a copy on librdkafka's C calls that adds one header and does nothing else. Its clients are tuned
//! as laneswitch's are.

use std::ffi::{CString, c_void};
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use rdkafka::bindings::{self as rd, rd_kafka_vtype_t as Kind, rd_kafka_vu_s__bindgen_ty_1 as Value};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext};
use rdkafka::producer::{DefaultProducerContext, Producer, ThreadedProducer};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientConfig, Offset, TopicPartitionList};

use crate::kafka;

pub(crate) const TIMEOUT: Duration = Duration::from_secs(30);
const BATCH: usize = 500;

/// What to copy. The topics must exist, and have the same number of partitions.
#[derive(Clone, Copy)]
pub struct Hop<'a> {
    pub group: &'a str,
    pub from: &'a str,
    pub to: &'a str,
    pub commit_ms: u64,
    /// Otherwise it is idempotent, and writes each record at once.
    pub transactional: bool,
}

/// It runs in a process of its own, so that its CPU and memory can be measured.
pub struct Process(Child);

impl<'a> Hop<'a> {
    /// Exactly once, with a commit every 100 ms.
    pub fn new(group: &'a str, from: &'a str, to: &'a str) -> Self {
        Hop { group, from, to, commit_ms: 100, transactional: true }
    }

    pub fn start(self) -> Process {
        let mut this = Command::new(std::env::current_exe().unwrap());
        this.args(["bare-copy", kafka::address(), self.group, self.from, self.to]);
        Process(this.args([self.commit_ms.to_string(), self.transactional.to_string()]).spawn().unwrap())
    }

    fn run(self, brokers: &str) -> ! {
        let reading = [
            ("group.id", self.group),
            ("enable.auto.commit", "false"),
            ("queued.min.messages", "30000"),
            ("queued.max.messages.kbytes", "8192"),
            ("fetch.max.bytes", "2097152"),
            ("max.partition.fetch.bytes", "524288"),
            ("fetch.queue.backoff.ms", "2"),
        ];
        let consumer: BaseConsumer = config(brokers, &reading).create().unwrap();
        let mut writing = config(brokers, &[("batch.size", "262144"), ("message.max.bytes", "33554432")]);
        writing.set("queue.buffering.max.kbytes", "32768").set("enable.idempotence", "true").set("linger.ms", "0");
        if self.transactional {
            writing.set("transactional.id", self.group).set("linger.ms", "200");
        }
        let producer: ThreadedProducer<DefaultProducerContext> = writing.create().unwrap();
        if self.transactional {
            producer.init_transactions(TIMEOUT).unwrap();
        }
        let partitions = consumer.fetch_metadata(Some(self.from), TIMEOUT).unwrap().topics()[0].partitions().len();
        let mut all = TopicPartitionList::new();
        all.add_partition_range(self.from, 0, partitions as i32 - 1);
        all.set_all_offsets(Offset::Beginning).unwrap();
        consumer.assign(&all).unwrap();
        let (mut native, interval) =
            (Native::new(&consumer, &producer, self.to), Duration::from_millis(self.commit_ms));
        loop {
            while !native.take(500) {}
            if self.transactional {
                producer.begin_transaction().unwrap();
            }
            let began = Instant::now();
            native.copy();
            while let Some(left) = interval.checked_sub(began.elapsed()) {
                native.take(left.as_millis() as i32 + 1);
                native.copy();
            }
            native.flush();
            if self.transactional {
                commit(&producer, &consumer);
            } else {
                consumer.commit(&consumer.position().unwrap(), CommitMode::Async).unwrap();
            }
        }
    }
}

impl Process {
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

/// A benchmark calls this first, since [`Hop::start`] runs the benchmark's own program.
pub fn run_if_asked() {
    if let [_, role, brokers, group, from, to, commit_ms, transactional] = &std::env::args().collect::<Vec<_>>()[..]
        && role == "bare-copy"
    {
        let (commit_ms, transactional) = (commit_ms.parse().unwrap(), transactional.parse().unwrap());
        Hop { group, from, to, commit_ms, transactional }.run(brokers);
    }
}

/// The calls that rdkafka's safe API lacks, or slows down. Its clients live until the process is killed.
struct Native {
    queue: *mut rd::rd_kafka_queue_t,
    producer: *mut rd::rd_kafka_t,
    topic: *mut rd::rd_kafka_topic_t,
    taken: Vec<*mut rd::rd_kafka_message_t>,
}

#[allow(unsafe_code)]
impl Native {
    fn new(consumer: &BaseConsumer, producer: &ThreadedProducer<DefaultProducerContext>, topic: &str) -> Self {
        let (producer, topic) = (producer.client().native_ptr(), CString::new(topic).unwrap());
        // SAFETY: both clients are live, and the name is copied.
        unsafe {
            let queue = rd::rd_kafka_queue_get_consumer(consumer.client().native_ptr());
            let topic = rd::rd_kafka_topic_new(producer, topic.as_ptr(), null_mut());
            Native { queue, producer, topic, taken: Vec::with_capacity(BATCH) }
        }
    }

    /// Says whether any records came.
    fn take(&mut self, wait_ms: i32) -> bool {
        // SAFETY: there is room for as many messages as are asked for, and the count is of those that were written.
        unsafe {
            let mut take = |ms, most| rd::rd_kafka_consume_batch_queue(self.queue, ms, self.taken.as_mut_ptr(), most);
            // A batch that is given time waits until it is full.
            let count = match take(0, BATCH) {
                0 => take(wait_ms, 1),
                count => count,
            };
            self.taken.set_len(count.try_into().unwrap());
        }
        !self.taken.is_empty()
    }

    fn copy(&mut self) {
        let memory =
            |ptr: *mut c_void, size| Value { mem: rd::rd_kafka_vu_s__bindgen_ty_1__bindgen_ty_1 { ptr, size } };
        for taken in std::mem::take(&mut self.taken) {
            // SAFETY: the message is ours until it is destroyed, and its headers go to the producer.
            unsafe {
                let (message, mut headers) = (*taken, null_mut());
                assert_eq!(message.err, RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR);
                if rd::rd_kafka_message_detach_headers(taken, &raw mut headers) != message.err {
                    headers = rd::rd_kafka_headers_new(1);
                }
                rd::rd_kafka_header_add(headers, c"copied-by".as_ptr(), -1, c"bare".as_ptr().cast(), -1);
                let fields = [
                    (Kind::RD_KAFKA_VTYPE_RKT, Value { rkt: self.topic }),
                    (Kind::RD_KAFKA_VTYPE_PARTITION, Value { i32_: message.partition }),
                    (Kind::RD_KAFKA_VTYPE_MSGFLAGS, Value { i: rd::RD_KAFKA_MSG_F_COPY }),
                    (Kind::RD_KAFKA_VTYPE_KEY, memory(message.key, message.key_len)),
                    (Kind::RD_KAFKA_VTYPE_VALUE, memory(message.payload, message.len)),
                    (Kind::RD_KAFKA_VTYPE_TIMESTAMP, Value { i64_: rd::rd_kafka_message_timestamp(taken, null_mut()) }),
                    (Kind::RD_KAFKA_VTYPE_HEADERS, Value { headers }),
                ]
                .map(|(vtype, u)| rd::rd_kafka_vu_t { vtype, u });
                let produce = || rd::rd_kafka_produceva(self.producer, fields.as_ptr(), fields.len());
                let refusal = produce();
                if !refusal.is_null() {
                    rd::rd_kafka_error_destroy(refusal);
                    self.flush();
                    assert!(produce().is_null(), "a record is refused though the queue is empty");
                }
                rd::rd_kafka_message_destroy(taken);
            }
        }
        self.taken.reserve(BATCH);
    }

    fn flush(&self) {
        // SAFETY: the producer is live.
        let outcome = unsafe { rd::rd_kafka_flush(self.producer, TIMEOUT.as_millis() as i32) };
        assert_eq!(outcome, RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR);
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
