//! Gets OAuth tokens by client credentials (RFC 6749), as set by the properties of librdkafka's own client for that.
//! That one is built only on a machine that has libcurl's development files.

use std::ffi::CString;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;
use ureq::http::Uri;
use ureq::tls::RootCerts;

use super::Connection;
use crate::http_client;

const METHOD: &str = "sasl.oauthbearer.method";
const GRANT: &str = "sasl.oauthbearer.grant.type";
const URL: &str = "sasl.oauthbearer.token.endpoint.url";
const ID: &str = "sasl.oauthbearer.client.id";
const SECRET: &str = "sasl.oauthbearer.client.secret";
const SCOPE: &str = "sasl.oauthbearer.scope";
const EXTENSIONS: &str = "sasl.oauthbearer.extensions";
const CA_FILE: &str = "https.ca.location";
const CA_PEM: &str = "https.ca.pem";
/// librdkafka never sees these.
pub(super) const PROPERTIES: [&str; 9] = [METHOD, GRANT, URL, ID, SECRET, SCOPE, EXTENSIONS, CA_FILE, CA_PEM];

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 256 << 10;
/// A token that claims more is renewed sooner, which does no harm.
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 3600);
/// Nothing else of a refusal is repeated, since it may quote the request.
const ERRORS: [&str; 6] = [
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
];

/// A property, and what is wrong with it.
pub type Flaw = (&'static str, &'static str);

#[derive(PartialEq)]
pub(super) struct Endpoint {
    url: Uri,
    authorization: String,
    scope: Option<String>,
    /// In PEM. `None` is the system's.
    authorities: Option<Vec<u8>>,
    /// For the broker: each key, followed by its value.
    pub extensions: Vec<CString>,
}

pub(super) struct Token {
    pub value: CString,
    pub expires: SystemTime,
}

impl Endpoint {
    /// `None` if the connection needs none.
    pub fn of(connection: &Connection) -> Result<Option<Self>, Flaw> {
        let get = |name| connection.property(name).filter(|value| !value.is_empty());
        let is = |name, wanted: &str| get(name).is_some_and(|value| value.eq_ignore_ascii_case(wanted));
        let sasl = is("security.protocol", "SASL_SSL") || is("security.protocol", "SASL_PLAINTEXT");
        if !sasl || !is("sasl.mechanism", "OAUTHBEARER") {
            return Ok(None);
        }
        if !is(METHOD, "oidc") {
            let own = get("enable.sasl.oauthbearer.unsecure.jwt").or(get("plugin.library.paths"));
            return own.map(|_| None).ok_or((METHOD, "must be oidc, or OAUTHBEARER has no way to get a token"));
        }
        if get(GRANT).is_some() && !is(GRANT, "client_credentials") {
            return Err((GRANT, "must be client_credentials"));
        }
        let required = |name| get(name).ok_or((name, "is missing. The method oidc needs it"));
        let url = address(required(URL)?).ok_or((URL, "must be an http:// or https:// address with no credentials"))?;
        let file = connection.files.get(CA_FILE).map(|file| file.bytes());
        let authorities = file.or(get(CA_PEM).map(str::as_bytes));
        if authorities.is_some_and(|pem| http_client::authorities(pem).is_none()) {
            return Err((if file.is_some() { CA_FILE } else { CA_PEM }, "must give whole PEM certificates"));
        }
        Ok(Some(Endpoint {
            url,
            authorization: format!("Basic {}", BASE64_STANDARD.encode([required(ID)?, required(SECRET)?].join(":"))),
            scope: get(SCOPE).map(String::from),
            authorities: authorities.map(<[u8]>::to_vec),
            extensions: (get(EXTENSIONS).map_or(Some(Vec::new()), extensions))
                .ok_or((EXTENSIONS, "must be NAME=VALUE, or several with commas between, with names of letters"))?,
        }))
    }

    pub fn fetch(&self) -> Result<Token, String> {
        let (asked, host) = (SystemTime::now(), self.url.authority().map_or("", |authority| authority.as_str()));
        let failed = |why: String| format!("the OAuth token endpoint at {host} {why}");
        let (status, reply) = self.ask().map_err(|error| {
            failed(format!("cannot be reached: {error}. Check {URL}, and {CA_FILE} for a private authority"))
        })?;
        if status != 200 {
            let error = ERRORS.iter().find(|&&error| reply["error"] == error).map(|error| format!(" ({error})"));
            let remedy = if status < 500 { "Check the sasl.oauthbearer properties" } else { "Check that it is well" };
            return Err(failed(format!("answered {status}{}. {remedy}", error.unwrap_or_default())));
        }
        token(&reply, asked).map_err(|lack| failed(format!("gave {lack}. Check {URL}")))
    }

    fn ask(&self) -> Result<(u16, Value), ureq::Error> {
        let authorities = self.authorities.as_deref().and_then(http_client::authorities);
        let config = http_client::trusting(authorities.unwrap_or(RootCerts::PlatformVerifier));
        let mut config = config.http_status_as_error(false).max_redirects(0).timeout_global(Some(TIMEOUT));
        if http_client::is_local(&self.url) {
            config = config.proxy(None);
        }
        let request = ureq::Agent::from(config.build()).post(&self.url).header("Authorization", &self.authorization);
        let scope = self.scope.as_deref().map(|scope| ("scope", scope));
        let form = [("grant_type", "client_credentials")].into_iter().chain(scope);
        let mut response = request.header("Accept", "application/json").send_form(form)?;
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        Ok((response.status().as_u16(), serde_json::from_slice(&body).unwrap_or_default()))
    }
}

fn address(text: &str) -> Option<Uri> {
    let uri: Uri = text.parse().ok()?;
    let fine = matches!(uri.scheme_str(), Some("http" | "https")) && !uri.authority()?.as_str().contains('@');
    fine.then_some(uri)
}

fn extensions(text: &str) -> Option<Vec<CString>> {
    let mut words = Vec::new();
    for pair in text.split(',') {
        let (key, value) = pair.trim().split_once('=')?;
        if key.is_empty() || key == "auth" || !key.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return None;
        }
        words.extend([CString::new(key).ok()?, CString::new(value).ok()?]);
    }
    Some(words)
}

/// An error is what the reply has instead.
fn token(reply: &Value, asked: SystemTime) -> Result<Token, &'static str> {
    let value = reply["access_token"].as_str().filter(|value| !value.is_empty());
    let value = value.filter(|value| value.bytes().all(|byte| byte.is_ascii_graphic())).ok_or("no `access_token`")?;
    let seconds = |value: &Value| {
        let seconds = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
        Duration::try_from_secs_f64(seconds).ok()
    };
    let claimed = || {
        let claims: Value =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(value.split('.').nth(1)?).ok()?).ok()?;
        Some(seconds(&claims["exp"])?.saturating_sub(asked.duration_since(SystemTime::UNIX_EPOCH).ok()?))
    };
    // The first needs no agreement between clocks.
    let life = seconds(&reply["expires_in"]).or_else(claimed).ok_or("a token with neither `expires_in` nor `exp`")?;
    if life.is_zero() {
        return Err("a token that has expired by this machine's clock");
    }
    Ok(Token { value: CString::new(value).unwrap_or_default(), expires: asked + life.min(LONGEST_LIFE) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_token_lasts_as_long_as_its_reply_or_else_its_own_claim_says() {
        let asked = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        let jwt = |exp: f64| format!("e30.{}.x", BASE64_URL_SAFE_NO_PAD.encode(json!({ "exp": exp }).to_string()));
        for (value, expires_in, expected) in [
            (json!("opaque"), json!(60), Ok(60)),
            (json!(jwt(5.0)), json!("60"), Ok(60)),
            (json!(jwt(1030.0)), json!(null), Ok(30)),
            (json!(jwt(1e18)), json!(-1), Ok(86_400)),
            (json!(jwt(5.0)), json!(null), Err("a token that has expired by this machine's clock")),
            (json!("opaque"), json!("NaN"), Err("a token with neither `expires_in` nor `exp`")),
            (json!("two\u{1}fields"), json!(60), Err("no `access_token`")),
            (json!(null), json!(60), Err("no `access_token`")),
        ] {
            let token = token(&json!({ "access_token": value, "expires_in": expires_in }), asked);
            assert_eq!(token.map(|token| token.expires.duration_since(asked).unwrap().as_secs()), expected, "{value}");
        }
    }
}
