//! Runs the passes, and caches the state that an edit cannot have changed.

mod analyzer;
mod body_edit;
mod expression;
mod prefix;
mod stage;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashSet;
use syntax::limits::DIAGNOSTICS;
use syntax::parse::Bodies;
use syntax::preprocess::{self, Config};
use syntax::tree::{FunctionBody, StmtId};
use syntax::{Code, Diagnostic, FileId, Loader, Preprocessed, Span, TokenId};

pub use self::analyzer::Analyzer;
pub use self::body_edit::BodyEdit;
pub use self::expression::Expression;
pub(crate) use self::prefix::Deferred;
use self::prefix::Prefix;
use self::stage::{Extent, Stage};
use crate::{Dialect, Function, Model, Options, SymbolId};

#[derive(Clone)]
pub struct Request<'a> {
    /// Headers are looked for beside it. It need not exist.
    pub path: &'a Path,
    pub text: Arc<str>,
    pub options: &'a Options,
    pub loader: &'a dyn Loader,
}

/// Analyses one text, headers' function bodies included, and keeps nothing.
pub fn analyze(request: &Request<'_>) -> Analysis {
    analyze_whole(request, None)
}

/// A place whose enclosing branches are taken, whatever their conditions.
type ForcedBranch<'a> = Option<(&'a Path, u32)>;

fn analyze_whole(request: &Request<'_>, forced_branch: ForcedBranch<'_>) -> Analysis {
    let (start, source) = Stage::start(request, forced_branch, None);
    Analysis::new(
        start.advance(source, Bodies::All, Extent::Complete),
        Arc::new(request.options.clone()),
        None,
    )
}

fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn config<'a>(
    request: &Request<'a>,
    dialect: &Dialect,
    forced_branch: ForcedBranch<'a>,
) -> Config<'a> {
    let (loader, include_folders) = (request.loader, &request.options.include_folders);
    Config {
        loader,
        include_folders,
        has_version_2_keywords: dialect.version >= 200,
        forced_branch,
    }
}

/// The result of analysing one translation unit.
#[derive(Clone)]
pub struct Analysis(Arc<Finished>);

struct Finished {
    id: u64,
    stage: Stage,
    diagnostics: Vec<Diagnostic>,
    options: Arc<Options>,
    prefix: Option<Arc<Prefix>>,
}

/// A function's typed tree.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    /// The model that knows the ids below `root`.
    pub model: &'a Model,
    pub function: &'a Function,
    pub root: StmtId,
}

impl Analysis {
    fn new(stage: Stage, options: Arc<Options>, prefix: Option<Arc<Prefix>>) -> Analysis {
        let diagnostics = sort_and_filter(
            stage.diagnostics().concat(),
            &stage.model.dialect,
            stage.model.source.incomplete_from(),
        );
        Analysis(Arc::new(Finished { id: next_id(), stage, diagnostics, options, prefix }))
    }

    /// Analyses the same text with the branches around a place taken, whatever their conditions. It is for navigating
    /// and completing in inactive code; do not publish its diagnostics. Its file ids may differ, so go by path.
    pub fn with_branch(&self, loader: &dyn Loader, file: FileId, offset: u32) -> Analysis {
        let (main, place) =
            (self.source().file(FileId::MAIN), (&*self.source().file(file).path, offset));
        let request =
            Request { path: &main.path, text: main.text.clone(), options: &self.0.options, loader };
        let mut prefixes = std::iter::successors(self.0.prefix.as_ref(), |it| it.parent.as_ref());
        let base = prefixes.find(|prefix| !prefix.is_changed_by(&main.path, &main.text, place));
        let includes = preprocess::leading_includes(&main.text);
        Prefix::build(&request, &includes, Some(place), base.cloned()).finish(&request, Some(place))
    }

    /// The same for all analyses that share their leading includes' state, and so the ids of what those declare. It is
    /// a key for caching facts about headers' functions.
    pub fn prefix_id(&self) -> Option<u64> {
        self.0.prefix.as_ref().map(|prefix| prefix.id)
    }

    /// Identifies this analysis. Only its clones have the same id.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    pub fn options(&self) -> &Options {
        &self.0.options
    }

    pub fn model(&self) -> &Model {
        &self.0.stage.model
    }

    pub fn source(&self) -> &Preprocessed {
        &self.0.stage.model.source
    }

    /// The diagnostics of every file in token order, except those inside deferred function bodies. One for a build
    /// option has a span in [`FileId::OPTIONS`]: see [`place_in_main`](Self::place_in_main).
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// Also checks the deferred bodies. That takes tens of milliseconds for megabytes of headers, and is cached for as
    /// long as the leading includes stay the same.
    pub fn all_diagnostics(&self) -> Vec<Diagnostic> {
        let deferred = self.0.prefix.iter().flat_map(|prefix| {
            let check_all =
                || prefix.deferred.iter().flat_map(|body| prefix.check_body(body).2).collect();
            prefix.deferred_diagnostics.get_or_init(check_all)
        });
        sort_and_filter(
            self.0.diagnostics.iter().chain(deferred).cloned().collect(),
            self.model().dialect(),
            self.source().incomplete_from(),
        )
    }

    /// Like [`all_diagnostics`](Self::all_diagnostics), but checks the deferred bodies of one header only.
    pub fn diagnostics_with_bodies_of(&self, file: FileId) -> Vec<Diagnostic> {
        let bodies = self
            .deferred()
            .iter()
            .filter(|body| self.source().display(body.braces.first).file == file);
        let deferred = bodies
            .flat_map(|body| self.0.prefix.iter().flat_map(|prefix| prefix.check_body(body).2));
        sort_and_filter(
            self.0.diagnostics.iter().cloned().chain(deferred).collect(),
            self.model().dialect(),
            self.source().incomplete_from(),
        )
    }

    /// Where the main file should show something that is at `span`: there, at the `#include` that leads there, or else
    /// at its very start.
    pub fn place_in_main(&self, span: Span) -> Span {
        let place = self.source().root_include(span.file).map_or(span, |include| include.span);
        if place.file == FileId::MAIN { place } else { Span::new(FileId::MAIN, 0..0) }
    }

    /// The body of a function, wherever it is defined. `function` is the same symbol in every model.
    pub fn body(&self, function: SymbolId) -> Option<Body<'_>> {
        let function = self.model().function(function)?;
        match function.body? {
            FunctionBody::Parsed(root) => Some(Body { model: self.model(), function, root }),
            FunctionBody::Deferred(braces) => {
                let (model, root) = self.checked(self.deferred_around(braces.first)?)?;
                Some(Body { model, function, root: *root })
            }
        }
    }

    /// The model that knows what the token means.
    pub fn model_of(&self, token: TokenId) -> &Model {
        self.deferred_around(token)
            .and_then(|body| self.checked(body))
            .map_or(self.model(), |(model, _)| model)
    }

    fn deferred(&self) -> &[Deferred] {
        self.0.prefix.as_ref().map_or(&[], |prefix| &prefix.deferred)
    }

    /// Whether the token is in a header's function body that is checked only on first use.
    pub fn is_deferred(&self, token: TokenId) -> bool {
        self.deferred_around(token).is_some()
    }

    pub(crate) fn deferred_around(&self, token: TokenId) -> Option<&Deferred> {
        let index = self.deferred().partition_point(|body| body.braces.last < token);
        self.deferred().get(index).filter(|body| body.braces.contains(token))
    }

    fn checked<'a>(&'a self, body: &'a Deferred) -> Option<&'a (Model, StmtId)> {
        let prefix = self.0.prefix.as_ref()?;
        Some(body.checked.get_or_init(|| {
            let (model, root, _) = prefix.check_body(body);
            Box::new((model, root))
        }))
    }

    /// Calls `visit` with the model of a deferred body. A model that is built for this call is not cached.
    pub(crate) fn with_deferred_model(&self, body: &Deferred, mut visit: impl FnMut(&Model)) {
        match (body.checked.get(), &self.0.prefix) {
            (Some(checked), _) => visit(&checked.0),
            (None, Some(prefix)) => visit(&prefix.check_body(body).0),
            (None, None) => {}
        }
    }
}

/// Sorts diagnostics, drops duplicates and likely cascades, and caps their number.
fn sort_and_filter(
    mut diagnostics: Vec<Diagnostic>,
    dialect: &Dialect,
    incomplete_from: Option<TokenId>,
) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.position);
    let limit = diagnostics.iter().find(|diagnostic| diagnostic.code == Code::Limit).cloned();
    let (mut subjects, mut places) = (FxHashSet::default(), FxHashSet::default());
    diagnostics.retain(|diagnostic| {
        let is_after =
            |first: Option<TokenId>| first.is_some_and(|first| diagnostic.position >= first);
        let needs_every_name = matches!(
            diagnostic.code,
            Code::Syntax | Code::UnknownName | Code::UnknownType | Code::Declaration
        );
        let may_be_spurious = is_after(limit.as_ref().map(|limit| limit.position))
            || needs_every_name && is_after(incomplete_from);
        !dialect.is_cpp
            && !may_be_spurious
            && diagnostic
                .once_key()
                .is_none_or(|(file, subject)| subjects.insert((file, subject.to_owned())))
            && places.insert((diagnostic.span, diagnostic.message.clone()))
    });
    if let Some(first_dropped) = diagnostics.get(DIAGNOSTICS) {
        let message = format!(
            "There are more than {DIAGNOSTICS} problems, and those from here on are not listed. Mend the first ones."
        );
        let (span, position) = (first_dropped.span, first_dropped.position);
        diagnostics.truncate(DIAGNOSTICS);
        diagnostics.push(Diagnostic::at_token(Code::TooManyErrors, span, position, message));
    }
    diagnostics.extend(limit);
    diagnostics
}
