//! An Avro schema, cut down to what decides where the bytes lie and what they say.
//!
//! A full parser also judges defaults and the spelling of names, and so can refuse a schema that a registry accepted
//! and a job writes with.

use std::collections::HashMap;

use serde_json::Value;

/// Every name repeats its namespace, so a long one would multiply.
const MAX_NAME_BYTES: usize = 1000;

/// A place in a layout's list of types, by which a record can hold itself.
#[derive(Clone, Copy)]
pub struct TypeId(usize);

pub enum Type {
    Null,
    Boolean,
    /// An `int` or a `long`.
    Number(Unit),
    Enum(Vec<String>),
    Float,
    Double,
    Text,
    Bytes,
    /// So many bytes.
    Fixed(usize),
    Array(TypeId),
    Map(TypeId),
    Union(Vec<TypeId>),
    Record(Vec<(String, TypeId)>),
}

/// What a number counts since the epoch.
#[derive(Clone, Copy)]
pub enum Unit {
    Days,
    Milliseconds,
    Microseconds,
    Nanoseconds,
    NotATime,
}

pub struct Layout {
    types: Vec<Type>,
    pub root: TypeId,
}

impl Layout {
    /// `references` define names for `schema` to use, and each comes after those that it uses itself.
    pub fn parse<'a>(schema: &str, references: impl IntoIterator<Item = &'a str>) -> Result<Layout, String> {
        let mut builder = Builder::default();
        for reference in references {
            builder.document(reference)?;
        }
        let root = builder.document(schema)?;
        Ok(Layout { types: builder.types, root })
    }

    pub fn get(&self, id: TypeId) -> &Type {
        &self.types[id.0]
    }
}

#[derive(Default)]
struct Builder {
    types: Vec<Type>,
    /// By full name.
    named: HashMap<String, TypeId>,
}

impl Builder {
    /// The JSON parser's limit on nesting also bounds the recursion here.
    fn document(&mut self, text: &str) -> Result<TypeId, String> {
        let schema = serde_json::from_str(text).map_err(|error| format!("its JSON cannot be read: {error}"))?;
        self.schema(&schema, "")
    }

    fn add(&mut self, new: Type) -> TypeId {
        self.types.push(new);
        TypeId(self.types.len() - 1)
    }

    fn schema(&mut self, schema: &Value, namespace: &str) -> Result<TypeId, String> {
        if let Value::Array(branches) = schema {
            let branches = branches.iter().map(|branch| self.schema(branch, namespace)).collect::<Result<_, _>>()?;
            return Ok(self.add(Type::Union(branches)));
        }
        let kind = schema.as_str().or(schema["type"].as_str()).ok_or("a type is missing")?;
        let new = match kind {
            "null" => Type::Null,
            "boolean" => Type::Boolean,
            "int" | "long" => Type::Number(unit(kind, schema["logicalType"].as_str())),
            "float" => Type::Float,
            "double" => Type::Double,
            "string" => Type::Text,
            "bytes" => Type::Bytes,
            "array" if schema.is_object() => Type::Array(self.schema(&schema["items"], namespace)?),
            "map" if schema.is_object() => Type::Map(self.schema(&schema["values"], namespace)?),
            "record" | "error" | "enum" | "fixed" if schema.is_object() => return self.define(kind, schema, namespace),
            name => {
                let known = self.named.get(&full_name(name, namespace)?).or_else(|| self.named.get(name));
                return known.copied().ok_or_else(|| format!("the type `{}` is not defined", name.escape_debug()));
            }
        };
        Ok(self.add(new))
    }

    fn define(&mut self, kind: &str, schema: &Value, enclosing: &str) -> Result<TypeId, String> {
        let name = schema["name"].as_str().ok_or("a type lacks its name")?;
        let name = full_name(name, schema["namespace"].as_str().unwrap_or(enclosing))?;
        // The name is known before the fields are read, since they may use it.
        let id = self.add(Type::Null);
        self.named.insert(name.clone(), id);
        self.types[id.0] = match kind {
            "enum" => {
                let symbols = schema["symbols"].as_array().into_iter().flatten();
                Type::Enum(symbols.map(|symbol| symbol.as_str().unwrap_or_default().into()).collect())
            }
            "fixed" => {
                let size = schema["size"].as_u64().and_then(|size| size.try_into().ok());
                Type::Fixed(size.ok_or("a `fixed` lacks its size")?)
            }
            _ => {
                let namespace = name.rsplit_once('.').map_or("", |(namespace, _)| namespace);
                let fields = schema["fields"].as_array().ok_or("a record lacks its fields")?;
                Type::Record(fields.iter().map(|field| self.field(field, namespace)).collect::<Result<_, _>>()?)
            }
        };
        Ok(id)
    }

    fn field(&mut self, field: &Value, namespace: &str) -> Result<(String, TypeId), String> {
        let name = field["name"].as_str().ok_or("a field lacks its name")?;
        Ok((name.into(), self.schema(&field["type"], namespace)?))
    }
}

fn full_name(name: &str, namespace: &str) -> Result<String, String> {
    if name.len() + namespace.len() > MAX_NAME_BYTES {
        return Err(format!("a name is longer than {MAX_NAME_BYTES} bytes"));
    }
    Ok(match name.strip_prefix('.') {
        Some(name) => name.into(),
        None if name.contains('.') || namespace.is_empty() => name.into(),
        None => format!("{namespace}.{name}"),
    })
}

/// The specification has a reader ignore a logical type that is unknown or on the wrong type.
fn unit(kind: &str, logical_type: Option<&str>) -> Unit {
    match (kind, logical_type) {
        ("long", Some("timestamp-micros" | "local-timestamp-micros")) => Unit::Microseconds,
        ("long", Some("timestamp-nanos" | "local-timestamp-nanos")) => Unit::Nanoseconds,
        ("int", Some("date")) => Unit::Days,
        ("int", Some("time-millis")) | ("long", Some("time-micros")) => Unit::NotATime,
        _ => Unit::Milliseconds,
    }
}
