//! The built-in functions that the type checker must treat specially.

use super::types::AddressSpace;

/// A typing rule that overloads cannot express. The overloads are then an approximation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    /// The format string decides the other arguments.
    Printf,
    /// `as_type`: the argument is not converted, and must have the result's size.
    Reinterpret,
    /// `to_global` and kin: the result is the argument's pointer type in this space.
    ToAddressSpace(AddressSpace),
    /// The `void *` parameter, if any, points to the pipe's packet type.
    Pipe,
    /// Takes a block, then one size for each of the block's parameters.
    Block,
}
