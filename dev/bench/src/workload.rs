//! A real kernel in a scratch copy of its project, with a line in the middle to type on.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result};
use corpus::{Kernel, Set};
use tempfile::TempDir;

use crate::server::Server;

pub(crate) struct Workload {
    folder: TempDir,
    pub(crate) path: PathBuf,
    pub(crate) options: Vec<String>,
    lines: Vec<String>,
    /// An extra line between two statements, counted from 0.
    pub(crate) line: usize,
}

impl Workload {
    pub(crate) fn all() -> Result<[Workload; 3]> {
        let (darktable, hashcat) = (corpus::fetch(Set::Darktable)?, corpus::fetch(Set::Hashcat)?);
        Ok([
            Workload::new(darktable.kernel("bilateral.cl")?)?,
            Workload::new(darktable.kernel("basic.cl")?)?,
            Workload::new(hashcat.kernel("m01400_a0-pure.cl")?)?,
        ])
    }

    fn new(kernel: &Kernel) -> Result<Workload> {
        let (folder, path, options) = scratch_copy(kernel)?;
        let mut workload = Workload { folder, path, options, lines: Vec::new(), line: 0 };
        workload.set_text(&fs::read_to_string(&kernel.path)?)?;
        Ok(workload)
    }

    pub(crate) fn set_text(&mut self, text: &str) -> Result<()> {
        self.lines = text.lines().map(str::to_owned).collect();
        // Two statements in a row at the same depth, so that the first is not the body of an `if`.
        let indent = |line: &str| line.len() - line.trim_start().len();
        let is_statement =
            |line: &str| line.ends_with(';') && indent(line) > 0 && line.contains(" = ");
        let code: Vec<(usize, &String)> =
            self.lines.iter().enumerate().filter(|it| !it.1.trim().is_empty()).collect();
        let gaps = code.windows(2).filter(|pair| {
            is_statement(pair[0].1)
                && is_statement(pair[1].1)
                && indent(pair[0].1) == indent(pair[1].1)
        });
        let middle = gaps.map(|it| it[1].0).min_by_key(|it| it.abs_diff(self.lines.len() / 2));
        self.line = middle.context("the file has no two statements in a row")?;
        Ok(())
    }

    pub(crate) fn root(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn text_with(&self, line: &str) -> String {
        let (before, after) = self.lines.split_at(self.line);
        format!("{}\n{line}\n{}\n", before.join("\n"), after.join("\n"))
    }

    /// When the driver finished building the newest version, and the build's state.
    pub(crate) fn wait_for_driver(&self, server: &mut Server) -> Result<(Instant, String)> {
        let version = server.version;
        let (time, status) = server.wait(|message| {
            message["method"] == "opencl/buildStatus"
                && message["params"]["version"] == version
                && message["params"]["state"] != "building"
        })?;
        let state = status["params"]["state"].as_str().filter(|it| *it != "skipped");
        Ok((time, state.context("there is no OpenCL device")?.to_owned()))
    }
}

/// Copies the kernel's folder, with a `compile_flags.txt` that both servers read. Gives the copy of
/// the kernel, and its options.
pub(crate) fn scratch_copy(kernel: &Kernel) -> Result<(TempDir, PathBuf, Vec<String>)> {
    let folder = tempfile::Builder::new().prefix("bench").tempdir()?;
    let from = kernel.path.parent().context("a kernel has no folder")?;
    for entry in fs::read_dir(from)?.flatten().filter(|it| it.path().is_file()) {
        let copy = folder.path().join(entry.file_name());
        // A link keeps the old time stamp, as a project's files have.
        fs::hard_link(entry.path(), &copy).or_else(|_| fs::copy(entry.path(), &copy).map(drop))?;
    }
    let mut options: Vec<String> =
        kernel.options.iter().filter(|it| !it.starts_with("-I")).cloned().collect();
    options.push("-I.".to_owned());
    // A device defines this and clang does not.
    let clangs =
        ["-xcl", "--target=spir64", "-Xclang", "-D__OPENCL_VERSION__=300"].map(str::to_owned);
    fs::write(
        folder.path().join("compile_flags.txt"),
        [&clangs[..], &options].concat().join("\n"),
    )?;
    let path = folder.path().join(kernel.path.file_name().context("a kernel has no name")?);
    Ok((folder, path, options))
}

/// The identifiers of a text, with their offsets.
pub(crate) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let tokens = syntax::lexer::lex(text).filter(|it| it.kind == syntax::TokenKind::Identifier);
    tokens.map(|it| (it.range().start, &text[it.range()]))
}
