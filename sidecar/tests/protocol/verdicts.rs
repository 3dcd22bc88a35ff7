//! Inputs on which a wrong verdict, or the loss of a file, is easily had.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::{
    editor::{Editor, assert_no_error, assert_says, only_error},
    machine::{Machine, data},
    run_command::{check_problems, project, report, set_entry},
};

const FILL: &str =
    "kernel void k(global float *out) { out[get_global_id(0)] = 100 * get_global_id(0); }";

#[test]
fn every_stored_case_gets_its_verdict() {
    check_cases("verdicts.json", Machine::with_pocl);
}

pub(crate) fn check_cases(file: &str, new_machine: fn() -> Machine) {
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(data(file)).unwrap()).unwrap();
    assert!(!cases.is_empty());
    let strings = |list: &Value| {
        Vec::from_iter(
            list.as_array().into_iter().flatten().map(|it| it.as_str().unwrap().to_owned()),
        )
    };
    for case in cases {
        let machine = new_machine();
        for (name, contents) in case["files"].as_object().unwrap() {
            machine.write(name, contents.as_str().map_or(contents.to_string(), str::to_owned));
        }
        for (name, source) in case["arrays"].as_object().into_iter().flatten() {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/arrays/test-data");
            machine.write(name, fs::read(folder.join(source.as_str().unwrap())).unwrap());
        }
        for step in case["steps"].as_array().unwrap() {
            let (status, stdout, stderr) =
                machine.run(&Vec::from_iter(step["command"].as_str().unwrap().split(' ')));
            let output = stdout + &stderr;
            let is_in = |pattern: &String| Regex::new(pattern).unwrap().is_match(&output);
            let is_right = step["status"].as_array().unwrap().contains(&status.into())
                && strings(&step["says"]).iter().all(is_in)
                && !strings(&step["never"]).iter().any(is_in);
            assert!(is_right, "{}: status {status}\n{output}", case["name"]);
        }
        for name in strings(&case["unchanged"]) {
            assert_eq!(
                fs::read_to_string(machine.root().join(&name)).unwrap(),
                case["files"][&name]
            );
        }
    }
}

#[test]
fn save_replaces_no_source_and_no_reference_but_may_feed_another_run() {
    let machine = project(FILL, json!({}));
    machine.write("other.cl", "#include \"table.dat\"");
    for (name, refusal) in [
        ("table.dat", Some("a source file")),
        ("host.py", Some("a source file")),
        ("gold.bin", Some("\"later\" expects")),
        ("feed.bin", None),
    ] {
        machine.write(name, "kept");
        let run = |name: &str, out: Value| json!({ "name": name, "file": "k.cl", "kernel": "k", "global": [1], "args": { "out": out } });
        let later = run("later", json!({ "file": "feed.bin", "expect": { "file": "./gold.bin" } }));
        machine.write(
            "opencl.json",
            json!({ "runs": [run("k", json!({ "save": name })), later] }).to_string(),
        );
        let report = report(&machine, &[], if refusal.is_some() { 2 } else { 0 });
        refusal.inspect(|it| assert_says(report["problems"][0]["message"].as_str().unwrap(), it));
        assert_eq!(
            fs::read(machine.root().join(name)).unwrap() == b"kept",
            refusal.is_some(),
            "{name}"
        );
    }
}

#[test]
fn values_that_fit_no_picture_leave_the_old_one() {
    let machine = project(FILL, json!({ "args": { "out": { "width": 4, "save": "out.png" } } }));
    machine.write("out.png", "kept");
    check_problems(&report(&machine, &[], 2), &[("out.png", "\"range\": [0, 700]")]);
    assert_eq!(fs::read(machine.root().join("out.png")).unwrap(), b"kept");
    set_entry(
        &machine,
        json!({ "args": { "out": { "width": 4, "save": "out.png", "range": [0, 700] } } }),
    );
    report(&machine, &[], 0);
    assert!(fs::read(machine.root().join("out.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_drivers_own_macros_decide_a_type() {
    let source = "#if POCL_DEVICE_ADDRESS_BITS == 64 && !defined(__NV_CL_C_VERSION)\ntypedef int number;\n#else\n\
                  typedef float number;\n#endif\nkernel void k(global int *out, number a) { out[0] = a % 2; }";
    let machine = project(
        source,
        json!({ "global": [1], "args": { "out": { "expect": { "fill": 1 } }, "a": 3 } }),
    );
    check_problems(&report(&machine, &[], 0), &[]);
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", source);
    assert_no_error(&editor.verdict("k.cl"));
    let text = editor.request("opencl/preprocess", json!({ "uri": editor.uri("k.cl") }));
    assert_says(text, "typedef int number");
}

#[test]
fn a_type_that_the_driver_reads_otherwise_is_never_launched() {
    // No driver has this attribute, but the front end takes it to have all.
    let differs = |ours: &str, theirs: &str| {
        format!("#if __has_attribute(unheard_of)\n{ours}\n#else\n{theirs}\n#endif\n")
    };
    for (ours, theirs) in [
        ("typedef float T;", "typedef int T;"),
        ("#define T uint", "#define T int"),
        ("typedef struct { int a, b; } T;", "typedef struct { int b, a; } T;"),
        ("typedef struct { char a; int b[2]; } T;", "typedef struct { char a; float b[2]; } T;"),
    ] {
        let source = differs(ours, theirs) + "kernel void k(global T *all) {}";
        let machine = project(&source, json!({ "args": { "all": {} } }));
        check_problems(&report(&machine, &[], 2), &[("all", "another type or layout")]);
    }
}

#[test]
fn the_driver_confirms_every_kind_of_member() {
    let source = "typedef enum { A } E; typedef half Stored; typedef global float4 *Pointer;\n\
        typedef struct { const signed char c; E e; float3 v[2][2]; union { uint u; float f; }; atomic_int n; bool b;\n\
        struct { ulong l; } inner[3]; } T;\n\
        kernel void k(global T *t, constant Stored *h, Pointer p, local T *l, global float (*rows)[2], E e) {}\n#define e 1";
    let args = json!({ "t": {}, "h": {}, "p": {}, "l": { "count": 1 }, "rows": {}, "e": 0 });
    check_problems(&report(&project(source, json!({ "args": args })), &[], 0), &[]);
}

#[test]
fn a_dimension_is_drafted_from_any_constant() {
    for call in ["get_global_id(Y)", "get_global_id(Y * 2 - 1)", "id(Y)"] {
        let machine = Machine::without_drivers();
        let mut editor = Editor::start(&machine, json!({}));
        editor.open("k.cl", &format!("enum {{ X, Y }}; int id(int d) {{ return get_global_id(d); }}\nkernel void k(global int *o) {{ o[{call}] = id(X); }}"));
        let draft =
            editor.request("opencl/draftRun", json!({ "uri": editor.uri("k.cl"), "kernel": "k" }));
        assert_says(
            draft["edit"]["documentChanges"][1]["edits"][0]["newText"].as_str().unwrap(),
            "[256, 256]",
        );
    }
}

#[test]
fn an_entry_that_names_what_is_gone_is_marked_until_it_is_mended() {
    let machine = project(FILL, json!({ "args": { "result": {} } }));
    let (status, stdout, _) = machine.run(&["check", "k.cl", "--no-driver"]);
    assert_eq!(status, 1);
    assert_says(stdout, "There is no parameter `result`");

    let mut editor = Editor::start(&machine, json!({}));
    editor.open_as(
        "opencl.json",
        "jsonc",
        &fs::read_to_string(machine.root().join("opencl.json")).unwrap(),
    );
    assert_says(
        format!("{:?}", editor.next_problems("opencl.json")),
        "There is no parameter `result`",
    );
    machine.write("k.cl", FILL.replace("out", "result"));
    assert_eq!(editor.next_problems("opencl.json"), []);
}

#[test]
fn check_does_not_pass_what_it_cannot_read() {
    let check = |spoil: &dyn Fn(&Path), says: &str| {
        let machine = Machine::without_drivers();
        machine.write("k.cl", FILL);
        spoil(&machine.root());
        let (status, stdout, stderr) = machine.run(&["check", ".", "--no-driver"]);
        assert_eq!(status, 2, "{stdout}{stderr}");
        assert_says(stderr, says);
    };
    check(&|root| symlink("gone.json", root.join("opencl.json")).unwrap(), "links to gone.json");
    check(&|root| fs::create_dir(root.join("compile_flags.txt")).unwrap(), "it is a folder");
    check(&|root| symlink("gone.cl", root.join("linked.cl")).unwrap(), "linked.cl");
    check(&|root| fs::write(root.join("k.clcpp"), FILL).unwrap(), "k.clcpp could not be checked");
}

#[test]
fn check_does_not_pass_a_folder_that_it_may_not_enter() {
    let machine = Machine::without_drivers();
    machine.write("k.cl", FILL);
    machine.write("locked/k.cl", "broken");
    let set_mode = |mode| {
        fs::set_permissions(machine.root().join("locked"), fs::Permissions::from_mode(mode))
            .unwrap()
    };
    set_mode(0);
    // The superuser may enter all the same, and then meets the error inside.
    let expected = if fs::read_dir(machine.root().join("locked")).is_ok() { 1 } else { 2 };
    let (status, stdout, stderr) = machine.run(&["check", ".", "--no-driver"]);
    set_mode(0o755);
    assert_eq!(status, expected);
    assert_says(stdout + &stderr, "locked");
}

#[test]
fn a_temporary_folder_without_room_is_not_the_kernels_fault() {
    let machine = project(FILL, json!({ "args": { "out": {} } }));
    fs::remove_dir(machine.outside("tmp")).unwrap();
    for command in [["check", "k.cl"], ["run", "k"]] {
        let (status, _, stderr) = machine.run(&command);
        assert_eq!(status, 2);
        assert_says(stderr, "is full or cannot be written");
    }
}

#[test]
fn a_count_past_the_cap_is_not_given_as_exact() {
    let machine = Machine::without_drivers();
    machine.write(
        "k.cl",
        (0..1000).map(|it| format!("int f{it}() {{ return absent{it}; }}\n")).collect::<String>(),
    );
    assert_says(machine.run(&["check", "k.cl", "--no-driver"]).1, "at least 201 errors");
}

#[test]
fn the_front_ends_words_lead_and_a_keyword_is_one_error() {
    let machine = Machine::with_pocl();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open(
        "k.cl",
        "kernel void k(global float *v) {\n    float local = v[0];\n    v[1] = 2 * (local + 1);\n}",
    );
    let problems = editor.verdict("k.cl");
    assert!(only_error(&problems).message.starts_with("`local` is a keyword"), "{problems:#?}");
    assert!(problems[0].raw["source"].as_str().unwrap().chars().count() <= 25);
    editor.replace("k.cl", "kernel void k(global float *v) { v[0] = SCALE; }");
    assert_says(&only_error(&editor.verdict("k.cl")).message, "with `-D`");
}

#[test]
fn a_typed_text_a_fresh_one_and_check_agree_on_a_template() {
    let kernel = |name: &str| format!("kernel void k(global int *o) {{ o[0] = {name}; }}");
    let machine = Machine::without_drivers();
    machine.write("all.cl", "#define SIZE 4\n#include \"k.cl\"");
    machine.write("k.cl", kernel("SIZE"));
    assert_eq!(machine.run(&["check", ".", "--no-driver"]).0, 0);

    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.cl", &kernel("S"));
    // Long enough for the search to end without a better way to see the file.
    std::thread::sleep(std::time::Duration::from_secs(1));
    editor.replace("k.cl", &kernel("SIZE"));
    while !editor.next_problems("k.cl").is_empty() {}
    editor.replace("k.cl", &kernel("SIZES"));
    assert_says(&only_error(&editor.next_problems("k.cl")).message, "Did you mean `SIZE`?");
}

#[test]
fn a_define_is_offered_for_one_file_first_and_never_for_a_slip() {
    let machine = Machine::without_drivers();
    machine
        .write("opencl.json", r#"{ "configurations": [{ "name": "all", "options": ["-DA=1"] }] }"#);
    let mut editor = Editor::start(&machine, json!({}));
    let mut offers = |text: &str| {
        editor.open("k.cl", text);
        let range = editor.next_problems("k.cl")[0].raw["range"].clone();
        let params = json!({ "textDocument": { "uri": editor.uri("k.cl") }, "range": range, "context": { "diagnostics": [] } });
        let actions = editor.request("textDocument/codeAction", params);
        editor.close("k.cl");
        editor.devices();
        actions.as_array().unwrap().clone()
    };
    let titles = |actions: &[Value]| {
        Vec::from_iter(actions.iter().map(|it| it["title"].as_str().unwrap().to_owned()))
    };
    let actions = offers("kernel void k(global int *o) { o[0] = LIMIT; }");
    assert_eq!(
        titles(&actions),
        ["Define LIMIT...", "Define LIMIT for all files of the configuration all..."]
    );
    let edit = actions[0]["edit"]["documentChanges"][0]["edits"][0]["newText"].as_str().unwrap();
    let configurations = serde_json::from_str::<Value>(edit).unwrap()["configurations"].take();
    assert_eq!(
        configurations,
        json!([{ "name": "k.cl", "files": ["k.cl"], "options": ["-DA=1", "-DLIMIT=1"] }, { "name": "all", "options": ["-DA=1"] }])
    );
    assert_eq!(
        titles(&offers("kernel void k(global int *output) { ouptut[0] = 1; }")),
        ["Change to `output`"]
    );
}

#[test]
fn the_driver_finds_a_computed_include_in_a_folder_with_a_space() {
    let machine = Machine::with_pocl();
    machine.write("my inc/a.h", "#define A 1");
    machine.write("my inc/b.h", "constant int b = absent;");
    machine.write("pick.h", "#include WHICH\n#undef WHICH\n");
    machine.write("k.cl", "#define WHICH \"a.h\"\n#include \"pick.h\"\n#define WHICH \"b.h\"\n#include \"pick.h\"\nkernel void k(global int *o) { o[0] = A; }");
    let (_, stdout, _) = machine.run(&["check", "k.cl", "--format", "json", "-b", "-I my inc"]);
    let problems = serde_json::from_str::<Value>(&stdout).unwrap()["problems"].take();
    assert_eq!(
        (problems.as_array().unwrap().len(), &problems[0]["file"]),
        (1, &json!("my inc/b.h")),
        "{problems:#}"
    );
    assert_says(&problems[0]["message"], "undeclared identifier");
}
