//! Answers a Prometheus scrape from what this replica knows, without waiting for Kafka.

use super::views;
use crate::model::Phase;
use crate::replica::Replica;
use crate::sync;
use crate::telemetry::Readings;

pub fn render(replica: &Replica) -> prometheus::Result<String> {
    let readings = Readings::new()?;
    for (name, settings) in &replica.settings().pipelines {
        let board = replica.board(name);
        let view = views::pipeline(settings, &board, replica.problems(name, true), sync::now());
        readings.problems.with_label_values(&[name]).set(view.problems.len() as f64);
        for (lane, view) in &view.lanes {
            readings.backlog.with_label_values(&[name, lane]).set(view.backlog as f64);
            readings.in_flight.with_label_values(&[name, lane]).set(view.in_flight as f64);
            readings.share.with_label_values(&[name, lane]).set(f64::from(view.share) / 100.0);
        }
        let current = board.plan().and_then(|plan| plan.phase());
        for phase in Phase::ALL {
            readings.phase.with_label_values(&[name.as_str(), phase.name()]).set(f64::from(current == Some(phase)));
        }
    }
    replica.metrics.render(&readings)
}
