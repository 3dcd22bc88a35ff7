//! Oclgrind's reports in the kernel's own terms: one diagnostic for each defect, however many work-items hit it.

use driver::{
    launch::StorageKind,
    oclgrind::{Report, Site},
};
use project::{Diagnostic, FileRange, Note, Severity};
use protocol::runs::text;
use rustc_hash::FxHashSet;

use crate::harness::Harness;

/// An address is a buffer's number and then an offset of this many bits.
const OFFSET_BITS: u32 = 48;

pub(super) fn to_diagnostics(reports: &[Report], harness: &Harness<'_>) -> Vec<Diagnostic> {
    let mut distinct: Vec<(&Report, u64)> = Vec::new();
    let mut with_invalid_read = FxHashSet::default();
    for report in reports.iter().filter(|it| !is_overflow(it)) {
        // What a stray read gives is uninitialised too, but that is no second defect.
        if report.headline.starts_with("Invalid read") {
            with_invalid_read.insert(work_item(report));
        } else if is_uninitialized(report) && with_invalid_read.contains(&work_item(report)) {
            continue;
        }
        match distinct.iter_mut().find(|it| is_same_defect(it.0, report)) {
            Some((first, count)) => {
                *count += 1;
                // Groups run on several threads, and the example should not depend on their pace.
                if sort_key(report) < sort_key(first) {
                    *first = report;
                }
            }
            None => distinct.push((report, 1)),
        }
    }
    // An index past an array's end is reported twice, and this is the report that says more.
    let indices = distinct.iter().map(|it| it.0).filter(|it| it.headline.starts_with("Index "));
    let indices: Vec<FileRange> = indices.map(|it| place(it.sites.first(), it, harness)).collect();
    distinct.retain(|(report, _)| {
        !report.headline.starts_with("Invalid ")
            || !indices.contains(&place(report.sites.first(), report, harness))
    });
    let mut diagnostics: Vec<Diagnostic> =
        distinct.iter().map(|(report, count)| to_diagnostic(report, *count, harness)).collect();
    diagnostics.sort_by_key(|it| (it.span.range.start, it.message.clone()));
    if reports.iter().any(is_overflow) {
        let message = "There were too many reports to keep. Mend these, and sanitize again.";
        diagnostics.push(Diagnostic::new(
            Severity::Warning,
            harness.kernels[0].place.clone(),
            message,
        ));
    }
    diagnostics
}

/// The simulator met something that it cannot run.
pub(super) fn fatal(report: &Report, harness: &Harness<'_>) -> Diagnostic {
    let message = format!("Oclgrind cannot run this: {}.", report.details.join(" "));
    Diagnostic::error(place(report.sites.first(), report, harness), message)
}

fn to_diagnostic(report: &Report, count: u64, harness: &Harness<'_>) -> Diagnostic {
    let sites = sites(report);
    let (first, second) = (sites.first().copied(), sites.get(1).copied());
    let dimensions = harness.job.steps[step_of(report, harness)].global.len();
    let (who, other) = (name(first, dimensions), name(second, dimensions));
    let headline = report.headline.as_str();
    let group = report.group.map_or(String::new(), |it| id(it, dimensions));
    let (what, size) = memory(headline, harness);
    let (mut message, note) = if headline.starts_with("Invalid ") && headline.contains(" of size ")
    {
        let verb = if headline.starts_with("Invalid read") { "reads" } else { "writes" };
        let outside = if size.is_empty() { "outside its " } else { "" };
        (format!("Out of bounds: {who} {verb} {outside}{what}{size}."), "")
    } else if headline.contains("exceeds static array size") {
        let numbers: Vec<&str> = headline.split(['(', ')']).skip(1).step_by(2).collect();
        (format!("Out of bounds: {who} uses index {}.", numbers.join(" in an array of ")), "")
    } else if headline.starts_with("Read-write") {
        (format!("Data race: {who} reads {what} while {other} writes it."), "the write")
    } else if headline.starts_with("Write-write") {
        (format!("Data race: {who} and {other} both write {what}."), "the other write")
    } else if is_uninitialized(report) {
        let usage = match headline {
            _ if headline.starts_with("Controlflow") => "branches on it".to_owned(),
            _ if headline.contains("value written") => format!("writes it to {what}"),
            _ => "uses it in an address".to_owned(),
        };
        (format!("Uninitialised value: {who} {usage}."), "")
    } else if headline.ends_with("(barrier)") && second.is_some() {
        let message =
            format!("Divergent barrier: {who} waits here, and others of its group elsewhere.");
        (message, "where the others wait")
    } else if let Some(detail) = report.details.first().filter(|_| headline.ends_with("(barrier)"))
    {
        let share = detail.trim_end_matches(" executed barrier").to_lowercase();
        (format!("Divergent barrier: in work-group {group}, {share} reach it."), "")
    } else {
        (format!("{headline}, in {who}."), "the other place")
    };
    if count > 1 {
        message += &format!(" Seen {}.", text::counted(count, "time"));
    }
    let here = place(first, report, harness);
    let there = second.and_then(|it| it.place.clone()).filter(|it| *it != here);
    let notes = there.map(|place| Note { span: place, message: note.to_owned() });
    Diagnostic { notes: Vec::from_iter(notes), ..Diagnostic::error(here, message) }
}

/// What the address in a headline is part of, and a clause on its size if it is an argument's.
fn memory(headline: &str, harness: &Harness<'_>) -> (String, String) {
    let (before, address) = headline.split_once(" memory address 0x").unwrap_or_default();
    let space = before.rsplit(' ').next().unwrap_or_default();
    let element = || {
        let address = i128::from(u64::from_str_radix(address, 16).ok()?);
        // A negative index borrows from the buffer's number, which counts from 1.
        let number = (address + (1 << (OFFSET_BITS - 1))) >> OFFSET_BITS;
        let memory = harness.plan.memories.get(usize::try_from(number - 1).ok()?)?;
        let size = memory.initial.element.size().max(1) as i128;
        let (name, index) = (&memory.name, (address - (number << OFFSET_BITS)).div_euclid(size));
        let count = text::counted(memory.initial.count() as u64, "element");
        Some(match memory.storage.kind {
            StorageKind::Buffer | StorageKind::Svm => {
                (format!("{name}[{index}]"), format!(", but `{name}` has {count}"))
            }
            StorageKind::Image { .. } => {
                (format!("pixel {index} of `{name}`"), format!(", which has {count}"))
            }
        })
    };
    let element = matches!(space, "global" | "constant").then(element).flatten();
    element.unwrap_or_else(|| (format!("{space} memory"), String::new()))
}

fn is_overflow(report: &Report) -> bool {
    report.headline.contains("suppressing further")
}

fn is_uninitialized(report: &Report) -> bool {
    report.headline.contains("ninitialized")
}

fn is_same_defect(a: &Report, b: &Report) -> bool {
    fn kind(report: &Report) -> impl Iterator<Item = &str> {
        report.headline.split(' ').filter(|word| !word.contains(|it: char| it.is_ascii_digit()))
    }
    fn places(report: &Report) -> impl DoubleEndedIterator<Item = &Option<FileRange>> {
        report.sites.iter().map(|it| &it.place)
    }
    (places(a).eq(places(b)) || places(a).eq(places(b).rev())) && kind(a).eq(kind(b))
}

/// The report's memory accesses, loads before stores. The diagnostic stands at the first, so a race is shown at its
/// read, which is what a barrier would go before.
fn sites(report: &Report) -> Vec<&Site> {
    let mut sites: Vec<&Site> = report.sites.iter().collect();
    sites.sort_by_key(|it| it.is_store);
    sites
}

fn work_item(report: &Report) -> Option<[u64; 3]> {
    report.sites.first()?.work_item
}

fn sort_key(report: &Report) -> impl Ord {
    let items: Vec<_> = sites(report).iter().map(|it| it.work_item).collect();
    (items, report.group)
}

/// The index of the first step with the report's kernel.
fn step_of(report: &Report, harness: &Harness<'_>) -> usize {
    harness.job.steps.iter().position(|it| it.kernel == report.kernel).unwrap_or(0)
}

fn place(site: Option<&Site>, report: &Report, harness: &Harness<'_>) -> FileRange {
    site.and_then(|it| it.place.clone())
        .unwrap_or_else(|| harness.kernels[step_of(report, harness)].place.clone())
}

fn name(site: Option<&Site>, dimensions: usize) -> String {
    let item = site.and_then(|it| it.work_item);
    item.map_or_else(|| "a work-group".to_owned(), |it| format!("work-item {}", id(it, dimensions)))
}

fn id(id: [u64; 3], dimensions: usize) -> String {
    match &id.map(|it| it.to_string())[..dimensions] {
        [only] => only.clone(),
        all => format!("({})", all.join(", ")),
    }
}
