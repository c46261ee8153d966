//! How many commits each partition of a role is known to have made. Kafka's offsets can never rightly show fewer.

use std::collections::BTreeMap;

use crate::model::Partition;

/// It only rises, and so outlasts the acknowledgements that it was taken from.
#[derive(Clone, Debug, Default)]
pub struct Acknowledged(BTreeMap<Partition, i64>);

impl Acknowledged {
    /// Takes in each of these counts that is for one of the first `partitions`.
    pub(super) fn raise(&mut self, partitions: i32, counts: impl IntoIterator<Item = (Partition, i64)>) {
        for (partition, commits) in counts.into_iter().filter(|(partition, _)| (0..partitions).contains(partition)) {
            let most = self.0.entry(partition).or_default();
            *most = commits.max(*most);
        }
    }

    /// Whether a state that counts this many commits is older than one that was committed. It must have been read from
    /// Kafka after this was taken from the board.
    pub fn is_beyond(&self, partition: Partition, commits: i64) -> bool {
        self.0.get(&partition).is_some_and(|&most| most > commits)
    }
}
