//! Building and running kernels that are wrapped in `R"( … )"`, or that are strings of a host program.

use serde_json::json;

use crate::{
    editor::{Editor, assert_no_error, assert_says, only_error},
    machine::Machine,
    run_command::{check_problems, project, report},
};

/// The front end lets a call to an undefined `__builtin_` pass, so only a driver finds it.
const DRIVERS_ERROR: &str = "kernel void k(global int *o) { o[0] = __builtin_absent(); }";

#[test]
fn a_wrapped_kernel_with_a_wrapped_prelude_runs_and_compiles() {
    let machine = Machine::with_pocl();
    machine.write("common.opencl", "// A licence.\nR\"(\n#define ONE 1\n)\"\n");
    machine.write("k.opencl", "R\"cl(kernel void k(global int *o) {\n)cl\"\nR\"(o[0] = ONE; })\"");
    let run = json!({ "name": "k", "file": "k.opencl", "kernel": "k", "global": [1], "args": { "o": { "expect": { "fill": 1 } } } });
    machine.write(
        "opencl.json",
        json!({ "configurations": [{ "prelude": ["common.opencl"] }], "runs": [run] }).to_string(),
    );
    report(&machine, &[], 0);
    assert_says(
        machine.run(&["compile", "k.opencl", "--emit", "llvm-ir", "-o", "-"]).1,
        "store i32 1",
    );
}

#[test]
fn the_driver_builds_a_whole_program_and_leaves_a_fragment_alone() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", &format!("R\"(\n{DRIVERS_ERROR}\n)\""));
    let problems = editor.verdict("k.cl");
    assert_eq!((only_error(&problems).line, only_error(&problems).column), (2, 39));
    editor.replace("k.cl", "R\"(\nkernel void k(global real *o) { o[0] = ONE; }\n)\"");
    assert_eq!(editor.build_state("k.cl"), "skipped");
    assert_no_error(&editor.problems("k.cl"));

    editor.open_as(
        "host.py",
        "python",
        &format!("import pyopencl as cl\ncl.Program(context, \"\\n{DRIVERS_ERROR}\").build()"),
    );
    let problems = editor.verdict("host.py");
    assert_eq!((only_error(&problems).line, only_error(&problems).column), (2, 62));
}

#[test]
fn a_kernel_in_a_host_string_is_drafted_and_run() {
    let host = "const char *a = \"kernel void other() {}\";\nconst char *b = \"kernel void k(global int *o) {\\n\"\n  \"o[get_global_id(0)] = 7; }\";\n";
    let machine =
        project("", json!({ "file": "host.c", "args": { "o": { "expect": { "fill": 7 } } } }));
    machine.write("host.c", host);
    report(&machine, &[], 0);
    let mut editor = Editor::start(&machine, json!({}));
    editor.open_as("host.c", "c", host);
    let lenses = editor.request(
        "textDocument/codeLens",
        json!({ "textDocument": { "uri": editor.uri("host.c") } }),
    );
    assert_eq!(
        (&lenses[5]["range"]["start"], &lenses[5]["command"]["title"]),
        (&json!({ "line": 1, "character": 17 }), &json!("Run"))
    );
    let draft = editor
        .request("opencl/draftRun", json!({ "uri": editor.uri("host.c"), "kernel": "other" }));
    assert_says(&draft["edit"], "host.c");

    machine.write("host.py", "source = f\"kernel void k(global int *o) {{ o[0] = {value}; }}\"");
    crate::run_command::set_entry(&machine, json!({ "file": "host.py", "args": { "o": {} } }));
    check_problems(&report(&machine, &[], 2), &[("{value}", "fills in this part")]);
}
