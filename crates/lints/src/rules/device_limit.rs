//! More local or constant memory, or a larger `reqd_work_group_size`, than the selected device has.
//!
//! Some drivers build such a kernel without a word. It then fails at launch with `CL_OUT_OF_RESOURCES` or
//! `CL_INVALID_WORK_GROUP_SIZE`, or crashes.
//!
//! Bad:
//!
//! ```c
//! kernel void stage(global float *data) {
//!     local float tile[2048][2048];
//!     tile[0][get_local_id(0)] = data[get_global_id(0)];
//!     barrier(CLK_LOCAL_MEM_FENCE);
//!     data[get_global_id(0)] = tile[0][0];
//! }
//! ```
//!
//! Good:
//!
//! ```c
//! kernel void stage(global float *data) {
//!     local float tile[64][64];
//!     tile[0][get_local_id(0)] = data[get_global_id(0)];
//!     barrier(CLK_LOCAL_MEM_FENCE);
//!     data[get_global_id(0)] = tile[0][0];
//! }
//! ```
//!
//! Local memory that the host passes as an argument is not counted. Without a device the rule finds nothing.

use sema::{AddressSpace, Body, FileId, Model, SymbolId, SymbolKind};

use crate::Rule;
use crate::report::Report;
use crate::survey::Survey;
use base::DeviceInfo;

pub(crate) fn check_kernel(
    report: &mut Report<'_>,
    Body { model, function, .. }: Body<'_>,
    survey: &Survey,
) {
    let Some(device) = report.device() else { return };
    // Compilers drop a variable that is never named.
    let variables =
        survey.variables.iter().filter(|it| it.is_used || it.assignments > 0).map(|it| it.symbol);
    variables.clone().for_each(|it| check_constant(report, model, it, device));
    let size = |symbol: SymbolId| {
        Some((size_in(model, symbol, AddressSpace::Local)?, model[symbol].name_token?))
    };
    let locals: Vec<_> = variables.filter_map(size).collect();
    let total = locals.iter().fold(0, |total: u64, it| total.saturating_add(it.0));
    if let Some(&(_, largest)) =
        locals.iter().max_by_key(|it| it.0).filter(|_| total > device.local_memory_bytes)
    {
        let message = format!(
            "`{}` needs {} of local memory, and {} has {}.",
            model.name(function.symbol),
            bytes(total),
            device.name,
            bytes(device.local_memory_bytes)
        );
        let source = report.source();
        let diagnostic = report.add(Rule::DeviceLimit, source.display(largest), message);
        for &(size, name) in locals.iter().filter(|_| locals.len() > 1).take(16) {
            diagnostic.add_note(
                source.display(name),
                format!("`{}` takes {}.", source.text(source[name]), bytes(size)),
            );
        }
    }
    if let Some((sizes, attribute)) = function.required_work_group_size {
        let items = sizes.iter().fold(1, |items: u64, &it| items.saturating_mul(it));
        let too_long = (0..3).find(|&it| sizes[it] > device.max_work_item_sizes[it]);
        let (asked, limit) = match too_long {
            _ if items > device.max_work_group_size => {
                (format!("{items} work-items in a group"), device.max_work_group_size)
            }
            Some(along) => (
                format!("{} work-items in dimension {along}", sizes[along]),
                device.max_work_item_sizes[along],
            ),
            None => return,
        };
        let message = format!("This asks for {asked}, and {} allows {limit}.", device.name);
        report.add(Rule::DeviceLimit, report.span(attribute), message);
    }
}

/// The variables at file scope.
pub(crate) fn check_constants(report: &mut Report<'_>) {
    let (Some(device), model) = (report.device(), report.analysis.model()) else { return };
    let tree = model.tree();
    let first = if report.file == FileId::MAIN { tree.items.frozen_len() } else { 0 };
    let declarators = tree.items.iter_from(first).flat_map(|(_, &it)| &tree[tree[it].declarators]);
    for symbol in declarators.filter_map(|it| model.resolve(it.name?)) {
        check_constant(report, model, symbol, device);
    }
}

fn check_constant(report: &mut Report<'_>, model: &Model, symbol: SymbolId, device: &DeviceInfo) {
    let size = size_in(model, symbol, AddressSpace::Constant)
        .filter(|&it| it > device.max_constant_buffer_bytes);
    if let Some((size, name)) = size.zip(model[symbol].name_token) {
        let message = format!(
            "`{}` takes {} of constant memory, and {} allows {}. Pass it as a `global const` buffer.",
            model.name(symbol),
            bytes(size),
            device.name,
            bytes(device.max_constant_buffer_bytes)
        );
        report.add(Rule::DeviceLimit, report.span(name), message);
    }
}

fn size_in(model: &Model, symbol: SymbolId, space: AddressSpace) -> Option<u64> {
    let is_there = model[symbol].kind == SymbolKind::Variable
        && model[symbol].ty.address_space() == Some(space);
    is_there.then(|| Some(model.layout(model[symbol].ty)?.size))?
}

/// Never rounded, so that a size just over a limit does not read as equal to it.
fn bytes(count: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let (size, unit) = units
        .into_iter()
        .find(|it| count > 0 && count.is_multiple_of(it.0))
        .unwrap_or((1, "bytes"));
    format!("{} {unit}", count / size)
}
