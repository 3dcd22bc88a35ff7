//! Checks that the entries of `opencl.json` still name files, kernels and parameters that exist.

use project::{Diagnostic, Inputs, manifest::Manifest};
use sema::Code;
use workspace::{
    Snapshot, Unit,
    signature::{kernel_names, signature},
};

use crate::{Entry, plan::check_names, source};

/// Checks the entries with these indices. Also gives the files that the answer depends on.
pub fn check_entries(
    manifest: &Manifest,
    mut indices: Vec<usize>,
    snapshot: &Snapshot,
) -> (Vec<Diagnostic>, Inputs) {
    let runs = &manifest.contents.runs;
    // One that is still being written is left to the JSON schema's diagnostics.
    indices.retain(|index| !runs[*index].file.is_empty() && !runs[*index].kernel.is_empty());
    // Entries that differ only in their data share one analysis.
    let program = |index: &usize| {
        (
            &runs[*index].file,
            &runs[*index].kernel,
            &runs[*index].configuration,
            &runs[*index].options,
        )
    };
    indices.sort_by_key(program);

    let (reader, mut inputs, mut diagnostics) =
        (snapshot.files.reader(), Inputs::default(), Vec::new());
    for group in indices.chunk_by(|a, b| program(a) == program(b)) {
        let entries = group.iter().map(|&index| Entry { manifest, index });
        _ = reader.read(&manifest.resolve(&runs[group[0]].file));
        let Ok(unit) = source::unit(Entry { manifest, index: group[0] }, &[], snapshot) else {
            // Each gets the error at its own place.
            diagnostics
                .extend(entries.filter_map(|entry| source::unit(entry, &[], snapshot).err()));
            continue;
        };
        inputs.extend(&unit.inputs);
        match signature(&unit, &runs[group[0]].kernel) {
            _ if !is_fully_parsed(&unit) => {}
            Some(signature) => {
                diagnostics.extend(entries.flat_map(|entry| check_names(entry, &signature)))
            }
            None => {
                diagnostics.extend(entries.map(|entry| entry.missing_kernel(kernel_names(&unit))))
            }
        }
    }
    inputs.extend(&reader.into_inputs());
    inputs.add(manifest.file.clone());
    (diagnostics, inputs)
}

/// A kernel that the front end cannot read, as in the middle of an edit, is not gone.
fn is_fully_parsed(unit: &Unit) -> bool {
    let hides_code = |code| {
        matches!(code, Code::Syntax | Code::Preprocessor | Code::MissingInclude | Code::Limit)
    };
    !unit.context.options.is_cpp()
        && !unit.analysis.diagnostics().iter().any(|it| hides_code(it.code))
}
