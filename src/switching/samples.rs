//! Plans for unit tests: two partitions, with blue serving and green as the new lane.

use super::board::Board;
use super::planner;
use crate::model::{
    Epoch, Hazard, Lane, LaneOffset, Leaving, Match, PerInput, Plan, Request, Sequence, SourceOffset, Stage, Stamp,
    StampKind, Stop, Time, Variant,
};

pub fn lanes(green: Match) -> Vec<Lane> {
    vec![Lane::sample("blue", Match::None), Lane::sample("green", green)]
}

pub fn plan() -> Plan {
    let (zeros, blue) = (vec![LaneOffset(0); 2], Lane::sample("blue", Match::None));
    planner::first("source", vec![SourceOffset(0); 2], "sink", blue, [zeros.clone(), zeros])
}

/// The same, but blue gives one stamped result for each input.
pub fn stamped_plan() -> Plan {
    let mut plan = plan();
    (plan.serving.lane.results.matching, plan.serving.lane.results.per_input) = (Match::Header, PerInput::One);
    plan
}

/// A switch called `s` at `stage`, requested on top of `plan` with its hazards accepted.
pub fn attempt_on(plan: &Plan, variant: &str, green: Match, stage: Stage) -> Plan {
    let (variant, accept) = (Variant::named(variant), Hazard::ALL.to_vec());
    let request = Request { to: "green".into(), variant, accept, ..Request::default() };
    let requested = planner::request(plan, &Board::default(), &lanes(green), &request, "s", Time(0));
    requested.unwrap().plan.unwrap().advanced(stage, |attempt, switch| {
        (attempt.new.first_inputs, attempt.new.start) = (vec![LaneOffset(0); 2], vec![LaneOffset(10); 2]);
        switch.measured.cut_at = Some(Time(0));
    })
}

pub fn attempt(variant: &str, green: Match, stage: Stage) -> Plan {
    attempt_on(&plan(), variant, green, stage)
}

/// The plan that commits `cut`. Blue drains, and ends at `end`.
pub fn committed(cut: &Plan, end: &[i64]) -> Plan {
    let mut next = cut.advanced(Stage::Commit, |_, _| {});
    let tenure = std::mem::replace(&mut next.serving, cut.attempt.clone().unwrap().new);
    let end = end.iter().copied().map(LaneOffset).collect();
    next.leaving.push(Leaving { tenure, end, stop: Stop::Drain, since: next.sequence });
    next
}

/// For the input at `offset` of partition 0.
pub fn stamp(kind: StampKind, epoch: i64, offset: i64) -> Stamp {
    Stamp { kind, epoch: Epoch(epoch), run: Sequence(1), source: 0, partition: 0, offset: SourceOffset(offset) }
}
