//! Finds the project's files by the paths that host code spells, which are relative to a folder that we do not know.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

/// In a path or in options, stands for a part that is known only when the program runs.
pub(crate) const HOLE: char = '\u{1}';

/// Files by their names.
#[derive(Default, PartialEq)]
pub(crate) struct ByName(FxHashMap<String, Vec<PathBuf>>);

impl ByName {
    pub(crate) fn new<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> ByName {
        let mut by_name = ByName::default();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            by_name.0.entry(name).or_default().push(path.clone());
        }
        by_name
    }

    /// For each name that the end of `written` fits, the file that fits most of it, and then is nearest to `from`.
    pub(crate) fn find(&self, written: &str, from: &Path) -> Vec<&PathBuf> {
        let steps: Vec<&str> = written.rsplit(['/', '\\']).collect();
        // In `folder + "k.cl"`, the unknown part ends in a slash.
        let exact = self.0.get(steps[0].trim_start_matches(HOLE));
        let stem = steps[0].rsplit_once('.').map_or(steps[0], |it| it.0);
        let is_pattern =
            exact.is_none() && steps[0].contains(HOLE) && stem.replace(HOLE, "").len() >= 2;
        let fitting = self
            .0
            .iter()
            .take(if is_pattern { usize::MAX } else { 0 })
            .filter(|it| fits(steps[0], it.0))
            .map(|it| it.1);
        let rank = |path: &&PathBuf| {
            let shared_end =
                path.iter().rev().zip(&steps).skip(1).take_while(|(a, b)| a == *b).count();
            (shared_end, nearness(path, from), std::cmp::Reverse(path.as_os_str().len()))
        };
        let mut found: Vec<&PathBuf> =
            exact.into_iter().chain(fitting).filter_map(|it| it.iter().max_by_key(rank)).collect();
        found.sort();
        found
    }
}

/// Whether a text fits a pattern with holes.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split(HOLE);
    let (first, last) = (pieces.next().unwrap_or_default(), pieces.next_back());
    let Some(rest) = text.strip_prefix(first) else { return false };
    let Some(last) = last else { return rest.is_empty() };
    rest.strip_suffix(last).is_some_and(|rest| {
        pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    })
}

/// How many folders two paths share.
pub(crate) fn nearness(a: &Path, b: &Path) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
