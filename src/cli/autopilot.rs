//! `laneswitch autopilot`

use serde_json::{Value, json};

use super::Outcome;
use super::client::{self, Target};
use super::terminal::{self, items, say, text};
use crate::switching::words;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = client::segment)]
    pipeline: String,
    /// Without one, it shows the decisions
    #[arg(value_enum)]
    change: Option<Change>,
    /// How many decisions to show
    #[arg(long, default_value_t = 10, value_name = "NUMBER")]
    last: usize,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Change {
    /// Stop it from acting
    Pause,
    /// Let it act again, and leave a lane that a person has chosen
    Resume,
}

pub fn run(Args { pipeline, change, last, target }: &Args) -> anyhow::Result<Outcome> {
    let (client, path) = (target.client(), format!("/{pipeline}/autopilot"));
    let reply = match change {
        None => client.get(&path)?,
        Some(Change::Pause) => client.post(&format!("{path}/pause"), &json!({}), None)?,
        Some(Change::Resume) => client.post(&format!("{path}/resume"), &json!({}), None)?,
    };
    match change {
        _ if target.json => terminal::json(&reply),
        Some(_) => headline(&reply, pipeline),
        None => show(&reply, pipeline, *last),
    }
    Ok(Outcome::Done)
}

pub fn headline(report: &Value, pipeline: &str) {
    say(match (report["mode"].as_str(), report["pause"]["reason"].as_str()) {
        (Some("off"), _) => format!("{pipeline} has no autopilot"),
        (_, Some(why)) => {
            format!("the autopilot is paused, because {why}. `laneswitch autopilot {pipeline} resume` ends that")
        }
        (Some("act"), _) => "the autopilot acts".into(),
        _ => "the autopilot only advises".into(),
    });
}

pub fn show(report: &Value, pipeline: &str, last: usize) {
    headline(report, pipeline);
    let number = |value: &Value| value.as_f64().map_or("-".into(), |number| words::number(number as i64));
    let seconds = |key: &str| format!("{:.1} s", report[key].as_f64().unwrap_or(0.0) / 1e3);
    if let latest @ Value::Object(_) = &report["latest"] {
        let [delay, rate, backlog] = ["delay_ms", "input_rate", "backlog"].map(|key| number(&latest["evidence"][key]));
        say(format!("now: {}", sentence(latest)));
        say(format!(
            "the delay is {delay} ms of {} allowed, at {rate}/s with a backlog of {backlog}",
            number(&report["max_delay_ms"])
        ));
        let cost = report["cost"].as_f64().unwrap_or(0.0);
        say(format!(
            "outside the target for {} of {}, at a cost of {cost:.2}",
            seconds("outside_target_ms"),
            seconds("watched_ms")
        ));
        let row = |(name, lane): (&String, &Value)| {
            let [instances, wanted] = ["instances", "wanted_instances"].map(|key| number(&lane[key]));
            let capacity = match (&lane["capacity"], &lane["declared_capacity"]) {
                (Value::Null, declared @ Value::Number(_)) => format!("{} (declared)", number(declared)),
                (measured, _) => number(measured),
            };
            [name.clone(), capacity, instances, wanted, format!("{:.2}", lane["cost"].as_f64().unwrap_or(0.0))]
        };
        terminal::table(
            "  ",
            ["LANE", "CAPACITY", "INSTANCES", "WANTED", "COST"],
            report["lanes"].as_object().into_iter().flatten().map(row),
        );
    }
    if let tuning @ Value::Object(_) = &report["tuning"] {
        let keys = ["read_bytes", "batch_bytes", "commit_ms", "max_in_flight"];
        say(format!("tuned: {}", keys.map(|key| format!("{key} {}", number(&tuning[key]))).join(", ")));
    }
    items(&report["sheddings"]).iter().take(last).rev().for_each(|shedding| say(set_aside(shedding)));
    for decision in items(&report["decisions"]).iter().take(last).rev() {
        say(format!("{}  {}", text(&decision["at"]), sentence(decision)));
    }
}

/// `decision` is as the API shows it.
pub fn sentence(decision: &Value) -> String {
    let [action, reason, expected] = ["action", "reason", "expected"].map(|key| text(&decision[key]));
    match decision["outcome"].as_str() {
        Some("taken") => format!("{action}, because {reason}. Expected: {expected}"),
        Some("advised") => format!("would {action}, because {reason}. Expected: {expected}"),
        Some("failed") => format!("could not {action}: {}", text(&decision["failure"])),
        _ => format!("no action: {reason}. Expected: {expected}"),
    }
}

fn set_aside(shedding: &Value) -> String {
    let [id, records, replayed] = ["id", "records", "replayed"].map(|key| text(&shedding[key]));
    let share = terminal::percent(&shedding["share"]);
    let failure = shedding["failure"].as_str().map(|why| format!("; {why}")).unwrap_or_default();
    match (shedding["ended_at"].is_string(), shedding["defers"] == true) {
        (false, _) => format!("{id} is setting {share} aside"),
        (true, true) => format!("{id} deferred {records} records, and {replayed} are replayed{failure}"),
        (true, false) => format!("{id} shed {records} records. --json shows exactly which"),
    }
}
