//! Replicas, connections and brokers that fail under the real binary (invariants 1, 6 and 9).
//!
//! Most of these tests wait out a timeout, so all but one of each kind are ignored unless `--include-ignored` is given.

mod cluster;
mod commits;
mod connections;
mod offsets;
mod outage;
mod stages;

use std::time::Duration;

use integration_tests::{Job, Rig, stamped};
use serde_json::json;

/// Two stamped lanes, with nothing started. A transaction is open nearly all the time, and one that is left open
/// outlasts any test unless laneswitch aborts it.
fn rig(partitions: i32) -> Rig {
    let job = Job { commit_interval: Duration::from_millis(100), ..stamped() };
    let mut rig = Rig::new(partitions, job.clone(), job);
    rig.pipeline()["commit_interval"] = json!("100ms");
    // That session is the shortest that a broker allows by default.
    rig.file["kafka"]["properties"] = json!({ "transaction.timeout.ms": "600000", "session.timeout.ms": "6000" });
    rig
}

/// Starts the jobs and a load, and returns once every replica has its share and results flow.
#[track_caller]
fn start_stream(rig: &mut Rig) {
    rig.start_jobs();
    rig.start_load(rig.partitions, 100);
    rig.await_sharing();
    rig.await_flow();
}

/// The same with this many replicas.
#[track_caller]
fn start(rig: &mut Rig, replicas: usize) {
    (0..replicas).for_each(|_| rig.add_replica());
    start_stream(rig);
}

/// Gives the id of a switch to green that stays in its warm-up until green's job is started.
#[track_caller]
fn hold_in_warm_up(rig: &mut Rig) -> String {
    rig.stop_job("green");
    let id = rig.request(json!({ "to": "green", "variant": "WDY" }));
    rig.await_reason(&id, "green has yet to show that it keeps up");
    id
}
