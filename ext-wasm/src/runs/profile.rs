//! A profile in the panel: the roofline, the lines by cost, and the addresses of one warp.

use std::collections::{BTreeMap, BTreeSet};

use protocol::runs::{GpuModel, Line, Pattern, Profile, Roofline, text};

use super::Action;
use crate::panel::html::{bar, button, escape, labelled_values, scrolling_table, short, tag};

const MAX_LINES: usize = 40;

pub(super) fn section(profile: &Profile) -> String {
    let mut html = String::new();
    if let Some(roofline) = &profile.roofline {
        let of_peak = |own, peak| format!("{} of {}", text::rate(own), text::rate(peak));
        let rates = [
            (
                "GB/s asked for",
                of_peak(roofline.gigabytes_per_second, roofline.peaks.gigabytes_per_second),
            ),
            ("GFLOP/s", of_peak(roofline.gigaflops, roofline.peak_gigaflops())),
        ];
        html += &labelled_values("timing", &rates);
        html.extend(roofline_plot(roofline, profile.flops));
    }
    html += &tag("p", "", profile.totals());
    let headings = [
        "Line",
        "Cost, estimated",
        "",
        "Ran",
        "Flops",
        "Transactions",
        "At best",
        "Banks",
        "Active",
    ];
    let head = headings.map(|it| tag("th", "", it)).concat();
    html +=
        &scrolling_table("lines", &head, profile.lines.iter().take(MAX_LINES).enumerate().map(row));
    if let Some(rest @ 1..) = profile.lines.len().checked_sub(MAX_LINES) {
        html += &tag(
            "p",
            "dim",
            format!("The editor shows {} too.", text::counted(rest as u64, "cheaper line")),
        );
    }
    html + &tag("p", "dim", profile.method())
}

fn row((index, line): (usize, &Line)) -> String {
    let count =
        |number: u64| if number == 0 { String::new() } else { text::rounded(number as f64) };
    let cells = [
        text::percent(line.cost),
        count(line.executions),
        count(line.flops),
        count(line.transactions),
        count(line.fewest_transactions),
        line.bank_conflicts.map_or(String::new(), |it| format!("{}-way", text::rate(it))),
        text::percent(line.active),
    ];
    format!(
        r#"<tr title="{}"><th>{}</th><td class="bar">{}</td>{}</tr>"#,
        escape(&line.text),
        button("link", short(&line.location), &Action::OpenLine { line: index }),
        bar(line.cost),
        cells.map(|it| tag("td", "", it)).concat()
    )
}

/// GFLOP/s against flops per byte, both by their logarithms. `None` for a kernel that lacks either.
fn roofline_plot(roofline: &Roofline, flops: u64) -> Option<String> {
    let (peak, bandwidth) =
        (roofline.peak_gigaflops().log10(), roofline.peaks.gigabytes_per_second.log10());
    let own = [flops as f64 / roofline.moved_bytes as f64, roofline.gigaflops].map(f64::log10);
    if !own.iter().all(|it| it.is_finite()) {
        return None;
    }
    let ridge = peak - bandwidth;
    let (left, right) =
        ((own[0].min(ridge - 1.0) - 0.2).floor(), (own[0].max(ridge + 0.5) + 0.2).ceil());
    let (bottom, top) = ((own[1].min(bandwidth + left) - 0.2).floor(), own[1].max(peak) + 0.4);
    let x = |it: f64| 50.0 + 340.0 * (it - left) / (right - left);
    let y = |it: f64| 140.0 - 130.0 * (it - bottom) / (top - bottom);
    let label = |x: f64, y: f64, anchor: &str, words: &str| {
        format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{words}</text>"#)
    };
    let power =
        |it: i32| if it < 0 { text::rate(10f64.powi(it)) } else { text::rounded(10f64.powi(it)) };
    let mut labels = label(220.0, 170.0, "middle", "flops per byte moved, estimated")
        + &label(54.0, 12.0, "start", "GFLOP/s");
    labels.extend(
        (left as i32..=right as i32).map(|it| label(x(it.into()), 154.0, "middle", &power(it))),
    );
    labels.extend(
        (bottom as i32..=top.floor() as i32)
            .map(|it| label(45.0, y(it.into()) + 4.0, "end", &power(it))),
    );
    Some(format!(
        r#"<svg class="roofline" role="img" aria-label="The kernel under the device's roofline" viewBox="0 0 410 175">
<path class="axes" d="M50 5V140H390"/><path class="roof" d="M50 {:.0}L{:.0} {:.0}H390"/><circle cx="{:.0}" cy="{:.0}" r="4"/>{labels}</svg>"#,
        y(bandwidth + left),
        x(ridge),
        y(peak),
        x(own[0]),
        y(own[1])
    ))
}

pub(super) fn pattern(pattern: &Pattern, model: &GpuModel) -> String {
    let (shapes, [width, height], caption) =
        if pattern.is_local { banks(pattern, model) } else { sectors(pattern, model) };
    format!(
        r#"<figure><svg class="pattern" role="img" aria-label="{caption}" viewBox="0 0 {width} {height}" width="{width}">{shapes}</svg>{}</figure>"#,
        tag("figcaption", "dim", caption)
    )
}

/// The shapes of a picture, its size and its caption.
type Picture = (String, [u64; 2], &'static str);

/// A box for each transaction, in the order of the addresses.
fn sectors(pattern: &Pattern, model: &GpuModel) -> Picture {
    const BOX: u64 = 32;
    const PITCH: u64 = BOX + 12;
    const IN_A_ROW: u64 = 8;
    const MAX_BOXES: usize = 64;
    let size = model.sector_bytes.max(1);
    let mut used: BTreeMap<u64, Vec<[u64; 2]>> = BTreeMap::new();
    for &start in &pattern.offsets {
        for sector in (start / size..(start + pattern.size).div_ceil(size)).take(MAX_BOXES) {
            used.entry(sector).or_default().push(
                [start, start + pattern.size]
                    .map(|it| it.clamp(sector * size, (sector + 1) * size) - sector * size),
            );
        }
    }
    let mut shapes = String::new();
    for (index, (sector, parts)) in (0..).zip(used.iter().take(MAX_BOXES)) {
        let (x, y) = (index % IN_A_ROW * PITCH + 1, index / IN_A_ROW * 14 + 1);
        shapes += &rectangle("frame", [x, y], [BOX, 10]);
        shapes.extend(parts.iter().map(|[first, end]| {
            rectangle(
                "used",
                [x + first * BOX / size, y],
                [((end - first) * BOX / size).max(1), 10],
            )
        }));
        if used.range(sector + 1..).next().is_some_and(|(next, _)| *next > sector + 1) {
            shapes += &format!(r#"<text x="{}" y="{}">…</text>"#, x + BOX + 1, y + 8);
        }
    }
    let rows = (used.len().min(MAX_BOXES) as u64).div_ceil(IN_A_ROW);
    (
        shapes,
        [IN_A_ROW * PITCH, rows * 14],
        "One warp: each box is a transaction, and the bytes that it needs are filled.",
    )
}

/// A column for each bank, with a square for each word that it has to give.
fn banks(pattern: &Pattern, model: &GpuModel) -> Picture {
    const PITCH: u64 = 11;
    let words = BTreeSet::from_iter(
        pattern.offsets.iter().flat_map(|it| it / 4..(it + pattern.size).div_ceil(4)),
    );
    let mut heights = vec![0; model.banks.max(1) as usize];
    words.into_iter().for_each(|it| heights[(it % model.banks.max(1)) as usize] += 1);
    let most = heights.iter().copied().max().unwrap_or(0).max(1);
    let step = (96 / most).clamp(2, PITCH);
    let mut shapes = String::new();
    for (bank, height) in (0..).zip(&heights) {
        shapes += &rectangle("frame", [bank * PITCH + 1, most * step + 2], [PITCH - 2, 4]);
        shapes.extend((1..=*height).map(|it| {
            rectangle("used", [bank * PITCH + 1, (most - it) * step + 1], [PITCH - 2, step - 1])
        }));
    }
    (
        shapes,
        [heights.len() as u64 * PITCH, most * step + 8],
        "One warp: each column is a bank, which gives one word in each pass.",
    )
}

fn rectangle(class: &str, [x, y]: [u64; 2], [width, height]: [u64; 2]) -> String {
    format!(r#"<rect class="{class}" x="{x}" y="{y}" width="{width}" height="{height}"/>"#)
}
