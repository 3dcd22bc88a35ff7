//! Which edits are analysed without the rest of the file.

use crate::fixture::Fixture;

const TEXT: &str = "#define ONE 1\nvoid broken(void) { int a = ; }\nint f(int x) {\n@\n} // f\nint g(void) { return missing; }";

fn is_analysed_alone(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|body| Fixture::new(&TEXT.replace('@', body)));
    let edit = old.analyze().edit_body(&new.request().text);
    edit.inspect(|edit| assert_eq!(edit.partial.diagnostics(), new.analyze().diagnostics()))
        .is_some()
}

#[test]
fn a_body_that_keeps_to_itself_is_analysed_alone() {
    for body in [
        "return ONE;",
        "unknown = 1;",
        "if (x.",
        "#if ONE\nx++;\n#else\n}\n#endif",
        "#pragma unroll\nfor (;;);",
    ] {
        assert!(is_analysed_alone("return x;", body), "{body}");
        assert!(is_analysed_alone(body, "return x;"), "{body}");
    }
}

#[test]
fn a_body_that_reaches_the_code_after_it_is_not() {
    for body in [
        "{",
        "}",
        "/*",
        "#if 0",
        "#undef ONE",
        "#pragma pack(1)",
        "return __COUNTER__;",
        "int h(void);",
        "return missing;",
    ] {
        assert!(!is_analysed_alone("return x;", body), "{body}");
        assert!(!is_analysed_alone(body, "return x;"), "{body}");
    }
}
