//! The coordinator against a scripted world.

use super::*;
use crate::model::{Fed, FeedAck, GateState, LaneAck, LaneOffset, Match, Presence};
use crate::switching::facts::{Answer, Mark, Scanned};
use crate::switching::samples;

struct World {
    coordinator: Coordinator,
    plan: Plan,
    presence: Presence,
    /// What blue's and green's jobs have committed on partition 0. Partition 1 is idle.
    committed: [Option<i64>; 2],
    /// A record in partition 0 of green's input, from before the attempt.
    leftover: Option<i64>,
    asked: Vec<Query>,
}

impl World {
    fn new(plan: Plan) -> Self {
        let presence = Presence { lanes: plan.lanes_in_use().cloned().collect(), ..Presence::default() };
        let mut world = World {
            coordinator: Coordinator::default(),
            plan,
            presence,
            committed: [None; 2],
            leftover: None,
            asked: vec![],
        };
        world.open_gates(Epoch(1));
        world
    }

    /// Acknowledges the current plan, with these last offsets fed to blue and green.
    fn acknowledge(&mut self, last: [Option<i64>; 2]) {
        let lane = |(name, epoch, last): (&str, i64, Option<i64>)| LaneAck {
            lane: name.into(),
            last_fed: last.map(|offset| Fed { offset: LaneOffset(offset), epoch: Epoch(epoch) }),
            in_flight: last.map_or(0, |offset| offset + 1),
            behind: 0,
        };
        let ack = |partition, [blue, green]: [Option<i64>; 2]| FeedAck {
            partition,
            sequence: self.plan.sequence,
            commits: 1,
            unread: 0,
            lanes: [("blue", 1, blue), ("green", self.plan.epoch.0, green)].map(lane).to_vec(),
        };
        self.presence.feeds = vec![ack(0, last), ack(1, [None; 2])];
    }

    fn open_gates(&mut self, epoch: Epoch) {
        let (sequence, position) = (self.plan.sequence, LaneOffset(0));
        let gate = |partition| GateState { partition, sequence, commits: 1, epoch, position, closed_at: None };
        self.presence.gates = vec![gate(0), gate(1)];
    }

    fn answer(&self, query: &Query) -> Answer {
        match query {
            Query::Partitions { .. } => Answer::Partitions(2),
            Query::Watermarks { mark: Mark::Start, .. } => Answer::Watermarks(vec![0, 0]),
            Query::Watermarks { .. } => Answer::Watermarks(vec![40, 0]),
            Query::Committed { group, .. } => {
                Answer::Committed(vec![self.committed[usize::from(group == "green.job")].map(LaneOffset), None])
            }
            Query::Scan { ranges, .. } => {
                let scan = |&(from, next): &(LaneOffset, LaneOffset)| {
                    let found = self.leftover.map(LaneOffset).filter(|offset| (from..next).contains(offset));
                    Scanned { records: found.map(|offset| (offset, None)).into_iter().collect(), next }
                };
                Answer::Scan(ranges.iter().map(scan).collect())
            }
        }
    }

    /// Decides at `ms`, and gives the reason for waiting or the stage published.
    fn step(&mut self, ms: i64) -> String {
        let (mut board, mut facts) = (Board::default(), Facts::default());
        board.handle_proposal("plan".into(), self.plan.sequence, Ok(self.plan.clone()));
        board.handle_presence("replica", Time(ms), Some(self.presence.clone()));
        self.asked.clear();
        loop {
            match self.coordinator.decide(Time(ms), &board, &facts) {
                Step::Ask(query) => {
                    facts.learn(query.clone(), Ok(self.answer(&query)));
                    self.asked.push(query);
                }
                Step::Publish(plan) => {
                    self.plan = *plan;
                    return format!("{:?} {}", self.plan.stage(), self.plan.switches[0].state.name());
                }
                Step::Wait(reason) => return reason,
                Step::Idle => return "idle".into(),
            }
        }
    }
}

#[test]
fn a_drain_needs_every_acknowledgement_then_the_last_record_and_only_then_reads_the_end() {
    let mut world = World::new(samples::attempt("DY", Match::None, Stage::Cut));
    assert_eq!(world.step(0), "no replica has applied the plan on partitions 0 and 1 of the source");
    world.acknowledge([Some(3), None]);
    world.committed[0] = Some(3);
    assert_eq!(world.step(1), "blue has 1 input to go on partition 0");
    assert!(!world.asked.iter().any(|query| matches!(query, Query::Watermarks { .. })));
    world.committed[0] = Some(4);
    assert_eq!(world.step(2), "Some(Commit) running");
    assert!(matches!(world.asked[..2], [Query::Committed { .. }, Query::Watermarks { mark: Mark::End, .. }]));
    world.acknowledge([Some(3), None]);
    assert_eq!(world.step(3), "the last results of blue are due on partitions 0 and 1");
    world.open_gates(Epoch(2));
    assert_eq!(world.step(4), "None completed");
    assert_eq!(world.plan.serving.lane.name, "green");
}

#[test]
fn a_switch_waits_for_a_replica_whose_file_lacks_the_new_lane() {
    let mut world = World::new(samples::attempt("WDY", Match::None, Stage::Gather));
    let green = world.presence.lanes.pop().unwrap();
    assert_eq!(world.step(0), "the configuration file of replica does not yet have this definition of green");
    world.presence.lanes.push(green);
    assert_eq!(world.step(1), "Some(Prepare) running");
}

#[test]
fn an_unstamped_lane_must_finish_its_leftovers_but_a_stamped_one_need_not() {
    let mut world = World::new(samples::attempt("DY", Match::None, Stage::Prepare));
    world.acknowledge([None; 2]);
    (world.leftover, world.committed[1]) = (Some(30), Some(30));
    assert_eq!(world.step(0), "green has yet to finish inputs from before this switch on partition 0");
    world.committed[1] = Some(31);
    assert_eq!(world.step(1), "Some(Cut) running");

    let mut world = World::new(samples::attempt("DY", Match::Header, Stage::Prepare));
    world.acknowledge([None; 2]);
    world.leftover = Some(30);
    assert_eq!(world.step(0), "Some(Cut) running");
}

#[test]
fn the_deadline_moves_with_progress_and_aborts_before_commit() {
    let mut world = World::new(samples::attempt("DY", Match::None, Stage::Cut));
    world.acknowledge([Some(9), None]);
    for (ms, committed) in [(0, 1), (200_000, 2), (400_000, 3), (699_999, 3)] {
        world.committed[0] = Some(committed);
        assert!(world.step(ms).starts_with("blue has"));
    }
    assert_eq!(world.step(700_000), "Some(Abort) running");
    assert_eq!(
        world.plan.switches[0].notes,
        ["aborted because there was no progress for 5m: blue has 7 inputs to go on partition 0"]
    );
    assert!(world.step(700_001).starts_with("no replica has applied"));
    world.acknowledge([Some(9), None]);
    assert_eq!(world.step(700_002), "None aborted");
}

#[test]
fn after_commit_a_missed_deadline_means_stuck_and_the_switch_can_still_complete() {
    let mut world = World::new(samples::attempt("DY", Match::None, Stage::Commit));
    world.step(0);
    assert_eq!(world.step(300_000), "Some(Commit) stuck");
    assert!(world.step(600_000).starts_with("no replica has applied"));
    world.acknowledge([None; 2]);
    world.open_gates(Epoch(2));
    assert_eq!(world.step(600_001), "None completed");
}

#[test]
fn the_old_lane_goes_back_to_work_if_the_warm_one_stalls_at_the_cut() {
    let mut world = World::new(samples::attempt("WDY", Match::None, Stage::Prepare));
    world.acknowledge([Some(5), Some(5)]);
    world.committed = [Some(9), Some(6)];
    assert!((0..1500).step_by(100).any(|ms| world.step(ms) == "Some(Cut) running"));
    world.acknowledge([Some(8), Some(8)]);
    assert_eq!(world.step(2000), "green has 3 inputs to go on partition 0");
    assert_eq!(world.step(17_000), "Some(Prepare) running");
    assert_eq!(world.plan.feeds()[0].lane.name, "blue");
}
