//! Reads build options and `#define`s from a string that has unknown parts.

use std::sync::Arc;

use project::inferred::UnknownValue;
use syntax::declarations::{self, Kind, Locals};

use crate::{
    ast::Span,
    paths::HOLE,
    text::{Hole, Part},
};

/// Like [`HOLE`], for a number, and for a parameter whose callers are read too.
const NUMBER: char = '\u{2}';
pub(super) const PARAMETER: char = '\u{3}';
pub(super) const HOLES: [char; 3] = [HOLE, NUMBER, PARAMETER];

/// The options besides macros, folders and the standard that change what a kernel means. Others are left to the host,
/// as one could make the compiler load code.
const FLAGS: [&str; 2] = ["-cl-single-precision-constant", "-cl-fast-relaxed-math"];

/// A text without choices, with one character for each hole.
pub(super) struct Flat {
    pub(super) text: String,
    /// Where each part starts in `text`.
    parts: Vec<(usize, Span)>,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) macros: Vec<Define>,
    /// Each may have holes.
    pub(super) include_dirs: Vec<String>,
    pub(super) standard: Option<String>,
    pub(super) flags: Vec<String>,
    /// The paths in `#include`s.
    pub(super) includes: Vec<(String, Span)>,
    /// Whether a source has more than directives.
    pub(super) has_code: bool,
}

pub(super) struct Define {
    /// It may have holes.
    pub(super) head: String,
    pub(super) value: Result<String, UnknownValue>,
    pub(super) span: Span,
}

impl Flat {
    pub(super) fn new(parts: &[Part]) -> Flat {
        let mut flat = Flat { text: String::new(), parts: Vec::new() };
        for part in parts {
            let (text, span): (Arc<str>, _) = match part {
                Part::Literal(text, span) => (text.clone(), *span),
                Part::Hole(Hole::Number, span) => (NUMBER.to_string().into(), *span),
                Part::Hole(Hole::Parameter, span) => (PARAMETER.to_string().into(), *span),
                Part::Hole(Hole::Text, span) => (HOLE.to_string().into(), *span),
                Part::Choice(_) | Part::File(_) => ("\n".into(), Span::default()),
            };
            flat.parts.push((flat.text.len(), span));
            flat.text.push_str(&text);
        }
        flat
    }

    /// The place of the part that `slice`, a slice of the text, starts in.
    fn span_of(&self, slice: &str) -> Span {
        let offset = slice.as_ptr() as usize - self.text.as_ptr() as usize;
        self.parts[self.parts.partition_point(|it| it.0 <= offset) - 1].1
    }

    /// As a driver splits them, but an unknown part before `-D` is taken to end in a space.
    pub(super) fn options(&self) -> Found {
        let (mut found, mut words) = (Found::default(), words(&self.text).into_iter().peekable());
        while let Some(word) = words.next() {
            let mut operand = |flag: &str| match word.strip_prefix(flag)? {
                "" => words.next_if(|it| !it.starts_with('-')),
                attached => Some(attached),
            };
            if let Some(definition) = operand("-D") {
                let unquoted = definition
                    .strip_prefix('"')
                    .and_then(|it| it.strip_suffix('"'))
                    .unwrap_or(definition);
                // In `-DDOUBLE%s`, the unknown part may be more options.
                let (head, value) = unquoted.split_once('=').unwrap_or((unquoted, "1"));
                let value = value
                    .strip_prefix('"')
                    .and_then(|it| it.strip_suffix('"'))
                    .filter(|it| it.contains(' '))
                    .unwrap_or(value);
                found.macros.push(Define {
                    head: head.to_owned(),
                    value: known(&value.replace("\\\"", "\"")),
                    span: self.span_of(definition),
                });
            } else if let Some(folder) = operand("-I") {
                found.include_dirs.push(folder.replace('"', "").replace(HOLES, &HOLE.to_string()));
            } else if let Some(standard) = word.strip_prefix("-cl-std=") {
                found.standard = Some(standard.to_owned()).filter(|it| !it.contains(HOLES));
            } else if FLAGS.contains(&word) {
                found.flags.push(word.to_owned());
            }
        }
        found
    }

    /// The directives of a piece of source. What else it declares counts as a macro, as the kernel needs only the name.
    pub(super) fn source(&self) -> Found {
        let mut found = Found::default();
        for line in self
            .text
            .lines()
            .map(|it| it.trim_start_matches(|it: char| it.is_whitespace() || HOLES.contains(&it)))
        {
            let directive = line.strip_prefix('#').map(str::trim_start);
            if let Some(definition) =
                directive.and_then(|it| it.strip_prefix("define ")).map(str::trim)
            {
                let name_end = definition.find([' ', '\t', '(']).unwrap_or(definition.len());
                let end = if definition[name_end..].starts_with('(') {
                    definition.find(')').map_or(name_end, |it| it + 1)
                } else {
                    name_end
                };
                let value = if definition.ends_with('\\') {
                    Err(UnknownValue::Text)
                } else {
                    known(definition[end..].trim())
                };
                found.macros.push(Define {
                    head: definition[..end].to_owned(),
                    value,
                    span: self.span_of(definition),
                });
            } else if let Some(path) =
                directive.and_then(|it| it.strip_prefix("include")?.split(['"', '<', '>']).nth(1))
            {
                found.includes.push((path.to_owned(), self.span_of(path)));
            } else {
                found.has_code |= !line.is_empty();
            }
        }
        let code = self.text.replace(HOLES, "_");
        for declared in
            declarations::declarations(&code, Locals::Skip).into_iter().filter(|_| found.has_code)
        {
            let name = &self.text[declared.name.clone()];
            let aliased = self.text[declared.range.start..declared.name.start]
                .strip_prefix("typedef")
                .filter(|it| !it.contains(['{', '*', '\n']));
            if declared.parent.is_none()
                && !matches!(declared.kind, Kind::Macro | Kind::Kernel)
                && code[declared.range].contains([';', '{'])
            {
                let value = aliased.map_or(Err(UnknownValue::Text), |it| known(it.trim()));
                found.macros.push(Define {
                    head: name.to_owned(),
                    value,
                    span: self.span_of(name),
                });
            }
        }
        found
    }
}

pub(super) fn known(value: &str) -> Result<String, UnknownValue> {
    let is_number = value
        .trim_start_matches(['(', '-'])
        .starts_with(|it: char| it == NUMBER || it.is_ascii_digit());
    // A template is passed around too, before it is filled in.
    let is_template = value
        .split('%')
        .skip(1)
        .any(|it| it.starts_with(|it: char| it.is_alphanumeric() || "(.".contains(it)))
        || value.contains('{') && !value.contains(',');
    match value.contains(HOLES) || is_template {
        true if value.starts_with('%') && value.ends_with(['d', 'u', 'i']) => {
            Err(UnknownValue::Number)
        }
        true if is_number => Err(UnknownValue::Number),
        true => Err(UnknownValue::Text),
        false => Ok(value.to_owned()),
    }
}

fn words(text: &str) -> Vec<&str> {
    let (mut words, mut start, mut is_quoted, mut previous) = (Vec::new(), 0, false, ' ');
    for (index, character) in text.char_indices() {
        is_quoted ^= character == '"' && previous != '\\';
        let follows_hole = HOLES.contains(&previous)
            && ["-D", "-I", "-cl-"].iter().any(|it| text[index..].starts_with(it));
        if character.is_whitespace() && !is_quoted {
            words.push(&text[start..index]);
            start = index + character.len_utf8();
        } else if follows_hole {
            words.push(&text[start..index]);
            start = index;
        }
        previous = character;
    }
    words.push(&text[start..]);
    words.retain(|it| !it.is_empty());
    words
}
