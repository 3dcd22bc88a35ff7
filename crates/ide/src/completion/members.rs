//! What follows `.`, `->` and `::`.

use sema::{Model, Scalar, SymbolId, SymbolKind, SymbolRef, Type, TypeKind};
use syntax::lexer::RawToken;

use super::{Group, ItemKind, List, Origin};
use crate::{Document, Kind, navigation, resolve, text};

/// `before` holds the tokens of the line, up to the operator.
pub(super) fn complete<'a>(document: &'a Document, before: &[RawToken], list: &mut List<'a>) {
    let base = document.analysis.member_base_at(document.file, list.range.start as u32);
    let base = base.filter(|(model, ty)| model.kind(*ty) != TypeKind::Unknown);
    let operand = &before[..before.len().saturating_sub(1)];
    let model = document.model();
    if model.dialect().is_cpp {
        let class = last_name(document, operand).and_then(navigation::type_of).map(|it| it.id);
        return match class.map(|it| (it, model.shape(model[it].ty))) {
            Some((_, Some((scalar, width)))) => swizzles(model, scalar, width, list),
            Some((class, _)) if Kind::from(&model[class]).is_tag() => {
                by_name(model, Some(class), list)
            }
            _ => by_name(model, None, list),
        };
    }
    match base.or_else(|| type_of_path(document, operand)) {
        Some((model, ty)) => match model.kind(ty) {
            TypeKind::Vector(scalar, width) => swizzles(model, scalar, width, list),
            _ => {
                for (order, id) in model.members(ty).into_iter().enumerate() {
                    list.add(model.name(id), Group::Local, order, || {
                        Some(Origin::Symbol(SymbolRef { model, id }))
                    });
                }
            }
        },
        None => by_name(model, None, list),
    }
}

/// The members of the namespace, class or enumeration before `::`.
pub(super) fn qualified<'a>(document: &'a Document, before: &[RawToken], list: &mut List<'a>) {
    let model = document.model();
    let Some(owner) = last_name(document, &before[..before.len() - 2]) else { return };
    for (id, symbol) in model.symbols().filter(|(_, it)| !it.is_local()) {
        // A namespace has a symbol for each time that it is opened.
        if symbol.container.is_some_and(|it| model[it].name == owner.symbol().name) {
            list.add(model.name(id), Group::Local, id.index(), || {
                Some(Origin::Symbol(SymbolRef { model, id }))
            });
        }
    }
}

/// The members of one record, or where the type is not known, of all.
fn by_name<'a>(model: &'a Model, record: Option<SymbolId>, list: &mut List<'a>) {
    for (order, (id, symbol)) in model.symbols().rev().enumerate() {
        let owner = symbol
            .container
            .filter(|it| Kind::from(&model[*it]).is_tag() && model[*it].name != symbol.name);
        let is_member =
            matches!(symbol.kind, SymbolKind::Field | SymbolKind::Function) && owner.is_some();
        if is_member && (record.is_none() || owner == record) {
            let order = if record.is_some() { id.index() } else { order };
            list.add(model.name(id), Group::Global, order, || {
                Some(Origin::Symbol(SymbolRef { model, id }))
            });
        }
    }
}

fn last_name<'a>(document: &'a Document, tokens: &[RawToken]) -> Option<SymbolRef<'a>> {
    let name = text::without_subscripts(tokens).last()?;
    resolve::word_at(document, name.range().start)?.targets.into_iter().find_map(|target| {
        match target {
            resolve::Target::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    })
}

/// The type of `a.b[i]->c` from its text, for code that the parser did not parse: the body of a macro that
/// is never called, or a statement with an earlier syntax error.
fn type_of_path<'a>(document: &'a Document, tokens: &[RawToken]) -> Option<(&'a Model, Type)> {
    let (root, fields) = text::member_path(document.text(), tokens)?;
    let root = last_name(document, &[root])?;
    let model = root.model;
    let element = |ty: Type| std::iter::successors(Some(ty), |it| model.pointee(*it)).last();
    let mut ty = element(root.symbol().ty)?;
    for name in fields {
        ty = element(model[model.members(ty).into_iter().find(|it| model.name(*it) == name)?].ty)?;
    }
    (model.kind(ty) != TypeKind::Unknown).then_some((model, ty))
}

/// The single components and the usual groups, and what has been typed with each component after it.
fn swizzles(model: &Model, scalar: Scalar, width: u8, list: &mut List<'_>) {
    if width < 2 {
        return;
    }
    let (typed, count) = (list.typed, usize::from(width));
    let letters = if count <= 4 { &"xyzw"[..count] } else { "" };
    let colours = if count <= 4 && model.dialect().version >= 300 { &"rgba"[..count] } else { "" };
    let digits = &"0123456789abcdef"[..count];
    let mut names: Vec<String> = letters.chars().map(String::from).collect();
    names.extend((2..=letters.len()).map(|length| letters[..length].to_owned()));
    names.extend(["lo", "hi", "even", "odd"].map(String::from));
    names.extend(digits.chars().map(|it| format!("s{it}")));
    names.extend(colours.chars().map(String::from));
    let mut sets = [
        (letters, typed),
        (colours, typed),
        (digits, typed.strip_prefix(['s', 'S']).unwrap_or("")),
    ]
    .into_iter();
    if let Some((set, _)) =
        sets.find(|(set, rest)| !rest.is_empty() && rest.chars().all(|it| set.contains(it)))
    {
        names.push(typed.to_owned());
        names.extend(set.chars().map(|it| format!("{typed}{it}")));
    }
    for name in names.iter().filter(|it| it.starts_with(typed)) {
        if let Ok(components) = sema::swizzle_components(name, width) {
            list.add_word(
                name,
                ItemKind::Swizzle,
                model.type_text(Type::vector(scalar, components.len() as u8)),
            );
        }
    }
    list.grows = true;
}
