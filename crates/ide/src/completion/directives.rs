//! The words of preprocessor directives, and the names of headers.

use syntax::lexer::RawToken;

use super::{ItemKind, List, ListHeaders, scope};
use crate::Document;

const DIRECTIVES: &[&str] = &[
    "include", "define", "if", "ifdef", "ifndef", "else", "elif", "endif", "undef", "pragma",
    "error", "warning", "line",
];

/// `before` holds the tokens from the `#` up to the word. Returns false where code is wanted.
pub(super) fn complete<'a>(
    document: &'a Document,
    before: &[RawToken],
    list: &mut List<'a>,
    list_headers: ListHeaders<'_>,
) -> bool {
    let words: Vec<&str> = before[1..].iter().map(|it| &document.text()[it.range()]).collect();
    let macros = |list: &mut List<'a>| {
        scope::macros(
            document,
            document.source().position_at(document.file, list.range.start as u32),
            list,
        );
    };
    let keywords: &[&str] = match words[..] {
        [] => DIRECTIVES,
        ["define", _, ..] => return false,
        ["include", name, ..] if name.starts_with(['"', '<']) => {
            headers(document, before[2].range().start, list, list_headers);
            &[]
        }
        ["ifdef" | "ifndef" | "undef" | "include" | "elifdef" | "elifndef"]
        | ["pragma", "unroll", ..] => {
            macros(list);
            &[]
        }
        ["if" | "elif", ..] => {
            list.is_general = true;
            macros(list);
            &["defined"]
        }
        ["pragma"] => &["OPENCL", "unroll", "once", "pack"],
        ["pragma", "OPENCL"] => &["EXTENSION", "FP_CONTRACT"],
        ["pragma", "OPENCL", "FP_CONTRACT"] => &["ON", "OFF", "DEFAULT"],
        ["pragma", "OPENCL", "EXTENSION", _, ":"] => &["enable", "disable"],
        ["pragma", "OPENCL", "EXTENSION"] => {
            extensions(document, list);
            &["all"]
        }
        _ => &[],
    };
    keywords.iter().for_each(|it| list.add_word(it, ItemKind::Keyword, ""));
    true
}

/// The extensions that the device supports come first.
fn extensions(document: &Document, list: &mut List<'_>) {
    let source = document.source();
    let built_in = source.macros().take_while(|(_, it)| it.span.file == syntax::FileId::BUILT_IN);
    let names = built_in.map(|(_, it)| source.names().text(it.name));
    for name in names.filter(|it| it.starts_with("cl_") || it.starts_with("cles_")) {
        list.add_word(name, ItemKind::Extension, "");
    }
    for name in reference::EXTENSIONS {
        list.add_word(name, ItemKind::Extension, "not on this device");
    }
}

fn headers<'a>(
    document: &'a Document,
    quote: usize,
    list: &mut List<'a>,
    list_headers: ListHeaders<'_>,
) {
    let written = &document.text()[quote + 1..list.range.end];
    if written.contains(['"', '>']) {
        return;
    }
    let (folder, typed) = written.split_at(written.rfind(['/', '\\']).map_or(0, |it| it + 1));
    (list.typed, list.range.start) = (typed, list.range.end - typed.len());
    for name in list_headers(folder, document.text()[quote..].starts_with('"')) {
        list.add_word(
            &name,
            if name.ends_with('/') { ItemKind::Folder } else { ItemKind::Header },
            "",
        );
    }
}
