//! Values with their C types, and their parts.

mod text;

use std::{ops::Range, rc::Rc};

use ir::{FunctionId, LocalId};
use sema::{Length, Model, Type, TypeKind};
use simulator::{Data, Launch, Memory, Region, Stepper};

use crate::Frame;

/// It means something until the debugger moves. One that is a variable, or a part of one, is read anew each time.
#[derive(Clone)]
pub struct Value {
    /// Knows the type.
    pub(crate) model: Rc<Model>,
    pub(crate) ty: Type,
    pub(crate) frame: Frame,
    pub(crate) storage: Storage,
    /// An expression for it in that frame, to which an index or a member can be appended.
    path: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Storage {
    Memory(u64),
    /// With the offset in bytes of a vector's component.
    Register {
        function: FunctionId,
        local: LocalId,
        offset: u64,
    },
    /// A computed value, from this byte on.
    Data(Rc<Data>, u64),
    /// It is `void`, or follows from an uninitialised value.
    Nowhere,
}

pub struct Variable {
    pub name: String,
    pub value: Value,
}

pub struct Description {
    pub text: String,
    pub type_name: String,
    pub children: Children,
    /// Where a memory view begins: at what a pointer points to, and else at the value itself.
    pub address: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Children {
    None,
    /// This many components or fields.
    Named(u64),
    /// This many elements. A pointer has those up to the end of its variable or buffer.
    Indexed(u64),
}

/// Reads values in a paused group.
pub(crate) struct Reader<'a> {
    pub(crate) launch: &'a Launch,
    pub(crate) memory: &'a Memory,
    pub(crate) stepper: &'a Stepper,
}

impl Value {
    pub(crate) fn new(
        model: Rc<Model>,
        ty: Type,
        frame: Frame,
        storage: Storage,
        path: Option<String>,
    ) -> Value {
        Value { model, ty, frame, storage, path }
    }

    /// As the result of the expression `text` in a frame.
    pub(crate) fn named(self, frame: Frame, text: &str) -> Value {
        let text = text.trim().trim_end_matches(';');
        let is_postfix = text.chars().all(|it| it.is_alphanumeric() || "_.[]".contains(it));
        Value {
            frame,
            path: Some(if is_postfix { text.to_owned() } else { format!("({text})") }),
            ..self
        }
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// An expression that gives it.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// In bytes. A vector of three has no padding here.
    fn size(&self) -> Option<u64> {
        ir::value_type(&self.model, self.ty)
            .map(ir::Type::size)
            .or(self.model.layout(self.ty).map(|it| it.size))
    }

    fn part(&self, ty: Type, bytes: u64, suffix: &str) -> Value {
        let storage = match self.storage.clone() {
            Storage::Memory(pointer) => Storage::Memory(pointer.wrapping_add(bytes)),
            Storage::Register { function, local, offset } => {
                Storage::Register { function, local, offset: offset + bytes }
            }
            Storage::Data(data, offset) => Storage::Data(data, offset + bytes),
            Storage::Nowhere => Storage::Nowhere,
        };
        Value {
            ty,
            storage,
            path: self.path.as_ref().map(|it| format!("{it}{suffix}")),
            ..self.clone()
        }
    }
}

impl Reader<'_> {
    pub(crate) fn describe(&self, value: &Value, is_hex: bool) -> Description {
        let address = match (value.model.kind(value.ty), &value.storage) {
            (TypeKind::Pointer(_) | TypeKind::Image(_), _) => {
                self.bits(value).filter(|it| self.launch.pointee(*it).is_some())
            }
            (_, Storage::Memory(pointer)) => Some(*pointer),
            _ => None,
        };
        let type_name = value.model.type_text(value.ty);
        Description {
            text: self.text(value, is_hex),
            type_name,
            children: self.count(value),
            address,
        }
    }

    fn count(&self, value: &Value) -> Children {
        let model = &value.model;
        match model.kind(value.ty) {
            _ if matches!(value.storage, Storage::Nowhere) => Children::None,
            TypeKind::Vector(_, width) => Children::Named(width.into()),
            TypeKind::Record(_) => Children::Named(model.members(value.ty).len() as u64),
            TypeKind::Array(_, Length::Known(length)) => Children::Indexed(length),
            TypeKind::Pointer(element) => match (self.pointed_to(value), model.kind(element)) {
                (Some((_, 1)), TypeKind::Record(_)) => {
                    Children::Named(model.members(element).len() as u64)
                }
                (Some((_, count @ 1..)), _) => Children::Indexed(count),
                _ => Children::None,
            },
            _ => Children::None,
        }
    }

    pub(crate) fn children(&self, value: &Value, range: Range<u64>) -> Vec<Variable> {
        let (model, children) = (&value.model, self.count(value));
        let (Children::Named(count) | Children::Indexed(count)) = children else {
            return Vec::new();
        };
        let (whole, dot) = match (model.kind(value.ty), self.pointed_to(value)) {
            (TypeKind::Pointer(ty), Some((pointer, _))) => {
                (Value { ty, storage: Storage::Memory(pointer), ..value.clone() }, "->")
            }
            _ => (value.clone(), "."),
        };
        let members = model.members(whole.ty);
        let child = |index: u64| {
            let (name, ty, offset) = match (children, model.kind(whole.ty)) {
                (Children::Indexed(_), _) => {
                    let element = model.pointee(value.ty)?;
                    let name = format!("[{index}]");
                    return Some(Variable {
                        value: whole.part(element, index * model.layout(element)?.size, &name),
                        name,
                    });
                }
                (_, TypeKind::Vector(scalar, width)) => {
                    let name = if width <= 4 {
                        ["x", "y", "z", "w"][index as usize].to_owned()
                    } else {
                        format!("s{index:x}")
                    };
                    (name, Type::scalar(scalar), index * scalar.size() as u64)
                }
                _ => {
                    let field = members[index as usize];
                    (
                        model.name(field).to_owned(),
                        model[field].ty,
                        model.offset_of(whole.ty, field)?,
                    )
                }
            };
            Some(Variable { value: whole.part(ty, offset, &format!("{dot}{name}")), name })
        };
        (range.start..range.end.min(count)).filter_map(child).collect()
    }

    /// For a pointer into a variable or a buffer, its bits and the number of elements from there on.
    fn pointed_to(&self, value: &Value) -> Option<(u64, u64)> {
        let TypeKind::Pointer(element) = value.model.kind(value.ty) else { return None };
        let (pointer, size) = (self.bits(value)?, value.model.layout(element)?.size);
        let pointee = self.launch.pointee(pointer)?;
        Some((
            pointer,
            pointee.size.checked_sub(u64::try_from(pointee.offset).ok()?)?.checked_div(size)?,
        ))
    }

    /// `None` if it lies outside its variable or buffer, or nowhere.
    fn data(&self, value: &Value) -> Option<Data> {
        let (size, lane) = (value.size()?, value.frame.lane);
        let slice = |data: &Data, offset: u64| {
            let bytes = offset as usize..(offset + size) as usize;
            Some(Data {
                bytes: data.bytes.get(bytes.clone())?.to_vec(),
                is_uninitialized: data.is_uninitialized[bytes].to_vec(),
            })
        };
        match value.storage {
            Storage::Memory(pointer) => {
                self.stepper.read(self.launch, self.memory, pointer, size, lane)
            }
            Storage::Register { function, local, offset } => {
                slice(&self.stepper.read_local(self.launch, function, local, lane), offset)
            }
            Storage::Data(ref data, offset) => slice(data, offset),
            Storage::Nowhere => None,
        }
    }

    /// Of a scalar or a pointer that has a value.
    fn bits(&self, value: &Value) -> Option<u64> {
        self.data(value).filter(|it| !it.is_uninitialized.contains(&true)).map(|it| it.bits())
    }

    pub(crate) fn number(&self, value: &Value) -> Option<f64> {
        let ty =
            ir::value_type(&value.model, value.ty).filter(|it| it.width == 1 && !it.is_pointer)?;
        Some(simulator::to_number(ty.scalar, self.bits(value)?))
    }

    pub(crate) fn region(&self, value: &Value) -> Option<Region> {
        let Storage::Memory(pointer) = value.storage else { return None };
        self.launch.region(pointer, value.size()?, value.frame.lane)
    }

    /// Evaluating an array or a struct loads nothing, so the simulator has not checked that it is there.
    pub(crate) fn check_bounds(&self, value: &Value) -> Result<(), String> {
        match (&value.storage, value.size()) {
            (Storage::Memory(pointer), Some(size)) if self.region(value).is_none() => {
                Err(match self.launch.pointee(*pointer) {
                    Some(pointee) => format!(
                        "`{}` lies outside `{}`.",
                        self.launch.name_bytes(*pointer, size),
                        pointee.name
                    ),
                    None => "The pointer points to no variable or buffer.".to_owned(),
                })
            }
            _ => Ok(()),
        }
    }
}
