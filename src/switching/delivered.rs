//! The delivered set: the inputs that have a result in a stretch of a lane's output.
//!
//! The stretch is fixed log content, so any replica can build the set again after a crash. As a compressed bitmap it
//! takes two bytes for an input at most.

use std::collections::BTreeMap;

use roaring::RoaringTreemap;

use crate::model::{Epoch, Partition, Range, SourceOffset, Stamp};

#[derive(Debug, Default)]
pub struct DeliveredSet {
    epoch: Epoch,
    /// What has yet to be read of each output partition.
    unread: BTreeMap<Partition, Range>,
    inputs: BTreeMap<Partition, RoaringTreemap>,
}

impl DeliveredSet {
    /// It keeps only the inputs of these source partitions. Their results may be in any output partition.
    pub fn new(partitions: impl IntoIterator<Item = Partition>) -> Self {
        let inputs = partitions.into_iter().map(|partition| (partition, RoaringTreemap::new())).collect();
        DeliveredSet { inputs, ..DeliveredSet::default() }
    }

    /// It is not whole until these ranges have been read for their live stamps of `epoch`. Any that are still unread
    /// must be other partitions of the same output, with the same epoch.
    pub fn expect(&mut self, epoch: Epoch, ranges: impl IntoIterator<Item = Range>) {
        self.epoch = epoch;
        self.unread.extend(ranges.into_iter().filter(|range| range.from < range.to).map(|r| (r.partition, r)));
    }

    /// The output partitions that have yet to be read, and where to go on from.
    pub fn readings(&self) -> BTreeMap<Partition, i64> {
        self.unread.iter().map(|(&partition, range)| (partition, range.from)).collect()
    }

    pub fn awaits(&self, partition: Partition) -> bool {
        self.unread.contains_key(&partition)
    }

    pub fn is_whole(&self) -> bool {
        self.unread.is_empty()
    }

    /// Says whether the partition has now been read to its end, as does [`DeliveredSet::handle_end`].
    pub fn handle_result(&mut self, partition: Partition, offset: i64, stamp: Option<Stamp>) -> bool {
        let within = self.unread.get(&partition).is_some_and(|range| offset < range.to);
        if let Some(stamp) = stamp.filter(|stamp| within && stamp.is_live(self.epoch)) {
            self.insert(&stamp);
        }
        self.handle_end(partition, offset + 1)
    }

    /// The partition has no more results below `offset`.
    pub fn handle_end(&mut self, partition: Partition, offset: i64) -> bool {
        match self.unread.get_mut(&partition) {
            Some(range) if offset < range.to => range.from = offset.max(range.from),
            _ => _ = self.unread.remove(&partition),
        }
        !self.awaits(partition)
    }

    pub fn insert(&mut self, stamp: &Stamp) {
        if let Some(inputs) = self.inputs.get_mut(&stamp.partition) {
            inputs.insert(stamp.offset.0.cast_unsigned());
        }
    }

    pub fn contains(&self, partition: Partition, offset: SourceOffset) -> bool {
        self.inputs.get(&partition).is_some_and(|inputs| inputs.contains(offset.0.cast_unsigned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::StampKind;
    use crate::switching::samples::stamp;

    #[test]
    fn it_holds_the_live_stamps_of_its_epoch_below_the_end_from_any_output_partition() {
        let ranges = [0, 1].map(|partition| Range { partition, from: 10, to: 14 });
        let mut set = DeliveredSet::new([0]);
        set.expect(Epoch(2), ranges);
        assert!(!set.handle_result(0, 10, Some(stamp(StampKind::Live, 2, 1))));
        assert!(!set.handle_result(1, 10, Some(stamp(StampKind::Replayed, 2, 5))));
        assert!(!set.handle_result(0, 11, Some(stamp(StampKind::Shadow, 2, 2))));
        assert!(!set.handle_result(0, 12, Some(stamp(StampKind::Live, 1, 3))));
        assert!(set.handle_result(0, 14, Some(stamp(StampKind::Live, 2, 4))) && !set.is_whole());
        assert!(set.handle_end(1, 14) && set.is_whole());
        assert_eq!((0..9).filter(|&offset| set.contains(0, SourceOffset(offset))).collect::<Vec<_>>(), [1, 5]);
    }
}
