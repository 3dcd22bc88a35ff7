//! From the `ext-wasm` crate to the scripts and the WebAssembly that VS Code loads.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

use crate::{contents, tool};

pub(crate) const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// Writes the extension's code into `extension`.
pub(crate) fn build(extension: &Path) -> Result<()> {
    tool::run(tool::cargo_for("build", WASM_TARGET)?.args([
        "-p",
        "ext-wasm",
        "--profile",
        "wasm",
    ]))?;
    let glue = bindgen(&tool::cross_folder()?.join(WASM_TARGET).join("wasm/ext_wasm.wasm"))?;

    for (entry, output) in contents::BUNDLES {
        tool::run(
            esbuild()?
                .arg(tool::root().join(entry))
                .args(["--bundle", "--minify", "--platform=node", "--target=node20"])
                .args(["--external:vscode", "--log-level=warning"])
                .arg(format!("--alias:ext-wasm={}", glue.join("ext_wasm.js").display()))
                .arg(format!("--outfile={}", extension.join(output).display())),
        )?;
    }
    // The glue reads it from its own folder.
    fs::copy(glue.join("ext_wasm_bg.wasm"), extension.join("dist/ext_wasm_bg.wasm"))?;
    Ok(())
}

/// The folder with the glue for `wasm`, which is generated anew only if `wasm` has changed.
fn bindgen(wasm: &Path) -> Result<PathBuf> {
    let glue = wasm.with_file_name("glue");
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    if modified(&glue.join("ext_wasm.js")) <= modified(wasm) {
        Bindgen::new()
            .input_path(wasm)
            .nodejs(true)?
            .typescript(false)
            .remove_name_section(true)
            .generate(&glue)
            .context("wasm-bindgen failed")?;
    }
    Ok(glue)
}

/// Except on Windows, esbuild's install script may have replaced this script with a native program.
fn esbuild() -> Result<Command> {
    let script = "esbuild/bin/esbuild";
    if cfg!(windows) {
        tool::node_script(script)
    } else {
        Ok(Command::new(tool::npm_file(script)?))
    }
}
