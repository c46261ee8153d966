//! The file's JSON Schema, for editors and for Helm. `laneswitch check` also knows how keys bear on each other.

use serde_json::{Map, Value, json};

use super::keys::FILE;
use super::shape::{Absent, Key, Shape};
use crate::model::MAX_NAME_CHARS;

pub fn schema() -> Value {
    let mut schema = of_shape(&FILE);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("laneswitch configuration");
    schema
}

fn of_shape(shape: &Shape) -> Value {
    // The parser reads every value as text, and any may come from a variable.
    let text = json!({ "type": ["string", "number", "boolean"] });
    let or_text = |typed, pattern: &str| json!({ "anyOf": [typed, { "type": "string", "pattern": pattern }] });
    match shape {
        Shape::Text(_) => text,
        Shape::Boolean => or_text(json!({ "type": "boolean" }), r"^(true|false)$|\$\{"),
        Shape::Number(range) => {
            or_text(json!({ "type": "integer", "minimum": range.start(), "maximum": range.end() }), r"^[0-9_]+$|\$\{")
        }
        Shape::Real => or_text(json!({ "type": "number" }), r"^[-+0-9_.eE]+$|\$\{"),
        Shape::Choice(choices) => or_text(json!({ "enum": choices }), r"\$\{"),
        Shape::Texts(_) => json!({ "type": ["string", "number", "array"], "items": text }),
        Shape::Section(keys) => of_section(keys),
        Shape::Sections(keys, most) => json!({ "type": "array", "items": of_section(keys), "maxItems": most }),
        Shape::Named(keys, most) => json!({
            "type": "object",
            "propertyNames": { "pattern": "^[A-Za-z0-9_][A-Za-z0-9_-]*$", "maxLength": MAX_NAME_CHARS },
            "additionalProperties": of_section(keys),
            "maxProperties": most,
        }),
        Shape::FreeForm => json!({ "type": "object", "additionalProperties": text }),
    }
}

fn of_section(keys: &[Key]) -> Value {
    let properties: Map<_, _> = keys.iter().map(|key| (key.name.into(), of_key(key))).collect();
    let mut schema = json!({
        "type": "object",
        "properties": properties,
        "patternProperties": { "^x-": {} },
        "additionalProperties": false,
    });
    let required = || keys.iter().filter(|key| key.is_required());
    let always: Vec<_> = required().filter(|key| key.kind.is_none()).map(|key| key.name).collect();
    let by_kind = required().filter_map(|key| {
        let condition = json!({ "properties": { "kind": { "const": key.kind? } }, "required": ["kind"] });
        Some(json!({ "if": condition, "then": { "required": [key.name] } }))
    });
    for (word, list) in [("required", json!(always)), ("allOf", by_kind.collect())] {
        if list != json!([]) {
            schema[word] = list;
        }
    }
    schema
}

fn of_key(key: &Key) -> Value {
    let mut schema = of_shape(&key.shape);
    if matches!(key.shape, Shape::Named(..)) && key.is_required() {
        schema["minProperties"] = json!(1);
    }
    let mut description = format!("{}.", without_links(key.meaning));
    match key.absent {
        Absent::Default(value) => schema["default"] = value.parse().unwrap_or(json!(value)),
        Absent::Means(words) => description += &format!(" Default: {}.", without_links(words)),
        Absent::Required(_) => {}
    }
    schema["description"] = json!(description);
    // A key with no value counts as left out.
    if !key.is_required() {
        if let Some(Value::Array(alternatives)) = schema.get_mut("anyOf") {
            alternatives.push(json!({ "type": "null" }));
        } else if let Value::Array(types) = &mut schema["type"] {
            types.push(json!("null"));
        } else {
            schema["type"] = json!([schema["type"], "null"]);
        }
    }
    schema
}

/// Markdown's links are relative to the manual, and lead nowhere from an editor.
fn without_links(markdown: &str) -> String {
    let unlinked = |part: &str| match part.split_once("](") {
        Some((words, rest)) => format!("{words}{}", rest.split_once(')').map_or("", |(_, after)| after)),
        None => part.into(),
    };
    markdown.split('[').map(unlinked).collect()
}
