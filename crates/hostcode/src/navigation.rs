//! The editor's features across the border: from a name in the host to its kernel and back, and hints on arguments.

use std::{ops::Range, sync::Arc};

use project::{FileRange, SourceFile};
use rustc_hash::FxHashMap;
use workspace::signature::{Interface, Signature};

use crate::{Linker, ast::Span, symbols::FileIndex, value::Kernel};

/// Where host code uses a kernel.
#[derive(Default)]
pub struct Mentions {
    /// The strings and attributes that spell its name, and mean no other kernel.
    pub names: Vec<FileRange>,
    /// Those that may mean another kernel of the same name too.
    pub shared_names: Vec<FileRange>,
    pub launches: Vec<FileRange>,
}

/// The parameter that an argument is for.
pub struct Hint {
    /// Of the argument.
    pub offset: usize,
    /// Such as `global float *out`.
    pub declaration: String,
    pub parameter: FileRange,
}

/// A kernel whose name may be typed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Completion {
    pub name: String,
    /// In parentheses. Empty if its program is not known.
    pub parameters: String,
}

impl<'a> Linker<'a> {
    /// The kernel objects whose name is written at an offset, each with the name's range and its function's file.
    fn kernels_at(
        &self,
        file: &SourceFile,
        offset: usize,
    ) -> Vec<(Range<usize>, &'a Arc<Kernel>, FileIndex)> {
        let (index, position) = (self.index, self.index.position_of(file));
        let mut found = Vec::new();
        for function in &index.functions {
            for (kernel, _) in &function.facts.kernels {
                let names = kernel
                    .name
                    .variants()
                    .into_iter()
                    .filter_map(|it| index.locate(it.only_span()?));
                let here = names.filter(|(file, range)| {
                    Some(*file) == position && range.start <= offset && offset <= range.end
                });
                found.extend(here.map(|it| (it.1, kernel, function.file)));
            }
        }
        found
    }

    /// The kernel's name at an offset of a host file, and the kernels that it may mean.
    pub fn definitions(
        &mut self,
        file: &SourceFile,
        offset: usize,
    ) -> Option<(Range<usize>, Vec<Signature>)> {
        let found = self.kernels_at(file, offset);
        let range = found.first()?.0.clone();
        let mut signatures: Vec<Signature> = Vec::new();
        for target in found
            .into_iter()
            .flat_map(|(_, kernel, from)| self.resolve(kernel, from).targets.clone())
        {
            let is_new = signatures.iter().all(|it| it.place != target.signature.place);
            signatures.extend(
                (is_new && file.text().get(range.clone()) == Some(&target.signature.name))
                    .then(|| target.signature.clone()),
            );
        }
        Some((range, signatures))
    }

    /// The range of the kernel's name that is being typed, and the kernels that may stand there.
    pub fn completions(
        &mut self,
        file: &SourceFile,
        offset: usize,
    ) -> Option<(Range<usize>, Vec<Completion>)> {
        let (range, kernel, from) =
            self.kernels_at(file, offset).into_iter().find(|it| !it.1.is_guessed)?;
        let described = |it: &Arc<Interface>| {
            let parameters =
                Vec::from_iter(it.signature.parameters.iter().map(|it| &*it.declaration));
            Completion {
                name: it.signature.name.clone(),
                parameters: format!("({})", parameters.join(", ")),
            }
        };
        let mut names: Vec<Completion> =
            self.resolve(kernel, from).choices.iter().map(described).collect();
        if names.is_empty() {
            names = self
                .catalog()
                .kernels
                .iter()
                .map(|it| Completion { name: it.clone(), parameters: String::new() })
                .collect();
        }
        names.sort();
        names.dedup_by(|a, b| a.name == b.name);
        Some((range, names))
    }

    /// `is_it` tells whether the place of a kernel's name is that of the kernel that is asked about.
    pub fn mentions(&mut self, name: &str, is_it: impl Fn(&FileRange) -> bool) -> Mentions {
        let (index, mut mentions) = (self.index, Mentions::default());
        let has_name = |kernel: &Kernel| {
            kernel.name.variants().iter().any(|it| it.known().as_deref() == Some(name))
        };
        let mut launches: Vec<Vec<Span>> = Vec::new();
        // For each string, whether it means this kernel somewhere, and whether it means another.
        let mut meanings: FxHashMap<Span, (bool, bool)> = FxHashMap::default();
        for function in &index.functions {
            for (kernel, _) in function.facts.kernels.iter().filter(|it| has_name(&it.0)) {
                let resolution = self.resolve(kernel, function.file);
                let namesakes = resolution
                    .targets
                    .iter()
                    .filter(|it| it.signature.name == name)
                    .map(|it| is_it(&it.signature.place));
                for span in kernel
                    .name
                    .variants()
                    .iter()
                    .filter_map(|it| it.only_span())
                    .filter(|it| index.text(*it) == name)
                {
                    let meaning = meanings.entry(span).or_default();
                    namesakes.clone().for_each(|it| *meaning = (meaning.0 || it, meaning.1 || !it));
                }
            }
            for launch in &function.facts.launches {
                let mut is_launched = false;
                launch.kernel.for_each_kernel(&mut |kernel| {
                    is_launched |= has_name(kernel)
                        && self
                            .resolve(kernel, function.file)
                            .targets
                            .iter()
                            .any(|it| is_it(&it.signature.place));
                });
                let calls = Vec::from_iter(launch.callers.iter().copied().chain([launch.site]));
                launches.extend(is_launched.then_some(calls));
            }
        }
        for (span, (_, is_shared)) in meanings.into_iter().filter(|it| it.1.0) {
            (if is_shared { &mut mentions.shared_names } else { &mut mentions.names })
                .extend(index.place(span));
        }
        // A helper that gets the kernel from its caller is launched by that caller.
        let is_inner = |calls: &&Vec<Span>| {
            !launches.iter().any(|other| other.len() < calls.len() && calls.ends_with(other))
        };
        let sites: std::collections::BTreeSet<Span> =
            launches.iter().filter(is_inner).map(|it| it[0]).collect();
        mentions.launches = sites.into_iter().filter_map(|it| index.place(it)).collect();
        mentions
    }

    /// A hint for each argument in the file whose parameter is known.
    pub fn hints(&mut self, file: &SourceFile) -> Vec<Hint> {
        let (index, position) = (self.index, self.index.position_of(file));
        // `None` for an argument that goes to different parameters.
        let mut by_offset: FxHashMap<usize, Option<Hint>> = FxHashMap::default();
        for function in &index.functions {
            for argument in &function.facts.arguments {
                let Some((_, range)) = argument
                    .data_span
                    .and_then(|it| index.locate(it))
                    .filter(|it| Some(it.0) == position)
                else {
                    continue;
                };
                for target in self.targets(&argument.kernel, function.file).unwrap_or_default() {
                    let hint = usize::try_from(argument.index).ok().and_then(|it| {
                        let parameter = target.parameters.get(it)?.place.clone();
                        let declaration = match parameter.text().contains(['#', '/']) {
                            true => target.signature.parameters[it].declaration.clone(),
                            false => Vec::from_iter(parameter.text().split_whitespace()).join(" "),
                        };
                        Some(Hint { offset: range.start, declaration, parameter })
                    });
                    let declaration = hint.as_ref().map(|it| it.declaration.clone());
                    by_offset
                        .entry(range.start)
                        .or_insert(hint)
                        .take_if(|it| Some(&it.declaration) != declaration.as_ref());
                }
            }
        }
        let mut hints: Vec<Hint> = by_offset.into_values().flatten().collect();
        hints.sort_by_key(|it| it.offset);
        hints
    }
}
