//! Finds the time in JSON in one pass, building nothing. All of the value must be JSON, and of a repeated key the last
//! counts.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::pointer::Step;
use super::{Fault, time};

pub fn find(text: &[u8], steps: &[Step]) -> Result<i64, Fault> {
    let mut parser = serde_json::Deserializer::from_slice(text);
    let found = Search(steps).deserialize(&mut parser).and_then(|found| parser.end().map(|()| found));
    // The parser's own message can quote the value.
    found.unwrap_or_else(|error| Err(Fault::NotJson { line: error.line(), column: error.column() }))
}

/// The steps that are still to take.
#[derive(Clone, Copy)]
struct Search<'a>(&'a [Step]);

impl Search<'_> {
    /// A value with no parts is the field only if no step is left.
    fn leaf(self, time: Result<i64, Fault>) -> Result<i64, Fault> {
        if self.0.is_empty() { time } else { Err(Fault::Missing) }
    }
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = Result<i64, Fault>;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = Result<i64, Fault>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(self.leaf(Err(Fault::Null)))
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<Self::Value, E> {
        Ok(self.leaf(Err(Fault::NotATime)))
    }

    fn visit_i64<E: Error>(self, ms: i64) -> Result<Self::Value, E> {
        Ok(self.leaf(time::from_ms(ms)))
    }

    fn visit_u64<E: Error>(self, ms: u64) -> Result<Self::Value, E> {
        self.visit_i64(ms.try_into().unwrap_or(i64::MAX))
    }

    fn visit_f64<E: Error>(self, ms: f64) -> Result<Self::Value, E> {
        Ok(self.leaf(time::from_float(ms)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(self.leaf(time::from_text(text.as_bytes())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut found = self.leaf(Err(Fault::NotATime));
        for index in 0.. {
            let item = match self.0 {
                [step, rest @ ..] if step.index == Some(index) => {
                    items.next_element_seed(Search(rest))?.map(|time| found = time)
                }
                _ => items.next_element::<IgnoredAny>()?.map(drop),
            };
            if item.is_none() {
                break;
            }
        }
        Ok(found)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let [step, rest @ ..] = self.0 else {
            return IgnoredAny.visit_map(entries).map(|_| Err(Fault::NotATime));
        };
        let mut found = Err(Fault::Missing);
        while let Some(wanted) = entries.next_key_seed(KeyIs(&step.name))? {
            if wanted {
                found = entries.next_value_seed(Search(rest))?;
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}

/// Compares a key where it lies.
struct KeyIs<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for KeyIs<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<bool, D::Error> {
        parser.deserialize_bytes(self)
    }
}

impl Visitor<'_> for KeyIs<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_bytes<E: Error>(self, key: &[u8]) -> Result<bool, E> {
        Ok(key == self.0.as_bytes())
    }
}
