//! What the profiles make of a warm-up.

use super::*;
use crate::model::{Capacity, Lane, Profile};

/// Green keeps up, and had not been seen at work at the request.
fn warming(terms: impl FnOnce(&mut Terms)) -> World {
    let mut world = World::new(samples::attempt("WDY", Match::None, Stage::Prepare));
    terms(&mut world.plan.attempt.as_mut().unwrap().terms);
    world.acknowledge([Some(5), Some(5)]);
    (world.committed, world.profiles.input_rate) = ([Some(9), Some(6)], 1000.0);
    world
}

fn green(world: &World, commit_ms: f64) -> Profile {
    let commit_ms = [commit_ms; 12].into_iter().collect();
    Profile { commit_ms, ..Profile::new(&Lane::sample("green", Match::None), &world.plan) }
}

/// The first plan that is published in these milliseconds, or else the last reason to wait.
fn outcome(world: &mut World, ms: std::ops::Range<i64>) -> String {
    let before = world.plan.sequence;
    let said = ms.step_by(500).map_while(|ms| (world.plan.sequence == before).then(|| world.step(ms)));
    said.last().unwrap()
}

#[test]
fn a_lane_that_was_new_is_held_to_the_limits_once_it_is_warm_even_under_a_later_revision() {
    for (commit_ms, wanted) in [(20.0, "Some(Cut) running"), (30_000.0, "Some(Abort) running")] {
        let mut world = warming(|terms| terms.limits.gap_ms = Some(2000));
        assert_eq!(outcome(&mut world, 0..3000), "the commits of green are yet to be timed, for the limits");
        world.profiles.lanes = vec![Profile { revision: Some("2".into()), ..green(&world, commit_ms) }];
        assert_eq!(outcome(&mut world, 3000..6000), wanted);
    }
}

#[test]
fn limits_hold_up_neither_a_failover_nor_a_switch_without_input() {
    let mut world = warming(|terms| terms.limits.gap_ms = Some(2000));
    world.profiles.lanes = vec![green(&world, 30_000.0)];
    world.presence.stalled = Some(Note { epoch: Epoch(1), text: "blue has stalled".into() });
    assert_eq!(outcome(&mut world, 0..3000), "Some(Cut) running");

    let mut world = warming(|terms| terms.limits.gap_ms = Some(2000));
    world.profiles.input_rate = 0.0;
    assert_eq!(outcome(&mut world, 0..3000), "Some(Cut) running");
}

#[test]
fn a_lane_that_is_too_slow_runs_into_the_timeout_unless_it_does_better() {
    for (improves, wanted) in [(false, "Some(Abort) running"), (true, "Some(Cut) running")] {
        let mut world = warming(|terms| (terms.auto, terms.warmup_ms) = (true, 600_000));
        let capacity = Capacity { at_least: 700.0, at_most: Some(800.0) };
        world.profiles.lanes = vec![Profile { capacity, ..green(&world, 20.0) }];
        assert!(outcome(&mut world, 0..5000).starts_with("green can never catch up"));
        world.profiles.lanes[0].capacity.at_most.take_if(|_| improves);
        assert_eq!(outcome(&mut world, 5000..700_000), wanted);
    }
}
