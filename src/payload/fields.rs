//! Compares two values field by field, leaving some out and letting numbers lie a little apart.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use serde_json::{Number, Value};

use super::pointer::{self, Step};

/// The most fields that one difference names, and the longest name.
const MOST_NAMED: usize = 10;
const LONGEST_NAME: usize = 200;
/// Beyond this an `f64` cannot tell two integers apart.
const EXACT: u64 = 1 << 53;

pub struct Fields {
    ignored: Vec<Vec<Step>>,
    tolerance: f64,
}

/// What is left of each ignored pointer that leads through here.
type Ignored<'a> = Vec<&'a [Step]>;

#[derive(Clone, Copy)]
enum Part<'a> {
    Named(&'a str),
    Item(u64),
}

impl Fields {
    /// In the pointers of `ignore`, `*` is any one step.
    pub fn new(ignore: &[String], tolerance: f64) -> Self {
        Fields { ignored: ignore.iter().map(|pointer| pointer::steps(pointer)).collect(), tolerance }
    }

    fn root(&self) -> Ignored<'_> {
        self.ignored.iter().map(Vec::as_slice).collect()
    }

    /// Hashes all that must be the same, and gives the numbers that need only be near, in a fixed order.
    pub fn digest(&self, value: &Value, hasher: &mut impl Hasher) -> Vec<f64> {
        let mut numbers = Vec::new();
        self.absorb(value, &self.root(), hasher, &mut numbers);
        numbers
    }

    fn absorb(&self, value: &Value, ignored: &Ignored, hasher: &mut impl Hasher, numbers: &mut Vec<f64>) {
        std::mem::discriminant(value).hash(hasher);
        match value {
            Value::Null => {}
            Value::Bool(truth) => truth.hash(hasher),
            Value::String(text) => text.hash(hasher),
            Value::Number(number) => match real(number) {
                Some(real) if self.tolerance > 0.0 => {
                    numbers.push(real);
                    hasher.write_u8(0);
                }
                // Adding zero takes the sign from a negative one.
                Some(real) => (real + 0.0).to_bits().hash(hasher),
                None => number.hash(hasher),
            },
            Value::Array(_) | Value::Object(_) => {
                for (part, inner) in parts(value) {
                    let Some(ignored) = within(ignored, part) else { continue };
                    match part {
                        Part::Named(name) => name.hash(hasher),
                        Part::Item(index) => index.hash(hasher),
                    }
                    self.absorb(inner, &ignored, hasher, numbers);
                }
                hasher.write_u8(0xfe);
            }
        }
    }

    /// Pointers to the fields that differ, with `*` for a place in an array. The empty one is the whole value.
    pub fn differences(&self, own: &Value, other: &Value) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        self.compare([Some(own), Some(other)], "", &self.root(), &mut found);
        found
    }

    fn compare(&self, values: [Option<&Value>; 2], path: &str, ignored: &Ignored, found: &mut BTreeSet<String>) {
        match values {
            _ if found.len() >= MOST_NAMED => {}
            [Some(own @ Value::Array(_)), Some(other @ Value::Array(_))]
            | [Some(own @ Value::Object(_)), Some(other @ Value::Object(_))] => {
                let added = parts(other).filter(|&(part, _)| get(own, part).is_none());
                for (part, _) in parts(own).chain(added) {
                    let Some(ignored) = within(ignored, part) else { continue };
                    self.compare([get(own, part), get(other, part)], &longer(path, part), &ignored, found);
                }
            }
            [Some(Value::Number(own)), Some(Value::Number(other))]
                if real(own).zip(real(other)).is_some_and(|(own, other)| (own - other).abs() <= self.tolerance) => {}
            [own, other] if own == other => {}
            _ => drop(found.insert(path.into())),
        }
    }
}

/// `None` for an integer that must be compared exactly.
fn real(number: &Number) -> Option<f64> {
    let magnitude = number.as_i64().map(i64::unsigned_abs).or(number.as_u64());
    number.as_f64().filter(|_| magnitude.is_none_or(|magnitude| magnitude <= EXACT))
}

/// An object's come by name, whatever their order was.
fn parts(value: &Value) -> impl Iterator<Item = (Part<'_>, &Value)> {
    let mut named: Vec<_> = value.as_object().into_iter().flatten().collect();
    named.sort_by_key(|&(name, _)| name);
    let items = (0..).map(Part::Item).zip(value.as_array().into_iter().flatten());
    named.into_iter().map(|(name, inner)| (Part::Named(name), inner)).chain(items)
}

fn get<'a>(value: &'a Value, part: Part) -> Option<&'a Value> {
    match part {
        Part::Named(name) => value.get(name),
        Part::Item(index) => value.get(index as usize),
    }
}

/// `None` if the part itself is ignored.
fn within<'a>(ignored: &Ignored<'a>, part: Part) -> Option<Ignored<'a>> {
    let leads = |step: &Step| match part {
        _ if step.name == "*" => true,
        Part::Named(name) => step.name == name,
        Part::Item(index) => step.index == Some(index),
    };
    let rests = ignored.iter().filter_map(|steps| steps.split_first()).filter(|(step, _)| leads(step));
    rests.map(|(_, rest)| (!rest.is_empty()).then_some(rest)).collect()
}

/// A name that would be too long stands for all that lies within it.
fn longer(path: &str, part: Part) -> String {
    let step = match part {
        Part::Named(name) if name.len() <= LONGEST_NAME => name.replace('~', "~0").replace('/', "~1"),
        _ => "*".into(),
    };
    if path.len() + step.len() > LONGEST_NAME { path.into() } else { format!("{path}/{step}") }
}

#[cfg(test)]
mod tests {
    use std::hash::DefaultHasher;

    use super::*;

    /// The differences, once it is checked that the digests say the same.
    fn differences(own: &str, other: &str, ignore: &[&str], tolerance: f64) -> Vec<String> {
        let fields = Fields::new(&ignore.iter().map(|pointer| pointer.to_string()).collect::<Vec<_>>(), tolerance);
        let values = [own, other].map(|text| serde_json::from_str::<Value>(text).unwrap());
        let [(own_digest, own), (other_digest, other)] = values.each_ref().map(|value| {
            let mut hasher = DefaultHasher::new();
            let numbers = fields.digest(value, &mut hasher);
            (hasher.finish(), numbers)
        });
        let agree = own_digest == other_digest && own.iter().zip(other).all(|(a, b)| (a - b).abs() <= tolerance);
        let found = fields.differences(&values[0], &values[1]);
        assert_eq!(agree, found.is_empty(), "{values:?}");
        Vec::from_iter(found)
    }

    #[test]
    fn order_and_the_spelling_of_numbers_make_no_difference() {
        assert!(differences(r#"{"a": 1, "b": [0.0, "x"]}"#, r#"{"b": [-0.0, "x"], "a": 1.0}"#, &[], 0.0).is_empty());
    }

    #[test]
    fn each_field_that_differs_is_named_by_its_pointer() {
        let (own, other) = (
            r#"{"a/b": 1, "items": [{"n": 1}, {"n": 2}], "gone": null}"#,
            r#"{"a/b": "1", "items": [{"n": 1}, {"n": 3}, 4], "new": 0}"#,
        );
        assert_eq!(differences(own, other, &[], 0.0), ["/a~1b", "/gone", "/items/*", "/items/*/n", "/new"]);
        assert_eq!(differences("[]", "{}", &[], 0.0), [""]);
        assert_eq!(differences("[[1], 2]", "[[1, 2]]", &[], 0.0), ["/*", "/*/*"]);
    }

    #[test]
    fn an_ignored_field_may_differ_or_be_absent() {
        let (own, other) = (r#"{"at": 1, "items": [{"id": 1, "n": 1}]}"#, r#"{"items": [{"id": 2, "n": 1}]}"#);
        assert!(differences(own, other, &["/at", "/items/*/id"], 0.0).is_empty());
        assert_eq!(differences(own, other, &["/at", "/items/1/id"], 0.0), ["/items/*/id"]);
    }

    #[test]
    fn numbers_may_lie_within_the_tolerance_but_long_ids_may_not() {
        assert!(differences("[1, 2.5]", "[1.005, 2.495]", &[], 0.01).is_empty());
        assert_eq!(differences(r#"{"n": 1}"#, r#"{"n": 1.02}"#, &[], 0.01), ["/n"]);
        assert_eq!(differences(r#"{"id": 9007199254740995}"#, r#"{"id": 9007199254740996}"#, &[], 0.01), ["/id"]);
    }
}
