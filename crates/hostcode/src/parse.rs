//! Parses a host file with tree-sitter, and lowers it to [`Item`]s.
//!
//! After an edit, tree-sitter reuses the old tree, and only the items whose text changed are lowered again.

mod c;
mod java;
mod lower;
mod python;
mod rust;

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use host::Language;
use project::SourceFile;
use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::{InputEdit, Parser, Point, Tree};

pub(crate) use self::c::macro_body;
use crate::ast::{
    Call, Definition, Expr, ExprKind, Item, ItemId, Name, Stmt, hash_of, last_segment, walk,
};

pub(crate) struct ParsedFile {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) language: Language,
    /// Each with the offset at which it starts.
    pub(crate) items: Vec<(usize, Arc<Item>)>,
    /// The paths in its `#include`s, as written.
    pub(crate) includes: Vec<String>,
    pub(crate) strings: host::Host,
    /// False for a header that has nothing to do with OpenCL, of which only the definitions matter.
    pub(crate) is_relevant: bool,
    pub(crate) uses_opencl: bool,
    option_strings: OnceLock<Vec<(usize, String)>>,
    /// What tree-sitter read, and its tree. They are kept only for a file that has been edited.
    syntax: Option<(String, Tree)>,
}

impl ParsedFile {
    /// `previous` is an earlier revision of the file.
    pub(crate) fn new(
        file: Arc<SourceFile>,
        language: Language,
        previous: Option<&ParsedFile>,
    ) -> ParsedFile {
        let directives = (language == Language::C).then(|| c::Directives::new(file.text()));
        let text =
            directives.as_ref().map_or_else(|| file.text().to_string(), |it| it.code.clone());
        let old_tree =
            previous.filter(|it| it.language == language).and_then(|it| it.syntax.as_ref());
        let tree = parse(&text, language, old_tree.map(|(old, tree)| edited(tree, old, &text)));

        let old_items = previous.into_iter().flat_map(|it| &it.items);
        let mut items = Items {
            file: &file,
            reusable: old_items.map(|(_, item)| (item.id, item.clone())).collect(),
            occurrences: FxHashMap::default(),
            list: Vec::new(),
        };
        match (language, &directives) {
            (_, Some(directives)) => c::items(tree.root_node(), directives, &mut items),
            (Language::Python, _) => python::items(tree.root_node(), &text, None, &mut items),
            (Language::Java, _) => java::items(tree.root_node(), &text, &mut items),
            _ => rust::items(tree.root_node(), &text, &mut items),
        }
        ParsedFile {
            items: items.list,
            includes: directives.map(|it| it.includes).unwrap_or_default(),
            strings: host::scan(file.text(), language),
            is_relevant: is_relevant(&file),
            uses_opencl: host::uses_opencl(file.text()),
            option_strings: OnceLock::new(),
            syntax: previous.map(|_| (text, tree)),
            language,
            file,
        }
    }

    /// The strings that have `-D` or a directive, and no kernel, each with its offset.
    pub(crate) fn option_strings(&self) -> &[(usize, String)] {
        self.option_strings.get_or_init(|| {
            let is_kernel =
                |offset: usize| self.strings.kernels.iter().any(|it| it.range.contains(&offset));
            let strings = host::strings(self.file.text(), self.language).into_iter();
            let strings = strings.filter(|text| {
                ["-D", "-cl-std", "#define", "#include"].iter().any(|it| text.contains(it))
            });
            strings
                .map(|it| (it.host_range(0..it.len()).start, it.to_string()))
                .filter(|it| !is_kernel(it.0))
                .collect()
        })
    }
}

/// Whether a host file has to do with OpenCL.
pub(crate) fn is_relevant(file: &SourceFile) -> bool {
    let text = file.text();
    host::uses_opencl(text)
        || host::has_build_options(text)
        || text.contains("kernel void")
        || text.contains("__kernel ")
}

/// Collects a file's items.
struct Items<'a> {
    file: &'a SourceFile,
    reusable: FxHashMap<ItemId, Arc<Item>>,
    /// How often each text has been seen. Two items with the same text need different ids.
    occurrences: FxHashMap<u64, u32>,
    list: Vec<(usize, Arc<Item>)>,
}

/// An item's definitions, and its statement.
type Lowered = (Vec<(Name, Definition)>, Option<Stmt>);

impl Items<'_> {
    /// `context` is what the item's meaning depends on besides its text, such as the class around it.
    fn add(
        &mut self,
        range: Range<usize>,
        context: impl std::hash::Hash,
        lower: impl FnOnce(ItemId) -> Lowered,
    ) {
        let text = &self.file.text()[range.clone()];
        let hash = hash_of((self.file.path(), text, context));
        let occurrence = self.occurrences.entry(hash).or_default();
        *occurrence += 1;
        let id = ItemId(hash_of((hash, *occurrence)));
        let item = self.reusable.remove(&id).unwrap_or_else(|| {
            let (definitions, statement) = lower(id);
            Arc::new(item(id, text, definitions, statement))
        });
        self.list.push((range.start, item));
    }
}

fn item(
    id: ItemId,
    text: &str,
    definitions: Vec<(Name, Definition)>,
    statement: Option<Stmt>,
) -> Item {
    let words: FxHashSet<Name> =
        FxHashSet::from_iter(identifiers(text)).into_iter().map(Name::from).collect();
    let (mut calls, mut has_options) = (FxHashSet::<Name>::default(), false);
    match &definitions[..] {
        [(_, Definition::Function(function))] => {
            let initializers = function.body.iter().filter_map(|it| match it {
                Stmt::Initialize(
                    Call { callee: Expr { kind: ExprKind::Name(name), .. }, .. },
                    _,
                ) => Some(last_segment(name).into()),
                _ => None,
            });
            calls.extend(initializers.collect::<Vec<Name>>());
            walk(&function.body, &mut |expr| {
                calls.extend(expr.callee().filter(|it| !calls.contains(*it)).map(Name::from));
                has_options |= expr.is_option();
            });
        }
        [(_, Definition::Macro(_))] => {
            (calls, has_options) = (words.clone(), host::has_build_options(text))
        }
        _ => {}
    }
    Item { id, definitions, statement, words, calls, has_options, length: text.len() }
}

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}

fn parse(text: &str, language: Language, old: Option<Tree>) -> Tree {
    let grammar = match language {
        Language::C => tree_sitter_cpp::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).expect("the grammars are built for this tree-sitter");
    parser.parse(text, old.as_ref()).expect("a parser with a language always gives a tree")
}

/// The tree of `old`, told which part of it differs in `new`.
fn edited(tree: &Tree, old: &str, new: &str) -> Tree {
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let same_end = ends.take_while(|(a, b)| a == b).count();
    let point = |before: &[u8]| Point {
        row: before.iter().filter(|it| **it == b'\n').count(),
        column: before.iter().rev().take_while(|it| **it != b'\n').count(),
    };
    let (old_end_byte, new_end_byte) = (old.len() - same_end, new.len() - same_end);
    let mut tree = tree.clone();
    tree.edit(&InputEdit {
        start_byte: start,
        old_end_byte,
        new_end_byte,
        start_position: point(&old[..start]),
        old_end_position: point(&old[..old_end_byte]),
        new_end_position: point(&new[..new_end_byte]),
    });
    tree
}
