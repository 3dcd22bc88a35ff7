//! Chooses among what the host may do, so that the kernel makes most sense.
//!
//! It starts from a build that the host code was followed to, with only the macros whose values are known. While there
//! are errors, it tries what could explain them: a macro that some host supplies, another value for one, a source that
//! the host reads as a prelude, or an include folder. A change is kept if it leaves fewer errors.

use std::{path::PathBuf, sync::Arc};

use base::Code;
use project::{
    BuildContext,
    inferred::{HostBuild, HostMacro, Inference, InferredMacro, UnknownValue},
};
use sema::{Analysis, Request};

use super::{Dependence, Program, Taint};
use crate::{
    Snapshot,
    unit::{Loader, kernel_text},
};

const MAX_ANALYSES: usize = 40;
/// A kernel with huge headers gets fewer analyses.
const MAX_TOKENS: usize = 4_000_000;
const MAX_BUILDS: usize = 3;

const NUMBERS: [&str; 6] = ["16", "1", "4", "256", "2", "0"];
const TEXTS: [&str; 6] = ["float", "1", "int", "float4", "", "\"\""];

struct Search<'a> {
    program: &'a Program<'a>,
    context: &'a BuildContext,
    snapshot: &'a Snapshot,
    analyses: usize,
    tokens: usize,
}

/// An inference, and what the front end makes of the kernel with it.
struct Trial {
    inference: Inference,
    analysis: Analysis,
    errors: Vec<sema::Diagnostic>,
}

pub(super) fn search(
    program: &Program<'_>,
    context: &BuildContext,
    snapshot: &Snapshot,
) -> Inference {
    let builds = snapshot.hosts.builds.get(&program.source()).map_or(&[][..], |it| it);
    let mut starts: Vec<Inference> =
        builds.iter().take(MAX_BUILDS).map(|it| start(it, builds)).collect();
    starts.extend(starts.is_empty().then(Inference::default));
    starts.iter_mut().for_each(|it| it.yield_to(&context.options));
    if !program.may_search {
        return starts.swap_remove(0);
    }
    let mut search = Search { program, context, snapshot, analyses: 0, tokens: 0 };
    let mut best: Option<Trial> = None;
    for start in starts {
        if best.as_ref().is_none_or(|it| !it.errors.is_empty() && search.has_budget()) {
            let first = search.attempt(start);
            let trial = search.improve(first);
            best = best.filter(|it| it.cost() <= trial.cost()).or(Some(trial));
        }
    }
    best.map(|it| it.inference).unwrap_or_default()
}

/// `all` are the builds of the same program. A macro in which they differ is not fixed.
fn start(build: &HostBuild, all: &[HostBuild]) -> Inference {
    let inferred = |own: &HostMacro| {
        let in_others =
            all.iter().map(|other| other.macros.iter().find(|it| it.name() == own.name()));
        let source = in_others.fold(own.clone(), |all, other| match other {
            Some(other) => all.merged(other),
            None => HostMacro { is_optional: true, ..all },
        });
        InferredMacro { value: own.values.first().filter(|_| !own.is_optional).cloned(), source }
    };
    Inference {
        place: Some(build.place.clone()),
        macros: build.macros.iter().map(inferred).collect(),
        include_dirs: build.include_dirs.clone(),
        standard: build.standard.clone(),
        flags: build.flags.clone(),
        prelude: build.prelude.clone(),
    }
}

impl Trial {
    /// A missing header hides all errors after it.
    fn cost(&self) -> (bool, usize) {
        (self.analysis.source().incomplete_from().is_some(), self.errors.len())
    }

    fn unknown_names(&self) -> impl Iterator<Item = &sema::Diagnostic> {
        self.errors.iter().filter(|it| matches!(it.code, Code::UnknownName | Code::UnknownType))
    }

    /// Whether the source has the word, and does not define it itself.
    fn lacks(&self, name: &str) -> bool {
        let source = self.analysis.source();
        source.names().find(name).is_some_and(|it| source.current_macro(it).is_none())
    }

    fn texts(&self) -> Vec<(PathBuf, Arc<str>)> {
        let source = self.analysis.source();
        let files = [sema::FileId::MAIN].into_iter().chain(source.headers().map(|it| it.0));
        files.map(|it| (source.file(it).path.to_path_buf(), source.file(it).text.clone())).collect()
    }

    fn with(&self, change: impl FnOnce(&mut Inference)) -> Inference {
        let mut inference = self.inference.clone();
        change(&mut inference);
        inference
    }
}

impl Search<'_> {
    fn has_budget(&self) -> bool {
        self.analyses < MAX_ANALYSES && self.tokens < MAX_TOKENS
    }

    fn attempt(&mut self, inference: Inference) -> Trial {
        let mut options = self.context.options.clone();
        inference.add_to(&mut options);
        let file = self.program.file;
        let analysis = sema::analyze(&Request {
            path: file.path(),
            text: self.program.string.map_or_else(|| kernel_text(file), |it| it.1.into()),
            options: &self.snapshot.device_for(self.context).front_end_options(&options),
            loader: &Loader(&self.snapshot.files.reader()),
        });
        self.analyses += 1;
        self.tokens += analysis.source().token_count();
        let errors = analysis.all_diagnostics().into_iter().filter(|it| it.is_error()).collect();
        Trial { inference, analysis, errors }
    }

    fn improve(&mut self, mut best: Trial) -> Trial {
        let mut tried = Vec::new();
        while !best.errors.is_empty() && self.has_budget() {
            // A definition that was missing may uncover more errors than it mends, and is kept all the same.
            let missing = self.with_missing_macros(&best);
            if missing != best.inference {
                best = self.attempt(missing);
                continue;
            }
            let changes = [
                self.include_dirs(&best),
                self.preludes(&best),
                self.other_values(&best),
                self.switches(&best),
            ];
            let mut better = None;
            for change in changes.into_iter().flatten() {
                if better.is_none() && self.has_budget() && !tried.contains(&change) {
                    tried.push(change.clone());
                    better = Some(self.attempt(change)).filter(|it| it.cost() < best.cost());
                }
            }
            match better {
                Some(better) => best = better,
                None => break,
            }
        }
        best
    }

    /// Defines what a host supplies, and an error names or an `#error` asks for.
    fn with_missing_macros(&self, trial: &Trial) -> Inference {
        let source = trial.analysis.source();
        let mut wanted: Vec<(String, bool)> = Vec::new();
        for error in &trial.errors {
            let text = &source.file(error.span.file).text;
            match (error.code, &error.subject) {
                (Code::UnknownName | Code::UnknownType, Some(name)) => {
                    wanted.push((name.clone(), error.code == Code::UnknownType));
                    // `float ## WIDTH` gives `floatWIDTH`.
                    let pasted = trial
                        .inference
                        .macros
                        .iter()
                        .map(|it| it.source.name())
                        .filter(|it| name.contains(it));
                    wanted.extend(pasted.map(|it| (it.to_owned(), false)));
                }
                (Code::UserMessage | Code::Preprocessor, _) => {
                    let before = syntax::trivia::directives(text)
                        .take_while(|it| it.hash <= error.span.range().end);
                    let condition = before.filter(|it| it.name.starts_with("if")).last();
                    let line = condition
                        .and_then(|it| text[it.name_end..].lines().next())
                        .unwrap_or_default();
                    let is_asked = error.code == Code::Preprocessor
                        || !line.contains("defined")
                        || line.contains('!');
                    wanted.extend(
                        super::dependence::words(line)
                            .filter(|_| is_asked)
                            .map(|it| (it.to_owned(), false)),
                    );
                }
                _ => {}
            }
        }
        trial.with(|inference| {
            for (name, is_type) in wanted.iter().filter(|it| trial.lacks(&it.0)) {
                let is_users = self.context.options.macros.iter().any(|it| it.name() == name);
                if inference.macros.iter().all(|it| it.source.name() != name) && !is_users {
                    // Without a link to this kernel, the values are only a hint.
                    let unlinked = self.snapshot.hosts.supplies(name).map(|it| HostMacro {
                        values: Vec::new(),
                        unknown: Some(kind_of(&it)),
                        ..it
                    });
                    inference
                        .macros
                        .extend(unlinked.map(|source| InferredMacro { source, value: None }));
                }
                if let Some(found) = inference
                    .macros
                    .iter_mut()
                    .find(|it| it.source.name() == name && it.value.is_none())
                {
                    let is_text = found.source.unknown == Some(UnknownValue::Text)
                        && found.source.values.is_empty();
                    let values = self.values(&found.source);
                    found.value = if is_text && !is_type {
                        Some("1".to_owned())
                    } else {
                        values.into_iter().next()
                    };
                }
            }
        })
    }

    /// What to try for a macro, the likeliest first.
    fn values(&self, source: &HostMacro) -> Vec<String> {
        let stand_ins: &[&str] = match source.unknown {
            Some(UnknownValue::Number) => &NUMBERS,
            Some(UnknownValue::Text) => &TEXTS,
            None => &[],
        };
        let elsewhere = source.unknown.and_then(|_| self.snapshot.hosts.supplies(source.name()));
        let elsewhere = elsewhere.into_iter().flat_map(|it| it.values).take(2);
        source
            .values
            .iter()
            .cloned()
            .chain(elsewhere)
            .chain(stand_ins.iter().map(|it| (*it).to_owned()))
            .collect()
    }

    /// Another value for each macro that some error depends on.
    fn other_values(&self, trial: &Trial) -> Vec<Inference> {
        let source = trial.analysis.source();
        let texts = trial.texts();
        let is_blamed = |inferred: &InferredMacro| {
            let seeds = [(inferred.source.name().to_owned(), Taint::Anything)];
            let dependence = Dependence::new(texts.clone(), seeds, false);
            trial
                .errors
                .iter()
                .any(|it| dependence.explains(it, &source.file(it.span.file).path, it.span.range()))
        };
        let open = trial.inference.macros.iter().enumerate().filter(|(_, it)| {
            !it.source.is_fixed()
                && source.names().find(it.source.name()).is_some()
                && is_blamed(it)
        });
        let mut changes: Vec<(usize, Inference)> = Vec::new();
        for (index, inferred) in open {
            let others = self
                .values(&inferred.source)
                .into_iter()
                .filter(|it| Some(it) != inferred.value.as_ref());
            changes.extend(
                others
                    .map(|value| trial.with(|it| it.macros[index].value = Some(value)))
                    .enumerate(),
            );
        }
        changes.sort_by_key(|it| it.0);
        changes.into_iter().map(|it| it.1).collect()
    }

    /// Defines a macro that a condition tests, where the host may do so and a missing name could come of it.
    fn switches(&self, trial: &Trial) -> Vec<Inference> {
        const MAX_SWITCHES: usize = 6;
        let (hosts, source) = (&self.snapshot.hosts, trial.analysis.source());
        let names: Vec<&str> =
            trial.unknown_names().filter_map(|it| it.subject.as_deref()).collect();
        if names.is_empty() {
            return Vec::new();
        }
        let dependence = Dependence::new(trial.texts(), [], false);
        let guards: Vec<&str> = names.iter().flat_map(|it| dependence.conditions_of(it)).collect();
        let builds = hosts.builds.get(&self.program.source()).map_or(&[][..], |it| it);
        let unnamed = builds.iter().find_map(|it| it.unnamed_macro.clone());
        // Only for a kernel that the host was not followed to can a macro be missing from its build.
        let tested = source
            .macro_mentions()
            .filter(|_| builds.is_empty())
            .map(|it| &source.file(it.span.file).text[it.span.range()]);
        let mut switches: Vec<HostMacro> = Vec::new();
        for name in guards.iter().copied().chain(tested).filter(|it| trial.lacks(it)) {
            let any = unnamed.clone().filter(|_| guards.contains(&name));
            let place = hosts.supplies(name).map(|it| it.place).or(any);
            let is_new = switches
                .iter()
                .chain(trial.inference.macros.iter().map(|it| &it.source))
                .all(|it| it.name() != name);
            let switch = |place| HostMacro {
                head: name.to_owned(),
                values: Vec::new(),
                unknown: Some(UnknownValue::Number),
                is_optional: true,
                place,
            };
            switches.extend(place.filter(|_| is_new).map(switch));
        }
        // What most builds define is likeliest.
        let uses = |switch: &HostMacro| {
            hosts
                .builds
                .values()
                .flatten()
                .flat_map(|it| &it.macros)
                .filter(|it| it.head == switch.head && !it.is_optional)
                .count()
        };
        switches
            .sort_by_cached_key(|it| (!guards.contains(&it.name()), std::cmp::Reverse(uses(it))));
        let with = |source| {
            trial.with(|it| it.macros.push(InferredMacro { source, value: Some("1".to_owned()) }))
        };
        switches.into_iter().take(MAX_SWITCHES).map(with).collect()
    }

    /// The host reads this kernel and another file that defines what is missing, but we could not see it join them.
    fn preludes(&self, trial: &Trial) -> Vec<Inference> {
        let (hosts, file) = (&self.snapshot.hosts, self.program.file);
        let is_named =
            self.program.string.is_some() || hosts.sources.iter().any(|it| it == file.path());
        if !is_named || !self.context.options.prelude.is_empty() {
            return Vec::new();
        }
        let names: Vec<&str> =
            trial.unknown_names().filter_map(|it| it.subject.as_deref()).collect();
        let is_new = |path: &&PathBuf| {
            *path != file.path() && trial.analysis.source().file_id(path).is_none()
        };
        let defined = |path: &PathBuf| {
            let symbols = self.snapshot.symbols_of(path);
            let has = |name: &&&str| {
                symbols.iter().any(|it| *it.1.name == ***name && it.1.container.is_none())
            };
            // A file with kernels of its own is more likely another program.
            let is_library = symbols.iter().all(|it| it.1.kind != ide::Kind::Kernel);
            if is_library { names.iter().filter(has).count() } else { 0 }
        };
        let mut found: Vec<_> = hosts
            .sources
            .iter()
            .filter(|_| !names.is_empty())
            .filter(is_new)
            .map(|it| (defined(it), it))
            .collect();
        found.retain(|it| it.0 > 0);
        found.sort_by_key(|it| std::cmp::Reverse(it.0));
        let places = |path: &PathBuf| {
            let mut places = vec![0, trial.inference.prelude.len()];
            places.dedup();
            Vec::from_iter(
                places.into_iter().map(|at| trial.with(|it| it.prelude.insert(at, path.clone()))),
            )
        };
        found.into_iter().take(3).flat_map(|it| places(it.1)).collect()
    }

    /// A driver also looks in the program's working folder, which the source does not tell.
    fn include_dirs(&self, trial: &Trial) -> Vec<Inference> {
        let missing = trial
            .errors
            .iter()
            .find(|it| it.code == Code::MissingInclude)
            .and_then(|it| it.subject.as_ref());
        let Some(name) = missing.filter(|_| trial.inference.place.is_some()) else {
            return Vec::new();
        };
        let name = name.trim_matches(['"', '<', '>']);
        let below = name.trim_start_matches("../");
        let files = &self.snapshot.files;
        let folders =
            files.folders_holding(self.snapshot.project.root_of(self.program.file), below.as_ref());
        let [folder] = &folders[..] else { return Vec::new() };
        // `../inc/a.h` is found from any folder beside `inc`, and so from `inc` itself.
        let depth = (name.len() - below.len()) / "../".len();
        let folder =
            folder.join(std::path::Path::new(below).iter().take(depth).collect::<PathBuf>());
        vec![trial.with(|it| it.include_dirs.push(project::normalize(&folder)))]
    }
}

fn kind_of(source: &HostMacro) -> UnknownValue {
    let is_number = |value: &String| value.starts_with(|it: char| it.is_ascii_digit() || it == '-');
    source
        .unknown
        .max(Some(if source.values.iter().all(is_number) {
            UnknownValue::Number
        } else {
            UnknownValue::Text
        }))
        .unwrap_or(UnknownValue::Text)
}
