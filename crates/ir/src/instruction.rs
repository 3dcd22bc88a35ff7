//! Instructions and their operands.

use std::sync::Arc;

use reference::Scope;

use crate::{BlockId, FunctionId, Layout, LocalId, TokenRange, Type, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Local(LocalId),
    /// The bits of each component. An integer is extended to 64 bits by its sign, or with zeros if it is unsigned.
    Constant(Type, u64),
    /// A pointer to a variable.
    Variable(VariableId),
}

/// Where a load or a store goes.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub pointer: Operand,
    /// Bytes after the pointer.
    pub offset: u64,
    /// What the compiler may assume of the pointer, before the offset is added.
    pub alignment: u64,
    pub is_volatile: bool,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// The local that it assigns. That is none of its operands, except in a `Copy` or an `Insert`.
    pub result: Option<LocalId>,
    pub kind: InstructionKind,
    pub range: TokenRange,
}

#[derive(Clone, Debug)]
pub enum InstructionKind {
    /// Does nothing. Only a program for debugging has it, at each place where a work-item can be stopped.
    Statement(Statement),
    Copy(Operand),
    /// The result's lifetime begins, and it has no value yet.
    Uninitialized,
    /// The same for a private variable.
    Declare(VariableId),
    Unary(UnaryOp, Operand),
    /// Both operands have one type. A comparison gives 1 for scalars, and -1 in each component for vectors.
    Binary(BinaryOp, Operand, Operand),
    /// `a * b + c` in one expression, which compilers round once.
    MultiplyAdd([Operand; 3]),
    /// Converts each component to the result's type.
    Convert {
        value: Operand,
        saturates: bool,
        rounding: Option<Rounding>,
    },
    /// The same bytes as the result's type.
    Reinterpret(Operand),
    /// Each component of the result is the given component of an operand.
    Shuffle(Vec<(Operand, u8)>),
    /// Replaces these components of the result with those of `value`, in order.
    Insert {
        components: Vec<u8>,
        value: Operand,
    },
    /// For each component. The sign bit of a vector's `condition` decides, and any bit of a scalar's.
    Select {
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    },
    /// `pointer + index * stride`, with the stride in bytes.
    Offset {
        pointer: Operand,
        index: Operand,
        stride: i64,
        bound: Option<Box<Bound>>,
    },
    Load(Address),
    Store(Address, Operand),
    CopyMemory {
        to: Address,
        from: Address,
        layout: Arc<Layout>,
    },
    /// Fills a private variable with zeros.
    Zero(VariableId),
    Atomic(Box<Atomic>),
    /// `flags` has the `CLK_..._MEM_FENCE` bits.
    Barrier {
        scope: Scope,
        flags: Operand,
    },
    /// `order` and `scope` are a `memory_order` and a `memory_scope`.
    Fence {
        flags: Operand,
        order: Operand,
        scope: Operand,
    },
    /// A struct is passed as a pointer to it. A function that returns one takes a pointer to its place first.
    Call(FunctionId, Vec<Operand>),
    /// Any other built-in. One that also stores a result, such as `sincos`, is called a second time for that.
    BuiltIn {
        function: &'static reference::Function,
        arguments: Vec<Operand>,
        is_second_result: bool,
    },
    /// Code without a meaning here, as words that name it: "inline assembly".
    Opaque(String),
}

/// The array that an index must lie in, where that is only a part of its variable or buffer.
#[derive(Clone, Debug)]
pub struct Bound {
    pub length: u64,
    /// The array as the source writes it: `body->ids`.
    pub array: String,
}

#[derive(Clone, Debug)]
pub struct Atomic {
    pub op: AtomicOp,
    pub ty: Type,
    pub address: Address,
    pub value: Operand,
    /// What a `CompareExchange` must find.
    pub expected: Operand,
    /// A `memory_order`. `None` for the atomics of OpenCL C 1.x.
    pub order: Option<Operand>,
    pub scope: Operand,
}

base::spelled! {
    /// Each gives the earlier value.
    pub AtomicOp {
        Load = "load", Store = "store", Exchange = "exchange", CompareExchange = "compare_exchange",
        Add = "add", Subtract = "sub", Min = "min", Max = "max", And = "and", Or = "or", Xor = "xor",
    }
}

base::spelled! {
    /// What follows an [`InstructionKind::Statement`].
    pub Statement {
        Plain = "statement", LoopCondition = "loop_condition", LoopStep = "loop_step", ClosingBrace = "closing_brace",
    }
}

base::spelled! {
    pub UnaryOp { Negate = "-", Complement = "~", }
}

base::spelled! {
    pub BinaryOp {
        Add = "+", Subtract = "-", Multiply = "*", Divide = "/", Remainder = "%",
        And = "&", Or = "|", Xor = "^", ShiftLeft = "<<", ShiftRight = ">>",
        Equal = "==", NotEqual = "!=", Less = "<", LessEqual = "<=", Greater = ">", GreaterEqual = ">=",
    }
}

base::spelled! {
    pub Rounding { NearestEven = "rte", TowardZero = "rtz", Up = "rtp", Down = "rtn", }
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Jump(BlockId),
    /// Takes `then` if the scalar is not zero.
    Branch {
        condition: Operand,
        then: BlockId,
        otherwise: BlockId,
    },
    Switch {
        value: Operand,
        cases: Vec<Case>,
        default: BlockId,
    },
    /// Only a function's last block has it.
    Return,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The least and the greatest value, with bits as in [`Operand::Constant`].
    pub values: [u64; 2],
    pub target: BlockId,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        self >= BinaryOp::Equal
    }
}

impl InstructionKind {
    pub fn operands(&self) -> Vec<Operand> {
        use InstructionKind::*;
        match self {
            Statement(_) | Uninitialized | Opaque(_) => Vec::new(),
            Declare(variable) | Zero(variable) => vec![Operand::Variable(*variable)],
            Copy(value) | Unary(_, value) | Reinterpret(value) => vec![*value],
            Convert { value, .. } | Insert { value, .. } | Barrier { flags: value, .. } => {
                vec![*value]
            }
            Binary(_, left, right) => vec![*left, *right],
            MultiplyAdd(operands) => operands.to_vec(),
            Shuffle(parts) => parts.iter().map(|it| it.0).collect(),
            Select { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            Offset { pointer, index, .. } => vec![*pointer, *index],
            Load(address) => vec![address.pointer],
            Store(address, value) => vec![address.pointer, *value],
            CopyMemory { to, from, .. } => vec![to.pointer, from.pointer],
            Atomic(it) => [it.address.pointer, it.value, it.expected, it.scope]
                .into_iter()
                .chain(it.order)
                .collect(),
            Fence { flags, order, scope } => vec![*flags, *order, *scope],
            Call(_, arguments) | BuiltIn { arguments, .. } => arguments.clone(),
        }
    }
}

impl Terminator {
    pub fn operand(&self) -> Option<Operand> {
        match self {
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => {
                Some(*value)
            }
            Terminator::Jump(_) | Terminator::Return => None,
        }
    }

    pub fn successors(&self) -> Vec<BlockId> {
        self.clone().successors_mut().into_iter().map(|it| *it).collect()
    }

    pub(crate) fn successors_mut(&mut self) -> Vec<&mut BlockId> {
        match self {
            Terminator::Jump(target) => vec![target],
            Terminator::Branch { then, otherwise, .. } => vec![then, otherwise],
            Terminator::Switch { cases, default, .. } => {
                cases.iter_mut().map(|it| &mut it.target).chain([default]).collect()
            }
            Terminator::Return => Vec::new(),
        }
    }
}
