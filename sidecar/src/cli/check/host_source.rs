//! `check` on the source of a host program.

use std::{path::PathBuf, sync::Arc};

use host::Language;
use hostcode::{Index, KernelCache, Linker};
use project::{Choice, Diagnostic, FileRange, Severity, SourceFile, inferred::ProgramSource};
use workspace::{HostFile, Snapshot, Unit};

pub(super) struct Hosts<'a> {
    index: &'a Index,
    /// For no device, as the calls must be right on all.
    snapshot: &'a Snapshot,
    kernels: KernelCache,
    users: Vec<PathBuf>,
    /// The paths on the command line.
    given: &'a [PathBuf],
}

impl<'a> Hosts<'a> {
    pub(super) fn new(index: &'a Index, snapshot: &'a Snapshot, given: &'a [PathBuf]) -> Hosts<'a> {
        Hosts {
            index,
            snapshot,
            given,
            kernels: KernelCache::default(),
            users: index.files_to_check(&snapshot.hosts),
        }
    }

    /// The file's kernel strings. `None` for a kernel, and for a C header that uses none: a kernel may include it.
    pub(super) fn strings(
        &self,
        file: &Arc<SourceFile>,
        choice: &Choice,
        snapshot: &Snapshot,
    ) -> Option<Vec<Unit>> {
        let host = HostFile::new(
            file,
            Language::from_path(file.path())?,
            choice,
            snapshot,
            &Arc::default(),
        );
        (host.has_kernels() || self.uses_kernels(file) || !project::is_c_header_path(file.path()))
            .then(|| {
                host.into_units()
                    .into_iter()
                    .enumerate()
                    .filter(|it| self.is_wanted(it.0, &it.1))
                    .map(|it| it.1)
                    .collect()
            })
    }

    /// In a folder, a string that no program uses is left out: it may be a test's data, and wrong on purpose.
    fn is_wanted(&self, string: usize, unit: &Unit) -> bool {
        let (path, builds) = (unit.file.path().to_owned(), &self.snapshot.hosts.builds);
        self.given.contains(&path)
            || builds.is_empty()
            || builds.contains_key(&ProgramSource { path, string: Some(string) })
            || workspace::signature::kernel_names(unit).any(|it| self.index.makes_kernel(it))
    }

    /// What is wrong between a host file and its kernels, or a warning that there is nothing to check in it.
    pub(super) fn diagnostics(&self, file: &Arc<SourceFile>, units: &[Unit]) -> Vec<Diagnostic> {
        if units.is_empty() && !self.uses_kernels(file) {
            let message = "No kernel was found in the strings of this file, and no call that uses one. Mark a string \
                           that defines none with `//CL//` or `/* opencl */`.";
            return vec![Diagnostic::new(Severity::Warning, FileRange::top(file), message)];
        }
        Linker::new(self.index, self.snapshot, &self.kernels).diagnostics(file)
    }

    fn uses_kernels(&self, file: &SourceFile) -> bool {
        self.users.iter().any(|it| it == file.path())
    }
}
