//! Types and declarations as source text.

use syntax::Name;

use super::Model;
use crate::{AddressSpace, Length, SymbolId, SymbolKind, Type, TypeKind};

impl Model {
    /// As a cast would spell it: `global const float *`. `private` shows only behind a pointer.
    pub fn type_text(&self, ty: Type) -> String {
        self.declarator_text(ty, String::new())
    }

    /// A symbol's declaration, without body or initializer: `kernel void scale(global float *x, int n)`.
    pub fn declaration_text(&self, id: SymbolId) -> String {
        let (symbol, name) = (&self[id], self.name(id).to_owned());
        if let Some(text) = self.written_declaration(id) {
            return text;
        }
        match (symbol.kind, self.kind(symbol.ty)) {
            (SymbolKind::Struct | SymbolKind::Union | SymbolKind::Enum, _) => self.tag_text(id),
            (SymbolKind::Label, _) => format!("{name}:"),
            (SymbolKind::Enumerator | SymbolKind::BuiltInFunction, _) => name,
            (SymbolKind::Typedef, _) => match self.aliased(symbol.ty) {
                Some(aliased) => format!("typedef {}", self.declarator_text(aliased, name)),
                None => name,
            },
            (SymbolKind::Function, TypeKind::Function(signature)) => {
                let parameters = self.function(id).map_or(&[][..], |function| &function.parameters);
                let mut texts: Vec<String> =
                    parameters.iter().map(|&parameter| self.declaration_text(parameter)).collect();
                texts.extend(signature.is_variadic.then(|| "...".to_owned()));
                let list = if texts.is_empty() { "void".to_owned() } else { texts.join(", ") };
                let kernel = if symbol.is_kernel { "kernel " } else { "" };
                format!(
                    "{kernel}{}",
                    self.declarator_text(signature.result, format!("{name}({list})"))
                )
            }
            _ => self.declarator_text(symbol.ty, name),
        }
    }

    fn declarator_text(&self, ty: Type, declarator: String) -> String {
        self.text_within(ty, declarator, &mut 300)
    }

    /// `typeof` can build types of any size, so the text is cut short when `steps` run out.
    fn text_within(&self, mut ty: Type, mut declarator: String, steps: &mut u32) -> String {
        let mut is_pointee = false;
        let bracketed =
            |text: String| if text.starts_with(['*', '^']) { format!("({text})") } else { text };
        let base = loop {
            if let Some(typedef) = self.typedef_of(ty) {
                break self.name(typedef).to_owned();
            }
            let Some(fewer) = steps.checked_sub(1) else { break "...".to_owned() };
            *steps = fewer;
            match self.kind(ty) {
                kind @ (TypeKind::Pointer(inner) | TypeKind::Block(inner)) => {
                    let mark = if matches!(kind, TypeKind::Block(_)) { '^' } else { '*' };
                    declarator = format!("{mark}{}{declarator}", qualifiers_text(ty, is_pointee));
                    (ty, is_pointee) = (inner, true);
                }
                TypeKind::Array(element, length) => {
                    let length = if let Length::Known(length) = length {
                        length.to_string()
                    } else {
                        String::new()
                    };
                    (ty, declarator) = (element, format!("{}[{length}]", bracketed(declarator)));
                }
                TypeKind::Function(function) => {
                    let parameters: Vec<String> = self[function.parameters]
                        .iter()
                        .map(|&ty| self.text_within(ty, String::new(), steps))
                        .collect();
                    declarator = format!("{}({})", bracketed(declarator), parameters.join(", "));
                    (ty, is_pointee) = (function.result, false);
                }
                TypeKind::Unknown => break "?".to_owned(),
                TypeKind::Void => break "void".to_owned(),
                TypeKind::Scalar(scalar) => break scalar.name().to_owned(),
                TypeKind::Vector(scalar, width) => break format!("{}{width}", scalar.name()),
                TypeKind::Record(tag) | TypeKind::Enum(tag, _) => break self.tag_text(tag),
                TypeKind::Pipe(packet) => {
                    break format!("pipe {}", self.text_within(packet, String::new(), steps));
                }
                TypeKind::Atomic(scalar) => break format!("atomic_{}", scalar.name()),
                TypeKind::Image(image) => break image.name().to_owned(),
                TypeKind::Opaque(opaque) => break opaque.name().to_owned(),
            }
        };
        let space = if declarator.starts_with('[') { "" } else { " " };
        format!("{}{base}{space}{declarator}", qualifiers_text(ty, is_pointee))
            .trim_end()
            .to_owned()
    }

    fn tag_text(&self, tag: SymbolId) -> String {
        let keyword = match self[tag].kind {
            SymbolKind::Union => "union",
            SymbolKind::Enum => "enum",
            _ => "struct",
        };
        format!(
            "{keyword} {}",
            if self[tag].name == Name::EMPTY { "{...}" } else { self.name(tag) }
        )
    }
}

/// Each word with a space after it.
fn qualifiers_text(ty: Type, is_pointee: bool) -> String {
    let words = [
        ty.address_space()
            .filter(|&space| is_pointee || space != AddressSpace::Private)
            .map(AddressSpace::name),
        ty.access().map(crate::Access::name),
        ty.is_const().then_some("const"),
        ty.is_volatile().then_some("volatile"),
        ty.is_restrict().then_some("restrict"),
    ];
    words.into_iter().flatten().flat_map(|word| [word, " "]).collect()
}
