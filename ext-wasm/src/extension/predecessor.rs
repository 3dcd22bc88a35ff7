//! Coexistence with vscode-opencl, whose names for commands and the view this extension shares.
//!
//! Whichever of two extensions registers a command second fails to activate. So while the other is
//! enabled, the shared names are left to it.

use super::Extension;
use crate::vscode::window::{self, Severity};
use crate::vscode::{commands, env};

const ID: &str = "galarius.vscode-opencl";
const SHARED_NAMES: [&str; 6] = [
    "opencl.info",
    "opencl.select",
    "opencl.toggle-explorer-view",
    "opencl.register-server",
    "opencl.unregister-server",
    "opencl-devices-explorer",
];
const WAS_TOLD: &str = "toldOfPredecessor";

pub(crate) fn activate(extension: &'static Extension) {
    let state = extension.context.global_state();
    if !is_enabled() || state.read(WAS_TOLD) == Some(true) {
        return;
    }
    extension.spawn(async move {
        state.write(WAS_TOLD, &true).await?;
        let message = format!(
            "The extension {ID} is enabled too. It keeps the devices view and the commands that \
             both have, and problems may show twice. Disable it: OpenCL Workbench reads its settings."
        );
        if window::ask(Severity::Warning, &message, &["Show Extension"]).await.is_some() {
            commands::execute("extension.open", &[ID.into()]).await?;
        }
        Ok(())
    });
}

/// Whether the command or view `name` is the other extension's to register.
pub(crate) fn owns(name: &str) -> bool {
    SHARED_NAMES.contains(&name) && is_enabled()
}

fn is_enabled() -> bool {
    env::extension(ID).is_some()
}
