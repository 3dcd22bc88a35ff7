//! From the front end's types to the IR's types and layouts.

use std::sync::Arc;

use reference::Opaque;
use sema::{Length, Model, TypeKind};
use syntax::tree::{ExprId, ExprKind, Node};

use super::{Lowerer, Result, Unit, Unsupported};
use crate::{Field, Layout, LayoutKind, Type};

/// `None` for a type whose values are no operands.
pub fn value_type(model: &Model, ty: sema::Type) -> Option<Type> {
    Some(match model.kind(ty) {
        TypeKind::Scalar(it) | TypeKind::Enum(_, it) | TypeKind::Atomic(it) => Type::of(it),
        TypeKind::Vector(scalar, width) => Type::vector(scalar, width),
        TypeKind::Pointer(_) | TypeKind::Image(_) => Type::POINTER,
        TypeKind::Opaque(Opaque::Sampler) => Type::UINT,
        TypeKind::Opaque(Opaque::AtomicFlag) => Type::INT,
        TypeKind::Opaque(Opaque::Event) => Type::ULONG,
        _ => return None,
    })
}

impl Unit<'_> {
    pub(super) fn layout(&mut self, model: &Model, ty: sema::Type) -> Option<Arc<Layout>> {
        self.layout_within(model, ty, syntax::limits::NESTING)
    }

    fn layout_within(
        &mut self,
        model: &Model,
        ty: sema::Type,
        depth: usize,
    ) -> Option<Arc<Layout>> {
        let depth = depth.checked_sub(1)?;
        match model.kind(ty) {
            TypeKind::Array(element, Length::Known(length)) => {
                Some(Layout::array(self.layout_within(model, element, depth)?, length))
            }
            TypeKind::Array(element, Length::Unsized) => {
                Some(Layout::array(self.layout_within(model, element, depth)?, 0))
            }
            TypeKind::Record(symbol) => {
                let key = model[symbol].range?.first;
                if let Some(known) = self.records.get(&key) {
                    return known.clone();
                }
                let record = model.record(symbol)?;
                let field = |field: &sema::Field| {
                    let layout = self.layout_within(model, model[field.symbol].ty, depth)?;
                    Some(Field {
                        name: model.name(field.symbol).to_owned(),
                        offset: field.offset,
                        layout,
                    })
                };
                let fields: Option<Vec<Field>> = record.fields.iter().map(field).collect();
                let layout =
                    record.layout.zip(fields).map(|(sema::Layout { size, alignment }, fields)| {
                        Arc::new(Layout {
                            size,
                            alignment,
                            kind: LayoutKind::Record { fields, is_union: record.is_union },
                        })
                    });
                self.records.insert(key, layout.clone());
                layout
            }
            _ => value_type(model, ty).map(Layout::of),
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn value_type(&self, ty: sema::Type) -> Result<Type> {
        value_type(self.model, ty).ok_or_else(|| self.unsupported_type(ty))
    }

    /// The type of an expression's value, in which an array is a pointer.
    pub(super) fn type_of(&self, expr: ExprId) -> Result<Type> {
        match self.model.kind(self.model.type_of(expr)) {
            TypeKind::Array(..) => Ok(Type::POINTER),
            TypeKind::Unknown => Err(self.cause_of_unknown(expr)),
            _ => self.value_type(self.model.type_of(expr)),
        }
    }

    pub(super) fn layout(&mut self, ty: sema::Type) -> Result<Arc<Layout>> {
        self.unit.layout(self.model, ty).ok_or_else(|| self.unsupported_type(ty))
    }

    /// The size of what a pointer points to, in which `void` is a byte.
    pub(super) fn stride(&mut self, pointer: sema::Type) -> Result<i64> {
        let pointee = self.model.pointee(pointer).ok_or_else(|| self.unsupported_type(pointer))?;
        Ok(if self.model.kind(pointee) == TypeKind::Void {
            1
        } else {
            self.layout(pointee)?.size as i64
        })
    }

    /// The alignment of a type, which an attribute of its typedef may have changed.
    pub(super) fn alignment(&self, ty: sema::Type) -> u64 {
        self.model.layout(ty).map_or(1, |it| it.alignment)
    }

    pub(super) fn is_record(&self, ty: sema::Type) -> bool {
        matches!(self.model.kind(ty), TypeKind::Record(_))
    }

    fn unsupported_type(&self, ty: sema::Type) -> Unsupported {
        self.unsupported(match self.model.kind(ty) {
            TypeKind::Pipe(_) | TypeKind::Opaque(Opaque::ReserveId) => "pipes".to_owned(),
            TypeKind::Block(_) => "blocks".to_owned(),
            TypeKind::Opaque(_) => "enqueueing from the device".to_owned(),
            TypeKind::Unknown => "a type that is not known".to_owned(),
            _ => format!("the type `{}`", self.model.type_text(ty.unqualified())),
        })
    }

    /// Names the part of an expression for which the front end has no type.
    pub(super) fn cause_of_unknown(&self, expr: ExprId) -> Unsupported {
        let is_unresolved = |part: &ExprId| {
            matches!(self.tree[*part].kind, ExprKind::Name) && self.model.referent(*part).is_none()
        };
        let mut parts = self.tree.walk(Node::Expr(expr)).filter_map(|node| match node {
            Node::Expr(part) => Some(part),
            Node::Stmt(_) => None,
        });
        let cause = parts.find(is_unresolved).unwrap_or(expr);
        Unsupported { what: format!("`{}`", self.text(cause)), range: self.tree[cause].range }
    }
}
