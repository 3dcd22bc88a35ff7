//! The editor's features, at a few places of any kernel.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ide::{Document, Workspace, outline::Item};
use sema::{Analysis, Analyzer, FileId, Span};

use crate::kernel::{HEADER, Kernel, MAIN};

pub(crate) fn features(input: &str) {
    let kernel = Kernel::new(input);
    let Some(document) = &kernel.analyze(Path::new(MAIN)) else { return };
    let text_of = |span: Span| &document.analysis.source().file(span.file).text[span.range()];

    assert!(ide::folding::folds(&kernel.text).iter().all(|it| it.first_line <= it.last_line));
    for symbol in ide::workspace_symbols::symbols(&kernel.text) {
        assert!(kernel.text.get(symbol.range.start as usize..symbol.range.end as usize).is_some());
    }
    ide::outline::outline(document).iter().for_each(|it| check_item(it, &kernel.text));
    ide::links::links(document).iter().for_each(|it| _ = text_of(it.span));
    ide::inlay_hints::hints(document, 0..usize::MAX).iter().for_each(|it| _ = text_of(it.argument));
    let tokens = ide::semantic_tokens::semantic_tokens(document);
    tokens.iter().for_each(|it| _ = text_of(it.span));
    assert!(tokens.is_sorted_by(|a, b| a.span.end <= b.span.start), "semantic tokens overlap");

    for offset in kernel.offsets().map(|it| it as usize) {
        let typed = ide::completion::completions(document, offset, 10, &|_, _| Vec::new()).typed;
        assert!(kernel.text.get(typed).is_some());
        ide::signature_help::signature_help(document, offset);
        ide::hover::hover(document, offset).map(|it| text_of(it.span));
        for navigate in [ide::navigation::definition, ide::navigation::type_definition] {
            for found in navigate(document, offset).into_iter().flat_map(|it| it.destinations) {
                _ = (text_of(found.name), text_of(found.whole));
            }
        }
        ide::highlights::highlights(document, offset).iter().for_each(|it| _ = text_of(it.span));
        ide::references::references(&kernel, document, offset);
        let old = ide::rename::prepare(document, offset).map(text_of);
        let rename = ide::rename::rename(&kernel, document, offset, "renamed");
        for location in rename.into_iter().flat_map(|it| it.locations) {
            let text = kernel.text(&location.path).expect("a rename stays in the workspace");
            assert_eq!(Ok(&text[location.range]), old, "a rename replaces only the old name");
        }
    }
}

/// VS Code drops the whole outline for an empty name, or for one outside its item.
fn check_item(item: &Item, text: &str) {
    let Item { name, span, name_span, children, .. } = item;
    assert!(!name.trim().is_empty() && text.get(span.range()).is_some());
    assert!(
        span.start <= name_span.start && name_span.end <= span.end,
        "{name} is outside its item"
    );
    children.iter().for_each(|it| check_item(it, text));
}

impl Workspace for Kernel {
    fn files(&self) -> Vec<PathBuf> {
        vec![MAIN.into(), HEADER.into()]
    }

    fn is_included(&self, path: &Path) -> bool {
        path == HEADER
    }

    fn text(&self, path: &Path) -> Option<Arc<str>> {
        Some(if path == HEADER { self.header.clone() } else { self.text.clone() })
    }

    fn analyze(&self, path: &Path) -> Option<Document> {
        let analysis = Analyzer::default().analyze(&self.request());
        Some(Document { file: analysis.source().file_id(path)?, analysis })
    }

    fn with_branch(&self, analysis: &Analysis, file: FileId, offset: u32) -> Option<Analysis> {
        Some(analysis.with_branch(&self.loader, file, offset))
    }
}
