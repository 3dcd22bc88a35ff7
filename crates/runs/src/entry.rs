//! One run of a manifest, and the places in it.

use std::time::Duration;

use project::{
    Diagnostic, FileRange,
    manifest::{Manifest, run::Run},
};
use protocol::runs::text;

const A_DAY: f64 = 86_400.0;

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub manifest: &'a Manifest,
    pub index: usize,
}

impl<'a> Entry<'a> {
    pub fn run(&self) -> &'a Run {
        &self.manifest.contents.runs[self.index]
    }

    /// An error located at the value at a JSON path in the entry, or at the nearest enclosing value that exists.
    pub fn error_at(&self, path: &[&str], message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.place(path), message)
    }

    /// The error for an entry whose kernel is not in its file. `others` are the kernels that are.
    pub fn missing_kernel<'k>(&self, others: impl Iterator<Item = &'k str>) -> Diagnostic {
        let names: Vec<String> = others.map(|it| format!("`{it}`")).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let run = self.run();
        self.error_at(
            &["kernel"],
            format!("{} has no kernel `{}`. It has {known}.", run.file, run.kernel),
        )
    }

    pub(crate) fn place(&self, path: &[&str]) -> FileRange {
        self.manifest.place(&[&["runs", &self.index.to_string()], path].concat())
    }

    pub(crate) fn timeout(&self, default_seconds: f64) -> Duration {
        Duration::from_secs_f64(self.run().timeout.unwrap_or(default_seconds).min(A_DAY))
    }

    /// Validates the fields that depend on neither the kernel nor the device.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        let run = self.run();
        let wrong = |key: &str, message: &str| Err(self.error_at(&[key], message));
        if run.file.is_empty() || run.kernel.is_empty() {
            let message = "A run needs the \"file\" and the name of its \"kernel\".";
            return wrong(if run.file.is_empty() { "file" } else { "kernel" }, message);
        }
        if !(1..=3).contains(&run.global.len()) || run.global.contains(&0) {
            return wrong("global", "\"global\" needs one to three sizes above 0, such as [1024].");
        }
        let offset = run.offset.iter().flatten();
        if run.global.iter().try_fold(1u64, |all, it| all.checked_mul(*it)).is_none()
            || offset.zip(&run.global).any(|(first, size)| first.checked_add(*size).is_none())
        {
            return wrong("global", "There are more work-items than 64 bits can count.");
        }
        for (key, list) in [("local", &run.local), ("offset", &run.offset)] {
            if list.as_ref().is_some_and(|it| it.len() != run.global.len()) {
                let needed = text::counted(run.global.len() as u64, "number");
                return wrong(key, &format!("{key:?} needs {needed}, as \"global\" has."));
            }
        }
        if run.timeout.is_some_and(|it| it <= 0.0) {
            return wrong("timeout", "\"timeout\" must be more than 0 seconds.");
        }
        if run.repeat == Some(0) {
            return wrong("repeat", "\"repeat\" must be at least 1.");
        }
        Ok(())
    }
}
