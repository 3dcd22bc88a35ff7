//! The command line. Each subcommand has a file with its arguments and its work.

mod check;
mod clinfo;
mod common;
mod compile;
mod diagnostics;
mod logging;
mod query;
mod record;
mod run;

use std::{io, process::ExitCode};

use clap::{ArgAction, Parser, Subcommand};
use ide::navigation;

use crate::{dap, exit::Exit, lsp};

/// A language server and command line for OpenCL C. With no command, it serves LSP.
#[derive(Parser)]
#[command(name = "opencl-language-server", version, disable_version_flag = true)]
struct Arguments {
    /// Serve on standard input and output (the default)
    #[arg(long, conflicts_with = "pipe")]
    stdio: bool,
    /// Serve on the named pipe or socket at which the editor listens
    #[arg(long, value_name = "NAME")]
    pipe: Option<String>,
    /// Some clients pass this. The server ends with its connection instead.
    #[arg(long = "clientProcessId", hide = true)]
    _client_process_id: Option<u32>,
    #[command(flatten)]
    logging: logging::Arguments,
    /// Print the version
    #[arg(short, long, action = ArgAction::Version)]
    version: (),
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Check kernels with the front end, the lints and the driver
    Check(check::Arguments),
    /// Print the platforms and devices as JSON
    Clinfo(clinfo::Arguments),
    /// Compile one kernel to a binary, SPIR-V, SPIR, LLVM IR or assembly
    Compile(compile::Arguments),
    /// Build one kernel and print the driver's log
    Diagnostics(diagnostics::Arguments),
    /// Print what may be typed at a place
    Completion(query::Arguments),
    /// Print where the name at a place is defined
    Definition(query::Arguments),
    /// Print where the name at a place is first declared
    Declaration(query::Arguments),
    /// Print where the type of the name at a place is defined
    Typedef(query::Arguments),
    /// Run, time and check a kernel, as an entry of opencl.json says
    Run(run::Arguments),
    /// Serve the Debug Adapter Protocol on standard input and output
    Debug,
    /// Run a program, and record its builds and launches as configurations and runs
    Record(record::Arguments),
    /// Print where a recorded program's time went
    Recording(record::ShowArguments),
    /// Print the versions of the server and of its protocol as JSON
    Handshake,
    #[command(name = driver::worker::SUBCOMMAND, hide = true)]
    Worker,
}

pub(crate) fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(exit) => exit.into(),
        Err(error) => {
            // A reader such as `head` that has seen enough needs no message.
            let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
            if kind != Some(io::ErrorKind::BrokenPipe) {
                eprintln!("error: {error:#}");
            }
            ExitCode::from(2)
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    logging::start(&arguments.logging);
    match arguments.command {
        None => lsp::serve(arguments.pipe.as_deref()),
        Some(Command::Check(arguments)) => check::run(&arguments),
        Some(Command::Clinfo(arguments)) => clinfo::run(&arguments),
        Some(Command::Compile(arguments)) => compile::run(arguments),
        Some(Command::Diagnostics(arguments)) => diagnostics::run(&arguments),
        Some(Command::Completion(arguments)) => query::completion(&arguments),
        Some(Command::Definition(arguments)) => query::navigate(&arguments, navigation::definition),
        Some(Command::Declaration(arguments)) => {
            query::navigate(&arguments, navigation::declaration)
        }
        Some(Command::Typedef(arguments)) => {
            query::navigate(&arguments, navigation::type_definition)
        }
        Some(Command::Run(arguments)) => run::run(&arguments),
        Some(Command::Debug) => dap::serve(),
        Some(Command::Record(arguments)) => record::record(arguments),
        Some(Command::Recording(arguments)) => record::show(&arguments),
        Some(Command::Handshake) => handshake(),
        Some(Command::Worker) => Err(driver::worker::serve().into()),
    }
}

fn handshake() -> anyhow::Result<Exit> {
    let version = env!("CARGO_PKG_VERSION").to_owned();
    common::print_json(&protocol::Handshake { version, protocol: protocol::VERSION }, false)?;
    Ok(Exit::Success)
}
