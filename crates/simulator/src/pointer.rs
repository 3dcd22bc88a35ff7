//! A pointer is the number of its allocation above an offset. So it keeps its allocation through memory and through
//! integers, and no index can carry it into another.

const OFFSET_BITS: u32 = 44;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;
/// Added to each offset, so that it can be negative. It is a multiple of every alignment.
const BIAS: i64 = 1 << (OFFSET_BITS - 1);

pub(crate) const MAX_ALLOCATIONS: usize = 1 << (64 - OFFSET_BITS);

/// The allocation of a null pointer.
pub(crate) const NULL: usize = 0;
/// That of a pointer whose mistake has been reported. Accesses through it do nothing.
pub(crate) const REPORTED: usize = 1;
/// That of the program's first variable. The others follow.
pub(crate) const FIRST_VARIABLE: usize = 2;

#[inline]
pub(crate) fn new(allocation: usize, offset: u64) -> u64 {
    (allocation as u64) << OFFSET_BITS | (BIAS as u64 + offset)
}

#[inline]
pub(crate) fn allocation(pointer: u64) -> usize {
    (pointer >> OFFSET_BITS) as usize
}

#[inline]
pub(crate) fn offset(pointer: u64) -> i64 {
    (pointer & OFFSET_MASK) as i64 - BIAS
}

/// An offset that would leave its bits stays at their end.
#[inline]
pub(crate) fn add(pointer: u64, bytes: i64) -> u64 {
    let sum = pointer.wrapping_add(bytes as u64);
    match allocation(sum) == allocation(pointer) {
        true => sum,
        false => pointer & !OFFSET_MASK | if bytes < 0 { 0 } else { OFFSET_MASK },
    }
}

/// Whether [`add`] has lost the true offset.
pub(crate) fn is_far(offset: i64) -> bool {
    offset.abs() > BIAS / 2
}
