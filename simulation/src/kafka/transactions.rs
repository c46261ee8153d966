//! Transactions. One is decided at once, but its markers reach each partition, and its offsets, in their own time.

use super::{Commit, Record, Topic};
use crate::model::{Partition, Time};
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TransactionId(usize);

#[derive(Default)]
pub struct Transactions {
    /// For each, whether it was committed. `None` while it is open.
    outcomes: Vec<Option<bool>>,
    open: Vec<Open>,
    markers: Vec<(Time, TransactionId, Marker)>,
}

struct Open {
    id: TransactionId,
    deadline: Time,
    places: Vec<(Topic, Partition)>,
    commits: Vec<Commit>,
}

enum Marker {
    Records(Topic, Partition),
    Offsets(Vec<(Topic, Partition)>),
}

/// The broker has given the transaction up.
#[derive(Debug)]
pub struct TimedOut;

#[derive(Default)]
pub struct Producer {
    /// `None` writes without transactions.
    timeout_ms: Option<i64>,
    current: Option<TransactionId>,
    previous: Option<TransactionId>,
}

impl Transactions {
    pub(super) fn is_committed(&self, id: TransactionId) -> bool {
        self.outcomes[id.0] == Some(true)
    }
}

/// Aborts the transactions that have timed out, and writes the markers that are due.
pub fn write_markers(world: &mut World) {
    while let Some(late) = world.kafka.transactions.open.iter().find(|open| open.deadline <= world.now) {
        let _ = decide(world, late.id, false);
    }
    deliver(world, None);
}

fn decide(world: &mut World, id: TransactionId, commit: bool) -> Result<(), TimedOut> {
    let transactions = &mut world.kafka.transactions;
    let index = transactions.open.iter().position(|open| open.id == id).ok_or(TimedOut)?;
    let Open { places, commits, .. } = transactions.open.remove(index);
    transactions.outcomes[id.0] = Some(commit);
    let offsets = Marker::Offsets(commits.iter().map(|commit| (commit.topic, commit.partition)).collect());
    world.kafka.news.extend(commits.into_iter().filter(|_| commit));
    for marker in places.into_iter().map(|(topic, partition)| Marker::Records(topic, partition)).chain([offsets]) {
        let due = world.arrival();
        world.kafka.transactions.markers.push((due, id, marker));
    }
    deliver(world, None);
    Ok(())
}

/// Writes the markers that are due, and all of those of `hurried`.
fn deliver(World { kafka, now, .. }: &mut World, hurried: Option<TransactionId>) {
    let due = |(at, id, _): &mut (Time, TransactionId, Marker)| *at <= *now || Some(*id) == hurried;
    for (_, id, marker) in kafka.transactions.markers.extract_if(.., due).collect::<Vec<_>>() {
        let committed = kafka.transactions.is_committed(id);
        match marker {
            Marker::Records(topic, partition) => kafka.log_mut(topic, partition).mark(id),
            Marker::Offsets(places) => places.into_iter().for_each(|(topic, partition)| {
                let log = kafka.log_mut(topic, partition);
                let own = log.pending.iter().position(|&(other, _)| other == id).map(|index| log.pending.remove(index));
                own.into_iter().filter(|_| committed).for_each(|(_, commit)| log.store(commit));
            }),
        }
    }
}

impl Producer {
    pub fn new(timeout_ms: Option<i64>) -> Self {
        Producer { timeout_ms, ..Producer::default() }
    }

    pub fn is_transactional(&self) -> bool {
        self.timeout_ms.is_some()
    }

    /// The open transaction. A new one cannot begin before the last one's markers are written.
    fn join<'a>(&mut self, world: &'a mut World) -> Result<Option<&'a mut Open>, TimedOut> {
        let Some(timeout_ms) = self.timeout_ms else { return Ok(None) };
        if self.current.is_none() {
            deliver(world, self.previous);
            let transactions = &mut world.kafka.transactions;
            let (id, deadline) = (TransactionId(transactions.outcomes.len()), world.now.plus(timeout_ms));
            transactions.outcomes.push(None);
            transactions.open.push(Open { id, deadline, places: Vec::new(), commits: Vec::new() });
            self.current = Some(id);
        }
        world.kafka.transactions.open.iter_mut().find(|open| Some(open.id) == self.current).map(Some).ok_or(TimedOut)
    }

    pub fn begin(&mut self, world: &mut World) {
        let _ = self.join(world);
    }

    /// Gives the record's offset.
    pub fn send(&mut self, world: &mut World, to: (Topic, Partition), record: Record) -> Result<i64, TimedOut> {
        if let Some(open) = self.join(world)?.filter(|open| !open.places.contains(&to)) {
            open.places.push(to);
        }
        Ok(world.kafka.log_mut(to.0, to.1).append(record, self.current))
    }

    /// Without transactions, that commits them.
    pub fn send_offsets(&mut self, world: &mut World, commits: Vec<Commit>) -> Result<(), TimedOut> {
        for commit in commits {
            match self.join(world)? {
                None => world.kafka.commit(commit),
                Some(Open { id, commits, .. }) => {
                    commits.push(commit.clone());
                    let pending = (*id, commit);
                    world.kafka.log_mut(pending.1.topic, pending.1.partition).pending.push(pending);
                }
            }
        }
        Ok(())
    }

    pub fn commit(&mut self, world: &mut World) -> Result<(), TimedOut> {
        self.previous = self.current.or(self.previous);
        self.current.take().map_or(Ok(()), |id| decide(world, id, true))
    }

    /// Also what a new producer with the same id does to this one: nothing of it is left pending afterwards.
    pub fn abort(&mut self, world: &mut World) {
        if let Some(id) = self.current.take() {
            self.previous = Some(id);
            let _ = decide(world, id, false);
        }
        deliver(world, self.previous);
    }
}
