//! Many work-items read, change and write back one address in global or local memory.
//!
//! `*total += x` is a read and a write. Work-items that read at the same time overwrite each other's results. Use an
//! atomic function, or give each work-item its own element and add those up.
//!
//! Bad:
//!
//! ```c
//! kernel void count_small(global const float *data, global int *count) {
//!     if (data[get_global_id(0)] < 10.0f) *count += 1;
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void count_small(global const float *data, global int *count) {
//!     if (data[get_global_id(0)] < 10.0f) atomic_add(count, 1);
//! }
//! ```
//!
//! `if (get_local_id(0) == 0)` is not enough for global memory, since every group has such a work-item. It cannot see an
//! address that comes from the data, as in a histogram. Sanitize does.

use crate::{
    Rule,
    flow::{Kernel, Trial, race::Race},
    report::Report,
};

pub(crate) fn report(report: &mut Report<'_>, kernel: &Kernel<'_>, trial: &Trial, race: &Race) {
    let site = trial.accesses(race)[1].site;
    let message = format!(
        "{} Each has read it before, so updates get lost. Use an atomic function or a reduction.",
        trial.witness(kernel, race)
    );
    report.add_at_site(Rule::RacyUpdate, kernel, site, message);
}
