//! A time in milliseconds that remembers which terms it is made of.

use std::ops::{Add, Sub};

use crate::model::{Cause, Term};

/// Stands for a wait that has no end. It is finite, so that it cancels out of a difference.
pub const ENDLESS: f64 = 1e13;
/// A term dominates if it makes up this much.
const DOMINANT: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Ms([f64; Term::ALL.len()]);

impl Ms {
    pub fn of(term: Term, ms: f64) -> Ms {
        let mut parts = Ms::default();
        parts.0[term as usize] = ms.min(ENDLESS);
        parts
    }

    pub fn total(self) -> f64 {
        self.0.iter().sum()
    }

    pub fn max(self, other: Ms) -> Ms {
        if other.total() > self.total() { other } else { self }
    }

    pub fn min(self, other: Ms) -> Ms {
        if other.total() < self.total() { other } else { self }
    }

    /// The terms that dominate, largest first, as their shares of `whole`. One that only shortens it has no share.
    pub fn causes(self, whole: i64) -> Vec<Cause> {
        let sum: f64 = self.0.iter().map(|part| part.max(0.0)).sum();
        let shares = Term::ALL.into_iter().map(|term| (term, self.0[term as usize] / sum));
        let dominant = shares.filter(|&(_, share)| whole > 0 && share >= DOMINANT);
        let mut causes: Vec<_> =
            dominant.map(|(term, share)| Cause { term, ms: (share * whole as f64) as i64 }).collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.ms));
        causes
    }
}

impl Add for Ms {
    type Output = Ms;

    fn add(self, other: Ms) -> Ms {
        Ms(std::array::from_fn(|term| self.0[term] + other.0[term]))
    }
}

impl Sub for Ms {
    type Output = Ms;

    fn sub(self, other: Ms) -> Ms {
        Ms(std::array::from_fn(|term| self.0[term] - other.0[term]))
    }
}
