//! Joins the literals that the host program concatenates.

use std::ops::Range;

use crate::{
    Language,
    lexer::{Kind, Literal, Token},
};

/// The most tokens that an expression between two literals may have.
const MAX_OPERAND_TOKENS: usize = 64;

pub(crate) struct Joined<'a> {
    pub(crate) parts: Vec<Part<'a>>,
    /// From the first literal's content to the last one's.
    pub(crate) range: Range<usize>,
    /// The indices of its tokens.
    pub(crate) tokens: Range<usize>,
    pub(crate) is_marked: bool,
    /// A Python string that is a statement by itself: it describes, and is never compiled.
    pub(crate) is_docstring: bool,
    /// Whether it is made of the items of a list, which may be only part of the program.
    pub(crate) is_list: bool,
}

pub(crate) enum Part<'a> {
    Literal(&'a Literal),
    /// An expression of the host language.
    Placeholder(Range<usize>),
    /// Lines for the host's preprocessor.
    Control(Range<usize>),
    /// `std::endl`, or what separates the items of a list.
    Newline(Range<usize>),
}

pub(crate) fn strings<'a>(
    source: &'a str,
    tokens: &'a [Token],
    language: Language,
) -> impl Iterator<Item = Joined<'a>> {
    let joiner = Joiner { source, tokens, language };
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, literal) =
            (next..tokens.len()).find_map(|it| Some((it, tokens[it].literal()?)))?;
        let joined = joiner.join(first, literal);
        next = joined.tokens.end;
        Some(joined)
    })
}

struct Joiner<'a> {
    source: &'a str,
    tokens: &'a [Token],
    language: Language,
}

impl<'a> Joiner<'a> {
    fn join(&self, first: usize, literal: &'a Literal) -> Joined<'a> {
        let mut joined = Joined {
            parts: Vec::new(),
            range: literal.content.clone(),
            tokens: first..first,
            is_marked: literal.is_marked,
            is_docstring: false,
            is_list: false,
        };
        let is_concat = first.checked_sub(3).is_some_and(|it| self.text(it) == "concat");
        let mut balance = Balance::default();
        let mut index = first;
        while let Some(literal) = self.literal(index) {
            joined.parts.push(Part::Literal(literal));
            (joined.range.end, joined.tokens.end) = (literal.content.end, index + 1);
            balance.add(&self.source[literal.content.clone()]);
            index += 1;
            if self.is(index, b',') && self.literal(index + 1).is_some() {
                if !is_concat && !balance.is_inside_kernel() {
                    break;
                } else if !is_concat {
                    joined.is_list = true;
                    joined.parts.push(Part::Newline(self.tokens[index].range.clone()));
                }
                index += 1;
            } else if let Some((between, next)) = self.bridge(index) {
                joined.parts.extend(between);
                index = next;
            } else {
                break;
            }
        }
        let starts_statement = first == 0 || self.is(first - 1, b';');
        let ends_statement = self.tokens.get(joined.tokens.end).is_none_or(|it| it.is(b';'));
        joined.is_docstring =
            self.language == Language::Python && starts_statement && ends_statement;
        joined
    }

    /// What stands from `start` to a next literal of the same string, and that literal's index.
    fn bridge(&self, start: usize) -> Option<(Option<Part<'a>>, usize)> {
        let span = |end: usize| self.tokens[start].range.start..self.tokens[end - 1].range.end;
        if self.literal(start).is_some() {
            return Some((None, start));
        }
        let Some(operand) = self.after_operator(start) else {
            // Between C's literals there can only be macros and directives.
            let end = self.operand_end(start).filter(|_| self.language == Language::C)?;
            let between = &self.tokens[start..end];
            let is_macro = between.first()?.kind == Kind::Word
                && (between.len() == 1 || self.is(start + 1, b'(') && self.is(end - 1, b')'));
            self.literal(end)?;
            return match between.iter().all(|it| it.kind == Kind::Directive) {
                true => Some((Some(Part::Control(span(end))), end)),
                false => is_macro.then(|| (Some(Part::Placeholder(span(end))), end)),
            };
        };
        let (mut next, mut end) = (operand, operand);
        while self.literal(next).is_none() {
            end = self
                .operand_end(next)
                .filter(|it| *it > next && *it < start + MAX_OPERAND_TOKENS)?;
            next = self.after_operator(end)?;
        }
        if end == operand {
            return Some((None, next));
        }
        let range = self.tokens[operand].range.start..self.tokens[end - 1].range.end;
        let is_newline = matches!(
            &self.source[range.clone()],
            "std::endl" | "endl" | "'\\n'" | "System.lineSeparator()" | "os.linesep"
        );
        Some((Some(if is_newline { Part::Newline(range) } else { Part::Placeholder(range) }), next))
    }

    /// The index after a `+` or `<<` at `index`.
    fn after_operator(&self, index: usize) -> Option<usize> {
        match self.is(index, b'<') && self.is(index + 1, b'<') {
            true => Some(index + 2),
            false => self.is(index, b'+').then_some(index + 1),
        }
    }

    /// The first token from `start` on that is outside brackets and no part of an operand.
    fn operand_end(&self, start: usize) -> Option<usize> {
        let mut depth = 0;
        for (index, token) in self.tokens.iter().enumerate().skip(start).take(MAX_OPERAND_TOKENS) {
            match token.kind {
                Kind::Punctuation(b'(' | b'[') => depth += 1,
                Kind::Punctuation(b')' | b']') if depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                _ if self.after_operator(index).is_some() => return Some(index),
                Kind::Literal(_)
                | Kind::Punctuation(b')' | b']' | b'{' | b'}' | b',' | b';' | b'?') => {
                    return Some(index);
                }
                _ => {}
            }
        }
        None
    }

    fn is(&self, index: usize, punctuation: u8) -> bool {
        self.tokens.get(index).is_some_and(|it| it.is(punctuation))
    }

    fn literal(&self, index: usize) -> Option<&'a Literal> {
        self.tokens.get(index)?.literal()
    }

    fn text(&self, index: usize) -> &str {
        &self.source[self.tokens[index].range.clone()]
    }
}

/// Tells a list of a kernel's lines from a list of kernels, and from the arguments of a call.
#[derive(Default)]
struct Balance {
    has_kernel: bool,
    has_body: bool,
    depth: isize,
    is_one_line: bool,
}

impl Balance {
    fn add(&mut self, content: &str) {
        self.has_kernel |= content.contains("kernel ") && content.contains("void");
        self.has_body |= content.contains('{');
        self.depth += content.matches('{').count() as isize - content.matches('}').count() as isize;
        self.is_one_line = !content.contains('\n');
    }

    fn is_inside_kernel(&self) -> bool {
        self.has_kernel && self.is_one_line && (self.depth > 0 || !self.has_body)
    }
}
