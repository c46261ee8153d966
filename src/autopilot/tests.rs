//! The policies, rehearsed on the model of lanes. Blue does 500 a second, and green 5,000.

use super::rehearsal::{self, Contender, Report, Stage, Trace};
use super::sight::{Flow, LaneSight};
use super::*;
use crate::model::{Bearings, Standing};

fn settings() -> Settings {
    let lane = |name: &str| LaneSettings {
        name: name.into(),
        cost_per_hour: 0.0,
        capacity: None,
        sizes: None,
        given: given_tuning(name, [None; 4]),
    };
    Settings {
        acts: true,
        prefer: vec!["blue".into(), "green".into()],
        max_delay: 5.0,
        stalled_after: 10.0,
        min_stay: 60.0,
        headroom: 1.25,
        accept: Vec::new(),
        spread: Spread::None,
        last_resort: LastResort::None,
        priority: None,
        tune: false,
        lanes: vec![lane("blue"), lane("green")],
    }
}

fn play_on(settings: &Settings, capacities: &[f64], trace: &str) -> Report {
    let stage = Stage {
        initial: "blue".into(),
        capacities: capacities.into(),
        hands_over: vec![true; capacities.len()],
        switching: 3.0,
    };
    rehearsal::rehearse(settings, &stage, &Trace::parse(&trace.replace(' ', "\n")).unwrap(), &Contender::Autopilot)
}

fn play(settings: &Settings, trace: &str) -> Report {
    play_on(settings, &[500.0, 5000.0], trace)
}

/// Each with its second.
fn actions(report: &Report) -> (Vec<&str>, Vec<i64>) {
    report.decisions.iter().filter_map(|own| Some((own.action.as_deref()?, own.at.0 / 1000))).unzip()
}

#[test]
fn it_leaves_in_a_surge_and_goes_back_only_with_headroom_and_after_the_stay() {
    let report = play(&settings(), "0,200 30,200 30,1200 90,1200 90,450 300,450 300,200 500,200");
    let (actions, seconds) = actions(&report);
    assert_eq!((actions, report.outside), (vec!["switch to green", "switch to blue"], 0.0));
    assert!(seconds[0] <= 32 && (358..365).contains(&seconds[1]), "{seconds:?}");
}

#[test]
fn a_lane_that_must_drain_is_not_fed_the_surge_while_the_next_warms_up() {
    let stage =
        Stage { initial: "blue".into(), capacities: vec![500.0, 5000.0], hands_over: vec![false; 2], switching: 3.0 };
    let trace = Trace::parse("0,200\n30,200\n30,1500\n90,1500").unwrap();
    let [own, plain] = [Contender::Autopilot, Contender::Threshold(250.0)]
        .map(|own| rehearsal::rehearse(&settings(), &stage, &trace, &own));
    assert!(own.outside == 0.0 && plain.outside > 1.0, "{own:?} {plain:?}");
}

#[test]
fn a_burst_that_the_target_can_absorb_and_idleness_change_nothing() {
    assert_eq!(play(&settings(), "0,200 30,200 30,650 35,650 35,0 200,0 200,200 300,200").switches, 0);
}

/// Fault case 13.
#[test]
fn a_load_that_crosses_the_limit_every_five_seconds_causes_one_switch() {
    let trace: Vec<_> =
        (0..120).map(|step| format!("{0},{2} {1},{2}", step * 5, step * 5 + 5, [200, 1200][step % 2])).collect();
    assert_eq!(actions(&play(&settings(), &trace.join(" "))).0, ["switch to green"]);
}

/// Fault case 13: green must warm up first, and so takes over a backlog, which it clears slowly.
#[test]
fn the_lag_that_a_switch_brings_causes_no_other() {
    let mut settings = Settings { max_delay: 1.0, ..settings() };
    settings.lanes.push(LaneSettings { name: "red".into(), ..settings.lanes[0].clone() });
    settings.prefer.push("red".into());
    let (capacities, hands_over) = (vec![500.0, 2100.0, 9000.0], vec![true, false, false]);
    let stage = Stage { initial: "blue".into(), capacities, hands_over, switching: 3.0 };
    let trace = Trace::parse("0,200\n30,200\n30,2000\n200,2000").unwrap();
    let report = rehearsal::rehearse(&settings, &stage, &trace, &Contender::Autopilot);
    assert!(report.outside > 10.0 && report.switches == 1, "{report:?}");
}

#[test]
fn a_return_that_does_not_last_makes_the_next_one_wait_longer() {
    let burst = |at: i32| format!("{at},200 {at},1500 {0},1500 {0},200", at + 10);
    let trace: Vec<_> = ["0,200".into()].into_iter().chain((0..10).map(|number| burst(30 + number * 100))).collect();
    assert_eq!(
        actions(&play(&settings(), &trace.join(" "))).0,
        ["switch to green", "switch to blue", "switch to green"]
    );
}

#[test]
fn on_a_ramp_a_burst_lane_is_ready_before_it_is_needed_and_costs_only_meanwhile() {
    let mut settings = settings();
    settings.lanes[0].capacity = Some(500.0);
    (settings.lanes[1].cost_per_hour, settings.lanes[1].sizes) =
        (3600.0, Some(Sizes { min: 0, max: 1, initial: 1, start_up: 60.0 }));
    let report = play(&settings, "0,100 300,100 600,1000 700,100 1500,100");
    let (actions, seconds) = actions(&report);
    assert_eq!(
        actions,
        ["stop green", "start green with 1 instance", "switch to green", "switch to blue", "stop green"]
    );
    assert!(seconds[1] + 60 < 434 && report.outside == 0.0 && report.cost < 550.0, "{seconds:?} {report:?}");
}

#[test]
fn to_grow_a_job_comes_before_a_switch_where_there_is_time_for_it() {
    let mut settings = settings();
    (settings.lanes[0].capacity, settings.lanes[0].sizes) =
        (Some(500.0), Some(Sizes { min: 1, max: 4, initial: 1, start_up: 20.0 }));
    let report = play(&settings, "0,100 100,100 700,1500 900,1500");
    assert_eq!(
        (actions(&report).0, report.outside),
        (
            ["2", "3", "4"].map(|size| format!("resize blue to {size} instances")).iter().map(String::as_str).collect(),
            0.0
        )
    );
}

#[test]
fn two_lanes_hold_together_what_neither_can_and_only_the_rest_is_shed() {
    let settings = Settings { spread: Spread::Relieve, last_resort: LastResort::Shed, ..settings() };
    let settings = Settings {
        lanes: settings.lanes.iter().map(|lane| LaneSettings { capacity: Some(500.0), ..lane.clone() }).collect(),
        ..settings
    };
    let shared = play_on(&settings, &[500.0, 500.0], "0,200 30,200 30,850 300,850");
    assert_eq!((shared.shed, shared.outside), (0.0, 0.0));
    let beyond = play_on(&settings, &[500.0, 500.0], "0,200 30,200 30,1500 330,1500");
    assert!(beyond.outside == 0.0 && (145_000.0..180_000.0).contains(&beyond.shed), "{beyond:?}");
}

fn equals(spread: Spread, names: &[&str]) -> Settings {
    let lane = |&name: &&str| LaneSettings { name: name.into(), capacity: Some(500.0), ..settings().lanes.remove(0) };
    let (prefer, lanes) = (names.iter().map(|&name| name.into()).collect(), names.iter().map(lane).collect());
    Settings { spread, prefer, lanes, ..settings() }
}

#[test]
fn relief_adds_lanes_as_the_input_rises_and_takes_them_out_in_the_reverse_order() {
    let settings = equals(Spread::Relieve, &["blue", "green", "red", "pink", "grey"]);
    let report = play_on(&settings, &[500.0; 5], "0,200 30,200 230,1750 400,1750 400,200 900,200");
    let (mut moves, last) = (actions(&report).0, report.decisions.last().unwrap());
    let lanes: std::collections::BTreeSet<_> =
        moves.iter().filter_map(|own| own.strip_prefix("give ")?.split(' ').next()).collect();
    assert_eq!((lanes.into_iter().collect(), report.outside), (vec!["green", "pink", "red"], 0.0), "{moves:?}");
    moves.retain(|action| action.starts_with("take"));
    assert_eq!(moves, ["pink", "red", "green"].map(|lane| format!("take the stream back from {lane}")), "{last:?}");
}

#[test]
fn a_lane_that_must_give_keys_back_does_so_before_its_queue_would_halt_the_stream_for_long() {
    let settings = equals(Spread::Relieve, &["blue", "green", "red"]);
    let report = play_on(&settings, &[500.0, 400.0, 500.0], "0,200 30,200 30,700 90,700 90,1100 200,1100");
    let late: Vec<_> = report.decisions.iter().filter(|own| own.at.0 > 90_000 && own.action.is_some()).collect();
    assert!(late.iter().any(|own| own.reason.starts_with("green does")), "{late:?}");
    assert!(late.iter().all(|own| own.evidence.delay_ms <= 2500), "{late:?}");
}

#[test]
fn a_lane_whose_capacity_is_underrated_gets_more_while_another_is_overloaded() {
    let report =
        play_on(&equals(Spread::Relieve, &["blue", "green"]), &[500.0, 5000.0], "0,200 30,200 30,1300 300,1300");
    assert!(report.outside == 0.0 && gets(&report, "blue") < 500.0, "{report:?}");
}

/// The rate that the last decision leaves to a lane.
fn gets(report: &Report, lane: &str) -> f64 {
    let (_, rest) = report.decisions.last().unwrap().expected.split_once(&format!("{lane} gets ")).unwrap();
    rest.split_once('/').unwrap().0.parse().unwrap()
}

#[test]
fn a_lane_is_not_taken_out_while_the_stream_is_behind() {
    let settings = Settings { min_stay: 15.0, ..equals(Spread::Relieve, &["blue", "green"]) };
    let report = play_on(&settings, &[500.0; 2], "0,200 30,200 30,2000 130,2000 130,200 600,200");
    let out = report.decisions.iter().find(|own| own.action.as_ref().is_some_and(|own| own.starts_with("take")));
    assert!(out.unwrap().evidence.delay_ms <= 5000, "{report:?}");
}

#[test]
fn a_balance_gives_each_of_three_lanes_a_part_by_its_capacity_and_then_rests() {
    let mut settings = equals(Spread::Balance, &["blue", "green", "red"]);
    settings.lanes[2].capacity = Some(1000.0);
    let report = play_on(&settings, &[500.0, 500.0, 1000.0], "0,400 900,400");
    assert!(report.switches <= 3, "{:?}", actions(&report));
    let near = |(lane, rate): (&str, f64)| (gets(&report, lane) - rate).abs() <= 40.0;
    assert!([("blue", 100.0), ("green", 100.0), ("red", 200.0)].into_iter().all(near), "{report:?}");
}

#[test]
fn deferred_records_come_back_within_the_target() {
    let settings = Settings { prefer: vec!["blue".into()], last_resort: LastResort::Defer, ..settings() };
    let report = play(&settings, "0,200 30,200 30,900 90,900 90,200 400,200");
    let replays = actions(&report).0.into_iter().filter(|action| action.starts_with("replay")).count();
    assert!(
        report.outside == 0.0 && replays as f64 * 750.0 >= report.deferred && report.deferred > 20_000.0,
        "{report:?}"
    );
}

/// Shows the pilot a steady input for some seconds, of which blue's job finishes `done` a second. Every hook fails.
fn fly(
    pilot: &mut Pilot,
    settings: &Settings,
    seconds: std::ops::Range<i64>,
    [rate, done]: [f64; 2],
    timed: bool,
) -> Vec<Action> {
    let look = |tenths: i64| {
        let (now, passed) = (Time(tenths * 100), tenths as f64 / 10.0);
        let (arrived, backlog) = (rate * passed, (rate - done) * passed);
        let blue = LaneSight {
            in_use: true,
            load: 1.0,
            in_flight: backlog,
            delay: backlog / rate,
            committed: (done * passed) as i64,
            waiting: true,
            usual_wait: timed.then_some(0.1),
            ..LaneSight::default()
        };
        let flow = Flow { arrived: (now, arrived), taken: arrived, backlog, delay: blue.delay, ..Flow::default() };
        Sight {
            now,
            serving: "blue".into(),
            flow: Some(flow),
            lanes: vec![blue, LaneSight::default()],
            ..Sight::default()
        }
    };
    let step = |sight: Sight| {
        let order = pilot.decide(settings, &sight)?;
        let action = order.action.clone();
        pilot.handle_outcome(settings, &sight, order, Err("no answer".into()));
        Some(action)
    };
    (seconds.start * 10..seconds.end * 10).map(look).filter_map(step).collect()
}

fn with_hook(min: i32) -> Settings {
    let mut settings = settings();
    (settings.lanes[1].capacity, settings.lanes[1].sizes) =
        (Some(100.0), Some(Sizes { min, max: 4, initial: 1, start_up: 1.0 }));
    settings
}

#[test]
fn a_new_job_is_not_left_for_being_slow_in_its_first_seconds() {
    let mut pilot = Pilot::default();
    assert_eq!(fly(&mut pilot, &settings(), 0..10, [200.0, 70.0], false), []);
    assert!(matches!(fly(&mut pilot, &settings(), 10..12, [200.0, 70.0], false)[..], [Action::Switch { .. }]));
}

#[test]
fn a_hook_that_fails_does_not_keep_a_failover_from_a_job_that_runs() {
    let actions = fly(&mut Pilot::default(), &with_hook(1), 0..14, [200.0, 0.0], true);
    assert!(matches!(actions[..], [Action::Resize { from: 1, .. }, Action::Switch { .. }]), "{actions:?}");
}

#[test]
fn a_job_that_could_not_be_stopped_is_tried_in_a_failover() {
    let actions = fly(
        &mut Pilot::default(),
        &Settings { min_stay: 1.0, max_delay: 100.0, ..with_hook(0) },
        0..12,
        [200.0, 0.0],
        true,
    );
    let tried = |action: &Action| matches!(action, Action::Switch { manner: Manner::Failover { tried: true, .. }, .. });
    assert!(matches!(actions[0], Action::Resize { to: 0, .. }) && actions.iter().any(tried), "{actions:?}");
}

#[test]
fn a_stop_without_an_answer_is_repeated_and_the_job_is_not_counted_on() {
    let settings = Settings { min_stay: 1.0, ..with_hook(0) };
    let lanes = vec![Standing { lane: "green".into(), size: Some(2), ..Standing::default() }];
    let mut pilot = Pilot::new(Default::default(), Bearings { lanes, ..Bearings::default() });
    let actions = fly(&mut pilot, &settings, 0..10, [200.0, 200.0], true);
    assert!(
        matches!(actions[..], [Action::Resize { from: 2, to: 0, .. }, Action::Resize { to: 0, .. }]),
        "{actions:?}"
    );
    assert_eq!(pilot.bearings().lanes[1].size, Some(0));
}
