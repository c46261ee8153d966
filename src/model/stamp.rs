//! The stamp that each input carries into a lane.

use super::{Epoch, Partition, Sequence, SourceOffset};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Whether this copy's results count. A shadow copy only warms its lane.
    pub live: bool,
    pub epoch: Epoch,
    /// The feeding run: the plan under which this copy was fed.
    pub run: Sequence,
    /// Which of the pipeline's sources the input came from.
    pub source: u8,
    pub partition: Partition,
    pub offset: SourceOffset,
}
