//! All that the autopilot sees at one moment. The lookout makes it from Kafka, and a rehearsal from its model.

use super::Mix;
use crate::model::{Buckets, Capacity, Plan, Sequence, Share, Time, Tuning};

#[derive(Clone, Debug, Default)]
pub struct Sight {
    pub now: Time,
    pub serving: String,
    /// `None` while Kafka or a replica does not answer.
    pub flow: Option<Flow>,
    /// In the order of the settings.
    pub lanes: Vec<LaneSight>,
    pub course: Course,
    /// When the serving lane took over, if it was by a switch.
    pub serving_since: Option<Time>,
    /// The lane before it, if that switch was the autopilot's and had no warm-up.
    pub untried_from: Option<String>,
    /// An id and a lane, if the latest switch was the autopilot's and has failed, or has lost that lane.
    pub aborted: Option<(String, String)>,
    pub paused: bool,
    /// Why no switch is to be made that is not needed.
    pub reserved: Option<String>,
    pub aside: Aside,
    pub tuning: Option<Tuning>,
    pub mix: Mix,
    /// How many buckets there are, and whether they are the source's partitions, as for lanes with state.
    pub buckets: i32,
    pub by_partition: bool,
    /// Whether the serving lane could not share them, whatever its file says.
    pub indivisible: bool,
    /// Whether the unfinished switch is a spread, rather than one that supersedes it.
    pub spreading: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Flow {
    /// The sum of the source's ends, and when that was seen.
    pub arrived: (Time, f64),
    /// How far the source has been read, and the serving lane's output.
    pub taken: f64,
    pub delivered: f64,
    pub backlog: f64,
    /// The age of the oldest unfinished input.
    pub delay: f64,
    /// Whether these counts say nothing of a job's capacity. In a replay, lanes get inputs that `taken` does not count.
    /// While one lane drains and none is fed, input waits for jobs that are idle.
    pub skewed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct LaneSight {
    pub revision: Option<String>,
    pub reset: Sequence,
    pub in_use: bool,
    /// Whether it serves, alone or in a spread.
    pub owner: bool,
    pub buckets: Buckets,
    /// The part of the source's records that fall into those.
    pub load: f64,
    pub in_flight: f64,
    pub delay: f64,
    /// It changes whenever the job commits.
    pub committed: i64,
    /// Whether it has been fed input that its job has not committed.
    pub waiting: bool,
    /// These two are from its profile. The wait is there once enough commits have been timed.
    pub bounds: Capacity,
    pub usual_wait: Option<f64>,
    pub switch: SwitchCost,
}

/// What a switch to a lane is predicted to take.
#[derive(Clone, Debug, Default)]
pub struct SwitchCost {
    pub lead: f64,
    pub gap: f64,
    pub disturbance: f64,
    /// Whether the lanes can hand their unfinished input to each other exactly, so that to try one costs only time.
    pub reversible: bool,
    /// Why none could be made.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Course {
    #[default]
    Steady,
    /// Something that a person asked for is under way, in these words.
    Foreign(String),
    /// One of its own switches is, or a change of a spread.
    Moving { to: String, stage: Progress },
    /// Several lanes have buckets, and none are moving.
    Spread,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// The new lane has the whole input on trial.
    Warming,
    Going,
    Stuck,
}

/// Where the last resort stands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Aside {
    /// The share that is being set aside.
    pub running: Option<Share>,
    /// Whether a shedding is ending, or a replay is unfinished.
    pub busy: bool,
    /// Whether there are deferred records for which no replay has begun.
    pub waiting: bool,
}

impl Aside {
    pub fn of(plan: &Plan) -> Self {
        let running = plan.running_shedding().map(|own| own.selection.share);
        Aside {
            running,
            busy: !plan.replays.is_empty() || (running.is_none() && plan.open_shedding().is_some()),
            waiting: plan.steering.sheddings.iter().any(|own| !own.waiting.is_empty()),
        }
    }
    /// The part of the source's records that is not being set aside.
    pub(super) fn kept(self, mix: &Mix) -> f64 {
        1.0 - self.running.map_or(0.0, |share| share.percent() / 100.0 * mix.low())
    }
}
