//! Headers, seen as a kernel that includes them sees them.

use serde_json::json;

use crate::{
    editor::{Editor, assert_no_error, assert_says, only_error},
    machine::Machine,
};

const KERNEL: &str = "typedef float real;\n#include \"lib/mid.h\"\nkernel void k(global real *o) { o[0] = f(nope); }\n";
const HEADER: &str = "real f(real x) {\n  return x;\n}\n";

fn project(header: &str) -> Machine {
    let machine = Machine::with_pocl();
    machine.write("k.cl", KERNEL);
    machine.write("lib/mid.h", format!("#include \"{header}\"\n"));
    machine.write(&format!("lib/{header}"), HEADER);
    machine
}

#[test]
fn a_header_opened_alone_is_clean_and_shows_only_its_own_mistakes() {
    for header in ["f.cl", "f.clh", "f.h"] {
        let (machine, name) = (project(header), &format!("lib/{header}"));
        let mut editor = Editor::start(&machine, json!({}));
        editor.open(name, HEADER);
        assert_no_error(&editor.next_problems(name));
        assert_eq!(editor.wait_for("opencl/buildContext")["includedBy"], editor.uri("k.cl"));
        assert_no_error(&editor.verdict(name));
        editor.replace(name, &HEADER.replace("return x", "return y"));
        assert_eq!(only_error(&editor.verdict(name)).line, 2);
        assert_eq!(editor.problems("k.cl"), []);
    }
}

#[test]
fn a_template_with_a_kernel_is_seen_through_its_instance() {
    let machine = Machine::without_drivers();
    let template = "kernel void NAME(global T *o) { o[0] = 1; }\n";
    machine.write("template.cl", template);
    machine.write("k.cl", "#define T int\n#define NAME k\n#include \"template.cl\"\n");
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("template.cl", template);
    editor.wait(|it| it["params"]["includedBy"].is_string());
    assert_no_error(&editor.problems("template.cl"));
}

#[test]
fn a_c_header_is_left_alone_until_a_kernel_includes_it() {
    let machine = project("f.h");
    let text = "#include <vector>\n";
    machine.write("host.h", text);
    let mut editor = Editor::spawn(&machine);
    let dynamic = json!({ "dynamicRegistration": true });
    editor.initialize(json!({ "capabilities": { "textDocument": { "hover": dynamic } } }));
    editor.open("host.h", text);
    assert_eq!(editor.next_problems("host.h"), []);

    editor.open("k.cl", &format!("#include \"host.h\"\n{KERNEL}"));
    assert_says(editor.wait_for("client/registerCapability"), "**/host.h");
    assert_says(&only_error(&editor.problems("host.h")).message, "vector");
}

#[test]
fn an_edit_inside_a_function_sees_a_header_that_just_changed_on_disk() {
    let machine = Machine::without_drivers();
    machine.write("a.h", "#define OLD 1");
    let kernel =
        |body: &str| format!("#include \"a.h\"\nkernel void k(global int *o) {{\n*o = {body};\n}}");
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", &kernel("OLD"));
    assert_no_error(&editor.next_problems("k.cl"));
    machine.write("a.h", "#define NEWER 1");
    editor.replace("k.cl", &kernel("NEWER"));
    assert_no_error(&editor.next_problems("k.cl"));
}
