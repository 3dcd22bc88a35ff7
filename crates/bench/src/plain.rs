//! Plain C host programs, the peers for what the driver does.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

/// Makes the program in the folder, with the compiler that `CC` names, or else `cc`.
pub(crate) fn compile(text: &str, folder: &Path) -> Result<PathBuf> {
    let (source, program) = (folder.join("plain.c"), folder.join("plain"));
    fs::write(&source, text)?;
    let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    cc.args(["-Wall", "-Werror", "-o"]).args([&program, &source]).arg("-lOpenCL");
    let status = cc.status().context("cannot start the C compiler")?;
    ensure!(status.success(), "cannot compile the plain host program");
    Ok(program)
}
