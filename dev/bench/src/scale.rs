//! Large files, large workspaces and long sessions.

use std::{collections::HashSet, fs, path::Path, time::Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{
    server::{Program, Server, at, uri},
    typing,
    workload::{Workload, words},
};

const EDITS: usize = 10_000;
const OPEN_FILES: usize = 100;
/// As LSP numbers the kinds of symbols.
const ENUMERATOR: u8 = 22;

pub fn run(ours: &Path) -> Result<()> {
    let [_, basic, _] = Workload::all()?;
    large_file(ours, basic)
}

pub fn run_workspace(ours: &Path) -> Result<()> {
    let [_, _, hashcat] = Workload::all()?;
    large_workspace(ours, &hashcat)?;
    many_open_files(ours, &hashcat)?;
    long_session(ours, &hashcat)
}

/// Opens kernels from all over hashcat, and asks for the colours of each as an editor would.
fn many_open_files(ours: &Path, workload: &Workload) -> Result<()> {
    let mut server =
        Server::start(Program::Ours(ours), workload.root(), json!({ "trusted": false }))?;
    let mut paths: Vec<_> =
        fs::read_dir(workload.root())?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('m'))
    });
    paths.sort();
    for path in paths.iter().step_by(paths.len() / OPEN_FILES).take(OPEN_FILES) {
        server.open(path, &String::from_utf8_lossy(&fs::read(path)?))?;
        server.request(
            "textDocument/semanticTokens/full",
            json!({ "textDocument": { "uri": uri(path) } }),
        )?;
    }
    println!("\n{OPEN_FILES} open kernels take at most {:.0} MB.", server.memory("VmHWM"));
    Ok(())
}

fn large_file(ours: &Path, mut workload: Workload) -> Result<()> {
    println!(
        "| Lines | Edit to its error | clangd | Ratio | Edit to a completion list | clangd | Ratio | Peak memory |\n|--:|--:|--:|--:|--:|--:|--:|--:|"
    );
    let mut server =
        Server::start(Program::Ours(ours), workload.root(), json!({ "trusted": false }))?;
    let text = workload.text_with("");
    server.open(&workload.path, &text)?;
    let document = json!({ "textDocument": { "uri": uri(&workload.path) } });
    let symbols = server.request("textDocument/documentSymbol", document)?.1;
    // A flat outline marks a kernel by its container.
    let is_outermost = |symbol: &&Value| {
        symbol["kind"] == ENUMERATOR
            || matches!(symbol["containerName"].as_str(), None | Some("" | "kernel"))
    };
    let symbols = symbols.as_array().context("no outline")?.iter().filter(is_outermost);
    let names: HashSet<&str> = symbols.filter_map(|it| it["name"].as_str()).collect();

    for copies in [1, 10] {
        workload.set_text(&(0..copies).map(|it| renamed(&text, &names, it)).collect::<String>())?;
        // An error would make the lints skip their work.
        server.open(&workload.path, &workload.text_with("mistake = 1;"))?;
        let version = server.version;
        let list = server
            .wait(|message| {
                message["params"]["version"] == version
                    && message["params"]["diagnostics"].is_array()
            })?
            .1;
        let problems = list["params"]["diagnostics"].as_array().into_iter().flatten();
        let errors: Vec<&Value> = problems.filter(|it| it["severity"] == 1).collect();
        ensure!(errors.len() == 1, "the copies have mistakes: {errors:#?}");

        let [us, them] = typing::measure([Program::Ours(ours), Program::Clangd], &workload, 30, 1)?;
        let beside = |ours: f64, theirs: f64| {
            format!("{ours:.2} ms | {theirs:.0} ms | {:.0}", theirs / ours)
        };
        println!(
            "| {} | {} | {} | {:.0} MB |",
            text.lines().count() * copies,
            beside(us.error.median(), them.error.median()),
            beside(us.completion.median(), them.completion.median()),
            us.memory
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
