//! Keeps the name lists of the TextMate grammar equal to the reference.
//!
//! `UPDATE_EXPECT=1 cargo test -p reference --test grammar` rewrites them. The rest of the grammar
//! is edited in place.

use std::collections::BTreeMap;

use expect_test::expect_file;
use reference::{ATTRIBUTES, Base, CONSTANTS, KEYWORDS, KeywordKind, functions, type_names};
use serde_json::Value;

const GRAMMAR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../syntaxes/opencl.tmLanguage.json");

#[test]
fn the_grammars_name_lists_are_fresh() {
    let mut grammar: Value =
        serde_json::from_str(&std::fs::read_to_string(GRAMMAR).unwrap()).unwrap();
    for (rule, pattern) in patterns() {
        *grammar.pointer_mut(&format!("/repository/{rule}/match")).expect(rule) = pattern.into();
    }
    expect_file![GRAMMAR].assert_eq(&format!("{grammar:#}\n"));
}

fn patterns() -> Vec<(&'static str, String)> {
    let keywords = |kind| words(KEYWORDS.iter().filter(|it| it.kind == kind).map(|it| it.name));
    let types = |wanted: fn(Base) -> bool| {
        words(type_names().iter().filter(|it| wanted(it.base)).map(|it| it.name.as_str()))
    };
    let attributes = alternatives(ATTRIBUTES.iter().map(|it| it.0));
    vec![
        ("control", keywords(KeywordKind::Control)),
        ("declaration-words", keywords(KeywordKind::Declaration)),
        ("modifiers", keywords(KeywordKind::Modifier)),
        ("kernel", keywords(KeywordKind::Kernel)),
        ("address-spaces", keywords(KeywordKind::AddressSpace)),
        ("access", keywords(KeywordKind::Access)),
        ("word-operators", keywords(KeywordKind::Operator)),
        ("literals", keywords(KeywordKind::Literal)),
        (
            "scalar-types",
            types(|it| matches!(it, Base::Void | Base::Scalar(_) | Base::AddressSized(_))),
        ),
        ("vector-types", types(|it| matches!(it, Base::Vector(..)))),
        ("opaque-types", types(|it| it != Base::Void && it.size().is_none())),
        ("constants", words(CONSTANTS.iter().map(|it| it.name))),
        // `length` and `step` are common names for variables, so only a call counts.
        ("builtins", words(functions().iter().map(|it| it.name())) + r"(?=\s*\()"),
        ("attribute-names", format!(r"\b(?:__)?{attributes}(?:__)?\b")),
    ]
}

fn words<'a>(names: impl Iterator<Item = &'a str>) -> String {
    format!(r"\b{}\b", alternatives(names))
}

/// Factors out common prefixes, so that the tokenizer does not try a thousand names at each word.
fn alternatives<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut by_first_letter: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut may_end = false;
    for name in names {
        match name.split_at_checked(1) {
            Some((first, rest)) => by_first_letter.entry(first).or_default().push(rest),
            None => may_end = true,
        }
    }
    let mut by_ending: BTreeMap<String, String> = BTreeMap::new();
    for (first, rests) in by_first_letter {
        by_ending.entry(alternatives(rests.into_iter())).or_default().push_str(first);
    }
    let branch = |(ending, letters): (String, String)| match letters.len() {
        1 => format!("{letters}{ending}"),
        _ => format!("[{letters}]{ending}"),
    };
    let mut branches: Vec<_> = by_ending.into_iter().map(branch).collect();
    branches.sort();
    match (branches.len(), may_end) {
        (0, _) | (1, false) => branches.concat(),
        (_, false) => format!("(?:{})", branches.join("|")),
        (_, true) => format!("(?:{})?", branches.join("|")),
    }
}
