//! One buffer in the panel: its statistics, a plot or a picture, and a page of its elements.

use protocol::runs::{
    Buffer, Comparison, Mismatch, PICTURE_SIDE, Page, Preview, Series, Statistics, text,
};

use super::Action;
use crate::panel::html::{self, button, escape, labelled_values, scrolling_table, tag};

const ROWS: u64 = 10;
/// Scalars stand side by side.
const SCALARS_IN_A_ROW: u64 = 5;

pub(super) fn preview_id(index: usize) -> String {
    format!("preview-{index}")
}

pub(super) fn table_id(index: usize) -> String {
    format!("table-{index}")
}

pub(super) fn page_size(buffer: &Buffer) -> u64 {
    if buffer.components.is_empty() { ROWS * SCALARS_IN_A_ROW } else { ROWS }
}

/// The index of an element, and perhaps one of its components.
pub(super) type Marked<'a> = (u64, Option<&'a str>);

/// One past the end is the last, and a negative one counts from the end.
pub(super) fn typed_index(buffer: &Buffer, typed: &str) -> Option<u64> {
    let index: i128 = typed.trim().replace([',', '_'], "").parse().ok()?;
    let count = i128::from(buffer.count.max(1));
    Some((if index < 0 { count + index } else { index }).clamp(0, count - 1) as u64)
}

/// The element that a pixel of the buffer's picture shows, from its `COLUMN,ROW`.
pub(super) fn pixel_index(buffer: &Buffer, pixel: &str) -> Option<u64> {
    let ((column, row), width) = (pixel.split_once(',')?, buffer.width?);
    let step = width.max(buffer.count / width).div_ceil(PICTURE_SIDE as u64);
    let [column, row] = [column, row].map(|it| it.parse::<u64>().ok()?.checked_mul(step));
    Some(row?.checked_mul(width)? + column.filter(|it| *it < width)?)
        .filter(|it| *it < buffer.count)
}

/// The preview and the table come later, into the elements with their IDs.
pub(super) fn section(index: usize, buffer: &Buffer) -> String {
    let mut html = format!(
        r#"<details id="buffer-{index}"{}><summary>{} {}</summary>"#,
        if buffer.writable { " open" } else { "" },
        tag("strong", "", &buffer.name),
        tag("span", "dim", buffer.shape()),
    );
    html.extend(buffer.comparison.as_ref().map(|it| comparison(index, &buffer.name, it)));
    html.extend(buffer.saved.as_ref().map(|it| tag("p", "dim", format!("Saved to {it}"))));
    html += &statistics(buffer);
    html + &format!(
        r#"<div id="{}"></div><div id="{}"></div></details>"#,
        preview_id(index),
        table_id(index)
    )
}

fn statistics(buffer: &Buffer) -> String {
    let has_infinities = buffer.statistics.infinities > 0;
    let row = |statistics: &Statistics| {
        let mut row = vec![
            ("Minimum", text::number(statistics.minimum)),
            ("Maximum", text::number(statistics.maximum)),
            ("Mean", text::number(statistics.mean)),
            ("NaN", text::count(statistics.nans)),
        ];
        row.extend(has_infinities.then(|| ("Infinite", text::count(statistics.infinities))));
        row
    };
    if buffer.components.is_empty() {
        return labelled_values("statistics", &row(&buffer.statistics));
    }
    let head: String = row(&buffer.statistics).iter().map(|it| tag("th", "", it.0)).collect();
    let rows = buffer.components.iter().map(|component| {
        let cells: String =
            row(&component.statistics).iter().map(|cell| tag("td", "", &cell.1)).collect();
        format!("<tr>{}{cells}</tr>", tag("th", "", &component.name))
    });
    scrolling_table("statistics", &format!("<th></th>{head}"), rows)
}

fn comparison(buffer: usize, name: &str, comparison: &Comparison) -> String {
    let verdict =
        tag("p", if comparison.mismatches == 0 { "passed" } else { "failed" }, comparison);
    if comparison.first.is_empty() {
        return verdict;
    }
    let rows = comparison.first.iter().map(|Mismatch { index, component, actual, expected }| {
        let mark = Action::Mark { buffer, index: *index, component: component.clone() };
        let link = button("link", format!("{name}[{index}]{component}"), &mark);
        let writer = who_wrote_this(buffer, *index, component);
        format!(
            "<tr><th>{link}</th>{}{}<td>{writer}</td></tr>",
            tag("td", "", actual),
            tag("td", "", expected)
        )
    });
    verdict
        + &scrolling_table(
            "numbers mismatches",
            "<th></th><th>is</th><th>expected</th><th></th>",
            rows,
        )
}

fn who_wrote_this(buffer: usize, index: u64, component: &str) -> String {
    button(
        "link",
        "Who wrote this?",
        &Action::FindWriter { buffer, index, component: component.to_owned() },
    )
}

pub(super) fn table(
    index: usize,
    buffer: &Buffer,
    page: &Page,
    marked: Option<Marked<'_>>,
) -> String {
    let is_scalar = page.columns == [""];
    let in_a_row = if is_scalar { SCALARS_IN_A_ROW.min(buffer.count.max(1)) as usize } else { 1 };
    let head: String = match is_scalar {
        true => (0..in_a_row).map(|it| tag("th", "", format!("+{it}"))).collect(),
        false => page.columns.iter().map(|it| tag("th", "", it)).collect(),
    };
    let rows = page.rows.chunks(in_a_row).zip((page.start..).step_by(in_a_row)).map(
        |(elements, first)| {
            let cells = elements.iter().zip(first..).flat_map(|(numbers, element)| {
                numbers.iter().zip(&page.columns).map(move |(number, component)| {
                    let is_marked = marked
                        .is_some_and(|it| it.0 == element && it.1.is_none_or(|it| it == component));
                    let mark = Action::Mark {
                        buffer: index,
                        index: element,
                        component: component.clone(),
                    };
                    format!(
                        "<td>{}</td>",
                        button(if is_marked { "cell marked" } else { "cell" }, number, &mark)
                    )
                })
            });
            format!("<tr><th>{first}</th>{}</tr>", cells.collect::<String>())
        },
    );
    let chosen = marked.map_or(String::new(), |(element, component)| {
        let component = component.unwrap_or_default();
        let place = buffer
            .width
            .map_or(String::new(), |it| format!(", at ({}, {})", element % it, element / it));
        let writer =
            if buffer.writable { who_wrote_this(index, element, component) } else { String::new() };
        format!(
            r#"<p class="chosen">{} {writer}</p>"#,
            escape(format!("{}[{element}]{component}{place}", buffer.name))
        )
    });
    chosen
        + &scrolling_table("numbers elements", &format!("<th></th>{head}"), rows)
        + &pager(index, buffer, page.start)
}

fn pager(index: usize, buffer: &Buffer, now: u64) -> String {
    let size = page_size(buffer);
    let last = buffer.count.saturating_sub(1) / size * size;
    if last == 0 {
        return String::new();
    }
    let pages = [
        ("First", 0),
        ("Previous", now.saturating_sub(size)),
        ("Next", last.min(now + size)),
        ("Last", last),
    ];
    let buttons = pages.map(|(label, start)| {
        let action = html::action(&Action::Page { buffer: index, start });
        let state = if start == now { " disabled" } else { "" };
        format!(r#"<button id="{label}-{index}" {action}{state}>{label}</button>"#)
    });
    let action = html::action(&Action::GoTo { buffer: index, value: String::new() });
    let input = format!(
        r#"<input id="index-{index}" placeholder="Go to index" aria-label="Go to index" {action}>"#
    );
    format!("<nav>{}{input}</nav>", buttons.concat())
}

pub(super) fn preview(index: usize, buffer: &Buffer, preview: &Preview) -> String {
    match preview {
        Preview::Picture(png) => {
            format!(
                r#"<img alt="A picture of {}" src="data:image/png;base64,{}" {}>"#,
                escape(&buffer.name),
                escape(png),
                html::action(&Action::MarkPixel { buffer: index, value: String::new() })
            )
        }
        Preview::Plot(series) => plot(buffer, series).unwrap_or_default(),
    }
}

/// A band from the least to the greatest number of each stretch: a line, where those are the same.
/// `None` if there is nothing to draw.
fn plot(buffer: &Buffer, series: &[Series]) -> Option<String> {
    let numbers = || series.iter().flat_map(|it| it.points.iter().flatten().flatten().copied());
    let (low, high) = (numbers().reduce(f64::min)?, numbers().reduce(f64::max)?);
    let last = series[0].points.len().checked_sub(1).filter(|it| *it > 0)?;
    // In halves, so that the distance between the ends of `double` is finite.
    let height =
        |it: f64| if low < high { (high / 2.0 - it / 2.0) / (high / 2.0 - low / 2.0) } else { 0.5 };
    let paths = series.iter().enumerate().map(|(number, series)| {
        let points: Vec<_> = series.points.iter().enumerate().collect();
        let band = |run: &[(usize, &Option<[f64; 2]>)]| {
            let edge = |side: usize| {
                run.iter().filter_map(move |(x, y)| {
                    Some(format!("{x} {:.1}", 100.0 * height((**y)?[side])))
                })
            };
            format!("M{}Z", edge(1).chain(edge(0).rev()).collect::<Vec<_>>().join("L"))
        };
        let runs = points.split(|it| it.1.is_none()).filter(|it| !it.is_empty());
        format!(r#"<path class="series{number}" d="{}"/>"#, runs.map(band).collect::<String>())
    });
    let legend = series
        .iter()
        .enumerate()
        .map(|(number, it)| tag("span", &format!("series{number}"), &it.name));
    let [top, bottom, end] =
        [text::number(Some(high)), text::number(Some(low)), text::count(buffer.count - 1)];
    Some(format!(
        r#"<div class="plot dim"><div class="axis y"><span>{top}</span><span>{bottom}</span></div>
<svg role="img" aria-label="A plot of {}" viewBox="0 0 {last} 100" preserveAspectRatio="none">{}</svg>
<div class="axis x"><span>0</span>{}<span>{end}</span></div></div>"#,
        escape(&buffer.name),
        paths.collect::<String>(),
        legend.collect::<String>(),
    ))
}
