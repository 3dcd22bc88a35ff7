//! Large files, large workspaces and long sessions.

use std::{collections::HashSet, path::Path, time::Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{
    server::{Program, Server, at, uri},
    typing,
    workload::{Workload, words},
};

const EDITS: usize = 10_000;
/// As LSP numbers the kinds of symbols.
const ENUMERATOR: u8 = 22;

pub fn run(ours: &Path) -> Result<()> {
    let [_, basic, hashcat] = Workload::all()?;
    large_file(ours, basic)?;
    large_workspace(ours, &hashcat)?;
    long_session(ours, &hashcat)
}

fn large_file(ours: &Path, mut workload: Workload) -> Result<()> {
    println!(
        "| Lines | Edit to its error | Edit to a completion list | Launch | Peak memory |\n|--:|--:|--:|--:|--:|"
    );
    let mut server =
        Server::start(Program::Ours(ours), workload.root(), json!({ "trusted": false }))?;
    let text = workload.text_with("");
    server.open(&workload.path, &text)?;
    let document = json!({ "textDocument": { "uri": uri(&workload.path) } });
    let symbols = server.request("textDocument/documentSymbol", document)?.1;
    // A flat outline marks a kernel by its container.
    let is_outermost = |it: &&Value| {
        it["kind"] == ENUMERATOR
            || matches!(it["containerName"].as_str(), None | Some("" | "kernel"))
    };
    let symbols = symbols.as_array().context("no outline")?.iter().filter(is_outermost);
    let names: HashSet<&str> = symbols.filter_map(|it| it["name"].as_str()).collect();

    for copies in [1, 10] {
        workload.set_text(&(0..copies).map(|it| renamed(&text, &names, it)).collect::<String>())?;
        // A mistake would spare the lints their work.
        server.open(&workload.path, &workload.text_with("mistake = 1;"))?;
        let version = server.version;
        let list = server
            .wait(|it| {
                it["params"]["version"] == version && it["params"]["diagnostics"].is_array()
            })?
            .1;
        let problems = list["params"]["diagnostics"].as_array().into_iter().flatten();
        let errors: Vec<&Value> = problems.filter(|it| it["severity"] == 1).collect();
        ensure!(errors.len() == 1, "the copies have mistakes: {errors:#?}");

        let [figures] = typing::measure([Program::Ours(ours)], &workload, 30)?;
        println!(
            "| {} | {:.2} ms | {:.2} ms | {:.0} ms | {:.0} MB |",
            text.lines().count() * copies,
            figures.error.median(),
            figures.completion.median(),
            figures.launch.median(),
            figures.memory
        );
    }
    Ok(())
}

/// A further copy of a file: its own names get a suffix, and its includes are made already.
fn renamed(text: &str, names: &HashSet<&str>, copy: usize) -> String {
    let mut result = text.to_owned();
    if copy > 0 {
        for (offset, word) in
            words(text).filter(|(_, it)| names.contains(it)).collect::<Vec<_>>().into_iter().rev()
        {
            result.insert_str(offset + word.len(), &format!("_{copy}"));
        }
        result = result.replace("#include", "//");
    }
    result
}

fn large_workspace(ours: &Path, workload: &Workload) -> Result<()> {
    println!("\n| Across hashcat | Results | First time | Again |\n|---|--:|--:|--:|");
    let mut server =
        Server::start(Program::Ours(ours), workload.root(), json!({ "trusted": false }))?;
    let text = workload.text_with("");
    server.open(&workload.path, &text)?;
    let references = |name: &str| {
        let found = text
            .lines()
            .enumerate()
            .find_map(|(line, it)| Some((line, it.find(&format!("{name} ("))?)));
        let (line, column) = found.with_context(|| format!("the kernel does not call {name}"))?;
        let mut params = at(&workload.path, line, column);
        params["context"] = json!({ "includeDeclaration": true });
        anyhow::Ok(params)
    };
    let mut rename = references("sha256_init")?;
    rename["newName"] = "sha256_start".into();
    for (what, method, params) in [
        ("Workspace symbols for `sha256_up`", "workspace/symbol", json!({ "query": "sha256_up" })),
        ("References to `sha256_init`", "textDocument/references", references("sha256_init")?),
        ("References to `apply_rules`", "textDocument/references", references("apply_rules")?),
        (
            "References to `sha256_update_swap`",
            "textDocument/references",
            references("sha256_update_swap")?,
        ),
        ("Renaming `sha256_init`", "textDocument/rename", rename),
    ] {
        let mut once = || {
            let start = Instant::now();
            let (end, results) = server.request(method, params.clone())?;
            let places = results.to_string().matches(r#""range":"#).count();
            anyhow::Ok(((end - start).as_millis(), places))
        };
        let ((first, results), (again, _)) = (once()?, once()?);
        println!("| {what} | {results} | {first} ms | {again} ms |");
    }
    let [peak, left] = ["VmHWM", "VmRSS"].map(|it| server.memory(it));
    println!("\nPeak memory: {peak:.0} MB. Afterwards: {left:.0} MB.");
    Ok(())
}

fn long_session(ours: &Path, workload: &Workload) -> Result<()> {
    let mut server = Server::start(Program::Ours(ours), workload.root(), json!({}))?;
    server.open(&workload.path, &workload.text_with(""))?;
    println!("\n| After edits | Resident memory |\n|--:|--:|");
    for edit in 1..=EDITS {
        let name = format!("mistake_{edit}_");
        server.set_line(&workload.path, workload.line, &format!("{name} = 1;"), true)?;
        server.wait_for_error(&name)?;
        if [EDITS / 10, EDITS / 2, EDITS].contains(&edit) {
            println!("| {edit} | {:.1} MB |", server.memory("VmRSS"));
        }
    }
    Ok(())
}
