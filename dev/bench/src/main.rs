//! The benchmark's command line.

use std::path::{self, PathBuf};

use bench::{debugging, definitions, hosts, launches, recording, sanitize, scale, typing, verdict};
use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Arguments {
    /// The sidecar to measure
    #[arg(long, value_name = "PATH")]
    server: PathBuf,
    /// The edits that are timed for each figure
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    edits: u16,
    /// Of the corpus's files, `definitions` takes every Nth
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..))]
    stride: u16,
    #[arg(value_enum, default_values = ["typing", "verdict", "scale", "workspace"])]
    parts: Vec<Part>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Edit to error, edit to completion, launch and memory, beside clangd
    Typing,
    /// Edit to the driver's verdict, beside a bare clBuildProgram
    Verdict,
    /// The time that `run` reports, beside a plain host program's
    Launches,
    /// What `record` adds to a program, and the memory of a run
    Recording,
    /// Sanitize beside Oclgrind, and how its time and memory grow
    Sanitize,
    /// Reaching a work-item of a large launch in the debugger, and stepping
    Debugging,
    /// Typing in a file of ten times the size, beside clangd
    Scale,
    /// Typing in a host file of 35 and of 3,275 `clSetKernelArg` calls, beside clangd
    Hosts,
    /// Searches across hashcat, 100 open kernels, and 10,000 edits
    Workspace,
    /// Whether go to definition agrees with clangd's; fails below 99%
    Definitions,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let server = path::absolute(&arguments.server)?;
    for part in arguments.parts {
        match part {
            Part::Typing => typing::run(&server, arguments.edits.into())?,
            Part::Verdict => verdict::run(&server)?,
            Part::Launches => launches::run(&server)?,
            Part::Recording => recording::run(&server)?,
            Part::Sanitize => sanitize::run(&server)?,
            Part::Debugging => debugging::run(&server)?,
            Part::Scale => scale::run(&server)?,
            Part::Hosts => hosts::run(&server, arguments.edits.into())?,
            Part::Workspace => scale::run_workspace(&server)?,
            Part::Definitions => definitions::run(&server, arguments.stride.into())?,
        }
        println!();
    }
    Ok(())
}
