//! Lints in the editor and in `check`.

use serde_json::{Value, json};

use crate::{
    editor::{Diagnostic, Editor, assert_says},
    machine::Machine,
    two_judges::actions,
};

const DIVERGENT: &str = "kernel void k(int n, int spare) {
    if (get_global_id(0) >= n) return;
    barrier(CLK_LOCAL_MEM_FENCE);
}\n";

fn codes(problems: &[Diagnostic]) -> Vec<(&str, u64)> {
    let code = |it: &'_ Diagnostic| it.raw["severity"].as_u64().unwrap();
    problems.iter().map(|it| (it.raw["code"].as_str().unwrap_or(&it.message), code(it))).collect()
}

/// The problems once both the driver and the slower lints have answered.
fn with_flow_lint(editor: &mut Editor<'_>, name: &str) -> Vec<Diagnostic> {
    let mut problems = editor.verdict(name);
    while problems.iter().all(|it| it.raw["code"] != "divergent-barrier") {
        problems = editor.next_problems(name);
    }
    problems
}

/// Applies the edits of an action to ASCII text.
fn apply(text: &str, action: &Value) -> String {
    let offset = |at: &Value| {
        let lines = text.split_inclusive('\n').take(at["line"].as_u64().unwrap() as usize);
        lines.map(str::len).sum::<usize>() + at["character"].as_u64().unwrap() as usize
    };
    let changes = action["edit"]["changes"].as_object().unwrap();
    let mut text = text.to_owned();
    for edit in changes.values().flat_map(|it| it.as_array().unwrap()).rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        text.replace_range(range, edit["newText"].as_str().unwrap());
    }
    text
}

#[test]
fn lints_stay_when_the_driver_accepts_the_text_even_as_errors() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", DIVERGENT);
    let problems = with_flow_lint(&mut editor, "k.cl");
    assert_eq!(codes(&problems), [("divergent-barrier", 2), ("unused", 4)]);
    assert_eq!((&problems[0].raw["tags"], &problems[1].raw["tags"]), (&Value::Null, &json!([1])));
    let condition = &problems[0].raw["relatedInformation"][0]["location"]["range"]["start"];
    assert_eq!(*condition, json!({ "line": 1, "character": 8 }));

    machine.write(
        "strict/opencl.json",
        r#"{ "lints": { "divergent-barrier": "error", "unused": "off" } }"#,
    );
    editor.open("strict/k.cl", DIVERGENT);
    assert_eq!(codes(&with_flow_lint(&mut editor, "strict/k.cl")), [("divergent-barrier", 1)]);
}

#[test]
fn a_lint_that_the_driver_repeats_shows_once() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    let kernel = |comment: &str| {
        format!(
            "kernel void k(global float4 *out) {{ {comment}
            float a[2] = {{1, 2}};
            out[0] = a[2];
            out[1] = (1.0f, 2.0f, 3.0f, 4.0f);
            printf(\"%d\", a[0]);
        }}"
        )
    };
    editor.open("k.cl", &kernel(""));
    let ours = [("constant-index", 2), ("vector-cast-comma", 2), ("printf-format", 2)];
    assert_eq!(codes(&editor.verdict("k.cl")), ours);
    editor.replace("k.cl", &kernel("// opencl-ignore-file"));
    let theirs = editor.verdict("k.cl");
    assert!(
        theirs.len() >= 2 && theirs.iter().all(|it| it.raw["source"] != "opencl"),
        "{theirs:#?}"
    );
}

#[test]
fn quick_fixes_mend_one_or_all_or_silence() {
    let machine = Machine::without_drivers();
    let mut editor = Editor::start(&machine, json!({ "trusted": false }));
    let text =
        "kernel void k(global float *p) {\n  p[0] = p[1] * 0.1;\n  p[2] = p[1] * 0.2 + 1.;\n}\n";
    editor.open("k.cl", text);
    let problem = editor.next_problems("k.cl")[0].raw.clone();
    let fixed: Vec<String> =
        actions(&mut editor, "k.cl", &problem).iter().map(|it| apply(text, it)).collect();
    let one = text.replace("0.1", "0.1f");
    let all = one.replace("0.2 + 1.", "0.2f + 1.f");
    let silenced = text.replace("  p[0]", "  // opencl-ignore: double-promotion\n  p[0]");
    assert_eq!(fixed, [one, all.clone(), silenced]);

    let context = json!({ "diagnostics": [], "only": ["source.fixAll"] });
    let params = json!({ "textDocument": { "uri": editor.uri("k.cl") }, "range": problem["range"], "context": context });
    let on_save = editor.request("textDocument/codeAction", params);
    assert_eq!((apply(text, &on_save[0]), &on_save[1]), (all, &Value::Null));
}

#[test]
fn a_header_has_its_own_lints_and_its_kernel_does_not() {
    let machine = Machine::without_drivers();
    let (header, kernel) = (
        "real dim(real x) { return x * 0.1; }\n",
        "typedef float real;\n#include \"a.h\"\nkernel void k(void) {}\n",
    );
    machine.write("a.h", header);
    machine.write("k.cl", kernel);
    let mut editor = Editor::start(&machine, json!({ "trusted": false }));
    editor.open("k.cl", kernel);
    assert_eq!((editor.next_problems("k.cl"), editor.problems("a.h")), (vec![], vec![]));
    editor.open("a.h", header);
    assert_eq!(codes(&editor.next_problems("a.h")), [("double-promotion", 2)]);
}

#[test]
fn check_reports_lints_with_the_devices_limits_and_the_projects_levels() {
    let machine = Machine::with_pocl();
    machine.write("k.cl", DIVERGENT);
    machine.write(
        "big.cl",
        "kernel void k(global int *p) { local int t[1 << 28]; t[0] = 1; *p = t[0]; }",
    );
    let (status, text, _) = machine.run(&["check", "."]);
    assert_eq!(status, 0, "{text}");
    assert_says(&text, "warning[divergent-barrier]");
    assert_says(&text, "warning[device-limit]: `k` needs 1 GiB of local memory");
    assert_says(&text, "0 errors, 2 warnings");

    machine.write(
        "opencl.json",
        "{ \"lints\": {\n  \"divergent-barrier\": \"error\",\n  \"unusd\": \"off\"\n} }",
    );
    let (status, text, _) = machine.run(&["check", "--no-driver", "k.cl"]);
    assert_eq!(status, 1);
    assert_says(&text, "error[divergent-barrier]");
    assert_says(&text, "\"unusd\" is not known");
    assert_says(&text, "opencl.json:3:3");
}

#[test]
fn the_examples_are_clean() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");
    let (_, text, _) =
        Machine::without_drivers().run(&["check", "--no-driver", "--format=json", examples]);
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["problems"], json!([]));
}
