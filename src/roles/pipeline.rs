//! One pipeline on one replica: what its roles share, and their threads.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::announcer::Announcer;
use super::control::Control;
use super::end_node::EndNode;
use super::job_watch::JobWatch;
use super::pre::Pre;
use super::{RoleError, coordinator, job_watch, worker};
use crate::config::{KafkaSettings, PipelineSettings};
use crate::kafka::Cluster;
use crate::model::{Delivery, Plan};
use crate::sync::{self, Stop, lock};
use crate::telemetry::Metrics;

/// What all of a replica's pipelines share.
#[derive(Clone)]
pub struct Shared {
    pub replica: String,
    pub kafka: KafkaSettings,
    pub cluster: Arc<Cluster>,
    pub control: Arc<Control>,
    pub metrics: Arc<Metrics>,
}

pub(super) struct Pipeline {
    pub name: String,
    pub delivery: Delivery,
    pub shared: Shared,
    pub announcer: Announcer,
    pub jobs: JobWatch,
    /// Whether this replica owns source partition 0, which makes it the coordinator. Two at once would do no harm.
    pub coordinating: AtomicBool,
    pub stop: Stop,
    settings: Mutex<Arc<PipelineSettings>>,
}

impl Pipeline {
    pub fn settings(&self) -> Arc<PipelineSettings> {
        lock(&self.settings).clone()
    }

    pub fn plan(&self) -> Result<Arc<Plan>, RoleError> {
        self.shared.control.board(&self.name).plan().cloned().ok_or(RoleError::NoPlan)
    }

    pub fn group(&self, role: &str) -> String {
        self.shared.kafka.group(&self.name, role)
    }
}

/// Dropping it commits what is open, hands the partitions over, and waits for the threads.
pub struct Running {
    pipeline: Arc<Pipeline>,
    threads: Vec<JoinHandle<()>>,
}

impl Running {
    pub fn start(shared: &Shared, settings: &PipelineSettings) -> Self {
        let pipeline = Arc::new(Pipeline {
            name: settings.name.clone(),
            delivery: settings.delivery,
            shared: shared.clone(),
            announcer: Announcer::new(shared.control.clone(), &settings.name, &shared.replica),
            jobs: JobWatch::default(),
            coordinating: AtomicBool::new(false),
            stop: Stop::default(),
            settings: Mutex::new(Arc::new(settings.clone())),
        });
        pipeline.announcer.update(|presence| presence.lanes = settings.definitions());
        let _span = tracing::error_span!("pipeline", name = settings.name).entered();
        let spawn = |name, role: fn(&Pipeline)| {
            let pipeline = pipeline.clone();
            sync::spawn(name, move || role(&pipeline))
        };
        let threads = vec![
            spawn("pre", worker::run::<Pre>),
            spawn("end-node", worker::run::<EndNode>),
            spawn("coordinator", coordinator::run),
            spawn("job-watch", job_watch::run),
        ];
        Running { pipeline, threads }
    }

    /// Says whether the running roles could take the new settings. If not, they must be started again.
    pub fn update(&self, settings: &PipelineSettings) -> bool {
        let fits = settings.delivery == self.pipeline.delivery;
        if fits {
            *lock(&self.pipeline.settings) = Arc::new(settings.clone());
            self.pipeline.announcer.update(|presence| presence.lanes = settings.definitions());
        }
        fits
    }

    /// Lets several pipelines wind down side by side, before each is dropped.
    pub fn begin_stop(&self) {
        self.pipeline.stop.raise();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.begin_stop();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
        self.pipeline.announcer.withdraw();
    }
}
