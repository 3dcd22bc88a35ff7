//! Cuts text into raw tokens. The text is never rewritten: a backslash and newline count as white space between tokens,
//! and the rare token with one inside is read again from a cleaned copy.

use std::borrow::Cow;
use std::ops::Range;

use crate::TokenKind;
use crate::token::flags;

/// All the tokens of `text`, comments included.
pub fn lex(text: &str) -> impl Iterator<Item = RawToken> + '_ {
    let mut offset = 0;
    let mut spacing = flags::LINE_START;
    std::iter::from_fn(move || {
        let token = next_token(text, offset, spacing, Mode::KeepComments);
        offset = token.end as usize;
        spacing = if token.kind == TokenKind::Comment {
            token.flags & flags::LINE_START | flags::SPACE
        } else {
            0
        };
        (token.kind != TokenKind::End).then_some(token)
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawToken {
    pub kind: TokenKind,
    pub(crate) flags: u8,
    pub start: u32,
    pub end: u32,
}

impl RawToken {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether only comments come before it on its line, lines joined by a backslash being one. Such a `#` starts a
    /// directive, which runs up to the next such token.
    pub fn starts_line(self) -> bool {
        self.flags & flags::LINE_START != 0
    }

    /// The token's text without any backslash and newline.
    #[inline]
    pub fn text(self, text: &str) -> Cow<'_, str> {
        let written = &text[self.range()];
        if self.flags & flags::IRREGULAR == 0 {
            Cow::Borrowed(written)
        } else {
            without_splices(written).0.into()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Code,
    /// The end of the line is the end.
    Directive,
    KeepComments,
}

/// The first token at or after `offset`. A comment that is never closed comes back as a token in every mode.
#[inline(always)]
pub(crate) fn next_token(text: &str, mut offset: usize, mut spacing: u8, mode: Mode) -> RawToken {
    let bytes = text.as_bytes();
    loop {
        let start = offset as u32;
        let Some(&byte) = bytes.get(offset) else {
            return RawToken { kind: TokenKind::End, flags: spacing, start, end: start };
        };
        match byte {
            b' ' | b'\t' | 0 | 0x0b | 0x0c | 0x1a => {
                spacing |= flags::SPACE;
                offset += 1;
                while bytes.get(offset) == Some(&b' ') {
                    offset += 1;
                }
                continue;
            }
            b'\n' | b'\r' if mode == Mode::Directive => {
                return RawToken { kind: TokenKind::End, flags: spacing, start, end: start };
            }
            b'\n' | b'\r' => {
                spacing |= flags::SPACING;
                offset += 1;
                continue;
            }
            b'\\' | 0x80.. => {
                if let Some((end, space)) = unusual_space(text, offset) {
                    (offset, spacing) = (end, spacing | space);
                    continue;
                }
            }
            _ => {}
        }
        let (mut kind, mut end, mut irregular) = scan(text, offset);
        if bytes.get(end) == Some(&b'\\')
            && kind != TokenKind::Comment
            && splice_end(bytes, end).is_some()
        {
            (kind, end, irregular) = scan_across_splices(text, offset);
        }
        if kind == TokenKind::Comment && mode != Mode::KeepComments && !irregular {
            (offset, spacing) = (end, spacing | flags::SPACE);
            continue;
        }
        let flags = if irregular { spacing | flags::IRREGULAR } else { spacing };
        return RawToken { kind, flags, start, end: end as u32 };
    }
}

/// Skips a splice or Unicode white space, and says whether it separates tokens.
#[cold]
fn unusual_space(text: &str, offset: usize) -> Option<(usize, u8)> {
    if let Some(end) = splice_end(text.as_bytes(), offset) {
        return Some((end, 0));
    }
    let space = text[offset..].chars().next().filter(|&c| c.is_whitespace() || c == '\u{feff}')?;
    Some((offset + space.len_utf8(), flags::SPACE))
}

/// Where the backslash and newline at `offset` end. Compilers allow blanks between the two.
pub(crate) fn splice_end(bytes: &[u8], offset: usize) -> Option<usize> {
    let rest = bytes[offset..].strip_prefix(b"\\")?;
    let blanks = rest.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => Some(offset + blanks + 3),
        [b'\r' | b'\n', ..] => Some(offset + blanks + 2),
        _ => None,
    }
}

/// The text without any backslash and newline.
pub fn unspliced(text: &str) -> Cow<'_, str> {
    if text.contains('\\') { without_splices(text).0.into() } else { text.into() }
}

/// The cleaned text, and for each of its bytes the offset just after it in `text`.
fn without_splices(text: &str) -> (String, Vec<usize>) {
    let (mut clean, mut ends, mut offset) = (String::new(), Vec::new(), 0);
    while let Some(c) = text[offset..].chars().next() {
        if let Some(end) = splice_end(text.as_bytes(), offset) {
            offset = end;
        } else {
            offset += c.len_utf8();
            clean.push(c);
            ends.resize(clean.len(), offset);
        }
    }
    (clean, ends)
}

#[cold]
fn scan_across_splices(text: &str, start: usize) -> (TokenKind, usize, bool) {
    let mut window = 16;
    loop {
        let limit = text.ceil_char_boundary(start + window);
        let (clean, ends) = without_splices(&text[start..limit]);
        let (kind, length, irregular) = scan(&clean, 0);
        let is_certain = length + 2 < clean.len() && !clean[length..].trim_end().eq("\\");
        if is_certain || limit == text.len() {
            let end = ends[length - 1];
            return (kind, start + end, irregular || (end != length && kind != TokenKind::Comment));
        }
        window *= 2;
    }
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

/// The kind and end of the token that starts at `start`, and whether it is irregular: not in its plain spelling, as
/// the digraph `<%` is for `{`. A comment is irregular when it is never closed.
#[inline(always)]
pub(crate) fn scan(text: &str, start: usize) -> (TokenKind, usize, bool) {
    use TokenKind::*;
    let bytes = text.as_bytes();
    let at = |ahead: usize| bytes.get(start + ahead).copied().unwrap_or(0);
    let mark = |kind, length: usize| (kind, start + length, false);
    let digraph = |kind, length: usize| (kind, start + length, true);
    let or_assign = |plain, assign| if at(1) == b'=' { mark(assign, 2) } else { mark(plain, 1) };
    match at(0) {
        b'L' | b'u' | b'U' if matches!(at(1), b'"' | b'\'') => quoted(bytes, start + 1),
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => (Identifier, word_end(text, start + 1), false),
        b'0'..=b'9' => (Number, number_end(bytes, start + 1), false),
        b'(' => mark(OpenParen, 1),
        b')' => mark(CloseParen, 1),
        b'[' => mark(OpenBracket, 1),
        b']' => mark(CloseBracket, 1),
        b'{' => mark(OpenBrace, 1),
        b'}' => mark(CloseBrace, 1),
        b',' => mark(Comma, 1),
        b';' => mark(Semicolon, 1),
        b'?' => mark(Question, 1),
        b'~' => mark(Tilde, 1),
        b'"' | b'\'' => quoted(bytes, start),
        b'.' if at(1).is_ascii_digit() => (Number, number_end(bytes, start + 1), false),
        b'.' if at(1) == b'.' && at(2) == b'.' => mark(Ellipsis, 3),
        b'.' => mark(Dot, 1),
        b':' if at(1) == b'>' => digraph(CloseBracket, 2),
        b':' => mark(Colon, 1),
        b'#' if at(1) == b'#' => mark(HashHash, 2),
        b'#' => mark(Hash, 1),
        b'+' if at(1) == b'+' => mark(PlusPlus, 2),
        b'+' => or_assign(Plus, PlusEqual),
        b'-' if at(1) == b'-' => mark(MinusMinus, 2),
        b'-' if at(1) == b'>' => mark(Arrow, 2),
        b'-' => or_assign(Minus, MinusEqual),
        b'*' => or_assign(Star, StarEqual),
        b'/' if at(1) == b'/' => (Comment, line_comment_end(bytes, start), false),
        b'/' if at(1) == b'*' => match block_comment_end(bytes, start) {
            Some(end) => (Comment, end, false),
            None => (Comment, bytes.len(), true),
        },
        b'/' => or_assign(Slash, SlashEqual),
        b'%' if at(1) == b'>' => digraph(CloseBrace, 2),
        b'%' if at(1) == b':' && at(2) == b'%' && at(3) == b':' => digraph(HashHash, 4),
        b'%' if at(1) == b':' => digraph(Hash, 2),
        b'%' => or_assign(Percent, PercentEqual),
        b'&' if at(1) == b'&' => mark(AmpAmp, 2),
        b'&' => or_assign(Amp, AmpEqual),
        b'|' if at(1) == b'|' => mark(BarBar, 2),
        b'|' => or_assign(Bar, BarEqual),
        b'^' => or_assign(Caret, CaretEqual),
        b'!' => or_assign(Bang, BangEqual),
        b'=' => or_assign(Equal, EqualEqual),
        b'<' if at(1) == b'<' && at(2) == b'=' => mark(ShiftLeftEqual, 3),
        b'<' if at(1) == b'<' => mark(ShiftLeft, 2),
        b'<' if at(1) == b':' => digraph(OpenBracket, 2),
        b'<' if at(1) == b'%' => digraph(OpenBrace, 2),
        b'<' => or_assign(Less, LessEqual),
        b'>' if at(1) == b'>' && at(2) == b'=' => mark(ShiftRightEqual, 3),
        b'>' if at(1) == b'>' => mark(ShiftRight, 2),
        b'>' => or_assign(Greater, GreaterEqual),
        _ => match text[start..].chars().next() {
            Some(c) if c.is_alphabetic() => (Identifier, word_end(text, start), false),
            c => mark(Invalid, c.map_or(0, char::len_utf8)),
        },
    }
}

#[inline(always)]
fn word_end(text: &str, mut offset: usize) -> usize {
    let bytes = text.as_bytes();
    while let Some(&byte) = bytes.get(offset) {
        if IS_WORD_BYTE[usize::from(byte)] {
            offset += 1;
        } else if byte >= 0x80
            && let Some(c) = text[offset..].chars().next().filter(|c| c.is_alphanumeric())
        {
            offset += c.len_utf8();
        } else {
            break;
        }
    }
    offset
}

#[inline]
fn number_end(bytes: &[u8], mut offset: usize) -> usize {
    while let Some(&byte) = bytes.get(offset) {
        let is_exponent_sign =
            || matches!(byte, b'+' | b'-') && matches!(bytes[offset - 1] | 0x20, b'e' | b'p');
        if !(IS_WORD_BYTE[usize::from(byte)] || byte == b'.' || is_exponent_sign()) {
            break;
        }
        offset += 1;
    }
    offset
}

/// A string or character literal. One that is not closed is invalid, and takes the rest of its line.
pub(crate) fn quoted(bytes: &[u8], open: usize) -> (TokenKind, usize, bool) {
    let (mut offset, mut is_spliced, mut is_escaped) = (open + 1, false, false);
    while let Some(&byte) = bytes.get(offset).filter(|byte| !matches!(byte, b'\n' | b'\r')) {
        if let Some(end) = splice_end(bytes, offset) {
            (offset, is_spliced) = (end, true);
            continue;
        }
        offset += 1;
        if byte == bytes[open] && !is_escaped {
            return (
                if byte == b'"' { TokenKind::String } else { TokenKind::Character },
                offset,
                is_spliced,
            );
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    (TokenKind::Invalid, offset, is_spliced)
}

pub(crate) fn line_comment_end(bytes: &[u8], mut offset: usize) -> usize {
    while let Some(found) = memchr::memchr3(b'\n', b'\r', b'\\', &bytes[offset..]) {
        offset += found;
        if bytes[offset] != b'\\' {
            return offset;
        }
        offset = splice_end(bytes, offset).unwrap_or(offset + 1);
    }
    bytes.len()
}

pub(crate) fn block_comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    let first = start + 3;
    memchr::memchr_iter(b'/', bytes.get(first..)?)
        .map(|found| first + found + 1)
        .find(|&end| bytes[end - 2] == b'*')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<String> {
        lex(text).map(|token| token.text(text).into_owned()).collect()
    }

    #[test]
    fn takes_the_longest_token() {
        assert_eq!(
            texts("a+++b>>=1.e+3f...0x1p-2"),
            ["a", "++", "+", "b", ">>=", "1.e+3f...0x1p-2"]
        );
        assert_eq!(
            texts(r#"L'\'' "a\\" größe/*/ */x"#),
            [r"L'\''", r#""a\\""#, "größe", "/*/ */", "x"]
        );
    }

    #[test]
    fn joins_spliced_lines() {
        assert_eq!(
            texts("ab\\\ncd +\\ \r\n= \"x\\\ny\" e\\\n f"),
            ["abcd", "+=", "\"xy\"", "e", "f"]
        );
        assert_eq!(texts("// one \\\n two\nx"), ["// one \\\n two", "x"]);
    }

    #[test]
    fn an_open_quote_ends_with_its_line() {
        assert_eq!(texts("don't stop\nx"), ["don", "'t stop", "x"]);
    }
}
