//! Decides who asks, and whether they may. It goes by the method and the path alone and comes before any handler, so
//! a new route under `/v1` is closed to viewers and to other pipelines' tokens until it is opened here.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use serde::Serialize;
use tracing::Instrument;
use utoipa::ToSchema;

use super::problem::Problem;
use crate::config::{ANONYMOUS, Role, Settings, Token};
use crate::replica::Replica;
use crate::switching::words;

/// Who asks, and what they may do.
#[derive(Clone, Serialize, ToSchema)]
pub struct Caller {
    /// The actor of whatever it asks for.
    pub name: String,
    /// An `operator` may do everything. A `viewer` may read, and ask for plans.
    #[schema(value_type = String)]
    role: Role,
    /// Those that its token is for. Null is all.
    #[schema(required)]
    pipelines: Option<BTreeSet<String>>,
    /// False where there are no tokens.
    authenticated: bool,
}

/// What a path under `/v1` is about.
enum Subject<'a> {
    /// Something of which each caller is shown its own part.
    Own,
    /// With the rest of the path.
    Pipeline(String, &'a [&'a str]),
    Other,
}

/// Gives every handler under `/v1` its `Caller`, as an `Extension`.
pub async fn guard(State(replica): State<Arc<Replica>>, mut request: Request, next: Next) -> Response {
    let segments: Vec<_> = request.uri().path().split('/').collect();
    let ["", "v1", path @ ..] = &segments[..] else { return next.run(request).await };
    let settings = replica.settings();
    if settings.http.tokens.is_empty() && !settings.http.insecure && !names_this_machine(request.headers()) {
        let detail = "with no tokens, this API answers only under `localhost` or an IP address, so that no web page can \
            reach it by a name of its own. Use one of those, give `http.tokens`, or set `http.insecure: true`";
        return Problem::new(StatusCode::FORBIDDEN, detail).into_response();
    }
    let caller = match identify(&settings.http.tokens, request.headers()) {
        Ok(caller) => caller,
        Err(stranger) => return stranger.into_response(),
    };
    // Whatever is logged on the way names the actor.
    let (span, subject) = (tracing::error_span!("request", actor = caller.name), Subject::of(path));
    if let Err(detail) = caller.may(request.method(), &subject) {
        span.in_scope(|| tracing::info!(method = %request.method(), path = request.uri().path(), "forbidden"));
        return challenge(StatusCode::FORBIDDEN, r#"Bearer realm="laneswitch", error="insufficient_scope""#, &detail);
    }
    if let Subject::Pipeline(name, _) = &subject
        && !settings.pipelines.contains_key(name)
    {
        return no_pipeline(&settings, &caller, name).into_response();
    }
    request.extensions_mut().insert(caller);
    next.run(request).instrument(span).await
}

/// Whether the request's `Host` is one that nobody else's DNS can have pointed here. A browser always sends one.
fn names_this_machine(headers: &HeaderMap) -> bool {
    let own = |host: &str| {
        let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
        host.parse::<IpAddr>().is_ok() || host == "localhost" || host.ends_with(".localhost")
    };
    let named = |value: &HeaderValue| Authority::try_from(value.as_bytes()).is_ok_and(|found| own(found.host()));
    headers.get(header::HOST).is_none_or(named)
}

enum Stranger {
    NoToken,
    WrongToken,
}

fn identify(tokens: &[Token], headers: &HeaderMap) -> Result<Caller, Stranger> {
    if tokens.is_empty() {
        return Ok(Caller { name: ANONYMOUS.into(), role: Role::Operator, pipelines: None, authenticated: false });
    }
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, presented) =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(Stranger::NoToken)?;
    let token = Token::find(tokens, presented.trim().as_bytes()).ok_or(Stranger::WrongToken)?;
    Ok(Caller { name: token.name.clone(), role: token.role, pipelines: token.pipelines.clone(), authenticated: true })
}

impl IntoResponse for Stranger {
    fn into_response(self) -> Response {
        let (scheme, detail) = match self {
            Stranger::NoToken => (
                r#"Bearer realm="laneswitch""#,
                "this API needs a token. Send the header `Authorization: Bearer TOKEN`, or set LANESWITCH_TOKEN",
            ),
            Stranger::WrongToken => (
                r#"Bearer realm="laneswitch", error="invalid_token""#,
                "the token is not known. Use one that is in this replica's http.tokens",
            ),
        };
        challenge(StatusCode::UNAUTHORIZED, scheme, detail)
    }
}

fn challenge(status: StatusCode, scheme: &'static str, detail: &str) -> Response {
    ([(header::WWW_AUTHENTICATE, HeaderValue::from_static(scheme))], Problem::new(status, detail)).into_response()
}

fn no_pipeline(settings: &Settings, caller: &Caller, name: &str) -> Problem {
    let visible: Vec<_> = settings.pipelines.keys().filter(|name| caller.sees(name)).collect();
    let has = if visible.is_empty() { "none for this token".into() } else { words::list(visible) };
    Problem::unknown(format!("there is no pipeline {name:?}. This replica has {has}"))
}

impl<'a> Subject<'a> {
    fn of(path: &'a [&'a str]) -> Self {
        match path {
            ["pipelines" | "caller"] => Subject::Own,
            // Decoded as a handler would.
            ["pipelines", name, rest @ ..] => {
                Subject::Pipeline(percent_decode_str(name).decode_utf8_lossy().into(), rest)
            }
            _ => Subject::Other,
        }
    }
}

impl Caller {
    pub fn sees(&self, pipeline: &str) -> bool {
        self.pipelines.as_ref().is_none_or(|scope| scope.contains(pipeline))
    }

    pub fn sees_payloads(&self) -> bool {
        self.role == Role::Operator
    }

    pub fn sees_all(&self) -> bool {
        self.pipelines.is_none()
    }

    /// A refusal is the same whether or not the pipeline exists.
    fn may(&self, method: &Method, subject: &Subject) -> Result<(), String> {
        let reads = matches!(*method, Method::GET | Method::HEAD);
        let (in_scope, harmless) = match subject {
            Subject::Own => (reads || self.sees_all(), reads),
            Subject::Pipeline(name, rest) => (self.sees(name), reads || (method == Method::POST && *rest == ["plans"])),
            Subject::Other => (self.sees_all(), reads),
        };
        if !in_scope {
            let scope = words::list(self.pipelines.iter().flatten());
            return Err(format!(
                "the token of {} is only for {scope}. Use another, or widen its `pipelines`",
                self.name
            ));
        }
        if self.role == Role::Viewer && !harmless {
            return Err(format!(
                "{} is a viewer, who may only read and ask for plans. Use an operator's token",
                self.name
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_that_nobody_has_thought_of_is_closed() {
        // Whether each may: an operator, an operator of orders, a viewer, and a viewer of orders.
        for (request, expected) in [
            ("GET pipelines", [true, true, true, true]),
            ("GET caller", [true, true, true, true]),
            ("POST pipelines", [true, false, false, false]),
            ("HEAD pipelines/%6Frders/new", [true, true, true, true]),
            ("GET pipelines/orders%2F..%2Fsales", [true, false, true, false]),
            ("GET pipelines/sales/new", [true, false, true, false]),
            ("GET pipelines//orders", [true, false, true, false]),
            ("POST pipelines/orders/plans", [true, true, true, true]),
            ("POST pipelines/sales/plans", [true, false, true, false]),
            ("PUT pipelines/orders/plans", [true, true, false, false]),
            ("POST pipelines/orders/lanes/plans", [true, true, false, false]),
            ("POST pipelines/orders/plans/new", [true, true, false, false]),
            ("POST pipelines/plans", [true, false, false, false]),
            ("DELETE pipelines/orders/new", [true, true, false, false]),
            ("GET new", [true, false, true, false]),
            ("POST new/orders/plans", [true, false, false, false]),
        ] {
            let (method, path) = request.split_once(' ').unwrap();
            let path: Vec<_> = path.split('/').collect();
            let callers =
                [(Role::Operator, false), (Role::Operator, true), (Role::Viewer, false), (Role::Viewer, true)];
            let allowed = callers.map(|(role, scoped)| {
                let caller = Caller {
                    name: "ci".into(),
                    role,
                    pipelines: scoped.then(|| ["orders".into()].into()),
                    authenticated: true,
                };
                caller.may(&method.parse().unwrap(), &Subject::of(&path)).is_ok()
            });
            assert_eq!(allowed, expected, "{request}");
        }
    }
}
