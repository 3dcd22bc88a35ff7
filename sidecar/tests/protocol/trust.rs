//! What a workspace may do before, or without, a client's word that it is trusted.

use serde_json::json;

use crate::{
    editor::{Editor, assert_says},
    machine::Machine,
};

const KERNEL: &str = "kernel void k(global int *o) { o[0] = N; }";

#[test]
fn only_true_is_trust_and_silence_changes_nothing() {
    let machine = Machine::with_test_driver();
    for value in [json!("false"), json!("true"), json!(0), json!({}), json!(false)] {
        let mut editor = Editor::start(&machine, json!({ "trusted": value }));
        editor.configure(json!({ "maxNumberOfProblems": 7 }));
        editor.open("k.cl", KERNEL);
        assert_eq!(editor.build_state("k.cl"), "skipped", "{value}");
    }
    assert_eq!(machine.journal(), []);
}

#[test]
fn a_silent_client_builds_with_only_the_harmless_options_of_the_workspace() {
    let machine = Machine::with_pocl();
    let options =
        ["-DN=1 -cl-mad-enable -Xclang -load -Wp,-MD,out", "\"-cl-std=CL1.2 -fplugin=a.so\""];
    machine.write("opencl.json", json!({ "configurations": [{ "options": options }] }).to_string());
    machine.write("compile_flags.txt", "-cl-opt-disable -o out\n");
    let mut editor = Editor::start(&machine, json!({ "buildOptions": ["-cl-std=CL2.0"] }));
    editor.open("k.cl", KERNEL);
    let told = editor.wait_for("window/showMessage")["message"].take();
    assert_says(
        told,
        ": -cl-opt-disable -o out -Xclang -load -Wp,-MD,out -cl-std=CL1.2 -fplugin=a.so.",
    );
    assert_eq!(editor.build_state("k.cl"), "passed");
    let given = |editor: &mut Editor<'_>| {
        editor.request("opencl/buildLog", json!({ "uri": editor.uri("k.cl") }))["options"]
            .to_string()
    };
    assert!(given(&mut editor).ends_with(r#""-cl-std=CL2.0","-cl-mad-enable"]"#));

    machine.write("opencl.json", r#"{ "configurations": [{ "options": ["-DN=1 -unheard-of"] }] }"#);
    machine.write("compile_flags.txt", "");
    editor.configure(json!({ "trusted": true }));
    editor.build_state("k.cl");
    assert_says(given(&mut editor), "-unheard-of");
}
