//! The kinds of diagnostics.

use crate::{Check, Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Syntax,
    Preprocessor,
    /// `#error` and `#warning`.
    UserMessage,
    MissingInclude,
    Limit,
    /// Replaces the diagnostics beyond the limit of one analysis.
    TooManyErrors,
    UnknownName,
    UnknownType,
    UnknownMember,
    Swizzle,
    ArgumentCount,
    NoOverload,
    TypeMismatch,
    AddressSpace,
    NotAssignable,
    NotConstant,
    Redefinition,
    Declaration,
    ControlFlow,
    KernelSignature,
    NeedsVersion,
    NeedsExtension,
    Lint(Rule),
    Simulator(Check),
    /// Host code that does not fit its kernel.
    Host(Mismatch),
    /// What Profile finds.
    Slow(Slowdown),
    /// An entry of `opencl.json` is invalid, or the device or the machine cannot do it.
    CannotRun,
    /// The driver rejects a run's kernel.
    BuildError,
    Crash,
    TimedOut,
    WrongOutput,
    /// Devices give different outputs.
    Disagreement,
    /// A compiler's message, or an error in the project's files. It has no name.
    Other,
}

crate::spelled! {
    /// How host code and a kernel disagree.
    pub Mismatch {
        Name = "host-kernel-name",
        Index = "host-argument-index",
        SetTwice = "host-argument-set-twice",
        NotSet = "host-argument-not-set",
        Count = "host-argument-count",
        Size = "host-argument-size",
        Type = "host-argument-type",
        Layout = "host-struct-layout",
        LocalSize = "host-local-size",
        Dimensions = "host-dimensions",
    }
}

crate::spelled! {
    /// Why a kernel takes a GPU longer than it needs to.
    pub Slowdown {
        Uncoalesced = "uncoalesced",
        BankConflict = "bank-conflict",
        DivergentBranch = "divergent-branch",
    }
}

impl Code {
    /// The name that users see. Scripts rely on it.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Code::Syntax => "syntax",
            Code::Preprocessor => "preprocessor",
            Code::UserMessage => "user-message",
            Code::MissingInclude => "missing-include",
            Code::Limit => "limit",
            Code::TooManyErrors => "too-many-errors",
            Code::UnknownName => "unknown-name",
            Code::UnknownType => "unknown-type",
            Code::UnknownMember => "unknown-member",
            Code::Swizzle => "swizzle",
            Code::ArgumentCount => "argument-count",
            Code::NoOverload => "no-overload",
            Code::TypeMismatch => "type-mismatch",
            Code::AddressSpace => "address-space",
            Code::NotAssignable => "not-assignable",
            Code::NotConstant => "not-constant",
            Code::Redefinition => "redefinition",
            Code::Declaration => "declaration",
            Code::ControlFlow => "control-flow",
            Code::KernelSignature => "kernel-signature",
            Code::NeedsVersion => "needs-version",
            Code::NeedsExtension => "needs-extension",
            Code::Lint(rule) => rule.name(),
            Code::Simulator(check) => check.name(),
            Code::Host(mismatch) => mismatch.name(),
            Code::Slow(slowdown) => slowdown.name(),
            Code::CannotRun => "cannot-run",
            Code::BuildError => "build-error",
            Code::Crash => "crash",
            Code::TimedOut => "timed-out",
            Code::WrongOutput => "wrong-output",
            Code::Disagreement => "disagreement",
            Code::Other => return None,
        })
    }
}
