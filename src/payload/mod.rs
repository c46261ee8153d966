//! Reads one time from a record's value, or all of its fields. It is JSON, or Avro in Confluent's wire format.

mod avro;
mod avro_tree;
mod fields;
mod json;
mod layout;
mod pointer;
#[cfg(test)]
pub mod tests;
mod time;

use std::sync::Arc;

pub use fields::Fields;
pub use layout::Layout;
use pointer::Step;
use serde_json::Value;

/// Starts a value in Confluent's wire format, and never JSON. The schema's id follows in four bytes.
const MAGIC: u8 = 0;

/// Neither kind quotes the value, which may be private.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FieldError {
    /// This record can never be read.
    #[error("{0}")]
    Bad(String),
    /// The fault is the registry's, so the same record must be tried again later.
    #[error("{0}")]
    Unavailable(String),
}

/// Why a value holds no time at the pointer.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Fault {
    #[error("the value is null (a tombstone). Have the job write only results that hold the field")]
    Tombstone,
    #[error(
        "the value is neither JSON (see line {line}, column {column}) nor in Confluent's wire format. Have the job \
         write one of them"
    )]
    NotJson { line: usize, column: usize },
    #[error("the value is in Confluent's wire format, which needs a schema registry. Set `schema_registry.url`")]
    NoRegistry,
    #[error("the value is cut short, or does not fit the schema that it names. Check that the job uses this registry")]
    Damaged,
    #[error("the value nests too deeply, or repeats too many empty items, before the field. Put the field first")]
    Intricate,
    #[error("the value has no such field. Correct the pointer, or have the job write the field")]
    Missing,
    #[error("the field is null. Have the job fill it in for every result")]
    Null,
    #[error(
        "the field is not a time. Point to whole epoch milliseconds, ISO 8601 or SQL timestamp text, or an Avro \
         timestamp"
    )]
    NotATime,
    #[error("the field is too large for epoch milliseconds. Have the job write milliseconds, and no finer unit")]
    OutOfRange,
}

/// How to read what follows a schema's id in a value.
pub enum Schema {
    Avro(Layout),
    Json,
}

/// Where the schemas come from that values name.
pub trait Schemas {
    fn schema(&self, id: u32) -> Result<Arc<Schema>, FieldError>;
}

/// A value's fields, unless it can only be taken as bytes. It fails only while the registry does.
pub fn tree(value: &[u8], registry: Option<&dyn Schemas>) -> Result<Option<Value>, FieldError> {
    let (&[MAGIC, a, b, c, d, ref body @ ..], Some(registry)) = (value, registry) else {
        return Ok(serde_json::from_slice(value).ok());
    };
    match registry.schema(u32::from_be_bytes([a, b, c, d])).as_deref() {
        Ok(Schema::Avro(layout)) => Ok(avro_tree::read(layout, body).ok()),
        Ok(Schema::Json) => Ok(serde_json::from_slice(body).ok()),
        Err(FieldError::Bad(_)) => Ok(None),
        Err(unavailable) => Err(unavailable.clone()),
    }
}

/// The place of a time in each record's value.
#[derive(Clone)]
pub struct TimeField {
    pointer: String,
    steps: Vec<Step>,
    registry: Option<Arc<dyn Schemas>>,
}

impl TimeField {
    /// `pointer` is a JSON pointer. In Avro, a union takes up no step of it.
    pub fn new(pointer: &str, registry: Option<Arc<dyn Schemas>>) -> Self {
        TimeField { pointer: pointer.into(), steps: pointer::steps(pointer), registry }
    }

    /// Epoch milliseconds, rounded down. It blocks only to fetch a schema that is not in the cache.
    pub fn read(&self, value: Option<&[u8]>) -> Result<i64, FieldError> {
        let found = match (value, &self.registry) {
            (None, _) => Err(Fault::Tombstone),
            (Some(&[MAGIC, a, b, c, d, ref body @ ..]), Some(registry)) => {
                match &*registry.schema(u32::from_be_bytes([a, b, c, d]))? {
                    Schema::Avro(layout) => avro::find(layout, body, &self.steps),
                    Schema::Json => json::find(body, &self.steps),
                }
            }
            (Some([MAGIC, _, _, _, _, ..]), None) => Err(Fault::NoRegistry),
            (Some(text), _) => json::find(text, &self.steps),
        };
        found.map_err(|fault| FieldError::Bad(format!("cannot read a time at `{}`: {fault}", self.pointer)))
    }
}
