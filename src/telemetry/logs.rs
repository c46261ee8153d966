//! Logs go to standard error, as text or as one JSON object a line.

use std::io::IsTerminal;

use tracing::{Level, Metadata};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// `LANESWITCH_LOG` overrides `level`, in the syntax of `RUST_LOG`.
pub fn start(format: Format, level: &str) {
    let filter = EnvFilter::try_from_env("LANESWITCH_LOG").unwrap_or_else(|_| EnvFilter::new(level));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    let discreet = filter_fn(is_discreet);
    match format {
        Format::Text => logs.with_ansi(std::io::stderr().is_terminal()).finish().with(discreet).init(),
        Format::Json => logs.json().flatten_event(true).with_span_list(false).finish().with(discreet).init(),
    }
}

/// The HTTP client traces every byte that it sends, credentials included. No setting may turn that on.
fn is_discreet(event: &Metadata) -> bool {
    !(event.target().starts_with("ureq") && *event.level() == Level::TRACE)
}
