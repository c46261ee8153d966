//! Turns what people ask for into the next plan, or into a refusal that says what to do instead.

mod abandon;
mod abort;
mod attachment;
mod canary;
mod choice;
mod desk;
mod excesses;
mod history;
mod outlook;
mod replay;
mod requirement;
mod reset;
mod shadow;
mod shedding;
mod skip;
mod snapshot;
mod spread;
mod stateful;
mod steering;
mod switch;
mod tables;
mod terms;
#[cfg(test)]
mod tests;
mod undo;

pub use abort::abort;
pub use attachment::{attach, attachable, detach, take_over_at};
pub use canary::promote;
pub use choice::Situation;
pub use desk::{Decision, Desk, Grant, Policy, Refusal, Setback};
pub use excesses::Excesses;
pub use history::find_switch;
use history::{repeated, repeated_switch};
pub use outlook::{Outlook, may_overlap, too_slow};
pub use replay::replay;
pub use reset::reset;
pub use shadow::{begin_shadow, end_shadow, find_shadow};
pub use shedding::{begin_shedding, replay_deferred, stop_shedding};
pub use skip::skip;
pub use spread::{reshare, withdraw};
pub use steering::{pause, resume, tune};
pub(super) use switch::begin;
use switch::require_apart;
pub use switch::{Proposal, request};
pub use undo::{undo, undoable};
