//! Whether go to definition leads where clangd's does.
//!
//! A word counts if clangd resolves it to a symbol or a macro of that name in the project's own files.
//! Elsewhere clangd guesses: by the text in a macro's body or an inactive branch, and by the
//! declaration around a keyword. A declaration itself does not count, since clangd toggles there.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use corpus::{Kernel, Set};
use serde_json::{Value, json};

use crate::{
    server::{Program, Server, at, uri},
    workload::{scratch_copy, words},
};

const NAMES_PER_FILE: usize = 120;

pub fn run(ours: &Path, stride: usize) -> Result<()> {
    println!("| Kernels | Files | Names | Agree |\n|---|--:|--:|--:|");
    let (mut all_agreed, mut all_asked) = (0, 0);
    for set in Set::ALL {
        let corpus = corpus::fetch(set)?;
        // darktable has few files, and the most varied code.
        let step = if set == Set::Darktable { stride.div_ceil(12) } else { stride };
        let (mut files, mut agreed, mut asked) = (0, 0, 0);
        for kernel in corpus.kernels.iter().step_by(step) {
            let results = compare(ours, kernel)?;
            files += usize::from(!results.is_empty());
            agreed += results.iter().filter(|it| **it).count();
            asked += results.len();
        }
        ensure!(asked > 0, "no name of {} was compared", set.name());
        println!(
            "| {} | {files} | {asked} | {:.2}% |",
            set.name(),
            100.0 * agreed as f64 / asked as f64
        );
        (all_agreed, all_asked) = (all_agreed + agreed, all_asked + asked);
    }
    ensure!(
        all_agreed * 100 >= all_asked * 99,
        "only {all_agreed} of {all_asked} definitions agree"
    );
    Ok(())
}

/// Empty for a file in which clangd finds an error.
fn compare(ours: &Path, kernel: &Kernel) -> Result<Vec<bool>> {
    let (folder, path, _) = scratch_copy(kernel)?;
    let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
    let mut clangd = Server::start(Program::Clangd, folder.path(), json!({}))?;
    clangd.open(&path, &text)?;
    let published = clangd.wait(|it| it["method"] == "textDocument/publishDiagnostics")?.1;
    if published["params"]["diagnostics"]
        .as_array()
        .is_some_and(|list| list.iter().any(|it| it["severity"] == 1))
    {
        return Ok(Vec::new());
    }
    let mut server =
        Server::start(Program::Ours(ours), folder.path(), json!({ "trusted": false }))?;
    server.open(&path, &text)?;

    let names: Vec<(usize, &str)> = words(&text).collect();
    let mut results = Vec::new();
    for (offset, name) in names.iter().step_by(names.len().div_ceil(NAMES_PER_FILE).max(1)) {
        let before = &text[..*offset];
        let line = before.matches('\n').count();
        let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        let ask = |server: &mut Server, method| {
            anyhow::Ok(places(&server.request(method, at(&path, line, column))?.1))
        };
        let symbols = clangd.request("textDocument/symbolInfo", at(&path, line, column))?.1;
        if !symbols.as_array().is_some_and(|list| list.iter().any(|it| it["name"] == *name)) {
            continue;
        }
        let theirs = ask(&mut clangd, "textDocument/definition")?;
        let declared = ask(&mut clangd, "textDocument/declaration")?;
        let here = (uri(&path), line as u64, column as u64);
        let is_in_project = |it: &Place| it.0.starts_with(&uri(folder.path()));
        if !theirs.iter().any(is_in_project) || theirs.contains(&here) || declared.contains(&here) {
            continue;
        }
        let found = ask(&mut server, "textDocument/definition")?;
        // From a definition, clangd's answer to both is the declaration.
        if found == [here] && theirs == declared {
            continue;
        }
        let agrees = found.first().is_some_and(|it| theirs.contains(it));
        if !agrees {
            eprintln!(
                "{}:{}:{}: {name}: ours {found:?}, clangd's {theirs:?}",
                kernel.path.display(),
                line + 1,
                column + 1
            );
        }
        results.push(agrees);
    }
    Ok(results)
}

/// A URI, a line and a column.
type Place = (String, u64, u64);

fn places(result: &Value) -> Vec<Place> {
    let list = result.as_array().map_or(std::slice::from_ref(result), Vec::as_slice);
    let place = |location: &Value| {
        let start = &location["range"]["start"];
        Some((
            location["uri"].as_str()?.to_owned(),
            start["line"].as_u64()?,
            start["character"].as_u64()?,
        ))
    };
    list.iter().filter_map(place).collect()
}
