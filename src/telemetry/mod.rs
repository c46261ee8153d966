//! Metrics, recent traffic and logs.

pub mod labels;
pub mod logs;
mod meter;
mod metrics;
mod readings;
pub mod timeline;

pub use meter::Meter;
pub use metrics::Metrics;
pub use readings::Readings;

use prometheus::core::Collector;
use prometheus::{Registry, Result};

fn register<C: Collector + Clone + 'static>(registry: &Registry, collector: Result<C>) -> Result<C> {
    let collector = collector?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}
