//! Checks that an entry of `opencl.json` still names a file, a kernel and parameters that exist.

use project::{Diagnostic, Inputs};
use sema::Code;
use workspace::{
    Snapshot,
    signature::{kernel_names, signature},
};

use crate::{Entry, plan::check_names, source};

/// Also gives the files that the answer depends on.
pub fn check_entry(entry: Entry<'_>, snapshot: &Snapshot) -> (Vec<Diagnostic>, Inputs) {
    let run = entry.run();
    let reader = snapshot.files.reader();
    _ = reader.read(&entry.manifest.resolve(&run.file));
    let mut inputs = reader.into_inputs();
    inputs.add(entry.manifest.file.clone());
    // One that is still being written is the schema's to mark.
    if run.file.is_empty() || run.kernel.is_empty() {
        return (Vec::new(), inputs);
    }
    let unit = match source::unit(entry, &[], snapshot) {
        Ok(unit) => unit,
        Err(problem) => return (vec![problem], inputs),
    };
    inputs.extend(&unit.inputs);
    // A kernel that the front end cannot read, as in the middle of an edit, is not gone.
    let hides_code = |code| {
        matches!(code, Code::Syntax | Code::Preprocessor | Code::MissingInclude | Code::Limit)
    };
    let is_legible = !unit.context.options.is_cpp()
        && !unit.analysis.diagnostics().iter().any(|it| hides_code(it.code));
    let problems = match signature(&unit, &run.kernel) {
        _ if !is_legible => Vec::new(),
        Some(signature) => check_names(entry, &signature),
        None => vec![entry.missing_kernel(kernel_names(&unit))],
    };
    (problems, inputs)
}
