//! The state of all passes at one token, from which they can go on.

use std::path::Path;
use std::sync::Arc;

use syntax::parse::{self, Bodies, NameTable, Parsed};
use syntax::preprocess::{self, Input};
use syntax::tree::Tree;
use syntax::{Diagnostic, Names, Preprocessed, TokenId};

use super::{Request, config};
use crate::check::{self, Scopes};
use crate::{Dialect, Model, cpp, predefined};

/// All passes, done up to some token.
#[derive(Clone)]
pub(super) struct Stage {
    pub(super) model: Model,
    pub(super) names: NameTable,
    pub(super) scopes: Scopes,
    /// The parser's and the checker's.
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) tokens_done: usize,
    pub(super) ends_cleanly: bool,
}

impl Stage {
    /// The stage with only built-ins, and the tokens up to `stop`.
    pub(super) fn start(
        request: &Request<'_>,
        forced_branch: Option<(&Path, u32)>,
        stop: Option<usize>,
    ) -> (Stage, Arc<Preprocessed>) {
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
        let mut source =
            preprocess::preprocess(input, &config(request, &dialect, forced_branch), stop);
        if stop.is_some() {
            source.freeze();
        }
        let source = Arc::new(source);
        let mut model = Model::new(source.clone(), dialect);
        let (scopes, names) = built_ins.declare(&mut model);
        (
            Stage {
                model,
                names,
                scopes,
                diagnostics: Vec::new(),
                tokens_done: 0,
                ends_cleanly: true,
            },
            source,
        )
    }

    /// Takes in the tokens that `source` has beyond this stage.
    pub(super) fn advance(
        mut self,
        source: impl Into<Arc<Preprocessed>>,
        bodies: Bodies,
        is_prefix: bool,
    ) -> Stage {
        let source = source.into();
        let tokens = self.tokens_done..source.token_count();
        self.tokens_done = tokens.end;
        self.model.source = source.clone();
        self.model.resolutions.cover(tokens.clone());
        let first = TokenId::new(tokens.start);
        if self.model.dialect.is_cpp {
            self.ends_cleanly = cpp::declare_by_name(&mut self.model, first);
        } else {
            let (tree, first_item) = (Tree::clone(&self.model.tree), self.model.tree.items.len());

            let parsed =
                parse::parse(&source, first, tree, std::mem::take(&mut self.names), bodies);
            self.adopt(parsed, is_prefix);
            self.diagnostics.extend(check::check_items(
                &mut self.model,
                &mut self.scopes,
                first_item,
                matches!(bodies, Bodies::Around(_)),
            ));
        }
        if is_prefix {
            self.model.freeze();
        }
        self
    }

    pub(super) fn adopt(&mut self, mut parsed: Parsed, freezes: bool) {
        if freezes {
            parsed.tree.freeze();
        }
        self.model.tree = Arc::new(parsed.tree);
        (self.names, self.ends_cleanly) = (parsed.names, parsed.ends_cleanly);
        self.diagnostics.extend(parsed.diagnostics);
    }
}
