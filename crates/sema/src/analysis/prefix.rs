//! The state after a file's leading includes, which later analyses continue from.
//!
//! Large includes end a prefix of their own, on which the next one is built. So kernels that begin with the same text
//! share the analysis of those includes, even if they go on to include different files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use syntax::parse::{self, Bodies};
use syntax::tree::{FunctionBody, StmtId, Tree};
use syntax::{Diagnostic, FileId, Preprocessed, TokenRange, preprocess};

use super::stage::{Extent, Stage};
use super::{Analysis, ForcedBranch, Request, analyze_whole, config, next_id};
use crate::{Dialect, Model, Options, check};

/// Headers of up to this many tokens have their function bodies checked at once. That takes a few milliseconds.
const EAGER_TOKENS: usize = 50_000;
/// Past [`EAGER_TOKENS`], each include that brings the new tokens to this many ends a prefix.
const LARGE_INCLUDE_TOKENS: usize = 3_000;

pub(super) struct Prefix {
    pub(super) id: u64,
    path: PathBuf,
    pub(super) options: Arc<Options>,
    /// The end of its last include in the main file.
    pub(super) end: usize,
    /// Whether it ends with a large include, so that a file with further includes may build on it.
    is_large: bool,
    pub(super) parent: Option<Arc<Prefix>>,
    pub(super) stage: Stage,
    /// In the order of their tokens.
    pub(super) deferred: Vec<Deferred>,
    pub(super) deferred_diagnostics: OnceLock<Vec<Diagnostic>>,
}

/// A header's function body that is checked on first use.
pub(crate) struct Deferred {
    /// An index into the model's functions.
    function: usize,
    pub(crate) braces: TokenRange,
    pub(super) checked: OnceLock<Box<(Model, StmtId)>>,
}

impl Prefix {
    /// The prefix that covers all of `includes`, the ends of the leading includes. It is built on `base`, if any.
    pub(super) fn build(
        request: &Request<'_>,
        includes: &[usize],
        forced_branch: ForcedBranch<'_>,
        mut base: Option<Arc<Prefix>>,
    ) -> Arc<Prefix> {
        let last = includes.last().copied().unwrap_or(0);
        loop {
            match base {
                Some(prefix) if prefix.end == last => return prefix,
                // A declaration or a conditional may have gone on after the large include.
                Some(prefix) if !prefix.can_resume() => {
                    return Prefix::extend(request, &[last], forced_branch, None);
                }
                parent => base = Some(Prefix::extend(request, includes, forced_branch, parent)),
            }
        }
    }

    /// Reads on after `parent`, up to the next large include or else the last.
    fn extend(
        request: &Request<'_>,
        includes: &[usize],
        forced_branch: ForcedBranch<'_>,
        parent: Option<Arc<Prefix>>,
    ) -> Arc<Prefix> {
        let config = config(request, &Dialect::new(request.options, request.path), forced_branch);
        let mut rest = includes
            .iter()
            .copied()
            .filter(|end| parent.as_ref().is_none_or(|parent| *end > parent.end));
        // An include in a skipped branch is passed together with the one before it.
        let read_to = |source: Preprocessed, end| match source.stopped_at() {
            Some(offset) if offset < end && source.can_resume() => {
                preprocess::resume(source, request.path, request.text.clone(), &config, Some(end))
            }
            _ => source,
        };
        let mut end = rest.next().unwrap_or(0);
        let (stage, mut source) = match &parent {
            Some(parent) => (
                parent.stage.clone(),
                read_to(Preprocessed::clone(&parent.stage.model.source), end),
            ),
            None => Stage::start(request, forced_branch, Some(end)),
        };
        let is_large = |source: &Preprocessed| {
            source.token_count() > EAGER_TOKENS.max(stage.tokens_done + LARGE_INCLUDE_TOKENS)
        };
        while !is_large(&source)
            && let Some(next) = rest.next()
        {
            (end, source) = (next, read_to(source, next));
        }
        let is_large = is_large(&source);
        let bodies =
            if source.token_count() > EAGER_TOKENS { Bodies::OfMainFile } else { Bodies::All };
        let stage = stage.advance(source, bodies, Extent::LeadingIncludes);
        let deferred = stage.model.functions().enumerate().filter_map(|(function, details)| {
            match details.body? {
                FunctionBody::Deferred(braces) => {
                    Some(Deferred { function, braces, checked: OnceLock::new() })
                }
                FunctionBody::Parsed(_) => None,
            }
        });
        Arc::new(Prefix {
            id: next_id(),
            path: request.path.to_owned(),
            options: parent
                .as_ref()
                .map_or_else(|| Arc::new(request.options.clone()), |it| it.options.clone()),
            end,
            is_large,
            parent,
            deferred: deferred.collect(),
            stage,
            deferred_diagnostics: OnceLock::new(),
        })
    }

    /// Whether a file with these leading includes can start from it, provided that the headers are unchanged.
    pub(super) fn fits(&self, request: &Request<'_>, includes: &[usize]) -> bool {
        let source = &self.stage.model.source;
        let is_sibling = || {
            (self.path.parent(), self.path.extension())
                == (request.path.parent(), request.path.extension())
                && self.can_resume()
                && source.holds_for_sibling(request.path)
        };
        (self.end == includes.last().copied().unwrap_or(0)
            || self.is_large && includes.contains(&self.end))
            && source.has_read_start_of(&request.text)
            && (self.path == request.path || is_sibling())
            && *self.options == *request.options
    }

    /// Whether forcing the branches around a place could change it. `main` is the path of the main file.
    pub(super) fn is_changed_by(
        &self,
        main: &Path,
        text: &str,
        (path, offset): (&Path, u32),
    ) -> bool {
        if path != main {
            return self.stage.model.source.file_id(path).is_some_and(|file| file != FileId::MAIN);
        }
        offset as usize <= self.end
            || preprocess::branches_to(text, offset as usize)
                .iter()
                .any(|(hash, _)| *hash < self.end)
    }

    /// The tokens that it holds beyond its parent's.
    pub(super) fn own_tokens(&self) -> usize {
        self.stage.tokens_done - self.parent.as_ref().map_or(0, |parent| parent.stage.tokens_done)
    }

    fn can_resume(&self) -> bool {
        self.stage.ends_cleanly && self.stage.model.source.can_resume()
    }

    /// Analyses the rest of the main file.
    pub(super) fn finish(
        self: &Arc<Self>,
        request: &Request<'_>,
        forced_branch: ForcedBranch<'_>,
    ) -> Analysis {
        if !self.can_resume() {
            return analyze_whole(request, forced_branch);
        }
        let model = &self.stage.model;
        let config = config(request, &model.dialect, forced_branch);
        let source = preprocess::resume(
            Preprocessed::clone(&model.source),
            request.path,
            request.text.clone(),
            &config,
            None,
        );
        let stage = self.stage.clone().advance(source, Bodies::All, Extent::Complete);
        Analysis::new(stage, self.options.clone(), Some(self.clone()))
    }

    /// Parses and checks a deferred body. Gives a model that knows it, its root, and its diagnostics.
    pub(super) fn check_body(&self, deferred: &Deferred) -> (Model, StmtId, Vec<Diagnostic>) {
        let (mut model, braces) = (self.stage.model.clone(), deferred.braces);
        let function = &self.stage.model.functions[deferred.function];
        let (tree, names) = (Tree::clone(&model.tree), self.stage.names.clone());
        let (mut parsed, body) =
            parse::parse_body(&model.source, function.declaration, braces, tree, names);
        model.tree = Arc::new(parsed.tree);
        model.resolutions.cover_deferred(braces);
        let mut state =
            check::State { scopes: self.stage.checker.scopes.clone(), ..check::State::default() };
        parsed.diagnostics.extend(check::check_body(&mut model, &mut state, function, body));
        (model, body, parsed.diagnostics)
    }
}
