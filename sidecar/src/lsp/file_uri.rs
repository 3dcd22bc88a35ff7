//! `file:` URIs for paths.

use std::path::Path;

use gen_lsp_types as lsp;
use url::Url;

pub(super) fn from_path(path: &Path) -> lsp::Uri {
    Url::from_file_path(path)
        .map_or_else(|()| format!("file:{}", path.display()), String::from)
        .into()
}
