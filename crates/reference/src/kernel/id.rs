//! What each built-in function does, for tools that must know more than its signature.

use super::types::Scalar;

/// Identifies a built-in's operation. Functions that differ only in types or in an arithmetic operator share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    /// The result depends on the arguments alone, as in the maths functions.
    Pure,
    /// `mad24` and `mul24`.
    Multiply24,
    /// `convert_` and `as_`, whose name gives the result's type.
    Conversion,
    WorkItem(WorkItemQuery),
    Barrier(Scope),
    /// A reduction, a vote, a broadcast or a reservation in a pipe: all work-items of the scope get the same result.
    Collective(Scope),
    Scan(Scope),
    /// A sub-group function that not every work-item has to call.
    NonUniformSubGroup,
    /// Starting a work-group's copy, or waiting for it.
    AsyncCopy,
    Fence,
    /// An atomic store or read-modify-write. `is_exchange` marks those that a lock can be built from.
    Atomic {
        is_exchange: bool,
    },
    AtomicLoad,
    /// `vloadn`
    VectorLoad,
    /// `vload_half` and `vloada_half`
    HalfLoad,
    /// A store through a pointer: `vstoren`, `atomic_init`, or a maths function with a second result.
    Store,
    /// With the element type of a pixel.
    ReadImage(Scalar),
    WriteImage(Scalar),
    Printf,
    Clock,
    Pipe,
    /// Enqueueing from the device, with its queues and events.
    Enqueue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WorkItemQuery {
    GlobalId,
    LocalId,
    GroupId,
    SubGroupId,
    SubGroupLocalId,
    LocalSize,
    /// `get_global_size` and `get_global_offset`
    GlobalRange,
    NumGroups,
}

/// The work-items that take part in an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    WorkGroup,
    SubGroup,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The work-items that must all reach the call, if any.
    pub synchronizes: Option<Scope>,
    /// Whether two work-items that pass the same arguments may get different results, memory apart.
    pub is_work_item_dependent: bool,
}

impl BuiltIn {
    pub fn effects(self) -> Effects {
        use BuiltIn::*;
        let synchronizes = match self {
            Barrier(scope) | Collective(scope) | Scan(scope) => Some(scope),
            AsyncCopy => Some(Scope::WorkGroup),
            _ => None,
        };
        let is_work_item_dependent = match self {
            WorkItem(query) => !matches!(
                query,
                WorkItemQuery::LocalSize | WorkItemQuery::GlobalRange | WorkItemQuery::NumGroups
            ),
            _ => matches!(self, Collective(_) | Scan(_) | NonUniformSubGroup | Atomic { .. }),
        };
        Effects { synchronizes, is_work_item_dependent }
    }
}
