//! The dissertation's experiments on Kafka, beside its published figures. `docs/predictions.md` has the method.
//!
//! `cargo bench --workspace --bench experiments [-- NAME...]`. It draws each in `target/plots/experiment-NAME.svg`. `RUNS`
//! sets the number of runs.

mod plot;

use std::thread::sleep;
use std::time::Duration;

use integration_tests::observed::Observed;
use integration_tests::{Job, Rig, kafka, measure, stamped, windowed};
use laneswitch::testing::{Arrival, Producer, Tap};
use serde_json::json;

const PARTITIONS: i32 = 4;
const RATE: u32 = 1000;
/// The jobs stream their results as nearly as the sample job can.
const COMMIT: Duration = Duration::from_millis(5);
const NEW_COST: Duration = Duration::from_micros(800);
/// The old lane has fallen about 1,250 records behind by then.
const BEFORE: Duration = Duration::from_millis(2500);
/// At half speed it takes this much longer to be sure of having closed a window.
const FIRST_WINDOW: Duration = Duration::from_secs(1);
/// The ids of the inputs that show green's capacity. The load's count from 0.
const BURST: std::ops::Range<u64> = 1_000_000..1_040_000;

struct Experiment {
    name: &'static str,
    title: &'static str,
    variant: &'static str,
    job: Job,
    old_cost: Duration,
    max_in_flight: u32,
    /// The model's gap, the mean gap measured and the model's disturbance, in milliseconds.
    published: [&'static str; 3],
}

struct Run {
    observed: Observed,
    arrivals: Vec<Arrival>,
    reordered: usize,
}

impl Experiment {
    fn has_windows(&self) -> bool {
        self.job.work != stamped().work
    }
}

fn experiments() -> [Experiment; 5] {
    let usual = |name, title, variant, job, published| Experiment {
        name,
        title,
        variant,
        job,
        old_cost: Duration::from_millis(2),
        max_in_flight: 1_000_000,
        published,
    };
    let reroute = usual("reroute", "plain re-route (D)", "D", stamped(), ["–", "–", "about 15,000 measured"]);
    [
        usual("it", "IT, stateless", "IT", stamped(), ["14", "13", "1,248–2,531"]),
        usual("dy", "DY, tumbling", "DY", windowed(1000, 1000), ["16", "17.5", "656–1,901"]),
        usual("ws", "WS, sliding", "WS", windowed(1000, 500), ["79", "73.6", "1,016–2,145"]),
        usual("wdy", "WDY, sliding", "WDY", windowed(1000, 500), ["15", "15.8", "815–2,523"]),
        // 15 s of work at 30 records/s.
        Experiment { old_cost: Duration::from_secs(1) / 30, max_in_flight: 450, ..reroute },
    ]
}

fn main() {
    let runs = std::env::var("RUNS").map_or(10, |text| text.parse().expect("RUNS should be a number"));
    let mut rows = Vec::new();
    // A broker that has just started commits three times as slowly.
    run(&experiments()[0]);
    for experiment in experiments().iter().filter(|experiment| measure::is_wanted(experiment.name)) {
        let runs: Vec<_> = (0..runs).map(|_| run(experiment)).collect();
        let curves: Vec<_> = runs.iter().map(|run| (run.observed.cut, &run.arrivals[..])).collect();
        eprintln!("{}", plot::draw(experiment.name, experiment.title, &curves).display());
        rows.push(row(experiment, &runs));
    }
    println!(
        "| | gap, published model | published mean | ours predicted | ours measured | disturbance, published | ours predicted | ours measured | switching, ours predicted | ours measured | reordered |"
    );
    println!("{}|\n{}", "|---".repeat(11), rows.join("\n"));
}

/// Green first serves a burst, so that its profile is known as it would be in production. The load starts once blue is level.
fn run(experiment: &Experiment) -> Run {
    let job = |cost| Job { cost, commit_interval: COMMIT, transactional: false, ..experiment.job.clone() };
    let mut rig = Rig::new(PARTITIONS, job(experiment.old_cost), job(NEW_COST));
    rig.pipeline()["initial_lane"] = json!("green");
    rig.lane("blue")["max_in_flight"] = json!(experiment.max_in_flight);
    rig.add_replica();
    rig.start_jobs();
    let tap = Tap::start(kafka::connection(), &rig.named("sink"), PARTITIONS).unwrap();
    saturate_green(&rig);
    rig.await_status(|status| status["lanes"]["green"]["backlog"] == 0);
    let accept = ["loss", "disorder"];
    rig.switch(json!({ "to": "blue", "variant": "IS", "accept": accept }));
    rig.await_status(|status| status["lanes"]["blue"]["backlog"] == 0 && status["profile"]["input_rate"] == 0.0);
    rig.start_load(PARTITIONS, RATE);
    sleep(if experiment.has_windows() { BEFORE + FIRST_WINDOW } else { BEFORE });

    let mut request = json!({ "to": "green", "variant": experiment.variant, "accept": accept });
    if experiment.variant.starts_with('W') {
        request["warmup"] = json!("3s");
    }
    let observed = Observed::switch(&rig, &tap, &request, Duration::from_secs(2));
    eprintln!("{}: {:.0?}", experiment.title, observed.ms);
    let (arrivals, audit) = (tap.arrivals(), rig.audit());
    let hazards = observed.report["hazards"].to_string();
    assert!(audit.repeated == 0 && (audit.reordered == 0 || hazards.contains("disorder")), "{audit}");
    assert!(audit.lost == 0 || experiment.has_windows(), "{audit}");
    rig.delete();
    Run { observed, arrivals, reordered: audit.reordered }
}

/// Sends twice the usual input until green's capacity has been learnt.
fn saturate_green(rig: &Rig) {
    let producer = Producer::patient(kafka::connection()).unwrap();
    for first in BURST.step_by(40) {
        rig.inputs(first..first + 40).iter().for_each(|input| producer.send(&rig.named("source"), input).unwrap());
        sleep(Duration::from_millis(20));
        if !rig.status()["lanes"]["green"]["profile"]["capacity"]["high"].is_null() {
            return producer.flush(Duration::from_secs(30)).unwrap();
        }
    }
    panic!("green's capacity is unknown: {}", rig.status());
}

/// A prediction is the median of each of its three figures. A measurement is the mean, with the least and the most.
fn row(experiment: &Experiment, runs: &[Run]) -> String {
    let [gap, switching, disturbance] = [0, 1, 2].map(|quality| {
        let all: Vec<_> = runs.iter().map(|run| run.observed.predicted(quality)).collect();
        let [low, expected, high] =
            [0, 1, 2].map(|part| measure::median(all.iter().map(|own| [own.low, own.expected, own.high][part])));
        let seen = || runs.iter().map(|run| run.observed.ms[quality]);
        let (least, most) = (seen().fold(f64::MAX, f64::min), seen().fold(0.0, f64::max));
        let mean = seen().sum::<f64>() / runs.len() as f64;
        format!("{expected:.0} ({low:.0}–{high:.0}) | {mean:.0} ({least:.0}–{most:.0})")
    });
    let reordered = runs.iter().map(|run| run.reordered).sum::<usize>() / runs.len();
    let ([model, mean, disturbed], title) = (experiment.published, experiment.title);
    format!("| {title} | {model} | {mean} | {gap} | {disturbed} | {disturbance} | {switching} | {reordered} |")
}
