//! Follows a switch to its outcome, showing what it waits for.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use super::Outcome;
use super::client::{Client, Target};
use super::terminal::{self, items, text};
use crate::sync::Stop;

const POLL: Duration = Duration::from_millis(100);
/// A switch goes on while a replica restarts, so a short outage is ridden out.
const OUTAGE: Duration = Duration::from_secs(30);
/// Where there is no terminal, a wait that only changes its numbers is logged this often.
const REPEAT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Waiting {
    /// Return as soon as the request is accepted
    #[arg(long)]
    no_wait: bool,
}

impl Waiting {
    /// Reports on a switch that was just accepted. It is done if it ends in the state `wanted`.
    pub fn report(&self, target: &Target, pipeline: &str, mut switch: Value, wanted: &str) -> anyhow::Result<Outcome> {
        if !self.no_wait {
            switch = follow(&target.client(), pipeline, switch, &Stop::default())?;
        }
        if target.json {
            terminal::json(&switch);
        } else {
            describe(&switch);
        }
        Ok(if self.no_wait || switch["state"] == wanted { Outcome::Done } else { Outcome::Failed })
    }
}

/// Gives the switch once it is no longer running.
pub fn follow(client: &Client, pipeline: &str, mut switch: Value, stop: &Stop) -> anyhow::Result<Value> {
    let id = text(&switch["id"]);
    let spinner =
        ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")?);
    let (mut answered, mut logged) = (Instant::now(), (Instant::now(), String::new()));
    while switch["state"] == "running" {
        let line = terminal::plain(&format!("{}: {}", text(&switch["phase"]), text(&switch["waiting_for"])));
        let gist = text(&switch["phase"]) + &text(&switch["waiting_for"]).split(' ').take(3).collect::<String>();
        let gist: String = gist.chars().filter(char::is_ascii_alphabetic).collect();
        if spinner.is_hidden() && (gist != logged.1 || logged.0.elapsed() >= REPEAT) {
            terminal::complain(&line);
            logged = (Instant::now(), gist);
        }
        spinner.set_message(line);
        spinner.tick();
        anyhow::ensure!(!stop.wait(POLL), "interrupted");
        match client.get(&format!("/{pipeline}/switches/{id}")) {
            Ok(latest) => (switch, answered) = (latest, Instant::now()),
            Err(_) if answered.elapsed() < OUTAGE => {}
            Err(error) => return Err(error.context(format!("lost sight of switch {id}, which goes on"))),
        }
    }
    spinner.finish_and_clear();
    Ok(switch)
}

pub fn describe(switch: &Value) {
    let [id, from, to, variant, state] = ["id", "from", "to", "variant", "state"].map(|key| text(&switch[key]));
    let took = took(switch).map(|took| format!(" after {took}")).unwrap_or_default();
    terminal::say(format!("switch {id} from {from} to {to} by {variant}: {state}{took}"));
    if !switch["waiting_for"].is_null() {
        terminal::say(format!("  {}: {}", text(&switch["phase"]), text(&switch["waiting_for"])));
    }
    items(&switch["notes"]).iter().for_each(|note| terminal::say(format!("  {}", text(note))));
}

/// How long a finished switch took.
pub fn took(switch: &Value) -> Option<String> {
    let time = |key| humantime::parse_rfc3339(switch.get(key)?.as_str()?).ok();
    Some(format!("{:.1} s", time("finished_at")?.duration_since(time("requested_at")?).ok()?.as_secs_f64()))
}
