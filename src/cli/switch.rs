//! `laneswitch switch`

use serde::Serialize;
use serde_json::Value;

use super::Outcome;
use super::follow::{Asking, Subject};
use super::terminal::{self, items, text};
use super::{client, cost};
use crate::model::{Hazard, Limits, Quality, Time};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = client::segment)]
    pipeline: String,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    asking: Asking,
}

#[derive(clap::Args, Serialize)]
pub struct Request {
    /// The lane that should serve
    #[arg(value_name = "LANE")]
    to: String,
    /// auto, or a name such as WDY or IS; `laneswitch plan` lists them [default: auto]
    #[arg(long)]
    variant: Option<String>,
    /// Warm the new lane up for at least this long, as in 30s
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    warmup: Option<String>,
    /// Start the new lane's results this long after the cut, under a variant with a Y
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    delay: Option<String>,
    /// The hazards that may happen, with commas between
    #[arg(long, value_name = "HAZARDS", value_delimiter = ',', value_parser = Hazard::ALL.map(Hazard::name))]
    accept: Vec<String>,
    /// What it may cost at most, in place of the pipeline's limits, as in gap=200ms,switching=5s; or none
    #[arg(long, value_name = "LIMITS", value_parser = limits)]
    limits: Option<Value>,
    /// What auto should make least, among the safest variants that try the new lane first [default: gap]
    #[arg(long, value_name = "QUALITY", value_parser = Quality::ALL.map(Quality::name))]
    minimize: Option<String>,
    /// Replace a switch that is stuck
    #[arg(long)]
    supersede: bool,
    /// Give up after this long without progress [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<String>,
    /// Refuse unless this lane is the active one
    #[arg(long, value_name = "LANE")]
    if_active: Option<String>,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

fn duration(text: &str) -> Result<String, String> {
    crate::config::duration(text, std::time::Duration::ZERO..=std::time::Duration::MAX).map(|_| text.into())
}

fn limits(text: &str) -> Result<Value, String> {
    let mut limits = serde_json::Map::new();
    for pair in text.split(',').map(str::trim).filter(|_| text != "none") {
        let named = |(name, time)| Some((Quality::ALL.into_iter().find(|quality| quality.name() == name)?, time));
        let unknown =
            || format!("{pair:?} is not gap=, switching= or disturbance= and a duration. To lift them, give none");
        let (quality, time) = pair.split_once('=').and_then(named).ok_or_else(unknown)?;
        let time = crate::config::duration(time, std::time::Duration::ZERO..=Time::span(Limits::LONGEST_MS))?;
        if limits.insert(quality.key().into(), Time::millis(time).into()).is_some() {
            return Err(format!("{} is given twice", quality.name()));
        }
    }
    Ok(limits.into())
}

pub const SWITCH: Subject = Subject::listed("switches", progress, describe);

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    args.asking.ask(&SWITCH, &args.pipeline, &args.request)
}

fn progress(switch: &Value) -> String {
    format!("{}: {}", text(&switch["phase"]), text(&switch["waiting_for"]))
}

pub fn describe(switch: &Value) {
    let [id, from, to, variant, state] = ["id", "from", "to", "variant", "state"].map(|key| text(&switch[key]));
    let took = took(switch).map(|took| format!(" after {took}")).unwrap_or_default();
    terminal::say(format!("switch {id} from {from} to {to} by {variant}: {state}{took}"));
    let waiting = switch["waiting_for"].is_string().then(|| progress(switch));
    let incident = |incident: &Value| {
        let keys = ["hazard", "topic", "partition", "from_offset", "to_offset"];
        let [hazard, topic, partition, from, to] = keys.map(|key| text(&incident[key]));
        format!("{hazard}: {topic} partition {partition}, from offset {from} up to {to}")
    };
    let stuck = (switch["state"] == "stuck")
        .then(|| "It goes on once the cause is gone, or can be replaced with --supersede".into());
    let aborted = switch["state"] == "aborted";
    let cost = cost::lines(&switch["predicted"], &switch["measured"]).into_iter().filter(|_| !aborted);
    let lines = waiting.into_iter().chain(cost).chain(items(&switch["notes"]).iter().map(text));
    lines
        .chain(stuck)
        .chain(items(&switch["incidents"]).iter().map(incident))
        .for_each(|line| terminal::say(format!("  {line}")));
}

/// How long a finished switch took.
pub fn took(switch: &Value) -> Option<String> {
    Some(format!("{:.1} s", switch["measured"]["switching_ms"].as_f64()? / 1000.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_read_once_each_and_a_bad_one_is_named() {
        assert_eq!(limits("gap=200ms, switching=5s"), Ok(serde_json::json!({ "gap_ms": 200, "switching_ms": 5000 })));
        assert_eq!(limits("none"), Ok(serde_json::json!({})));
        assert_eq!(limits("gap=1ms,gap=10s"), Err("gap is given twice".into()));
        assert!(limits("gap=1s,pause=1s").unwrap_err().starts_with("\"pause=1s\" is not"));
    }
}
