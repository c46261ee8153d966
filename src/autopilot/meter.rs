//! Measures one lane: how long its input waits for a commit, and what it gets done while it has a queue.
//!
//! A profile's bounds take seconds to close in, and are lost with each plan. A short delay target has no time for that.

use std::collections::VecDeque;

use super::sight::{Flow, LaneSight};
use super::{after, seconds};
use crate::model::{Standing, Time};

/// Input that is older than this just after a commit is in a queue. Anything younger may only have been seen late.
const QUEUED: f64 = 0.3;
/// The least time from which a capacity is taken, and from which a rate counts as shown.
const GLANCE: f64 = 0.7;
const PROOF: f64 = 3.0;
const KEPT: f64 = 10.0;
/// Counts are seen late by varying amounts, so only this part of a rate is certain.
const CERTAIN: f64 = 0.9;
/// A declared capacity may well be a little high, but only a deep queue shows that a job does less than this part of it.
const CREDIBLE: f64 = 0.75;
/// After Kafka has been away, a job has this long to find it again.
const RECONNECT: f64 = 30.0;
/// A new job is slow at first. For this long its queue shows no limit, unless its input grows by `GROWTH`.
const COLD: f64 = 10.0;
/// It goes on getting faster for this long, so it is later given the benefit of `GROWTH` times what it did then.
const YOUNG: f64 = 60.0;
const GROWTH: f64 = 2.0;

#[derive(Debug, Default)]
pub(super) struct Meter {
    committed: Option<i64>,
    waiting_since: Option<Time>,
    excused_until: Time,
    /// One for each commit since anything changed that would falsify a count.
    marks: VecDeque<Mark>,
    terms: (f64, i32),
    saturated_until: Time,
    /// The profile's upper bound, once that has been looked at.
    at_most: Option<Option<f64>>,
    youth: Option<Youth>,
}

/// The first minute of a job that had never been seen at work.
#[derive(Clone, Copy, Debug)]
struct Youth {
    began: Time,
    /// The rate that it was first offered.
    offered: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    at: Time,
    offered: f64,
    done: f64,
    age: f64,
}

/// What a lane's counts depend on.
pub(super) struct Terms {
    /// The part of the source's records that it is fed.
    pub fed: f64,
    /// Its instances, unless those are changing.
    pub size: Option<i32>,
    /// Whether it may have more than that.
    pub unconfirmed: bool,
    pub max_delay: f64,
    pub min_stay: f64,
    /// The capacity that the file gives for one instance.
    pub declared: Option<f64>,
}

impl Meter {
    /// How long its job has had input and not committed.
    pub fn silence(&self, now: Time) -> f64 {
        self.waiting_since.filter(|_| now >= self.excused_until).map_or(0.0, |since| seconds(since, now))
    }

    pub fn is_saturated(&self, now: Time) -> bool {
        now < self.saturated_until
    }

    /// Nothing is seen just now, so whatever the job fails to do may not be its fault.
    pub fn handle_blind(&mut self, now: Time) {
        let excused_until = if self.committed.is_some() { after(now, RECONNECT) } else { self.excused_until };
        *self = Meter {
            excused_until,
            committed: self.committed,
            at_most: self.at_most,
            youth: self.youth,
            ..Meter::default()
        };
    }

    pub fn handle_sight(&mut self, now: Time, flow: &Flow, lane: &LaneSight, terms: &Terms, standing: &mut Standing) {
        self.age(now, lane, terms, standing);
        let committed = self.committed.replace(lane.committed).is_some_and(|before| before != lane.committed);
        if committed && let Some(since) = self.waiting_since.take() {
            standing.wait_ms = Time::millis(now.since(since)).max(standing.wait_ms * 7 / 8);
            (standing.waits, self.excused_until) = (standing.waits + 1, Time::default());
        }
        // A job that is being resized restarts.
        self.waiting_since = (lane.waiting && terms.size.is_some()).then(|| self.waiting_since.unwrap_or(now));
        let size = terms.size.filter(|_| !terms.unconfirmed).unwrap_or(0);
        self.learn_from_trial(now, lane, size, standing);
        let (fed, size_before) = self.terms;
        if (fed - terms.fed).abs() > fed / 10.0 || size_before != size || flow.skewed {
            (self.marks, self.terms) = (VecDeque::new(), (terms.fed, size));
        } else if committed && terms.fed > 0.0 && size > 0 {
            let (offered, done) = (flow.arrived.1 * fed, flow.taken * fed - lane.in_flight);
            self.marks.push_back(Mark { at: now, offered, done, age: lane.delay });
            while self.marks.get(1).is_some_and(|second| seconds(second.at, now) >= KEPT) {
                self.marks.pop_front();
            }
            self.measure(now, size.into(), terms, standing);
        }
    }

    fn age(&mut self, now: Time, lane: &LaneSight, terms: &Terms, standing: &mut Standing) {
        if standing.waits == 0 && lane.usual_wait.is_none() && standing.capacity.is_none() {
            self.youth = Some(Youth { began: now, offered: None });
        }
        let rested = lane.load == 0.0 && seconds(standing.measured_at, now) >= terms.min_stay;
        if let Some(capacity) = &mut standing.capacity
            && let Some(youth) = self.youth.take_if(|_| rested)
            && seconds(youth.began, standing.measured_at) < YOUNG
        {
            *capacity = (*capacity * GROWTH).min(terms.declared.unwrap_or(f64::INFINITY)).max(*capacity);
        }
    }

    /// A lane that is fed beside the serving one is measured by the profiler alone.
    fn learn_from_trial(&mut self, now: Time, lane: &LaneSight, size: i32, standing: &mut Standing) {
        let fresh = self
            .at_most
            .replace(lane.bounds.at_most)
            .map_or(standing.measured_at == Time::default(), |was| was != lane.bounds.at_most);
        if let Some(most) = lane.bounds.at_most.filter(|_| fresh && lane.load == 0.0 && size > 0) {
            standing.capacity = Some((lane.bounds.at_least + most) / 2.0 / f64::from(size));
            standing.measured_at = now;
        }
    }

    fn measure(&mut self, now: Time, size: f64, terms: &Terms, standing: &mut Standing) {
        let (Some(&oldest), Some(&last)) = (self.marks.front(), self.marks.back()) else { return };
        let rate = |from: Mark| (last.done - from.done) / seconds(from.at, now) / size;
        let since = |age| self.marks.iter().rev().take_while(|mark| mark.age > age).last().copied();
        let lasting = |from: &Mark| seconds(from.at, now) >= GLANCE;
        let offered = |from: &Mark| (last.offered - from.offered) / seconds(from.at, now);
        if let Some(youth) = self.youth.as_mut().filter(|youth| seconds(youth.began, now) < COLD) {
            let Some(lately) = self.marks.iter().rfind(|mark| lasting(mark)).map(offered) else { return };
            if lately <= *youth.offered.get_or_insert(lately) * GROWTH {
                return;
            }
        }
        let wait = standing.wait_ms as f64 / 1e3;
        let grows = |from: &Mark| {
            let (grown, excess) = (last.age - from.age, last.offered - from.offered > (last.done - from.done) * 1.2);
            grown > 1.0 + wait || (excess && grown > QUEUED / 2.0)
        };
        let deep = since((terms.max_delay / 2.0).max(QUEUED)).is_some_and(|from| lasting(&from));
        // A shallow queue at less than it has been seen or said to do is more likely a hiccup than its limit. After a
        // leap of the input it is still better than no figure.
        let leapt = |from: &Mark| terms.declared.is_none() && offered(from) / size > standing.best * GROWTH;
        let least = standing.best.max(terms.declared.unwrap_or(0.0) * CREDIBLE);
        let telling = |from: &Mark| rate(*from) >= least || leapt(from);
        let queue = since(QUEUED).filter(|from| lasting(from) && (deep || (grows(from) && telling(from))));
        if let Some(capacity) = queue.map(rate).filter(|&capacity| capacity > 0.0) {
            (standing.capacity, standing.measured_at) = (Some(capacity), now);
            self.saturated_until = after(now, 1.0 + wait * 2.0);
        } else if seconds(oldest.at, now) >= PROOF && !self.is_saturated(now) {
            let shown = rate(oldest) * CERTAIN;
            standing.best = standing.best.max(shown);
            standing.capacity = standing.capacity.map(|capacity| capacity.max(shown));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(declared: Option<f64>) -> Terms {
        Terms { fed: 1.0, size: Some(1), unconfirmed: false, max_delay: 5.0, min_stay: 60.0, declared }
    }

    /// The job does 100 a second for 20 s. Then the input leaps to 500 a second, and for 1.5 s the job commits only `slow`.
    fn after_a_leap(slow: f64, declared: Option<f64>) -> Option<f64> {
        let (mut meter, mut standing) = (Meter::default(), Standing::default());
        for tenths in 0..215 {
            let (now, calm, late) = (Time(tenths * 100), tenths.min(200) as f64, (tenths - 200).max(0) as f64);
            let (arrived, done) = (calm * 10.0 + late * 50.0, calm * 10.0 + late * slow / 10.0);
            let in_flight = arrived - done;
            let lane = LaneSight {
                in_use: true,
                load: 1.0,
                in_flight,
                delay: in_flight / 500.0,
                committed: done as i64,
                waiting: true,
                usual_wait: Some(0.1),
                ..LaneSight::default()
            };
            let flow = Flow { arrived: (now, arrived), taken: arrived, ..Flow::default() };
            meter.handle_sight(now, &flow, &lane, &terms(declared), &mut standing);
        }
        standing.capacity
    }

    #[test]
    fn a_glance_at_a_slow_start_overrules_no_declared_capacity() {
        for slow in [70.0, 110.0] {
            let found = [None, Some(250.0)].map(|declared| after_a_leap(slow, declared).map(f64::round));
            assert_eq!(found, [Some(slow), None]);
        }
    }

    /// 80 a second come, and the job can do 100. None is fed from 20 s to 24 s.
    #[test]
    fn the_time_in_which_a_lane_is_not_fed_does_not_count_against_its_capacity() {
        let (mut meter, mut standing) = (Meter::default(), Standing::default());
        for tenths in 0..270 {
            let (now, arrived, halted) = (Time(tenths * 100), tenths as f64 * 8.0, (200..240).contains(&tenths));
            let done = tenths.min(200) as f64 * 8.0 + (tenths - 240).max(0) as f64 * 10.0;
            let taken = if halted { done } else { arrived };
            let lane = LaneSight {
                load: 1.0,
                in_flight: taken - done,
                delay: (arrived - done) / 80.0,
                // It finishes the last that it was fed a little into the halt.
                committed: done as i64 + i64::from(tenths >= 205),
                waiting: !halted,
                usual_wait: Some(0.1),
                ..LaneSight::default()
            };
            let flow = Flow { arrived: (now, arrived), taken, skewed: halted, ..Flow::default() };
            meter.handle_sight(now, &flow, &lane, &terms(Some(100.0)), &mut standing);
        }
        assert_eq!(standing.capacity.map(f64::round), Some(100.0));
    }

    #[test]
    fn a_young_job_that_has_rested_is_expected_to_do_more_but_not_more_than_is_declared() {
        let rested = |declared| {
            let mut meter = Meter { youth: Some(Youth { began: Time(0), offered: None }), ..Meter::default() };
            let mut standing = Standing { capacity: Some(100.0), measured_at: Time(20_000), ..Standing::default() };
            meter.age(Time(80_000), &LaneSight::default(), &terms(declared), &mut standing);
            standing.capacity.unwrap()
        };
        assert_eq!([None, Some(120.0), Some(50.0)].map(rested), [200.0, 120.0, 100.0]);
    }
}
