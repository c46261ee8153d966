//! Tells which of a lane's results are for inputs that the lane before it delivered, in an [`Overlap`].
//!
//! The set is fixed by the old lane's log and by where each partition stopped. What this gate passes is noted on the way.
//! The rest is read from that log: what earlier owners passed, and other replicas' partitions once they have stopped.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Epoch, LaneOffset, Overlap, Partition, Pass, Range, Stamp, StampKind};
use crate::switching::at;
use crate::switching::delivered::DeliveredSet;

#[derive(Debug)]
pub(super) struct Twins {
    /// The epochs of the two tenures.
    pub old: Epoch,
    pub new: Epoch,
    /// The old lane's output.
    pub topic: String,
    pub delivered: DeliveredSet,
    /// Other replicas' partitions, until it is known where they stopped.
    foreign: BTreeSet<Partition>,
    stopped: bool,
    local: bool,
}

impl Twins {
    /// `own` has the positions of the old lane in the gate's own partitions.
    pub fn new(old: &Pass, new: Epoch, overlap: &Overlap, sources: i32, own: &BTreeMap<Partition, LaneOffset>) -> Self {
        let (mut delivered, mut foreign) = (DeliveredSet::new(0..sources), BTreeSet::new());
        for (partition, from) in (0..).zip(&overlap.from) {
            if let Some(to) = own.get(&partition) {
                delivered.expect(overlap.epoch, [Range { partition, from: from.0, to: to.0 }]);
            } else {
                foreign.insert(partition);
            }
        }
        let topic = old.tenure.lane.output.clone();
        Twins { old: overlap.epoch, new, topic, delivered, foreign, stopped: false, local: false }
    }

    pub fn apply(&mut self, old: &Pass, overlap: &Overlap) {
        (self.stopped, self.local) = (old.stopped, overlap.local);
        let passed = |partition| {
            Some(Range { partition, from: at(&overlap.from, partition)?.0, to: at(&old.end, partition)?.0 })
        };
        if !old.end.is_empty() {
            self.delivered.expect(self.old, std::mem::take(&mut self.foreign).into_iter().filter_map(passed));
        }
    }

    /// The tenure of `epoch` has delivered this result, to the sink or as a dead letter.
    pub fn handle_delivery(&mut self, epoch: Epoch, stamp: &Stamp) {
        if epoch == self.old && stamp.is_live(epoch) {
            self.delivered.insert(stamp);
        }
    }

    /// Whether the old lane has delivered the input of this result of the new one. A replay is meant to repeat.
    pub fn has(&self, stamp: &Stamp) -> bool {
        stamp.kind == StampKind::Live && self.delivered.contains(stamp.partition, stamp.offset)
    }

    /// Whether [`Twins::has`] is final for the input with this stamp, or without one for every input.
    pub fn is_settled(&self, stamp: Option<&Stamp>) -> bool {
        self.stopped
            && match stamp.filter(|_| self.local) {
                Some(Stamp { partition, .. }) => {
                    !self.foreign.contains(partition) && !self.delivered.awaits(*partition)
                }
                None => self.foreign.is_empty() && self.delivered.is_whole(),
            }
    }
}
