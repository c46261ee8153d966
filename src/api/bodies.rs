//! What requests hold. The comments on these types are their description in `/openapi.json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::object::Object;
use super::views::names;
use crate::model::{Hazard, SourceOffset};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = SwitchRequest, examples(json!({ "to": "green", "warmup": "3s", "reason": "release 2.4.1" })))]
pub struct SwitchBody {
    /// The lane that should serve. Naming the one that serves succeeds and changes nothing.
    pub to: String,
    #[schema(value_type = Option<names::VariantChoice>)]
    pub variant: Option<String>,
    /// The least time to warm up for, such as `30s`, up to 30 days. Only for a variant with a W.
    pub warmup: Option<String>,
    /// How long after the cut the new lane's results start, up to 30 days. Only for a variant with a Y.
    pub delay: Option<String>,
    /// The longest wait without progress, from `100ms` to 30 days. By default `5m`.
    pub timeout: Option<String>,
    /// The hazards that may happen.
    #[schema(value_type = Option<Vec<names::Hazard>>)]
    pub accept: Option<Vec<Hazard>>,
    /// They take the place of the pipeline's, so `{}` lifts those.
    #[schema(value_type = Option<LimitsBody>)]
    pub limits: Option<Object<LimitsBody>>,
    /// What `auto` should make least, after it has preferred fewer hazards and a trial of the new lane.
    #[schema(value_type = Option<names::Quality>)]
    pub minimize: Option<String>,
    /// Refuse unless this lane is the active one.
    pub if_active: Option<String>,
    /// Replace a switch that is stuck.
    pub supersede: Option<bool>,
    /// For the history, in up to 1,000 bytes.
    #[schema(max_length = 1000)]
    pub reason: Option<String>,
}

/// The most that the top of each predicted range may be, up to 30 days.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = r#"whole milliseconds by name, as in {"gap_ms": 200}, or {} for no limits"#)]
#[schema(as = Limits)]
pub struct LimitsBody {
    #[schema(value_type = Option<i64>, minimum = 0)]
    pub gap_ms: Option<Value>,
    #[schema(value_type = Option<i64>, minimum = 0)]
    pub switching_ms: Option<Value>,
    #[schema(value_type = Option<i64>, minimum = 0)]
    pub disturbance_ms: Option<Value>,
}

/// Either a `switch`, or `partition`, `from_offset` and `to_offset`. An incident can be sent as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ReplayRequest)]
#[schema(examples(json!({ "partition": 0, "from_offset": 0, "to_offset": 5, "accept": ["duplicates"] })))]
pub struct ReplayBody {
    /// The id of a switch, to replay all that it may have lost.
    pub switch: Option<String>,
    /// The source.
    pub topic: Option<String>,
    pub partition: Option<i32>,
    pub from_offset: Option<i64>,
    /// Excluded.
    pub to_offset: Option<i64>,
    #[schema(value_type = Option<Vec<names::Hazard>>)]
    pub accept: Option<Vec<Hazard>>,
    #[schema(max_length = 1000)]
    pub reason: Option<String>,
    /// Ignored.
    #[serde(rename = "hazard")]
    #[schema(value_type = Option<names::Hazard>)]
    _hazard: Option<Hazard>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ShadowRequest, examples(json!({ "lane": "green", "ignore": ["/processed_at"] })))]
pub struct ShadowBody {
    /// The candidate, which must be idle.
    pub lane: String,
    /// Up to 64 JSON pointers to fields that may differ. `*` is any one step.
    #[schema(max_items = 64)]
    pub ignore: Option<Vec<String>>,
    /// How far two numbers may lie apart. By default 0.
    #[schema(minimum = 0)]
    pub tolerance: Option<f64>,
    /// With fewer results compared, the verdict is `inconclusive`. By default 1,000.
    #[schema(minimum = 1)]
    pub min_compared: Option<i64>,
    /// The part of those compared that may be different, missing or extra. By default 0.
    #[schema(minimum = 0, maximum = 1)]
    pub max_fault_ratio: Option<f64>,
}

/// Either one `offset`, or `from_offset` and `to_offset`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = SkipRequest, examples(json!({ "partition": 0, "offset": 1 })))]
pub struct SkipBody {
    /// The source by default, or a lane's output.
    pub topic: Option<String>,
    pub partition: i32,
    pub offset: Option<i64>,
    pub from_offset: Option<i64>,
    /// Excluded.
    pub to_offset: Option<i64>,
    #[schema(max_length = 1000)]
    pub reason: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ResetRequest)]
pub struct ResetBody {
    /// Without it, the job starts with empty state.
    pub state_at: Option<Offsets>,
}

/// For every partition of the source, the next offset that a job's state lacks: in order, or by partition number.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "a list of offsets, or an object from partition numbers to offsets")]
pub enum Offsets {
    #[schema(value_type = Vec<i64>)]
    Listed(Vec<SourceOffset>),
    #[schema(value_type = BTreeMap<String, i64>)]
    Named(BTreeMap<String, SourceOffset>),
}
