//! The lints and the simulation that come a moment after an edit.

use serde_json::{Value, json};

use crate::{
    editor::{Editor, assert_says},
    machine::Machine,
    run_command::project,
    verdicts::check_cases,
};

/// The first list for the file that says this.
fn list_saying(editor: &mut Editor<'_>, words: &str) -> Vec<Value> {
    let message = editor.wait(|it| {
        it["method"] == "textDocument/publishDiagnostics" && it.to_string().contains(words)
    });
    message["params"]["diagnostics"].as_array().unwrap().clone()
}

fn debug_arguments(editor: &mut Editor<'_>, diagnostic: &Value) -> Value {
    let params = json!({ "textDocument": { "uri": editor.uri("k.cl") }, "range": diagnostic["range"], "context": { "diagnostics": [] } });
    let actions = editor.request("textDocument/codeAction", params);
    let action =
        actions.as_array().unwrap().iter().find(|it| it["command"]["command"] == "opencl.debug");
    action.unwrap()["command"]["arguments"][0].clone()
}

#[test]
fn the_cases_of_lints() {
    check_cases("lints.json", Machine::without_drivers);
}

#[test]
fn a_run_finds_the_store_that_a_rounded_up_grid_lets_through() {
    let source = |guard: &str| {
        format!("kernel void k(global int *o, int n) {{\n{guard} o[get_global_id(0)] = n;\n}}")
    };
    let machine = project(
        "",
        json!({ "global": [128], "local": [64], "args": { "o": { "count": 100, "save": "o.npy" }, "n": 100 } }),
    );
    let mut editor = Editor::start(&machine, json!({ "clientCommands": true }));
    editor.open("k.cl", &source(""));
    let [finding] = &list_saying(&mut editor, "o[100]")[..] else { panic!() };
    assert_eq!([&finding["code"], &finding["source"]], ["out-of-bounds", "simulator"]);
    assert_eq!(debug_arguments(&mut editor, finding)["workItem"], json!([100]));
    assert!(!machine.root().join("o.npy").exists());

    editor.replace("k.cl", &source("if (get_global_id(0) < n)"));
    assert!(editor.next_problems("k.cl").is_empty());
}

#[test]
fn a_lint_is_confirmed_on_a_drafted_run_unless_the_setting_is_off() {
    let source =
        "kernel void k(global int *o) {\n    o[get_global_id(0) / 2] = get_global_id(0);\n}";
    let machine = Machine::without_drivers();
    machine.write("k.cl", source);
    let mut editor = Editor::start(&machine, json!({ "clientCommands": true }));
    editor.open("k.cl", source);
    let [lint] = &list_saying(&mut editor, "The simulator confirms it.")[..] else { panic!() };
    assert_says(&lint["message"], "Work-items 0 and 1 both write `o[0]`.");
    let arguments = debug_arguments(&mut editor, lint);
    assert_eq!([&arguments["kernel"], &arguments["finding"]["code"]], ["k", "data-race"]);
    assert!(!machine.root().join("opencl.json").exists());

    // The work on one file ends before that on the next begins.
    let mut editor = Editor::start(&machine, json!({ "simulateEdits": false }));
    editor.open("k.cl", source);
    list_saying(&mut editor, "both write");
    editor.open("next.cl", &source.replace("*o", "*other").replace("o[", "other["));
    list_saying(&mut editor, "`other[0]`");
    assert!(!editor.problems("k.cl")[0].message.contains("confirms"));
}

#[test]
fn a_run_or_the_host_gives_the_size_of_a_group() {
    let source = "kernel void k(global int *o) { local int t[64]; t[get_local_id(0) + 1] = 1; o[get_global_id(0)] = 0; }";
    let status =
        |machine: &Machine| machine.run(&["check", ".", "--no-driver", "--deny-warnings"]).0;
    let with_run = |local: u64| {
        project(source, json!({ "global": [64], "local": [local], "args": { "o": {} } }))
    };
    assert_eq!([status(&with_run(32)), status(&with_run(64))], [0, 1]);

    let machine = Machine::without_drivers();
    machine.write("k.cl", source);
    assert_eq!(status(&machine), 0);
    let host = "import pyopencl as cl\nprogram = cl.Program(context, open('k.cl').read()).build()\nprogram.k(queue, (64,), (64,), out)\n";
    machine.write("host.py", host);
    assert_says(
        machine.run(&["check", ".", "--no-driver"]).1,
        "In work-item 63, this reaches `t[64]`",
    );
}
