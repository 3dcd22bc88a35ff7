//! clang 19 as the oracle. Its answers are kept in the user's cache, by its version, its arguments and the text.

use std::fs;
use std::hash::BuildHasher;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Kernel;

pub struct Clang {
    version: String,
    cache: PathBuf,
}

/// clang 19 crashes on some broken code, and then has no verdict.
#[derive(Debug)]
pub struct Crashed;

impl std::fmt::Display for Crashed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("clang crashed")
    }
}

/// An error, from clang or from the front end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ErrorLine {
    /// `None` for the main file.
    pub header: Option<PathBuf>,
    /// From 1.
    pub line: usize,
    pub message: String,
}

impl ErrorLine {
    pub fn is_on_line_of(&self, other: &ErrorLine) -> bool {
        (&self.header, self.line) == (&other.header, other.line)
    }
}

impl std::fmt::Display for ErrorLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let header = self.header.as_deref().and_then(Path::file_name).unwrap_or_default();
        write!(f, "{}:{}: {}", header.display(), self.line, self.message)
    }
}

impl Clang {
    pub fn find() -> Result<Clang> {
        let output = Command::new("clang-19")
            .arg("--version")
            .output()
            .context("clang-19 is not installed")?;
        let cache = crate::cache_folder()?.join("clang");
        fs::create_dir_all(&cache)?;
        Ok(Clang { version: String::from_utf8(output.stdout)?, cache })
    }

    /// The errors of `text` in the place of the kernel's own.
    pub fn errors(&self, kernel: &Kernel, text: &str) -> Result<Vec<ErrorLine>> {
        self.cached(("errors", &kernel.path, &kernel.options, text), || {
            let folder = tempfile::tempdir()?;
            let path = folder.path().join("main.cl");
            fs::write(&path, text)?;
            let beside =
                format!("-iquote{}", kernel.path.parent().unwrap_or(folder.path()).display());
            let output = run(
                &kernel.options,
                &["-fsyntax-only", "-w", "-ferror-limit=0", "-fno-caret-diagnostics", &beside],
                &path,
            )?;
            ensure!(!String::from_utf8_lossy(&output.stderr).contains("Stack dump:"), Crashed);
            let errors: Vec<ErrorLine> = String::from_utf8_lossy(&output.stderr)
                .lines()
                .filter_map(|line| error_line(line, &path))
                .collect();
            ensure!(
                errors.is_empty() == output.status.success(),
                "clang failed: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            Ok(errors)
        })
    }

    /// The preprocessed text of a file, from those files for which `is_wanted`, without pragmas.
    pub fn preprocess(
        &self,
        options: &[String],
        path: &Path,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<String> {
        let output = run(options, &["-E", "-w"], path)?;
        let (mut text, mut is_in_wanted) = (String::new(), false);
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            if let Some(marker) = line.strip_prefix("# ") {
                is_in_wanted = marker.split('"').nth(1).is_some_and(&is_wanted);
            } else if is_in_wanted && !line.trim_start().starts_with("#pragma") {
                text.extend([line, "\n"]);
            }
        }
        Ok(text)
    }

    /// The preprocessed text of a kernel, without clang's own header.
    pub fn expanded(&self, kernel: &Kernel) -> Result<String> {
        self.preprocess(&kernel.options, &kernel.path, |file| !file.ends_with("opencl-c-base.h"))
    }

    /// The number of a kernel's preprocessed tokens, and their [`digest`].
    pub fn token_digest(&self, kernel: &Kernel, text: &str) -> Result<(usize, u64)> {
        self.cached(("tokens", &kernel.path, &kernel.options, text), || {
            let expanded = self.expanded(kernel)?;
            Ok(digest(syntax::lexer::lex(&expanded).map(|token| &expanded[token.range()])))
        })
    }

    /// The macros that clang defines for these options' language version, as names and values.
    pub fn macros(&self, options: &[String]) -> Result<Vec<(String, String)>> {
        let version: Vec<String> =
            options.iter().filter(|option| option.starts_with("-cl-std=")).cloned().collect();
        self.cached(("macros", &version), || {
            let empty = tempfile::NamedTempFile::new()?;
            let listing = String::from_utf8(run(&version, &["-E", "-dM"], empty.path())?.stdout)?;
            let definitions =
                listing.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
            Ok(definitions.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
        })
    }

    fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: impl std::hash::Hash,
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let path =
            self.cache.join(format!("{:016x}.json", FxBuildHasher.hash_one((&self.version, key))));
        if let Some(answer) =
            fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            return Ok(answer);
        }
        let answer = ask()?;
        let mut file = tempfile::NamedTempFile::new_in(&self.cache)?;
        file.write_all(&serde_json::to_vec(&answer)?)?;
        file.persist(path)?;
        Ok(answer)
    }
}

/// Runs clang for a device that has every extension.
pub fn run(options: &[String], mode: &[&str], path: &Path) -> Result<Output> {
    let common =
        ["-x", "cl", "-target", "spir64", "-fno-crash-diagnostics", "-D__OPENCL_VERSION__=300"];
    Command::new("clang-19")
        .args(common)
        .args(mode)
        .args(options)
        .arg(path)
        .output()
        .context("clang-19 is not installed")
}

/// Reads `FILE:LINE:COLUMN: error: MESSAGE`.
fn error_line(line: &str, main: &Path) -> Option<ErrorLine> {
    let (place, message) =
        line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "))?;
    let mut parts = place.rsplitn(3, ':').skip(1);
    let (line, file) = (parts.next()?.parse().ok()?, Path::new(parts.next()?));
    Some(ErrorLine {
        header: (file != main).then(|| syntax::normalize_path(file)),
        line,
        message: message.to_owned(),
    })
}

/// Counts tokens, and hashes their texts in order.
pub fn digest<'a>(tokens: impl Iterator<Item = &'a str>) -> (usize, u64) {
    tokens.fold((0, 0), |(count, hash), token| (count + 1, FxBuildHasher.hash_one((hash, token))))
}
