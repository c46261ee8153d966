//! The dissertation's terms and formulas, with Kafka's terms beside them. With those at zero, they are the published ones.

use super::job::Job;
use super::ms::{ENDLESS, Ms};
use crate::model::Term;

/// One value for each term. A prediction's range comes from trying many.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    /// From the decision to feed the new lane until its first input is on its way.
    pub setup: Ms,
    /// What the new lane's first result takes to reach the sink, beyond what any result does.
    pub deliver: Ms,
    /// From the switch point until the old lane is no longer fed or passed.
    pub stop: Ms,
    /// Finding out which inputs to hand over.
    pub signals: Ms,
    /// Tt: the milliseconds to move one record by replay.
    pub per_move: f64,
    pub old: Job,
    pub new: Job,
    /// Nq at the request: the old lane's unfinished inputs, beyond those that only wait for its next commit.
    pub waiting: f64,

    /// Inputs that have waited in the source for longer than usual.
    pub unread: f64,
    /// Inputs in a millisecond.
    pub rate: f64,
    /// From publishing a plan until the coordinator can publish the next, and until every replica has acknowledged it.
    pub publish: Ms,
    pub step: Ms,
    /// Through PRE or through the end node.
    pub hop: Ms,
    /// Until the coordinator notices a job's commit or a replica's progress.
    pub notice: Ms,
    /// From one result in a sink partition to the next.
    pub spacing: Ms,
    /// How far the request is into a window, and into the time between two ends that both lanes share, from 0 to 1.
    pub into_window: f64,
    pub into_period: f64,
    /// From 0 to 1. The less, the more rounds a warm-up takes.
    pub luck: f64,
}

impl Terms {
    /// n·Tt + n·Tp, with n = 1 input for a first result.
    pub fn work(&self) -> Ms {
        Ms::of(Term::Replay, self.per_move) + Ms::of(Term::NewBacklog, self.new.per_record)
    }

    /// first = setup + n·Tt + n·Tp + deliver, and the wait for the job's commit. `fed` holds the setup, and the signals of
    /// a sync.
    pub fn first(&self, job: &Job, fed: Ms) -> Ms {
        job.shows(fed + self.work()) + self.hop + self.deliver
    }

    /// Nq at a later time. A lane that is saturated falls further behind.
    pub fn waiting_at(&self, time: Ms) -> f64 {
        let growth = if self.old.per_record > 0.0 { self.rate - 1.0 / self.old.per_record } else { -self.rate };
        (self.waiting + growth * time.total()).max(0.0)
    }

    /// drain = Nq·Tp.
    pub fn drain(&self, waiting: f64) -> Ms {
        Ms::of(Term::OldBacklog, waiting * self.old.per_record)
    }

    /// extra = Ne·Tp without input. A backlog clears at the capacity less the input rate, or never.
    pub fn extra(&self, backlog: f64) -> Ms {
        self.clear(backlog, Term::NewBacklog, self.new.per_record)
    }

    /// The same for inputs that come by replay, which may be the slower of the two: Ne·max(Tt, Tp).
    pub fn rebuild(&self, history: f64) -> Ms {
        self.extra(history).max(self.replay(history))
    }

    /// Until the new lane has been fed them, whether or not it has finished them.
    pub fn replay(&self, history: f64) -> Ms {
        if history > 0.0 { self.clear(history, Term::Replay, self.per_move) } else { Ms::default() }
    }

    /// When a lane that is fed its history from `fed` gets to the input that the source has at `time`.
    pub fn reaches(&self, history: f64, fed: Ms, time: Ms) -> Ms {
        let inputs = (history + self.rate * (time - fed).total()).max(0.0);
        let work = Ms::of(Term::NewBacklog, inputs * self.new.per_record);
        time.max(fed + work.max(Ms::of(Term::Replay, inputs * self.per_move)))
    }

    fn clear(&self, backlog: f64, term: Term, per_record: f64) -> Ms {
        let spare = 1.0 - self.rate * per_record;
        Ms::of(term, if spare > 0.0 { backlog * per_record / spare } else { ENDLESS })
    }
}
