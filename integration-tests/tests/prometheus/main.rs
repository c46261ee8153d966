//! The metrics, the alert rules and the dashboard, in a real Prometheus.

mod dashboard;
mod faults;
mod metrics;
mod promql;
mod rules;
mod server;

use std::path::PathBuf;

use integration_tests::tools;

/// One of the files that the chart carries.
fn shipped(name: &str) -> PathBuf {
    tools::root().join("helm/laneswitch/files").join(name)
}
