//! The state just before the function that is being edited, so that a keystroke does not pay for the code above it.

use std::sync::Arc;

use syntax::parse::Bodies;
use syntax::{Preprocessed, TokenId, preprocess};

use super::prefix::Prefix;
use super::stage::Stage;
use super::{Request, config, next_id};

/// The code between a [`Prefix`] and here has no mistake. One that is reported once, or recovered from by looking ahead,
/// would tie that code to what follows.
pub(super) struct Checkpoint {
    id: u64,
    /// In the main file.
    pub(super) end: usize,
    pub(super) stage: Stage,
}

/// The leading code that an analysis took over from earlier ones, tokens, tree, symbols and ids alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settled {
    id: u64,
    /// The first token after it. It ends with a function's body.
    pub end: TokenId,
}

/// Follows the edits of one file, for as long as its prefix stays the same.
#[derive(Clone, Default)]
pub(super) struct Checkpoints {
    last_text: Option<Arc<str>>,
    current: Option<Arc<Checkpoint>>,
    /// Where none could be made of the text as it still is, so that not every keystroke tries again.
    failed_at: Option<usize>,
}

impl Checkpoints {
    /// The one that there is already, if it holds for the text and is before `offset`.
    pub(super) fn before(&self, request: &Request<'_>, offset: usize) -> Option<&Arc<Checkpoint>> {
        let is_current = |source: &Preprocessed| source.is_current(&request.text, request.loader);
        self.current.as_ref().filter(|it| it.end < offset && is_current(&it.stage.model.source))
    }

    /// Moves to the function in which the text differs from the last one.
    pub(super) fn follow(&mut self, prefix: &Prefix, request: &Request<'_>) -> Option<&Checkpoint> {
        let text = &request.text;
        let last_text = self.last_text.replace(text.clone())?;
        let same = common_length(last_text.as_bytes(), text.as_bytes());
        self.current = self.before(request, same).cloned();
        self.failed_at = self.failed_at.filter(|it| *it < same);

        let (stage, start) = match &self.current {
            Some(it) => (&it.stage, it.end),
            None => (&prefix.stage, prefix.end),
        };
        let end = last_function_end(&text.as_bytes()[..same]);
        let is_new = |end: &usize| *end > start && Some(*end) != self.failed_at;
        // Without a change, there is no telling where the next will be.
        let can_move = same < text.len().max(last_text.len())
            && prefix.can_resume()
            && !stage.model.dialect.is_cpp;
        if let Some(end) = end.filter(|it| can_move && is_new(it)) {
            match Checkpoint::new(stage, request, end) {
                Some(checkpoint) => self.current = Some(Arc::new(checkpoint)),
                None => self.failed_at = Some(end),
            }
        }
        self.current.as_deref()
    }
}

impl Checkpoint {
    fn new(from: &Stage, request: &Request<'_>, end: usize) -> Option<Checkpoint> {
        let config = config(request, &from.model.dialect, None);
        let source = preprocess::advance(&from.model.source, request.text.clone(), end, &config)?;
        let stage = from.clone().advance(source, Bodies::All, false);
        let is_clean = stage.ends_cleanly
            && stage.diagnostics.len() == from.diagnostics.len()
            && stage.model.tree.damaged.len() == from.model.tree.damaged.len();
        is_clean.then(|| Checkpoint { id: next_id(), end, stage })
    }

    pub(super) fn settled(&self) -> Settled {
        Settled { id: self.id, end: TokenId::new(self.stage.tokens_done) }
    }
}

/// After the last `}` that has a line to itself. It is only a guess, which [`Checkpoint::new`] verifies.
fn last_function_end(text: &[u8]) -> Option<usize> {
    let mut ends = memchr::memmem::rfind_iter(text, b"\n}").map(|it| it + 2);
    ends.find(|&end| matches!(text.get(end), Some(b'\n' | b'\r')))
}

fn common_length(a: &[u8], b: &[u8]) -> usize {
    // Whole blocks compare many times faster than single bytes.
    const BLOCK: usize = 256;
    let blocks = a.chunks_exact(BLOCK).zip(b.chunks_exact(BLOCK)).take_while(|(a, b)| a == b);
    let start = blocks.count() * BLOCK;
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}
