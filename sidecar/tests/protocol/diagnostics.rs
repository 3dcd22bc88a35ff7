//! PoCL's problems, as the user types.

use serde_json::{Value, json};

use crate::{
    editor::{Editor, assert_no_error, assert_says, only_error},
    machine::Machine,
};

pub(crate) const FINE: &str = "kernel void k(global int *o) { o[0] = 1; }\n";
const USES_N: &str = "#include \"n.h\"\nkernel void k(global int *o) { o[0] = N; }\n";

#[test]
fn a_mistake_comes_and_goes_with_unsaved_edits() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", FINE);
    assert_eq!(editor.verdict("k.cl"), []);

    let one = FINE.find('1').unwrap();
    let range = |length| json!({ "start": { "line": 0, "character": one }, "end": { "line": 0, "character": one + length } });
    editor.change("k.cl", json!({ "range": range(1), "text": "nope" }));
    let problems = editor.verdict("k.cl");
    assert_eq!(only_error(&problems).raw["range"], range(4));
    // PoCL's name holds the processor's, and is cut short where that is long.
    let source = only_error(&problems).raw["source"].as_str().unwrap().trim_end_matches('…');
    let device = editor.devices()["platforms"][0]["devices"][0]["name"].take();
    assert!(source.len() >= 10 && device.as_str().unwrap().starts_with(source), "{source}");
    let log = editor.request("opencl/buildLog", json!({ "uri": editor.uri("k.cl") }));
    assert_says(&log["log"], &format!("my café/k.cl:1:{}: use of undeclared", one + 1));

    editor.change("k.cl", json!({ "range": range(4), "text": "2" }));
    assert_eq!(editor.next_problems("k.cl"), [], "the driver's problem outlived its text");
}

#[test]
fn an_unsaved_header_counts_until_it_is_closed() {
    let machine = Machine::with_pocl();
    machine.write("n.h", "#define N 1\n");
    let mut editor = Editor::spawn(&machine);
    let capabilities =
        json!({ "textDocument": { "synchronization": { "dynamicRegistration": true } } });
    editor.initialize(json!({ "capabilities": capabilities }));
    editor.open("k.cl", USES_N);
    editor.verdict("k.cl");
    assert!(editor.received.iter().any(|it| it.to_string().contains("**/*.h")));
    editor.open("n.h", "#define N 1\nint f(void) { return nope; }\n");
    while editor.verdict("k.cl").is_empty() {}
    assert_eq!(only_error(&editor.problems("n.h")).line, 2);
    let in_kernel = editor.problems("k.cl");
    assert_eq!(
        only_error(&in_kernel).raw["relatedInformation"][0]["location"]["uri"],
        editor.uri("n.h")
    );

    editor.close("n.h");
    assert_eq!(editor.verdict("k.cl"), []);
    assert_eq!(editor.problems("n.h"), []);
}

#[test]
fn closing_the_last_kernel_clears_a_shared_header() {
    let machine = Machine::with_pocl();
    machine.write("n.h", "#define N 1\nconstant int n = nope;\n");
    let mut editor = Editor::start(&machine, json!({}));
    for name in ["a.cl", "b.cl"] {
        editor.open(name, USES_N);
        only_error(&editor.verdict(name));
    }
    only_error(&editor.problems("n.h"));
    for (name, left) in [("a.cl", 1), ("b.cl", 0)] {
        editor.close(name);
        editor.devices();
        assert_eq!((editor.problems(name).len(), editor.problems("n.h").len()), (0, left));
    }
}

#[test]
fn a_header_that_appears_is_noticed() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", USES_N);
    assert_says(&only_error(&editor.verdict("k.cl")).message, "n.h");
    let utf16 = "\u{feff}#define N 1".encode_utf16().flat_map(u16::to_le_bytes);
    machine.write("n.tmp", utf16.collect::<Vec<u8>>());
    std::fs::rename(machine.root().join("n.tmp"), machine.root().join("n.h")).unwrap();
    assert_eq!(editor.verdict("k.cl"), []);
}

#[test]
fn each_folder_has_its_own_options_and_a_change_applies_at_once() {
    let machine = Machine::with_pocl();
    machine.write("one/inc/n.h", "#define N 1");
    machine.write("two/other/n.h", "#define N 2");
    let mut editor = Editor::spawn(&machine);
    let folders = ["one", "two"].map(|it| json!({ "name": it, "uri": editor.uri(it) }));
    editor.initialize(json!({ "workspaceFolders": folders }));
    editor.configure(json!({ "buildOptions": ["-Iinc"] }));
    editor.open("one/src/k.cl", USES_N);
    assert_eq!(editor.verdict("one/src/k.cl"), []);
    editor.open("two/k.cl", USES_N);
    only_error(&editor.verdict("two/k.cl"));

    let own =
        json!({ "uri": editor.uri("two"), "buildOptions": ["-I", "${workspaceFolder}/other"] });
    editor.configure(json!({ "buildOptions": ["-Iinc"], "folders": [own] }));
    assert_eq!(editor.verdict("two/k.cl"), []);
}

#[test]
fn a_lone_file_and_an_untitled_one_are_built() {
    let machine = Machine::with_pocl();
    machine.write("n.h", "#define N 1");
    let mut editor = Editor::spawn(&machine);
    editor.initialize(json!({ "rootUri": Value::Null }));
    for (name, text) in [("k.cl", USES_N), ("empty.cl", ""), ("only.clh", "#pragma once\n")] {
        editor.open(name, text);
        assert_eq!(editor.verdict(name), []);
    }
    editor.open("untitled:Untitled-1", &FINE.replace('1', "nope"));
    assert_says(&only_error(&editor.verdict("untitled:Untitled-1")).message, "nope");
}

#[test]
fn what_a_header_leaves_open_is_its_own_error() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", &format!("#if 1\n{USES_N}/* */\n#endif\n"));
    for tail in ["/* open", "#if 1", "#endif"] {
        editor.open("n.h", &format!("#define N 1\n{tail}"));
        editor.replace("k.cl", &format!("#if 1\n{USES_N}/* */\n#endif\n"));
        assert_eq!(only_error(&editor.verdict("k.cl")).line, 2, "{tail}");
        assert_eq!(only_error(&editor.problems("n.h")).line, 2, "{tail}");
    }
}

#[test]
fn a_mistake_in_a_macros_argument_is_underlined_there() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open(
        "k.cl",
        "#define TWICE(x) (2 * (x))\nkernel void k(global int *o) {\n  o[0] = TWICE(\nnope);\n}\n",
    );
    let problems = editor.verdict("k.cl");
    assert_eq!((only_error(&problems).line, only_error(&problems).column), (4, 1));
}

#[test]
fn the_limit_keeps_errors_before_warnings() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({ "maxNumberOfProblems": 2 }));
    editor.open("k.cl", "#warning a\n#warning b\n#warning c\n#error d\n");
    let problems = editor.verdict("k.cl");
    assert_eq!(problems.iter().map(|it| it.line).collect::<Vec<_>>(), [4, 1]);
}

#[test]
fn a_bad_setting_is_named_and_the_others_hold() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.configure(json!({ "deviceID": "gpu", "buildOptions": "-DM=1" }));
    assert_says(editor.wait_for("window/showMessage"), "deviceID");
    editor.open("k.cl", &FINE.replace('1', "M"));
    assert_no_error(&editor.verdict("k.cl"));
}

#[test]
fn the_diagnostics_command_prints_the_log_or_json() {
    let machine = Machine::with_pocl();
    machine.write("k.cl", FINE.replace('1', "M + nope"));
    let (status, log, _) = machine.run(&["diagnostics", "-k", "k.cl", "-b", "-DM=1 -w"]);
    assert_eq!(status, 0);
    assert_says(log, "k.cl:1:43: use of undeclared identifier 'nope'");
    let (status, json, _) =
        machine.run(&["diagnostics", "--kernel", "k.cl", "-j", "--error-limit", "1"]);
    let list: Vec<Value> = serde_json::from_str(&json).unwrap();
    assert_eq!((status, list.len()), (0, 1));
    assert_says(&list[0]["message"], "'M'");

    let (status, _, error) = machine.run(&["diagnostics", "-k", "absent.cl"]);
    assert_eq!((status, error.trim()), (2, "error: cannot read absent.cl: there is no such file"));
}
