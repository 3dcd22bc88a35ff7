//! Reads build logs. Each driver has a form of its own; lines in no known form are noise.

#[cfg(test)]
mod tests;

use std::{ops::Range, sync::LazyLock};

use regex_lite::{Captures, Regex};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) level: Level,
    pub(crate) message: String,
    pub(crate) location: Option<Location>,
    /// Inside a macro, where the offending token is written.
    pub(crate) spelling: Option<Location>,
    /// Without a location, the function or variable that the entry is about.
    pub(crate) name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Error,
    Warning,
    /// Belongs to the entry before it.
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Location {
    /// What the driver calls the file.
    pub(crate) file: String,
    /// The line, from 1.
    pub(crate) line: u32,
    /// The column in bytes, from 1.
    pub(crate) column: Option<u32>,
    /// The location's byte range in the log.
    pub(crate) span: Range<usize>,
}

const LEVEL: &str = "(?<level>fatal error|catastrophic error|error|warning|note|remark)";

/// The forms of a line that has a place.
static LOCATED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let at = r"(?<at>(?<file>.*?):(?<line>\d+):(?<column>\d+))";
    let spelling =
        r"(?<spelling_at>(?<spelling_file>.*?):(?<spelling_line>\d+):(?<spelling_column>\d+))";
    compile(&[
        // PoCL
        format!(r"^{LEVEL}: {at}(?: <Spelling={spelling}>)?: (?<text>.*)"),
        // clang, and so most drivers
        format!(r"^{at}: {LEVEL}: ?(?<text>.*)"),
        format!(r"^(?<at>(?<file>\S*?):(?<line>\d+)): {LEVEL}: ?(?<text>.*)"),
        // AMD before ROCm
        format!(r#"^(?<at>"(?<file>.*?)", line (?<line>\d+)): {LEVEL}(?: #[\w-]+)?: ?(?<text>.*)"#),
        // Vivante
        format!(r"^(?<at>\((?<line>\d+):(?<column>\d+)\)) ?: {LEVEL} ?: (?<text>.*)"),
    ])
});

/// The forms of an error that has no place. Warnings without one are all noise.
static UNLOCATED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[
        r"^(?<text>Cannot find symbol (?<name>\S+) .*)",
        r"(?<text>Symbols not found: \[ (?<names>.*?) \])",
        // The line is one of the PTX, which says nothing to the user.
        r"^ptxas (?:application ptx input, line \d+; )?(?:error|fatal) *: (?<text>.*)",
        r"^(?<text>(?:Invalid|Unrecognized) build options?: .*)",
        r"^(?<text>(?:Error in processing command line:|Error parsing value|Build option) .*)",
        r"(?i)^(?:[\w.()<>-]*: )?(?:fatal |internal )?error ?: (?<text>.+)",
    ])
});

/// Lines that only say that something went wrong, which we know.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "(?i)^(ptx assembly aborted|backend compiler failed|failed to compile|compiler \
                   frontend failed|frontend phase failed|front end compiler failed|creating the \
                   executable .* failed)";
    compile(&[pattern]).remove(0)
});

/// How errors without a place mention a name.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"(?i)(?:function|symbol|reference to|variable|kernel):? [`']?([A-Za-z_]\w*)(?:['(]|$)",
    ])
    .remove(0)
});

fn compile(patterns: &[impl AsRef<str>]) -> Vec<Regex> {
    patterns.iter().map(|it| Regex::new(it.as_ref()).expect("the pattern is valid")).collect()
}

pub(crate) fn parse(log: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut wraps = false;
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        let start = line.as_ptr().addr() - log.as_ptr().addr();
        if wraps && let (Some(last), Some(more)) = (entries.last_mut(), wrapped_text(line)) {
            last.message = format!("{} {more}", last.message).trim().to_owned();
            continue;
        }
        wraps = false;
        if is_excerpt(line, lines.peek().copied()) {
            continue;
        }
        if let Some(found) = LOCATED.iter().find_map(|it| it.captures(line)) {
            wraps = line.starts_with('"');
            entries.extend(located(&found, start));
        } else if let Some(kernel) = line.strip_prefix("in kernel: ") {
            if let Some(last) = entries.last_mut().filter(|it| it.location.is_none()) {
                last.name.get_or_insert_with(|| kernel.trim().trim_matches('\'').to_owned());
            }
        } else if let Some(found) = UNLOCATED.iter().find_map(|it| it.captures(line)) {
            entries.extend(unlocated(&found));
        }
    }
    entries
}

/// AMD's old compiler wraps a message onto lines that are indented by exactly ten spaces.
fn wrapped_text(line: &str) -> Option<&str> {
    line.strip_prefix("          ").filter(|it| !it.starts_with(' ') && !is_caret(it))
}

/// Whether the line quotes the user's source, which may itself look like an error.
fn is_excerpt(line: &str, next: Option<&str>) -> bool {
    line.starts_with([' ', '\t']) || next.is_some_and(is_caret)
}

fn is_caret(line: &str) -> bool {
    line.contains('^') && line.chars().all(|it| matches!(it, ' ' | '\t' | '^' | '~'))
}

fn located(found: &Captures<'_>, line_start: usize) -> Option<Entry> {
    let level = match &found["level"] {
        "remark" => return None,
        "note" => Level::Note,
        "warning" => Level::Warning,
        _ => Level::Error,
    };
    let location = |prefix: &str| {
        let group = |name| found.name(&format!("{prefix}{name}"));
        let span = group("at")?.range();
        Some(Location {
            file: group("file").map_or("", |it| it.as_str()).to_owned(),
            line: group("line")?.as_str().parse().ok().filter(|it| *it > 0)?,
            column: group("column").and_then(|it| it.as_str().parse().ok()).filter(|it| *it > 0),
            span: line_start + span.start..line_start + span.end,
        })
    };
    let message = tidy(&found["text"]);
    let (location, spelling) = (location(""), location("spelling_"));
    let name = mentioned_name(&message).filter(|_| location.is_none());
    Some(Entry { level, message, location, spelling, name })
}

fn unlocated(found: &Captures<'_>) -> Vec<Entry> {
    let message = tidy(&found["text"]);
    let entry = |name: Option<String>| Entry {
        level: Level::Error,
        message: message.clone(),
        location: None,
        spelling: None,
        name,
    };
    match found.name("names").or(found.name("name")) {
        Some(names) => names.as_str().split(", ").map(|it| entry(Some(unmangle(it)))).collect(),
        None if SUMMARY.is_match(&message) => Vec::new(),
        None => vec![entry(mentioned_name(&message))],
    }
}

fn mentioned_name(message: &str) -> Option<String> {
    Some(unmangle(&MENTION.captures(message)?[1]))
}

/// The name of an overloadable function: `_Z3fooi` is `foo`.
fn unmangle(symbol: &str) -> String {
    let plain = symbol.strip_prefix("_Z").and_then(|rest| {
        let name = rest.trim_start_matches(|it: char| it.is_ascii_digit());
        name.get(..rest[..rest.len() - name.len()].parse().ok()?)
    });
    let name = plain.unwrap_or(symbol);
    name.strip_prefix("_cl_").unwrap_or(name).to_owned()
}

/// PoCL renames the built-ins, and the user never wrote `_cl_sin`.
fn tidy(message: &str) -> String {
    message.trim().replace("'_cl_", "'")
}
