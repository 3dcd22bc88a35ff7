//! Whether an entry's arguments are still those that its kernel takes.

use project::{Diagnostic, Note};

use super::UNSUPPORTED;
use crate::{Kind, Parameter, Signature, Step, draft, sizes::Sizes};

/// A diagnostic for each argument that names no parameter.
pub(crate) fn extra_arguments(step: &Step<'_>, signature: &Signature) -> Vec<Diagnostic> {
    let Signature { name: kernel, parameters, .. } = signature;
    let declared =
        parameters.iter().map(|it| it.declaration.as_str()).collect::<Vec<_>>().join(", ");
    let extra = step.args.keys().filter(|name| parameters.iter().all(|it| it.name != **name));
    let diagnostic = |name: &String| {
        let message = format!("There is no parameter `{name}` in `{kernel}({declared})`.");
        noting(signature, step.error_at(&["args", name], message))
    };
    extra.map(diagnostic).collect()
}

/// A diagnostic for each parameter that has no argument.
pub(crate) fn missing_arguments(step: &Step<'_>, signature: &Signature) -> Vec<Diagnostic> {
    let diagnostic = |parameter: &Parameter| {
        let Parameter { name, declaration, kind, .. } = parameter;
        let example = draft::argument(signature, parameter, &Sizes::as_written(step).global, 1);
        let message = match kind {
            Kind::Unsupported => format!("`{declaration}` {UNSUPPORTED}."),
            _ => format!("The argument for `{declaration}` is missing. Add {name:?}: {example}."),
        };
        noting(signature, step.error_at(&["args"], message))
    };
    signature
        .parameters
        .iter()
        .filter(|it| !step.args.contains_key(&it.name))
        .map(diagnostic)
        .collect()
}

fn noting(signature: &Signature, diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic {
        notes: vec![Note { span: signature.place.clone(), message: "the kernel".to_owned() }],
        ..diagnostic
    }
}

/// Recorded bytes would pass for any type of their size, so each parameter must have the type that it had.
pub(super) fn check_recorded_types(
    step: &Step<'_>,
    signature: &Signature,
) -> Result<(), Diagnostic> {
    let (entry, runs) = (step.entry, &step.entry.manifest.contents.runs);
    let Some(recorded) = &entry.run().recorded else { return Ok(()) };
    let bases = std::iter::successors(Some(entry.index), |it| entry.manifest.base_of_run(*it));
    let original = &runs[bases.last().unwrap_or(entry.index)];
    // A run that extends the recorded one may give arguments of its own.
    let kept = original
        .args
        .iter()
        .zip(&recorded.types)
        .filter(|((name, value), _)| step.args.get(*name) == Some(value));
    let mut changes = Vec::new();
    for ((name, _), old) in kept {
        changes.extend(
            match signature.parameters.iter().find(|it| it.name == *name).map(Parameter::layout) {
                None => Some(format!("`{name}` is gone")),
                Some(new) => {
                    (new != *old).then(|| format!("`{name}` was `{old}` and is now `{new}`"))
                }
            },
        );
    }
    let added = signature.parameters.iter().filter(|it| !step.args.contains_key(&it.name));
    changes.extend(added.map(|it| format!("`{}` is new", it.declaration)));
    if changes.is_empty() {
        return Ok(());
    }
    let message = format!(
        "The signature of `{}` has changed since it was recorded: {}. Record the program again.",
        signature.name,
        changes.join(", ")
    );
    Err(Diagnostic::error(signature.place.clone(), message))
}
