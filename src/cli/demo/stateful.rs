//! The stories of jobs with state: the old one serves while the new one builds its state from the source.

use anyhow::ensure;

use super::keep;
use super::stage::{PARTITIONS, RATE, Stage};
use crate::cli::Outcome;
use crate::cli::terminal::{items, say};
use crate::demo::{self, Audit, Clock, Job, Load, Tap, Work, excerpt};
use crate::switching::words;

pub const LANES: [&str; 2] = ["old", "new"];
/// The key whose results are shown.
const KEY: u64 = 7;

pub struct Story {
    /// It must be what the mode's configuration declares.
    work: Work,
    /// What the old job does.
    opening: &'static str,
    /// The lane that each switch goes to, and what is about to happen.
    switches: &'static [(&'static str, &'static str)],
}

pub const WINDOW: Story = Story {
    work: Work::Window { size_ms: 1000, slide_ms: 1000, grace_ms: 200, clock: Clock::Slowest },
    opening: "counts each key in windows of one second",
    switches: &[(
        "new",
        "The new job has no state. While the old one serves, it is fed from the source, from the start of a window.\n\
         The old job keeps the windows up to an agreed end, and the new job gets all later ones.",
    )],
};

pub const AGGREGATE: Story = Story {
    work: Work::Count,
    opening: "keeps a running count for each key",
    switches: &[
        (
            "new",
            "The new job has no state. While the old one serves, it is fed the whole source, and its results are\n\
             discarded. It takes over once it has caught up.",
        ),
        ("old", "Now back again. The old job still has its counts, so it is fed only what it has missed."),
    ],
};

pub fn tell(stage: &Stage, story: &Story) -> anyhow::Result<Outcome> {
    let (connection, sink) = (stage.cluster.connection(), stage.topic("sink"));
    let job = Job { work: story.work, ..Job::default() };
    let start = |lane| job.start(connection, lane, &stage.topic(lane), PARTITIONS);
    let _jobs = LANES.into_iter().map(start).collect::<anyhow::Result<Vec<_>>>()?;
    let tap = Tap::start(connection, &sink, PARTITIONS)?;
    let load = Load::start(connection, &stage.topic("source"), PARTITIONS, RATE)?;
    stage.until("the first result", || tap.count() > 0)?;
    say("");
    say(format!("{} a second are coming in. The old job {}.", words::count(RATE.into(), "record"), story.opening));
    stage.watch(&tap)?;

    let mut lossy = false;
    for (lane, what_happens) in story.switches {
        say("");
        what_happens.lines().for_each(say);
        let switch = stage.switch(lane)?;
        if switch["state"] != "completed" {
            return Ok(Outcome::Failed);
        }
        lossy |= items(&switch["incidents"]).iter().any(|incident| incident["hazard"] == "loss");
        stage.watch(&tap)?;
    }
    load.finish()?;
    // If results are missing, the audit says so.
    let settled = |audit: Audit| audit.lost == 0 || audit.wrong > 0 || lossy;
    let _ = stage.until("the last results", || stage.audit(&job).is_ok_and(settled));
    ensure!(!stage.stop.is_raised(), "interrupted");
    say("");
    say(format!("The results for key {KEY}, as a reader of the sink sees them:"));
    excerpt::around_cuts(&demo::read_all(stage.cluster, &sink)?, KEY).iter().for_each(|line| say(format!("  {line}")));
    let audit = stage.audit(&job)?;
    say("");
    say(format!("Audit of the sink against one job that was never interrupted: {audit}."));
    let passed = audit.is_clean() && audit.lane_changes == story.switches.len();
    drop(tap);
    keep::play(stage, LANES[(story.switches.len() + 1) % 2])?;
    Ok(if passed { Outcome::Done } else { Outcome::Failed })
}
