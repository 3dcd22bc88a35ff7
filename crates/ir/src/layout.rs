//! The shape of an object in memory.

use std::{ops::Range, sync::Arc};

use crate::Type;

/// Sizes and offsets are in bytes.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
    pub kind: LayoutKind,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LayoutKind {
    Value(Type),
    /// The element and the length.
    Array(Arc<Layout>, u64),
    Record {
        fields: Vec<Field>,
        is_union: bool,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    /// Empty for a nameless struct or union.
    pub name: String,
    pub offset: u64,
    pub layout: Arc<Layout>,
}

impl Layout {
    pub fn of(ty: Type) -> Arc<Layout> {
        Arc::new(Layout { size: ty.stride(), alignment: ty.stride(), kind: LayoutKind::Value(ty) })
    }

    pub fn array(element: Arc<Layout>, length: u64) -> Arc<Layout> {
        let (size, alignment) = (element.size.saturating_mul(length), element.alignment);
        Arc::new(Layout { size, alignment, kind: LayoutKind::Array(element, length) })
    }

    /// The path to the innermost part that holds these bytes, such as `[2].position.y`.
    pub fn path_to(&self, bytes: Range<u64>) -> String {
        let within = |start: u64| bytes.start - start..bytes.end - start;
        match &self.kind {
            LayoutKind::Value(ty) => {
                let size = ty.scalar.size() as u64;
                match (bytes.start / size, ty.width) {
                    (_, 1) => String::new(),
                    (index, _) if bytes.end > (index + 1) * size => String::new(),
                    (index @ ..4, ..=4) => format!(".{}", ["x", "y", "z", "w"][index as usize]),
                    (index, _) => format!(".s{index:x}"),
                }
            }
            LayoutKind::Array(element, _) => {
                let index = bytes.start / element.size.max(1);
                format!("[{index}]{}", element.path_to(within(index * element.size)))
            }
            LayoutKind::Record { fields, .. } => {
                let holds = |field: &&Field| {
                    field.offset <= bytes.start && bytes.end <= field.offset + field.layout.size
                };
                fields.iter().find(holds).map_or(String::new(), |field| {
                    let dot = if field.name.is_empty() { "" } else { "." };
                    format!("{dot}{}{}", field.name, field.layout.path_to(within(field.offset)))
                })
            }
        }
    }

    /// The number or vector that holds this byte, with its offset. `None` for padding, and for a byte of a union that
    /// some member leaves unused.
    pub fn value_at(&self, byte: u64) -> Option<(u64, Type)> {
        let inner = |start: u64, layout: &Layout| {
            let (offset, ty) = layout.value_at(byte.checked_sub(start)?)?;
            Some((start + offset, ty))
        };
        match &self.kind {
            _ if byte >= self.size => None,
            LayoutKind::Value(ty) => (byte < ty.size()).then_some((0, *ty)),
            LayoutKind::Array(element, _) => inner(byte - byte % element.size, element),
            LayoutKind::Record { fields, is_union: true } => {
                inner(0, &fields.iter().min_by_key(|it| it.layout.size)?.layout)
            }
            LayoutKind::Record { fields, .. } => {
                fields.iter().find_map(|it| inner(it.offset, &it.layout))
            }
        }
    }
}
