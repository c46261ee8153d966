//! Plans for unit tests: two partitions, with blue serving and green as the new lane.

use super::board::Board;
use super::facts::{Answer, Facts, Query};
use super::planner::{self, Decision, Desk, Refusal, Setback};
use crate::model::{
    BucketHash, Buckets, Canary, Epoch, Hazard, Lane, LaneOffset, Leaving, Match, PerInput, Plan, Request, Sequence,
    Share, SourceOffset, Split, Stage, Stamp, StampKind, Step, Stop, Time, Variant,
};

pub fn lanes(green: Match) -> Vec<Lane> {
    vec![Lane::sample("blue", Match::None), Lane::sample("green", green)]
}

pub fn plan() -> Plan {
    Plan::sample()
}

/// The same, but blue gives one stamped result for each input.
pub fn stamped_plan() -> Plan {
    let mut plan = plan();
    (plan.serving.lane.results.matching, plan.serving.lane.results.per_input) = (Match::Header, PerInput::One);
    plan
}

/// The same, but blue has windows.
pub fn window_plan() -> Plan {
    let mut plan = plan();
    plan.serving.lane = Lane::sample("blue", Match::Window);
    plan.ledgers[0].lane = plan.serving.lane.clone();
    plan
}

/// Has the planner decide at time 0, with `kafka` to answer its questions.
pub fn decide<T>(
    plan: &Plan,
    board: &Board,
    lanes: &[Lane],
    kafka: impl Fn(&Query) -> Answer,
    decide: impl Fn(Desk) -> Decision<T>,
) -> Result<T, Refusal> {
    let mut facts = Facts::default();
    loop {
        match decide(Desk { plan, board, lanes, policy: &Default::default(), facts: &facts, now: Time(0) }) {
            Ok(decided) => return Ok(decided),
            Err(Setback::Refused(refusal)) => return Err(refusal),
            Err(Setback::First(first)) => panic!("another plan must come first: {first:?}"),
            Err(Setback::Ask(query)) => facts.learn(query.clone(), Ok(kafka(&query))),
        }
    }
}

/// A switch called `s` at `stage`, requested on top of `plan` with its hazards accepted.
pub fn attempt_on(plan: &Plan, variant: &str, green: Match, stage: Stage) -> Plan {
    let (variant, accept) = (Variant::named(variant), Hazard::ALL.to_vec());
    let request = Request { to: "green".into(), variant, accept, ..Request::default() };
    let requested = decide(
        plan,
        &Board::default(),
        &lanes(green),
        |_| Answer::Repartitions(Vec::new()),
        |desk| planner::request(desk, &request, "s"),
    );
    requested.unwrap().plan.unwrap().advanced(stage, |attempt, switch| {
        (attempt.new.first_inputs, attempt.new.start) = (vec![LaneOffset(0); 2], vec![LaneOffset(10); 2]);
        switch.measured.cut_at = Some(Time(0));
    })
}

pub fn attempt(variant: &str, green: Match, stage: Stage) -> Plan {
    attempt_on(&plan(), variant, green, stage)
}

/// A canary called `s` that has just come to its only step, at 25%.
pub fn holding(green: Match, hold_ms: Option<i64>) -> Plan {
    let share = Share(2500);
    let mut plan = attempt("WDY", green, Stage::Hold).amended(|attempt, switch| {
        (attempt.terms.stepwise, attempt.terms.accept) = (true, Vec::new());
        attempt.new.lane.results.per_input = PerInput::One;
        switch.canary = Some(Canary {
            steps: vec![Step { share, hold_ms }],
            reached: 1,
            flowing_at: Some(Time(0)),
            ..Canary::default()
        });
    });
    let tenure = plan.attempt.clone().unwrap().new;
    super::continuity::take_into_use(&mut plan, &tenure.lane, tenure.epoch, &tenure.start);
    plan.split = Some(Split {
        tenure,
        buckets: Buckets::first(share.0),
        hash: BucketHash::Xxh64,
        origins: vec![SourceOffset(0); 2],
        held: false,
        lag_ms: Some(100),
    });
    plan
}

/// The plan that commits `cut`. Blue drains, and ends at `end`.
pub fn committed(cut: &Plan, end: &[i64]) -> Plan {
    let mut next = cut.advanced(Stage::Commit, |_, _| {});
    let tenure = std::mem::replace(&mut next.serving, cut.attempt.clone().unwrap().new);
    let end = end.iter().copied().map(LaneOffset).collect();
    next.leaving.push(Leaving::new(&tenure, end, Stop::Drain, next.sequence));
    next
}

/// For the input at `offset` of partition 0.
pub fn stamp(kind: StampKind, epoch: i64, offset: i64) -> Stamp {
    Stamp { kind, epoch: Epoch(epoch), run: Sequence(1), source: 0, partition: 0, offset: SourceOffset(offset) }
}
