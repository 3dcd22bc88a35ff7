//! The lint rules. Users have the names in their files, so none is ever changed.

use crate::Severity;

macro_rules! rules {
    ($(#[doc = $summary:literal] $rule:ident = $name:literal,)*) => {
        crate::spelled! { pub Rule { $(#[doc = $summary] $rule = $name,)* } }

        impl Rule {
            /// One sentence on what the rule finds.
            pub fn summary(self) -> &'static str {
                match self { $(Rule::$rule => $summary.trim_ascii_start(),)* }
            }
        }
    };
}

rules! {
    /// A barrier or work-group function that only some work-items of a group reach.
    DivergentBarrier = "divergent-barrier",
    /// Memory that the work-items of a group share with no barrier between, or a barrier with the wrong fence.
    MissingBarrier = "missing-barrier",
    /// Many work-items read, change and write back one address.
    RacyUpdate = "racy-update",
    /// A race that no barrier mends: one statement writes a place in several work-items, or groups share a place.
    RacyWrite = "racy-write",
    /// Work-items that share `volatile` memory with no barrier, as if they ran in step.
    LockStep = "lock-step",
    /// A loop or an id takes an index outside its array.
    IndexOutOfRange = "index-out-of-range",
    /// A vector is read or written through a cast pointer that is not aligned for it.
    MisalignedVector = "misaligned-vector",
    /// An image is read with a sampler for which the result is undefined.
    UndefinedSampler = "undefined-sampler",
    /// A product is computed in 32 bits, and only then widened to 64.
    NarrowProduct = "narrow-product",
    /// A kernel takes a buffer of `bool`.
    BoolBuffer = "bool-buffer",
    /// More local or constant memory, or a larger work-group, than the selected device has.
    DeviceLimit = "device-limit",
    /// A literal such as `0.5` that drags `float` arithmetic into `double`.
    DoublePromotion = "double-promotion",
    /// `(1, 2, 3, 4)` where a vector literal was meant.
    VectorCastComma = "vector-cast-comma",
    /// A constant index outside its array, or a work-item dimension above 2.
    ConstantIndex = "constant-index",
    /// A `printf` format that does not fit its arguments.
    PrintfFormat = "printf-format",
    /// A variable that is read before anything is stored in it.
    Uninitialized = "uninitialized",
    /// A local variable, a parameter or a `static` function that is never used.
    Unused = "unused",
}

impl Rule {
    pub fn default_severity(self) -> Severity {
        if matches!(self, Rule::Unused | Rule::LockStep) {
            Severity::Hint
        } else {
            Severity::Warning
        }
    }

    /// Whether its fix is right wherever it is offered, so that all in a file can be applied without review.
    pub fn has_fix_all(self) -> bool {
        self == Rule::DoublePromotion
    }
}
