//! Reads JSON with comments into a type, and finds the place of each mistake.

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

    let mut problems = Vec::new();
    // A newer release may know the key, so the rest of the file stays in force.
    let mut unknown = |path: serde_ignored::Path<'_>| {
        let path = steps(&path);
        let message = format!(
            "The key {:?} is not known, and has no effect.",
            path.last().map_or("", |it| it)
        );
        problems.push(Diagnostic::new(
            Severity::Warning,
            at(file, descend(&root, &path).0),
            message,
        ));
    };
    let value =
        serde_ignored::Deserializer::new(serde_json::Value::from(root.clone()), &mut unknown);
    match serde_path_to_error::deserialize(value) {
        Ok(contents) => (Some(contents), problems),
        Err(error) => {
            let step = |it: &Segment| match it {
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
            problems.push(Diagnostic::error(at(file, descend(&root, &path).1), message));
            (None, problems)
        }
    }
}

pub(super) fn place(file: &Arc<SourceFile>, path: &[&str]) -> FileRange {
    let root = parse(file).ok().flatten();
    root.map_or_else(|| FileRange::top(file), |root| at(file, descend(&root, path).1))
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

pub(super) fn texts(file: &SourceFile) -> Vec<Text> {
    let mut texts = Vec::new();
    parse(file).ok().flatten().inspect(|root| add_texts(root, &mut Vec::new(), &mut texts));
    texts
}

fn add_texts(value: &Value<'_>, path: &mut Vec<String>, texts: &mut Vec<Text>) {
    let text = |path: &[String], is_key, range: Range| Text {
        path: path.to_vec(),
        is_key,
        range: range.start + 1..range.end - 1,
    };
    match value {
        Value::StringLit(string) => texts.push(text(path, false, string.range)),
        Value::Object(object) => {
            for property in &object.properties {
                path.push(property.name.as_str().to_owned());
                texts.push(text(path, true, property.name.range()));
                add_texts(&property.value, path, texts);
                path.pop();
            }
        }
        Value::Array(array) => {
            for (index, element) in array.elements.iter().enumerate() {
                path.push(index.to_string());
                add_texts(element, path, texts);
                path.pop();
            }
        }
        _ => {}
    }
}

fn parse(file: &SourceFile) -> Result<Option<Value<'_>>, ParseError> {
    Ok(jsonc_parser::parse_to_ast(file.text(), &CollectOptions::default(), &SYNTAX)?.value)
}

/// The ranges of the key and the value at the end of the path, or as far along it as there is one.
fn descend(mut value: &Value<'_>, path: &[impl AsRef<str>]) -> (Range, Range) {
    let mut key = value.range();
    for step in path.iter().map(AsRef::as_ref) {
        let next = match value {
            Value::Object(it) => it.get(step).map(|it| (it.name.range(), &it.value)),
            Value::Array(it) => step
                .parse()
                .ok()
                .and_then(|index: usize| it.elements.get(index))
                .map(|it| (it.range(), it)),
            _ => None,
        };
        let Some(next) = next else { break };
        (key, value) = next;
    }
    (key, value.range())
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
