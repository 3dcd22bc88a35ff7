//! The smallest edits from a text to its formatted form, so that cursors, breakpoints and folds stay put.
//!
//! Both texts are cut into atoms, which are words and single marks. Formatting keeps nearly all of
//! them, so pairing them up is quick, and what lies between two pairs is at most one edit.

use std::ops::Range;

use similar::{Algorithm, DiffOp};

use crate::disguise::is_in_word;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// In bytes. It never splits a CRLF.
    pub range: Range<usize>,
    pub text: String,
}

/// `None` if `new` has too little of `old` to be its formatted form.
pub(crate) fn between(old: &str, new: &str) -> Option<Vec<Edit>> {
    let line_ending = line_ending(old);
    let preserved = computed_includes(old);
    let mut edits = Vec::new();
    let (mut old_start, mut new_start) = (0, 0);
    let ends = (old.len()..old.len(), new.len()..new.len());
    for (old_atom, new_atom) in pairs(old, new)?.into_iter().chain([ends]) {
        let (before, after) = (&old[old_start..old_atom.start], &new[new_start..new_atom.start]);
        let is_preserved =
            before.trim() == after.trim() && preserved.iter().any(|it| it.contains(&old_start));
        if before != after
            && !is_preserved
            && with_line_ending(before, "\n") != with_line_ending(after, "\n")
        {
            edits.push(trimmed(old_start, before, &with_line_ending(after, line_ending)));
        }
        (old_start, new_start) = (old_atom.end, new_atom.end);
    }
    Some(edits)
}

pub(crate) fn with_line_ending(text: &str, line_ending: &str) -> String {
    text.replace("\r\n", "\n").replace(['\r', '\n'], line_ending)
}

/// The one that most lines have.
fn line_ending(text: &str) -> &'static str {
    let both = text.matches("\r\n").count();
    let alone = |character| text.matches(character).count() - both;
    let counts = [(alone('\r'), "\r"), (both, "\r\n"), (alone('\n'), "\n")];
    counts.into_iter().max_by_key(|it| it.0).map_or("\n", |it| it.1)
}

/// The arguments in `#include STRING(folder/file.h)`. They become a path, so the spaces that
/// clang-format puts around the slash would break the build.
fn computed_includes(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
        let operand = directive.strip_prefix("include").unwrap_or_default().trim_start();
        if operand.starts_with(is_in_word)
            && let (Some(open), Some(close)) = (line.find('('), line.rfind(')'))
        {
            ranges.push(start + open + 1..start + close + 1);
        }
        start += line.len();
    }
    ranges
}

/// Diffs the texts' [`atoms`], and gives each shared one's range in `old` and in `new`. `None` if they share too few
/// for `new` to be a formatting of `old`.
fn pairs(old: &str, new: &str) -> Option<Vec<(Range<usize>, Range<usize>)>> {
    let (old_atoms, new_atoms) = (atoms(old), atoms(new));
    let is_enough = |count: usize| count * 2 >= old_atoms.len();
    // Comparing unrelated texts takes quadratic time, so look at the lengths first.
    if !is_enough(new_atoms.len()) {
        return None;
    }
    let old_words: Vec<_> = old_atoms.iter().map(|it| &old[it.clone()]).collect();
    let new_words: Vec<_> = new_atoms.iter().map(|it| &new[it.clone()]).collect();
    let mut pairs = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words) {
        if let DiffOp::Equal { .. } = operation {
            let olds = old_atoms[operation.old_range()].iter().cloned();
            pairs.extend(olds.zip(new_atoms[operation.new_range()].iter().cloned()));
        }
    }
    is_enough(pairs.len()).then_some(pairs)
}

/// The words and punctuation marks of a text: what a formatter moves but does not change. A backslash is no atom, as
/// those that continue a macro come and go with its line breaks.
fn atoms(text: &str) -> Vec<Range<usize>> {
    let mut atoms: Vec<Range<usize>> = Vec::new();
    let mut was_in_word = false;
    for (start, character) in text.char_indices() {
        let end = start + character.len_utf8();
        match atoms.last_mut() {
            Some(word) if was_in_word && is_in_word(character) => word.end = end,
            _ if character.is_whitespace() || character == '\\' => {}
            _ => atoms.push(start..end),
        }
        was_in_word = is_in_word(character);
    }
    atoms
}

/// The edit that turns `old`, which lies at `offset`, into `new`, less what both start and end with.
fn trimmed(offset: usize, old: &str, new: &str) -> Edit {
    let common = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    };
    let splits_crlf =
        |text: &str, at: usize| text[..at].ends_with('\r') && text[at..].starts_with('\n');
    let mut prefix = common(&mut old.chars().zip(new.chars()));
    prefix -= usize::from(splits_crlf(old, prefix) || splits_crlf(new, prefix));
    let (old, new) = (&old[prefix..], &new[prefix..]);
    let mut suffix = common(&mut old.chars().rev().zip(new.chars().rev()));
    suffix -=
        usize::from(splits_crlf(old, old.len() - suffix) || splits_crlf(new, new.len() - suffix));
    let start = offset + prefix;
    Edit { range: start..start + old.len() - suffix, text: new[..new.len() - suffix].to_owned() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Shows each edit in place, as `[old>new]`.
    fn check(old: &str, new: &str, expected: &str) {
        let mut shown = old.to_owned();
        for Edit { range, text } in between(old, new).unwrap().into_iter().rev() {
            shown.replace_range(range.clone(), &format!("[{}>{text}]", &old[range]));
        }
        assert_eq!(shown, expected);
    }

    #[test]
    fn touches_only_the_white_space_that_differs() {
        check("é=1;\n      b  = 2;\n", "é = 1;\n  b = 2;\n", "é[> ]=[> ]1;\n  [    >]b [ >]= 2;\n");
    }

    #[test]
    fn new_lines_end_as_most_do_and_old_ones_stay() {
        check("a;b;\r\nc;\nd;\r\n", "a;\nb;\nc;\nd;\n", "a;[>\r\n]b;\r\nc;\nd;\r\n");
        check("a;b;\n", "a;\r\nb;\r\n", "a;[>\n]b;\n");
    }

    #[test]
    fn follows_a_style_that_adds_tokens() {
        check("if (a) b;\nc;", "if (a) { b; }\nc;", "if (a) [>{ ]b;[> }]\nc;");
    }

    #[test]
    fn refuses_unrelated_output() {
        assert_eq!(between("int a = 1;", "usage: astyle [options] file, or a folder"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn edits_give_the_new_text(
            pieces in prop::collection::vec(("[ \n\\\\]{0,3}", "[ \n\\\\é]{0,3}", "[a;é😀]"), 0..20),
            line_ending in "\n|\r\n",
        ) {
            let old: String = pieces.iter().flat_map(|it| [it.0.as_str(), "(", &it.2, ")"]).collect();
            let new: String = pieces.iter().flat_map(|it| [it.1.as_str(), "(", &it.2, ")"]).collect();
            let mut text = with_line_ending(&(old + "\n"), &line_ending);
            for edit in between(&text, &(new.clone() + "\n")).unwrap().into_iter().rev() {
                prop_assert!(!text[..edit.range.start].ends_with('\r') && !text[..edit.range.end].ends_with('\r'));
                text.replace_range(edit.range, &edit.text);
            }
            prop_assert_eq!(text, with_line_ending(&(new + "\n"), &line_ending));
        }
    }
}
