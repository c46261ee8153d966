//! The routes and their handlers.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Semaphore;

use super::access::{self, Caller};
use super::problem::Problem;
use super::request::{self, MAX_BODY_BYTES, Received};
use super::scrape;
use super::views::{self, PipelineView, ReplayView, SkipView, SwitchView};
use crate::config::PipelineSettings;
use crate::model::HISTORY_KEPT;
use crate::replica::Replica;
use crate::switching::planner;
use crate::sync;

/// Each of these may be waiting for Kafka on a thread of its own.
const MAX_CONCURRENT_REQUESTS: usize = 128;

#[derive(Clone)]
struct Api {
    replica: Arc<Replica>,
    slots: Arc<Semaphore>,
}

type Reply = Result<Response, Problem>;
type Body = Result<Received, Problem>;
type Named<T> = Result<Path<T>, PathRejection>;
type Asker = Extension<Caller>;

pub fn liveness<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new().route("/healthz", get(async || "ok\n"))
}

pub fn router(replica: Arc<Replica>) -> Router {
    // A layer covers only the routes that come before it.
    routes(replica.clone()).layer(middleware::from_fn_with_state(replica, access::guard))
}

fn routes(replica: Arc<Replica>) -> Router {
    let not_found = async || Problem::new(StatusCode::NOT_FOUND, "there is no such route. Start from /v1/pipelines");
    let wrong_method =
        async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "use a method that the Allow header lists");
    liveness()
        .merge(crate::console::routes())
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/v1/pipelines", get(pipelines))
        .route("/v1/pipelines/{pipeline}", get(pipeline))
        .route("/v1/pipelines/{pipeline}/switches", get(switches).post(switch_to))
        .route("/v1/pipelines/{pipeline}/switches/{id}", get(switch))
        .route("/v1/pipelines/{pipeline}/switches/{id}/abort", post(abort))
        .route("/v1/pipelines/{pipeline}/lanes/{lane}/reset", post(reset))
        .route("/v1/pipelines/{pipeline}/plans", post(plan))
        .route("/v1/pipelines/{pipeline}/replays", get(replays).post(feed_again))
        .route("/v1/pipelines/{pipeline}/replays/{id}", get(replay))
        .route("/v1/pipelines/{pipeline}/skips", get(skips).post(skip))
        .fallback(not_found)
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Api { replica, slots: Arc::new(Semaphore::new(MAX_CONCURRENT_REQUESTS)) })
}

impl Api {
    async fn answer<T: IntoResponse>(
        self,
        work: impl FnOnce(&Replica) -> Result<T, Problem> + Send + 'static,
    ) -> Reply {
        let busy =
            |_| Problem::unavailable(format!("{MAX_CONCURRENT_REQUESTS} requests are under way. Ask again later"));
        let slot = self.slots.try_acquire_owned().map_err(busy)?;
        let span = tracing::Span::current();
        let work = tokio::task::spawn_blocking(move || {
            let _held = (slot, span.enter());
            work(&self.replica).map(IntoResponse::into_response)
        });
        work.await.map_err(Problem::unavailable)?
    }
}

async fn ready(State(api): State<Api>) -> Reply {
    api.answer(|replica| replica.catch_up().map(|()| "ready\n").map_err(Problem::unavailable)).await
}

async fn metrics(State(api): State<Api>) -> Reply {
    let text = scrape::render(&api.replica).map_err(Problem::unavailable)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

async fn pipelines(State(api): State<Api>, caller: Asker) -> Reply {
    api.answer(move |replica| {
        let (stale, settings) = (replica.catch_up().err(), replica.settings());
        let visible = settings.pipelines.values().filter(|settings| caller.sees(&settings.name));
        let views: Vec<_> = visible.map(|settings| pipeline_view(replica, &caller, settings, &stale)).collect();
        Ok(Json(json!({ "pipelines": views })))
    })
    .await
}

async fn pipeline(State(api): State<Api>, caller: Asker, name: Named<String>) -> Reply {
    let name = named(name)?;
    api.answer(move |replica| {
        Ok(Json(pipeline_view(replica, &caller, &known(replica, &name)?, &replica.catch_up().err())))
    })
    .await
}

async fn switches(State(api): State<Api>, name: Named<String>) -> Reply {
    let name = named(name)?;
    api.answer(move |replica| {
        current(replica, &name)?;
        let (board, now) = (replica.board(&name), sync::now());
        let history = board.plan().into_iter().flat_map(|plan| plan.switches.iter().map(move |switch| (switch, plan)));
        let views: Vec<_> = history.map(|(switch, plan)| views::switch(switch, plan, &board, now)).collect();
        Ok(Json(json!({ "switches": views })))
    })
    .await
}

async fn switch(State(api): State<Api>, names: Named<(String, String)>) -> Reply {
    let (name, id) = named(names)?;
    api.answer(move |replica| {
        current(replica, &name)?;
        switch_view(replica, &name, &id).map(Json)
    })
    .await
}

async fn switch_to(
    State(api): State<Api>,
    caller: Asker,
    name: Named<String>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (name, body) = (named(name)?, bytes(body)?);
    api.answer(move |replica| {
        known(replica, &name)?;
        let id = replica.switch(&name, &request::switch(&caller.name, &headers, &body)?)?;
        Ok(accepted(&name, "switches", &id, switch_view(replica, &name, &id)?))
    })
    .await
}

async fn plan(State(api): State<Api>, caller: Asker, name: Named<String>, headers: HeaderMap, body: Body) -> Reply {
    let (name, body) = (named(name)?, bytes(body)?);
    api.answer(move |replica| {
        known(replica, &name)?;
        Ok(Json(replica.consider(&name, &request::switch(&caller.name, &headers, &body)?, views::proposal)?))
    })
    .await
}

async fn replays(State(api): State<Api>, name: Named<String>) -> Reply {
    let name = named(name)?;
    api.answer(move |replica| {
        current(replica, &name)?;
        Ok(Json(json!({ "replays": replay_views(replica, &name, None) })))
    })
    .await
}

async fn replay(State(api): State<Api>, names: Named<(String, String)>) -> Reply {
    let (name, id) = named(names)?;
    api.answer(move |replica| current(replica, &name).and_then(|()| replay_view(replica, &name, &id)).map(Json)).await
}

async fn feed_again(
    State(api): State<Api>,
    caller: Asker,
    name: Named<String>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let (name, body) = (named(name)?, bytes(body)?);
    api.answer(move |replica| {
        known(replica, &name)?;
        let id = replica.replay(&name, &request::replay(&caller.name, &headers, &body)?)?;
        Ok(accepted(&name, "replays", &id, replay_view(replica, &name, &id)?))
    })
    .await
}

async fn skips(State(api): State<Api>, name: Named<String>) -> Reply {
    let name = named(name)?;
    api.answer(move |replica| {
        current(replica, &name)?;
        Ok(Json(json!({ "skips": skip_views(replica, &name, None) })))
    })
    .await
}

async fn skip(State(api): State<Api>, caller: Asker, name: Named<String>, headers: HeaderMap, body: Body) -> Reply {
    let (name, body) = (named(name)?, bytes(body)?);
    api.answer(move |replica| {
        known(replica, &name)?;
        let id = replica.skip(&name, &request::skip(&caller.name, &headers, &body)?)?;
        Ok((StatusCode::ACCEPTED, Json(skip_views(replica, &name, Some(&id)).pop())))
    })
    .await
}

async fn abort(State(api): State<Api>, caller: Asker, names: Named<(String, String)>) -> Reply {
    let (name, id) = named(names)?;
    api.answer(move |replica| {
        known(replica, &name)?;
        replica.abort(&name, &id, &caller.name)?;
        Ok(accepted(&name, "switches", &id, switch_view(replica, &name, &id)?))
    })
    .await
}

async fn reset(State(api): State<Api>, names: Named<(String, String)>, headers: HeaderMap, body: Body) -> Reply {
    let ((name, lane), body) = (named(names)?, bytes(body)?);
    // With no body there is no media type to keep a page in a browser from sending this to another site.
    if body.is_empty() && headers.contains_key(header::ORIGIN) {
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "from a browser, send the JSON body {}"));
    }
    api.answer(move |replica| {
        known(replica, &name)?;
        let request = request::reset(lane, &headers, &body)?;
        let truncated = replica.reset(&name, &request)?;
        Ok(Json(json!({ "lane": request.lane, "state_at": request.state_at, "truncated": truncated })))
    })
    .await
}

fn named<T>(path: Named<T>) -> Result<T, Problem> {
    path.map(|Path(names)| names)
        .map_err(|_| Problem::new(StatusCode::NOT_FOUND, "a name in the path is not UTF-8 text"))
}

fn bytes(body: Body) -> Result<Bytes, Problem> {
    body.map(|Received(bytes)| bytes)
}

/// Requires a known pipeline, and that this replica shows all that any has accepted.
fn current(replica: &Replica, name: &str) -> Result<(), Problem> {
    known(replica, name).and_then(|_| replica.catch_up().map_err(Problem::unavailable))
}

/// The guard has turned away unknown names, but a reload may have come since.
fn known(replica: &Replica, name: &str) -> Result<PipelineSettings, Problem> {
    let removed = || Problem::new(StatusCode::NOT_FOUND, format!("pipeline {name} has just been removed"));
    replica.settings().pipelines.get(name).cloned().ok_or_else(removed)
}

/// Status is most wanted when things are wrong, so it is given even if it may be `stale`, with the reason.
fn pipeline_view(
    replica: &Replica,
    caller: &Caller,
    settings: &PipelineSettings,
    stale: &Option<String>,
) -> PipelineView {
    let stale = stale.iter().map(|why| format!("this status may be out of date: {why}"));
    let problems = stale.chain(replica.problems(&settings.name, caller.sees_all())).collect();
    views::pipeline(settings, &replica.board(&settings.name), problems, sync::now())
}

fn switch_view(replica: &Replica, pipeline: &str, id: &str) -> Result<SwitchView, Problem> {
    let board = replica.board(pipeline);
    let pending =
        || Problem::new(StatusCode::NOT_FOUND, format!("pipeline {pipeline} has not started, so it has no switches"));
    let plan = board.plan().ok_or_else(pending)?;
    Ok(views::switch(planner::find_switch(plan, id)?, plan, &board, sync::now()))
}

/// All of a pipeline's, or the one with this id.
fn replay_views(replica: &Replica, pipeline: &str, id: Option<&str>) -> Vec<ReplayView> {
    let (board, now) = (replica.board(pipeline), sync::now());
    let Some(plan) = board.plan() else { return Vec::new() };
    let wanted = plan.replay_reports.iter().filter(|report| id.is_none_or(|id| report.id == id));
    wanted.map(|report| views::replay(report, plan, &board, now)).collect()
}

fn replay_view(replica: &Replica, pipeline: &str, id: &str) -> Result<ReplayView, Problem> {
    let unknown = || format!("there is no replay {id:?}. The history keeps the latest {HISTORY_KEPT}");
    replay_views(replica, pipeline, Some(id)).pop().ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, unknown()))
}

/// All of a pipeline's, or the one with this id.
fn skip_views(replica: &Replica, pipeline: &str, id: Option<&str>) -> Vec<SkipView> {
    let board = replica.board(pipeline);
    let skips = board.plan().into_iter().flat_map(|plan| &plan.skips);
    skips.filter(|skip| id.is_none_or(|id| skip.id == id)).map(views::skip).collect()
}

fn accepted(pipeline: &str, route: &str, id: &str, view: impl Serialize) -> Response {
    let location = format!("/v1/pipelines/{pipeline}/{route}/{id}");
    (StatusCode::ACCEPTED, [(header::LOCATION, location)], Json(view)).into_response()
}
