//! The reference as a whole: its index, and a page for each name.

use std::ops::Range;

use crate::kernel::describe;
use crate::{Kind, host};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub is_host: bool,
    pub summary: String,
}

/// Every name that has a page: those of OpenCL C, then those of the host API.
pub fn entries() -> Vec<Entry> {
    let kernel = describe::names().filter_map(|name| {
        let (kind, summary) = (describe::kind(name)?, describe::summary(name)?);
        Some(Entry { name: name.to_owned(), kind, is_host: false, summary })
    });
    let host = host::DESCRIPTIONS.names().filter_map(|name| {
        let (kind, summary) = (host::kind(&name)?, host::summary(&name)?);
        Some(Entry { name, kind, is_host: true, summary })
    });
    kernel.chain(host).collect()
}

/// The name that a query stands for: a name, in any case, or an error's number, with or without its sign.
pub fn find(query: &str) -> Option<String> {
    let query = query.trim();
    if let Ok(code) = query.replace('\u{2212}', "-").parse::<i32>() {
        return host::error_name(if code > 0 { -code } else { code });
    }
    if page(query).is_some() {
        return Some(query.to_owned());
    }
    entries().into_iter().map(|entry| entry.name).find(|name| name.eq_ignore_ascii_case(query))
}

/// A Markdown document with all that is known of a name, with every signature.
pub fn page(name: &str) -> Option<String> {
    let body = describe::render(name, usize::MAX).or_else(|| host::markdown(name))?;
    Some(format!("# `{name}`\n\n{body}\n"))
}

/// The word that touches a byte offset, for a hover in text that we do not parse. It may be empty.
pub fn word_at(text: &str, offset: usize) -> Range<usize> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    before.trim_end_matches(is_in_word).len()
        ..text.len() - after.trim_start_matches(is_in_word).len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{KEYWORDS, KeywordKind};

    #[test]
    fn every_name_of_opencl_c_is_described() {
        // C's own statements and operators need no explaining to a kernel's author.
        let is_plain_c = |name: &str| {
            use KeywordKind::*;
            let keyword = KEYWORDS.iter().find(|it| it.name == name && it.since == 100);
            keyword.is_some_and(|it| matches!(it.kind, Control | Declaration | Operator | Literal))
        };
        let missing: Vec<_> =
            describe::names().filter(|it| !is_plain_c(it) && page(it).is_none()).collect();
        assert_eq!(missing, [""; 0]);
    }

    #[test]
    fn every_heading_describes_something() {
        let kernel: Vec<_> = describe::names().map(String::from).collect();
        assert_eq!(describe::DESCRIPTIONS.unused_patterns(&kernel), [""; 0]);
        assert_eq!(
            host::DESCRIPTIONS.unused_patterns(&host::DESCRIPTIONS.names().collect::<Vec<_>>()),
            [""; 0]
        );
    }

    #[test]
    fn entries_are_whole_sentences_with_no_placeholder_left() {
        let mut seen = std::collections::HashSet::new();
        for Entry { name, summary, .. } in entries() {
            assert!(summary.ends_with('.'), "{name}: {summary}");
            let page = page(&name).unwrap();
            assert!(!page.replace("{CL_", "").contains('{'), "{page}");
            assert!(page.matches('`').count().is_multiple_of(2), "{page}");
            assert!(seen.insert(name.clone()), "{name} is listed twice");
        }
    }

    #[test]
    fn finds_by_name_or_number() {
        for query in ["-54", " 54 ", "\u{2212}54", "cl_invalid_work_group_size"] {
            assert_eq!(find(query).as_deref(), Some("CL_INVALID_WORK_GROUP_SIZE"), "{query}");
        }
        assert_eq!(find("nan").as_deref(), Some("nan"));
        assert_eq!(find("NAN").as_deref(), Some("NAN"));
        for query in ["", "-20", "-2147483648", "convert_color", "clFoo", "é*"] {
            assert_eq!(find(query), None, "{query}");
        }
    }
}
