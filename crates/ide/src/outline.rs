//! The declarations of a file, as a tree.

use sema::{Model, Site, SymbolKind};
use syntax::declarations::{self, Locals};
use syntax::{Name, Span};

use crate::{Document, Kind, text};

/// Limits the tree's depth, as editors draw it recursively.
const MAX_DEPTH: usize = 32;
const DETAIL_BYTES: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub name: String,
    pub kind: Kind,
    /// The type or signature. A kernel's starts with `kernel`.
    pub detail: String,
    /// The whole declaration, which contains `name_span` and the children.
    pub span: Span,
    pub name_span: Span,
    pub children: Vec<Item>,
}

/// Inactive branches are included, as far as their text tells.
pub fn outline(document: &Document) -> Vec<Item> {
    let model = document.model();
    let sites = model.sites().filter(|it| !model[it.symbol].is_local());
    let mut items: Vec<Item> = sites.filter_map(|it| of_site(document, model, it)).collect();
    items.extend(macros(document));
    items.extend(inactive_items(document));
    items.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end), it.name_span.start));
    items.dedup_by(|a, b| a.name_span == b.name_span && a.name == b.name);
    nest(items)
}

fn of_site(document: &Document, model: &Model, site: &Site) -> Option<Item> {
    let (source, symbol) = (document.source(), &model[site.symbol]);
    let name_span = source.display(site.name_token);
    let kind = Kind::from(symbol);
    let is_mention = kind.is_tag() && !site.is_definition;
    if name_span.file != document.file || is_mention || symbol.name == Name::EMPTY && !kind.is_tag()
    {
        return None;
    }
    let is_in_record = symbol.container.is_some_and(|it| Kind::from(&model[it]).is_tag());
    let detail = match symbol.kind {
        SymbolKind::Namespace => String::new(),
        _ if model.dialect().is_cpp && !kind.is_tag() => {
            without_name(&model.declaration_text(site.symbol), model.name(site.symbol))
        }
        SymbolKind::Function | SymbolKind::Variable | SymbolKind::Field => {
            model.type_text(symbol.ty)
        }
        SymbolKind::Typedef => {
            model.aliased(symbol.ty).map(|it| model.type_text(it)).unwrap_or_default()
        }
        SymbolKind::Enumerator => {
            symbol.value.map(|it| crate::hover::number(it, false)).unwrap_or_default()
        }
        _ => String::new(),
    };
    Some(Item {
        name: model.name(site.symbol).to_owned(),
        kind: if kind == Kind::Function && is_in_record { Kind::Method } else { kind },
        detail: finish_detail(kind, detail),
        span: name_span.cover(source.display(site.range)),
        name_span,
        children: Vec::new(),
    })
}

fn macros(document: &Document) -> impl Iterator<Item = Item> {
    let source = document.source();
    source.macros().filter(|(_, it)| it.span.file == document.file).map(|(_, definition)| {
        let rest = &document.text()[definition.name_span.end as usize
            ..definition.span.end.max(definition.name_span.end) as usize];
        Item {
            name: source.names().text(definition.name).to_owned(),
            kind: Kind::Macro,
            detail: finish_detail(Kind::Macro, text::one_line(rest)),
            span: definition.span.cover(definition.name_span),
            name_span: definition.name_span,
            children: Vec::new(),
        }
    })
}

fn inactive_items(document: &Document) -> Vec<Item> {
    let (text, inactive) = (document.text(), document.source().inactive_ranges(document.file));
    if inactive.is_empty() {
        return Vec::new();
    }
    let is_inactive = |offset: usize| {
        let next = inactive.partition_point(|it| it.range().end <= offset);
        inactive.get(next).is_some_and(|it| it.range().contains(&offset))
    };
    let declared = declarations::declarations(text, Locals::Skip).into_iter();
    let item = |declaration: declarations::Declared| {
        let name = &text[declaration.name.clone()];
        let detail = match declaration.kind {
            Kind::Macro => text::one_line(&text[declaration.name.end..declaration.range.end]),
            kind if kind.is_type() => String::new(),
            _ => without_name(&text::one_line(&text[declaration.head]), name),
        };
        let (name_span, detail) =
            (document.span(declaration.name), finish_detail(declaration.kind, detail));
        let span = document.span(declaration.range).cover(name_span);
        Item {
            name: name.to_owned(),
            kind: declaration.kind,
            detail,
            span,
            name_span,
            children: Vec::new(),
        }
    };
    declared.filter(|it| it.scope.is_none() && is_inactive(it.name.start)).map(item).collect()
}

fn without_name(declaration: &str, name: &str) -> String {
    let mut tokens = text::tokens_in(declaration, 0..declaration.len());
    match tokens.find(|it| declaration[it.range()] == *name) {
        Some(it) => [&declaration[..it.range().start], &declaration[it.range().end..]]
            .concat()
            .trim()
            .to_owned(),
        None => declaration.to_owned(),
    }
}

fn finish_detail(kind: Kind, detail: String) -> String {
    let detail = match detail.find("void (") {
        Some(start) if kind == Kind::Kernel => {
            format!("kernel {}", &detail[start + "void ".len()..])
        }
        _ if kind == Kind::Kernel && !detail.starts_with("kernel") => format!("kernel {detail}"),
        _ => detail,
    };
    text::shortened(detail, DETAIL_BYTES)
}

/// `items` are in the order of their starts, the longer first.
fn nest(items: Vec<Item>) -> Vec<Item> {
    let (mut roots, mut open) = (Vec::new(), Vec::<Item>::new());
    let mut close = |open: &mut Vec<Item>| {
        let Some(item) = open.pop().map(name_record) else { return };
        open.last_mut().map_or(&mut roots, |it| &mut it.children).push(item);
    };
    for item in items {
        while open.last().is_some_and(|it| !holds(it, &item)) || open.len() >= MAX_DEPTH {
            close(&mut open);
        }
        open.push(item);
    }
    while !open.is_empty() {
        close(&mut open);
    }
    tidy(&mut roots);
    roots
}

fn holds(outer: &Item, inner: &Item) -> bool {
    let may_hold = match outer.kind {
        Kind::Namespace => true,
        Kind::Typedef | Kind::Field | Kind::Variable => inner.kind.is_tag(),
        kind => kind.is_tag(),
    };
    may_hold && inner.span.end <= outer.span.end
}

/// `typedef struct { ... } Body` is one item: a struct with the typedef's name.
fn name_record(mut item: Item) -> Item {
    let is_wrapper = !item.kind.is_tag() && item.kind != Kind::Namespace;
    if is_wrapper
        && let [record] = &item.children[..]
        && (record.name.is_empty() || record.name == item.name)
        && let Some(record) = item.children.pop()
    {
        item.children = record.children;
        if item.kind == Kind::Typedef {
            (item.kind, item.detail) = (record.kind, String::new());
        }
    }
    item
}

fn tidy(items: &mut [Item]) {
    items.sort_by_key(|it| it.name_span.start);
    for item in items {
        if item.name.is_empty() {
            item.name = format!("(unnamed {})", item.kind.noun());
        }
        tidy(&mut item.children);
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::fixture::Fixture;

    fn check(fixture: &str, expected: Expect) {
        fn show(items: &[Item], depth: usize, text: &mut String) {
            for it in items {
                assert_eq!(it.span.cover(it.name_span), it.span);
                let row =
                    format!("{}{} {}: {}", "  ".repeat(depth), it.kind.noun(), it.name, it.detail);
                *text += &format!("{}\n", row.trim_end_matches([':', ' ']));
                show(&it.children, depth + 1, text);
            }
        }
        let mut text = String::new();
        show(&outline(&Fixture::new(fixture).document()), 0, &mut text);
        expected.assert_eq(&text);
    }

    #[test]
    fn lists_this_files_declarations_in_all_branches() {
        check(
            r#"
//- /other.h
#define ENTRY __kernel void
int elsewhere(void);
//- /main.cl
#include "other.h"
#define MAKE(T) T twice_##T(T x) { return 2 * x; }
typedef struct { float3 at; union { int i; float f; }; } Body;
enum { FAST = 4, SLOW };
constant float weights[2] = { 1, 2 }, bias = 0;
MAKE(int)
#ifdef DOUBLE
typedef double real;
__kernel void wide(global double *out) { int local_name; }
#else
typedef float real;
#endif
ENTRY step(global Body *all, uint n) { struct Inner { int a; } inner; half_typed(
"#,
            expect![[r#"
                macro MAKE: (T) T twice_##T(T x) { return 2 * x; }
                struct Body
                  field at: float3
                  union (unnamed union)
                    field i: int
                    field f: float
                enum (unnamed enum)
                  enumerator FAST: 4
                  enumerator SLOW: 5
                variable weights: constant float[2]
                variable bias: constant float
                function twice_int: int (int)
                type real
                kernel wide: kernel (global double *out)
                type real: float
                kernel step: kernel (global Body *, uint)
            "#]],
        );
    }

    #[test]
    fn lists_classes_and_namespaces() {
        check(
            r#"
//- /main.clcpp
namespace geo {
template <typename T> class Box {
public:
    T area() const { return side * side; }
    T side;
};
}
kernel void run(global float *out) {}
"#,
            expect![[r#"
                namespace geo
                  struct Box
                    method area: T () const
                    field side: T
                kernel run: kernel (global float *out)
            "#]],
        );
    }
}
