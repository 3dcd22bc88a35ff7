//! Hostile and huge inputs. Each runs on a test thread's stack of 2 MB.

use sema::{Analyzer, Code};

use crate::fixture::Fixture;

#[track_caller]
fn check_limit(files: &str, says: &str) {
    let diagnostics = Fixture::new(files).analyze().all_diagnostics();
    let [limit] = &diagnostics[..] else {
        panic!("{:#?}", &diagnostics[..diagnostics.len().min(3)])
    };
    assert!(limit.code == Code::Limit && limit.message.contains(says), "{limit:#?}");
}

#[track_caller]
fn check_clean(text: &str) {
    assert_eq!(Fixture::new(text).analyze().all_diagnostics().first(), None);
}

fn numbered(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

fn in_function(body: &str) -> String {
    format!(
        "struct S {{ global struct S *next; }}; int g(int); void f(int x, global struct S *s) {{ {body} }}"
    )
}

#[test]
fn macros_that_explode() {
    let doubling = |seed: &str| {
        format!("#define A0 {seed}\n{}A60", numbered(60, |n, p| format!("#define A{n} A{p} A{p}")))
    };
    check_limit(&doubling(";"), "over");
    check_limit(&doubling(""), "over");
    let nest = |name: &str, depth: usize| {
        format!("{}x{}", format!("{name}(").repeat(depth), ")".repeat(depth))
    };
    check_limit(&format!("#define D(x) x x\n{}", nest("D", 60)), "over");
    check_limit(&format!("#define C(x) x##x\n#define D(x) C(x)\n{}", nest("D", 60)), "steps");
    check_limit(&format!("#define S(x) #x\n#define D(x) S(x x)\n{}", nest("D", 60)), "steps");
    check_limit(&format!("#define I(x) x\n{}", nest("I", 5000)), "nested");
}

#[test]
fn includes_that_explode() {
    check_limit("#include \"main.cl\"\n", "include guard");
    let headers =
        numbered(40, |n, p| format!("//- /{n}.h\n#include \"{p}.h\"\n#include \"{p}.h\""));
    check_limit(
        &format!("//- /0.h\n\n{headers}//- /main.cl\n#include \"40.h\"\n"),
        "files are included",
    );
    let big = format!("/*{}*/", " ".repeat(4 << 20));
    check_limit(
        &format!("//- /big.h\n{big}\n//- /main.cl\n{}", "#include \"big.h\"\n".repeat(30)),
        "add up",
    );
}

#[test]
fn a_file_that_is_too_large() {
    check_limit(&" ".repeat(17 << 20), "16 MB");
}

#[test]
fn nesting_and_chains_beyond_the_limits() {
    check_limit(&in_function(&format!("x = {}1{};", "(".repeat(300), ")".repeat(300))), "nested");
    check_limit(&in_function(&format!("{}{}", "{".repeat(300), "}".repeat(300))), "nested");
    check_limit(&in_function(&format!("x = x{};", " + x".repeat(5000))), "chains");
    check_limit(&in_function(&format!("{};", "if (x) ; else ".repeat(5000))), "branches");
    check_limit(&format!("int {}p;", "*".repeat(300)), "nested");
}

#[test]
fn nesting_and_chains_within_the_limits() {
    for (open, close) in [
        ("(", ")"),
        ("g(", ")"),
        ("-(int)", ""),
        ("x ? 1 : ", ""),
        ("({ ", "; })"),
        ("(int){", "}"),
    ] {
        check_clean(&in_function(&format!("x = {}1{};", open.repeat(120), close.repeat(120))));
    }
    check_clean(&in_function(&format!("{};", "for (;;) ".repeat(250))));
    check_clean(&in_function(&format!("x = x{};", " + x".repeat(4000))));
    check_clean(&in_function(&format!("s{} = s;", "->next".repeat(4000))));
    check_clean(&in_function(&format!("{};", "if (x) ; else ".repeat(4000))));
    check_clean(&in_function(&format!(
        "switch (x) {{ {}; }}",
        numbered(20_000, |n, _| format!("case {n}:"))
    )));
    check_clean(&format!(
        "#define A0 1\n{}constant int x = A20000;",
        numbered(20_000, |n, p| format!("#define A{n} A{p}"))
    ));
    check_clean(&format!("{}{}", "#if 1\n".repeat(20_000), "#endif\n".repeat(20_000)));
}

#[test]
fn types_that_typedefs_make_very_deep() {
    for step in
        ["typedef T{p} *T{n};", "typedef T{p} T{n}[1];", "typedef struct { T{p} a, b; } T{n};"]
    {
        let chain = numbered(20_000, |n, p| {
            step.replace("{n}", &n.to_string()).replace("{p}", &p.to_string())
        });
        check_clean(&format!(
            "typedef int T0;\n{chain}void f(void) {{ T20000 x = {{ 0 }}; sizeof(x); }}"
        ));
    }
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let text = in_function(&numbered(20_000, |n, _| format!("absent{n} = s->absent; x = s; @")));
    let diagnostics = Fixture::new(&text).analyze().all_diagnostics();
    let codes: Vec<Code> =
        diagnostics[syntax::limits::DIAGNOSTICS..].iter().map(|it| it.code).collect();
    assert_eq!(codes, [Code::TooManyErrors]);
}

#[test]
fn edits_leave_nothing_behind() {
    let (mut fixture, analyzer) =
        (Fixture::new("//- /a.h\nint g(void);\n//- /main.cl\n"), Analyzer::default());
    let mut sizes = (1000..2000).map(|edit| {
        fixture.text = format!(
            "#include \"a.h\"\n#define M{edit}\nvoid f(void) {{ int name{edit}[{edit}]; }}"
        );
        let analysis = analyzer.analyze(&fixture.request());
        (
            analysis.source().names().count(),
            analysis.source().macros().count(),
            analysis.model().symbols().count(),
        )
    });
    assert_eq!(sizes.next(), sizes.last());
}
