//! Finds the kernel that a name in host code means.
//!
//! It is looked for in the sources of its program. Where the program could not be followed, the name alone decides.

use std::{
    path::PathBuf,
    rc::Rc,
    sync::{Arc, Mutex, PoisonError},
};

use project::{Choice, Inputs, inferred::ProgramSource};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::declarations::{self, Kind, Locals};
use workspace::{
    AnalysisCache, Cursor, HostFile, Snapshot, Unit,
    signature::{Interface, interfaces},
};

use crate::{
    ast::Span,
    index::Index,
    parse::identifiers,
    sources::Piece,
    symbols::FileIndex,
    text::{Part, Text},
    value::{Kernel, Value},
};

/// A name that more files define is not worth analysing them all.
const MAX_NAMESAKES: usize = 8;

/// The kernels of each source, kept from one [`Linker`] to the next.
#[derive(Default)]
pub struct KernelCache {
    programs: Mutex<FxHashMap<ProgramSource, Arc<Kernels>>>,
    strings: Mutex<FxHashMap<PathBuf, Arc<AnalysisCache>>>,
}

/// The kernels of one file or string, with those of its headers.
pub(crate) struct Kernels {
    pub(crate) interfaces: Vec<Arc<Interface>>,
    /// The functions in all its branches.
    functions: FxHashSet<String>,
    /// Whether it includes a kernel file in a branch that is not taken.
    skips_include: bool,
    /// Whether it may have kernels that are written nowhere: it pastes names, or lacks a header.
    is_open: bool,
    has_newer_standard: bool,
    inputs: Inputs,
    snapshot: Snapshot,
}

/// The functions that the workspace's kernel files and strings define, by their text alone.
pub(crate) struct Catalog {
    functions: FxHashMap<String, Vec<ProgramSource>>,
    pub(crate) kernels: Vec<String>,
}

/// What a kernel object may be.
#[derive(Default)]
pub(crate) struct Resolution {
    pub(crate) targets: Vec<Arc<Interface>>,
    /// Whether it is one of the targets for certain.
    pub(crate) is_certain: bool,
    /// Whether a group may be smaller at the edge of a launch, as from OpenCL C 2.0 on.
    pub(crate) has_newer_standard: bool,
    pub(crate) unknown_names: Vec<UnknownName>,
    /// The names that it could have.
    pub(crate) choices: Vec<Arc<Interface>>,
}

pub(crate) struct UnknownName {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) nearest: Option<String>,
    /// The file that was searched, if the program has just one.
    pub(crate) source: Option<ProgramSource>,
}

/// The program in which a kernel was looked for.
struct Searched<'a> {
    kernel: &'a Kernel,
    from: FileIndex,
    sources: &'a [ProgramSource],
    programs: &'a [Arc<Kernels>],
    /// Whether it can have no other kernels than those of `programs`.
    is_closed: bool,
}

pub struct Linker<'a> {
    pub(crate) index: &'a Index,
    snapshot: &'a Snapshot,
    cache: &'a KernelCache,
    catalog: Option<Rc<Catalog>>,
    programs: FxHashMap<ProgramSource, Option<Arc<Kernels>>>,
    strings: FxHashMap<PathBuf, Vec<Arc<Unit>>>,
    resolved: FxHashMap<u64, Rc<Resolution>>,
    inputs: Inputs,
}

impl Catalog {
    pub(crate) fn new(index: &Index, snapshot: &Snapshot) -> Catalog {
        let mut catalog = Catalog { functions: FxHashMap::default(), kernels: Vec::new() };
        let mut add = |name: &str, kind: Kind, source: &ProgramSource| {
            if matches!(kind, Kind::Kernel | Kind::Function) {
                let sources = catalog.functions.entry(name.to_owned()).or_default();
                sources.extend((sources.last() != Some(source)).then(|| source.clone()));
                catalog.kernels.extend((kind == Kind::Kernel).then(|| name.to_owned()));
            }
        };
        for path in &index.listing.kernels {
            let source = ProgramSource { path: path.clone(), string: None };
            snapshot
                .symbols_of(path)
                .iter()
                .filter(|it| it.1.is_definition)
                .for_each(|it| add(&it.1.name, it.1.kind, &source));
        }
        for parsed in &index.symbols.files {
            for (string, kernel) in parsed.strings.kernels.iter().enumerate() {
                let source =
                    ProgramSource { path: parsed.file.path().to_owned(), string: Some(string) };
                declarations::declarations(&kernel.text, Locals::Skip)
                    .iter()
                    .for_each(|it| add(&kernel.text[it.name.clone()], it.kind, &source));
            }
        }
        catalog.kernels.sort();
        catalog.kernels.dedup();
        catalog
    }

    pub(crate) fn definitions(&self, name: &str) -> &[ProgramSource] {
        self.functions.get(name).map_or(&[], |it| it)
    }
}

impl Kernels {
    fn new(unit: &Arc<Unit>, snapshot: &Snapshot) -> Kernels {
        let (mut functions, mut is_open) =
            (FxHashSet::default(), unit.analysis.source().incomplete_from().is_some());
        let mut skips_include = false;
        for (_, text) in unit.texts() {
            // A kernel may be in a file that only another build includes.
            let source = unit.analysis.source();
            skips_include |= workspace::included_names(&text).flatten().any(|name| {
                project::is_opencl_path(name.as_ref())
                    && !source.headers().any(|it| it.1.path.ends_with(name))
            });
            for declared in declarations::declarations(&text, Locals::Skip) {
                let (name, whole) = (&text[declared.name], &text[declared.range]);
                is_open |= declared.kind == Kind::Macro
                    && whole.contains("kernel")
                    && whole.contains("void")
                    || name.contains('$');
                functions.insert(name.to_owned());
            }
            // Several heads under `#if` may share one body.
            functions.extend(
                text.split("void").filter_map(|it| identifiers(it).next()).map(str::to_owned),
            );
        }
        let mut inputs = (*unit.inputs).clone();
        inputs.add(unit.kernel.clone());
        Kernels {
            interfaces: all_interfaces(unit, snapshot).into_iter().map(Arc::new).collect(),
            functions,
            skips_include,
            is_open: is_open || unit.context.options.is_cpp(),
            has_newer_standard: unit
                .context
                .options
                .standard
                .as_deref()
                .is_some_and(|it| it >= "CL2"),
            inputs,
            snapshot: snapshot.clone(),
        }
    }
}

impl<'a> Linker<'a> {
    pub fn new(index: &'a Index, snapshot: &'a Snapshot, cache: &'a KernelCache) -> Linker<'a> {
        let (programs, strings, resolved) = Default::default();
        Linker {
            index,
            snapshot,
            cache,
            catalog: None,
            programs,
            strings,
            resolved,
            inputs: Inputs::default(),
        }
    }

    /// Uses these units for the kernel strings of their file, in place of analysing them again.
    pub fn with_strings(mut self, units: &[Arc<Unit>]) -> Linker<'a> {
        self.strings.extend(units.first().map(|it| (it.file.path().to_owned(), units.to_vec())));
        self
    }

    /// The kernel files that the answers so far depend on.
    pub fn into_inputs(self) -> Inputs {
        self.inputs
    }

    pub(crate) fn catalog(&mut self) -> Rc<Catalog> {
        self.catalog.get_or_insert_with(|| Rc::new(Catalog::new(self.index, self.snapshot))).clone()
    }

    /// The kernels that a value may be. `None` unless it is one of them for certain.
    pub(crate) fn targets(
        &mut self,
        kernel: &Value,
        from: FileIndex,
    ) -> Option<Vec<Arc<Interface>>> {
        let mut targets = Vec::new();
        for alternative in kernel.alternatives() {
            let Value::Kernel(kernel) = alternative else { return None };
            let resolution = Some(self.resolve(kernel, from)).filter(|it| it.is_certain)?;
            targets.extend(resolution.targets.iter().cloned());
        }
        Some(targets)
    }

    /// `from` is the file of a function that has the kernel.
    pub(crate) fn resolve(&mut self, kernel: &Kernel, from: FileIndex) -> Rc<Resolution> {
        if let Some(known) = self.resolved.get(&kernel.id) {
            return known.clone();
        }
        let (sources, is_closed) = self.sources(&kernel.program, from);
        let programs: Vec<Arc<Kernels>> =
            sources.iter().filter_map(|it| self.kernels(it)).collect();
        let is_closed =
            is_closed && programs.len() == sources.len() && programs.iter().all(|it| !it.is_open);
        let mut resolution = Resolution {
            is_certain: true,
            has_newer_standard: self.snapshot.hosts.has_newer_standard
                || programs.iter().any(|it| it.has_newer_standard),
            choices: programs.iter().flat_map(|it| it.interfaces.clone()).collect(),
            ..Resolution::default()
        };
        let names = kernel.name.variants();
        for text in &names {
            let Some(name) = text.known() else {
                resolution.is_certain = false;
                continue;
            };
            let mut found: Vec<_> =
                resolution.choices.iter().filter(|it| it.signature.name == name).cloned().collect();
            let is_in_other_branch =
                found.is_empty() && programs.iter().any(|it| it.functions.contains(&name));
            let mut is_elsewhere = false;
            let has_skipped = programs.iter().any(|it| it.skips_include);
            if found.is_empty() && (is_in_other_branch || !is_closed || has_skipped) {
                let file = text.first_span().and_then(|it| self.index.file_of(it)).unwrap_or(from);
                let namesakes = self.by_name(&name, file);
                is_elsewhere =
                    namesakes.is_some() || !kernel.is_guessed && self.is_word_of_a_kernel(&name);
                found = namesakes.unwrap_or_default();
            }
            resolution.is_certain &= !found.is_empty() || name.is_empty() && names.len() > 1;
            let is_missing = found.is_empty() && !is_in_other_branch && !is_elsewhere;
            // An empty name may be a variable's first value.
            if is_missing && !kernel.is_guessed && (!name.is_empty() || names.len() == 1) {
                let program =
                    Searched { kernel, from, sources: &sources, programs: &programs, is_closed };
                resolution.unknown_names.extend(self.unknown_name_in(
                    &program,
                    name,
                    text,
                    names.len() == 1,
                ));
            }
            found.retain(|new| {
                resolution.targets.iter().all(|it| it.signature.place != new.signature.place)
            });
            resolution.targets.extend(found);
        }
        resolution.is_certain &= !resolution.targets.is_empty();
        self.resolved.entry(kernel.id).or_insert(Rc::new(resolution)).clone()
    }

    /// `None` if the kernel may be made when the program runs, or be in a source that we do not see.
    fn unknown_name_in(
        &mut self,
        program: &Searched<'_>,
        name: String,
        text: &Text,
        is_only_name: bool,
    ) -> Option<UnknownName> {
        let (span, programs) = (text.first_span()?, program.programs);
        let own: Vec<String> = programs
            .iter()
            .flat_map(|it| &it.interfaces)
            .map(|it| it.signature.name.clone())
            .collect();
        let nearest = if own.is_empty() {
            nearest(&name, &self.catalog().kernels)
        } else {
            nearest(&name, &own)
        };
        let is_complete = !programs.is_empty() && programs.iter().all(|it| !it.is_open);
        let is_known_program = match programs.is_empty() {
            true => self.has_only_named_files(self.index.file_of(span)?),
            false => {
                program.is_closed
                    || is_complete
                        && !own.is_empty()
                        && self.is_only_files(&program.kernel.program, program.from)
            }
        };
        // `blur3` may be generated beside `blur2`.
        let stem = |name: &str| name.trim_end_matches(|it: char| it.is_ascii_digit()).len();
        let is_typo = nearest.as_ref().is_some_and(|it| {
            is_complete || it[..stem(it)] != name[..stem(&name)] && !self.may_be_made(it)
        });
        let source = program.sources.first().filter(|_| program.sources.len() == 1).cloned();
        (is_only_name && is_known_program || is_typo).then_some(UnknownName {
            name,
            span,
            nearest,
            source,
        })
    }

    /// Whether a host file names kernel files that spell out all their kernels, and has no source of its own.
    fn has_only_named_files(&mut self, file: FileIndex) -> bool {
        let (index, parsed) = (self.index, &self.index.symbols.files[file]);
        let paths = parsed
            .file
            .text()
            .split('"')
            .filter(|it| !it.contains('\n') && project::is_opencl_path(it.as_ref()));
        let found: Vec<Vec<&PathBuf>> =
            paths.map(|it| index.listing.sources.find(it, parsed.file.directory())).collect();
        let mut is_closed = |path: &&PathBuf| {
            self.kernels(&ProgramSource { path: (*path).clone(), string: None })
                .is_some_and(|it| !it.is_open)
        };
        !found.is_empty()
            && !parsed.file.text().contains("kernel void")
            && found.iter().all(|it| !it.is_empty() && it.iter().all(&mut is_closed))
    }

    /// The sources that a program may have, and whether it has no others.
    fn sources(&self, program: &Value, from: FileIndex) -> (Vec<ProgramSource>, bool) {
        let (mut all, mut is_closed) = (Vec::new(), true);
        for alternative in program.alternatives() {
            let sources = match alternative {
                Value::Program(program) => self.index.sources(program, from),
                _ => Default::default(),
            };
            let has_only_sources = |pieces: &Vec<Piece>| {
                pieces
                    .iter()
                    .all(|it| it.source().is_some() || matches!(it, Piece::Code(Part::Literal(..))))
            };
            is_closed &= sources.is_followed && sources.variants.iter().all(has_only_sources);
            if let Value::Program(program) = alternative {
                is_closed &=
                    program.source.variants().iter().all(|it| {
                        it.parts().is_empty() || !self.index.variants(it, from).is_empty()
                    });
            }
            for source in sources.variants.iter().flatten().filter_map(Piece::source) {
                all.extend((!all.contains(source)).then(|| source.clone()));
            }
        }
        (all, is_closed)
    }

    /// Whether a program is linked to files, and has no text of the host's own that could make kernels.
    fn is_only_files(&self, program: &Value, from: FileIndex) -> bool {
        program.alternatives().iter().all(|it| {
            matches!(it, Value::Program(program) if !program.source.has_literal(|it| it.contains("kernel ")) && !self.index.sources(program, from).variants.is_empty())
        })
    }

    /// Whether the file of this kernel makes more of them with macros or a template.
    fn may_be_made(&mut self, name: &str) -> bool {
        let catalog = self.catalog();
        catalog
            .definitions(name)
            .iter()
            .take(MAX_NAMESAKES)
            .any(|it| self.kernels(it).is_none_or(|it| it.is_open))
    }

    /// The kernels of this name that are nearest to a host file. `None` if the workspace has no such function.
    pub(crate) fn by_name(&mut self, name: &str, from: FileIndex) -> Option<Vec<Arc<Interface>>> {
        let catalog = self.catalog();
        let all = Some(catalog.definitions(name)).filter(|it| !it.is_empty())?;
        let file = &self.index.symbols.files[from].file;
        let rank = |source: &ProgramSource| {
            let is_named = source
                .path
                .file_name()
                .and_then(|it| it.to_str())
                .is_some_and(|it| file.text().contains(it));
            (
                source.path == file.path(),
                is_named,
                crate::paths::nearness(&source.path, file.path()),
            )
        };
        let best = all.iter().map(rank).max();
        let nearest: Vec<&ProgramSource> = all.iter().filter(|it| Some(rank(it)) == best).collect();
        let mut found = Vec::new();
        for source in nearest.iter().filter(|_| nearest.len() <= MAX_NAMESAKES) {
            match self
                .kernels(source)
                .and_then(|it| it.interfaces.iter().find(|it| it.signature.name == name).cloned())
            {
                Some(interface) => found.push(interface),
                None => return Some(Vec::new()),
            }
        }
        Some(found)
    }

    /// Whether some kernel file has the name outside its comments, as the argument of a macro that makes a kernel is.
    fn is_word_of_a_kernel(&self, name: &str) -> bool {
        let has_word = |text: &str| {
            text.contains(name) && syntax::lexer::lex(text).any(|it| text[it.range()] == *name)
        };
        self.index
            .listing
            .kernels
            .iter()
            .any(|it| self.snapshot.files.read_once(it).is_ok_and(|file| has_word(file.text())))
    }

    /// `None` if the source is gone.
    fn kernels(&mut self, source: &ProgramSource) -> Option<Arc<Kernels>> {
        if let Some(known) = self.programs.get(source) {
            return known.clone();
        }
        let programs = || self.cache.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = programs().get(source).cloned();
        let is_current = |it: &Arc<Kernels>| {
            it.snapshot.has_same_settings(self.snapshot)
                && !it.inputs.is_outdated(&self.snapshot.files)
        };
        let kernels = cached
            .filter(is_current)
            .or_else(|| Some(Arc::new(Kernels::new(&self.unit(source)?, self.snapshot))));
        if let Some(kernels) = &kernels {
            self.inputs.extend(&kernels.inputs);
            self.cache
                .programs
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(source.clone(), kernels.clone());
        }
        self.programs.insert(source.clone(), kernels.clone());
        kernels
    }

    fn unit(&mut self, source: &ProgramSource) -> Option<Arc<Unit>> {
        let (file, choice) = (self.snapshot.files.read(&source.path).ok()?, &Choice::default());
        let Some(string) = source.string else {
            return Some(Arc::new(Unit::settled(
                file,
                choice,
                self.snapshot,
                &AnalysisCache::default(),
            )));
        };
        if !self.strings.contains_key(&source.path) {
            let language = self.index.symbols.files[self.index.position_of(&file)?].language;
            let cache = self
                .cache
                .strings
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(source.path.clone())
                .or_default()
                .clone();
            let units =
                HostFile::scan(&file, language, choice, self.snapshot, &cache)?.units().to_vec();
            self.strings.insert(source.path.clone(), units);
        }
        self.strings[&source.path].get(string).cloned()
    }
}

/// With the kernels of the unit's own file that are in branches which only another build takes.
fn all_interfaces(unit: &Arc<Unit>, snapshot: &Snapshot) -> Vec<Interface> {
    const MAX_BRANCHES: usize = 6;
    let (mut all, document, mut branches) = (interfaces(unit), unit.document(), 0);
    let has = |all: &[Interface], name: &str| all.iter().any(|it| it.signature.name == name);
    for declared in declarations::declarations(document.text(), Locals::Skip)
        .into_iter()
        .filter(|it| it.kind == Kind::Kernel)
    {
        if !has(&all, &document.text()[declared.name.clone()])
            && document.is_inactive(declared.name.start)
            && branches < MAX_BRANCHES
        {
            branches += 1;
            let mut more =
                interfaces(Cursor::new(unit.clone(), declared.name.start, snapshot).unit());
            more.retain(|it| !has(&all, &it.signature.name));
            all.extend(more);
        }
    }
    all
}

/// The candidate that a slip of the fingers could have made `name` from.
fn nearest(name: &str, candidates: &[String]) -> Option<String> {
    let distance = |other: &String| {
        strsim::osa_distance(&name.to_ascii_lowercase(), &other.to_ascii_lowercase())
    };
    let ranked = candidates
        .iter()
        .map(|it| (distance(it), it))
        .filter(|it| it.0 <= (name.len() / 3).clamp(1, 3) && it.1 != name);
    ranked.min().map(|it| it.1.clone())
}
