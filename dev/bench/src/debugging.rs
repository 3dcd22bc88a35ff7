//! How long the debugger takes to reach a work-item of a large launch, and to step.

use std::{fs, path::Path, process::Command, time::Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{adapter::Adapter, samples::Samples, sanitize::MATRIX_PRODUCT};

const ROUNDS: usize = 7;
const STEPS: usize = 50;
/// Of the square launch, which so has 16.8 million work-items.
const SIDE: u64 = 4096;

pub fn run(ours: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (folder, kernel) = (folder.path(), folder.path().join("k.cl"));
    let args = json!({ "a": { "fill": "random" }, "b": { "fill": "random" }, "c": {}, "d": SIDE });
    let run = json!({ "name": "k", "file": "k.cl", "kernel": "k", "global": [SIDE, SIDE], "local": [16, 16], "args": args });
    fs::write(&kernel, MATRIX_PRODUCT)?;
    fs::write(folder.join("opencl.json"), json!({ "runs": [run] }).to_string())?;
    let start = |arguments: Value, line: &str| {
        let mut adapter = Adapter::start(Command::new(ours));
        let line = MATRIX_PRODUCT
            .lines()
            .position(|it| it.contains(line))
            .map(|it| json!({ "line": it + 1 }));
        let mut launch = json!({ "run": "k", "cwd": folder });
        launch
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.extend(arguments.as_object().cloned().unwrap_or_default()));
        adapter.request("initialize", json!({}));
        adapter.request("launch", launch);
        adapter.request(
            "setBreakpoints",
            json!({ "source": { "path": kernel }, "breakpoints": Vec::from_iter(line) }),
        );
        adapter.request("configurationDone", json!({}));
        adapter.event(&["stopped"]);
        adapter
    };
    println!("| From the adapter's start to | Median | Most |\n|---|--:|--:|");
    let last = [SIDE - 1; 2];
    let targets = [
        ("the first work-item's first loop", json!({ "workItem": [0, 0] }), "left[y][x] =", [0, 0]),
        ("the last work-item's first loop", json!({ "workItem": last }), "left[y][x] =", last),
        ("the last work-item's store", json!({ "workItem": last }), "c[row", last),
        (
            "who wrote the last element",
            json!({ "writerOf": { "buffer": "c", "index": SIDE * SIDE - 1 } }),
            "no line",
            last,
        ),
    ];
    for (name, arguments, line, ids) in targets {
        let mut samples = Samples::default();
        for _ in 0..ROUNDS {
            let began = Instant::now();
            let mut adapter = start(arguments.clone(), line);
            samples.add(began, Instant::now());
            ensure!(
                evaluate(&mut adapter, "(int2)(column, row)")
                    == format!("({}, {})", ids[0], ids[1]),
                "it stopped elsewhere"
            );
        }
        print_row(name, &samples);
    }

    println!(
        "\n| At the end of a work-item, with its stack and variables | Median | Most |\n|---|--:|--:|"
    );
    let mut adapter = start(json!({ "workItem": last }), "c[row");
    adapter.request("setBreakpoints", json!({ "source": { "path": kernel } }));
    let motions = [
        ("Step back", "stepBack"),
        ("Step over", "next"),
        ("Go to another group's work-item", "opencl/goToWorkItem"),
    ];
    for (name, command) in motions {
        let mut samples = Samples::default();
        for turn in 0..STEPS {
            let began = Instant::now();
            adapter.request(command, json!({ "workItem": [turn * 64, 7] }));
            show_stop(&mut adapter);
            samples.add(began, Instant::now());
        }
        print_row(name, &samples);
    }
    let mut samples = Samples::default();
    for turn in 0..STEPS {
        let began = Instant::now();
        adapter.request(
            "opencl/groupValues",
            json!({ "expression": format!("sum + left[y][x] * {turn}") }),
        );
        samples.add(began, Instant::now());
    }
    print_row("A new expression across the group", &samples);
    Ok(())
}

/// Waits for a stop, and asks what an editor asks then.
fn show_stop(adapter: &mut Adapter) {
    let thread = adapter.event(&["stopped"])["body"]["threadId"].take();
    adapter.request("threads", json!({}));
    let frame =
        adapter.request("stackTrace", json!({ "threadId": thread }))["stackFrames"][0]["id"].take();
    for scope in adapter.request("scopes", json!({ "frameId": frame }))["scopes"]
        .as_array()
        .into_iter()
        .flatten()
    {
        adapter.request("variables", json!({ "variablesReference": scope["variablesReference"] }));
    }
    adapter.request("opencl/inlineValues", json!({ "frameId": frame }));
}

fn evaluate(adapter: &mut Adapter, expression: &str) -> Value {
    adapter.request("evaluate", json!({ "expression": expression }))["result"].take()
}

fn print_row(name: &str, samples: &Samples) {
    println!("| {name} | {:.1} ms | {:.1} ms |", samples.median(), samples.percentile(100));
}
