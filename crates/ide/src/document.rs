//! A file, as one translation unit sees it.

use std::ops::Range;

use sema::{Analysis, Model};
use syntax::{FileId, Preprocessed, Span, TokenId};

/// The file need not be the main one: a header is seen through a kernel that includes it.
#[derive(Clone)]
pub struct Document {
    pub analysis: Analysis,
    pub file: FileId,
}

impl Document {
    pub fn text(&self) -> &str {
        &self.source().file(self.file).text
    }

    pub fn is_inactive(&self, offset: usize) -> bool {
        self.analysis.is_inactive(self.file, self.clamp(offset) as u32)
    }

    pub(crate) fn source(&self) -> &Preprocessed {
        self.analysis.source()
    }

    pub(crate) fn model(&self) -> &Model {
        self.analysis.model()
    }

    pub(crate) fn clamp(&self, offset: usize) -> usize {
        self.text().floor_char_boundary(offset)
    }

    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.file, range)
    }

    pub(crate) fn text_of(&self, span: Span) -> &str {
        &self.source().file(span.file).text[span.range()]
    }

    /// Where a name is spelled, or else the macro call that made it.
    pub(crate) fn name_span(&self, token: TokenId) -> Span {
        let source = self.source();
        let is_spelled = !source[token].is_synthetic() && source[token].file.is_real();
        if is_spelled { source.spelling(token) } else { source.display(token) }
    }
}
