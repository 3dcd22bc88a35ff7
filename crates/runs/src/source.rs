//! The program that an entry of `opencl.json` names, as a run needs to know it.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use driver::{ComputedIncludes, FlatSource};
use project::{BuildOptions, Choice, Diagnostic, FileRange, Inputs, Severity, SourceFile};
use sema::FileId;
use workspace::{
    Snapshot, Unit,
    signature::{Signature, kernel_names, signature},
};

use crate::{Job, Step, sizes::Sizes};

/// A step's program.
#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) text: FlatSource,
    /// `None` if the front end finds no kernel of the step's name.
    pub(crate) signature: Option<Signature>,
    pub(crate) sizes: Sizes,
    /// A hash of the preprocessed text. Sources with the same one are the same program.
    pub(crate) digest: u64,
    /// The macros of the options that the source expands.
    pub(crate) expanded_options: Vec<String>,
    /// Where the source defines or undefines a macro of the options anew, with the macro's name.
    pub(crate) overridden_options: Vec<(String, FileRange)>,
}

impl Source {
    /// The same kernel in another program, whose `file` already holds the macros and the prelude of its `options`.
    pub(crate) fn with_flat_text(
        &self,
        job: &Job<'_>,
        file: &Arc<SourceFile>,
        options: BuildOptions,
    ) -> Source {
        let options = BuildOptions { macros: Vec::new(), prelude: Vec::new(), ..options };
        let (includes, reader) = (ComputedIncludes::default(), job.snapshot.files.reader());
        Source {
            text: driver::flatten(job.request.permit, file, &options, &includes, &reader),
            ..self.clone()
        }
    }
}

/// Equal for the sources of two variants if all their steps have the same programs.
pub(crate) fn joint_digest(sources: &[Source]) -> u64 {
    let mut hasher = DefaultHasher::new();
    sources.iter().for_each(|it| it.digest.hash(&mut hasher));
    hasher.finish()
}

/// The step's file, with these options after its own. For host source it is the string that has the kernel.
pub(super) fn unit(
    step: &Step<'_>,
    more_options: &[String],
    snapshot: &Snapshot,
) -> Result<Unit, Diagnostic> {
    let run = step.entry.run();
    let file = snapshot.files.read(&step.entry.manifest.resolve(step.file));
    let file = file.map_err(|error| {
        let message = format!("{} cannot be read: {error}.", step.file);
        if step.file == run.file {
            step.entry.error_at(&["file"], message)
        } else {
            step.error_at(&["file"], message)
        }
    })?;
    let choice = Choice {
        configuration: run.configuration.clone(),
        options: [&step.options, more_options].concat(),
        is_replay: run.recorded.is_some(),
    };
    let mut programs = Unit::programs(&file, &choice, snapshot);
    let has_kernel = |unit: &Unit| kernel_names(unit).any(|it| it == step.kernel);
    match programs.iter().position(has_kernel) {
        None if programs.len() > 1 => {
            Err(step.missing_kernel(programs.iter().flat_map(kernel_names)))
        }
        position => Ok(programs.swap_remove(position.unwrap_or(0))),
    }
}

/// Adds the files that it is made of to `inputs`.
pub(super) fn source(
    permit: base::Permit,
    step: &Step<'_>,
    unit: &Unit,
    snapshot: &Snapshot,
    inputs: &mut Inputs,
) -> Result<Source, Vec<Diagnostic>> {
    let (text, read) = driver::flatten_unit(permit, unit, &snapshot.files);
    inputs.add(unit.kernel.clone());
    inputs.extend(&read);
    inputs.extend(&unit.inputs);

    let (run, context) = (step.entry.run(), &unit.context);
    let mut diagnostics = context.problems.clone();
    diagnostics.retain(|it| it.severity == Severity::Error);
    if let Some(name) = run.configuration.as_ref().filter(|it| !context.configurations.contains(it))
    {
        let message = format!("No configuration {name:?} is for {}.", step.file);
        diagnostics.push(step.entry.error_at(&["configuration"], message));
    }
    diagnostics.extend(unit.unknown_value_error());
    if !diagnostics.is_empty() {
        return Err(diagnostics);
    }
    Ok(Source {
        digest: digest(unit, text.text()),
        signature: signature(unit, step.kernel),
        sizes: Sizes::of(step, unit).map_err(|it| vec![it])?,
        expanded_options: expanded_options(unit),
        overridden_options: overridden_options(unit),
        text,
    })
}

fn digest(unit: &Unit, flat_text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    unit.token_hash().hash(&mut hasher);
    // What the front end could not read may use any of the options.
    if unit.analysis.source().incomplete_from().is_some() {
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
