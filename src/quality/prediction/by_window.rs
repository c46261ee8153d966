//! The phases after the switch point between two lanes with windows, whose results come a slide apart.

use super::course::{Change, Course, SwitchPoint, ms};
use super::ms::Ms;
use crate::model::{Start, Stop, Term, Time, Windows, waits};

impl Course<'_> {
    pub fn change_by_window(&self, point: &SwitchPoint, [old, new]: &[&Windows; 2]) -> Change {
        let (t, variant) = (self.terms, self.variant);
        let (stopped, decided) = (point.at + t.stop, point.at + t.step);
        let (slide, waiting) = (old.slide_ms as f64, t.waiting_at(point.at));

        // A window's time here is when a job that has no backlog closes it. The old job is `lag` behind that.
        let lag = if t.rate > 0.0 { Ms::of(Term::OldBacklog, waiting / t.rate) } else { Ms::default() };
        let reached = t.old.last_showed(stopped - t.hop) - lag;
        let latest = reached - Ms::of(Term::Window, (reached.total() + t.into_window * slide).rem_euclid(slide));
        let more = if variant.stop == Stop::Drain { (t.into_period * ends_in_period(old, new)).floor() } else { 0.0 };
        let until = latest + Ms::of(Term::Window, more * slide);
        // A job that is saturated closes its windows more than a slide apart.
        let slower = if waiting > 0.0 && self.setting.stalled_ms.is_none() {
            (t.rate * t.old.per_record - 1.0).max(0.0)
        } else {
            0.0
        };
        let last_closed = until + lag + Ms::of(Term::OldBacklog, (until - reached).total() * slower);
        let next = until + Ms::of(Term::Window, (new.slide_ms + new.grace_ms - old.grace_ms) as f64);

        let fed = decided + t.setup;
        let (job, from) = point.warmed_from.map_or((point.new.woken(fed), fed), |from| (point.new, from));
        let (mut released, mut closed) = (self.released(point, decided, fed), decided + t.step);
        if variant.stop == Stop::Drain {
            // The old job must finish a record that closes its last window and then commit again, twice over.
            let relays = Ms::of(t.old.term, t.old.repartitions * t.old.interval);
            let changed_over = t.old.commits(closed).max(t.old.commits_again(last_closed)) + relays + t.notice;
            let lingered = changed_over + t.publish + Ms::of(Term::Linger, ms(waits::LINGER));
            closed = lingered.max(t.old.commits(changed_over + t.publish)) + relays + t.notice + t.step;
            released = if variant.start == Start::Delayed { released.max(changed_over) } else { released };
        }
        let history = self.setting.history;
        Change {
            last_old: t.old.shows(last_closed) + t.hop,
            first_new: (job.shows(t.reaches(history, from, next)) + t.hop).max(self.opened(released)),
            caught_up: job.shows(from + t.rebuild(history)) + t.hop,
            closed: closed.max(from + t.replay(history)) + t.publish,
            at_risk: waiting + t.rate * (old.size_ms + old.grace_ms) as f64,
        }
    }
}

/// How many of the old lane's windows end from one end that both share to the next.
fn ends_in_period(old: &Windows, new: &Windows) -> f64 {
    let first = old.common_end(new, Time::default());
    let period = first.and_then(|first| Some(old.common_end(new, first.plus(1))?.0 - first.0));
    period.map_or(1.0, |period| (period / old.slide_ms) as f64)
}
