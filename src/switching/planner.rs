//! Turns what people ask for into the next plan, or into a refusal that says what to do instead.

use std::time::Duration;

use super::words;
use crate::model::{
    Attempt, Epoch, Lane, LaneOffset, Match, Plan, Request, Sequence, Sink, Source, SourceOffset, Stage, Start, Stop,
    Switch, SwitchState, Tenure, Time, Variant, WarmUp,
};

pub const HISTORY_KEPT: usize = 100;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    /// The request is sound, but not now.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Unknown(String),
}

/// A granted request: the switch that it concerns, and the plan to publish unless all is so already.
#[derive(Debug)]
pub struct Grant {
    pub switch: String,
    pub plan: Option<Plan>,
}

/// A pipeline's first plan.
pub fn first(source: &str, origins: Vec<SourceOffset>, sink: &str, lane: Lane, start: Vec<LaneOffset>) -> Plan {
    Plan {
        sequence: Sequence(1),
        epoch: Epoch(1),
        source: Source { topic: source.into(), origins, started: 0 },
        sink: Sink { topic: sink.into(), started: 0 },
        serving: Tenure { lane, epoch: Epoch(1), start },
        attempt: None,
        seals: Vec::new(),
        switches: Vec::new(),
    }
}

/// Decides on a request for a switch. `lanes` are those of the configuration file, and `id` is for a new switch.
pub fn request(plan: &Plan, lanes: &[Lane], request: &Request, id: &str, now: Time) -> Result<Grant, Refusal> {
    if let Some(earlier) = repeated(plan, request)? {
        return Ok(Grant { switch: earlier.id.clone(), plan: None });
    }
    let find = |name: &str| lanes.iter().find(|lane| lane.name == name);
    let known = |key: &str, name: &str| {
        let names = words::list(lanes.iter().map(|lane| &lane.name));
        find(name).ok_or_else(|| Refusal::Invalid(format!("`{key}` names no lane: {name:?}. The lanes are {names}")))
    };
    let to = known("to", &request.to)?;
    let expected = request.if_active.as_deref().map(|name| known("if_active", name)).transpose()?;
    let variant = choose(request)?;
    if let Some(Switch { id, to, .. }) = plan.unfinished() {
        return Err(Refusal::Conflict(format!("switch {id} to {to} is unfinished. Wait for it, or abort it")));
    }
    let from = &plan.serving.lane;
    if let Some(expected) = expected.filter(|expected| expected.name != from.name) {
        return Err(Refusal::Conflict(format!(
            "the active lane is {}, not {}. Check the pipeline's status and ask again",
            from.name, expected.name
        )));
    }

    let mut next = plan.successor();
    let mut switch = Switch {
        id: id.into(),
        from: from.name.clone(),
        from_revision: find(&from.name).unwrap_or(from).revision.clone(),
        to: to.name.clone(),
        to_revision: to.revision.clone(),
        variant,
        hazards: variant.hazards(),
        actor: request.actor.clone(),
        reason: request.reason.clone(),
        idempotency: request.idempotency.clone(),
        state: SwitchState::Running,
        requested_at: now,
        finished_at: None,
        notes: Vec::new(),
    };
    if to.name == from.name {
        (switch.state, switch.finished_at) = (SwitchState::Completed, Some(now));
        switch.note(&format!("{} was serving already, so nothing changed", to.name));
    } else {
        require_apart(from, to)?;
        let millis = |duration: Duration| i64::try_from(duration.as_millis()).unwrap_or(i64::MAX);
        next.epoch = plan.epoch.next();
        next.seals.retain(|seal| seal.lane.name != to.name && seal.lane.output != to.output);
        next.attempt = Some(Attempt {
            stage: Stage::Gather,
            since: next.sequence,
            variant,
            warmup_ms: millis(request.warmup.unwrap_or_default()),
            timeout_ms: millis(request.timeout.unwrap_or(DEFAULT_TIMEOUT)),
            new: Tenure { lane: to.clone(), epoch: next.epoch, start: Vec::new() },
            by_stamp: to.results.matching == Match::Header,
            end: Vec::new(),
        });
    }
    next.switches.insert(0, switch);
    next.switches.truncate(HISTORY_KEPT);
    Ok(Grant { switch: id.into(), plan: Some(next) })
}

pub fn abort(plan: &Plan, id: &str, actor: &str) -> Result<Grant, Refusal> {
    let switch = find_switch(plan, id)?;
    let stage = plan.stage().filter(|_| plan.unfinished() == Some(switch));
    let next = match (stage, switch.state) {
        (Some(Stage::Abort), _) | (None, SwitchState::Aborted) => None,
        (Some(Stage::Commit) | None, _) => {
            let Switch { from, to, .. } = switch;
            return Err(Refusal::Conflict(format!(
                "it is too late to abort switch {id}, because {to} has taken over. To go back, switch to {from}"
            )));
        }
        (Some(_), _) => Some(plan.advanced(Stage::Abort, |_, switch| switch.note(&format!("aborted by {actor}")))),
    };
    Ok(Grant { switch: id.into(), plan: next })
}

pub fn find_switch<'a>(plan: &'a Plan, id: &str) -> Result<&'a Switch, Refusal> {
    plan.switches.iter().find(|switch| switch.id == id).ok_or_else(|| {
        Refusal::Unknown(format!("there is no switch {id:?}. The history keeps the latest {HISTORY_KEPT}"))
    })
}

fn repeated<'a>(plan: &'a Plan, request: &Request) -> Result<Option<&'a Switch>, Refusal> {
    let Some(given) = &request.idempotency else { return Ok(None) };
    let same_key = |switch: &&Switch| switch.idempotency.as_ref().is_some_and(|used| used.key == given.key);
    match plan.switches.iter().find(same_key) {
        Some(earlier) if earlier.idempotency != request.idempotency => Err(Refusal::Invalid(format!(
            "this Idempotency-Key was used for switch {} with another body. Use a new key",
            earlier.id
        ))),
        earlier => Ok(earlier),
    }
}

/// A replica's file may be newer than the plan, so the file's own checks cannot rule this out.
fn require_apart(from: &Lane, to: &Lane) -> Result<(), Refusal> {
    let shared = [&to.input, &to.output].into_iter().find(|topic| [&from.input, &from.output].contains(topic));
    shared.map_or(Ok(()), |topic| {
        Err(Refusal::Invalid(format!("{} and {} both use {topic}. Give each lane its own topics", from.name, to.name)))
    })
}

/// The variants that the coordinator can carry out.
fn offered() -> impl Iterator<Item = Variant> {
    Variant::all().into_iter().filter(|variant| variant.stop == Stop::Drain && variant.start == Start::Delayed)
}

fn choose(request: &Request) -> Result<Variant, Refusal> {
    let unaccepted = |variant: &Variant| -> Vec<_> {
        variant.hazards().into_iter().filter(|hazard| !request.accept.contains(hazard)).map(|h| h.name()).collect()
    };
    let refuse = |why: String| Refusal::Invalid(format!("{why}. Use auto, or one of {}", words::list(offered())));
    let Some(variant) = request.variant else {
        let acceptable = offered().filter(|variant| unaccepted(variant).is_empty());
        let best = acceptable.min_by_key(|variant| (variant.hazards().len(), variant.warm_up != WarmUp::Before));
        return best.ok_or_else(|| refuse("no variant avoids the hazards that were not accepted".into()));
    };
    if !offered().any(|offer| offer == variant) {
        let hazards = unaccepted(&variant);
        let harm = if hazards.is_empty() { String::new() } else { format!("may cause {}, and ", words::list(hazards)) };
        return Err(refuse(format!("variant {variant} {harm}is not available")));
    }
    if variant.warm_up == WarmUp::None && request.warmup.is_some_and(|warmup| !warmup.is_zero()) {
        return Err(Refusal::Invalid(format!("variant {variant} has no warm-up. Leave out `warmup`, or use WDY")));
    }
    Ok(variant)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Idempotency;
    use crate::switching::samples;

    fn ask(plan: &Plan, change: impl FnOnce(&mut Request)) -> Result<Grant, Refusal> {
        let mut wanted = Request { to: "green".into(), ..Request::default() };
        change(&mut wanted);
        request(plan, &samples::lanes(Match::None), &wanted, &format!("s{}", plan.sequence), Time(0))
    }

    #[test]
    fn auto_tries_the_new_lane_first() {
        let plan = ask(&samples::plan(), |_| {}).unwrap().plan.unwrap();
        assert_eq!(plan.attempt.unwrap().variant.to_string(), "WDY");
    }

    #[test]
    fn a_hazardous_variant_is_refused_with_its_hazard_and_the_safe_ones() {
        let refusal = ask(&samples::plan(), |request| request.variant = Variant::named("I")).unwrap_err();
        let expected = "variant I may cause loss, and is not available. Use auto, or one of DY, DYW and WDY";
        assert_eq!(refusal, Refusal::Invalid(expected.into()));
    }

    #[test]
    fn a_key_gives_the_same_switch_again_but_not_for_another_body() {
        let keyed = |digest: &str| Some(Idempotency { key: "k".into(), body_digest: digest.into() });
        let first = ask(&samples::plan(), |request| request.idempotency = keyed("a")).unwrap();
        let plan = first.plan.unwrap();
        let again = ask(&plan, |request| request.idempotency = keyed("a")).unwrap();
        assert_eq!((again.switch, again.plan), (first.switch, None));
        assert!(matches!(ask(&plan, |request| request.idempotency = keyed("b")), Err(Refusal::Invalid(_))));
        assert!(matches!(ask(&plan, |_| {}), Err(Refusal::Conflict(_))));
    }

    #[test]
    fn asking_for_the_serving_lane_completes_at_once_and_the_history_stays_bounded() {
        let mut plan = samples::plan();
        for _ in 0..HISTORY_KEPT + 5 {
            plan = ask(&plan, |request| request.to = "blue".into()).unwrap().plan.unwrap();
        }
        assert_eq!((plan.attempt, plan.epoch, plan.switches.len()), (None, Epoch(1), HISTORY_KEPT));
        assert_eq!(plan.switches[0].state, SwitchState::Completed);
    }

    #[test]
    fn abort_works_until_commit_and_is_refused_from_then_on() {
        for stage in [Stage::Gather, Stage::Prepare, Stage::Cut] {
            let grant = abort(&samples::attempt("WDY", Match::Header, stage), "s", "ci").unwrap();
            assert_eq!(grant.plan.unwrap().stage(), Some(Stage::Abort));
        }
        let committed = samples::attempt("WDY", Match::Header, Stage::Commit);
        assert!(matches!(abort(&committed, "s", "ci"), Err(Refusal::Conflict(_))));
        assert!(matches!(abort(&committed, "other", "ci"), Err(Refusal::Unknown(_))));
    }
}
