//! Finds a name that a kernel lacks in the sources around it, which its host may paste in front.

use std::cmp::Reverse;

use host::Language;
use project::FileRange;

use crate::{Snapshot, Unit};

const MAX_DEFINITIONS: usize = 3;

/// The nearest top-level definitions of a name in other strings of the unit's file, and in other kernel files.
pub fn definitions(unit: &Unit, name: &str, snapshot: &Snapshot) -> Vec<FileRange> {
    let is_it = |it: &ide::workspace_symbols::Symbol| {
        *it.name == *name && it.is_definition && it.kind != ide::Kind::Field
    };
    let mut found = Vec::new();
    let language = Language::from_path(unit.kernel.path()).filter(|_| unit.string().is_some());
    for text in language.map(|it| host::strings(unit.kernel.text(), it)).unwrap_or_default() {
        let symbols = ide::workspace_symbols::symbols(&text).into_iter().filter(is_it);
        let ranges =
            symbols.map(|it| text.host_range(it.range.start as usize..it.range.end as usize));
        found.extend(ranges.map(|range| FileRange { file: unit.kernel.clone(), range }));
    }

    let folder = unit.kernel.directory();
    let is_source = |path: &std::path::Path| {
        project::is_opencl_path(path)
            || project::is_c_header_path(path) && path.parent() == Some(folder)
    };
    let mut paths = snapshot
        .files
        .find(snapshot.project.folder_of(folder).map_or(folder, |it| &it.path), is_source);
    paths.retain(|it| it != unit.kernel.path() && unit.inputs.get(it).is_none());
    paths.sort_by_key(|path| Reverse(path.iter().zip(folder).take_while(|(a, b)| a == b).count()));
    let in_file = |path: &std::path::PathBuf| {
        let symbols = snapshot.symbols_of(path);
        let range = &symbols.iter().find(|it| is_it(&it.1))?.1.range;
        Some(FileRange {
            file: snapshot.files.read(path).ok()?,
            range: range.start as usize..range.end as usize,
        })
    };
    found.extend(paths.iter().filter_map(in_file).take(MAX_DEFINITIONS));
    found
}
