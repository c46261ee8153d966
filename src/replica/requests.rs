//! Carries out requests. Any replica can, because a plan is changed by compare-and-set on the control topic.

use super::Replica;
use crate::model::{Lane, Plan, ReplayRequest, Request, SwitchState};
use crate::roles::{Answers, Shared};
use crate::switching::board::Board;
use crate::switching::planner::{self, Grant, Proposal, Refusal};
use crate::sync;

/// A proposal loses only when another wins, so a few rounds are plenty.
const ROUNDS: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0}. The request may yet take effect: see the status, or repeat it with the same Idempotency-Key")]
    Unsure(String),
}

impl Replica {
    /// Gives the switch's id once the request is durable.
    pub fn switch(&self, pipeline: &str, request: &Request) -> Result<String, RequestError> {
        let (lanes, mut superseded) = (self.lanes(pipeline), false);
        let grant = self.grant(pipeline, |_, board, plan| {
            superseded = plan.attempt.is_some();
            planner::request(plan, board, &lanes, request, &sync::unique(), sync::now())
        })?;
        let switches = grant.plan.iter().flat_map(|plan| &plan.switches);
        if let Some(switch) = switches.clone().next() {
            tracing::info!(pipeline, id = switch.id, to = switch.to, variant = %switch.variant, reason = switch.reason, "switch requested");
        }
        for ended in switches.take(1 + usize::from(superseded)).filter(|switch| switch.state != SwitchState::Running) {
            self.metrics.switches.with_label_values(&[pipeline, ended.state.name()]).inc();
        }
        Ok(grant.id)
    }

    /// Shows `view` what a request would be decided from, and changes nothing.
    pub fn consider<T>(&self, pipeline: &str, request: &Request, view: fn(&Proposal) -> T) -> Result<T, Refusal> {
        let (board, lanes) = (self.current()?.control.board(pipeline), self.lanes(pipeline));
        Ok(view(&Proposal::new(plan_of(pipeline, &board)?, &board, &lanes, request, sync::now())?))
    }

    pub fn abort(&self, pipeline: &str, id: &str, actor: &str) -> Result<(), RequestError> {
        if self.grant(pipeline, |_, _, plan| planner::abort(plan, id, actor, sync::now()))?.plan.is_some() {
            tracing::info!(pipeline, id, "abort requested");
        }
        Ok(())
    }

    /// Gives the replay's id once the request is durable.
    pub fn replay(&self, pipeline: &str, request: &ReplayRequest) -> Result<String, RequestError> {
        let (lanes, id) = (self.lanes(pipeline), sync::unique());
        let grant = self.grant(pipeline, |shared, _, plan| {
            Answers::new(shared).settle(|facts| planner::replay(plan, &lanes, request, &id, sync::now(), facts))
        })?;
        if grant.plan.is_some() {
            tracing::info!(pipeline, id, "replay requested");
        }
        Ok(grant.id)
    }

    fn lanes(&self, pipeline: &str) -> Vec<Lane> {
        self.settings().pipelines.get(pipeline).map(|settings| settings.definitions()).unwrap_or_default()
    }

    /// The connection, once it shows all that any replica has accepted.
    fn current(&self) -> Result<Shared, Refusal> {
        self.catch_up().and_then(|()| self.shared()).map_err(Refusal::Unavailable)
    }

    fn grant(
        &self,
        pipeline: &str,
        mut decide: impl FnMut(&Shared, &Board, &Plan) -> Result<Grant, Refusal>,
    ) -> Result<Grant, RequestError> {
        let shared = self.current()?;
        for _ in 0..ROUNDS {
            let board = shared.control.board(pipeline);
            let grant = decide(&shared, &board, plan_of(pipeline, &board)?)?;
            let Some(next) = &grant.plan else { return Ok(grant) };
            if shared.control.propose(pipeline, next).map_err(|error| RequestError::Unsure(error.to_string()))? {
                return Ok(grant);
            }
        }
        Err(Refusal::Unavailable("other requests kept getting ahead of this one".into()).into())
    }
}

fn plan_of<'a>(pipeline: &str, board: &'a Board) -> Result<&'a Plan, Refusal> {
    board.unreadable().map_or(Ok(()), |why| Err(Refusal::Unavailable(why)))?;
    let pending = || Refusal::Conflict(format!("pipeline {pipeline} has not started yet. Its status says why"));
    board.plan().map(|plan| &**plan).ok_or_else(pending)
}
