//! Gives each term one value from its range: from the profiles where they have one, and otherwise from a wide guess.

use super::Setting;
use super::formulas::Terms;
use super::job::Job;
use super::ms::{ENDLESS, Ms};
use crate::model::{Profile, Samples, Term};

/// The least, the likeliest and the most of something that has not been seen.
type Guess = [f64; 3];

/// A job that has not been seen is likeliest to commit as often as the serving one.
const INTERVAL_MS: Guess = [5.0, 1000.0, 60_000.0];
/// A job that has never had a backlog can do this many times what it has been seen to.
const HEADROOM: Guess = [1.5, 15.0, 100.0];
/// The same in inputs a second at least, for a source that is nearly quiet.
const CAPACITY: Guess = [20.0, 1000.0, 10_000.0];
/// A job that took this much longer than three intervals to commit after a rest had yet to be started.
const STARTING_MS: f64 = 1000.0;
const REPLAY_RATE: Guess = [10_000.0, 100_000.0, 500_000.0];
const SIGNAL_MS: f64 = 3.0;
const COMMIT_MS: f64 = 10.0;
/// Our own steps take this many times what their parts usually do, since all of them come at once.
const STRETCH: Guess = [0.5, 1.0, 2.5];
/// The pause between two results in a partition is this many times the mean.
const SPACING: Guess = [0.3, 1.0, 3.0];
/// Results that show this seldom, as a part of the commit interval, show at commits.
const BURSTS: f64 = 0.3;
/// Acknowledgements count an input as unfinished for up to this long after its job has committed it.
const STALE_MS: f64 = 450.0;
/// How often the coordinator looks, and how long a new reader takes to connect.
const LOOK_MS: f64 = 25.0;
const CONNECT_MS: f64 = 15.0;
/// A hand-over reads both of the old lane's topics from a floor that is about this old.
const FLOOR_MS: f64 = 750.0;

/// Shares from 0 to 1 that cover all combinations evenly as `number` counts up, and are the same each time.
pub struct Dice {
    number: f64,
    primes: std::slice::Iter<'static, u8>,
}

impl Dice {
    pub fn new(number: usize) -> Self {
        const PRIMES: &[u8] = &[2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79];
        Dice { number: number as f64, primes: PRIMES.iter() }
    }

    fn share(&mut self) -> f64 {
        self.primes.next().map_or(0.5, |&prime| (0.5 + self.number * f64::from(prime).sqrt()).fract())
    }

    /// From the least to the most by equal ratios, with half of all draws on each side of the likeliest.
    fn guess(&mut self, [least, likeliest, most]: Guess) -> f64 {
        let side = self.share() * 2.0 - 1.0;
        likeliest * (if side < 0.0 { least } else { most } / likeliest).powf(side.abs())
    }

    /// The extremes are left out, since one restart of a job would be among them.
    fn among(&mut self, samples: Option<&Samples>, guess: Guess) -> f64 {
        match samples.filter(|samples| samples.count() > 0) {
            Some(samples) => samples.quantile(0.1 + 0.8 * self.share()).unwrap_or_default(),
            None => self.guess(guess),
        }
    }
}

pub fn terms(setting: &Setting, dice: &mut Dice) -> Terms {
    let (profiles, [old_profile, new_profile]) = (setting.profiles, setting.lane_profiles);
    let rate = profiles.input_rate / 1e3;
    let (old_beat, new_beat, into_window, look) = (dice.share(), dice.share(), dice.share(), dice.share());
    let usual = old_profile.and_then(|profile| profile.commit_ms.median()).unwrap_or(INTERVAL_MS[1]);
    let mut old = job(Term::OldCommit, old_profile, usual, rate, dice);
    let mut new = job(Term::NewCommit, new_profile, usual, rate, dice);
    (old.beat, new.beat) = (-old_beat * old.interval, -new_beat * new.interval);
    // What a job has yet to commit is half an interval's worth on average, and no backlog.
    let uncommitted = |share: f64| rate.min(1.0 / old.per_record) * share * (old.interval + STALE_MS);
    let share = dice.share();
    let mut waiting = if setting.in_flight > uncommitted(1.2) { setting.in_flight - uncommitted(share) } else { 0.0 };
    if setting.stalled_ms.is_some() {
        (waiting, old.per_record) = (setting.in_flight.max(1.0), ENDLESS);
    }

    let stretch = dice.guess(STRETCH);
    let steps = |ms: f64| Ms::of(Term::Steps, ms * stretch);
    let signal = profiles.signal_ms.median().unwrap_or(SIGNAL_MS).max(1.0);
    let commit = profiles.commit_ms.median().unwrap_or(COMMIT_MS);
    let own_interval = look * profiles.commit_interval_ms.unwrap_or_default() as f64;
    let hop = if profiles.transactions { commit + own_interval } else { signal / 2.0 };
    let (publish, stop) = (2.0 * signal, signal + 1.5 * commit);
    let replay_rate = dice.among(new_profile.map(|profile| &profile.replay_rate), REPLAY_RATE);
    let per_move = 1e3 / replay_rate.max(HEADROOM[0] * profiles.input_rate).max(1.0);
    let spacing = if rate > 0.0 { f64::from(setting.sink_partitions) / rate } else { 0.0 };
    Terms {
        setup: steps(publish + stop + hop),
        deliver: steps(signal),
        stop: steps(stop),
        signals: steps(CONNECT_MS + 4.0 * signal + 2.0 * rate * FLOOR_MS * 1e3 / REPLAY_RATE[2]),
        per_move,
        old,
        new,
        waiting,
        unread: (setting.unread - rate * STALE_MS).max(0.0),
        rate,
        publish: steps(publish),
        step: steps(stop + commit / 2.0 + signal + publish),
        hop: steps(hop),
        notice: Ms::of(Term::Steps, signal + look * LOOK_MS),
        spacing: Ms::of(Term::Input, (spacing * dice.guess(SPACING) - old.interval.min(new.interval)).max(0.0)),
        into_window,
        into_period: dice.share(),
        luck: dice.share(),
    }
}

/// `usual` is the likeliest commit interval of a job that has not been seen.
fn job(term: Term, profile: Option<&Profile>, usual: f64, rate: f64, dice: &mut Dice) -> Job {
    let [least, _, most] = INTERVAL_MS;
    let interval = dice.among(profile.map(|own| &own.commit_ms), [least.min(usual), usual, most.max(10.0 * usual)]);
    // A job with a timer may first commit at any moment of the interval. Others do so at once, or after a whole one, and each
    // time that it is seen to makes a timer less likely.
    let edge = (1.0 - Job::WHOLE) * interval;
    let regular = |own: &Samples| own.quantile(0.9) <= Some(edge) || own.quantile(0.1) >= Some(interval - edge);
    let firsts = profile.map(|own| own.first_ms.up_to(3.0 * interval + STARTING_MS)).filter(regular);
    let seen = firsts.as_ref().map_or(0, Samples::count) as f64;
    let first = match dice.share() * (seen + 1.0) {
        place if place < 1.0 => place * interval,
        place => firsts.and_then(|own| own.quantile((place - 1.0) / seen)).unwrap_or(interval),
    };
    let known = profile.map(|own| own.capacity).unwrap_or_default();
    let capacity = match known.at_most {
        Some(most) => dice.guess([known.at_least, (known.at_least * most).sqrt(), most]),
        None => dice.guess([0, 1, 2].map(|part| (HEADROOM[part] * rate * 1e3).max(CAPACITY[part]))).max(known.at_least),
    };
    let streams = |own: &Profile| Some(own.output_ms.median()? < BURSTS * own.commit_ms.median()?);
    Job {
        term,
        per_record: if capacity > 0.0 { 1e3 / capacity } else { ENDLESS },
        interval,
        beat: 0.0,
        first,
        bursts: profile.and_then(streams) != Some(true),
        repartitions: profile.map_or(0.0, |own| f64::from(own.repartitions)),
    }
}
