//! The output of `check`. Scripts read the JSON: its keys keep their names and their meanings.

use std::{
    env,
    io::{self, IsTerminal},
    path::Path,
};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use project::{Diagnostic, FileRange, Severity};
use rustc_hash::{FxHashMap, FxHashSet};
use sema::Code;
use serde_json::{Value, json};
use workspace::Snapshot;

use super::jobs::Checked;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    /// Excerpts, as a compiler prints them
    Text,
    /// One JSON object
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub(super) struct Report<'a> {
    results: &'a [Checked<'a>],
    /// A header's diagnostic is listed once, with the index of each build that has it.
    diagnostics: Vec<(&'a Diagnostic, Vec<usize>)>,
    root: &'a Path,
    /// Whether some file was built more than once, so that a diagnostic must name its builds.
    has_variants: bool,
}

impl<'a> Report<'a> {
    /// `entries` are the diagnostics of runs, which belong to no build.
    pub(super) fn new(
        results: &'a [Checked<'a>],
        entries: &'a [Diagnostic],
        snapshot: &'a Snapshot,
    ) -> Report<'a> {
        let mut diagnostics: Vec<(&Diagnostic, Vec<usize>)> =
            entries.iter().map(|it| (it, Vec::new())).collect();
        let mut positions = FxHashMap::default();
        for (index, result) in results.iter().enumerate() {
            for diagnostic in &result.diagnostics {
                let (place, message) = (&diagnostic.span, &diagnostic.message);
                let key = (place.file.identity(), place.range.start, message);
                let position = *positions.entry(key).or_insert(diagnostics.len());
                match diagnostics.get_mut(position) {
                    Some((_, builds)) => {
                        builds.extend((builds.last() != Some(&index)).then_some(index))
                    }
                    None => diagnostics.push((diagnostic, vec![index])),
                }
            }
        }
        diagnostics.sort_by_key(|(it, _)| (it.span.file.path(), it.span.range.start));
        let root = snapshot.project.folders.first().map_or(Path::new(""), |it| &it.path);
        let mut report = Report { results, diagnostics, root, has_variants: false };
        report.has_variants = report.file_count() < results.len();
        report
    }

    pub(super) fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|(it, _)| it.severity == severity).count()
    }

    pub(super) fn render(&self, format: Format) -> String {
        // Hints are for the editor, where they only fade a name.
        let shown = self.diagnostics.iter().filter(|(it, _)| it.severity != Severity::Hint);
        let diagnostics: String = match format {
            Format::Json => return format!("{:#}\n", self.json()),
            Format::Text => shown.map(|(it, builds)| self.excerpt(it, builds) + "\n\n").collect(),
            Format::Github => shown.map(|(it, builds)| self.annotation(it, builds)).collect(),
        };
        diagnostics + &self.summary()
    }

    /// Whether some file has more errors than are listed.
    fn is_cut_short(&self) -> bool {
        let is_drivers_limit = |it: &Diagnostic| it.message.contains("too many errors");
        self.diagnostics
            .iter()
            .any(|(it, _)| it.code == Code::TooManyErrors || is_drivers_limit(it))
    }

    fn file_count(&self) -> usize {
        self.results.iter().map(|it| &it.build.path).collect::<FxHashSet<_>>().len()
    }

    fn summary(&self) -> String {
        let counted = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let mut devices: Vec<&str> =
            self.results.iter().filter_map(|it| it.device.as_deref()).collect();
        devices.sort_unstable();
        devices.dedup();
        format!(
            "Checked {} {}: {}{}, {}.\n",
            counted(self.file_count(), "file"),
            if devices.is_empty() {
                "without a driver".to_owned()
            } else {
                format!("on {}", devices.join(" and "))
            },
            if self.is_cut_short() { "at least " } else { "" },
            counted(self.count(Severity::Error), "error"),
            counted(self.count(Severity::Warning), "warning"),
        )
    }

    fn excerpt(&self, diagnostic: &Diagnostic, builds: &[usize]) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Information | Severity::Hint => Level::INFO,
        };
        let mut lines = diagnostic.message.lines();
        let mut title = level.primary_title(lines.next().unwrap_or_default());
        if let Some(code) = diagnostic.code.name() {
            title = title.id(code);
        }
        let included =
            diagnostic.included_at.iter().map(|it| format!("included from {}", self.place(it)));
        let remarks = lines.map(str::to_owned).chain(included).chain(self.variants(builds));
        let remarks = remarks.map(|it| Level::NOTE.no_name().message(it));
        let first = title.element(self.snippet(&diagnostic.span)).elements(remarks);
        let notes = diagnostic.notes.iter().map(|note| {
            Level::NOTE.primary_title(note.message.as_str()).element(self.snippet(&note.span))
        });
        let groups: Vec<Group<'_>> = [first].into_iter().chain(notes).collect();
        let has_colour = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none();
        (if has_colour { Renderer::styled() } else { Renderer::plain() }).render(&groups)
    }

    fn snippet<'p>(&self, place: &'p FileRange) -> annotate_snippets::Element<'p> {
        /// Laying out an excerpt takes time in proportion to its whole line.
        const LONGEST_LINE: usize = 2000;
        let line = place.start().line;
        let range = place.file.line_range(line);
        if range.len() > LONGEST_LINE {
            let origin = annotate_snippets::Origin::path(self.path(place.file.path()));
            return origin
                .line(line as usize + 1)
                .char_column(place.start().column as usize + 1)
                .into();
        }
        let span = [place.range.start, place.range.end].map(|it| it.min(range.end) - range.start);
        Snippet::source(&place.file.text()[range])
            .line_start(line as usize + 1)
            .path(self.path(place.file.path()))
            .annotation(AnnotationKind::Primary.span(span[0]..span[1]))
            .into()
    }

    /// Names the configurations and devices whose builds reported a diagnostic.
    fn variants(&self, builds: &[usize]) -> Option<String> {
        let mut names: Vec<String> = Vec::new();
        for Checked { build, device, .. } in builds.iter().map(|it| &self.results[*it]) {
            let configuration = build.configuration.iter().map(|it| format!("in {it}"));
            let name = configuration
                .chain(device.iter().map(|it| format!("on {it}")))
                .collect::<Vec<_>>()
                .join(" ");
            names.extend((!names.contains(&name) && !name.is_empty()).then_some(name));
        }
        (self.has_variants && !names.is_empty()).then(|| format!("found {}", names.join("; ")))
    }

    /// A workflow command. The escapes keep a kernel's text from ending it and beginning another.
    fn annotation(&self, diagnostic: &Diagnostic, builds: &[usize]) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let level = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Information | Severity::Hint => "notice",
        };
        let (start, end) = (diagnostic.span.start(), diagnostic.span.end());
        let message: Vec<String> =
            [diagnostic.message.clone()].into_iter().chain(self.variants(builds)).collect();
        format!(
            "::{level} file={},line={},col={},endLine={},endColumn={},title={}::{}\n",
            property(&self.path(diagnostic.span.file.path()).replace('\\', "/")),
            start.line + 1,
            start.column + 1,
            end.line + 1,
            end.column + 1,
            property(diagnostic.code.name().unwrap_or(diagnostic.source.name())),
            data(&message.join("\n")),
        )
    }

    fn json(&self) -> Value {
        let builds = self.results.iter().map(|checked| {
            let passed = checked.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error);
            let (file, configuration) = (self.path(&checked.build.path), &checked.build.configuration);
            json!({ "file": file, "configuration": configuration, "device": checked.device, "passed": passed })
        });
        let diagnostics = self.diagnostics.iter().map(|(diagnostic, builds)| {
            let mut value = self.located(&diagnostic.span, &diagnostic.message);
            value["severity"] = format!("{:?}", diagnostic.severity).to_lowercase().into();
            value["code"] = diagnostic.code.name().into();
            value["source"] = diagnostic.source.name().into();
            value["notes"] =
                diagnostic.notes.iter().map(|it| self.located(&it.span, &it.message)).collect();
            value["builds"] = builds.as_slice().into();
            value
        });
        json!({
            "errors": self.count(Severity::Error),
            "warnings": self.count(Severity::Warning),
            "truncated": self.is_cut_short(),
            "problems": diagnostics.collect::<Value>(),
            "builds": builds.collect::<Value>(),
        })
    }

    fn located(&self, place: &FileRange, message: &str) -> Value {
        let (start, end) = (place.start(), place.end());
        json!({
            "file": self.path(place.file.path()),
            "line": start.line + 1,
            "column": start.column + 1,
            "endLine": end.line + 1,
            "endColumn": end.column + 1,
            "message": message,
        })
    }

    fn place(&self, place: &FileRange) -> String {
        let start = place.start();
        format!("{}:{}:{}", self.path(place.file.path()), start.line + 1, start.column + 1)
    }

    /// The path relative to the current folder, or in full if it lies outside.
    fn path(&self, path: &Path) -> String {
        path.strip_prefix(self.root).unwrap_or(path).display().to_string()
    }
}
