//! Accesses out of bounds, through null or misaligned pointers, and to memory that is read-only.
//!
//! A pointer is checked against its variable or buffer. An index is also checked against its own array, where that is
//! a member or a row. That is missed once the member has become a plain pointer.

use base::Check;
use ir::{Bound, LayoutKind, Type};

use super::{capitalized, counted};
use crate::{
    launch::{Allocation, Home},
    machine::Executor,
    pointer,
    registers::Lane,
};

/// What an operation wants of memory, for each work-item.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// Bytes after the pointer.
    pub(crate) offset: i64,
    pub(crate) size: u64,
    /// Of the pointer itself.
    pub(crate) alignment: u64,
    pub(crate) is_write: bool,
    /// `None` unless it is one scalar or vector.
    pub(crate) ty: Option<Type>,
}

impl Executor<'_> {
    /// The offset of the bytes in the pointer's allocation. `None` if they cannot be accessed, which is then reported.
    #[inline(always)]
    pub(crate) fn check_access(
        &mut self,
        allocation: &Allocation,
        pointer: u64,
        lane: Lane,
        demand: &Demand,
    ) -> Option<u64> {
        let offset = pointer::offset(pointer).wrapping_add(demand.offset);
        let is_inside =
            demand.size <= allocation.size && offset as u64 <= allocation.size - demand.size;
        if !is_inside
            || allocation.home == Home::Nowhere
            || demand.is_write && matches!(allocation.home, Home::ReadOnly(_))
        {
            self.bad_access(allocation, pointer, lane, demand);
            return None;
        }
        // Private memory is packed, and each variable counts as aligned.
        let start = if allocation.home == Home::Private { 0 } else { allocation.start };
        if pointer.wrapping_add(start) & (demand.alignment - 1) != 0 {
            self.misaligned(allocation, pointer, lane, demand);
        }
        Some(offset as u64)
    }

    #[cold]
    fn bad_access(&mut self, allocation: &Allocation, pointer: u64, lane: Lane, demand: &Demand) {
        let offset = pointer::offset(pointer).wrapping_add(demand.offset);
        let is_inside =
            offset >= 0 && (offset as u64).saturating_add(demand.size) <= allocation.size;
        let subject = |this: &Self| {
            format!(
                "{} {}",
                capitalized(this.who(lane)),
                if demand.is_write { "writes" } else { "reads" }
            )
        };
        match pointer::allocation(pointer) {
            pointer::REPORTED => {}
            pointer::NULL if pointer < 1 << 32 => self.report_here(Check::InvalidPointer, lane, |this| {
                format!("{} through a null pointer. Test it first, or pass a buffer for it.", subject(this))
            }),
            _ if allocation.home == Home::Nowhere => self.report_here(Check::InvalidPointer, lane, |this| {
                format!("{} through the pointer {pointer:#x}, which points to no variable or buffer.", subject(this))
            }),
            _ if is_inside => self.report_here(Check::ReadOnlyWrite, lane, |this| {
                let (part, name) = (allocation.name_part(offset, demand.size), &allocation.name);
                format!("{} `{part}`, but `{name}` is read-only. Declare it `global` and not `const`.", subject(this))
            }),
            _ => {
                if let (Some(parameter), 0..) = (allocation.parameter, offset) {
                    let end = self.group.reach.entry(parameter).or_default();
                    *end = (*end).max((offset as u64).saturating_add(demand.size));
                }
                self.report_here(Check::OutOfBounds, lane, |this| format!("{} {}", subject(this), out_of_bounds(allocation, offset, demand)));
            }
        }
    }

    #[cold]
    fn misaligned(&mut self, allocation: &Allocation, pointer: u64, lane: Lane, demand: &Demand) {
        self.report_here(Check::Misaligned, lane, |this| {
            let (verb, remedy) = if demand.is_write { ("writes", "vstore") } else { ("reads", "vload") };
            let (offset, alignment) = (pointer::offset(pointer), demand.alignment);
            let (what, remedy) = match demand.ty {
                Some(ty) if ty.width > 1 && ty.stride() == alignment => {
                    (format!("a `{ty}`"), format!("Use `{remedy}{}`, which needs only a component's alignment", ty.width))
                }
                Some(ty) if ty.stride() == alignment => (format!("a `{ty}`"), "Copy its bytes one by one, or pad the data".to_owned()),
                _ => ("a value".to_owned(), format!("Pad the data, or use `{remedy}n` for a vector and `packed` for a struct")),
            };
            format!(
                "{} {verb} {what} at `{}`, {} into `{}`, but its type needs a multiple of {alignment}. {remedy}.",
                capitalized(this.who(lane)),
                allocation.name_part(offset, alignment),
                counted(offset.unsigned_abs(), "byte"),
                allocation.name
            )
        });
    }

    #[cold]
    pub(crate) fn index_out_of_bounds(
        &mut self,
        Bound { length, array }: &Bound,
        index: i128,
        lane: Lane,
    ) {
        self.report_here(Check::OutOfBounds, lane, |this| {
            let (who, elements) = (capitalized(this.who(lane)), counted(*length, "element"));
            format!("{who} accesses `{array}[{index}]`, but `{array}` has {elements}.")
        });
    }
}

/// Continues "Work-item 3 reads".
fn out_of_bounds(allocation: &Allocation, offset: i64, demand: &Demand) -> String {
    let Allocation { name, size, layout, .. } = allocation;
    let element = layout.as_ref().map_or(1, |it| it.size.max(1));
    let extent = match allocation.is_array && size.is_multiple_of(element) {
        true => counted(size / element, "element"),
        false => counted(*size, "byte"),
    };
    let part = allocation.name_part(offset, demand.size);
    let what = match demand.ty {
        _ if pointer::is_far(offset) => format!("far outside `{name}`, which has {extent}"),
        _ if offset < 0 => format!("`{part}`, before the start of `{name}`"),
        Some(ty) if ty.size() > element => {
            format!("a `{ty}` at `{part}`, but `{name}` has {extent}")
        }
        None if demand.size > element => {
            format!("{} bytes at `{part}`, but `{name}` has {extent}", demand.size)
        }
        _ => format!("`{part}`, but `{name}` has {extent}"),
    };
    let element_type = layout
        .as_ref()
        .and_then(|it| if let LayoutKind::Value(ty) = it.kind { Some(ty) } else { None });
    // `vload3` steps by three components, and needs no more than their alignment.
    let triple = demand
        .ty
        .filter(|it| it.stride() == demand.alignment)
        .or(element_type)
        .filter(|it| it.width == 3);
    let remedy = match triple {
        Some(ty) if offset >= 0 => {
            format!(
                " A `{ty}` takes {} bytes, not {}. For packed triples use `vload3` and `vstore3`.",
                ty.stride(),
                ty.size()
            )
        }
        _ if (i64::from(i32::MAX)..=i64::from(u32::MAX)).contains(&(offset / element as i64)) => {
            " An unsigned index may have gone below 0.".to_owned()
        }
        _ if offset >= 0 && allocation.parameter.is_some() => {
            " Compare the index with the size first, or make it larger.".to_owned()
        }
        _ => String::new(),
    };
    format!("{what}.{remedy}")
}
