//! The types in which the file's keys are declared. The parser, the JSON Schema and the reference all go by them.

use std::ops::RangeInclusive;

pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub absent: Absent,
    /// In Markdown.
    pub meaning: &'static str,
    /// The `kind` that its section must have for the key to apply.
    pub kind: Option<&'static str>,
}

pub enum Shape {
    /// What it is called, as in "a topic".
    Text(&'static str),
    Boolean,
    Number(RangeInclusive<i64>),
    /// A number that need not be whole.
    Real,
    Choice(&'static [&'static str]),
    /// One text, or a list of them.
    Texts(&'static str),
    Section(&'static [Key]),
    /// A list of sections, up to a limit.
    Sections(&'static [Key], usize),
    /// Sections under names that the user chooses, up to a limit.
    Named(&'static [Key], usize),
    /// Any keys, each with a text.
    FreeForm,
}

/// What comes of leaving a key out.
#[derive(Clone, Copy)]
pub enum Absent {
    /// A complaint, which asks for this.
    Required(&'static str),
    /// The same as giving this value.
    Default(&'static str),
    /// What these words say.
    Means(&'static str),
}

pub const fn key(name: &'static str, shape: Shape, absent: Absent, meaning: &'static str) -> Key {
    Key { name, shape, absent, meaning, kind: None }
}

impl Key {
    pub const fn for_kind(self, kind: &'static str) -> Key {
        Key { kind: Some(kind), ..self }
    }

    pub fn is_required(&self) -> bool {
        matches!(self.absent, Absent::Required(_))
    }
}

impl Shape {
    /// Those of each section that it holds.
    pub fn keys(&self) -> &'static [Key] {
        match *self {
            Shape::Section(keys) | Shape::Sections(keys, _) | Shape::Named(keys, _) => keys,
            _ => &[],
        }
    }

    /// Fails unless a key's parser takes what is declared, and no more.
    #[cfg(test)]
    pub fn assert_fits<T>(&self, parse: impl Fn(&str) -> Result<T, String>) {
        let refusal = match self {
            Shape::Boolean => "must be true or false".into(),
            Shape::Number(range) => format!("must be a whole number from {} to {}", range.start(), range.end()),
            Shape::Choice(choices) => format!("must be {}", choices.join(" or ")),
            _ => return,
        };
        assert_eq!(parse("?").err(), Some(refusal));
    }
}
