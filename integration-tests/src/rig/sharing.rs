//! Starts replicas that differ from the others, and finds out how they share the work.

use std::path::PathBuf;
use std::time::Duration;

use laneswitch::testing::Consumer;
use serde_json::{Value, json};

use super::Rig;
use crate::proxy::Proxy;
use crate::{Replica, eventually, kafka, until};

impl Rig {
    /// Gives the path of the replica's own file, once it is ready.
    pub fn add_replica_with(&mut self, file: &Value) -> PathBuf {
        let path = self.folder.path().join(format!("{}.yaml", kafka::unique()));
        std::fs::write(&path, file.to_string()).unwrap();
        let replica = Replica::start(&path);
        replica.await_readiness(200);
        self.replicas.push(replica);
        path
    }

    pub fn add_replica_behind(&mut self, proxy: &Proxy) {
        let mut file = self.file.clone();
        file["kafka"]["brokers"] = json!(proxy.address());
        self.add_replica_with(&file);
    }

    /// Waits until each partition has one owner, and each replica a share of both roles. Gives the coordinator's place.
    #[track_caller]
    pub fn await_sharing(&self) -> usize {
        let owner_of_first = |role| {
            let shares: Vec<_> = self.replicas.iter().map(|replica| replica.partitions(role)).collect();
            let mut owned = shares.concat();
            owned.sort();
            let shared = owned.into_iter().eq(0..self.partitions) && shares.iter().all(|share| !share.is_empty());
            let owner = shares.iter().position(|share| share.contains(&0));
            owner.filter(|_| shared).ok_or(format!("the replicas' shares of {role} are {shares:?}"))
        };
        eventually(|| owner_of_first("end").and(owner_of_first("pre")))
    }

    /// Waits until every sink partition has committed a result that was written after this call.
    #[track_caller]
    pub fn await_flow(&self) {
        let sink = self.named("sink");
        let mut ends: Vec<_> = kafka::ends(&sink).into_iter().map(Some).collect();
        let mut consumer = Consumer::new(kafka::connection(), "flow", &sink, self.partitions).unwrap();
        until("a sink partition gets no results", || {
            while let Some(result) = consumer.poll(Duration::ZERO) {
                ends[result.partition as usize].take_if(|end| result.offset >= *end);
            }
            ends.iter().all(Option::is_none)
        });
    }
}

impl Replica {
    /// The partitions that it last took over in the role `pre` or `end`.
    pub fn partitions(&self, role: &str) -> Vec<i32> {
        let log = self.log();
        let lines = log.lines().rev().filter(|line| line.contains("took over"));
        let last = lines.filter_map(|line| serde_json::from_str::<Value>(line).ok()).find(|line| line["role"] == role);
        last.map(|line| serde_json::from_str(line["partitions"].as_str().unwrap()).unwrap()).unwrap_or_default()
    }

    #[track_caller]
    pub fn await_readiness(&self, status: u16) {
        eventually(|| match self.get("/readyz") {
            reply if reply.status == status => Ok(()),
            reply => Err(format!("/readyz gives {reply:?}")),
        });
    }
}
