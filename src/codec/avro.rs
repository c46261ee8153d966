//! Versioned Avro: one byte that names the schema, then the datum.

use std::sync::OnceLock;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::CodecError;

/// No stored value comes near this, so a damaged length cannot claim much memory.
const MAX_ALLOCATION_BYTES: usize = 16 << 20;

/// Definitions that several schemas refer to.
const SHARED: [&str; 4] = [
    include_str!("schemas/lane.v1.avsc"),
    include_str!("schemas/fed.v1.avsc"),
    include_str!("schemas/replayed.v1.avsc"),
    include_str!("schemas/gate.v1.avsc"),
];
const VERSION: u8 = 1;

pub struct Format {
    text: &'static str,
    /// The shared schemas, then this format's own.
    schemas: OnceLock<Result<Vec<Schema>, String>>,
}

impl Format {
    pub const fn new(text: &'static str) -> Self {
        Format { text, schemas: OnceLock::new() }
    }

    fn schemas(&self) -> Result<(&Schema, Vec<&Schema>), CodecError> {
        let parsed = self.schemas.get_or_init(|| {
            apache_avro::util::max_allocation_bytes(MAX_ALLOCATION_BYTES);
            let texts = SHARED.into_iter().filter(|shared| *shared != self.text).chain([self.text]);
            Schema::parse_list(texts).map_err(|error| error.to_string())
        });
        let all = parsed.as_ref().map_err(CodecError::malformed)?;
        Ok((all.last().ok_or_else(|| CodecError::malformed("no schema"))?, all.iter().collect()))
    }

    pub fn encode(&self, value: &impl Serialize) -> Result<Vec<u8>, CodecError> {
        let (schema, all) = self.schemas()?;
        let mut bytes = vec![VERSION];
        let write =
            |bytes: &mut Vec<u8>| GenericDatumWriter::builder(schema).schemata(all)?.build()?.write_ser(bytes, value);
        write(&mut bytes).map_err(CodecError::malformed)?;
        Ok(bytes)
    }

    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let (schema, all) = self.schemas()?;
        let (&version, mut datum) = bytes.split_first().ok_or_else(|| CodecError::malformed("it is empty"))?;
        if version != VERSION {
            return Err(CodecError::UnknownVersion(version));
        }
        let read =
            |datum: &mut &[u8]| GenericDatumReader::builder(schema).writer_schemata(all)?.build()?.read_deser(datum);
        let value = read(&mut datum).map_err(CodecError::malformed)?;
        if datum.is_empty() { Ok(value) } else { Err(CodecError::malformed("bytes follow its end")) }
    }
}
