//! The limits that a prediction does not keep.

use std::fmt;

use crate::model::{Bounds, Limits, Predicted, Quality, Variant, WarmUp};
use crate::switching::words;

/// As text, it completes a sentence that starts with a variant's name.
pub struct Excesses {
    each: Vec<Excess>,
    /// Whether they go by the expected values, and not by the tops of the ranges.
    lenient: bool,
}

struct Excess {
    quality: Quality,
    limit: i64,
    predicted: i64,
}

impl Excesses {
    /// The top of a range must keep a limit. That would rule out every lane that is new, so one that warms up first is
    /// judged by what is expected, and again when it is warm.
    pub fn of(limits: &Limits, predicted: &Predicted, variant: Variant) -> Self {
        let lenient = !predicted.new_seen && variant.warm_up == WarmUp::Before;
        let excess = |quality| {
            let (limit, Bounds { expected, high, .. }) = (limits.of(quality)?, predicted.of(quality).ms);
            let predicted = if lenient { expected } else { high };
            (predicted > limit).then_some(Excess { quality, limit, predicted })
        };
        Excesses { each: Quality::ALL.into_iter().filter_map(excess).collect(), lenient }
    }

    pub fn is_empty(&self) -> bool {
        self.each.is_empty()
    }

    pub fn qualities(&self) -> impl Iterator<Item = Quality> {
        self.each.iter().map(|excess| excess.quality)
    }

    /// How many times its limit the worst quality is.
    pub(super) fn distance(&self) -> f64 {
        self.each.iter().map(|excess| excess.predicted as f64 / excess.limit.max(1) as f64).fold(0.0, f64::max)
    }

    pub(super) fn are_endless(&self) -> bool {
        self.each.iter().any(|excess| excess.predicted == Bounds::NEVER)
    }
}

impl fmt::Display for Excesses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = |&Excess { quality, limit, predicted }| {
            let most =
                if predicted == Bounds::NEVER { "no end".into() } else { format!("{} ms", words::number(predicted)) };
            format!("{most} for `{}`, against a limit of {}", quality.key(), words::number(limit))
        };
        let verb = if self.lenient { "is expected to" } else { "may" };
        write!(f, "{verb} come to {}", self.each.iter().map(each).collect::<Vec<_>>().join(", and "))
    }
}
