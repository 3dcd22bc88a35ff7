//! The types that every other crate shares, so that each concept is defined once.

mod check;
mod code;
mod device;
mod diagnostic;
mod file_system;
mod id;
mod image;
mod rule;
mod scalar;
mod severity;
mod span;
mod spelled;
mod trust;
pub mod words;

pub use check::Check;
pub use code::{Code, Mismatch, Slowdown};
pub use device::DeviceInfo;
pub use diagnostic::{Culprit, Diagnostic, DiagnosticSource, Edit, Fix, Note};
pub use file_system::{FileKind, FileSystem, Metadata, NoFiles, OpenFile, Stamp};
pub use image::ImageShape;
pub use rule::Rule;
pub use scalar::{Access, AddressSpace, Scalar};
pub use severity::Severity;
pub use span::{FileId, Span, TokenId};
pub use trust::{Permit, Trust};
