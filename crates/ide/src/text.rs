//! Questions about a file's text that need no preprocessor, and so hold in every branch.

use std::ops::Range;

use syntax::lexer::{self, RawToken};
use syntax::{TokenKind, trivia};

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub(crate) fn is_identifier(text: &str) -> bool {
    let first = lexer::lex(text).next();
    first.is_some_and(|it| it.kind == TokenKind::Identifier && it.range() == (0..text.len()))
}

/// Where the letters and digits that end at `offset` start.
pub(crate) fn word_start(text: &str, offset: usize) -> usize {
    offset - text.as_bytes()[..offset].iter().rev().take_while(|it| is_word_byte(**it)).count()
}

pub(crate) fn word_end(text: &str, offset: usize) -> usize {
    offset + text.as_bytes()[offset..].iter().take_while(|it| is_word_byte(**it)).count()
}

/// The identifier or keyword that a cursor touches, outside comments and literals.
pub(crate) fn word_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let line = Line::at(text, offset)?;
    let mut tokens = line.tokens().take_while(|it| it.range().start <= offset);
    let word = tokens.find(|it| it.kind == TokenKind::Identifier && offset <= it.range().end)?;
    (!line.names_a_header(word)).then(|| word.range())
}

/// Whether `name` is in the text as a whole word, comments included. It is far faster than [`words`].
pub(crate) fn mentions(text: &str, name: &str) -> bool {
    let is_edge = |at: usize| text.as_bytes().get(at).is_none_or(|it| !is_word_byte(*it));
    memchr::memmem::find_iter(text.as_bytes(), name)
        .any(|start| is_edge(start.wrapping_sub(1)) && is_edge(start + name.len()))
}

/// One spelling of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub(crate) start: u32,
    /// Whether it follows `.` or `->`.
    pub(crate) is_member: bool,
}

/// Every spelling of `name`, apart from those in comments, literals, headers' names and messages.
pub(crate) fn words(text: &str, name: &str) -> Vec<Word> {
    if !mentions(text, name) {
        return Vec::new();
    }
    let (mut found, mut previous) = (Vec::new(), TokenKind::End);
    let (mut is_directive_name, mut is_prose, mut is_include) = (false, false, false);
    for token in lexer::lex(text).filter(|it| it.kind != TokenKind::Comment) {
        is_prose &= !token.starts_line();
        is_include &= !token.starts_line();
        if is_directive_name && !token.starts_line() {
            let is_angled = text[token.range().end..].trim_start().starts_with('<');
            let directive = &text[token.range()];
            is_include = directive == "include";
            is_prose = matches!(directive, "error" | "warning") || is_include && is_angled;
        } else if token.kind == TokenKind::Identifier && !is_prose && text[token.range()] == *name {
            let is_member = matches!(previous, TokenKind::Dot | TokenKind::Arrow);
            // The `h` of `#include PATH(lib.h)` is no member.
            found.extend(
                (!(is_include && is_member)).then_some(Word { start: token.start, is_member }),
            );
        }
        is_directive_name = token.kind == TokenKind::Hash && token.starts_line();
        previous = token.kind;
    }
    found
}

/// Whether `.` or `->` comes before `offset`.
pub(crate) fn follows_accessor(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end();
    let Some(line) = Line::at(text, before.len()).filter(|_| before.ends_with(['.', '>'])) else {
        return false;
    };
    let last = line.tokens().find(|it| it.range().end == before.len());
    last.is_some_and(|it| matches!(it.kind, TokenKind::Dot | TokenKind::Arrow))
}

/// A line as the preprocessor sees it: backslashes and block comments continue it.
pub(crate) struct Line<'a> {
    text: &'a str,
    pub(crate) range: Range<usize>,
}

impl<'a> Line<'a> {
    /// `None` inside a comment.
    pub(crate) fn at(text: &'a str, offset: usize) -> Option<Line<'a>> {
        let mut comments = Vec::new();
        for comment in trivia::comments(text).take_while(|it| it.start < offset) {
            let is_closed = text[comment.clone()].starts_with("/*")
                && text[comment.start + 2..comment.end].ends_with("*/");
            if offset < comment.end + usize::from(!is_closed) {
                return None;
            }
            comments.push(comment);
        }
        let mut start = offset;
        loop {
            start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
            while comments.pop_if(|it| it.start >= start).is_some() {}
            if let Some(comment) = comments.pop_if(|it| it.end > start) {
                start = comment.start;
            } else if let Some(before) = text[..start].strip_suffix('\n')
                && before.trim_end_matches([' ', '\t', '\r']).ends_with('\\')
            {
                start -= 1;
            } else {
                return Some(Line { text, range: start..trivia::line_end(text, start) });
            }
        }
    }

    /// The line's tokens, without comments.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = RawToken> + use<'a> {
        tokens_in(self.text, self.range.clone())
    }

    /// The word after the `#`, which is empty if there is none yet.
    pub(crate) fn directive(&self) -> Option<&'a str> {
        let mut tokens = self.tokens();
        tokens.next().filter(|it| it.kind == TokenKind::Hash)?;
        Some(tokens.next().map_or("", |it| &self.text[it.range()]))
    }

    /// The parameters of the macro that the line defines.
    pub(crate) fn macro_parameters(&self) -> Vec<Range<usize>> {
        let mut tokens = self.tokens().skip(2);
        let has_parameters = self.directive() == Some("define")
            && tokens.next().is_some_and(|name| self.text[name.range().end..].starts_with('('));
        let list = tokens.take_while(|it| has_parameters && it.kind != TokenKind::CloseParen);
        list.filter(|it| it.kind == TokenKind::Identifier).map(RawToken::range).collect()
    }

    fn names_a_header(&self, word: RawToken) -> bool {
        let is_angled = || {
            self.tokens()
                .nth(2)
                .is_some_and(|it| it.kind == TokenKind::Less && it.start < word.start)
        };
        self.directive() == Some("include") && is_angled()
    }
}

/// The tokens of a part of `text`, without comments.
pub(crate) fn tokens_in(text: &str, range: Range<usize>) -> impl Iterator<Item = RawToken> {
    let base = range.start as u32;
    lexer::lex(&text[range]).filter(|it| it.kind != TokenKind::Comment).map(move |mut token| {
        token.start += base;
        token.end += base;
        token
    })
}

/// For tokens that end in `a.b[i]->c`: the token `a`, and the names `b` and `c`.
pub(crate) fn member_path<'a>(
    text: &'a str,
    mut tokens: &[RawToken],
) -> Option<(RawToken, Vec<&'a str>)> {
    let mut fields = Vec::new();
    loop {
        match without_subscripts(tokens) {
            [rest @ .., operator, field]
                if matches!(operator.kind, TokenKind::Dot | TokenKind::Arrow) =>
            {
                fields.push(&text[field.range()]);
                tokens = rest;
            }
            [.., root] if root.kind == TokenKind::Identifier => {
                fields.reverse();
                return Some((*root, fields));
            }
            _ => return None,
        }
    }
}

pub(crate) fn without_subscripts(mut tokens: &[RawToken]) -> &[RawToken] {
    let mut depth = 0;
    while let [rest @ .., last] = tokens
        && (depth > 0 || last.kind == TokenKind::CloseBracket)
    {
        depth += i32::from(last.kind == TokenKind::CloseBracket)
            - i32::from(last.kind == TokenKind::OpenBracket);
        tokens = rest;
    }
    tokens
}

/// Source text on one line, without its comments.
pub(crate) fn one_line(text: &str) -> String {
    let (mut line, mut end) = (String::new(), 0);
    for token in tokens_in(text, 0..text.len()) {
        let is_tight = line.is_empty()
            || line.ends_with('(')
            || matches!(token.kind, TokenKind::CloseParen | TokenKind::Comma);
        if token.start > end && !is_tight {
            line.push(' ');
        }
        line.push_str(&token.text(text));
        end = token.end;
    }
    line
}

/// At most `max_bytes` bytes of the text, and an ellipsis if there was more.
pub(crate) fn shortened(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
    text
}
