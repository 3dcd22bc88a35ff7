//! Settles most words without an analysis, when hundreds of files mention a name.
//!
//! A word can only mean something that is declared, so with no rival declaration in reach it is a use. A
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

pub(super) struct Verdict {
    pub(super) path: PathBuf,
    /// Where the words start that are or may be uses.
    pub(super) uses: Vec<usize>,
    pub(super) needs_analysis: bool,
    /// It declares a namesake at file scope, or as a field.
    has_rival: bool,
}

/// `field` is the one that is looked for, if it is one. The verdicts are sorted by path.
pub(super) fn classify(
    workspace: &dyn Workspace,
    search: &Search<'_>,
    field: Option<SymbolRef<'_>>,
    paths: &[PathBuf],
) -> Vec<Verdict> {
    let (owners, verdicts) = (field.map(Owners::new), Mutex::new(Vec::new()));
    workspace.for_each(paths, &|path| {
        if let Some(text) = workspace.text(path) {
            let verdict = judge_file(path, &text, search, owners.as_ref());
            verdicts.lock().unwrap_or_else(PoisonError::into_inner).push(verdict);
        }
    });
    let mut verdicts = verdicts.into_inner().unwrap_or_else(PoisonError::into_inner);
    verdicts.sort_by(|a, b| a.path.cmp(&b.path));
    let is_ambiguous = search.has_rival_in_header()
        || verdicts.iter().any(|it| it.has_rival && workspace.is_included(&it.path));
    let is_shared = search.is_declared_in_header();
    for verdict in &mut verdicts {
        verdict.needs_analysis = match search.is_member {
            true => verdict.needs_analysis && (is_ambiguous || verdict.has_rival),
            // The rival may be the definition of a header's prototype.
            false if verdict.has_rival => is_shared,
            false => is_ambiguous && !verdict.uses.is_empty(),
        };
    }
    verdicts
}

fn judge_file(
    path: &Path,
    text: &str,
    search: &Search<'_>,
    owners: Option<&Owners<'_>>,
) -> Verdict {
    let declared = declarations::declarations(text, Locals::Include);
    let namesakes: Vec<&Declared> =
        declared.iter().filter(|it| text[it.name.clone()] == *search.name).collect();
    let has_rival =
        namesakes.iter().any(|it| it.scope.is_none() && it.kind.is_member() == search.is_member);
    let words =
        text::words(text, search.name).into_iter().filter(|it| it.is_member == search.is_member);
    let mut uses: Vec<usize> = words.map(|it| it.start as usize).collect();
    let mut needs_analysis = search.is_member;
    if let Some(owners) = owners {
        let tokens: Vec<RawToken> = text::tokens_in(text, 0..text.len()).collect();
        let file = Sketched { text, declared: &declared, names_owner: owners.is_named_in(text) };
        needs_analysis = false;
        uses.retain(|start| {
            let before = &tokens[..tokens.partition_point(|it| it.range().start < *start)];
            let is_ours = owners.is_ours(&file, before);
            needs_analysis |= is_ours.is_none();
            is_ours != Some(false)
        });
    } else if !search.is_member {
        let hides =
            |it: &Declared, start: usize| it.scope.as_ref().is_some_and(|it| it.contains(&start));
        uses.retain(|start| {
            !has_rival && !namesakes.iter().any(|it| it.name.start == *start || hides(it, *start))
        });
    }
    Verdict { path: path.to_owned(), uses, needs_analysis, has_rival }
}

struct Sketched<'a> {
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
    /// Of the types that have the field.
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
    fn is_ours(&self, file: &Sketched<'_>, before: &[RawToken]) -> Option<bool> {
        let model = self.field.model;
        let (root, path) = text::member_path(file.text, before.split_last()?.1)?;
        let (name, at) = (&file.text[root.range()], root.range().start);
        let is_visible = |it: &&Declared| {
            matches!(it.kind, Kind::Variable | Kind::Parameter)
                && file.text[it.name.clone()] == *name
                && it.scope.as_ref().is_none_or(|it| it.contains(&at))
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
            // A type that the first unit lacks can hold ours only by naming it.
            _ => (!file.names_owner).then_some(false),
        }
    }
}

/// Through pointers and arrays.
fn members(model: &Model, ty: Type) -> Vec<SymbolId> {
    model.members(std::iter::successors(Some(ty), |it| model.pointee(*it)).last().unwrap_or(ty))
}
