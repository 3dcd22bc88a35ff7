//! Built-in functions and constants, as the rules refer to them.

use reference::BuiltIn;
use sema::AddressSpace;

/// `None` for a name that is no built-in function.
pub(crate) fn id(name: &str) -> Option<BuiltIn> {
    reference::function(name).map(reference::Function::id)
}

/// The name and the value of the flag that makes a barrier cover an address space.
pub(crate) fn fence(space: AddressSpace) -> (&'static str, i64) {
    if space == AddressSpace::Local {
        ("CLK_LOCAL_MEM_FENCE", 1)
    } else {
        ("CLK_GLOBAL_MEM_FENCE", 2)
    }
}
