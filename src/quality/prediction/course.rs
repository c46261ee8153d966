//! The course of one switch, phase by phase, as its variant's four choices make it. Times count from the request.

use super::Setting;
use super::formulas::Terms;
use super::job::Job;
use super::ms::Ms;
use crate::model::{HandOver, Start, Stop, Term, Variant, WarmUp, waits};

/// The odds that a warm-up takes at least one round more than it must, and two, because a round's lag varies.
const ANOTHER_ROUND: [f64; 2] = [0.2, 0.06];
const ANOTHER_ROUND_WITH_STATE: [f64; 2] = [0.55, 0.2];

pub struct Course<'a> {
    pub setting: &'a Setting<'a>,
    pub variant: Variant,
    pub terms: &'a Terms,
}

/// How the determination ends.
#[derive(Clone, Copy)]
pub struct SwitchPoint {
    pub at: Ms,
    /// The new lane's job as the warm-up has left it.
    pub new: Job,
    /// Since when the warm-up has fed it, if there was one.
    pub warmed_from: Option<Ms>,
    /// Whether both lanes have had live copies for a while, so that nothing is left to hand over.
    pub overlapped: bool,
}

/// What the phases after the switch point come to.
pub struct Change {
    pub last_old: Ms,
    pub first_new: Ms,
    /// When the new lane's results show that it has cleared its backlog.
    pub caught_up: Ms,
    /// When the old lane is sealed and nothing is left to hand over.
    pub closed: Ms,
    pub at_risk: f64,
}

pub struct Outcome {
    pub gap: Ms,
    pub switching: Ms,
    pub disturbance: Ms,
    pub at_risk: f64,
}

impl Course<'_> {
    pub fn outcome(&self) -> Outcome {
        let (t, point) = (self.terms, self.determination());
        let Change { last_old, first_new, caught_up, closed, at_risk } = match &self.setting.windows() {
            Some(both) => self.change_by_window(&point, both),
            None => self.change(&point),
        };
        let silence = Ms::of(Term::Stall, self.setting.stalled_ms.unwrap_or_default());
        Outcome {
            gap: (first_new - last_old + silence).max(Ms::default()),
            switching: closed.max(first_new + t.notice) + t.publish,
            disturbance: first_new.max(last_old).max(caught_up) - point.at,
            at_risk,
        }
    }

    fn determination(&self) -> SwitchPoint {
        let (t, setting, variant) = (self.terms, self.setting, self.variant);
        let gathered = t.publish + if setting.new.continues() { t.step } else { t.publish };
        let prepared = gathered + t.step;
        let (mut at, mut new) = (prepared, t.new);
        let warmed_from = (variant.warm_up == WarmUp::Before).then_some(gathered + t.setup);
        if let Some(fed) = warmed_from {
            new = if setting.new.direct { t.new } else { t.new.woken(fed) };
            let least = prepared + Ms::of(Term::WarmUp, setting.warmup_ms.max(setting.watch_ms));
            at = self.tried(&new, fed).max(least) + Ms::of(new.term, new.repartitions * new.interval);
        }
        if variant.stop == Stop::Drain && setting.new.windows.is_some() {
            at = t.old.commits(at) + t.notice;
        } else if variant.stop == Stop::Drain && self.fences_new_lane() {
            at = (t.old.commits(at) + t.notice).min(at + Ms::of(t.old.term, ms(waits::BEAT)));
        }
        let (at, overlapped) = self.overlap(at);
        SwitchPoint { at, new, warmed_from, overlapped }
    }

    /// When an overlap that could begin `at` is over, and whether it was made.
    fn overlap(&self, at: Ms) -> (Ms, bool) {
        let (t, waiting) = (self.terms, self.terms.waiting_at(at));
        if self.variant != Variant::WS || !self.setting.may_overlap || waiting > waits::OVERLAP_BACKLOG as f64 {
            return (at, false);
        }
        let passed = t.old.fenced(at + t.stop + t.hop + t.drain(waiting)) + t.hop + t.notice + t.notice;
        let given_up = at + Ms::of(Term::OldBacklog, ms(waits::OVERLAP_GRACE) + 3.0 * t.old.interval);
        (passed.min(given_up), passed.total() <= given_up.total())
    }

    /// When a lane that is fed from `fed` has shown that it keeps up: a round is prompt, and its lag has held for a while.
    fn tried(&self, new: &Job, fed: Ms) -> Ms {
        let t = self.terms;
        if t.rate == 0.0 && self.setting.history == 0.0 {
            return fed + Ms::of(Term::Input, ms(waits::NO_INPUT));
        }
        let rebuilds = self.setting.new.continues();
        let trend_from = match new.first + ms(waits::JITTER) < new.interval {
            // Its first rounds end at once, before it has been fed.
            _ if rebuilds => fed,
            // A first commit that comes early makes the next lag look longer.
            true => new.commits_again(fed),
            false => new.commits(fed),
        };
        // A slow job's round is prompt before it has cleared all of its backlog.
        let (history, prompt) = (self.setting.history, ms(waits::PROMPT));
        let nearly = t.extra((history - prompt / new.per_record).max(0.0));
        let passed = t.extra(history).min(nearly + Ms::of(Term::NewBacklog, (1.0 + t.luck) * prompt));
        let level = fed + passed.max(t.replay(history));
        let odds: &[f64] = if rebuilds { &ANOTHER_ROUND_WITH_STATE } else { &ANOTHER_ROUND };
        let more = odds.iter().filter(|&&odds| t.luck < odds).count() as f64;
        let kept_up = new.commits(level.max(trend_from + Ms::of(Term::WarmUp, ms(waits::TREND))));
        kept_up + Ms::of(new.term, more * new.interval) + t.notice
    }

    fn fences_new_lane(&self) -> bool {
        self.variant.warm_up == WarmUp::Before && !self.setting.by_stamp()
    }

    /// Preparation, synchronization and reactivation, for lanes without windows.
    fn change(&self, point: &SwitchPoint) -> Change {
        let (t, Variant { stop, warm_up, start, hand_over }) = (self.terms, self.variant);
        let (stopped, waiting) = (point.at + t.stop, t.waiting_at(point.at));
        let finished = stopped + t.hop + t.drain(waiting);
        let showed = t.old.last_showed(stopped - t.hop);
        let last_old = if stop == Stop::Drain { t.old.shows(finished) } else { showed } + t.hop;
        let unfinished = waiting + t.rate * (stopped - showed + t.hop).total();
        if point.overlapped {
            return self.change_in_overlap(point, last_old);
        }

        // Reading the offsets that a fence ends at takes about as long as publishing twice.
        let mut decided = point.at + t.step;
        if (stop, start) == (Stop::Drain, Start::Delayed) {
            decided = decided.max(t.old.fenced(finished) + t.publish + t.publish);
        }
        if self.fences_new_lane() {
            decided = decided.max(point.new.fenced(stopped + t.hop) + t.publish + t.publish);
        }
        if warm_up == WarmUp::During {
            decided = decided.max(point.at + t.step + Ms::of(Term::WarmUp, self.setting.warmup_ms));
        }

        let handed = if hand_over == HandOver::None { 0.0 } else { unfinished };
        let handed_over = decided + t.setup + t.signals + Ms::of(Term::Replay, handed * t.per_move);
        let fed_on = warm_up != WarmUp::None && !self.fences_new_lane() && hand_over != HandOver::Sync;
        let fed = match (fed_on, hand_over) {
            (true, _) => stopped + t.hop,
            (false, HandOver::Sync) => decided + t.setup + t.signals,
            (false, _) => decided + t.setup,
        };
        let new = match warm_up {
            WarmUp::Before if self.fences_new_lane() => point.new.resumed(fed),
            WarmUp::Before => point.new,
            WarmUp::None | WarmUp::During => point.new.woken(fed),
        };
        let released = self.released(point, decided, handed_over);
        let backlog = handed + t.unread + t.rate * (fed - stopped - t.hop).total().max(0.0);
        let closed = match (stop, start) {
            (Stop::Drain, Start::Delayed) => decided + t.step,
            (Stop::Drain, Start::Immediate) => (t.old.fenced(finished) + t.notice).max(decided + t.step) + t.step,
            (Stop::Immediate, _) => (decided + t.step).max(handed_over + t.notice) + t.publish,
        };
        let history = self.setting.history;
        let rebuilt_from = point.warmed_from.filter(|_| history > 0.0);
        let reached = rebuilt_from.map_or(fed, |from| t.reaches(history, from, stopped).max(fed));
        let level = rebuilt_from.map(|from| from + t.rebuild(history)).unwrap_or_default();
        Change {
            last_old: last_old - t.spacing,
            first_new: t.first(&new, reached).max(self.opened(released)),
            caught_up: new.shows(level.max(fed + t.extra(backlog))) + t.hop,
            closed: closed + t.publish,
            at_risk: unfinished,
        }
    }

    /// The new lane goes on with its first result that the old one had not shown.
    fn change_in_overlap(&self, point: &SwitchPoint, last_old: Ms) -> Change {
        let t = self.terms;
        let released = if self.setting.gates_apart { point.at + t.step + t.signals } else { point.at };
        let first_new = (point.new.shows(last_old - t.hop + t.work()) + t.hop).max(self.opened(released));
        let passed = point.new.fenced(point.at + t.step + t.hop) + t.hop + t.notice;
        let closed = passed.max(point.at + t.step + t.step) + t.publish;
        Change { last_old: last_old - t.spacing, first_new, caught_up: first_new, closed, at_risk: 0.0 }
    }

    /// When the plan that lets the new lane's results pass is published.
    pub fn released(&self, point: &SwitchPoint, decided: Ms, handed_over: Ms) -> Ms {
        let t = self.terms;
        match self.variant.delay(self.setting.delay_ms) {
            _ if self.variant.start == Start::Immediate => decided,
            Some(delay) => (point.at + Ms::of(Term::Delay, ms(delay)) + t.notice).max(decided + t.step),
            None if self.variant.stop == Stop::Immediate => (handed_over + t.notice).max(decided + t.step) + t.publish,
            None => decided,
        }
    }

    /// When a result that waited for that plan is in the sink.
    pub fn opened(&self, released: Ms) -> Ms {
        released + self.terms.stop + self.terms.deliver + self.terms.hop
    }
}

pub fn ms(duration: std::time::Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
