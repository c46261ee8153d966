//! The settings, once checked.

use std::collections::BTreeMap;
use std::time::Duration;

use super::autopilot::Economy;
use super::http::HttpSettings;
use super::release::{GateSettings, WebhookSettings};
use crate::autopilot;
use crate::kafka::Connection;
use crate::model::{Delivery, Lane, Limits, Time};
use crate::registry::RegistrySettings;
use crate::switching::planner::Policy;

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub kafka: KafkaSettings,
    pub http: HttpSettings,
    pub registry: Option<RegistrySettings>,
    pub pipelines: BTreeMap<String, PipelineSettings>,
}

#[derive(Clone, PartialEq)]
pub struct KafkaSettings {
    pub connection: Connection,
    pub prefix: String,
    pub create_topics: bool,
    pub replication_factor: Option<i32>,
    /// For the lane and sink topics that we create.
    pub topic_config: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PipelineSettings {
    pub name: String,
    /// Each is a [`crate::model::bundle`].
    pub source: String,
    pub sink: String,
    /// Whether another pipeline of the file writes to one of its sinks.
    pub shares_sink: bool,
    pub initial_lane: String,
    pub start_from: StartFrom,
    pub delivery: Delivery,
    /// `None` adapts to the load.
    pub commit_interval: Option<Duration>,
    /// The topic for records that Kafka refuses, or whose window end cannot be read. `None` has them stop the stream.
    pub dead_letters: Option<String>,
    pub limits: Limits,
    pub gates: GateSettings,
    pub webhooks: Vec<WebhookSettings>,
    pub lanes: Vec<LaneSettings>,
    pub autopilot: Option<autopilot::Settings>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LaneSettings {
    pub lane: Lane,
    pub max_in_flight: i64,
    /// How far apart in event time a replay may let the job's partitions get.
    pub max_skew: Option<Duration>,
    /// How long it is fed after a switch away from it.
    pub keep_warm: Duration,
    pub economy: Economy,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StartFrom {
    Earliest,
    Latest,
    Group(String),
    /// It waits for an attach.
    Manual,
}

impl Settings {
    /// Whether the clients made for one can serve the other.
    pub fn connects_as(&self, other: &Settings) -> bool {
        self.kafka == other.kafka && self.registry == other.registry
    }
}

impl KafkaSettings {
    pub fn control_topic(&self) -> String {
        format!("{}.control", self.prefix)
    }

    /// The group of one role. A pipeline's name has no dot, so no two pipelines can share one.
    pub fn group(&self, pipeline: &str, role: &str) -> String {
        format!("{}.{pipeline}.{role}", self.prefix)
    }
}

impl LaneSettings {
    pub const DEFAULT_MAX_IN_FLIGHT: i64 = 1_000_000;
}

impl PipelineSettings {
    pub fn lane(&self, name: &str) -> Option<&LaneSettings> {
        self.lanes.iter().find(|settings| settings.lane.name == name)
    }

    /// The lanes that have the group of `lane`. Only those with earlier names count, so that a pair is found once.
    pub(super) fn group_rivals<'a>(&'a self, lane: &'a Lane) -> impl Iterator<Item = &'a Lane> {
        self.lanes.iter().map(|own| &own.lane).filter(|other| other.group == lane.group && other.name < lane.name)
    }

    pub fn definitions(&self) -> Vec<Lane> {
        self.lanes.iter().map(|settings| settings.lane.clone()).collect()
    }

    pub fn policy(&self) -> Policy {
        let paced = self.lanes.iter().filter(|own| own.max_skew.is_some()).map(|own| own.lane.name.clone());
        let warm = self.lanes.iter().filter(|own| !own.keep_warm.is_zero());
        let keep_warm = warm.map(|own| (own.lane.name.clone(), Time::millis(own.keep_warm))).collect();
        Policy {
            limits: self.limits,
            gates: self.gates.usual,
            paced: paced.collect(),
            keep_warm,
            shares_sink: self.shares_sink,
            piloted: self.autopilot.is_some(),
        }
    }

    /// The full name of one of its keys.
    pub fn key(&self, key: &str) -> String {
        format!("pipelines.{}.{key}", self.name)
    }
}
