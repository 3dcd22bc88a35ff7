//! The counts, added up for each line of the source.

use std::path::PathBuf;

use project::FileRange;
use protocol::runs::Line;
use rustc_hash::FxHashMap;
use simulator::{ACCESS_CYCLES, MemoryKind, Site};

use super::counting::Counted;

/// Longer lines are cut.
const MAX_TEXT_CHARS: usize = 200;

#[derive(Default)]
struct Sums {
    /// For each step, those of the line's most frequent operation.
    executions: FxHashMap<usize, f64>,
    active: f64,
    slots: f64,
    flops: f64,
    cycles: f64,
    /// Those that were made, and the fewest that would do.
    transactions: [f64; 2],
    passes: [f64; 2],
}

#[derive(Default)]
struct Table(FxHashMap<(PathBuf, u32), (FileRange, Sums)>);

/// The costliest first.
pub(super) fn of(steps: &[Counted<'_>]) -> Vec<Line> {
    let mut table = Table::default();
    for (index, step) in steps.iter().enumerate() {
        let scaled = |count: u64| count as f64 * step.scale();
        for (site, counts) in step.counts.sites.iter().enumerate().filter(|it| it.1.cycles > 0) {
            let sums = table.at(&step.place(site as Site));
            let executions = sums.executions.entry(index).or_default();
            *executions = executions.max(scaled(counts.active));
            sums.active += scaled(counts.active);
            sums.slots += scaled(counts.slots);
            sums.flops += scaled(counts.flops);
            sums.cycles += scaled(counts.cycles);
        }
        for (key, counts) in &step.counts.accesses {
            let sums = table.at(&step.place(key.site));
            let [made, fewest] = if key.kind == MemoryKind::Global {
                &mut sums.transactions
            } else {
                &mut sums.passes
            };
            *made += scaled(counts.transactions);
            *fewest += scaled(counts.fewest);
        }
    }
    let all: f64 = table.0.values().map(|it| it.1.cost()).sum();
    let mut lines = Vec::from_iter(table.0.into_values().map(|(place, sums)| Line {
        location: workspace::location(&place),
        text: place.text().trim_end().chars().take(MAX_TEXT_CHARS).collect(),
        cost: sums.cost() / all,
        executions: sums.executions.values().sum::<f64>().round() as u64,
        flops: sums.flops.round() as u64,
        transactions: sums.transactions[0].round() as u64,
        fewest_transactions: sums.transactions[1].round() as u64,
        bank_conflicts: (sums.passes[1] > 0.0).then(|| sums.passes[0] / sums.passes[1]),
        active: if sums.slots > 0.0 { sums.active / sums.slots } else { 1.0 },
    }));
    lines.sort_by(|a, b| {
        b.cost.total_cmp(&a.cost).then_with(|| {
            (&a.location.file, a.location.line).cmp(&(&b.location.file, b.location.line))
        })
    });
    lines
}

impl Table {
    fn at(&mut self, place: &FileRange) -> &mut Sums {
        let line = place.start().line;
        let entry = self.0.entry((place.file.identity().to_owned(), line));
        &mut entry.or_insert_with(|| (FileRange::line(&place.file, line), Sums::default())).1
    }
}

impl Sums {
    fn cost(&self) -> f64 {
        self.cycles + ACCESS_CYCLES as f64 * (self.transactions[0] + self.passes[0])
    }
}
