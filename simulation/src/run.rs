//! One seed's run: a storm of faults and requests, then healing, after which all must come to an end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use crate::checks::{self, Referee, Violation};
use crate::comparer::Comparer;
use crate::job::Job;
use crate::kafka::{self, ControlRecord, Kafka, Metadata, Producer, Record, Value};
use crate::load::Load;
use crate::model::{Hazard, Lane, LaneOffset, Plan, Request, SourceOffset, SwitchState, Time, bundle};
use crate::operator::{self, LONGEST_TIMEOUT};
use crate::replica::{Ask, Replica};
use crate::scenario::{KEYS, SINK, SOURCE, Scenario, named};
use crate::tally::Tally;
use crate::world::{DAWN, Dice, Weather, World, say};
use crate::{faults, switching};

/// How long anything may take once nothing is wrong.
const PATIENCE: Duration = Duration::from_secs(120);
/// By then every late signal has arrived, and every request that was under way is decided.
const CALM_MS: i64 = 4500;

pub struct Outcome {
    pub verdict: Result<(), Violation>,
    pub tally: Tally,
    pub transcript: String,
}

/// All who act.
pub struct Cast {
    pub scenario: Scenario,
    /// The lanes in the configuration file, which each replica reads in its own time.
    pub file: Vec<Lane>,
    /// One for each of those.
    pub jobs: Vec<Job>,
    pub replicas: Vec<Replica>,
    /// When further replicas start.
    pub starts: Vec<Time>,
    started: u32,
    load: Option<Load>,
    comparer: Option<Comparer>,
}

struct Run<'a> {
    world: &'a mut World,
    cast: Cast,
    referee: Referee,
}

pub fn run(seed: u64, transcribe: bool) -> Outcome {
    let mut dice = Dice::new(seed);
    let scenario = Scenario::draw(&mut dice);
    let transcript = transcribe.then(|| scenario.to_string());
    let mut world = World {
        now: DAWN,
        dice,
        kafka: Kafka::default(),
        weather: scenario.weather,
        asked_at: Default::default(),
        accepted: Default::default(),
        answers: Vec::new(),
        tally: Tally::default(),
        transcript,
    };
    let verdict = catch_unwind(AssertUnwindSafe(|| Run::new(&mut world, scenario).play()));
    let verdict = verdict.unwrap_or_else(|panic| Err(Violation::panic(&*panic)));
    Outcome { verdict, tally: world.tally, transcript: world.transcript.unwrap_or_default() }
}

impl<'a> Run<'a> {
    fn new(world: &'a mut World, scenario: Scenario) -> Self {
        world.tally.count("pipelines", format!("{:?}", scenario.kind));
        world.kafka.provide(SOURCE, &scenario.sources);
        world.kafka.provide(SINK, &scenario.sinks);
        let [source, sink] =
            [(SOURCE, &scenario.sources), (SINK, &scenario.sinks)].map(|(first, counts)| named(first, counts));
        world.kafka.compacted.extend(scenario.joins_table.then(|| bundle::locate(&source, 1).0.into()));
        if scenario.compacted {
            world.kafka.compacted.push(SINK.into());
            // It is from before the first start, and no lane has its key.
            let (stale, place) = (Record::new((0, -1), KEYS, DAWN, Value::Count(1)), (world.kafka.topic(SINK), 0));
            Producer::new(None).send(world, place, Record { repair: true, ..stale }).expect("it has no transaction");
        }
        let jobs = scenario.jobs.iter().map(|habits| Job::new(world, habits, &scenario)).collect();
        let file: Vec<_> = scenario.jobs.iter().map(|habits| habits.lane.clone()).collect();
        let marks = [SOURCE, SINK].map(|topic| vec![LaneOffset(0); world.kafka.logs(topic).len()]);
        let mut first = Plan::first(&source, vec![SourceOffset(0); marks[0].len()], &sink, file[0].clone(), marks);
        (first.source.tables, first.source.loads_tables) = (Vec::from_iter(scenario.joins_table.then_some(1)), true);
        first.sink.absent = bundle::absent(&scenario.sinks);
        let first = Rc::new(first);
        world.kafka.control.append(ControlRecord::Plan("1/first".into(), Some(first.clone())));
        let (load, starts) = (Some(Load::new(world, &scenario)), vec![DAWN; scenario.replicas]);
        let cast = Cast { scenario, file, jobs, replicas: Vec::new(), starts, started: 0, load, comparer: None };
        Run { world, cast, referee: Referee::new(first) }
    }

    fn play(mut self) -> Result<(), Violation> {
        self.storm()?;
        say!(self.world, "HEALING", "Kafka and the replicas are well, and dead jobs stay dead");
        (self.world.weather, self.world.kafka.down_until) = (Weather { hesitation: 30, ..Weather::default() }, Time(0));
        self.cast.scenario.max_in_flight = 10_000;
        for Replica { host, frozen_until, .. } in &mut self.cast.replicas {
            (*frozen_until, host.deaf_until, host.max_in_flight) = (Time(0), Time(0), 10_000);
        }
        let calm = self.world.now.plus(if self.cast.scenario.weather.delays > 0 { CALM_MS } else { 500 });
        let running = |plan: &Plan| {
            plan.detaching().is_some() || plan.unfinished().is_some_and(|switch| switch.state == SwitchState::Running)
        };
        self.demand(8, "a switch has neither ended nor got stuck", LONGEST_TIMEOUT * 2, |run| {
            run.world.now >= calm && !running(run.referee.plan())
        })?;

        say!(self.world, "HEALING", "the jobs are well");
        self.cast.jobs.iter_mut().for_each(Job::revive);
        self.settle()?;
        self.last_switch()?;

        say!(self.world, "HEALING", "the load ends");
        self.cast.load.take().iter_mut().for_each(|load| load.finish(self.world));
        self.demand(1, "the stream has not come to its end", Duration::ZERO, Run::is_drained)?;
        checks::audit(self.world, &self.cast.scenario, &self.referee)
    }

    fn storm(&mut self) -> Result<(), Violation> {
        let (end, fault_ms) = (DAWN.plus(self.cast.scenario.storm_ms), self.cast.scenario.fault_every_ms);
        let (mut fault_at, mut act_at) = (self.world.soon(0..=3000), self.world.soon(0..=3000));
        while self.world.now < end {
            let stage = self.referee.plan().stage();
            self.step()?;
            if self.cast.scenario.ambushes() && self.referee.plan().stage() != stage {
                faults::ambush(self.world, &mut self.cast, self.referee.plan());
            }
            if let Some(every_ms) = fault_ms.filter(|_| self.world.now >= fault_at) {
                faults::strike(self.world, &mut self.cast, self.referee.plan());
                fault_at = self.world.soon(0..=every_ms * 2);
            }
            if self.world.now >= act_at {
                operator::act(self.world, &mut self.cast, self.referee.plan());
                act_at = self.world.soon(100..=1500);
            }
        }
        Ok(())
    }

    /// A stuck switch completes by itself once its cause is gone.
    fn settle(&mut self) -> Result<(), Violation> {
        self.demand(8, "a switch or a replay has not ended", Duration::ZERO, |run| {
            let plan = run.referee.plan();
            plan.attempt.is_none()
                && plan.leaving.is_empty()
                && plan.replays.is_empty()
                && plan.cut_off().is_none()
                && plan.serving.table.is_none()
                && !plan.steering.sheddings.iter().any(|own| plan.owes(own))
        })
    }

    /// With nothing wrong, `auto` must be able to leave the lane, at worst after a reset of the new one.
    fn last_switch(&mut self) -> Result<(), Violation> {
        let from = self.referee.plan().serving.lane.name.clone();
        let lane = self.cast.file.iter().position(|lane| lane.name != from).expect("there are two lanes or more");
        let (mut ask_at, mut asked) = (self.world.now, 0);
        self.demand(8, "no switch completes", PATIENCE, |Run { world, cast, referee }| {
            if referee.plan().attempt.is_none() && world.now >= ask_at && referee.plan().serving.lane.name == from {
                (ask_at, asked) = (world.now.plus(3000), asked + 1);
                if asked >= 3 {
                    operator::reset(world, cast, lane);
                }
                let reconcilable = cast.file[lane].aggregate.is_some() && referee.plan().sink.grown.is_empty();
                let accept = Vec::from_iter((!reconcilable).then_some(Hazard::Stale));
                let request = Request { to: cast.file[lane].name.clone(), accept, ..Request::default() };
                if let Some(replica) = cast.replicas.first_mut() {
                    // A shadow run keeps its lane from being reset.
                    let shadows = asked >= 3 && referee.plan().running_shadow().is_some();
                    replica.ask(if shadows { Ask::EndShadow } else { Ask::Switch(request) });
                }
            }
            referee.plan().serving.lane.name != from
        })?;
        self.settle()
    }

    /// Whether all input has been fed and done, and all results have been judged and can be read.
    fn is_drained(&mut self) -> bool {
        let (world, serving) = (&*self.world, &self.referee.plan().serving);
        let through = |group, topic| {
            let topic = world.kafka.topic(topic);
            let mut logs = world.kafka.present(topic).into_iter().map(|partition| world.kafka.log(topic, partition));
            logs.all(|log| log.committed(group).is_some_and(|commit| commit.offset >= log.end()))
        };
        let mut cursors = world.kafka.logs(SOURCE).iter().filter_map(|log| match &log.committed("pre")?.metadata {
            Metadata::Feed(state) => Some((state.cursors.first()?.next.0, log.end())),
            _ => None,
        });
        let job = self.cast.jobs.iter().find(|job| job.habits.lane.name == serving.lane.name);
        through("pre", SOURCE)
            && cursors.all(|(next, end)| next >= end)
            && job.is_some_and(|job| job.is_idle(world))
            && through("end", &serving.lane.output)
            && world.kafka.logs(SINK).iter().all(|log| log.stable() == log.end())
    }

    /// Runs until `done`, which must be within [`PATIENCE`] and `more`. Manual holds are ended meanwhile,
    /// a detached pipeline is attached, and nothing is left set aside.
    fn demand(
        &mut self,
        invariant: u8,
        failure: &str,
        more: Duration,
        mut done: impl FnMut(&mut Self) -> bool,
    ) -> Result<(), Violation> {
        let (began, limit) = (self.world.now, PATIENCE + more);
        while !done(self) {
            if self.world.now.since(began) > limit {
                let limit = switching::words::duration(limit);
                return Err(Violation::of(invariant, format!("there is no progress: {failure} after {limit}")));
            }
            if let Some((ask, replica)) = operator::put_back(self.referee.plan()).zip(self.cast.replicas.first_mut()) {
                replica.ask(ask);
            }
            let plan = self.referee.plan();
            let table = plan.serving.table.as_ref().filter(|table| switching::table::has_grown(&plan.sink, table));
            if let Some((table, replica)) = table.zip(self.cast.replicas.first_mut()) {
                replica.ask(Ask::GiveUpTable(table.switch.clone()));
            }
            let held = self.referee.plan().hold().filter(|hold| hold.awaits_promotion());
            if let Some((hold, replica)) = held.zip(self.cast.replicas.first_mut()) {
                let (id, alone) = (hold.switch.id.clone(), self.referee.plan().parked.is_empty());
                replica.ask(if alone { Ask::Promote(id) } else { Ask::Abort(id) });
            }
            if let Some(replica) = self.cast.replicas.first_mut().filter(|_| self.referee.plan().detached().is_some()) {
                replica.ask(operator::attach(self.world, self.referee.plan(), false));
            }
            self.step()?;
        }
        Ok(())
    }

    /// Lets a little time pass, in which everybody gets a turn.
    fn step(&mut self) -> Result<(), Violation> {
        let (world, cast) = (&mut *self.world, &mut self.cast);
        world.now = world.soon(10..=140);
        world.kafka.control.tick(world.now);
        if !world.is_down() {
            kafka::write_markers(world);
            for (group, topic) in [SOURCE, SINK].into_iter().enumerate() {
                let together = if topic == SOURCE { cast.scenario.sources.len() } else { 1 };
                let shares = world.kafka.present(world.kafka.topic(topic)).chunks(together).map(Vec::from).collect();
                world.kafka.groups[group].tick(world.now, cast.scenario.session_ms, shares);
            }
            cast.come_and_go(world, self.referee.plan());
            cast.compare(world, self.referee.plan());
        }
        let mut turns: Vec<_> = (0..=cast.jobs.len() + cast.replicas.len()).collect();
        world.dice.shuffle(&mut turns);
        for turn in turns {
            match (turn.checked_sub(cast.replicas.len()), &mut cast.load) {
                (None, _) => cast.replicas[turn].tick(world, &cast.jobs),
                _ if world.is_down() => {}
                (Some(0), Some(load)) => load.tick(world, &cast.scenario),
                (Some(0), None) => {}
                (Some(job), _) => cast.jobs[job - 1].tick(world, &cast.scenario),
            }
            self.referee.observe(world)?;
        }
        Ok(())
    }
}

impl Cast {
    fn compare(&mut self, world: &mut World, plan: &Plan) {
        let Some((shadow, replica)) = plan.running_shadow().zip(self.replicas.first()) else { return };
        let resumed = self.comparer.as_ref().is_some_and(|comparer| comparer.shadow.id == shadow.id);
        self.comparer.take_if(|_| !resumed || world.dice.one_in(100));
        self.comparer.get_or_insert_with(|| Comparer::new(world, shadow, resumed)).tick(
            world,
            &replica.host,
            &self.jobs,
        );
    }

    /// Starts the replicas that are due, ends those that have handed over, and has one now and then read the file.
    fn come_and_go(&mut self, world: &mut World, plan: &Plan) {
        for _ in self.starts.extract_if(.., |at| *at <= world.now).collect::<Vec<_>>() {
            self.started += 1;
            let lanes = operator::admissible(&self.file, plan);
            self.replicas.push(Replica::start(world, &self.scenario, self.started, lanes));
        }
        for mut replica in self.replicas.extract_if(.., |replica| replica.has_stopped()) {
            let farewell = ControlRecord::Presence(replica.host.name.clone(), None);
            replica.host.send(world, farewell);
        }
        for replica in &mut self.replicas {
            if world.dice.one_in(20) {
                let lanes = operator::admissible(&self.file, replica.host.plan());
                replica.host.announce(|presence| &mut presence.lanes, lanes);
            }
        }
    }
}
