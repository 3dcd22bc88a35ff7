//! What may be typed at the cursor.
//!
//! This runs on every keystroke, with thousands of names in scope. So names are filtered before anything
//! else is asked of them, only the best get a row, and documentation is deferred to [`describe`].

mod directives;
mod index;
mod members;
mod scope;
#[cfg(test)]
mod tests;

use std::ops::Range;

use sema::SymbolRef;
use syntax::lexer::RawToken;
use syntax::{MacroId, TokenKind, trivia};

use crate::text::{self, Line};
use crate::{Document, Kind, fuzzy, markdown};

const DETAIL_BYTES: usize = 160;
/// In a limited list, the rows that an editor shows at once. Describing a function is most of a row's cost.
const DESCRIBED_ROWS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// The best first.
    pub items: Vec<Item>,
    /// The range that an item replaces: the prefix that has been typed.
    pub typed: Range<usize>,
    /// Whether typing on could bring items that are not here.
    pub is_incomplete: bool,
    /// Whether these are just the names in scope, which a `>` or a `:` is no reason to show.
    pub is_general: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub label: String,
    pub kind: ItemKind,
    /// Far down a limited list, a function's or a macro's detail is deferred to [`describe`].
    pub detail: String,
    /// Whether the language supplies it, so that its label is enough to find its documentation.
    pub is_built_in: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Name(Kind),
    Keyword,
    Swizzle,
    Attribute,
    Extension,
    Header,
    Folder,
}

/// Lists a folder as `#include` would see it, given the part of the name that is typed (`lib/`, or
/// nothing) and whether that is in quotes. A folder's name ends in `/`.
pub type ListHeaders<'a> = &'a dyn Fn(&str, bool) -> Vec<String>;

pub fn completions(
    document: &Document,
    offset: usize,
    limit: usize,
    list_headers: ListHeaders<'_>,
) -> Completions {
    let Some(mut list) = candidates(document, offset, list_headers) else {
        return Completions::default();
    };
    let is_truncated = list.keep_best(limit);
    let described = if limit == usize::MAX { limit } else { DESCRIBED_ROWS };
    let rows = list.candidates.iter().enumerate();
    let items = rows.map(|(index, it)| it.item(document, index < described)).collect();
    Completions {
        items,
        typed: list.range,
        is_incomplete: is_truncated || list.grows,
        is_general: list.is_general,
    }
}

/// The detail and the Markdown for the user's own name `label`, as it was offered at `offset`.
pub fn describe(
    document: &Document,
    offset: usize,
    label: &str,
) -> Option<(String, Option<String>)> {
    let list = candidates(document, offset, &|_, _| Vec::new())?;
    let best = list.candidates.iter().filter(|it| it.label == label).min_by_key(|it| it.rank)?;
    let comment = match best.origin {
        Origin::Symbol(symbol) => symbol.doc_comment(),
        Origin::Macro(id) => {
            let span = document.source()[id].span;
            trivia::doc_comment(&document.source().file(span.file).text, span.range())
        }
        _ => None,
    };
    Some((best.item(document, true).detail, comment.map(|it| markdown::prose(&it))))
}

fn candidates<'a>(
    document: &'a Document,
    offset: usize,
    list_headers: ListHeaders<'_>,
) -> Option<List<'a>> {
    let (text, offset) = (document.text(), document.clamp(offset));
    let (line, start) = (Line::at(text, offset)?, text::word_start(text, offset));
    let mut list = List { typed: &text[start..offset], range: start..offset, ..List::default() };
    let before: Vec<RawToken> = line.tokens().take_while(|it| it.range().start < start).collect();
    if before.first().is_some_and(|it| it.kind == TokenKind::Hash)
        && directives::complete(document, &before, &mut list, list_headers)
    {
        return Some(list);
    }
    let last = before.last().copied();
    let is_in_literal = last.is_some_and(|token| {
        token.range().end > start
            || token.kind == TokenKind::Invalid && text[token.range()].contains(['"', '\''])
    });
    let ends_number =
        last.is_some_and(|it| it.kind == TokenKind::Number && it.range().end == start);
    if is_in_literal || ends_number || list.typed.starts_with(|it: char| it.is_ascii_digit()) {
        return None;
    }
    let kinds = |count: usize| before.iter().rev().take(count).map(|it| it.kind);
    match last.map(|it| (it.kind, &text[it.range()])) {
        Some((TokenKind::Dot | TokenKind::Arrow, _)) => {
            members::complete(document, &before, &mut list)
        }
        None if text::follows_accessor(text, start) => {
            members::complete(document, &before, &mut list)
        }
        _ if kinds(2).eq([TokenKind::Colon; 2]) => members::qualified(document, &before, &mut list),
        _ if starts_attribute(text, &before) => {
            for (name, parameters) in reference::ATTRIBUTES {
                list.add_word(name, ItemKind::Attribute, format_args!("{name}{parameters}"));
            }
        }
        last => {
            list.is_general = true;
            for parameter in line.macro_parameters() {
                list.add_word(&text[parameter], ItemKind::Name(Kind::Parameter), "");
            }
            scope::complete(document, last.map_or("", |it| it.1), &mut list);
        }
    }
    Some(list)
}

/// Whether the cursor is where `__attribute__((a, b))` has a name.
fn starts_attribute(text: &str, before: &[RawToken]) -> bool {
    let Some(keyword) = before.iter().rposition(|it| text[it.range()].starts_with("__attribute"))
    else {
        return false;
    };
    let mut depth = 0;
    for token in &before[keyword + 1..] {
        depth += i32::from(token.kind == TokenKind::OpenParen)
            - i32::from(token.kind == TokenKind::CloseParen);
        if depth == 0 {
            return false;
        }
    }
    depth == 2
}

#[derive(Default)]
struct List<'a> {
    typed: &'a str,
    range: Range<usize>,
    candidates: Vec<Candidate<'a>>,
    /// Whether more typing makes new candidates, as it does with swizzles.
    grows: bool,
    is_general: bool,
}

struct Candidate<'a> {
    label: std::borrow::Cow<'a, str>,
    rank: Rank,
    origin: Origin<'a>,
}

/// A sort key: the most significant field comes first, and less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_partial: bool,
    is_weak_match: bool,
    group: Group,
    fit: fuzzy::Fit,
    order: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Local,
    Global,
    Macro,
    Type,
    BuiltIn,
}

enum Origin<'a> {
    Symbol(SymbolRef<'a>),
    Macro(MacroId),
    Function(&'static reference::Function),
    Word(ItemKind, Box<str>),
}

impl<'a> List<'a> {
    /// `origin` is called only for a name that matches the typed prefix, and may still reject it.
    #[inline]
    fn add(
        &mut self,
        label: &'a str,
        group: Group,
        order: usize,
        origin: impl FnOnce() -> Option<Origin<'a>>,
    ) {
        if let Some(rank) = self.rank(label, group, order)
            && let Some(origin) = origin()
        {
            self.candidates.push(Candidate { label: label.into(), rank, origin });
        }
    }

    /// For short lists, which keep their order.
    fn add_word(&mut self, label: &str, kind: ItemKind, detail: impl ToString) {
        if let Some(rank) = self.rank(label, Group::Local, self.candidates.len()) {
            let origin = Origin::Word(kind, detail.to_string().into());
            self.candidates.push(Candidate { label: label.to_owned().into(), rank, origin });
        }
    }

    #[inline]
    fn rank(&self, label: &str, group: Group, order: usize) -> Option<Rank> {
        let is_reserved =
            group == Group::BuiltIn && label.starts_with('_') && !self.typed.starts_with('_');
        let fit = fuzzy::fit(self.typed, label).filter(|_| !is_reserved && !label.is_empty())?;
        Some(Rank {
            is_partial: label != self.typed,
            is_weak_match: fit == fuzzy::Fit::Scattered && group != Group::Local,
            group,
            fit,
            order: order as u32,
        })
    }

    /// Sorts, and drops overloads and hidden names. Returns whether the limit cut any other.
    fn keep_best(&mut self, limit: usize) -> bool {
        let (all, room) = (&mut self.candidates, limit.saturating_mul(2));
        let mut is_truncated = all.len() > room;
        if is_truncated {
            all.select_nth_unstable_by_key(room, |it| it.rank);
            all.truncate(room);
        }
        all.sort_unstable_by(|a, b| (a.rank, &a.label).cmp(&(b.rank, &b.label)));
        let mut seen = rustc_hash::FxHashSet::default();
        all.retain(|it| seen.insert(it.label.clone()));
        is_truncated |= all.len() > limit;
        all.truncate(limit);
        is_truncated
    }
}

impl Candidate<'_> {
    fn item(&self, document: &Document, is_described: bool) -> Item {
        let (kind, detail, is_built_in) = match &self.origin {
            Origin::Symbol(named) => {
                let (kind, is_built_in) =
                    (Kind::from(named.symbol()), named.symbol().is_built_in());
                let detail = match kind {
                    _ if is_built_in || kind.is_callable() && !is_described => String::new(),
                    Kind::Variable | Kind::Parameter | Kind::Field
                        if !named.model.dialect().is_cpp =>
                    {
                        named.model.type_text(named.symbol().ty)
                    }
                    Kind::Enumerator | Kind::Label => String::new(),
                    _ => named.model.declaration_text(named.id),
                };
                (ItemKind::Name(kind), detail, is_built_in)
            }
            Origin::Macro(id) => {
                let span = document.source()[*id].span;
                let written = if is_described { document.text_of(span) } else { "" };
                let detail =
                    text::one_line(&written[..written.floor_char_boundary(2 * DETAIL_BYTES)]);
                (ItemKind::Name(Kind::Macro), detail, span.file == syntax::FileId::BUILT_IN)
            }
            Origin::Function(function) => {
                let detail = if is_described { function.label() } else { String::new() };
                (ItemKind::Name(Kind::Function), detail, true)
            }
            Origin::Word(kind, detail) => (*kind, detail.to_string(), true),
        };
        let detail = text::shortened(detail, DETAIL_BYTES);
        Item { label: self.label.to_string(), kind, detail, is_built_in }
    }
}
