//! Joins a declaration in an inactive branch to what takes its place.
//!
//! A prelude may define a macro in both branches of an `#ifdef` and never use it, so that no spelling ties the two.
//! Yet a kernel that has the prelude gets one or the other. Units come in any order, so either side may be met first.

use rustc_hash::FxHashMap;
use sema::{SymbolKind, TypeKind};

use super::Site;
use super::occurrences::Entity;
use super::union_find::{Node, UnionFind};
use crate::Kind;

/// Declarations in the same namespace can stand in for each other.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Namespace {
    /// Macros, and functions, variables, types and enumerators at file scope.
    Ordinary,
    Tags,
    /// With the struct's tag or typedef.
    FieldsOf(String),
}

#[derive(Default)]
pub(super) struct Alternatives {
    declared: FxHashMap<Site, (Namespace, Node)>,
    /// For a word that is not known to be a declaration, the entities in the units that skipped it.
    pending: FxHashMap<Site, Vec<(Namespace, Node)>>,
}

impl Namespace {
    /// `None` for a local and for a built-in.
    pub(super) fn of(entity: &Entity<'_>) -> Option<Namespace> {
        let Some(named) = entity.symbol else {
            return (!entity.is_built_in).then_some(Namespace::Ordinary);
        };
        let (model, symbol) = (named.model, named.symbol());
        if symbol.kind == SymbolKind::Field {
            let record = symbol.container?;
            let is_its_typedef = |candidate: &sema::Symbol| {
                candidate.kind == SymbolKind::Typedef
                    && model.kind(candidate.ty) == TypeKind::Record(record)
            };
            let name = match model.name(record) {
                "" => model.name(model.symbols().find(|it| is_its_typedef(it.1))?.0),
                tag => tag,
            };
            return Some(Namespace::FieldsOf(name.to_owned()));
        }
        let namespace =
            if Kind::from(symbol).is_tag() { Namespace::Tags } else { Namespace::Ordinary };
        (!symbol.is_local() && !symbol.is_built_in()).then_some(namespace)
    }
}

impl Alternatives {
    pub(super) fn declare(
        &mut self,
        at: Site,
        namespace: &Namespace,
        node: Node,
        sets: &mut UnionFind,
    ) {
        self.declared.insert(at, (namespace.clone(), node));
        let pending = self.pending.remove(&at).unwrap_or_default();
        self.skip(at, &pending, sets);
    }

    /// Notes that a unit with these entities has the word in an inactive branch.
    pub(super) fn skip(&mut self, at: Site, entities: &[(Namespace, Node)], sets: &mut UnionFind) {
        match self.declared.get(&at) {
            Some((namespace, node)) => entities
                .iter()
                .filter(|it| it.0 == *namespace)
                .for_each(|it| sets.join(*node, it.1)),
            None => {
                let pending = self.pending.entry(at).or_default();
                for entity in entities {
                    if pending.last().is_none_or(|last| sets.find(last.1) != sets.find(entity.1)) {
                        pending.push(entity.clone());
                    }
                }
            }
        }
    }
}
