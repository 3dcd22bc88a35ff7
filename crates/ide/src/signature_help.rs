//! The parameters of the call around the cursor.
//!
//! The call is found in the text, so it may be a macro's, or lack its end.

use std::ops::Range;

use sema::{Model, SymbolKind, SymbolRef};
use syntax::tree::{ExprId, ExprKind};
use syntax::{MacroId, TokenKind, trivia};

use crate::resolve::{self, Target};
use crate::text::{self, Line};
use crate::{Document, markdown, overloads};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    pub signatures: Vec<Signature>,
    pub active_signature: usize,
    /// The argument that the cursor is in.
    pub argument: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    /// Bytes of the label.
    pub parameters: Vec<Range<usize>>,
    /// Markdown.
    pub documentation: Option<String>,
}

impl Signature {
    /// The parameter that takes an argument.
    pub fn parameter_of(&self, argument: usize) -> usize {
        let last = self.parameters.last().filter(|it| self.label[(*it).clone()].ends_with("..."));
        if last.is_some() { argument.min(self.parameters.len() - 1) } else { argument }
    }
}

pub fn signature_help(document: &Document, offset: usize) -> Option<SignatureHelp> {
    let calls = open_calls(document.text(), document.clamp(offset))?;
    calls.into_iter().rev().take(16).find_map(|it| help_for(document, it.callee?, it.commas))
}

struct Bracket {
    /// Where the word before a `(` starts.
    callee: Option<usize>,
    commas: usize,
}

/// The brackets that the statement has open at `offset`, the innermost last.
fn open_calls(text: &str, offset: usize) -> Option<Vec<Bracket>> {
    let line = Line::at(text, offset)?;
    let start = if line.directive().is_some() { line.tokens().nth(2)?.range().end } else { 0 };
    let (mut open, mut word, mut is_in_directive) = (Vec::<Bracket>::new(), None, false);
    for token in text::tokens_in(text, start.min(offset)..offset) {
        if token.starts_line() {
            is_in_directive = token.kind == TokenKind::Hash && start == 0;
        }
        match token.kind {
            _ if is_in_directive => {}
            TokenKind::OpenParen => open.push(Bracket { callee: word, commas: 0 }),
            TokenKind::OpenBracket | TokenKind::OpenBrace => {
                open.push(Bracket { callee: None, commas: 0 })
            }
            TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace => {
                open.pop();
            }
            TokenKind::Semicolon => open.clear(),
            TokenKind::Comma => open.last_mut().into_iter().for_each(|it| it.commas += 1),
            _ => {}
        }
        word = (token.kind == TokenKind::Identifier).then_some(token.start as usize);
    }
    Some(open)
}

fn help_for(document: &Document, callee: usize, argument: usize) -> Option<SignatureHelp> {
    let (source, word) = (document.source(), resolve::word_at(document, callee)?);
    let (mut name, mut target) = (word.text, word.targets.into_iter().next());
    // `#define SQRT native_sqrt` is called as what it stands for.
    for _ in 0..8 {
        let Some(Target::Macro(id)) = target else { break };
        let (None, [alias]) = (source[id].parameters, &source[source[id].body]) else { break };
        name = source.text(*alias);
        target = (source.current_macro(alias.name).filter(|it| *it != id).map(Target::Macro))
            .or_else(|| resolve::symbol_named(document, alias.name, callee).map(Target::Symbol));
    }
    let (signatures, active_signature) = match target {
        Some(Target::Macro(id)) => (vec![of_macro(document, id)?], 0),
        Some(Target::Symbol(symbol)) if !symbol.symbol().is_built_in() => {
            let is_declaration = |it: &sema::Site| source.display(it.name_token) == word.span;
            if symbol.declarations().iter().any(is_declaration) {
                return None;
            }
            of_function(symbol, argument)?
        }
        _ => of_built_in(document, name, callee, argument)?,
    };
    Some(SignatureHelp { signatures, active_signature, argument })
}

fn of_macro(document: &Document, id: MacroId) -> Option<Signature> {
    let (source, definition) = (document.source(), &document.source()[id]);
    let mut names: Vec<String> = source[definition.parameters?]
        .iter()
        .map(|it| source.text(*it).replace("__VA_ARGS__", ""))
        .collect();
    names
        .last_mut()
        .filter(|_| definition.is_variadic)
        .into_iter()
        .for_each(|it| it.push_str("..."));
    let label = format!("#define {}({})", source.names().text(definition.name), names.join(", "));
    let comment =
        trivia::doc_comment(&source.file(definition.span.file).text, definition.span.range());
    Some(signature(label, "(", comment.map(|it| markdown::prose(&it))))
}

/// Every overload, and the position of the one to show.
fn of_function(called: SymbolRef<'_>, argument: usize) -> Option<(Vec<Signature>, usize)> {
    let (model, name) = (called.model, called.symbol().name);
    let is_overload = |it: &sema::Symbol| it.name == name && it.kind == SymbolKind::Function;
    let mut overloads: Vec<SymbolRef<'_>> = Vec::new();
    if is_overload(called.symbol()) {
        let all = model.symbols().filter(|(_, it)| is_overload(it));
        overloads.extend(all.map(|(id, _)| SymbolRef { model, id }));
    } else {
        model.signature(called.symbol().ty)?;
        overloads.push(called);
    }
    let describe = |overload: &SymbolRef<'_>| {
        let documentation = overload.doc_comment().map(|it| markdown::prose(&it));
        signature(model.declaration_text(overload.id), overload.name(), documentation)
    };
    let signatures: Vec<Signature> = overloads.iter().map(describe).collect();
    let has_room = |index: &usize| {
        let it = &signatures[*index];
        it.parameter_of(argument) < it.parameters.len().max(1)
    };
    let chosen = overloads.iter().position(|it| *it == called);
    let active =
        chosen.filter(has_room).or_else(|| (0..signatures.len()).find(has_room)).or(chosen)?;
    Some((signatures, active))
}

fn of_built_in(
    document: &Document,
    name: &str,
    callee: usize,
    argument: usize,
) -> Option<(Vec<Signature>, usize)> {
    let function = reference::function(name)?;
    let (model, arguments) = arguments_at(document, callee);
    let count = arguments.len().max(argument + usize::from(argument > 0));
    let best = overloads::best_signature(function, model, arguments, count);
    // The whole text would cover the code that is being typed.
    let documentation = markdown::escape(&reference::summary(name).unwrap_or_default());
    let mut all: Vec<_> = function.signatures().into_iter().enumerate().collect();
    if all.iter().any(|(_, it)| model.dialect().has(it.needs)) {
        all.retain(|(_, it)| model.dialect().has(it.needs));
    }
    let active = all.iter().position(|(index, _)| Some(*index) == best).unwrap_or(0);
    let describe = |(_, form): (usize, reference::Signature)| {
        let text = match form.gentype.as_str() {
            "" => documentation.clone(),
            types => format!("`gentype`: {types}.\n\n{documentation}"),
        };
        signature(form.label, name, Some(text))
    };
    Some((all.into_iter().map(describe).collect(), active))
}

fn arguments_at(document: &Document, callee: usize) -> (&Model, &[ExprId]) {
    let (model, exprs) = document.analysis.exprs_at(document.file, callee as u32);
    let arguments = exprs.into_iter().find_map(|expr| match model.tree()[expr].kind {
        ExprKind::Call { arguments, .. } => Some(&model.tree()[arguments]),
        _ => None,
    });
    (model, arguments.unwrap_or_default())
}

/// The parameters are those in the first parentheses from `name` on.
fn signature(label: String, name: &str, documentation: Option<String>) -> Signature {
    let tokens =
        text::tokens_in(&label, 0..label.len()).skip_while(|it| label[it.range()] != *name);
    let (mut parameters, mut depth, mut current) = (Vec::new(), 0, None::<Range<usize>>);
    for token in tokens.skip_while(|it| it.kind != TokenKind::OpenParen).skip(1) {
        if depth == 0 && matches!(token.kind, TokenKind::Comma | TokenKind::CloseParen) {
            parameters.extend(current.take().filter(|it| label[it.clone()] != *"void"));
            if token.kind == TokenKind::CloseParen {
                break;
            }
            continue;
        }
        depth += i32::from(matches!(token.kind, TokenKind::OpenParen | TokenKind::Less));
        depth -= i32::from(matches!(token.kind, TokenKind::CloseParen | TokenKind::Greater));
        current = Some(current.map_or(token.range().start, |it| it.start)..token.range().end);
    }
    Signature { label, parameters, documentation }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    /// `expected` is the active signature, with its active parameter in «».
    #[track_caller]
    fn check(fixture: &str, expected: &str) {
        let fixture = Fixture::new(fixture);
        let shown = signature_help(&fixture.document(), fixture.offset).map(|help| {
            let signature = &help.signatures[help.active_signature];
            let mut label = signature.label.clone();
            if let Some(range) = signature.parameters.get(signature.parameter_of(help.argument)) {
                label.insert(range.end, '»');
                label.insert(range.start, '«');
            }
            label
        });
        assert_eq!(shown.unwrap_or_default(), expected);
    }

    #[test]
    fn follows_the_cursor_through_an_unfinished_call() {
        let head = "void blur(global float *out, float2 at, int n);\nvoid f() {";
        check(&format!("{head} blur($0"), "void blur(«global float *out», float2 at, int n)");
        check(
            &format!("{head} blur(0, (float2)(1, $0"),
            "void blur(global float *out, «float2 at», int n)",
        );
        check(
            &format!("{head} blur(\",\", /* , */ min(1, 2),\n $0 }}"),
            "void blur(global float *out, float2 at, «int n»)",
        );
        check(&format!("{head} blur(0, 0, 0); $0 }}"), "");
        check("void blur(int a, $0", "");
    }

    #[test]
    fn shows_macros_and_what_they_stand_for() {
        check("#define LOG(level, ...) 0\nvoid f() { LOG(1, 2, $0", "#define LOG(level, «...»)");
        check(
            "#define ROOT rootn\nvoid f() { ROOT(1.0f, $0) }",
            "gentype rootn(gentype x, «intn y»)",
        );
        check("int g(int a);\n#define M(x) g($0", "int g(«int a»)");
    }

    #[test]
    fn chooses_the_overload_by_the_arguments_so_far() {
        check(
            "void f(read_only image3d_t image, sampler_t s) { read_imagef(image, s, $0); }",
            "float4 read_imagef(read_only image3d_t|image2d_array_t image, sampler_t sampler, «int4|float4 coord»)",
        );
        check(
            "#define O __attribute__((overloadable))\nO int g(int a); O int g(int a, int b);\nvoid f() { g(1, $0",
            "int g(int a, «int b»)",
        );
    }
}
