//! The intermediate representation: a typed control-flow graph for each function that some kernels reach.
//!
//! A scalar, a vector or a pointer whose address is never taken is a [`Local`], which may be assigned many times, as in
//! rustc's MIR. Everything else is a [`Variable`] in memory, reached by explicit loads and stores. OpenCL C has no
//! recursion, so each local and each variable exists once for a work-item.
//!
//! [`lower`] gives a [`Program`] for any analysis. What it cannot express becomes
//! [`InstructionKind::Opaque`]. [`Program::validate`] checks the invariants, and `Display` gives a text form.

mod effects;
mod instruction;
mod layout;
mod lower;
mod program;
mod text;
mod types;
mod uniformity;
mod validate;

pub use instruction::{
    Address, Atomic, AtomicOp, BinaryOp, Bound, Case, Instruction, InstructionKind, Operand,
    Rounding, Statement, Terminator, UnaryOp,
};
pub use layout::{Field, Layout, LayoutKind};
pub use lower::{Fragment, lower, lower_expression, lower_for_debugging, value_type};
pub use program::{
    Binding, Block, BlockId, Function, FunctionId, Kernel, Local, LocalId, Parameter, Program,
    Variable, VariableId,
};
pub use syntax::TokenRange;
pub use types::Type;
pub use uniformity::{Uniformity, Variance};
