//! Each reason for having no server: its message, and the next steps that its buttons offer.

use protocol::Handshake;

use super::Origin;
use super::machine::{IoError, Machine};
use crate::settings::{DOWNLOAD_MIRROR, SERVER_PATH};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Failure {
    /// A file of the extension is not as it was packaged.
    Damaged {
        path: String,
    },
    Unsupported {
        platform: String,
    },
    NoAddress,
    BadMirror {
        mirror: String,
    },
    NoNetwork {
        url: String,
        reason: String,
    },
    NotFound {
        url: String,
    },
    Refused {
        url: String,
        status: u16,
    },
    Cut {
        url: String,
    },
    Cancelled,
    WrongHash {
        url: String,
    },
    DiskFull {
        folder: String,
    },
    CannotWrite {
        folder: String,
        reason: String,
    },
    Unreadable {
        path: String,
        reason: String,
        origin: Origin,
    },
    Unconfirmed {
        path: String,
        sha256: String,
        has_changed: bool,
    },
    WillNotRun {
        path: String,
        origin: Origin,
        fault: Fault,
    },
    /// It passed the checks, but then did not serve, or kept crashing.
    Stopped {
        reason: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Fault {
    WrongArchitecture {
        built_for: String,
        platform: String,
    },
    NoPermission,
    /// The system could not load it, for this reason.
    System(String),
    NotOurServer,
    Incompatible(Handshake),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Step {
    TryAgain,
    Register,
    Unregister,
    Confirm { path: String, sha256: String },
    MakeExecutable { path: String },
    SetMirror,
    SetProxy,
    ShowExtension,
    ShowLog,
}

impl Failure {
    pub(super) fn from_disk(machine: &impl Machine, error: IoError) -> Failure {
        let folder = machine.folders().storage.clone();
        match error.code.as_str() {
            "ENOSPC" | "EDQUOT" => Failure::DiskFull { folder },
            _ => Failure::CannotWrite { folder, reason: error.message },
        }
    }

    pub(crate) fn message(&self) -> String {
        const SERVER: &str = "OpenCL language server";
        match self {
            Failure::Damaged { path } => format!(
                "The {SERVER} was not run: {path} is missing, or has changed since it was packaged. Reinstall the extension."
            ),
            Failure::Unsupported { platform } => format!(
                "This release has no {SERVER} for {platform}. Build one with cargo, and register it."
            ),
            Failure::NoAddress => format!(
                "This extension came without the {SERVER}, and without an address to download it from. \
                 Register a local server, or set a mirror."
            ),
            Failure::BadMirror { mirror } => format!(
                "{DOWNLOAD_MIRROR} is \"{mirror}\". It must be a URL that starts with https:// or http://."
            ),
            Failure::NoNetwork { url, reason } => format!(
                "Could not reach {url} to download the {SERVER}: {reason}. Check the network and the proxy."
            ),
            Failure::NotFound { url } => format!(
                "The {SERVER} was not found at {url}. Set a mirror that has this release, or register a local server."
            ),
            Failure::Refused { url, status } => format!(
                "The download of the {SERVER} was refused with HTTP status {status}, at {url}. Try later, or set a mirror."
            ),
            Failure::Cut { url } => format!(
                "The download of the {SERVER} kept breaking off, at {url}. Try again, or set a mirror."
            ),
            Failure::Cancelled => format!(
                "The download of the {SERVER} was cancelled. Kernels are not checked without it."
            ),
            Failure::WrongHash { url } => format!(
                "The downloaded {SERVER} has the wrong checksum, and was deleted. {url} is not this \
                 release's file, or something on the way has changed it."
            ),
            Failure::DiskFull { folder } => format!(
                "The disk is full, so the {SERVER} could not be set up in {folder}. Free some space and try again."
            ),
            Failure::CannotWrite { folder, reason } => format!(
                "The {SERVER} could not be set up in {folder}: {reason}. Make that folder writable and try again."
            ),
            Failure::Unreadable { path, reason, .. } => {
                format!("{path} cannot be the {SERVER}: {reason}.")
            }
            Failure::Unconfirmed { path, has_changed: true, .. } => format!(
                "The registered {SERVER} has changed, and was not run. Run {path} only if you rebuilt or replaced it."
            ),
            Failure::Unconfirmed { path, has_changed: false, .. } => format!(
                "{SERVER_PATH} names a program that you have not confirmed. Run {path} as the {SERVER}?"
            ),
            Failure::WillNotRun { path, origin, fault } => fault.message(path, *origin),
            Failure::Stopped { reason } => reason.clone(),
        }
    }

    /// The steps to offer as buttons, the likeliest first.
    pub(super) fn steps(&self) -> Vec<Step> {
        use Step::*;
        let another_server = |origin: &Origin| match origin {
            Origin::Registered => vec![Unregister, Register],
            Origin::Candidate | Origin::Release => vec![Register],
        };
        match self {
            Failure::Damaged { .. } => vec![ShowExtension, Register],
            Failure::Unsupported { .. } => vec![Register],
            Failure::NoAddress => vec![Register, SetMirror],
            Failure::BadMirror { .. } => vec![SetMirror],
            Failure::NoNetwork { .. } => vec![TryAgain, SetProxy, Register],
            Failure::NotFound { .. } => vec![SetMirror, Register],
            Failure::Refused { .. } | Failure::Cut { .. } | Failure::WrongHash { .. } => {
                vec![TryAgain, SetMirror]
            }
            Failure::Cancelled => vec![TryAgain, Register],
            Failure::DiskFull { .. } | Failure::CannotWrite { .. } => vec![TryAgain],
            Failure::Unconfirmed { path, sha256, .. } => {
                vec![Confirm { path: path.clone(), sha256: sha256.clone() }, Unregister]
            }
            Failure::WillNotRun { path, origin, fault: Fault::NoPermission }
                if *origin != Origin::Release =>
            {
                [vec![MakeExecutable { path: path.clone() }], another_server(origin)].concat()
            }
            Failure::Unreadable { origin, .. } | Failure::WillNotRun { origin, .. } => {
                another_server(origin)
            }
            Failure::Stopped { .. } => vec![TryAgain, ShowLog],
        }
    }

    /// Whether nothing is broken, and only the user's decision is needed.
    pub(super) fn is_question(&self) -> bool {
        matches!(self, Failure::Unconfirmed { .. } | Failure::Cancelled)
    }
}

impl Fault {
    fn message(&self, path: &str, origin: Origin) -> String {
        match self {
            Fault::WrongArchitecture { built_for, platform } => format!(
                "The OpenCL language server was built for {built_for}, but this machine is {platform}. \
                 Replace {path} with a build for {platform}."
            ),
            Fault::NoPermission if origin == Origin::Release => format!(
                "There is no permission to execute {path}. Its file system may be mounted noexec: \
                 copy it elsewhere, and register the copy."
            ),
            Fault::NoPermission => format!("There is no permission to execute {path}."),
            Fault::System(reason) => format!(
                "This system cannot run {path}: {reason}. Build the server on this machine with cargo, and register it."
            ),
            Fault::NotOurServer => format!(
                "{path} did not answer as OpenCL Workbench's language server does. Other servers of the same name do not work with this extension."
            ),
            Fault::Incompatible(Handshake { version, protocol }) => format!(
                "The OpenCL language server {version} is not compatible: it speaks protocol {protocol}, and the extension speaks {}. Update {}.",
                protocol::VERSION,
                if *protocol < protocol::VERSION { path } else { "the extension" },
            ),
        }
    }
}

impl Step {
    pub(super) fn label(&self) -> &'static str {
        match self {
            Step::TryAgain => "Try Again",
            Step::Register => "Register a Server",
            Step::Unregister => "Unregister",
            Step::Confirm { .. } => "Run It",
            Step::MakeExecutable { .. } => "Make Executable",
            Step::SetMirror => "Set Mirror",
            Step::SetProxy => "Set Proxy",
            Step::ShowExtension => "Show Extension",
            Step::ShowLog => "Show Log",
        }
    }
}
