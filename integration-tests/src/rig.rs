//! One pipeline with all that surrounds it: its topics, its file, its replicas, its jobs and its load.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use laneswitch::testing::{Audit, Consumer, Job, Load, Message, RunningJob, audit, input};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::binary::{self, Ran};
use crate::{Replica, Reply, eventually, kafka, until};

/// The last inputs of every test: two for each key, so that one survives a job that filters.
const LAST_INPUTS: Range<u64> = 1 << 40..(1 << 40) + 128;

/// A job that drops headers. Its lane is cut by a fence.
pub fn plain() -> Job {
    Job::default()
}

/// A job that copies headers. Its lane declares `match: header`.
pub fn stamped() -> Job {
    Job { copies_headers: true, ..Job::default() }
}

pub struct Rig {
    /// The pipeline's name and its prefix. Its topics are `NAME.source`, `NAME.sink`, `NAME.LANE.in` and so on.
    pub name: String,
    pub partitions: i32,
    /// The configuration. It takes effect with [`Rig::save`] or [`Rig::add_replica`].
    pub file: Value,
    /// Requests go to the first.
    pub replicas: Vec<Replica>,
    /// What each lane's job does from its next start on. The audit expects what blue's does.
    pub jobs: BTreeMap<String, Job>,
    running: BTreeMap<String, RunningJob>,
    load: Option<Load>,
    folder: TempDir,
}

/// Setting up.
impl Rig {
    /// Creates the source, and starts nothing. Blue serves first.
    pub fn new(partitions: i32, blue: Job, green: Job) -> Self {
        Self::with_source(partitions, &[], blue, green)
    }

    pub fn with_source(partitions: i32, settings: &[(&str, &str)], blue: Job, green: Job) -> Self {
        let name = kafka::unique();
        let (source, sink) = (format!("{name}.source"), format!("{name}.sink"));
        kafka::create(&source, partitions, settings);
        let file = json!({
            "kafka": { "brokers": kafka::address(), "prefix": name },
            "http": { "listen": "127.0.0.1:0" },
            "pipelines": { &name: { "source": source, "sink": sink, "initial_lane": "blue", "lanes": {} } },
        });
        let (replicas, jobs, running, load) = Default::default();
        let mut rig = Rig { name, partitions, file, replicas, jobs, running, load, folder: TempDir::new().unwrap() };
        rig.add_lane("blue", blue);
        rig.add_lane("green", green);
        rig
    }

    pub fn add_lane(&mut self, lane: &str, job: Job) {
        let matching = if job.copies_headers { "header" } else { "none" };
        *self.lane(lane) = json!({ "group": self.named(&format!("{lane}.job")), "results": { "match": matching } });
        self.jobs.insert(lane.into(), job);
    }

    /// The full name of a topic or group, such as `source` or `blue.job`.
    pub fn named(&self, part: &str) -> String {
        format!("{}.{part}", self.name)
    }

    /// The group of laneswitch's role `pre` or `end`.
    pub fn own_group(&self, role: &str) -> String {
        format!("{0}.{0}.{role}", self.name)
    }

    /// The pipeline's part of the file.
    pub fn pipeline(&mut self) -> &mut Value {
        &mut self.file["pipelines"][&self.name]
    }

    pub fn lane(&mut self, lane: &str) -> &mut Value {
        &mut self.pipeline()["lanes"][lane]
    }

    /// JSON is YAML too.
    pub fn save(&self) -> PathBuf {
        let (draft, path) = (self.folder.path().join("draft"), self.folder.path().join("laneswitch.yaml"));
        std::fs::write(&draft, format!("{:#}", self.file)).unwrap();
        std::fs::rename(draft, &path).unwrap();
        path
    }

    /// Runs `check` or `run` on the file, to its end.
    pub fn run(&self, command: &str) -> Ran {
        binary::run(binary::command().args([command, "--config"]).arg(self.save()))
    }

    /// Returns once the replica is ready.
    pub fn add_replica(&mut self) {
        let replica = Replica::start(&self.save());
        until("the replica is not ready", || replica.get("/readyz").status == 200);
        self.replicas.push(replica);
    }

    /// Starts replicas, every job and a load, and returns once results flow.
    pub fn start(&mut self, replicas: usize) {
        (0..replicas).for_each(|_| self.add_replica());
        self.start_jobs();
        self.start_load(self.partitions, 300);
        self.await_results_of("blue");
    }

    pub fn start_jobs(&mut self) {
        self.jobs.clone().keys().for_each(|lane| self.start_job(lane));
    }

    pub fn start_job(&mut self, lane: &str) {
        self.stop_job(lane);
        let job = self.jobs[lane].start(kafka::connection(), lane, &self.named(lane), self.partitions);
        self.running.insert(lane.into(), job.unwrap());
    }

    pub fn stop_job(&mut self, lane: &str) {
        self.running.remove(lane);
    }

    /// Does the next `count` inputs of a lane whose job is stopped, and commits them.
    pub fn do_by_hand(&self, lane: &str, count: usize) {
        let [group, input, output] = ["job", "in", "out"].map(|part| self.named(&format!("{lane}.{part}")));
        let mut consumer = Consumer::new(kafka::connection(), &group, &input, self.partitions).unwrap();
        let next = |_| eventually(|| consumer.poll(Duration::from_millis(100)).ok_or(format!("{lane} has no input")));
        let inputs: Vec<_> = (0..count).map(next).collect();
        kafka::write(&output, inputs.iter().flat_map(|input| self.jobs[lane].results(input, lane, self.partitions)));
        consumer.commit().unwrap();
    }

    /// Its ids count from 0, and go to the first `partitions`.
    pub fn start_load(&mut self, partitions: i32, rate: u32) {
        self.load = Some(Load::start(kafka::connection(), &self.named("source"), partitions, rate).unwrap());
    }

    pub fn inputs(&self, ids: Range<u64>) -> Vec<Message> {
        ids.map(|id| input(id, self.partitions)).collect()
    }

    pub fn send(&self, ids: Range<u64>) {
        kafka::write(&self.named("source"), self.inputs(ids));
    }
}

/// Asking.
impl Rig {
    /// The path of something under the pipeline, such as `/switches`.
    pub fn path(&self, rest: &str) -> String {
        format!("/v1/pipelines/{}{rest}", self.name)
    }

    pub fn status(&self) -> Value {
        self.replicas[0].get(&self.path("")).body
    }

    pub fn report(&self, id: &str) -> Value {
        self.replicas[0].get(&self.path(&format!("/switches/{id}"))).body
    }

    /// Gives the id of the switch, which must be accepted.
    #[track_caller]
    pub fn request(&self, body: Value) -> String {
        let reply = self.replicas[0].post(&self.path("/switches"), &body);
        assert_eq!(reply.status, 202, "{reply:?}");
        reply.body["id"].as_str().unwrap().into()
    }

    pub fn request_abort(&self, id: &str) -> Reply {
        self.replicas[0].post(&self.path(&format!("/switches/{id}/abort")), &json!({}))
    }

    #[track_caller]
    pub fn abort(&self, id: &str) {
        assert_eq!(self.request_abort(id).status, 202);
        self.await_end(id, "aborted");
    }

    /// Gives the report of the switch, which must complete.
    #[track_caller]
    pub fn switch(&self, body: Value) -> Value {
        self.await_end(&self.request(body), "completed")
    }
}

/// Waiting and judging.
impl Rig {
    #[track_caller]
    pub fn await_end(&self, id: &str, state: &str) -> Value {
        let report = eventually(|| found(self.report(id), |report| report["state"] != "running"));
        assert_eq!(report["state"], state, "{report}");
        report
    }

    /// Waits until the switch says that it is waiting for this.
    #[track_caller]
    pub fn await_reason(&self, id: &str, phrase: &str) -> Value {
        let waits = |report: &Value| report["waiting_for"].as_str().is_none_or(|reason| reason.contains(phrase));
        let report = eventually(|| found(self.report(id), waits));
        assert_eq!(report["state"], "running", "it never waited for {phrase:?}: {report}");
        report
    }

    #[track_caller]
    pub fn await_status(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(|| found(self.status(), &wanted))
    }

    #[track_caller]
    pub fn await_problem(&self, phrase: &str) {
        self.await_status(|status| status["problems"].to_string().contains(phrase));
    }

    /// The sink's results from this lane.
    pub fn results_of(&self, lane: &str) -> usize {
        let label = ("laneswitch-lane".to_string(), Some(lane.into()));
        kafka::read(&self.named("sink")).iter().filter(|result| result.headers.contains(&label)).count()
    }

    /// Waits until the sink has more results from this lane than it has now.
    #[track_caller]
    pub fn await_results_of(&self, lane: &str) {
        let before = self.results_of(lane);
        until(&format!("{lane} delivers nothing"), || self.results_of(lane) > before);
    }

    /// Ends the load with a few last inputs, and audits the sink once their results are there. Whatever is missing
    /// then is lost or out of order, so nothing rests on how long one waits.
    #[track_caller]
    pub fn audit(&mut self) -> Audit {
        self.load.take().map(Load::finish).transpose().unwrap();
        self.send(LAST_INPUTS);
        let job = &self.jobs["blue"];
        let last = |results: &[Message]| -> HashSet<_> {
            let values =
                results.iter().filter_map(|result| serde_json::from_slice::<Value>(result.value.as_ref()?).ok());
            let places = values.filter_map(|value| Some((value["id"].as_u64()?, value["copy"].as_u64()?)));
            places.filter(|(id, _)| LAST_INPUTS.contains(id)).collect()
        };
        let due =
            last(&self.inputs(LAST_INPUTS).iter().flat_map(|input| job.results(input, "", 1)).collect::<Vec<_>>());
        let sink = eventually(|| match kafka::read(&self.named("sink")) {
            sink if last(&sink) == due => Ok(sink),
            _ => Err(format!("the last results have not reached the sink: {}", self.status())),
        });
        audit(job, &kafka::read(&self.named("source")), &sink)
    }

    /// Requires a clean audit, in which the busiest sink partition changes lane this often (invariants 1 and 2).
    #[track_caller]
    pub fn require_clean(&mut self, lane_changes: usize) {
        let audit = self.audit();
        assert!(audit.is_clean(), "{audit}");
        assert_eq!(audit.lane_changes, lane_changes, "changes of lane in one sink partition");
    }
}

fn found(value: Value, wanted: impl FnOnce(&Value) -> bool) -> Result<Value, String> {
    if wanted(&value) { Ok(value) } else { Err(value.to_string()) }
}
