//! A user's project: its files, saved or not, and the options that each kernel is built with.

pub mod compile_flags;
mod context;
mod discover;
mod file_range;
mod files;
mod folder;
pub mod inferred;
pub mod manifest;
mod network;
mod options;
mod source;
mod stamp_cache;
mod target;

use std::path::Path;

pub use base::Severity;
pub use context::{BuildContext, Choice, Project};
pub use discover::{IncludeIndex, KernelFile, including, is_c_header_path};
pub use file_range::{Diagnostic, Edit, FileRange, Fix, Note};
pub use files::{Files, Inputs, MAX_FILE_SIZE, ReadError, Reader, relative_path};
pub use folder::Folder;
pub use options::{BuildOptions, Macro, mentions::macro_mentions};
pub use source::{Position, SourceFile};
pub use stamp_cache::StampCache;
pub use syntax::normalize_path as normalize;
pub use target::Target;

/// The file name extensions of OpenCL source.
pub const EXTENSIONS: [&str; 5] = ["cl", "ocl", "opencl", "clh", "clcpp"];

pub fn is_opencl_path(path: &Path) -> bool {
    EXTENSIONS.iter().any(|it| has_extension(path, it))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}
