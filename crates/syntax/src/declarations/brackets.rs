//! The tokens of a file's code, in all its branches, with their brackets paired.

use super::{Declared, Kind};
use crate::TokenKind;
use crate::lexer::{self, RawToken};

pub(super) struct Code {
    pub(super) tokens: Vec<RawToken>,
    /// For each token, the bracket that closes it, or else the token itself.
    pub(super) ends: Vec<u32>,
    pub(super) macros: Vec<Declared>,
}

/// Each branch of a conditional starts with the brackets that were open at the `#if`, so branches
/// that all open one brace open one in sum.
pub(super) fn pair(text: &str) -> Code {
    let mut code = Code { tokens: Vec::new(), ends: Vec::new(), macros: Vec::new() };
    // A stack as a linked list, which a conditional can remember in constant time.
    let mut openers: Vec<(usize, Option<usize>)> = Vec::new();
    let (mut top, mut conditionals) = (None::<usize>, Vec::new());
    let mut tokens = lexer::lex(text).filter(|it| it.kind != TokenKind::Comment).peekable();
    while let Some(token) = tokens.next() {
        let index = code.tokens.len();
        match token.kind {
            TokenKind::Hash if token.starts_line() => {
                let mut line = std::iter::from_fn(|| tokens.next_if(|token| !token.starts_line()));
                let (directive, name, last) = (line.next(), line.next(), line.last());
                match (directive.map_or("", |it| &text[it.range()]), name) {
                    ("if" | "ifdef" | "ifndef", _) => conditionals.push(top),
                    ("elif" | "elifdef" | "elifndef" | "else", _) => {
                        let outer = conditionals.last().copied().unwrap_or(top);
                        while let Some(open) = top.filter(|_| top > outer) {
                            code.ends[openers[open].0] = index as u32 - 1;
                            top = openers[open].1;
                        }
                        top = outer;
                    }
                    ("endif", _) => drop(conditionals.pop()),
                    ("define", Some(name)) if name.kind == TokenKind::Identifier => {
                        let range = token.range().start..last.unwrap_or(name).range().end;
                        code.macros.push(Declared::new(Kind::Macro, name.range(), range));
                    }
                    _ => {}
                }
                continue;
            }
            TokenKind::OpenBrace | TokenKind::OpenParen | TokenKind::OpenBracket => {
                openers.push((index, top));
                top = Some(openers.len() - 1);
            }
            TokenKind::CloseBrace | TokenKind::CloseParen | TokenKind::CloseBracket => {
                // A `}` also ends the parentheses that a half-typed statement left open.
                while let Some((open, outer)) = top.map(|it| openers[it]) {
                    let is_brace = code.tokens[open].kind == TokenKind::OpenBrace;
                    let is_pair = is_brace == (token.kind == TokenKind::CloseBrace);
                    if is_pair || !is_brace {
                        top = outer;
                    }
                    if is_pair {
                        code.ends[open] = index as u32;
                    }
                    if is_pair || is_brace {
                        break;
                    }
                }
            }
            _ => {}
        }
        code.tokens.push(token);
        code.ends.push(index as u32);
    }
    while let Some((open, outer)) = top.map(|it| openers[it]) {
        if code.tokens[open].kind == TokenKind::OpenBrace {
            code.ends[open] = code.tokens.len() as u32 - 1;
        }
        top = outer;
    }
    code
}
