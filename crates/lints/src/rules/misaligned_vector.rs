//! A vector is read or written through a cast pointer, at an address that is no multiple of its size.
//!
//! A `float4` must lie at a multiple of 16 bytes. Otherwise one device crashes, and another drops the address's low bits.
//! `vload4` and `vstore4` need only the alignment of a component.
//!
//! Bad:
//!
//! ```c
//! kernel void smooth(global const float *in, global float *out) {
//!     size_t i = get_global_id(0);
//!     out[i] = dot(*(global const float4 *)(in + i), (float4)(0.25f));
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void smooth(global const float *in, global float *out) {
//!     size_t i = get_global_id(0);
//!     out[i] = dot(vload4(0, in + i), (float4)(0.25f));
//! }
//! ```
//!
//! It takes buffers, arrays and the offsets in arguments to be aligned, and cannot see an offset that comes from the data.

use crate::{
    Rule,
    flow::{Kernel, Misalignment},
    report::Report,
};

pub(crate) fn report(
    report: &mut Report<'_>,
    kernel: &Kernel<'_>,
    Misalignment { site, ty, object, offset }: &Misalignment,
) {
    let (alignment, width) = (ty.stride(), ty.width);
    let message = format!(
        "This `{ty}` can begin {offset} bytes into `{object}`, but must lie at a multiple of {alignment}. Use `vload{width}` or `vstore{width}`."
    );
    report.add_at_site(Rule::MisalignedVector, kernel, *site, message);
}
