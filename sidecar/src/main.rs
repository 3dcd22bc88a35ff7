//! The sidecar: a language server and a debug adapter for OpenCL C, its command line, and its own worker processes.

mod cli;
mod dap;
mod exit;
mod host_code;
mod lsp;
mod panic_boundary;
mod runtime;

fn main() -> std::process::ExitCode {
    cli::main()
}
