//! The sidecar: a language server for OpenCL C, its command line, and its own worker processes.

mod cli;
mod exit;
mod lsp;
mod runtime;

fn main() -> std::process::ExitCode {
    cli::main()
}
