//! Running the passes, and keeping from one edit to the next what the edit cannot have changed.

mod checkpoint;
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

use self::checkpoint::Checkpoints;
pub use self::checkpoint::Settled;
pub(crate) use self::prefix::Deferred;
use self::prefix::Prefix;
use self::stage::Stage;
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

fn analyze_whole(request: &Request<'_>, forced_branch: Option<(&Path, u32)>) -> Analysis {
    let (start, source) = Stage::start(request, forced_branch, None);
    Analysis::new(
        start.advance(source, Bodies::All, false),
        Arc::new(request.options.clone()),
        None,
        None,
    )
}

/// Analyses one file again and again. It holds the states after the leading includes and before the function that
/// was edited last, and nothing that grows.
#[derive(Clone, Default)]
pub struct Analyzer {
    prefix: Option<Arc<Prefix>>,
    checkpoints: Checkpoints,
}

impl Analyzer {
    pub fn analyze(&mut self, request: &Request<'_>) -> Analysis {
        let prefix = self.prefix_for(request);
        prefix.finish(request, None, Bodies::All, self.checkpoints.follow(&prefix, request))
    }

    /// A quicker analysis for completion and signature help at `offset` of the main file. It knows the declarations and
    /// macros before that place, and the function around it. It may lack the file's other bodies and all that follows, so
    /// do not publish its diagnostics or search it for references.
    pub fn analyze_around(&mut self, request: &Request<'_>, offset: u32) -> Analysis {
        let prefix = self.prefix_for(request);
        let checkpoint = self.checkpoints.before(request, offset as usize);
        prefix.finish(request, None, Bodies::Around(offset), checkpoint.map(Arc::as_ref))
    }

    fn prefix_for(&mut self, request: &Request<'_>) -> Arc<Prefix> {
        let end = preprocess::prefix_end(&request.text);
        // The old one goes first, so that two are never in memory on its account.
        if self.prefix.as_ref().is_some_and(|prefix| !prefix.fits(request, end)) {
            *self = Analyzer::default();
        }
        self.prefix.get_or_insert_with(|| Arc::new(Prefix::new(request, end, None))).clone()
    }
}

fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn config<'a>(
    request: &Request<'a>,
    dialect: &Dialect,
    forced_branch: Option<(&'a Path, u32)>,
) -> Config<'a> {
    let (loader, include_folders) = (request.loader, &request.options.include_folders);
    Config {
        loader,
        include_folders,
        has_version_2_keywords: dialect.version >= 200,
        forced_branch,
    }
}

/// All that is known of one text.
#[derive(Clone)]
pub struct Analysis(Arc<Finished>);

struct Finished {
    model: Model,
    diagnostics: Vec<Diagnostic>,
    options: Arc<Options>,
    prefix: Option<Arc<Prefix>>,
    settled: Option<Settled>,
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
    fn new(
        stage: Stage,
        options: Arc<Options>,
        prefix: Option<Arc<Prefix>>,
        settled: Option<Settled>,
    ) -> Analysis {
        let all =
            stage.model.source.diagnostics().iter().cloned().chain(stage.diagnostics).collect();
        Analysis(Arc::new(Finished {
            diagnostics: tidy(all, &stage.model),
            model: stage.model,
            options,
            prefix,
            settled,
        }))
    }

    /// Analyses the same text with the branches around a place taken, whatever their conditions. It is for navigating
    /// and completing in inactive code; do not publish its diagnostics. Its file ids may differ, so go by path.
    pub fn with_branch(&self, loader: &dyn Loader, file: FileId, offset: u32) -> Analysis {
        let (main, forced_branch) =
            (self.source().file(FileId::MAIN), Some((&*self.source().file(file).path, offset)));
        let request =
            Request { path: &main.path, text: main.text.clone(), options: &self.0.options, loader };
        let end = preprocess::prefix_end(&main.text);
        let directives =
            syntax::trivia::directives(&main.text).take_while(|directive| directive.hash < end);
        let open: i32 = directives
            .map(|it| i32::from(it.name.starts_with("if")) - i32::from(it.name == "endif"))
            .sum();
        let is_below_prefix = file == FileId::MAIN && offset as usize > end && open == 0;
        let prefix = self.0.prefix.clone().filter(|_| is_below_prefix);
        prefix.unwrap_or_else(|| Arc::new(Prefix::new(&request, end, forced_branch))).finish(
            &request,
            forced_branch,
            Bodies::All,
            None,
        )
    }

    /// The same for all analyses that share their leading includes' state, and so the ids of what those declare. It is a
    /// key for caching facts about headers' functions.
    pub fn prefix_id(&self) -> Option<u64> {
        self.0.prefix.as_ref().map(|prefix| prefix.id)
    }

    /// A key for caching facts about the main file's functions that come before the one being edited.
    pub fn settled(&self) -> Option<Settled> {
        self.0.settled
    }

    pub fn options(&self) -> &Options {
        &self.0.options
    }

    pub fn model(&self) -> &Model {
        &self.0.model
    }

    pub fn source(&self) -> &Preprocessed {
        &self.0.model.source
    }

    /// The problems of every file, in the order of reading, except those inside the function bodies of large headers.
    /// One in a build option has a span in [`FileId::OPTIONS`]: see [`place_in_main`](Self::place_in_main).
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// Also checks the bodies that waited. That takes tens of milliseconds for megabytes of headers, once for as long as
    /// the leading includes stay the same.
    pub fn all_diagnostics(&self) -> Vec<Diagnostic> {
        let deferred = self.0.prefix.iter().flat_map(|prefix| {
            let check_all = || {
                prefix
                    .deferred
                    .iter()
                    .flat_map(|body| prefix.check_body(body).0.diagnostics)
                    .collect()
            };
            prefix.deferred_diagnostics.get_or_init(check_all)
        });
        tidy(self.0.diagnostics.iter().chain(deferred).cloned().collect(), self.model())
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

    pub(crate) fn deferred(&self) -> &[Deferred] {
        self.0.prefix.as_ref().map_or(&[], |prefix| &prefix.deferred)
    }

    fn deferred_around(&self, token: TokenId) -> Option<&Deferred> {
        let index = self.deferred().partition_point(|body| body.braces.last < token);
        self.deferred().get(index).filter(|body| body.braces.contains(token))
    }

    fn checked<'a>(&'a self, body: &'a Deferred) -> Option<&'a (Model, StmtId)> {
        let prefix = self.0.prefix.as_ref()?;
        Some(body.checked.get_or_init(|| {
            let (stage, root) = prefix.check_body(body);
            Box::new((stage.model, root))
        }))
    }

    /// Calls `visit` with the model of a body that waited, without keeping one that is made for it.
    pub(crate) fn with_deferred_model(&self, body: &Deferred, mut visit: impl FnMut(&Model)) {
        match (body.checked.get(), &self.0.prefix) {
            (Some(checked), _) => visit(&checked.0),
            (None, Some(prefix)) => visit(&prefix.check_body(body).0.model),
            (None, None) => {}
        }
    }
}

/// Puts problems in order, and drops those that follow from an earlier one.
fn tidy(mut diagnostics: Vec<Diagnostic>, model: &Model) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.position);
    let limit = diagnostics.iter().find(|diagnostic| diagnostic.code == Code::Limit).cloned();
    let (mut subjects, mut places) = (FxHashSet::default(), FxHashSet::default());
    diagnostics.retain(|it| {
        let is_after = |first: Option<TokenId>| first.is_some_and(|first| it.position >= first);
        let needs_every_name = matches!(
            it.code,
            Code::Syntax | Code::UnknownName | Code::UnknownType | Code::Declaration
        );
        let is_doubtful = is_after(limit.as_ref().map(|limit| limit.position))
            || needs_every_name && is_after(model.source.incomplete_from());
        !model.dialect.is_cpp
            && !is_doubtful
            && it
                .once_key()
                .is_none_or(|(file, subject)| subjects.insert((file, subject.to_owned())))
            && places.insert((it.span, it.message.clone()))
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
