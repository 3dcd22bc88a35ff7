//! `opencl.json` in the editor, and the quick fixes that write it.

use serde_json::{Value, json};

use crate::{
    editor::{Editor, assert_no_error, assert_says, only_error},
    machine::Machine,
    two_judges::actions,
};

pub(crate) const PRECISIONS: &str = r#"{
  // Two ways to build.
  "configurations": [
    { "name": "single", "options": ["-DREAL=float"], "prelude": ["common.cl"] },
    { "name": "broken", "options": ["-DREAL=float -DBROKEN"], "prelude": ["common.cl"] },
  ],
}"#;
pub(crate) const COMMON: &str = "// one\n// two\nREAL twice(REAL x) { return 2 * x; }\n";
pub(crate) const KERNEL: &str = "kernel void k(global REAL *o) {\n#ifdef BROKEN\n  o[0] = nope;\n#endif\n  o[1] = twice(o[1]);\n}\n";

fn project() -> Machine {
    let machine = Machine::with_pocl();
    machine.write("opencl.json", PRECISIONS);
    machine.write("common.cl", COMMON);
    machine
}

#[test]
fn a_configuration_feeds_both_judges_and_can_be_switched() {
    let machine = project();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("src/k.cl", KERNEL);
    assert_no_error(&editor.next_problems("src/k.cl"));
    let context = editor.wait_for("opencl/buildContext");
    assert_eq!(
        (&context["configurations"], &context["configuration"]),
        (&json!(["single", "broken"]), &json!("single"))
    );
    assert_eq!(editor.build_state("src/k.cl"), "passed");

    editor.configure(json!({ "preferredConfigurations": ["broken"] }));
    assert_eq!(only_error(&editor.verdict("src/k.cl")).line, 3);
}

#[test]
fn a_mistake_shows_at_its_line_and_the_last_good_state_holds() {
    let machine = project();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", KERNEL);
    editor.verdict("k.cl");
    editor.open_as("opencl.json", "jsonc", &PRECISIONS.replace(r#"["-DREAL=float"]"#, "7"));
    assert_eq!(editor.build_state("k.cl"), "passed");
    assert_eq!(only_error(&editor.problems("opencl.json")).line, 4);

    editor.replace("opencl.json", &PRECISIONS.replace("-DREAL=float\"", "-DREAL=float -DBROKEN\""));
    only_error(&editor.verdict("k.cl"));
    assert_eq!(editor.problems("opencl.json"), []);
}

/// Makes the action's one edit to the file on disk, and gives the new text.
fn apply(machine: &Machine, actions: &[Value], title: &str) -> String {
    let action =
        actions.iter().find(|it| it["title"] == title).unwrap_or_else(|| panic!("{actions:#?}"));
    let changes = action["edit"]["documentChanges"].as_array().unwrap();
    let old = std::fs::read_to_string(machine.root().join("opencl.json"));
    assert_eq!(changes[0]["kind"] == "create", old.is_err());
    let edit = &changes.last().unwrap()["edits"][0];
    let kept = edit["range"]["start"]["line"].as_u64().unwrap() as usize;
    let head: String = old.unwrap_or_default().split_inclusive('\n').take(kept).collect();
    let new = head + edit["newText"].as_str().unwrap();
    machine.write("opencl.json", &new);
    new
}

#[test]
fn defining_a_name_keeps_the_comments() {
    let machine = project();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", &KERNEL.replace("o[1] =", "o[TILE] ="));
    let problem = only_error(&editor.verdict("k.cl")).raw.clone();
    let text = apply(
        &machine,
        &actions(&mut editor, "k.cl", &problem),
        "Define TILE for all files of the configuration single...",
    );
    assert_eq!(text, PRECISIONS.replace(r#"["-DREAL=float"]"#, r#"["-DREAL=float", "-DTILE=1"]"#));
    assert_no_error(&editor.verdict("k.cl"));
}

#[test]
fn adding_an_include_folder_creates_the_file() {
    let machine = Machine::with_pocl();
    machine.write("third party/lib/n.h", "#define N 1\n");
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("src/k.cl", "#include \"lib/n.h\"\nkernel void k(global int *o) { o[0] = N; }\n");
    let problem = only_error(&editor.verdict("src/k.cl")).raw.clone();
    let actions = actions(&mut editor, "src/k.cl", &problem);
    assert_says(apply(&machine, &actions, "Add this include folder: third party"), "third party");
    assert_no_error(&editor.verdict("src/k.cl"));
}
