//! Reads what a comparison needs from a result's key and value: its print, the fields that differ, and its text.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde_json::Value;

use crate::model::{Rules, Shown};
use crate::payload::{self, FieldError, Fields, Schema, Schemas};
use crate::quality::comparison::{Output, Print};

/// A larger value is compared as bytes. Only the start of it is kept, as of a larger key.
const MAX_DECODED_BYTES: usize = 1 << 20;
const MAX_SHOWN_BYTES: usize = 2000;
const MAX_UNKNOWN_IDS: usize = 5;
/// No pointer looks like these.
const KEY: &str = "key";
const VALUE: &str = "value";

pub struct Contents {
    fields: Fields,
    registry: Option<Wary>,
}

/// Any binary value may start as Confluent's format does, and each id that is unknown takes the registry a while.
struct Wary {
    registry: Arc<dyn Schemas>,
    /// The ids that it has found, and how often it has found none.
    seen: RefCell<(BTreeSet<u32>, usize)>,
}

impl Schemas for Wary {
    fn schema(&self, id: u32) -> Result<Arc<Schema>, FieldError> {
        let (known, misses) = &mut *self.seen.borrow_mut();
        if *misses >= MAX_UNKNOWN_IDS && !known.contains(&id) {
            return Err(FieldError::Bad("too many ids were unknown".into()));
        }
        let found = self.registry.schema(id);
        known.extend(found.is_ok().then_some(id));
        *misses += usize::from(matches!(found, Err(FieldError::Bad(_))));
        found
    }
}

/// The same in every replica.
pub fn hash(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

/// As much of a key or a value as is kept while it waits.
pub fn kept(bytes: Option<&[u8]>) -> Option<Box<[u8]>> {
    bytes.map(|bytes| if bytes.len() > MAX_DECODED_BYTES { &bytes[..MAX_SHOWN_BYTES] } else { bytes }.into())
}

impl Contents {
    pub fn new(rules: &Rules, registry: Option<Arc<dyn Schemas>>) -> Self {
        let registry = registry.map(|registry| Wary { registry, seen: RefCell::default() });
        Contents { fields: Fields::new(&rules.ignore, rules.tolerance.0), registry }
    }

    /// It fails only while the registry does.
    fn decode(&self, value: Option<&[u8]>) -> Result<Option<Value>, FieldError> {
        let value = value.filter(|value| value.len() <= MAX_DECODED_BYTES);
        value.map_or(Ok(None), |value| payload::tree(value, self.registry.as_ref().map(|wary| wary as _)))
    }

    pub fn print(&self, key: Option<&[u8]>, value: Option<&[u8]>) -> Result<Print, FieldError> {
        let (mut hasher, tree) = (DefaultHasher::new(), self.decode(value)?);
        (key, tree.is_some()).hash(&mut hasher);
        let numbers = tree.map(|tree| self.fields.digest(&tree, &mut hasher)).unwrap_or_else(|| {
            value.hash(&mut hasher);
            Vec::new()
        });
        Ok(Print { digest: hasher.finish(), numbers: numbers.into() })
    }

    /// For two results whose prints do not agree.
    pub fn differences(&self, own: &Output, other: &Output) -> Vec<String> {
        let mut found = match [own, other].map(|result| self.decode(result.value.as_deref()).ok().flatten()) {
            [Some(own), Some(other)] => Vec::from_iter(self.fields.differences(&own, &other)),
            _ => Vec::from_iter((own.value != other.value).then(String::new)),
        };
        found.extend((own.key != other.key).then(|| KEY.into()));
        // Two large values may differ only beyond what is kept.
        found.extend(found.is_empty().then(String::new));
        found.into_iter().map(|field| if field.is_empty() { VALUE.into() } else { field }).collect()
    }

    pub fn show(&self, result: &Output) -> Shown {
        let tree = self.decode(result.value.as_deref()).ok().flatten();
        Shown {
            partition: result.partition,
            offset: result.offset,
            key: result.key.as_deref().map(text),
            value: tree.map(|tree| text(tree.to_string().as_bytes())).or_else(|| result.value.as_deref().map(text)),
        }
    }
}

/// Bytes that are not UTF-8 are shown as `\xff`.
fn text(bytes: &[u8]) -> String {
    let chunks = bytes[..bytes.len().min(MAX_SHOWN_BYTES)].utf8_chunks();
    let shown: String = chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect();
    if bytes.len() > MAX_SHOWN_BYTES { shown + "…" } else { shown }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    /// The fields that differ, for two results that are each a key and a value.
    fn differences(results: [(&[u8], Option<&[u8]>); 2]) -> Vec<String> {
        let contents = Contents::new(&Rules::default(), None);
        let [own, other] = results.map(|(key, value)| Output {
            print: contents.print(Some(key), value).unwrap(),
            key: kept(Some(key)),
            value: kept(value),
            ..Output::default()
        });
        if own.print.digest == other.print.digest { Vec::new() } else { contents.differences(&own, &other) }
    }

    #[test]
    fn what_is_not_json_or_avro_is_compared_as_bytes() {
        assert!(differences([(b"k", Some(b"\xff\0")); 2]).is_empty());
        assert!(differences([(b"k", None); 2]).is_empty());
        assert_eq!(differences([(b"k", Some(b"\xff\0")), (b"k", Some(b"\xff\x01"))]), [VALUE]);
        assert_eq!(differences([(b"k", None), (b"k", Some(b"null"))]), [VALUE]);
        assert_eq!(differences([(b"k", Some(b"{\"a\":1}")), (b"l", Some(b"{ \"a\": 1 }"))]), [KEY]);
        let large = |last| [vec![b' '; MAX_DECODED_BYTES], vec![last]].concat();
        assert_eq!(differences([(b"k", Some(&large(b'1'))), (b"k", Some(&large(b'2')))]), [VALUE]);
    }

    #[test]
    fn binary_values_do_not_go_on_being_taken_for_schema_ids() {
        struct Empty(AtomicUsize);
        impl Schemas for Empty {
            fn schema(&self, _: u32) -> Result<Arc<Schema>, FieldError> {
                self.0.fetch_add(1, Relaxed);
                Err(FieldError::Bad("unknown".into()))
            }
        }
        let registry = Arc::new(Empty(AtomicUsize::new(0)));
        let contents = Contents::new(&Rules::default(), Some(registry.clone()));
        let digest = |number: i64| contents.print(None, Some(&(number << 24).to_be_bytes())).unwrap().digest;
        assert_eq!((0..100).map(digest).collect::<BTreeSet<_>>().len(), 100);
        assert_eq!(registry.0.load(Relaxed), MAX_UNKNOWN_IDS);
    }

    #[test]
    fn a_sample_is_short_text() {
        assert_eq!(text(b"k\xc3\xa9\xff"), "ké\\xff");
        assert_eq!(text(&[b'x'; 5000]).chars().count(), MAX_SHOWN_BYTES + 1);
    }
}
