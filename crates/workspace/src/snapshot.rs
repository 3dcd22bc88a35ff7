//! All that an analysis depends on: the files, the project's settings and the target device.
//!
//! A snapshot fixes the editor's buffers, the settings and the device. Files on the disk are read when they are needed,
//! unless it is [frozen](Snapshot::frozen).

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use base::DeviceInfo;
use ide::{Location, workspace_symbols::Symbol};
use project::{
    BuildContext, Diagnostic, FileRange, Files, Position, Project, SourceFile, StampCache,
    inferred::HostOptions,
    manifest::{FILE_NAME, Manifest},
};

use crate::{
    Device,
    inference::Inferences,
    unit::{cache::RecentFiles, kernel_text},
};

/// Cheap to clone. Clones share their caches.
#[derive(Clone)]
pub struct Snapshot {
    pub files: Files,
    pub project: Arc<Project>,
    pub device: Arc<Device>,
    /// What the workspace's host code says about its kernels.
    pub hosts: Arc<HostOptions>,
    pub(crate) inferences: Inferences,
    /// How many [`WorkspaceIndex`](crate::WorkspaceIndex)es exist: each is a running search.
    pub(crate) searches: Arc<AtomicUsize>,
    pub(crate) analyzer: sema::Analyzer,
    pub(crate) recent_files: RecentFiles,
    /// What each file declares, and where.
    pub(crate) symbols: StampCache<Arc<[(Position, Symbol)]>>,
}

impl Snapshot {
    pub fn new(files: Files, project: Project) -> Snapshot {
        Snapshot {
            files,
            project: Arc::new(project),
            device: Arc::default(),
            hosts: Arc::default(),
            inferences: Inferences::default(),
            searches: Arc::default(),
            analyzer: sema::Analyzer::default(),
            recent_files: RecentFiles::default(),
            symbols: StampCache::default(),
        }
    }

    /// The same with this device's predefined macros and limits. With none, a capable one is assumed.
    pub fn for_device(&self, device: Option<&DeviceInfo>) -> Snapshot {
        Snapshot { device: Arc::new(device.map(Device::new).unwrap_or_default()), ..self.clone() }
    }

    /// The same for a device that kernels are really built on, whatever `target` their configuration names.
    pub fn for_build(&self, device: Option<&DeviceInfo>) -> Snapshot {
        let device = device.map(|it| Device { outranks_targets: true, ..Device::new(it) });
        Snapshot { device: Arc::new(device.unwrap_or_default()), ..self.clone() }
    }

    /// The device that a file is analysed for.
    pub(crate) fn device_for(&self, context: &BuildContext) -> Arc<Device> {
        let target = context.target.as_deref().filter(|_| !self.device.outranks_targets);
        target.map_or_else(|| self.device.clone(), |it| Arc::new(Device::of_target(it)))
    }

    /// What a file declares in any of its branches, and where.
    pub fn symbols_of(&self, path: &Path) -> Arc<[(Position, Symbol)]> {
        self.symbols_stamped(path, self.files.stamp(path))
    }

    pub(crate) fn symbols_stamped(
        &self,
        path: &Path,
        stamp: Option<base::Stamp>,
    ) -> Arc<[(Position, Symbol)]> {
        self.symbols.get_or_make(path, stamp, || {
            let Ok(file) = self.files.read_once(path) else { return Arc::default() };
            let symbols = ide::workspace_symbols::symbols(&kernel_text(&file)).into_iter();
            symbols.map(|symbol| (file.position(symbol.range.start as usize), symbol)).collect()
        })
    }

    /// Frees the analyses of includes that no unit uses, unless a search may still need them.
    pub fn trim(&self) {
        if self.searches.load(Ordering::Relaxed) == 0 {
            self.analyzer.trim();
        }
    }

    /// Whether the settings, the device and the editor's buffers are those of `other`, but for one file.
    pub(crate) fn differs_only_in(&self, file: &SourceFile, other: &Snapshot) -> bool {
        self.has_same_settings(other) && self.files.buffers_differ_only_in(file, &other.files)
    }

    /// Whether all but the files is as in `other`.
    pub fn has_same_settings(&self, other: &Snapshot) -> bool {
        Arc::ptr_eq(&self.project, &other.project)
            && Arc::ptr_eq(&self.device, &other.device)
            && Arc::ptr_eq(&self.hosts, &other.hosts)
    }

    /// The same, but each file stays as it is when first read, whatever is saved later.
    pub fn frozen(&self) -> Snapshot {
        Snapshot { files: self.files.frozen(), ..self.clone() }
    }

    /// The nearest `opencl.json` as it is now. Unlike a [`Unit`](crate::Unit), this never falls back on an earlier
    /// revision that had no error.
    pub fn manifest(&self, folder: &Path) -> Result<Option<Arc<Manifest>>, String> {
        let Some(found) = self.project.manifests.find(folder, &self.files.reader()) else {
            return Ok(None);
        };
        match found.problems.iter().find(|it| it.is_error()) {
            Some(Diagnostic { span, message, .. }) => Err(format!("{span}: {message}")),
            None => Ok(found.manifest),
        }
    }

    /// `locations` are sorted, so that each file is read once. `None` if one is gone.
    pub fn file_ranges(&self, locations: &[Location]) -> Option<Vec<FileRange>> {
        let mut ranges = Vec::new();
        for group in locations.chunk_by(|a, b| a.path == b.path) {
            let file = self.files.read_once(&group[0].path).ok()?;
            ranges.extend(
                group.iter().map(|it| FileRange { file: file.clone(), range: it.range.clone() }),
            );
        }
        Some(ranges)
    }

    /// An empty `opencl.json` where one belongs for a kernel that has none: in its workspace folder.
    pub fn new_manifest(&self, kernel: &Path) -> Arc<SourceFile> {
        let folder =
            self.project.folder_of(kernel).map_or(kernel.parent().unwrap_or(kernel), |it| &it.path);
        self.files.with_text(folder.join(FILE_NAME), "")
    }
}
