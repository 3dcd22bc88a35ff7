//! Markdown for the names of OpenCL C.

use std::sync::LazyLock;

use crate::placeholders::fill;
use crate::text::{Descriptions, Text};
use crate::{
    ATTRIBUTES, CONSTANTS, Constant, Definition, EXTENSIONS, FEATURES, Function, KEYWORDS, Kind,
    Needs, constant, function, functions, type_name, type_names,
};

/// A hover has little room, and `read_imagef` has 27 signatures.
const SIGNATURES_IN_A_HOVER: usize = 7;

pub(crate) static DESCRIPTIONS: LazyLock<Descriptions> = LazyLock::new(|| {
    Descriptions::read(&[
        include_str!("../../text/math.txt"),
        include_str!("../../text/memory.txt"),
        include_str!("../../text/groups.txt"),
        include_str!("../../text/language.txt"),
    ])
});

/// The hover for a built-in function, type, constant, qualifier, attribute or extension of OpenCL C.
///
/// It goes by the name alone: the caller decides whether `length` or `packed` is the user's own.
pub fn markdown(name: &str) -> Option<String> {
    render(name, SIGNATURES_IN_A_HOVER).or_else(|| Some(crate::vendors::find(name)?.markdown()))
}

/// [`markdown`] without the signatures, for places that show those themselves.
pub fn documentation(name: &str) -> Option<String> {
    let text = text(name)?;
    let mut paragraphs = vec![fill(&text.prose(), name)];
    if let Some(ulp) = text.field("ulp") {
        paragraphs.push(format!(
            "Within {ulp} ulp for `float` and `double`, unless built with relaxed math."
        ));
    }
    let link = text.link(name);
    // The overloads of `atom_add` have no requirement in common, yet each needs an extension.
    let is_in_every_version = function(name)
        .is_some_and(|function| function.overloads().iter().any(|it| it.needs == Needs::NOTHING));
    paragraphs.push(match needs(name) {
        Needs::NOTHING if is_in_every_version => format!("Since OpenCL C 1.0. {link}"),
        Needs::NOTHING => link,
        needs => format!("Needs {}. {link}", describe_needs(needs)),
    });
    Some(paragraphs.join("\n\n"))
}

/// The first sentence of [`documentation`], as plain text.
pub fn summary(name: &str) -> Option<String> {
    Some(fill(text(name)?.summary(), name).replace('`', ""))
}

pub fn kind(name: &str) -> Option<Kind> {
    Some(if function(name).is_some() {
        Kind::Function
    } else if type_name(name).is_some() {
        Kind::Type
    } else if constant(name).is_some() {
        Kind::Constant
    } else if KEYWORDS.iter().any(|it| it.name == name) {
        Kind::Keyword
    } else if ATTRIBUTES.iter().any(|it| it.0 == name) {
        Kind::Attribute
    } else if EXTENSIONS.contains(&name) || FEATURES.contains(&name) {
        Kind::Extension
    } else {
        return None;
    })
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    (functions().iter().map(Function::name))
        .chain(type_names().iter().map(|it| it.name.as_str()))
        .chain(KEYWORDS.iter().map(|it| it.name))
        .chain(CONSTANTS.iter().map(|it| it.name))
        .chain(ATTRIBUTES.iter().map(|it| it.0))
        .chain(EXTENSIONS.iter().chain(FEATURES).copied())
}

pub(crate) fn render(name: &str, max_signatures: usize) -> Option<String> {
    let documentation = documentation(name)?;
    let code = if let Some(function) = function(name) {
        signatures(function, max_signatures)
    } else if let Some(constant) = constant(name) {
        definition(constant)
    } else if let Some((_, parameters)) = ATTRIBUTES.iter().find(|it| it.0 == name) {
        format!("__attribute__(({name}{parameters}))")
    } else {
        name.to_owned()
    };
    Some(format!("```opencl\n{code}\n```\n\n{documentation}"))
}

/// The descriptions alone would describe anything that fits a wildcard, such as a user's `convert_color`.
fn text(name: &str) -> Option<Text<'static>> {
    kind(name).and_then(|_| DESCRIPTIONS.text(name))
}

fn needs(name: &str) -> Needs {
    (function(name).map(Function::needs))
        .or_else(|| Some(type_name(name)?.needs))
        .or_else(|| Some(constant(name)?.needs))
        .or_else(|| Some(Needs::since(KEYWORDS.iter().find(|it| it.name == name)?.since)))
        .unwrap_or(Needs::NOTHING)
}

/// Tells apart the features that only OpenCL C 3.0 made optional.
fn describe_needs(needs: Needs) -> String {
    let (mut always, mut in_3_0) = (Vec::new(), Vec::new());
    if needs.since > 100 {
        always.push(Needs::since(needs.since).to_string());
    }
    for feature in needs.features.iter() {
        let is_implied = needs.since == 200 && feature.is_core_in_2_0();
        if is_implied { &mut in_3_0 } else { &mut always }.push(format!("`{}`", feature.name()));
    }
    match in_3_0.as_slice() {
        [] => always.join(" and "),
        _ => format!("{}, and in 3.0 {}", always.join(" and "), in_3_0.join(" and ")),
    }
}

fn signatures(function: &Function, limit: usize) -> String {
    let signatures = function.signatures();
    let shown = &signatures[..signatures.len().min(limit)];
    let mut lines = Vec::new();
    for (position, signature) in shown.iter().enumerate() {
        let features = signature.needs.features.without(function.needs().features);
        let since = signature.needs.since;
        let since = if since > function.needs().since { since } else { 100 };
        lines.push(match (Needs { since, features }) {
            Needs::NOTHING => signature.label.clone(),
            more => format!("{}  // {more}", signature.label),
        });
        let is_last_of_its_kind =
            shown.get(position + 1).is_none_or(|next| next.gentype != signature.gentype);
        if is_last_of_its_kind && !signature.gentype.is_empty() {
            lines.push(format!("// gentype: {}", signature.gentype));
        }
    }
    for (word, meaning) in [
        ("sgentype", "its scalar type"),
        ("igentype", "the signed integer type of its shape"),
        ("ugentype", "the unsigned integer type of its shape"),
    ] {
        if shown.iter().any(|it| it.label.contains(word)) {
            lines.push(format!("// {word}: {meaning}"));
        }
    }
    if shown.len() < signatures.len() {
        lines.push(format!("// and {} more", signatures.len() - shown.len()));
    }
    lines.join("\n")
}

fn definition(constant: &Constant) -> String {
    let Constant { name, ty, .. } = constant;
    match constant.definition {
        Definition::Macro { parameters: Some(parameters), replacement } => {
            format!("#define {name}({}) {replacement}", parameters.join(", "))
        }
        // How clang spells an infinity is of no use to a reader.
        Definition::Macro { replacement, .. } if !replacement.contains("__builtin") => {
            format!("#define {name} {replacement}  // {ty}")
        }
        Definition::Enumerator(_) => format!("{ty} {name}"),
        _ => format!("{name}  // {ty}"),
    }
}
