//! Seeds one mistake at a time into kernels that clang accepts, and compares the verdicts.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use fastrand::Rng;
use sema::Analyzer;

use crate::Kernel;
use crate::clang::{Clang, Crashed, ErrorLine};
use crate::front_end::{self, DiskLoader};
use crate::mistakes::{self, Kind};

#[derive(Debug, Default)]
pub struct Seeded {
    /// For each kind, how many mistakes were marked on the line of clang's first error, and how many clang rejected.
    pub by_kind: BTreeMap<Kind, (usize, usize)>,
    /// Changes that clang still accepts.
    pub harmless: usize,
    /// A few lines for each rejected change that we did not mark on clang's line.
    pub missed: Vec<String>,
    /// A few lines for each harmless change that we marked.
    pub false_errors: Vec<String>,
}

impl Seeded {
    pub fn rejected(&self) -> usize {
        self.by_kind.values().map(|&(_, rejected)| rejected).sum()
    }

    pub fn percent_marked(&self) -> f64 {
        100.0 * (self.rejected() - self.missed.len()) as f64 / self.rejected() as f64
    }
}

struct Trial {
    kind: Kind,
    theirs: Option<ErrorLine>,
    ours: Vec<ErrorLine>,
    description: String,
}

/// Makes `count` mistakes, going round the kernels. Each depends only on `seed` and its number.
pub fn compare(
    clang: &Clang,
    kernels: &[&Kernel],
    count: usize,
    seed: u64,
    jobs: usize,
) -> Result<Seeded> {
    let mut accepted = Vec::new();
    for &kernel in kernels {
        let text = front_end::read(&kernel.path)?;
        if clang.errors(kernel, &text)?.is_empty() {
            accepted.push((kernel, text));
        }
    }
    ensure!(!accepted.is_empty(), "clang accepts none of the kernels");
    let (loader, numbers) = (DiskLoader::default(), (0..count).collect::<Vec<_>>());
    let trials = crate::in_parallel(&numbers, jobs, |&number| {
        let (kernel, text) = &accepted[number % accepted.len()];
        try_one(clang, &loader, kernel, text, Rng::with_seed(seed << 32 | number as u64))
    })?;
    let mut result = Seeded::default();
    for Trial { kind, theirs, ours, description } in trials.into_iter().flatten() {
        let our_first = ours.first().map_or("nothing".to_owned(), ErrorLine::to_string);
        let Some(theirs) = theirs else {
            result.harmless += 1;
            result
                .false_errors
                .extend(ours.first().map(|_| format!("{description}\n  we say {our_first}")));
            continue;
        };
        let (marked, rejected) = result.by_kind.entry(kind).or_default();
        *rejected += 1;
        if ours.iter().any(|ours| ours.is_on_line_of(&theirs)) {
            *marked += 1;
        } else {
            result
                .missed
                .push(format!("{description}\n  clang says {theirs}\n  we say {our_first}"));
        }
    }
    Ok(result)
}

fn try_one(
    clang: &Clang,
    loader: &DiskLoader,
    kernel: &Kernel,
    text: &str,
    mut rng: Rng,
) -> Result<Option<Trial>> {
    let Some(mistake) = mistakes::make(text, &mut rng) else { return Ok(None) };
    let (changed, options) = (mistake.apply(text), kernel.options_like(clang)?);
    let ours = front_end::errors(
        &Analyzer::default().analyze(&loader.request(kernel, &*changed, &options)),
    );
    let line = text[..mistake.range.start].matches('\n').count();
    let shown = changed.lines().nth(line).unwrap_or_default().trim();
    let description = format!("{}:{} {:?}: {shown}", kernel.path.display(), line + 1, mistake.kind);
    let theirs = match clang.errors(kernel, &changed) {
        Err(error) if error.is::<Crashed>() => return Ok(None),
        errors => errors?.into_iter().next(),
    };
    Ok(Some(Trial { kind: mistake.kind, theirs, ours, description }))
}
