//! Lists the files below a folder, without hidden files, `node_modules`, and what a `.gitignore` in there names.

use std::path::{Path, PathBuf};

/// A folder such as the user's home is not walked to its end.
const MAX_ENTRIES: usize = 200_000;

/// The files below `folder`. Entries that cannot be read are skipped.
pub(crate) fn walk(folder: &Path) -> Vec<PathBuf> {
    entries(folder).take(MAX_ENTRIES).flatten().filter_map(file_path).collect()
}

/// The wanted files, sorted. Fails if one may be in a part of the folder that cannot be searched.
pub fn walk_all(folder: &Path, is_wanted: fn(&Path) -> bool) -> Result<Vec<PathBuf>, String> {
    let mut found = Vec::new();
    for (count, entry) in entries(folder).enumerate() {
        match entry {
            _ if count == MAX_ENTRIES => {
                return Err(format!(
                    "it has over {MAX_ENTRIES} entries. Name its folders of kernels"
                ));
            }
            Ok(entry) => found.extend(file_path(entry).filter(|it| is_wanted(it))),
            Err(error) if may_hide_files(&error, folder, is_wanted) => {
                return Err(error.to_string());
            }
            Err(_) => {}
        }
    }
    Ok(found)
}

/// A loop of links and a bad line in `.gitignore` hide none. A link to nothing does only if it has a wanted name.
fn may_hide_files(error: &ignore::Error, path: &Path, is_wanted: fn(&Path) -> bool) -> bool {
    match error {
        ignore::Error::WithPath { path, err } => may_hide_files(err, path, is_wanted),
        ignore::Error::WithDepth { err, .. } => may_hide_files(err, path, is_wanted),
        ignore::Error::Io(_) => is_wanted(path) || path.is_dir(),
        _ => false,
    }
}

fn file_path(entry: ignore::DirEntry) -> Option<PathBuf> {
    entry.file_type()?.is_file().then(|| entry.into_path())
}

fn entries(folder: &Path) -> ignore::Walk {
    // The folder was asked for, so what its parents ignore does not count.
    let mut builder = ignore::WalkBuilder::new(folder);
    builder.parents(false).git_global(false).follow_links(true).sort_by_file_name(Ord::cmp);
    builder.filter_entry(|it| it.file_name() != "node_modules").build()
}
