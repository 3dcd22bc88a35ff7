//! A loop or an id takes an index outside an array of known size.
//!
//! Bad:
//!
//! ```c
//! kernel void powers(global float *out, int which) {
//!     float table[4];
//!     for (int i = 0; i <= 4; i++) table[i] = i * i;
//!     out[get_global_id(0)] = table[which & 3];
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void powers(global float *out, int which) {
//!     float table[4];
//!     for (int i = 0; i < 4; i++) table[i] = i * i;
//!     out[get_global_id(0)] = table[which & 3];
//! }
//! ```
//!
//! It cannot see the size of a buffer, or an index that comes from an argument or the data. An id that is too large shows only
//! if the group's size is [known](#how-kernels-are-tried).

use crate::{
    Rule,
    flow::{Kernel, Overrun, Trial},
    report::Report,
};

pub(crate) fn report(
    report: &mut Report<'_>,
    kernel: &Kernel<'_>,
    trial: &Trial,
    overrun: &Overrun,
) {
    let Overrun { site, array, index, length, work_item, .. } = overrun;
    let start =
        work_item.map_or("This".to_owned(), |it| format!("In work-item {}, this", trial.name(it)));
    let plural = if *length == 1 { "" } else { "s" };
    let message =
        format!("{start} reaches `{array}[{index}]`, but `{array}` has {length} element{plural}.");
    report.add_at_site(Rule::IndexOutOfRange, kernel, *site, message);
}
