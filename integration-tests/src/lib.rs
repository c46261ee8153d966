//! The rig for tests and benchmarks: a private Apache Kafka, sample jobs, and the real `laneswitch` binary.
//!
//! Everything here panics on failure, since that is how a test fails.

pub mod bare;
pub mod binary;
pub mod kafka;
pub mod measure;
pub mod registry;
mod replica;
mod rig;
mod wait;

pub use laneswitch::testing::{Audit, Harmed, Job, Message};
pub use replica::{Replica, Reply};
pub use rig::{Rig, id_of, lane_of, plain, stamped};
pub use rustix::process::Signal;
pub use wait::{eventually, until};
