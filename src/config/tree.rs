//! YAML as a tree of text with line numbers. Nothing is typed here, so `revision: 2.10` keeps its zero.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::Problem;

const MAX_DEPTH: usize = 16;
/// Counted with aliases expanded, which could otherwise multiply a small file without end.
const MAX_NODES: usize = 200_000;
/// Keys are looked up one by one, which would take minutes for a mapping as large as the file may be.
const MAX_KEYS: usize = 1000;

#[derive(Clone, Debug)]
pub struct Node {
    pub line: usize,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Text(std::rc::Rc<str>),
    List(Vec<Node>),
    /// In the file's order, with any repeated keys. A value's line is its key's.
    Map(Vec<(String, Node)>),
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Each anchored node, with how many nodes it holds.
    anchors: HashMap<usize, (Node, usize)>,
    nodes: usize,
    text: &'a str,
}

pub fn parse(text: &str) -> Result<Node, Problem> {
    let mut builder = Builder { parser: Parser::new_from_str(text), anchors: HashMap::new(), nodes: 0, text };
    let mut root = Node { line: 1, value: Value::Null };
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, line) => match (builder.node(event, line, 0)?, &root.value) {
                (Node { value: Value::Null, .. }, _) => {}
                (node, Value::Null) => root = node,
                _ => return Err(Problem::new("", "a second YAML document starts here. Keep to one").on(line)),
            },
        }
    }
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), Problem> {
        match self.parser.next() {
            None => Ok((Event::StreamEnd, 0)),
            Some(Ok((event, span))) => Ok((event, span.start.line())),
            Some(Err(error)) => {
                let line = error.marker().line();
                // The parser can notice a fault a line early or late.
                let source: String = self.text.lines().skip(line.saturating_sub(2)).take(3).collect();
                let hint = match source {
                    _ if source.contains('\t') => ". Indent with spaces, not tabs",
                    _ if source.contains('\u{a0}') => ". Replace the no-break spaces by plain ones",
                    _ if source.contains("${") => ". Inside { } or [ ], put quotes around a ${VARIABLE}",
                    _ => "",
                };
                Err(Problem::new("", format!("this is not valid YAML: {}{hint}", error.info())).on(line))
            }
        }
    }

    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Node, Problem> {
        let problem = |detail: &str| Problem::new("", detail).on(line);
        let before = self.nodes;
        self.nodes += if let Event::Alias(id) = event { self.anchors.get(&id).map_or(1, |(_, size)| *size) } else { 1 };
        if depth > MAX_DEPTH || self.nodes > MAX_NODES {
            return Err(problem(&format!(
                "the file nests deeper than {MAX_DEPTH} levels or has over {MAX_NODES} values"
            )));
        }
        let (value, anchor) = match event {
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) if ["", "~", "null"].contains(&&*text) => {
                (Value::Null, anchor)
            }
            Event::Scalar(text, _, anchor, _) => (Value::Text(text.into()), anchor),
            Event::Alias(id) => {
                let (node, _) = self.anchors.get(&id).ok_or_else(|| problem("this alias refers to itself"))?;
                (node.value.clone(), 0)
            }
            Event::SequenceStart(anchor, _) => (Value::List(self.children(depth)?), anchor),
            Event::MappingStart(anchor, _) => (Value::Map(entries(self.children(depth)?)?), anchor),
            _ => return Err(problem("this is not valid YAML: it ends too soon")),
        };
        let node = Node { line, value };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), self.nodes - before));
        }
        Ok(node)
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Node>, Problem> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok(children),
                (event, line) => children.push(self.node(event, line, depth + 1)?),
            }
        }
    }
}

/// Pairs keys with values, and follows `<<`, which merges in the keys that are not given.
fn entries(children: Vec<Node>) -> Result<Vec<(String, Node)>, Problem> {
    let (mut entries, mut merged, mut children) = (Vec::new(), Vec::new(), children.into_iter());
    while let (Some(Node { line, value: key }), Some(Node { value, .. })) = (children.next(), children.next()) {
        match (key, value) {
            (Value::Text(key), Value::Map(others)) if &*key == "<<" => merged.extend(others),
            (Value::Text(key), value) => entries.push((key.to_string(), Node { line, value })),
            _ => return Err(Problem::new("", "a key must be plain text").on(line)),
        }
        if entries.len() + merged.len() > MAX_KEYS {
            return Err(Problem::new("", format!("this mapping has more keys than the limit of {MAX_KEYS}")).on(line));
        }
    }
    merged.retain(|(key, _)| entries.iter().all(|(given, _)| given != key));
    entries.extend(merged);
    Ok(entries)
}
