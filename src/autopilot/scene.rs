//! What the policies decide from, and the questions that several of them ask.

use super::action::{Action, Call};
use super::forecast::Forecast;
use super::sight::{Flow, LaneSight, Sight};
use super::{LaneSettings, Settings, pace, seconds, span};
use crate::model::{Concern, Standing, Time};

/// It acts when the delay would pass this part of the target.
pub(super) const CAUTION: f64 = 0.8;
/// A lane holds a rate from this many times as much, and is worth a switch from this many times the old lane's capacity.
pub(super) const ENOUGH: f64 = 1.1;
const BETTER: f64 = 1.2;
/// Each strike doubles a wait, up to this many times.
const MOST_STRIKES: i32 = 4;

pub(super) struct Scene<'a> {
    pub settings: &'a Settings,
    pub sight: &'a Sight,
    pub flow: &'a Flow,
    pub forecast: &'a Forecast,
    pub lanes: Vec<Known<'a>>,
    pub serving: Known<'a>,
    /// Since the last action that moved keys or records.
    pub rested: f64,
}

/// One lane, with all that is known of it.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub settings: &'a LaneSettings,
    pub sight: &'a LaneSight,
    pub standing: &'a Standing,
    pub now: Time,
    pub saturated: bool,
    pub silence: f64,
    /// Whether its hook failed when it was last called.
    pub balks: bool,
    /// The most instances that are of any use.
    pub ceiling: i32,
}

pub(super) fn doubled(wait: f64, strikes: i32) -> f64 {
    wait * 2f64.powi(strikes.min(MOST_STRIKES))
}

/// A lane's instances, and in how long they will all be at work.
pub(super) fn size_of(settings: &LaneSettings, sight: &LaneSight, standing: &Standing, now: Time) -> (i32, f64) {
    match (settings.sizes, standing.size) {
        (None, _) => (1, 0.0),
        (Some(sizes), None) => (if sight.in_use || sizes.min > 0 { sizes.initial } else { 0 }, 0.0),
        (Some(sizes), Some(size)) => (size, (sizes.start_up - seconds(standing.resized_at, now)).max(0.0)),
    }
}

impl<'a> Known<'a> {
    pub fn name(&self) -> &'a str {
        &self.settings.name
    }

    pub fn size(&self) -> i32 {
        size_of(self.settings, self.sight, self.standing, self.now).0
    }

    pub fn ready_in(&self) -> f64 {
        size_of(self.settings, self.sight, self.standing, self.now).1
    }

    fn each(&self) -> Option<f64> {
        self.standing.capacity.or(self.settings.capacity.map(|given| given.max(self.standing.best)))
    }

    /// What it can do so many seconds from now.
    pub fn capacity(&self, ahead: f64) -> Option<f64> {
        let size = if self.ready_in() > ahead { self.standing.size_before.min(self.size()) } else { self.size() };
        self.each().map(|each| each * f64::from(size.max(1)))
    }

    /// The same at its largest. A lane that has never had a queue is tried, and so counts as able to do anything.
    pub fn potential(&self) -> f64 {
        self.each().map_or(f64::INFINITY, |each| each * f64::from(self.ceiling))
    }

    /// The instances that it needs for a rate.
    pub fn need(&self, rate: f64) -> i32 {
        let Some(sizes) = self.settings.sizes else { return 1 };
        let need = self.each().map_or(self.size().max(sizes.initial), |each| (rate / each).ceil() as i32);
        need.min(self.ceiling).max(sizes.min).max(1)
    }

    /// How long its input waits for a commit.
    pub fn wait(&self) -> f64 {
        (self.standing.wait_ms as f64 / 1e3).max(self.sight.usual_wait.unwrap_or(0.0))
    }

    pub fn is_shunned(&self) -> bool {
        self.now < self.standing.shunned_until
    }

    pub fn is_available(&self) -> bool {
        !self.is_shunned() && self.sight.switch.refusal.is_none()
    }

    /// Whether it could pass a warm-up at this rate.
    pub fn keeps_up_with(&self, rate: f64) -> bool {
        self.capacity(0.0).is_none_or(|capacity| capacity >= rate * 1.05)
    }

    /// Whether it must not be taken without a warm-up.
    pub fn is_doubtful(&self) -> bool {
        self.size() == 0
    }

    pub fn ability(&self) -> String {
        match self.potential() {
            most if most.is_finite() && self.ceiling > 1 => {
                format!("{} can do {} at its largest", self.name(), pace(most))
            }
            most if most.is_finite() => format!("{} can do {}", self.name(), pace(most)),
            _ => format!("{} has shown no limit", self.name()),
        }
    }
}

impl<'a> Scene<'a> {
    pub fn lane(&self, name: &str) -> Option<Known<'a>> {
        self.lanes.iter().find(|lane| lane.name() == name).copied()
    }

    /// Best first.
    pub fn preferred(&self) -> impl Iterator<Item = Known<'a>> {
        self.settings.prefer.iter().filter_map(|name| self.lane(name))
    }

    pub fn others(&self) -> impl Iterator<Item = Known<'a>> {
        self.preferred().filter(|lane| lane.name() != self.serving.name())
    }

    /// Those that have buckets: the serving one, and then the best first.
    pub fn owners(&self) -> impl Iterator<Item = Known<'a>> {
        let unlisted =
            self.lanes.iter().copied().filter(|lane| !self.settings.prefer.iter().any(|own| own == lane.name()));
        let others =
            self.preferred().chain(unlisted).filter(|lane| lane.sight.owner && lane.name() != self.serving.name());
        [self.serving].into_iter().chain(others)
    }

    /// How long the serving lane has served.
    pub fn stayed(&self) -> f64 {
        self.sight.serving_since.map_or(f64::INFINITY, |since| seconds(since, self.sight.now))
    }

    /// Of these, the most preferred that would hold the input, or else the one that can do most.
    pub fn ablest(&self, lanes: impl Iterator<Item = Known<'a>>) -> Option<Known<'a>> {
        let lanes: Vec<_> = lanes.collect();
        let holds = |lane: &&Known| lane.potential() >= self.forecast.at(lane.sight.switch.lead) * ENOUGH;
        lanes.iter().find(holds).or(lanes.iter().min_by(|a, b| b.potential().total_cmp(&a.potential()))).copied()
    }

    /// The lane to go to if the serving one falls short.
    pub fn heir(&self) -> Option<Known<'a>> {
        let least = self.serving.capacity(0.0).unwrap_or(0.0) * BETTER;
        self.ablest(self.others().filter(|lane| lane.is_available() && lane.potential() > least))
    }

    /// Says why, if a lane would miss the target unless something that takes `lead` is begun now.
    pub fn danger(&self, lane: Known, lead: f64) -> Option<String> {
        self.danger_above(CAUTION, lane, lead)
    }

    /// The same, where a growing delay counts from this `part` of the target.
    pub fn danger_above(&self, part: f64, lane: Known, lead: f64) -> Option<String> {
        let (ahead, target, LaneSight { load, delay, in_flight, .. }) =
            (lead * 1.25 + 0.5, self.settings.max_delay, lane.sight);
        let (name, capacity) = (lane.name(), lane.capacity(lead)?);
        let [mean, last] = [ahead / 2.0, ahead].map(|ahead| self.forecast.at(ahead) * load);
        let peak = delay.max(in_flight / capacity) + (mean - capacity).max(0.0) * ahead / capacity;
        if last > capacity && (peak > target * part || self.sight.aside.running.is_some()) {
            let (does, gets, peak, ahead) = (pace(capacity), pace(last), span(peak), span(ahead));
            return Some(format!("{name} does {does} and will get {gets}, so the delay would be {peak} in {ahead}"));
        }
        // A backlog that shrinks may be the last switch's own, and that must not cause the next.
        let clears_in = self.flow.backlog * load / (capacity - last).max(f64::MIN_POSITIVE);
        let behind = lane.saturated && *delay > target + lane.wait() && clears_in > target + 3.0 * lead;
        (behind && self.stayed() >= self.settings.min_stay)
            .then(|| format!("{name} is {} behind, with little to spare at {}", span(*delay), pace(capacity)))
    }

    /// Whether a lane could have taken all input amply for the last `span`, and will for as long again.
    pub fn is_calm_for(&self, lane: Known, span: f64) -> bool {
        self.is_calm_at(lane.potential(), span)
    }

    /// The same for a capacity.
    pub fn is_calm_at(&self, most: f64, span: f64) -> bool {
        self.forecast.watched() >= span
            && self.forecast.at(self.settings.min_stay) <= most
            && self.forecast.peak(span) * self.settings.headroom <= most
    }

    /// What must come before a lane can be given a rate, if anything.
    pub fn preparation(&self, lane: Known, rate: f64, why: &str) -> Option<Call> {
        let (name, from, to) = (lane.name(), lane.size(), lane.need(rate * self.settings.headroom));
        if lane.ready_in() > 0.0 {
            let expected = format!("{name} is ready in {}", span(lane.ready_in()));
            return Some(Call::hold(Concern::Scale, "starting", format!("{why}, and {name} is starting"), expected));
        }
        // A job that could not be stopped may still run, which a warm-up will show.
        let may_run = lane.balks && lane.standing.unconfirmed && lane.standing.size_before > 0;
        let short = (from == 0 && !may_run) || (from < to && !lane.keeps_up_with(rate * ENOUGH) && !lane.balks);
        short.then(|| self.resize(lane, to, why.into()))
    }

    pub fn resize(&self, lane: Known, to: i32, reason: String) -> Call {
        let start_up = lane.settings.sizes.map_or(0.0, |sizes| sizes.start_up);
        let cost = format!("it costs {:.2} an hour", lane.settings.cost_per_hour * f64::from(to));
        let expected =
            if to == 0 { "it costs nothing".into() } else { format!("it is ready in {}, and {cost}", span(start_up)) };
        Call::act(Concern::Scale, Action::Resize { lane: lane.name().into(), from: lane.size(), to }, reason, expected)
    }
}
