//! Which problems are shown. In a case, `«text»` is what must be underlined, and nothing else may be.

use host::{Certainty, Language, Language::*, Reach};

#[track_caller]
fn check_with(prelude: Option<&str>, language: Language, fixture: &str) {
    let source = fixture.replace(['«', '»'], "");
    let host = host::scan(&source, language);
    assert!(!host.kernels.is_empty(), "no kernel in {fixture}");
    let problems: Vec<_> =
        host.kernels.iter().flat_map(|it| crate::problems(&host, it, prelude)).collect();
    let mut marked = source.clone();
    for (range, _) in problems.iter().rev() {
        marked.replace_range(range.clone(), &format!("«{}»", &source[range.clone()]));
    }
    assert_eq!(marked, fixture, "{problems:#?}");
}

#[track_caller]
fn check(language: Language, fixture: &str) {
    check_with(None, language, fixture);
}

/// The body of a kernel in a Python string.
#[track_caller]
fn check_body(body: &str) {
    check(Python, &format!("s = '''kernel void f(global float *p, int i) {{\n{body}\n}}'''"));
}

#[test]
fn a_plain_mistake_shows_in_every_kind_of_string() {
    for body in ["*p = «oops»;", "*p = «1» return;", "float4 v; *p = v.«q»;"] {
        for (language, open, close) in [
            (C, "/* é😀 */ auto s = R\"CLC(", ")CLC\";"),
            (C, "auto s = STRINGIFY(", ");"),
            (C, "char *s = \"\\t\\x20\\n\" \"", "\\n\";"),
            (Python, "s = \"\"\"\\n", "\"\"\""),
            (Python, "s = r'''", "'''"),
            (Rust, "const S: &str = r#\"", "\"#;"),
            (Java, "String s = \"\"\"\n", "\"\"\";"),
            (Java, "String s = \"\\u0020\\n\" + \"", "\";"),
        ] {
            check(language, &format!("{open}kernel void f(global int *p) {{ {body} }}{close}"));
        }
    }
}

#[test]
fn places_are_right_across_escapes_and_literals() {
    check(C, r#"s = "kernel void f() { printf(\"%d\\n\", '\\t'); «oo" "ps»++; }";"#);
    check(
        Python,
        "s = f'''kernel void f(global {t} *p) {{ if (p) {{ float2 v; v.«z» = 1; }} }}'''",
    );
}

#[test]
fn names_from_elsewhere_are_no_mistakes() {
    check_body("p[i] = SCALE * Width + _n;");
    check_body("real x = helper(p); p[i] = x * other;");
    check_body("AT(p, i) = log1m(p[0]) + digamma(p[1]);");
    check_body("p(i, 0) = p(0, i) + rows;");
    check_body("FOR_EACH(j, 4) { p[j] = 0; }");
    check_body("LOCAL_PTR float *q = (GLOBAL REAL *)p; UNROLL for (;;) {}");
    check_body("#include \"missing.h\"\np[i] = other;");
    check_body("#if A\nint n;\n#elif B\nlong n;\n#else\n#error choose\n#endif\np[n] = 0;");
    check_body("p[i] = work_group_reduce_add(1.0f);");
    let kernel = "s = 'kernel void f(global int *p) { *p = width; }'";
    for other in [
        "o = '-D width=3'",
        "o = f'-Dwidth={w}'",
        "h = 'constant int width = 1;'",
        "t = u('width')",
        "t = h + s",
    ] {
        check(Python, &format!("{kernel}\n{other}"));
    }
}

#[test]
fn the_hosts_names_and_another_kernels_locals_excuse_nothing() {
    check(
        Python,
        "n = 1\na = 'kernel void f(int n) {}'\nb = 'kernel void g(global int *p) { *p = «n»; }'\nprint('n is big')",
    );
}

#[test]
fn mistakes_show_beside_names_from_elsewhere() {
    check_body("p[i] = SCALE * «oops»;");
    check_body("float total, values; p[i] = helper(value) + «totla»;");
    check_body("p[i] = helper(1); float2 v; v.«z» = 0;");
    check_body("p[i] = SCALE * «2»\nreturn;");
    check_body("p[«get_globl_id»(0)] = helper(1); «flaot» x;");
}

#[test]
fn a_string_that_goes_straight_to_the_driver_has_no_helpers() {
    let kernel = "kernel void f(global int *p) { *p = «helper»(N); }";
    check(Python, &format!("cl.Program(ctx, '''{kernel}''').build()"));
    check(Python, &format!("src = '''{kernel}'''\ncl.Program(ctx, src)"));
    check(C, &format!("const char *s = \"{kernel}\"; clCreateProgramWithSource(c, 1, &s, 0, 0);"));
    let kernel = kernel.replace(['«', '»'], "");
    check(Python, &format!("src = '''{kernel}'''\nsrc = head + src\ncl.Program(ctx, src)"));
}

#[test]
fn holes_are_no_mistakes_and_hide_none_elsewhere() {
    for placeholder in
        ["%s", "%(name)s", "{name}", "${name}", "$name", "{{ name }}", "@NAME@", "%1$s"]
    {
        for body in [
            "# x = #; p[#] = x;",
            "float# v = (float#)(#f); v.s# = 1;",
            "#\np[i] = declared_there;",
            "int a[] = { # }; if (i) # else p[0] = clamp(#);",
            "int #; int #; p[i] = i # 2;",
            "for (#) {\n#\n}",
        ] {
            let body = body.replace('#', placeholder);
            check_body(&format!("{body}\n}}\nvoid g(float2 v) {{ v.«z» = 0;"));
        }
    }
    check_body("p[0] = %(n)d * «2»\nreturn;");
    check(Python, "s = '''%(head)s\nkernel void %(name)s(%(args)s) { x[0] = y %% 2; }''' % d");
    check(
        Python,
        "s = '''typedef struct { %s } S;\n#define BODY %s\nkernel void f(S s) { s.x; BODY }''' % d",
    );
    check(
        Python,
        "s = '''kernel void f(global {0} *p) {{ float2 v = {}; v.«z» = 1; }}'''.format(t)",
    );
}

#[test]
fn a_remainder_and_an_initializer_are_no_holes() {
    check_body(
        "int d = 2, size = 3, a[1] = {d}; int b[1][2] = {{d, d}}; p[i%d + i%size + i%2u] = «oops»;",
    );
    check_body("printf(\"%d %s {x}\", i, \"\"); // 5%s ${x}\np[0] = «oops»;");
}

#[test]
fn a_template_that_chooses_text_is_not_judged_there() {
    check_body("% if wide:\nlong x;\n% else:\nint x;\n% endif\n## why\n<% n = 1 %>");
    check_body("{% for a in b %}\nif (i) {\n{% endfor %}");
    check(C, "s = \"kernel void f() {\"\n#ifdef A\n\"int x;\"\n#else\n\"long x;\"\n#endif\n\"}\";");
}

#[test]
fn a_piece_of_a_kernel_is_not_missing_its_end() {
    check(C, "s = \"kernel void f(global int *p) { int i = 0;\"; strcat(t, s);");
    check(Java, "s = \"kernel void f(int i) { if (i) {}\"; s += \"}\";");
    check(Python, "s = '''//CL//\nx[i] = 2 * y[i]; if (i) { return; }'''");
    check(Python, "s = '''kernel void f(int i) { if (i) { «}»'''");
    check(Python, "s = '''//CL//\nfor (i = 0; i < n; i++) { x[i] = 0; }'''");
    check(Python, "s = '''//CL//\nfloat twice(float2 v) { return v.«z»; }'''");
}

#[test]
fn a_prelude_makes_every_name_certain() {
    let prelude = Some("typedef float real; real helper(real x);");
    check_with(
        prelude,
        Python,
        "s = 'kernel void f(global real *p) { *p = helper(1) + «other»(«N»); }'",
    );
    check_with(prelude, Python, "s = 'kernel void f(global %s *p) { *p = %d + «oops»; }' % t");
}

#[test]
fn a_wrapped_file_is_a_fragment() {
    let text = "R\"(\nINLINE_FUNC real twice(LOCAL_PTR real *x) { return 2 * *x; }\n)\"\nR\"(\nkernel void f() { float2 v; v.z = ONE; v.w = 1; }\n)\"";
    let analysis = crate::analyse(&host::unwrap(text).unwrap(), None);
    let certainty = Certainty::of_wrapped_file(&crate::facts(&analysis), &Default::default());
    let all = analysis.diagnostics().iter().enumerate();
    let certain = all.filter(|(index, _)| certainty.is_certain(*index));
    assert_eq!(certain.map(|(_, it)| &text[it.span.range()]).collect::<Vec<_>>(), ["w"]);
}

#[test]
fn a_lint_needs_its_statement_or_its_function_to_be_whole() {
    let clear = |other: &str| {
        let source = format!("s = '''kernel void f(global float *p) {{\nint here;\n{other}\n}}'''");
        let host = host::scan(&source, Python);
        let (kernel, analysis) = (&host.kernels[0], crate::analyse(&host.kernels[0].text, None));
        let certainty = Certainty::of_kernel(&host, kernel, &crate::facts(&analysis));
        let offset = kernel.text.find("here").unwrap();
        [Reach::Statement, Reach::Function].map(|it| certainty.is_clear(offset, it))
    };
    assert_eq!(clear("*p = SCALE;"), [true, true]);
    for other in ["${body}", "*p = %s;", "SYNC(p);"] {
        assert_eq!(clear(other), [true, false], "{other}");
    }
    assert_eq!(clear("% if a:\n*p = 1;\n% endif"), [false, false]);
}
