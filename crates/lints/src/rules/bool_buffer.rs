//! A kernel takes a buffer of `bool`.
//!
//! The size of a `bool` is the compiler's choice, so the host cannot know how to lay the buffer out. Use `uchar`.
//!
//! Bad:
//!
//! ```c
//! kernel void mark(global const float *in, global bool *is_large) {
//!     is_large[get_global_id(0)] = in[get_global_id(0)] > 1.0f;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void mark(global const float *in, global uchar *is_large) {
//!     is_large[get_global_id(0)] = in[get_global_id(0)] > 1.0f;
//! }
//! ```
//!
//! It does not look into structs. The checks of [host code](../guide/host-code.md) compare their layouts.

use sema::{AddressSpace, Body, Scalar};

use crate::{Rule, report::Report};

pub(crate) fn check(report: &mut Report<'_>, Body { model, function, .. }: Body<'_>) {
    for &parameter in function.parameters.iter().filter(|_| function.is_kernel) {
        let pointee = model
            .pointee(model[parameter].ty)
            .filter(|it| it.address_space() != Some(AddressSpace::Local));
        if let (Some((Scalar::Bool, _)), Some(name)) =
            (pointee.and_then(|it| model.shape(it)), model[parameter].name_token)
        {
            let message = format!(
                "The size of a `bool` differs between compilers, so the host cannot lay out {}. Use `uchar`.",
                report.quote(name)
            );
            report.add(Rule::BoolBuffer, report.span(name), message);
        }
    }
}
