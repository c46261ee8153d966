//! Ordinary clients over owned messages, for the control topic and for the demo's jobs. The data path has its own.

use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _};
use rdkafka::message::{DeliveryResult, Header, Headers, Message as _, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer as _, ProducerContext, ThreadedProducer};
use rdkafka::types::RDKafkaErrorCode;
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use super::client::Client;
use super::connection::Log;
use super::{CALL_TIMEOUT, Connection, KafkaError, SOCKET_TIMEOUT, transaction};
use crate::model::Partition;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub partition: Partition,
    /// Ignored when writing.
    pub offset: i64,
    /// When writing, `None` means now.
    pub timestamp: Option<i64>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

pub struct Producer(Client<ThreadedProducer<Receipts>>);

type Receipt = Option<SyncSender<Result<i64, rdkafka::error::KafkaError>>>;

struct Receipts;

impl ClientContext for Receipts {
    fn log(&self, _: rdkafka::config::RDKafkaLogLevel, _: &str, _: &str) {}

    fn error(&self, _: rdkafka::error::KafkaError, _: &str) {}
}

impl ProducerContext for Receipts {
    type DeliveryOpaque = Box<Receipt>;

    fn delivery(&self, result: &DeliveryResult<'_>, receipt: Box<Receipt>) {
        if let Some(receipt) = *receipt {
            let _ = receipt.send(result.as_ref().map(|message| message.offset()).map_err(|(error, _)| error.clone()));
        }
    }
}

impl Producer {
    /// It gives a message up after ten seconds.
    pub fn new(connection: &Connection, transactional_id: Option<&str>) -> Result<Self, KafkaError> {
        Self::with_timeout(connection, transactional_id, "10000")
    }

    /// It outwaits any outage. Giving a message up would leave a gap, and may repeat those that follow it.
    pub fn patient(connection: &Connection) -> Result<Self, KafkaError> {
        Self::with_timeout(connection, None, "0")
    }

    fn with_timeout(connection: &Connection, transactional_id: Option<&str>, ms: &str) -> Result<Self, KafkaError> {
        let mut required = vec![("enable.idempotence", "true"), ("linger.ms", "0"), ("message.timeout.ms", ms)];
        required.extend(transactional_id.map(|id| ("transactional.id", id)));
        let failed = |error| KafkaError::of("create a producer", error);
        let producer: Client<ThreadedProducer<_>> =
            connection.config(&[SOCKET_TIMEOUT], &required).create_with_context(Receipts).map_err(failed)?;
        if transactional_id.is_some() {
            producer.init_transactions(CALL_TIMEOUT * 3).map_err(failed)?;
        }
        Ok(Producer(producer))
    }

    /// Whether it has failed for good, and must be replaced.
    pub fn is_broken(&self) -> bool {
        self.0.client().fatal_error().is_some()
    }

    /// Queues a message, waiting for room if need be.
    pub fn send(&self, topic: &str, message: &Message) -> Result<(), KafkaError> {
        self.queue(topic, message, None)
    }

    /// Gives the message's offset once it is durable.
    pub fn send_and_wait(&self, topic: &str, message: &Message) -> Result<i64, KafkaError> {
        let (receipt, outcome) = mpsc::sync_channel(1);
        self.queue(topic, message, Some(receipt))?;
        let outcome =
            outcome.recv_timeout(CALL_TIMEOUT * 2).map_err(|e| KafkaError::failed(format!("write to {topic}"), e))?;
        outcome.map_err(|error| KafkaError::of(format!("write to {topic}"), error))
    }

    fn queue(&self, topic: &str, message: &Message, receipt: Receipt) -> Result<(), KafkaError> {
        let header = |headers: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
            headers.insert(Header { key, value: value.as_ref() })
        };
        let mut record = BaseRecord {
            topic,
            partition: Some(message.partition),
            payload: message.value.as_ref(),
            key: message.key.as_ref(),
            timestamp: message.timestamp,
            headers: Some(message.headers.iter().fold(OwnedHeaders::new(), header)),
            delivery_opaque: Box::new(receipt),
        };
        loop {
            match self.0.send(record) {
                Ok(()) => return Ok(()),
                Err((error, unsent)) if error.rdkafka_error_code() == Some(RDKafkaErrorCode::QueueFull) => {
                    record = unsent
                }
                Err((error, _)) => return Err(KafkaError::of(format!("write to {topic}"), error)),
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Waits until nothing is queued. rdkafka's own flush would take 100 ms.
    pub fn flush(&self, timeout: Duration) -> Result<(), KafkaError> {
        let deadline = std::time::Instant::now() + timeout;
        while self.0.in_flight_count() > 0 {
            if std::time::Instant::now() > deadline {
                return Err(KafkaError::failed("write", "there was no answer in time"));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    pub fn begin(&self) -> Result<(), KafkaError> {
        self.0.begin_transaction().map_err(|error| KafkaError::of("begin a transaction", error))
    }

    /// Commits the transaction, with the offsets of `consumer` if there is one.
    pub fn commit(&self, consumer: Option<&Consumer>) -> Result<(), KafkaError> {
        let failed = |error| KafkaError::of("commit a transaction", error);
        self.flush(CALL_TIMEOUT)?;
        if let Some((consumer, group)) =
            consumer.and_then(|consumer| Some((consumer, consumer.inner.group_metadata()?)))
        {
            transaction::add_offsets(&self.0, consumer.offsets.clone(), group.into()).map_err(failed)?;
        }
        self.0.commit_transaction(CALL_TIMEOUT).map_err(failed)
    }

    /// What was sent stays in the log as aborted records.
    pub fn abort(&self) -> Result<(), KafkaError> {
        self.flush(CALL_TIMEOUT)?;
        self.0.abort_transaction(CALL_TIMEOUT).map_err(|error| KafkaError::of("abort a transaction", error))
    }
}

/// Like Flink, it assigns itself all partitions, and commits its last record's offset plus one.
pub struct Consumer {
    inner: Client<BaseConsumer<Log>>,
    /// Every partition, at the group's offset.
    assignment: TopicPartitionList,
    /// What to commit.
    offsets: TopicPartitionList,
}

impl Consumer {
    /// Reads committed records from the group's offsets, or else from the beginning.
    pub fn new(connection: &Connection, group: &str, topic: &str, partitions: i32) -> Result<Self, KafkaError> {
        let required = [
            ("group.id", group),
            ("enable.auto.commit", "false"),
            ("auto.offset.reset", "earliest"),
            ("isolation.level", "read_committed"),
        ];
        let tuning = [("fetch.wait.max.ms", "100"), ("fetch.queue.backoff.ms", "10"), SOCKET_TIMEOUT];
        let failed = |error| KafkaError::of(format!("read {topic}"), error);
        let inner: Client<BaseConsumer<Log>> =
            connection.config(&tuning, &required).create_with_context(Log::default()).map_err(failed)?;
        let mut assignment = TopicPartitionList::new();
        assignment.add_partition_range(topic, 0, partitions - 1);
        assignment.set_all_offsets(Offset::Stored).and_then(|()| inner.assign(&assignment)).map_err(failed)?;
        Ok(Consumer { inner, assignment, offsets: TopicPartitionList::new() })
    }

    pub fn poll(&mut self, wait: Duration) -> Option<Message> {
        let message = self.inner.poll(wait)?.inspect_err(|error| self.recover(error)).ok()?;
        let (topic, partition, next) = (message.topic(), message.partition(), Offset::Offset(message.offset() + 1));
        if self.offsets.set_partition_offset(topic, partition, next).is_err() {
            self.offsets.add_partition_offset(topic, partition, next).ok()?;
        }
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        Some(Message {
            partition,
            offset: message.offset(),
            timestamp: Some(message.timestamp().to_millis().unwrap_or(-1)),
            key: message.key().map(<[u8]>::to_vec),
            value: message.payload().map(<[u8]>::to_vec),
            headers: headers.map(|header| (header.key.into(), header.value.map(<[u8]>::to_vec))).collect(),
        })
    }

    /// The client retries whatever fails, except its first request for the group's offsets when the coordinator is new or
    /// has just moved. It would then never read.
    fn recover(&self, error: &rdkafka::error::KafkaError) {
        use RDKafkaErrorCode::{CoordinatorLoadInProgress, CoordinatorNotAvailable, NotCoordinator};
        let lacks_coordinator = matches!(
            error.rdkafka_error_code(),
            Some(NotCoordinator | CoordinatorNotAvailable | CoordinatorLoadInProgress)
        );
        if lacks_coordinator
            && self.offsets.count() == 0
            && let Err(error) = self.inner.assign(&self.assignment)
        {
            tracing::warn!(%error, "cannot ask again for a consumer's offsets");
        }
    }

    /// How far each partition has been read, markers included.
    pub fn positions(&self) -> Result<Vec<Option<i64>>, KafkaError> {
        let list = self.inner.position().map_err(|error| KafkaError::of("read a consumer's position", error))?;
        let mut entries = list.elements();
        entries.sort_by_key(|entry| entry.partition());
        Ok(entries.iter().map(|entry| entry.offset().to_raw().filter(|&offset| offset >= 0)).collect())
    }

    /// Whether the group has committed all that was polled. It waits for a transaction that is being decided.
    pub fn is_committed(&self) -> Result<bool, KafkaError> {
        let failed = |error| KafkaError::of("read a consumer's offsets", error);
        let stored = self.inner.committed_offsets(self.offsets.clone(), CALL_TIMEOUT).map_err(failed)?;
        stored.elements().iter().try_for_each(|entry| entry.error()).map_err(failed)?;
        Ok(stored.to_topic_map() == self.offsets.to_topic_map())
    }

    pub fn commit(&self) -> Result<(), KafkaError> {
        self.inner.commit(&self.offsets, CommitMode::Sync).map_err(|error| KafkaError::of("commit offsets", error))
    }
}
