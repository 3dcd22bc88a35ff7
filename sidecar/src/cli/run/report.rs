//! A run's report for a terminal.

use std::path::Path;

use protocol::runs::{Buffer, Report, Statistics, VariantState, text};

use crate::cli::common::{relative, relative_location};

/// Paths are shown from `folder`.
pub(super) fn render(report: &Report, folder: &Path) -> String {
    let mut lines = vec![format!("{}: {}", report.name, report.launch())];
    let mut row = |label: &str, text: String| lines.push(format!("  {label:<9} {text}"));
    if let Some(resources) = &report.resources {
        row("uses", resources.to_string());
    }
    if let Some(timing) = &report.timing {
        let [median, minimum, spread] =
            [timing.median_ms, timing.minimum_ms, timing.spread_ms].map(text::milliseconds);
        let launches = text::count(timing.launches.into());
        row(
            "time",
            format!("median {median} · minimum {minimum} · spread {spread} · {launches} timed"),
        );
    }
    for step in &report.steps {
        row(&step.median_ms.map_or("step".to_owned(), text::milliseconds), step.to_string());
    }
    for trial in &report.trials {
        let reason = trial.reason.as_ref().map_or(String::new(), |it| format!(" {it}"));
        row(&trial.verdict(), format!("{}.{reason}", trial.name()));
    }
    if let Some(overhead) = &report.overhead {
        row("apart", overhead.to_string());
    }
    for buffer in &report.buffers {
        let labels = [buffer.name.as_str()].into_iter().chain(std::iter::repeat(""));
        labels.zip(describe(buffer, folder)).for_each(|(label, text)| row(label, text));
    }
    for (index, variant) in report.variants.iter().enumerate() {
        let label = match (&variant.timing, variant.state) {
            (Some(timing), _) => text::milliseconds(timing.median_ms),
            (_, VariantState::Rejected) => "rejected".to_owned(),
            _ => "skipped".to_owned(),
        };
        let marks = report.marks(index).map_or(String::new(), |it| format!(" ({it})"));
        let spread = variant
            .timing
            .as_ref()
            .map_or(String::new(), |it| format!(" · spread {}", text::milliseconds(it.spread_ms)));
        let reason = variant.reason.as_ref().map_or(String::new(), |it| format!(": {it}"));
        row(&label, format!("{}{spread}{marks}{reason}", variant.setup));
    }
    if !report.printed.is_empty() {
        lines.push(format!("printf:\n{}", report.printed.trim_end_matches('\n')));
    }
    if report.printed_omitted > 0 {
        lines.push(format!("({} more was printed)", text::bytes(report.printed_omitted)));
    }
    let place = |it| relative_location(it, folder);
    for problem in &report.problems {
        let severity = problem.severity;
        lines.push(format!("{}: {severity}: {}", place(&problem.location), problem.message));
        let notes = problem.notes.iter();
        lines.extend(notes.map(|it| format!("{}: note: {}", place(&it.location), it.message)));
    }
    format!("{}\n{}\n", lines.join("\n"), report.summary)
}

fn describe(buffer: &Buffer, folder: &Path) -> Vec<String> {
    let Statistics { minimum, maximum, mean, nans, infinities } = buffer.statistics;
    let [minimum, maximum, mean] = [minimum, maximum, mean].map(text::number);
    let mut first = format!("{} · min {minimum} · max {maximum} · mean {mean}", buffer.shape());
    for (count, what) in [(nans, "NaN"), (infinities, "infinite")].into_iter().filter(|it| it.0 > 0)
    {
        first += &format!(" · {} {what}", text::count(count));
    }
    let mut lines = vec![first];
    if let Some(comparison) = &buffer.comparison {
        lines.push(comparison.to_string());
        lines.extend(comparison.first.iter().map(|mismatch| {
            format!(
                "{}[{}]{} is {}, not {}",
                buffer.name, mismatch.index, mismatch.component, mismatch.actual, mismatch.expected
            )
        }));
    }
    lines.extend(buffer.saved.iter().map(|it| format!("saved to {}", relative(it, folder))));
    lines
}
