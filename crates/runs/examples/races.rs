//! Seeds races into real kernels, and counts those that the lints find with no run.
//!
//! `cargo run --release -p runs --example races -- FOLDER... [--list]`
//!
//! Each barrier is deleted in turn, and each index of a store is made wrong in three ways. A seed counts if the simulator
//! shows a race in the kernel's drafted run, and showed none before. `--list` names the misses, and all lints of the
//! unchanged files.

use std::{
    env,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use base::{Check, Code, Rule, Trust};
use project::{Choice, Diagnostic, Files, Project, SourceFile, manifest::Manifest};
use protocol::runs::Mode;
use runs::{Entry, RunRequest};
use syntax::{TokenKind, lexer};
use workspace::{Snapshot, Unit, signature::kernels_in_focus};

const RACE_RULES: [Rule; 4] =
    [Rule::MissingBarrier, Rule::RacyUpdate, Rule::RacyWrite, Rule::LockStep];
/// In one file. More would let a few large files decide.
const MAX_STORES: usize = 8;

/// The kind of mistake, and the bytes that it replaces with a text.
type Seed = (&'static str, Range<usize>, String);

fn main() {
    let large_stack = thread::Builder::new().stack_size(syntax::limits::STACK_SIZE);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .expect("a runtime starts");
    large_stack
        .spawn(move || runtime.block_on(count()))
        .expect("a thread starts")
        .join()
        .expect("it does not panic");
}

async fn count() {
    let (flags, folders): (Vec<String>, Vec<String>) =
        env::args().skip(1).partition(|it| it == "--list");
    println!(
        "| Folder | Kernels | Lints | Barriers found | Indices found |\n|---|--:|--:|--:|--:|"
    );
    for folder in
        folders.into_iter().map(|it| PathBuf::from(it).canonicalize().expect("the folder exists"))
    {
        let snapshot = Snapshot::new(Files::new(disk::Disk), Project::default());
        let (mut kernel_count, mut lint_count, mut results) = (0, 0, Vec::new());
        for path in
            disk::walk_all(&folder, project::is_opencl_path).expect("the folder can be read")
        {
            let Ok(file) = snapshot.files.read(&path) else { continue };
            let unit = Unit::new(file.clone(), &Choice::default(), &snapshot);
            let (kernels, lints) = (kernels_in_focus(&unit), unit.flow_lints(&|| false));
            (kernel_count, lint_count) = (kernel_count + kernels.len(), lint_count + lints.len());
            lints
                .iter()
                .filter(|_| !flags.is_empty())
                .for_each(|it| eprintln!("{}: {}", it.span, it.message));
            let mut drafts = vec![None; kernels.len()];
            for (kind, range, text) in seeds(file.text())
                .into_iter()
                .filter(|_| !unit.diagnostics.iter().any(Diagnostic::is_error))
            {
                // A function is taken to serve the first kernel if none comes before it.
                let index =
                    kernels.iter().rposition(|it| it.1.range.start < range.start).unwrap_or(0);
                let Some((kernel, _)) = kernels.get(index) else { continue };
                if drafts[index].is_none() {
                    drafts[index] = Some(clean_draft(&snapshot, &path, kernel).await);
                }
                let Some((mut drafted, manifest, run)) = drafts[index].clone().flatten() else {
                    continue;
                };
                let broken = Arc::new(file.edited(range.clone(), &text));
                drafted.files.set_buffer(broken.clone());
                if shows_race(&drafted, Entry { manifest: &manifest, index: run }).await {
                    let is_found = race_lints(&broken, &snapshot)
                        > lints.iter().filter(|it| is_race(it)).count();
                    if !is_found && !flags.is_empty() {
                        eprintln!(
                            "{}:{}: missed: {text}",
                            path.display(),
                            file.position(range.start).line + 1
                        );
                    }
                    results.push((kind, is_found));
                }
            }
        }
        let [barriers, indices] = ["barrier", "index"].map(|kind| {
            let own = Vec::from_iter(results.iter().filter(|it| it.0 == kind));
            format!("{} of {}", own.iter().filter(|it| it.1).count(), own.len())
        });
        let name = folder.file_name().unwrap_or_default().display();
        println!("| {name} | {kernel_count} | {lint_count} | {barriers} | {indices} |");
    }
}

/// A snapshot with a run for the kernel, its manifest and its index, unless that run shows a race.
async fn clean_draft(
    snapshot: &Snapshot,
    path: &Path,
    kernel: &str,
) -> Option<(Snapshot, Arc<Manifest>, usize)> {
    let mut drafted = snapshot.clone();
    let (manifest, index) = runs::find_or_draft(&mut drafted, path, Some(kernel)).ok()?;
    let is_clean = !shows_race(&drafted, Entry { manifest: &manifest, index }).await;
    is_clean.then_some((drafted, manifest, index))
}

fn is_race(lint: &Diagnostic) -> bool {
    lint.rule().is_some_and(|it| RACE_RULES.contains(&it))
}

/// The snapshot has no run, whose sizes would help.
fn race_lints(file: &Arc<SourceFile>, snapshot: &Snapshot) -> usize {
    Unit::new(file.clone(), &Choice::default(), snapshot)
        .flow_lints(&|| false)
        .into_iter()
        .filter(is_race)
        .count()
}

async fn shows_race(snapshot: &Snapshot, entry: Entry<'_>) -> bool {
    let request = RunRequest {
        permit: Trust::Trusted.permit().expect("it is trusted"),
        snapshot: snapshot.clone(),
        mode: Mode::Sanitize,
        fresh: false,
        target: Err(String::new()),
        picked_id: 0,
        has_no_opencl: true,
        targets: Vec::new(),
        replay_options: Vec::new(),
        build_limits: driver::Limits { time: Duration::ZERO, memory: 0 },
    };
    request.sample(entry).await.iter().any(|it| it.code == Code::Simulator(Check::DataRace))
}

fn seeds(text: &str) -> Vec<Seed> {
    let tokens = Vec::from_iter(lexer::lex(text).filter(|it| it.kind != TokenKind::Comment));
    let word = |index: usize| tokens.get(index).map_or("", |it| &text[it.range()]);
    // The index of the bracket that closes the one at `open`.
    let closing = |open: usize| {
        let mut depth = 0;
        (open..tokens.len()).find(|it| {
            depth += i32::from(matches!(word(*it), "(" | "["))
                - i32::from(matches!(word(*it), ")" | "]"));
            depth == 0
        })
    };
    let (mut seeds, mut stores) = (Vec::new(), 0);
    for index in 0..tokens.len() {
        match (word(index), word(index + 1), closing(index + 1)) {
            ("barrier" | "work_group_barrier", "(", Some(close)) => {
                seeds.push((
                    "barrier",
                    tokens[index].range().start..tokens[close].range().end,
                    "(void)0".to_owned(),
                ));
            }
            (_, "[", Some(close))
                if stores < MAX_STORES
                    && matches!(word(close + 1), "=" | "+=")
                    && index > 0
                    && matches!(word(index - 1), ";" | "{" | "}" | ")") =>
            {
                let inside = tokens[index + 1].range().end..tokens[close].range().start;
                let old = &text[inside.clone()];
                stores += 1;
                seeds.extend(
                    [format!("({old}) + 1"), format!("({old}) / 2"), "0".to_owned()]
                        .map(|it| ("index", inside.clone(), it)),
                );
            }
            _ => {}
        }
    }
    seeds
}
