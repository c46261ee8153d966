//! The waiting results that may be each other's counterparts, and how each way of matching settles them.

use std::collections::VecDeque;

use super::{Output, Print, Settled};
use crate::model::Time;

#[derive(Default)]
pub(super) struct Group {
    /// Oldest first.
    sides: [VecDeque<Waiting>; 2],
    pub bytes: [usize; 2],
    /// Whether updates have gone unmatched since the two aggregates last agreed.
    strayed: bool,
}

struct Waiting {
    result: Output,
    /// An aggregate's result stays after it has found its equal, as its lane's latest value.
    matched: bool,
    /// The round after which nothing that waited beside it can turn out to be its counterpart.
    due: Option<i64>,
}

/// Two results that are equal.
pub(super) struct Pair {
    /// The later of theirs, since a fault that comes with the pair cannot be counted any sooner.
    pub round: i64,
    pub doubtful: [bool; 2],
    pub print: Print,
}

impl Group {
    pub fn is_empty(&self) -> bool {
        self.sides.iter().all(VecDeque::is_empty)
    }

    pub fn has(&self, digest: u64) -> bool {
        self.sides.iter().flatten().any(|waiting| waiting.result.print.digest == digest)
    }

    fn push(&mut self, side: usize, result: Output, matched: bool) {
        self.bytes[side] += result.bytes();
        // Most groups never have a second result.
        if self.sides[side].capacity() == 0 {
            self.sides[side].reserve_exact(1);
        }
        self.sides[side].push_back(Waiting { result, matched, due: None });
    }

    /// Takes out those of one side for which `leaves`, given their index.
    fn take(&mut self, side: usize, mut leaves: impl FnMut(usize, &Waiting) -> bool) -> Vec<Waiting> {
        let (mut gone, all) = (Vec::new(), &mut self.sides[side]);
        for index in 0..all.len() {
            match all.pop_front() {
                Some(waiting) if leaves(index, &waiting) => gone.push(waiting),
                staying => all.extend(staying),
            }
        }
        self.bytes[side] -= gone.iter().map(|waiting| waiting.result.bytes()).sum::<usize>();
        gone
    }

    fn remove(&mut self, side: usize, index: usize) {
        self.bytes[side] -= self.sides[side].remove(index).map_or(0, |waiting| waiting.result.bytes());
    }

    /// The oldest result of the other lane that equals this one.
    fn partner(&self, side: usize, result: &Output, tolerance: f64) -> Option<(usize, Pair)> {
        let others = &self.sides[1 - side];
        let index =
            others.iter().position(|other| !other.matched && other.result.print.agrees(&result.print, tolerance))?;
        let (other, mut doubtful) = (&others[index].result, [result.doubtful; 2]);
        doubtful[1 - side] = other.doubtful;
        Some((index, Pair { round: result.round.max(other.round), doubtful, print: result.print.clone() }))
    }

    pub fn add(&mut self, side: usize, result: Output, tolerance: f64) -> Option<Pair> {
        let found = self.partner(side, &result, tolerance);
        match &found {
            Some((index, _)) => self.remove(1 - side, *index),
            None => self.push(side, result, false),
        }
        found.map(|(_, pair)| pair)
    }

    /// As [`Group::add`], for an aggregate. Once the lanes agree, the way that each took there no longer matters.
    pub fn update(&mut self, side: usize, result: Output, tolerance: f64) -> Option<Pair> {
        let found = self.partner(side, &result, tolerance);
        if let Some((index, _)) = found {
            (0..index).for_each(|_| self.remove(1 - side, 0));
            (self.sides[1 - side][0].matched, self.strayed) = (true, false);
        }
        // A lane that rebuilds its state goes through all of history.
        if found.is_some() || result.doubtful {
            (self.sides[side], self.bytes[side]) = Default::default();
        }
        self.push(side, result, found.is_some());
        found.map(|(_, pair)| pair)
    }

    /// For one input, or one window and key: once its rounds are finished, all its results are here. Two jobs need not
    /// close a window at the same input, so one is only taken to have left it out when it has `written` a later one.
    pub fn settle_whole(&mut self, round: i64, written: [Option<Time>; 2], settled: &mut Settled) {
        if self.sides.iter().flatten().any(|waiting| waiting.result.round > round) {
            return;
        }
        let may_come = |side: usize| {
            let lacked =
                self.sides[1 - side].front().filter(|_| self.sides[side].is_empty()).map(|other| &other.result);
            lacked.filter(|other| other.window.is_some() && other.window >= written[side])
        };
        if let Some(early) = may_come(0).or(may_come(1)) {
            settled.undecided += i64::from(!early.doubtful);
            return;
        }
        let [served, mut others] = std::mem::take(self).sides;
        if served.iter().chain(&others).any(|waiting| waiting.result.doubtful) {
            return;
        }
        let mut unpaired = Vec::new();
        for Waiting { result, .. } in served {
            match others.iter().position(|other| other.result.key == result.key).and_then(|index| others.remove(index))
            {
                Some(other) => settled.faults.push([Some(result), Some(other.result)]),
                None => unpaired.push(result),
            }
        }
        settled
            .faults
            .extend(unpaired.into_iter().map(|own| [Some(own), others.pop_front().map(|other| other.result)]));
        settled.faults.extend(others.into_iter().map(|other| [None, Some(other.result)]));
    }

    /// For one key, whose results go on coming. Those without an equal are paired in their order.
    pub fn settle_in_turn(
        &mut self,
        round: i64,
        settled: &mut Settled,
        mut excused: impl FnMut(usize, &Output) -> bool,
    ) {
        let lacks_equal = |waiting: &Waiting| waiting.result.round <= round;
        for side in 0..2 {
            self.take(side, |_, own| lacks_equal(own) && (own.result.doubtful || excused(side, &own.result)));
        }
        let pairs = self.sides.iter().map(|side| side.iter().filter(|own| lacks_equal(own)).count()).min().unwrap_or(0);
        let [served, others] = [0, 1].map(|side| {
            let mut turns = 0..pairs;
            self.take(side, |_, own| lacks_equal(own) && turns.next().is_some())
        });
        settled
            .faults
            .extend(served.into_iter().zip(others).map(|(own, other)| [Some(own.result), Some(other.result)]));
        // What still waits in the other lane may yet prove to have no equal either.
        for side in 0..2 {
            let latest = self.sides[1 - side].iter().map(|other| other.result.round).max().unwrap_or(round);
            self.sides[side]
                .iter_mut()
                .filter(|own| lacks_equal(own))
                .for_each(|own| own.due = own.due.or(Some(latest)));
            for lone in self.take(side, |_, own| own.due.is_some_and(|due| due <= round)) {
                let mut fault = [None, None];
                fault[side] = Some(lone.result);
                settled.faults.push(fault);
            }
            settled.undecided += self.sides[side].iter().filter(|own| lacks_equal(own)).count() as i64;
        }
    }

    /// For one key of an aggregate. Its latest values have had the same inputs once it has no unfinished result.
    pub fn settle_latest(&mut self, round: i64, settled: &mut Settled, tolerance: f64) {
        let open = |waiting: &Waiting| !waiting.matched && !waiting.result.doubtful;
        if self.sides.iter().flatten().any(|waiting| waiting.result.round > round) {
            for side in 0..2 {
                let count = self.sides[side].len();
                self.strayed |= self.sides[side].iter().any(|own| own.result.round <= round && open(own));
                self.take(side, |index, own| own.result.round <= round && index + 1 < count);
            }
            settled.undecided += i64::from(self.strayed);
            return;
        }
        let latest = std::mem::take(self).sides.map(|mut side| side.pop_back());
        if !latest.iter().flatten().any(open) {
            return;
        }
        match latest.map(|waiting| waiting.map(|waiting| waiting.result)) {
            [Some(own), Some(other)] if own.print.agrees(&other.print, tolerance) => settled.equal += 1,
            fault => settled.faults.push(fault),
        }
    }
}
