//! The story of a job without state: a slow one falls behind, and a fast one takes over.

use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::json;

use super::keep;
use super::stage::{PARTITIONS, RATE, Stage};
use crate::cli::Outcome;
use crate::cli::replay::REPLAY;
use crate::cli::terminal::{items, say};
use crate::demo::{Harmed, Job, Load, Tap, chart};
use crate::switching::words;

const SLOW_COST: Duration = Duration::from_millis(2);

pub fn tell(stage: &Stage) -> anyhow::Result<Outcome> {
    let (connection, source, sink) = (stage.cluster.connection(), stage.topic("source"), stage.topic("sink"));
    let fast = Job { copies_headers: true, ..Job::default() };
    let slow = Job { cost: SLOW_COST, commit_interval: Duration::from_millis(100), ..fast.clone() };
    let start = |job: &Job, lane: &str| job.start(connection, lane, &stage.topic(lane), PARTITIONS);
    let _jobs = (start(&slow, "slow")?, start(&fast, "fast")?);
    let tap = Tap::start(connection, &sink, PARTITIONS)?;
    let load = Load::start(connection, &source, PARTITIONS, RATE)?;
    stage.until("the first result", || tap.count() > 0)?;
    say("");
    say(format!(
        "{} a second are coming in. The slow job does under half that, and falls behind.",
        words::count(RATE.into(), "record")
    ));
    stage.watch(&tap)?;

    let requested = Instant::now();
    let switch = stage.switch("fast")?;
    let (completed, incidents) = (Instant::now(), items(&switch["incidents"]));
    stage.watch(&tap)?;
    if incidents.iter().any(|incident| incident["hazard"] == "loss") {
        stage.ask(&REPLAY, &json!({ "switch": switch["id"] }))?;
    }
    let sent = load.finish()?;
    // If results are missing, the audit says so.
    let _ = stage.until("the last results", || tap.count() >= sent);
    ensure!(!stage.stop.is_raised(), "interrupted");
    say("");
    say("Results a second in the sink:");
    chart::draw(&tap.arrivals(), "slow", [(requested, "requested"), (completed, "completed")]).iter().for_each(say);
    let audit = stage.audit(&fast)?;
    say("");
    say(format!("Audit of the sink against the source: {audit}."));
    // A replay brings results late, so what was reported lost may now be out of order.
    let reported = |harmed: &Harmed| harmed.hazard == "disorder" && incidents.iter().any(|found| harmed.lies_in(found));
    let expected =
        audit.wrong == 0 && audit.harmed.iter().all(reported) && (audit.lane_changes == 1 || !incidents.is_empty());
    let passed = expected && switch["state"] == "completed";
    if passed && !audit.is_clean() {
        say("Each reordered result lies in a range that the switch reported.");
    }
    if let Some(gap) = chart::gap(&tap.arrivals()).filter(|_| passed && audit.lane_changes == 1) {
        say(format!(
            "The longest pause from the slow job's last result to the fast job's first was {} ms.",
            gap.as_millis()
        ));
    }
    drop(tap);
    keep::play(stage, "slow")?;
    Ok(if passed { Outcome::Done } else { Outcome::Failed })
}
