//! The routes about the replica itself.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Api, Reply};
use crate::api::access::Caller;
use crate::api::problem::Problem;
use crate::api::scrape;

pub fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(alive)).routes(routes!(ready)).routes(routes!(metrics)).routes(routes!(caller))
}

/// Liveness
#[utoipa::path(get, path = "/healthz", tag = "replica",
    responses((status = 200, description = "The process is alive", body = str)))]
pub async fn alive() -> &'static str {
    "ok\n"
}

/// Readiness
///
/// One broken pipeline does not fail it.
#[utoipa::path(get, path = "/readyz", tag = "replica",
    responses((status = 200, description = "Kafka is reachable and requests can be taken", body = str)))]
async fn ready(State(api): State<Api>) -> Reply {
    api.answer(|replica| replica.catch_up().map(|()| "ready\n").map_err(Problem::unavailable)).await
}

/// Metrics
#[utoipa::path(get, path = "/metrics", tag = "replica",
    responses((status = 200, description = "In Prometheus's text format", body = str)))]
async fn metrics(State(api): State<Api>) -> Reply {
    let text = scrape::render(&api.replica).map_err(Problem::unavailable)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

/// Show what the request's token is for
#[utoipa::path(get, path = "/v1/caller", operation_id = "get_caller", tag = "replica",
    responses((status = 200, description = "The caller", body = Caller)))]
async fn caller(Extension(caller): Extension<Caller>) -> Json<Caller> {
    Json(caller)
}
