//! `laneswitch switch`

use serde::Serialize;

use super::Outcome;
use super::client::{self, Target};
use super::follow::Waiting;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = client::segment)]
    pipeline: String,
    #[command(flatten)]
    request: Request,
    /// Repeating a request with the same key gives the same switch
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args, Serialize)]
struct Request {
    /// The lane that should serve
    #[arg(value_name = "LANE")]
    to: String,
    /// auto, WDY, DYW or DY [default: auto]
    #[arg(long)]
    variant: Option<String>,
    /// Warm the new lane up for at least this long, as in 30s
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    warmup: Option<String>,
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

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let mut body = serde_json::to_value(&args.request)?;
    body.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    let path = format!("/{}/switches", args.pipeline);
    let switch = args.target.client().post(&path, &body, args.idempotency_key.as_deref())?;
    args.waiting.report(&args.target, &args.pipeline, switch, "completed")
}
