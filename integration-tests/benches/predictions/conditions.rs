//! The pipelines that predictions are tried on. A seed draws their rates, commit intervals and order of variants.

use std::time::Duration;

use integration_tests::dice::Dice;
use integration_tests::engine::{Engine, EngineRig, Work};
use integration_tests::{Job, Rig, counting, plain, stamped, windowed};
use serde_json::json;

pub const PARTITIONS: i32 = EngineRig::PARTITIONS;
const ALL: &str = "I IT IS Y YT YS W WT WS WY WYT WYS D DY DW DYW WD WDY";
const FENCED: &str = "DY WDY DYW D DW WD I W WDY DY";
const TUMBLING: &str = "DY WDY IS WS WD D YS WYS DY WDY";
const SLIDING: &str = "WDY WS WD WYS IS WDY";
const REBUILT: &str = "WDY WDY WDY WDY W WY WDY WDY";
const RATES: [u32; 5] = [200, 500, 1000, 2000, 4000];
const COMMITS_MS: [u64; 6] = [10, 30, 80, 200, 500, 1000];
const FLINK_RATE: u32 = 1000;

pub struct Condition {
    pub name: String,
    /// What its jobs are, for the table.
    pub kind: &'static str,
    pub variants: Vec<&'static str>,
    /// The longer of the two jobs' commit intervals.
    pub commit: Duration,
    pub start: Box<dyn Fn() -> Stage>,
}

pub enum Stage {
    Samples(Rig),
    Engines(EngineRig),
}

impl Stage {
    pub fn rig(&self) -> &Rig {
        match self {
            Stage::Samples(rig) => rig,
            Stage::Engines(engines) => &engines.rig,
        }
    }
}

pub fn all(dice: &mut Dice) -> Vec<Condition> {
    let mut all: Vec<_> = (0..6).map(|_| samples("stamped", stamped(), ALL, dice)).collect();
    all.extend((0..2).map(|_| samples("unstamped", plain(), FENCED, dice)));
    all.extend((0..2).map(|_| samples("windows", windowed(1000, 1000), TUMBLING, dice)));
    all.push(samples("windows", windowed(2000, 500), SLIDING, dice));
    all.extend((0..2).map(|_| samples("aggregate", counting(), REBUILT, dice)));
    let windows = Work::Window { size_ms: 1000, slide_ms: 1000, grace_ms: 200, repartition: false };
    all.extend([(Work::StampedMap, ALL), (Work::Map, FENCED), (windows, "WDY DY WS WDY WD WDY")].map(
        |(work, variants)| Condition {
            name: format!("Flink, {work:?}"),
            kind: "flink",
            variants: shuffled(variants, dice),
            commit: Duration::from_secs(1),
            start: Box::new(move || {
                let mut engines = EngineRig::new((Engine::Flink, work), (Engine::Flink, work));
                engines.start(1, FLINK_RATE);
                Stage::Engines(engines)
            }),
        },
    ));
    all
}

fn samples(kind: &'static str, job: Job, variants: &'static str, dice: &mut Dice) -> Condition {
    let (rate, commits) = (dice.pick(&RATES), [(); 2].map(|()| dice.pick(&COMMITS_MS)));
    let (delivery, replicas) = (dice.pick(&["exactly-once", "exactly-once", "at-least-once"]), dice.pick(&[1, 1, 2]));
    // The share of each job's time that its input takes.
    let cost = Duration::from_secs_f64(dice.pick(&[0.0, 0.0, 0.3]) / f64::from(rate));
    let transactional = delivery == "exactly-once";
    let [blue, green] =
        commits.map(|ms| Job { commit_interval: Duration::from_millis(ms), cost, transactional, ..job.clone() });
    Condition {
        name: format!("{kind}, {rate}/s, commits {commits:?} ms, {cost:?} each, {delivery}, replicas {replicas}"),
        kind,
        variants: shuffled(variants, dice),
        commit: blue.commit_interval.max(green.commit_interval),
        start: Box::new(move || {
            let mut rig = Rig::new(PARTITIONS, blue.clone(), green.clone());
            rig.pipeline()["delivery"] = json!(delivery);
            (0..replicas).for_each(|_| rig.add_replica());
            rig.start_jobs();
            rig.start_load(PARTITIONS, rate);
            rig.await_results_of("blue");
            Stage::Samples(rig)
        }),
    }
}

fn shuffled(variants: &'static str, dice: &mut Dice) -> Vec<&'static str> {
    let mut variants: Vec<_> = variants.split(' ').collect();
    variants.sort_by_cached_key(|_| dice.below(usize::MAX));
    variants
}
