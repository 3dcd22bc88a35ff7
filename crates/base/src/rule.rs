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
    /// Local memory that work-items share with no barrier between, or a barrier with the wrong fence.
    MissingBarrier = "missing-barrier",
    /// Many work-items read, change and write back one address.
    RacyUpdate = "racy-update",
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
        if self == Rule::Unused { Severity::Hint } else { Severity::Warning }
    }

    /// Whether its fix is right wherever it is offered, so that all in a file can be applied without review.
    pub fn has_fix_all(self) -> bool {
        self == Rule::DoublePromotion
    }
}
