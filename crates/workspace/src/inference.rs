//! Gives a kernel the options that its host code builds it with, below all that the user has written or recorded.
//!
//! Where the host's value for a macro is known only when it runs, the kernel gets a stand-in with which it makes sense.
//! [`Dependence`] then keeps the blame off whatever follows from that value.

mod dependence;
mod search;

use std::sync::{Arc, Mutex};

use base::Stamp;
use project::{
    BuildContext, BuildOptions, Choice, Reader, SourceFile,
    inferred::{HostOptions, Inference, ProgramSource},
};
use rustc_hash::FxHashMap;

pub use self::dependence::included_names;
pub(crate) use self::dependence::{Dependence, Doubts, Taint, words};
use crate::{Device, Snapshot, unit::cache::lock};

/// The last inference for each program. A search takes several analyses, so it is made again only when the file is
/// saved, and not for each edit. Clones share the entries.
#[derive(Clone, Default)]
pub(crate) struct Inferences(Arc<Mutex<FxHashMap<ProgramSource, Vec<Entry>>>>);

struct Entry {
    hosts: Arc<HostOptions>,
    device: Arc<Device>,
    own: BuildOptions,
    saved: Option<Stamp>,
    inference: Arc<Inference>,
}

/// The text that is compiled.
pub(crate) struct Program<'a> {
    pub(crate) file: &'a Arc<SourceFile>,
    /// For a kernel string, its index and its text.
    pub(crate) string: Option<(usize, &'a str)>,
    /// False for a search of the workspace, which cannot afford several analyses of each kernel.
    pub(crate) may_search: bool,
}

impl Program<'_> {
    fn source(&self) -> ProgramSource {
        ProgramSource { path: self.file.path().to_owned(), string: self.string.map(|it| it.0) }
    }
}

impl Snapshot {
    /// The project's context for a file, with what its host code adds.
    pub(crate) fn context(
        &self,
        program: &Program<'_>,
        choice: &Choice,
        reader: &Reader<'_>,
    ) -> BuildContext {
        let mut context = self.project.context(program.file, choice, reader);
        let hosts = &self.hosts;
        let is_silent =
            hosts.builds.is_empty() && hosts.supplied.is_empty() && hosts.sources.is_empty();
        if context.takes_host_options && !is_silent {
            let inference = self.inference(program, &context);
            inference.add_to(&mut context.options);
            context.inference = Some(inference);
        }
        context
    }

    fn inference(&self, program: &Program<'_>, context: &BuildContext) -> Arc<Inference> {
        /// For a file that is built in several configurations, or tuned.
        const MAX_ENTRIES: usize = 4;
        let saved =
            self.files.file_system().metadata(program.file.path()).ok().and_then(|it| it.stamp);
        let is_current = |entry: &&Entry| {
            Arc::ptr_eq(&entry.hosts, &self.hosts)
                && Arc::ptr_eq(&entry.device, &self.device)
                && (&entry.own, entry.saved) == (&context.options, saved)
        };
        let source = program.source();
        if let Some(entry) =
            lock(&self.inferences.0).get(&source).into_iter().flatten().find(is_current)
        {
            return entry.inference.clone();
        }
        let inference = Arc::new(search::search(program, context, self));
        if program.may_search {
            let (hosts, device, own) =
                (self.hosts.clone(), self.device.clone(), context.options.clone());
            let mut all = lock(&self.inferences.0);
            let entries = all.entry(source).or_default();
            entries.truncate(MAX_ENTRIES - 1);
            entries.insert(0, Entry { hosts, device, own, saved, inference: inference.clone() });
        }
        inference
    }
}
