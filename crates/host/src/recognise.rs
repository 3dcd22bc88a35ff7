//! Tells OpenCL C from other strings.

use syntax::{TokenKind, lexer};

use crate::{
    Language,
    join::{Joined, Part},
    lexer::Escapes,
    marker::starts_with_marker,
};

/// A quick look that rules out nearly every file which has nothing to do with OpenCL.
pub(crate) fn may_be_in(source: &str) -> bool {
    let has = |word: &str| memchr::memmem::find(source.as_bytes(), word.as_bytes()).is_some();
    has("kernel") && has("void") || ["//CL", "opencl", "OpenCL", "OPENCL"].into_iter().any(has)
}

/// Whether a file seems to build or launch kernels, by itself or through its project's helpers.
pub fn uses_opencl(source: &str) -> bool {
    const SIGNS: [&str; 20] = [
        "cl_kernel",
        "cl_program",
        "clCreateKernel",
        "clCreateProgram",
        "clSetKernelArg",
        "clBuildProgram",
        "clEnqueueNDRangeKernel",
        "cl::Kernel",
        "cl::Program",
        "cl::make_kernel",
        "namespace cl;",
        "pyopencl",
        "opencl3",
        "ocl::",
        "CLKernel",
        ".cl\"",
        ".cl'",
        ".ocl\"",
        ".opencl\"",
        ".SetArgument(",
    ];
    SIGNS.into_iter().any(|sign| memchr::memmem::find(source.as_bytes(), sign.as_bytes()).is_some())
}

/// Whether some string of the source seems to define a macro, by `-D` or by `#define`.
pub fn has_build_options(source: &str) -> bool {
    let follows = |word: &str, before: &[u8]| {
        let mut found = memchr::memmem::find_iter(source.as_bytes(), word.as_bytes());
        found.any(|at| {
            let start = source[..at].trim_end_matches(' ').trim_end_matches("\\n");
            start.as_bytes().last().is_some_and(|it| before.contains(it))
        })
    };
    follows("-D", b"\"'") || follows("#define", b"\"'") || source.contains(" -D")
}

/// Whether the text reads as code, and has the head and the start of the body of a kernel.
pub(crate) fn defines_kernel(text: &str) -> bool {
    let tokens: Vec<_> = lexer::lex(text).filter(|it| it.kind != TokenKind::Comment).collect();
    let words: Vec<&str> = tokens.iter().map(|it| &text[it.range()]).collect();
    let opening = words.iter().take_while(|it| !matches!(**it, "#" | "(" | "{" | ";" | "="));
    let is_prose = opening.clone().any(|it| matches!(*it, ":" | "." | "!" | "?" | "`" | ">>"));
    let is_metal = words.contains(&"metal_stdlib") || words.windows(2).any(|it| it == ["[", "["]);
    let is_head = |index: usize| {
        let is_code = tokens[index].starts_line()
            || words[index].starts_with("__")
            || words[index - 1].starts_with([';', '}', ')', '$']);
        is_code && is_kernel_head(&words[index + 1..words.len().min(index + 1000)])
    };
    let mut keywords = (0..words.len()).filter(|it| matches!(words[*it], "kernel" | "__kernel"));
    !is_prose && !is_metal && keywords.any(is_head)
}

/// `words` follow the keyword `kernel`.
fn is_kernel_head(words: &[&str]) -> bool {
    let mut words = words.iter().copied();
    let mut depth = 0;
    // Attributes, or macros that stand for them, may come first.
    let is_void = words.by_ref().find(|word| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        let is_attribute = word.starts_with(['_', '$', ')'])
            || !word.contains(char::is_lowercase) && word.contains(char::is_uppercase);
        depth == 0 && !is_attribute
    }) == Some("void");
    let has_name = words
        .next()
        .is_some_and(|name| name.starts_with(|it: char| it.is_alphabetic() || "_$".contains(it)));
    let head: Vec<&str> = words.by_ref().take_while(|it| *it != "{").collect();
    let has_body = words.next().is_some();
    // While a brace is missing, or a semicolon is in the way, an address space still gives it away.
    let has_space = head.iter().any(|it| matches!(*it, "global" | "__global"));
    let is_prototype = head.windows(2).find(|it| it[1] == ";").is_some_and(|it| it[0] == ")")
        && !head.contains(&"}");
    is_void
        && has_name
        && head.first() == Some(&"(")
        && (has_body && !head.contains(&";")
            || has_space && !is_prototype && (has_body || head.contains(&"}")))
}

/// Mirrors the injection grammars in `syntaxes/host-*.tmLanguage.json`. Rust has none, because
/// rust-analyzer's semantic tokens would paint over it.
pub(crate) fn has_grammar(source: &str, string: &Joined<'_>, language: Language) -> bool {
    let [Part::Literal(literal)] = string.parts[..] else { return false };
    let (before, content) = source.split_at(literal.content.start);
    let is_marked_inside = content.starts_with('/') && starts_with_marker(content);
    let ends_with_marker = |text: &str| {
        let (text, marker) = (text.strip_suffix(' ').unwrap_or(text).as_bytes(), b"/* opencl */");
        text[text.len().saturating_sub(marker.len())..].eq_ignore_ascii_case(marker)
    };
    match language {
        Language::C if literal.escapes == Escapes::None => {
            let (code, delimiter) = before.rsplit_once("R\"").unwrap_or_default();
            is_marked_inside || delimiter.eq_ignore_ascii_case("opencl(") || ends_with_marker(code)
        }
        Language::Java => before.strip_suffix("\"\"\"").is_some_and(ends_with_marker),
        Language::Python => {
            let is_triple = before.ends_with("\"\"\"") || before.ends_with("'''");
            is_triple && is_marked_inside && !literal.interpolates
        }
        Language::C | Language::Rust => false,
    }
}
