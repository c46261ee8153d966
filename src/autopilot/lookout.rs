//! Makes the autopilot's sight from the board, and from what the jobs have committed.

use std::collections::BTreeMap;

use super::sight::{Aside, Course, Flow, LaneSight, Progress, Sight, SwitchCost};
use super::trail::Trail;
use super::{Mix, seconds};
use crate::model::{
    FeedAck, Lane, LaneOffset, Partition, Plan, Replay, SourceOffset, Stage, Switch, SwitchState, Time, WarmUp,
};
use crate::switching::board::Board;
use crate::switching::{at, declarations, status};

/// Figures that are older than this, besides the time between two looks, say nothing about a job.
const STALE: f64 = 1.5;
/// So many of a job's commits must have been timed for its profile to show its interval.
const TIMED: usize = 5;

/// What the coordinator's replica has asked Kafka for itself.
pub struct Glimpse<'a> {
    pub at: Option<Time>,
    /// The time between two of them.
    pub every: f64,
    pub source_ends: &'a [SourceOffset],
    /// By lane, how far its job has finished its input.
    pub finished: BTreeMap<&'a str, &'a [LaneOffset]>,
    pub costs: &'a BTreeMap<String, SwitchCost>,
    pub mix: &'a Mix,
}

#[derive(Debug, Default)]
pub struct Lookout {
    ends: Trail<Vec<SourceOffset>, 256>,
}

impl Lookout {
    /// `lanes` are those of the file.
    pub fn look(&mut self, now: Time, (plan, board): (&Plan, &Board), lanes: &[Lane], glimpse: &Glimpse) -> Sight {
        glimpse.at.inspect(|&at| self.ends.add(at, glimpse.source_ends.to_vec()));
        let acks: Vec<_> = board.feeds(now).into_values().collect();
        let lanes: Vec<_> = lanes.iter().map(|lane| self.lane(now, (plan, board), lane, &acks, glimpse)).collect();
        let fresh = glimpse.at.filter(|&at| seconds(at, now) <= STALE + glimpse.every && status::is_up(board, now));
        let whole = plan.owners().all(|own| glimpse.finished.contains_key(own.lane.name.as_str()));
        let moved = |switch: &&Switch| switch.state == SwitchState::Completed && switch.from != switch.to;
        let (last, latest) = (plan.switches.iter().find(moved), plan.switches.first());
        let chosen = plan.switches.iter().find(|switch| switch.state == SwitchState::Completed);
        let chosen = chosen.filter(|switch| !switch.is_automatic() && switch.requested_at > plan.steering.resumed_at);
        let chosen = chosen
            .map(|Switch { actor, to, .. }| format!("{actor} chose {to}, and has not resumed the autopilot since"));
        let by_partition = plan.serving.lane.has_state();
        Sight {
            now,
            serving: plan.serving.lane.name.clone(),
            flow: fresh.filter(|_| whole).map(|at| self.flow([at, now], (plan, board), &acks, &lanes, glimpse)),
            lanes,
            course: course(plan),
            serving_since: last.and_then(|switch| switch.finished_at),
            untried_from: last
                .filter(|switch| switch.is_automatic() && switch.variant.warm_up == WarmUp::None)
                .map(|switch| switch.from.clone()),
            aborted: latest.filter(|own| own.is_automatic()).and_then(|own| failure(plan, own)),
            paused: plan.steering.pause.is_some(),
            reserved: plan.running_shadow().map(|run| format!("a switch would end shadow run {}", run.id)).or(chosen),
            aside: Aside::of(plan),
            tuning: plan.steering.tuning.clone(),
            mix: glimpse.mix.clone(),
            buckets: plan.all_buckets().count(),
            by_partition,
            indivisible: by_partition
                && (plan.source.grown || !declarations::kept(&plan.serving, &board.gates(now)).is_divisible()),
            spreading: plan.unfinished().is_some_and(|switch| switch.canary.is_some()),
        }
    }

    fn lane(
        &self,
        now: Time,
        (plan, board): (&Plan, &Board),
        lane: &Lane,
        acks: &[&FeedAck],
        glimpse: &Glimpse,
    ) -> LaneSight {
        let (name, profile) = (lane.name.as_str(), board.profiles().of(lane, plan));
        let (owner, buckets) = (plan.owners().any(|own| own.lane.name == name), plan.buckets(name));
        let load = match owner {
            true if plan.is_split() => glimpse.mix.load(&buckets, plan.all_buckets().count()).clamp(0.001, 0.999),
            true => 1.0,
            false => 0.0,
        };
        let own: Vec<_> = acks.iter().copied().filter(|ack| !has_history(plan, name, ack)).collect();
        let in_use = plan.lanes_in_use().any(|used| used.name == name);
        let finished = glimpse.finished.get(name).copied().filter(|_| in_use).unwrap_or_default();
        let kept = Aside::of(plan).kept(glimpse.mix);
        let age = |ack: &&FeedAck| {
            let part = if plan.divides_state() { 1.0 } else { load * kept };
            let offsets = in_flight(ack, name, finished) / part.max(0.05);
            self.age(now, ack.partition, ack.unread as f64 + offsets)
        };
        let timed = profile.map(|profile| &profile.commit_ms).filter(|waits| waits.count() >= TIMED);
        LaneSight {
            revision: lane.revision.clone(),
            reset: plan.reset_of(name),
            in_use,
            owner,
            buckets,
            load,
            in_flight: own.iter().map(|ack| in_flight(ack, name, finished)).sum(),
            delay: own.iter().filter(|_| load > 0.0).map(age).fold(0.0, f64::max),
            committed: finished.iter().map(|offset| offset.0).sum(),
            waiting: acks.iter().any(|ack| uncommitted(ack, name, finished) > 0),
            bounds: profile.map(|profile| profile.capacity).unwrap_or_default(),
            usual_wait: timed.and_then(|waits| waits.quantile(0.9)).map(|ms| ms / 1e3),
            switch: glimpse.costs.get(name).cloned().unwrap_or_default(),
        }
    }

    fn flow(
        &self,
        [seen_at, now]: [Time; 2],
        (plan, board): (&Plan, &Board),
        acks: &[&FeedAck],
        lanes: &[LaneSight],
        glimpse: &Glimpse,
    ) -> Flow {
        let unfinished = |ack: &FeedAck| {
            let open = plan.unstopped().map(|own| own.lane.name.as_str()).filter(|name| !has_history(plan, name, ack));
            let fed: f64 = open.map(|name| in_flight(ack, name, glimpse.finished.get(name).unwrap_or(&&[][..]))).sum();
            let rest = |replay: &Replay| Some(replay.range(ack.partition)?.to - ack.replay(replay.number)?.next);
            fed + (ack.unread + plan.hand_overs().filter_map(rest).sum::<i64>()) as f64
        };
        let ages = acks.iter().map(|ack| self.age(now, ack.partition, unfinished(ack)));
        let passed =
            board.gates(now).into_values().filter_map(|gate| Some(gate.passage(plan.serving.epoch)?.position.0));
        Flow {
            arrived: (seen_at, glimpse.source_ends.iter().map(|end| end.0 as f64).sum()),
            taken: acks.iter().map(|ack| ack.served.0 as f64).sum(),
            delivered: passed.sum::<i64>() as f64,
            backlog: acks.iter().map(|ack| unfinished(ack)).sum(),
            delay: ages.chain(lanes.iter().map(|lane| lane.delay)).fold(0.0, f64::max),
            skewed: !plan.replays.is_empty() || plan.intake().is_some() || plan.is_halted(),
        }
    }

    /// How long ago the input came that lies so many offsets before a partition's end. What came before the watch began
    /// counts as having come then.
    fn age(&self, now: Time, partition: Partition, offsets: f64) -> f64 {
        let marks = self.ends.marks();
        let end = |(_, ends): &(Time, Vec<SourceOffset>)| at(ends, partition).unwrap_or_default().0 as f64;
        let Some(place) = marks.last().map(|last| end(last) - offsets).filter(|_| offsets > 0.0) else { return 0.0 };
        let later = marks.partition_point(|mark| end(mark) <= place).min(marks.len() - 1);
        let (from, to) = (&marks[later.saturating_sub(1)], &marks[later]);
        let part = ((end(to) - place) / (end(to) - end(from)).max(1.0)).min(1.0);
        seconds(to.0, now) + seconds(from.0, to.0) * part
    }
}

/// Whether all that a lane has in this partition is history, since another owns it.
fn has_history(plan: &Plan, lane: &str, ack: &FeedAck) -> bool {
    plan.divides_state() && plan.is_open(lane) && !plan.buckets(lane).contains(plan.bucket_of(ack.partition))
}

fn failure(plan: &Plan, switch: &Switch) -> Option<(String, String)> {
    let lost = plan.attempt.as_ref().and_then(|attempt| attempt.lost.as_ref());
    let whole = switch.state == SwitchState::Aborted && !switch.is_withdrawn();
    lost.map(|lost| (lost.since.to_string(), lost.lane.clone()))
        .or(whole.then(|| (switch.id.clone(), switch.to.clone())))
}

/// In offsets of its input, which markers take up too.
fn uncommitted(ack: &FeedAck, lane: &str, finished: &[LaneOffset]) -> i64 {
    let last = ack.lane(lane).and_then(|own| own.last_fed).map(|fed| fed.offset.next().0);
    last.zip(at(finished, ack.partition)).map_or(0, |(end, finished)| (end - finished.0).max(0))
}

/// An owner counts inputs exactly but a little late.
fn in_flight(ack: &FeedAck, lane: &str, finished: &[LaneOffset]) -> f64 {
    ack.lane(lane).map_or(0, |own| own.in_flight).min(uncommitted(ack, lane, finished)) as f64
}

fn course(plan: &Plan) -> Course {
    if plan.cut_off().is_some() {
        return Course::Foreign("the pipeline is detached, or about to be".into());
    }
    let Some(switch @ Switch { id, to, actor, .. }) = plan.unfinished() else { return Course::Steady };
    let stage = match plan.stage() {
        _ if !switch.is_automatic() => {
            return Course::Foreign(format!("switch {id} to {to}, by {actor}, is unfinished"));
        }
        _ if switch.state == SwitchState::Stuck => Progress::Stuck,
        Some(Stage::Hold) => return Course::Spread,
        // A lane with state that joins a spread is tried on its own partitions alone.
        Some(Stage::Prepare) if plan.spreads() && plan.serving.lane.has_state() => Progress::Going,
        Some(Stage::Prepare) if plan.attempt.iter().any(|own| own.variant.warm_up == WarmUp::Before) => {
            Progress::Warming
        }
        _ => Progress::Going,
    };
    Course::Moving { to: to.clone(), stage }
}
