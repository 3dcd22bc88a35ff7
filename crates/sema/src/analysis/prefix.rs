//! The state after a file's leading includes, which all its later analyses share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use syntax::parse::{self, Bodies};
use syntax::tree::{FunctionBody, StmtId, Tree};
use syntax::{Diagnostic, TokenRange, preprocess};

use super::checkpoint::Checkpoint;
use super::stage::Stage;
use super::{Analysis, Request, analyze_whole, config, next_id};
use crate::{Model, Options, check};

/// Headers of up to this many tokens have their function bodies checked at once. That takes a few milliseconds.
const EAGER_TOKENS: usize = 50_000;

pub(super) struct Prefix {
    pub(super) id: u64,
    path: PathBuf,
    pub(super) options: Arc<Options>,
    /// What `prefix_end` said of the main file.
    pub(super) end: usize,
    pub(super) stage: Stage,
    /// In the order of their tokens.
    pub(super) deferred: Vec<Deferred>,
    pub(super) deferred_diagnostics: OnceLock<Vec<Diagnostic>>,
}

pub(crate) struct Deferred {
    /// Its place in the model's functions.
    function: usize,
    pub(crate) braces: TokenRange,
    pub(super) checked: OnceLock<Box<(Model, StmtId)>>,
}

impl Prefix {
    pub(super) fn new(
        request: &Request<'_>,
        end: usize,
        forced_branch: Option<(&Path, u32)>,
    ) -> Prefix {
        let (start, source) = Stage::start(request, forced_branch, Some(end));
        let bodies =
            if source.token_count() > EAGER_TOKENS { Bodies::OfMainFile } else { Bodies::All };
        let stage = start.advance(source, bodies, true);
        let deferred = (stage.model.functions().enumerate())
            .filter_map(|(function, details)| match details.body? {
                FunctionBody::Deferred(braces) => {
                    Some(Deferred { function, braces, checked: OnceLock::new() })
                }
                FunctionBody::Parsed(_) => None,
            })
            .collect();
        let (path, options) = (request.path.to_owned(), Arc::new(request.options.clone()));
        let id = next_id();
        Prefix { id, path, options, end, stage, deferred, deferred_diagnostics: OnceLock::new() }
    }

    pub(super) fn fits(&self, request: &Request<'_>, end: usize) -> bool {
        self.end == end
            && self.path == request.path
            && *self.options == *request.options
            && self.stage.model.source.is_current(&request.text, request.loader)
    }

    pub(super) fn can_resume(&self) -> bool {
        self.stage.ends_cleanly && self.stage.model.source.can_resume()
    }

    pub(super) fn finish(
        self: &Arc<Self>,
        request: &Request<'_>,
        forced_branch: Option<(&Path, u32)>,
        bodies: Bodies,
        checkpoint: Option<&Checkpoint>,
    ) -> Analysis {
        if !self.can_resume() {
            return analyze_whole(request, forced_branch);
        }
        let stage = checkpoint.map_or(&self.stage, |it| &it.stage);
        let model = &stage.model;
        let (text, config) = (&request.text, config(request, &model.dialect, forced_branch));
        let end = match bodies {
            // In C++ a member can be used before it is declared.
            Bodies::Around(offset) if !model.dialect.is_cpp => function_end(text, offset),
            _ => text.len(),
        };
        let mut source = preprocess::resume(&model.source, text.clone(), end, &config);
        if end < text.len() && source.incomplete_from() != model.source.incomplete_from() {
            // The cut may have been inside a macro's arguments.
            source = preprocess::resume(&model.source, text.clone(), text.len(), &config);
        }
        Analysis::new(
            stage.clone().advance(source, bodies, false),
            self.options.clone(),
            Some(self.clone()),
            checkpoint.map(Checkpoint::settled),
        )
    }

    pub(super) fn check_body(&self, deferred: &Deferred) -> (Stage, StmtId) {
        let (model, braces) = (&self.stage.model, deferred.braces);
        let function = &model.functions[deferred.function];
        let mut stage = self.stage.clone();
        stage.diagnostics.clear();
        let names = std::mem::take(&mut stage.names);
        let (parsed, body) = parse::parse_body(
            &model.source,
            function.declaration,
            braces,
            Tree::clone(&model.tree),
            names,
        );
        stage.adopt(parsed, false);
        stage.model.resolutions.cover(braces.first.index()..braces.last.index() + 1);
        stage.diagnostics.extend(check::check_body(
            &mut stage.model,
            &mut stage.scopes,
            function,
            body,
        ));
        (stage, body)
    }
}

/// A place after the function around `offset`: the end of the next line that starts with `}`. It is only a guess, and a
/// wrong one cuts off nothing before `offset`.
fn function_end(text: &str, offset: u32) -> usize {
    let start = text.floor_char_boundary(offset as usize);
    text[start..]
        .find("\n}")
        .map_or(text.len(), |found| syntax::trivia::line_end(text, start + found + 1))
}
