//! Where the runs of `opencl.json` name a kernel, a parameter or a field, for a rename.

use project::{FileRange, manifest::Manifest};
use sema::{Model, SymbolId, Type, TypeKind};
use workspace::{Snapshot, signature::kernels};

use crate::{Entry, source};

/// The places that say `name` and mean something whose declaration is among `renamed`.
pub fn mentions(
    manifest: &Manifest,
    name: &str,
    renamed: &[FileRange],
    snapshot: &Snapshot,
) -> Vec<FileRange> {
    let mut found = Vec::new();
    for step in
        (0..manifest.contents.runs.len()).flat_map(|index| Entry { manifest, index }.steps())
    {
        let path = step.entry.path_to(&step.path);
        let (file, mut texts) = manifest.texts(&path);
        texts.retain(|it| file.text()[it.range.clone()] == *name);
        let unit = (!texts.is_empty()).then(|| source::unit(&step, &[], snapshot).ok());
        let Some(unit) = unit.flatten() else { continue };
        let model = unit.analysis.model();
        let kernel_named = |name: &str| kernels(model).find(|it| model.name(it.symbol) == name);
        let Some(kernel) = kernel_named(step.kernel) else { continue };
        for text in texts {
            let keys = &text.path[path.len()..];
            let symbol = match (keys, text.is_key) {
                // The step's own kernel, or one whose output is expected.
                ([.., key], false) if key == "kernel" => kernel_named(name).map(|it| it.symbol),
                ([key, parameter, steps @ ..], true) if key == "args" => {
                    let parameter =
                        kernel.parameters.iter().find(|it| model.name(**it) == parameter);
                    parameter.and_then(|it| argument_member(model, *it, steps))
                }
                _ => None,
            };
            let declaration =
                symbol.and_then(|it| unit.place(model.source().spelling(model[it].name_token?)));
            found.extend(
                declaration
                    .filter(|it| renamed.contains(it))
                    .map(|_| FileRange { file: file.clone(), range: text.range.clone() }),
            );
        }
    }
    found
}

/// The parameter, or the field that the keys and indices inside its argument lead to.
fn argument_member(model: &Model, parameter: SymbolId, steps: &[String]) -> Option<SymbolId> {
    if steps.is_empty() {
        return Some(parameter);
    }
    let Some(element) = model.pointee(model[parameter].ty) else {
        return field(model, model[parameter].ty, steps);
    };
    let (key, steps) = steps.strip_prefix(&["expect".to_owned()]).unwrap_or(steps).split_first()?;
    field(model, element, steps).filter(|_| key == "values" || key == "fill")
}

fn field(model: &Model, mut ty: Type, steps: &[String]) -> Option<SymbolId> {
    let mut found = None;
    for name in steps.iter().filter(|it| it.parse::<usize>().is_err()) {
        while let TypeKind::Array(element, _) = model.kind(ty) {
            ty = element;
        }
        // An anonymous member goes by its number, and its own members are the struct's.
        if let Some(member) = model.members(ty).into_iter().find(|it| model.name(*it) == name) {
            (found, ty) = (Some(member), model[member].ty);
        } else {
            found = None;
        }
    }
    found
}
