//! What every request is decided from, and how deciding can fall short.

use super::Refusal;
use crate::model::{Lane, Limits, Plan, Time};
use crate::switching::board::Board;
use crate::switching::facts::{Facts, Halt, Query};
use crate::switching::words;

#[derive(Clone, Copy)]
pub struct Desk<'a> {
    pub plan: &'a Plan,
    pub board: &'a Board,
    /// The lanes of the configuration file.
    pub lanes: &'a [Lane],
    /// The names of those that have a `max_skew`.
    pub paced: &'a [&'a str],
    /// The pipeline's own.
    pub limits: Limits,
    pub facts: &'a Facts,
    pub now: Time,
}

#[derive(Debug)]
pub enum Setback {
    Refused(Refusal),
    /// Answer it, and ask again with the same time and board.
    Ask(Query),
}

pub type Decision<T> = Result<T, Setback>;

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        Setback::Refused(refusal)
    }
}

impl From<Halt> for Setback {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Ask(query) => Setback::Ask(query),
            Halt::Wait(wait) => Refusal::Unavailable(wait.reason).into(),
        }
    }
}

impl<'a> Desk<'a> {
    /// An error lists the lanes that there are.
    pub(super) fn lane(&self, name: &str) -> Result<&'a Lane, String> {
        let names = || words::list(self.lanes.iter().map(|lane| &lane.name));
        self.lanes.iter().find(|lane| lane.name == name).ok_or_else(|| format!("{name:?}. The lanes are {}", names()))
    }
}
