//! Whether a verified program runs on this machine and speaks our protocol.

use protocol::Handshake;

use super::failure::{Failure, Fault};
use super::machine::{File, IoResult, Machine, Output};
use super::{Origin, executable};

pub(super) async fn check(
    machine: &impl Machine,
    path: &str,
    file: &File,
    origin: Origin,
) -> Result<(), Failure> {
    let failure = |fault| Failure::WillNotRun { path: path.to_owned(), origin, fault };
    // Before running it, as Linux hands a file that it cannot execute to the shell.
    if let Some(built_for) = executable::foreign_platform(&file.start, machine.platform()) {
        return Err(failure(Fault::WrongArchitecture {
            built_for,
            platform: machine.platform().to_owned(),
        }));
    }
    let mut result = check_handshake(machine.run(path, "handshake").await);
    // Unpacking an extension can lose a file's mode. The user's own files change only when they ask.
    if result == Err(Fault::NoPermission)
        && origin == Origin::Release
        && machine.make_executable(path).await.is_ok()
    {
        result = check_handshake(machine.run(path, "handshake").await);
    }
    result.map_err(failure)
}

fn check_handshake(run: IoResult<Output>) -> Result<(), Fault> {
    let Output { stdout, stderr } = run.map_err(|error| match error.code.as_str() {
        "EACCES" | "EPERM" => Fault::NoPermission,
        // The file is there, so what is missing is the loader that it names, as on Alpine and NixOS.
        "ENOENT" => Fault::System("the loader or interpreter that it names is missing".to_owned()),
        _ => Fault::System(error.message),
    })?;
    // A wrapper script may print lines of its own.
    match stdout.lines().find_map(|line| serde_json::from_str::<Handshake>(line).ok()) {
        Some(handshake) if handshake.protocol == protocol::VERSION => Ok(()),
        Some(handshake) => Err(Fault::Incompatible(handshake)),
        None => Err(loader_error(&stderr).map_or(Fault::NotOurServer, Fault::System)),
    }
}

fn loader_error(stderr: &str) -> Option<String> {
    let starts = [
        "version `GLIBC_",
        "error while loading shared libraries",
        "Library not loaded",
        "Symbol not found",
    ];
    let start = starts.iter().find_map(|start| stderr.find(start))?;
    Some(stderr[start..].lines().next()?.split(" (required by").next()?.to_owned())
}
