//! PRE: reads the source once, and hands each record to the lanes that the router names.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::copier::Copier;
use super::fan_out::FanOut;
use super::intermediary::{self, Intermediary};
use super::jobs::Seen;
use super::merging::Merging;
use super::pipeline::Pipeline;
use super::replayer::Replayer;
use super::shift::{self, BATCH, Pumped, Role};
use super::soundness::Bounds;
use super::{PRE, RoleError, job_watch};
use crate::clock;
use crate::codec::metadata;
use crate::config::LaneSettings;
use crate::kafka::{Commit, Event, KafkaError, Reader, Watermark, Writer, Written};
use crate::model::{
    Epoch, FeedState, LaneOffset, Note, Partition, Plan, Presence, SourceOffset, Stage, Tenure, bundle,
};
use crate::switching::router::{self, Router};
use crate::switching::{Change, at, words};
use crate::threads::lock;

/// The shared read's long poll. It runs out only while no input comes, when nobody waits for it.
const SOURCE_POLL: Duration = Duration::from_millis(100);
/// A lane that stays full for this long, with input waiting, is reported.
const STALLED: Duration = Duration::from_secs(10);
/// After this long, a lane that is to replace it without its help is tried on input of its own.
const OVERTAKE: Duration = Duration::from_millis(500);
/// A write that cannot succeed fails again within this time, since it is the first to be tried.
const STRIKE_LASTS: Duration = Duration::from_secs(30);

pub struct Pre {
    router: Router,
    source: String,
    reader: Reader,
    /// For a source of several topics.
    merging: Option<Merging>,
    /// One for each of the router's feeds.
    intermediaries: Vec<Intermediary>,
    replayer: Replayer,
    /// This replica's part of the source, and so of each lane's `max_in_flight`.
    owned: f64,
    /// How many partitions all replicas have.
    partitions: i32,
    seen: Arc<Seen>,
    full_since: Option<Instant>,
    given_up: Option<Note>,
    fan_out: FanOut,
    /// The one that is applied.
    plan: Plan,
}

/// Failures to write to a lane that is being tried. They must not go on stopping the lane that serves.
#[derive(Default)]
pub struct Strikes {
    struck: Option<(Epoch, Instant)>,
    given_up: Option<Note>,
}

impl Role for Pre {
    const NAME: &'static str = PRE;
    const TITLE: &'static str = "PRE";
    const TOGETHER: bool = true;
    type Memory = Strikes;

    fn anchor(plan: &Plan) -> (&str, i32) {
        (&plan.source.topic, plan.source_partitions())
    }

    fn topics(plan: &Plan) -> Vec<&str> {
        plan.tenures().map(|tenure| tenure.lane.input.as_str()).chain([plan.source.topic.as_str()]).collect()
    }

    fn resume(
        pipeline: &Pipeline,
        plan: &Plan,
        partitions: &[Partition],
        strikes: &Strikes,
    ) -> Result<Self, RoleError> {
        let (source, group) = (&plan.source.topic, pipeline.group(PRE));
        let board = pipeline.shared.control.board(&pipeline.name);
        let bounds = Bounds { pipeline, role: PRE, plan, acknowledged: &board.acknowledged().feeds };
        let stored = shift::load::<Self, _>(pipeline, source, partitions, metadata::decode_feed)?;
        let state = |(&partition, stored): (&Partition, Option<FeedState>)| {
            let origin = at(&plan.source.origins, partition).filter(|_| partition >= plan.source.started);
            let fresh = origin.map(|served| FeedState { served, ..FeedState::default() });
            match stored.or(fresh) {
                Some(state) => Ok((
                    partition,
                    FeedState { commits: bounds.admit(partition, state.sequence, state.commits)?, ..state },
                )),
                None => Err(RoleError::Vanished { group: group.clone(), topic: source.clone(), partition }),
            }
        };
        let router = Router::resume(partitions.iter().zip(stored).map(state).collect::<Result<Vec<_>, _>>()?);
        let merging =
            Some(bundle::width(source)).filter(|&width| width > 1).map(|width| Merging::new(partitions, width));
        let connect = if merging.is_some() { Reader::apart } else { Reader::new };
        let mut reader = connect(&pipeline.connection(plan), SOURCE_POLL)?;
        reader.read(router.heads().into_iter().map(|(partition, head)| (source.as_str(), partition, Some(head.0))))?;
        job_watch::look(pipeline, plan, true);
        let mut pre = Pre {
            router,
            source: source.clone(),
            reader,
            merging,
            intermediaries: Vec::new(),
            replayer: Replayer::default(),
            owned: partitions.len() as f64 / f64::from(plan.source_partitions()),
            partitions: plan.source_partitions(),
            seen: Arc::default(),
            full_since: None,
            given_up: strikes.given_up.clone(),
            fan_out: FanOut::default(),
            plan: plan.clone(),
        };
        pre.make_room(pipeline);
        Ok(pre)
    }

    fn apply(&mut self, pipeline: &Pipeline, plan: &Plan, writer: &mut Writer) -> Result<(), RoleError> {
        let before = self.router.heads();
        self.router.apply(plan, self.given_up.as_ref().map(|note| note.epoch));
        let moved = self.router.heads().into_iter().zip(before).filter(|(now, before)| now != before);
        for ((partition, head), _) in moved {
            self.reader.read([(self.source.as_str(), partition, Some(head.0))])?;
            self.merging.iter_mut().for_each(|merging| merging.handle_moved(partition));
        }
        let intermediary = |(index, feed)| Intermediary::new(pipeline, plan, index, feed, writer);
        self.intermediaries = self.router.feeds().iter().enumerate().map(intermediary).collect::<Result<_, _>>()?;
        self.full_since = None;
        self.plan.clone_from(plan);
        self.forget_lost_inputs(pipeline, plan);
        // The producer looks the new lane's topic up now, rather than at the cut.
        plan.lanes_in_use().filter(|lane| !lane.direct).try_for_each(|lane| writer.target(&lane.input).map(drop))?;
        Ok(self.replayer.apply(pipeline, plan)?)
    }

    fn pump(&mut self, pipeline: &Pipeline, copier: &mut Copier, mut wait: Duration) -> Result<Pumped, RoleError> {
        self.make_room(pipeline);
        self.keep_level(pipeline);
        let mut missed = Pumped::Drained;
        for intermediary in &mut self.intermediaries {
            match intermediary.catch_up(pipeline, &mut self.router, copier)? {
                Some(Pumped::More) => (wait, missed) = (Duration::ZERO, Pumped::More),
                Some(_) => wait = wait.min(Duration::from_millis(1)),
                None => {}
            }
            self.given_up = intermediary.take_failure().or(self.given_up.take());
        }
        let replayed = self.replayer.pump(pipeline, &mut self.router, self.intermediaries.first_mut(), copier)?;
        wait = match replayed {
            Some(Pumped::More) => Duration::ZERO,
            Some(_) => wait.min(Duration::from_millis(1)),
            None => wait,
        };
        let pumped = self.read(copier, wait)?;
        self.fan_out.end_batch(&mut self.reader, &mut self.intermediaries, copier)?;
        if self.full_since.is_some_and(|since| since.elapsed() >= OVERTAKE) {
            self.router.handle_lead_stalled();
        }
        self.report_stall(pipeline);
        let pumped = match (self.router.takes_end(), pumped, missed) {
            (false, ..) => missed,
            (true, Pumped::Drained, Pumped::More) => Pumped::Aside,
            (true, ..) => pumped,
        };
        Ok(replayed.filter(|&replayed| replayed == Pumped::More).unwrap_or(pumped))
    }

    fn change(&self) -> Change {
        self.router.change()
    }

    fn checkpoint(&mut self, written: &[Written], all: bool) -> Result<Vec<Commit>, RoleError> {
        for written in written {
            if let Some(feed) = self.intermediaries.iter().position(|feeder| feeder.target == Some(written.target)) {
                self.router.handle_written(feed, written.partition, LaneOffset(written.offset));
            }
        }
        let commit = |(partition, state): (Partition, FeedState)| {
            Ok(Commit {
                topic: self.source.clone(),
                partition,
                offset: state.served.0,
                metadata: metadata::encode_feed(&state)?,
            })
        };
        self.router.checkpoint(all).into_iter().map(commit).collect()
    }

    fn handle_committed(&mut self, pipeline: &Pipeline) {
        self.intermediaries.iter().for_each(|intermediary| intermediary.handle_committed(pipeline));
    }

    fn acknowledge(&self, presence: &mut Presence) {
        presence.feeds = self.router.acknowledgements(&self.seen.source_ends);
        presence.cannot_feed.clone_from(&self.given_up);
        presence.cannot_replay = self.replayer.failure();
    }

    fn retract(presence: &mut Presence) {
        presence.feeds.clear();
        presence.cannot_replay = None;
    }

    fn handle_ownership(pipeline: &Pipeline, partitions: &[Partition]) {
        pipeline.coordinating.store(partitions.contains(&0), Ordering::Relaxed);
        pipeline.jobs.needed.store(!partitions.is_empty(), Ordering::Relaxed);
        pipeline.announcer.problems("flow", None);
    }

    /// One failure may be the cluster's. A second one on the same lane soon after, with a good commit between, is the lane's.
    fn handle_failure(_: &Pipeline, strikes: &mut Strikes, plan: &Plan, error: &RoleError) {
        let (topic, poison) = match error {
            RoleError::Kafka(KafkaError::Unwritten { topic, .. }) => (topic, false),
            RoleError::Poison { topic, .. } => (topic, true),
            // Nothing says which lane it was, and one that is fed aside has no deadline that would free the others.
            RoleError::Kafka(KafkaError::Unflushed(_)) => {
                let Some(aside) = plan.asides().next() else { return };
                (&aside.lane.input, false)
            }
            _ => return,
        };
        if let Some(&Tenure { epoch, .. }) = plan.dispensable().find(|new| *topic == new.lane.input) {
            let before = strikes.struck.replace((epoch, Instant::now()));
            if poison || before.is_some_and(|(struck, at)| struck == epoch && at.elapsed() < STRIKE_LASTS) {
                strikes.given_up = Some(Note { epoch, text: error.to_string() });
            }
        }
    }
}

impl Pre {
    fn read(&mut self, copier: &mut Copier, mut wait: Duration) -> Result<Pumped, KafkaError> {
        // While a pipeline is detached, retention may well pass its position.
        if self.router.feeds().is_empty() {
            self.reader.keep_house();
            std::thread::sleep(wait);
            return Ok(Pumped::Drained);
        }
        for _ in 0..BATCH {
            let (has_room, wait) = (self.router.takes_record(), std::mem::take(&mut wait));
            if let Some(merging) = &mut self.merging
                && !merging.select(&mut self.reader, &mut self.router)?
            {
                self.rest(wait);
                return Ok(Pumped::Drained);
            }
            match self.reader.peek(wait)? {
                None => return Ok(Pumped::Drained),
                Some(Event::End { partition, offset }) if self.router.takes_end() => {
                    self.router.handle_end(partition, SourceOffset(offset));
                }
                Some(Event::Record(record)) if has_room => {
                    self.full_since = None;
                    if copier.must_commit_before(record) {
                        break;
                    }
                    if self.router.handle_shed(intermediary::input(record), |name| record.header(name)) {
                        // No lane gets it.
                    } else if copier.divert(record)? {
                        self.router.handle_end(record.partition(), SourceOffset(record.offset()).next());
                    } else if self.fan_out.hand_out(record, &mut self.router, &mut self.intermediaries, copier)? {
                        self.reader.hold();
                        if self.fan_out.is_full() {
                            break;
                        }
                        continue;
                    }
                }
                // What is not taken stays with the reader, which stops fetching when its queue is full.
                Some(_) => {
                    self.full_since = self.router.full().map(|_| self.full_since.unwrap_or_else(Instant::now));
                    self.rest(wait);
                    return Ok(Pumped::Drained);
                }
            }
            self.reader.advance();
        }
        Ok(Pumped::More)
    }

    fn rest(&mut self, wait: Duration) {
        self.reader.keep_house();
        std::thread::sleep(wait.min(Duration::from_millis(5)));
    }

    /// An idle lane's input may have been deleted and created again. The coordinator looks at the cursors of a lane with
    /// state before `Prepare`, and so has refused it by then unless it was reset.
    fn forget_lost_inputs(&mut self, pipeline: &Pipeline, plan: &Plan) {
        let new = plan.attempt.as_ref().filter(|attempt| attempt.stage == Stage::Prepare).map(|attempt| &attempt.new);
        let new = new.or(plan.running_shadow().map(|shadow| &shadow.candidate));
        let Some(lane) = new.filter(|new| !new.lane.direct && self.router.fed_before(new)).map(|new| &new.lane) else {
            return;
        };
        match pipeline.shared.cluster.watermarks(&lane.input, self.partitions, Watermark::End) {
            Ok(ends) => self.router.handle_input_ends(lane, &ends.into_iter().map(LaneOffset).collect::<Vec<_>>()),
            // It must not stop the lane that serves.
            Err(error) => tracing::warn!("what {} was fed earlier is taken to be there still: {error}", lane.name),
        }
    }

    /// Takes in what the jobs have finished, and works out how much more each may get.
    fn make_room(&mut self, pipeline: &Pipeline) {
        let seen = lock(&pipeline.jobs.seen).clone();
        if !Arc::ptr_eq(&seen, &self.seen) {
            seen.jobs.iter().for_each(|job| self.router.handle_finished(&job.lane, &job.finished));
            self.seen = seen;
        }
        let (settings, mut tight) = (pipeline.settings(), false);
        for feed in 0..self.router.feeds().len() {
            let name = &self.router.feeds()[feed].lane.name;
            let given = settings.lane(name).map_or(LaneSettings::DEFAULT_MAX_IN_FLIGHT, |lane| lane.max_in_flight);
            let most = self.plan.max_in_flight(name, given);
            let allowance = ((most as f64 * self.owned) as i64).max(1);
            self.router.allow(feed, allowance);
            tight |= self.router.room(feed) <= allowance / 2;
        }
        self.full_since.take_if(|_| self.router.full().is_none());
        pipeline.jobs.hurry.store(tight, Ordering::Relaxed);
    }

    fn keep_level(&mut self, pipeline: &Pipeline) {
        for feed in (0..self.router.feeds().len()).filter(|&feed| self.router.levels(feed)).collect::<Vec<_>>() {
            let (board, lane) = (pipeline.shared.control.board(&pipeline.name), &self.router.feeds()[feed].lane);
            let repartitions = self.seen.jobs.iter().find(|job| job.lane == *lane).and_then(|job| job.repartitions);
            let given = pipeline.settings().lane(&lane.name).and_then(|settings| settings.max_skew);
            let skew = given.or(router::safe_skew(lane).filter(|_| repartitions != Some(false)));
            self.router.keep_level(feed, skew, self.partitions, &board.feeds(clock::now()));
        }
    }

    fn report_stall(&self, pipeline: &Pipeline) {
        let full = self.router.full().filter(|_| self.full_since.is_some_and(|since| since.elapsed() >= STALLED));
        let problem = full.map(|feed| {
            format!(
                "{} is at its max_in_flight and has had no room for over {}, so input waits in the source. Check \
                 that its job keeps up and commits as group {}",
                feed.lane.name,
                words::duration(STALLED),
                feed.lane.group
            )
        });
        let replay = self.replayer.failure().map(|why| format!("a replay is stopped, and keeps trying: {why}"));
        pipeline.announcer.problems("flow", problem.into_iter().chain(replay));
    }
}
