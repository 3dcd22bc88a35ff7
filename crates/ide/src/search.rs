//! Follows one name through a workspace, for references and rename.
//!
//! Each translation unit that mentions the name is analysed, reduced to its [`occurrences`], and dropped. Entities of
//! two units are the same if they share a spelling, such as a header's declaration, so a union-find over spellings
//! joins the units. An inactive branch is one more unit, analysed with that branch forced. What it declares is the
//! alternative to what each unit that skips the branch calls by that name, so those are joined too.

mod alternatives;
mod conflicts;
mod occurrences;
mod union_find;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use sema::{Analysis, SymbolRef};
use syntax::{FileId, Span};

use self::alternatives::{Alternatives, Namespace};
use self::occurrences::{Entity, Occurrences};
use self::union_find::{Node, UnionFind};
use crate::Document;
use crate::resolve::{Resolved, Target};
use crate::text::{self, Word};

/// The files around a document, opened or not.
pub trait Workspace: Sync {
    /// The kernels, and the headers that they may include.
    fn files(&self) -> Vec<PathBuf>;

    /// Whether another file may include this one, or have it as a prelude.
    fn is_included(&self, path: &Path) -> bool;

    fn text(&self, path: &Path) -> Option<Arc<str>>;

    /// The file with its own options; a header through a kernel that includes it.
    fn analyze(&self, path: &Path) -> Option<Document>;

    /// Calls `visit` with each build of the file: for every configuration and every run.
    fn for_each_build(&self, path: &Path, _name: &str, visit: &mut dyn FnMut(Build)) {
        self.analyze(path)
            .into_iter()
            .for_each(|document| visit(Build { document, options: Vec::new() }));
    }

    /// The files that are built with a prelude or with options that spell the name, though they may not themselves.
    fn configured_with(&self, _name: &str) -> Vec<PathBuf> {
        Vec::new()
    }

    /// [`Analysis::with_branch`], with the workspace's files. `None` if the answer is no longer wanted.
    fn with_branch(&self, analysis: &Analysis, file: FileId, offset: u32) -> Option<Analysis>;

    /// The same for all paths that lead to one file.
    fn identity(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// May work on several paths at once, and stop early if the answer is no longer wanted.
    fn for_each(&self, paths: &[PathBuf], work: &(dyn Fn(&Path) + Sync)) {
        paths.iter().for_each(|it| work(it));
    }
}

/// A file under one set of options.
pub struct Build {
    pub document: Document,
    /// Where those options spell the name that is searched for. `None` for a place that cannot be edited.
    pub options: Vec<Option<Location>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub path: Arc<Path>,
    pub range: Range<usize>,
}

impl Ord for Location {
    fn cmp(&self, other: &Location) -> std::cmp::Ordering {
        let bounds = |it: &Location| (it.range.start, it.range.end);
        (self.path.as_os_str(), bounds(self)).cmp(&(other.path.as_os_str(), bounds(other)))
    }
}

impl PartialOrd for Location {
    fn partial_cmp(&self, other: &Location) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// Why a rename would not be safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    BuiltIn,
    InOptions,
    Pasted,
    Cpp,
    /// One spelling, in a macro or a header, that names several things.
    Shared,
    /// A local that a header's macro names, as it may in other kernels too.
    InForeignMacro,
    Unresolved,
    /// The new name is declared in the same scope.
    Taken,
    TakenByMacro,
    /// A use would resolve to another declaration.
    Captured,
}

/// A spelling of the name, by its file's index in [`State::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Site {
    file: usize,
    start: u32,
}

pub(crate) struct Search<'a> {
    workspace: &'a dyn Workspace,
    pub(crate) name: &'a str,
    new_name: Option<&'a str>,
    pub(crate) is_member: bool,
    /// Whether the target is invisible outside the first unit.
    pub(crate) is_confined: bool,
    /// For a local, its function. Words elsewhere are of no interest.
    function: Option<(usize, Range<u32>)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    files: Vec<File>,
    file_ids: FxHashMap<PathBuf, usize>,
    sets: UnionFind,
    /// The entities that the word under the cursor resolves to.
    roots: Vec<Node>,
    /// The set of the entities that the language or the options declare, which have no spelling to be joined by.
    external: Option<Node>,
    /// The spellings in build options.
    options: FxHashMap<Location, Node>,
    alternatives: Alternatives,
    /// The spellings that a compiler met with no declaration in force.
    undeclared: FxHashMap<Site, Node>,
    /// The spellings that resolve to exactly one entity.
    sites: FxHashMap<Site, Node>,
    declarations: FxHashMap<Site, (Node, Scope)>,
    /// The spellings that are known to name something else, or several things.
    others: FxHashSet<Site>,
    /// For each unresolved spelling, the candidate entities, and whether that is safe to act on.
    guesses: FxHashMap<Site, (Vec<Node>, bool)>,
    /// Uses that cannot be edited.
    indirect: Vec<(Node, usize, Range<usize>)>,
    obstacles: Vec<(Node, Obstacle, Option<Site>)>,
    branches_left: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Local,
    Member,
    File,
}

struct File {
    path: Arc<Path>,
    words: Vec<Word>,
    /// The spellings of either name that were inactive in every unit so far, and were not yet forced.
    unread: Vec<u32>,
}

pub(crate) struct Outcome {
    pub(crate) found: Vec<(Location, Role)>,
    pub(crate) obstacle: Option<(Obstacle, Option<Location>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Declaration,
    Use,
    /// It may be a use, or it is one that cannot be edited.
    Doubtful,
}

impl<'a> Search<'a> {
    /// Reads the document's own unit. At most `max_branches` inactive branches are analysed in all.
    pub(crate) fn start(
        workspace: &'a dyn Workspace,
        document: &Document,
        word: &Resolved<'a>,
        new_name: Option<&'a str>,
        max_branches: usize,
    ) -> Search<'a> {
        let symbols = word.targets.iter().filter_map(|target| match target {
            Target::Symbol(symbol) => Some(*symbol),
            _ => None,
        });
        let symbols: Vec<SymbolRef<'_>> = symbols.collect();
        let is_member = text::follows_accessor(document.text(), word.span.start as usize)
            || symbols.iter().any(|it| it.symbol().kind == sema::SymbolKind::Field);
        let state = Mutex::new(State { branches_left: max_branches, ..State::default() });
        let mut search = Search {
            workspace,
            name: word.text,
            new_name,
            is_member,
            is_confined: false,
            function: None,
            state,
        };
        if let [symbol] = symbols[..] {
            search.confine(document, symbol);
        }
        // Unless it is confined, a rename reads this unit again with the places of its options.
        let options = search.is_confined.then_some(&[][..]);
        search.read(&document.analysis, Some((word.span, &symbols)), options);
        search
    }

    fn confine(&mut self, document: &Document, named: SymbolRef<'_>) {
        let (source, symbol) = (document.source(), named.symbol());
        let Some(token) = symbol.name_token.map(|it| source[it]) else { return };
        let is_private = || {
            token.file == FileId::MAIN && !self.workspace.is_included(&source.file(token.file).path)
        };
        if symbol.is_local() {
            // A header's macro declares the same local in other kernels, which a rename must reach.
            self.is_confined = token.expansion.is_none() || self.new_name.is_none() || is_private();
        } else {
            self.is_confined = self.is_member && is_private();
        }
        let function = symbol.container.and_then(|it| document.model().function(it));
        let span = function.map(|it| source.display(document.model().tree()[it.declaration].range));
        let is_inside =
            |span: &Span| token.expansion.is_none() && span.touches(token.file, token.offset);
        if let Some(span) = span.filter(is_inside) {
            let file = self.file_id(&mut self.state(), source.file(span.file));
            self.function = Some((file, span.start..span.end));
        }
    }

    /// Whether some unit has read the file.
    pub(crate) fn has_read(&self, path: &Path) -> bool {
        let identity = self.workspace.identity(path);
        self.state().file_ids.contains_key(&identity)
    }

    /// Whether a file that others include declares the target.
    pub(crate) fn is_declared_in_header(&self) -> bool {
        self.has_declaration_in_header(|state, node, _| state.is_target(node))
    }

    /// Whether such a file declares something else that a word in the same position could mean.
    pub(crate) fn has_competing_declaration_in_header(&self) -> bool {
        self.has_declaration_in_header(|state, node, scope_kind| {
            scope_kind == if self.is_member { Scope::Member } else { Scope::File }
                && !state.is_target(node)
        })
    }

    fn has_declaration_in_header(
        &self,
        predicate: impl Fn(&mut State, Node, Scope) -> bool,
    ) -> bool {
        let state = &mut *self.state();
        let all: Vec<(Site, (Node, Scope))> =
            state.declarations.iter().map(|it| (*it.0, *it.1)).collect();
        let matching =
            all.into_iter().filter(|(_, (node, scope_kind))| predicate(state, *node, *scope_kind));
        let files: FxHashSet<usize> = matching.map(|(site, _)| site.file).collect();
        files.iter().any(|it| self.workspace.is_included(&state.files[*it].path))
    }

    /// Analyses the kernels, and then the headers that none of them has reached.
    pub(crate) fn read_files(&self, paths: Vec<PathBuf>) {
        let (headers, kernels): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|it| self.workspace.is_included(it));
        for paths in [kernels, headers] {
            self.workspace.for_each(&paths, &|path| {
                if let Some(document) =
                    (!self.has_read(path)).then(|| self.workspace.analyze(path)).flatten()
                {
                    self.read(&document.analysis, None, None);
                }
            });
        }
    }

    /// Like [`Search::read_files`], but reads the kernels in every way that they are built.
    pub(crate) fn read_builds(&self, paths: Vec<PathBuf>, kernels: Vec<PathBuf>) {
        let (headers, mut rest): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|it| self.workspace.is_included(it));
        rest.extend(kernels);
        rest.sort();
        rest.dedup();
        // Kernels that begin alike share the analysis of their includes, if it is still cached.
        rest.sort_by_cached_key(|path| {
            let text = self.workspace.text(path).unwrap_or_default();
            text[..syntax::preprocess::leading_includes(&text).pop().unwrap_or(0)].to_owned()
        });
        let read = |path: &Path| {
            let mut visit =
                |build: Build| self.read(&build.document.analysis, None, Some(&build.options));
            self.workspace.for_each_build(path, self.name, &mut visit);
        };
        self.workspace.for_each(&rest, &read);
        self.workspace.for_each(&headers, &|path| {
            if !self.has_read(path) {
                read(path)
            }
        });
    }

    /// Reads a unit, and then its inactive branches that matter. `options` are those of its [`Build`].
    fn read(
        &self,
        analysis: &Analysis,
        origin: Option<(Span, &[SymbolRef<'_>])>,
        options: Option<&[Option<Location>]>,
    ) {
        let files = self.read_one(analysis, origin, options);
        while let Some((file, offset)) = self.next_branch(&files)
            && let Some(forced) = self.workspace.with_branch(analysis, file, offset)
        {
            self.read_one(&forced, None, options);
        }
    }

    fn next_branch(&self, files: &FxHashMap<FileId, usize>) -> Option<(FileId, u32)> {
        let state = &mut *self.state();
        for (&id, &file) in files {
            while let Some(start) = state.files[file].unread.pop() {
                let guess = state.guesses.get(&Site { file, start }).map(|it| it.0.clone());
                let matters =
                    guess.is_none_or(|nodes| nodes.into_iter().any(|it| state.is_target(it)));
                if matters && self.is_in_scope(Site { file, start }) && state.branches_left > 0 {
                    state.branches_left -= 1;
                    return Some((id, start));
                }
            }
        }
        None
    }

    fn is_in_scope(&self, site: Site) -> bool {
        self.function
            .as_ref()
            .is_none_or(|(file, range)| *file == site.file && range.contains(&site.start))
    }

    /// Returns the index in [`State::files`] of each of the unit's files.
    fn read_one(
        &self,
        analysis: &Analysis,
        origin: Option<(Span, &[SymbolRef<'_>])>,
        options: Option<&[Option<Location>]>,
    ) -> FxHashMap<FileId, usize> {
        let (source, state) = (analysis.source(), &mut *self.state());
        let ids = [FileId::MAIN].into_iter().chain(source.headers().map(|it| it.0));
        let files: FxHashMap<FileId, usize> =
            ids.map(|it| (it, self.file_id(state, source.file(it)))).collect();
        let site = |span: Span| Some(Site { file: *files.get(&span.file)?, start: span.start });

        let is_known = |span: Span| site(span).is_some_and(|it| state.is_known(it));
        let occurrences =
            Occurrences::new(analysis, self.name, origin.map_or(&[], |it| it.1), &is_known);
        let conflicts =
            self.new_name.map(|it| conflicts::find(analysis, &occurrences.entities, it));
        let nodes: Vec<Node> = occurrences.entities.iter().map(|it| state.add(it, &site)).collect();
        let undeclared = state.sets.add();
        let mut visible = vec![(Namespace::Ordinary, undeclared)];
        for (entity, &node) in occurrences.entities.iter().zip(&nodes) {
            let namespace = Namespace::of(entity);
            match options {
                Some(options) if entity.is_in_options || namespace == Some(Namespace::Ordinary) => {
                    state.join_options(node, entity, options);
                }
                None if entity.is_in_options && self.new_name.is_none() => {
                    state.join_external(node)
                }
                _ => {}
            }
            let Some(namespace) = namespace else { continue };
            for at in entity.declarations.iter().copied().filter_map(site) {
                state.alternatives.declare(at, &namespace, node, &mut state.sets);
            }
            visible.push((namespace, node));
        }
        // Where the name is declared, a word that the compiler did not resolve is guessed at instead.
        if visible[1..].iter().any(|it| it.0 == Namespace::Ordinary) {
            visible.remove(0);
        }
        for (entity, obstacle, span) in conflicts.into_iter().flatten() {
            state.obstacles.push((nodes[entity], obstacle, site(span)));
        }
        state.others.extend(occurrences.others.iter().copied().filter_map(site));

        for (&id, &file) in &files {
            if state.files[file].words.is_empty() && state.files[file].unread.is_empty() {
                continue;
            }
            let inactive = source.inactive_ranges(id);
            let is_inactive = |start: u32| {
                let next = inactive.partition_point(|it| it.end <= start);
                inactive.get(next).is_some_and(|it| it.start <= start)
            };
            state.files[file].unread.retain(|it| is_inactive(*it));
            for word in state.files[file].words.clone() {
                let at = Site { file, start: word.start };
                if is_inactive(word.start) {
                    let is_use = state.is_known(at) && !state.declarations.contains_key(&at);
                    if !is_use && self.is_in_scope(at) {
                        state.alternatives.skip(at, &visible, &mut state.sets);
                    }
                } else if !state.is_known(at)
                    && !word.is_member
                    && !occurrences.is_in_paste(id, word.start)
                {
                    let earlier = *state.undeclared.entry(at).or_insert(undeclared);
                    state.sets.join(earlier, undeclared);
                }
                if !state.is_known(at) && state.guesses.get(&at).is_none_or(|it| !it.1) {
                    let (entities, is_certain) = occurrences.guess(id, word);
                    let guessed: Vec<Node> = entities.into_iter().map(|it| nodes[it]).collect();
                    if !guessed.is_empty() {
                        state.guesses.insert(at, (guessed, is_certain && !is_inactive(word.start)));
                    }
                }
            }
        }

        if let Some((word, symbols)) = origin {
            let is_root = |entity: &Entity<'_>| {
                entity.symbol.map_or(symbols.is_empty(), |it| symbols.contains(&it))
            };
            state.roots = occurrences
                .entities
                .iter()
                .zip(&nodes)
                .filter(|it| is_root(it.0))
                .map(|it| *it.1)
                .collect();
            if let Some(at) =
                site(word).filter(|it| !state.is_known(*it) && !state.guesses.contains_key(it))
            {
                state.guesses.insert(at, (state.roots.clone(), false));
            }
        }
        files
    }

    fn file_id(&self, state: &mut State, file: &syntax::SourceFile) -> usize {
        if let Some(&id) = state.file_ids.get(&*file.path) {
            return id;
        }
        let id = *state.file_ids.entry(self.workspace.identity(&file.path)).or_insert_with(|| {
            let words = text::words(&file.text, self.name);
            let new_words = self.new_name.map(|it| text::words(&file.text, it)).unwrap_or_default();
            let unread = words.iter().chain(&new_words).map(|it| it.start).collect();
            state.files.push(File { path: file.path.clone(), words, unread });
            state.files.len() - 1
        });
        state.file_ids.insert(file.path.to_path_buf(), id);
        id
    }

    pub(crate) fn finish(self) -> Outcome {
        let mut state = std::mem::take(&mut *self.state());
        let (mut found, mut obstacles) = (Vec::new(), Vec::new());
        for file in 0..state.files.len() {
            for word in std::mem::take(&mut state.files[file].words) {
                let site = Site { file, start: word.start };
                let Some(role) = self.role(&mut state, site, word) else { continue };
                obstacles
                    .extend((role == Role::Doubtful).then_some((Obstacle::Unresolved, Some(site))));
                found.push((self.location(&state, site), role));
            }
        }
        for (node, file, range) in std::mem::take(&mut state.indirect) {
            let location = Location { path: state.files[file].path.clone(), range };
            found.extend(state.is_target(node).then_some((location, Role::Doubtful)));
        }
        for (location, node) in std::mem::take(&mut state.options) {
            found.extend(state.is_target(node).then_some((location, Role::Use)));
        }
        for (node, obstacle, site) in std::mem::take(&mut state.obstacles) {
            obstacles.extend(state.is_target(node).then_some((obstacle, site)));
        }
        found.sort();
        found.dedup_by(|a, b| a.0 == b.0);
        let located = obstacles
            .into_iter()
            .map(|(obstacle, site)| (obstacle, site.map(|it| self.location(&state, it))));
        Outcome { found, obstacle: located.min() }
    }

    /// `None` for a word that names something else.
    fn role(&self, state: &mut State, site: Site, word: Word) -> Option<Role> {
        if let Some(&node) = state.sites.get(&site) {
            let role =
                if state.declarations.contains_key(&site) { Role::Declaration } else { Role::Use };
            return state.is_target(node).then_some(role);
        }
        match state.guesses.remove(&site) {
            _ if state.others.contains(&site) => None,
            // Its declaration is in a branch that was not taken together with its own.
            _ if state.undeclared.get(&site).copied().is_some_and(|it| state.is_target(it)) => {
                Some(Role::Use)
            }
            Some((nodes, is_certain)) => {
                let role = if is_certain { Role::Use } else { Role::Doubtful };
                nodes.into_iter().any(|it| state.is_target(it)).then_some(role)
            }
            // The host program may paste this file after the one that declares the name.
            None => {
                (!self.is_confined && word.is_member == self.is_member).then_some(Role::Doubtful)
            }
        }
    }

    fn location(&self, state: &State, site: Site) -> Location {
        let start = site.start as usize;
        Location {
            path: state.files[site.file].path.clone(),
            range: start..start + self.name.len(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn add(&mut self, entity: &Entity<'_>, site: &impl Fn(Span) -> Option<Site>) -> Node {
        let node = self.sets.add();
        if entity.is_built_in {
            self.join_external(node);
        }
        for at in entity.spellings.iter().copied().filter_map(site) {
            let other = *self.sites.entry(at).or_insert(node);
            self.sets.join(node, other);
        }
        let scope_kind = match entity.symbol.map(SymbolRef::symbol) {
            Some(symbol) if symbol.is_local() => Scope::Local,
            Some(symbol) if symbol.kind == sema::SymbolKind::Field => Scope::Member,
            _ => Scope::File,
        };
        let declarations = entity.declarations.iter().copied().filter_map(site);
        self.declarations.extend(declarations.map(|it| (it, (node, scope_kind))));
        for span in &entity.indirect {
            self.indirect.extend(site(*span).map(|it| (node, it.file, span.range())));
        }
        self.obstacles.extend(entity.obstacle.map(|(obstacle, span)| (node, obstacle, site(span))));
        node
    }

    fn join_external(&mut self, node: Node) {
        let external = *self.external.get_or_insert(node);
        self.sets.join(node, external);
    }

    fn join_options(&mut self, node: Node, entity: &Entity<'_>, options: &[Option<Location>]) {
        if options.contains(&None) || entity.is_in_options && options.is_empty() {
            self.obstacles.push((node, Obstacle::InOptions, None));
        }
        for location in options.iter().flatten() {
            let other = *self.options.entry(location.clone()).or_insert(node);
            self.sets.join(node, other);
        }
    }

    fn is_known(&self, site: Site) -> bool {
        self.sites.contains_key(&site) || self.others.contains(&site)
    }

    fn is_target(&mut self, node: Node) -> bool {
        let set = self.sets.find(node);
        self.roots.iter().any(|it| self.sets.find(*it) == set)
    }
}

/// The workspace's files whose text `is_candidate` accepts, and that the search has not read.
pub(crate) fn candidates(
    workspace: &dyn Workspace,
    search: &Search<'_>,
    is_candidate: impl Fn(&str) -> bool + Sync,
) -> Vec<PathBuf> {
    let found = Mutex::new(Vec::new());
    if !search.is_confined {
        workspace.for_each(&workspace.files(), &|path| {
            if workspace.text(path).is_some_and(|it| is_candidate(&it)) && !search.has_read(path) {
                found.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
            }
        });
    }
    let mut found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    found.sort();
    found
}
