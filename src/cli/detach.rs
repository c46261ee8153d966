//! `laneswitch detach`

use serde::Serialize;
use serde_json::Value;

use super::Outcome;
use super::client::{self, Target};
use super::follow::{Subject, Waiting};
use super::terminal::{self, joined, text};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = client::segment)]
    pipeline: String,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args, Serialize)]
struct Request {
    /// The consumer group that gets the source's offsets, for the job that carries on
    #[arg(long)]
    group: String,
    /// The longest wait without progress, after which the feeding goes on [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = client::duration)]
    timeout: Option<String>,
}

/// It is followed in the pipeline's status.
const DETACH: Subject = Subject {
    route: "",
    path: |_| String::new(),
    goes_on: |status| status["detach"]["waiting_for"].is_string(),
    succeeded: |status| status["state"] == "detached",
    progress: |status| format!("detach: {}", text(&status["detach"]["waiting_for"])),
    describe: |status, _| describe(status),
};

pub fn run(Args { pipeline, request, waiting, target }: &Args) -> anyhow::Result<Outcome> {
    let accepted = target.client().post(&format!("/{pipeline}/detach"), &client::body(request)?, None)?;
    waiting.report(&DETACH, target, pipeline, accepted)
}

/// Says nothing for a pipeline without one.
pub fn describe(status: &Value) {
    let (detach, [source, sink]) = (&status["detach"], ["source", "sink"].map(|key| terminal::topics(&status[key])));
    let [id, group, state] = ["id", "group", "state"].map(|key| text(&detach[key]));
    let lane = text(&status["active"]);
    let more = match detach["state"].as_str() {
        None => return,
        Some("completed") => format!(
            "the group is at offsets {}. Stop the job of {lane} if it still runs, and start it with its state from {source} to {sink}, as group {group}",
            joined(&detach["offsets"], ",")
        ),
        Some("aborted") => text(&detach["note"]),
        Some(_) => text(&detach["waiting_for"]),
    };
    terminal::say(format!("detach {id} to group {group}: {state}"));
    terminal::say(format!("  {more}"));
}
