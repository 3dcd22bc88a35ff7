use project::Files;

use super::*;

/// Flattens the first file. The files are unsaved buffers in a folder that does not exist.
fn flat(sources: &[(&str, &str)]) -> FlatSource {
    let root = std::env::temp_dir().join("no such folder");
    let mut files = Files::default();
    for (name, text) in sources {
        files.set_buffer(Arc::new(SourceFile::new(root.join(name), text)));
    }
    let kernel = files.read(&root.join(sources[0].0)).unwrap();
    flatten(
        base::Trust::Trusted.permit().unwrap(),
        &kernel,
        &BuildOptions::default(),
        &ComputedIncludes::default(),
        &files.reader(),
    )
}

#[track_caller]
fn check_copies(sources: &[(&str, &str)], expected: usize) {
    let flat = flat(sources);
    assert_eq!(flat.text().matches("MARK").count(), expected, "{}", flat.text());
}

const GUARDED: (&str, &str) = ("g.h", "// note\n#ifndef G\n#define G\nMARK\n#endif // G\n");

#[test]
fn only_real_includes_are_followed() {
    let kernel = "/*\n#include \"h\"\n*/\n// \\\n#include \"h\"\nchar *s = \"/*\";\n/* a */ # \\\n include /* b */ \"h\"";
    check_copies(&[("k.cl", kernel), ("h", "MARK")], 1);
}

#[test]
fn a_guarded_header_is_written_once_for_each_branch_that_may_need_it() {
    let twice = "#include \"g.h\"\n#if A\n#include \"g.h\"\n#endif";
    check_copies(&[("k.cl", twice), GUARDED], 1);
    let apart = "#if A\n#include \"g.h\"\n#else\n#include \"g.h\"\n#endif\n#include \"g.h\"";
    check_copies(&[("k.cl", apart), GUARDED], 3);
}

#[test]
fn a_guard_that_is_undefined_or_partial_is_not_trusted() {
    check_copies(&[("k.cl", "#include \"g.h\"\n#undef G\n#include \"g.h\""), GUARDED], 2);
    let twice = ("k.cl", "#include \"g.h\"\n#include \"g.h\"");
    check_copies(&[twice, ("g.h", "#ifndef G\n#define G\n#endif\nMARK")], 2);
    check_copies(&[twice, ("g.h", "#ifndef G\n#define G\n#else\nMARK\n#endif")], 2);
}

#[test]
fn headers_that_all_include_each_other_stay_small() {
    let includes: String = (0..30).map(|it| format!("#include \"{it}.h\"\n")).collect();
    let headers: Vec<_> =
        (0..30).map(|it| (format!("{it}.h"), format!("#pragma once\n{includes}MARK"))).collect();
    let mut sources = vec![("k.cl", includes.as_str())];
    sources.extend(headers.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    check_copies(&sources, 30);
}

#[test]
fn every_word_maps_back_to_itself() {
    let flat = flat(&[
        ("k.cl", "\u{feff}alpha\r\n#line 500\r\n#include \"sub/a.h\"\r\n\t/* é */ omega"),
        ("sub/a.h", "#pragma once\nbeta\n#include \"b.h\"\ndelta \\"),
        ("sub/b.h", "gamma"),
    ]);
    for (word, file) in [("alpha", "k.cl"), ("gamma", "b.h"), ("delta", "a.h"), ("omega", "k.cl")] {
        let (line, text) = flat.text().lines().enumerate().find(|it| it.1.contains(word)).unwrap();
        let origin =
            flat.locator().origin(line as u32 + 1, Some(text.find(word).unwrap() as u32 + 1));
        assert_eq!((origin.place.text(), &*origin.place.file.name()), (word, file));
        let included_at = origin.included_at.as_ref().map(FileRange::text);
        assert_eq!(included_at, (file != "k.cl").then_some("\"sub/a.h\""));
    }
}

proptest::proptest! {
    #[test]
    fn any_text_flattens_and_any_place_maps_back(
        texts in proptest::array::uniform2(
            "(#include \"h\"|#include X|#if|#else|#endif|#pragma once|#ifndef G|#define G|#line|\
             __has_include\\(\"h\"\\)|/\\*|\\*/|//|\u{feff}|[\n\n\r\\\\\"'é x\0]){0,14}",
        ),
        line in 0u32..30,
        column in proptest::option::of(0u32..30),
    ) {
        let flat = flat(&[("k.cl", &texts[0]), ("h", &texts[1])]);
        let place = flat.place(line, column);
        proptest::prop_assert!(place.file.text().get(place.range).is_some());
    }
}
