//! Makes the cluster ready for a replica and its pipelines: the topics, and each pipeline's first plan.

use std::sync::Arc;

use super::Replica;
use super::preflight::{self, Findings};
use crate::config::{PipelineSettings, Problem, Settings, StartFrom};
use crate::kafka::{Cluster, KafkaError, Watermark};
use crate::model::{LaneOffset, Plan, SourceOffset, bundle};
use crate::registry::Registry;
use crate::roles::control::{Control, ControlError};
use crate::roles::{Answers, PRE, Shared};
use crate::switching::identity;

pub enum Setback {
    /// The file contradicts what a pipeline is doing.
    Contradicts(Vec<Problem>),
    /// The cluster does not fit the file.
    Unfit(Vec<Problem>),
    /// Kafka did not do as asked, and may next time.
    Failed(String),
}

impl From<KafkaError> for Setback {
    fn from(error: KafkaError) -> Self {
        Setback::Failed(error.to_string())
    }
}

impl From<ControlError> for Setback {
    fn from(error: ControlError) -> Self {
        Setback::Failed(error.to_string())
    }
}

impl Setback {
    pub fn details(&self) -> Vec<String> {
        match self {
            Setback::Contradicts(problems) | Setback::Unfit(problems) => {
                problems.iter().map(Problem::to_string).collect()
            }
            Setback::Failed(why) => vec![why.clone()],
        }
    }
}

pub fn connect(replica: &Replica, Settings { kafka, registry, pipelines, .. }: &Settings) -> Result<Shared, Setback> {
    let cluster = Arc::new(Cluster::connect(&kafka.connection)?);
    if let Some(pipeline) = pipelines.keys().next() {
        cluster.seek_coordinator(&kafka.group(pipeline, PRE))?;
    }
    create(&cluster, &fit(preflight::control_topic(&cluster, kafka)?).inspect(warn)?)?;
    let control = Arc::new(Control::follow(cluster.clone(), kafka)?);
    let (metrics, registry) =
        (replica.metrics.clone(), registry.as_ref().map(|settings| Arc::new(Registry::new(settings))));
    Ok(Shared { replica: replica.id.clone(), kafka: kafka.clone(), cluster, control, metrics, registry })
}

/// Checks a pipeline's settings, and changes nothing.
pub fn examine(shared: &Shared, settings: &PipelineSettings) -> Result<Findings, Setback> {
    loop {
        shared.control.catch_up()?;
        let board = shared.control.board(&settings.name);
        if let Some(why) = board.unreadable() {
            return Err(Setback::Failed(why));
        }
        let plan = board.plan().map(|plan| &**plan);
        let contradictions = plan.map(|plan| preflight::contradictions(settings, plan)).unwrap_or_default();
        if !contradictions.is_empty() {
            return Err(Setback::Contradicts(contradictions));
        }
        let findings = preflight::pipeline(&shared.cluster, &shared.kafka, settings, plan)?;
        // Another replica may have started the pipeline meanwhile, and its offsets would look like orphans.
        shared.control.catch_up()?;
        if plan.is_some() || shared.control.board(&settings.name).plan().is_none() {
            return fit(findings);
        }
    }
}

/// Creates what [`examine`] found missing, and publishes the first plan unless there is one or it waits for an attach.
pub fn prepare(shared: &Shared, settings: &PipelineSettings, findings: &Findings) -> Result<(), Setback> {
    create(&shared.cluster, findings)?;
    let due = settings.start_from != StartFrom::Manual && shared.control.board(&settings.name).plan().is_none();
    if due && !begin(shared, settings, Vec::new())? {
        examine(shared, settings)?;
    }
    Ok(())
}

/// Proposes a pipeline's first plan, and says whether that has won.
pub fn begin(shared: &Shared, settings: &PipelineSettings, attached_at: Vec<SourceOffset>) -> Result<bool, Setback> {
    let Shared { cluster, control, .. } = shared;
    let Some(initial) = settings.lane(&settings.initial_lane) else { return Ok(false) };
    let sources = cluster.partitions(&settings.source)?;
    let origins = preflight::origins(cluster, settings, sources)?;
    let origins = origins.map_err(|problem| Setback::Unfit(vec![problem]))?;
    // Nothing has been fed yet, so whatever the lane's output holds is not ours (invariant 4).
    let ends = |topic, count| {
        cluster.watermarks(topic, count, Watermark::End).map(|e| e.into_iter().map(LaneOffset).collect())
    };
    let sinks = cluster.counts(&settings.sink)?;
    let marks = [ends(&initial.lane.input, sources)?, ends(&initial.lane.output, bundle::extent(&sinks))?];
    let mut plan = Plan::first(&settings.source, origins, &settings.sink, initial.lane.clone(), marks);
    (plan.source.tables, plan.sink.absent) = (preflight::tables(cluster, &settings.source)?, bundle::absent(&sinks));
    plan.source.loads_tables = matches!(settings.start_from, StartFrom::Earliest | StartFrom::Latest);
    if !attached_at.is_empty() {
        plan.attach_at(&attached_at);
    }
    let plan = Answers::new(shared).settle(|facts| identity::first(&plan, facts)).map_err(Setback::Failed)?;
    let won = control.propose(&settings.name, &plan)?;
    if won {
        tracing::info!(pipeline = settings.name, lane = settings.initial_lane, "started for the first time");
    }
    Ok(won)
}

fn fit(findings: Findings) -> Result<Findings, Setback> {
    if findings.errors.is_empty() { Ok(findings) } else { Err(Setback::Unfit(findings.errors)) }
}

pub fn warn(findings: &Findings) {
    findings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
}

fn create(cluster: &Cluster, findings: &Findings) -> Result<(), KafkaError> {
    findings.missing.iter().try_for_each(|spec| {
        cluster.create(spec).inspect(|()| tracing::info!(topic = spec.name, partitions = spec.partitions, "created"))
    })
}
