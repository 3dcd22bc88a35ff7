//! `check` on the source of a host program.

use std::sync::Arc;

use host::Language;
use project::{Choice, Diagnostic, FileRange, Severity, SourceFile};
use workspace::{HostFile, Snapshot, Unit};

/// The file's kernel strings, or a warning that it has none. `None` for a kernel, and for a C header without a kernel
/// in a string: a kernel may include it.
pub(super) fn strings(
    file: &Arc<SourceFile>,
    choice: &Choice,
    snapshot: &Snapshot,
) -> Option<Result<Vec<Unit>, Box<Diagnostic>>> {
    let language = Language::from_path(file.path())?;
    match HostFile::scan(file, language, choice, snapshot, &Arc::default()) {
        Some(host) => Some(Ok(host.into_units())),
        None if project::is_c_header_path(file.path()) => None,
        None => {
            let message = "No kernel was found in the strings of this file. Mark a string that \
                           defines none with `//CL//` or `/* opencl */`.";
            let diagnostic = Diagnostic::new(Severity::Warning, FileRange::top(file), message);
            Some(Err(Box::new(diagnostic)))
        }
    }
}
