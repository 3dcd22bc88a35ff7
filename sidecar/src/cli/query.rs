//! `completion`, `definition`, `declaration` and `typedef`: what an editor would get at one place.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::ensure;
use clap::value_parser;
use ide::{Document, navigation::Navigation};
use project::{Choice, FileRange, Position};
use workspace::{AnalysisCache, Cursor, Unit};

use super::{Exit, common};
use crate::lsp;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The kernel
    #[arg(short, long, value_name = "FILE")]
    kernel: PathBuf,
    /// The language version, such as CL1.2 or CL3.0
    #[arg(long, value_name = "STD", value_parser = standard)]
    cl_std: Option<String>,
    /// The line, from 1
    #[arg(short, long, value_parser = value_parser!(u32).range(1..))]
    line: u32,
    /// The column, from 1
    #[arg(short, long, value_parser = value_parser!(u32).range(1..))]
    column: u32,
    /// Print an array of LSP items
    #[arg(short, long)]
    json: bool,
    #[command(flatten)]
    build: common::BuildOptions,
}

fn standard(value: &str) -> Result<String, &'static str> {
    let known = sema::Language::from_cl_std(value).map(|_| value.to_ascii_uppercase());
    known.ok_or("use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CL3.1, CLC++1.0 or CLC++2021")
}

pub(super) fn completion(arguments: &Arguments) -> anyhow::Result<Exit> {
    answer(arguments, |cursor| {
        if arguments.json {
            return common::print_json(&lsp::completion_items(cursor), false);
        }
        let row = |item: &ide::completion::Item| {
            format!("{}\t{}", item.label, item.detail).trim_end().to_owned()
        };
        print_lines(cursor.completions(usize::MAX).items.iter().map(row))
    })
}

pub(super) fn navigate(
    arguments: &Arguments,
    feature: fn(&Document, usize) -> Option<Navigation>,
) -> anyhow::Result<Exit> {
    answer(arguments, |cursor| {
        let destinations =
            feature(&cursor.document(), cursor.offset).into_iter().flat_map(|it| it.destinations);
        let places = destinations.filter_map(|it| cursor.unit().place(it.name));
        match arguments.json {
            true => common::print_json(
                &places.map(|it| lsp::location_of(&it)).collect::<Vec<_>>(),
                false,
            ),
            false => print_lines(places.map(|it: FileRange| it.to_string())),
        }
    })
}

/// Analyses the kernel and calls `print` with the cursor. No driver is loaded, so a capable device is assumed.
fn answer(
    arguments: &Arguments,
    print: impl FnOnce(&Cursor) -> anyhow::Result<()>,
) -> anyhow::Result<Exit> {
    let snapshot = arguments.build.snapshot(&arguments.kernel)?;
    let file = common::read(&snapshot.files, &arguments.kernel)?;
    let lines = file.position(file.text().len()).line + 1;
    ensure!(
        arguments.line <= lines,
        "{} has no line {}: it has {lines}",
        arguments.kernel.display(),
        arguments.line
    );
    let offset = file.offset(Position { line: arguments.line - 1, column: arguments.column - 1 });
    let options = arguments.cl_std.iter().map(|it| format!("-cl-std={it}")).collect();
    let unit = Unit::in_context(
        file,
        &Choice { options, ..Choice::default() },
        &snapshot,
        &AnalysisCache::default(),
    );
    print(&Cursor::new(unit.into(), offset, &snapshot))?;
    Ok(Exit::Success)
}

fn print_lines(lines: impl Iterator<Item = String>) -> anyhow::Result<()> {
    Ok(io::stdout().write_all(lines.map(|it| it + "\n").collect::<String>().as_bytes())?)
}
