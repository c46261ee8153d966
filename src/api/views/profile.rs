//! What has been learnt of a pipeline and its lanes.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{Capacity, Profile, Profiles, Samples};

/// What predictions know of the pipeline as a whole. Rates are in source offsets a second.
#[derive(Serialize, ToSchema)]
#[schema(as = PipelineProfile)]
pub struct PipelineProfileView {
    /// Over the last 5 s.
    input_rate: f64,
    /// From writing a control record until it is read.
    #[schema(required)]
    signal_ms: Option<f64>,
    /// One of laneswitch's own commits.
    #[schema(required)]
    commit_ms: Option<f64>,
}

/// What predictions know of a lane's job.
#[derive(Serialize, ToSchema)]
#[schema(as = LaneProfile)]
pub struct LaneProfileView {
    commit_interval_ms: Span,
    /// From its first input after a rest until it commits.
    first_commit_ms: Span,
    /// Inputs a second. It has no `high` until the job has been seen with a backlog.
    capacity: Span,
    /// The inverse of the capacity.
    record_ms: Span,
    /// Inputs a second, when it is fed what it missed.
    replay_rate: Span,
}

/// Null is unknown.
#[derive(Serialize, ToSchema)]
struct Span {
    #[schema(required)]
    low: Option<f64>,
    #[schema(required)]
    high: Option<f64>,
}

pub fn pipeline_profile(profiles: &Profiles) -> PipelineProfileView {
    let [signal_ms, commit_ms] =
        [&profiles.signal_ms, &profiles.commit_ms].map(|samples| samples.median().map(rounded));
    PipelineProfileView { input_rate: rounded(profiles.input_rate), signal_ms, commit_ms }
}

pub fn lane_profile(profile: &Profile) -> LaneProfileView {
    let span = |low: Option<f64>, high: Option<f64>| Span { low: low.map(rounded), high: high.map(rounded) };
    let of = |samples: &Samples| span(samples.quantile(0.1), samples.quantile(0.9));
    let Capacity { at_least, at_most } = profile.capacity;
    let [least, most] = [Some(at_least), at_most].map(|rate| rate.filter(|&rate| rate > 0.0));
    LaneProfileView {
        commit_interval_ms: of(&profile.commit_ms),
        first_commit_ms: of(&profile.first_ms),
        capacity: span(least, most),
        record_ms: span(most.map(|rate| 1e3 / rate), least.map(|rate| 1e3 / rate)),
        replay_rate: of(&profile.replay_rate),
    }
}

/// To three significant digits.
fn rounded(figure: f64) -> f64 {
    format!("{figure:.2e}").parse().unwrap_or(figure)
}
