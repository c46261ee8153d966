//! The large faults of a storm. Each lands between any two steps of whatever it meets.

use crate::model::{Plan, Stage, Time};
use crate::replica::Replica;
use crate::run::Cast;
use crate::scenario::{Kind, SINK, SOURCE};
use crate::world::{World, say};

/// Long enough, now and then, to outlast a session and a transaction.
fn spell(world: &mut World) -> Time {
    let longest = world.dice.pick(&[500, 3000, 3000, 14_000]);
    world.soon(50..=longest)
}

pub fn strike(world: &mut World, cast: &mut Cast, plan: &Plan) {
    let fault = match world.dice.within(0..=15) {
        0..=7 if cast.replicas.is_empty() => return,
        0..=7 => on_replica(world, cast),
        8..=12 => on_job(world, cast, plan),
        _ => on_kafka(world, cast),
    };
    world.tally.count("faults", fault);
}

/// For a stage that has just begun. Many last only a step or two, and are seldom met by chance.
pub fn ambush(world: &mut World, cast: &mut Cast, plan: &Plan) {
    let (Some(stage), until) = (plan.stage(), world.soon(500..=3000)) else { return };
    let leaves = plan.leaving.iter().any(|old| old.end.is_empty());
    let heir = plan.attempt.as_ref().filter(|_| stage == Stage::Overlap).map(|attempt| &attempt.new);
    let job = cast.jobs.iter_mut().find(|job| job.habits.lane.name == heir.unwrap_or(&plan.serving).lane.name);
    let fault = match (stage, job, cast.replicas.iter_mut().find(|replica| !replica.coordinates())) {
        // It will have unfinished input when the keys move.
        (Stage::Cut | Stage::Overlap | Stage::Verify | Stage::Settle, Some(job), _) => {
            say!(world, "FAULT", "{} has a frozen job for {:?}", job.habits.lane.name, until.since(world.now));
            job.halt(until, false);
            "frozen job"
        }
        (Stage::Commit, ..) if leaves && cast.scenario.kind != Kind::Windows => grow(world, cast, SINK, 1),
        (.., Some(replica)) if stage == Stage::Brace || world.dice.one_in(6) => deafen(world, replica, until),
        _ => return,
    };
    world.tally.count("faults", fault);
}

fn deafen(world: &mut World, replica: &mut Replica, until: Time) -> &'static str {
    let span = until.since(world.now);
    say!(world, "FAULT", "{} hears nothing of the control topic for {span:?}", replica.host.name);
    replica.host.deaf_until = until;
    "late control topic"
}

fn on_replica(world: &mut World, cast: &mut Cast) -> &'static str {
    let coordinator = cast.replicas.iter().position(|replica| replica.coordinates()).filter(|_| world.dice.one_in(3));
    let (index, until) = (coordinator.unwrap_or(world.dice.index(cast.replicas.len())), spell(world));
    let (replica, span) = (&mut cast.replicas[index], until.since(world.now));
    match world.dice.within(0..=7) {
        0..=2 => {
            say!(world, "FAULT", "{} is killed", replica.host.name);
            cast.replicas.remove(index);
            cast.starts.push(world.soon(0..=3000));
            "crash"
        }
        3..=5 => {
            say!(world, "FAULT", "{} freezes for {span:?}", replica.host.name);
            replica.frozen_until = until;
            "freeze"
        }
        6 => deafen(world, replica, until),
        _ => {
            say!(world, "FAULT", "{} is told to stop", replica.host.name);
            if !std::mem::replace(&mut replica.host.stopping, true) {
                cast.starts.push(world.soon(0..=1000));
            }
            "restart"
        }
    }
}

fn on_job(world: &mut World, cast: &mut Cast, plan: &Plan) -> &'static str {
    let sharing: Vec<_> =
        (0..cast.file.len()).filter(|&index| plan.split_of(&cast.file[index].name).is_some()).collect();
    let canary = (!sharing.is_empty()).then(|| world.dice.pick(&sharing));
    let index = canary.filter(|_| world.dice.one_in(2)).unwrap_or(world.dice.index(cast.jobs.len()));
    let until = spell(world);
    let (job, span) = (&mut cast.jobs[index], until.since(world.now));
    let fault = world.dice.pick(&["slow job", "frozen job", "crashed job", "dead job"]);
    match fault {
        "slow job" => job.slow_until = until,
        "frozen job" => job.halt(until, false),
        "crashed job" => job.halt(until, true),
        _ => job.halt(Time::LAST, true),
    }
    let span = if fault == "dead job" { "good".into() } else { format!("{span:?}") };
    say!(world, "FAULT", "{} has a {fault} for {span}", job.habits.lane.name);
    fault
}

fn on_kafka(world: &mut World, cast: &Cast) -> &'static str {
    let fault = match world.dice.within(0..=5) {
        0 => {
            world.kafka.down_until = spell(world).max(world.kafka.down_until);
            "outage"
        }
        1 if cast.scenario.kind != Kind::Windows => {
            let topic = world.dice.pick(&[SOURCE, SINK]);
            return grow(world, cast, topic, 2);
        }
        1..=3 => {
            world.kafka.groups[world.dice.index(2)].rebalance();
            "rebalance"
        }
        _ => {
            world.kafka.control.compact();
            "compaction"
        }
    };
    say!(world, "FAULT", "{fault}");
    fault
}

/// One in `outputs` times, the lanes' outputs grow with the sink.
fn grow(world: &mut World, cast: &Cast, topic: &str, outputs: u32) -> &'static str {
    let mut counts = world.kafka.counts(topic);
    let one = world.dice.index(counts.len());
    counts
        .iter_mut()
        .enumerate()
        .filter(|&(index, _)| topic == SOURCE || index == one)
        .for_each(|(_, count)| *count += 1);
    world.kafka.provide(topic, &counts);
    // As someone does who manages the lanes' topics, whatever is under way.
    if topic == SINK && world.dice.one_in(outputs) {
        cast.jobs.iter().for_each(|job| world.kafka.provide(&job.habits.lane.output, &counts));
    }
    let fault = if topic == SOURCE { "new source partition" } else { "new sink partition" };
    say!(world, "FAULT", "{fault}");
    fault
}
