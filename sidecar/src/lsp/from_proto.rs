//! From LSP's types to ours.

use std::{
    env,
    ops::Range,
    path::{Path, PathBuf},
};

use gen_lsp_types as lsp;
use project::{Position, SourceFile};
use url::Url;

/// `None` unless the URI is a `file:`.
pub(super) fn path(uri: &str) -> Option<PathBuf> {
    let url = Url::parse(uri).ok().filter(|it| it.scheme() == "file")?;
    Some(project::normalize(&url.to_file_path().ok()?))
}

/// A document that is no file, such as an untitled one, stands in the workspace folder under a name
/// made from its URI, and finds its headers from there.
pub(super) fn document_path(uri: &lsp::Uri, folder: Option<&Path>) -> PathBuf {
    path(&uri.0).unwrap_or_else(|| {
        let name = uri.0.strip_prefix("untitled:").unwrap_or(&uri.0).replace(['/', '\\', ':'], "_");
        folder.map_or_else(env::temp_dir, Path::to_owned).join(format!("({name})"))
    })
}

pub(super) fn offset(file: &SourceFile, position: lsp::Position) -> usize {
    file.offset(Position { line: position.line, column: position.character })
}

pub(super) fn range(file: &SourceFile, range: lsp::Range) -> Range<usize> {
    let (start, end) = (offset(file, range.start), offset(file, range.end));
    start.min(end)..start.max(end)
}

/// The build options that the settings give to one workspace folder, if they give it its own.
pub(crate) fn options_of_folder(
    settings: &protocol::settings::Settings,
    folder: &Path,
) -> Option<Vec<String>> {
    let own = settings.folders.iter().find(|it| path(&it.uri).as_deref() == Some(folder));
    own.map(|it| it.build_options.clone())
}
