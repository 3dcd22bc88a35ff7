//! Finds the preprocessing directives of a file, in every branch, without evaluating any.

use std::ops::Range;

use syntax::{TokenKind, lexer, trivia};

#[derive(Debug)]
pub(super) struct Scan {
    pub(super) directives: Vec<Directive>,
    /// The offset of a `/*` that is never closed.
    pub(super) open_comment: Option<usize>,
    /// Whether there is code before the first directive or after the last.
    has_code_outside: bool,
}

#[derive(Debug)]
pub(super) struct Directive {
    /// From the `#` to the end of the logical line.
    pub(super) range: Range<usize>,
    pub(super) name: String,
    /// What follows the name, without comments and line splices.
    pub(super) operand: String,
}

impl Scan {
    pub(super) fn new(text: &str) -> Scan {
        let is_open =
            |comment: &str| comment.strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/"));
        let last_comment = trivia::comments(text).last();
        let open_comment = last_comment.filter(|it| is_open(&text[it.clone()])).map(|it| it.start);
        let text = &text[..open_comment.unwrap_or(text.len())];
        let directives: Vec<Directive> =
            trivia::directives(text).map(|it| Directive::new(text, it.hash)).collect();
        let outside = match (directives.first(), directives.last()) {
            (Some(first), Some(last)) => [&text[..first.range.start], &text[last.range.end..]],
            _ => [text, ""],
        };
        let mut tokens = outside.into_iter().flat_map(lexer::lex);
        let has_code_outside = tokens.any(|it| it.kind != TokenKind::Comment);
        Scan { directives, open_comment, has_code_outside }
    }

    /// The macro of an include guard around the whole file.
    pub(super) fn guard(&self) -> Option<&str> {
        let [test, define, _, ..] = &self.directives[..] else { return None };
        let name = test.operand.as_str();
        let opens = test.name == "ifndef" && define.name == "define" && define.macro_name() == name;

        let mut depth = 0;
        let closes = self.directives.iter().position(|directive| {
            let role = directive.conditional();
            depth += i32::from(role == Some(Conditional::Open));
            depth -= i32::from(role == Some(Conditional::Close));
            depth == 0 || (depth == 1 && role == Some(Conditional::Else))
        });
        let closes_last = closes == Some(self.directives.len() - 1) && depth == 0;
        (opens && closes_last && !self.has_code_outside).then_some(name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conditional {
    Open,
    Else,
    Close,
}

impl Directive {
    fn new(text: &str, hash: usize) -> Directive {
        let range = hash..trivia::line_end(text, hash);
        let spliced = lexer::unspliced(&text[range.clone()]);
        let (mut line, mut done) = (String::new(), 0);
        for comment in trivia::comments(&spliced) {
            line.extend([&spliced[done..comment.start], " "]);
            done = comment.end;
        }
        line += &spliced[done..];
        let hash_end = lexer::lex(&line).next().map_or(0, |it| it.range().end);
        let (name, operand) = split_word(line[hash_end..].trim());
        Directive { range, name: name.to_owned(), operand: operand.trim_start().to_owned() }
    }

    pub(super) fn conditional(&self) -> Option<Conditional> {
        match self.name.as_str() {
            "if" | "ifdef" | "ifndef" => Some(Conditional::Open),
            "else" | "elif" | "elifdef" | "elifndef" => Some(Conditional::Else),
            "endif" => Some(Conditional::Close),
            _ => None,
        }
    }

    pub(super) fn macro_name(&self) -> &str {
        split_word(&self.operand).0
    }

    pub(super) fn is_pragma_once(&self) -> bool {
        self.name == "pragma" && self.operand == "once"
    }

    /// `#line 12` or its short form `# 12`.
    pub(super) fn sets_line(&self) -> bool {
        self.name == "line" || self.name.starts_with(|it: char| it.is_ascii_digit())
    }
}

/// The identifier or number that the text begins with, and the rest.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    let is_part = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    text.split_at(text.find(|it| !is_part(it)).unwrap_or(text.len()))
}

/// The offsets at which `word` stands as a whole word, outside comments and literals.
pub(super) fn find_word(text: &str, word: &str) -> Vec<usize> {
    let words = lexer::lex(text).filter(|it| it.kind == TokenKind::Identifier);
    words.filter(|it| it.text(text) == word).map(|it| it.range().start).collect()
}
