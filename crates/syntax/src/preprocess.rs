//! The C99 preprocessor, with the GNU forms that clang accepts.
//!
//! It lexes as it goes and skips inactive branches line by line. A macro's result is pushed back in front of the input,
//! followed by a marker that enables the macro again, and is scanned from there (`expand`).
//!
//! A run can stop after the main file's leading includes. [`Preprocessed::freeze`] then makes the result cheap to
//! clone, and each edit below that point resumes a clone. An edit inside a function needs only [`redo_body`].

mod append;
mod body;
mod clang;
mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod integer;
mod line_counter;
mod mapping;
mod output;
mod special;
#[cfg(test)]
pub(crate) mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use append::append;
pub use body::redo_body;
pub use directive::branches_to;
pub use integer::{integer_after, integer_with};
pub use output::{
    Expansion, Include, Macro, MacroId, MacroMention, Pragma, PragmaKind, Preprocessed,
};

use self::line_counter::LineCounter;
use self::output::Stop;
use crate::lexer::{self, Mode};
use crate::token::flags;
use crate::{
    Code, Diagnostic, FileId, Loader, Name, Names, Span, Token, TokenId, TokenKind, limits, trivia,
};

/// What a translation unit is preprocessed with.
pub struct Config<'a> {
    pub loader: &'a dyn Loader,
    pub include_folders: &'a [PathBuf],
    /// Whether `pipe` and `generic` are keywords, as from OpenCL C 2.0 on.
    pub has_version_2_keywords: bool,
    /// A place whose enclosing branches are taken, whatever their conditions say.
    pub forced_branch: Option<(&'a Path, u32)>,
}

/// The text that a translation unit starts from.
#[derive(Clone)]
pub struct Input<'a> {
    pub path: &'a Path,
    pub text: Arc<str>,
    /// The text of [`FileId::BUILT_IN`].
    pub built_in: Arc<str>,
    /// The text of [`FileId::OPTIONS`].
    pub options: Arc<str>,
    pub names: Names,
}

/// Preprocesses a translation unit, or only up to the first directive of the main file that ends at or after `stop`.
pub fn preprocess(input: Input<'_>, config: &Config<'_>, stop: Option<usize>) -> Preprocessed {
    let mut preprocessor = Preprocessor::new(Preprocessed::new(input), config);
    preprocessor.define_special_macros();
    preprocessor.out.files[FileId::MAIN.index()].times_entered = 1;
    if preprocessor.check_main_size() {
        preprocessor.enter(FileId::OPTIONS);
        preprocessor.enter(FileId::BUILT_IN);
        preprocessor.run(stop);
    }
    preprocessor.out
}

/// Continues a run that stopped, to the end or to another `stop`. `text` is the main file, which
/// [`Preprocessed::is_current`] has accepted.
pub fn resume(
    stopped: Preprocessed,
    path: &Path,
    text: Arc<str>,
    config: &Config<'_>,
    stop: Option<usize>,
) -> Preprocessed {
    let (end, mut source) = (text.len(), stopped.with_main_text(text));
    source.files[FileId::MAIN.index()].path = crate::normalize_path(path).into();
    let mut preprocessor = Preprocessor::new(source, config);
    preprocessor.run_to(end, stop);
    preprocessor.out
}

/// The end of each leading include: an `#include` that is between declarations and before any function body.
pub fn leading_includes(text: &str) -> Vec<usize> {
    let (mut ends, mut offset, mut depth) = (Vec::new(), 0, 0usize);
    let (mut previous, mut spacing) = (TokenKind::Semicolon, flags::LINE_START);
    let last_include = memchr::memmem::find_iter(text.as_bytes(), b"include").last().unwrap_or(0);
    while offset < last_include {
        let token = lexer::next_token(text, offset, std::mem::take(&mut spacing), Mode::Code);
        offset = token.end as usize;
        match token.kind {
            TokenKind::Hash if token.starts_line() => {
                let name = lexer::next_token(text, offset, 0, Mode::Directive);
                offset = trivia::line_end(text, offset);
                if &text[name.range()] == "include"
                    && depth == 0
                    && previous == TokenKind::Semicolon
                {
                    ends.push(offset);
                }
                continue;
            }
            TokenKind::OpenBrace if previous == TokenKind::CloseParen => break,
            TokenKind::OpenBrace => depth += 1,
            TokenKind::CloseBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = token.kind;
    }
    ends
}

struct Preprocessor<'a> {
    out: Preprocessed,
    config: &'a Config<'a>,
    frame: Frame,
    /// The include stack below `frame`, the main file first.
    includers: Vec<Frame>,
    /// Tokens to read before the file's, the next one last.
    pending: Vec<Token>,
    /// By name: whether that macro's result is being scanned.
    disabled: Vec<bool>,
    spare_buffers: Vec<Vec<Token>>,
    /// The spacing of a macro that expanded to nothing, which passes to the next token.
    carried_spacing: u8,
    argument_depth: usize,
    is_in_condition: bool,
    is_halted: bool,

    /// The outermost macro call that is being expanded, and the number of tokens before it.
    outermost_call: Option<(Token, usize)>,
}

/// A file that is being read.
struct Frame {
    file: FileId,
    text: Text,
    offset: usize,
    /// How many conditionals were open when the file was entered.
    outer_conditionals: usize,
    /// The `#` of each directive whose condition is overruled, and the value that it gets.
    forced: Vec<(usize, bool)>,
    lines: LineCounter,
}

/// A file's text up to `end`, without a copy.
#[derive(Clone)]
struct Text {
    whole: Arc<str>,
    end: usize,
}

impl std::ops::Deref for Text {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        &self.whole[..self.end]
    }
}

impl<'a> Preprocessor<'a> {
    fn new(mut out: Preprocessed, config: &'a Config<'a>) -> Self {
        let mut frame = Frame::new(FileId::MAIN, &out, 1, 0, config);
        if let Some(stop) = out.stop.take() {
            (frame.offset, frame.lines) = (stop.offset, stop.lines);
        }
        Preprocessor {
            out,
            config,
            frame,
            includers: Vec::new(),
            pending: Vec::new(),
            disabled: Vec::new(),
            spare_buffers: Vec::new(),
            carried_spacing: 0,
            argument_depth: 0,
            is_in_condition: false,
            is_halted: false,

            outermost_call: None,
        }
    }

    /// Reads the main file as if it ended at `end`.
    fn run_to(&mut self, end: usize, stop: Option<usize>) {
        if self.check_main_size() {
            self.frame.text.end = end;
            self.out.tokens.reserve(stop.unwrap_or(end).saturating_sub(self.frame.offset) / 3);
            self.run(stop);
        }
    }

    fn stop_here(&mut self) {
        let Frame { offset, lines, .. } = &self.frame;
        self.out.stop = Some(Stop { offset: *offset, lines: lines.clone() });
    }

    fn run(&mut self, stop: Option<usize>) {
        let first = self.out.tokens.own_start();
        let mut tokens = std::mem::take(self.out.tokens.own_mut());
        while !self.is_halted {
            let token = if self.pending.is_empty() {
                self.copy_plain_tokens(&mut tokens)
            } else {
                self.next_raw()
            };
            self.out.position = first + tokens.len();
            if self.out.position > limits::TOKENS {
                self.halt(
                    self.out.token_span(token),
                    format!("The code has over {} tokens", limits::TOKENS),
                );
            }
            match token.kind {
                TokenKind::End => {
                    if !self.leave() {
                        break;
                    }
                }
                TokenKind::Hash if token.starts_line() => self.directive(token),
                _ => {
                    self.expand_outermost(token, &mut tokens);
                    continue;
                }
            }
            if self.includers.is_empty()
                && !self.is_halted
                && stop.is_some_and(|stop| self.frame.offset >= stop)
            {
                self.stop_here();
                break;
            }
        }
        *self.out.tokens.own_mut() = tokens;
    }

    /// The hot loop: copies the file's tokens up to a directive, a macro or the end, and returns that.
    fn copy_plain_tokens(&mut self, tokens: &mut Vec<Token>) -> Token {
        let first = self.out.tokens.own_start();
        let room = limits::TOKENS.saturating_sub(first);
        loop {
            self.out.position = first + tokens.len();
            let token = self.lex(Mode::Code);
            let is_plain = match token.kind {
                TokenKind::Identifier => self.out.current_macro(token.name).is_none(),
                TokenKind::Hash | TokenKind::End => false,
                _ => true,
            };
            if !is_plain || tokens.len() > room {
                return token;
            }
            tokens.push(self.with_keyword_kind(token));
        }
    }

    #[inline(always)]
    fn with_keyword_kind(&self, mut token: Token) -> Token {
        if let Some(keyword) = token.name.keyword() {
            let is_version_2 = matches!(keyword, TokenKind::Pipe | TokenKind::Generic);
            if !is_version_2
                || self.config.has_version_2_keywords
                || self.out.text(token).starts_with('_')
            {
                token.kind = keyword;
            }
        }
        token
    }

    #[inline(always)]
    fn lex(&mut self, mode: Mode) -> Token {
        let frame = &mut self.frame;
        let spacing = if frame.offset == 0 { flags::SPACING } else { 0 };
        let raw = lexer::next_token(&frame.text, frame.offset, spacing, mode);
        frame.offset = raw.end as usize;
        let name = if raw.kind.has_text() {
            self.out.names.intern(&raw.text(&frame.text))
        } else {
            Name::EMPTY
        };
        let token = Token {
            kind: raw.kind,
            flags: raw.flags,
            file: frame.file,
            offset: raw.start,
            name,
            expansion: None,
        };
        if raw.kind == TokenKind::Comment { self.unclosed_comment(token) } else { token }
    }

    #[cold]
    fn unclosed_comment(&mut self, comment: Token) -> Token {
        let span = Span { file: comment.file, start: comment.offset, end: comment.offset + 2 };
        self.error(span, "This comment is never closed. Add `*/`.");
        Token { kind: TokenKind::End, offset: self.frame.offset as u32, ..comment }
    }

    fn position(&self) -> TokenId {
        TokenId::new(self.out.position)
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::at_token(Code::Preprocessor, span, self.position(), message));
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.is_halted
            && (self.out.diagnostics.len() < limits::DIAGNOSTICS_IN_PASS
                || diagnostic.code == Code::Limit)
        {
            self.out.diagnostics.push(diagnostic);
        }
    }

    /// Gives up on the rest of the translation unit.
    fn halt(&mut self, span: Span, what: String) {
        let position =
            self.outermost_call.map_or(self.position(), |(_, before)| TokenId::new(before));
        let message =
            format!("{what}, which is beyond the limit. The code from here on is not analysed.");
        self.report(Diagnostic::at_token(Code::Limit, span, position, message));
        self.out.incomplete_from.get_or_insert(position);
        self.is_halted = true;
    }

    fn check_main_size(&mut self) -> bool {
        if self.frame.text.len() > limits::FILE_BYTES {
            self.halt(
                Span::new(FileId::MAIN, 0..0),
                format!("The file has over {} MB", limits::FILE_BYTES >> 20),
            );
        }
        !self.is_halted
    }
}

impl Frame {
    fn new(
        file: FileId,
        out: &Preprocessed,
        visit: u32,
        outer_conditionals: usize,
        config: &Config<'_>,
    ) -> Frame {
        let source = out.file(file);
        // Forcing a later visit would defeat the file's include guard.
        let place = config.forced_branch.filter(|(path, _)| visit == 1 && *path == &*source.path);
        let forced = place
            .map(|(_, offset)| directive::branches_to(&source.text, offset as usize))
            .unwrap_or_default();
        Frame {
            file,
            text: Text { whole: source.text.clone(), end: source.text.len() },
            offset: 0,
            outer_conditionals,
            forced,
            lines: Default::default(),
        }
    }
}
