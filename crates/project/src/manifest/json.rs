//! Reads JSON with comments into a type, and locates each error.

use std::sync::Arc;

use jsonc_parser::{
    CollectOptions, ParseOptions,
    ast::Value,
    common::{Range, Ranged},
    errors::ParseError,
};
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::{Diagnostic, FileRange, Severity, SourceFile};

/// What VS Code calls JSON with comments, and no more.
pub(super) const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn read<T: DeserializeOwned + Default>(
    file: &Arc<SourceFile>,
) -> (Option<T>, Vec<Diagnostic>) {
    let root = match parse(file) {
        Ok(Some(root @ Value::Object(_))) => root,
        Ok(Some(other)) => {
            let message = "The file must hold an object, such as { \"configurations\": [] }.";
            return (None, vec![Diagnostic::error(at(file, other.range()), message)]);
        }
        Ok(None) => return (Some(T::default()), Vec::new()),
        Err(error) => {
            let message = format!("This is not valid JSON: {}.", error.kind());
            return (None, vec![Diagnostic::error(at(file, error.range()), message)]);
        }
    };

    let (mut diagnostics, nodes) = (Vec::new(), std::cell::LazyCell::new(|| Node::new(&root)));
    // A newer release may know the key, so the rest of the file stays in force.
    let mut unknown = |path: serde_ignored::Path<'_>| {
        let path = steps(&path);
        let message = format!(
            "The key {:?} is not known, and has no effect.",
            path.last().map_or("", |it| it)
        );
        diagnostics.push(Diagnostic::new(
            Severity::Warning,
            at(file, nodes.descend(&path).0),
            message,
        ));
    };
    let value =
        serde_ignored::Deserializer::new(serde_json::Value::from(root.clone()), &mut unknown);
    match serde_path_to_error::deserialize(value) {
        Ok(contents) => (Some(contents), diagnostics),
        Err(error) => {
            let step = |segment: &Segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            };
            let path: Vec<String> = error.path().iter().map(step).collect();
            let reason = error
                .inner()
                .to_string()
                .replace("a sequence", "a list")
                .replace("a map", "an object");
            let message = format!("{} is wrong: {reason}.", error.path());
            diagnostics.push(Diagnostic::error(at(file, nodes.descend(&path).1), message));
            (None, diagnostics)
        }
    }
}

/// The source ranges of a JSON value and of its children.
#[derive(Debug)]
pub(super) struct Node {
    range: Range,
    contents: Contents,
}

#[derive(Debug)]
enum Contents {
    Object(Vec<(String, Range, Node)>),
    Array(Vec<Node>),
    String,
    Other,
}

/// A key or a string value.
#[derive(Debug)]
pub struct Text {
    /// Ends in the key itself, for a key.
    pub path: Vec<String>,
    pub is_key: bool,
    /// Between the quotes.
    pub range: std::ops::Range<usize>,
}

impl Node {
    /// `None` unless the file holds a value.
    pub(super) fn root(file: &SourceFile) -> Option<Node> {
        parse(file).ok().flatten().map(|root| Node::new(&root))
    }

    fn new(value: &Value<'_>) -> Node {
        let contents = match value {
            Value::Object(object) => Contents::Object(
                object
                    .properties
                    .iter()
                    .map(|it| (it.name.as_str().to_owned(), it.name.range(), Node::new(&it.value)))
                    .collect(),
            ),
            Value::Array(array) => Contents::Array(array.elements.iter().map(Node::new).collect()),
            Value::StringLit(_) => Contents::String,
            _ => Contents::Other,
        };
        Node { range: value.range(), contents }
    }

    /// The ranges of the key and the value at the end of the path, or as far along it as there is one.
    fn descend(&self, path: &[impl AsRef<str>]) -> (Range, Range) {
        let (mut key, mut node) = (self.range, self);
        for step in path {
            let Some(child) = node.child(step.as_ref()) else { break };
            (key, node) = child;
        }
        (key, node.range)
    }

    /// With the range of its key. An array's element is its own key.
    fn child(&self, step: &str) -> Option<(Range, &Node)> {
        match &self.contents {
            Contents::Object(members) => {
                members.iter().find(|it| it.0 == step).map(|(_, key, node)| (*key, node))
            }
            Contents::Array(elements) => {
                elements.get(step.parse::<usize>().ok()?).map(|node| (node.range, node))
            }
            Contents::String | Contents::Other => None,
        }
    }

    pub(super) fn place(&self, file: &Arc<SourceFile>, path: &[String]) -> FileRange {
        at(file, self.descend(path).1)
    }

    /// The keys and strings in the value at a path, in order.
    pub(super) fn texts(&self, path: &[String]) -> Vec<Text> {
        let mut texts = Vec::new();
        if let Some(node) = path.iter().try_fold(self, |node, step| Some(node.child(step)?.1)) {
            node.add_texts(&mut path.to_vec(), &mut texts);
        }
        texts
    }

    fn add_texts(&self, path: &mut Vec<String>, texts: &mut Vec<Text>) {
        let text = |path: &[String], is_key, range: Range| Text {
            path: path.to_vec(),
            is_key,
            range: range.start + 1..range.end - 1,
        };
        match &self.contents {
            Contents::String => texts.push(text(path, false, self.range)),
            Contents::Object(members) => {
                for (name, key, value) in members {
                    path.push(name.clone());
                    texts.push(text(path, true, *key));
                    value.add_texts(path, texts);
                    path.pop();
                }
            }
            Contents::Array(elements) => {
                for (index, element) in elements.iter().enumerate() {
                    path.push(index.to_string());
                    element.add_texts(path, texts);
                    path.pop();
                }
            }
            Contents::Other => {}
        }
    }
}

fn parse(file: &SourceFile) -> Result<Option<Value<'_>>, ParseError> {
    Ok(jsonc_parser::parse_to_ast(file.text(), &CollectOptions::default(), &SYNTAX)?.value)
}

fn steps(path: &serde_ignored::Path<'_>) -> Vec<String> {
    use serde_ignored::Path::*;
    match path {
        Root => Vec::new(),
        Seq { parent, index } => [steps(parent), vec![index.to_string()]].concat(),
        Map { parent, key } => [steps(parent), vec![key.clone()]].concat(),
        Some { parent } | NewtypeStruct { parent } | NewtypeVariant { parent } => steps(parent),
    }
}

/// A value of many lines is marked on its first.
fn at(file: &Arc<SourceFile>, range: Range) -> FileRange {
    let line_end = file.line_range(file.position(range.start).line).end;
    FileRange { file: file.clone(), range: range.start..range.end.min(line_end).max(range.start) }
}
