//! `run`, on PoCL.

use std::{
    fs,
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::{
    editor::assert_says,
    machine::{Machine, is_running, wait_until},
};

pub(crate) const ENDLESS: &str = "kernel void k(global volatile int *a) { while (a[0] == 0) {} }";

/// A project whose one run `k` is of the kernel `k`, by default with 8 work-items and one launch timed.
pub(crate) fn project(source: &str, entry: Value) -> Machine {
    let machine = Machine::with_pocl();
    machine.write("k.cl", source);
    set_entry(&machine, entry);
    machine
}

pub(crate) fn set_entry(machine: &Machine, entry: Value) {
    let mut run = json!({ "name": "k", "file": "k.cl", "kernel": "k", "global": [8], "repeat": 1 });
    run.as_object_mut().unwrap().extend(entry.as_object().unwrap().clone());
    machine.write("opencl.json", serde_json::to_string_pretty(&json!({ "runs": [run] })).unwrap());
}

#[track_caller]
pub(crate) fn report(machine: &Machine, flags: &[&str], status: i32) -> Value {
    let (found, stdout, stderr) = machine.run(&[&["run", "k", "--json"], flags].concat());
    assert_eq!(found, status, "{stdout}\n{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

/// Each problem is on a line that holds the first text, and says the second.
#[track_caller]
pub(crate) fn check_problems(report: &Value, expected: &[(&str, &str)]) {
    let problems = report["problems"].as_array().unwrap();
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    for (problem, (on, says)) in problems.iter().zip(expected) {
        assert_says(problem["message"].as_str().unwrap(), says);
        let text = fs::read_to_string(problem["location"]["file"].as_str().unwrap()).unwrap();
        let line = problem["location"]["line"].as_u64().unwrap() as usize;
        assert_says(text.lines().nth(line - 1).unwrap(), on);
    }
}

/// Those of the machine's that have not ended.
pub(crate) fn workers(machine: &Machine) -> usize {
    let mark = format!("OPENCL_WORKER_SCRATCH={}", machine.outside("tmp").display());
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
    let environment = |pid: &u32| fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    pids.filter(|it| String::from_utf8_lossy(&environment(it)).contains(&mark) && is_running(*it))
        .count()
}

#[track_caller]
pub(crate) fn wait_until_nothing_is_left(machine: &Machine) {
    wait_until("the files were removed", || {
        fs::read_dir(machine.outside("tmp")).unwrap().count() == 0
    });
    wait_until("the workers ended", || workers(machine) == 0);
}

#[test]
fn the_examples_give_what_numpy_computed() {
    let machine = Machine::with_pocl();
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    for name in ["vector_add", "reduce", "matmul", "blur", "scan"] {
        let output = machine.server().current_dir(&examples).args(["run", name]).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{text}");
        assert_says(text, "and the output is as expected");
    }
}

#[test]
fn every_kind_of_argument_arrives() {
    let source = r#"
typedef struct { char tag; float3 at; struct { short ids[2]; } inner; long big; } Item;
enum Mode { OFF, ON = 7 };
kernel void k(Item one, global const Item *many, constant ushort2 *table, int3 vector, enum Mode mode,
              local int *scratch, global float *absent, read_only image2d_t image, sampler_t sampler,
              global long *out, global uint *ids) {
    size_t x = get_global_id(0) - 10, y = get_global_id(1) - 20, z = get_global_id(2) - 30;
    ids[(z * 2 + y) * 2 + x] = 100 * get_global_id(2) + get_local_size(1);
    if (x + y + z > 0) return;
    scratch[1] = vector.z;
    long all[] = { one.tag, one.at.z, one.inner.ids[1], one.big, many[1].big, table[1].y, scratch[1],
                   mode, absent == 0, read_imagef(image, sampler, (float2)(1.5f, 0.5f)).x };
    for (int i = 0; i < 10; i++) out[i] = all[i];
    printf("<b>%d</b> on line %d\n", vector.x, __LINE__);
}"#;
    let big = i64::MIN + 1;
    let item = json!({ "tag": -3, "at": [1, 2, 3], "inner": { "ids": [4, 5] }, "big": big });
    let args = json!({
        "one": item, "many": { "values": [0, item] }, "table": { "file": "table.bin" },
        "vector": [7, 8, 9], "mode": 7, "scratch": { "count": 2 }, "absent": null,
        "image": { "format": "r32f", "values": [[10, 30], [10, 30]] },
        "sampler": { "normalized": true, "addressing": "repeat", "filter": "linear" },
        "out": { "expect": { "values": [-3, 3, 5, big, big, 4, 9, 7, 1, 20] } },
        "ids": { "save": "out/ids.bin" },
    });
    let entry = json!({ "global": [2, 2, 2], "local": [1, 2, 1], "offset": [10, 20, 30], "options": ["-DA"], "args": args });
    let machine = project(source, entry);
    machine.write("table.bin", [1, 0, 2, 0, 3, 0, 4, 0]);
    assert_eq!(report(&machine, &[], 0)["printed"], "<b>7</b> on line 14\n");
    let ids = [3002u32, 3102].map(|it| it.to_le_bytes().repeat(4)).concat();
    assert_eq!(fs::read(machine.root().join("out/ids.bin")).unwrap(), ids);
}

#[test]
fn every_launch_begins_with_the_initial_data() {
    let source = "kernel void k(global int *a) { if (a[get_global_id(0)]++) *(global volatile int *)8 = 1; }";
    let machine =
        project(source, json!({ "repeat": 7, "args": { "a": { "expect": { "fill": 1 } } } }));
    let timing = &report(&machine, &[], 0)["timing"];
    assert_eq!(timing["launches"], 7);
    let times = ["minimumMs", "medianMs", "maximumMs"].map(|it| timing[it].as_f64().unwrap());
    assert!(times[0] > 0.0 && times.is_sorted(), "{timing}");
}

#[test]
fn a_wrong_result_names_its_first_mismatches() {
    let source =
        "kernel void k(global float *a) { int i = get_global_id(0); a[i] = i < 6 ? i : NAN; }";
    let machine = project(source, json!({ "args": { "a": { "expect": { "fill": "index" } } } }));
    let (status, text, _) = machine.run(&["run", "k"]);
    assert_eq!(status, 1);
    for part in [
        "max 5 · mean 2.5 · 2 NaN",
        "a[7] is NaN, not 7",
        "\nopencl.json:",
        "2 of 8 values are wrong",
    ] {
        assert_says(&text, part);
    }
}

#[test]
fn each_mistaken_argument_is_explained_at_its_place() {
    let source = "kernel void k(int a, uchar b, global float *c, global float *d, global float *e,
        constant int *f, global int *g, local int *h, image3d_t i, global int *j, global int *l, int m) {}";
    let args = json!({
        "a": 1.5, "b": 300, "c": { "count": 1u64 << 50 }, "d": { "file": "doubles.npy" },
        "e": { "count": 3, "file": "two.bin" }, "f": { "count": 1 << 26 }, "g": { "cuont": 4 },
        "h": { "fill": 1 }, "i": {}, "j": { "file": "two.bin", "save": "./two.bin" }, "l": 5, "z": 1,
    });
    let machine = project(source, json!({ "args": args }));
    machine.write("two.bin", [0; 8]);
    machine.write("doubles.npy", include_bytes!("../../../crates/arrays/test-data/doubles.npy"));
    check_problems(
        &report(&machine, &[], 2),
        &[
            ("\"z\"", "There is no parameter `z`"),
            ("\"args\"", "The argument for `int m` is missing"),
            ("1.5", "`a` is int, but 1.5 is not a whole number"),
            ("300", "holds 0 to 255"),
            ("\"count\"", "would take 4096 TiB"),
            ("doubles.npy", "holds float64, but the kernel takes float"),
            ("two.bin", "holds 2 elements, but `e` has 3"),
            ("\"count\"", "for a constant buffer"),
            ("cuont", "unknown field `cuont`"),
            ("\"h\"", "only a size"),
            ("\"i\"", "and a \"depth\""),
            ("./two.bin", "would be lost"),
            ("\"l\"", "expected an object such as"),
        ],
    );
}

#[test]
fn sizes_and_names_are_checked_before_the_launch() {
    let machine = project("kernel void k(local int *a) {}", json!({}));
    for (mut entry, on, says) in [
        (json!({ "local": [3] }), "\"local\"", "does not divide the global size 8"),
        (json!({ "global": [1 << 20], "local": [1 << 20] }), "\"local\"", "does not fit"),
        (json!({ "local": [2, 2] }), "\"local\"", "needs 1 number"),
        (json!({ "global": [0] }), "\"global\"", "above 0"),
        (json!({ "args": { "a": { "perItem": 1 << 28 } } }), "{", "8 GiB of local memory"),
        (json!({ "kernel": "j" }), "\"kernel\"", "no kernel `j`. It has `k`"),
        (json!({ "file": "j.cl" }), "\"file\"", "j.cl cannot be read"),
        (json!({ "configuration": "fast" }), "fast", "No configuration \"fast\""),
    ] {
        entry.as_object_mut().unwrap().entry("args").or_insert(json!({ "a": { "count": 1 } }));
        set_entry(&machine, entry);
        check_problems(&report(&machine, &[], 2), &[(on, says)]);
    }
    let (status, _, error) = machine.run(&["run", "j"]);
    assert_eq!(status, 2);
    assert_says(error, "has no run \"j\". It has \"k\"");
    machine.write("opencl.json", "{ \"runs\": [{ \"global\": 8 }] }");
    assert_says(machine.run(&["run", "k"]).2, "opencl.json:1:24: runs[0].global is wrong");
}

#[test]
fn a_kernels_error_comes_before_the_entrys() {
    let machine = project("kernel void k(global int *a) {\n a[0] = oops; }", json!({}));
    check_problems(&report(&machine, &[], 1), &[("oops", "undeclared identifier")]);
}

#[test]
fn a_stray_write_is_placed_by_the_simulator_or_else_caught_on_the_device() {
    let source =
        "#include \"put.h\"\nkernel void k(global int *a) {\n put(a, get_global_id(0) + 1); }";
    let machine = project(source, json!({ "args": { "a": {} } }));
    machine.write("put.h", "void put(global int *to, int i) {\n to[i] = 1;\n}");
    let says = "Work-item 7 writes `a[8]`, but `a` has 8 elements";
    check_problems(&report(&machine, &[], 1), &[("to[i] = 1", says)]);
    machine.write("put.h", "void put(global int *to, int i) {\n __asm__(\"\");\n to[i] = 1;\n}");
    let unchecked =
        "not checked against their bounds. The simulator cannot simulate inline assembly.";
    let expected =
        [("kernel void k", "writes a[8], but `a` has 8 elements"), ("__asm__", unchecked)];
    check_problems(&report(&machine, &[], 1), &expected);
}

#[test]
fn a_crash_or_an_endless_loop_costs_only_the_worker() {
    let source = "kernel void k(global int *a) { a[1L << 44] = 1; }";
    let machine = project(source, json!({ "args": { "a": {} } }));
    check_problems(
        &report(&machine, &[], 1),
        &[("a[1L", "far outside `a`"), ("kernel void k", "`k` crashed (SIG")],
    );
    machine.write("k.cl", ENDLESS);
    set_entry(&machine, json!({ "timeout": 0.5, "args": { "a": {} } }));
    check_problems(&report(&machine, &[], 1), &[("kernel void k", "did not finish in 0.5 s")]);
    check_problems(&report(&machine, &["--sanitize"], 1), &[("while", "This loop did not end")]);
    wait_until_nothing_is_left(&machine);
}

#[test]
fn a_killed_process_group_leaves_no_worker_and_no_file() {
    let machine = project(ENDLESS, json!({ "timeout": 3600, "args": { "a": {} } }));
    let mut command = machine.server();
    command.args(["run", "k"]).process_group(0).stdout(Stdio::null());
    let mut child = command.spawn().unwrap();
    // PoCL compiles a kernel into its cache when it is launched.
    let find = || Command::new("find").arg(machine.outside("tmp")).args(["-name", "k.so"]).output();
    wait_until("the launch began", || !find().unwrap().stdout.is_empty());
    assert_eq!(workers(&machine), 1);
    let group = format!("-{}", child.id());
    assert!(Command::new("kill").args(["-9", "--", &group]).status().unwrap().success());
    child.wait().unwrap();
    wait_until_nothing_is_left(&machine);
}

#[test]
fn a_flood_of_printf_is_cut_and_counted() {
    let source = r#"kernel void k() { printf("123456789\n"); }"#;
    let report = report(&project(source, json!({ "global": [40_000] })), &[], 0);
    let printed = report["printed"].as_str().unwrap();
    assert_eq!(
        (printed.len(), &report["printedOmitted"]),
        (256 << 10, &json!(400_000 - (256 << 10)))
    );
}

#[test]
fn tune_skips_rejects_and_goes_on_after_a_crash() {
    let source = "kernel void k(global int *a) {
        #if WAY == 3
        #error no such way
        #endif
        a[WAY == 2 ? 1L << 44 : get_global_id(0)] = WAY == 1;
    }";
    let tune = json!({ "local": [[3], [4]], "defines": { "WAY": [1, 2, 3, 4] } });
    let machine =
        project(source, json!({ "options": ["-DWAY=0"], "args": { "a": {} }, "tune": tune }));
    let report = report(&machine, &["--tune"], 0);
    let variants = report["variants"].as_array().unwrap();
    let uneven = ("skipped", "does not divide");
    let unbuilt = ("skipped", "no such way");
    let timed = ("timed", "null");
    let differs = ("rejected", "a[0] is 1, but 0 with local by the driver");
    let expected =
        [timed, uneven, differs, uneven, ("rejected", "crashed"), unbuilt, unbuilt, uneven, timed];
    assert_eq!(variants.len(), expected.len());
    for (variant, (state, says)) in variants.iter().zip(expected) {
        assert_eq!(variant["state"], state, "{variant}");
        assert_says(&variant["reason"], says);
    }
    assert!([0, 8].map(Value::from).contains(&report["best"]));
}

#[test]
fn tune_tries_the_sensible_sizes_and_fails_if_none_is_right() {
    let source = "kernel void k(global int *a) { a[get_global_id(0)] = 1; }";
    let machine = project(source, json!({ "args": { "a": { "expect": { "fill": 2 } } } }));
    let report = report(&machine, &["--tune"], 1);
    let sizes: Value =
        report["variants"].as_array().unwrap().iter().map(|it| it["local"].clone()).collect();
    assert_eq!(sizes, json!([null, [2], [4], [8]]));
    check_problems(&report, &[("\"expect\"", "a[0] is 1, not 2")]);
}
