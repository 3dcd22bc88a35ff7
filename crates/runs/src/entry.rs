//! One run of a manifest, its steps, and the places in it.

use std::{io, time::Duration};

use driver::scratch;
use project::{
    Diagnostic, FileRange, SourceFile,
    manifest::{
        Manifest,
        run::{self, Run, Size},
    },
};
use protocol::runs::text;
use serde_json::{Map, Value};
use workspace::Snapshot;

use crate::sizes;

const A_DAY: f64 = 86_400.0;
/// The most launches in one pass through the steps. Each holds an event until the pass ends.
const MAX_LAUNCHES: u64 = 100_000;

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub manifest: &'a Manifest,
    pub index: usize,
}

/// The launch of one kernel: one of an entry's `steps`, or the entry itself if it has none.
#[derive(Clone)]
pub struct Step<'a> {
    pub(crate) entry: Entry<'a>,
    /// The keys and indices that lead to it from the entry.
    pub(crate) path: Vec<String>,
    pub file: &'a str,
    pub kernel: &'a str,
    /// The entry's options, and then the step's.
    pub(crate) options: Vec<String>,
    pub(crate) global: &'a [Size],
    pub(crate) local: Option<&'a [Size]>,
    pub(crate) offset: Option<&'a [u64]>,
    pub(crate) args: &'a Map<String, Value>,
    /// How often it is launched in one pass.
    pub(crate) times: u64,
}

impl<'a> Entry<'a> {
    pub fn run(&self) -> &'a Run {
        &self.manifest.contents.runs[self.index]
    }

    /// The steps that name a kernel, as they are written from top to bottom.
    pub fn steps(&self) -> Vec<Step<'a>> {
        let run = self.run();
        let whole = Step {
            entry: *self,
            path: Vec::new(),
            file: &run.file,
            kernel: &run.kernel,
            options: run.options.clone(),
            global: &run.global,
            local: run.local.as_deref(),
            offset: run.offset.as_deref(),
            args: &run.args,
            times: 1,
        };
        whole.flatten(&run.steps)
    }

    /// Those whose kernel is in this file. That of a recorded run counts as in the file that defines it.
    pub fn steps_in(&self, file: &SourceFile, snapshot: &Snapshot) -> Vec<Step<'a>> {
        let defined_in = self.run().recorded.as_ref().map(|it| it.defined_in.as_str());
        let mut steps = self.steps();
        steps.retain(|step| {
            let own = snapshot.files.read(&self.manifest.resolve(defined_in.unwrap_or(step.file)));
            own.is_ok_and(|it| it.is_same_file(file))
        });
        steps
    }

    /// The indices of [`Entry::steps`] in the order of their launches.
    pub(crate) fn order(&self) -> Vec<usize> {
        fn expand(steps: &[run::Step], next: &mut usize) -> Vec<usize> {
            if steps.is_empty() {
                *next += 1;
                return vec![*next - 1];
            }
            steps
                .iter()
                .flat_map(|it| expand(&it.steps, next).repeat(it.times.unwrap_or(1) as usize))
                .collect()
        }
        expand(&self.run().steps, &mut 0)
    }

    /// An error located at the value at a JSON path in the entry, or at the nearest enclosing value that exists.
    pub fn error_at(&self, path: &[impl AsRef<str>], message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.place(path), message)
    }

    pub(crate) fn place(&self, path: &[impl AsRef<str>]) -> FileRange {
        self.manifest.place(&self.path_to(path))
    }

    /// A path that starts at the entry, as one that starts at the top of the manifest.
    pub(crate) fn path_to(&self, keys: &[impl AsRef<str>]) -> Vec<String> {
        let own = ["runs".to_owned(), self.index.to_string()];
        own.into_iter().chain(keys.iter().map(|it| it.as_ref().to_owned())).collect()
    }

    /// The error for data that cannot be kept in a temporary file.
    pub(crate) fn no_room(self) -> impl Fn(io::Error) -> Diagnostic {
        move |error| {
            self.error_at(
                &["name"],
                format!("The data cannot be kept: {error}. {}", scratch::full_advice()),
            )
        }
    }

    pub(crate) fn timeout(&self, default_seconds: f64) -> Duration {
        Duration::from_secs_f64(self.run().timeout.unwrap_or(default_seconds).min(A_DAY))
    }

    /// The error for an `extends` that names no run.
    pub(crate) fn missing_base(&self) -> Option<Diagnostic> {
        let name = self
            .run()
            .extends
            .as_ref()
            .filter(|_| self.manifest.base_of_run(self.index).is_none())?;
        let message = format!(
            "There is no earlier or recorded run {name:?}. Name another, or record the program again."
        );
        Some(self.error_at(&["extends"], message))
    }

    /// A warning for each key that has no meaning, in the entry or in one that it extends.
    pub(crate) fn unknown_keys(&self) -> Vec<Diagnostic> {
        let manifest = self.manifest;
        let lineage = std::iter::successors(Some(self.index), |it| manifest.base_of_run(*it));
        let texts = Vec::from_iter(lineage.map(|it| manifest.texts(&["runs", &it.to_string()])));
        let is_inside = |key: &FileRange| {
            texts.iter().any(|(file, texts)| {
                **file == key.file && texts.iter().any(|it| key.range.contains(&it.range.start))
            })
        };
        manifest.unknown_keys.iter().filter(|it| is_inside(&it.span)).cloned().collect()
    }

    /// Validates the fields that depend on neither the kernel nor the device.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        let run = self.run();
        let wrong = |key: &str, message: &str| Err(self.error_at(&[key], message));
        self.missing_base().map_or(Ok(()), Err)?;
        let has_launch = !run.kernel.is_empty() || !run.global.is_empty() || !run.args.is_empty();
        if !run.steps.is_empty() && (has_launch || run.local.is_some() || run.offset.is_some()) {
            return wrong("steps", MIXED);
        }
        self.check_groups(&run.steps, &[])?;
        let steps = self.steps();
        steps.iter().try_for_each(Step::check)?;
        if steps.iter().fold(0u64, |all, it| all.saturating_add(it.times)) > MAX_LAUNCHES {
            let most = text::count(MAX_LAUNCHES);
            return wrong(
                "steps",
                &format!("The steps make more than {most} launches. Lower their \"times\"."),
            );
        }
        if run.timeout.is_some_and(|it| it <= 0.0) {
            return wrong("timeout", "\"timeout\" must be more than 0 seconds.");
        }
        if run.repeat == Some(0) {
            return wrong("repeat", "\"repeat\" must be at least 1.");
        }
        Ok(())
    }

    fn check_groups(&self, steps: &[run::Step], path: &[String]) -> Result<(), Diagnostic> {
        steps.iter().enumerate().try_for_each(|(index, step)| {
            let path = [path, &["steps".to_owned(), index.to_string()]].concat();
            let has_launch =
                !step.kernel.is_empty() || !step.global.is_empty() || !step.args.is_empty();
            match step.times {
                Some(0) => Err(self.error_at(&path, "\"times\" must be at least 1.")),
                _ if has_launch && !step.steps.is_empty() => Err(self.error_at(&path, MIXED)),
                _ => self.check_groups(&step.steps, &path),
            }
        })
    }
}

const MIXED: &str = "With \"steps\", the \"kernel\", the sizes and the \"args\" belong in each step. Move them there.";

impl<'a> Step<'a> {
    /// Itself if it has no `parts`, and else the launches among them.
    fn flatten(self, parts: &'a [run::Step]) -> Vec<Step<'a>> {
        if parts.is_empty() {
            return vec![self];
        }
        let flatten = |(index, part): (usize, &'a run::Step)| {
            let step = Step {
                entry: self.entry,
                path: [&self.path[..], &["steps".to_owned(), index.to_string()]].concat(),
                file: part.file.as_deref().unwrap_or(self.file),
                kernel: &part.kernel,
                options: [&self.options[..], &part.options].concat(),
                global: &part.global,
                local: part.local.as_deref(),
                offset: part.offset.as_deref(),
                args: &part.args,
                times: self.times.saturating_mul(part.times.unwrap_or(1).into()),
            };
            step.flatten(&part.steps)
        };
        parts.iter().enumerate().flat_map(flatten).collect()
    }

    /// A path that starts at the step, as one that starts at the entry.
    pub(crate) fn path_to(&self, keys: &[&str]) -> Vec<String> {
        self.path.iter().cloned().chain(keys.iter().map(|it| (*it).to_owned())).collect()
    }

    pub(crate) fn error_at(&self, keys: &[&str], message: impl Into<String>) -> Diagnostic {
        self.entry.error_at(&self.path_to(keys), message)
    }

    /// The error for a kernel that is not in its file. `others` are the kernels that are.
    pub(crate) fn missing_kernel<'k>(&self, others: impl Iterator<Item = &'k str>) -> Diagnostic {
        let names: Vec<String> = others.map(|it| format!("`{it}`")).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        self.error_at(
            &["kernel"],
            format!("{} has no kernel `{}`. It has {known}.", self.file, self.kernel),
        )
    }

    fn check(&self) -> Result<(), Diagnostic> {
        let wrong = |key: &str, message: &str| Err(self.error_at(&[key], message));
        if self.file.is_empty() || self.kernel.is_empty() {
            let message = "A run needs the \"file\" and the name of its \"kernel\".";
            return wrong(if self.file.is_empty() { "file" } else { "kernel" }, message);
        }
        if !(1..=3).contains(&self.global.len()) || self.global.contains(&Size::Number(0)) {
            return wrong("global", "\"global\" needs one to three sizes above 0, such as [1024].");
        }
        for (key, length) in
            [("local", self.local.map(<[_]>::len)), ("offset", self.offset.map(<[_]>::len))]
        {
            if length.is_some_and(|it| it != self.global.len()) {
                let needed = text::counted(self.global.len() as u64, "number");
                return wrong(key, &format!("{key:?} needs {needed}, as \"global\" has."));
            }
        }
        sizes::numbers(self.global).map_or(Ok(()), |it| self.check_global(&it))
    }

    pub(crate) fn check_global(&self, global: &[u64]) -> Result<(), Diagnostic> {
        let offset = self.offset.into_iter().flatten();
        if global.iter().try_fold(1u64, |all, it| all.checked_mul(*it)).is_none()
            || offset.zip(global).any(|(first, size)| first.checked_add(*size).is_none())
        {
            return Err(
                self.error_at(&["global"], "There are more work-items than 64 bits can count.")
            );
        }
        Ok(())
    }
}
