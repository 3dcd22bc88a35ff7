//! What Tune will and will not call a winner.

use serde_json::{Value, json};

use crate::{
    editor::{Editor, assert_says},
    run_command::{check_problems, project, report},
};

const SUM: &str = "kernel void k(global int *o) { volatile int s = 0; for (int i = 0; i < WORK; i++) s += i; o[0] = 1; }";

fn entry(defines: Value) -> Value {
    json!({ "global": [1], "args": { "o": {} }, "tune": { "defines": defines } })
}

fn states(report: &Value) -> Vec<&str> {
    report["variants"].as_array().unwrap().iter().map(|it| it["state"].as_str().unwrap()).collect()
}

#[test]
fn variants_with_the_same_text_are_one() {
    let source = format!(
        "#ifndef MODE\n#define MODE 0\n#endif\n#if MODE > 5\n#define WORK 2\n#else\n#define WORK 1\n#endif\n{SUM}"
    );
    let report = report(&project(&source, entry(json!({ "MODE": [1, 6, 7] }))), &["--tune"], 0);
    assert_eq!(states(&report), ["timed", "skipped", "timed", "skipped"]);
    assert_eq!(report["variants"][1]["reason"], "It is the same as the entry.");
    assert_says(&report["variants"][3]["reason"], "MODE=6");
}

#[test]
fn a_define_must_be_able_to_make_a_difference() {
    for (before, says) in [
        ("#define WORK 1\n#ifndef N\n#define N 1\n#endif\n", "never reads `N`"),
        ("#undef N\n#define N 1\n#define WORK N\n", "sets `N` itself"),
        ("#if N > 99\n#error\n#endif\n#define N 1\n#define WORK N\n", "sets `N` itself"),
    ] {
        let machine = project(&format!("{before}{SUM}"), entry(json!({ "N": [2, 3] })));
        check_problems(&report(&machine, &["--tune"], 2), &[("\"N\"", says)]);
    }
    let capped = format!("#if N > 2\n#undef N\n#define N 2\n#endif\n#define WORK N\n{SUM}");
    let report = report(&project(&capped, entry(json!({ "N": [3, 1] }))), &["--tune"], 0);
    assert_eq!(states(&report), ["skipped", "timed", "timed"]);
}

#[test]
fn a_header_that_is_saved_during_a_tune_changes_no_variant() {
    let source = "#include \"n.h\"\nkernel void k(global int *o) { o[0] = VALUE + 0 * N; }";
    let mut run = entry(json!({ "N": [1, 2] }));
    run["options"] = json!(["-DN=0"]);
    let machine = project(source, run);
    machine.write("n.h", "#define VALUE 1");
    let mut editor = Editor::start(&machine, json!({}));
    let params = json!({ "manifest": editor.uri("opencl.json"), "name": "k", "mode": "tune", "workDoneToken": "t" });
    editor
        .send(json!({ "jsonrpc": "2.0", "id": "tune", "method": "opencl/run", "params": params }));
    editor.wait(|it| {
        it["params"]["value"]["message"].as_str().is_some_and(|it| it.starts_with("1 of"))
    });
    machine.write("n.h", "#define VALUE 2");
    assert_eq!(states(&editor.wait(|it| it["id"] == "tune")["result"]["report"]), ["timed"; 3]);
}

#[test]
fn outputs_are_compared_number_by_number_where_a_define_changes_their_width() {
    let source = "kernel void k(global WIDE *o) { for (int i = 0; i < 4; i++) ((global int *)o)[i] = i * STEP; }";
    let run = json!({ "global": [1], "options": ["-DWIDE=int", "-DSTEP=1"], "args": { "o": { "values": [0, 0, 0, 0] } },
        "tune": { "defines": { "WIDE": ["int4"], "STEP": [1, 2] } } });
    assert_eq!(
        states(&report(&project(source, run), &["--tune"], 0)),
        ["timed", "timed", "rejected"]
    );
}
