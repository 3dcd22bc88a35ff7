//! What sort of thing a documented name is, in OpenCL C or in the host API.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Type,
    Constant,
    Keyword,
    Attribute,
    /// An extension, or the macro of an optional feature.
    Extension,
    Error,
}
