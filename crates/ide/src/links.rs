//! The headers that a file's `#include` directives lead to.

use std::ops::Range;

use syntax::{FileId, Span, trivia};

use crate::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The name without its quotes, or the macro call that makes it.
    pub span: Span,
    pub target: FileId,
}

pub fn links(document: &Document) -> Vec<Link> {
    let includes = document.source().includes().filter(|it| it.span.file == document.file);
    let mut links: Vec<Link> = includes
        .filter_map(|include| {
            let quote = u32::from(document.text_of(include.span).starts_with(['"', '<']));
            let (start, end) = (include.span.start + quote, include.span.end - quote);
            Some(Link { span: Span { start, end, ..include.span }, target: include.target? })
        })
        .collect();
    links.sort_by_key(|it| it.span);
    links.dedup_by_key(|it| it.span);
    links
}

/// The names in the directives of inactive branches, which nothing has looked for.
pub fn inactive_includes(document: &Document) -> Vec<Range<usize>> {
    let (text, inactive) = (document.text(), document.source().inactive_ranges(document.file));
    let is_inactive = |offset: usize| inactive.iter().any(|it| it.range().contains(&offset));
    let includes =
        trivia::directives(text).filter(|it| it.name == "include" && is_inactive(it.hash));
    let name = |directive: trivia::Directive<'_>| {
        let line = &text[directive.name_end..trivia::line_end(text, directive.name_end)];
        let rest = line.trim_start().strip_prefix(['"', '<'])?;
        let start = directive.name_end + line.len() - rest.len();
        Some(start..start + rest.find(['"', '>'])?)
    };
    includes.filter_map(name).collect()
}

pub(crate) fn link_at(document: &Document, offset: usize) -> Option<Link> {
    let is_here = |link: &Link| {
        (link.span.start as usize).saturating_sub(1) <= offset
            && offset <= link.span.end as usize + 1
    };
    links(document).into_iter().find(is_here)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    #[test]
    fn links_written_computed_and_inactive_includes() {
        let fixture = Fixture::new(
            r#"
//- /a.h
//- /b.h
//- /main.cl
#include "a.h"
       // ^^^ /a.h
#define NAME "b.h"
#include NAME
      // ^^^^ /b.h
#include "missing.h"
#if 0
#  include <c.h> // "d.h"
         // ^^^ inactive
#endif
"#,
        );
        let document = fixture.document();
        let path = |file| document.source().file(file).path.display().to_string();
        let active = links(&document).into_iter().map(|it| (it.span, path(it.target)));
        let inactive = inactive_includes(&document).into_iter();
        let inactive = inactive.map(|it| (document.span(it), "inactive".to_owned()));
        fixture.assert_spans(&document, active.chain(inactive));
    }
}
