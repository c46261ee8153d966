//! Judges what the rig's topics hold.

use std::collections::HashSet;

use laneswitch::testing::{Audit, Load, Message, audit};
use serde_json::Value;

use super::Rig;
use crate::{eventually, kafka, until};

/// The inputs that end each audit: two for each key, so that one survives a job that filters.
const LAST_INPUTS: u64 = 128;

/// The id of an input, or of the input that a result came from.
pub fn id_of(message: &Message) -> u64 {
    serde_json::from_slice::<Value>(message.value.as_ref().unwrap()).unwrap()["id"].as_u64().unwrap()
}

pub fn lane_of(result: &Message) -> String {
    header(result, "laneswitch-lane")
}

fn header(message: &Message, name: &str) -> String {
    let (_, value) = message.headers.iter().find(|(found, _)| found == name).unwrap();
    String::from_utf8(value.clone().unwrap()).unwrap()
}

impl Rig {
    /// For each partition of a lane's input, the kind of each copy: `L`ive, `S`hadow or `R`eplayed.
    pub fn stamps(&self, lane: &str) -> Vec<Vec<char>> {
        let mut kinds = vec![Vec::new(); self.partitions as usize];
        for input in kafka::read(&self.named(&format!("{lane}.in"))) {
            kinds[input.partition as usize].extend(header(&input, "laneswitch-id").chars().nth(2));
        }
        kinds
    }

    /// The sink's results from this lane.
    pub fn results_of(&self, lane: &str) -> usize {
        kafka::read(&self.named("sink")).iter().filter(|result| lane_of(result) == lane).count()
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
        self.audits += 1;
        let ids = self.audits << 40..(self.audits << 40) + LAST_INPUTS;
        self.send(ids.clone());
        let job = &self.jobs["blue"];
        let last = |results: &[Message]| -> HashSet<_> {
            let values =
                results.iter().filter_map(|result| serde_json::from_slice::<Value>(result.value.as_ref()?).ok());
            let places = values.filter_map(|value| Some((value["id"].as_u64()?, value["copy"].as_u64()?)));
            places.filter(|(id, _)| ids.contains(id)).collect()
        };
        let due =
            last(&self.inputs(ids.clone()).iter().flat_map(|input| job.results(input, "", 1)).collect::<Vec<_>>());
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
