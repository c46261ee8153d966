//! One unbroken run of a data role over its partitions: apply the plan, copy, commit, and only then acknowledge.

use std::ffi::CStr;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use prometheus::Histogram;
use prometheus::local::LocalIntCounter;

use super::RoleError;
use super::pipeline::Pipeline;
use crate::codec::CodecError;
use crate::kafka::{Commit, Committed, KafkaError, Record, Target, Tenancy, Writer, Written};
use crate::model::{Partition, Plan, Presence};
use crate::switching::Change;

/// How long a reader's long poll lasts, and so how long a change-over can wait for the new lane's first fetch.
pub const LONG_POLL: Duration = Duration::from_millis(25);
/// The most records to copy before looking at the group, the plan and the clock again.
pub const BATCH: usize = 1000;

/// Without `commit_interval`: commit as soon as there is nothing to read, but no more often than this...
const TRICKLE: Duration = Duration::from_millis(10);
/// ...and no less often than this.
const FLOOD: Duration = Duration::from_millis(100);
/// For progress that nobody waits for.
const LEISURE: Duration = Duration::from_millis(250);
/// Kafka expires offsets that are not committed again, after a minute at the earliest.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

/// What PRE and the end node each add to a shift.
pub trait Role: Sized {
    /// Ends its group's name, and labels its metrics.
    const NAME: &'static str;
    /// Its name in a sentence.
    const TITLE: &'static str;
    /// What outlasts a shift.
    type Memory: Default;

    /// The topic whose partition numbers the group shares out, and how many of them the plan covers.
    fn anchor(plan: &Plan) -> (&str, i32);
    fn resume(
        pipeline: &Pipeline,
        plan: &Plan,
        partitions: &[Partition],
        memory: &Self::Memory,
    ) -> Result<Self, RoleError>;
    /// Only called while nothing is uncommitted.
    fn apply(&mut self, pipeline: &Pipeline, plan: &Plan, writer: &mut Writer) -> Result<(), RoleError>;
    fn pump(&mut self, pipeline: &Pipeline, copier: &mut Copier, wait: Duration) -> Result<Pumped, RoleError>;
    fn change(&self) -> Change;
    /// The offsets to commit with what was `written`: for the partitions that changed, or for all.
    fn checkpoint(&mut self, written: &[Written], all: bool) -> Result<Vec<Commit>, RoleError>;
    fn handle_committed(&mut self, pipeline: &Pipeline);
    /// Only called while nothing is uncommitted.
    fn acknowledge(&self, presence: &mut Presence);
    fn retract(presence: &mut Presence);
    /// What a failure does to its acknowledgements. They only repeat what is committed, and so stay true.
    fn handle_stopped(_: &mut Presence) {}
    fn handle_ownership(_: &Pipeline, _: &[Partition]) {}
    fn handle_failure(_: &mut Self::Memory, _: &Plan, _: &RoleError) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pumped {
    /// There is more to read at once.
    More,
    /// There is more, but only for a lane that catches up.
    Aside,
    Drained,
}

/// The records of a batch that Kafka refused. Each gets a commit of its own, so that all before the bad one get
/// through, the error names it exactly, and retries write nothing twice.
#[derive(Default)]
pub struct Suspects(Option<(Partition, RangeInclusive<i64>)>);

impl Suspects {
    pub fn among(partition: Partition, offsets: RangeInclusive<i64>) -> Self {
        Suspects(Some((partition, offsets)))
    }
}

/// A role's way to write.
pub struct Copier<'a> {
    writer: &'a mut Writer,
    suspects: &'a Suspects,
    zero_timestamps: &'a LocalIntCounter,
    isolating: bool,
}

impl Copier<'_> {
    /// Whether this record must wait for a commit. Ask before deciding anything about it.
    pub fn must_commit_before(&mut self, record: Record) -> bool {
        let suspect = |(partition, offsets): &(Partition, RangeInclusive<i64>)| {
            *partition == record.partition() && offsets.contains(&record.offset())
        };
        self.isolating |= self.suspects.0.as_ref().is_some_and(suspect);
        self.isolating && self.writer.is_open()
    }

    /// Has a commit follow this batch.
    pub fn commit_soon(&mut self) {
        self.isolating = true;
    }

    pub fn copy(&mut self, target: Target, record: Record, header: &CStr, value: &[u8]) -> Result<(), KafkaError> {
        if record.timestamp() == 0 {
            self.zero_timestamps.inc();
        }
        self.writer.copy(target, record, header, value)
    }
}

pub struct Shift<R> {
    role: R,
    plan: Arc<Plan>,
    began: Instant,
    committed: Instant,
    committed_all: Instant,
    commit_took: Duration,
    /// When the first of the uncommitted records was written.
    opened: Option<Instant>,
    acknowledged: Instant,
    commit_seconds: Histogram,
    zero_timestamps: LocalIntCounter,
}

impl<R: Role> Shift<R> {
    /// Commits before it copies anything, which proves that the partitions are still ours.
    pub fn begin(
        pipeline: &Pipeline,
        plan: Arc<Plan>,
        tenancy: &Tenancy,
        writer: &mut Writer,
        memory: &R::Memory,
    ) -> Result<Self, RoleError> {
        let partitions: Vec<_> = tenancy.partitions.iter().copied().filter(|&p| p < R::anchor(&plan).1).collect();
        let role = R::resume(pipeline, &plan, &partitions, memory)?;
        let (now, metrics, labels) = (Instant::now(), &pipeline.shared.metrics, [pipeline.name.as_str(), R::NAME]);
        let mut shift = Shift {
            role,
            plan,
            began: now,
            committed: now,
            committed_all: now,
            commit_took: Duration::ZERO,
            opened: None,
            acknowledged: now,
            commit_seconds: metrics.commit_seconds.with_label_values(&labels),
            zero_timestamps: metrics.zero_timestamps.with_label_values(&labels).local(),
        };
        shift.apply(pipeline, tenancy, writer)?;
        Ok(shift)
    }

    pub fn age(&self) -> Duration {
        self.began.elapsed()
    }

    /// A plan that adopts partitions needs a new shift.
    pub fn covers(&self, plan: &Plan) -> bool {
        R::anchor(plan) == R::anchor(&self.plan)
    }

    pub fn step(
        &mut self,
        pipeline: &Pipeline,
        plan: &Arc<Plan>,
        tenancy: &Tenancy,
        writer: &mut Writer,
        suspects: &Suspects,
    ) -> Result<(), RoleError> {
        if plan.sequence > self.plan.sequence {
            self.finish(pipeline, tenancy, writer)?;
            self.plan = plan.clone();
            self.apply(pipeline, tenancy, writer)?;
        }
        let (switching, interval) = (self.plan.attempt.is_some(), pipeline.settings().commit_interval);
        let (shortest, longest) = interval.map_or((TRICKLE, FLOOD), |interval| (interval, interval));
        let mut wait = Duration::from_millis(if switching { 4 } else { 50 });
        if self.role.change() == Change::Records {
            wait = wait.min(shortest.saturating_sub(self.committed.elapsed()).max(Duration::from_millis(1)));
        }
        let mut copier = Copier { writer, suspects, zero_timestamps: &self.zero_timestamps, isolating: false };
        let pumped = self.role.pump(pipeline, &mut copier, wait)?;
        let (isolating, change, rested) = (copier.isolating, self.role.change(), self.committed.elapsed());
        let due = match change {
            Change::Urgent => true,
            Change::Records => {
                let open_for = self.opened.get_or_insert_with(Instant::now).elapsed();
                let rest = match pumped {
                    Pumped::More => Duration::MAX,
                    // Nothing is copied during a commit, so a lane that catches up gets as long again between two.
                    Pumped::Aside => shortest.max(self.commit_took),
                    Pumped::Drained => shortest,
                };
                isolating || open_for >= longest || rested >= rest
            }
            Change::Idle => rested >= LEISURE,
            Change::None => self.committed_all.elapsed() >= KEEP_ALIVE,
        };
        if due {
            self.commit(pipeline, tenancy, writer)?;
        }
        let stale = self.acknowledged.elapsed() >= if switching { Duration::from_millis(25) } else { LEISURE };
        if self.role.change() == Change::None && (stale || change == Change::Urgent) {
            self.acknowledge(pipeline);
        }
        Ok(())
    }

    /// Commits whatever is uncommitted.
    pub fn finish(&mut self, pipeline: &Pipeline, tenancy: &Tenancy, writer: &mut Writer) -> Result<(), RoleError> {
        if self.role.change() == Change::None { Ok(()) } else { self.commit(pipeline, tenancy, writer) }
    }

    fn apply(&mut self, pipeline: &Pipeline, tenancy: &Tenancy, writer: &mut Writer) -> Result<(), RoleError> {
        self.role.apply(pipeline, &self.plan, writer)?;
        self.commit(pipeline, tenancy, writer)?;
        self.acknowledge(pipeline);
        Ok(())
    }

    fn commit(&mut self, pipeline: &Pipeline, tenancy: &Tenancy, writer: &mut Writer) -> Result<(), RoleError> {
        let (began, all) = (Instant::now(), self.committed_all.elapsed() >= KEEP_ALIVE);
        let commits = self.role.checkpoint(&writer.flush()?, all)?;
        if !commits.is_empty() {
            writer.commit(tenancy, &commits)?;
            self.commit_took = began.elapsed();
            self.commit_seconds.observe(self.commit_took.as_secs_f64());
        }
        (self.committed, self.opened) = (Instant::now(), None);
        if all {
            self.committed_all = self.committed;
        }
        self.zero_timestamps.flush();
        self.role.handle_committed(pipeline);
        Ok(())
    }

    fn acknowledge(&mut self, pipeline: &Pipeline) {
        self.acknowledged = Instant::now();
        pipeline.announcer.update(|presence| self.role.acknowledge(presence));
    }
}

/// Reads the state that these partitions' last owners committed under the role's group on one topic.
pub fn load<R: Role, S>(
    pipeline: &Pipeline,
    topic: &str,
    partitions: &[Partition],
    decode: fn(&[u8]) -> Result<S, CodecError>,
) -> Result<Vec<Option<S>>, RoleError> {
    let group = pipeline.group(R::NAME);
    let committed = pipeline.shared.cluster.stable_commits(&group, topic, partitions)?;
    let state = |(&partition, committed): (&Partition, Option<Committed>)| {
        let unreadable = |cause| RoleError::Unreadable { group: group.clone(), topic: topic.into(), partition, cause };
        committed.map(|committed| decode(&committed.metadata).map_err(unreadable)).transpose()
    };
    partitions.iter().zip(committed).map(state).collect()
}
