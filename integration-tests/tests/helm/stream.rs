//! A pipeline's source, its two jobs and a load, for replicas that a pod runs.

use integration_tests::{kafka, lane_of, plain, until};
use laneswitch::testing::{Load, RunningJob, audit};
use serde_json::{Value, json};

const PARTITIONS: i32 = 2;

/// The source has the pipeline's name, and the sink is `NAME-scored`. A lane's group is `NAME.LANE.job`.
pub struct Stream {
    pub name: String,
    jobs: Vec<RunningJob>,
    load: Option<Load>,
}

impl Stream {
    pub fn new(name: &str) -> Self {
        kafka::create(name, PARTITIONS, &[]);
        Stream { name: name.into(), jobs: Vec::new(), load: None }
    }

    /// For the chart's `config`.
    pub fn config(&self) -> Value {
        let name = &self.name;
        let lanes: Value = ["blue", "green"]
            .into_iter()
            .map(|lane| (lane, json!({ "group": format!("{name}.{lane}.job") })))
            .collect();
        json!({
            "kafka": { "brokers": kafka::address(), "prefix": name },
            "pipelines": { name: { "source": name, "sink": self.sink(), "initial_lane": "blue", "lanes": lanes } },
        })
    }

    /// Returns once results flow. A replica must have made the lanes' topics.
    pub fn start(&mut self) {
        let job =
            |lane| plain().start(kafka::connection(), lane, &format!("{}.{lane}", self.name), PARTITIONS).unwrap();
        self.jobs = ["blue", "green"].map(job).into();
        self.load = Some(Load::start(kafka::connection(), &self.name, PARTITIONS, 200).unwrap());
        self.await_results_of("blue");
    }

    /// Requires that the sink has every result once and in order, first from blue and then from green.
    pub fn require_one_clean_switch(&mut self) {
        self.await_results_of("green");
        self.load.take().unwrap().finish().unwrap();
        let source = kafka::read(&self.name);
        let audit = audit(&plain(), &source, &kafka::await_records(&self.sink(), source.len()));
        assert!(audit.is_clean() && audit.lane_changes == 1, "{audit}");
    }

    fn sink(&self) -> String {
        format!("{}-scored", self.name)
    }

    fn await_results_of(&self, lane: &str) {
        let delivers = || kafka::read(&self.sink()).iter().any(|result| lane_of(result) == lane);
        until(&format!("{lane} delivers nothing"), delivers);
    }
}
