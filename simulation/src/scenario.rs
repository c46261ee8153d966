//! What a seed fixes before anything runs: the pipeline, its jobs, and how rough the storm is.

use std::fmt;

use crate::model::{Aggregate, Delivery, Lane, Match, PerInput, Results, Windows};
use crate::switching::planner::Policy;
use crate::world::{Dice, Weather};

pub const SOURCE: &str = "source";
pub const SINK: &str = "sink";
pub const KEYS: u8 = 6;
/// Each partition's timestamps are out of order by no more than this.
pub const GRACE_MS: i64 = 200;
const RAREST_FAULTS_MS: i64 = 6000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Stateless,
    Aggregate,
    /// Some lanes count, and the others have no state.
    Mixed,
    Windows,
}

pub struct Scenario {
    pub kind: Kind,
    pub delivery: Delivery,
    /// The partitions of each topic.
    pub sources: Vec<i32>,
    pub sinks: Vec<i32>,
    /// Whether the second source is a table, and whether the first sink is.
    pub joins_table: bool,
    pub compacted: bool,
    pub replicas: usize,
    /// The first one serves first.
    pub jobs: Vec<Habits>,
    /// Whether some keys have no result, and whether some have two.
    pub filters: bool,
    pub repeats: bool,
    /// Whether each key has one partition number, and the lanes say so.
    pub by_key: bool,
    pub inputs_per_second: i64,
    /// Whether the source has transactions, aborted records and gaps.
    pub ragged_source: bool,
    pub max_in_flight: i64,
    pub session_ms: i64,
    pub transaction_ms: i64,
    pub storm_ms: i64,
    /// The mean time between two of the large faults. `None` is none of them.
    pub fault_every_ms: Option<i64>,
    pub weather: Weather,
    pub policy: Policy,
}

/// A lane, and how its job really behaves.
#[derive(Clone)]
pub struct Habits {
    pub lane: Lane,
    pub engine: Engine,
    pub commit_ms: i64,
    pub copies_stamps: bool,
    pub shuffles: bool,
    /// How many partitions further on it puts each key.
    pub shift: i32,
    /// It puts this into the values of even keys.
    pub flavour: u8,
    pub repartitions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// It writes at once, and commits its offsets later.
    Plain,
    /// Its offsets are part of its transactions.
    Streams,
    /// It commits its offsets after its transaction, and only once a poll has ended.
    Flink,
}

/// The name of a bundle whose first topic is `first`.
pub fn named(first: &str, counts: &[i32]) -> String {
    if counts.len() == 1 { first.into() } else { format!("{first},{first}.2") }
}

impl Scenario {
    /// Whether faults also come as a stage begins. Where they are rarest, switches get furthest.
    pub fn ambushes(&self) -> bool {
        self.fault_every_ms == Some(RAREST_FAULTS_MS)
    }

    pub fn draw(dice: &mut Dice) -> Self {
        use Kind::{Aggregate, Mixed, Stateless, Windows};
        let kind =
            dice.pick(&[Stateless, Stateless, Stateless, Stateless, Aggregate, Aggregate, Mixed, Windows, Windows]);
        let (lossy, repeats) = (kind == Stateless && dice.one_in(8), kind == Stateless && dice.one_in(4));
        let names = &["blue", "green", "red", "pink"][..dice.pick(&[2, 2, 3, 3, 4])];
        let by_key = kind == Aggregate && !dice.one_in(3);
        let shuffles = dice.one_in(2);
        let sources = vec![dice.within(1..=3) as i32; if dice.one_in(4) { 2 } else { 1 }];
        let sinks: Vec<_> = (0..if dice.one_in(5) { 2 } else { 1 }).map(|_| dice.within(1..=3) as i32).collect();
        let mut jobs: Vec<_> = names.iter().map(|name| Habits::draw(dice, name, kind, shuffles, repeats)).collect();
        let same_partition =
            kind == Stateless && sources.len() + sinks.len() == 2 && sources <= sinks && dice.one_in(3);
        for (place, job) in (0..).zip(&mut jobs) {
            job.lane.results.same_partition = same_partition;
            if by_key {
                (job.copies_stamps, job.lane.results.matching) = (true, Match::Header);
            }
            job.flavour = place as u8;
            job.lane.input = named(&job.lane.input, &sources);
            job.lane.output = named(&job.lane.output, &sinks);
            // Jobs that keep no order need not agree on a key's partition either.
            job.shift = if job.shuffles && !same_partition { place } else { 0 };
        }
        let warm = |job: &Habits| {
            (!job.lane.side_effects && dice.one_in(4)).then(|| (job.lane.name.clone(), dice.pick(&[2000, 60_000])))
        };
        Scenario {
            policy: Policy { keep_warm: jobs.iter().filter_map(warm).collect(), ..Policy::default() },
            kind,
            delivery: if lossy { Delivery::AtLeastOnce } else { Delivery::ExactlyOnce },
            joins_table: sources.len() > 1 && kind != Windows && dice.one_in(2),
            compacted: matches!(kind, Aggregate | Mixed) && !dice.one_in(3),
            sources,
            sinks,
            replicas: dice.within(1..=3) as usize,
            jobs,
            filters: kind == Stateless && dice.one_in(2),
            repeats,
            by_key,
            inputs_per_second: dice.pick(if kind == Windows { &[15, 30] } else { &[1, 10, 30] }),
            ragged_source: dice.one_in(3),
            max_in_flight: dice.pick(&[6, 40, 1000, 1000]),
            session_ms: dice.pick(&[1000, 2500, 8000]),
            transaction_ms: dice.pick(&[2000, 4000, 10_000]),
            storm_ms: dice.within(8000..=30_000),
            fault_every_ms: dice.pick(&[None, Some(1500), Some(3000), Some(RAREST_FAULTS_MS)]),
            weather: Weather {
                hesitation: dice.pick(&[50, 200, 400]),
                errors: dice.pick(&[0, 0, 3, 15]),
                delays: dice.pick(&[0, 10, 60]),
                echoes: dice.pick(&[0, 30]),
                objections: dice.pick(&[0, 100, 400]),
            },
        }
    }

    /// How many results a job without windows gives for an input with this key.
    pub fn results_for(&self, key: u8) -> u8 {
        match key {
            0 if self.filters => 0,
            1 | 2 if self.repeats => 2,
            _ => 1,
        }
    }
}

impl Habits {
    fn draw(dice: &mut Dice, name: &str, kind: Kind, shuffles: bool, repeats: bool) -> Self {
        let counts = kind == Kind::Aggregate || (kind == Kind::Mixed && dice.one_in(2));
        let (size_ms, slide_ms) = dice.pick(&[(1000, 1000), (1000, 1000), (500, 500), (2000, 2000), (2000, 500)]);
        let windows =
            (kind == Kind::Windows).then(|| Windows { size_ms, slide_ms, grace_ms: GRACE_MS, end: "/end".into() });
        let (copies_stamps, direct) = (windows.is_none() && !dice.one_in(3), windows.is_some() && dice.one_in(5));
        let matching = match (&windows, copies_stamps && !counts) {
            (Some(_), _) => Match::Window,
            (None, true) => Match::Header,
            (None, false) => Match::None,
        };
        let per_input = if repeats || dice.one_in(6) { PerInput::Many } else { PerInput::One };
        let engine = dice.pick(&[Engine::Plain, Engine::Streams, Engine::Flink]);
        Habits {
            engine,
            commit_ms: dice.pick(&[100, 300, 1000]),
            copies_stamps,
            shuffles: shuffles && kind == Kind::Stateless,
            shift: 0,
            flavour: 0,
            repartitions: engine == Engine::Streams && windows.is_none() && dice.one_in(2),
            lane: Lane {
                name: name.into(),
                input: if direct { SOURCE.into() } else { format!("{name}.in") },
                output: format!("{name}.out"),
                group: format!("{name}.job"),
                results: Results { matching, per_input, ..Results::default() },
                side_effects: kind == Kind::Stateless && dice.one_in(20),
                revision: None,
                aggregate: counts.then_some(Aggregate { history_ms: None }),
                windows,
                direct,
            },
        }
    }

    /// The topic through which it passes records on to itself.
    pub fn repartition(&self) -> Option<String> {
        self.repartitions.then(|| format!("{}-by-key-repartition", self.lane.group))
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scenario { kind, delivery, sources, sinks, replicas, inputs_per_second, max_in_flight, .. } = self;
        writeln!(f, "{kind:?}, {delivery:?}, {replicas} replicas, {sources:?} source and {sinks:?} sink partitions")?;
        writeln!(f, "a table among the sources: {}, and among the sinks: {}", self.joins_table, self.compacted)?;
        writeln!(f, "{inputs_per_second} inputs a second, at most {max_in_flight} in flight, {:?}", self.weather)?;
        writeln!(f, "sessions end after {} ms, and transactions after {} ms", self.session_ms, self.transaction_ms)?;
        writeln!(f, "kept warm: {:?}", self.policy.keep_warm)?;
        self.jobs.iter().try_for_each(|Habits { lane, engine, commit_ms, shuffles, shift, repartitions, .. }| {
            let Results { matching, per_input, .. } = lane.results;
            write!(f, "{}: {engine:?}, commits every {commit_ms} ms, match {matching:?}, {per_input:?}", lane.name)?;
            lane.windows
                .iter()
                .try_for_each(|own| write!(f, ", windows of {} ms every {}", own.size_ms, own.slide_ms))?;
            let traits = [
                (lane.aggregate.is_some(), "counts"),
                (lane.direct, "direct"),
                (lane.results.same_partition, "same partition"),
                (lane.side_effects, "side effects"),
                (*shuffles, "shuffles"),
                (*shift != 0, "its own partitioner"),
                (*repartitions, "repartitions"),
            ];
            traits.iter().filter(|(has, _)| *has).try_for_each(|(_, what)| write!(f, ", {what}"))?;
            writeln!(f)
        })
    }
}
