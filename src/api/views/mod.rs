//! What the API shows.

mod pipeline;
mod proposal;
mod replay;
mod switch;

use std::time::UNIX_EPOCH;

pub use pipeline::{PipelineView, pipeline};
pub use proposal::proposal;
pub use replay::{ReplayView, replay};
use serde::Serialize;
pub use switch::{SwitchView, switch};

use crate::model::{Partition, Range, Time};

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

fn timestamp(time: Time) -> String {
    // Later dates have no RFC 3339 form.
    let date = time.min(Time(253_402_300_799_000)).since(Time(0));
    humantime::format_rfc3339_millis(UNIX_EPOCH + date).to_string()
}
