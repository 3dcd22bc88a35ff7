//! An image is read with a sampler for which the result is undefined.
//!
//! | The read has | Its sampler must not have |
//! |---|---|
//! | Integer pixels | `CLK_FILTER_LINEAR` |
//! | Integer coordinates | `CLK_FILTER_LINEAR`, `CLK_NORMALIZED_COORDS_TRUE`, or an addressing that repeats |
//! | Coordinates that are not normalised | An addressing that repeats |
//!
//! Bad:
//!
//! ```c
//! constant sampler_t near = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
//!
//! kernel void row(read_only image2d_t labels, global uint *out) {
//!     out[get_global_id(0)] = read_imageui(labels, near, (float2)(get_global_id(0), 0)).x;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! constant sampler_t near = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
//!
//! kernel void row(read_only image2d_t labels, global uint *out) {
//!     out[get_global_id(0)] = read_imageui(labels, near, (float2)(get_global_id(0), 0)).x;
//! }
//! ```
//!
//! It cannot see a sampler that the host passes.

use crate::{
    Rule,
    flow::{ImageRead, Kernel},
    report::Report,
};

const NORMALIZED: u64 = 1;
const ADDRESSING: u64 = 0xe;
const REPEAT: u64 = 6;
const LINEAR: u64 = 0x20;

pub(crate) fn check(report: &mut Report<'_>, kernel: &Kernel<'_>, read: &ImageRead) {
    let (is_linear, is_normalized) = (read.sampler & LINEAR != 0, read.sampler & NORMALIZED != 0);
    let (what, remedy) = match () {
        () if is_linear && read.has_integer_pixels => {
            ("Integer pixels cannot be read with `CLK_FILTER_LINEAR`", "Use `CLK_FILTER_NEAREST`")
        }
        () if is_linear && read.has_integer_coordinates => (
            "Integer coordinates cannot be used with `CLK_FILTER_LINEAR`",
            "Use `CLK_FILTER_NEAREST`, or pass `float` coordinates",
        ),
        () if is_normalized && read.has_integer_coordinates => (
            "Integer coordinates cannot be used with `CLK_NORMALIZED_COORDS_TRUE`",
            "Use `CLK_NORMALIZED_COORDS_FALSE`, or pass `float` coordinates",
        ),
        () if !is_normalized && read.sampler & ADDRESSING >= REPEAT => (
            "An addressing that repeats needs `CLK_NORMALIZED_COORDS_TRUE`",
            "Use that with coordinates from 0 to 1, or clamp instead",
        ),
        () => return,
    };
    report.add_at_site(
        Rule::UndefinedSampler,
        kernel,
        read.site,
        format!("{what}, so the result is undefined. {remedy}."),
    );
}
