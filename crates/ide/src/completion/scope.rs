//! The names in scope: the user's, nearest first, and then the language's, shortest first.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use sema::{Model, Symbol, SymbolId, SymbolKind, SymbolRef};
use syntax::{FileId, MacroId, TokenId};

use super::index::{BUILT_IN_FUNCTIONS, BuiltInFunction, Headers};
use super::{Group, ItemKind, List, Origin};
use crate::{Document, Kind, resolve};

const CPP_KEYWORDS: &[&str] = &[
    "addrspace_cast",
    "auto",
    "class",
    "const_cast",
    "constexpr",
    "decltype",
    "explicit",
    "friend",
    "namespace",
    "noexcept",
    "nullptr",
    "operator",
    "protected",
    "public",
    "reinterpret_cast",
    "static_assert",
    "static_cast",
    "template",
    "this",
    "typename",
    "using",
];

/// `previous` is the text of the token before the word.
pub(super) fn complete<'a>(document: &'a Document, previous: &str, list: &mut List<'a>) {
    let position = document.source().position_at(document.file, list.range.start as u32);
    let only = |kind: SymbolKind, list: &mut List<'a>| {
        symbols(document, position, list, |it| it.kind == kind)
    };
    match previous {
        "goto" => labels(document, position, list),
        "struct" => only(SymbolKind::Struct, list),
        "union" => only(SymbolKind::Union, list),
        "enum" => only(SymbolKind::Enum, list),
        // After a type, the user is declaring a new name.
        _ if is_type(document, previous, list.range.start) => {}
        _ => {
            let is_cpp = document.model().dialect().is_cpp;
            symbols(document, position, list, |symbol| match symbol.kind {
                SymbolKind::Label | SymbolKind::BuiltInFunction => false,
                SymbolKind::Field | SymbolKind::Struct | SymbolKind::Union | SymbolKind::Enum => {
                    is_cpp
                }
                SymbolKind::Typedef => !symbol.is_built_in(),
                _ => true,
            });
            macros(document, position, list);
            built_ins(document, list);
        }
    }
}

fn is_type(document: &Document, word: &str, offset: usize) -> bool {
    let is_typedef = || {
        let name =
            document.source().names().find(word).filter(|_| crate::text::is_identifier(word));
        let name = name.filter(|it| it.index() >= syntax::KEYWORDS.len());
        let symbol = name.and_then(|it| resolve::symbol_named(document, it, offset));
        symbol.is_some_and(|it| Kind::from(it.symbol()).is_type())
    };
    // `long` and `short` may have an `int` after them.
    !matches!(word, "long" | "short") && (reference::type_name(word).is_some() || is_typedef())
}

fn symbols<'a>(
    document: &'a Document,
    position: TokenId,
    list: &mut List<'a>,
    wanted: impl Fn(&Symbol) -> bool,
) {
    let model = document.analysis.model_of(position);
    let names = model.source().names();
    // A class may use its members before it declares them.
    let is_member =
        |it: &Symbol| model.dialect().is_cpp && !it.is_local() && it.container.is_some();
    for_each_nearby(model, &Headers::of(&document.analysis), list.typed, position, |id, symbol| {
        let is_visible = symbol.scope_end.is_none_or(|end| position <= end)
            && (symbol.name_token < Some(position) || is_member(symbol));
        if is_visible && wanted(symbol) {
            let label = names.text(symbol.name);
            let distance = symbol.name_token.map(|it| position.index().abs_diff(it.index()));
            let group = match distance {
                None => Group::BuiltIn,
                Some(_) if symbol.is_local() => Group::Local,
                Some(_) if Kind::from(symbol).is_type() => Group::Type,
                Some(_) => Group::Global,
            };
            let origin = || Some(Origin::Symbol(SymbolRef { model, id }));
            list.add(label, group, distance.unwrap_or(label.len()), origin);
        }
    });
}

/// The symbols that could be in scope, some of them twice. Most of a model's symbols are the parameters
/// and locals of other functions, and this skips them.
fn for_each_nearby<'a>(
    model: &'a Model,
    headers: &Headers,
    typed: &str,
    position: TokenId,
    mut visit: impl FnMut(SymbolId, &'a Symbol),
) {
    if model.dialect().is_cpp {
        return model.symbols().for_each(|(id, it)| visit(id, it));
    }
    let defined = model.functions().rev().filter(|it| it.body.is_some());
    let mut starts = defined.map(|it| model.tree()[it.declaration].range.first);
    let function = starts.find(|first| *first < position);
    let is_recent = |it: &Symbol| it.name_token.is_none() || it.name_token >= function;
    let recent = model.symbols().rev().take_while(|(_, it)| is_recent(it));
    let built_in = model.symbols().take_while(|(_, it)| it.is_built_in());
    recent.filter(|(_, it)| it.is_local()).chain(built_in).for_each(|(id, it)| visit(id, it));
    let own = model.sites_from(headers.symbols.len()).map(|site| site.symbol);
    headers.symbols.candidates(typed).copied().chain(own).for_each(|id| visit(id, &model[id]));
}

fn labels<'a>(document: &'a Document, position: TokenId, list: &mut List<'a>) {
    let model = document.analysis.model_of(position);
    let is_around =
        |function: &&sema::Function| model.tree()[function.declaration].range.contains(position);
    let function = model.functions().rfind(is_around).map(|it| it.symbol);
    for (id, label) in model.symbols().filter(|(_, it)| it.kind == SymbolKind::Label) {
        let origin =
            || (label.container == function).then_some(Origin::Symbol(SymbolRef { model, id }));
        list.add(model.name(id), Group::Local, id.index(), origin);
    }
}

pub(super) fn macros<'a>(document: &'a Document, position: TokenId, list: &mut List<'a>) {
    let (source, offset) = (document.source(), list.range.start as u32);
    // Only a macro that is undefined or defined again needs the slow lookup.
    let in_force =
        LazyCell::new(|| FxHashSet::<MacroId>::from_iter(source.macros_at(document.file, offset)));
    let headers = Headers::of(&document.analysis);
    let own = source.macros_from(headers.macros.len()).map(|(id, _)| id);
    headers.macros.candidates(list.typed).copied().chain(own).for_each(|id| {
        let definition = &source[id];
        let label = source.names().text(definition.name);
        let (group, order) = match definition.span.file {
            FileId::BUILT_IN => (Group::BuiltIn, label.len()),
            _ => (Group::Macro, u32::MAX as usize - id.index()),
        };
        list.add(label, group, order, || {
            let is_before = match definition.span.file == document.file {
                true => definition.span.end < offset,
                false => definition.position <= position,
            };
            let is_last = source.current_macro(definition.name) == Some(id);
            (is_before && (is_last || in_force.contains(&id))).then_some(Origin::Macro(id))
        });
    });
}

fn built_ins(document: &Document, list: &mut List<'_>) {
    let dialect = document.model().dialect();
    let word = |kind: ItemKind, exists: bool| exists.then(|| Origin::Word(kind, Box::default()));
    for &BuiltInFunction { name, needs, function } in BUILT_IN_FUNCTIONS.candidates(list.typed) {
        list.add(name, Group::BuiltIn, name.len(), || {
            dialect.has(needs).then_some(Origin::Function(function))
        });
    }
    let extensions = LazyCell::new(|| Vec::from_iter(sema::extensions(document.source())));
    for vendors in reference::vendors::NAMES {
        let kind = ItemKind::Name(if vendors.signature.is_empty() {
            Kind::Typedef
        } else {
            Kind::Function
        });
        let origin = || {
            extensions
                .contains(&vendors.extension)
                .then(|| Origin::Word(kind, vendors.declaration().into()))
        };
        list.add(vendors.name, Group::BuiltIn, vendors.name.len(), origin);
    }
    for ty in reference::type_names() {
        let origin = || word(ItemKind::Name(Kind::Typedef), dialect.has(ty.needs));
        list.add(&ty.name, Group::BuiltIn, ty.name.len() - 1, origin);
    }
    for keyword in reference::KEYWORDS {
        let origin = || word(ItemKind::Keyword, keyword.since <= dialect.version);
        list.add(keyword.name, Group::BuiltIn, keyword.name.len() - 1, origin);
    }
    for keyword in CPP_KEYWORDS.iter().filter(|_| dialect.is_cpp) {
        list.add(keyword, Group::BuiltIn, keyword.len() - 1, || word(ItemKind::Keyword, true));
    }
}
