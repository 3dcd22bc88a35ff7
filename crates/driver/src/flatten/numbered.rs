//! The flat text with `#line` directives, for programs whose code depends on source locations.

use std::fmt::Write;

use super::{
    FlatSource,
    scan::{Scan, find_word},
};

impl FlatSource {
    /// The same program with the user's `__LINE__`, `__FILE__` and debug lines; `None` if it has no
    /// use for them. Drivers differ on `#line` in their logs, so a log for it cannot be mapped back.
    pub fn numbered(&self) -> Option<FlatSource> {
        let mentions = |name| self.text.contains(name) && !find_word(&self.text, name).is_empty();
        let debugs = self.options.other.iter().any(|it| it.starts_with("-g"));
        if !debugs && !["__LINE__", "__FILE__", "__FILE_NAME__"].into_iter().any(mentions) {
            return None;
        }
        // A `#line` in a branch that is not taken has no effect, so each branch sets it anew.
        let directives = Scan::new(&self.text).directives;
        let ends = directives.iter().filter(|it| it.conditional().is_some()).map(|it| it.range.end);
        let next_lines = ends.filter_map(|end| Some(end + self.text[end..].find('\n')? + 1));
        let copies = self.segments.iter().filter(|it| it.is_copy).map(|it| it.start);
        let mut starts: Vec<usize> = copies.chain(next_lines).collect();
        starts.sort_unstable();
        starts.dedup();

        let (mut text, mut done) = (String::new(), 0);
        for start in starts {
            let place = self.origin(start, None).place;
            let path = place.file.path().to_string_lossy();
            let path = path.replace('\\', r"\\").replace('"', r#"\""#).replace(['\n', '\r'], " ");
            text += &self.text[done..start];
            _ = writeln!(text, "#line {} \"{path}\"", place.start().line + 1);
            done = start;
        }
        text += &self.text[done..];
        Some(FlatSource { text, ..self.clone() })
    }
}
