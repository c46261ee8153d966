//! Asks for watermarks, and for any group's offsets without joining it. One request covers all partitions.

use std::collections::BTreeMap;
use std::time::Duration;

use rdkafka::bindings as rd;
use rdkafka::client::Client;
use rdkafka::consumer::Consumer;
use rdkafka::types::RDKafkaErrorCode;
use rdkafka::{Offset, TopicPartitionList};

use super::cluster::QUERY_TIMEOUT;
use super::connection::Log;
use super::native::{self, Owned};
use super::{Cluster, KafkaError};
use crate::model::Partition;

/// How long to wait for any result.
const PATIENCE: Duration = QUERY_TIMEOUT.saturating_add(Duration::from_millis(500));
/// If librdkafka times a request out while it is still looking for the group's coordinator, it later uses freed memory.
/// Such a request gets the longest timeout there is, and its client is closed long before that.
const NEVER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watermark {
    Start,
    /// Where the oldest open transaction begins, or else the end.
    Stable,
    End,
}

#[derive(Clone, Debug)]
pub struct Committed {
    pub offset: i64,
    pub metadata: Vec<u8>,
}

impl Cluster {
    /// One for each of the first `partitions`.
    pub fn watermarks(&self, topic: &str, partitions: i32, mark: Watermark) -> Result<Vec<i64>, KafkaError> {
        let action = || format!("read the watermarks of {topic}");
        let partitions: Vec<_> = (0..partitions).collect();
        let list = list(topic, &partitions, if mark == Watermark::Start { Offset::Beginning } else { Offset::End });
        let isolation = match mark {
            Watermark::Stable => rd::rd_kafka_IsolationLevel_t::RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED,
            Watermark::Start | Watermark::End => {
                rd::rd_kafka_IsolationLevel_t::RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED
            }
        };
        // SAFETY: the call copies the list. The results belong to the event, and are read while it lives.
        let entries = unsafe {
            let event = call(
                self.admin().inner(),
                QUERY_TIMEOUT,
                rd::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_LISTOFFSETS,
                action,
                |client, options, queue| {
                    native::outcome(rd::rd_kafka_AdminOptions_set_isolation_level(options, isolation))?;
                    rd::rd_kafka_ListOffsets(client, list.ptr(), options, queue);
                    Ok(())
                },
            )?;
            let mut count = 0;
            let infos = rd::rd_kafka_ListOffsets_result_infos(
                rd::rd_kafka_event_ListOffsets_result(event.ptr()),
                &raw mut count,
            );
            by_partition(
                &partitions,
                (0..count).map(|i| rd::rd_kafka_ListOffsetsResultInfo_topic_partition(*infos.add(i))),
            )
        };
        let offsets =
            entries.map_err(|code| KafkaError::failed(action(), code))?.into_iter().map(|entry| Some(entry?.offset));
        offsets.collect::<Option<_>>().ok_or_else(|| KafkaError::failed(action(), "a partition gave no answer"))
    }

    /// What a group last committed on each of the first `partitions`, whatever it may be committing now.
    pub fn committed(&self, group: &str, topic: &str, partitions: i32) -> Result<Vec<Option<i64>>, KafkaError> {
        let commits = self.commits(group, topic, &(0..partitions).collect::<Vec<_>>(), false)?;
        Ok(commits.into_iter().map(|commit| Some(commit?.offset)).collect())
    }

    /// Gives [`KafkaError::Unstable`] while a commit to one of the partitions is part of an open transaction.
    pub fn stable_commits(
        &self,
        group: &str,
        topic: &str,
        partitions: &[Partition],
    ) -> Result<Vec<Option<Committed>>, KafkaError> {
        self.commits(group, topic, partitions, true)
    }

    fn commits(
        &self,
        group: &str,
        topic: &str,
        partitions: &[Partition],
        stable: bool,
    ) -> Result<Vec<Option<Committed>>, KafkaError> {
        if partitions.is_empty() {
            return Ok(Vec::new());
        }
        let action = || format!("read the offsets of group {group} on {topic}");
        let asker = self.group_client(group)?;
        let (name, list) = (native::c_string(group)?, list(topic, partitions, Offset::Invalid));
        // SAFETY: the request copies the name and the list, and the call copies the request. The results belong to the
        // event, and are read while it lives.
        let ask = || unsafe {
            let request = rd::rd_kafka_ListConsumerGroupOffsets_new(name.as_ptr(), list.ptr());
            let request = Owned::new(request, rd::rd_kafka_ListConsumerGroupOffsets_destroy);
            let request = request.ok_or_else(|| KafkaError::failed(action(), "out of memory"))?;
            let operation = rd::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS;
            let event = call(asker.client(), NEVER, operation, action, |client, options, queue| {
                native::outcome(rd::rd_kafka_AdminOptions_set_require_stable_offsets(options, stable.into()))?;
                rd::rd_kafka_ListConsumerGroupOffsets(client, [request.ptr()].as_mut_ptr(), 1, options, queue);
                Ok(())
            })?;
            let (mut count, result) = (0, rd::rd_kafka_event_ListConsumerGroupOffsets_result(event.ptr()));
            let groups = rd::rd_kafka_ListConsumerGroupOffsets_result_groups(result, &raw mut count);
            let result =
                (count == 1).then(|| *groups).filter(|&result| rd::rd_kafka_group_result_error(result).is_null());
            let found = result.and_then(|result| rd::rd_kafka_group_result_partitions(result).as_ref());
            let found = found.ok_or_else(|| KafkaError::failed(action(), "the group gave no answer"))?;
            Ok(by_partition(partitions, (0..found.cnt as usize).map(|i| found.elems.add(i).cast_const())))
        };
        let entries = ask().inspect_err(|_: &KafkaError| self.give_up(asker.clone()))?;
        entries.map_err(|code| match code {
            RDKafkaErrorCode::UnstableOffsetCommit => KafkaError::Unstable(group.into()),
            code => KafkaError::failed(action(), code),
        })
    }
}

/// Makes one admin call, which librdkafka ends after `timeout`. It waits no longer than [`PATIENCE`].
///
/// # Safety
/// `send` sends exactly one request of the kind `operation`, to be answered on the queue that it is given.
unsafe fn call(
    client: &Client<Log>,
    timeout: Duration,
    operation: rd::rd_kafka_admin_op_t,
    action: impl Fn() -> String,
    send: impl FnOnce(
        *mut rd::rd_kafka_t,
        *mut rd::rd_kafka_AdminOptions_t,
        *mut rd::rd_kafka_queue_t,
    ) -> Result<(), native::Failure>,
) -> Result<Owned<rd::rd_kafka_event_t>, KafkaError> {
    let (client, timeout) = (client.native_ptr(), native::millis(timeout));
    // SAFETY: the client outlives the queue and the options, and the event is ours.
    unsafe {
        let queue = native::queue(client)?;
        let options = Owned::new(rd::rd_kafka_AdminOptions_new(client, operation), rd::rd_kafka_AdminOptions_destroy);
        let options = options.ok_or_else(|| KafkaError::failed(action(), "out of memory"))?;
        let mut complaint = [0; 128];
        rd::rd_kafka_AdminOptions_set_request_timeout(options.ptr(), timeout, complaint.as_mut_ptr(), complaint.len());
        send(client, options.ptr(), queue.ptr()).map_err(|failure| KafkaError::failed(action(), failure.text))?;
        let event =
            Owned::new(rd::rd_kafka_queue_poll(queue.ptr(), native::millis(PATIENCE)), rd::rd_kafka_event_destroy);
        let event = event.ok_or_else(|| KafkaError::failed(action(), "there was no answer in time"))?;
        match rd::rd_kafka_event_error(event.ptr()).into() {
            RDKafkaErrorCode::NoError => Ok(event),
            _ => Err(KafkaError::failed(action(), native::text(rd::rd_kafka_event_error_string(event.ptr())))),
        }
    }
}

fn list(topic: &str, partitions: &[Partition], offset: Offset) -> TopicPartitionList {
    let mut list = TopicPartitionList::with_capacity(partitions.len());
    for &partition in partitions {
        // Only a negative number is refused, and these offsets are named ones.
        let _ = list.add_partition_offset(topic, partition, offset);
    }
    list
}

/// The entries in the order of `partitions`.
///
/// # Safety
/// The entries are live.
unsafe fn by_partition(
    partitions: &[Partition],
    entries: impl Iterator<Item = *const rd::rd_kafka_topic_partition_t>,
) -> Result<Vec<Option<Committed>>, RDKafkaErrorCode> {
    let mut found = BTreeMap::new();
    for entry in entries {
        // SAFETY: as promised by the caller. The metadata stays bytes, since a job's may not be text.
        let (entry, metadata) = unsafe { (&*entry, native::bytes((*entry).metadata, (*entry).metadata_size)) };
        let committed = Committed { offset: entry.offset, metadata: metadata.unwrap_or_default().to_vec() };
        match entry.err.into() {
            RDKafkaErrorCode::NoError => found.insert(entry.partition, (entry.offset >= 0).then_some(committed)),
            code => return Err(code),
        };
    }
    partitions.iter().map(|partition| found.remove(partition).ok_or(RDKafkaErrorCode::UnknownPartition)).collect()
}
