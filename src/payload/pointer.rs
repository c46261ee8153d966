//! JSON pointers (RFC 6901), taken apart once so that no record pays for it.

#[derive(Clone)]
pub struct Step {
    /// Selects from an object, a record or a map.
    pub name: String,
    /// Selects from an array, if the name is a number.
    pub index: Option<u64>,
}

/// The empty pointer has no steps, and means the whole value. The first `/` may be left out.
pub fn steps(pointer: &str) -> Vec<Step> {
    let step = |token: &str| Step {
        name: token.replace("~1", "/").replace("~0", "~"),
        index: token.parse().ok().filter(|index: &u64| index.to_string() == token),
    };
    match pointer {
        "" => Vec::new(),
        _ => pointer.strip_prefix('/').unwrap_or(pointer).split('/').map(step).collect(),
    }
}
