//! The page around a panel, and the pieces that all its parts use.

use std::fmt::Display;

use protocol::runs::Location;
use serde::Serialize;

const STYLE: &str = include_str!("../../js/panel/results.css");
const SCRIPT: &str = include_str!("../../js/panel/results.js");

pub(crate) const ROOT_ID: &str = "root";
pub(crate) const PROGRESS_ID: &str = "progress";

/// Nothing loads or runs but the style and the script that carry the nonce, and pictures in the page.
pub(crate) fn page(nonce: &str) -> String {
    format!(
        r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'">
<style nonce="{nonce}">{STYLE}</style></head>
<body><main id="{ROOT_ID}"></main><script nonce="{nonce}">{SCRIPT}</script></body></html>"#
    )
}

/// For an element's content or a quoted attribute.
pub(crate) fn escape(text: impl Display) -> String {
    let text = text.to_string().replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// An element of plain text.
pub(crate) fn tag(name: &str, class: &str, text: impl Display) -> String {
    element(name, class, &escape(text))
}

/// An element of plain text in which what stands between two backticks is code.
pub(crate) fn message(name: &str, class: &str, text: &str) -> String {
    let (mut html, mut rest) = (String::new(), text);
    while let Some((before, (code, after))) =
        rest.split_once('`').and_then(|it| Some((it.0, it.1.split_once('`')?)))
    {
        html += &(escape(before) + &tag("code", "", code));
        rest = after;
    }
    element(name, class, &(html + &escape(rest)))
}

fn element(name: &str, class: &str, html: &str) -> String {
    let class = if class.is_empty() { String::new() } else { format!(r#" class="{class}""#) };
    format!("<{name}{class}>{html}</{name}>")
}

pub(crate) fn action(action: &impl Serialize) -> String {
    format!(r#"data-action="{}""#, escape(serde_json::json!(action)))
}

pub(crate) fn button(class: &str, label: impl Display, does: &impl Serialize) -> String {
    format!(r#"<button class="{class}" {}>{}</button>"#, action(does), escape(label))
}

/// Values in a row, each under its label.
pub(crate) fn labelled_values(class: &str, pairs: &[(&str, String)]) -> String {
    let one = |(name, value): &(&str, String)| {
        format!("<div>{}{}</div>", tag("dt", "", name), tag("dd", "", value))
    };
    format!(r#"<dl class="{class}">{}</dl>"#, pairs.iter().map(one).collect::<String>())
}

pub(crate) fn scrolling_table(
    class: &str,
    head: &str,
    rows: impl Iterator<Item = String>,
) -> String {
    let rows: String = rows.collect();
    format!(
        r#"<div class="scroll"><table class="{class}"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"#
    )
}

/// The place for [`progress`].
pub(crate) fn busy() -> String {
    format!(r#"<div id="{PROGRESS_ID}" role="status">{}</div>"#, progress("Starting", None))
}

pub(crate) fn progress(words: &str, percentage: Option<u64>) -> String {
    let value = percentage.map_or(String::new(), |it| format!(r#" value="{it}""#));
    format!(r#"{}<progress max="100"{value}></progress>"#, tag("p", "", words))
}

/// A bar that fills a share of its place, from 0 to 1.
pub(crate) fn bar(share: f64) -> String {
    format!(r#"<svg aria-hidden="true"><rect width="{:.1}%" height="100%"/></svg>"#, 100.0 * share)
}

/// A file's name and a line.
pub(crate) fn short(location: &Location) -> String {
    format!("{}:{}", location.file.rsplit(['/', '\\']).next().unwrap_or_default(), location.line)
}
