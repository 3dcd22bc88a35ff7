//! The debugger's variables and expressions.

use serde_json::{Value, json};

use crate::{
    debug_session::{Session, list, project, summary},
    editor::assert_says,
    machine::Machine,
};

const SOURCE: &str = r#"
#define SCALE 3
#define AT(row, column) tile[row][column]
typedef struct { float4 position; int ids[2]; } Body;
typedef enum { RED, GREEN } Colour;
constant short table[3] = { 4, 5, 6 };
constant int never_used[2] = { 8, 9 };
int bump(global int *a) { return ++a[0]; }
int forever(void) { for (;;); }
kernel void k(global Body *bodies, global int *big, local float *scratch, read_only image2d_t photo, float2 gain) {
    local int tile[2][4];
    int id = get_global_id(0), unset, list[20];
    float4 v = (float4)(id, 0.5f, -2, 1e10f), part;
    part.x = 1;
    tile[id / 4][id % 4] = id * table[0];
    local int *p = &tile[1][2];
    Colour colour = GREEN;
    char small = -3;
    global int *none = 0;
    Body body = bodies[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 7) return;
    float late = 1;
    if (id % 2 == 0) {
        int id = 100 + get_global_id(0);
        big[get_global_id(0)] = id + tile[0][1] * SCALE; // here
    }
    printf("%d has %d\n", id, big[id]);
#undef SCALE
}
"#;

fn machine() -> Machine {
    let args = json!({
        "bodies": { "fill": 7 }, "big": { "count": 1_000_000, "fill": "index" }, "scratch": { "count": 4 },
        "photo": { "width": 4, "height": 2, "format": "rgba8", "fill": 255 }, "gain": [1.5, 2],
    });
    project(SOURCE, json!({ "local": [8], "args": args }))
}

fn stopped(machine: &Machine) -> Session<'_> {
    Session::at(machine, json!({ "workItem": [2] }), "// here")
}

#[test]
fn variables_are_grouped_by_where_they_live() {
    let machine = machine();
    let expected = "\
Private: unset = <uninitialized>; list = <uninitialized>; v = (2.0, 0.5, -2.0, 10000000000.0); \
part = (1.0, <uninitialized>, <uninitialized>, <uninitialized>); p = &tile[1][2]; colour = 1 (GREEN); small = -3; none = NULL; \
body = {position = (7.0, 7.0, 7.0, 7.0), ids = {7, 7}}; late = 1.0; id = 102
Local: scratch = &scratch[0]; tile = {{0, 4, 8, 12}, {16, 20, 24, 28}}
Arguments: bodies = &bodies[0]; big = &big[0]; scratch = &scratch[0]; photo = image of 4 × 2 pixels; gain = (1.5, 2.0)
Ids: global_id = 2; local_id = 2; group_id = 0; global_size = 8; local_size = 8; num_groups = 1
Program: table = {4, 5, 6}
";
    assert_eq!(stopped(&machine).variables(0), expected);
}

#[test]
fn any_expression_is_evaluated_and_a_bad_one_costs_one_error() {
    let machine = machine();
    let mut session = stopped(&machine);
    session.check_values(&[
        ("id * SCALE", "306"),
        ("AT(1, 0) + *p", "40"),
        ("v.zyx", "(-2.0, 0.5, 2.0)"),
        ("dot(v.xy, gain)", "4.0"),
        ("convert_uchar2_sat(v.zw)", "(0, 255)"),
        ("(ulong)-1", "18446744073709551615"),
        ("sizeof(Body) + GREEN", "33"),
        ("bodies + 3", "&bodies[3]"),
        ("&bodies[1].ids[1]", "&bodies[1].ids[1]"),
        ("bodies[get_global_id(0)].ids", "{7, 7}"),
        ("(Body){ 1, { 2, id } }", "{position = (1.0, 1.0, 1.0, 1.0), ids = {2, 102}}"),
        ("never_used[1] + table[2]", "15"),
        ("read_imageui(photo, (int2)(1, 1)).x > 0 || 1", "error: "),
        ("read_imagef(photo, (int2)(1, 1)).w", "1.0"),
        ("id > 100 ? \"yes\"[0] : 0", "121"),
        ("unset + 1", "<uninitialized>"),
        ("unset ? 1 : 2", "<uninitialized>"),
        ("scratch[0]", "<uninitialized>"),
        ("bump(big) + bump(big)", "3"),
        ("id++ + big[0]", "102"),
        ("id", "102"),
        ("big[1000000]", "error: `big` has 1000000 elements"),
        ("bodies[8]", "error: lies outside `bodies`"),
        ("*none", "error: null pointer"),
        ("id / big[0]", "error: Division by zero"),
        ("forever()", "error: did not end"),
        ("idd", "error: `idd`"),
        ("id +", "error: Expected"),
        ("id id", "error: Expected an operator"),
        ("", "error: no expression"),
        ("#include \"k.cl\"", "error: "),
        ("}{", "error: "),
        ("&id", "error: not in memory"),
        ("barrier(CLK_LOCAL_MEM_FENCE)", "error: Only 4 of the 8"),
    ]);
    let hex =
        session.request("evaluate", json!({ "expression": "small", "format": { "hex": true } }));
    assert_eq!([&hex["result"], &hex["type"]], ["0xfd", "char"]);
    session.check_values(&[(&"(".repeat(100_000), "error: ")]);
    // Looking has left no trace for the sanitizer.
    assert!(!session.go("continue"));
    assert_eq!(session.adapter.event(&["exited"])["body"]["exitCode"], 0);
    assert_says(session.output(), "2 has 114\n3 has 3\n");
}

#[test]
fn a_large_buffer_is_paged_whether_or_not_the_client_asks() {
    let machine = machine();
    let mut session = stopped(&machine);
    let big = session.request("evaluate", json!({ "expression": "big" }));
    assert_eq!(
        (&big["indexedVariables"], &big["type"]),
        (&json!(1_000_000), &json!("global int *"))
    );
    let page =
        session.children(&big, json!({ "filter": "indexed", "start": 999_998, "count": 100 }));
    assert_eq!(
        (summary(&page), &page[0]["evaluateName"]),
        ("[999998] = 999998; [999999] = 999999".to_owned(), &json!("big[999998]"))
    );
    assert_eq!(session.children(&big, json!({ "filter": "named" })).len(), 0);
    let ranges = session.children(&big, json!({}));
    assert_eq!((ranges.len(), &ranges[1]["name"]), (100, &json!("[10000..19999]")));
    let inner = session.children(&ranges[1], json!({}));
    assert_eq!(session.children(&inner[2], json!({}))[3]["value"], "10203");

    let body = session.request("evaluate", json!({ "expression": "&body" }));
    let position = &session.children(&body, json!({}))[0];
    assert_eq!(session.children(position, json!({}))[1]["evaluateName"], "(&body)->position.y");
    session.check("next", "printf");
    assert_says(
        session.adapter.try_request("variables", big).unwrap_err(),
        "not those of this stop",
    );
}

#[test]
fn a_variable_is_set_for_one_work_item_until_a_step_back_undoes_it() {
    let machine = machine();
    let mut session = stopped(&machine);
    let private = session.scopes(0).swap_remove(0);
    let mut set = |parent: &Value, name, value| {
        let arguments = json!({ "variablesReference": parent["variablesReference"], "name": name, "value": value });
        session.adapter.try_request("setVariable", arguments)
    };
    assert_eq!(set(&private, "id", "id + SCALE").unwrap()["value"], "105");
    assert_eq!(set(&private, "unset", "4").unwrap()["value"], "4");
    let vector = set(&private, "v", "(1, 2, 3, 4)").unwrap();
    assert_eq!(set(&vector, "z", "9").unwrap()["value"], "9.0");
    assert_says(set(&private, "body", "1").unwrap_err(), "Body");
    session.adapter.event(&["invalidated"]);
    assert_eq!(
        session.request("setExpression", json!({ "expression": "tile[0][1]", "value": "10" }))["value"],
        "10"
    );
    assert_eq!(session.evaluate_in("repl", "big[3] = -1, bump(big + 5)"), "6");
    assert_says(session.evaluate_in("repl", "big[3] = 5, big[-1] = 0"), "before the start");
    assert_says(session.evaluate_in("repl", "table[0] = 0"), "error");
    session.check_values(&[("v", "(1.0, 2.0, 9.0, 4.0)"), ("big[3]", "-1")]);
    session.check("next", "printf");
    session.check("next", "}");
    assert_says(session.output(), "0 has 130\n1 has 1\n2 has 135\n3 has -1\n4 has 134\n5 has 6\n");
    session.check("stepBack", "printf");
    session.check("stepBack", "// here");
    session.check_values(&[("id", "105")]);
    session.check("stepBack", "int id = 100");
    session.check("next", "// here");
    session.check_values(&[("id", "102"), ("big[3]", "3"), ("unset", "<uninitialized>")]);
}

#[test]
fn memory_is_read_within_its_variable_and_for_its_work_item() {
    let machine = machine();
    let mut session = stopped(&machine);
    let mut read = |expression, offset: i64, count| {
        let reference =
            session.request("evaluate", json!({ "expression": expression }))["memoryReference"]
                .take();
        let body = session.request(
            "readMemory",
            json!({ "memoryReference": reference, "offset": offset, "count": count }),
        );
        (body["data"].as_str().unwrap().to_owned(), body["unreadableBytes"].as_u64().unwrap())
    };
    assert_eq!(read("big + 1", 4, 4), ("AgAAAA==".to_owned(), 0));
    assert_eq!(read("p", 4, 10), ("HAAAAA==".to_owned(), 6));
    assert_eq!(read("body.ids", 0, 2), ("BwA=".to_owned(), 0));
    assert_eq!(read("tile", -3, 8), (String::new(), 3));
    assert_eq!(read("tile", 1 << 44, 8), (String::new(), 8));
    session.check("next", "printf");
    assert_eq!(session.adapter.event(&["memory"])["body"]["count"], 4);
}

#[test]
fn an_expression_is_shown_across_the_group_with_those_that_are_elsewhere() {
    let machine = machine();
    let mut session = stopped(&machine);
    let mut table = |expression: &str| session.evaluate_in("repl", &format!(":group {expression}"));
    assert_eq!(table("id"), "[0] 100 [-] 102 [-] 104 [-] 106 [-]");
    assert_eq!(table("(int)v.x"), "[0]   0 [1]   2 [3]   4 [5]   6 [7]");
    assert_says(table("late"), "[1.0]               1.0 [<uninitialized>]");
    assert_says(
        table("table[(int)v.x]"),
        "6 [error]   error [error]   error [error]\nWork-item 3 reads `table[3]`",
    );
    let cells =
        list(session.request("opencl/groupValues", json!({ "expression": "v.x" })), "cells");
    assert_eq!(
        cells[3],
        json!({ "isActive": false, "line": 28, "value": "3.0", "number": 3.0, "error": null })
    );
    assert_says(session.evaluate_in("repl", ":what"), "The commands are");
}

#[test]
fn a_collective_function_takes_the_whole_group() {
    let source = "kernel void k(global int *a) {\n int id = get_global_id(0) + 10 * get_global_id(1);\n a[0];\n}";
    let machine = project(
        source,
        json!({ "global": [4, 4], "local": [2, 2], "options": ["-cl-std=CL2.0"], "args": { "a": {} } }),
    );
    let mut session = Session::at(&machine, json!({ "workItem": [3, 2] }), "a[0]");
    session.check_values(&[("work_group_reduce_add(id)", "110")]);
    assert_eq!(session.evaluate_in("repl", ":group id"), "[2, 2] 22 23\n[2, 3] 32 33");
    assert_says(session.variables(0), "global_id = (3, 2); local_id = (1, 0); group_id = (1, 1)");
}

#[test]
fn the_source_is_annotated_with_values_and_a_hover_takes_the_whole_element() {
    let machine = machine();
    let mut session = stopped(&machine);
    let (frame, line) = (session.stack()[0]["id"].take(), session.line("k.cl", "// here"));
    let values =
        list(session.request("opencl/inlineValues", json!({ "frameId": frame })), "annotations");
    let on = |line: usize| {
        values
            .iter()
            .filter(move |it| it["start"]["line"] == line)
            .map(|it| it["text"].as_str().unwrap())
    };
    assert_eq!(
        Vec::from_iter(on(line)),
        ["big[get_global_id(0)] = 2", "id = 102", "tile[0][1] = 4"]
    );
    assert_eq!(Vec::from_iter(on(session.line("k.cl", "int *p"))), ["p = &tile[1][2]"]);
    for (word, expected) in [("tile", "tile[0][1]"), ("SCALE", "SCALE"), ("id +", "id")] {
        let column = SOURCE.lines().nth(line - 1).unwrap().find(word).unwrap() + 2;
        let place = json!({ "frameId": frame, "file": machine.root().join("k.cl"), "line": line, "column": column });
        assert_eq!(
            session.request("opencl/expressionAt", place)["annotations"][0]["text"],
            expected
        );
    }
}
