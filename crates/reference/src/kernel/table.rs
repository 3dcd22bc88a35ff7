//! The built-in functions, as generic signatures.
//!
//! A [`Row`] gives some names some [`Form`]s. A name in several rows has the forms of them all.
//! A form is a signature without the name, in this notation:
//!
//! | Word | Stands for |
//! |---|---|
//! | `gentype` | each of the form's element types at each of its widths |
//! | `sgentype` | the element type of `gentype` |
//! | `igentype`, `ugentype` | the signed and the unsigned integer type of the shape of `gentype` |
//! | `gentype4`, `atomic_gentype` | the element type as a vector of four, and as an atomic |
//! | `intn`, `floatn`, ... | that type at the width of `gentype` |
//! | `a\|b` | an overload with each |
//! | `$`, `#` | the element type and the width that are part of the function's name |
//!
//! What a type needs, such as `cl_khr_fp64` for `double`, is added by the expansion.

mod atomics;
mod groups;
mod images;
mod math;
mod memory;

use super::id::{BuiltIn, Scope, WorkItemQuery};
use super::needs::{Feature, Needs, Version};
use super::special::Special;
use super::types::Scalar::{self, *};

pub(super) fn rows() -> impl Iterator<Item = &'static Row> {
    [groups::ROWS, math::ROWS, memory::ROWS, atomics::ROWS, images::ROWS].into_iter().flatten()
}

pub(super) struct Row {
    pub(super) names: &'static str,
    pub(super) id: BuiltIn,
    pub(super) forms: &'static [Form],
    /// The values of `$`.
    pub(super) elements: &'static [&'static str],
    /// The values of `#`.
    pub(super) widths: &'static [&'static str],
    pub(super) needs: Needs,
    pub(super) special: Option<Special>,
}

#[derive(Debug)]
pub(super) struct Form {
    pub(super) text: &'static str,
    pub(super) elements: &'static [Scalar],
    pub(super) widths: &'static [u8],
    pub(super) needs: Needs,
}

const fn row(names: &'static str, forms: &'static [Form]) -> Row {
    Row {
        names,
        id: BuiltIn::Pure,
        forms,
        elements: &[""],
        widths: &[""],
        needs: Needs::NOTHING,
        special: None,
    }
}

const fn plain(text: &'static str) -> Form {
    generic(text, &[], SCALAR)
}

const fn generic(text: &'static str, elements: &'static [Scalar], widths: &'static [u8]) -> Form {
    Form { text, elements, widths, needs: Needs::NOTHING }
}

impl Row {
    const fn id(self, id: BuiltIn) -> Row {
        Row { id, ..self }
    }
    const fn since(self, version: Version) -> Row {
        Row { needs: self.needs.and(Needs::since(version)), ..self }
    }

    const fn with(self, feature: Feature) -> Row {
        Row { needs: self.needs.with(feature), ..self }
    }

    const fn elements(self, elements: &'static [&'static str]) -> Row {
        Row { elements, ..self }
    }

    const fn widths(self, widths: &'static [&'static str]) -> Row {
        Row { widths, ..self }
    }

    const fn special(self, special: Special) -> Row {
        Row { special: Some(special), ..self }
    }
}

impl Form {
    const fn since(self, version: Version) -> Form {
        Form { needs: self.needs.and(Needs::since(version)), ..self }
    }

    const fn with(self, feature: Feature) -> Form {
        Form { needs: self.needs.with(feature), ..self }
    }
}

const FLOATS: &[Scalar] = &[Float, Double, Half];
const INTEGERS: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
const NUMBERS: &[Scalar] =
    &[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Float, Double, Half];

const SCALAR: &[u8] = &[1];
const VECTORS: &[u8] = &[2, 3, 4, 8, 16];
const ANY_WIDTH: &[u8] = &[1, 2, 3, 4, 8, 16];
