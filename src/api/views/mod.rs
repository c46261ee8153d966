//! What the API shows.

mod pipeline;
mod proposal;
mod replay;
mod skip;
mod switch;

pub use pipeline::{PipelineView, pipeline};
pub use proposal::proposal;
pub use replay::{ReplayView, replay};
use serde::Serialize;
pub use skip::{SkipView, skip};
pub use switch::{SwitchView, switch};

use crate::model::{Partition, Range};
use crate::switching::words::time as timestamp;

#[derive(Serialize)]
struct RangeView {
    topic: String,
    partition: Partition,
    from_offset: i64,
    to_offset: i64,
}

fn range(topic: &str, Range { partition, from, to }: Range) -> RangeView {
    RangeView { topic: topic.into(), partition, from_offset: from, to_offset: to }
}
