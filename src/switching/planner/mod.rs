//! Turns what people ask for into the next plan, or into a refusal that says what to do instead.

mod choice;
mod replay;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use choice::Situation;
pub use replay::replay;

use super::board::Board;
use super::words;
use crate::model::{
    Attempt, Epoch, HISTORY_KEPT, HandOver, Hazard, Idempotency, Lane, LaneOffset, Match, Measured, Plan, Request,
    Sequence, Sink, Source, SourceOffset, Stage, Start, Stop, Switch, SwitchState, Tenure, Terms, Time, Variant,
    WarmUp,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// What the record of a request that changes nothing shows, unless it names a variant.
const USUAL: Variant =
    Variant { stop: Stop::Drain, warm_up: WarmUp::Before, start: Start::Delayed, hand_over: HandOver::None };

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    /// The request is sound, but not now.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Unknown(String),
    /// Kafka did not answer.
    #[error("{0}. Nothing was changed; ask again later")]
    Unavailable(String),
}

/// A granted request: the id of the switch or replay that it concerns, and the plan to publish unless all is so already.
#[derive(Debug)]
pub struct Grant {
    pub id: String,
    pub plan: Option<Plan>,
}

/// A request for a switch, with what it is decided from.
pub struct Proposal<'a> {
    pub plan: &'a Plan,
    pub request: &'a Request,
    /// The lanes of the configuration file.
    lanes: &'a [Lane],
    pub situation: Situation,
    pub terms: Terms,
    /// Whether the lane that is asked for serves already, with nothing to mend.
    pub changes_nothing: bool,
    now: Time,
}

/// A pipeline's first plan. `marks` are the ends of the lane's input and output.
pub fn first(source: &str, origins: Vec<SourceOffset>, sink: &str, lane: Lane, marks: [Vec<LaneOffset>; 2]) -> Plan {
    let [first_inputs, start] = marks;
    Plan {
        sequence: Sequence(1),
        epoch: Epoch(1),
        source: Source { topic: source.into(), origins, started: 0 },
        sink: Sink { topic: sink.into(), started: 0 },
        serving: Tenure { lane, epoch: Epoch(1), first_inputs, start, overtakes: false },
        leaving: Vec::new(),
        attempt: None,
        replays: Vec::new(),
        replay_number: 0,
        seals: Vec::new(),
        switches: Vec::new(),
        replay_reports: Vec::new(),
    }
}

impl<'a> Proposal<'a> {
    pub fn new(
        plan: &'a Plan,
        board: &Board,
        lanes: &'a [Lane],
        request: &'a Request,
        now: Time,
    ) -> Result<Self, Refusal> {
        let known = |key: &str, name: &str| {
            lanes.iter().find(|lane| lane.name == name).ok_or_else(|| {
                let names = words::list(lanes.iter().map(|lane| &lane.name));
                Refusal::Invalid(format!("`{key}` names no lane: {name:?}. The lanes are {names}"))
            })
        };
        let mut situation = Situation::of(plan, board, known("to", &request.to)?, now);
        request.if_active.as_deref().map(|name| known("if_active", name)).transpose()?;
        let troubled = plan.has_loose_ends() || plan.attempt.is_some();
        let changes_nothing = request.to == plan.serving.lane.name && !(request.supersede && troubled);
        situation.reopens &= !changes_nothing;
        let terms = Terms {
            auto: request.variant.is_none(),
            accept: Hazard::ALL.into_iter().filter(|hazard| request.accept.contains(hazard)).collect(),
            warmup_ms: Time::millis(request.warmup.unwrap_or_default()),
            delay_ms: request.delay.map(Time::millis),
            timeout_ms: Time::millis(request.timeout.unwrap_or(DEFAULT_TIMEOUT)),
        };
        Ok(Proposal { plan, request, lanes, situation, terms, changes_nothing, now })
    }

    /// The variant to use, if the request can be granted.
    pub fn admit(&self) -> Result<Variant, Refusal> {
        let (Proposal { plan, request, situation, .. }, active) = (self, &self.plan.serving.lane.name);
        let chosen = match request.variant {
            named if self.changes_nothing => Ok(named.unwrap_or(USUAL)),
            Some(variant) => situation.admit(variant, &self.terms),
            None => situation.best(&self.terms),
        };
        if let Some(Switch { id, to, state, .. }) = plan.unfinished() {
            let held = plan.attempt.as_ref().is_some_and(|attempt| attempt.held);
            let remedy = match (*state == SwitchState::Stuck, request.supersede) {
                (_, true) if held => None,
                (true, true) => None,
                (true, false) => Some("is stuck. Remove the cause in its notes, or ask again with `supersede`"),
                (false, true) => Some("is not stuck, so it cannot be superseded. Wait for it, or abort it"),
                (false, false) => Some("is unfinished. Wait for it, or abort it"),
            };
            remedy.map_or(Ok(()), |remedy| Err(Refusal::Conflict(format!("switch {id} to {to} {remedy}"))))?;
        }
        if let Some(expected) = request.if_active.as_ref().filter(|expected| *expected != active) {
            return Err(Refusal::Conflict(format!(
                "the active lane is {active}, not {expected}. Check the pipeline's status and ask again"
            )));
        }
        if !self.changes_nothing {
            plan.tenures().try_for_each(|tenure| require_apart(&tenure.lane, &situation.new))?;
        }
        chosen.map_err(Refusal::Invalid)
    }

    fn grant(&self, id: &str) -> Result<Plan, Refusal> {
        let (variant, Proposal { plan, request, now, .. }) = (self.admit()?, self);
        let (from, to) = (&plan.serving.lane, &self.situation.new);
        let mut switch = Switch {
            id: id.into(),
            from: from.name.clone(),
            from_revision: self.lanes.iter().find(|lane| lane.name == from.name).unwrap_or(from).revision.clone(),
            to: to.name.clone(),
            to_revision: to.revision.clone(),
            variant,
            hazards: Vec::new(),
            actor: request.actor.clone(),
            reason: request.reason.clone(),
            idempotency: request.idempotency.clone(),
            state: SwitchState::Running,
            requested_at: *now,
            finished_at: None,
            notes: Vec::new(),
            measured: Measured::default(),
            incidents: Vec::new(),
            tally: None,
        };
        let mut next = plan.amended(|_, stuck| {
            stuck.end(SwitchState::Aborted, *now);
            stuck.note(&format!("superseded by switch {id}"));
        });
        if self.changes_nothing {
            switch.end(SwitchState::Completed, *now);
            switch.note(&format!("{} was serving already, so nothing changed", to.name));
        } else {
            switch.hazards = self.situation.hazards(variant);
            next.seals.retain(|seal| seal.lane.name != to.name && seal.lane.output != to.output);
            begin(&mut next, to, variant, self.terms.clone());
        }
        next.switches.insert(0, switch);
        Ok(next.following(plan, *now))
    }
}

/// Decides on a request for a switch. `lanes` are those of the configuration file, and `id` is for a new switch.
pub fn request(
    plan: &Plan,
    board: &Board,
    lanes: &[Lane],
    request: &Request,
    id: &str,
    now: Time,
) -> Result<Grant, Refusal> {
    let earlier = plan.switches.iter().map(|switch| (&switch.id, &switch.idempotency));
    if let Some(grant) = repeated("switch", earlier, request.idempotency.as_ref())? {
        return Ok(grant);
    }
    Ok(Grant { id: id.into(), plan: Some(Proposal::new(plan, board, lanes, request, now)?.grant(id)?) })
}

/// Gives `next` a new attempt, under a fresh epoch.
pub(super) fn begin(next: &mut Plan, to: &Lane, variant: Variant, terms: Terms) {
    next.epoch = next.epoch.next();
    let overtakes = (variant.stop, variant.start) == (Stop::Drain, Start::Immediate);
    next.attempt = Some(Attempt {
        stage: Stage::Gather,
        since: next.sequence,
        clocked_at: Time::default(),
        variant,
        terms,
        new: Tenure { lane: to.clone(), epoch: next.epoch, first_inputs: Vec::new(), start: Vec::new(), overtakes },
        by_stamp: to.results.matching == Match::Header,
        reopens: next.is_open(&to.name),
        gave_way: false,
        held: false,
    });
}

pub fn abort(plan: &Plan, id: &str, actor: &str, now: Time) -> Result<Grant, Refusal> {
    let switch = find_switch(plan, id)?;
    let stage = plan.stage().filter(|_| plan.unfinished() == Some(switch));
    let next = match (stage, switch.state) {
        (Some(Stage::Abort), _) | (None, SwitchState::Aborted) => None,
        (Some(Stage::Commit) | None, state) => {
            let Switch { from, to, .. } = switch;
            let how = if state == SwitchState::Stuck { " with `supersede`" } else { "" };
            return Err(Refusal::Conflict(format!(
                "it is too late to abort switch {id}, because {to} has taken over. To go back, switch to {from}{how}"
            )));
        }
        (Some(_), _) => Some(plan.advanced(Stage::Abort, |_, switch| switch.note(&format!("aborted by {actor}")))),
    };
    Ok(Grant { id: id.into(), plan: next.map(|next| next.following(plan, now)) })
}

pub fn find_switch<'a>(plan: &'a Plan, id: &str) -> Result<&'a Switch, Refusal> {
    plan.switches.iter().find(|switch| switch.id == id).ok_or_else(|| {
        Refusal::Unknown(format!("there is no switch {id:?}. The history keeps the latest {HISTORY_KEPT}"))
    })
}

/// The grant of an earlier request with the same key.
fn repeated<'a>(
    kind: &str,
    mut earlier: impl Iterator<Item = (&'a String, &'a Option<Idempotency>)>,
    given: Option<&Idempotency>,
) -> Result<Option<Grant>, Refusal> {
    let Some(given) = given else { return Ok(None) };
    match earlier.find(|(_, used)| used.as_ref().is_some_and(|used| used.key == given.key)) {
        Some((id, used)) if used.as_ref() != Some(given) => Err(Refusal::Invalid(format!(
            "this Idempotency-Key was used for {kind} {id} with another body. Use a new key"
        ))),
        found => Ok(found.map(|(id, _)| Grant { id: id.clone(), plan: None })),
    }
}

/// A replica's file may be newer than the plan, so the file's own checks cannot rule this out.
fn require_apart(from: &Lane, to: &Lane) -> Result<(), Refusal> {
    let shared = [&to.input, &to.output].into_iter().find(|topic| [&from.input, &from.output].contains(topic));
    shared.filter(|_| from.name != to.name).map_or(Ok(()), |topic| {
        Err(Refusal::Invalid(format!("{} and {} both use {topic}. Give each lane its own topics", from.name, to.name)))
    })
}
