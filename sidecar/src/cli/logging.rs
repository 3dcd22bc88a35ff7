//! The server's own log: standard error, or a file.

use std::{fs::File, io, path::PathBuf, sync::Arc};

use tracing::level_filters::LevelFilter;

#[derive(clap::Args)]
#[group(id = "logging")]
pub(super) struct Arguments {
    /// Write the log to a file
    #[arg(short, long)]
    enable_file_logging: bool,
    /// The file for the log
    #[arg(short = 'f', long, value_name = "PATH", default_value = "opencl-language-server.log")]
    log_file: PathBuf,
    /// 0 trace, 1 debug, 2 info, 3 warning, 4 error, 5 nothing [default: 0 in a file, else 4]
    #[arg(short, long, value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=5))]
    log_level: Option<u8>,
}

pub(super) fn start(arguments: &Arguments) {
    let level =
        match arguments.log_level.unwrap_or(if arguments.enable_file_logging { 0 } else { 4 }) {
            0 => LevelFilter::TRACE,
            1 => LevelFilter::DEBUG,
            2 => LevelFilter::INFO,
            3 => LevelFilter::WARN,
            4 => LevelFilter::ERROR,
            _ => LevelFilter::OFF,
        };
    let builder = tracing_subscriber::fmt().with_max_level(level);
    // The library would report a closed standard error on standard error, and panic.
    let builder = builder.log_internal_errors(false);
    if arguments.enable_file_logging {
        let path = &arguments.log_file;
        match File::options().create(true).append(true).open(path) {
            Ok(file) => return builder.with_writer(Arc::new(file)).init(),
            Err(error) => {
                eprintln!("Cannot write {}: {error}. The log follows here.", path.display())
            }
        }
    }
    builder.with_writer(io::stderr).init();
}
