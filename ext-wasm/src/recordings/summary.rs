//! The recording panel's HTML.

use protocol::recording::{KernelTimes, Lane, Summary, Timeline, TransferTimes};
use protocol::runs::text;

use super::{Action, Screen};
use crate::panel::html::{self, button, escape, message, short, tag};

/// The share of the timeline that a span takes at least, so that it can be seen.
const THINNEST_SPAN: f64 = 0.002;

pub(super) fn render(screen: &Screen) -> String {
    let again = button("primary", "Record…", &Action::Record);
    let (title, control, body) = match screen {
        Screen::Busy(command) => {
            (command.as_str(), button("primary", "Stop", &Action::Stop), html::busy())
        }
        Screen::Done(summary) => (summary.name.as_str(), again, describe(summary)),
        Screen::Refused(reason) => ("Recording", again, message("p", "summary error", reason)),
    };
    format!("<header>{}{control}</header>{body}", tag("h1", "", title))
}

fn describe(summary: &Summary) -> String {
    let class = match summary.recorded {
        false => "summary error",
        true if summary.status == 0 && summary.failures.is_empty() => "summary passed",
        true => "summary",
    };
    let failures = summary.failures.iter().enumerate().map(|(failure, it)| {
        let link = it
            .location
            .as_ref()
            .map(|at| button("link", short(at), &Action::OpenFailure { failure }) + " ");
        format!("<li>{}{}</li>", link.unwrap_or_default(), message("span", "error", &it.message))
    });
    let problems: String =
        failures.chain(summary.left_out.iter().map(|it| message("li", "warning", it))).collect();
    let builds = summary.builds.iter().enumerate().map(|(build, it)| {
        let name = link_if(it.location.is_some(), it.name(), &Action::OpenBuild { build });
        row(
            &format!("{name} {}", tag("span", "dim", &it.options)),
            &[text::count(it.count), text::milliseconds(it.total_ms)],
            "",
        )
    });
    let transfers = summary.transfers.iter().map(|it| row(&escape(&it.kind), &it.cells(), ""));
    [
        message("p", class, &summary.summary),
        if problems.is_empty() {
            problems
        } else {
            format!(r#"<ul class="problems">{problems}</ul>"#)
        },
        table(
            "kernels",
            &[&["Kernel"][..], &KernelTimes::HEADINGS, &[""]].concat(),
            summary.kernels.iter().enumerate().map(kernel),
        ),
        timeline("Timeline", &summary.timeline),
        timeline("Without builds and idle time", &summary.busy_timeline),
        table("transfers", &[&["Transfer"][..], &TransferTimes::HEADINGS].concat(), transfers),
        table("builds", &["Build", "Times", "Total"], builds),
    ]
    .concat()
}

fn kernel((kernel, times): (usize, &KernelTimes)) -> String {
    let runs = times.runs.iter().enumerate().map(|(run, name)| {
        button(
            "",
            if times.runs.len() == 1 { "Run".to_owned() } else { format!("Run {name}") },
            &Action::Run { kernel, run },
        )
    });
    let has_source = times.location.is_some();
    let others = (has_source && times.launches > 1)
        .then(|| button("link", "others…", &Action::RecordLaunches { kernel }));
    let controls = Vec::from_iter(runs.chain(others)).join(" ");
    let rest = format!(r#"<td class="controls">{controls}</td>"#);
    row(&link_if(has_source, &times.name, &Action::OpenKernel { kernel }), &times.cells(), &rest)
}

fn timeline(heading: &str, Timeline { length_ms, lanes }: &Timeline) -> String {
    let lane = |lane: &Lane| {
        let span = |[start, end]: &[f64; 2]| {
            let width = ((end - start) / length_ms).max(THINNEST_SPAN);
            let left = (start / length_ms).min(1.0 - width);
            format!(
                r#"<rect x="{:.2}%" width="{:.2}%" height="100%"/>"#,
                100.0 * left,
                100.0 * width
            )
        };
        let (class, spans) = (
            if lane.kernel.is_some() { "series0" } else { "dim" },
            lane.spans.iter().map(span).collect::<String>(),
        );
        format!(
            r#"{}<svg class="{class}" aria-hidden="true">{spans}</svg>"#,
            tag("span", "", &lane.name)
        )
    };
    if *length_ms <= 0.0 {
        return String::new();
    }
    let axis = format!(
        r#"<div class="axis x dim">{}{}</div>"#,
        tag("span", "", 0),
        tag("span", "", text::milliseconds(*length_ms))
    );
    format!(
        r#"<h2>{heading}</h2><div class="timeline">{}{axis}</div>"#,
        lanes.iter().map(lane).collect::<String>()
    )
}

fn link_if(is_link: bool, label: &str, action: &Action) -> String {
    if is_link { button("link", label, action) } else { escape(label) }
}

/// `name` and `rest` are HTML, and `cells` plain text.
fn row(name: &str, cells: &[String], rest: &str) -> String {
    format!(
        "<tr><th>{name}</th>{}{rest}</tr>",
        cells.iter().map(|it| tag("td", "", it)).collect::<String>()
    )
}

/// Empty if there are no rows.
fn table(class: &str, headings: &[&str], rows: impl Iterator<Item = String>) -> String {
    let (headings, rows): (String, String) =
        (headings.iter().map(|it| tag("th", "", it)).collect(), rows.collect());
    match rows.is_empty() {
        true => rows,
        false => format!(
            r#"<div class="scroll"><table class="times {class}"><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table></div>"#
        ),
    }
}
