//! The host API: the functions of `CL/cl.h`, error codes, queries, and the common types and flags.
//!
//! The fields of a section in `text/`:
//!
//! | Field | Holds |
//! |---|---|
//! | `signature` | a function's declaration |
//! | `param`, `error` | a name, then what it is or when it is returned |
//! | `errors` | further error codes, whose own descriptions say enough |
//! | `returns` | the result, where it is not the usual one |
//! | `since`, `deprecated` | a version or an extension; a version, a colon and the replacement |
//! | `code` | an error's number |
//! | `type` | the type of a query's result |

use std::sync::LazyLock;

use crate::placeholders::fill;
use crate::text::{Descriptions, Text};
use crate::{Kind, pattern};

/// The most functions to name as the sources of an error. A longer list narrows nothing down.
const MAX_SOURCES: usize = 8;

pub(crate) static DESCRIPTIONS: LazyLock<Descriptions> = LazyLock::new(|| {
    Descriptions::read(&[
        include_str!("../text/host_objects.txt"),
        include_str!("../text/host_programs.txt"),
        include_str!("../text/host_commands.txt"),
        include_str!("../text/errors.txt"),
        include_str!("../text/queries.txt"),
        include_str!("../text/host_words.txt"),
    ])
});

/// The hover for a name of the host API, such as `clCreateBuffer`, `CL_INVALID_VALUE` or `cl_mem`.
pub fn markdown(name: &str) -> Option<String> {
    let text = text(name)?;
    let mut paragraphs =
        vec![format!("```c\n{}\n```", code(name, &text)), fill(&text.prose(), name)];
    if let Some((version, advice)) = text.field("deprecated").and_then(|it| it.split_once(':')) {
        paragraphs.push(format!("**Deprecated** since OpenCL {version}:{advice}."));
    }
    if let Some(signature) = text.field("signature") {
        paragraphs.extend(describe_call(signature, &text));
    } else if let Some(ty) = text.field("type") {
        paragraphs.push(format!("`{}` returns it as `{ty}`.", text.page(name)));
    } else if text.field("code").is_some() {
        paragraphs.extend(describe_sources(name));
    }
    let link = text.link(name);
    paragraphs.push(match text.field("since") {
        Some(extension) if extension.starts_with("cl_") => format!("Needs `{extension}`. {link}"),
        Some(version) => format!("Since OpenCL {version}. {link}"),
        None => link,
    });
    Some(paragraphs.join("\n\n"))
}

/// What the name means, as plain text and with nothing about calling it: a tooltip for a device's property.
pub fn description(name: &str) -> Option<String> {
    Some(fill(&text(name)?.prose(), name).replace('`', ""))
}

/// The first sentence of [`description`].
pub fn summary(name: &str) -> Option<String> {
    Some(fill(text(name)?.summary(), name).replace('`', ""))
}

/// A function's declaration on one line, without the semicolon.
pub fn signature(name: &str) -> Option<&'static str> {
    text(name)?.field("signature")
}

pub fn error_code(name: &str) -> Option<i32> {
    text(name)?.field("code")?.parse().ok()
}

pub fn error_name(code: i32) -> Option<String> {
    DESCRIPTIONS.names().find(|name| error_code(name) == Some(code))
}

pub fn kind(name: &str) -> Option<Kind> {
    let text = text(name)?;
    Some(if text.field("signature").is_some() {
        Kind::Function
    } else if text.field("code").is_some() {
        Kind::Error
    } else if name.starts_with("cl_") {
        Kind::Type
    } else {
        Kind::Constant
    })
}

fn text(name: &str) -> Option<Text<'static>> {
    // Hovers come for every word of every C file, and most should not cost parsing the descriptions.
    (name.starts_with("cl") || name.starts_with("CL_")).then(|| DESCRIPTIONS.text(name))?
}

fn code(name: &str, text: &Text<'_>) -> String {
    match (text.field("signature"), text.field("code")) {
        (Some(signature), _) if signature.len() > 72 => {
            let (head, parameters) = split(signature);
            wrap(head, &parameters)
        }
        (Some(signature), _) => signature.to_owned(),
        (None, Some(code)) => format!("#define {name} {code}"),
        (None, None) => name.to_owned(),
    }
}

/// Fills lines with parameters. One on each would push the description out of the hover.
fn wrap(head: &str, parameters: &[&str]) -> String {
    let mut lines = vec![format!("{head}(")];
    for (position, parameter) in parameters.iter().enumerate() {
        let end = if position + 1 == parameters.len() { ")" } else { "," };
        match lines.last_mut().filter(|line| position > 0 && line.len() + parameter.len() < 70) {
            Some(line) => line.push_str(&format!(" {parameter}{end}")),
            None => lines.push(format!("    {parameter}{end}")),
        }
    }
    lines.join("\n")
}

fn describe_call(signature: &'static str, text: &Text<'_>) -> Vec<String> {
    let (head, parameters) = split(signature);
    let mut paragraphs = Vec::new();
    let describe = |declaration: &&str| {
        let name = parameter_name(declaration);
        format!("- `{name}`: {}", parameter_text(text, name).unwrap_or_default())
    };
    if !parameters.is_empty() {
        paragraphs.push(parameters.iter().map(describe).collect::<Vec<_>>().join("\n"));
    }
    let usual = match head.starts_with("cl_int ") {
        true => "`CL_SUCCESS`, or an error code.",
        false => {
            "The new object, which you must release. On failure, `errcode_ret` has the error code."
        }
    };
    paragraphs.push(format!("**Returns:** {}", text.field("returns").unwrap_or(usual)));

    let (explained, others): (Vec<_>, Vec<_>) =
        errors(text).into_iter().partition(|it| it.1.is_some());
    let mut lines: Vec<_> = explained
        .iter()
        .filter_map(|(name, when)| Some(format!("- `{name}`: {}", (*when)?)))
        .collect();
    if !others.is_empty() {
        let names: Vec<_> = others.iter().map(|(name, _)| format!("`{name}`")).collect();
        lines.push(format!("- {}", names.join(", ")));
    }
    if !lines.is_empty() {
        paragraphs.push(format!("**Errors:**\n\n{}", lines.join("\n")));
    }
    paragraphs
}

fn describe_sources(error: &str) -> Option<String> {
    let returns_it = |name: &String| {
        DESCRIPTIONS.text(name).is_some_and(|text| errors(&text).iter().any(|it| it.0 == error))
    };
    let functions = DESCRIPTIONS.names().filter(|name| signature(name).is_some());
    let sources: Vec<_> = functions.filter(returns_it).map(|name| format!("`{name}`")).collect();
    (1..=MAX_SOURCES)
        .contains(&sources.len())
        .then(|| format!("Returned by {}.", sources.join(", ")))
}

/// A function's errors once each, with their cause where it is particular to the function.
fn errors(text: &Text<'_>) -> Vec<(&'static str, Option<&'static str>)> {
    let explained = text.fields("error").filter_map(|it| it.split_once(' '));
    let listed = text.fields("errors").flat_map(|it| it.split(' ')).map(|name| (name, None));
    let mut errors: Vec<(&str, Option<&str>)> = Vec::new();
    for error in explained.map(|(name, when)| (name, Some(when))).chain(listed) {
        if errors.iter().all(|it| it.0 != error.0) {
            errors.push(error);
        }
    }
    errors
}

fn parameter_text(text: &Text<'_>, name: &str) -> Option<&'static str> {
    let mut fields = text.fields("param").filter_map(|it| it.split_once(' '));
    Some(fields.find(|(names, _)| pattern::expand(names).iter().any(|it| it == name))?.1)
}

/// Splits a declaration into what precedes the parameters, and the parameters.
fn split(signature: &str) -> (&str, Vec<&str>) {
    let (head, list) = signature.split_once('(').unwrap_or((signature, ""));
    let list = list.strip_suffix(')').unwrap_or(list);
    let mut depth = 0;
    let parameters = list.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    });
    (head, parameters.map(str::trim).filter(|it| *it != "void").collect())
}

fn parameter_name(declaration: &str) -> &str {
    // A callback's name ends at its first closing parenthesis.
    let declarator = declaration.split([')', '[']).next().unwrap_or(declaration);
    declarator.rsplit([' ', '*']).next().unwrap_or(declarator)
}

#[test]
fn every_parameter_and_error_of_a_function_is_described() {
    for name in DESCRIPTIONS.names() {
        let Some(signature) = signature(&name) else { continue };
        let text = text(&name).unwrap();
        for parameter in split(signature).1.into_iter().map(parameter_name) {
            assert!(parameter_text(&text, parameter).is_some(), "{name}: {parameter}");
        }
        let errors = errors(&text);
        assert!(!errors.is_empty() || text.field("returns").is_some(), "{name} has no errors");
        for (error, _) in errors {
            assert!(error_code(error).is_some(), "{name}: {error}");
        }
    }
}
