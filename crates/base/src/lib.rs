//! The types that every other crate shares, so that each concept is defined once.

mod code;
mod device;
mod diagnostic;
mod id;
mod rule;
mod scalar;
mod span;
mod spelled;
pub mod words;

pub use code::Code;
pub use device::DeviceInfo;
pub use diagnostic::{Diagnostic, DiagnosticSource, Edit, Fix, Note, Severity};
pub use rule::Rule;
pub use scalar::{Access, AddressSpace, Scalar};
pub use span::{FileId, Span, TokenId};
