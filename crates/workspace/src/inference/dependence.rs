//! What in a kernel depends on a macro whose value we do not know.
//!
//! The taint spreads by name through the text of the kernel and its headers, in all their branches: to macros that use
//! a tainted name, to all that is defined under an `#if` that tests one, and to what is declared with one. Scopes are
//! ignored, so it may spread too far. That never hides a misspelt name, which is declared nowhere.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use base::{Code, Diagnostic, Rule};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{
    declarations::{self, Declared, Kind, Locals},
    trivia,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Taint {
    /// Only its value is in doubt.
    Number,
    /// So is its type, or what kind of thing it is.
    Anything,
}

/// A unit's [`Dependence`], made when a diagnostic first needs it.
pub(crate) struct Doubts {
    pub(crate) texts: Vec<(PathBuf, Arc<str>)>,
    pub(crate) seeds: Vec<(String, Taint)>,
    pub(crate) dependence: OnceLock<Dependence>,
}

pub(crate) struct Dependence {
    files: Vec<Outline>,
    seeds: FxHashSet<String>,
    /// The tainted macros and types.
    definitions: FxHashMap<String, Taint>,
    variables: FxHashMap<String, Taint>,
    /// The names that may be declared or not, by a tainted condition.
    conditional: FxHashSet<String>,
}

/// A file's declarations and conditionals.
struct Outline {
    path: PathBuf,
    text: Arc<str>,
    declarations: Vec<Declared>,
    comments: Vec<Range<usize>>,
    /// From each `#if` to its `#endif`, with its conditions. Include guards are left out.
    conditionals: Vec<(Range<usize>, Vec<Range<usize>>)>,
    /// The indices of the conditionals that are tainted.
    tainted: FxHashSet<usize>,
}

impl Doubts {
    /// Whether a diagnostic may be the result of a value that the host does not really give.
    pub(crate) fn explain<S>(
        &self,
        diagnostic: &Diagnostic<S>,
        path: &Path,
        range: Range<usize>,
    ) -> bool {
        diagnostic.rule() != Some(Rule::Unused)
            && self
                .dependence
                .get_or_init(|| Dependence::new(self.texts.clone(), self.seeds.clone(), false))
                .explains(diagnostic, path, range)
    }
}

impl Dependence {
    /// With `doubts_all_conditions`, every `#if` counts as tainted.
    pub(crate) fn new(
        texts: Vec<(PathBuf, Arc<str>)>,
        seeds: impl IntoIterator<Item = (String, Taint)>,
        doubts_all_conditions: bool,
    ) -> Dependence {
        let definitions: FxHashMap<String, Taint> = seeds.into_iter().collect();
        let mut dependence = Dependence {
            files: Vec::new(),
            seeds: definitions.keys().cloned().collect(),
            definitions,
            variables: FxHashMap::default(),
            conditional: FxHashSet::default(),
        };
        let mut files: Vec<Outline> =
            texts.into_iter().map(|(path, text)| Outline::new(path, text)).collect();
        if doubts_all_conditions {
            files.iter_mut().for_each(|it| it.tainted.extend(0..it.conditionals.len()));
        }
        let mut pasting = FxHashSet::default();
        while files.iter_mut().fold(false, |grew, it| dependence.spread(it, &mut pasting) | grew) {}
        Dependence { files, ..dependence }
    }

    /// Returns whether anything was added. `pasting` are the macros that use `##`, by themselves or through others.
    fn spread(&mut self, file: &mut Outline, pasting: &mut FxHashSet<String>) -> bool {
        let (text, mut grew) = (file.text.clone(), false);
        for (index, (_, conditions)) in file.conditionals.iter().enumerate() {
            let mut tested = conditions.iter().flat_map(|it| words(&text[it.clone()]));
            grew |=
                tested.any(|it| self.definitions.contains_key(it)) && file.tainted.insert(index);
        }
        for declared in &file.declarations {
            let name = &text[declared.name.clone()];
            let is_definition = matches!(
                declared.kind,
                Kind::Macro | Kind::Typedef | Kind::Struct | Kind::Union | Kind::Enumerator
            );
            // A function's type is what stands before its name.
            let range = match declared.kind {
                _ if is_definition => declared.range.clone(),
                Kind::Function | Kind::Kernel => declared.head.start..declared.name.start,
                _ => declared.head.clone(),
            };
            let used = || words(&text[range.clone()]).filter(|it| *it != name);
            let pastes = declared.kind == Kind::Macro && text[range.clone()].contains("##")
                || used().any(|it| pasting.contains(it));
            let is_conditional = file.is_conditional(range.start..range.end.max(declared.name.end));
            let inherited = used().filter_map(|it| self.definitions.get(it).copied()).max();
            let taint = if is_conditional || pastes && inherited.is_some() {
                Some(Taint::Anything)
            } else {
                inherited
            };
            grew |= pastes
                && declared.kind == Kind::Macro
                && !pasting.contains(name)
                && pasting.insert(name.to_owned());
            if is_conditional && !self.conditional.contains(name) {
                self.conditional.insert(name.to_owned());
            }
            let names = if is_definition { &mut self.definitions } else { &mut self.variables };
            if let Some(taint) = taint.filter(|it| names.get(name) < Some(it)) {
                names.insert(name.to_owned(), taint);
                grew = true;
            }
        }
        grew
    }

    /// Whether a macro or a type may differ with the unknown values.
    pub(crate) fn is_tainted(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    /// Where the name ends in each head of a kernel in a file. Several may share one body.
    pub(crate) fn kernel_heads(&self, path: &Path, name: &str) -> Vec<usize> {
        let Some(file) = self.files.iter().find(|it| it.path == path) else { return Vec::new() };
        let is_head = |start: &usize| {
            let (before, after) =
                (file.text[..*start].trim_end(), file.text[start + name.len()..].trim_start());
            let is_void = words(before).next_back() == Some("void")
                || before.ends_with("))")
                || before.ends_with("*/");
            is_void
                && !file.text[..*start].ends_with(is_word_part)
                && !after.starts_with(is_word_part)
                && !file.comments.iter().any(|it| it.contains(start))
        };
        file.text
            .match_indices(name)
            .map(|it| it.0)
            .filter(is_head)
            .map(|it| it + name.len())
            .collect()
    }

    /// The most commas in a definition of a macro. `None` if the host gives its value, or if it may come from a header
    /// that `read` cannot find. That is asked for the headers in other branches of an `#if` around a definition.
    pub(crate) fn max_commas(
        &self,
        word: &str,
        read: impl Fn(&Path) -> Option<Arc<str>>,
    ) -> Option<usize> {
        let mut most = 0;
        for file in &self.files {
            for definition in file.definitions(word) {
                most = most.max(file.text[definition.clone()].matches(',').count());
                let around = file.conditionals.iter().filter(|it| it.0.contains(&definition.start));
                for name in around.flat_map(|it| included_names(&file.text[it.0.clone()])) {
                    let path = file.path.with_file_name(name?);
                    let header = Outline::new(path.clone(), read(&path)?);
                    let commas =
                        header.definitions(word).map(|it| header.text[it].matches(',').count());
                    most = commas.fold(most, usize::max);
                }
            }
        }
        (!self.seeds.contains(word)).then_some(most)
    }

    /// The words of the conditions under which a name is declared.
    pub(crate) fn conditions_of(&self, name: &str) -> Vec<&str> {
        let mut found = Vec::new();
        for file in &self.files {
            for declared in
                file.declarations.iter().filter(|it| file.text[it.name.clone()] == *name)
            {
                let around =
                    file.conditionals.iter().filter(|it| it.0.contains(&declared.name.start));
                let conditions =
                    around.filter_map(|it| it.1.iter().rfind(|it| it.start < declared.name.start));
                found.extend(
                    conditions
                        .flat_map(|it| words(&file.text[it.clone()]).skip(1))
                        .filter(|it| *it != "defined"),
                );
            }
        }
        found
    }

    pub(crate) fn explains<S>(
        &self,
        diagnostic: &Diagnostic<S>,
        path: &Path,
        range: Range<usize>,
    ) -> bool {
        let Some(file) = self.files.iter().find(|it| it.path == path) else { return false };
        let range =
            file.text.floor_char_boundary(range.start)..file.text.floor_char_boundary(range.end);
        let statement = &file.text[file.statement(range.clone())];
        let taint = |names: &FxHashMap<String, Taint>| {
            words(statement).filter_map(|it| names.get(it).copied()).max()
        };
        let any = || taint(&self.definitions).max(taint(&self.variables));
        let name = diagnostic.subject.as_deref().unwrap_or_default();
        match diagnostic.code {
            Code::UnknownName | Code::UnknownType => {
                let is_written =
                    self.files.iter().any(|it| words(&it.text).any(|word| word == name));
                self.seeds.contains(name)
                    || self.conditional.contains(name)
                    || !is_written && any().is_some()
            }
            Code::UnknownMember => {
                let member = file.text.get(range.clone()).unwrap_or_default();
                self.conditional.contains(member)
                    || any() == Some(Taint::Anything) && self.is_declared(member)
            }
            Code::UserMessage | Code::MissingInclude => {
                file.is_conditional(range.clone()) || any().is_some()
            }
            Code::Syntax => {
                let neighbours =
                    [words(&file.text[..range.start]).next_back(), words(&file.text[range]).next()];
                neighbours.into_iter().flatten().any(|it| {
                    self.seeds.contains(it)
                        && self.definitions[it] == Taint::Anything
                        && statement.contains(it)
                })
            }
            Code::Lint(Rule::ConstantIndex | Rule::DeviceLimit) => any().is_some(),
            Code::Lint(Rule::DoublePromotion | Rule::PrintfFormat) => {
                any() == Some(Taint::Anything)
            }
            Code::Lint(_) => taint(&self.definitions).is_some(),
            Code::Declaration
            | Code::NotConstant
            | Code::Preprocessor
            | Code::Redefinition
            | Code::ControlFlow
            | Code::Limit
            | Code::Other => {
                any().is_some()
                    || diagnostic.code == Code::Other
                        && statement.starts_with('#')
                        && file.is_conditional(range)
            }
            _ => any() == Some(Taint::Anything),
        }
    }

    fn is_declared(&self, name: &str) -> bool {
        self.files
            .iter()
            .any(|file| file.declarations.iter().any(|it| file.text[it.name.clone()] == *name))
    }
}

impl Outline {
    fn new(path: PathBuf, text: Arc<str>) -> Outline {
        let (mut conditionals, mut open) = (Vec::new(), Vec::<Vec<Range<usize>>>::new());
        for directive in trivia::directives(&text) {
            let line = directive.hash..trivia::line_end(&text, directive.name_end);
            match directive.name {
                "if" | "ifdef" | "ifndef" => open.push(vec![line]),
                "elif" => open.last_mut().into_iter().for_each(|it| it.push(line.clone())),
                "endif" => conditionals.extend(
                    open.pop().map(|conditions| (conditions[0].start..line.end, conditions)),
                ),
                _ => {}
            }
        }
        conditionals.retain(|it| !is_include_guard(&text[it.0.clone()]));
        let declarations = declarations::declarations(&text, Locals::Include);
        let comments = trivia::comments(&text).collect();
        Outline { path, text, declarations, comments, conditionals, tainted: FxHashSet::default() }
    }

    /// What follows the name in each `#define` of a macro.
    fn definitions(&self, name: &str) -> impl Iterator<Item = Range<usize>> {
        let is_it =
            move |it: &&Declared| it.kind == Kind::Macro && self.text[it.name.clone()] == *name;
        self.declarations.iter().filter(is_it).map(|it| it.name.end..it.range.end)
    }

    /// The statement or the directive around a range.
    fn statement(&self, range: Range<usize>) -> Range<usize> {
        let line = self.text[..range.start].rfind('\n').map_or(0, |it| it + 1);
        let code = self.text[line..].trim_start_matches([' ', '\t']);
        if code.starts_with('#') {
            return self.text.len() - code.len()..trivia::line_end(&self.text, range.start);
        }
        let start = self.text[..range.start].rfind([';', '{', '}']).map_or(0, |it| it + 1);
        // The directives between two statements belong to neither.
        let directives = self.text[start..range.start]
            .rmatch_indices('#')
            .map(|it| trivia::line_end(&self.text, start + it.0));
        let end = self.text[range.end..]
            .find([';', '{', '}'])
            .map_or(self.text.len(), |it| range.end + it);
        directives.into_iter().next().filter(|it| *it <= range.start).unwrap_or(start)..end
    }

    /// Whether the range touches a tainted conditional.
    fn is_conditional(&self, range: Range<usize>) -> bool {
        self.tainted
            .iter()
            .map(|it| &self.conditionals[*it].0)
            .any(|it| it.start < range.end && range.start < it.end)
    }
}

/// The path in each `#include`, in all branches. `None` for one that a macro gives.
pub fn included_names(text: &str) -> impl Iterator<Item = Option<&str>> {
    let includes = trivia::directives(text).filter(|it| it.name == "include");
    includes.map(|it| text[it.name_end..].lines().next()?.split(['"', '<', '>']).nth(1))
}

/// `#ifndef A`, `#define A` with no value to speak of, and then more.
fn is_include_guard(conditional: &str) -> bool {
    let mut lines = conditional
        .lines()
        .map(|it| Vec::from_iter(words(it.split('/').next().unwrap_or_default())))
        .filter(|it| !it.is_empty());
    let (test, definition) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    matches!((&test[..], &definition[..]), (["ifndef", tested] | ["if", "defined", tested], ["define", defined]) if tested == defined)
        && lines.nth(1).is_some()
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(crate) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split(|it| !is_word_part(it));
    words.filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}
