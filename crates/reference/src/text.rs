//! Reads the descriptions in `text/`.
//!
//! ```text
//! # mathFunctions         the Khronos page of the sections below; `=` is the page of each one's own name
//! ## {half,native}_sin    a section for these names: braces list choices, and `*` matches anything
//! Markdown, whose first sentence is the summary.
//! @key value              a field
//! ## + half_*             an addition to the sections of these names
//! ```
//!
//! A name's text is that of its section followed by that of its additions. Of two equal fields,
//! the earlier counts.

use std::collections::HashMap;

use crate::pattern;

pub(crate) struct Descriptions {
    sections: Vec<Section>,
    exact: HashMap<String, Vec<usize>>,
    wildcards: Vec<(String, usize)>,
}

pub(crate) struct Section {
    pub(crate) names: &'static str,
    is_addition: bool,
    page: &'static str,
    lines: Vec<&'static str>,
}

/// The description of one name: its section first, then its additions.
pub(crate) struct Text<'a> {
    sections: Vec<&'a Section>,
}

impl Descriptions {
    pub(crate) fn read(files: &[&'static str]) -> Descriptions {
        let mut sections: Vec<Section> = Vec::new();
        let mut page = "";
        for line in files.iter().flat_map(|file| file.lines()) {
            if let Some(heading) = line.strip_prefix("## ") {
                let names = heading.trim_start_matches("+ ");
                let is_addition = names != heading;
                sections.push(Section { names, is_addition, page, lines: Vec::new() });
            } else if let Some(name) = line.strip_prefix("# ") {
                page = name;
            } else if let Some(section) = sections.last_mut() {
                section.lines.push(line);
            }
        }
        let mut descriptions =
            Descriptions { sections, exact: HashMap::new(), wildcards: Vec::new() };
        for (position, section) in descriptions.sections.iter().enumerate() {
            for name in pattern::expand(section.names) {
                if name.contains('*') {
                    descriptions.wildcards.push((name, position));
                } else {
                    descriptions.exact.entry(name).or_default().push(position);
                }
            }
        }
        descriptions
    }

    pub(crate) fn text(&self, name: &str) -> Option<Text<'_>> {
        let mut positions = self.exact.get(name).cloned().unwrap_or_default();
        let matching = self.wildcards.iter().filter(|(it, _)| pattern::matches(it, name));
        positions.extend(matching.map(|(_, position)| position));
        positions.sort_by_key(|&position| (self.sections[position].is_addition, position));
        positions.dedup();
        let sections: Vec<_> = positions.iter().map(|&position| &self.sections[position]).collect();
        (!sections.first()?.is_addition).then_some(Text { sections })
    }

    /// The names of the sections in order, wildcards included.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.sections.iter().filter(|it| !it.is_addition).flat_map(|it| pattern::expand(it.names))
    }

    /// The patterns in headings that match none of `names`, and so are errors in the text.
    #[cfg(test)]
    pub(crate) fn unused_patterns(&self, names: &[String]) -> Vec<String> {
        let patterns = self.sections.iter().flat_map(|it| pattern::expand(it.names));
        patterns.filter(|it| !names.iter().any(|name| pattern::matches(it, name))).collect()
    }
}

impl Text<'_> {
    /// The first sentence, as Markdown.
    pub(crate) fn summary(&self) -> &'static str {
        let line = prose_lines(self.sections[0]).next().unwrap_or_default();
        line.find(". ").map_or(line, |end| &line[..=end])
    }

    /// The section's paragraphs, and one more with all additions.
    pub(crate) fn prose(&self) -> String {
        let mut paragraphs: Vec<_> = prose_lines(self.sections[0]).collect();
        let additions: Vec<_> = self.sections[1..].iter().flat_map(|it| prose_lines(it)).collect();
        let additions = additions.join(" ");
        if !additions.is_empty() {
            paragraphs.push(&additions);
        }
        paragraphs.join("\n\n")
    }

    pub(crate) fn field(&self, key: &str) -> Option<&'static str> {
        self.fields(key).next()
    }

    pub(crate) fn fields(&self, key: &str) -> impl Iterator<Item = &'static str> {
        let lines = self.sections.iter().flat_map(|section| &section.lines);
        lines.filter_map(move |line| line.strip_prefix('@')?.strip_prefix(key)?.strip_prefix(' '))
    }

    pub(crate) fn page<'a>(&self, name: &'a str) -> &'a str {
        match self.field("page").unwrap_or(self.sections[0].page) {
            "=" => name,
            page => page,
        }
    }

    /// A Markdown link to the Khronos registry.
    pub(crate) fn link(&self, name: &str) -> String {
        const REGISTRY: &str = "https://registry.khronos.org/OpenCL";
        match self.page(name) {
            page if page.contains(".html") => {
                format!("[Khronos specification]({REGISTRY}/specs/3.0-unified/html/{page})")
            }
            page => format!("[Khronos reference]({REGISTRY}/sdk/3.0/docs/man/html/{page}.html)"),
        }
    }
}

fn prose_lines(section: &Section) -> impl Iterator<Item = &'static str> {
    section.lines.iter().copied().filter(|line| !line.is_empty() && !line.starts_with('@'))
}
