//! Rename across preludes, configurations, `opencl.json` and host code.

use std::{collections::BTreeMap, fs, path::PathBuf};

use project::{Position, SourceFile};
use serde_json::{Value, json};
use url::Url;

use crate::{
    editor::{Editor, assert_says},
    machine::Machine,
};

/// The response to a rename at a byte of a file, which is opened for it.
pub(crate) fn rename_at(
    editor: &mut Editor<'_>,
    name: &str,
    text: &str,
    offset: usize,
    new: &str,
) -> Value {
    let Position { line, column } = SourceFile::new(name.into(), text).position(offset);
    editor.open(name, text);
    let at = json!({ "line": line, "character": column });
    let params =
        json!({ "textDocument": { "uri": editor.uri(name) }, "position": at, "newName": new });
    let response = editor.try_request("textDocument/rename", params);
    editor.close(name);
    response
}

/// The new text of each file that the edit changes.
pub(crate) fn applied(edit: &Value) -> BTreeMap<PathBuf, String> {
    let apply = |(uri, edits): (&String, &Value)| {
        let path = Url::parse(uri).unwrap().to_file_path().unwrap();
        let mut text = fs::read_to_string(&path).unwrap();
        let file = SourceFile::new(path.clone(), &text);
        let offset = |it: &Value| {
            file.offset(Position {
                line: it["line"].as_u64().unwrap() as u32,
                column: it["character"].as_u64().unwrap() as u32,
            })
        };
        for edit in edits.as_array().unwrap().iter().rev() {
            text.replace_range(
                offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
                edit["newText"].as_str().unwrap(),
            );
        }
        (path, text)
    };
    edit["changes"].as_object().unwrap().iter().map(apply).collect()
}

/// Each `@` stands before a use of one thing. A rename from any of them in a kernel must change exactly those.
#[track_caller]
fn check(old: &str, files: &[(&str, &str)]) {
    let machine = Machine::without_drivers();
    files.iter().for_each(|(name, text)| machine.write(name, text.replace('@', "")));
    let marked = files.iter().filter(|it| it.1.contains('@'));
    let expected: BTreeMap<_, _> = marked
        .map(|(name, text)| (machine.root().join(name), text.replace(&format!("@{old}"), "fresh")))
        .collect();
    let mut editor = Editor::start(&machine, json!({}));
    for (name, text) in files.iter().filter(|it| it.0.ends_with(".cl") || it.0.ends_with(".h")) {
        for (count, (offset, _)) in text.match_indices('@').enumerate() {
            let response =
                rename_at(&mut editor, name, &text.replace('@', ""), offset - count, "fresh");
            assert!(response["error"].is_null(), "from {name} at {offset}: {response}");
            assert_eq!(applied(&response["result"]), expected, "from {name} at {offset}");
        }
    }
}

#[test]
fn both_branches_of_a_prelude() {
    check(
        "CONV",
        &[
            (
                "opencl.json",
                r#"{ "configurations": [{ "files": ["k.cl"], "prelude": ["c.cl"] }] }"#,
            ),
            ("c.cl", "#ifdef HALF\n#define @CONV(x) (half)x\n#else\n#define @CONV(x) x\n#endif\n"),
            ("k.cl", "kernel void k(global float *o) { o[0] = @CONV(1); }"),
        ],
    );
}

#[test]
fn the_preludes_of_every_configuration() {
    check(
        "real",
        &[
            (
                "opencl.json",
                r#"{ "configurations": [{ "files": ["k.cl"], "prelude": ["f.cl", "use.cl"] }, { "files": ["k.cl"], "prelude": ["d.cl", "use.cl"] }] }"#,
            ),
            ("f.cl", "typedef float @real;"),
            ("d.cl", "typedef double @real;"),
            ("use.cl", "@real one(void) { return 1; }"),
            ("k.cl", "kernel void k(global float *o) { o[0] = one(); }"),
        ],
    );
}

#[test]
fn a_macro_in_options_and_tunes() {
    let manifest = r#"{ "configurations": [{ "files": ["k.cl"], "options": ["-I TILE", "-D", "@TILE=8 -DAREA=@TILE*2"] }],
        "runs": [{ "name": "TILE", "file": "k.cl", "kernel": "k", "options": ["-D@TILE=4"], "global": ["64 / @TILE"], "args": { "a": { "count": "@TILE", "file": "TILE" } }, "tune": { "constraints": ["@TILE > 1"], "defines": { "@TILE": [1] } } },
                 { "name": "b", "file": "other.cl", "kernel": "k", "tune": { "defines": { "TILE": [1] } } }] }"#;
    check(
        "TILE",
        &[
            ("opencl.json", manifest),
            (
                "k.cl",
                "#ifndef @TILE\n#define @TILE 16\n#endif\nkernel void k(global int *o) { o[0] = @TILE + AREA; }",
            ),
            (
                "other.cl",
                "#ifndef TILE\n#define TILE 16\n#endif\nkernel void k(global int *o) { o[0] = TILE; }",
            ),
        ],
    );
    check(
        "N",
        &[
            ("compile_flags.txt", "-D@N=1\n-IN\n"),
            ("k.cl", "kernel void k(global int *o) { o[0] = @N; }"),
        ],
    );
}

#[test]
fn a_kernel_a_parameter_and_a_field_in_runs() {
    let source = "typedef struct { float #m; } P;\nkernel void $m(global P *%m, P p) { %m->#m = p.#m; }\nkernel void b(int m) {}";
    let manifest = r##"{ "runs": [{ "name": "m", "file": "k.cl", "kernel": "$m", "args": { "%m": { "values": [{ "#m": 1 }] }, "p": { "#m": 2 } } },
        { "name": "b", "file": "k.cl", "kernel": "b", "args": { "m": 1 } }] }"##;
    for mark in ['#', '$', '%'] {
        let marked = |text: &str| text.replace(mark, "@").replace(['#', '$', '%'], "");
        check("m", &[("opencl.json", &marked(manifest)), ("k.cl", &marked(source))]);
    }
}

#[test]
fn a_macro_of_the_settings_is_refused() {
    let (machine, text) = (Machine::without_drivers(), "constant int n = N;");
    let mut editor = Editor::start(&machine, json!({ "buildOptions": ["-DN=1"] }));
    assert_says(&rename_at(&mut editor, "k.cl", text, 17, "M")["error"], "in the settings");
}

#[test]
fn a_closed_file_in_another_encoding_must_be_opened_first() {
    let machine = Machine::without_drivers();
    let header = "float scale(float x);";
    machine.write("lib.h", header);
    machine.write("k.cl", b"#include \"lib.h\"\nkernel void k(global float *o) { /* \xd6\xd0\xce\xc4 */ scale(o[1]); }");
    let mut editor = Editor::start(&machine, json!({}));
    assert_says(
        &rename_at(&mut editor, "lib.h", header, 6, "gain")["error"],
        "k.cl is not in UTF-8",
    );
    editor.open(
        "k.cl",
        "#include \"lib.h\"\nkernel void k(global float *o) { /* 中文 */ scale(o[1]); }",
    );
    let edit = rename_at(&mut editor, "lib.h", header, 6, "gain")["result"].take();
    assert_eq!(edit["changes"][editor.uri("k.cl")][0]["range"]["start"]["character"], 42);
}

#[test]
fn host_code_that_shares_a_header_is_named_in_a_question() {
    let machine = Machine::without_drivers();
    let header = "typedef struct { float mass; } Body;";
    machine.write("body.h", header);
    machine.write("k.cl", "#include \"body.h\"\nkernel void k(global Body *b) { b->mass = 1; }");
    machine.write("app/all.hpp", "#include \"../body.h\"");
    machine.write("app/main.cpp", "#include \"all.hpp\"\nfloat f(Body b) { return b.mass; }");
    machine.write("app/unrelated.cpp", "float mass;");

    let mut editor = Editor::start(&machine, json!({}));
    editor.open("body.h", header);
    for (answer, key) in [("Cancel", "error"), ("Rename anyway", "result")] {
        let params = json!({ "textDocument": { "uri": editor.uri("body.h") }, "position": { "line": 0, "character": 23 }, "newName": "weight" });
        editor.send(json!({ "jsonrpc": "2.0", "id": "rename", "method": "textDocument/rename", "params": params }));
        let question = editor.wait(|it| it["method"] == "window/showMessageRequest");
        assert_says(&question["params"]["message"], "there: main.cpp.");
        editor
            .send(json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "title": answer } }));
        assert!(editor.wait(|it| it["id"] == "rename")[key].is_object());
    }
}
