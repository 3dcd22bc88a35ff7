//! Finds the implementation of each built-in function.

use base::Scalar;
use ir::BinaryOp;
use reference::{BuiltIn as Id, Scope, Special};

use super::{
    Ballot, BuiltIn, BuiltInKind, Collective, Extent, ImageQuery, Op, Pick, Query, Spread,
    compile::Compiler, truth,
};
use crate::{
    functions::{
        Function, geometric, integer, math,
        number::{Bits, from_real},
        operator, total,
    },
    profiler::Cost,
    registers::Register,
};

impl Compiler<'_> {
    pub(super) fn built_in(
        &mut self,
        function: &'static reference::Function,
        arguments: Vec<Register>,
        result: Option<Register>,
        is_second_result: bool,
    ) {
        let name = function.name();
        let fits = |overload: &reference::Overload| {
            overload.is_variadic || overload.parameters.len() == arguments.len()
        };
        // The lowering adds an argument to some calls and drops one from others. The rest must have the table's count.
        let has_arguments = matches!(function.id(), Id::AsyncCopy | Id::Store)
            || function.overloads().iter().any(fits);
        match (kind(function, &arguments), result) {
            _ if !has_arguments => self.refuse(format!("`{name}` with these arguments")),
            (Some(kind), _) => {
                self.push(Op::BuiltIn(Box::new(BuiltIn { name, kind, arguments, result })))
            }
            (None, Some(to)) if self.pure(name, &arguments, to, is_second_result).is_some() => {}
            (None, None) if name == "prefetch" => {}
            _ => self.refuse(format!("`{name}`")),
        }
    }

    fn pure(
        &mut self,
        name: &str,
        arguments: &[Register],
        to: Register,
        is_second_result: bool,
    ) -> Option<()> {
        let first = *arguments.first()?;
        let (scalar, result) = (first.ty.scalar, to.ty.scalar);
        self.source.cost = Cost::of_built_in(name, scalar.is_float(), first.ty.width);
        let function = || match name {
            _ if is_second_result => math::second_result(name, scalar),
            "bitselect" => Some(integer::bitselect()),
            "nan" => math::by_name(name, result, 0),
            _ if scalar.is_float() => math::by_name(name, scalar, truth(to.ty)),
            _ => integer::by_name(name, scalar, result),
        };
        if function().is_some() {
            let spread = if matches!(name, "bitselect" | "rotate" | "upsample") {
                Spread::Bitwise
            } else {
                Spread::Everywhere
            };
            self.componentwise(to, arguments, spread, "", || {
                function().expect("it was found before")
            });
            return Some(());
        }
        let rows =
            |registers: &[Register]| Vec::from_iter(registers.iter().flat_map(|it| it.rows()));
        for component in 0..usize::from(to.ty.width) {
            let (rows, function, spread) = match (name, arguments) {
                ("cross", _) if component == 3 => (Vec::new(), total(|[]| 0), Spread::Everywhere),
                ("cross", [a, b]) => {
                    let [next, last] = [1, 2].map(|it| (component + it) % 3);
                    (
                        vec![a.row(next), b.row(last), a.row(last), b.row(next)],
                        geometric::determinant(scalar),
                        Spread::Everywhere,
                    )
                }
                ("shuffle" | "shuffle2", [sources @ .., mask]) => (
                    [rows(sources), vec![mask.row(component)]].concat(),
                    geometric::shuffle(),
                    Spread::Copied,
                ),
                _ => (
                    rows(arguments),
                    geometric::by_name(name, first.ty, result, component)?,
                    Spread::Everywhere,
                ),
            };
            self.compute(to, component, (rows.into(), first), function, spread);
        }
        Some(())
    }
}

/// `None` for a pure function.
fn kind(function: &reference::Function, arguments: &[Register]) -> Option<BuiltInKind> {
    let name = function.name();
    let by_name = (Query::from_name(name).map(BuiltInKind::Query))
        .or(ImageQuery::from_name(name).map(BuiltInKind::ImageQuery))
        .or(Ballot::from_name(name).map(BuiltInKind::Ballot));
    let collective = |scope, is_uniform| {
        let scalar = arguments.first().map_or(Scalar::Int, |it| it.ty.scalar);
        Some(BuiltInKind::Collective { scope, is_uniform, collective: collective(name, scalar)? })
    };
    by_name.or_else(|| match (function.id(), function.special(), name) {
        (_, Some(Special::ToAddressSpace(space)), _) => {
            Some(BuiltInKind::AddressSpace(Some(space)))
        }
        (.., "get_fence") => Some(BuiltInKind::AddressSpace(None)),
        (.., "wait_group_events") => Some(BuiltInKind::WaitForCopies),
        (Id::AsyncCopy, ..) => Some(BuiltInKind::AsyncCopy),
        (Id::ReadImage(_), ..) => Some(BuiltInKind::ReadImage),
        (Id::WriteImage(_), ..) => Some(BuiltInKind::WriteImage),
        (Id::Printf, ..) => Some(BuiltInKind::Printf),
        (Id::Clock, ..) => Some(BuiltInKind::Clock),
        (Id::Collective(scope) | Id::Scan(scope), ..) => collective(scope, true),
        (Id::NonUniformSubGroup, ..) => collective(Scope::SubGroup, false),
        _ => None,
    })
}

fn collective(name: &str, scalar: Scalar) -> Option<Collective> {
    // The first two words are the scope.
    let words =
        name.split('_').skip(2).filter(|it| !matches!(*it, "non" | "uniform" | "clustered"));
    let fold = |operation: &[&str], extent| {
        let (function, identity) = combination(operation, scalar)?;
        Some(Collective::Fold { function, identity, extent })
    };
    Some(match Vec::from_iter(words)[..] {
        ["all"] => fold(&["logical", "and"], Extent::All)?,
        ["any"] => fold(&["logical", "or"], Extent::All)?,
        ["reduce", ref operation @ ..] => fold(operation, Extent::All)?,
        ["scan", "inclusive", ref operation @ ..] => fold(operation, Extent::Inclusive)?,
        ["scan", "exclusive", ref operation @ ..] => fold(operation, Extent::Exclusive)?,
        ["broadcast"] => Collective::Pick(Pick::Broadcast),
        ["broadcast", "first"] => Collective::Pick(Pick::First),
        ["shuffle"] => Collective::Pick(Pick::Index),
        ["shuffle", "xor"] => Collective::Pick(Pick::Xor),
        ["shuffle", "up"] => Collective::Pick(Pick::Up),
        ["shuffle", "down"] => Collective::Pick(Pick::Down),
        ["rotate"] => Collective::Pick(Pick::Rotate),
        ["elect"] => Collective::Elect,
        ["all", "equal"] => Collective::AllEqual,
        ["ballot"] => Collective::Ballot,
        _ => return None,
    })
}

/// The operation of a reduction, and the value that changes no other.
fn combination(words: &[&str], scalar: Scalar) -> Option<(Function, u64)> {
    let (least, greatest) = Bits::of(scalar).limits();
    let number = |real: f64, whole: i128| {
        if scalar.is_float() { from_real(scalar, real) } else { whole as u64 }
    };
    let binary = |op| operator::binary(op, scalar, 1);
    Some(match words {
        ["add"] => (binary(BinaryOp::Add), 0),
        ["mul"] => (binary(BinaryOp::Multiply), number(1.0, 1)),
        ["min"] => (operator::min(scalar), number(f64::INFINITY, greatest)),
        ["max"] => (operator::max(scalar), number(f64::NEG_INFINITY, least)),
        ["and"] => (binary(BinaryOp::And), Bits::of(scalar).wrap(u64::MAX)),
        ["or"] => (binary(BinaryOp::Or), 0),
        ["xor"] => (binary(BinaryOp::Xor), 0),
        ["logical", "and"] => (total(|[a, b]| (a != 0 && b != 0).into()), 1),
        ["logical", "or"] => (total(|[a, b]| (a != 0 || b != 0).into()), 0),
        ["logical", "xor"] => (total(|[a, b]| ((a != 0) != (b != 0)).into()), 0),
        _ => return None,
    })
}
