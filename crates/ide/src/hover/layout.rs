//! Sizes, offsets and padding on the device.

use sema::{Record, SymbolKind, SymbolRef, TypeKind};

use crate::Kind;
use crate::markdown::code_block;

const MAX_ROWS: usize = 64;

pub(super) fn summary(named: SymbolRef<'_>) -> Option<String> {
    let (model, symbol) = (named.model, named.symbol());
    if symbol.kind == SymbolKind::Field {
        let record = model.record(symbol.container?).filter(|it| it.layout.is_some())?;
        let field = record.fields.iter().find(|it| it.symbol == named.id)?;
        let padding = match field.padding_after {
            0 => String::new(),
            padding => format!(", then {} of padding", bytes(padding)),
        };
        return Some(format!("Offset {}, size {}{padding}.", field.offset, bytes(field.size)));
    }
    let is_aggregate = matches!(model.kind(symbol.ty), TypeKind::Record(_) | TypeKind::Array(..));
    let layout =
        model.layout(symbol.ty).filter(|_| is_aggregate || Kind::from(symbol).is_type())?;
    let padding = match record_of(named).map(padding) {
        Some(padding @ 1..) => format!(", with {} of padding", bytes(padding)),
        _ => String::new(),
    };
    Some(format!("Size {}{padding}; alignment {}.", bytes(layout.size), layout.alignment))
}

/// In a block of code, as editors draw Markdown's tables poorly or not at all.
pub(super) fn table(named: SymbolRef<'_>) -> Option<String> {
    let record = record_of(named).filter(|it| !it.fields.is_empty())?;
    let mut rows = vec!["// offset  size".to_owned()];
    let row = |offset: u64, size: u64, what: &str| format!("{offset:>9} {size:>5}  {what}");
    for field in record.fields.iter().take(MAX_ROWS) {
        rows.push(row(field.offset, field.size, &named.model.declaration_text(field.symbol)));
        if field.padding_after > 0 && !record.is_union {
            rows.push(row(field.offset + field.size, field.padding_after, "// padding"));
        }
    }
    if record.fields.len() > MAX_ROWS {
        rows.push(format!("// and {} more", record.fields.len() - MAX_ROWS));
    }
    Some(code_block(&rows.join("\n")))
}

/// The struct or union that a tag or a typedef names, if its layout is known.
fn record_of(named: SymbolRef<'_>) -> Option<&Record> {
    let TypeKind::Record(record) = named.model.kind(named.symbol().ty) else { return None };
    named
        .model
        .record(record)
        .filter(|it| it.layout.is_some() && Kind::from(named.symbol()).is_type())
}

fn padding(record: &Record) -> u64 {
    let gaps = record.fields.iter().map(|it| it.padding_after);
    if record.is_union { gaps.min().unwrap_or(0) } else { gaps.sum() }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
