//! The corpus command. docs/reference/accuracy.md has its figures.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use corpus::clang::Clang;
use corpus::{Kernel, Set, agreement, front_end, lowering, piglit, seeded};

/// Compares the front end with clang 19 on real kernels, and tries the simulator on them
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use
    #[arg(long, global = true, default_value_t = 2)]
    jobs: usize,
}

#[derive(Subcommand)]
enum Command {
    /// Check that kernels which clang accepts have no error and the same preprocessed tokens
    Agree(Selection),
    /// Seed typing mistakes, and check that at least 95% are marked on the line of clang's first error
    Mistakes {
        #[command(flatten)]
        selection: Selection,
        /// Mistakes for each set
        #[arg(long, default_value_t = 500)]
        count: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Check that every kernel which has no error lowers to valid IR, and list what cannot be simulated
    Lower(Selection),
    /// Run piglit's program tests in the simulator, and check that at least 99% give their values
    Piglit,
    /// Print the random kernel of a seed
    Random { seed: u64 },
    /// List the lines of any files on which only one of the two has an error
    Lines {
        files: Vec<PathBuf>,
        /// Build options, after `--`
        #[arg(last = true)]
        options: Vec<String>,
    },
}

#[derive(Args)]
struct Selection {
    /// All three when none is given
    sets: Vec<Set>,
    /// Take at most this many kernels of each set, evenly spread
    #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
    sample: usize,
    /// Use the files that follow in place of the sets
    #[arg(long, num_args = 1..)]
    files: Vec<PathBuf>,
    /// More build options, after `--`
    #[arg(last = true)]
    options: Vec<String>,
}

impl Selection {
    fn groups(&self) -> Result<Vec<(&'static str, Vec<Kernel>)>> {
        if !self.files.is_empty() {
            return Ok(vec![("files", own_kernels(&self.files, &self.options)?)]);
        }
        let extend = |kernel: &Kernel| Kernel {
            path: kernel.path.clone(),
            options: [&kernel.options[..], &self.options].concat(),
        };
        let sets = if self.sets.is_empty() { &Set::ALL[..] } else { &self.sets };
        sets.iter()
            .map(|&set| {
                Ok((
                    set.name(),
                    corpus::fetch(set)?.sample(self.sample).into_iter().map(extend).collect(),
                ))
            })
            .collect()
    }
}

fn own_kernels(files: &[PathBuf], options: &[String]) -> Result<Vec<Kernel>> {
    files
        .iter()
        .map(|file| Ok(Kernel { path: std::path::absolute(file)?, options: options.to_vec() }))
        .collect()
}

fn main() -> Result<ExitCode> {
    let Arguments { command, jobs } = Arguments::parse();
    let (clang, mut passes) = (Clang::find()?, true);
    match command {
        Command::Agree(selection) => {
            for (name, kernels) in selection.groups()? {
                let result = agreement::compare(&clang, &kernels.iter().collect::<Vec<_>>(), jobs)?;
                print_all("false error", &result.false_errors);
                print_all("other tokens", &result.token_differences);
                print_all("only clang rejects", &result.missed);
                let (errors, differences) =
                    (result.false_errors.len(), result.token_differences.len());
                println!(
                    "{name}: clang accepts {} of {} kernels, with {} tokens; {errors} have an error, {differences} other tokens",
                    result.accepted, result.kernels, result.tokens
                );
                passes &= errors + differences == 0;
            }
        }
        Command::Mistakes { selection, count, seed } => {
            for (name, kernels) in selection.groups()? {
                let result = seeded::compare(
                    &clang,
                    &kernels.iter().collect::<Vec<_>>(),
                    count,
                    seed,
                    jobs,
                )?;
                print_all("missed", &result.missed);
                print_all("false error", &result.false_errors);
                result.by_kind.iter().for_each(|(kind, (marked, rejected))| {
                    println!("  {kind:?}: {marked} of {rejected}")
                });
                println!(
                    "{name}: {:.1}% of {} rejected changes are marked on clang's line; {} of {} harmless ones have an error",
                    result.percent_marked(),
                    result.rejected(),
                    result.false_errors.len(),
                    result.harmless
                );
                passes &= result.percent_marked() >= 95.0 && result.false_errors.is_empty();
            }
        }
        Command::Lower(selection) => {
            for (name, kernels) in selection.groups()? {
                let result = lowering::check(&clang, &kernels.iter().collect::<Vec<_>>(), jobs)?;
                print_all("invalid", &result.invalid);
                print_all("cannot simulate", &result.refused);
                let (invalid, refused) = (result.invalid.len(), result.refused.len());
                println!(
                    "{name}: {} kernels in {} files; {invalid} files are invalid, {refused} cannot be simulated",
                    result.kernels, result.files
                );
                passes &= invalid == 0;
            }
        }
        Command::Piglit => {
            let result = piglit::run(jobs)?;
            print_all("failed", &result.failures);
            print_all("not the stated NaN", &result.stated_nans);
            print_all("finding", &result.findings);
            println!(
                "{} of {} tests give their values",
                result.tests - result.failures.len(),
                result.tests
            );
            passes &= result.failures.len() * 100 <= result.tests;
        }
        Command::Random { seed } => print!("{}", corpus::random::kernel(seed)),
        Command::Lines { files, options } => {
            for kernel in own_kernels(&files, &options)? {
                let differences = front_end::differing_lines(&clang, &kernel)?;
                print_all(&kernel.path.to_string_lossy(), &differences);
                passes &= differences.is_empty();
            }
        }
    }
    Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print_all(label: &str, lines: &[String]) {
    lines.iter().for_each(|line| println!("{label}: {line}"));
}
