//! A program as the machine runs it: one list of operations on rows of registers.

mod built_ins;
mod compile;
mod rows;
mod sites;

use std::sync::Arc;

use base::{Check, Scalar};
use ir::{AtomicOp, Bound, FunctionId, Layout, Program, Statement, TokenRange, Type, Variance};
use reference::Scope;

use crate::{
    Refusal, Site,
    functions::Function,
    pointer,
    profiler::Cost,
    registers::{Register, Row},
};

/// A compiled program.
pub struct Module {
    pub(crate) program: Program,
    pub(crate) ops: Vec<Op>,
    /// One for each operation.
    pub(crate) sources: Vec<Source>,
    /// One for each function of the program.
    pub(crate) entries: Vec<Entry>,
    pub(crate) rows: usize,
    /// The rows that never change, with their values.
    pub(crate) constants: Vec<(Row, u64)>,
    /// For each loop, its keyword or its `goto`.
    pub(crate) loops: Vec<TokenRange>,
}

#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub(crate) range: TokenRange,
    pub(crate) function: FunctionId,
    /// The index of the loop that begins here.
    pub(crate) heads: Option<u32>,
    /// For a computation.
    pub(crate) cost: Cost,
}

pub(crate) struct Entry {
    pub(crate) site: Site,
    pub(crate) parameters: Vec<Register>,
    pub(crate) result: Option<Register>,
    /// For each local, its rows if it has a name.
    pub(crate) named: Vec<Option<Register>>,
    /// The first thing in the function's own code that cannot be simulated.
    pub(crate) refusal: Option<Refusal>,
}

pub(crate) enum Op {
    Statement(Statement),
    Copy {
        to: Row,
        from: Row,
    },
    Compute(Compute),
    Offset {
        to: Row,
        pointer: Row,
        index: Register,
        stride: i64,
        bound: Option<Box<Bound>>,
    },
    Uninitialized(Register, String),
    /// With the number of a private variable's allocation.
    Declare(usize),
    Zero(usize),
    Load(Register, Address),
    Store(Address, Register, Variance),
    CopyMemory {
        to: Address,
        from: Address,
        layout: Arc<Layout>,
    },
    Atomic(Box<Atomic>),
    Fence {
        flags: Row,
        order: Row,
        scope: Row,
    },
    Barrier {
        scope: Scope,
        flags: Row,
    },
    BuiltIn(Box<BuiltIn>),
    Call(Site),
    Return,
    Jump(Site),
    Branch {
        condition: Row,
        then: Site,
        otherwise: Site,
    },
    /// The cases are sorted by their least value.
    Switch {
        value: Register,
        cases: Vec<([i128; 2], Site)>,
        default: Site,
    },
}

/// One component of the result of an operator or a pure built-in.
pub(crate) struct Compute {
    pub(crate) to: Row,
    pub(crate) from: Box<[Row]>,
    pub(crate) function: Function,
    /// The types of the first operand and of the result.
    pub(crate) types: [Scalar; 2],
    pub(crate) spread: Spread,
    /// The operator, for a message about undefined behaviour. Empty for a conversion.
    pub(crate) symbol: &'static str,
}

/// How uninitialised bits of the operands reach the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spread {
    /// Bits are only moved or chosen, so the result still counts as a copy.
    Copied,
    /// Each bit of the result depends on one bit of each operand.
    Bitwise,
    /// To the higher bits, as by a carry.
    Upward,
    /// The same, but a factor of 0 hides them.
    Product,
    Everywhere,
}

#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub(crate) pointer: Row,
    pub(crate) offset: i64,
    pub(crate) alignment: u64,
    pub(crate) is_volatile: bool,
}

pub(crate) struct Atomic {
    pub(crate) op: AtomicOp,
    pub(crate) function: Function,
    pub(crate) to: Register,
    pub(crate) address: Address,
    pub(crate) value: Row,
    pub(crate) expected: Row,
    pub(crate) order: Option<Row>,
    pub(crate) scope: Row,
}

/// A call of a built-in that needs more than its arguments.
pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    pub(crate) kind: BuiltInKind,
    pub(crate) arguments: Vec<Register>,
    pub(crate) result: Option<Register>,
}

pub(crate) enum BuiltInKind {
    Query(Query),
    /// `is_uniform` if every work-item of the scope must call it.
    Collective {
        scope: Scope,
        is_uniform: bool,
        collective: Collective,
    },
    Ballot(Ballot),
    AsyncCopy,
    WaitForCopies,
    ReadImage,
    WriteImage,
    ImageQuery(ImageQuery),
    /// `to_global` and its kin, or with `None` `get_fence`.
    AddressSpace(Option<base::AddressSpace>),
    Clock,
    Printf,
}

base::spelled! {
    pub(crate) Query {
        WorkDim = "get_work_dim", GlobalId = "get_global_id", GlobalSize = "get_global_size",
        GlobalOffset = "get_global_offset", LocalId = "get_local_id", LocalSize = "get_local_size",
        EnqueuedLocalSize = "get_enqueued_local_size", GroupId = "get_group_id", NumGroups = "get_num_groups",
        GlobalLinearId = "get_global_linear_id", LocalLinearId = "get_local_linear_id",
        SubGroupSize = "get_sub_group_size", MaxSubGroupSize = "get_max_sub_group_size",
        NumSubGroups = "get_num_sub_groups", EnqueuedNumSubGroups = "get_enqueued_num_sub_groups",
        SubGroupId = "get_sub_group_id", SubGroupLocalId = "get_sub_group_local_id",
    }
}

base::spelled! {
    pub(crate) ImageQuery {
        Width = "get_image_width", Height = "get_image_height", Depth = "get_image_depth", Dim = "get_image_dim",
        ArraySize = "get_image_array_size", DataType = "get_image_channel_data_type",
        Order = "get_image_channel_order", Samples = "get_image_num_samples", MipLevels = "get_image_num_mip_levels",
    }
}

base::spelled! {
    /// The functions of a ballot or of a work-item's place in one, which need no other work-item's value.
    pub(crate) Ballot {
        Inverse = "sub_group_inverse_ballot", BitExtract = "sub_group_ballot_bit_extract",
        BitCount = "sub_group_ballot_bit_count", InclusiveScan = "sub_group_ballot_inclusive_scan",
        ExclusiveScan = "sub_group_ballot_exclusive_scan", FindLsb = "sub_group_ballot_find_lsb",
        FindMsb = "sub_group_ballot_find_msb", Equal = "get_sub_group_eq_mask",
        GreaterEqual = "get_sub_group_ge_mask", Greater = "get_sub_group_gt_mask",
        LessEqual = "get_sub_group_le_mask", Less = "get_sub_group_lt_mask",
    }
}

pub(crate) enum Collective {
    /// A reduction or a scan. A second argument is the size of a cluster.
    Fold {
        function: Function,
        identity: u64,
        extent: Extent,
    },
    /// Takes the value of the work-item that this picks.
    Pick(Pick),
    Elect,
    AllEqual,
    Ballot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    All,
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pick {
    Broadcast,
    First,
    Index,
    Xor,
    Up,
    Down,
    Rotate,
}

impl Module {
    pub fn new(program: Program) -> Module {
        let numbers = (0..program.variables.len()).map(|it| pointer::FIRST_VARIABLE + it).collect();
        Module::with_allocations(program, numbers)
    }

    /// `numbers` has that of each variable's allocation.
    pub(crate) fn with_allocations(program: Program, numbers: Vec<usize>) -> Module {
        compile::compile(program, numbers)
    }

    /// Why a kernel of the program cannot be simulated, if it cannot.
    pub fn refusal(&self, kernel: usize) -> Option<&Refusal> {
        let roots =
            self.program.initializers.iter().chain([&self.program.kernels[kernel].function]);
        let functions = roots.flat_map(|it| self.program.reachable_from(*it));
        functions
            .filter_map(|it| self.entries[it.index()].refusal.as_ref())
            .min_by_key(|it| it.range.first)
    }

    /// The bytes of a kernel's own local variables.
    pub fn local_memory(&self, kernel: usize) -> u64 {
        let variables = self
            .program
            .variables_of(self.program.kernels[kernel].function)
            .into_iter()
            .map(|it| &self.program[it]);
        variables.filter(|it| it.space == base::AddressSpace::Local).map(|it| it.layout.size).sum()
    }
}

impl Compute {
    /// What it means if the function flags a result, given the last operand.
    pub(crate) fn undefined_behaviour(&self, last: u64) -> Check {
        match self.symbol {
            "" => Check::ConversionOutOfRange,
            "/" | "%" if last == 0 => Check::DivisionByZero,
            _ => Check::SignedOverflow,
        }
    }
}

/// The bits that a comparison gives in this type if it holds.
fn truth(result: Type) -> u64 {
    if result.width > 1 { u64::MAX } else { 1 }
}

impl Op {
    /// The work-items that must all be at this operation.
    #[inline]
    pub(crate) fn gathers(&self) -> Option<Scope> {
        match self {
            Op::Barrier { scope, .. } => Some(*scope),
            Op::BuiltIn(call) => match call.kind {
                BuiltInKind::Collective { scope, is_uniform: true, .. } => Some(scope),
                BuiltInKind::AsyncCopy | BuiltInKind::WaitForCopies => Some(Scope::WorkGroup),
                _ => None,
            },
            _ => None,
        }
    }
}
