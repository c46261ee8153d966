//! Records that were set aside.

use serde::Serialize;

use super::{RangeView, range, timestamp};
use crate::model::Skip;

#[derive(Serialize)]
pub struct SkipView {
    id: String,
    #[serde(flatten)]
    range: RangeView,
    actor: String,
    reason: Option<String>,
    requested_at: String,
}

pub fn skip(skip: &Skip) -> SkipView {
    let Skip { id, topic, range: offsets, actor, reason, requested_at, .. } = skip.clone();
    SkipView { id, range: range(&topic, offsets), actor, reason, requested_at: timestamp(requested_at) }
}
