//! Turns the facts about programs and their option strings into what each kernel is built with.

mod read;

use std::path::{Path, PathBuf};

use project::inferred::{HostBuild, HostLine, HostMacro, HostOptions, ProgramSource, UnknownValue};
use rustc_hash::{FxHashMap, FxHashSet};
use workspace::Snapshot;

use self::read::{Define, Flat, Found, HOLES, PARAMETER};
use crate::{
    ast::Span,
    eval::format,
    index::Index,
    link::Catalog,
    parse::identifiers,
    paths::HOLE,
    sources::Piece,
    symbols::FileIndex,
    text::{Part, Text},
    value::Value,
};

struct Collector<'a> {
    index: &'a Index,
    snapshot: &'a Snapshot,
    options: HostOptions,
    /// The files that define a macro whose name is unknown, as in `"-D" + name`.
    with_unknown_names: FxHashMap<FileIndex, HostLine>,
}

pub(crate) fn collect(index: &Index, snapshot: &Snapshot) -> HostOptions {
    let mut collector = Collector {
        index,
        snapshot,
        options: HostOptions::default(),
        with_unknown_names: FxHashMap::default(),
    };
    collector.add_programs();
    for function in &index.functions {
        for text in &function.facts.texts {
            collector.add_loose_text(text, function.file);
        }
        for (name, value) in &function.facts.defines {
            let defines = name.known().zip(name.first_span()).map(|(head, span)| {
                let value = read::known(&Flat::new(value.variants()[0].parts()).text);
                Define { head, value, span }
            });
            defines.into_iter().for_each(|it| collector.supply(&it, None));
        }
    }
    collector.add_unevaluated_strings();
    collector.add_possible_names();
    collector.options.sources.sort();
    collector.options.sources.dedup();
    collector.options
}

impl Collector<'_> {
    fn add_programs(&mut self) {
        let index = self.index;
        let mut builds: FxHashMap<u64, Vec<&Text>> = FxHashMap::default();
        for (program, options) in index.functions.iter().flat_map(|it| &it.facts.builds) {
            for program in program.alternatives() {
                if let Value::Program(program) = program {
                    builds.entry(program.id).or_default().push(options);
                }
            }
        }
        let catalog = std::cell::LazyCell::new(|| Catalog::new(index, self.snapshot));
        for function in &index.functions {
            for program in &function.facts.programs {
                let options = builds.get(&program.id).into_iter().flatten().map(|it| (*it).clone());
                let options =
                    options.reduce(|a, b| if a == b { a } else { a.join(&b) }).unwrap_or_default();
                let sources = index.sources(program, function.file);
                let mut variants = sources.variants;
                if variants.is_empty() && !options.parts().is_empty() {
                    variants = self.by_kernel_names(program.id, &catalog);
                }
                for pieces in &variants {
                    self.add_build(pieces, &options, sources.is_followed, function.file);
                }
            }
        }
    }

    /// The files that alone have the kernels which are made from a program.
    fn by_kernel_names(&self, program: u64, catalog: &Catalog) -> Vec<Vec<Piece>> {
        let is_its = |value: &Value| matches!(value, Value::Program(it) if it.id == program);
        let kernels = self
            .index
            .functions
            .iter()
            .flat_map(|it| &it.facts.kernels)
            .filter(|it| it.0.program.alternatives().iter().any(is_its));
        let piece = |name: Text| match catalog.definitions(&name.known()?) {
            [only] => Some(vec![Piece::Source(only.clone(), name.first_span()?)]),
            _ => None,
        };
        kernels.flat_map(|it| it.0.name.variants()).filter_map(piece).collect()
    }

    /// Gives each source in a program its options, and what comes before it as its prelude.
    fn add_build(&mut self, pieces: &[Piece], options: &Text, is_followed: bool, from: FileIndex) {
        // A path on which the user replaces all options says nothing about them.
        let mut texts = options.variants();
        texts.retain(|text| {
            text.parts().is_empty() || text.parts().iter().any(|it| !matches!(it, Part::Hole(..)))
        });
        let variants: Vec<Found> = texts.iter().map(|it| Flat::new(it.parts()).options()).collect();
        let unnamed =
            variants.iter().flat_map(|it| &it.macros).find(|it| it.head.starts_with(HOLES));
        let mut build = HostBuild {
            unnamed_macro: unnamed.map(|it| self.line(it.span)),
            macros: self.macros(&variants),
            standard: variants.iter().filter_map(|it| it.standard.clone()).max(),
            flags: variants
                .iter()
                .take(1)
                .flat_map(|it| &it.flags)
                .filter(|flag| variants.iter().all(|it| it.flags.contains(flag)))
                .cloned()
                .collect(),
            earlier_strings: is_followed.then(Vec::new),
            ..HostBuild::default()
        };
        let is_whole = pieces.last().is_some_and(|it| it.source().is_some())
            && !options
                .any(&|it| matches!(it, Part::Hole(hole, _) if *hole != crate::text::Hole::Number));
        build.earlier_strings.take_if(|_| !is_whole);
        for group in pieces.chunk_by(|a, b| a.source().is_none() && b.source().is_none()) {
            let Piece::Source(source, span) = &group[0] else {
                self.add_code(group, &mut build, from);
                continue;
            };
            let host = self.index.symbols.files[from].file.directory();
            let folders = variants
                .iter()
                .flat_map(|it| &it.include_dirs)
                .filter_map(|it| self.folder(it, &source.path, host));
            let mut own = HostBuild {
                place: self.line(*span),
                include_dirs: folders.collect(),
                ..build.clone()
            };
            own.include_dirs.dedup();
            own.earlier_strings
                .take_if(|_| source.string.is_none() || Some(&group[0]) != pieces.last());
            self.insert(source, own);
            match source.string {
                None => build.prelude.push(source.path.clone()),
                Some(_) => self.add_earlier_string(*span, &mut build),
            }
        }
    }

    fn insert(&mut self, source: &ProgramSource, build: HostBuild) {
        self.options.sources.extend(source.string.is_none().then(|| source.path.clone()));
        let builds = self.options.builds.entry(source.clone()).or_default();
        let is_same =
            |other: &HostBuild| HostBuild { place: build.place.clone(), ..other.clone() } == build;
        if !builds.iter().any(is_same) {
            // A helper's own evaluation knows less than its caller's, so the fullest goes first.
            let known = |it: &HostBuild| {
                (
                    it.macros.len() + it.prelude.len(),
                    it.macros.iter().filter(|it| it.is_fixed()).count(),
                )
            };
            let position = builds.partition_point(|it| known(it) >= known(&build));
            builds.insert(position, build);
        }
    }

    /// Text of the host's that stands between sources.
    fn add_code(&mut self, pieces: &[Piece], build: &mut HostBuild, from: FileIndex) {
        let parts: Vec<Part> = pieces
            .iter()
            .filter_map(|it| if let Piece::Code(part) = it { Some(part.clone()) } else { None })
            .collect();
        let flat = Flat::new(&parts);
        let found = flat.source();
        let is_literal = parts.iter().all(|it| matches!(it, Part::Literal(..)));
        let has_loose_hole = parts.iter().any(|it| matches!(it, Part::File(_)))
            || flat.text.lines().any(|it| it.trim_start().starts_with(HOLES));
        if found.has_code
            && is_literal
            && build.earlier_strings.is_some()
            && self.is_for_string(pieces)
        {
            let literals = parts.iter().filter_map(|it| {
                if let Part::Literal(text, span) = it { Some((text, span)) } else { None }
            });
            return literals
                .filter(|it| !it.0.trim().is_empty())
                .for_each(|it| self.add_earlier_string(*it.1, build));
        }
        build.earlier_strings.take_if(|_| found.has_code || has_loose_hole);
        for (path, span) in &found.includes {
            build.prelude.extend(self.index.files(&Text::literal(&**path, *span), from));
        }
        let macros = self.macros(&[found]);
        build.macros.retain(|old| macros.iter().all(|new| new.name() != old.name()));
        build.macros.extend(macros);
    }

    /// Whether the pieces are in a file that has kernel strings, to which they can be joined.
    fn is_for_string(&self, pieces: &[Piece]) -> bool {
        pieces.iter().all(|piece| match piece {
            Piece::Code(Part::Literal(_, span)) => self
                .index
                .file_of(*span)
                .is_some_and(|it| !self.index.symbols.files[it].strings.kernels.is_empty()),
            _ => false,
        })
    }

    fn add_earlier_string(&self, span: Span, build: &mut HostBuild) {
        let position = self.index.locate(span).and_then(|(file, range)| {
            let strings = &self.index.symbols.files[file].strings;
            // Its kernels would be in two programs at once.
            let has_kernel = strings
                .kernels
                .iter()
                .any(|it| it.range.contains(&range.start) && it.text.contains("kernel"));
            strings.strings.iter().position(|it| it.contains(&range.start)).filter(|_| !has_kernel)
        });
        match (position, &mut build.earlier_strings) {
            (Some(position), Some(earlier)) => {
                earlier.extend((earlier.last() != Some(&position)).then_some(position))
            }
            _ => build.earlier_strings = None,
        }
    }

    /// The macros that any of an option string's variants defines.
    fn macros(&mut self, variants: &[Found]) -> Vec<HostMacro> {
        let mut macros: Vec<HostMacro> = Vec::new();
        for variant in variants {
            // Of two in one string, the later wins.
            let is_last = |(index, define): &(usize, &Define)| {
                variant.macros[index + 1..].iter().all(|it| it.head != define.head)
            };
            for (_, define) in variant.macros.iter().enumerate().filter(is_last) {
                let Some(mut new) =
                    self.host_macro(define, None).filter(|it| !it.head.contains(HOLES))
                else {
                    continue;
                };
                new.is_optional =
                    !variants.iter().all(|it| it.macros.iter().any(|it| it.head == define.head));
                match macros.iter_mut().find(|it| it.head == new.head) {
                    Some(old) => *old = old.clone().merged(&new),
                    None => macros.push(new),
                }
            }
        }
        macros
    }

    /// `None` if its name is no identifier.
    fn host_macro(&self, define: &Define, place: Option<HostLine>) -> Option<HostMacro> {
        let name = define.head.split('(').next()?.replace(HOLES, "_");
        let is_identifier = identifiers(&name).next() == Some(&name) && !define.head.contains('\0');
        let is_one_line =
            define.value.as_ref().ok().is_none_or(|it| !it.contains(['\0', '\n', '\r']));
        (is_identifier && is_one_line).then(|| HostMacro {
            head: define.head.clone(),
            values: define.value.clone().into_iter().collect(),
            unknown: define.value.clone().err(),
            is_optional: false,
            place: place.unwrap_or_else(|| self.line(define.span)),
        })
    }

    /// A string that may not have reached a program as far as we can see.
    fn add_loose_text(&mut self, text: &Text, from: FileIndex) {
        if text.is_source_path() {
            let files = text.variants().into_iter().flat_map(|it| self.index.files(&it, from));
            self.options.sources.extend(files.filter(|it| project::is_opencl_path(it)));
        }
        for pieces in self.index.variants(text, from) {
            let sources: Vec<&ProgramSource> = pieces.iter().filter_map(Piece::source).collect();
            let is_new =
                |it: &&ProgramSource| it.string.is_none() && !self.options.builds.contains_key(it);
            if sources.last().is_some_and(is_new) && pieces.len() > 1 {
                self.add_build(&pieces, &Text::default(), false, from);
            }
            self.options
                .sources
                .extend(sources.iter().filter(|it| it.string.is_none()).map(|it| it.path.clone()));
        }
        let is_kernel = |part: &Part| matches!(part, Part::Literal(text, _) if text.contains("kernel") && text.contains("void"));
        for variant in text.variants() {
            self.add_strings(
                &Flat::new(&Vec::from_iter(
                    variant.parts().iter().filter(|it| !is_kernel(it)).cloned(),
                )),
                None,
            );
        }
    }

    fn add_strings(&mut self, flat: &Flat, place: Option<&HostLine>) {
        let options = flat.options();
        self.options.has_newer_standard |=
            options.standard.as_deref().is_some_and(|it| it >= "CL2");
        let source = if flat.text.contains('#') { flat.source() } else { Found::default() };
        options.macros.iter().chain(&source.macros).for_each(|it| self.supply(it, place));
    }

    /// Every string of the host, for code that was not evaluated or not understood.
    fn add_unevaluated_strings(&mut self) {
        for (from, parsed) in
            self.index.symbols.files.iter().enumerate().filter(|it| it.1.is_relevant)
        {
            for (offset, text) in parsed.option_strings() {
                let place = HostLine {
                    path: parsed.file.path().to_owned(),
                    line: parsed.file.position(*offset).line,
                };
                let text = format::percent(
                    &Text::literal(text.replace(['$', '{'], &HOLE.to_string()), Span::default()),
                    &Value::Unknown,
                    Span::default(),
                );
                let flat = Flat::new(text.parts());
                // The evaluation knows the names and the values better.
                let mut unevaluated = Collector {
                    options: HostOptions::default(),
                    with_unknown_names: FxHashMap::default(),
                    ..*self
                };
                unevaluated.add_strings(&flat, Some(&place));
                self.options.has_newer_standard |= unevaluated.options.has_newer_standard;
                for (name, macros) in unevaluated.options.supplied {
                    self.options.supplied.entry(name).or_insert(macros);
                }
                self.add_included(&flat.source(), &place, from);
            }
        }
    }

    /// A string that includes a kernel file after some directives.
    fn add_included(&mut self, found: &Found, place: &HostLine, from: FileIndex) {
        let macros = found
            .macros
            .iter()
            .filter_map(|it| self.host_macro(it, Some(place.clone())))
            .filter(|it| !it.head.contains(HOLES));
        let mut build =
            HostBuild { place: place.clone(), macros: macros.collect(), ..HostBuild::default() };
        for path in found
            .includes
            .iter()
            .flat_map(|it| self.index.files(&Text::literal(&*it.0, it.1), from))
        {
            if project::is_opencl_path(&path) {
                self.insert(&ProgramSource { path: path.clone(), string: None }, build.clone());
            }
            build.prelude.push(path);
        }
    }

    fn supply(&mut self, define: &Define, place: Option<&HostLine>) {
        let Some(supplied) = self.host_macro(define, place.cloned()) else { return };
        let name = supplied.name().to_owned();
        match name.split_once(HOLES) {
            None => {
                let known = self.options.supplied.entry(name).or_default();
                if !known.contains(&supplied) {
                    known.push(supplied);
                }
            }
            Some(("", _)) if name.starts_with(PARAMETER) => {}
            Some(("", _)) => self
                .with_unknown_names
                .extend(self.index.file_of(define.span).map(|it| (it, supplied.place))),
            Some((start, _)) => {
                self.options.supplied.entry(start.to_owned()).or_insert_with(|| {
                    vec![HostMacro { head: start.to_owned(), ..supplied.clone() }]
                });
                self.options.families.entry(start.to_owned()).or_insert(supplied);
            }
        }
    }

    /// Where a host defines macros by names that we cannot follow, any word that it has as a string may be one.
    fn add_possible_names(&mut self) {
        let Some(place) = self.with_unknown_names.values().min().cloned() else { return };
        let mut names = FxHashSet::default();
        for (index, parsed) in self.index.symbols.files.iter().enumerate() {
            let is_own = self.with_unknown_names.contains_key(&index);
            let is_capitals = |name: &&str| !name.contains(char::is_lowercase);
            let quoted = parsed
                .file
                .text()
                .split(['"', '\''])
                .filter(|it| identifiers(it).next() == Some(it));
            names.extend(quoted.filter(|it| is_own || is_capitals(it)));
            // `dict(WIDTH=4)`
            let keywords = parsed
                .file
                .text()
                .split('=')
                .filter_map(|it| identifiers(it).last().filter(|word| it.ends_with(word)));
            names.extend(keywords.filter(|it| is_own && is_capitals(it)));
        }
        for name in names {
            let supplied = HostMacro {
                head: name.to_owned(),
                values: Vec::new(),
                unknown: Some(UnknownValue::Text),
                is_optional: true,
                place: place.clone(),
            };
            self.options.supplied.entry(name.to_owned()).or_insert_with(|| vec![supplied]);
        }
    }

    /// The folder of the workspace that an `-I` names. It starts at the program's working folder, which may be any
    /// around the kernel or the host file.
    fn folder(&self, written: &str, kernel: &Path, host: &Path) -> Option<PathBuf> {
        let relative = written.rsplit(HOLE).next()?.replace('\\', "/");
        let relative =
            if written.contains(HOLE) { relative.trim_start_matches('/') } else { &relative };
        let is_inside =
            |path: &Path| self.index.listing.folders.iter().any(|it| path.starts_with(it));
        let bases =
            kernel.ancestors().skip(1).chain(host.ancestors()).filter(|_| !relative.is_empty());
        bases
            .map(|it| project::normalize(&it.join(relative)))
            .find(|it| is_inside(it) && self.snapshot.files.is_folder(it))
    }

    fn line(&self, span: Span) -> HostLine {
        let place = self.index.place(span);
        place
            .map(|it| HostLine { path: it.file.path().to_owned(), line: it.start().line })
            .unwrap_or_default()
    }
}
