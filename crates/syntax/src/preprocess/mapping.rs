//! From tokens and macros to places in files, and back.

use rustc_hash::FxHashMap;

use super::{Include, MacroId, Preprocessed};
use crate::lexer::{self, Mode};
use crate::token::flags;
use crate::{ExpansionId, FileId, Span, Token, TokenId, TokenRange};

impl Preprocessed {
    /// Where the token's characters are, perhaps in a macro's definition. For a [synthetic](Token::is_synthetic) token
    /// this is the first piece that it was made from.
    pub fn spelling(&self, token: TokenId) -> Span {
        self.token_spelling(self[token])
    }

    /// Where to show the tokens: where they are written in the code, or else the macro call that supplied them.
    pub fn display(&self, range: impl Into<TokenRange>) -> Span {
        let range = range.into();
        self.token_span(self[range.first]).cover(self.token_span(self[range.last]))
    }

    /// The text that a fix may replace to change exactly these tokens. `None` if a macro's body supplies either end, or
    /// the text ends before them.
    pub fn editable(&self, range: impl Into<TokenRange>) -> Option<Span> {
        let range = Some(range.into()).filter(|it| it.last.index() < self.token_count())?;
        let (first, last) = (self[range.first], self[range.last]);
        let is_written = |token: Token| {
            token.expansion.is_none() && !token.is_synthetic() && token.file.is_real()
        };
        let is_plain = is_written(first)
            && is_written(last)
            && first.file == last.file
            && first.offset <= last.offset;
        is_plain.then(|| self.display(range))
    }

    /// The tokens whose spelling touches `offset`: one for plain code, one for each use inside a macro's body or
    /// argument, none in inactive code. Between two tokens, both are given.
    pub fn tokens_spelled_at(&self, file: FileId, offset: u32) -> impl Iterator<Item = TokenId> {
        let is_here = move |token: Token| {
            token.file == file
                && token.offset <= offset
                && !token.is_synthetic()
                && self.token_spelling(token).end >= offset
        };
        self.tokens_from(self.first_candidate(file, offset))
            .filter(move |&(_, token)| is_here(token))
            .map(|(id, _)| id)
    }

    /// The first token that the compiler reads at or after a place, which may be one past the last token.
    pub fn position_at(&self, file: FileId, offset: u32) -> TokenId {
        let mut after_last = None;
        for (id, token) in self.tokens_from(self.first_candidate(file, offset)) {
            let written = self.outermost(token);
            if written.file == file {
                if written.offset >= offset {
                    return after_last
                        .filter(|_| self.includes_between(file, offset, written.offset))
                        .unwrap_or(id);
                }
                after_last = Some(id.next());
            }
        }
        let entered = || {
            self.includes()
                .find(|include| include.target == Some(file))
                .map(|include| include.position)
        };
        let fallback = if file == FileId::MAIN { None } else { after_last.or_else(entered) };
        fallback.unwrap_or(TokenId::new(self.token_count()))
    }

    fn includes_between(&self, file: FileId, start: u32, end: u32) -> bool {
        self.includes()
            .any(|include| include.span.file == file && (start..end).contains(&include.span.start))
    }

    /// Text of the main file below its leading includes has no frozen tokens, and a body that was redone has only its
    /// own.
    fn first_candidate(&self, file: FileId, offset: u32) -> TokenId {
        if let Some(brace) =
            self.redone_body.filter(|brace| file == FileId::MAIN && offset > self[*brace].offset)
        {
            return brace;
        }
        let is_below = file == FileId::MAIN && offset as usize >= self.frozen_bytes;
        TokenId::new(if is_below { self.tokens.frozen_len() } else { 0 })
    }

    /// [`spelling`](Self::spelling) for any token, such as one of a macro's body.
    pub fn token_spelling(&self, token: Token) -> Span {
        let end = if token.flags & (flags::IRREGULAR | flags::SYNTHETIC) == 0 {
            token.offset + self.text(token).len() as u32
        } else {
            lexer::next_token(&self.file(token.file).text, token.offset as usize, 0, Mode::Code).end
        };
        Span { file: token.file, start: token.offset, end }
    }

    /// [`display`](Self::display) for any token.
    pub fn token_span(&self, token: Token) -> Span {
        match self.outermost_expansion(token) {
            Some(call) => self.call_span(call),
            None => self.token_spelling(token),
        }
    }

    /// The call, written in the code, through whose body the token came.
    pub fn outermost_expansion(&self, token: Token) -> Option<ExpansionId> {
        std::iter::successors(token.expansion, |&call| self[call].name.expansion).last()
    }

    /// The token itself if it is written in the code, or else the name of the macro call that is.
    #[inline]
    pub fn outermost(&self, token: Token) -> Token {
        self.outermost_expansion(token).map_or(token, |call| self[call].name)
    }

    /// A macro's name and arguments at a call.
    pub fn call_span(&self, call: ExpansionId) -> Span {
        let name = self.token_spelling(self[call].name);
        Span { end: name.end.max(self[call].end), ..name }
    }

    /// The macro whose name is at `offset`, in its definition, a call or a directive, and the span of that name.
    pub fn macro_at(&self, file: FileId, offset: u32) -> Option<(MacroId, Span)> {
        let calls = self
            .expansions()
            .filter(|(_, call)| call.name.file == file && call.name.offset <= offset);
        let calls = calls.filter(|(_, call)| !call.name.is_synthetic());
        (calls.map(|(_, call)| (call.definition, self.token_spelling(call.name))))
            .chain(self.macros().map(|(id, definition)| (id, definition.name_span)))
            .chain(
                self.macro_mentions()
                    .filter_map(|mention| Some((mention.definition?, mention.span))),
            )
            .find(|(_, span)| span.touches(file, offset))
    }

    /// Every spelling that names this definition, apart from the definition's own, sorted.
    pub fn macro_references(&self, definition: MacroId) -> Vec<Span> {
        let calls = self
            .expansions()
            .filter(|(_, call)| call.definition == definition && !call.name.is_synthetic());
        let mentions =
            self.macro_mentions().filter(|mention| mention.definition == Some(definition));
        let mut spans: Vec<Span> = calls
            .map(|(_, call)| self.token_spelling(call.name))
            .chain(mentions.map(|mention| mention.span))
            .collect();
        spans.sort_unstable();
        spans.dedup();
        spans
    }

    /// The macros that are defined at a place, the latest first.
    pub fn macros_at(&self, file: FileId, offset: u32) -> Vec<MacroId> {
        let position = self.position_at(file, offset);
        let is_before = |at: TokenId, span: Span| {
            if span.file == file { span.end <= offset } else { at <= position }
        };
        let mut is_taken = vec![false; self.names.count()];
        let undefined: FxHashMap<_, _> = (self.macro_mentions())
            .filter(|mention| mention.is_undef && is_before(mention.position, mention.span))
            .map(|mention| (mention.name, mention.definition))
            .collect();
        (self.macros().rev())
            .filter(|(_, definition)| is_before(definition.position, definition.name_span))
            .filter(|(_, definition)| {
                !std::mem::replace(&mut is_taken[definition.name.index()], true)
            })
            .filter(|&(id, definition)| undefined.get(&definition.name) != Some(&Some(id)))
            .map(|(id, _)| id)
            .collect()
    }

    /// The whole lines of `file` that were skipped every time that it was read, without the directives around them.
    pub fn inactive_ranges(&self, file: FileId) -> Vec<Span> {
        let mut edges: Vec<(u32, i64)> = (self.skipped.iter().map(|(span, _)| span))
            .filter(|span| span.file == file)
            .flat_map(|span| [(span.start, 1), (span.end, -1)])
            .collect();
        edges.sort_unstable();
        let (visits, mut depth, mut ranges) =
            (i64::from(self.file(file).times_entered), 0, Vec::new());
        for pair in edges.windows(2) {
            depth += pair[0].1;
            if depth == visits && pair[0].0 < pair[1].0 {
                ranges.push(Span { file, start: pair[0].0, end: pair[1].0 });
            }
        }
        ranges
    }

    /// The directive, in the main file or the options, through which `file` was first reached.
    pub fn root_include(&self, file: FileId) -> Option<&Include> {
        let first_include = |file: FileId| {
            self.includes()
                .find(|include| include.target == Some(file))
                .filter(|_| file != FileId::MAIN)
        };
        std::iter::successors(first_include(file), |include| first_include(include.span.file))
            .last()
    }
}
