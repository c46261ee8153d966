//! Records that an operator has set aside. No lane is fed them, and the sink does not get them.

use serde::{Deserialize, Serialize};

use super::{Epoch, Partition, Range, Time};

/// They are part of the plan, which must fit in one Kafka record.
pub const MAX_SKIPS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skip {
    pub id: String,
    /// The source, or a lane's output.
    pub topic: String,
    pub range: Range,
    /// The latest epoch at the time. An output's offsets may mean other records in a later tenure.
    pub epoch: Epoch,
    pub actor: String,
    pub reason: Option<String>,
    pub requested_at: Time,
}

#[derive(Clone, Debug)]
pub struct SkipRequest {
    /// `None` is the source.
    pub topic: Option<String>,
    pub range: Range,
    pub actor: String,
    pub reason: Option<String>,
}

/// One topic's skipped offsets, in ranges that are in order and do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skipped(Vec<Range>);

impl Skipped {
    /// Those that hold for a tenure of `epoch`. The source's hold for all, and take the default.
    pub fn of(skips: &[Skip], topic: &str, epoch: Epoch) -> Self {
        let holding = skips.iter().filter(|skip| skip.topic == topic && epoch <= skip.epoch);
        let mut ranges: Vec<_> = holding.map(|skip| skip.range).collect();
        ranges.sort_by_key(|range| (range.partition, range.from));
        ranges.dedup_by(|later, earlier| {
            let touch = earlier.partition == later.partition && later.from <= earlier.to;
            earlier.to = if touch { earlier.to.max(later.to) } else { earlier.to };
            touch
        });
        Skipped(ranges)
    }

    /// The next offset that is not skipped, if this one is.
    pub fn beyond(&self, partition: Partition, offset: i64) -> Option<i64> {
        let begun = self.0.partition_point(|range| (range.partition, range.from) <= (partition, offset));
        self.0[..begun].last().filter(|range| range.partition == partition && offset < range.to).map(|range| range.to)
    }
}
