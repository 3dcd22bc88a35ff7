//! Measures the search on the times of a tune that tried every variant.
//!
//! `cargo run --release -p tuning --example replay -- REPORT.json [PERCENT]`, with the output of `run --tune --json`.

use protocol::runs::{Report, Variant};
use tuning::{Level, Search, Space};

const SEEDS: u64 = 20;

fn main() {
    let mut arguments = std::env::args().skip(1);
    let text = std::fs::read_to_string(arguments.next().expect("a report is named"))
        .expect("it can be read");
    let percent: usize =
        arguments.next().map_or(15, |it| it.parse().expect("the share is a whole number"));
    let report: Report = serde_json::from_str(&text).expect("it is a report");
    let variants = Vec::from_iter(report.variants.iter().filter(|it| !it.setup.defines.is_empty()));

    let mut values: Vec<Vec<i64>> = vec![Vec::new(); variants[0].setup.defines.len()];
    let numbers = |it: &Variant| {
        Vec::from_iter(
            it.setup
                .defines
                .iter()
                .map(|it| it.value.parse::<i64>().expect("each value is a number")),
        )
    };
    for variant in &variants {
        values.iter_mut().zip(numbers(variant)).for_each(|(all, it)| all.push(it));
    }
    for all in &mut values {
        all.sort_unstable();
        all.dedup();
    }
    let point = |it: &&Variant| {
        Vec::from_iter(
            values
                .iter()
                .zip(numbers(it))
                .map(|(all, it)| all.partition_point(|other| *other < it) as Level),
        )
    };
    let space = Space::of_points(
        &Vec::from_iter(values.iter().map(Vec::len)),
        &Vec::from_iter(variants.iter().map(point)),
    );
    let time = |index: usize| variants[index].timing.as_ref().map(|it| it.median_ms);
    let best_of =
        |points: &[usize]| points.iter().filter_map(|it| time(*it)).fold(f64::INFINITY, f64::min);
    let (best, budget) =
        (best_of(&Vec::from_iter(0..space.count())), space.count() * percent / 100);
    println!("{budget} of {} variants. The best of all takes {best:.4} ms.", space.count());

    for (name, learns) in [("The search", true), ("Chance", false)] {
        let excess = |seed| {
            let (mut search, mut tried) = (Search::new(&space, seed), Vec::new());
            while tried.len() < budget {
                let batch =
                    search.choose(Search::batch_size(Some(budget)).min(budget - tried.len()));
                batch.iter().filter(|_| learns).for_each(|it| search.observe(*it, time(*it)));
                tried.extend(batch);
            }
            100.0 * (best_of(&tried) / best - 1.0)
        };
        let mut all = Vec::from_iter((0..SEEDS).map(excess));
        all.sort_by(f64::total_cmp);
        let median = all[all.len() / 2 - 1].midpoint(all[all.len() / 2]);
        println!(
            "{name}: {median:.1}% slower in the median of {SEEDS} seeds, and {:.1}% at worst.",
            all[all.len() - 1]
        );
    }
}
