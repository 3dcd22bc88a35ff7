//! The output of the preprocessor, and the state from which it can resume.

use std::ops::Index;
use std::path::Path;
use std::sync::Arc;

use super::Input;
use super::line_counter::LineCounter;
use crate::{
    Diagnostic, ExpansionId, FileId, Layered, List, Loader, Name, Names, SourceFile, Span, Token,
    TokenId, TokenRange,
};

base::define_id! {
    /// One `#define`. A macro that is defined again gets a new id.
    MacroId
}

/// A preprocessed translation unit. Index it with a [`TokenId`], [`MacroId`] or [`ExpansionId`].
#[derive(Clone)]
pub struct Preprocessed {
    pub(super) names: Names,
    pub(super) files: Vec<SourceFile>,
    pub(super) tokens: Layered<Token>,
    pub(super) macros: Layered<Macro>,
    /// Macros' parameters and bodies, and the results of calls inside arguments and directives.
    pub(super) side_tokens: Layered<Token>,
    pub(super) expansions: Layered<Expansion>,
    pub(super) mentions: Layered<MacroMention>,
    pub(super) includes: Layered<Include>,
    /// A branch is here once for each time that it was skipped, with the first token after it.
    pub(super) skipped: Layered<(Span, TokenId)>,
    pub(super) pragmas: Layered<Pragma>,
    pub(super) failed_lookups: Vec<Arc<Path>>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) incomplete_from: Option<TokenId>,

    // The rest is the state that a resumed run needs.
    pub(super) stop: Option<Stop>,
    /// How much of the main file the frozen tokens cover.
    pub(super) frozen_bytes: usize,
    /// The opening brace, after [`redo_body`](super::redo_body).
    pub(super) redone_body: Option<TokenId>,
    /// The numbers of names and of tokens at each freeze.
    freezes: Vec<(usize, TokenId)>,
    /// The frozen calls that are written in the main file.
    frozen_main_calls: Vec<ExpansionId>,
    /// The number of tokens so far.
    pub(super) position: usize,
    pub(super) definitions: Vec<Option<MacroId>>,
    /// Every change to `definitions`.
    pub(super) undo_log: Layered<Rebinding>,
    /// The position of the last `__LINE__`, `__COUNTER__` or the like, whose value or effect depends on where it
    /// stands.
    pub(super) last_context_use: Option<TokenId>,
    /// Whether the main file used `__FILE__` or the like.
    pub(super) uses_main_path: bool,
    pub(super) pushed_macros: Vec<(Name, Option<MacroId>)>,
    pub(super) conditionals: Vec<Conditional>,
    pub(super) counter: u32,
    pub(super) bytes_read: usize,
    pub(super) expansion_work: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Rebinding {
    pub(super) name: Name,
    pub(super) previous: Option<MacroId>,
    pub(super) position: TokenId,
}

/// An `#if` whose `#endif` has not come yet.
#[derive(Clone)]
pub(super) struct Conditional {
    pub(super) opening: Span,
    pub(super) was_taken: bool,
    pub(super) has_else: bool,
}

/// Where a run stopped in the main file.
#[derive(Clone)]
pub(super) struct Stop {
    pub(super) offset: usize,
    pub(super) lines: LineCounter,
}

#[derive(Clone, Debug)]
pub struct Macro {
    pub name: Name,
    pub name_span: Span,
    /// From the `#` to the end of the body.
    pub span: Span,
    /// `None` for a macro without parentheses. A bare `...` is named `__VA_ARGS__`.
    pub parameters: Option<List<Token>>,
    pub is_variadic: bool,
    /// Parameters have the kind `MacroParameter`.
    pub body: List<Token>,
    /// The first token that can see the macro.
    pub position: TokenId,
    pub(super) special: Option<Special>,
}

/// A macro whose expansion the preprocessor computes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    Line,
    File,
    FileName,
    Counter,
    IncludeLevel,
    Text(&'static str),
    Pragma,
    HasInclude,
    /// A question about the compiler, such as `__has_attribute(x)`, and the answer that keeps portable code valid.
    Has(bool),
    /// A question that is answered as clang would, from the name in its parentheses.
    ClangHas(fn(&str) -> bool),
}

#[derive(Clone, Copy, Debug)]
pub struct Expansion {
    pub definition: MacroId,
    /// The macro's name at the call. Its `expansion` is the call whose body holds this one.
    pub name: Token,
    /// Where the call ends in the file of `name`.
    pub(super) end: u32,
    /// The first token that the outermost call around it produces.
    pub(super) position: TokenId,
    pub(super) result: ExpansionResult,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ExpansionResult {
    NotKept,
    InCode(List<Token>),
    Aside(List<Token>),
}

/// A name in `#ifdef`, `#ifndef`, `defined` or `#undef`, or one in `#if` that is no macro.
#[derive(Clone, Copy, Debug)]
pub struct MacroMention {
    pub name: Name,
    pub span: Span,
    pub definition: Option<MacroId>,
    pub is_undef: bool,
    pub position: TokenId,
}

#[derive(Clone, Debug)]
pub struct Include {
    /// The header's name with its quotes, or the macro call that makes it.
    pub span: Span,
    /// The name without quotes, after expansion.
    pub written: String,
    /// `None` when it was not found.
    pub target: Option<FileId>,
    /// The first token after the directive.
    pub position: TokenId,
}

#[derive(Clone, Debug)]
pub struct Pragma {
    pub kind: PragmaKind,
    /// What follows `#pragma`, or is inside `_Pragma`: `unroll 4`.
    pub text: Box<str>,
    pub span: Span,
    /// The first token after the pragma.
    pub position: TokenId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PragmaKind {
    /// `#pragma OPENCL EXTENSION name : enable`
    Extension { name: Name, is_enabled: bool },
    /// `#pragma pack(n)`, where 0 restores natural alignment.
    Pack(u32),
    /// `#pragma pack(push, label, n)`
    PackPush { label: Option<Name>, bytes: Option<u32> },
    /// `#pragma pack(pop, label, n)`
    PackPop { label: Option<Name>, bytes: Option<u32> },
    /// Any other, apart from those that the preprocessor uses up: `once`, `push_macro` and `pop_macro`.
    Other,
}

impl Preprocessed {
    /// A translation unit of which nothing is read yet.
    pub fn new(input: Input<'_>) -> Preprocessed {
        let file = |path: &Path, text| SourceFile {
            path: path.into(),
            text,
            revision: 0,
            times_entered: 0,
            is_once: false,
        };
        Preprocessed {
            names: input.names,
            files: vec![
                file(&crate::normalize_path(input.path), input.text),
                file(Path::new("<built-in>"), input.built_in),
                file(Path::new("<build options>"), input.options),
            ],
            tokens: Layered::default(),
            macros: Layered::default(),
            side_tokens: Layered::default(),
            expansions: Layered::default(),
            mentions: Layered::default(),
            includes: Layered::default(),
            skipped: Layered::default(),
            pragmas: Layered::default(),
            failed_lookups: Vec::new(),
            diagnostics: Vec::new(),
            incomplete_from: None,
            stop: None,
            frozen_bytes: 0,
            redone_body: None,
            freezes: Vec::new(),
            frozen_main_calls: Vec::new(),
            position: 0,
            definitions: Vec::new(),
            undo_log: Layered::default(),
            last_context_use: None,
            uses_main_path: false,
            pushed_macros: Vec::new(),
            conditionals: Vec::new(),
            counter: 0,
            bytes_read: 0,
            expansion_work: 0,
        }
    }

    pub(super) fn with_main_text(mut self, text: Arc<str>) -> Preprocessed {
        self.files[FileId::MAIN.index()].text = text;
        self
    }

    /// Shares all but the tables that are indexed by name with later clones.
    pub fn freeze(&mut self) {
        self.frozen_bytes = self.stop.as_ref().map_or(0, |stop| stop.offset);
        self.frozen_main_calls = self.expansions_in(FileId::MAIN).map(|(id, _)| id).collect();
        self.freezes.push((self.names.count(), TokenId::new(self.tokens.len())));
        self.tokens.freeze();
        self.macros.freeze();
        self.side_tokens.freeze();
        self.expansions.freeze();
        self.mentions.freeze();
        self.includes.freeze();
        self.skipped.freeze();
        self.pragmas.freeze();
        self.undo_log.freeze();
    }

    /// Makes clones cheap, without moving the end of the leading includes as [`freeze`](Self::freeze) does.
    pub fn share(&mut self) {
        self.names.share();
        self.tokens.share();
        self.macros.share();
        self.side_tokens.share();
        self.expansions.share();
        self.mentions.share();
        self.includes.share();
        self.skipped.share();
        self.pragmas.share();
        self.undo_log.share();
    }

    /// How many bytes of the main file were read, if this run stopped early.
    pub fn stopped_at(&self) -> Option<usize> {
        self.stop.as_ref().map(|stop| stop.offset)
    }

    /// Whether this run would have gone the same way with another file of the same folder as the main one.
    pub fn holds_for_sibling(&self, path: &Path) -> bool {
        let is_read = self.headers().any(|(_, header)| *header.path == *path)
            || self.failed_lookups.iter().any(|it| **it == *path);
        self.can_resume() && !self.uses_main_path && !is_read
    }

    /// Whether this run stopped early, at a place from which it can go on.
    pub fn can_resume(&self) -> bool {
        let main = self.file(FileId::MAIN);
        let is_at_newline = |stop: &Stop| stop.offset == 0 || stop.offset < main.text.len();
        main.times_entered == 1 && self.stop.as_ref().is_some_and(is_at_newline)
    }

    /// Whether this run would have gone the same way with `text` as the main file.
    pub fn is_current(&self, text: &str, loader: &dyn Loader) -> bool {
        self.has_read_start_of(text) && self.headers_are_current(loader)
    }

    /// Whether `text` is the same as the main file, as far as this run has read that.
    pub fn has_read_start_of(&self, text: &str) -> bool {
        let old = self.file(FileId::MAIN).text.as_bytes();
        match &self.stop {
            Some(stop) if self.can_resume() => {
                // The byte at the stop is the newline that ends the last line that was read.
                stop.offset == 0 || text.as_bytes().starts_with(&old[..=stop.offset])
            }
            _ => text.as_bytes() == old,
        }
    }

    /// Whether every header still has its revision, and every failed lookup still fails.
    pub fn headers_are_current(&self, loader: &dyn Loader) -> bool {
        self.headers().all(|(_, header)| loader.revision(&header.path) == Some(header.revision))
            && self.failed_lookups.iter().all(|path| loader.revision(path).is_none())
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The first token after a missing header or a limit. From there on, an unknown name may be no error.
    pub fn incomplete_from(&self) -> Option<TokenId> {
        self.incomplete_from
    }

    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file.index()]
    }

    pub fn file_id(&self, path: &Path) -> Option<FileId> {
        self.files.iter().position(|file| *file.path == *path).map(|index| FileId(index as u16))
    }

    /// The files that the loader supplied.
    pub fn headers(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        (0..).map(FileId).zip(&self.files).skip(FileId::OPTIONS.index() + 1)
    }

    /// The paths where a header was looked for in vain. Creating one changes the result.
    pub fn failed_lookups(&self) -> &[Arc<Path>] {
        &self.failed_lookups
    }

    /// The `#include` directives that were obeyed, in order.
    pub fn includes(&self) -> impl Iterator<Item = &Include> {
        self.includes.iter()
    }

    pub fn pragmas(&self) -> impl Iterator<Item = &Pragma> {
        self.pragmas.iter()
    }

    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }

    /// The tokens from `first` to the end.
    pub fn tokens_from(&self, first: TokenId) -> impl DoubleEndedIterator<Item = (TokenId, Token)> {
        self.tokens.iter_from(first.index()).map(|(index, &token)| (TokenId::new(index), token))
    }

    /// The words with this text, in order.
    pub fn tokens_named(&self, name: Name) -> impl Iterator<Item = TokenId> {
        let tokens = self.tokens_from(self.first_chance_of(name));
        tokens.filter(move |(_, token)| token.name == name && name != Name::EMPTY).map(|(id, _)| id)
    }

    /// No token before this one has the name, or any name that was interned after it.
    pub fn first_chance_of(&self, name: Name) -> TokenId {
        let before = self.freezes.iter().rfind(|(names, _)| *names <= name.index());
        before.map_or(TokenId::new(0), |&(_, position)| position)
    }

    pub(crate) fn token_slice(&self, range: std::ops::Range<usize>) -> &[Token] {
        self.tokens.slice(range)
    }

    /// The tokens of a node of the tree.
    pub fn tokens(&self, range: TokenRange) -> &[Token] {
        self.tokens.slice(range.first.index()..range.last.index() + 1)
    }

    #[inline]
    pub fn text(&self, token: Token) -> &str {
        if token.name == Name::EMPTY {
            token.kind.punctuation().unwrap_or("")
        } else {
            self.names.text(token.name)
        }
    }

    /// The tokens on one line, spaced as they were written.
    pub fn render(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for (index, &token) in tokens.iter().enumerate() {
            if index > 0
                && (token.follows_space()
                    || token.kind.has_text() && tokens[index - 1].kind.has_text())
            {
                text.push(' ');
            }
            text.push_str(self.text(token));
        }
        text
    }

    /// Every definition, in order, the built-in ones included.
    pub fn macros(&self) -> impl DoubleEndedIterator<Item = (MacroId, &Macro)> {
        self.macros_from(0)
    }

    /// The [`macros`](Self::macros) from this index on.
    pub fn macros_from(&self, first: usize) -> impl DoubleEndedIterator<Item = (MacroId, &Macro)> {
        self.macros.iter_from(first).map(|(index, definition)| (MacroId::new(index), definition))
    }

    /// How many macros are defined up to the end of the leading includes.
    pub fn frozen_macro_count(&self) -> usize {
        self.macros.frozen_len()
    }

    /// The definition of `name` at the end of the translation unit.
    #[inline]
    pub fn current_macro(&self, name: Name) -> Option<MacroId> {
        self.definitions.get(name.index()).copied().flatten()
    }

    /// Every macro call, nested ones included, in order.
    pub fn expansions(&self) -> impl Iterator<Item = (ExpansionId, &Expansion)> {
        self.expansions.iter_from(0).map(|(index, expansion)| (ExpansionId::new(index), expansion))
    }

    /// The calls whose names are written in the code of `file`, rather than in a macro's body.
    pub fn expansions_in(&self, file: FileId) -> impl Iterator<Item = (ExpansionId, &Expansion)> {
        let (known, first) = match file {
            FileId::MAIN => (&self.frozen_main_calls[..], self.expansions.frozen_len()),
            _ => (&[][..], 0),
        };
        let rest =
            self.expansions.iter_from(first).map(|(index, call)| (ExpansionId::new(index), call));
        let calls = known.iter().map(|&id| (id, &self[id])).chain(rest);
        calls.filter(move |(_, call)| call.name.file == file && call.name.expansion.is_none())
    }

    /// Like [`expansions_in`](Self::expansions_in), but only the calls that are among some tokens.
    pub fn expansions_among(
        &self,
        file: FileId,
        tokens: TokenRange,
    ) -> impl Iterator<Item = (ExpansionId, &Expansion)> {
        let calls = self
            .expansions
            .iter_from(self.expansions.partition_point(|call| call.position < tokens.first));
        (calls.take_while(move |(_, call)| call.position <= tokens.last))
            .filter(move |(_, call)| call.name.file == file && call.name.expansion.is_none())
            .map(|(index, call)| (ExpansionId::new(index), call))
    }

    /// What a call finally became. It is kept for the calls of [`expansions_in`](Self::expansions_in).
    pub fn expansion_result(&self, expansion: ExpansionId) -> Option<&[Token]> {
        match self[expansion].result {
            ExpansionResult::NotKept => None,
            ExpansionResult::InCode(tokens) => Some(&self.tokens[tokens]),
            ExpansionResult::Aside(tokens) => Some(&self.side_tokens[tokens]),
        }
    }

    pub fn macro_mentions(&self) -> impl Iterator<Item = &MacroMention> {
        self.mentions.iter()
    }
}

impl Index<TokenId> for Preprocessed {
    type Output = Token;

    #[inline]
    fn index(&self, id: TokenId) -> &Token {
        &self.tokens[id.index()]
    }
}

impl Index<MacroId> for Preprocessed {
    type Output = Macro;

    fn index(&self, id: MacroId) -> &Macro {
        &self.macros[id.index()]
    }
}

impl Index<ExpansionId> for Preprocessed {
    type Output = Expansion;

    fn index(&self, id: ExpansionId) -> &Expansion {
        &self.expansions[id.index()]
    }
}

/// A macro's parameters or body.
impl Index<List<Token>> for Preprocessed {
    type Output = [Token];

    fn index(&self, list: List<Token>) -> &[Token] {
        &self.side_tokens[list]
    }
}
