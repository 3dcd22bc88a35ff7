//! The `check` subcommand.

use serde_json::{Value, json};

use crate::{
    diagnostics::FINE,
    editor::assert_says,
    machine::Machine,
    project::{COMMON, KERNEL, PRECISIONS},
};

#[test]
fn an_error_has_its_place_and_an_excerpt_and_a_headers_shows_once() {
    let machine = Machine::with_pocl();
    machine.write("a/n.h", "int f(void) {\n    return nope;\n}\n");
    for name in ["a/one.cl", "a/two.cl"] {
        machine.write(name, format!("#include \"n.h\"\n{FINE}"));
    }
    machine.write("b/fine.cl", FINE);
    let (status, text, _) = machine.run(&["check", "a", "b/fine.cl"]);
    assert_eq!(status, 1);
    assert_says(&text, " --> a/n.h:2:12\n  |\n2 |     return nope;\n  |            ^^^^\n");
    assert_says(&text, "included from a/one.cl:1:10");
    assert_says(&text, "Checked 3 files on ");
    assert_says(&text, ": 1 error, 0 warnings.");
    assert_eq!(machine.run(&["check", "b"]).0, 0);
}

#[test]
fn every_device_and_every_configuration() {
    let machine = Machine::with_pocl();
    machine.install_test_driver("WORKING");
    machine.write("opencl.json", PRECISIONS);
    machine.write("common.cl", COMMON);
    machine.write("k.cl", KERNEL);
    let (status, text, _) = machine.run(&[
        "check",
        "k.cl",
        "--all-devices",
        "--all-configurations",
        "--format",
        "json",
    ]);
    let report: Value = serde_json::from_str(&text).unwrap();
    let builds = report["builds"].as_array().unwrap();
    assert_eq!((status, builds.len(), &report["errors"]), (1, 6, &json!(1)));
    let problem = &report["problems"][0];
    assert_eq!(
        json!([problem["file"], problem["line"], problem["column"]]),
        json!(["k.cl", 3, 10])
    );
    let failed = &builds[problem["builds"][0].as_u64().unwrap() as usize];
    assert_eq!(json!([failed["configuration"], failed["passed"]]), json!(["broken", false]));
}

#[test]
fn without_a_driver_the_front_end_judges() {
    let machine = Machine::with_test_driver();
    machine.write("a,b.cl", "#error 100%\n");
    let (status, text, _) = machine.run(&["check", ".", "--no-driver", "--format", "github"]);
    assert_eq!((status, machine.journal()), (1, vec![]));
    assert_says(&text, "::error file=a%2Cb.cl,line=1,");
    assert_says(&text, "100%25\n");

    let machine = Machine::without_drivers();
    machine.write("k.cl", format!("#warning hm\n{FINE}"));
    let (status, _, remark) = machine.run(&["check", "k.cl"]);
    assert_eq!(status, 0);
    assert_says(remark, "checking without a driver");
    assert_eq!(machine.run(&["check", "k.cl", "--deny-warnings"]).0, 1);
    assert_eq!(machine.run(&["check", "k.cl", "--all-devices"]).0, 2);
}

#[test]
fn cpp_is_judged_by_clang_or_said_to_be_unchecked() {
    let machine = Machine::without_drivers();
    machine.write("k.clcpp", "template <class T> T f(T it) { return nope; }\n");
    let (status, text, _) = machine.run(&["check", "k.clcpp"]);
    assert_eq!(status, 1);
    assert_says(text, "k.clcpp:1:39");
    assert_says(machine.run(&["check", "k.clcpp", "--no-driver"]).1, "was not checked");
}

#[test]
fn work_that_cannot_be_done_is_status_2() {
    let machine = Machine::without_drivers();
    machine.write("docs/notes.txt", "");
    machine.write("k.cl", FINE);
    machine.write("bad/k.cl", FINE);
    machine.write("bad/opencl.json", "{\n  \"configurations\": 3\n}");
    for (arguments, says) in [
        (&["absent"][..], "cannot read absent"),
        (&["k.cl", "docs"], "docs holds no kernel"),
        (&["docs/notes.txt"], "is not a kernel"),
        (&["bad"], "opencl.json:2:21: "),
        (&["k.cl", "--configuration", "x"], "no configuration named \"x\""),
    ] {
        let (status, _, error) = machine.run(&[&["check"], arguments].concat());
        assert_eq!(status, 2, "{error}");
        assert_says(error, says);
    }
}

#[test]
fn an_entry_without_sizes_is_told_of_its_missing_argument() {
    let machine = Machine::without_drivers();
    machine.write("k.cl", "kernel void k(global int *out, int width) { *out = width; }");
    machine.write("opencl.json", r#"{ "runs": [{ "name": "a", "file": "k.cl", "kernel": "k" }] }"#);
    let (status, output, _) = machine.run(&["check", "--no-driver", "."]);
    assert_eq!(status, 1);
    assert!(output.contains("The argument for `int width` is missing"), "{output}");
}
