//! The sidecar: a language server for OpenCL C, its command line, and its own worker processes.

mod build;
mod cli;
mod compile;
mod diagnostics;
mod lsp;
mod preprocessed;
mod run;
mod runtime;
mod unit;

fn main() -> std::process::ExitCode {
    cli::main()
}
