//! Paths that make Windows contact another machine, and offer it the user's credentials.

use std::path::Path;

/// The machine that Windows would contact for a path, in lower case. A path into a namespace of devices that is
/// neither a drive nor a share may lead anywhere, and counts as its own host.
pub(crate) fn host(path: &Path) -> Option<String> {
    let path = path.to_string_lossy().to_lowercase().replace('/', "\\");
    let first = |rest: &str| rest.trim_start_matches('\\').split('\\').next().map(str::to_owned);
    match [r"\\?\", r"\\.\", r"\??\"].iter().find_map(|it| path.strip_prefix(it)) {
        Some(rest) if rest.as_bytes().get(1) == Some(&b':') => None,
        Some(rest) => rest.strip_prefix(r"unc\").map_or(Some(path.clone()), first),
        None => first(path.strip_prefix(r"\\")?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_share_names_its_host() {
        for path in [
            r"\\Host\share\x.h",
            "//host/share/x.h",
            r"\/host\x.h",
            r"\\?\UNC\host\s",
            r"\??\unc\host\s",
        ] {
            assert_eq!(host(Path::new(path)).as_deref(), Some("host"), "{path}");
        }
        for path in [r"C:\x.h", r"\\?\C:\x.h", r"\x.h", "/usr/x.h"] {
            assert_eq!(host(Path::new(path)), None, "{path}");
        }
        assert!(host(Path::new(r"\\?\GLOBALROOT\Device\Mup\host\s")).is_some());
    }
}
