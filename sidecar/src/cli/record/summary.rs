//! A recording's summary for a terminal.

use std::path::Path;

use protocol::{
    recording::{BuildTimes, KernelTimes, Summary, TransferTimes},
    runs::{Location, text},
};

use crate::cli::common::relative_location;

/// The quicker builds beyond these share a row.
const MAX_BUILDS: usize = 10;

/// Paths are shown from `folder`. If nothing was recorded, the sentence that says so is left to the caller.
pub(super) fn render(summary: &Summary, folder: &Path) -> String {
    let place = |location: &Option<Location>| {
        location.as_ref().map_or(String::new(), |it| relative_location(it, folder).to_string())
    };
    let kernels = summary.kernels.iter().map(|kernel| {
        [
            vec![kernel.name.clone()],
            kernel.cells().into(),
            vec![kernel.runs.join(", "), place(&kernel.location)],
        ]
        .concat()
    });
    let mut builds = Vec::from_iter(&summary.builds);
    builds.sort_by(|a, b| b.total_ms.total_cmp(&a.total_ms));
    let rest = builds.split_off(builds.len().min(MAX_BUILDS));
    let build = |name: String, all: &[&BuildTimes], options: &str| {
        let (count, total) =
            (all.iter().map(|it| it.count).sum(), all.iter().map(|it| it.total_ms).sum());
        vec![name, text::count(count), text::milliseconds(total), options.to_owned()]
    };
    let builds = (builds.iter().map(|it| build(it.name().to_owned(), &[it], &it.options)))
        .chain((!rest.is_empty()).then(|| build(format!("{} more", rest.len()), &rest, "")));
    let transfers =
        summary.transfers.iter().map(|it| [vec![it.kind.clone()], it.cells().into()].concat());
    let mut output = [
        table(&[&["Kernel"][..], &KernelTimes::HEADINGS, &["Run", "Source"]].concat(), 4, kernels),
        table(&["Build", "Times", "Total", "Options"], 2, builds),
        table(&[&["Transfer"][..], &TransferTimes::HEADINGS].concat(), 3, transfers),
    ]
    .concat();
    let failures = summary.failures.iter().map(|failure| {
        let separator = if failure.location.is_some() { ": " } else { "" };
        format!("{}{separator}error: {}\n", place(&failure.location), failure.message)
    });
    let mut lines: String =
        failures.chain(summary.left_out.iter().map(|it| format!("warning: {it}\n"))).collect();
    if summary.recorded {
        let has_runs = summary.kernels.iter().any(|it| !it.runs.is_empty());
        lines += &format!(
            "{}{}\n",
            summary.summary,
            if has_runs { " `run --all` replays them." } else { "" }
        );
    }
    output.extend((!lines.is_empty()).then(|| format!("\n{lines}")));
    output
}

/// The `figures` columns after the first are aligned to the right. Empty if there are no rows.
fn table(headings: &[&str], figures: usize, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> =
        [headings.iter().map(|it| (*it).to_owned()).collect()].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|it| it[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cell = |(column, (text, &width)): (usize, (&String, &usize))| match (1..=figures)
            .contains(&column)
        {
            true => format!("{text:>width$}  "),
            false => format!("{text:width$}  "),
        };
        format!(
            "\n{}",
            row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end()
        )
    };
    if rows.len() == 1 { String::new() } else { rows.iter().map(line).collect::<String>() + "\n" }
}
