//! The atomics of OpenCL C 1.x, and the C11-style ones of 2.0.

use super::Feature::*;
use super::*;

const INT32: &[Scalar] = &[Int, UInt];
const INT64: &[Scalar] = &[Long, ULong];
const WHOLE: &[Scalar] = &[Int, UInt, Long, ULong];
const STORED: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double];
const LOADED: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double, Half];

/// The forms of an `atom_` function, whose extension depends on the address space and the width.
macro_rules! atom {
    ($rest:literal, $global:ident, $local:ident, $wide:ident) => {
        &[
            generic(concat!("gentype (volatile global gentype *p", $rest, ")"), INT32, SCALAR)
                .with($global),
            generic(concat!("gentype (volatile local gentype *p", $rest, ")"), INT32, SCALAR)
                .with($local),
            generic(
                concat!("gentype (volatile global|local gentype *p", $rest, ")"),
                INT64,
                SCALAR,
            )
            .with($wide),
        ]
    };
}

/// The form of a C11-style function with the default order and scope.
macro_rules! implicit {
    ($result:literal, $object:literal, $rest:literal, $elements:expr) => {
        &[c11!($result, $object, $rest, "", $elements)
            .with(AtomicOrderSeqCst)
            .with(AtomicScopeDevice)]
    };
}

/// The forms of an `_explicit` function: with the default scope, and with a given one.
macro_rules! explicit {
    ($result:literal, $object:literal, $rest:literal, $elements:expr) => {
        &[
            c11!($result, $object, $rest, "", $elements).with(AtomicScopeDevice),
            c11!($result, $object, $rest, ", memory_scope scope", $elements),
        ]
    };
}

macro_rules! c11 {
    ($result:literal, $object:literal, $rest:literal, $scope:literal, $elements:expr) => {
        generic(
            concat!(
                $result,
                " (volatile global|local|generic ",
                $object,
                " *object",
                $rest,
                $scope,
                ")"
            ),
            $elements,
            SCALAR,
        )
        .since(200)
    };
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row("atomic_{add,sub,min,max,and,or,xor}", &[generic("gentype (volatile global|local gentype *p, gentype value)", INT32, SCALAR)]).since(110).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_xchg", &[generic("gentype (volatile global|local gentype *p, gentype value)", &[Int, UInt, Float], SCALAR)]).since(110).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_{inc,dec}", &[generic("gentype (volatile global|local gentype *p)", INT32, SCALAR)]).since(110).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_cmpxchg", &[generic("gentype (volatile global|local gentype *p, gentype expected, gentype value)", INT32, SCALAR)]).since(110).id(BuiltIn::Atomic { is_exchange: true }),
    row("atom_{add,sub}", atom!(", gentype value", GlobalInt32BaseAtomics, LocalInt32BaseAtomics, Int64BaseAtomics)).id(BuiltIn::Atomic { is_exchange: false }),
    row("atom_xchg", atom!(", gentype value", GlobalInt32BaseAtomics, LocalInt32BaseAtomics, Int64BaseAtomics)).id(BuiltIn::Atomic { is_exchange: true }),
    row("atom_{inc,dec}", atom!("", GlobalInt32BaseAtomics, LocalInt32BaseAtomics, Int64BaseAtomics)).id(BuiltIn::Atomic { is_exchange: false }),
    row("atom_cmpxchg", atom!(", gentype expected, gentype value", GlobalInt32BaseAtomics, LocalInt32BaseAtomics, Int64BaseAtomics)).id(BuiltIn::Atomic { is_exchange: true }),
    row("atom_{min,max,and,or,xor}", atom!(", gentype value", GlobalInt32ExtendedAtomics, LocalInt32ExtendedAtomics, Int64ExtendedAtomics)).id(BuiltIn::Atomic { is_exchange: false }),

    row("atomic_init", &[c11!("void", "atomic_gentype", ", gentype value", "", STORED)]).id(BuiltIn::Store),
    row("atomic_work_item_fence", &[plain("void (cl_mem_fence_flags flags, memory_order order, memory_scope scope)")]).since(200).id(BuiltIn::Fence),
    row("atomic_store", implicit!("void", "atomic_gentype", ", gentype value", LOADED)).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_store_explicit", explicit!("void", "atomic_gentype", ", gentype value, memory_order order", LOADED)).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_load", implicit!("gentype", "atomic_gentype", "", LOADED)).id(BuiltIn::AtomicLoad),
    row("atomic_load_explicit", explicit!("gentype", "atomic_gentype", ", memory_order order", LOADED)).id(BuiltIn::AtomicLoad),
    row("atomic_exchange", implicit!("gentype", "atomic_gentype", ", gentype value", LOADED)).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_exchange_explicit", explicit!("gentype", "atomic_gentype", ", gentype value, memory_order order", LOADED)).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_compare_exchange_{strong,weak}", implicit!("bool", "atomic_gentype", ", global|local|private|generic gentype *expected, gentype desired", STORED)).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_compare_exchange_{strong,weak}_explicit", explicit!("bool", "atomic_gentype", ", global|local|private|generic gentype *expected, gentype desired, memory_order success, memory_order failure", STORED)).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_fetch_{add,sub,or,xor,and,min,max}", implicit!("gentype", "atomic_gentype", ", gentype operand", WHOLE)).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{add,sub,or,xor,and,min,max}_explicit", explicit!("gentype", "atomic_gentype", ", gentype operand, memory_order order", WHOLE)).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{add,sub,min,max}", implicit!("gentype", "atomic_gentype", ", gentype operand", FLOATS)).with(FloatAtomics).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{add,sub,min,max}_explicit", explicit!("gentype", "atomic_gentype", ", gentype operand, memory_order order", FLOATS)).with(FloatAtomics).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{add,sub}", implicit!("uintptr_t", "atomic_uintptr_t", ", ptrdiff_t operand", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{add,sub}_explicit", explicit!("uintptr_t", "atomic_uintptr_t", ", ptrdiff_t operand, memory_order order", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_max", implicit!("uintptr_t", "atomic_uintptr_t", ", uintptr_t operand", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{or,xor,and,min}", implicit!("uintptr_t", "atomic_uintptr_t", ", intptr_t operand", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_max_explicit", explicit!("uintptr_t", "atomic_uintptr_t", ", uintptr_t operand, memory_order order", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{or,xor,and,min}_explicit", explicit!("uintptr_t", "atomic_uintptr_t", ", intptr_t operand, memory_order order", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{or,xor,and,min}", implicit!("intptr_t", "atomic_intptr_t", ", uintptr_t operand", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_fetch_{or,xor,and,min}_explicit", explicit!("intptr_t", "atomic_intptr_t", ", uintptr_t operand, memory_order order", &[])).id(BuiltIn::Atomic { is_exchange: false }),
    row("atomic_flag_test_and_set", implicit!("bool", "atomic_flag", "", &[])).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_flag_test_and_set_explicit", explicit!("bool", "atomic_flag", ", memory_order order", &[])).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_flag_clear", implicit!("void", "atomic_flag", "", &[])).id(BuiltIn::Atomic { is_exchange: true }),
    row("atomic_flag_clear_explicit", explicit!("void", "atomic_flag", ", memory_order order", &[])).id(BuiltIn::Atomic { is_exchange: true }),
];
