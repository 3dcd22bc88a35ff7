//! A value on one line.

use base::Scalar;
use sema::{SymbolKind, TypeKind};

use super::{Children, Reader, Storage, Value};

/// Of an array or a struct, this many numbers are shown.
const NUMBERS: usize = 12;
const UNINITIALIZED: &str = "<uninitialized>";

impl Reader<'_> {
    pub(super) fn text(&self, value: &Value, is_hex: bool) -> String {
        self.text_within(value, is_hex, &mut { NUMBERS })
    }

    fn text_within(&self, value: &Value, is_hex: bool, room: &mut usize) -> String {
        let kind = value.model.kind(value.ty);
        let (open, close) = match kind {
            TypeKind::Void => return "void".to_owned(),
            _ if matches!(value.storage, Storage::Nowhere) => return UNINITIALIZED.to_owned(),
            TypeKind::Vector(..) => ("(", ")"),
            TypeKind::Array(..) | TypeKind::Record(_) => ("{", "}"),
            _ => {
                *room = room.saturating_sub(1);
                return self
                    .bits(value)
                    .map_or(UNINITIALIZED.to_owned(), |it| self.scalar_text(value, it, is_hex));
            }
        };
        let (Children::Named(count) | Children::Indexed(count)) = self.count(value) else {
            return "{…}".to_owned();
        };
        // A vector is never cut short.
        let is_vector = matches!(kind, TypeKind::Vector(..));
        let (mut parts, mut has_a_value) = (Vec::new(), false);
        for child in self.children(value, 0..if is_vector { count } else { NUMBERS as u64 }) {
            if *room == 0 && !is_vector {
                break;
            }
            let text = self.text_within(&child.value, is_hex, room);
            has_a_value |= text != UNINITIALIZED;
            parts.push(if let TypeKind::Record(_) = kind {
                format!("{} = {text}", child.name)
            } else {
                text
            });
        }
        let is_whole = parts.len() as u64 == count;
        if count > 0 && !has_a_value && (is_whole || self.is_all_uninitialized(value)) {
            return UNINITIALIZED.to_owned();
        }
        parts.extend((!is_whole).then(|| "…".to_owned()));
        format!("{open}{}{close}", parts.join(", "))
    }

    fn is_all_uninitialized(&self, value: &Value) -> bool {
        const LARGEST: u64 = 1 << 20;
        value.size().is_some_and(|it| it <= LARGEST)
            && self.data(value).is_some_and(|it| !it.is_uninitialized.contains(&false))
    }

    fn scalar_text(&self, value: &Value, bits: u64, is_hex: bool) -> String {
        let model = &value.model;
        let scalar = ir::value_type(model, value.ty).map_or(Scalar::ULong, |it| it.scalar);
        let number = simulator::show(scalar, bits);
        match model.kind(value.ty) {
            TypeKind::Pointer(_) if bits == 0 => "NULL".to_owned(),
            TypeKind::Pointer(element) if self.launch.pointee(bits).is_some() => {
                format!(
                    "&{}",
                    self.launch.name_bytes(bits, model.layout(element).map_or(1, |it| it.size))
                )
            }
            TypeKind::Image(_) => match self.launch.image_size(self.memory, bits) {
                Some(size) => format!("image of {} pixels", protocol::runs::text::size(&size)),
                None => "NULL".to_owned(),
            },
            TypeKind::Pointer(_) => format!("{bits:#x}"),
            _ if scalar == Scalar::Bool => (bits != 0).to_string(),
            _ if is_hex && !scalar.is_float() => format!("{bits:#x}"),
            TypeKind::Enum(tag, _) => {
                let is_it = |it: &sema::Symbol| {
                    it.kind == SymbolKind::Enumerator
                        && it.container == Some(tag)
                        && matches!(it.value, Some(sema::Value::Int(own)) if own.to_string() == number)
                };
                let name = model.symbols().find(|it| is_it(it.1)).map(|it| model.name(it.0));
                name.map_or(number.clone(), |it| format!("{number} ({it})"))
            }
            _ => number,
        }
    }
}
