//! Sends each file's diagnostics to the editor.
//!
//! A header's list is the union of what every open kernel that includes it has found there.

use std::{borrow::Cow, iter, sync::Arc};

use base::Code;
use gen_lsp_types as lsp;
use project::{Diagnostic, SourceFile};

use super::Server;
use crate::lsp::{documents::Documents, to_proto};

impl Server {
    /// Replaces the diagnostics of a kernel's check, and publishes those of the kernel and of each affected file.
    pub(super) fn publish(&mut self, kernel: &lsp::Uri, diagnostics: Vec<Diagnostic>) {
        let mut files: Vec<Arc<SourceFile>> = Vec::new();
        let old = self.checks.published.get(kernel).into_iter().flatten();
        for diagnostic in old.chain(&diagnostics) {
            let file = &diagnostic.span.file;
            if files.iter().all(|it| !it.is_same_file(file)) {
                files.push(file.clone());
            }
        }
        // The old list is freed after the new one is sent.
        let _old = if diagnostics.is_empty() {
            self.checks.published.remove(kernel)
        } else {
            self.checks.published.insert(kernel.clone(), diagnostics)
        };

        // The kernel comes last, so that a client which waits for it has the headers' lists too.
        let own = self.documents.get(kernel).map(|it| it.file.clone());
        for file in files
            .iter()
            .filter(|file| own.as_ref().is_none_or(|own| own.identity() != file.identity()))
        {
            self.publish_file(self.documents.uri(file), file);
        }
        if let Some(own) = own {
            self.publish_file(kernel.clone(), &own);
        }
    }

    pub(super) fn publish_file(&self, uri: lsp::Uri, file: &SourceFile) {
        // The file's analysis is about to publish, and an earlier list would carry a version that is not analysed yet.
        if self.checks.is_analyzing(&uri) {
            return;
        }
        let document = self.documents.get(&uri);
        let file = document.map_or(file, |it| &it.file);
        let is_current = |diagnostic: &&Diagnostic| {
            let mut files =
                iter::once(&diagnostic.span).chain(&diagnostic.included_at).map(|span| &span.file);
            document.is_none() || files.any(|revision| **revision == *file)
        };
        let diagnostics = self.checks.published.values().flatten().filter(is_current);
        let diagnostics =
            list(&self.documents, file, diagnostics, self.settings.max_number_of_problems);
        let version = document.map(|it| it.version);
        let params = lsp::PublishDiagnosticsParams { uri, version, diagnostics };
        self.client.notify::<lsp::PublishDiagnosticsNotification>(&params);
    }
}

/// What an editor would show in the file.
pub(crate) fn diagnostics_of(
    file: &SourceFile,
    diagnostics: &[Diagnostic],
    limit: u32,
) -> Vec<lsp::Diagnostic> {
    list(&Documents::default(), file, diagnostics.iter(), limit)
}

fn list<'a>(
    documents: &Documents,
    file: &SourceFile,
    diagnostics: impl Iterator<Item = &'a Diagnostic>,
    limit: u32,
) -> Vec<lsp::Diagnostic> {
    let mut here: Vec<Cow<'_, Diagnostic>> = diagnostics
        .flat_map(|diagnostic| {
            iter::once(Cow::Borrowed(diagnostic))
                .chain(workspace::at_include(diagnostic).map(Cow::Owned))
        })
        .filter(|it| it.span.file.is_same_file(file))
        .collect();
    // Errors come first, so that the limit never hides one behind warnings.
    // A run that does not build repeats the driver's error, without what the front end adds to it.
    let last_line = |diagnostic: &Diagnostic| diagnostic.message.lines().last().map(str::to_owned);
    let place = |diagnostic: &Diagnostic| (diagnostic.severity, diagnostic.span.range.start);
    let tie_break =
        |diagnostic: &Diagnostic| (last_line(diagnostic), diagnostic.code == Code::BuildError);
    here.sort_by(|a, b| place(a).cmp(&place(b)).then_with(|| tie_break(a).cmp(&tie_break(b))));
    here.dedup_by(|a, b| place(a) == place(b) && last_line(a) == last_line(b));
    here.iter().take(limit.max(1) as usize).map(|it| to_proto::diagnostic(documents, it)).collect()
}
