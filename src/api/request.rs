//! Reads a request for a switch, a shadow run, a replay, a skip or a reset from its headers and body.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::FromRequest;
use axum::http::{HeaderMap, StatusCode, header};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::bodies::{LimitsBody, Offsets, ReplayBody, ResetBody, ShadowBody, SkipBody, SwitchBody};
use super::object::Object;
use super::problem::Problem;
use crate::config;
use crate::model::{
    Idempotency, Limits, Quality, Range, Real, ReplayRequest, Request, Reset, Rules, ShadowRequest, SkipRequest,
    Variant, Wanted,
};
use crate::switching::words;

/// For each of a handshake, a request's head, and its body. The wait for a head starts when the last reply ends.
pub const PATIENCE: Duration = Duration::from_secs(10);
pub const MAX_BODY_BYTES: usize = 16 << 10;
/// It is serde_json that enforces it.
const MAX_DEPTH: usize = 127;
const MAX_IGNORED: usize = 64;
const MAX_REASON_BYTES: usize = 1000;
pub const MAX_KEY_BYTES: usize = 255;
const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);

/// A request's body, which has come in time and within the limit.
pub struct Received(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for Received {
    type Rejection = Problem;

    async fn from_request(request: axum::extract::Request, state: &S) -> Result<Self, Problem> {
        let late = |_| {
            let detail = format!("the body took over {}. Send it at once", words::duration(PATIENCE));
            Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
        };
        let body = tokio::time::timeout(PATIENCE, Bytes::from_request(request, state)).await.map_err(late)?;
        body.map(Received).map_err(|rejection| {
            Problem::new(rejection.status(), format!("the body could not be read, or is over {MAX_BODY_BYTES} bytes"))
        })
    }
}

/// The body, and the request's key if it has one. `example` is a body that would do.
fn read<T: DeserializeOwned>(
    headers: &HeaderMap,
    bytes: &[u8],
    example: &str,
) -> Result<(T, Option<Idempotency>), Problem> {
    let invalid = |why: String| Problem::invalid(format!("{why}. Send an object such as {example}"));
    // A page in a browser cannot send this type to another site unasked.
    let media_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    if !bytes.is_empty()
        && !media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"))
    {
        return Err(Problem::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "send the header `Content-Type: application/json`",
        ));
    }
    let json = serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
    let mut json: Value = json.map_err(|error| match error.to_string() {
        why if why.starts_with("recursion limit") => invalid(format!("the body nests deeper than {MAX_DEPTH} levels")),
        why => invalid(format!("the body is not JSON: {why}")),
    })?;
    if !json.is_object() {
        return Err(invalid("the body is not a JSON object".into()));
    }
    json.sort_all_objects();
    let body = serde_path_to_error::deserialize(&json).map_err(|error| invalid(error.to_string()))?;
    Ok((body, idempotency(headers, &json)?))
}

pub fn replay(actor: &str, headers: &HeaderMap, bytes: &[u8]) -> Result<ReplayRequest, Problem> {
    const EXAMPLE: &str = r#"{"partition": 0, "from_offset": 100, "to_offset": 250}"#;
    let (body, idempotency): (ReplayBody, _) = read(headers, bytes, EXAMPLE)?;
    let wanted = match (body.switch, body.topic, (body.partition, body.from_offset, body.to_offset)) {
        (Some(id), None, (None, None, None)) => Wanted::LossOf(id),
        (None, topic, (Some(partition), Some(from), Some(to))) => {
            Wanted::Range { topic, range: Range { partition, from, to } }
        }
        _ => {
            return Err(Problem::invalid(format!(
                "give either a range, as in {EXAMPLE}, or the id of a `switch` to replay all that it lost"
            )));
        }
    };
    Ok(ReplayRequest {
        wanted,
        accept: body.accept.unwrap_or_default(),
        reason: reason(body.reason)?,
        actor: actor.into(),
        idempotency,
    })
}

pub fn shadow(actor: &str, headers: &HeaderMap, bytes: &[u8]) -> Result<ShadowRequest, Problem> {
    let ((body, _), usual): ((ShadowBody, _), _) = (read(headers, bytes, r#"{"lane": "green"}"#)?, Rules::default());
    let rules = Rules {
        ignore: body.ignore.unwrap_or(usual.ignore),
        tolerance: body.tolerance.map_or(usual.tolerance, Real),
        min_compared: body.min_compared.unwrap_or(usual.min_compared),
        max_fault_ratio: body.max_fault_ratio.map_or(usual.max_fault_ratio, Real),
    };
    let wrong = match rules.ignore.iter().find(|pointer| !pointer.starts_with('/')) {
        Some(pointer) => {
            format!("{pointer:?} in `ignore` is not a JSON pointer. Start it with a slash, as in /processed_at")
        }
        None if rules.ignore.len() > MAX_IGNORED => {
            format!("`ignore` has over {MAX_IGNORED} pointers. Use `*` for any one step")
        }
        None if rules.tolerance.0 < 0.0 => "`tolerance` must be 0 or more".into(),
        None if rules.min_compared < 1 => "`min_compared` must be 1 or more".into(),
        None if !(0.0..=1.0).contains(&rules.max_fault_ratio.0) => "`max_fault_ratio` must be from 0 to 1".into(),
        None => return Ok(ShadowRequest { lane: body.lane, rules, actor: actor.into() }),
    };
    Err(Problem::invalid(wrong))
}

pub fn skip(actor: &str, headers: &HeaderMap, bytes: &[u8]) -> Result<SkipRequest, Problem> {
    let (body, _): (SkipBody, _) = read(headers, bytes, r#"{"partition": 0, "offset": 8120}"#)?;
    let (from, to) = match (body.offset, body.from_offset, body.to_offset) {
        (Some(offset), None, None) => (offset, offset.saturating_add(1)),
        (None, Some(from), Some(to)) => (from, to),
        _ => return Err(Problem::invalid("give either one `offset`, or `from_offset` and `to_offset`")),
    };
    let range = Range { partition: body.partition, from, to };
    Ok(SkipRequest { topic: body.topic, range, actor: actor.into(), reason: reason(body.reason)? })
}

/// No body is needed for a job that starts empty.
pub fn reset(lane: String, headers: &HeaderMap, bytes: &[u8]) -> Result<Reset, Problem> {
    if bytes.is_empty() {
        return Ok(Reset { lane, state_at: None });
    }
    let (body, _): (ResetBody, _) = read(headers, bytes, r#"{} or {"state_at": [8120, 7993]}"#)?;
    let in_order = |offsets| match offsets {
        Offsets::Listed(offsets) => Ok(offsets),
        Offsets::Named(named) => (0..named.len())
            .map(|partition| named.get(&partition.to_string()).copied().ok_or(partition))
            .collect::<Result<_, _>>()
            .map_err(|partition| {
                Problem::invalid(format!("`state_at` lacks partition {partition}. Give each an offset"))
            }),
    };
    Ok(Reset { lane, state_at: body.state_at.map(in_order).transpose()? })
}

pub fn switch(actor: &str, headers: &HeaderMap, bytes: &[u8]) -> Result<Request, Problem> {
    let (body, idempotency): (SwitchBody, _) = read(headers, bytes, r#"{"to": "green"}"#)?;
    let duration = |key: &str, text: Option<String>, least| {
        let parsed = text.map(|text| config::duration(&text, least..=LONGEST)).transpose();
        parsed.map_err(|why| Problem::invalid(format!("`{key}` {why}")))
    };
    Ok(Request {
        to: body.to,
        variant: body.variant.as_deref().map(variant).transpose()?.flatten(),
        warmup: duration("warmup", body.warmup, Duration::ZERO)?,
        delay: duration("delay", body.delay, Duration::ZERO)?,
        timeout: duration("timeout", body.timeout, Duration::from_millis(100))?,
        accept: body.accept.unwrap_or_default(),
        limits: body.limits.map(limits).transpose()?,
        minimize: body.minimize.as_deref().map(quality).transpose()?,
        if_active: body.if_active,
        supersede: body.supersede.unwrap_or_default(),
        actor: actor.into(),
        reason: reason(body.reason)?,
        idempotency,
    })
}

fn reason(text: Option<String>) -> Result<Option<String>, Problem> {
    if text.as_ref().is_some_and(|text| text.len() > MAX_REASON_BYTES) {
        return Err(Problem::invalid(format!("`reason` is over {MAX_REASON_BYTES} bytes. Shorten it")));
    }
    Ok(text)
}

fn variant(name: &str) -> Result<Option<Variant>, Problem> {
    let unknown =
        || Problem::invalid(format!("there is no variant {name:?}. Use auto, or a name in capitals such as WDY"));
    (name != "auto").then(|| Variant::named(name).ok_or_else(unknown)).transpose()
}

fn limits(Object(body): Object<LimitsBody>) -> Result<Limits, Problem> {
    let limit = |quality: Quality, given: Option<Value>| {
        let (key, most) = (quality.key(), Limits::LONGEST_MS);
        let wrong = || Problem::invalid(format!("`limits.{key}` must be from 0 to {most}, in whole milliseconds"));
        given.map(|ms| ms.as_i64().filter(|ms| (0..=most).contains(ms)).ok_or_else(wrong)).transpose()
    };
    Ok(Limits {
        gap_ms: limit(Quality::Gap, body.gap_ms)?,
        switching_ms: limit(Quality::Switching, body.switching_ms)?,
        disturbance_ms: limit(Quality::Disturbance, body.disturbance_ms)?,
    })
}

fn quality(name: &str) -> Result<Quality, Problem> {
    let unknown = || Problem::invalid("`minimize` must be gap_ms, switching_ms or disturbance_ms");
    Quality::ALL.into_iter().find(|quality| [quality.key(), quality.name()].contains(&name)).ok_or_else(unknown)
}

fn idempotency(headers: &HeaderMap, body: &Value) -> Result<Option<Idempotency>, Problem> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len()));
    let key =
        key.ok_or_else(|| Problem::invalid(format!("Idempotency-Key must be 1 to {MAX_KEY_BYTES} ASCII characters")))?;
    Ok(Some(Idempotency { key: key.into(), body_digest: hex::encode(&Sha256::digest(body.to_string())[..16]) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Result<Request, String> {
        let headers = [("content-type", "application/json; charset=utf-8"), ("idempotency-key", "k")];
        let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        switch("ci", &HeaderMap::from_iter(headers), body.as_bytes()).map_err(|problem| problem.detail)
    }

    #[test]
    fn a_bad_body_gets_its_cause() {
        for (body, cause) in [
            ("", "not JSON"),
            (r#"["green"]"#, "not a JSON object"),
            ("{}", "missing field `to`"),
            (r#"{"to": "g", "warm_up": "1s"}"#, "unknown field `warm_up`"),
            (r#"{"to": "g", "warmup": 3}"#, "warmup: invalid type"),
            (r#"{"to": "g", "timeout": "soon"}"#, "`timeout` must be a duration"),
            (r#"{"to": "g", "accept": ["fire"]}"#, "accept[0]: unknown variant `fire`"),
            (r#"{"to": "g", "limits": {"gap": 5}}"#, "limits.gap: unknown field `gap`, expected one of `gap_ms`"),
            (r#"{"to": "g", "limits": [1, 2, 3]}"#, "limits: invalid type: sequence, expected whole milliseconds"),
            (r#"{"to": "g", "limits": {"gap_ms": "2s"}}"#, "in whole milliseconds"),
            (r#"{"to": "g", "limits": {"gap_ms": -1}}"#, "`limits.gap_ms` must be from 0"),
            (r#"{"to": "g", "minimize": "cost"}"#, "`minimize` must be gap_ms"),
            (r#"{"to": "g", "variant": "wdy"}"#, "no variant \"wdy\""),
        ] {
            assert!(read(body).unwrap_err().contains(cause), "{body}: {:?}", read(body));
        }
    }

    #[test]
    fn a_body_may_nest_up_to_the_limit() {
        let nested = |depth: usize| format!(r#"{{"to": {}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
        assert!(read(&nested(MAX_DEPTH)).unwrap_err().contains("to: invalid type"));
        assert!(read(&nested(MAX_DEPTH + 1)).unwrap_err().contains("nests deeper than 127 levels"));
    }

    /// The digest is stored, so it must stay the same in every release.
    #[test]
    fn a_body_keeps_its_digest_however_it_is_laid_out() {
        for body in [r#"{"reason":"x","to":"g"}"#, "{ \"to\": \"g\",\n \"reason\": \"x\" }"] {
            assert_eq!(read(body).unwrap().idempotency.unwrap().body_digest, "da83379cf099f15fe3c0b052390b611b");
        }
    }
}
