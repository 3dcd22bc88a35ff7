//! Finds a file's declarations by their shape alone, with no preprocessor and no types.
//!
//! This serves where the parser has nothing to say or is too slow to ask: C++ for OpenCL, inactive branches, and the
//! files of a whole workspace.

mod brackets;
mod kind;
#[cfg(test)]
mod tests;
mod walk;

use std::ops::Range;

pub use self::kind::Kind;
use crate::TokenKind::*;

/// Deeper scopes are not looked into.
const NESTING: usize = 64;

/// Words whose parentheses hold neither parameters nor a declarator.
const DECORATIONS: [&str; 8] = [
    "__attribute__",
    "__attribute",
    "alignas",
    "_Alignas",
    "decltype",
    "noexcept",
    "typeof",
    "__typeof__",
];

/// Words that start something other than a declaration.
const STATEMENTS: [&str; 15] = [
    "return",
    "goto",
    "case",
    "else",
    "do",
    "if",
    "for",
    "while",
    "switch",
    "sizeof",
    "delete",
    "friend",
    "namespace",
    "static_assert",
    "_Static_assert",
];

#[derive(Clone, Debug)]
pub struct Declared {
    pub kind: Kind,
    pub name: Range<usize>,
    /// The whole declaration.
    pub range: Range<usize>,
    /// The declaration up to its body or its initializer.
    pub head: Range<usize>,
    /// The index of the namespace, record or enumeration that holds it.
    pub parent: Option<usize>,
    /// For a local or a parameter, where it can be used.
    pub scope: Option<Range<usize>>,
    /// False for a prototype.
    pub is_definition: bool,
}

impl Declared {
    fn new(kind: Kind, name: Range<usize>, range: Range<usize>) -> Declared {
        let head = range.clone();
        Declared { kind, name, range, head, parent: None, scope: None, is_definition: true }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locals {
    Skip,
    Include,
}

/// Parents come before their children, and macros last.
pub fn declarations(text: &str, locals: Locals) -> Vec<Declared> {
    let code = brackets::pair(text);
    let mut scanner = Scanner { text, code: &code, locals, found: Vec::new() };
    let file = Scope { level: Level::File, parent: None, end: text.len(), depth: 0 };
    scanner.statements(0..code.tokens.len(), file);
    let mut found = scanner.found;
    found.extend(code.macros);
    found
}

struct Scanner<'a> {
    text: &'a str,
    code: &'a brackets::Code,
    locals: Locals,
    found: Vec<Declared>,
}

#[derive(Clone, Copy)]
struct Scope {
    level: Level,
    parent: Option<usize>,
    /// The offset at which it ends.
    end: usize,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    File,
    Record,
    Parameters,
    Block,
}

/// Ranges are of token indices here.
impl Scanner<'_> {
    fn statements(&mut self, tokens: Range<usize>, scope: Scope) {
        let mut start = tokens.start;
        while start < tokens.end && scope.depth < NESTING {
            start = self.statement(start..tokens.end, scope).max(start + 1);
        }
    }

    /// Reads the first statement or declaration, and returns where the next starts.
    fn statement(&mut self, tokens: Range<usize>, scope: Scope) -> usize {
        let start = tokens.start;
        let is_label = self.kind(start + 1) == Colon && self.kind(start + 2) != Colon;
        if self.kind(start) == Identifier && is_label {
            return start + 2;
        } else if scope.level != Level::Block && self.is_lone_call(start) {
            return self.after(start + 1);
        }
        let (mut at, mut record_end, mut has_initializer) = (start, None, false);
        let mut first = start;
        while at < tokens.end && !matches!(self.kind(at), Semicolon | CloseBrace) {
            if self.word(at) == "template" && self.kind(at + 1) == Less {
                first = self.template_parameters(at + 1..tokens.end, scope);
                at = first;
                continue;
            }
            if scope.level == Level::Block {
                self.lambda(at, scope);
            }
            has_initializer |=
                self.kind(at) == Equal && self.word(at.wrapping_sub(1)) != "operator";
            if self.kind(at) == OpenBrace && !has_initializer {
                if self.record(start, first..at, scope) {
                    record_end = Some(self.after(at));
                } else if self.body(start, first..at, scope) {
                    return self.after(at);
                }
            }
            at = self.after(at);
        }
        let end = at.min(tokens.end);
        self.declarators(start, record_end.unwrap_or(first)..end, record_end.is_some(), scope);
        end + 1
    }

    /// `[captures](parameters) { body }`, if one starts here.
    fn lambda(&mut self, at: usize, scope: Scope) {
        let parameters = self.after(at);
        let body = self.after(parameters);
        if [at, parameters, body].map(|it| self.kind(it)) == [OpenBracket, OpenParen, OpenBrace] {
            let inner = Scope {
                end: self.span(body..self.after(body)).end,
                depth: scope.depth + 1,
                ..scope
            };
            self.parameters(self.inside(parameters), Scope { level: Level::Parameters, ..inner });
            self.statements(self.inside(body), inner);
        }
    }

    /// Whether this is a macro's call that needs no `;`, with a declaration on the next line.
    fn is_lone_call(&self, at: usize) -> bool {
        let next = self.code.tokens.get(self.after(at + 1));
        self.kind(at + 1) == OpenParen
            && !DECORATIONS.contains(&self.word(at))
            && next.is_some_and(|it| it.kind == Identifier && it.starts_line())
    }

    /// `<typename T, int N>`. Returns what follows.
    fn template_parameters(&mut self, tokens: Range<usize>, scope: Scope) -> usize {
        let end = self.after_angles(tokens.clone()).unwrap_or(tokens.start + 1);
        let mut rest = self.level(end..tokens.end);
        let last = rest.find(|it| matches!(self.kind(*it), Semicolon | OpenBrace));
        let visible_to = last.map_or(scope.end, |it| self.span(it..self.after(it)).end);
        drop(rest);
        let first = self.found.len();
        let scope = Scope { level: Level::Parameters, end: visible_to, ..scope };
        self.parameters(tokens.start + 1..end - 1, scope);
        for parameter in &mut self.found[first..] {
            let head = &self.text[parameter.head.clone()];
            if head.starts_with("typename") || head.starts_with("class") {
                parameter.kind = Kind::Typedef;
            }
        }
        end
    }

    /// Whether `head` and the braces after it define a struct, class, union or enumeration.
    fn record(&mut self, start: usize, head: Range<usize>, scope: Scope) -> bool {
        let kind_of = |at: usize| match self.word(at) {
            "struct" | "class" => Some((at, Kind::Struct)),
            "union" => Some((at, Kind::Union)),
            "enum" => Some((at, Kind::Enum)),
            _ => None,
        };
        let Some((keyword, kind)) = self.level(head.clone()).find_map(kind_of) else {
            return false;
        };
        if self.function_name(keyword..head.end).is_some() {
            return false;
        }
        let is_name = |at: &usize| {
            self.kind(*at) == Identifier && !matches!(self.word(*at), "class" | "struct" | "final")
        };
        let before_bases =
            self.level(keyword + 1..head.end).take_while(|it| self.kind(*it) != Colon);
        let (open, after) = (head.end, self.after(head.end));
        let name = before_bases.filter(is_name).last();
        let alias = Some(after).filter(|it| self.word(start) == "typedef" && is_name(it));
        let mut parent = scope.parent;
        if let Some(name) = name.or(alias) {
            parent = Some(self.found.len());
            self.declare(kind, name, start..after.max(name + 1), open, scope);
        }
        let inner = Scope { parent, depth: scope.depth + 1, ..scope };
        if kind == Kind::Enum {
            for part in self.split(self.inside(open)) {
                self.declare(Kind::Enumerator, part.start, part.clone(), part.end, inner);
            }
        } else {
            self.statements(self.inside(open), Scope { level: Level::Record, ..inner });
        }
        true
    }

    /// Whether the braces after `head` are a function's, a namespace's or a statement's, and so end it.
    fn body(&mut self, start: usize, head: Range<usize>, scope: Scope) -> bool {
        let (open, after) = (head.end, self.after(head.end));
        let end = self.span(open..after).end;
        let mut inner = Scope { end, depth: scope.depth + 1, ..scope };
        if scope.level == Level::Block {
            if self.is_declarator(head.clone(), false) && self.kind(open - 1) == Identifier {
                return false;
            }
            self.loop_variables(head, inner);
        } else if self.level(head.clone()).any(|it| self.word(it) == "namespace") {
            if self.word(open - 1) != "namespace" {
                inner.parent = Some(self.found.len());
                self.declare(Kind::Namespace, open - 1, start..after, open, scope);
            }
        } else if let Some(name) = self.function_name(head.clone()) {
            self.function(name, start..after, Some(open), scope);
            if self.locals == Locals::Skip {
                return true;
            }
            inner = Scope { level: Level::Block, parent: None, ..inner };
        } else if self.kind(open.wrapping_sub(1)) == Identifier {
            return false;
        }
        self.statements(self.inside(open), inner);
        true
    }

    fn loop_variables(&mut self, head: Range<usize>, scope: Scope) {
        let loops: Vec<usize> = self.level(head).filter(|it| self.word(*it) == "for").collect();
        for keyword in loops {
            let clauses = self.inside(keyword + 1);
            let end = self.level(clauses.clone()).find(|it| self.kind(*it) == Semicolon);
            self.declarators(
                clauses.start,
                clauses.start..end.unwrap_or(clauses.end),
                false,
                scope,
            );
        }
    }

    fn function(&mut self, name: usize, whole: Range<usize>, body: Option<usize>, scope: Scope) {
        let is_kernel =
            (whole.start..name).any(|it| matches!(self.word(it), "kernel" | "__kernel"));
        let kind = match scope.level {
            _ if is_kernel => Kind::Kernel,
            Level::Record => Kind::Method,
            _ if self.kind(name.wrapping_sub(1)) == Colon => Kind::Method,
            _ => Kind::Function,
        };
        let mut open = name + 1;
        if self.word(name) == "operator" {
            open = (name + 2..whole.end).find(|it| self.kind(*it) == OpenParen).unwrap_or(open);
        }
        let (end, full_name) = (self.span(whole.clone()).end, self.span(name..open));
        if let Some(declared) =
            self.declare(kind, name, whole.clone(), body.unwrap_or(whole.end), scope)
        {
            (declared.name, declared.is_definition) = (full_name, body.is_some());
        }
        self.parameters(
            self.inside(open),
            Scope { level: Level::Parameters, parent: None, end, ..scope },
        );
    }

    fn parameters(&mut self, tokens: Range<usize>, scope: Scope) {
        if self.locals == Locals::Include {
            for part in self.split(tokens) {
                self.declarators(part.start, part, false, scope);
            }
        }
    }

    /// The name before the parameters. A macro's call may stand before or after the two.
    fn function_name(&self, head: Range<usize>) -> Option<usize> {
        let mut best = None;
        for at in self.level(head.clone()) {
            let before = if at > head.start { self.kind(at - 1) } else { End };
            if self.word(at) == "operator" {
                return Some(at);
            } else if self.kind(at) == Equal || best.is_some() && self.is_lone_colon(at) {
                break;
            } else if self.kind(at) == Identifier && self.kind(at + 1) == OpenParen {
                let follows_type = matches!(before, Identifier | Star | Amp | Greater | Colon);
                best = if follows_type || best.is_none() { Some(at) } else { best };
            }
        }
        best
    }

    /// `tokens` starts with the type, unless `has_type` says that it has gone before.
    fn declarators(&mut self, start: usize, tokens: Range<usize>, has_type: bool, scope: Scope) {
        if STATEMENTS.contains(&self.word(tokens.start)) {
            return self.loop_variables(tokens, scope);
        }
        let is_using = self.word(tokens.start) == "using";
        let is_typedef = is_using || self.word(start) == "typedef";
        for (index, part) in self.split(tokens.clone()).into_iter().enumerate() {
            let has_type = has_type || index > 0;
            if !is_typedef
                && matches!(scope.level, Level::File | Level::Record)
                && let Some(name) = self.function_name(part.clone())
            {
                // Without a type, it is a constructor or a macro's call.
                if has_type || name > part.start {
                    self.function(name, start..part.end, None, scope);
                }
                continue;
            }
            let end = self.declarator_end(part.clone());
            if !self.is_declarator(part.start..end, has_type) || is_using && self.kind(end) != Equal
            {
                return;
            }
            let kind = match scope.level {
                _ if is_typedef => Kind::Typedef,
                Level::Record => Kind::Field,
                Level::Parameters => Kind::Parameter,
                Level::File | Level::Block => Kind::Variable,
            };
            let Some(name) = self.level(part.start..end).last() else { return };
            let head_end = self.level(part.clone()).find(|it| self.kind(*it) == Equal && !is_using);
            // A struct without a tag has taken its typedef's name.
            let at = self.span(name..name + 1);
            if !(has_type && is_typedef && self.found.iter().rev().any(|it| it.name == at)) {
                self.declare(kind, name, start..part.end, head_end.unwrap_or(part.end), scope);
            }
        }
    }

    fn declarator_end(&self, part: Range<usize>) -> usize {
        let ends = |at: &usize| {
            matches!(self.kind(*at), Equal | OpenBracket | OpenParen | OpenBrace)
                || self.is_lone_colon(*at)
        };
        self.level(part.clone()).find(ends).unwrap_or(part.end)
    }

    /// Whether the tokens are a type and then a name.
    fn is_declarator(&self, tokens: Range<usize>, has_type: bool) -> bool {
        let (mut last, mut before) = (None, None);
        for at in self.level(tokens.clone()) {
            if !matches!(self.kind(at), Identifier | Star | Amp | AmpAmp | Colon) {
                return false;
            }
            before = last.replace(at);
        }
        let is_name = |at: usize| {
            self.kind(at) == Identifier && crate::KEYWORDS.iter().all(|it| it.0 != self.word(at))
        };
        let ends_type = |at: usize| {
            self.kind(at) != Colon && !matches!(self.word(at), "struct" | "union" | "enum")
        };
        let starts_type =
            self.kind(tokens.start) == Identifier && !STATEMENTS.contains(&self.word(tokens.start));
        (has_type || starts_type && before.is_some_and(ends_type)) && last.is_some_and(is_name)
    }

    fn declare(
        &mut self,
        kind: Kind,
        name: usize,
        whole: Range<usize>,
        head_end: usize,
        scope: Scope,
    ) -> Option<&mut Declared> {
        let range = self.span(whole.clone());
        let is_local = matches!(scope.level, Level::Block | Level::Parameters);
        self.found.push(Declared {
            head: self.span(whole.start..head_end.max(name + 1)),
            parent: scope.parent,
            scope: is_local.then_some(range.start..scope.end),
            ..Declared::new(kind, self.span(name..name + 1), range)
        });
        self.found.last_mut()
    }
}
