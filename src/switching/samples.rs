//! Plans for unit tests: two partitions, with blue serving and green as the new lane.

use super::planner;
use crate::model::{Lane, LaneOffset, Match, Plan, Request, SourceOffset, Stage, Time, Variant};

pub fn lanes(green: Match) -> Vec<Lane> {
    vec![Lane::sample("blue", Match::None), Lane::sample("green", green)]
}

pub fn plan() -> Plan {
    planner::first(
        "source",
        vec![SourceOffset(0); 2],
        "sink",
        Lane::sample("blue", Match::None),
        vec![LaneOffset(0); 2],
    )
}

/// A switch called `s`, requested on top of `plan`.
pub fn requested(plan: &Plan, variant: &str, green: Match) -> Plan {
    let request = Request { to: "green".into(), variant: Variant::named(variant), ..Request::default() };
    planner::request(plan, &lanes(green), &request, "s", Time(0)).unwrap().plan.unwrap()
}

pub fn attempt(variant: &str, green: Match, stage: Stage) -> Plan {
    requested(&plan(), variant, green).advanced(stage, |attempt, _| attempt.new.start = vec![LaneOffset(0); 2])
}
