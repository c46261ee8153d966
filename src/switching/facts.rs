//! How decisions learn about Kafka without touching it.
//!
//! A decision that lacks a fact halts with a [`Query`]. Its caller answers, and runs it again with the same time and
//! the same board. Facts are thus gathered in the order that the decision asks for them, which a fence depends on.

use std::collections::HashMap;

use super::wait::{Awaited, Wait};
use crate::model::{Lane, LaneOffset, Stamp};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// Answered with 0 for a topic that does not exist.
    Partitions {
        topic: String,
    },
    /// Answered with one entry for each partition, as are those below.
    Watermarks {
        topic: String,
        partitions: i32,
        mark: Mark,
    },
    Committed {
        group: String,
        topic: String,
        partitions: i32,
    },
    /// The committed records in each partition's range, up to about `limit` in all.
    Scan {
        topic: String,
        ranges: Vec<(LaneOffset, LaneOffset)>,
        limit: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Start,
    /// Where the oldest open transaction begins, or else the end.
    Stable,
    /// The high watermark.
    End,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Partitions(i32),
    Watermarks(Vec<i64>),
    Committed(Vec<Option<LaneOffset>>),
    Scan(Vec<Scanned>),
}

#[derive(Clone, Debug, Default)]
pub struct Scanned {
    pub records: Vec<(LaneOffset, Option<Stamp>)>,
    /// The scan saw everything below this. It stops short at its limit, and at an open transaction.
    pub next: LaneOffset,
}

/// Why a decision did not run to its end.
#[derive(Debug)]
pub(super) enum Halt {
    Ask(Query),
    Wait(Wait),
}

impl From<Wait> for Halt {
    fn from(wait: Wait) -> Self {
        Halt::Wait(wait)
    }
}

pub(super) type Flow<T> = Result<T, Halt>;

/// The answers gathered for one decision.
#[derive(Debug, Default)]
pub struct Facts(HashMap<Query, Result<Answer, String>>);

impl Facts {
    pub fn learn(&mut self, query: Query, answer: Result<Answer, String>) {
        self.0.insert(query, answer);
    }

    fn get<'a, T>(&'a self, query: Query, pick: impl FnOnce(&'a Answer) -> Option<T>) -> Flow<T> {
        let failed = |why: &str| Wait::new(Awaited::Kafka, 0, format!("Kafka has not answered: {why}")).into();
        match self.0.get(&query) {
            None => Err(Halt::Ask(query)),
            Some(Ok(answer)) => pick(answer).ok_or_else(|| failed("the answer does not fit the question")),
            Some(Err(why)) => Err(failed(why)),
        }
    }

    pub(super) fn partitions(&self, topic: &str) -> Flow<i32> {
        self.get(Query::Partitions { topic: topic.into() }, |answer| match answer {
            Answer::Partitions(count) => Some(*count),
            _ => None,
        })
    }

    pub(super) fn watermarks<O>(&self, topic: &str, partitions: i32, mark: Mark, offset: fn(i64) -> O) -> Flow<Vec<O>> {
        self.get(Query::Watermarks { topic: topic.into(), partitions, mark }, |answer| match answer {
            Answer::Watermarks(marks) => Some(marks.iter().copied().map(offset).collect()),
            _ => None,
        })
    }

    /// What a lane's job has committed on its input.
    pub(super) fn committed(&self, lane: &Lane, partitions: i32) -> Flow<&[Option<LaneOffset>]> {
        let query = Query::Committed { group: lane.group.clone(), topic: lane.input.clone(), partitions };
        self.get(query, |answer| match answer {
            Answer::Committed(offsets) => Some(offsets.as_slice()),
            _ => None,
        })
    }

    pub(super) fn scan(&self, topic: &str, from: &[LaneOffset], to: &[LaneOffset], limit: usize) -> Flow<&[Scanned]> {
        let ranges = from.iter().copied().zip(to.iter().copied()).collect();
        self.get(Query::Scan { topic: topic.into(), ranges, limit }, |answer| match answer {
            Answer::Scan(scanned) => Some(scanned.as_slice()),
            _ => None,
        })
    }
}
