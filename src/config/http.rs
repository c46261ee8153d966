//! The `http` section: where the API listens, with which certificate, and for whom.

use std::net::SocketAddr;

use super::section::Section;
use super::tls::{self, Tls};
use super::tokens::{self, Token};
use super::values;

#[derive(Clone, PartialEq)]
pub struct HttpSettings {
    pub listen: SocketAddr,
    pub tls: Option<Tls>,
    /// With none, anybody may do anything.
    pub tokens: Vec<Token>,
    /// Whether something else guards the port.
    pub insecure: bool,
}

pub(super) fn http(mut section: Section) -> HttpSettings {
    let listen = section.get_or_default("listen", values::address);
    let insecure = section.get_or_default("insecure", values::boolean);
    let entries = section.sections("tokens");
    if entries.is_empty() && !insecure && !listen.ip().is_loopback() {
        section.complain(
            "listen",
            "is not a loopback address, and whoever can reach it could switch a pipeline. Give `http.tokens`, or \
             guard the port and set `http.insecure: true`",
        );
    } else if entries.is_empty() && !insecure && section.keys().contains(&"tokens") {
        // A template that has rendered nothing must not open the API.
        section.complain("tokens", "is empty, which would let anybody in. Give a token, or remove the key");
    }
    let settings = HttpSettings { listen, insecure, tokens: tokens::tokens(entries), tls: tls::tls(&mut section) };
    section.close();
    settings
}
