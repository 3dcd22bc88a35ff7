//! What the name under the cursor is: its declaration, value, size and comment.

mod layout;
mod macros;
#[cfg(test)]
mod tests;

use sema::{AddressSpace, Model, SymbolKind, SymbolRef, Type, TypeKind, Value};
use syntax::Span;
use syntax::tree::ExprKind;

use crate::markdown::{self, code_block};
use crate::resolve::{self, Resolved, Target};
use crate::{Document, Kind, links, text};

/// A longer signature has a line for each parameter.
const LINE_BYTES: usize = 90;
/// A name in a macro's body may resolve to a different symbol at each expansion.
const MAX_TARGETS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

pub fn hover(document: &Document, offset: usize) -> Option<Hover> {
    let word = resolve::word_at(document, offset);
    let of_word =
        word.and_then(|it| Some(Hover { span: it.span, markdown: describe(document, &it)? }));
    of_word.or_else(|| {
        let link = links::link_at(document, offset)?;
        let path = document.source().file(link.target).path.to_string_lossy();
        Some(Hover { span: link.span, markdown: markdown::escape(&path) })
    })
}

fn describe(document: &Document, word: &Resolved<'_>) -> Option<String> {
    let mut texts: Vec<String> = Vec::new();
    for target in word.targets.iter().take(MAX_TARGETS) {
        let text = match target {
            Target::Symbol(symbol) if symbol.symbol().is_built_in() => {
                reference::markdown(word.text)
            }
            Target::Symbol(symbol) => Some(of_symbol(*symbol)),
            Target::Macro(id) => Some(macros::describe(document, *id, word.span)),
            Target::MacroParameter { .. } => None,
        };
        texts.extend(text.filter(|it| !texts.contains(it)));
    }
    if !word.targets.is_empty() {
        return (!texts.is_empty()).then(|| texts.join("\n\n---\n\n"));
    }
    let is_member = text::follows_accessor(document.text(), word.span.start as usize);
    of_expression(document, word).or_else(|| reference::markdown(word.text).filter(|_| !is_member))
}

fn of_symbol(named: SymbolRef<'_>) -> String {
    let (model, symbol) = (named.model, named.symbol());
    let mut code = wrapped(model.declaration_text(named.id), Kind::from(symbol));
    if let Some(value) = symbol.value {
        code += &format!(" = {}", value_text(model, symbol.ty, value));
    }
    let mut paragraphs = vec![code_block(&code)];
    let facts: Vec<String> = [role(named), underlying_type(named), layout::summary(named)]
        .into_iter()
        .flatten()
        .collect();
    paragraphs.extend((!facts.is_empty()).then(|| facts.join(" ")));
    paragraphs.extend(named.doc_comment().map(|it| markdown::prose(&it)));
    paragraphs.extend(layout::table(named));
    paragraphs.join("\n\n")
}

fn wrapped(declaration: String, kind: Kind) -> String {
    let parts =
        declaration.split_once('(').and_then(|(head, rest)| Some((head, rest.strip_suffix(')')?)));
    match parts {
        Some((head, list))
            if kind.is_callable()
                && declaration.len() > LINE_BYTES
                && !list.contains(['(', '<']) =>
        {
            format!("{head}(\n    {})", list.replace(", ", ",\n    "))
        }
        _ => declaration,
    }
}

/// The symbol's container and address space, as a sentence.
fn role(named: SymbolRef<'_>) -> Option<String> {
    let (model, symbol) = (named.model, named.symbol());
    let owner = symbol.container.map(|it| model.name(it)).filter(|it| !it.is_empty());
    let space = |ty: Type| ty.address_space().map(AddressSpace::name);
    let place = match (model.kind(symbol.ty), space(symbol.ty)) {
        (TypeKind::Pointer(pointee), _) => {
            space(pointee).map(|it| format!("pointing to `{it}` memory"))
        }
        (TypeKind::Unknown | TypeKind::Image(_) | TypeKind::Pipe(_) | TypeKind::Opaque(_), _) => {
            None
        }
        (_, own) => own.map(|it| format!("in `{it}` memory")),
    };
    Some(match (symbol.kind, owner, place) {
        (SymbolKind::Parameter, Some(owner), Some(place)) => {
            format!("Parameter of `{owner}`, {place}.")
        }
        (SymbolKind::Parameter, Some(owner), None) => format!("Parameter of `{owner}`."),
        (SymbolKind::Variable, _, Some(place)) => format!("Variable {place}."),
        (SymbolKind::Field, Some(owner), _) => format!("Field of `{owner}`."),
        (SymbolKind::Enumerator, Some(owner), _) => format!("Enumerator of `{owner}`."),
        _ => return None,
    })
}

/// What a typedef of a number or a vector resolves to, which often depends on the options.
fn underlying_type(named: SymbolRef<'_>) -> Option<String> {
    let (model, mut ty) = (named.model, named.symbol().ty);
    if named.symbol().kind == SymbolKind::Typedef {
        ty = model.aliased(ty)?;
    }
    let ty = model.pointee(ty).unwrap_or(ty);
    let typedef = model.typedef_of(ty).filter(|it| !model[*it].is_built_in())?;
    let (scalar, width) =
        model.shape(ty).filter(|_| !matches!(model.kind(ty), TypeKind::Enum(..)))?;
    Some(format!(
        "`{}` is `{}`.",
        model.name(typedef),
        model.type_text(Type::vector(scalar, width))
    ))
}

/// A swizzle, or `sizeof` and its kin.
fn of_expression(document: &Document, word: &Resolved<'_>) -> Option<String> {
    let (model, exprs) = document.analysis.exprs_at(document.file, word.span.start);
    let (expr, source) = (*exprs.first()?, document.source());
    let (node, ty) = (model.tree()[expr], model.type_of(expr).unqualified());
    match node.kind {
        ExprKind::Query { .. } if source.spelling(node.range.first) == word.span => {
            let code = text::shortened(source.render(source.tokens(node.range)), LINE_BYTES);
            Some(code_block(&format!("{code} = {}", number(model.value(expr)?, false))))
        }
        ExprKind::Member { base, name: Some(name), .. } if source.spelling(name) == word.span => {
            let whole = model.type_of(base);
            let (scalar, width) = model.shape(model.pointee(whole).unwrap_or(whole))?;
            let components = sema::swizzle_components(word.text, width).ok()?;
            let list: Vec<String> = components.iter().map(u8::to_string).collect();
            let (code, plural) =
                (code_block(&model.type_text(ty)), if list.len() > 1 { "s" } else { "" });
            Some(format!(
                "{code}\n\nComponent{plural} {} of a `{}{width}`.",
                list.join(", "),
                scalar.name()
            ))
        }
        _ => None,
    }
}

fn value_text(model: &Model, ty: Type, value: Value) -> String {
    let is_single = model.shape(ty).is_some_and(|(scalar, _)| scalar.size() < 8);
    match value {
        Value::Int(integer @ 10..) => format!("{integer} /* {integer:#x} */"),
        _ => number(value, is_single),
    }
}

pub(crate) fn number(value: Value, is_single: bool) -> String {
    match value {
        Value::Int(integer) => integer.to_string(),
        Value::Float(float) if is_single => format!("{:?}", float as f32),
        Value::Float(float) => format!("{float:?}"),
    }
}
