//! What the simulator checks.

use crate::Severity;

crate::spelled! {
    /// The name is a finding's `code`. Scripts rely on it.
    pub Check {
        OutOfBounds = "out-of-bounds",
        InvalidPointer = "invalid-pointer",
        Misaligned = "misaligned",
        ReadOnlyWrite = "read-only-write",
        DataRace = "data-race",
        Uninitialized = "uninitialized",
        DivergentBarrier = "divergent-barrier",
        GroupFunctionMisuse = "group-function-misuse",
        AsyncCopyMisuse = "async-copy-misuse",
        ImageMisuse = "image-misuse",
        EndlessLoop = "endless-loop",
        DivisionByZero = "division-by-zero",
        SignedOverflow = "signed-overflow",
        ConversionOutOfRange = "conversion-out-of-range",
        NonFinite = "non-finite",
        UnusedDimension = "unused-dimension",
        UnwrittenOutput = "unwritten-output",
        ReadsZeros = "reads-zeros",
        CannotSimulate = "cannot-simulate",
        PartlyChecked = "partly-checked",
    }
}

impl Check {
    /// Only an error fails a run.
    pub fn severity(self) -> Severity {
        use Check::*;
        match self {
            DivisionByZero | SignedOverflow | ConversionOutOfRange | NonFinite
            | UnusedDimension | UnwrittenOutput => Severity::Warning,
            ReadsZeros => Severity::Information,
            _ => Severity::Error,
        }
    }
}
