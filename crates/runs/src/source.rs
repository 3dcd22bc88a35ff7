//! The program that an entry of `opencl.json` names, as a run needs to know it.

use std::hash::{DefaultHasher, Hash, Hasher};

use project::{Choice, Diagnostic, FileRange, Inputs, Severity};
use sema::FileId;
use syntax::TokenId;
use workspace::{
    Snapshot, Unit,
    signature::{kernel_names, signature},
};

use crate::{Entry, Source};

/// The entry's file, with these options after its own. For host source it is the string that has the kernel.
pub(super) fn unit(
    entry: Entry<'_>,
    more_options: &[String],
    snapshot: &Snapshot,
) -> Result<Unit, Diagnostic> {
    let run = entry.run();
    let file = snapshot.files.read(&entry.manifest.resolve(&run.file));
    let file = file.map_err(|error| {
        entry.error_at(&["file"], format!("{} cannot be read: {error}.", run.file))
    })?;
    let choice = Choice {
        configuration: run.configuration.clone(),
        options: [&run.options, more_options].concat(),
    };
    let mut programs = Unit::programs(&file, &choice, snapshot);
    let has_kernel = |unit: &Unit| kernel_names(unit).any(|it| it == run.kernel);
    match programs.iter().position(has_kernel) {
        None if programs.len() > 1 => {
            Err(entry.missing_kernel(programs.iter().flat_map(kernel_names)))
        }
        position => Ok(programs.swap_remove(position.unwrap_or(0))),
    }
}

/// Adds the files that it is made of to `inputs`.
pub(super) fn source(
    permit: base::Permit,
    entry: Entry<'_>,
    unit: &Unit,
    snapshot: &Snapshot,
    inputs: &mut Inputs,
) -> Result<Source, Vec<Diagnostic>> {
    let (text, read) = driver::flatten_unit(permit, unit, &snapshot.files);
    inputs.add(unit.kernel.clone());
    inputs.extend(&read);
    inputs.extend(&unit.inputs);

    let (run, context) = (entry.run(), &unit.context);
    let mut diagnostics = context.problems.clone();
    diagnostics.retain(|it| it.severity == Severity::Error);
    if let Some(name) = run.configuration.as_ref().filter(|it| !context.configurations.contains(it))
    {
        let message = format!("No configuration {name:?} is for {}.", run.file);
        diagnostics.push(entry.error_at(&["configuration"], message));
    }
    diagnostics.extend(unit.template_error());
    if !diagnostics.is_empty() {
        return Err(diagnostics);
    }
    Ok(Source {
        digest: digest(unit, text.text()),
        signature: signature(unit, &run.kernel),
        expanded_options: expanded_options(unit),
        overridden_options: overridden_options(unit),
        text,
    })
}

fn digest(unit: &Unit, flat_text: &str) -> u64 {
    let source = unit.analysis.source();
    let mut hasher = DefaultHasher::new();
    source.tokens_from(TokenId::new(0)).for_each(|(_, token)| source.text(token).hash(&mut hasher));
    source.pragmas().for_each(|it| (&it.text, it.position).hash(&mut hasher));
    // An `#error` leaves no token.
    source
        .diagnostics()
        .iter()
        .filter(|it| it.severity == sema::Severity::Error)
        .for_each(|it| it.message.hash(&mut hasher));
    // What the front end could not read may use any of the options.
    if source.incomplete_from().is_some() {
        flat_text.hash(&mut hasher);
    }
    hasher.finish()
}

fn expanded_options(unit: &Unit) -> Vec<String> {
    let source = unit.analysis.source();
    let expanded = source
        .expansions()
        .map(|(_, it)| &source[it.definition])
        .filter(|it| it.span.file == FileId::OPTIONS);
    let mut names: Vec<&str> = expanded.map(|it| source.names().text(it.name)).collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(str::to_owned).collect()
}

fn overridden_options(unit: &Unit) -> Vec<(String, FileRange)> {
    let source = unit.analysis.source();
    let definitions = source.macros().map(|(_, it)| (it.name, it.name_span));
    let removals = source.macro_mentions().filter(|it| it.is_undef).map(|it| (it.name, it.span));
    let is_option = |name: &str| unit.context.options.macros.iter().any(|it| it.name() == name);
    let named = definitions.chain(removals).map(|(name, span)| (source.names().text(name), span));
    named
        .filter(|it| is_option(it.0))
        .filter_map(|(name, span)| Some((name.to_owned(), unit.place(span)?)))
        .collect()
}
