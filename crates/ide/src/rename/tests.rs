use super::*;
use crate::fixture::Fixture;

/// The carets mark what becomes `fresh`.
#[track_caller]
fn check(fixture: &str) {
    let fixture = Fixture::new(fixture);
    let renamed = rename(&fixture, &fixture.document(), fixture.offset, "fresh").unwrap();
    fixture.assert_locations(renamed.locations.into_iter().map(|it| (it, "")));
}

#[track_caller]
fn check_refusal(fixture: &str, new: &str, reason: &str) {
    let fixture = Fixture::new(fixture);
    let refusal = rename(&fixture, &fixture.document(), fixture.offset, new).unwrap_err();
    assert!(refusal.contains(reason), "{refusal}");
}

#[test]
fn reaches_kernels_and_headers_that_are_not_open() {
    check(
        r#"
//- /body.h
typedef struct { float mass; } Body;
                    // ^^^^
//- /more.h
float weigh(Body b) { return b.mass; }
                            // ^^^^
//- /a.cl
#include "body.h"
constant Body one = { .ma$0ss = 1 };
                    // ^^^^
//- /b.cl
#include "body.h"
#include "more.h"
//- /c.cl
struct Other { int mass; };
int f(struct Other o) { return o.mass; }
"#,
    );
}

#[test]
fn renames_the_twins_of_other_branches() {
    check(
        r#"
#ifdef WIDE
typedef double real;
            // ^^^^
#else
typedef float re$0al;
           // ^^^^
#endif
void f(real x) {
    // ^^^^
#if 0
    real y; { int real; }
 // ^^^^
#endif
}
"#,
    );
    check(
        r#"
#ifndef TILE
     // ^^^^
#define TI$0LE 4
     // ^^^^
#endif
#define UNUSED (TILE + 1)
             // ^^^^
#define OWN(TILE) TILE
"#,
    );
}

#[test]
fn renames_through_macros() {
    check(
        r#"
#define SWAP(a, b) { int t$0 = a; a = b; b = t; }
                      // ^                 ^
void f(int x, int y) { SWAP(x, y); SWAP(y, x); }
"#,
    );
    check(
        r#"
#define LOG(x)
void f(float4 v, float x$0) { LOG(x); v.x = x; }
                    // ^        ^         ^
"#,
    );
    check("#define TWICE(x$0) (x + x)\n           // ^   ^   ^\nconstant int x = 0;");
}

#[test]
fn a_new_name_may_be_in_use_where_that_does_no_harm() {
    check("void f(int a$0) { { int fresh; } }\n        // ^\nint fresh(void);");
    check("struct A { int a$0; }; struct B { int fresh; };\n            // ^");
}

#[test]
fn refuses_what_is_not_the_users() {
    check_refusal("float f() { return si$0n(1.0f); }", "b", "belongs to OpenCL C");
    check_refusal("ker$0nel void f();", "b", "belongs to OpenCL C");
    check_refusal("//- options: -DN=1\nconstant int a = N$0;", "b", "build options");
    check_refusal("//- options: -DF=g\nint g$0(); int f() { return F(); }", "b", "build options");
    check_refusal("int f() { return lo$0st; }", "b", "no declaration");
    check_refusal("//- /main.clcpp\nint f$0();", "b", "C++");
}

#[test]
fn refuses_a_bad_name() {
    for new in ["", "2x", "a b", "a-b"] {
        check_refusal("int f$0();", new, "is not a name");
    }
    for new in ["local", "float4", "sin", "M_PI_F"] {
        check_refusal("int f$0();", new, "OpenCL C itself");
    }
}

#[test]
fn refuses_pasted_names() {
    let make = "#define CALL(T) load_##T()\n";
    check_refusal(
        &format!("{make}int load$0_int(); int f() {{ return CALL(int); }}"),
        "b",
        "main.cl:2 pastes",
    );
    check_refusal(
        "#define BOTH(x) int x, x##_count\nvoid f() { BOTH(a$0); a_count++; }",
        "b",
        "pastes",
    );
    check_refusal(
        &format!(
            "//- /lib.h\n{make}int load$0_int();\n//- /a.cl\n#include \"lib.h\"\n//- /b.cl\n#include \"lib.h\"\nint f() {{ return CALL(int); }}"
        ),
        "b",
        "b.cl:2 pastes",
    );
}

#[test]
fn refuses_clashes_and_captures() {
    check_refusal("void f(int a$0) {\nint b; }", "b", "already declared at main.cl:2");
    check_refusal("struct S { int a$0; union { int b; }; };", "b", "already declared");
    check_refusal("#define b 1\nint a$0();", "b", "is a macro");
    check_refusal("int b(); int f(int a$0) { return b(); }", "b", "confused");
    check_refusal("float f(float a$0) { return length(a); }", "length", "confused");
    check_refusal("int a$0(); int f(int b) { return a(); }", "b", "confused");
    check_refusal("int a$0();\n#define M(b) a()", "b", "confused");
    check_refusal("#define A$0 1\nvoid f(int b);", "b", "confused");
    check_refusal("#define M(a$0) a + b", "b", "already uses");
    check_refusal("void f(int a$0) {\n#if 0\nint b;\n#endif\n}", "b", "already declared");
    check_refusal(
        "//- /lib.h\nint a$0();\n//- /a.cl\n#include \"lib.h\"\n//- /b.cl\n#include \"lib.h\"\nint b();",
        "b",
        "already declared at b.cl:2",
    );
}

#[test]
fn refuses_where_a_use_is_in_doubt() {
    check_refusal(
        "#define N n\nint f(int n$0) { return N; } int g(int n) { return N; }",
        "b",
        "also stands for",
    );
    check_refusal(
        "//- /lib.h\n#define N n\n//- /a.cl\n#include \"lib.h\"\nint f(int n$0) { return N; }",
        "b",
        "other kernels",
    );
    check_refusal(
        "struct S { int mass$0; };\n#ifdef OFF\nint f(Missing m) { return m.mass; }\n#endif",
        "b",
        "not clear what the `mass` at main.cl:3",
    );
    check_refusal(
        "//- /a.cl\nint a$0();\n//- /pasted_after.cl\nint f() { return a(); }",
        "b",
        "pasted_after.cl:1",
    );
}

#[test]
fn reminds_of_the_host_when_a_kernel_is_renamed() {
    let fixture = Fixture::new("kernel void bl$0ur() {}");
    let renamed = rename(&fixture, &fixture.document(), fixture.offset, "soften").unwrap();
    assert_eq!(renamed.named_by_host, Some(Named::Kernel));
}

#[test]
fn alternatives_that_no_use_ties_together_are_one_thing() {
    for (first, second) in [("$0", ""), ("", "$0")] {
        check(&format!(
            "
//- /lib.h
#ifdef WIDE
#define CONV{first}(x) (x)
     // ^^^^
#else
int CONV{second}(int x);
//  ^^^^
#endif
//- /a.cl
#include \"lib.h\"
"
        ));
    }
    check(
        "
#ifdef WIDE
typedef struct { double mass; } Body;
                     // ^^^^
#else
typedef struct { float ma$0ss; } Body;
                    // ^^^^
#endif
#ifdef OTHER
typedef struct { float mass; } Particle;
#endif
",
    );
}

#[test]
fn reaches_a_use_whose_declaration_is_in_another_inactive_branch() {
    check(
        "
#ifdef FAST
#define SC$0ALE 2
     // ^^^^^
#endif
#ifdef FAST
int twice(int x) { return x * SCALE; }
                           // ^^^^^
#endif
",
    );
}
