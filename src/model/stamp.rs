//! The stamp that each input carries into a lane.

use super::{Epoch, Partition, Sequence, SourceOffset};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub kind: StampKind,
    pub epoch: Epoch,
    /// The feeding run: the plan under which this copy was fed.
    pub run: Sequence,
    /// Which of the pipeline's sources the input came from.
    pub source: u8,
    pub partition: Partition,
    pub offset: SourceOffset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StampKind {
    /// A copy that only warms its lane. Its results never count.
    Shadow,
    Live,
    /// A live copy that a replay fed, perhaps out of the source's order.
    Replayed,
}

impl Stamp {
    /// Whether this copy's results count for the tenure of `epoch`.
    pub fn is_live(&self, epoch: Epoch) -> bool {
        self.kind != StampKind::Shadow && self.epoch == epoch
    }
}
