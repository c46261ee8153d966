//! A model of Kafka: logs with transactions and markers, groups and their offsets, and the compacted control topic.

mod control;
mod group;
mod log;
mod reader;
mod transactions;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use control::{ControlRecord, ControlTopic};
pub use group::{Group, Tenancy};
pub use log::{Log, Record, Value};
pub use reader::{Event, Reader};
pub use transactions::{Producer, TimedOut, Transactions, write_markers};

use crate::model::{FeedState, GateState, Partition, Time};

#[derive(Default)]
pub struct Kafka {
    names: BTreeMap<String, Topic>,
    logs: Vec<Vec<Log>>,
    pub transactions: Transactions,
    pub control: ControlTopic,
    /// PRE's and the end node's.
    pub groups: [Group; 2],
    pub down_until: Time,
    /// The offsets that were committed since the checks last took them.
    pub news: Vec<Commit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Topic(usize);

#[derive(Clone, Debug)]
pub struct Commit {
    pub group: Rc<str>,
    pub topic: Topic,
    pub partition: Partition,
    pub offset: i64,
    pub metadata: Metadata,
}

#[derive(Clone, Debug)]
pub enum Metadata {
    None,
    Feed(Rc<FeedState>),
    Gate(Rc<GateState>),
}

impl Kafka {
    /// Creates a topic, or adds partitions until it has this many.
    pub fn provide(&mut self, name: &str, partitions: i32) {
        let topic = *self.names.entry(name.into()).or_insert(Topic(self.logs.len()));
        self.logs.resize_with(self.names.len(), Vec::new);
        let logs = &mut self.logs[topic.0];
        logs.resize_with(logs.len().max(partitions as usize), Log::default);
    }

    pub fn topic(&self, name: &str) -> Topic {
        self.names[name]
    }

    pub fn logs(&self, name: &str) -> &[Log] {
        &self.logs[self.topic(name).0]
    }

    pub fn partitions(&self, topic: Topic) -> i32 {
        self.logs[topic.0].len() as i32
    }

    pub fn log(&self, topic: Topic, partition: Partition) -> &Log {
        &self.logs[topic.0][partition as usize]
    }

    pub fn log_mut(&mut self, topic: Topic, partition: Partition) -> &mut Log {
        &mut self.logs[topic.0][partition as usize]
    }

    /// All that a `read_committed` reader of a topic was ever able to see, by partition and offset.
    pub fn history(&self, name: &str) -> impl Iterator<Item = (Partition, i64, &Record)> {
        (0..).zip(self.logs(name)).flat_map(move |(partition, log)| {
            (0..log.stable()).filter_map(move |offset| Some((partition, offset, log.get(offset, &self.transactions)?)))
        })
    }

    /// Commits an offset outside any transaction.
    pub fn commit(&mut self, commit: Commit) {
        self.news.push(commit.clone());
        self.log_mut(commit.topic, commit.partition).store(commit);
    }
}
