//! Classifies most occurrences without an analysis, when hundreds of files mention a name.
//!
//! A word can only mean something that is declared, so with no competing declaration in scope it is a use. A
//! member's owner is found from the declaration of the variable before it, with the first unit's types.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use sema::{Model, SymbolId, SymbolKind, SymbolRef, Type};
use syntax::TokenKind;
use syntax::declarations::{self, Declared, Locals};
use syntax::lexer::RawToken;

use crate::search::Search;
use crate::{Kind, Workspace, text};

pub(super) struct FileUses {
    pub(super) path: PathBuf,
    /// The offsets of the occurrences that are or may be uses.
    pub(super) uses: Vec<usize>,
    pub(super) needs_analysis: bool,
    /// Whether the file declares the same name at file scope, or as a field.
    declares_same_name: bool,
}

/// `field` is the target of the search, if that is a field. The results are sorted by path.
pub(super) fn classify(
    workspace: &dyn Workspace,
    search: &Search<'_>,
    field: Option<SymbolRef<'_>>,
    paths: &[PathBuf],
) -> Vec<FileUses> {
    let (owners, classified) = (field.map(Owners::new), Mutex::new(Vec::new()));
    workspace.for_each(paths, &|path| {
        if let Some(text) = workspace.text(path) {
            let file_uses = classify_file(path, &text, search, owners.as_ref());
            classified.lock().unwrap_or_else(PoisonError::into_inner).push(file_uses);
        }
    });
    let mut classified = classified.into_inner().unwrap_or_else(PoisonError::into_inner);
    classified.sort_by(|a, b| a.path.cmp(&b.path));
    let is_ambiguous = search.has_competing_declaration_in_header()
        || classified.iter().any(|it| it.declares_same_name && workspace.is_included(&it.path));
    let is_shared = search.is_declared_in_header();
    for file_uses in &mut classified {
        file_uses.needs_analysis = match search.is_member {
            true => file_uses.needs_analysis && (is_ambiguous || file_uses.declares_same_name),
            // The competing declaration may be the definition of a header's prototype.
            false if file_uses.declares_same_name => is_shared,
            false => is_ambiguous && !file_uses.uses.is_empty(),
        };
    }
    classified
}

fn classify_file(
    path: &Path,
    text: &str,
    search: &Search<'_>,
    owners: Option<&Owners<'_>>,
) -> FileUses {
    let declared = declarations::declarations(text, Locals::Include);
    let same_name: Vec<&Declared> =
        declared.iter().filter(|it| text[it.name.clone()] == *search.name).collect();
    let declares_same_name =
        same_name.iter().any(|it| it.scope.is_none() && it.kind.is_member() == search.is_member);
    let words =
        text::words(text, search.name).into_iter().filter(|it| it.is_member == search.is_member);
    let mut uses: Vec<usize> = words.map(|it| it.start as usize).collect();
    let mut needs_analysis = search.is_member;
    if let Some(owners) = owners {
        let tokens: Vec<RawToken> = text::tokens_in(text, 0..text.len()).collect();
        let file = ScannedFile { text, declared: &declared, names_owner: owners.is_named_in(text) };
        needs_analysis = false;
        uses.retain(|start| {
            let before = &tokens[..tokens.partition_point(|it| it.range().start < *start)];
            let is_target_field = owners.is_target_field(&file, before);
            needs_analysis |= is_target_field.is_none();
            is_target_field != Some(false)
        });
    } else if !search.is_member {
        let hides = |declaration: &Declared, start: usize| {
            declaration.scope.as_ref().is_some_and(|it| it.contains(&start))
        };
        uses.retain(|start| {
            !declares_same_name
                && !same_name.iter().any(|it| it.name.start == *start || hides(it, *start))
        });
    }
    FileUses { path: path.to_owned(), uses, needs_analysis, declares_same_name }
}

struct ScannedFile<'a> {
    text: &'a str,
    declared: &'a [Declared],
    /// Whether it spells the name of a type that has the field.
    names_owner: bool,
}

/// What the first unit knows of the types that may stand before a field.
struct Owners<'a> {
    field: SymbolRef<'a>,
    types: FxHashMap<&'a str, Type>,
    /// The parameters that macros declare, which the text of another file does not show.
    parameters: FxHashMap<&'a str, Type>,
    /// The names of the types that have the field.
    names: Vec<&'a str>,
}

impl<'a> Owners<'a> {
    fn new(field: SymbolRef<'a>) -> Owners<'a> {
        let model = field.model;
        let (mut types, mut parameters) = (FxHashMap::default(), FxHashMap::default());
        for (id, symbol) in model.symbols().filter(|(id, _)| !model.name(*id).is_empty()) {
            let is_from_macro =
                symbol.name_token.is_some_and(|it| model.source()[it].expansion.is_some());
            if Kind::from(symbol).is_type() {
                types.insert(model.name(id), symbol.ty);
            } else if symbol.kind == SymbolKind::Parameter && is_from_macro {
                parameters.insert(model.name(id), symbol.ty);
            }
        }
        let owning = types.iter().filter(|(_, ty)| members(model, **ty).contains(&field.id));
        Owners { field, names: owning.map(|(name, _)| *name).collect(), types, parameters }
    }

    fn is_named_in(&self, text: &str) -> bool {
        self.names.iter().any(|it| text::mentions(text, it))
    }

    /// Whether the member after `a.b[i]->` is the field. `None` if only an analysis can tell.
    fn is_target_field(&self, file: &ScannedFile<'_>, before: &[RawToken]) -> Option<bool> {
        let model = self.field.model;
        let (root, path) = text::member_path(file.text, before.split_last()?.1)?;
        let (name, at) = (&file.text[root.range()], root.range().start);
        let is_visible = |declaration: &&Declared| {
            matches!(declaration.kind, Kind::Variable | Kind::Parameter)
                && file.text[declaration.name.clone()] == *name
                && declaration.scope.as_ref().is_none_or(|it| it.contains(&at))
        };
        let ty = match file.declared.iter().rfind(is_visible) {
            Some(declared) => {
                let head = text::tokens_in(file.text, declared.head.start..declared.name.start);
                let words = head.filter(|it| it.kind == TokenKind::Identifier);
                words.filter_map(|it| self.types.get(&file.text[it.range()])).last().copied()
            }
            None => Some(*self.parameters.get(name)?),
        };
        if ty.is_none() && path.is_empty() {
            return Some(false);
        }
        let step = |ty: Type, name: &str| {
            members(model, ty).into_iter().find(|it| model.name(*it) == name).map(|it| model[it].ty)
        };
        match ty.and_then(|ty| path.into_iter().try_fold(ty, step)).map(|it| members(model, it)) {
            Some(members) if !members.is_empty() => Some(members.contains(&self.field.id)),
            // A type that the first unit lacks can contain the field's type only by naming it.
            _ => (!file.names_owner).then_some(false),
        }
    }
}

/// The members of a type, looking through pointers and arrays.
fn members(model: &Model, ty: Type) -> Vec<SymbolId> {
    model.members(std::iter::successors(Some(ty), |it| model.pointee(*it)).last().unwrap_or(ty))
}
