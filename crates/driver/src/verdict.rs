//! What the driver said of a kernel, as diagnostics in the user's files.

use std::time::Duration;

use cl3::error_codes::{CL_INVALID_BUILD_OPTIONS, CL_SUCCESS};
use project::{Diagnostic, FileRange, Note, Severity};

use crate::{
    Fault, FlatSource, Outcome,
    flatten::{Locator, Origin},
    log::{self, Entry, Level, Location},
    scratch, status_name,
};

/// The most lines of a raw log that are quoted in a diagnostic.
const QUOTED_LINES: usize = 12;

#[derive(Debug, Clone)]
pub struct Verdict {
    pub outcome: Outcome,
    /// Holds an error unless the outcome is [`Outcome::Passed`].
    pub problems: Vec<Diagnostic>,
    /// The name of the driver's status, or what happened in its place.
    pub status: String,
    /// The build log, with its locations mapped to the user's files.
    pub log: String,
    pub time: Duration,
}

impl Verdict {
    /// Reads the log that a compiler wrote for the flat text.
    pub fn from_log(source: &FlatSource, status: i32, log: &str) -> Verdict {
        if status != CL_SUCCESS && is_disk_full(log) {
            return Verdict::disk_full(source, log);
        }
        let entries = log::parse(log);
        let mapper = LogMapper { source, locator: source.locator() };
        let mut problems: Vec<Diagnostic> = Vec::new();
        for group in entries.chunk_by(|_, next| next.level == Level::Note) {
            let diagnostic = mapper.diagnostic(&group[0], &group[1..]);
            problems.extend(diagnostic.filter(|it| !problems.contains(it)));
        }
        let outcome = if status == CL_SUCCESS { Outcome::Passed } else { Outcome::Failed };
        if outcome == Outcome::Failed && problems.iter().all(|it| it.severity != Severity::Error) {
            problems.push(Diagnostic::error(
                FileRange::top(source.kernel()),
                unexplained(source, status, log),
            ));
        }
        let log = mapper.translate(log, &entries);
        Verdict { outcome, problems, status: status_name(status), log, time: Duration::ZERO }
    }

    pub(crate) fn from_fault(source: &FlatSource, fault: &Fault) -> Verdict {
        let name = source.kernel().name();
        let log = if let Fault::Crashed { output, .. } = fault { output.as_str() } else { "" };
        if is_disk_full(log) {
            return Verdict::disk_full(source, log);
        }
        let message = match fault {
            Fault::TimedOut(time) => format!(
                "The driver did not finish building {name} in {} s and was stopped. Raise \
                 OpenCL.server.buildTimeout or select another device.",
                time.as_secs_f64()
            ),
            Fault::OutOfMemory(_) => format!(
                "The driver {fault} while building {name} and was stopped. Raise \
                 OpenCL.server.buildMemoryLimit or select another device."
            ),
            Fault::Crashed { .. } => format!(
                "The driver {fault} while building {name}. The build log has its last words. Undo \
                 the last change or select another device."
            ),
            Fault::NotStarted(_) => format!("The driver {fault}. Restart the server."),
        };
        Verdict::faulted(source, message, format!("The driver {fault}"), log)
    }

    fn disk_full(source: &FlatSource, log: &str) -> Verdict {
        let message =
            format!("{} could not be built. {}", source.kernel().name(), scratch::full_advice());
        Verdict::faulted(source, message, "The temporary folder is full".to_owned(), log)
    }

    pub(crate) fn from_refusal(source: &FlatSource, reason: &str) -> Verdict {
        let message = format!(
            "The device could not be used: {reason}. Refresh the devices or select another one."
        );
        Verdict::faulted(source, message, reason.to_owned(), "")
    }

    fn faulted(source: &FlatSource, message: String, status: String, log: &str) -> Verdict {
        let problems = vec![Diagnostic::error(FileRange::top(source.kernel()), message)];
        let log = log.to_owned();
        Verdict { outcome: Outcome::Faulted, problems, status, log, time: Duration::ZERO }
    }
}

/// Drivers write the source and their output to temporary files, and often fail without a word when they cannot.
fn is_disk_full(log: &str) -> bool {
    let names_a_place =
        || log::parse(log).iter().any(|it| it.level == Level::Error && it.location.is_some());
    !names_a_place() && (log.contains("No space left on device") || scratch::is_full())
}

/// The message for a failed build whose log names no error.
fn unexplained(source: &FlatSource, status: i32, log: &str) -> String {
    let mut message = format!("The build failed with {}.", status_name(status));
    if status == CL_INVALID_BUILD_OPTIONS {
        message += &format!(" Check the options: {}", source.arguments().join(" "));
    }
    let lines: Vec<&str> = log.lines().filter(|it| !it.trim().is_empty()).collect();
    if lines.is_empty() {
        return message + "\nThe driver's log is empty. Another device may say more.";
    }
    format!("{message}\n{}", lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n"))
}

struct LogMapper<'a> {
    source: &'a FlatSource,
    locator: Locator<'a>,
}

impl LogMapper<'_> {
    fn diagnostic(&self, entry: &Entry, notes: &[Entry]) -> Option<Diagnostic> {
        let severity = match entry.level {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Note => return None,
        };
        let mut notes: Vec<(Origin, &str)> = notes
            .iter()
            .filter_map(|it| Some((self.origin(it.location.as_ref()?)?, it.message.as_str())))
            .collect();
        let mut origin = entry.location.as_ref().and_then(|it| self.origin(it));
        if let (Some(call), Some(spelling)) = (&entry.location, &entry.spelling)
            && let Some(spelled) = self.origin(spelling)
        {
            // A macro is defined before its call, so what is spelled after the call is an argument.
            let is_after = (spelling.line, spelling.column) > (call.line, call.column);
            if spelling.file == call.file && is_after {
                origin = Some(spelled);
            } else {
                notes.push((spelled, "expanded from this macro"));
            }
        }
        let origin = match origin {
            Some(origin) => origin,
            // The driver's own headers are not the user's to fix, unless they fail the build.
            None if severity != Severity::Error => return None,
            None => {
                let named = entry.name.as_ref().and_then(|it| self.source.find_name(it));
                let top = || Origin::at(FileRange::top(self.source.kernel()));
                named.or_else(|| notes.first().map(|(it, _)| it.clone())).unwrap_or_else(top)
            }
        };
        let notes = notes
            .into_iter()
            .map(|(origin, message)| Note { message: origin.explain(message), span: origin.place });
        Some(Diagnostic {
            notes: notes.collect(),
            included_at: origin.included_at.clone(),
            ..Diagnostic::new(severity, origin.place.clone(), origin.explain(&entry.message))
        })
    }

    /// `None` for a place in the driver's own files.
    fn origin(&self, Location { file, line, column, .. }: &Location) -> Option<Origin> {
        if let Some(origin) = self.source.outside(file, *line, *column) {
            return Some(origin);
        }
        // The main file goes by a different name on every driver, but it is never a header's.
        let is_header = project::is_c_header_path(file.as_ref());
        let is_internal =
            ["<built-in>", "<command line>", "<scratch space>", "<unknown>"].contains(&&**file);
        (!is_header && !is_internal).then(|| self.locator.origin(*line, *column))
    }

    fn translate(&self, log: &str, entries: &[Entry]) -> String {
        let mut result = String::new();
        let mut done = 0;
        for location in entries.iter().flat_map(|it| it.location.iter().chain(&it.spelling)) {
            if let Some(origin) = self.origin(location) {
                result += &log[done..location.span.start];
                result += &origin.place.to_string();
                done = location.span.end;
            }
        }
        result + &log[done..]
    }
}
