//! Counts each rule's findings in real kernels, for docs/reference/accuracy.md.
//!
//! `cargo run --release -p lints --example count [-- RULE]` also lists the findings of a rule.
//! With `-- barriers` it counts the broken barriers that they find.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use base::DeviceInfo;
use corpus::Set;
use corpus::front_end::{self, DiskLoader};
use lints::{Linter, Rule, Settings};
use sema::{Analyzer, Define, FileId};

fn main() -> Result<()> {
    // Those of a common GPU.
    let device = DeviceInfo {
        name: "the device".to_owned(),
        local_memory_bytes: 48 << 10,
        max_constant_buffer_bytes: 64 << 10,
        max_work_group_size: 1024,
        max_work_item_sizes: [1024, 1024, 64],
        ..DeviceInfo::default()
    };
    let settings = Settings { device: Some(&device), ..Settings::default() };
    let words: Vec<String> = std::env::args().skip(1).collect();
    if words == ["barriers"] {
        return break_barriers(&settings);
    }
    let rule = |it: &String| Rule::from_name(it).with_context(|| format!("there is no rule {it}"));
    count(&settings, &words.iter().map(rule).collect::<Result<Vec<_>>>()?)
}

fn count(settings: &Settings<'_>, listed: &[Rule]) -> Result<()> {
    let mut counts: BTreeMap<Rule, [usize; 3]> = Rule::ALL.map(|it| (it, [0; 3])).into();
    let mut files = [0; 3];
    for (column, set) in Set::ALL.into_iter().enumerate() {
        let (corpus, loader) = (corpus::fetch(set)?, DiskLoader::default());
        let mut seen = BTreeSet::new();
        // Headers are linted through the first kernel that includes them, as the editor does.
        let (kernels, headers): (Vec<_>, Vec<_>) = corpus.kernels.iter().partition(|it| {
            front_end::read(&it.path)
                .is_ok_and(|it| it.contains("kernel") || it.contains("KERNEL_FQ"))
        });
        for kernel in kernels.into_iter().chain(headers) {
            if seen.contains(&kernel.path) {
                continue;
            }
            let (text, mut options) = (front_end::read(&kernel.path)?, kernel.front_end_options());
            // hashcat sets these for each kind of hash. The first four words exist in all of them.
            for word in (0..4).filter(|_| set == Set::Hashcat) {
                let name = format!("DGST_R{word}");
                options.defines.extend([
                    Define::Unset(name.clone()),
                    Define::Set { name, value: word.to_string() },
                ]);
            }
            let analysis = Analyzer::default().analyze(&loader.request(kernel, text, &options));
            let source = analysis.source();
            let headers =
                source.headers().map(|it| it.0).filter(|_| analysis.diagnostics().is_empty());
            for id in headers
                .chain([FileId::MAIN])
                .filter(|it| seen.insert(source.file(*it).path.to_path_buf()))
            {
                files[column] += 1;
                let file = source.file(id);
                let flow = lints::flow_lints(&analysis, id, settings, &[], &|| false);
                for lint in [Linter::default().lint(&analysis, id, settings), flow].concat() {
                    counts.entry(lint.rule().unwrap()).or_default()[column] += 1;
                    if listed.contains(&lint.rule().unwrap()) {
                        let line = 1 + file.text[..lint.span.start as usize].matches('\n').count();
                        println!(
                            "{}:{line}: {}: {}",
                            file.path.display(),
                            lint.rule().unwrap().name(),
                            lint.message
                        );
                    }
                }
            }
        }
    }
    println!("| Rule | darktable | piglit | hashcat |\n|---|--:|--:|--:|");
    let rows = [("Files", files)]
        .into_iter()
        .chain(counts.into_iter().map(|(rule, row)| (rule.name(), row)));
    rows.for_each(|(name, [a, b, c])| println!("| {name} | {a} | {b} | {c} |"));
    Ok(())
}

/// Breaks each of darktable's barriers in turn, in two ways.
fn break_barriers(settings: &Settings<'_>) -> Result<()> {
    let (corpus, loader) = (corpus::fetch(Set::Darktable)?, DiskLoader::default());
    let damages =
        [("; // ", Rule::MissingBarrier), ("if (get_local_id(0) == 0) ", Rule::DivergentBarrier)];
    for (insertion, rule) in damages {
        let (mut marked, mut all) = (0, 0);
        for kernel in &corpus.kernels {
            let (text, options) = (front_end::read(&kernel.path)?, kernel.front_end_options());
            let words = syntax::lexer::lex(&text).map(|it| it.range());
            for barrier in words.filter(|it| &text[it.clone()] == "barrier") {
                let broken = [&text[..barrier.start], insertion, &text[barrier.start..]].concat();
                let analysis = sema::analyze(&loader.request(kernel, broken, &options));
                let lints = lints::flow_lints(&analysis, FileId::MAIN, settings, &[], &|| false);
                marked += usize::from(lints.iter().any(|it| it.rule().unwrap() == rule));
                all += 1;
            }
        }
        println!("{}: {marked} of {all}", rule.name());
    }
    Ok(())
}
