//! Turns each program that was built into a configuration, and analyses it as its replays will.

use std::{
    io,
    path::{Path, PathBuf},
};

use base::Permit;
use driver::{Catalog, FlatSource, Limits, Session, devices::Target, flatten_unit};
use project::{
    Choice, Diagnostic,
    manifest::{self, recorded},
};
use sema::Code;
use serde_json::{Value, json};
use workspace::{Snapshot, Unit, signature::kernel_names};

use crate::{
    folder::{Entries, Folder},
    journal::Program,
    trace::{Piece, Tracer},
};

/// A program as the project's files and a configuration give it.
pub(crate) struct Traced {
    /// The configuration's name.
    pub(crate) name: String,
    pub(crate) options: Vec<String>,
    /// The last is the kernel's file, and the others are its prelude.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) configuration: Value,
    pub(crate) unit: Unit,
    pub(crate) text: FlatSource,
}

pub(crate) struct Programs<'a> {
    pub(crate) permit: Permit,
    pub(crate) folder: &'a Folder,
    pub(crate) recording: &'a str,
    /// The names that configurations have so far.
    pub(crate) taken: Vec<String>,
    /// The project as it is on the disk.
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) tracer: Tracer<'a>,
    pub(crate) limits: Limits,
    pub(crate) session: Session,
    /// Listed only if a program needs it, as that takes longer than all the rest.
    pub(crate) catalog: Option<Catalog>,
}

impl Programs<'_> {
    /// `kernels` are those that were made from the program.
    pub(crate) async fn trace(
        &mut self,
        program: &Program,
        source: &str,
        kernels: &[&str],
        device: &str,
    ) -> io::Result<Traced> {
        let analyze = |files: &[PathBuf], options: &[String]| {
            self.analyze(files, options, kernels, self.snapshot)
        };
        let (options, pieces) =
            (self.options(program)?, self.files(self.tracer.pieces(source), kernels)?);
        let mut traced = analyze(&pieces, &options)?;
        // A host file may hold another string with the same kernels.
        if pieces.len() > 1 || source.contains("include") || traced.unit.string().is_some() {
            let whole = self.files(vec![Piece::Generated(source)], kernels)?;
            let mut given = analyze(&whole, &options)?;
            let is_same = |a: &Traced, b: &Traced| a.unit.token_hash() == b.unit.token_hash();
            // The source as it was given has no folder of its own, and drivers look for headers in the current one.
            if given.unit.analysis.diagnostics().iter().any(|it| it.code == Code::MissingInclude) {
                let options = [
                    &options[..],
                    &["-I".to_owned(), self.folder.relative(program.folder.as_ref())],
                ]
                .concat();
                given = analyze(&whole, &options)?;
                if !is_same(&traced, &given) {
                    traced = analyze(&pieces, &options)?;
                }
            }
            // A cut in the middle of an `#if` changes the meaning. Then the source is kept in one piece.
            if !is_same(&traced, &given)
                && errors(&given.unit).count() <= errors(&traced.unit).count()
            {
                traced = given;
            }
        }
        if !kernels.is_empty()
            && depends_on_device(&traced)
            && let Some(target) = self.target(device).await
        {
            let snapshot = self.snapshot.for_build(Some(&target.info));
            self.session
                .learn_macros(&target, &traced.unit, &traced.text, &snapshot, self.limits)
                .await;
            traced = self.analyze(&traced.files, &traced.options, kernels, &snapshot)?;
        }
        self.taken.push(traced.name.clone());
        Ok(traced)
    }

    /// The errors of a program that did not build, on the project's lines: the driver's if it gives them again, and
    /// else the front end's.
    pub(crate) async fn build_errors(&mut self, traced: &Traced, device: &str) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if let Some(target) = self.target(device).await {
            found = self.session.build(&target, &traced.text, self.limits).await.problems;
            found.retain(Diagnostic::is_error);
        }
        if found.is_empty() { errors(&traced.unit).cloned().collect() } else { found }
    }

    async fn target(&mut self, device: &str) -> Option<Target> {
        if self.catalog.is_none() {
            self.catalog = Some(self.session.list(self.limits).await);
        }
        self.catalog.as_ref()?.targets().iter().find(|it| it.device.name == device.trim()).cloned()
    }

    /// The program's options as items of a configuration. Each folder is an item of its own.
    fn options(&self, program: &Program) -> io::Result<Vec<String>> {
        let (mut items, mut words) = (Vec::new(), Vec::new());
        // A driver too would give up at a quote that is not closed.
        base::words::split_into(&mut words, &program.options, |_, _| false);
        for header in &program.headers {
            let depth = Path::new(&header.name).components().count();
            let own = self
                .tracer
                .header(&header.name, &header.text)
                .and_then(|it| it.ancestors().nth(depth));
            let folder = own.map_or_else(
                || self.folder.add_header(&header.name, &header.text),
                |it| Ok(it.to_owned()),
            )?;
            items.extend(["-I".to_owned(), self.folder.relative(&folder)]);
        }
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let flag = ["-I", "-D", "-U", "-include"].into_iter().find(|it| word.starts_with(it));
            let value = flag.and_then(|flag| {
                if word == flag { words.next() } else { Some(word[flag.len()..].to_owned()) }
            });
            match flag.zip(value) {
                Some((flag @ ("-D" | "-U"), value)) => {
                    items.push(quoted(&format!("{flag}{value}")))
                }
                Some((flag, path)) => {
                    let path = project::normalize(&Path::new(&program.folder).join(path));
                    items.extend([flag.to_owned(), self.folder.relative(&path)]);
                }
                None => items.push(quoted(&word)),
            }
        }
        Ok(items)
    }

    /// The file of each piece. Generated text gets one, named after a kernel in it if there is one.
    fn files(&self, pieces: Vec<Piece<'_>>, kernels: &[&str]) -> io::Result<Vec<PathBuf>> {
        let file = |(index, piece)| match piece {
            Piece::File(path) => Ok(path),
            Piece::Generated(text) => {
                let kernel =
                    kernels.iter().filter(|it| text.contains(*it)).min_by_key(|it| it.len());
                let stem =
                    kernel.map_or_else(|| format!("part{}", index + 1), |it| (*it).to_owned());
                self.folder.add_source(&stem[..stem.floor_char_boundary(64)], text)
            }
        };
        pieces.into_iter().enumerate().map(file).collect()
    }

    fn analyze(
        &self,
        files: &[PathBuf],
        options: &[String],
        kernels: &[&str],
        snapshot: &Snapshot,
    ) -> io::Result<Traced> {
        let last = snapshot
            .files
            .read(&files[files.len() - 1])
            .map_err(|it| io::Error::other(it.to_string()))?;
        let wanted =
            format!("{}: {}", self.recording, last.name().split('.').next().unwrap_or_default());
        let name = manifest::free_name(&wanted, |name| self.taken.iter().any(|it| it == name));
        let paths: Vec<String> = files.iter().map(|it| self.folder.relative(it)).collect();
        let configuration = json!({
            "name": name,
            "recording": self.recording,
            "files": paths,
            "prelude": paths[..paths.len() - 1],
            "options": options,
        });

        // As if it were saved, so that the front end finds its options as it will for a replay.
        let mut entries = Entries::default();
        entries.configurations.push(configuration.clone());
        let mut snapshot = snapshot.clone();
        let saved = snapshot
            .files
            .with_text(self.folder.root.join(recorded::FILE_PATH), &entries.to_text());
        snapshot.files.set_buffer(saved);
        let choice =
            Choice { configuration: Some(name.clone()), options: Vec::new(), is_replay: true };
        let mut units = Unit::programs(&last, &choice, &snapshot);
        let has_kernel = |unit: &Unit| kernel_names(unit).any(|it| kernels.contains(&it));
        let unit = units.swap_remove(units.iter().position(has_kernel).unwrap_or(0));
        if unit.context.configuration.is_none() {
            let problem = unit
                .context
                .problems
                .first()
                .map_or(String::new(), |it| format!("{}: {}", it.span, it.message));
            return Err(io::Error::other(format!("mend opencl.json first. {problem}")));
        }
        let text = flatten_unit(self.permit, &unit, &snapshot.files).0;
        Ok(Traced {
            name,
            options: options.to_vec(),
            files: files.to_vec(),
            configuration,
            unit,
            text,
        })
    }
}

/// Whether it asks about a macro that a device may define.
fn depends_on_device(Traced { unit, text, .. }: &Traced) -> bool {
    let source = unit.analysis.source();
    let is_devices = |name: &str| ["__", "cl_", "CL_", "FP_"].iter().any(|it| name.starts_with(it));
    source
        .macro_mentions()
        .any(|it| it.span.file.is_real() && is_devices(source.names().text(it.name)))
        || text.text().contains("_VERSION__")
}

fn errors(unit: &Unit) -> impl Iterator<Item = &Diagnostic> {
    unit.diagnostics.iter().filter(|it| it.is_error() && it.rule().is_none())
}

/// One word, so that splitting it as an item of `options` gives it back.
fn quoted(word: &str) -> String {
    let escaped = word.replace('"', "\\\"");
    if word.contains(char::is_whitespace) { format!("\"{escaped}\"") } else { escaped }
}
