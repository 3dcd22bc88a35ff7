//! Takes the preprocessor's directives out of C and C++, so that tree-sitter sees plain code at the same offsets.
//!
//! We do not know which macros the build defines. So a conditional whose branches are whole statements keeps all of
//! them. Any other, such as one among a call's arguments, keeps the branch for undefined macros.

use std::ops::Range;

use host::{
    Language,
    lexer::{self, Escapes, Kind, Token},
};

use crate::{ast::Name, parse::identifiers};

#[derive(Default)]
pub(in crate::parse) struct Directives {
    /// The source, with spaces for all that the parser should not see.
    pub(in crate::parse) code: String,
    pub(in crate::parse) includes: Vec<String>,
    /// Each `#define`, and the offset at which its replacement starts.
    pub(super) macros: Vec<(Range<usize>, usize)>,
    /// The conditionals that kept all their branches, in the order of their `#if`s.
    pub(super) conditionals: Vec<Vec<Branch>>,
    /// Where the paths of included kernel files start. Each is left in the code as a string.
    pub(super) included_kernels: Vec<usize>,
    /// Where the first `#pragma pack` is.
    pub(super) first_packing: Option<usize>,
}

pub(super) struct Branch {
    pub(super) range: Range<usize>,
    /// The macros that its condition needs. Empty if it holds when none is defined.
    pub(super) needs: Vec<Name>,
    /// For `#if 0` and `#if 1`.
    constant: Option<bool>,
    /// Whether its brackets balance, and it begins and ends between statements.
    is_whole: bool,
    depth: isize,
}

impl Directives {
    pub(in crate::parse) fn new(source: &str) -> Directives {
        let tokens = lexer::tokens(source, Language::C);
        let mut scan = Scan {
            source,
            code: source.as_bytes().to_vec(),
            found: Directives::default(),
            open: Vec::new(),
            depth: 0,
            is_between_statements: true,
            statement_start: None,
        };
        scan.run(&tokens);
        let Scan { code, mut found, .. } = scan;
        // The grammar lacks an explicit call of this operator, with which wrappers give their handles.
        let code = String::from_utf8_lossy(&code).replace("->operator()", "->get       ");
        found.conditionals.sort_by_key(|it| it[0].range.start);
        Directives { code, ..found }
    }
}

struct Scan<'a> {
    source: &'a str,
    code: Vec<u8>,
    found: Directives,
    open: Vec<Vec<Branch>>,
    depth: isize,
    is_between_statements: bool,
    /// The index of the first token of the current statement.
    statement_start: Option<usize>,
}

impl Scan<'_> {
    fn run(&mut self, tokens: &[Token]) {
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            match &token.kind {
                Kind::Directive => self.directive(token.range.clone()),
                Kind::Punctuation(b';') if self.source[token.range.clone()].starts_with('#') => {
                    let end = tokens[index + 1..].iter().position(|it| it.range.is_empty());
                    index = end.map_or(tokens.len(), |it| index + 1 + it);
                    let end = tokens.get(index).map_or(self.source.len(), |it| it.range.start);
                    self.found.macros.push((token.range.start..end, token.range.end));
                    self.blank(token.range.start..end);
                }
                _ => self.code_token(tokens, index),
            }
            index += 1;
        }
    }

    fn code_token(&mut self, tokens: &[Token], index: usize) {
        let token = &tokens[index];
        match &token.kind {
            Kind::Punctuation(b'{' | b'(') => self.depth += 1,
            Kind::Punctuation(b'}' | b')') => self.depth -= 1,
            // `extern "C" int a;` is then an ordinary declaration.
            Kind::Literal(_)
                if self.source[..token.range.end].ends_with("extern \"C\"")
                    && tokens
                        .get(index + 1)
                        .is_some_and(|it| it.kind != Kind::Directive && !it.is(b'{')) =>
            {
                self.code[token.range.clone()].fill(b' ');
            }
            // A kernel in `STRINGIFY(...)` is no C++.
            Kind::Literal(literal)
                if literal.escapes == Escapes::Stringified
                    && self.source[literal.content.clone()].contains([';', '{']) =>
            {
                self.code[token.range.clone()].fill(b' ');
                self.code[literal.content.start - 1] = b'"';
                self.code[token.range.end - 1] = b'"';
            }
            _ => {}
        }
        if let Some(gap) = macro_among_strings(self.source, tokens, index) {
            self.code[gap] = b'+';
        }
        if let Some(gap) = self
            .statement_start
            .and_then(|start| missing_semicolon(self.source, &tokens[start..], index - start))
        {
            self.code[gap] = b';';
            self.is_between_statements = true;
        }
        if self.is_between_statements {
            self.statement_start = Some(index);
        }
        let starts_branch = self.open.last_mut().and_then(|it| it.last_mut());
        if let Some(branch) =
            starts_branch.filter(|_| index > 0 && tokens[index - 1].kind == Kind::Directive)
        {
            branch.is_whole &= &self.source[token.range.clone()] != "else";
        }
        self.is_between_statements =
            matches!(token.kind, Kind::Punctuation(b';' | b'{' | b'}' | b':'));
    }

    fn directive(&mut self, range: Range<usize>) {
        let line = self.source[range.start + 1..range.end].trim_start();
        let (word, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_lowercase).count());
        self.blank(range.clone());
        match word {
            "if" | "ifdef" | "ifndef" => {
                let branch = self.branch(word, rest, range.end);
                self.open.push(vec![branch]);
            }
            "elif" | "else" | "endif" => {
                let Some(mut branches) = self.open.pop() else { return };
                let last = branches.last_mut().expect("a conditional has a branch");
                last.range.end = range.start;
                last.is_whole &= self.is_between_statements && last.depth == self.depth;
                if word == "endif" {
                    return self.close(branches);
                }
                self.depth = last.depth;
                branches.push(self.branch(word, rest, range.end));
                self.open.push(branches);
            }
            "include" => {
                let Some(path) = rest.split(['"', '<', '>']).nth(1) else { return };
                if project::is_opencl_path(path.as_ref()) && rest.contains('"') {
                    let quote = range.end - rest.len() + rest.find('"').unwrap_or_default();
                    let quoted = quote..(quote + path.len() + 2).min(range.end);
                    self.code[quoted.clone()].copy_from_slice(self.source[quoted].as_bytes());
                    self.found.included_kernels.push(quote);
                } else {
                    self.found.includes.push(path.replace('\\', "/"));
                }
            }
            "pragma" if rest.trim_start().starts_with("pack") => {
                self.found.first_packing.get_or_insert(range.start);
            }
            _ => {}
        }
    }

    fn branch(&self, word: &str, condition: &str, start: usize) -> Branch {
        let condition = condition.split("//").next().unwrap_or_default();
        let condition = condition.split("/*").next().unwrap_or_default().trim();
        let is_negative = word == "ifndef" || condition.starts_with('!');
        let names = identifiers(condition).filter(|it| *it != "defined" && !is_negative);
        Branch {
            range: start..start,
            needs: names.map(Name::from).collect(),
            constant: condition.parse::<u32>().ok().map(|it| it != 0),
            is_whole: self.is_between_statements,
            depth: self.depth,
        }
    }

    fn close(&mut self, mut branches: Vec<Branch>) {
        for branch in branches.extract_if(.., |it| it.constant == Some(false)).collect::<Vec<_>>() {
            self.drop_branch(&branch);
        }
        let is_decided = branches.first().is_none_or(|it| it.constant == Some(true));
        if !is_decided && branches.iter().all(|it| it.is_whole) {
            return self.found.conditionals.push(branches);
        }
        // A lone branch may be half of `extern "C" { ... }`, or more of a format string, whose arguments are kept too. One
        // that only adds options is left out.
        let code = branches.first().map_or(&[][..], |it| self.code[it.range.clone()].trim_ascii());
        let is_lone = branches.len() == 1 && (!code.starts_with(b"\"") || code.contains(&b'%'));
        let kept = branches.iter().position(|it| it.needs.is_empty() || is_lone);
        for (index, branch) in branches.iter().enumerate() {
            if Some(index) != kept.or((branches.len() > 1).then_some(0)) {
                self.drop_branch(branch);
            }
        }
    }

    fn drop_branch(&mut self, branch: &Branch) {
        self.blank(branch.range.clone());
        if branch.constant == Some(false) {
            self.found.macros.retain(|(range, _)| !branch.range.contains(&range.start));
        }
    }

    fn blank(&mut self, range: Range<usize>) {
        self.code[range].iter_mut().filter(|it| **it != b'\n').for_each(|it| *it = b' ');
    }
}

/// A macro that is a statement may bring its own semicolon, as in `END_TIMER(t)`. Returns the offset of the line break
/// that can become one, if the statement's token at `index` begins the next.
fn missing_semicolon(source: &str, statement: &[Token], index: usize) -> Option<usize> {
    let (name, last, next) = (&statement[0], &statement[index.checked_sub(1)?], &statement[index]);
    let is_macro =
        name.kind == Kind::Word && !source[name.range.clone()].contains(char::is_lowercase);
    let is_call = is_macro && index > 2 && statement[1].is(b'(') && last.is(b')');
    let count = |bracket| statement[..index].iter().filter(|it| it.is(bracket)).count();
    let line_break = source[last.range.end..next.range.start]
        .rfind('\n')
        .filter(|_| is_call && (next.kind == Kind::Word || next.is(b'}')))?;
    // After a `//` comment, only the start of the next line is code.
    let gap = last.range.end
        + line_break
        + usize::from(source[last.range.end..next.range.start].contains("//"));
    Some(gap).filter(|it| *it < next.range.start && count(b'(') == count(b')'))
}

/// The grammar lacks `"-DN=" STR(N) " -w"`, but has the same with `+`. Returns the offset of a space that can become one
/// in front of the token.
fn macro_among_strings(source: &str, tokens: &[Token], index: usize) -> Option<usize> {
    let is_string =
        |token: &Token| token.literal().is_some_and(|it| it.escapes != Escapes::Stringified);
    let is_stringified = |token: &Token| token.literal().is_some() && !is_string(token);
    let (before, token) = (&tokens[index.checked_sub(1)?], &tokens[index]);
    let starts_call = is_stringified(token)
        || token.kind == Kind::Word && tokens.get(index + 1).is_some_and(|it| it.is(b'('));
    let ends_call = is_stringified(before)
        || index >= 4
            && before.is(b')')
            && tokens[index - 3].is(b'(')
            && tokens[index - 4].kind == Kind::Word
            && !source[tokens[index - 4].range.clone()].contains(char::is_lowercase);
    let gap =
        token.range.start.checked_sub(1).filter(|it| b" \t".contains(&source.as_bytes()[*it]));
    gap.filter(|_| is_string(before) && starts_call || ends_call && is_string(token))
}
