//! The state of all passes at one token, from which they can resume.

use std::sync::Arc;

use syntax::parse::{self, Bodies, NameTable};
use syntax::preprocess::{self, Input};
use syntax::tree::Tree;
use syntax::{Diagnostic, Names, Preprocessed, TokenId};

use super::{ForcedBranch, Request, config};
use crate::{Dialect, Model, check, cpp, predefined};

/// All passes, done up to some token.
#[derive(Clone)]
pub(super) struct Stage {
    pub(super) model: Model,
    pub(super) names: NameTable,
    pub(super) checker: check::State,
    pub(super) parser_diagnostics: Vec<Diagnostic>,
    pub(super) checker_diagnostics: Vec<Diagnostic>,
    /// The definitions among the tokens of the last [`advance`](Self::advance), in order.
    pub(super) definitions: Vec<Definition>,
    pub(super) tokens_done: usize,
    pub(super) ends_cleanly: bool,
}

/// A function's definition that can be analysed again by itself. Its ranges index the stage's diagnostics.
#[derive(Clone)]
pub(super) struct Definition {
    pub(super) parsed: parse::Definition,
    pub(super) checked: check::Definition,
}

/// What is to continue from a stage.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The rest of the main file.
    LeadingIncludes,
    /// Edits of single functions.
    Complete,
}

impl Stage {
    /// The stage with only built-ins, and the tokens up to `stop`.
    pub(super) fn start(
        request: &Request<'_>,
        forced_branch: ForcedBranch<'_>,
        stop: Option<usize>,
    ) -> (Stage, Preprocessed) {
        let dialect = Dialect::new(request.options, request.path);
        let mut names = Names::default();
        let built_ins = check::BuiltIns::intern(&mut names, &dialect);
        let input = Input {
            path: request.path,
            text: request.text.clone(),
            built_in: predefined::built_in_text(request.options, &dialect).into(),
            options: predefined::options_text(request.options).into(),
            names,
        };
        let mut model = Model::new(Arc::new(Preprocessed::new(input.clone())), dialect);
        let (scopes, names) = built_ins.declare(&mut model);
        let stage = Stage {
            model,
            names,
            checker: check::State { scopes, ..check::State::default() },
            parser_diagnostics: Vec::new(),
            checker_diagnostics: Vec::new(),
            definitions: Vec::new(),
            tokens_done: 0,
            ends_cleanly: true,
        };
        (stage, preprocess::preprocess(input, &config(request, &dialect, forced_branch), stop))
    }

    /// Parses and checks the tokens that `source` has beyond this stage. Afterwards the stage is cheap to clone.
    pub(super) fn advance(
        mut self,
        mut source: Preprocessed,
        bodies: Bodies,
        extent: Extent,
    ) -> Stage {
        match extent {
            Extent::LeadingIncludes => source.freeze(),
            Extent::Complete => source.share(),
        }
        let first = TokenId::new(std::mem::replace(&mut self.tokens_done, source.token_count()));
        self.model.source = Arc::new(source);
        self.model.resolutions.extend_to(self.tokens_done);
        if self.model.dialect.is_cpp {
            self.ends_cleanly = cpp::declare_by_name(&mut self.model, first);
        } else {
            self.parse_and_check(first, bodies, extent);
        }
        match extent {
            Extent::LeadingIncludes => self.model.freeze(),
            Extent::Complete => self.model.share(),
        }
        self.names.share();
        self.checker.scopes.share();
        self
    }

    fn parse_and_check(&mut self, first: TokenId, bodies: Bodies, extent: Extent) {
        let (tree, first_item) = (Tree::clone(&self.model.tree), self.model.tree.items.len());
        let mut parsed =
            parse::parse(&self.model.source, first, tree, std::mem::take(&mut self.names), bodies);
        match extent {
            Extent::LeadingIncludes => parsed.tree.freeze(),
            Extent::Complete => parsed.tree.share(),
        }
        (self.model.tree, self.names, self.ends_cleanly) =
            (Arc::new(parsed.tree), parsed.names, parsed.ends_cleanly);
        let (diagnostics, checked) =
            check::check_items(&mut self.model, &mut self.checker, first_item);

        let after = |range: std::ops::Range<usize>, earlier: &[Diagnostic]| {
            range.start + earlier.len()..range.end + earlier.len()
        };
        let definitions = parsed
            .definitions
            .into_iter()
            .filter(|_| extent == Extent::Complete)
            .filter_map(|mut parsed| {
                let index =
                    checked.binary_search_by_key(&parsed.declaration, |it| it.declaration).ok()?;
                let mut checked = checked[index].clone();
                parsed.diagnostics = after(parsed.diagnostics, &self.parser_diagnostics);
                checked.diagnostics = after(checked.diagnostics, &self.checker_diagnostics);
                Some(Definition { parsed, checked })
            });
        self.definitions = definitions.collect();
        self.parser_diagnostics.extend(parsed.diagnostics);
        self.checker_diagnostics.extend(diagnostics);
    }

    /// This stage as it was before one of its definitions.
    pub(super) fn before(&self, Definition { parsed, checked }: &Definition) -> Stage {
        let first = self.model.tree[parsed.declaration].range.first;
        let tree = self.model.tree.truncated(&parsed.tree_lengths);
        Stage {
            model: self.model.truncated(&checked.model_lengths, tree, first),
            names: self.names.before(parsed),
            checker: check::State {
                scopes: self.checker.scopes.truncated(checked.bindings),
                repeats: self.checker.repeats.before(first),
                last_amendment: None,
            },
            parser_diagnostics: self.parser_diagnostics[..parsed.diagnostics.start].to_vec(),
            checker_diagnostics: self.checker_diagnostics[..checked.diagnostics.start].to_vec(),
            definitions: Vec::new(),
            tokens_done: first.index(),
            ends_cleanly: true,
        }
    }

    /// The diagnostics of the preprocessor, the parser and the checker.
    pub(super) fn diagnostics(&self) -> [&[Diagnostic]; 3] {
        [self.model.source.diagnostics(), &self.parser_diagnostics, &self.checker_diagnostics]
    }
}
