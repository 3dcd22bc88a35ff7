//! What the debugger can be started on, and where: files of every kind, findings, and the store of an element.

use protocol::debug::LaunchArguments;
use serde_json::{Value, json};

use crate::{
    debug_session::{Session, project},
    editor::{Editor, assert_says},
    machine::{Machine, data},
    record,
    run_command::report,
};

#[test]
fn headers_preludes_wrapped_files_and_defining_macros_stop_on_their_own_lines() {
    let machine = Machine::without_drivers();
    machine.write("common.opencl", "R\"(\nint one(void) {\n    return 1;\n}\n)\"\n");
    machine.write("include/two.h", "\u{feff}int two(void) {\r\n    return one() + 1;\r\n}\r\n");
    let kernel = "#include \"two.h\"\n#define KERNEL(T) kernel void k(global T *a) { \\\n    T x = two(); \\\n    a[0] = x; \\\n}\nKERNEL(short)\n";
    machine.write("k.cl", kernel);
    let run =
        json!({ "name": "k", "file": "k.cl", "kernel": "k", "global": [1], "args": { "a": {} } });
    let configuration = json!({ "prelude": ["common.opencl"], "options": ["-I", "include"] });
    machine.write(
        "opencl.json",
        json!({ "configurations": [configuration], "runs": [run] }).to_string(),
    );
    let mut session = Session::launched(&machine, json!({ "cwd": machine.root().join("include") }));
    session.break_in("common.opencl", &[("return", json!({}))]);
    session.break_at(&[("a[0]", json!({}))]);
    session.check("configurationDone", "return 1");
    session.check("stepOut", "return one()");
    session.check("stepOut", "T x");
    session.check("continue", "a[0] = x");
    session.check_values(&[("x", "2")]);
}

#[test]
fn a_kernel_in_a_host_string_is_drafted_and_stops_on_the_hosts_lines() {
    let machine = Machine::without_drivers();
    // So many functions that the front end checks their bodies only on demand.
    let padding: String =
        (0..20_000).map(|it| format!("int f{it}(int n) {{ return n + {it}; }}\n")).collect();
    machine.write(
        "large.h",
        format!("{padding}int last(int n) {{\n    int m = f7(n);\n    return m;\n}}\n"),
    );
    let source = "int x;\nconst char *s = \"#include \\\"large.h\\\"\\n\"\n  \"kernel void k(global int *a) {\"\n  \"  int id = get_global_id(0);\"\n  \"  a[id] = last(id);\"\n  \"}\";\n";
    machine.write("host.c", source);
    let mut session =
        Session::launched(&machine, json!({ "run": null, "file": "host.c", "workItem": [5] }));
    assert_says(
        &session.break_in("host.c", &[("int x", json!({})), ("a[id]", json!({}))])[0]["message"],
        "in no function",
    );
    session.check("configurationDone", "a[id] = last");
    let place = json!({ "frameId": session.stack()[0]["id"], "file": machine.root().join("host.c"), "line": 5, "column": 6 });
    assert_eq!(session.request("opencl/expressionAt", place)["annotations"][0]["text"], "a[id]");
    session.check("stepIn", "int m");
    session.check("next", "return m");
    session.check_values(&[("m + f9(n)", "26")]);
    assert!(!machine.root().join("opencl.json").exists());
}

#[test]
fn unsaved_text_and_settings_count_and_a_restart_takes_them_anew() {
    let machine = project(
        "kernel void k(global int *a) {\n int x = 1;\n a[0] = x;\n}",
        json!({ "global": [1], "args": { "a": {} } }),
    );
    let unsaved = |value: &str| json!([{ "path": machine.root().join("k.cl"), "text": format!("kernel void k(global int *a) {{\n int x = {value};\n a[0] = x;\n}}") }]);
    let arguments = json!({ "documents": unsaved("N"), "settings": { "buildOptions": ["-DN=2"] } });
    let mut session = Session::at(&machine, arguments, "a[0]");
    session.check_values(&[("x", "2")]);
    session.break_at(&[("a[0]", json!({}))]);
    session.request("opencl/setDocuments", json!({ "documents": unsaved("oops") }));
    assert_says(session.adapter.try_request("restart", json!({})).unwrap_err(), "k.cl:2:10: ");
    session.check_values(&[("x", "2")]);
    session.request("opencl/setDocuments", json!({ "documents": unsaved("N + 1") }));
    session.check("restart", "a[0]");
    session.check_values(&[("x", "3")]);
}

#[test]
fn a_recorded_run_stops_in_the_file_that_defines_its_kernel() {
    let machine = record::project();
    assert!(
        machine
            .command("cp")
            .arg("-r")
            .arg(data("record/version-1"))
            .arg(".opencl")
            .status()
            .unwrap()
            .success()
    );
    let mut session =
        Session::launched(&machine, json!({ "run": "step_up", "stopWithoutBreakpoints": true }));
    assert!(session.go("configurationDone"));
    let top = session.stack().swap_remove(0);
    assert_eq!(
        [&session.stop["reason"], &top["name"], &top["source"]["name"]],
        ["entry", "step_up", "kernels.cl"]
    );
}

#[test]
fn a_bad_launch_or_request_costs_one_error() {
    let machine = project(
        "kernel void k(global int *a) { a[get_global_id(0)] = 1; }\nkernel void other(void) {}",
        json!({ "args": { "a": {} } }),
    );
    let mut session = Session::new(&machine);
    assert_says(
        session.adapter.try_request("next", json!({})).unwrap_err(),
        "No kernel is being debugged",
    );
    for (arguments, says) in [
        (json!({ "run": "nope" }), "has no run \"nope\""),
        (json!({ "run": null }), "Give the name"),
        (json!({ "run": null, "file": "k.cl" }), "has the kernels k, other"),
        (json!({ "cwd": machine.outside("tmp") }), "There is no opencl.json"),
        (json!({ "workItem": [8] }), "run from 0 to 7"),
        (json!({ "workItem": [0, 0, 0, 0] }), "no work-item"),
        (json!({ "workItem": "3" }), "cannot be read"),
        (json!({ "launch": 2 }), "from 1 to 1"),
        (json!({ "writerOf": { "buffer": "a", "index": 8 } }), "no element `a[8]`"),
    ] {
        assert_says(session.launch(arguments).unwrap_err(), says);
    }
    session.launch(json!({ "stopOnEntry": true })).unwrap();
    session.check("configurationDone", "kernel void k");
    for body in [&b"{ nope"[..], b"[]", b"\xff", br#"{ "seq": 1, "command": 5 }"#] {
        assert_eq!(session.adapter.exchange(body)["success"], false);
    }
    let most = u64::MAX;
    for (command, arguments) in [
        ("attach", json!({})),
        ("next", json!({ "threadId": 9 })),
        ("next", json!({ "threadId": 0 })),
        ("scopes", json!({ "frameId": most })),
        ("scopes", json!({})),
        ("variables", json!({ "variablesReference": most })),
        ("evaluate", json!({ "expression": "a", "frameId": 70_000 })),
        ("readMemory", json!({ "memoryReference": "0x10", "count": 1 })),
        ("setBreakpoints", json!({ "source": {} })),
        ("exceptionInfo", json!({ "threadId": 1 })),
    ] {
        let message = session.adapter.try_request(command, arguments).unwrap_err();
        assert!(!message.contains("A bug"), "{command}: {message}");
    }
    session.check_values(&[("a", "&a[0]")]);
    session.adapter.write_raw(b"Content-Length: many\r\n\r\n");
    assert_eq!(session.adapter.process.wait().unwrap().code(), Some(2));
}

#[test]
fn a_finding_stops_once_before_its_operation_unless_its_filter_is_off() {
    let source = "kernel void k(global int *a) {\n int i = get_global_id(0) + 1;\n for (int turn = 0; turn < 2; turn++)\n  i = a[i] + i;\n int big = INT_MAX - 1 + i;\n}";
    let machine = project(source, json!({ "args": { "a": { "fill": 0 } } }));
    let mut session = Session::launched(&machine, json!({}));
    session.check("configurationDone", "a[i]");
    let info = session.request("exceptionInfo", json!({ "threadId": session.stop["threadId"] }));
    assert_eq!([&session.stop["reason"], &info["exceptionId"]], ["exception", "out-of-bounds"]);
    assert_says(&info["description"], "Work-item 7 reads `a[8]`");
    session.check_values(&[("i", "8"), ("turn", "0")]);
    session.request("setExceptionBreakpoints", json!({ "filters": ["errors", "warnings"] }));
    session.check("continue", "INT_MAX");
    session.check("reverseContinue", "a[i]");
    session.request("setExceptionBreakpoints", json!({ "filters": [] }));
    assert!(!session.go("continue"));
    assert_eq!(session.adapter.event(&["exited"])["body"]["exitCode"], 1);
    assert_eq!(session.output().lines().count(), 2);
}

/// Sanitize's only finding, debugged, stops on the line marked `here` with this value of `at`.
#[track_caller]
fn check_debug_this(body: &str, code: &str, at: &str) {
    let source = format!(
        "kernel void k(global float *a, global float *b) {{\n local float t[4];\n int id = get_global_id(0), at = id;\n{body}\n}}"
    );
    let args = json!({ "a": { "fill": "index" }, "b": { "fill": 0 } });
    let machine =
        project(&source, json!({ "global": [16], "local": [4], "timeout": 1, "args": args }));
    let report: protocol::runs::Report =
        serde_json::from_str(&machine.run(&["run", "k", "--json", "--sanitize"]).1).unwrap();
    assert_eq!(Vec::from_iter(report.problems.iter().map(|it| &it.code)), [code]);
    let arguments =
        LaunchArguments::of_problem("k", machine.root().to_str().unwrap(), &report.problems[0]);
    let mut session = Session::launched(&machine, json!(arguments.unwrap()));
    session.check("configurationDone", "// here");
    session.check_values(&[("at", at)]);
}

#[test]
fn debug_this_stops_at_each_kind_of_finding() {
    check_debug_this("b[id + 1] = 1; // here", "out-of-bounds", "15");
    check_debug_this("t[id % 4] = 1;\nif (id == 9) b[0] = t[0]; // here", "data-race", "9");
    check_debug_this(
        "for (at = 0; at < 4; at++)\nif (id == 0 && at == 2 || id == 9) b[at] = id; // here",
        "data-race",
        "2",
    );
    check_debug_this(
        "if (id > 9)\nbarrier(CLK_LOCAL_MEM_FENCE); // here",
        "divergent-barrier",
        "10",
    );
    check_debug_this("float x;\nif (id != 6) x = 1;\nb[id] = x; // here", "uninitialized", "6");
    check_debug_this("float x = 1 / (a[id] - 13); // here\nb[id] = x;", "non-finite", "13");
    check_debug_this("while (id == 2) {} // here", "endless-loop", "2");
    check_debug_this(
        "if (id >= 12) async_work_group_copy(t, a, 4, 0); // here",
        "async-copy-misuse",
        "12",
    );
    // Only the last group gets the last ticket, and only after the others.
    check_debug_this(
        "at = atomic_inc((global int *)b);\na[at + 1] = 0; // here",
        "out-of-bounds",
        "15",
    );
}

#[test]
fn a_race_between_groups_stops_a_run_at_its_second_access() {
    let machine = project(
        "kernel void k(global int *a) {\n int id = get_global_id(0);\n a[id % 6] = id;\n}",
        json!({ "local": [4], "args": { "a": {} } }),
    );
    let mut session = Session::launched(&machine, json!({}));
    session.check("configurationDone", "a[id % 6]");
    assert_says(&session.stop["text"], "between work-groups");
    session.check_values(&[("id", "6"), ("a[0]", "0")]);
    assert!(!session.go("continue"));
}

#[test]
fn a_findings_code_action_has_the_arguments_of_the_launch() {
    let source = "kernel void k(global int *a) {\n a[get_global_id(0) + 1] = 1;\n}";
    let machine = project(source, json!({ "args": { "a": {} } }));
    assert_eq!(
        report(&machine, &["--sanitize"], 1)["problems"][0]["culprit"],
        json!({ "run": "k", "launch": 1, "workItem": [7] })
    );
    let mut editor = Editor::start(&machine, json!({ "clientCommands": true }));
    editor.open("k.cl", source);
    editor.request(
        "opencl/run",
        json!({ "manifest": editor.uri("opencl.json"), "name": "k", "mode": "sanitize" }),
    );
    let place = json!({ "line": 1, "character": 2 });
    let params = json!({ "textDocument": { "uri": editor.uri("k.cl") }, "range": { "start": place, "end": place }, "context": { "diagnostics": [] } });
    let command = editor.request("textDocument/codeAction", params)[0]["command"].take();
    assert_eq!(
        [&command["title"], &command["command"]],
        ["Debug this: out-of-bounds", "opencl.debug"]
    );
    Session::launched(&machine, command["arguments"][0].clone())
        .check("configurationDone", "+ 1] = 1");
}

#[track_caller]
fn check_writer(global: u64, body: &str, element: Value, id: Option<&str>) -> String {
    let source = format!(
        "kernel void k(global int2 *a) {{\n int id = get_global_id(0), n = get_global_size(0);\n{body}\n}}"
    );
    let machine =
        project(&source, json!({ "global": [global], "local": [64], "args": { "a": {} } }));
    let mut session = Session::launched(&machine, json!({ "writerOf": element }));
    session.check("configurationDone", if id.is_some() { "// here" } else { "int id" });
    session.check_values(&[("get_global_id(0)", id.unwrap_or("0"))]);
    session.output()
}

#[test]
fn who_wrote_this_finds_the_last_store_or_says_that_there_is_none() {
    let element =
        |index: u64, component| json!({ "buffer": "a", "index": index, "component": component });
    let twice = "a[n - 1 - id] = 1;\na[n - 1 - id].y = 2; // here";
    assert_eq!(
        check_writer(256, twice, element(3, ".y"), Some("252")),
        "`a[3].y` is written by work-item 252.\n"
    );
    check_writer(
        256,
        "if (id < 200) atomic_inc((global int *)a); // here",
        element(0, ".x"),
        Some("199"),
    );
    assert_says(
        check_writer(256, "a[id].x = 1;", element(3, ".y"), None),
        "No work-item writes `a[3].y`",
    );
    // No guess finds this one, and the launch is too large to be run whole.
    let slow = "for (int i = 0; i < 3000; i++) n += 0;\na[id ^ 128] = n; // here";
    assert_says(
        check_writer(1 << 20, slow, element(3, ".x"), Some("131")),
        "not every work-group was run",
    );
    check_writer(
        1 << 20,
        slow.replace(" ^ 128", "").as_str(),
        element(1_000_000, ".x"),
        Some("1000000"),
    );
}
