//! The delivered set: the inputs that have a result in a stretch of a lane's output.
//!
//! The stretch is fixed log content, so any replica can build the set again after a crash. As a compressed bitmap it
//! takes two bytes for an input at most.

use std::collections::BTreeMap;

use roaring::RoaringTreemap;

use crate::model::{Epoch, Partition, SourceOffset, Stamp, Stretch};

#[derive(Debug, Default)]
pub struct DeliveredSet {
    epoch: Epoch,
    /// The output partitions that have yet to be read, and where each ends.
    unread: BTreeMap<Partition, i64>,
    inputs: BTreeMap<Partition, RoaringTreemap>,
}

impl DeliveredSet {
    /// It keeps only the inputs of these source partitions. Their results may be in any output partition.
    pub fn new(stretch: &Stretch, partitions: impl IntoIterator<Item = Partition>) -> Self {
        DeliveredSet {
            epoch: stretch.epoch,
            unread: stretch.ranges.iter().map(|range| (range.partition, range.to)).collect(),
            inputs: partitions.into_iter().map(|partition| (partition, RoaringTreemap::new())).collect(),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.unread.is_empty()
    }

    /// Says whether the partition has now been read to its end, as does [`DeliveredSet::handle_end`].
    pub fn handle_result(&mut self, partition: Partition, offset: i64, stamp: Option<Stamp>) -> bool {
        let within = self.unread.get(&partition).is_some_and(|&end| offset < end);
        if let Some(stamp) = stamp.filter(|stamp| within && stamp.is_live(self.epoch))
            && let Some(inputs) = self.inputs.get_mut(&stamp.partition)
        {
            inputs.insert(stamp.offset.0.cast_unsigned());
        }
        self.handle_end(partition, offset + 1)
    }

    /// The partition has no more results below `offset`.
    pub fn handle_end(&mut self, partition: Partition, offset: i64) -> bool {
        let done = self.unread.get(&partition).is_none_or(|&end| offset >= end);
        if done {
            self.unread.remove(&partition);
        }
        done
    }

    pub fn contains(&self, partition: Partition, offset: SourceOffset) -> bool {
        self.inputs.get(&partition).is_some_and(|inputs| inputs.contains(offset.0.cast_unsigned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Range, StampKind};
    use crate::switching::samples::stamp;

    #[test]
    fn it_holds_the_live_stamps_of_its_epoch_below_the_end_from_any_output_partition() {
        let ranges = [0, 1].map(|partition| Range { partition, from: 10, to: 14 }).to_vec();
        let mut set = DeliveredSet::new(&Stretch { topic: "blue.out".into(), epoch: Epoch(2), ranges }, [0]);
        assert!(!set.handle_result(0, 10, Some(stamp(StampKind::Live, 2, 1))));
        assert!(!set.handle_result(1, 10, Some(stamp(StampKind::Replayed, 2, 5))));
        assert!(!set.handle_result(0, 11, Some(stamp(StampKind::Shadow, 2, 2))));
        assert!(!set.handle_result(0, 12, Some(stamp(StampKind::Live, 1, 3))));
        assert!(set.handle_result(0, 14, Some(stamp(StampKind::Live, 2, 4))) && !set.is_whole());
        assert!(set.handle_end(1, 14) && set.is_whole());
        assert_eq!((0..9).filter(|&offset| set.contains(0, SourceOffset(offset))).collect::<Vec<_>>(), [1, 5]);
    }
}
