//! Tries settings while there is a backlog, which is the only time when they show, and keeps those that clear it faster.

mod drain;
mod search;

use drain::{Drain, slope};
pub use search::given_tuning;

use super::action::{Action, Call};
use super::policies::scale;
use super::scene::Scene;
use super::sight::Course;
use super::{Sizes, after, pace, seconds};
use crate::model::{Concern, Search, Setting, Time, Trial};

/// How long new settings run before they are timed, and how long they are timed, besides a few of the job's commits.
const SETTLES: f64 = 1.0;
const TIMED: f64 = 3.0;
/// Input of this age is a backlog, whatever the target.
const BACKLOG: f64 = 2.0;

#[derive(Debug, Default)]
pub(super) struct Tuner {
    /// What to try next, and how many trials that was worked out from.
    next: Option<(usize, Option<Setting>)>,
    run: Option<Run>,
    drain: Drain,
}

#[derive(Debug)]
struct Run {
    since: Time,
    /// Since the timing began: the seconds of the run, and how many inputs were finished and results delivered then.
    sights: Vec<(f64, [f64; 2])>,
}

impl Tuner {
    pub fn is_trying(&self) -> bool {
        self.next.as_ref().is_some_and(|(_, next)| next.is_some())
    }

    /// Settings under which a role stops must not be tried for ever.
    pub fn handle_blind(&mut self, search: &mut Option<Search>) {
        if let Some(((search, _), (_, Some(setting)))) = search.as_mut().zip(self.run.take()).zip(self.next.take())
            && setting != search.kept
        {
            search.trials.push(Trial { setting, rate: 0.0 });
        }
    }

    /// `free` is whether no other policy has anything to do.
    pub fn call(&mut self, scene: &Scene, search: &mut Option<Search>, free: bool) -> Option<Call> {
        let call = self.decide(scene, search, free)?;
        if call.action.is_some() {
            // A change pauses the stream, which would make the backlog seem long enough for yet another trial.
            self.drain = Drain::beginning_at(after(scene.sight.now, SETTLES + scene.serving.wait()));
        }
        Some(call)
    }

    fn decide(&mut self, scene: &Scene, search: &mut Option<Search>, free: bool) -> Option<Call> {
        let (lane, aside) = (scene.serving, scene.sight.aside);
        search.take_if(|search| search.given.tuning != lane.settings.given);
        let backlog = scene.flow.delay > BACKLOG.min(scene.settings.max_delay / 2.0) + lane.wait() * 2.0;
        let calm = scene.sight.course == Course::Steady && aside.running.is_none() && !aside.busy;
        if !(free && backlog && calm) {
            *self = Tuner::default();
            return settle(scene, search.as_ref(), "there is no backlog to try settings on");
        }
        let given = || Setting { tuning: lane.settings.given.clone(), size: lane.settings.sizes.map(|_| lane.size()) };
        let search = search.get_or_insert_with(|| Search { given: given(), kept: given(), trials: Vec::new() });
        self.time(scene, search);
        let lasts = self.drain.handle_backlog(scene.sight.now, scene.flow.backlog, timed_for(scene));
        // A trial that has begun is finished, however short the backlog has become.
        self.next.take_if(|(trials, next)| *trials != search.trials.len() || next.is_none());
        // A job that is too small for the input would be left, or have records set aside.
        let least = scale::least(scene, lane);
        let sizes = lane.settings.sizes.map(|sizes| Sizes { min: least, ..sizes });
        let next = || (search.trials.len(), search::next(search, scene.settings.max_delay, sizes, lasts));
        let Some(setting) = self.next.get_or_insert_with(next).1.clone() else {
            let why = if search::may_venture(search, lasts) || search::has_ended(search) {
                format!("the search has ended after {} trials", search.trials.len())
            } else {
                "the backlog is too short to repay more trials".into()
            };
            return settle(scene, Some(search), &why);
        };
        if setting.size.is_some_and(|size| size < least) {
            *self = Tuner::default();
            return settle(scene, Some(search), "the input needs more instances than the next trial has");
        }
        let reason = format!("trial {} is due, under a backlog", search.trials.len() + 1);
        let tuning = Some(setting.tuning).filter(|tuning| *tuning != search.given.tuning);
        if tuning != scene.sight.tuning {
            return Some(Call::act(
                Concern::Tune,
                Action::Tune(tuning),
                reason,
                "they are kept only if they are faster".into(),
            ));
        }
        if let Some(size) = setting.size.filter(|&size| size != lane.size()) {
            return Some(Call { policy: Concern::Tune, ..scene.resize(lane, size, reason) });
        }
        if lane.ready_in() == 0.0 {
            self.run.get_or_insert(Run { since: scene.sight.now, sights: Vec::new() });
        }
        Some(Call::hold(Concern::Tune, "trying", "settings are being timed".into(), "the fastest are kept"))
    }

    fn time(&mut self, scene: &Scene, search: &mut Search) {
        let (Some(run), Some((_, Some(setting)))) = (&mut self.run, &self.next) else { return };
        let (now, lane) = (scene.sight.now, scene.serving);
        let counts = [scene.flow.taken - lane.sight.in_flight, scene.flow.delivered];
        // What was fed under a higher limit would flatter a lower one.
        let settled = seconds(run.since, now) >= SETTLES + lane.wait()
            && lane.sight.in_flight <= setting.tuning.max_in_flight as f64 * 1.1;
        if settled || !run.sights.is_empty() {
            run.sights.push((seconds(run.since, now), counts));
        }
        if run.sights.first().is_some_and(|(began, _)| seconds(run.since, now) - began >= timed_for(scene)) {
            let [inputs, results] =
                [0, 1].map(|index| slope(run.sights.iter().map(|(at, counts)| (*at, counts[index]))));
            // Neither end of the path may gain at the other's cost.
            search::record(search, Trial { setting: setting.clone(), rate: (inputs * results).sqrt() });
            self.run = None;
        }
    }
}

fn timed_for(scene: &Scene) -> f64 {
    TIMED + scene.serving.wait() * 4.0
}

/// Goes back to the settings that are kept.
fn settle(scene: &Scene, search: Option<&Search>, why: &str) -> Option<Call> {
    let kept = search.filter(|search| search.kept.tuning != search.given.tuning);
    let rates =
        kept.and_then(|search| search::rate_of(search, &search.kept).zip(search::rate_of(search, &search.given)));
    let expected = rates.map_or("the path runs as it did before".into(), |(kept, given)| {
        format!("a backlog clears at {}, against {} with the file's settings", pace(kept), pace(given))
    });
    let tuning = kept.map(|search| search.kept.tuning.clone());
    (tuning != scene.sight.tuning).then(|| Call::act(Concern::Tune, Action::Tune(tuning), why.into(), expected))
}
