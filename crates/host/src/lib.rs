//! Finds the kernels in the strings of a host program. Any input gives a result; offsets count bytes.
//!
//! ```text
//! source ── lexer ──> tokens ── join ──> strings ── escapes ──> Text ── template ──> Kernel
//! ```
//!
//! A [`Kernel`]'s [`Text`] is what the host program would hand to the driver, with a map back to the
//! host file. [`Certainty`] then says which of the front end's diagnostics for it are the user's, and
//! not the result of a placeholder or of a name from elsewhere.
//!
//! The crate builds for WebAssembly: the extension uses it to colour kernels, and to start no server
//! for a file that has none.

mod certainty;
mod colours;
mod escapes;
mod join;
pub mod lexer;
mod marker;
mod names;
mod recognise;
mod template;
mod text;
mod usage;
mod wrapped;

use std::{ops::Range, path::Path};

pub use certainty::{Certainty, FrontEndFacts, Reach};
pub use colours::{Colour, colours};
pub use recognise::{has_build_options, uses_opencl};
use rustc_hash::FxHashSet;
pub use text::Text;
pub use usage::Extent;
pub use wrapped::{is_wrapped, unwrap};

/// A family of host languages that write strings alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// With C++, Objective-C and CUDA.
    C,
    Java,
    Python,
    Rust,
}

impl Language {
    /// By the language identifier of LSP and VS Code.
    pub fn from_id(id: &str) -> Option<Language> {
        Some(match id {
            "c" | "cpp" | "objective-c" | "objective-cpp" | "cuda-cpp" | "cuda" => Language::C,
            "java" => Language::Java,
            "python" => Language::Python,
            "rust" => Language::Rust,
            _ => return None,
        })
    }

    pub fn from_path(path: &Path) -> Option<Language> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "c" | "cc" | "cpp" | "cxx" | "c++" | "cu" | "m" | "mm" => Language::C,
            "h" | "hh" | "hpp" | "hxx" | "cuh" | "inl" | "ipp" => Language::C,
            "java" => Language::Java,
            "py" | "pyw" => Language::Python,
            "rs" => Language::Rust,
            _ => return None,
        })
    }
}

/// The result of scanning a host file.
#[derive(Debug, Default)]
pub struct Host {
    /// In the order of the file.
    pub kernels: Vec<Kernel>,
    /// The value of the newest `-cl-std` that a string names.
    pub standard: Option<String>,
    /// Where each string is, the kernels among them.
    pub strings: Vec<Range<usize>>,
    /// The names that the file's strings may define for one another.
    names: FxHashSet<String>,
}

/// A string, or several joined ones, with OpenCL C in it.
#[derive(Debug)]
pub struct Kernel {
    /// In the host file: from after the first opening quote to before the last closing one.
    pub range: Range<usize>,
    pub text: Text,
    pub extent: Extent,
    /// Whether the injection grammars colour it, as they do where its first line has a marker.
    pub has_grammar: bool,
}

pub fn scan(source: &str, language: Language) -> Host {
    if !recognise::may_be_in(source) {
        return Host::default();
    }
    let tokens = lexer::tokens(source, language);
    let mut host = Host::default();
    let mut usages = None;
    for string in join::strings(source, &tokens, language) {
        host.strings.push(string.range.clone());
        let text = escapes::decode(source, &string.parts);
        let is_marked = string.is_marked || marker::starts_with_marker(&text);
        if !is_marked && (string.is_docstring || !text.contains("kernel")) {
            names::collect(&text, &mut host);
            continue;
        }
        let usages = usages.get_or_insert_with(|| usage::Usages::new(source, &tokens));
        let usage = usages.of(&string);
        let text = template::fill(&text, usage.format);
        names::collect(&text, &mut host);
        if is_marked || recognise::defines_kernel(&text) {
            let is_fragment =
                text.placeholders().next().is_some() || !recognise::defines_kernel(&text);
            host.kernels.push(Kernel {
                has_grammar: recognise::has_grammar(source, &string, language),
                extent: if is_fragment { Extent::Fragment } else { usage.extent },
                range: string.range,
                text,
            });
        }
    }
    host
}

/// The range of the content, and the decoded text, of the literal that `source` starts with.
pub fn literal(source: &str, language: Language) -> Option<(Range<usize>, String)> {
    let tokens = lexer::tokens(source, language);
    let literal = tokens.first()?.literal()?;
    let text = escapes::decode(source, &[join::Part::Literal(literal)]);
    Some((literal.content.clone(), text.to_string()))
}

/// The text of each string of a host file. An expression between joined literals is a name after a `$`.
pub fn strings(source: &str, language: Language) -> Vec<Text> {
    let tokens = lexer::tokens(source, language);
    let strings = join::strings(source, &tokens, language);
    strings
        .map(
            |it| if it.is_docstring { Text::default() } else { escapes::decode(source, &it.parts) },
        )
        .collect()
}

impl Kernel {
    /// Makes it the whole program that the host joins from the `earlier` strings and this one, unless one of them has a
    /// placeholder or they are out of order.
    pub fn complete(&mut self, earlier: &[&Text]) {
        let mut whole = Text::default();
        for part in earlier.iter().copied().chain([&self.text]) {
            let is_in_order =
                whole.host_range(0..whole.len()).end <= part.host_range(0..part.len()).start;
            if !is_in_order
                || template::fill(part, Default::default()).placeholders().next().is_some()
            {
                return;
            }
            whole.push_from(part, 0..part.len());
        }
        (self.text, self.extent) = (whole, Extent::Whole);
    }
}

impl Host {
    /// The index of the kernel that a cursor is in, and the cursor's offset in its text. `None` in the
    /// host's own code, which includes the placeholders of a template.
    pub fn locate(&self, offset: usize) -> Option<(usize, usize)> {
        let index = self.kernels.partition_point(|it| it.range.end < offset);
        Some((index, self.kernels.get(index)?.text.offset_of(offset)?))
    }
}
