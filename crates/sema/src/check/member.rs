//! Subscripts, fields and swizzles.

use syntax::tree::{Designator, ExprId};
use syntax::{Code, TokenId};

use super::Checker;
use super::unknown::Suggester;
use crate::model::{Category, ExprInfo};
use crate::{SymbolId, Type, TypeKind};

/// The components that a swizzle such as `xy`, `s03` or `hi` selects from a vector of `width`, or why it is none. In a
/// vector of three, `hi` and `odd` reach the undefined fourth.
pub fn swizzle_components(swizzle: &str, width: u8) -> Result<Vec<u8>, String> {
    let half = width.div_ceil(2);
    let components: Option<Vec<u8>> = match swizzle {
        "lo" => return Ok((0..half).collect()),
        "hi" => return Ok((half..2 * half).collect()),
        "even" => return Ok((0..half).map(|index| 2 * index).collect()),
        "odd" => return Ok((0..half).map(|index| 2 * index + 1).collect()),
        _ => match swizzle.strip_prefix(['s', 'S']) {
            Some(digits) => {
                digits.chars().map(|digit| digit.to_digit(16).map(|index| index as u8)).collect()
            }
            None => ["xyzw", "rgba"].iter().find_map(|set| {
                swizzle.chars().map(|it| set.find(it).map(|index| index as u8)).collect()
            }),
        },
    };
    match components {
        None => Err(
            "use the letters `xyzw`, `s` with hexadecimal digits, or `lo`, `hi`, `even` or `odd`"
                .to_owned(),
        ),
        Some(components) if components.iter().any(|&index| index >= width) => {
            Err(format!("it has only {width} components"))
        }
        Some(components) if !matches!(components.len(), 1..=4 | 8 | 16) => {
            Err(format!("no vector has {} components", components.len()))
        }
        Some(components) => Ok(components),
    }
}

impl Checker<'_> {
    pub(super) fn index(
        &mut self,
        (base, base_facts): (ExprId, ExprInfo),
        index: ExprId,
    ) -> ExprInfo {
        let index_facts = self.operand(index);
        let is_runtime = index_facts.is_runtime;
        let (ty, category) = match (self.kind(base_facts.ty), self.kind(index_facts.ty)) {
            (TypeKind::Pointer(element) | TypeKind::Array(element, _), _) => {
                (element, Category::Lvalue)
            }
            (TypeKind::Vector(element, _), _) => {
                let is_object = base_facts.category != Category::Rvalue;
                (
                    Type::scalar(element).within(base_facts.ty),
                    if is_object { Category::Components } else { Category::Rvalue },
                )
            }
            (TypeKind::Unknown, _) => return ExprInfo::UNKNOWN,
            (_, TypeKind::Pointer(element)) if self.is_integer(base_facts.ty) => {
                return ExprInfo { category: Category::Lvalue, ..ExprInfo::value(element) };
            }
            (_, TypeKind::Unknown) if self.is_integer(base_facts.ty) => return ExprInfo::UNKNOWN,
            _ => {
                let message = format!(
                    "Only an array, a pointer or a vector can be indexed, not {}.",
                    self.quoted(base_facts.ty)
                );
                self.error(Code::TypeMismatch, self.range(base).last.next(), message);
                return ExprInfo::UNKNOWN;
            }
        };
        if !self.is_integer(index_facts.ty) {
            self.error(
                Code::TypeMismatch,
                self.range(index),
                format!("An index must be an integer, not {}.", self.quoted(index_facts.ty)),
            );
        }
        if matches!(self.kind(ty), TypeKind::Record(_)) && !self.is_complete(ty) {
            self.error(
                Code::TypeMismatch,
                self.range(base),
                format!("{} is declared but not defined.", self.quoted(ty)),
            );
            return ExprInfo::UNKNOWN;
        }
        ExprInfo { category, ..ExprInfo::computed(ty, is_runtime || base_facts.is_runtime) }
    }

    pub(super) fn member(
        &mut self,
        (base, facts): (ExprId, ExprInfo),
        is_arrow: bool,
        name: Option<TokenId>,
    ) -> ExprInfo {
        let operator = self.range(base).last.next();
        let pointee = self.model.pointee(facts.ty);
        let (whole, category) =
            pointee.map_or((facts.ty, facts.category), |pointee| (pointee, Category::Lvalue));
        self.model.member_bases.push((operator, whole));
        let kind = self.kind(whole);
        let Some(name) = name.filter(|_| kind != TypeKind::Unknown) else {
            return ExprInfo::UNKNOWN;
        };
        if !matches!(kind, TypeKind::Record(_) | TypeKind::Vector(..)) {
            // Some compilers define these as structs.
            if !matches!(kind, TypeKind::Opaque(reference::Opaque::NdRange)) {
                let message = format!(
                    "{} has no members, so it has no `{}`.",
                    self.quoted(facts.ty),
                    self.text(name)
                );
                self.error(Code::UnknownMember, name, message);
            }
            return ExprInfo::UNKNOWN;
        }
        if is_arrow != pointee.is_some() {
            let (what, right) = if is_arrow {
                ("is not a pointer", ".")
            } else {
                ("is a pointer or an array", "->")
            };
            let error = self.diagnostic(
                Code::TypeMismatch,
                operator,
                format!("{} {what}. Use `{right}`.", self.quoted(facts.ty)),
            );
            self.report(error.with_fix(
                format!("Change to `{right}`"),
                self.source.editable(operator),
                right,
            ));
        }
        let (ty, category) = match kind {
            TypeKind::Vector(element, width) => {
                let Some((count, has_repeats)) = self.swizzle(whole, width, name) else {
                    return ExprInfo::UNKNOWN;
                };
                let category = match category {
                    Category::Rvalue | Category::RepeatedComponents => category,
                    _ if has_repeats => Category::RepeatedComponents,
                    _ => Category::Components,
                };
                (Type::vector(element, count), category)
            }
            _ => match self.field(whole, name) {
                Some((field, _)) => (self.model[field].ty, category),
                None => return ExprInfo::UNKNOWN,
            },
        };
        ExprInfo {
            category,
            ..ExprInfo::computed(
                ty.within(whole),
                facts.is_runtime && !matches!(self.kind(ty), TypeKind::Array(..)),
            )
        }
    }

    /// How many components are selected, and whether one is selected twice.
    fn swizzle(&mut self, vector: Type, width: u8, name: TokenId) -> Option<(u8, bool)> {
        let text = self.text(name);
        if matches!(
            (text, width),
            ("x" | "y" | "s0" | "s1", _) | ("z" | "s2", 3..) | ("w" | "s3", 4..)
        ) {
            return Some((1, false));
        }
        let components = swizzle_components(text, width).map_err(|why| {
            self.error(
                Code::Swizzle,
                name,
                format!("{} has no `.{text}`: {why}.", self.quoted(vector)),
            );
        });
        let components = components.ok()?;
        let distinct = components.iter().fold(0u32, |set, index| set | 1 << index).count_ones();
        Some((components.len() as u8, distinct as usize != components.len()))
    }

    /// Resolves a field of a struct or union, and gives it with its offset.
    pub(super) fn field(&mut self, whole: Type, name: TokenId) -> Option<(SymbolId, u64)> {
        let TypeKind::Record(record) = self.kind(whole) else { return None };
        let found = self.model.field(record, self.source[name].name);
        match found {
            Some((field, _)) => self.model.resolutions.set(name, field),
            None => self.unknown_member(whole, record, name),
        }
        found
    }

    #[cold]
    fn unknown_member(&mut self, whole: Type, record: SymbolId, name: TokenId) {
        if self.model.record(record).is_none() {
            let message = format!(
                "{} is declared but not defined, so its members are not known.",
                self.quoted(whole)
            );
            return self.error(Code::Declaration, name, message);
        }
        // The member may have been lost to a syntax error in the struct.
        let definition =
            self.model.sites().rev().find(|site| site.symbol == record).map(|site| site.range);
        let is_broken = |range: syntax::TokenRange| {
            self.tree.damaged.iter().any(|damage| range.contains(damage.first))
        };
        if self.is_full() || definition.is_some_and(is_broken) {
            return;
        }
        let mut suggester = Suggester::new(self.text(name));
        self.model
            .members(whole)
            .into_iter()
            .for_each(|field| suggester.consider(self.model.name(field), 0));
        let error = self.diagnostic(
            Code::UnknownMember,
            name,
            format!("{} has no member `{}`.", self.quoted(whole), self.text(name)),
        );
        self.report(
            suggester
                .best()
                .into_iter()
                .fold(error, |error, meant| self.with_suggestion(error, name, meant)),
        );
    }

    /// `__builtin_offsetof`
    pub(super) fn offset_of(&mut self, mut ty: Type, path: &[Designator]) -> Option<u64> {
        let mut offset = self.model.layout(ty).map(|_| 0u64);
        for designator in path {
            let step;
            (ty, step) = match *designator {
                Designator::Field { name, .. } => {
                    self.field(ty, name?).map(|(field, at)| (self.model[field].ty, Some(at)))?
                }
                Designator::Index { first, .. } => {
                    let (index, element) = (self.operand(first), self.model.pointee(ty)?);
                    (
                        element,
                        self.model
                            .layout(element)
                            .filter(|_| index.is_known)
                            .map(|it| it.size.wrapping_mul(index.bits)),
                    )
                }
            };
            offset = offset.zip(step).map(|(offset, step)| offset.wrapping_add(step));
        }
        offset
    }
}
