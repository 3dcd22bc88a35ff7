//! Who judges C++ for OpenCL.

use serde_json::json;

use crate::{
    editor::{Editor, assert_no_error, assert_says, only_error},
    machine::Machine,
};

const TEMPLATE: &str = "template <class T> T twice(T x) { return x + x; }\n\
                        kernel void k(global int *o) { o[0] = twice(1); }\n";

#[test]
fn clang_stands_in_for_a_driver_that_refuses_it() {
    let machine = Machine::with_pocl().with_only(&["clang-15", "clang-19"]);
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.clcpp", TEMPLATE);
    assert_no_error(&editor.verdict("k.clcpp"));
    editor.replace("k.clcpp", &TEMPLATE.replace("(1)", "(nope)"));
    let problems = editor.verdict("k.clcpp");
    let error = only_error(&problems);
    assert_eq!((error.line, error.column, &error.raw["source"]), (2, 45, &json!("clang-19")));
}

#[test]
fn clang_needs_no_device_but_needs_trust() {
    let machine = Machine::without_drivers();
    let options = ["-cl-std=CLC++2021"];
    let mut editor = Editor::start(&machine, json!({ "buildOptions": options, "trusted": false }));
    editor.open("k.cl", &TEMPLATE.replace("(1)", "(nope)"));
    assert_eq!(editor.build_state("k.cl"), "skipped");
    editor.configure(json!({ "buildOptions": options, "trusted": true }));
    assert_says(&only_error(&editor.verdict("k.cl")).message, "nope");

    machine.write("k.clcpp", TEMPLATE.replace("(1)", "(nope)"));
    let (status, log, _) = machine.run(&["diagnostics", "-k", "k.clcpp"]);
    assert_eq!(status, 0);
    assert_says(log, "k.clcpp:2:45: error: use of undeclared identifier 'nope'");
}

#[test]
fn a_driver_that_takes_it_has_the_last_word() {
    let machine = Machine::with_test_driver();
    let mut editor = Editor::start(&machine, json!({}));
    editor.open("k.clcpp", "what clang would reject");
    assert_eq!(editor.build_state("k.clcpp"), "passed");
}

#[test]
fn the_user_is_told_once_that_nothing_judges_it() {
    let machine = Machine::with_pocl().with_only(&[]);
    let mut editor = Editor::start(&machine, json!({}));
    for name in ["a.clcpp", "b.clcpp"] {
        editor.open(name, TEMPLATE);
        assert_eq!(editor.build_state(name), "skipped");
        assert_no_error(&editor.problems(name));
    }
    let told: Vec<_> =
        editor.received.iter().filter(|it| it["method"] == "window/showMessage").collect();
    assert_eq!(told.len(), 1);
    assert_says(told[0], "Install clang");

    machine.write("k.clcpp", TEMPLATE);
    let (status, _, error) = machine.run(&["diagnostics", "-k", "k.clcpp"]);
    assert_eq!(status, 2);
    assert_says(error, "Nothing checks C++");
}

#[test]
fn clang_has_the_drivers_deadline() {
    let machine = Machine::without_drivers().with_only(&["sleep"]);
    machine.install_script("clang", "exec sleep 600");
    let mut editor = Editor::start(&machine, json!({ "buildTimeout": 0.2 }));
    editor.open("k.clcpp", TEMPLATE);
    assert_eq!(editor.build_state("k.clcpp"), "faulted");
    assert_says(&only_error(&editor.problems("k.clcpp")).message, "buildTimeout");
}
