//! Counts what happened, which shows that the seeds reach what they are meant to.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Default)]
pub struct Tally(BTreeMap<&'static str, BTreeMap<String, u64>>);

impl Tally {
    pub fn count(&mut self, heading: &'static str, what: impl ToString) {
        *self.0.entry(heading).or_default().entry(what.to_string()).or_default() += 1;
    }

    pub fn add(&mut self, other: &Tally) {
        for (heading, counts) in &other.0 {
            let own = self.0.entry(heading).or_default();
            counts.iter().for_each(|(what, count)| *own.entry(what.clone()).or_default() += count);
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(heading, counts)| {
            let counts: Vec<_> = counts.iter().map(|(what, count)| format!("{what} {count}")).collect();
            writeln!(f, "{heading}: {}", counts.join(", "))
        })
    }
}
