//! A request for a switch, and the record that is kept of it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Hazard, Time, Variant};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub to: String,
    /// `None` is `auto`.
    pub variant: Option<Variant>,
    pub warmup: Option<Duration>,
    pub timeout: Option<Duration>,
    pub accept: Vec<Hazard>,
    pub if_active: Option<String>,
    pub actor: String,
    pub reason: Option<String>,
    pub idempotency: Option<Idempotency>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Idempotency {
    pub key: String,
    /// Tells a repeated request from another one under the same key.
    pub body_digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switch {
    pub id: String,
    pub from: String,
    pub from_revision: Option<String>,
    pub to: String,
    pub to_revision: Option<String>,
    pub variant: Variant,
    pub hazards: Vec<Hazard>,
    pub actor: String,
    pub reason: Option<String>,
    pub idempotency: Option<Idempotency>,
    pub state: SwitchState,
    pub requested_at: Time,
    pub finished_at: Option<Time>,
    /// What a reader should know: why it was aborted, or that the new lane could not be tried.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SwitchState {
    Running,
    Stuck,
    Completed,
    Aborted,
}

impl Switch {
    const MAX_NOTES: usize = 4;
    const MAX_NOTE_CHARS: usize = 400;

    /// Adds a note, keeping the latest few.
    pub fn note(&mut self, note: &str) {
        let note: String = note.chars().take(Self::MAX_NOTE_CHARS).collect();
        self.notes.retain(|earlier| *earlier != note);
        self.notes.push(note);
        self.notes.drain(..self.notes.len().saturating_sub(Self::MAX_NOTES));
    }
}

impl SwitchState {
    pub fn name(self) -> &'static str {
        match self {
            SwitchState::Running => "running",
            SwitchState::Stuck => "stuck",
            SwitchState::Completed => "completed",
            SwitchState::Aborted => "aborted",
        }
    }
}
