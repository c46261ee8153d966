//! Records that were set aside.

use serde::Serialize;
use utoipa::ToSchema;

use super::{RangeView, Timestamp, range, timestamp};
use crate::model::Skip;

/// Records that are set aside.
#[derive(Serialize, ToSchema)]
#[schema(as = Skip)]
pub struct SkipView {
    id: String,
    #[serde(flatten)]
    range: RangeView,
    actor: String,
    #[schema(required)]
    reason: Option<String>,
    requested_at: Timestamp,
}

pub fn skip(skip: &Skip) -> SkipView {
    let Skip { id, topic, range: offsets, actor, reason, requested_at, .. } = skip.clone();
    SkipView { id, range: range(&topic, offsets), actor, reason, requested_at: timestamp(requested_at) }
}
