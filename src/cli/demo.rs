//! `laneswitch demo`

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::client::Client;
use super::follow::{self, Subject};
use super::replay::REPLAY;
use super::switch::SWITCH;
use super::terminal::{self, items, say, text};
use super::{Outcome, run};
use crate::config;
use crate::demo::{self, Harmed, Job, Load, PrivateKafka, Tap, chart};
use crate::kafka::{Cluster, Connection, TopicSpec};
use crate::model::Variant;
use crate::replica;
use crate::switching::words;
use crate::sync::{self, Stop};
use crate::telemetry::logs;

const PARTITIONS: i32 = 4;
const RATE: u32 = 1000;
const SLOW_COST: Duration = Duration::from_millis(2);
/// How long to watch before the switch, and after it.
const WATCH: Duration = Duration::from_secs(4);
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// Use this cluster instead of a private one. The demo's topics are deleted afterwards
    #[arg(long, value_name = "HOST:PORT", value_parser = config::brokers)]
    brokers: Option<String>,
    /// Switch by this variant, with its hazards accepted. What it loses is replayed
    #[arg(long, default_value = "auto", value_parser = variant)]
    variant: String,
}

fn variant(name: &str) -> Result<String, String> {
    let names = || Variant::all().iter().map(Variant::to_string).collect::<Vec<_>>().join(", ");
    (name == "auto" || Variant::named(name).is_some())
        .then(|| name.into())
        .ok_or_else(|| format!("use auto, or one of {}", names()))
}

struct Demo<'a> {
    /// The pipeline's name, which starts those of its topics and groups.
    name: String,
    cluster: Cluster,
    variant: Option<Variant>,
    stop: &'a Stop,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let stop = run::stop_on_signal(1)?;
    logs::start(logs::Format::Text, "error");
    let private = args.brokers.is_none().then(|| PrivateKafka::start(&stop)).transpose()?;
    let brokers = private.as_ref().map(PrivateKafka::address).or(args.brokers.as_deref()).unwrap_or_default();
    let cluster = Cluster::connect(&Connection::to(brokers))?;
    say(format!("Kafka is at {brokers}."));
    let demo = Demo {
        name: format!("laneswitch-demo-{}", &sync::unique()[..6]),
        cluster,
        variant: Variant::named(&args.variant),
        stop: &stop,
    };
    let outcome = demo.serve();
    if private.is_none() {
        let topics =
            ["source", "sink", "control", "slow.in", "slow.out", "fast.in", "fast.out"].map(|part| demo.topic(part));
        demo.cluster
            .delete(&topics.each_ref().map(String::as_str))
            .unwrap_or_else(|error| terminal::complain(error.to_string()));
    }
    outcome
}

impl Demo<'_> {
    fn topic(&self, part: &str) -> String {
        format!("{}.{part}", self.name)
    }

    /// Runs a replica in this process for as long as the story takes.
    fn serve(&self) -> anyhow::Result<Outcome> {
        self.cluster.create(&TopicSpec {
            name: self.topic("source"),
            partitions: PARTITIONS,
            ..TopicSpec::default()
        })?;
        let file = tempfile::NamedTempFile::new()?;
        let template = include_str!("../demo/pipeline.yaml").replace("NAME", &self.name);
        std::fs::write(&file, template.replace("BROKERS", &self.cluster.connection().brokers))?;
        let refused = |problems: Vec<config::Problem>| anyhow::anyhow!(words::list(problems));
        let (replica, server) = run::listen(config::load(file.path()).map_err(refused)?)?;
        let finished = Stop::default();
        std::thread::scope(|scope| {
            let supervisor =
                scope.spawn(|| replica::supervise(&replica, file.path(), &finished, &AtomicBool::new(false)));
            let client = Client::new(&format!("http://{}", server.address));
            let attached = || client.get(&format!("/{}", self.name)).is_ok_and(|status| status["state"] == "attached");
            let outcome = self.until("laneswitch to start", || attached() || supervisor.is_finished()).and_then(|()| {
                ensure!(!supervisor.is_finished(), "laneswitch did not start");
                say(format!("laneswitch is at http://{}.", server.address));
                self.tell(&client)
            });
            finished.raise();
            supervisor.join().ok().context("the replica failed")?.map_err(refused)?;
            outcome
        })
    }

    fn tell(&self, client: &Client) -> anyhow::Result<Outcome> {
        let (connection, source, sink) = (self.cluster.connection(), self.topic("source"), self.topic("sink"));
        let fast = Job { copies_headers: true, ..Job::default() };
        let slow = Job { cost: SLOW_COST, commit_interval: Duration::from_millis(100), ..fast.clone() };
        let start = |job: &Job, lane: &str| job.start(connection, lane, &self.topic(lane), PARTITIONS);
        let _jobs = (start(&slow, "slow")?, start(&fast, "fast")?);
        let tap = Tap::start(connection, &sink, PARTITIONS)?;
        let load = Load::start(connection, &source, PARTITIONS, RATE)?;
        self.until("the first result", || tap.count() > 0)?;
        say("");
        say(format!(
            "{} a second are coming in. The slow job does under half that, and falls behind.",
            words::count(RATE.into(), "record")
        ));
        self.watch(client, &tap)?;

        let body = match self.variant {
            None => json!({ "to": "fast" }),
            Some(variant) => json!({ "to": "fast", "variant": variant.to_string(), "accept": variant.hazards() }),
        };
        let requested = Instant::now();
        let switch = self.ask(client, &SWITCH, &body)?;
        let (completed, incidents) = (Instant::now(), items(&switch["incidents"]));
        self.watch(client, &tap)?;
        if incidents.iter().any(|incident| incident["hazard"] == "loss") {
            self.ask(client, &REPLAY, &json!({ "switch": switch["id"] }))?;
        }
        let sent = load.finish()?;
        // If results are missing, the audit says so.
        let _ = self.until("the last results", || tap.count() >= sent);
        ensure!(!self.stop.is_raised(), "interrupted");
        say("");
        say("Results a second in the sink:");
        chart::draw(&tap.arrivals(), "slow", [(requested, "requested"), (completed, "completed")]).iter().for_each(say);
        let read = |topic| demo::read_all(&self.cluster, topic);
        let audit = demo::audit(&fast, &read(&source)?, &read(&sink)?);
        say("");
        say(format!("Audit of the sink against the source: {audit}."));
        // A replay brings results late, so what was reported lost may now be out of order.
        let reported =
            |harmed: &Harmed| harmed.hazard == "disorder" && incidents.iter().any(|found| harmed.lies_in(found));
        let expected =
            audit.wrong == 0 && audit.harmed.iter().all(reported) && (audit.lane_changes == 1 || !incidents.is_empty());
        let passed = expected && switch["state"] == "completed";
        if passed && !audit.is_clean() {
            say("Each reordered result lies in a range that the switch reported.");
        }
        if let Some(gap) = chart::gap(&tap.arrivals()).filter(|_| passed && audit.lane_changes == 1) {
            say(format!(
                "The longest pause from the slow job's last result to the fast job's first was {} ms.",
                gap.as_millis()
            ));
        }
        Ok(if passed { Outcome::Done } else { Outcome::Failed })
    }

    /// Makes a request, and follows it to its end.
    fn ask(&self, client: &Client, subject: &Subject, body: &Value) -> anyhow::Result<Value> {
        let path = format!("/{}/{}", self.name, subject.route);
        say("");
        say(format!("POST /v1/pipelines{path} {body}"));
        follow::follow(subject, client, &self.name, client.post(&path, body, None)?, self.stop)
            .inspect(|ended| (subject.describe)(ended))
    }

    /// Shows the stream for a while.
    fn watch(&self, client: &Client, tap: &Tap) -> anyhow::Result<()> {
        let spinner = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {wide_msg}")?);
        let (began, mut line) = (Instant::now(), String::new());
        while began.elapsed() < WATCH {
            ensure!(!self.stop.wait(Duration::from_millis(100)), "interrupted");
            let status = client.get(&format!("/{}", self.name))?;
            let active = text(&status["active"]);
            let backlog = words::count(status["lanes"][&active]["backlog"].as_i64().unwrap_or(0), "record");
            line = format!(
                "{active} serves, with a backlog of {backlog}; the sink has {}",
                words::count(tap.count() as i64, "result")
            );
            spinner.set_message(line.clone());
            spinner.tick();
        }
        spinner.finish_and_clear();
        say(line);
        Ok(())
    }

    fn until(&self, what: &str, mut done: impl FnMut() -> bool) -> anyhow::Result<()> {
        let began = Instant::now();
        while !done() {
            ensure!(!self.stop.wait(Duration::from_millis(50)), "interrupted");
            if began.elapsed() > PATIENCE {
                bail!("waited {} for {what}", words::duration(PATIENCE));
            }
        }
        Ok(())
    }
}
