//! A pointer and a schema, a line each, and then a value in Confluent's wire format.

#![cfg(not(test))]
#![no_main]

use std::sync::Arc;

use laneswitch_fuzz::payload::{FieldError, Fields, Layout, Schema, Schemas, TimeField, tree};

/// The id 0 is unknown, and 1 is for JSON. Any other is this schema, if it could be read.
struct OneSchema(Option<Arc<Schema>>);

impl Schemas for OneSchema {
    fn schema(&self, id: u32) -> Result<Arc<Schema>, FieldError> {
        let known = if id == 1 { Some(Arc::new(Schema::Json)) } else { self.0.clone().filter(|_| id != 0) };
        known.ok_or(FieldError::Bad("unknown".into()))
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [pointer, schema, value] = bytes.splitn(3, |&byte| byte == b'\n').collect::<Vec<_>>()[..] else { return };
    let schema = Layout::parse(&String::from_utf8_lossy(schema), []).ok().map(Schema::Avro).map(Arc::new);
    let (pointer, registry) = (String::from_utf8_lossy(pointer).into_owned(), Arc::new(OneSchema(schema)));
    let field = TimeField::new(&pointer, Some(registry.clone()));
    if let Some(whole) = tree(value, Some(&*registry)).expect("a value was blamed on the registry") {
        assert!(Fields::new(&[pointer], 0.0).differences(&whole, &whole).is_empty());
    }
    let found = field.read(Some(value));
    assert!(!matches!(found, Err(FieldError::Unavailable(_))), "a value was blamed on the registry");
    if found.is_ok() && value.starts_with(&[0]) && !value.starts_with(&[0, 0, 0, 0, 1]) {
        assert_eq!(field.read(Some(&[value, &[0xff; 8]].concat())), found, "what follows the field has changed it");
    }
});
