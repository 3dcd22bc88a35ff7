//! The kernels that the front end has found, in the terms of a run.

use arrays::{Field, Record, Scalar, Type};
use base::ImageShape;
use project::FileRange;
use reference::{BuiltIn, Opaque, Scope, WorkItemQuery};
use rustc_hash::FxHashSet;
use sema::{
    Access, AddressSpace, Analysis, Body, Function, Length, Model, SymbolId, TypeKind, Value,
};
use syntax::tree::{ExprKind, Node};

use super::{DimensionUse, Kind, Member, Parameter, Pixels, Signature};
use crate::Unit;

/// The host keeps a name and an offset for each number of an element.
const MAX_ELEMENT_SIZE: u64 = 1 << 20;
const MAX_NESTING: usize = 32;
const MAX_CALLS: usize = 10_000;

/// The kernels that the unit's own file defines, with the places where their definitions start.
pub fn kernels_in_focus(unit: &Unit) -> Vec<(String, FileRange)> {
    let (model, source) = (unit.analysis.model(), unit.analysis.source());
    let named = |kernel: &Function| {
        let tokens = [model.tree()[kernel.declaration].range.first, kernel.name_token];
        let [start, name] = tokens.map(|it| source.display(it));
        let span = if start.file == name.file { start } else { name };
        let span = Some(span).filter(|it| it.file == unit.focus)?;
        Some((model.name(kernel.symbol).to_owned(), unit.place(span)?))
    };
    kernels(model).filter_map(named).collect()
}

pub fn signature(unit: &Unit, name: &str) -> Option<Signature> {
    let model = unit.analysis.model();
    let kernel = kernels(model).find(|it| model.name(it.symbol) == name)?;
    let site = model.sites().find(|it| it.symbol == kernel.symbol && it.is_definition)?;
    let body: Vec<&str> = words(model, site).into_iter().skip_while(|it| *it != "{").collect();
    let parameters = kernel.parameters.iter().map(|&id| Parameter {
        name: model.name(id).to_owned(),
        declaration: model.declaration_text(id),
        kind: kind(model, model[id].ty).unwrap_or(Kind::Unsupported),
        members: members(model, model[id].ty),
        is_read: model[id].ty.access() != Some(Access::WriteOnly)
            && !is_only_assigned(&body, model.name(id)),
        pixels: pixels(&body, model.name(id)),
    });
    let (dimension_use, uses_groups) = work_item_use(&unit.analysis, kernel.symbol);
    let highest = (0..3).rfind(|it| dimension_use.ids[*it] || dimension_use.sizes[*it]);
    let place = unit.place(unit.analysis.source().display(kernel.name_token));
    Some(Signature {
        name: name.to_owned(),
        place: place.unwrap_or_else(|| FileRange::top(&unit.kernel)),
        parameters: parameters.collect(),
        dimensions: highest.unwrap_or(0) + 1,
        dimension_use,
        uses_groups,
        required_work_group: kernel.required_work_group_size.map(|it| it.0),
    })
}

pub fn kernel_names(unit: &Unit) -> impl Iterator<Item = &str> {
    let model = unit.analysis.model();
    kernels(model).map(|it| model.name(it.symbol))
}

pub fn kernels(model: &Model) -> impl Iterator<Item = &Function> {
    model.functions().filter(|it| it.is_kernel && it.body.is_some())
}

fn kind(model: &Model, ty: sema::Type) -> Option<Kind> {
    Some(match model.kind(ty) {
        TypeKind::Pointer(pointee) | TypeKind::Array(pointee, _) => {
            let element = match model.kind(pointee) {
                TypeKind::Void => Type::Scalar(Scalar::UChar),
                _ => data_type(model, pointee, 0)?,
            };
            match pointee.address_space()? {
                AddressSpace::Global => Kind::Global { element, writable: !pointee.is_const() },
                AddressSpace::Constant => Kind::Constant(element),
                AddressSpace::Local => Kind::Local(element),
                AddressSpace::Private | AddressSpace::Generic => return None,
            }
        }
        TypeKind::Image(image) => Kind::Image {
            shape: ImageShape::from_name(&image.name().replace("_depth", ""))?,
            writable: ty.access().is_some_and(|it| it != Access::ReadOnly),
        },
        TypeKind::Opaque(Opaque::Sampler) => Kind::Sampler,
        _ => Kind::Value(data_type(model, ty, 0)?),
    })
}

fn data_type(model: &Model, ty: sema::Type, depth: usize) -> Option<Type> {
    let size = model.layout(ty)?.size;
    if size > MAX_ELEMENT_SIZE || depth > MAX_NESTING {
        return None;
    }
    Some(match model.kind(ty) {
        TypeKind::Scalar(it) | TypeKind::Enum(_, it) | TypeKind::Atomic(it) => {
            Type::Scalar(scalar(it))
        }
        TypeKind::Vector(it, length) => Type::Vector(scalar(it), length.into()),
        TypeKind::Opaque(Opaque::AtomicFlag) => Type::Scalar(Scalar::Int),
        TypeKind::Pointer(_) => Type::Scalar(scalar(model.size_type())),
        TypeKind::Array(element, Length::Known(length)) => {
            Type::Array(Box::new(data_type(model, element, depth + 1)?), length as usize)
        }
        TypeKind::Record(id) => {
            let record = model.record(id)?;
            let field = |(index, field): (usize, &sema::Field)| {
                let name = match model.name(field.symbol) {
                    "" => format!("_{index}"),
                    name => name.to_owned(),
                };
                let ty = data_type(model, model[field.symbol].ty, depth + 1)?;
                Some(Field { name, offset: field.offset as usize, ty })
            };
            Type::Record(Record {
                name: model.name(model.typedef_of(ty).unwrap_or(id)).to_owned(),
                size: size as usize,
                is_union: record.is_union,
                fields: record.fields.iter().enumerate().map(field).collect::<Option<_>>()?,
            })
        }
        _ => return None,
    })
}

fn members(model: &Model, parameter: sema::Type) -> Vec<Member> {
    let mut members = Vec::new();
    let ty = model.pointee(parameter).unwrap_or(parameter);
    if data_type(model, ty, 0).is_some() {
        add_members(model, ty, "", 0, &mut members);
    }
    members
}

/// An array's first element stands for all.
fn add_members(model: &Model, ty: sema::Type, path: &str, offset: u64, members: &mut Vec<Member>) {
    let type_name = match model.kind(ty) {
        TypeKind::Scalar(it) | TypeKind::Enum(_, it) => Some(it.name().to_owned()),
        TypeKind::Vector(it, length) => Some(format!("{}{length}", it.name())),
        _ => None,
    };
    let size = model.layout(ty).map_or(0, |it| it.size);
    members.push(Member { path: path.to_owned(), offset, size, type_name });
    match model.kind(ty) {
        TypeKind::Array(element, _) => {
            add_members(model, element, &format!("{path}[0]"), offset, members)
        }
        TypeKind::Record(id) => add_fields(model, id, path, offset, members),
        _ => {}
    }
}

fn add_fields(model: &Model, record: SymbolId, path: &str, offset: u64, members: &mut Vec<Member>) {
    for field in model.record(record).into_iter().flat_map(|it| &it.fields) {
        let (ty, offset) = (model[field.symbol].ty, offset + field.offset);
        match (model.name(field.symbol), model.kind(ty)) {
            ("", TypeKind::Record(anonymous)) => {
                add_fields(model, anonymous, path, offset, members)
            }
            (name, _) => add_members(model, ty, &format!("{path}.{name}"), offset, members),
        }
    }
}

/// A `bool` is a byte.
fn scalar(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::UChar } else { scalar }
}

/// The dimensions, and whether work-groups matter, by the calls in the kernel and in all that it calls.
fn work_item_use(analysis: &Analysis, kernel: SymbolId) -> (DimensionUse, bool) {
    // Each function, with the arguments that are constants.
    let mut pending = vec![(kernel, Vec::<Option<i128>>::new())];
    let mut seen = FxHashSet::default();
    let (mut dimensions, mut uses_groups) = (DimensionUse::default(), false);
    while let Some((function, constants)) = pending.pop() {
        let Some(Body { model, function, root }) = analysis.body(function) else { continue };
        let tree = model.tree();
        let constant = |expr| match model.value(expr) {
            Some(Value::Int(value)) => Some(value),
            _ => *constants.get(
                function.parameters.iter().position(|it| Some(*it) == model.referent(expr))?,
            )?,
        };
        for node in tree.walk(Node::Stmt(root)) {
            let Node::Expr(expr) = node else { continue };
            let ExprKind::Call { callee, arguments } = tree[expr].kind else { continue };
            let Some(callee) = model.resolve(tree[callee].range.first) else { continue };
            let values: Vec<Option<i128>> = tree[arguments]
                .iter()
                .map(|argument| constant(*argument).filter(|it| (0..3).contains(it)))
                .collect();
            let built_in = reference::function(model.name(callee)).map(reference::Function::id);
            uses_groups |= built_in.is_some_and(depends_on_work_group);
            dimensions.is_flexible |= model.name(callee) == "get_work_dim";
            if let Some(BuiltIn::WorkItem(query)) = built_in {
                use WorkItemQuery::{GlobalId, GroupId, LocalId};
                let is_id = matches!(query, GlobalId | LocalId | GroupId);
                let asked = if is_id { &mut dimensions.ids } else { &mut dimensions.sizes };
                match values[..] {
                    [Some(dimension)] => asked[dimension as usize] = true,
                    _ => dimensions.is_flexible = true,
                }
            }
            if seen.len() < MAX_CALLS && seen.insert((callee, values.clone())) {
                pending.push((callee, values));
            }
        }
    }
    (dimensions, uses_groups)
}

fn depends_on_work_group(built_in: BuiltIn) -> bool {
    use WorkItemQuery::*;
    matches!(built_in, BuiltIn::WorkItem(LocalId | LocalSize | GroupId | NumGroups))
        || built_in.effects().synchronizes == Some(Scope::WorkGroup)
}

/// The tokens of a declaration, with the macros expanded.
fn words<'a>(model: &'a Model, site: &sema::Site) -> Vec<&'a str> {
    let tokens = model.source().tokens_from(site.range.first);
    tokens.take_while(|it| it.0 <= site.range.last).map(|it| model.source().text(it.1)).collect()
}

/// By the first built-in that the image is given to.
fn pixels(words: &[&str], name: &str) -> Pixels {
    let mut calls = words.windows(3).filter(|it| it[1..] == ["(", name]);
    let element = calls.find_map(|call| match reference::function(call[0])?.id() {
        BuiltIn::ReadImage(element) | BuiltIn::WriteImage(element) => Some(element),
        _ => None,
    });
    match element {
        Some(Scalar::Int) => Pixels::Signed,
        Some(Scalar::UInt) => Pixels::Unsigned,
        _ => Pixels::Real,
    }
}

/// Whether every use of a pointer has the form `name[...] =`.
fn is_only_assigned(words: &[&str], name: &str) -> bool {
    (0..words.len()).filter(|it| words[*it] == name).all(|at| {
        let mut depth = 0;
        let mut rest = words[at + 1..].iter().skip_while(|word| {
            let was_inside = depth > 0;
            depth += i32::from(**word == "[") - i32::from(**word == "]");
            was_inside || depth > 0
        });
        words.get(at + 1) == Some(&"[") && rest.next() == Some(&"=")
    })
}

#[cfg(test)]
mod tests {
    use super::is_only_assigned;

    #[test]
    fn any_use_but_an_assignment_may_be_a_read() {
        let check = |text: &str| is_only_assigned(&Vec::from_iter(text.split(' ')), "a");
        assert!(check("a [ b [ i ] ] = 1 ; a [ 0 ] [ 1 ] = 2"));
        for text in ["a [ i ] += 1", "a [ a [ 0 ] ] = 1", "a [ i ] == 1", "f ( a )", "a = b"] {
            assert!(!check(text), "{text}");
        }
    }
}
