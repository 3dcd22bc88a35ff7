use std::sync::atomic::Ordering;

use super::*;
use crate::fixture::Fixture;

/// Returns how many analyses it took.
#[track_caller]
fn check(fixture: &str) -> usize {
    let fixture = Fixture::new(fixture);
    let found = references(&fixture, &fixture.document(), fixture.offset).into_iter();
    fixture.assert_locations(
        found.map(|it| (it.location, if it.is_declaration { "new" } else { "" })),
    );
    fixture.analyses.load(Ordering::Relaxed)
}

#[test]
fn reaches_other_kernels_and_skips_their_namesakes() {
    check(
        r#"
//- /lib.h
float gain(float x);
   // ^^^^ new
#define LOUD(x) gain(2 * x)
             // ^^^^
//- /a.cl
#include "lib.h"
float a(float x) { return ga$0in(x); } // gain
                       // ^^^^
//- /b.cl
#include "lib.h"
float gain(float x) { float gain = x; return gain; }
   // ^^^^ new
//- /c.cl
float gain(float x) { return gain(x); }
"#,
    );
}

#[test]
fn looks_into_inactive_branches() {
    check(
        r#"
struct A { int size; };
            // ^^^^ new
struct B { int size; };
int f(struct A a, struct B b) {
#ifdef OFF
    return a.size + b.size;
          // ^^^^
#endif
    return a.si$0ze;
          // ^^^^
}
"#,
    );
}

#[test]
fn a_local_stays_in_its_function_even_through_a_macro() {
    let analyses = check(
        r#"
//- /a.cl
#define COUNT n
           // ^
int f(int n$0) { return COUNT; }
       // ^ new
int g(int n) { return COUNT + n; }
//- /b.cl
int h() { return n; }
"#,
    );
    assert_eq!(analyses, 1);
}

#[test]
fn finds_the_calls_that_paste_a_name() {
    check(
        r#"
#define LOAD(T) load_##T()
int load$0_int(void);
 // ^^^^^^^^ new
int f() { return LOAD(int); }
              // ^^^^^^^^^
"#,
    );
}

#[test]
fn finds_what_the_options_define() {
    check(
        r#"
//- options: -DTILE=4
//- /a.cl
constant int a = TI$0LE;
              // ^^^^
//- /b.cl
#if TILE > 2
 // ^^^^
#endif
"#,
    );
}

#[test]
fn many_kernels_are_judged_by_their_text() {
    let mut fixture = String::from("//- /lib.h\nint $0mix2(int);\n // ^^^^ new\n");
    for number in 0..2 * MAX_ANALYZED_FILES {
        fixture += &format!("//- /k{number}.cl\n#include \"lib.h\"\n");
        fixture += "int f(int mix2) { return mix2; }\nint g(S s) { return mix2(s.mix2); }\n";
        fixture += "                 // ^^^^\n";
    }
    fixture += "//- /own.cl\nint mix2(int x) { return mix2(x); }\n";
    assert_eq!(check(&fixture), 2);
}

#[test]
fn a_field_of_many_kernels_is_told_from_its_namesakes_by_their_text() {
    let mut fixture = String::from(
        r#"
//- /lib.h
typedef struct { int h$0; } Sha;
                  // ^ new
typedef struct { int h; } Md5;
typedef struct { Sha in[2]; Md5 out; } Hmac;
//- /first.cl
#define PATH(x) #x
#include PATH(lib.h)
//- /wrapped.cl
#include "lib.h"
typedef struct { Sha sha; Md5 md5; } Both;
int f(Both b) { return b.md5.h + b.sha.h; }
                                    // ^
"#,
    );
    for number in 0..2 * MAX_ANALYZED_FILES {
        fixture += &format!("//- /k{number}.cl\n#include \"lib.h\"\n");
        fixture += "int f(Md5 *c, Hmac m) { return c->h + m.out.h + m.in[1].h; }\n";
        fixture += "                                                     // ^\n";
    }
    assert_eq!(check(&fixture), 2);
}
