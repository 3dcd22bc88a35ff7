//! Which strings are kernels, and what their text is.

use host::{Colour, Language, Language::*};

/// `KERNEL` in a source stands for this.
const KERNEL: &str = "kernel void f(global int *p) { *p = 1; }";

#[track_caller]
fn check(language: Language, source: &str, expected: &[&str]) {
    for newline in ["\n", "\r\n"] {
        let source = source.replace("KERNEL", KERNEL).replace('\n', newline);
        let host = host::scan(&source, language);
        let found: Vec<String> = host.kernels.iter().map(|it| it.text.replace('\r', "")).collect();
        let expected: Vec<String> =
            expected.iter().map(|it| it.replace("KERNEL", KERNEL)).collect();
        assert_eq!(found, expected, "{source}");
    }
}

#[test]
fn cpp_raw_strings() {
    check(
        C,
        "auto a = R\"(KERNEL)\", b = u8R\"x(\n// )\"\nKERNEL)x\";",
        &["KERNEL", "\n// )\"\nKERNEL"],
    );
    check(C, "R\"(#define A \\n\n)\" /* split */ R\"(KERNEL)\"", &["#define A \\n\nKERNEL"]);
    check(C, "char q = '\"'; int n = 1'000; auto s = R\"(KERNEL)\";", &["KERNEL"]);
    check(C, "#error don't \"\n#include \"a.h\"\nR\"(KERNEL)\"", &["KERNEL"]);
}

#[test]
fn adjacent_c_literals() {
    check(
        C,
        "s = \"kernel void f\" \"() {\\n\" // why\n  \"\\tprintf(\\\"\\x41\\101\\\\n\\\");}\";",
        &["kernel void f() {\n\tprintf(\"AA\\n\");}"],
    );
    check(
        C,
        "#define SOURCE \"kernel void f() {\" \\\n  \"}\"\n#define OTHER \"x\"",
        &["kernel void f() {}"],
    );
    check(C, "s = \"kernel void f() \\\n{}\";", &["kernel void f() {}"]);
    check(
        C,
        "s = \"kernel void f(\" TYPE \" x) { g(\" STR(N) \"); }\";",
        &["kernel void f($TYPE x) { g($STR); }"],
    );
    check(
        C,
        "o << \"kernel void f(\" << t.name() << \" x) {\" << std::endl << \"}\";",
        &["kernel void f($t x) {\n}"],
    );
}

#[test]
fn lists_of_lines_and_lists_of_kernels() {
    check(
        C,
        "char *s[] = { \"kernel void f()\", \"{\", \"}\", \"KERNEL\" };",
        &["kernel void f()\n{\n}", "KERNEL"],
    );
    check(C, "build(\"KERNEL\", \"-DN=1\");", &["KERNEL"]);
}

#[test]
fn stringified_arguments() {
    check(C, "s = STRINGIFY(\n// it's ) here\nKERNEL);", &["\n// it's ) here\nKERNEL"]);
    check(
        C,
        "#define CODE(...) #__VA_ARGS__ // why\ns = CODE (KERNEL); OTHER(KERNEL);",
        &["KERNEL"],
    );
    check(C, "s = STRINGIFY(\\n#define A 1\n+ 2\\nKERNEL);", &["\n#define A 1 + 2\nKERNEL "]);
    check(
        C,
        "STRINGIFY(kernel void f() { g(; }); s = \"KERNEL\";",
        &["kernel void f() { g(; }", "KERNEL"],
    );
}

#[test]
fn python_strings() {
    check(
        Python,
        "a = \"\"\"\\\nKERNEL\\n\"\"\"\nb = r'''KERNEL // \\n \"\"\" '''",
        &["KERNEL\n", "KERNEL // \\n \"\"\" "],
    );
    check(Python, "a = ('kernel void f()' # it's\n  ' {}')\n'x'", &["kernel void f() {}"]);
    check(
        Python,
        "a = f\"\"\"kernel void f({t['a']} x) {{ x = {n:{w}}; }}\"\"\"",
        &["kernel void f($t x) { x = $n; }"],
    );
    check(
        Python,
        "a = '''kernel void f(''' + str(t) + ''' x) {}'''",
        &["kernel void f($str x) {}"],
    );
    check(Python, "a = '''#define A \\\\\n1 \\q\nKERNEL'''", &["#define A \\\n1 \\q\nKERNEL"]);
}

#[test]
fn rust_strings() {
    check(Rust, "fn f<'a>(c: &'a str) { '\"'; r##\"KERNEL // \"#\"##; }", &["KERNEL // \"#"]);
    check(
        Rust,
        "/* /* */ \"KERNEL\" */ let s = c\"kernel void \\\n   f() {\n\\u{7d}\";",
        &["kernel void f() {\n}"],
    );
    check(Rust, "concat!(\"kernel \", \"void f() {}\")", &["kernel void f() {}"]);
    check(
        Rust,
        "format!(r\"kernel void f({t} x) {{ x = 1; }}\")",
        &["kernel void f($t x) { x = 1; }"],
    );
}

#[test]
fn java_strings() {
    check(
        Java,
        "String s = \"\"\"\n  KERNEL\\s// \\\"\"\"\n  \"\"\";",
        &["\n  KERNEL // \"\"\"\n  "],
    );
    check(
        Java,
        "char c = '\"'; s = \"kernel void f() {\\n\" +\n \"int a[\" + (n + 1) + \"];\" + \"}\";",
        &["kernel void f() {\nint a[$n];}"],
    );
}

#[test]
fn markers() {
    check(
        Python,
        "a = '''//CL//\nint x;'''; b = '/* OpenCL */ x'; c = 'x //CL//'",
        &["//CL//\nint x;", "/* OpenCL */ x"],
    );
    check(Python, "a = '''//CL:mako//\n'''", &["//CL:mako//\n"]);
    check(
        C,
        "a = /* opencl */ \"int x;\"; b = \"int y;\"; c = R\"opencl(z)opencl\";",
        &["int x;", "z"],
    );
    check(Java, "//CL//\nString a = \"int x;\", b = \"y\";", &["int x;"]);
    check(Rust, "/* opencl */ f(); let a = \"int x;\"; /* opencl is fast */ \"y\"", &[]);
}

#[test]
fn other_strings_are_left_alone() {
    for language in [C, Java, Python, Rust] {
        for text in [
            "kernel",
            "the kernel void f(x) { y } failed",
            "Example: __kernel void f() {}",
            "kernel void f(global int *p);",
            "SELECT kernel, void FROM t",
            "__global__ void kernel(float *p) {}",
            "kernel void f(device float *p [[buffer(0)]]) {}",
            "clCreateKernel: kernel void returned (null) {0}",
        ] {
            check(language, &format!("s = \"{text}\";"), &[]);
        }
    }
    check(C, "KERNEL // \"KERNEL\"\n/* R\"(KERNEL)\" */", &[]);
    check(Python, "# 'KERNEL'\ndef f():\n    '''\n    KERNEL\n    '''\n", &[]);
}

#[test]
fn a_cursor_is_in_a_kernel_only_where_its_text_is() {
    let source = "é = f'kernel void f() {{\\n {hole} = 1; }}' 'int x;'";
    let host = host::scan(source, Python);
    let rest =
        |at: &str| host.locate(source.find(at).unwrap()).map(|(_, it)| &host.kernels[0].text[it..]);
    assert_eq!(rest("= 1"), Some("= 1; }int x;"));
    assert_eq!(rest("x;"), Some("x;"));
    assert_eq!([rest("= f"), rest("ole"), rest("'int")], [None; 3]);
}

#[test]
fn colours_leave_out_quotes_escapes_and_holes() {
    let source = "\"kernel void f() {\\n\" /**/ \"if (M_PI * \" X \" + 2) g(\\\"s\\\"); // c\\n}\"";
    let found = host::colours(&host::scan(source, C).kernels[0]);
    let of = |colour| -> Vec<&str> {
        found.iter().filter(|it| it.1 == colour).map(|it| &source[it.0.clone()]).collect()
    };
    assert_eq!(of(Colour::Keyword), ["kernel void"]);
    assert_eq!(of(Colour::Constant), ["M_PI"]);
    assert_eq!(of(Colour::Function), ["f", "g"]);
    assert_eq!(of(Colour::Plain), ["() {", "(", "*", "+", ")", "(", ");", "}"]);
    assert_eq!(
        [of(Colour::Control), of(Colour::Number), of(Colour::Comment)],
        [["if"], ["2"], ["// c"]]
    );
}

#[test]
fn a_wrapped_file_keeps_its_offsets() {
    let wrapped = "// é\nR\"(\nint a;\n)\" // next\nR\"x(int b;)x\",";
    assert_eq!(host::unwrap(wrapped).unwrap(), "// é\n   \nint a;\n   // next\n    int b;    ");
    assert_eq!(host::unwrap("constant char *s = R\"(a)\";"), None);
}

#[test]
fn a_grammar_is_counted_on_only_where_one_matches() {
    for (language, source, has_grammar) in [
        (C, "s = R\"x(//CL//\n)x\"", true),
        (C, "s = /* OpenCL */ R\"(x)\"", true),
        (C, "s = /* opencl */\nR\"(x)\"", false),
        (C, "s = R\"(\n//CL//\n)\"", false),
        (Java, "s = /* opencl */ \"\"\"\nx\"\"\"", true),
        (Python, "s = r'''//CL//\n'''", true),
        (Python, "s = f'''//CL//\n'''", false),
        (Rust, "s = r\"//CL//\n\"", false),
    ] {
        assert_eq!(host::scan(source, language).kernels[0].has_grammar, has_grammar, "{source}");
    }
}
