//! Spaces out the requests that list every partition.

use std::time::Duration;

use crate::model::Plan;

/// The usual times suit this many partitions.
const USUAL_PARTITIONS: u32 = 200;

/// Lengthens the time between two fetches or two queries, so that waiting costs no more in a wide pipeline.
pub fn paced(usual: Duration, plan: &Plan) -> Duration {
    usual * plan.widest().unsigned_abs().max(USUAL_PARTITIONS) / USUAL_PARTITIONS
}
