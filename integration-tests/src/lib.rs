//! The rig for tests and benchmarks: a private Apache Kafka, sample jobs, and the real `laneswitch` binary.
//!
//! Everything here panics on failure, since that is how a test fails.

pub mod binary;
pub mod kafka;
mod replica;
mod rig;
mod wait;

pub use laneswitch::testing::{Audit, Job, Message};
pub use replica::{Replica, Reply};
pub use rig::{Rig, plain, stamped};
pub use rustix::process::Signal;
pub use wait::{eventually, until};
