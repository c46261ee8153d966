//! The bearer tokens in `http.tokens`. Only their digests are kept.

use std::collections::BTreeSet;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::section::Section;
use super::values;

const MAX_TOKEN_BYTES: usize = 4096;
const ADVISED_TOKEN_BYTES: usize = 16;

/// Who asks, where nobody is identified.
pub const ANONYMOUS: &str = "anonymous";
/// A token with one of these names could pass its actions off as laneswitch's own, or as nobody's.
const RESERVED_NAMES: [&str; 2] = [ANONYMOUS, "autopilot"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Operator,
    Viewer,
}

#[derive(Clone, PartialEq)]
pub struct Token {
    /// Two may share one, while the second replaces the first.
    pub name: String,
    pub role: Role,
    /// `None` is all.
    pub pipelines: Option<BTreeSet<String>>,
    pub(super) is_short: bool,
    digest: [u8; 32],
}

impl Token {
    /// How long it takes depends neither on which token matches, nor on how much of one does.
    pub fn find<'a>(tokens: &'a [Token], presented: &[u8]) -> Option<&'a Token> {
        let digest = Sha256::digest(presented);
        tokens
            .iter()
            .fold(None, |found, token| if openssl::memcmp::eq(&token.digest, &digest) { Some(token) } else { found })
    }
}

pub(super) fn tokens(entries: Vec<Section>) -> Vec<Token> {
    let mut tokens = Vec::new();
    for mut section in entries {
        let token = token(&mut section, &tokens);
        tokens.extend(token);
        section.close();
    }
    tokens
}

fn token(section: &mut Section, earlier: &[Token]) -> Option<Token> {
    let roles = [("operator", Role::Operator), ("viewer", Role::Viewer)];
    let name = section.get("name", name);
    let secret = section.get("token", secret);
    let role = section.get("role", |text| values::choice(text, &roles));
    // A list that a template has left empty must not come to mean all.
    let scoped = section.keys().contains(&"pipelines");
    if scoped {
        section.require("pipelines", "those that the token is for, or remove the key for all");
    }
    let pipelines = Some(section.list("pipelines", values::name).into_iter().collect()).filter(|_| scoped);
    let secret = secret?;
    let digest = Sha256::digest(&secret).into();
    if earlier.iter().any(|other| other.digest == digest) {
        section.complain("token", "is the same as an earlier one. Give each its own");
    }
    Some(Token { name: name?, role: role?, pipelines, is_short: secret.len() < ADVISED_TOKEN_BYTES, digest })
}

fn name(text: &str) -> Result<String, String> {
    if RESERVED_NAMES.contains(&text) { Err("is reserved. Use another".into()) } else { values::label(text) }
}

fn secret(text: &str) -> Result<String, String> {
    let fine = (1..=MAX_TOKEN_BYTES).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic());
    fine.then(|| text.into())
        .ok_or(format!("must be 1 to {MAX_TOKEN_BYTES} ASCII characters, with no spaces and no `Bearer`"))
}
