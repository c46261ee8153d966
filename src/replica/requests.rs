//! Carries out requests. Any replica can, because a plan is changed by compare-and-set on the control topic.

use super::Replica;
use crate::model::{Plan, Request, SwitchState};
use crate::switching::planner::{self, Grant, Refusal};
use crate::sync;

/// A proposal loses only when another wins, so a few rounds are plenty.
const ROUNDS: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    Unavailable(String),
}

impl Replica {
    /// Gives the switch's id once the request is durable.
    pub fn switch(&self, pipeline: &str, request: &Request) -> Result<String, RequestError> {
        let lanes = self.settings().pipelines.get(pipeline).map(|settings| settings.definitions()).unwrap_or_default();
        let grant =
            self.grant(pipeline, |plan| planner::request(plan, &lanes, request, &sync::unique(), sync::now()))?;
        if let Some(switch) = grant.plan.as_ref().and_then(|plan| plan.switches.first()) {
            tracing::info!(pipeline, id = switch.id, to = switch.to, variant = %switch.variant, reason = ?switch.reason, "switch requested");
            if switch.state == SwitchState::Completed {
                self.metrics.switches.with_label_values(&[pipeline, switch.state.name()]).inc();
            }
        }
        Ok(grant.switch)
    }

    pub fn abort(&self, pipeline: &str, id: &str, actor: &str) -> Result<(), RequestError> {
        if self.grant(pipeline, |plan| planner::abort(plan, id, actor))?.plan.is_some() {
            tracing::info!(pipeline, id, "abort requested");
        }
        Ok(())
    }

    fn grant(&self, pipeline: &str, decide: impl Fn(&Plan) -> Result<Grant, Refusal>) -> Result<Grant, RequestError> {
        let unavailable =
            |why: String| RequestError::Unavailable(format!("{why}. Nothing was changed; ask again later"));
        self.catch_up().map_err(unavailable)?;
        let control = self.shared().map_err(unavailable)?.control;
        for _ in 0..ROUNDS {
            let board = control.board(pipeline);
            if let Some(why) = board.unreadable() {
                return Err(unavailable(why));
            }
            let pending = || Refusal::Conflict(format!("pipeline {pipeline} has not started yet. Its status says why"));
            let grant = decide(board.plan().ok_or_else(pending)?)?;
            let Some(next) = &grant.plan else { return Ok(grant) };
            let unsure = |error| {
                RequestError::Unavailable(format!(
                    "{error}. The request may yet take effect: see the status, or repeat it with the same Idempotency-Key"
                ))
            };
            if control.propose(pipeline, next).map_err(unsure)? {
                return Ok(grant);
            }
        }
        Err(unavailable("other requests kept getting ahead of this one".into()))
    }
}
