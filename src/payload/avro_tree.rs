//! Reads a whole Avro datum as if it were JSON. A union is its branch, an enum its symbol, and bytes are hexadecimal.

use serde_json::{Map, Value};

use super::Fault;
use super::avro::Cursor;
use super::layout::{Layout, Type, TypeId};

/// As for JSON, whose parser has this limit.
const MAX_DEPTH: usize = 127;
/// A few bytes can stand for many values with long names. This bounds the values, and the bytes of their names.
const MAX_VALUES: usize = 200_000;
const MAX_NAME_BYTES: usize = 4 << 20;

pub fn read(layout: &Layout, datum: &[u8]) -> Result<Value, Fault> {
    let mut builder = Builder { cursor: Cursor::new(layout, datum, MAX_VALUES), name_bytes_left: MAX_NAME_BYTES };
    let value = builder.value(layout.root, 0)?;
    if builder.cursor.is_at_end() { Ok(value) } else { Err(Fault::Damaged) }
}

struct Builder<'a> {
    cursor: Cursor<'a>,
    name_bytes_left: usize,
}

impl Builder<'_> {
    fn value(&mut self, id: TypeId, depth: usize) -> Result<Value, Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::Intricate);
        }
        Ok(match *self.cursor.visit(id)? {
            Type::Null | Type::Union(_) => Value::Null,
            Type::Boolean => Value::Bool(self.cursor.take(1)? != [0]),
            Type::Number(_) => self.cursor.long()?.into(),
            // By way of its shortest text, so that it equals the number that JSON would have.
            Type::Float => number(f32::from_le_bytes(self.array()?).to_string().parse().unwrap_or(f64::NAN)),
            Type::Double => number(f64::from_le_bytes(self.array()?)),
            Type::Enum(ref symbols) => {
                let symbol = symbols.get(self.cursor.size()?).ok_or(Fault::Damaged)?;
                self.name(symbol)?.into()
            }
            Type::Text => self.text()?.into(),
            Type::Bytes => hexadecimal(self.cursor.bytes()?),
            Type::Fixed(size) => hexadecimal(self.cursor.take(size)?),
            Type::Array(item) => self.items(|builder| builder.value(item, depth + 1))?.into(),
            Type::Map(value) => {
                Map::from_iter(self.items(|builder| Ok((builder.text()?, builder.value(value, depth + 1)?)))?).into()
            }
            Type::Record(ref fields) => {
                let field = |(name, field): &(String, TypeId)| Ok((self.name(name)?, self.value(*field, depth + 1)?));
                fields.iter().map(field).collect::<Result<Map<_, _>, _>>()?.into()
            }
        })
    }

    fn items<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        while let count @ 1.. = self.cursor.block()? {
            for _ in 0..count {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        self.cursor.take(N)?.try_into().map_err(|_| Fault::Damaged)
    }

    fn text(&mut self) -> Result<String, Fault> {
        str::from_utf8(self.cursor.bytes()?).map(String::from).map_err(|_| Fault::Damaged)
    }

    fn name(&mut self, name: &str) -> Result<String, Fault> {
        self.name_bytes_left = self.name_bytes_left.checked_sub(name.len()).ok_or(Fault::Intricate)?;
        Ok(name.into())
    }
}

/// JSON has no number for an infinity or a NaN.
fn number(real: f64) -> Value {
    if real.is_finite() { real.into() } else { real.to_string().into() }
}

fn hexadecimal(bytes: &[u8]) -> Value {
    hex::encode(bytes).into()
}
