//! Kernels in the strings of host programs.

use serde_json::{Value, json};

use crate::{
    editor::{Diagnostic, Editor, assert_no_error, assert_says, only_error},
    machine::Machine,
};

const HOST_C: &str = r#"/* 😀 */ const char *source =
    "typedef struct { float mass; } Body;\n"
    "\t/* é */ kernel void fall(global Body *bodies) {\n"
    "\tprintf(\"%f\\n\", clamp(bodies[0].mass, 0.0f, 1.0f));\n"
    "}\n";
int main() { return bodies; }
"#;

/// Where `at` starts in the text, as LSP counts.
pub(crate) fn position(text: &str, at: &str) -> Value {
    let before = &text[..text.find(at).unwrap()];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": before.matches('\n').count(), "character": column })
}

#[track_caller]
fn assert_only_error_at(problems: &[Diagnostic], text: &str, at: &str) {
    assert_eq!(only_error(problems).raw["range"]["start"], position(text, at));
}

pub(crate) fn ask(editor: &mut Editor<'_>, name: &str, method: &str, position: Value) -> Value {
    let range = json!({ "start": position, "end": position });
    let params = json!({
        "textDocument": { "uri": editor.uri(name) },
        "position": position,
        "range": range,
        "context": { "diagnostics": [], "triggerKind": 1, "isRetrigger": false, "includeDeclaration": true },
        "newName": "other",
        "options": { "tabSize": 4, "insertSpaces": true },
    });
    editor.request(&format!("textDocument/{method}"), params)
}

#[test]
fn a_mistake_shows_at_its_place_has_its_fix_and_goes_with_the_kernel() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    let text = HOST_C.replace("bodies[0]", "bodis[0]");
    editor.open_as("main.c", "c", &text);
    assert_only_error_at(&editor.next_problems("main.c"), &text, "bodis");

    let actions = ask(&mut editor, "main.c", "codeAction", position(&text, "bodis"));
    let range = json!({ "start": position(&text, "bodis"), "end": position(&text, "[0]") });
    let edits = &actions[0]["edit"]["changes"][editor.uri("main.c")];
    assert_eq!(*edits, json!([{ "range": range, "newText": "bodies" }]));

    editor.replace("main.c", "int main() {}");
    assert_eq!(editor.next_problems("main.c"), []);
}

#[test]
fn queries_answer_inside_a_kernel_and_nowhere_else() {
    let machine = Machine::without_drivers();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open_as("main.c", "c", HOST_C);
    let mut at = |method, text| ask(&mut editor, "main.c", method, position(HOST_C, text));

    let hover = at("hover", "mass, 0");
    assert_says(&hover["contents"], "float mass");
    assert_eq!(hover["range"]["start"], position(HOST_C, "mass, 0"));
    assert_eq!(at("definition", "bodies[0]")[0]["range"]["start"], position(HOST_C, "bodies) {"));
    assert_eq!(at("completion", "mass, 0")["items"][0]["label"], "mass");
    assert_says(&at("signatureHelp", "1.0f")["signatures"][0]["label"], "clamp");

    for method in ["hover", "definition", "completion", "signatureHelp"] {
        assert_eq!(at(method, "bodies; }"), Value::Null, "{method}");
    }
    for method in ["documentSymbol", "semanticTokens/full", "foldingRange", "rename", "formatting"]
    {
        assert_eq!(at(method, "bodies[0]"), Value::Null, "{method}");
    }
}

#[test]
fn nothing_is_said_of_a_file_without_a_kernel_or_with_the_setting_off() {
    let machine = Machine::without_drivers();
    let mut editor = Editor::start(&machine, json!({ "hostSource": false }));
    let text = "s = '''kernel void f(global int *p) { *p = oops; }'''";
    editor.open_as("plain.py", "python", "s = 'the kernel is void'");
    editor.open_as("host.py", "python", text);
    editor.devices();
    assert!(editor.received.iter().all(|it| !it.to_string().contains("host.py")));

    editor.configure(json!({}));
    assert_only_error_at(&editor.next_problems("host.py"), text, "oops");
    editor.configure(json!({ "hostSource": false }));
    assert_eq!(editor.next_problems("host.py"), []);
    editor.close("plain.py");
    editor.devices();
    assert!(editor.received.iter().all(|it| !it.to_string().contains("plain.py")));
}

#[test]
fn a_prelude_makes_a_fragment_whole() {
    let machine = Machine::without_drivers();
    let mut editor = Editor::start(&machine, json!({}));
    let text = "auto s = R\"(kernel void f(global real *p) { *p = twice(1) + thrice(2); })\";";
    editor.open_as("ops.h", "cpp", text);
    assert_no_error(&editor.next_problems("ops.h"));

    let common = "R\"(\ntypedef float real;\nreal twice(real x) { return 2 * x; }\n)\"\n";
    machine.write("common.opencl", common);
    machine.write("opencl.json", r#"{ "configurations": [{ "prelude": ["common.opencl"] }] }"#);
    editor.wait(|it| it["params"]["diagnostics"][0].is_object());
    assert_only_error_at(&editor.problems("ops.h"), text, "thrice");
    let found = ask(&mut editor, "ops.h", "definition", position(text, "twice"));
    assert_eq!(found[0]["uri"], editor.uri("common.opencl"));
    assert_eq!(found[0]["range"]["start"], position(common, "twice"));
}

#[test]
fn the_hosts_own_option_sets_the_version() {
    let machine = Machine::without_drivers();
    let kernel = "s = 'void g(int *p) {} kernel void f(global int *p) { g(p); }'\n";
    for (standard, status) in [("CL1.2", 1), ("CL2.0", 0)] {
        machine.write("a.py", format!("{kernel}build('-cl-std={standard}')"));
        assert_eq!(machine.run(&["check", "--no-driver", "a.py"]).0, status, "{standard}");
    }
}

#[test]
fn a_wrapped_file_is_a_kernel_file_that_no_driver_sees() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    let text = "// Part 1\nR\"(\nINLINE_FUNC real one() { return ONE; }\n)\"\nR\"(\n\
                kernel void f(float2 v) { v.z = 1; }\n)\"\n";
    editor.open("axpy.opencl", text);
    assert_eq!(editor.build_state("axpy.opencl"), "skipped");
    assert_only_error_at(&editor.problems("axpy.opencl"), text, "z = 1");
    assert_says(ask(&mut editor, "axpy.opencl", "documentSymbol", position(text, "v.z")), "\"f\"");

    machine.write("axpy.opencl", text.replace("v.z", "v.x"));
    assert_eq!(machine.run(&["check", "axpy.opencl"]).0, 0);
}

#[test]
fn check_takes_host_files() {
    let machine = Machine::with_pocl();
    machine.write("src/A.java", "String s = \"kernel void f() {\\n\" +\n  \"  oops++; }\";\n");
    machine.write("src/plain.rs", "fn main() {}\n");
    machine.write("src/k.cl", "kernel void f() {}\n");
    let (status, text, _) = machine.run(&["check", "src/A.java"]);
    assert_eq!(status, 1);
    assert_says(&text, "src/A.java:2:6");
    assert_says(&text, "use of undeclared identifier");
    assert_eq!(machine.run(&["check", "src"]).0, 1);

    let (status, text, _) = machine.run(&["check", "src/plain.rs"]);
    assert_eq!(status, 0);
    assert_says(&text, "No kernel was found");
}

#[test]
fn lints_show_in_a_string_unless_a_hole_could_answer_them() {
    let machine = Machine::without_drivers();
    let mut editor = Editor::start(&machine, json!({}));
    let template = "s = '''\\t\nkernel void f(global float *p) {\n  float x, a[2] = { 0 };\n  HERE\n  \
                    p[get_global_id(0)] = a[2] + x;\n}'''";
    editor.open_as("a.py", "python", "");
    for (filling, codes) in
        [("", &["constant-index", "uninitialized"][..]), ("${set_x};", &["constant-index"])]
    {
        let text = template.replace("HERE", filling);
        editor.replace("a.py", &text);
        let problems = editor.next_problems("a.py");
        assert_eq!(Vec::from_iter(problems.iter().map(|it| &it.raw["code"])), codes);
        assert_eq!(problems[0].raw["range"]["start"], position(&text, "2] + x"));
    }
}
