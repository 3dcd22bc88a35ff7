//! `compile`: one kernel, to a device's binary or a compiler's output.

use std::{
    io::{self, Write},
    path::{self, PathBuf},
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use offline::{Job, Report};
use project::Choice;
use protocol::{
    compile::{Emit, Recipe},
    settings::Settings,
};

use super::{Exit, common};
use crate::runtime;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The kernel
    file: PathBuf,
    /// What to make
    #[arg(long, value_name = "KIND", value_parser = emit_parser())]
    emit: Emit,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// driver, clang, ocloc, ioc64, ioc32, openclc, or one such program's name or path [default:
    /// driver for a binary, else clang]
    #[arg(long, value_name = "NAME")]
    compiler: Option<String>,
    /// The processor, such as sm_80 or gfx1030 for clang, or tgllp for ocloc
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// The size of a pointer: 32 or 64 [default: 64]
    #[arg(long, value_name = "N")]
    bits: Option<u8>,
    /// The language's version, such as CL1.2, CL3.0 or CLC++2021, in place of the project's
    #[arg(long, value_name = "STD")]
    cl_std: Option<String>,
    /// A configuration of opencl.json [default: the first that matches]
    #[arg(long, value_name = "NAME")]
    configuration: Option<String>,
    #[command(flatten)]
    build: common::BuildOptions,
    #[command(flatten)]
    device: common::DeviceId,
    /// The time that the compiler may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Print the compiler's own log too
    #[arg(long)]
    verbose: bool,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let Arguments { emit, compiler, target, bits, configuration, output, .. } = arguments;
    let snapshot = arguments.build.snapshot(&arguments.file)?;
    let options = Vec::from_iter(arguments.cl_std.map(|it| format!("-cl-std={it}")));
    let settings = Settings { build_timeout: arguments.timeout.into(), ..Settings::default() };
    let job = Job {
        permit: common::permit(),
        file: common::read(&snapshot.files, &arguments.file)?,
        choice: Choice { configuration, options, is_replay: false },
        recipe: Recipe { compiler, emit, target, bits },
        destination: (output.as_os_str() != "-").then(|| path::absolute(&output)).transpose()?,
        limits: runtime::limits(&settings),
    };
    let device = async || {
        let catalog =
            driver::Session::of_this_program().list(runtime::limits(&Settings::default())).await;
        arguments.device.target(&catalog).cloned()
    };

    let mut report = Report::default();
    let result = runtime::start(1)?.block_on(job.run(&snapshot, device, &mut report));
    if arguments.verbose && !report.log.trim().is_empty() {
        eprintln!("{}", report.log.trim_end());
    }
    eprint!("{}", report.messages());
    let Some(bytes) = result? else { return Ok(Exit::Failed) };
    if job.destination.is_none() {
        io::stdout().write_all(&bytes)?;
        io::stdout().flush()?;
    }
    Ok(Exit::Success)
}

fn emit_parser() -> impl TypedValueParser<Value = Emit> {
    PossibleValuesParser::new(Emit::ALL.map(Emit::name))
        .map(|name| Emit::ALL.into_iter().find(|it| it.name() == name).unwrap_or_default())
}
