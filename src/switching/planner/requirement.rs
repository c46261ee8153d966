//! Chooses a variant by its predicted qualities, and holds a named one to the request's limits.

#[cfg(test)]
mod tests;

use super::Proposal;
use crate::model::{Bounds, Limits, Predicted, Quality, Variant, WarmUp};
use crate::switching::words;

/// A variant keeps its usual place unless a later one is better by more than this part, and by more than these milliseconds.
const TIE: (i64, i64) = (10, 5);

/// What clears a profile that says that a lane is too slow.
const RESET: &str = "reset it once it is faster";

/// A limit that a prediction does not keep.
pub struct Excess {
    pub quality: Quality,
    limit: i64,
    predicted: i64,
    /// Whether that is the expected value, and not the top of the range.
    lenient: bool,
}

/// The top of a range must keep a limit. That would rule out every lane that is new, so one that warms up first is judged
/// by what is expected, and again when it is warm.
pub fn excesses(limits: &Limits, predicted: &Predicted, variant: Variant) -> Vec<Excess> {
    let lenient = !predicted.new_seen && variant.warm_up == WarmUp::Before;
    let excess = |quality| {
        let (limit, Bounds { expected, high, .. }) = (limits.of(quality)?, predicted.of(quality).ms);
        Some(Excess { quality, limit, predicted: if lenient { expected } else { high }, lenient })
    };
    Quality::ALL.into_iter().filter_map(excess).filter(|excess| excess.predicted > excess.limit).collect()
}

/// Completes a sentence that starts with a variant's name.
pub fn exceeds(excesses: &[Excess]) -> String {
    let each = |&Excess { quality, limit, predicted, .. }| {
        let most =
            if predicted == Bounds::NEVER { "no end".into() } else { format!("{} ms", words::number(predicted)) };
        format!("{most} for `{}`, against a limit of {}", quality.key(), words::number(limit))
    };
    let verb = if excesses.iter().any(|excess| excess.lenient) { "is expected to" } else { "may" };
    format!("{verb} come to {}", excesses.iter().map(each).collect::<Vec<_>>().join(", and "))
}

struct Candidate {
    variant: Variant,
    /// The expected value of what is to be minimized.
    cost: i64,
    excesses: Vec<Excess>,
}

impl Candidate {
    fn tries(&self) -> bool {
        self.variant.warm_up == WarmUp::Before
    }

    /// How many times its limit the worst quality is.
    fn distance(&self) -> f64 {
        self.excesses.iter().map(|excess| excess.predicted as f64 / excess.limit.max(1) as f64).fold(0.0, f64::max)
    }
}

impl Proposal<'_> {
    pub fn predict(&self, variant: Variant) -> Predicted {
        if self.changes_nothing {
            return Predicted { old_seen: true, new_seen: true, ..Predicted::default() };
        }
        self.outlook.predict(&self.situation, variant)
    }

    /// The variants that would work, best first. Those that `auto` may take come before the rest.
    pub fn ranked(&self) -> Vec<Variant> {
        let (auto, mut all) = (self.auto().ok(), self.candidates(self.situation.ranked(&self.terms)));
        all.sort_by_key(|candidate| {
            let (variant, accepted) = (candidate.variant, self.is_accepted(candidate.variant));
            let class = (self.situation.harm_of(variant), !candidate.tries());
            (Some(variant) != auto, !accepted, !candidate.excesses.is_empty(), class, candidate.cost)
        });
        all.into_iter().map(|candidate| candidate.variant).collect()
    }

    /// What `auto` takes, or why it can take nothing.
    pub fn auto(&self) -> Result<Variant, String> {
        let (situation, minimize) = (&self.situation, self.request.minimize);
        situation.best(&self.terms)?;
        let accepted: Vec<_> = situation.ranked(&self.terms).into_iter().filter(|&v| self.is_accepted(v)).collect();
        let allowed = self.candidates(accepted.iter().copied().filter(|&variant| self.may_take(variant, &accepted)));
        if let Some(why) = self.too_slow.as_ref().filter(|_| allowed.is_empty()) {
            return Err(format!("{why}. No variant could try it first. Name one to go ahead, or {RESET}"));
        }
        let within: Vec<_> = allowed.iter().filter(|candidate| candidate.excesses.is_empty()).collect();
        let class = |own: &Candidate| (situation.harm_of(own.variant), own.tries());
        let Some(first) = within.first().copied() else { return Err(self.none_within(&allowed)) };
        let tied = || within.iter().filter(|candidate| class(candidate) == class(first));
        // Until the old lane has been seen, one guess is no better than another.
        let least = tied().map(|own| own.cost).min().filter(|_| self.outlook.seen()[0] || minimize.is_some());
        let near = least.map_or(i64::MAX, |least| least.saturating_add((least / TIE.0).max(TIE.1)));
        Ok(tied().find(|candidate| candidate.cost <= near).unwrap_or(&first).variant)
    }

    pub(super) fn within_limits(&self, variant: Variant) -> Result<Variant, String> {
        let excesses = excesses(&self.terms.limits, &self.predict(variant), variant);
        if excesses.is_empty() {
            return Ok(variant);
        }
        let other = self.auto().map(|other| format!(", or let auto take {other}")).unwrap_or_default();
        Err(format!("variant {variant} {}. {}{other}", exceeds(&excesses), self.remedy(&excesses)))
    }

    fn is_accepted(&self, variant: Variant) -> bool {
        self.situation.unaccepted(variant, &self.terms.accept).is_empty()
    }

    /// `auto` goes without a trial of the new lane only where one would be more harmful, and never to keep a limit
    /// (invariant 7).
    fn may_take(&self, variant: Variant, accepted: &[Variant]) -> bool {
        let harm = |variant| self.situation.harm_of(variant);
        let tries = |variant: Variant| variant.warm_up == WarmUp::Before;
        let excused = !accepted.iter().any(|&other| tries(other) && harm(other) <= harm(variant));
        tries(variant) || (excused && self.too_slow.is_none())
    }

    fn candidates(&self, variants: impl IntoIterator<Item = Variant>) -> Vec<Candidate> {
        let candidate = |variant| {
            let predicted = self.predict(variant);
            let cost = predicted.of(self.request.minimize.unwrap_or(Quality::Gap)).ms.expected;
            Candidate { variant, cost, excesses: excesses(&self.terms.limits, &predicted, variant) }
        };
        variants.into_iter().map(candidate).collect()
    }

    fn none_within(&self, allowed: &[Candidate]) -> String {
        let nearest = allowed.iter().min_by(|a, b| a.distance().total_cmp(&b.distance()));
        let remedy = self.remedy(nearest.map_or(&[], |own| &own.excesses));
        let nearest = nearest.map(|own| format!(" The nearest, {}, {}.", own.variant, exceeds(&own.excesses)));
        let others = self.candidates(self.situation.ranked(&self.terms));
        let other = others.iter().find(|other| other.excesses.is_empty()).map(|&Candidate { variant, .. }| match &self
            .situation
            .unaccepted(variant, &self.terms.accept)[..]
        {
            [] => format!(", or name {variant}, which keeps them but does not try {} first", self.request.to),
            hazards => format!(", or accept {} for {variant}", words::list(hazards.iter().map(|h| h.name()))),
        });
        format!("no variant keeps the limits.{} {remedy}{}", nearest.unwrap_or_default(), other.unwrap_or_default())
    }

    fn remedy(&self, excesses: &[Excess]) -> String {
        match self.too_slow.as_ref().filter(|_| excesses.iter().any(|excess| excess.predicted == Bounds::NEVER)) {
            Some(why) => format!("{why}. Lift the limits to try it again, or {RESET}"),
            None if self.request.limits.is_some() => "Raise the limits".into(),
            None => "Give `limits` in place of the pipeline's".into(),
        }
    }
}
