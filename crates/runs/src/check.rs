//! Checks that the entries of `opencl.json` still name files, kernels and parameters that exist.

use project::{Diagnostic, Inputs, manifest::Manifest};
use sema::Code;
use workspace::{
    Snapshot, Unit,
    signature::{kernel_names, signature},
};

use crate::{
    Entry, Step,
    plan::{extra_arguments, missing_arguments},
    source,
};

/// Checks the entries with these indices. Also gives the files that the answer depends on.
pub fn check_entries(
    manifest: &Manifest,
    indices: Vec<usize>,
    snapshot: &Snapshot,
) -> (Vec<Diagnostic>, Inputs) {
    // A recording only falls behind the source, which its replay says.
    let entries = indices.into_iter().map(|index| Entry { manifest, index });
    let mut steps: Vec<Step<'_>> =
        entries.filter(|it| it.run().as_recorded().is_none()).flat_map(|it| it.steps()).collect();
    // One that is still being written is left to the JSON schema's diagnostics.
    steps.retain(|it| !it.file.is_empty() && !it.kernel.is_empty());
    // Steps that differ only in their data share one analysis.
    fn program<'a>(step: &'a Step<'_>) -> impl Ord + 'a {
        (step.file, step.kernel, &step.entry.run().configuration, &step.options)
    }
    steps.sort_by(|a, b| program(a).cmp(&program(b)));

    let (reader, mut inputs, mut diagnostics) =
        (snapshot.files.reader(), Inputs::default(), Vec::new());
    for group in steps.chunk_by(|a, b| program(a) == program(b)) {
        _ = reader.read(&manifest.resolve(group[0].file));
        let Ok(unit) = source::unit(&group[0], &[], snapshot) else {
            // Each gets the error at its own place.
            diagnostics
                .extend(group.iter().filter_map(|step| source::unit(step, &[], snapshot).err()));
            continue;
        };
        inputs.extend(&unit.inputs);
        let signature = signature(&unit, group[0].kernel);
        for step in group.iter().filter(|_| is_fully_parsed(&unit)) {
            diagnostics.extend(match &signature {
                Some(it) => [extra_arguments(step, it), missing_arguments(step, it)].concat(),
                None => vec![step.missing_kernel(kernel_names(&unit))],
            });
        }
    }
    diagnostics.dedup();
    inputs.extend(&reader.into_inputs());
    manifest.files().for_each(|it| inputs.add(it.clone()));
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
