use std::path::Path;

use super::*;
use crate::MemoryLoader;

fn run_with(text: &str, headers: &[(&str, &str)], forced: Option<usize>) -> Preprocessed {
    let mut loader = MemoryLoader::default();
    headers.iter().for_each(|&(path, text)| loader.insert(path, text));
    let path = Path::new("/src/main.cl");
    let forced_branch = forced.map(|offset| (path, offset as u32));
    let config = Config {
        loader: &loader,
        include_folders: &["/inc".into()],
        has_version_2_keywords: true,
        forced_branch,
    };
    let input = Input {
        path,
        text: text.into(),
        built_in: "".into(),
        options: "".into(),
        names: Names::default(),
    };
    preprocess(input, &config, None)
}

pub(crate) fn run(text: &str) -> Preprocessed {
    run_with(text, &[], None)
}

fn texts(source: &Preprocessed) -> Vec<&str> {
    source.tokens_from(TokenId::new(0)).map(|(_, token)| source.text(token)).collect()
}

#[track_caller]
fn assert_tokens(source: &Preprocessed, expected: &str) {
    assert_eq!(source.diagnostics(), []);
    assert_eq!(
        texts(source),
        lexer::lex(expected).map(|token| &expected[token.range()]).collect::<Vec<_>>()
    );
}

#[track_caller]
fn check(text: &str, expected: &str) {
    assert_tokens(&run(text), expected);
}

#[track_caller]
fn check_error(text: &str, marked: &str, says: &str) {
    let source = run(text);
    let [error] = source.diagnostics() else { panic!("{:#?}", source.diagnostics()) };
    assert_eq!(&text[error.span.range()], marked);
    assert!(error.message.contains(says), "{}", error.message);
}

#[test]
fn a_macro_does_not_expand_inside_itself() {
    check("#define A A B\n#define B A\nA", "A A");
    check("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g");
    check("#define ID(x) x\n#define R ID(R\nR)", "R");
    check("#define F(x) x\nF(F)(1) F\n(2) F", "F(1) 2 F");
}

#[test]
fn pastes_and_stringifies() {
    check("#define C(a,b,c) a##b##c\nC(1,,3) C(,,) C(,x,) C(+,=,) C(a b,c,d e)", "13 x += a bcd e");
    check(
        "#define S(x) #x\n#define X(x) S(x)\n#define D .\nX(D/a.h) S( a  \"\\n\"\n b )",
        r#""./a.h" "a \"\\n\" b""#,
    );
    check("#define S(x) #x\n#define E(x) S(a x+)\nE()", "\"a +\"");
    check("#define N 1\n#define C(a) a##N N\nC(N)", "NN 1");
}

#[test]
fn variadic_macros() {
    check("#define P(f, ...) p(f, ##__VA_ARGS__)\nP(a) P(a, b, c)", "p(a) p(a, b, c)");
    check("#define P(f, rest...) f __VA_OPT__((rest))\nP(a) P(a, b)", "a a(b)");
}

#[test]
fn conditions() {
    check(
        "#if -1 < 0u || (0 && 1 / 0)\na\n#elif defined A || !defined(B) && 'a' == 97\nb\n#else\nc\n#endif",
        "b",
    );
    check("#if 0\n#if junk don't\n#else\n#endif\n#include <absent>\n#else\nx\n#endif", "x");
    check("#define F(x) x\nF(a\n#ifdef F\nb\n#endif\n)", "a b");
}

#[test]
fn computed_macros() {
    check(
        "\n__LINE__\n#line 50 \"t\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__ _Pragma(\"unroll\")",
        "2 50 \"t\" 0 1",
    );
}

#[test]
fn keeps_pragmas() {
    let source = run("#define N 4\n#pragma unroll N\n#pragma once\n_Pragma(\"pack(push, 1)\")");
    let pragmas: Vec<_> = source.pragmas().map(|pragma| (&*pragma.text, pragma.kind)).collect();
    assert_eq!(
        pragmas,
        [
            ("unroll 4", PragmaKind::Other),
            ("pack(push, 1)", PragmaKind::PackPush { label: None, bytes: Some(1) })
        ]
    );
}

#[test]
fn finds_headers() {
    let headers = [
        ("/src/a.h", "#pragma once\na"),
        ("/inc/a.h", "other"),
        ("/inc/b.h", "#include \"../src/a.h\"\nb"),
    ];
    let text =
        "#include \"a.h\"\n#define H <b.h>\n#include H\n#if __has_include(\"c.h\")\nc\n#endif";
    let source = run_with(text, &headers, None);
    assert_tokens(&source, "a b");
    assert!(source.failed_lookups().iter().any(|path| **path == *Path::new("/inc/c.h")));
}

#[test]
fn reports_mistakes() {
    check_error("#ifdef A\n", "#ifdef", "never closed");
    check_error("#endif", "#endif", "no `#if`");
    check_error("#define F(a, b) a\nF(1)", "F(1)", "takes 2 arguments, not 1");
    check_error("#define F(a) a\nF(1;\nint x;", "F", "never closed");
    check_error("#include \"gone.h\"\n", "\"gone.h\"", "not found");
    check_error("#if 1 +\n#endif", "+", "Expected a value");
    check_error("#error Don't\n", "#error Don't", "Don't");
    check_error("a /* b", "/*", "never closed");
}

#[test]
fn inactive_branches_are_known_and_can_be_forced() {
    let text = "#if 1\r\na\r\n#elif 0\r\nb\r\n  #endif\r\n";
    let ranges = run(text).inactive_ranges(FileId::MAIN);
    assert_eq!(ranges.iter().map(|span| &text[span.range()]).collect::<Vec<_>>(), ["b\r\n"]);
    assert_tokens(&run_with(text, &[], text.find('b')), "b");
}

#[test]
fn maps_tokens_back_through_macros() {
    let text = "#define AT(i) items[i]\nAT(k)";
    let source = run(text);
    let (items, k) = (TokenId::new(0), TokenId::new(2));
    assert_eq!(source.spelling(items).start as usize, text.find("items").unwrap());
    assert_eq!((&text[source.display(items).range()], source.editable(items)), ("AT(k)", None));
    assert_eq!(&text[source.editable(k).unwrap().range()], "k");
    let (call, _) = source.expansions_in(FileId::MAIN).next().unwrap();
    assert_eq!(source.render(source.expansion_result(call).unwrap()), "items[k]");
}
