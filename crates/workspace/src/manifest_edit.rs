//! A change to `opencl.json`, as one edit that an editor can apply and undo.

use std::sync::Arc;

use project::{
    Edit, FileRange, SourceFile,
    manifest::{self, Manifest},
};
use serde_json::{Map, Value};

pub struct ManifestEdit {
    pub edit: Edit,
    /// Whether the file has to be made first.
    pub creates_file: bool,
}

impl ManifestEdit {
    /// Appends an entry to `runs`.
    pub fn add_run(
        file: &Arc<SourceFile>,
        creates_file: bool,
        run: &Map<String, Value>,
    ) -> Result<ManifestEdit, String> {
        ManifestEdit::checked(file, creates_file, manifest::run::add_run(file.text(), run))
    }

    /// Changes the run at `index`. `change` is given a text and the position of the run in it. A recorded run stays as it
    /// is, and gets a written one that extends it.
    pub fn of_run(
        manifest: &Manifest,
        index: usize,
        change: impl FnOnce(&str, usize) -> Option<String>,
    ) -> Result<ManifestEdit, String> {
        let runs = &manifest.contents.runs;
        let text = if runs[index].as_recorded().is_some() {
            let base = &runs[index].name;
            let name =
                manifest::free_name(&format!("{base}-tuned"), |it| manifest.find_run(it).is_some());
            let new = Map::from_iter([
                ("name".into(), name.into()),
                ("extends".into(), base.clone().into()),
            ]);
            let position = runs.iter().filter(|it| it.as_recorded().is_none()).count();
            manifest::run::add_run(manifest.file.text(), &new)
                .and_then(|text| change(&text, position))
        } else {
            change(manifest.file.text(), index)
        };
        ManifestEdit::checked(&manifest.file, !manifest.exists, text)
    }

    fn checked(
        file: &Arc<SourceFile>,
        creates_file: bool,
        text: Option<String>,
    ) -> Result<ManifestEdit, String> {
        let path = file.path().display();
        if !file.is_exact() {
            return Err(format!("{path} is not in UTF-8. Open it in its own encoding first."));
        }
        let text = text.ok_or_else(|| format!("{path} cannot be changed."))?;
        Ok(ManifestEdit::between(file, &text, creates_file))
    }

    /// Replaces the lines that differ.
    fn between(file: &Arc<SourceFile>, new: &str, creates_file: bool) -> ManifestEdit {
        let mut change = ManifestEdit::from_first_change(file, new, creates_file);
        let Edit { span, text } = &mut change.edit;
        let unchanged = same_bytes(
            span.text().split_inclusive('\n').rev().zip(text.split_inclusive('\n').rev()),
        );
        span.range.end -= unchanged;
        text.truncate(text.len() - unchanged);
        change
    }

    /// Replaces all from the first line that differs. Whole lines, so that the edit splits no character and no CRLF.
    pub(crate) fn from_first_change(
        file: &Arc<SourceFile>,
        new: &str,
        creates_file: bool,
    ) -> ManifestEdit {
        let start = same_bytes(file.text().split_inclusive('\n').zip(new.split_inclusive('\n')));
        let span = FileRange { file: file.clone(), range: start..file.text().len() };
        ManifestEdit { edit: Edit { span, text: new[start..].to_owned() }, creates_file }
    }
}

/// The length of the lines before the first pair that differs.
fn same_bytes<'a>(lines: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
    lines.take_while(|(old, new)| old == new).map(|pair| pair.0.len()).sum()
}
