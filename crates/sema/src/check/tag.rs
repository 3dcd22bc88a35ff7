//! Structs, unions and enums.

use reference::Opaque;
use rustc_hash::FxHashMap;
use syntax::tree::{BaseType, DeclId, Enumerator, Tag, TagBody, TagId, TagKind};
use syntax::{Code, List, Name, TokenId, TokenRange};

use super::Checker;
use super::pragma::ClangExtension;
use super::scope::Namespace;
use super::type_name::Attributes;
use crate::{
    Field, Layout, Length, Record, Scalar, Symbol, SymbolId, SymbolKind, Type, TypeKind, Value,
};

impl Checker<'_> {
    /// `is_alone` says that no declarator follows, so that `struct S;` declares a new tag.
    pub(super) fn tag(&mut self, id: TagId, is_alone: bool) -> Type {
        let tag = &self.tree[id];
        let symbol = self.tag_symbol(tag, is_alone);
        match tag.body {
            Some(TagBody::Fields(fields)) => self.define_record(symbol, tag, fields),
            Some(TagBody::Enumerators { underlying, enumerators }) => {
                let attributes = self.attributes(tag.attributes, Attributes::default());
                self.define_enum(symbol, attributes, underlying, enumerators)
            }
            None => {}
        }
        if tag.body.is_some() || is_alone || self.model[symbol].name_token == tag.name {
            self.add_site(symbol, tag.name, tag.range, tag.body.is_some());
        }
        self.model[symbol].ty
    }

    fn tag_symbol(&mut self, tag: &Tag, is_alone: bool) -> SymbolId {
        let kind = match tag.kind {
            TagKind::Struct => SymbolKind::Struct,
            TagKind::Union => SymbolKind::Union,
            TagKind::Enum => SymbolKind::Enum,
        };
        if let Some(token) = tag.name {
            let name = self.source[token].name;
            let is_new = tag.body.is_some() || is_alone;
            let earlier = if is_new {
                self.lookup_here(Namespace::Tags, name)
            } else {
                self.lookup(Namespace::Tags, name)
            };
            if let Some(earlier) = earlier {
                let is_defined =
                    self.model.record(earlier).is_some() || self.model[earlier].is_defined;
                if self.model[earlier].kind != kind {
                    self.redefinition(token, earlier, "is already another kind of tag");
                } else if tag.body.is_some() && is_defined {
                    self.redefinition(token, earlier, "is already defined");
                } else {
                    self.model.resolutions.set(token, earlier);
                    return earlier;
                }
            }
        }
        let id = SymbolId::new(self.model.symbols.len());
        let ty = if kind == SymbolKind::Enum {
            TypeKind::Enum(id, Scalar::UInt)
        } else {
            TypeKind::Record(id)
        };
        let ty = self.model.types.intern(ty);
        self.model.add_symbol(self.new_symbol(kind, tag.name, tag.range, ty));
        self.bind(Namespace::Tags, id);
        id
    }

    fn define_enum(
        &mut self,
        symbol: SymbolId,
        attributes: Attributes,
        underlying: Option<DeclId>,
        enumerators: List<Enumerator>,
    ) {
        let fixed = underlying
            .map(|ty| self.type_name(ty))
            .and_then(|ty| self.model.shape(ty))
            .map(|(scalar, _)| scalar);
        let fitting = |lowest: i128, highest: i128| match (lowest, highest) {
            (0.., ..=0xffff_ffff) => Scalar::UInt,
            (0.., _) => Scalar::ULong,
            (-0x8000_0000.., ..=0x7fff_ffff) => Scalar::Int,
            _ => Scalar::Long,
        };
        let (mut next, mut lowest, mut highest) = (Some(0), 0, 0);
        for enumerator in &self.tree[enumerators] {
            let value = enumerator
                .value
                .map_or(next, |value| self.integer_constant(value, "An enumerator's value"));
            next = value.map(|value| value + 1);
            let known = value.unwrap_or(0);
            (lowest, highest) = (known.min(lowest), known.max(highest));
            let scalar = fixed.unwrap_or(if i32::try_from(known).is_ok() {
                Scalar::Int
            } else {
                fitting(known, known)
            });
            let last = enumerator.value.map_or(enumerator.name, |value| self.range(value).last);
            let (name, range) =
                (Some(enumerator.name), TokenRange { first: enumerator.name, last });
            let new = self.new_symbol(SymbolKind::Enumerator, name, range, Type::scalar(scalar));
            let id = self.declare(Symbol {
                container: Some(symbol),
                value: value.map(Value::Int),
                ..new
            });
            self.add_site(id, name, range, true);
        }
        let smallest = match (lowest, highest) {
            _ if !attributes.is_packed => fitting(lowest, highest),
            (0.., ..=0xff) => Scalar::UChar,
            (0.., ..=0xffff) => Scalar::UShort,
            (-0x80.., ..=0x7f) => Scalar::Char,
            (-0x8000.., ..=0x7fff) => Scalar::Short,
            _ => fitting(lowest, highest),
        };
        let ty = self.model.types.intern(TypeKind::Enum(symbol, fixed.unwrap_or(smallest)));
        let ty = self.model.types.aligned(ty, attributes.alignment);
        self.update(symbol, |symbol| (symbol.ty, symbol.is_defined) = (ty, true));
    }

    fn define_record(&mut self, symbol: SymbolId, tag: &Tag, declarations: List<DeclId>) {
        let mut members: Vec<(SymbolId, Attributes)> = Vec::new();
        let mut has_layout = true;
        for &id in &self.tree[declarations] {
            let declaration = &self.tree[id];
            let base =
                self.specified_type(&declaration.specifiers, declaration.declarators.is_empty());
            let is_nameless = matches!(declaration.specifiers.base,
                BaseType::Tag(inner) if self.tree[inner].name.is_none());
            if declaration.declarators.is_empty()
                && is_nameless
                && matches!(self.kind(base.0), TypeKind::Record(_))
            {
                members.push((self.add_field(symbol, None, declaration.range, base.0), base.1));
            }
            for declarator in &self.tree[declaration.declarators] {
                let declared = self.declared(base, declarator);
                if let Some(width) = declarator.bit_width {
                    self.integer_constant(width, "A width");
                    has_layout = false;
                    if !self.allows(ClangExtension::BitFields) {
                        self.error(
                            Code::Declaration,
                            declarator.range,
                            "OpenCL C has no bit-fields. Use masks and shifts.",
                        );
                    }
                }
                if let Some(name) = declarator.name {
                    self.check_field(name, declared.ty);
                    let range =
                        TokenRange { first: declaration.range.first, last: declarator.range.last };
                    members.push((
                        self.add_field(symbol, Some(name), range, declared.ty),
                        declared.attributes,
                    ));
                }
            }
        }
        let mut record = self.lay_out(tag, &members);
        record.layout = record.layout.filter(|_| has_layout);
        for index in 0..record.fields.len() {
            let Field { symbol: field, offset, .. } = record.fields[index];
            let mut named = vec![(self.model[field].name, (field, 0))];
            if let (Name::EMPTY, TypeKind::Record(inner)) =
                (self.model[field].name, self.kind(self.model[field].ty))
            {
                named = self
                    .model
                    .record(inner)
                    .map(|inner| inner.by_name.clone().into_iter().collect())
                    .unwrap_or_default();
            }
            for (name, (field, inner_offset)) in named {
                let earlier =
                    record.by_name.insert(name, (field, offset.saturating_add(inner_offset)));
                if let Some(((earlier, _), token)) = earlier.zip(self.model[field].name_token) {
                    self.redefinition(token, earlier, "is already a member");
                }
            }
        }
        let index = self.model.records.push(record);
        self.model.set_details(symbol, index);
    }

    fn add_field(
        &mut self,
        record: SymbolId,
        name: Option<TokenId>,
        range: TokenRange,
        ty: Type,
    ) -> SymbolId {
        let field = self.model.add_symbol(Symbol {
            container: Some(record),
            ..self.new_symbol(SymbolKind::Field, name, range, ty)
        });
        self.add_site(field, name, range, true);
        field
    }

    fn check_field(&mut self, name: TokenId, ty: Type) {
        let complaint = match self.kind(ty) {
            TypeKind::Unknown => return,
            _ if ty.address_space().is_some() => {
                "cannot have an address space: it lives where its struct does".to_owned()
            }
            TypeKind::Array(..) => return,
            TypeKind::Image(_)
            | TypeKind::Function(_)
            | TypeKind::Opaque(Opaque::Sampler | Opaque::Event) => {
                format!("cannot have the type {}", self.quoted(ty))
            }
            _ if !self.is_complete(ty) => format!("has the incomplete type {}", self.quoted(ty)),
            _ => return,
        };
        self.error(
            Code::Declaration,
            name,
            format!("The member `{}` {complaint}.", self.text(name)),
        );
    }

    fn lay_out(&mut self, tag: &Tag, members: &[(SymbolId, Attributes)]) -> Record {
        let (own, is_union) =
            (self.attributes(tag.attributes, Attributes::default()), tag.kind == TagKind::Union);
        let packing = self.pragmas.packing(tag.range.first).map_or(u64::MAX, u64::from);
        let (mut fields, mut is_known) = (Vec::new(), true);
        let mut whole = Layout { size: 0, alignment: own.alignment.map_or(1, u64::from) };
        for &(symbol, attributes) in members {
            let layout = match self.kind(self.model[symbol].ty) {
                TypeKind::Array(element, Length::Unsized) => {
                    self.model.layout(element).map(|it| Layout { size: 0, ..it })
                }
                _ => self.model.layout(self.model[symbol].ty),
            };
            is_known &= layout.is_some() && whole.size < 1 << 48;
            let Layout { size, alignment } =
                layout.filter(|_| is_known).unwrap_or(Layout { size: 0, alignment: 1 });
            let natural = if own.is_packed || attributes.is_packed { 1 } else { alignment };
            let alignment = natural.max(attributes.alignment.map_or(1, u64::from)).min(packing);
            let offset = if is_union { 0 } else { whole.size.next_multiple_of(alignment) };
            whole = Layout {
                size: whole.size.max(offset + size),
                alignment: whole.alignment.max(alignment),
            };
            fields.push(Field { symbol, offset, size, padding_after: 0 });
        }
        whole.size = whole.size.next_multiple_of(whole.alignment);
        let mut end = whole.size;
        for field in fields.iter_mut().rev() {
            field.padding_after = end - field.offset - field.size;
            end = if is_union { end } else { field.offset };
        }
        Record {
            is_union,
            fields,
            layout: is_known.then_some(whole),
            by_name: FxHashMap::default(),
        }
    }
}
