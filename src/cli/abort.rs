//! `laneswitch abort`

use anyhow::Context;

use super::Outcome;
use super::client::{self, Target};
use super::follow::Waiting;
use super::switch::SWITCH;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = client::segment)]
    pipeline: String,
    /// The switch [default: the unfinished one]
    #[arg(value_parser = client::segment)]
    id: Option<String>,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let (client, pipeline) = (args.target.client(), &args.pipeline);
    let id = match &args.id {
        Some(id) => id.clone(),
        None => {
            let status = client.get(&format!("/{pipeline}"))?;
            status["switch"].as_str().with_context(|| format!("{pipeline} has no unfinished switch"))?.into()
        }
    };
    let switch = client.post(&format!("/{pipeline}/switches/{id}/abort"), &serde_json::json!({}), None)?;
    args.waiting.report(&SWITCH, &args.target, pipeline, switch, "aborted")
}
