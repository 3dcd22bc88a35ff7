//! Finds the project's files in the source that a program gave its driver.
//!
//! Programs paste files together, change their line endings, strip their comments and wrap them in strings. So texts
//! are compared by their tokens.

use std::{
    cell::OnceCell,
    cmp::Reverse,
    ops::Range,
    path::{Path, PathBuf},
};

use project::Files;
use rustc_hash::FxHashMap;
use syntax::{TokenKind, lexer};

/// A file with fewer tokens could match by chance, so it must border on another match or on an end of the source.
const MIN_FREE_STANDING: usize = 32;
/// Folders into which builds copy kernels. The copy is taken only if there is no original.
const OUTPUT_FOLDERS: [&str; 8] =
    ["build", "bin", "out", "target", "debug", "release", "dist", "install"];

/// A consecutive part of a program's source.
#[derive(Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    /// A whole file, or as the last piece a string in host source.
    File(PathBuf),
    /// Text that stands in no file.
    Generated(&'a str),
}

/// The texts of a project, read when they are first needed.
pub(crate) struct Tracer<'a> {
    root: &'a Path,
    files: &'a Files,
    paths: OnceCell<Vec<PathBuf>>,
    kernels: OnceCell<Vec<Candidate>>,
    /// Headers and host source, of which a project may have very many.
    others: OnceCell<Vec<Candidate>>,
}

struct Candidate {
    path: PathBuf,
    is_string: bool,
    /// A hash of each token.
    tokens: Vec<u32>,
}

/// A program's source, with a hash and a range for each token.
struct Source<'a> {
    text: &'a str,
    hashes: Vec<u32>,
    ranges: Vec<Range<usize>>,
    /// Whether a file could begin at each token, and at the end.
    is_boundary: Vec<bool>,
    /// The tokens at which a file could begin, by their hashes.
    starts: FxHashMap<u32, Vec<usize>>,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(root: &'a Path, files: &'a Files) -> Tracer<'a> {
        Tracer {
            root,
            files,
            paths: OnceCell::new(),
            kernels: OnceCell::new(),
            others: OnceCell::new(),
        }
    }

    /// Never empty.
    pub(crate) fn pieces<'s>(&self, text: &'s str) -> Vec<Piece<'s>> {
        let source = Source::new(text);
        let mut matches = Vec::new();
        let kernels = self.kernels.get_or_init(|| self.read(project::is_opencl_path));
        source.add_matches(kernels.iter().collect(), &mut matches);
        if matches.iter().map(|it| it.0.len()).sum::<usize>() < source.hashes.len() {
            let is_other = |path: &Path| {
                project::is_c_header_path(path) || host::Language::from_path(path).is_some()
            };
            let others = self.others.get_or_init(|| self.read(is_other));
            let short = kernels.iter().filter(|it| it.tokens.len() < MIN_FREE_STANDING);
            source.add_matches(others.iter().chain(short).collect(), &mut matches);
        }
        matches.sort_by_key(|it| it.0.start);

        let (mut pieces, mut done) = (Vec::new(), 0);
        for (range, candidate) in matches {
            pieces.extend(source.gap(done..range.start));
            pieces.push(Piece::File(candidate.path.clone()));
            done = range.end;
        }
        pieces.extend(source.gap(done..source.hashes.len()));
        if pieces.is_empty() { vec![Piece::Generated(text)] } else { pieces }
    }

    /// A file with this text, whose path ends in `name`.
    pub(crate) fn header(&self, name: &str, text: &str) -> Option<&Path> {
        let has_text = |path: &&PathBuf| {
            self.files.read_once(path).is_ok_and(|it| hashes(it.text()) == hashes(text))
        };
        self.paths().iter().filter(|it| it.ends_with(name)).find(has_text).map(PathBuf::as_path)
    }

    fn paths(&self) -> &[PathBuf] {
        self.paths.get_or_init(|| {
            let mut paths = self.files.find(self.root, |_| true);
            paths.sort_by_cached_key(|path| {
                let folder =
                    project::relative_path(self.root, path.parent().unwrap_or(path)).to_lowercase();
                folder.split(['/', '-', '_']).any(|it| OUTPUT_FOLDERS.contains(&it))
            });
            paths
        })
    }

    /// The longest first.
    fn read(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<Candidate> {
        let mut all = Vec::new();
        for path in self.paths().iter().filter(|it| is_wanted(it)) {
            let Ok(file) = self.files.read_once(path) else { continue };
            let mut add = |text: &str, is_string| {
                all.push(Candidate { path: path.clone(), is_string, tokens: hashes(text) })
            };
            add(host::unwrap(file.text()).as_deref().unwrap_or(file.text()), false);
            let strings =
                host::Language::from_path(path).map(|it| host::scan(file.text(), it).kernels);
            strings.iter().flatten().for_each(|it| add(&it.text, true));
        }
        all.retain(|it| !it.tokens.is_empty());
        all.sort_by_key(|it| Reverse(it.tokens.len()));
        all
    }
}

fn tokens(text: &str) -> impl Iterator<Item = (lexer::RawToken, u32)> {
    let code = lexer::lex(text).filter(|it| it.kind != TokenKind::Comment);
    code.map(|it| (it, xxhash_rust::xxh3::xxh3_64(it.text(text).as_bytes()) as u32))
}

fn hashes(text: &str) -> Vec<u32> {
    tokens(text).map(|it| it.1).collect()
}

impl<'a> Source<'a> {
    fn new(text: &'a str) -> Source<'a> {
        let text = text.trim_start_matches('\u{feff}');
        let mut source = Source {
            text,
            hashes: Vec::new(),
            ranges: Vec::new(),
            is_boundary: Vec::new(),
            starts: FxHashMap::default(),
        };
        let mut previous = "";
        for (token, hash) in tokens(text) {
            // A file need not end in a line break.
            let is_boundary = token.starts_line() || ["", "}", ";"].contains(&previous);
            source.is_boundary.push(is_boundary);
            source
                .starts
                .entry(hash)
                .or_default()
                .extend(is_boundary.then_some(source.hashes.len()));
            source.hashes.push(hash);
            source.ranges.push(token.range());
            previous = &text[token.range()];
        }
        source.is_boundary.push(true);
        source
    }

    /// Each file matches at most once, as a prelude is read only once, and no two matches overlap.
    fn add_matches<'c>(
        &self,
        mut candidates: Vec<&'c Candidate>,
        matches: &mut Vec<(Range<usize>, &'c Candidate)>,
    ) {
        let all = self.hashes.len();
        candidates.retain(|it| it.tokens.len() <= all);
        // A short file may border on one that is shorter still, so the search is repeated while it finds more.
        loop {
            let before = matches.len();
            candidates.retain(|candidate| {
                let length = candidate.tokens.len();
                let fits = |range: &Range<usize>| {
                    let borders = |at: usize| {
                        at == 0
                            || at == all
                            || matches.iter().any(|it| it.0.start == at || it.0.end == at)
                    };
                    let is_apart = |(other, file): &(Range<usize>, &Candidate)| {
                        file.path != candidate.path
                            && (other.end <= range.start || range.end <= other.start)
                    };
                    self.is_boundary.get(range.end) == Some(&true)
                        && self.hashes[range.clone()] == candidate.tokens
                        && matches.iter().all(is_apart)
                        && (length >= MIN_FREE_STANDING
                            || borders(range.start)
                            || borders(range.end))
                        && (!candidate.is_string || range.end == all)
                };
                let starts = self.starts.get(&candidate.tokens[0]).into_iter().flatten();
                let found = starts.map(|it| *it..it + length).find(fits);
                matches.extend(found.clone().map(|it| (it, *candidate)));
                found.is_none() && length < MIN_FREE_STANDING
            });
            if matches.len() == before {
                return;
            }
        }
    }

    /// The text of these tokens, unless it is only `#line` directives, with which programs name the files they paste.
    fn gap(&self, tokens: Range<usize>) -> Option<Piece<'a>> {
        let (is_first, ranges) = (tokens.start == 0, &self.ranges[tokens]);
        let (start, end) = (ranges.first()?.start, ranges.last()?.end);
        let is_marker =
            |line: &str| line.trim().is_empty() || line.trim_start().starts_with("#line");
        let text = &self.text[if is_first { 0 } else { start }..end];
        (!self.text[start..end].lines().all(is_marker)).then_some(Piece::Generated(text))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const COMMON: &str = "// Shared.\ntypedef float real;\n";
    const KERNEL: &str = "kernel void k(global real *a) {\n    a[0] = N; /* one */\n}\n";

    /// Files go by their paths, and generated text is quoted.
    #[track_caller]
    fn check(files: &[(&str, &str)], source: &str, expected: &[&str]) {
        let root = driver::Scratch::new().unwrap();
        for (name, text) in files {
            fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            fs::write(root.path().join(name), text).unwrap();
        }
        let disk = Files::new(disk::Disk);
        let name = |piece| match piece {
            Piece::File(path) => project::relative_path(root.path(), &path),
            Piece::Generated(text) => format!("{text:?}"),
        };
        assert_eq!(
            Vec::from_iter(Tracer::new(root.path(), &disk).pieces(source).into_iter().map(name)),
            expected
        );
    }

    #[test]
    fn pasted_files_are_found_whatever_their_layout() {
        let files = [("common.h", COMMON), ("k.cl", KERNEL)];
        let source =
            "#define N 3\n#line 1\ntypedef float real;kernel void k(global real*a){a[0]=N;}\r\n";
        check(&files, source, &[r##""#define N 3\n#line 1""##, "common.h", "k.cl"]);
        check(
            &files,
            &format!("\u{feff}{COMMON}#line 1 \"k.cl\"\n{KERNEL}"),
            &["common.h", "k.cl"],
        );
    }

    #[test]
    fn the_original_is_taken_and_not_the_builds_copy() {
        check(&[("cmake-build-debug/k.cl", KERNEL), ("src/k.cl", KERNEL)], KERNEL, &["src/k.cl"]);
    }

    #[test]
    fn wrapped_files_and_host_strings_are_found() {
        check(&[("k.opencl", &format!("R\"(\n{KERNEL})\""))], KERNEL, &["k.opencl"]);
        check(&[("main.py", &format!("source = '''{KERNEL}'''"))], KERNEL, &["main.py"]);
    }

    #[test]
    fn a_changed_or_a_tiny_file_is_not_mistaken_for_the_source() {
        let source = format!("int a;\ntypedef float real;\n{}", KERNEL.replace('N', "4"));
        check(
            &[("common.h", COMMON), ("k.cl", KERNEL)],
            &source,
            &[&format!("{:?}", source.trim_end())],
        );
    }
}
