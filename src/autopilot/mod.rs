//! The autopilot's decisions. They are pure: a [`Sight`] goes in, and an [`Order`] may come out.
//!
//! Times are in seconds and rates in source offsets a second, as `f64`.

mod action;
mod duties;
mod forecast;
mod lookout;
mod meter;
mod mix;
mod pilot;
mod policies;
pub mod rehearsal;
pub mod requests;
mod scene;
mod settings;
mod sight;
#[cfg(test)]
mod tests;
mod trail;
mod tuner;

pub use action::{Action, Manner, Order};
pub use duties::leftover;
pub use lookout::{Glimpse, Lookout};
pub use mix::{Mix, Samples};
pub use pilot::Pilot;
pub use settings::{LaneSettings, LastResort, Settings, Sizes, Spread};
pub use sight::{Aside, Sight, SwitchCost};
pub use tuner::given_tuning;

use crate::model::Time;
use crate::switching::words;

fn seconds(earlier: Time, later: Time) -> f64 {
    later.since(earlier).as_secs_f64()
}

fn after(time: Time, seconds: f64) -> Time {
    time.plus((seconds * 1e3) as i64)
}

/// `1.5 s`, or `40 s`.
fn span(seconds: f64) -> String {
    if seconds < 10.0 { format!("{seconds:.1} s") } else { format!("{} s", words::number(seconds as i64)) }
}

/// `1,200/s`.
fn pace(rate: f64) -> String {
    format!("{}/s", words::number(rate.round() as i64))
}
