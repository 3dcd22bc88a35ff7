//! A run's report for a terminal.

use std::path::Path;

use protocol::runs::{Buffer, Report, Statistics, VariantState, text};

use crate::cli::common::{relative, relative_location};

/// Of a profile. The JSON has them all.
const MAX_LINES: usize = 10;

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
    if let Some(change) = &report.change {
        let edited = if change.is_edited { "before the edit" } else { "with the same kernel" };
        row("last run", format!("median {}, {edited}", text::milliseconds(change.last_ms)));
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
    for parameter in report.tuning.iter().flat_map(|it| &it.parameters) {
        let values = parameter
            .values
            .iter()
            .map(|it| format!("{}: {}", it.value, text::milliseconds(it.best_ms)));
        let (share, values) =
            (text::percent(parameter.importance), Vec::from_iter(values).join(" · "));
        row(&parameter.name, format!("explains {share} · at best {values}"));
    }
    if let Some(profile) = &report.profile {
        row("counts", profile.totals());
        profile.roofline.iter().for_each(|it| row("rates", it.to_string()));
        for line in profile.lines.iter().take(MAX_LINES) {
            let place = format!("{}:{}", relative(&line.location.file, folder), line.location.line);
            row(&text::percent(line.cost), format!("{place}: {}", line.text));
            row("", line.figures().join(" · "));
        }
        row("method", profile.method());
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
