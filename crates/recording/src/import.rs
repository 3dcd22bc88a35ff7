//! Makes a recording of what the recorder wrote, and saves it beside the project's other recordings.

mod runs;
mod summary;

use std::{io, path::Path};

use anyhow::Context;
use base::{Permit, Trust};
use driver::{Limits, Session, status_name};
use project::{Diagnostic, FileRange, Files, Inputs, Project, manifest};
use protocol::recording::{FailedCall, Summary};
use serde_json::Value;
use workspace::{
    Snapshot,
    signature::{self, Signature},
};

use crate::{
    failures,
    folder::{Entries, Folder},
    journal::{Build, Journal, Kernel},
    programs::{Programs, Traced},
    trace::Tracer,
};

/// Parts the name of a program from what sets a further recording of it apart.
const VARIANT_MARK: char = '+';
/// The lines of a driver's log that are quoted when its errors cannot be placed.
const QUOTED_LINES: usize = 12;
const FIRST_LAUNCH: [u64; 2] = [1, 1];

/// What is captured, beyond the builds and the times.
#[derive(Debug, Clone)]
pub struct Selection {
    /// Empty means all.
    pub kernels: Vec<String>,
    /// The first and the last launch of each kernel with each set of options, counted from 1.
    pub launches: [u64; 2],
    /// The most bytes of buffers and images to keep.
    pub cap: u64,
}

impl Selection {
    pub const DEFAULT_CAP_MIB: u64 = 2048;

    pub fn new(kernels: Vec<String>, launches: Option<[u64; 2]>, cap_mib: u64) -> Selection {
        Selection {
            kernels,
            launches: launches.unwrap_or(FIRST_LAUNCH),
            cap: cap_mib.saturating_mul(1 << 20),
        }
    }
}

pub struct Recording {
    pub summary: Summary,
    /// Those of the summary's failures that have a place in the source.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that those places are in.
    pub inputs: Inputs,
}

pub(crate) struct Request<'a> {
    pub(crate) permit: Permit,
    pub(crate) name: &'a str,
    pub(crate) selection: &'a Selection,
    /// The folder that the recorder wrote to.
    pub(crate) staging: &'a Path,
    pub(crate) status: i32,
    pub(crate) build_limits: Limits,
}

struct Importer<'a> {
    request: Request<'a>,
    folder: &'a Folder,
    journal: &'a Journal,
    /// For each of the journal's programs, unless it has no source.
    traced: Vec<Option<Traced>>,
    /// For each of the journal's kernels, if the front end finds it.
    signatures: Vec<Option<Signature>>,
    /// The new runs, each with the index of its kernel.
    runs: Vec<(usize, Value)>,
    recording: Recording,
}

pub(crate) async fn import(folder: &Folder, request: Request<'_>) -> anyhow::Result<Recording> {
    let unsaved = || format!("The recording cannot be saved in {}", folder.path().display());
    let journal = Journal::read(request.staging).with_context(unsaved)?;
    let _turn = folder.lock().with_context(unsaved)?;
    let mut entries = folder.entries()?;
    let name = replace_earlier(&mut entries, &request, &journal);
    let manifest = folder.root.join(manifest::FILE_NAME).display().to_string();
    let summary = Summary { name, status: request.status, manifest, ..Summary::default() };
    let recording = Recording { summary, diagnostics: Vec::new(), inputs: Inputs::default() };
    let (traced, signatures, runs) = Default::default();
    let mut importer =
        Importer { request, folder, journal: &journal, traced, signatures, runs, recording };

    importer.trace_programs(&entries).await.with_context(unsaved)?;
    importer.explain_failures();
    importer.make_runs(names(&entries.runs));
    importer.summarize();
    let Importer { traced, runs, recording, .. } = importer;
    if recording.summary.recorded {
        entries.recordings.insert(0, recording.summary.name.clone());
        // Of a file's configurations the first is its default, so those that were launched come first.
        let mut configurations =
            Vec::from_iter(traced.into_iter().flatten().map(|it| it.configuration));
        configurations
            .sort_by_key(|it| runs.iter().all(|(_, run)| run["configuration"] != it["name"]));
        entries.configurations.splice(0..0, configurations);
        entries.runs.splice(0..0, runs.into_iter().map(|it| it.1));
        folder.save(&entries, &recording.summary).with_context(unsaved)?;
    }
    Ok(recording)
}

/// Removes the recordings that the new one replaces, and returns its name. One of chosen launches, or one in which no
/// launch ended, is kept beside the program's full recording.
fn replace_earlier(
    entries: &mut Entries,
    Request { name, selection, .. }: &Request<'_>,
    journal: &Journal,
) -> String {
    let Selection { kernels, launches: [first, last], .. } = selection;
    let variant = if !kernels.is_empty() || selection.launches != FIRST_LAUNCH {
        let kernels = kernels.join("_").replace(|it: char| !it.is_alphanumeric(), "_");
        Some(format!("{}@{first}-{last}", &kernels[..kernels.floor_char_boundary(100)]))
    } else {
        let has_runs = entries.runs.iter().any(|it| it["recorded"]["recording"] == *name);
        (has_runs && journal.launches.iter().all(|it| it.after.is_none()))
            .then(|| "unfinished".to_owned())
    };
    let full_name =
        variant.as_ref().map_or((*name).to_owned(), |it| format!("{name}{VARIANT_MARK}{it}"));
    entries.remove(|it| {
        it == full_name || variant.is_none() && it.split(VARIANT_MARK).next() == Some(name)
    });
    full_name
}

fn names(entries: &[Value]) -> Vec<String> {
    entries.iter().filter_map(|it| it["name"].as_str().map(str::to_owned)).collect()
}

impl Importer<'_> {
    async fn trace_programs(&mut self, others: &Entries) -> io::Result<()> {
        let (journal, root) = (self.journal, &self.folder.root);
        let folders =
            vec![project::Folder { name: String::new(), path: root.clone(), options: None }];
        let project = Project { folders, trust: Trust::Trusted, ..Project::default() };
        let snapshot = Snapshot::new(Files::new(disk::Disk), project);
        let name = self.recording.summary.name.clone();
        let mut programs = Programs {
            permit: self.request.permit,
            folder: self.folder,
            recording: &name,
            taken: names(&others.configurations),
            snapshot: &snapshot,
            tracer: Tracer::new(root, &snapshot.files),
            limits: self.request.build_limits,
            session: Session::of_this_program(),
            catalog: None,
        };
        for program in &journal.programs {
            let Some(source) = &program.source else {
                self.traced.push(None);
                continue;
            };
            let kernels = Vec::from_iter(
                journal.kernels.iter().filter(|it| it.program == program.key).map(|it| &*it.name),
            );
            let first = journal.builds_of(program).next();
            let traced = programs
                .trace(program, source, &kernels, first.map_or("", |it| &it.device))
                .await?;
            let top = FileRange::top(&traced.unit.kernel);
            if let Some(failed) = journal.builds_of(program).find(|it| it.status != 0) {
                self.add_failed_build(
                    failed,
                    programs.build_errors(&traced, &failed.device).await,
                    top,
                );
            } else if first.is_none() {
                self.add_failure(
                    "The program ended while the driver was building this.".to_owned(),
                    Some(top),
                );
            }
            self.traced.push(Some(traced));
        }
        let signature = |kernel: &Kernel| {
            signature::signature(&self.program(kernel.program)?.unit, &kernel.name)
        };
        self.signatures = journal.kernels.iter().map(signature).collect();
        Ok(())
    }

    fn program(&self, key: u64) -> Option<&Traced> {
        self.traced[self.journal.program_index(key)?].as_ref()
    }

    /// Without `errors`, the driver's log is quoted at the top of the program.
    fn add_failed_build(
        &mut self,
        Build { call, status, log, .. }: &Build,
        errors: Vec<Diagnostic>,
        top: FileRange,
    ) {
        if errors.is_empty() {
            let log =
                Vec::from_iter(log.lines().filter(|it| !it.trim().is_empty()).take(QUOTED_LINES));
            let message =
                format!("{call} failed with {}.\n{}", status_name(*status), log.join("\n"));
            self.add_failure(message.trim_end().to_owned(), Some(top));
        }
        errors
            .into_iter()
            .for_each(|it| self.add_failure(format!("{call}: {}", it.message), Some(it.span)));
    }

    fn explain_failures(&mut self) {
        for failure in &self.journal.failures {
            let kernel = failure.kernel.map(|it| &*self.journal.kernels[it].name);
            let signature = failure.kernel.and_then(|it| self.signatures[it].as_ref());
            let unit = failure.program.and_then(|it| self.program(it)).map(|it| &it.unit);
            let known = Vec::from_iter(unit.into_iter().flat_map(signature::kernel_names));
            let place =
                signature.map(|it| it.place.clone()).or(unit.map(|it| FileRange::top(&it.kernel)));
            self.add_failure(failures::explain(failure, kernel, signature, &known), place);
        }
    }

    fn add_failure(&mut self, message: String, place: Option<FileRange>) {
        let Recording { summary, diagnostics, inputs } = &mut self.recording;
        let failure = FailedCall {
            message: message.clone(),
            location: place.as_ref().map(workspace::location),
        };
        if !summary.failures.contains(&failure) {
            summary.failures.push(failure);
            place.iter().for_each(|it| inputs.add(it.file.clone()));
            diagnostics.extend(place.map(|it| Diagnostic::error(it, message)));
        }
    }
}
