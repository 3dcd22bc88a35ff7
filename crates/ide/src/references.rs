//! Every use of a name, in the workspace's kernels and in all their branches.

mod by_text;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use sema::SymbolKind;

use crate::resolve::{self, Target};
use crate::search::{self, Role, Search};
use crate::{Document, Location, Workspace, highlights, text};

/// Files beyond this number are classified by their text, and an occurrence that stays ambiguous is listed.
const MAX_ANALYZED_FILES: usize = 24;
/// In inactive branches beyond this number, the nearest declaration of the name decides.
const MAX_BRANCHES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub location: Location,
    pub is_declaration: bool,
}

/// Sorted by path and offset.
pub fn references(workspace: &dyn Workspace, document: &Document, offset: usize) -> Vec<Reference> {
    let Some(word) = resolve::word_at(document, offset) else { return Vec::new() };
    match word.targets.first() {
        Some(Target::MacroParameter { name, definition }) => {
            let path = &document.source().file(document.file).path;
            let reference = |span: syntax::Span| Reference {
                location: Location { path: path.clone(), range: span.range() },
                is_declaration: span == *name,
            };
            return highlights::parameter_uses(document, *name, definition.end)
                .into_iter()
                .map(reference)
                .collect();
        }
        None if !document.source().macro_mentions().any(|it| it.span == word.span) => {
            return Vec::new();
        }
        _ => {}
    }
    let search = Search::start(workspace, document, &word, None, MAX_BRANCHES);
    let mut paths = search::candidates(workspace, &search, |it| text::mentions(it, word.text));
    let mut classified = Vec::new();
    if paths.len() > MAX_ANALYZED_FILES {
        let field = match word.targets[..] {
            [Target::Symbol(symbol)] if symbol.symbol().kind == SymbolKind::Field => Some(symbol),
            _ => None,
        };
        classified = by_text::classify(
            workspace,
            &search,
            field.filter(|it| !it.model.dialect().is_cpp),
            &paths,
        );
        let open = classified.iter().filter(|it| it.needs_analysis);
        paths = open.take(MAX_ANALYZED_FILES).map(|it| it.path.clone()).collect();
    }
    search.read_files(paths);
    let mut found = Vec::new();
    for file_uses in classified.into_iter().filter(|it| !search.has_read(&it.path)) {
        let path: Arc<Path> = file_uses.path.into();
        found.extend(file_uses.uses.into_iter().map(|start| Reference {
            location: Location { path: path.clone(), range: start..start + word.text.len() },
            is_declaration: false,
        }));
    }
    let analysed = search.finish().found.into_iter();
    found.extend(
        analysed.map(|(location, role)| Reference {
            location,
            is_declaration: role == Role::Declaration,
        }),
    );
    found.sort();
    found
}
