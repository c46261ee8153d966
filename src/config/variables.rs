//! `${NAME}`, `${NAME:-default}` and `${file:/path}` in values. They are filled in after parsing, so that what they
//! hold can never change the file's structure.

const MAX_FILE_BYTES: u64 = 256 << 10;
/// A system's whole bundle of authorities is a tenth of this.
const MAX_CERTIFICATES_BYTES: u64 = 4 << 20;

pub trait Environment {
    fn variable(&self, name: &str) -> Option<String>;
    fn file(&self, path: &str) -> Result<String, String>;

    /// A file of certificates or keys, which need not be text.
    fn bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        self.file(path).map(String::into_bytes)
    }
}

pub struct Process;

impl Environment for Process {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn file(&self, path: &str) -> Result<String, String> {
        super::read(path.as_ref(), MAX_FILE_BYTES)
    }

    fn bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        super::read_bytes(path.as_ref(), MAX_CERTIFICATES_BYTES)
    }
}

/// `$${` stands for a literal `${`.
pub fn expand(template: &str, environment: &dyn Environment) -> Result<String, String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            text.extend([before, "${"]);
            rest = after;
            continue;
        }
        let (reference, after) =
            after.split_once('}').ok_or("has a `${` with no `}`. Write `$${` for a literal one")?;
        text.extend([before, &resolve(reference, environment)?]);
        rest = after;
    }
    Ok(text + rest)
}

fn resolve(reference: &str, environment: &dyn Environment) -> Result<String, String> {
    if let Some(path) = reference.strip_prefix("file:") {
        return Ok(environment.file(path)?.trim_end_matches(['\r', '\n']).into());
    }
    let (name, default) = reference.split_once(":-").map_or((reference, None), |(name, default)| (name, Some(default)));
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(
            "has a `${` that is none of ${NAME}, ${NAME:-default} and ${file:/path}. Write `$${` for a literal one"
                .into(),
        );
    }
    let value = environment.variable(name).filter(|value| !value.is_empty() || default.is_none());
    value.or(default.map(String::from)).ok_or_else(|| {
        format!("needs the environment variable {name}. Set it, or give a default as in ${{{name}:-value}}")
    })
}
