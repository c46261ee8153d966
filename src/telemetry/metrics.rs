//! The Prometheus metrics. Counters count only what is committed (invariant 6).

use prometheus::core::Collector;
use prometheus::{GaugeVec, HistogramOpts, HistogramVec, IntCounterVec, Opts, Registry, Result, TextEncoder};

const SECONDS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0];

/// What this replica has done. Sum these over replicas.
pub struct Metrics {
    registry: Registry,
    pub inputs: IntCounterVec,
    pub results: IntCounterVec,
    pub zero_timestamps: IntCounterVec,
    pub dead_letters: IntCounterVec,
    pub failures: IntCounterVec,
    pub switches: IntCounterVec,
    pub incidents: IntCounterVec,
    pub nudges: IntCounterVec,
    pub reloads: IntCounterVec,
    pub strays: GaugeVec,
    pub breaches: GaugeVec,
    pub commit_seconds: HistogramVec,
    pub result_age_seconds: HistogramVec,
    pub gap_seconds: HistogramVec,
}

/// The state of the pipelines, filled in anew for each scrape. Every replica gives the same, so take the maximum.
pub struct Readings {
    registry: Registry,
    pub backlog: GaugeVec,
    pub in_flight: GaugeVec,
    pub share: GaugeVec,
    pub phase: GaugeVec,
    pub problems: GaugeVec,
}

fn register<C: Collector + Clone + 'static>(registry: &Registry, collector: Result<C>) -> Result<C> {
    let collector = collector?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}

fn gauge(registry: &Registry, name: &str, labels: &[&str], help: &str) -> Result<GaugeVec> {
    register(registry, GaugeVec::new(Opts::new(name, help), labels))
}

impl Metrics {
    pub fn new() -> Result<Self> {
        let registry = Registry::new();
        let counter =
            |name, labels: &[&str], help| register(&registry, IntCounterVec::new(Opts::new(name, help), labels));
        let histogram = |name, labels: &[&str], help| {
            register(&registry, HistogramVec::new(HistogramOpts::new(name, help).buckets(SECONDS.into()), labels))
        };
        Ok(Metrics {
            inputs: counter(
                "laneswitch_inputs_total",
                &["pipeline", "lane", "copy"],
                "Inputs fed to a lane: live, shadow or replayed",
            )?,
            results: counter(
                "laneswitch_results_total",
                &["pipeline", "lane", "verdict"],
                "Results read from a lane: passed, passed though unstamped or late, discarded, skipped, or made dead letters",
            )?,
            zero_timestamps: counter(
                "laneswitch_zero_timestamps_total",
                &["pipeline", "role"],
                "Records whose timestamp 0 was replaced by the time of writing",
            )?,
            dead_letters: counter(
                "laneswitch_dead_letters_total",
                &["pipeline", "role"],
                "Records that went to the dead-letter topic",
            )?,
            failures: counter(
                "laneswitch_failures_total",
                &["pipeline", "role"],
                "Times that a role went back to its last commit",
            )?,
            switches: counter(
                "laneswitch_switches_total",
                &["pipeline", "outcome"],
                "Switches that completed, aborted or got stuck",
            )?,
            incidents: counter(
                "laneswitch_incidents_total",
                &["pipeline", "hazard"],
                "Ranges of inputs that a switch may have lost, repeated or reordered",
            )?,
            nudges: counter(
                "laneswitch_nudges_total",
                &["pipeline"],
                "Bare transactions written to wake a job that gets no input",
            )?,
            reloads: counter(
                "laneswitch_reloads_total",
                &["outcome"],
                "Changed configuration files, applied or refused",
            )?,
            strays: gauge(
                &registry,
                "laneswitch_stray_results",
                &["pipeline", "lane"],
                "Results written by a former lane after its seal",
            )?,
            breaches: gauge(
                &registry,
                "laneswitch_breaching_results",
                &["pipeline", "lane", "declaration"],
                "Results of the serving lane that broke one of its declarations",
            )?,
            commit_seconds: histogram(
                "laneswitch_commit_seconds",
                &["pipeline", "role"],
                "Time taken to flush and commit",
            )?,
            result_age_seconds: histogram(
                "laneswitch_result_age_seconds",
                &["pipeline"],
                "Age by its timestamp of the oldest result in each commit to the sink",
            )?,
            gap_seconds: histogram(
                "laneswitch_switch_gap_seconds",
                &["pipeline"],
                "Time from the old lane's last result to the new lane's first, in each sink partition",
            )?,
            registry,
        })
    }

    /// In Prometheus's text format.
    pub fn render(&self, readings: &Readings) -> Result<String> {
        TextEncoder::new().encode_to_string(&[self.registry.gather(), readings.registry.gather()].concat())
    }
}

impl Readings {
    pub fn new() -> Result<Self> {
        let registry = Registry::new();
        let lane = &["pipeline", "lane"];
        Ok(Readings {
            backlog: gauge(
                &registry,
                "laneswitch_backlog_records",
                lane,
                "Inputs that a lane has yet to finish, fed or not",
            )?,
            in_flight: gauge(
                &registry,
                "laneswitch_in_flight_records",
                lane,
                "Inputs fed to a lane and not yet finished",
            )?,
            share: gauge(&registry, "laneswitch_lane_share_ratio", lane, "The share of new input that a lane owns")?,
            phase: gauge(
                &registry,
                "laneswitch_switch_phase",
                &["pipeline", "phase"],
                "1 for the phase that a switch is in",
            )?,
            problems: gauge(&registry, "laneswitch_problems", &["pipeline"], "Problems listed in a pipeline's status")?,
            registry,
        })
    }
}
