//! Ordinary typing mistakes, made at random.

use std::ops::Range;

use fastrand::Rng;
use syntax::TokenKind;
use syntax::lexer::{self, RawToken};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Misspelling,
    DroppedMark,
    DroppedWord,
    DoubledToken,
    SwappedTokens,
    WrongMark,
    StrayCharacter,
    WrongType,
    WrongName,
    DroppedArgument,
    DroppedLine,
}

impl Kind {
    pub const ALL: [Kind; 11] = {
        use Kind::*;
        [
            Misspelling,
            DroppedMark,
            DroppedWord,
            DoubledToken,
            SwappedTokens,
            WrongMark,
            StrayCharacter,
            WrongType,
            WrongName,
            DroppedArgument,
            DroppedLine,
        ]
    };
}

#[derive(Clone, Debug)]
pub struct Mistake {
    pub kind: Kind,
    pub range: Range<usize>,
    pub replacement: String,
}

impl Mistake {
    pub fn apply(&self, text: &str) -> String {
        [&text[..self.range.start], &self.replacement, &text[self.range.end..]].concat()
    }
}

/// Each group holds what is easily typed for another of it.
const MARKS: &[&[&str]] = &[
    &[";", ",", ":", "."],
    &["(", "[", "{"],
    &[")", "]", "}"],
    &[".", "->"],
    &["=", "==", "+="],
    &["*", "&", "%"],
    &["<", "<<"],
];
const TYPES: &[&[&str]] = &[
    &[
        "float", "float2", "float4", "int", "int2", "int4", "uint", "uint4", "uchar4", "double",
        "void",
    ],
    &["u32", "u64", "u32x", "float"],
    &["global", "__global", "local", "constant", "private", "GLOBAL_AS", "const"],
    &["read_only", "write_only"],
    &["x", "y", "z", "w", "xy", "xyz", "s4"],
];

/// A mistake of a random kind at a random token of `text`, or `None` if no place for that kind turned up.
pub fn make(text: &str, rng: &mut Rng) -> Option<Mistake> {
    let tokens: Vec<RawToken> =
        lexer::lex(text).filter(|token| token.kind != TokenKind::Comment).collect();
    let kind = rng.choice(Kind::ALL).filter(|_| tokens.len() > 2)?;
    let (range, replacement) =
        (0..200).find_map(|_| make_at(kind, text, &tokens, rng.usize(1..tokens.len() - 1), rng))?;
    Some(Mistake { kind, range, replacement })
}

fn make_at(
    kind: Kind,
    text: &str,
    tokens: &[RawToken],
    index: usize,
    rng: &mut Rng,
) -> Option<(Range<usize>, String)> {
    let (token, next) = (tokens[index], tokens[index + 1]);
    let (range, written, is_word) =
        (token.range(), &text[token.range()], token.kind == TokenKind::Identifier);
    let mut confuse = |groups: &[&[&str]]| {
        let group = groups.iter().find(|group| group.contains(&written))?;
        rng.choice(*group)
            .filter(|&&other| other != written)
            .map(|&other| (range.clone(), other.to_owned()))
    };
    match kind {
        Kind::Misspelling if is_word => Some((range, misspell(written, rng))),
        Kind::DroppedMark if token.kind.punctuation().is_some() => Some((range, String::new())),
        Kind::DroppedWord if token.kind.punctuation().is_none() => Some((range, String::new())),
        Kind::DoubledToken => Some((range, format!("{written} {written}"))),
        Kind::SwappedTokens if !next.starts_line() => {
            Some((range.start..next.range().end, format!("{} {written}", &text[next.range()])))
        }
        Kind::WrongMark => confuse(MARKS),
        Kind::WrongType => confuse(TYPES),
        Kind::StrayCharacter => Some((
            range.end..range.end,
            char::from(rng.choice(*b";,.()[]{}'\"/\\*-=asf1")?).to_string(),
        )),
        Kind::WrongName if is_word => {
            let other = tokens[rng.usize(index.saturating_sub(60)..index)];
            (other.kind == TokenKind::Identifier && &text[other.range()] != written)
                .then(|| (range, text[other.range()].to_owned()))
        }
        Kind::DroppedArgument if token.kind == TokenKind::Comma => {
            let mut depth = 0;
            let end = tokens[index + 1..].iter().find(|token| {
                depth += i32::from(token.kind == TokenKind::OpenParen)
                    - i32::from(token.kind == TokenKind::CloseParen);
                depth < 0
                    || depth == 0 && matches!(token.kind, TokenKind::Comma | TokenKind::Semicolon)
            });
            Some((range.start..end?.start as usize, String::new()))
        }
        Kind::DroppedLine if token.starts_line() => {
            Some((range.start..syntax::trivia::line_end(text, range.start), String::new()))
        }
        _ => None,
    }
}

fn misspell(word: &str, rng: &mut Rng) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    let at = rng.usize(..letters.len());
    match rng.u8(..4) {
        0 if letters.len() > 1 => drop(letters.remove(at)),
        1 if at > 0 => letters.swap(at - 1, at),
        2 => letters[at] = rng.lowercase(),
        _ => letters.insert(at, letters[at]),
    }
    letters.into_iter().collect()
}
