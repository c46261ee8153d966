//! How many commits each partition is known to have made. Kafka's offsets can never rightly show fewer.

use serde::{Deserialize, Serialize};

use super::{Partition, Plan, Presence};

/// For each role, the most that any replica has acknowledged. It outlasts the presences that it was taken from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acknowledged {
    pub feeds: Vec<i64>,
    pub gates: Vec<i64>,
}

impl Acknowledged {
    pub fn take_in(&mut self, plan: &Plan, Presence { feeds, gates, .. }: &Presence) {
        raise(&mut self.feeds, plan.source_partitions(), feeds.iter().map(|ack| (ack.partition, ack.commits)));
        raise(&mut self.gates, plan.sink_partitions(), gates.iter().map(|ack| (ack.partition, ack.commits)));
    }

    pub fn merge(&mut self, Acknowledged { feeds, gates }: Acknowledged) {
        raise(&mut self.feeds, feeds.len() as i32, (0..).zip(feeds));
        raise(&mut self.gates, gates.len() as i32, (0..).zip(gates));
    }
}

fn raise(known: &mut Vec<i64>, partitions: i32, counts: impl Iterator<Item = (Partition, i64)>) {
    known.resize(known.len().max(partitions as usize), 0);
    for (partition, commits) in counts {
        if let Some(most) = known.get_mut(partition as usize) {
            *most = commits.max(*most);
        }
    }
}
