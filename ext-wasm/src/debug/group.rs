//! The panel with one expression in every work-item of the paused group.

#[cfg(target_arch = "wasm32")]
pub(super) mod editor;

use protocol::debug::{Cell, GroupValues};
use protocol::runs::text;
use serde::{Deserialize, Serialize};

use crate::panel::html::{self, button, escape, message, tag};

/// The element that is replaced at each step.
const VALUES_ID: &str = "values";
/// The cells in a row of a group with one dimension.
const ROW: usize = 16;
/// The colours of results.css, from `heat0` on.
const SHADES: usize = 9;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum View {
    #[default]
    Table,
    HeatMap,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
enum Action {
    /// The page has loaded, and is empty.
    Ready,
    /// `value` is what was typed.
    Evaluate {
        #[serde(default)]
        value: String,
    },
    Show {
        view: View,
    },
    Focus {
        ids: Vec<u64>,
    },
}

fn controls(expression: &str, view: View) -> String {
    let choice = |own: View, label| {
        button(if own == view { "primary" } else { "" }, label, &Action::Show { view: own })
    };
    format!(
        r#"<header><input id="expression" class="expression" aria-label="Expression" placeholder="Expression" value="{}" {}>{}{}</header><div id="{VALUES_ID}"></div>"#,
        escape(expression),
        html::action(&Action::Evaluate { value: String::new() }),
        choice(View::Table, "Table"),
        choice(View::HeatMap, "Heat map"),
    )
}

/// A grid in the group's shape, or one for each layer of a group with three dimensions.
fn render(values: &GroupValues, view: View) -> String {
    let numbers = || values.cells.iter().filter_map(|it| it.number);
    let extremes = numbers().reduce(f64::min).zip(numbers().reduce(f64::max));
    let active = values.cells.iter().filter(|it| it.is_active).count();
    let (group, focus) = (tuple(&values.group), tuple(&values.work_item(values.focus)));
    let mut html = tag(
        "p",
        "dim",
        format!(
            "Work-group {group} · {active} of {} active · work-item {focus} in focus",
            values.cells.len()
        ),
    );

    let width = if let [width, _, ..] = values.size[..] {
        width as usize
    } else {
        ROW.min(values.cells.len())
    };
    let layer = if let [_, height, _] = values.size[..] {
        width * height as usize
    } else {
        values.cells.len()
    };
    let class = if view == View::Table { "group numbers" } else { "group numbers map" };
    for (depth, cells) in Vec::from_iter(0..values.cells.len()).chunks(layer).enumerate() {
        let head: String = (0..width).map(|it| tag("th", "", it)).collect();
        let row = |(index, cells): (usize, &[usize])| {
            let label = if values.size.len() == 1 { index * width } else { index };
            let cells: String = cells.iter().map(|it| cell(values, *it, view, extremes)).collect();
            format!("<tr><th>{label}</th>{cells}</tr>")
        };
        html.extend((values.size.len() == 3).then(|| tag("h2", "", format!("z = {depth}"))));
        html += &html::scrolling_table(
            class,
            &format!("<th></th>{head}"),
            cells.chunks(width).enumerate().map(row),
        );
    }
    if let Some((low, high)) = extremes.filter(|_| view == View::HeatMap) {
        let shades: String = (0..SHADES).map(|it| tag("span", &format!("heat{it}"), "")).collect();
        html += &format!(
            r#"<p class="legend">{} {shades} {}</p>"#,
            text::number(Some(low)),
            text::number(Some(high))
        );
    }
    html += &tag(
        "p",
        "dim",
        "Rows and columns are local ids. Striped work-items are elsewhere in the kernel. Click one to follow it.",
    );
    html.extend(
        values.cells.iter().find_map(|it| it.error.as_ref()).map(|it| message("p", "error", it)),
    );
    html
}

fn cell(values: &GroupValues, index: usize, view: View, extremes: Option<(f64, f64)>) -> String {
    let (Cell { is_active, line, value, number, error }, ids) =
        (&values.cells[index], values.work_item(index));
    let state = match (is_active, line) {
        (true, _) => String::new(),
        (false, Some(line)) => format!(", waiting on line {line}"),
        (false, None) => ", ended".to_owned(),
    };
    let long = value.as_deref().or(error.as_deref()).unwrap_or("not in scope there");
    let title = escape(format!("Work-item {}{state}: {long}", tuple(&ids)));
    let shade =
        number.zip(extremes).filter(|_| view == View::HeatMap).map(|(number, (low, high))| {
            // In halves, so that the distance between the ends of `double` is finite.
            let share = if low < high {
                (number / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)
            } else {
                0.5
            };
            format!("heat{}", (share * (SHADES - 1) as f64).round())
        });
    let short = match (value.as_deref(), view) {
        _ if error.is_some() => "!".to_owned(),
        _ if shade.is_some() => String::new(),
        (None, _) => "·".to_owned(),
        (Some("<uninitialized>"), _) => "?".to_owned(),
        (Some(_), View::HeatMap) => "×".to_owned(),
        (Some(value), View::Table) => value.to_owned(),
    };
    let marks =
        [(!is_active, "inactive"), (index == values.focus, "focus"), (error.is_some(), "error")];
    let classes =
        Vec::from_iter(marks.iter().filter(|it| it.0).map(|it| it.1).chain(shade.as_deref()))
            .join(" ");
    let action = html::action(&Action::Focus { ids });
    format!(
        r#"<td><button id="cell-{index}" class="{classes}" title="{title}" aria-label="{title}" {action}>{}</button></td>"#,
        escape(short)
    )
}

fn tuple(ids: &[u64]) -> String {
    let text = Vec::from_iter(ids.iter().map(u64::to_string)).join(", ");
    if ids.len() > 1 { format!("({text})") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(size: &[u64]) -> GroupValues {
        let cell = |index: u64| Cell {
            is_active: index != 1,
            number: Some(index as f64),
            value: Some(index.to_string()),
            ..Cell::default()
        };
        let cells = (0..size.iter().product()).map(cell).collect();
        GroupValues {
            group: vec![1; size.len()],
            size: size.to_vec(),
            first: size.to_vec(),
            focus: 0,
            cells,
        }
    }

    #[test]
    fn the_grid_has_the_groups_shape() {
        let shape = |size: &[u64]| {
            ["<table", "<tr><th>0", "<tr><th>16", "<td>"]
                .map(|it| render(&values(size), View::Table).matches(it).count())
        };
        assert_eq!(
            [shape(&[40]), shape(&[4, 17]), shape(&[2, 2, 3])],
            [[1, 1, 1, 40], [1, 1, 1, 68], [3, 3, 0, 12]]
        );
        let map = render(&values(&[2, 2]), View::HeatMap);
        assert!(
            map.contains(r#"class="inactive heat3" title="Work-item (3, 2), ended: 1""#),
            "{map}"
        );
    }

    #[test]
    fn no_text_becomes_markup() {
        let (mut values, x) = (values(&[2]), r#""><img src=x>"#);
        values.cells[0].value = Some(x.to_owned());
        values.cells[1].error = Some(x.to_owned());
        for html in [render(&values, View::Table), controls(x, View::Table)] {
            assert!(
                html.contains("&quot;&gt;&lt;img src=x&gt;") && !html.contains("<img"),
                "{html}"
            );
        }
    }
}
