//! Decides on a request for a switch.

use super::{
    Decision, Desk, Grant, Outlook, Refusal, Situation, abandon, repeated_switch, shedding, spread, steering, tables,
    terms, too_slow,
};
use crate::model::{
    Attempt, Canary, HandOver, Hazard, Lane, Measured, Plan, Request, Stage, Switch, SwitchState, Tenure, Terms,
    Variant, bundle,
};
use crate::switching::continuity::Continuity;
use crate::switching::{approval, growth, identity};

/// What the record shows of a request that only stops a lane which is leaving.
const ABRUPT: Variant = Variant { hand_over: HandOver::None, ..Variant::IS };

/// A request for a switch, with what it is decided from.
pub struct Proposal<'a> {
    pub desk: Desk<'a>,
    pub request: &'a Request,
    pub situation: Situation,
    pub terms: Terms,
    pub(super) outlook: Outlook<'a>,
    /// Why the new lane can never catch up, if it cannot.
    pub too_slow: Option<String>,
    /// Whether the lane that is asked for serves already, with nothing to mend.
    pub changes_nothing: bool,
    /// Whether it serves already with state, and the lane before it is to be stopped.
    pub(super) abandons: bool,
    /// For a canary with state: as in [`growth::has_moved_keys`].
    pub(super) keys_moved: bool,
}

impl<'a> Proposal<'a> {
    pub fn new(desk: Desk<'a>, request: &'a Request) -> Decision<Self> {
        let Desk { plan, board, facts, now, .. } = desk;
        let known = |key: &str, name: &str| {
            desk.lane(name).map_err(|which| Refusal::Invalid(format!("`{key}` names no lane: {which}")))
        };
        let new = known("to", &request.to)?;
        request.if_active.as_deref().map(|name| known("if_active", name)).transpose()?;
        let serves = request.to == plan.serving.lane.name;
        let changes_nothing = serves && !(request.supersede && plan.is_troubled());
        let abandons = serves && request.supersede && new.has_state() && plan.unstopped().count() > 1;
        let mut situation = Situation::of(plan, board, new, now);
        situation.reopens &= !changes_nothing;
        if spread::joins(plan, request) {
            // Only the serving lane gives buckets up, but a warm-up has the input of all.
            situation.old.sort_by_key(|lane| !lane.side_effects);
            situation.old.truncate(1);
        }
        situation.stalled = situation.stalled.or(request.stalled.clone());
        let tables;
        (tables, situation.stale) = if serves { Default::default() } else { tables::of(desk, request, &situation)? };
        situation.paced = !serves
            && new.windows.is_some()
            && (desk.policy.paced.contains(&new.name) || !facts.repartitions(new)?.is_empty());
        // If an acknowledgement is missing just now, the coordinator makes this check later.
        let (feeds, gates) = (board.feeds(now), board.gates(now));
        let heard = feeds.len() == plan.source.origins.len() && gates.len() == plan.serving.start.len();
        let mut resume = Vec::new();
        // Until they show a lane that is fed aside, its first inputs would seem to have come from elsewhere.
        let mut begun = plan.shadow.iter().map(|shadow| shadow.since).chain(plan.warm.iter().map(|warm| warm.since));
        let current = begun.all(|since| feeds.values().all(|ack| ack.sequence >= since));
        if heard && current && plan.lanes_needed().all(|lane| lane.name != new.name) {
            let acks: Vec<_> = feeds.into_values().collect();
            let continuity = Continuity { plan, lane: new, acks: &acks, gates: &gates, facts, now };
            situation.broken = continuity.resume()?.map(|offsets| resume = offsets).err();
        }
        let terms = Terms { tables, ..terms::of(desk, request, &situation) };
        let outlook =
            Outlook::new((plan, board, now), (new, board.profiles().of(new, plan)), &situation, &terms, &resume);
        let too_slow = too_slow(plan, board, new).filter(|_| !serves && request.spread.is_none());
        let keys_moved = terms.stepwise && new.has_state() && growth::has_moved_keys(plan, facts)?;
        Ok(Proposal { desk, request, situation, terms, outlook, too_slow, changes_nothing, abandons, keys_moved })
    }

    /// The variant to use, if the request can be granted.
    pub fn admit(&self) -> Result<Variant, Refusal> {
        let Proposal { desk: Desk { plan, .. }, request, .. } = self;
        let active = &plan.active().name;
        self.desk.require_attached("switch")?;
        if let Some(Switch { id, to, state, .. }) = plan.unfinished() {
            let held = plan.attempt.as_ref().is_some_and(|attempt| attempt.held);
            // The sink may be waiting for a lane with windows that has died, and it is too late to abort.
            let closing = self.abandons && plan.leaving.iter().any(|leaving| leaving.until.is_some());
            // The same goes for a lane that has died before it finished its first inputs.
            let overlaps = plan.serving.overlap.is_some();
            let remedy = match (*state == SwitchState::Stuck, request.supersede) {
                (_, true) if self.abandons && plan.divides_state() => Some("has moved state. To go back, abort it"),
                (_, true) if held || closing || overlaps || plan.is_split() => None,
                (true, true) => None,
                (true, false) => Some("is stuck. Remove the cause in its notes, or ask again with `supersede`"),
                (false, true) => Some("is not stuck, so it cannot be superseded. Wait for it, or abort it"),
                (false, false) if overlaps => {
                    Some("is unfinished. If its new job has died, ask again with `supersede`")
                }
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
            self.admit_lane()?;
        }
        let variant = self.choose()?;
        self.require_verdict().map(|()| variant)
    }

    pub(super) fn admit_lane(&self) -> Result<(), Refusal> {
        let (plan, new) = (self.desk.plan, &self.situation.new);
        let warm = plan.warm.iter().map(|warm| &warm.tenure);
        plan.tenures().chain(warm).try_for_each(|tenure| require_apart(&tenure.lane, new))?;
        self.admit_steps()?;
        shedding::require_none_owed(plan, new)
    }

    /// Ends all else that the new lane is used or watched for. Its attempt keeps it in use until nobody feeds it any more.
    pub(super) fn clear_way(&self, next: &mut Plan, id: &str) {
        let to = &self.situation.new;
        next.warm.retain(|warm| warm.tenure.lane.name != to.name);
        next.cool(|_| to.side_effects);
        next.end_shadow(self.desk.now, &format!("switch {id} to {} was asked for", to.name));
        next.seals.retain(|seal| seal.lane.name != to.name && seal.lane.output != to.output);
    }

    pub(super) fn choose(&self) -> Result<Variant, Refusal> {
        let Proposal { request, situation, .. } = self;
        let active = &self.desk.plan.active().name;
        let chosen = match request.variant {
            named if self.changes_nothing => Ok(named.unwrap_or(Variant::WDY)),
            _ if self.abandons && request.accept.contains(&Hazard::Loss) => Ok(ABRUPT),
            _ if self.abandons => Err(format!(
                "{active} serves already, and stopping the lane before it may cause loss. Add that to `accept` to go ahead"
            )),
            Some(variant) => situation.admit(variant, &self.terms).and_then(|variant| self.within_limits(variant)),
            None => self.auto(),
        };
        chosen.map_err(Refusal::Invalid)
    }

    pub(super) fn require_verdict(&self) -> Result<(), Refusal> {
        let (Desk { plan, board, lanes, .. }, new @ Lane { name, .. }) = (self.desk, &self.situation.new);
        let needed = self.terms.gates.needs_shadow() && !self.changes_nothing;
        needed.then(|| approval::lack(plan, board, lanes, new)).flatten().map_or(Ok(()), |why| {
            Err(Refusal::Conflict(format!(
                "a switch to {name} needs a passed shadow verdict, and {why}. Ask again when a shadow run of {name} has \
                 passed, or with `gates.shadow` false, which is --skip-shadow"
            )))
        })
    }

    pub(super) fn grant(&self, id: &str) -> Decision<Plan> {
        let (variant, Proposal { desk: Desk { plan, lanes, now, .. }, request, .. }) = (self.admit()?, self);
        let left = plan.unstopped().next().filter(|_| self.abandons).unwrap_or(&plan.serving);
        let (from, to) = (&left.lane, &self.situation.new);
        let mut switch = Switch {
            id: id.into(),
            from: from.name.clone(),
            from_revision: lanes.iter().find(|lane| lane.name == from.name).unwrap_or(from).revision.clone(),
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
            predicted: (!self.abandons).then(|| self.predict(variant)),
            sequence: plan.sequence.next(),
            undoes: request.undoes.clone(),
            canary: (self.terms.stepwise && !self.changes_nothing)
                .then(|| Canary { steps: request.steps.clone(), ..Canary::default() }),
        };
        let mut next = plan.amended(|_, stuck| {
            stuck.end(SwitchState::Aborted, *now);
            stuck.note(&format!("superseded by switch {id}"));
        });
        if self.changes_nothing {
            switch.end(SwitchState::Completed, *now);
            switch.note(&format!("{} was serving already, so nothing changed", to.name));
        } else if self.abandons {
            switch.hazards = vec![Hazard::Loss];
            if next.attempt.is_none() {
                switch.end(SwitchState::Completed, *now);
            }
        } else {
            switch.hazards = self.situation.hazards(variant);
            self.too_slow.iter().chain(&self.caveat()).for_each(|why| switch.note(why));
            self.clear_way(&mut next, id);
            begin(&mut next, to, variant, self.terms.clone());
        }
        next.switches.insert(0, switch);
        if self.abandons {
            next.attempt.iter_mut().for_each(|attempt| attempt.since = next.sequence);
            next.serving.table.iter_mut().for_each(|table| table.switch = id.into());
            abandon::abandon(self.desk, &mut next)?;
        }
        Ok(next.following(plan, *now))
    }
}

/// Decides on a request for a switch. `id` is for a new one.
pub fn request(desk: Desk, request: &Request, id: &str) -> Decision<Grant> {
    if let Some(grant) = repeated_switch(desk.plan, request)? {
        return Ok(grant);
    }
    let proposal = Proposal::new(desk, request)?;
    if spread::joins(desk.plan, request) {
        return Ok(proposal.join()?);
    }
    steering::make_way(desk, request)?;
    Ok(Grant { id: id.into(), plan: Some(proposal.grant(id)?) })
}

/// Gives `next` a new attempt, under a fresh epoch unless its lane has state and some of the partitions already.
pub(in crate::switching) fn begin(next: &mut Plan, to: &Lane, variant: Variant, terms: Terms) {
    let heir = next.split_of(&to.name).filter(|_| next.divides_state()).map(|split| split.tenure.clone());
    if heir.is_some() {
        next.unpark(&to.name);
    }
    next.epoch = next.epoch.next();
    next.stop_shedding();
    if !next.is_open(&to.name) {
        identity::forget(next, to);
    }
    let stage = if heir.is_some() { Stage::Learn } else { Stage::Gather };
    let new = heir.unwrap_or(Tenure { overtakes: variant.overtakes(), ..Tenure::new(to.clone(), next.epoch) });
    next.attempt = Some(Attempt {
        by_stamp: to.cuts_by_stamp(),
        reopens: next.is_open(&to.name),
        shadowed: next.ledger(&to.name).is_some_and(|ledger| ledger.shadowed),
        ..Attempt::new(stage, next.sequence, variant, terms, new)
    });
}

/// A replica's file may be newer than the plan, so the file's own checks cannot rule this out.
pub(super) fn require_apart(from: &Lane, to: &Lane) -> Result<(), Refusal> {
    let shared = bundle::topics(&to.output).chain(bundle::topics(&to.input).filter(|_| !(from.direct && to.direct)));
    shared.filter(|_| from.name != to.name).find(|topic| from.uses(topic)).map_or(Ok(()), |topic| {
        Err(Refusal::Invalid(format!("{} and {} both use {topic}. Give each lane its own topics", from.name, to.name)))
    })
}
