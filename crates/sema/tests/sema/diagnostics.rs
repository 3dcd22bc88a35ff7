//! Where problems are shown, how often, and what their fixes do.

use sema::{Analyzer, Define, FileId, Language};

use crate::fixture::{Fixture, excerpt};

fn marked(fixture: &Fixture) -> Vec<String> {
    let analysis = fixture.analyze();
    analysis.diagnostics().iter().map(|diagnostic| excerpt(&analysis, diagnostic.span)).collect()
}

#[track_caller]
fn check(files: &str, expected: &[&str]) {
    assert_eq!(marked(&Fixture::new(files)), expected);
}

/// The only diagnostic's fix gives `after`, which has no diagnostics.
#[track_caller]
fn check_fix(before: &str, after: &str) {
    let analysis = Fixture::new(before).analyze();
    let [diagnostic] = analysis.diagnostics() else { panic!("{:#?}", analysis.diagnostics()) };
    let mut text = before.to_owned();
    diagnostic.fixes[0]
        .edits
        .iter()
        .rev()
        .for_each(|edit| text.replace_range(edit.span.range(), &edit.text));
    assert_eq!(text, after);
    check(after, &[]);
}

#[test]
fn fixes_mend_the_text() {
    let in_function = |before: &str, after: &str| {
        let wrap = |body| format!("void f(float4 color, int4 i, global float2 *p) {{\n{body}\n}}");
        check_fix(&wrap(before), &wrap(after));
    };
    in_function("color = colour;", "color = color;");
    in_function("color = 1\nreturn;", "color = 1;\nreturn;");
    in_function("int a = 1,\nconst int b = a;", "int a = 1;\nconst int b = a;");
    in_function("color = sin(color;", "color = sin(color);");
    in_function("color = sin(color));", "color = sin(color);");
    in_function("color = i + 1;", "color = convert_float4(i + 1);");
    in_function("color = color * 0.5;", "color = color * 0.5f;");
    in_function("color = 2f;", "color = 2.0f;");
    in_function("color = float4(1, 2, 3, 4);", "color = (float4)(1, 2, 3, 4);");
    in_function("p.x = 1;", "p->x = 1;");
    check_fix("kernel void k(const float *p) {}", "kernel void k(global const float *p) {}");
    check_fix("const float weights[] = { 1 };", "constant const float weights[] = { 1 };");
    check_fix(
        "\r\nvoid f(half h) {}",
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\r\n\r\nvoid f(half h) {}",
    );
}

#[test]
fn one_missing_definition_gives_one_problem() {
    check(
        "kernel void k(global REAL *x) {\nREAL y = x[0].z + (REAL)1;\nx[1] = sqrt(y) * (REAL)(2); }",
        &["kernel void k(global «REAL» *x) {"],
    );
    check("kernel void k(void) {\nlocal int t[N];\nt[N - 1] = 1; }", &["local int t[«N»];"]);
    check("KERNEL void k(global int *x) {\nlocal int t; }", &["«KERNEL» void k(global int *x) {"]);
    check(
        "kernel void k(GLOBAL int *x) {\nglobal int *y = x; }",
        &["kernel void k(«GLOBAL» int *x) {"],
    );
    check("DECLARE(a, 1)\nDECLARE(b, 2);\nvoid f(void) {}", &["«DECLARE»(a, 1)"]);
}

#[test]
fn a_missing_header_explains_the_unknown_names_after_it() {
    check(
        "#include \"gone.h\"\nkernel void k(Params p) { EACH(i) { use(p.n); } }",
        &["#include «\"gone.h\"»"],
    );
}

#[test]
fn a_problem_in_a_macro_shows_at_its_use() {
    check(
        "#define GET(i) buf[i]\nint f(void) { return GET(1); }",
        &["int f(void) { return «GET(1)»; }"],
    );
    check(
        "#define ID(x) x\nint f(void) { return ID(1 + nope); }",
        &["int f(void) { return ID(1 + «nope»); }"],
    );
}

#[test]
fn vendor_built_ins_are_never_errors() {
    check(
        "int f(int x) { intel_block_t b; return intel_shuffle(x) + amd_bfe(x).y + arm_dot(x) + __builtin_clz(x); }",
        &[],
    );
}

#[test]
fn the_device_and_the_options_decide_what_exists() {
    let text = "#ifdef __OPENCL_VERSION__\nfloat4 f(float4 v) { return v * 0.5; }\ndouble g(void);\n#endif";
    let mut fixture = Fixture::new(text);
    assert_eq!(marked(&fixture), ["float4 f(float4 v) { return v «*» 0.5; }"]);
    fixture.options.target.extensions.clear();
    fixture.options.target.features.clear();
    assert_eq!(marked(&fixture), ["«double» g(void);"]);
    fixture.options.defines.push(Define::Unset("__OPENCL_VERSION__".to_owned()));
    assert_eq!(marked(&fixture), [""; 0]);

    let mut fixture = Fixture::new("int f(int x) { return work_group_reduce_add(x); }");
    fixture.options.language = Some(Language::C(300));
    assert_eq!(marked(&fixture), [""; 0]);
    fixture.options.target.features.clear();
    assert!(
        fixture.analyze().diagnostics()[0]
            .message
            .contains("__opencl_c_work_group_collective_functions")
    );
}

#[test]
fn preludes_and_defines_come_first() {
    let mut fixture = Fixture::new(
        "//- /lib/pre.cl\ntypedef REAL real;\n//- /main.cl\nconstant real taps[] = TAPS;",
    );
    fixture.options.preludes.push("/lib/pre.cl".into());
    fixture.options.defines = ["REAL=float", "TAPS={1,2}"].map(Define::from_option).into();
    assert_eq!(marked(&fixture), [""; 0]);
    fixture.options.defines.remove(0);
    let analysis = fixture.analyze();
    assert_eq!(marked(&fixture), ["typedef «REAL» real;"]);
    assert_eq!(analysis.place_in_main(analysis.diagnostics()[0].span).file, FileId::MAIN);
}

#[test]
fn a_header_that_changes_or_appears_is_noticed() {
    let (mut fixture, analyzer) =
        (Fixture::new("#include \"p.h\"\nconstant int x = B;"), Analyzer::default());
    fixture.options.include_folders.push("/far".into());
    let mut count_after = |path: &str, text: &str| {
        fixture.loader.insert(path, text);
        analyzer.analyze(&fixture.request()).diagnostics().len()
    };
    assert_eq!(count_after("/other.h", ""), 1);
    assert_eq!(count_after("/far/p.h", "#define B 1"), 0);
    assert_eq!(count_after("/p.h", "#define A 1"), 1);
    assert_eq!(count_after("/p.h", "#define B 2"), 0);
}
