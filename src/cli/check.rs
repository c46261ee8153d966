//! `laneswitch check`

use std::path::{Path, PathBuf};

use super::{Outcome, terminal};
use crate::config::{self, Problem};
use crate::replica::preflight::{self, Findings};
use crate::switching::words;

#[derive(clap::Args)]
pub struct Args {
    /// The configuration file
    #[arg(long, short, env = "LANESWITCH_CONFIG", value_name = "FILE")]
    config: PathBuf,
    /// Check the file alone, without Kafka
    #[arg(long)]
    offline: bool,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let settings = match config::load(&args.config) {
        Ok(settings) => settings,
        Err(problems) => return Ok(refuse(&args.config, &problems)),
    };
    let findings = if args.offline { Findings::default() } else { preflight::everything(&settings)? };
    for warning in config::doubts(&settings).iter().chain(&findings.warnings) {
        terminal::complain(format!("warning: {warning}"));
    }
    if !findings.errors.is_empty() {
        return Ok(refuse(&args.config, &findings.errors));
    }
    terminal::say(format!(
        "{} is valid{}",
        args.config.display(),
        if args.offline { "" } else { ", and fits the cluster" }
    ));
    for pipeline in settings.pipelines.values() {
        let lanes = words::list(pipeline.lanes.iter().map(|settings| &settings.lane.name));
        terminal::say(format!("  {}: from {} through {lanes} to {}", pipeline.name, pipeline.source, pipeline.sink));
    }
    for topic in &findings.missing {
        terminal::say(format!(
            "  {} will be created, with {}",
            topic.name,
            words::count(topic.partitions.into(), "partition")
        ));
    }
    Ok(Outcome::Done)
}

pub fn refuse(path: &Path, problems: &[Problem]) -> Outcome {
    terminal::complain(format!("{} has {}:", path.display(), words::count(problems.len() as i64, "problem")));
    problems.iter().for_each(|problem| terminal::complain(format!("  {problem}")));
    Outcome::Misconfigured
}
