//! `compile_flags.txt`: one argument on each line, as clangd reads it.
//!
//! The file is written for clang, so it holds flags that every driver would reject. Only macros,
//! includes and OpenCL's own options are taken from it.

use std::sync::Arc;

use crate::{BuildOptions, Diagnostic, FileRange, SourceFile, options::flag_with_value};

pub const FILE_NAME: &str = "compile_flags.txt";

pub(crate) fn add(options: &mut BuildOptions, file: &Arc<SourceFile>) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let mut lines = (0..).zip(file.text().lines().map(str::trim)).filter(|(_, it)| !it.is_empty());
    while let Some((number, line)) = lines.next() {
        let words = match flag_with_value(line) {
            Some((flag, _)) => {
                let attached = Some(line[flag.len()..].trim_start()).filter(|it| !it.is_empty());
                let value = attached.or_else(|| Some(lines.next()?.1));
                // Every driver declares the built-ins by itself.
                if value
                    .is_some_and(|it| it.ends_with("opencl-c.h") || it.ends_with("opencl-c-base.h"))
                {
                    continue;
                }
                [flag].into_iter().chain(value).map(str::to_owned).collect()
            }
            None if line == "-Xclang" => {
                lines.next();
                continue;
            }
            None => Vec::from_iter(opencl_option(line)),
        };
        let errors = options.add(words, file.directory());
        diagnostics.extend(
            errors.into_iter().map(|it| Diagnostic::error(FileRange::line(file, number), it)),
        );
    }
    diagnostics
}

fn opencl_option(line: &str) -> Option<String> {
    let standard = line.strip_prefix("-cl-std=").or(line.strip_prefix("-std="));
    if let Some(standard) = standard.map(str::to_uppercase) {
        return standard.starts_with("CL").then(|| format!("-cl-std={standard}"));
    }
    let is_clangs = line == "-cl-no-stdinc" || line.starts_with("-cl-ext");
    (line == "-w" || (line.starts_with("-cl-") && !is_clangs)).then(|| line.to_owned())
}
