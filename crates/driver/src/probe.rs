//! Asks a driver's compiler what it predefines, and whether constant expressions hold.
//!
//! OpenCL has no query for either. So the questions are written as source, and the answers are read from the build
//! log. Each probe ends in `#error`: no code is generated, and no driver keeps back the log of a failed build.

use std::fmt::Write;

use crate::{
    FlatSource,
    log::{self, Level},
};

const END: &str = "the end of the probe";

/// What a driver says of a macro.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Predefined {
    As(String),
    No,
    /// The log does not tell.
    Unknown,
}

pub(crate) fn macros_text(names: &[String]) -> String {
    let mut text = "#define PROBE_QUOTE(x) #x\n#define PROBE_VALUE(x) PROBE_QUOTE(x)\n".to_owned();
    for name in names {
        // In pieces, so that a log's excerpt of these lines cannot pass for the answer.
        _ = write!(
            text,
            "#ifdef {name}\n#pragma message(\"<\" \"<{name} \" PROBE_VALUE(({name})) \">\" \">\")\n\
             #else\n#pragma message(\"<\" \"<{name} >\" \">\")\n#endif\n"
        );
    }
    text + "#error " + END + "\n"
}

pub(crate) fn read_macro(log: &str, name: &str) -> Predefined {
    let answer =
        log.split_once(&format!("<<{name} ")).and_then(|it| it.1.lines().next()?.rsplit_once(">>"));
    match answer.map(|answer| answer.0.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'))) {
        Some(Some(value)) => Predefined::As(value.to_owned()),
        Some(None) => Predefined::No,
        None => Predefined::Unknown,
    }
}

/// The program, followed by declarations that each fit on a line.
pub(crate) fn declarations_text(source: &FlatSource, declarations: &[String]) -> String {
    format!("{}\n\n{}\n#error {END}\n", source.text(), declarations.join("\n"))
}

/// Whether each of the last `count` declarations of such a text compiled. `None` if the log does not tell.
pub(crate) fn read_declarations(log: &str, text: &str, count: usize) -> Option<Vec<bool>> {
    let errors: Vec<_> =
        log::parse(log).into_iter().filter(|it| it.level == Level::Error).collect();
    let lines: Vec<u32> = errors.iter().filter_map(|it| Some(it.location.as_ref()?.line)).collect();
    let end = text.lines().count() as u32;
    // A compiler that gives up after too many errors has still checked the lines before.
    let reached = lines.iter().copied().max().filter(|&it| it >= end - count as u32)?;
    Some((end - count as u32..end).map(|line| line < reached && !lines.contains(&line)).collect())
}
