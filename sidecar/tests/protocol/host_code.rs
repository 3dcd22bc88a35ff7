//! Host code and its kernels, in the editor and on the command line. `hostcode` tests the analysis itself.

use std::fs;

use serde_json::{Value, json};

use crate::{
    editor::{Diagnostic, Editor, assert_no_error, assert_says, only_error},
    host_source::{ask, position},
    machine::Machine,
    verdicts::check_cases,
};

const KERNEL: &str = "kernel void scale(global REAL *values, int count) {
    local REAL tile[TILE];
    tile[7] = values[count];
    values[get_global_id(0)] = tile[7];
}
";

const HOST: &str = r#"#include <CL/cl.h>
void run(cl_context context, cl_command_queue queue, cl_mem buffer, int tile, size_t size) {
    char options[64];
    const char *source = read_file("scale.cl");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    sprintf(options, "-DREAL=float -DTILE=%d", tile);
    clBuildProgram(program, 0, NULL, options, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "scale", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, 1, sizeof(int), &tile);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
}
"#;

fn project(machine: Machine) -> Machine {
    machine.write("scale.cl", KERNEL);
    machine.write("main.c", HOST);
    machine
}

/// With both files open, and checked.
fn editing(machine: &Machine) -> Editor<'_> {
    let mut editor = Editor::start(machine, json!({}));
    editor.open("scale.cl", KERNEL);
    assert_no_error(&editor.next_problems("scale.cl"));
    editor.open_as("main.c", "c", HOST);
    editor
}

/// Waits until a file's problems pass the test.
fn problems_when(
    editor: &mut Editor<'_>,
    name: &str,
    test: fn(&[Diagnostic]) -> bool,
) -> Vec<Diagnostic> {
    while !test(&editor.problems(name)) {
        editor.wait_for("textDocument/publishDiagnostics");
    }
    editor.problems(name)
}

/// Each location as `NAME:LINE`.
fn lines(locations: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let name = it["uri"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        format!("{name}:{}", it["range"]["start"]["line"].as_u64().unwrap() + 1)
    };
    locations.as_array().unwrap().iter().map(line).collect()
}

/// The text of the `opencl.json` that a `WorkspaceEdit` creates.
fn new_manifest(edit: &Value) -> String {
    edit["documentChanges"][1]["edits"][0]["newText"]
        .as_str()
        .unwrap_or_else(|| panic!("{edit:#}"))
        .to_owned()
}

fn creating_files(machine: &Machine) -> Editor<'_> {
    let mut editor = Editor::spawn(machine);
    let edits = json!({ "documentChanges": true, "resourceOperations": ["create"] });
    editor.initialize(json!({ "capabilities": { "workspace": { "workspaceEdit": edits } } }));
    editor
}

#[test]
fn every_stored_case_is_right() {
    check_cases("hosts.json", Machine::without_drivers);
}

#[test]
fn a_kernel_opens_clean_with_the_driver_too_and_says_where_its_macros_come_from() {
    let machine = project(Machine::with_pocl());
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("scale.cl", KERNEL);
    assert_no_error(&editor.verdict("scale.cl"));
    let was_red = |it: &Value| it["params"]["diagnostics"].to_string().contains("\"severity\":1");
    assert!(!editor.received.iter().any(was_red));
    let context = editor.received.iter().rfind(|it| it["method"] == "opencl/buildContext").unwrap();
    assert_eq!(
        context["params"]["host"],
        json!({ "uri": editor.uri("main.c"), "line": 3, "options": ["-DREAL=float"], "unknown": ["TILE"] })
    );
    let mut at = |method, text| ask(&mut editor, "scale.cl", method, position(KERNEL, text));
    assert_says(&at("hover", "TILE")["contents"], "main.c:6");
    assert_eq!(lines(&at("definition", "TILE")), ["main.c:6"]);

    editor.replace("scale.cl", &KERNEL.replace("[count]", "[COUNT]"));
    editor.build_state("scale.cl");
    assert_says(&only_error(&editor.problems("scale.cl")).message, "COUNT");
    assert_eq!(machine.run(&["check", ".", "--deny-warnings"]).0, 0);
}

#[test]
fn a_run_takes_known_values_and_never_a_stand_in() {
    let machine = project(Machine::without_drivers());
    let run = |options: Value| {
        let args = json!({ "values": { "fill": 2, "expect": { "fill": 2 } }, "count": 0 });
        let entry = json!({ "name": "a", "file": "scale.cl", "kernel": "scale", "global": [1], "args": args, "options": options });
        machine.write("opencl.json", json!({ "runs": [entry] }).to_string());
        let (status, stdout, stderr) = machine.run(&["run", "a"]);
        (status, stdout + &stderr)
    };
    let (status, output) = run(json!([]));
    assert_ne!(status, 0);
    assert_says(&output, "-DTILE");
    assert_eq!(run(json!(["-DTILE=8"])).0, 0);
}

#[test]
fn an_edit_on_either_side_checks_the_other() {
    let machine = project(Machine::without_drivers());
    let mut editor = editing(&machine);
    editor.replace("scale.cl", &KERNEL.replace("int count", "long count"));
    let problems = problems_when(&mut editor, "main.c", |it| !it.is_empty());
    let error = &only_error(&problems).raw;
    assert_eq!(
        (&error["code"], &error["range"]["start"]),
        (&json!("host-argument-size"), &position(HOST, "sizeof(int)"))
    );
    assert_eq!(lines(&json!([error["relatedInformation"][0]["location"]])), ["scale.cl:1"]);

    editor.replace("main.c", &HOST.replace("-DREAL=float", ""));
    let problems = problems_when(&mut editor, "scale.cl", |it| it.iter().any(|it| it.is_error));
    assert_says(&problems[0].message, "REAL");
    machine.write("other.py", "import pyopencl as cl\ncl.Program(c, open('scale.cl').read()).build('-DREAL=int -DTILE=8')");
    problems_when(&mut editor, "scale.cl", |it| it.iter().all(|it| !it.is_error));
}

#[test]
fn navigation_crosses_the_border_and_leaves_the_rest_to_the_hosts_server() {
    let machine = project(Machine::without_drivers());
    let mut editor = editing(&machine);
    let mut at = |method, text| ask(&mut editor, "main.c", method, position(HOST, text));
    assert_eq!(lines(&at("definition", "scale\", ")), ["scale.cl:1"]);
    assert_says(&at("hover", "scale\", ")["contents"], "/* 1 */ int count");
    assert_eq!(at("completion", "scale\", ")["items"][0]["label"], "scale");
    assert_eq!(lines(&at("references", "scale\", ")), ["scale.cl:1", "main.c:8", "main.c:11"]);
    assert_eq!(at("inlayHint", "&buffer")[0]["label"][0]["value"], "global REAL *values:");
    for method in ["definition", "hover", "completion", "references", "rename"] {
        assert_eq!(at(method, "kernel, 0"), Value::Null, "{method}");
    }

    let mut at = |method| ask(&mut editor, "scale.cl", method, position(KERNEL, "scale"));
    assert_eq!(lines(&at("references")), ["scale.cl:1", "main.c:8", "main.c:11"]);
    let renamed = at("rename");
    let edits = &renamed["changes"][editor.uri("main.c")];
    let range = json!({ "start": position(HOST, "scale\", "), "end": position(HOST, "\", NULL") });
    assert_eq!(*edits, json!([{ "range": range, "newText": "other" }]));
}

#[test]
fn kernels_are_completed_after_a_pyopencl_programs_dot() {
    let machine = project(Machine::without_drivers());
    let mut editor = editing(&machine);
    let text = "import pyopencl as cl\nprogram = cl.Program(c, open('scale.cl').read()).build()\nprogram.\ncl.\n";
    editor.open_as("main.py", "python", text);
    let mut at = |text_after| ask(&mut editor, "main.py", "completion", position(text, text_after));
    assert_eq!(at("\ncl.\n")["items"][0]["label"], "scale");
    assert_eq!(
        ask(&mut editor, "main.py", "completion", json!({ "line": 3, "character": 3 })),
        Value::Null
    );
}

#[test]
fn a_kernel_string_gets_references_and_the_drivers_verdict() {
    let machine = Machine::with_pocl();
    let text = r#"import pyopencl as cl
program = cl.Program(context, """
int next(int x) { return __builtin_missing(x); }
kernel void fill(global int *out) { out[0] = N; out[1] = next(1); }
""").build("-DN=1")
program.fill(queue, (1,), None, out)
"#;
    machine.write("main.py", text);
    let mut editor = Editor::start(&machine, json!({}));
    editor.open_as("main.py", "python", text);
    assert_says(&only_error(&editor.verdict("main.py")).message, "missing");
    let mut references = |at| lines(&ask(&mut editor, "main.py", "references", position(text, at)));
    assert_eq!(references("fill(global"), ["main.py:4", "main.py:6"]);
    assert_eq!(references("next(1"), ["main.py:3", "main.py:4"]);
}

#[test]
fn what_was_inferred_can_be_saved() {
    let machine = project(Machine::without_drivers());
    let mut editor = creating_files(&machine);
    editor.open("scale.cl", KERNEL);
    assert_no_error(&editor.next_problems("scale.cl"));
    let params = json!({ "uri": editor.uri("scale.cl") });
    let saved = editor.request("opencl/saveInferredOptions", params.clone());
    assert_eq!(saved["manifest"], editor.uri("opencl.json"));
    let text = new_manifest(&saved["edit"]);
    let configuration = &serde_json::from_str::<Value>(&text).unwrap()["configurations"][0];
    assert_eq!(
        [&configuration["files"], &configuration["options"]],
        [&json!(["scale.cl"]), &json!(["-DREAL=float"])]
    );

    machine.write("opencl.json", text);
    editor.wait(|it| {
        it["method"] == "opencl/buildContext" && it["params"]["origins"][0] == "opencl.json"
    });
    assert_says(
        &editor.try_request("opencl/saveInferredOptions", params)["error"]["message"],
        "TILE",
    );
}

#[test]
fn a_neighbours_name_leads_to_it_and_to_a_prelude() {
    let machine = Machine::without_drivers();
    let text = "kernel void k(global float *v) { v[0] = twice(v[0]); }";
    machine.write("common.cl", "\nfloat twice(float x) { return 2 * x; }");
    machine.write("k.cl", text);
    let mut editor = creating_files(&machine);
    editor.open("k.cl", text);
    only_error(&editor.next_problems("k.cl"));
    let mut at = |method| ask(&mut editor, "k.cl", method, position(text, "twice"));
    assert_eq!(lines(&at("definition")), ["common.cl:2"]);
    let fix = at("codeAction")[0].take();
    assert_eq!(fix["title"], "Add common.cl as a prelude");
    machine.write("opencl.json", new_manifest(&fix["edit"]));
    problems_when(&mut editor, "k.cl", <[_]>::is_empty);
}

#[test]
fn a_target_keeps_the_local_driver_out() {
    let machine = Machine::with_pocl();
    let text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *h, global int *v) { h[0] += (half)1; v[0] = qcom_dot8_acc(1u, 2u, 3); }";
    machine.write("k.cl", text);
    let check = |target: &str| {
        machine.write(
            "opencl.json",
            json!({ "configurations": [{ "name": "far", "target": target }] }).to_string(),
        );
        let (status, stdout, stderr) = machine.run(&["check", "k.cl"]);
        (status, stdout + &stderr)
    };
    assert_eq!(check("adreno").0, 0);
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", text);
    assert_eq!(editor.build_state("k.cl"), "skipped");
    assert_eq!(editor.problems("k.cl"), []);

    assert_says(check("mali").1, "qcom_dot8_acc");
    assert_says(check("adrenno").1, "none of nvidia, amd");
    assert_says(check("k.cl").1, "lists no device");
    fs::write(machine.root().join("other.json"), machine.run(&["clinfo"]).1).unwrap();
    assert_says(check("other.json").1, "qcom_dot8_acc");
}

#[test]
fn the_setting_turns_the_reading_of_hosts_off() {
    let machine = project(Machine::without_drivers());
    let mut editor = editing(&machine);
    editor.configure(json!({ "hostSource": false }));
    problems_when(&mut editor, "scale.cl", |it| it.iter().any(|it| it.is_error));
}
