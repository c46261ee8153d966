//! `laneswitch reset`

use serde_json::json;

use super::Outcome;
use super::client::{self, Target};
use super::terminal::{self, text};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = client::segment)]
    pipeline: String,
    /// The idle lane whose job starts again
    #[arg(value_parser = client::segment)]
    lane: String,
    /// The source offsets that its restored state reaches up to, one for each partition, with commas between
    /// [default: its state is empty]
    #[arg(long, value_name = "OFFSETS", value_delimiter = ',', value_parser = clap::value_parser!(i64).range(0..))]
    state_at: Vec<i64>,
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { pipeline, lane, state_at, target }: &Args) -> anyhow::Result<Outcome> {
    let body = client::body(&json!({ "state_at": state_at }))?;
    let reply = target.client().post(&format!("/{pipeline}/lanes/{lane}/reset"), &body, None)?;
    if target.json {
        terminal::json(&reply);
        return Ok(Outcome::Done);
    }
    let state = if state_at.is_empty() { "empty state" } else { "state up to the offsets given" };
    let emptied = reply["truncated"].is_string().then(|| format!(", and {} was emptied", text(&reply["truncated"])));
    terminal::say(format!("{lane} is reset to {state}{}", emptied.unwrap_or_default()));
    Ok(Outcome::Done)
}
