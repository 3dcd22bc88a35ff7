//! The invariants of the analysis of any text.

use base::DeviceInfo;
use lints::{Linter, Settings};
use sema::{Analysis, FileId, MemoryLoader, Request};
use syntax::{TokenId, tree::Node};

/// Every span must cut the text at characters, and no query may panic.
pub fn exercise(analysis: &Analysis, loader: &MemoryLoader, offsets: &[u32]) {
    let source = analysis.source();
    let read = |span: sema::Span| source.file(span.file).text[span.range()].len();
    for diagnostic in analysis.all_diagnostics() {
        read(diagnostic.span);
        read(analysis.place_in_main(diagnostic.span));
        diagnostic.notes.iter().for_each(|note| _ = read(note.span));
        diagnostic.fixes.iter().flat_map(|fix| &fix.edits).for_each(|edit| _ = read(edit.span));
    }
    source.inactive_ranges(FileId::MAIN).into_iter().for_each(|span| _ = read(span));
    analysis.model().sites().for_each(|site| _ = read(source.display(site.range)));
    for body in analysis.model().functions().filter_map(|function| analysis.body(function.symbol)) {
        for node in body.model.tree().walk(Node::Stmt(body.root)) {
            match node {
                Node::Stmt(stmt) => read(source.display(body.model.tree()[stmt].range)),
                Node::Expr(expr) => read(source.display(body.model.tree()[expr].range)),
            };
        }
    }
    let length = source.file(FileId::MAIN).text.len() as u32;
    for offset in [0, length, length + 5].into_iter().chain(offsets.iter().copied()) {
        if let Some((symbol, _)) = analysis.symbol_at(FileId::MAIN, offset) {
            _ = (
                analysis.references(symbol),
                symbol.doc_comment(),
                symbol.model.declaration_text(symbol.id),
            );
        }
        source
            .macro_at(FileId::MAIN, offset)
            .map(|(definition, _)| source.macro_references(definition));
        source.macros_at(FileId::MAIN, offset);
        _ = (
            analysis.member_base_at(FileId::MAIN, offset),
            analysis.exprs_at(FileId::MAIN, offset),
        );
        if analysis.is_inactive(FileId::MAIN, offset) {
            analysis.with_branch(loader, FileId::MAIN, offset);
        }
    }
}

/// Every diagnostic, and every token with the symbol that it resolves to.
fn summary(analysis: &Analysis) -> Vec<String> {
    let source = analysis.source();
    let mut lines: Vec<String> =
        analysis.all_diagnostics().iter().map(|diagnostic| format!("{diagnostic:?}")).collect();
    lines.push(format!("{:?}", source.inactive_ranges(FileId::MAIN)));
    lines.extend(resolutions(analysis));
    lines
}

fn resolutions(analysis: &Analysis) -> impl Iterator<Item = String> {
    let source = analysis.source();
    source.tokens_from(TokenId::new(0)).map(|(id, token)| {
        let mut line = format!("{} {:?}", source.text(token), source.display(id));
        if let Some(symbol) = analysis.symbol_of(id) {
            let ty = symbol.model.type_text(symbol.symbol().ty);
            line += &format!(" {:?} {ty}", symbol.symbol().name_token);
        }
        line
    })
}

#[track_caller]
pub fn assert_same(cached: &Analysis, fresh: &Analysis, case: &str) {
    let (cached, fresh) = (summary(cached), summary(fresh));
    cached.iter().zip(&fresh).for_each(|(cached, fresh)| assert_eq!(cached, fresh, "{case}"));
    assert_eq!(cached.len(), fresh.len(), "{case}");
}

/// The lints of the main file, whose spans must cut the text at characters.
pub fn lint(linter: &mut Linter, analysis: &Analysis) -> Vec<base::Diagnostic> {
    let lints =
        linter.lint(analysis, FileId::MAIN, &Settings { severities: &[], device: Some(&device()) });
    for lint in &lints {
        let edits = lint.fixes.iter().flat_map(|it| &it.edits).map(|it| it.span);
        for span in edits.chain(lint.notes.iter().map(|it| it.span)).chain([lint.span]) {
            assert!(analysis.source().file(span.file).text.get(span.range()).is_some());
        }
    }
    lints
}

/// How far an edit got without the whole file being analysed again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Nothing,
    Analysis,
    AnalysisAndLints,
}

/// Asserts that analysing only the edited body gives what a fresh start does. `linter` has last seen `earlier`.
#[track_caller]
pub fn assert_edit_is_exact(
    earlier: &Analysis,
    linter: &mut Linter,
    request: &Request<'_>,
    case: &str,
) -> Reuse {
    let Some(edit) = earlier.edit_body(&request.text) else { return Reuse::Nothing };
    let fresh = sema::Analyzer::default().analyze(request);
    assert_eq!(edit.partial.diagnostics(), fresh.diagnostics(), "{case}");
    assert_eq!(edit.inactive_ranges(), fresh.source().inactive_ranges(FileId::MAIN), "{case}");
    resolutions(&edit.partial)
        .zip(resolutions(&fresh))
        .for_each(|(partial, fresh)| assert_eq!(partial, fresh, "{case}"));
    let Some(lints) =
        linter.lint_edit(&edit, &Settings { severities: &[], device: Some(&device()) })
    else {
        return Reuse::Analysis;
    };
    assert_eq!(lints, lint(&mut Linter::default(), &fresh), "{case}");
    Reuse::AnalysisAndLints
}

fn device() -> DeviceInfo {
    DeviceInfo {
        local_memory_bytes: 1 << 15,
        max_constant_buffer_bytes: 1 << 16,
        max_work_group_size: 256,
        max_work_item_sizes: [256; 3],
        ..DeviceInfo::default()
    }
}
