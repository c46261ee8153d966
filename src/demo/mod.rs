//! The parts of the demo, which the integration tests use too: a private Kafka, sample jobs, load, and an audit.

mod audit;
mod broker;
pub mod chart;
pub mod excerpt;
mod jars;
mod job;
mod load;
mod output;
mod private_kafka;
mod reference;
mod tap;
mod task;
mod work;

pub use audit::{Audit, Harmed, audit};
pub use broker::Broker;
pub use jars::Release;
pub use job::{Job, RunningJob};
pub use load::{Load, input};
pub use private_kafka::PrivateKafka;
pub use tap::{Arrival, Tap, read_all};
pub use work::{Clock, Work};
