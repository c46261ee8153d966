//! The `http` section: where the API listens, with which certificate, and for whom.

use std::net::{Ipv4Addr, SocketAddr};

use super::section::Section;
use super::tls::{self, Tls};
use super::tokens::{self, Token};
use super::{Problem, Settings, values};

#[derive(Clone, PartialEq)]
pub struct HttpSettings {
    pub listen: SocketAddr,
    pub tls: Option<Tls>,
    /// With none, anybody may do anything.
    pub tokens: Vec<Token>,
}

pub(super) fn http(mut section: Section) -> HttpSettings {
    let listen = section.optional("listen", values::address).unwrap_or((Ipv4Addr::LOCALHOST, 8080).into());
    let insecure = section.optional("insecure", values::boolean).unwrap_or(false);
    let entries = section.sections("tokens", tokens::MAX_TOKENS);
    if entries.is_empty() && !insecure && !listen.ip().is_loopback() {
        section.complain(
            "listen",
            "is not a loopback address, and whoever can reach it could switch a pipeline. Give `http.tokens`, or \
             guard the port and set `http.insecure: true`",
        );
    }
    let settings = HttpSettings { listen, tokens: tokens::tokens(entries), tls: tls::tls(&mut section) };
    section.close();
    settings
}

/// What is allowed, and is more often a slip than meant.
pub fn doubts(Settings { http, pipelines, .. }: &Settings) -> Vec<Problem> {
    let mut doubts = Vec::new();
    if !http.tokens.is_empty() && http.tls.is_none() && !http.listen.ip().is_loopback() {
        let detail = "is not set, so tokens cross the network unencrypted. Set it, unless a proxy or mesh encrypts";
        doubts.push(Problem::new("http.tls", detail));
    }
    for (index, token) in http.tokens.iter().enumerate() {
        let key = |key| format!("http.tokens[{index}].{key}");
        if token.is_short {
            doubts.push(Problem::new(key("token"), "is short enough to guess. Make one with `openssl rand -hex 32`"));
        }
        let unknown = token.pipelines.iter().flatten().filter(|name| !pipelines.contains_key(*name));
        doubts
            .extend(unknown.map(|name| Problem::new(key("pipelines"), format!("names {name}, which this file lacks"))));
    }
    doubts
}
