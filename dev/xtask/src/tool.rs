//! Finding and running the programs that the tasks need.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is in dev/")
}

/// A file of the project.
pub(crate) fn read_json(path: &str) -> Result<serde_json::Value> {
    let text = std::fs::read_to_string(root().join(path))
        .with_context(|| format!("could not read {path}"))?;
    serde_json::from_str(&text).with_context(|| format!("{path} is not JSON"))
}

/// The folder that cargo builds in.
pub(crate) fn target_folder() -> Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.ancestors().nth(2).context("xtask is not in a cargo target folder")?.to_owned())
}

/// Where [`cargo_for`] builds. It may be another compiler, whose files must not replace the host's.
pub(crate) fn cross_folder() -> Result<PathBuf> {
    Ok(target_folder()?.join("cross"))
}

/// `cargo SUBCOMMAND --target TARGET`, from the toolchain on PATH if it has the target, else from
/// the one in `FALLBACK_RUST_BIN`.
pub(crate) fn cargo_for(subcommand: &str, target: &str) -> Result<Command> {
    let fallback = env::var_os("FALLBACK_RUST_BIN").map(PathBuf::from);
    let mut command = match fallback {
        _ if has_target(Path::new("rustc"), target) => Command::new("cargo"),
        Some(bin) if has_target(&bin.join("rustc"), target) => {
            let mut command = Command::new(bin.join("cargo"));
            let path = env::var_os("PATH").unwrap_or_default();
            let path = env::join_paths([bin].into_iter().chain(env::split_paths(&path)))?;
            // `cargo run` pointed these at the toolchain that built xtask.
            command.env("PATH", path).env_remove("CARGO").env_remove("LD_LIBRARY_PATH");
            command
        }
        _ => bail!("Rust has no standard library for {target}. Run `rustup target add {target}`."),
    };
    command.current_dir(root()).args([subcommand, "--target", target]);
    command.arg("--target-dir").arg(cross_folder()?);
    Ok(command)
}

fn has_target(rustc: &Path, target: &str) -> bool {
    // cargo-zigbuild's targets end in a version of glibc.
    let target = target.split('.').next().unwrap_or(target);
    output(Command::new(rustc).args(["--print", "target-libdir", "--target", target]))
        .is_ok_and(|folder| Path::new(folder.trim()).exists())
}

/// A file under node_modules/.
pub(crate) fn npm_file(path: &str) -> Result<PathBuf> {
    let file = root().join("node_modules").join(path);
    ensure!(file.exists(), "{} is missing. Run `npm ci`.", file.display());
    Ok(file)
}

pub(crate) fn node_script(path: &str) -> Result<Command> {
    let mut command = Command::new("node");
    command.arg(npm_file(path)?).current_dir(root());
    Ok(command)
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("could not start {}", name(command)))?;
    ensure!(status.success(), "{} failed ({status})", name(command));
    Ok(())
}

/// What the program prints, which is shown only if it fails.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("could not start {}", name(command)))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} failed:\n{stdout}{stderr}", name(command));
    Ok(stdout)
}

fn name(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    format!("`{}`", words.map(|it| it.to_string_lossy()).collect::<Vec<_>>().join(" "))
}
