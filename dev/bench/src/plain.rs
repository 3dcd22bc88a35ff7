//! Plain C host programs, the peers for what the driver does.

use std::{env, fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{Program, Server};

pub(crate) struct Plain {
    folder: TempDir,
    /// The name of the device that the sidecar chooses.
    pub(crate) device: String,
}

impl Plain {
    /// With the compiler that `CC` names, or else `cc`.
    pub(crate) fn compile(text: &str, ours: &Path) -> Result<Plain> {
        let folder = tempfile::tempdir()?;
        let [source, program] = ["plain.c", "plain"].map(|it| folder.path().join(it));
        fs::write(&source, text)?;
        fs::write(folder.path().join("device.h"), include_str!("plain/device.h"))?;
        let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
        cc.args(["-Wall", "-Werror", "-o"]).args([&program, &source]).arg("-lOpenCL");
        let status = cc.status().context("cannot start the C compiler")?;
        ensure!(status.success(), "cannot compile the plain host program");
        Ok(Plain { device: chosen_device(ours, folder.path())?, folder })
    }

    /// It gets the sidecar's device, and like the sidecar no cache of the driver's.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(self.folder.path().join("plain"));
        command.envs([("POCL_KERNEL_CACHE", "0"), ("CUDA_CACHE_DISABLE", "1")]);
        command.env("DEVICE", &self.device).env("POCL_CACHE_DIR", self.folder.path());
        command
    }
}

fn chosen_device(ours: &Path, folder: &Path) -> Result<String> {
    let mut server = Server::start(Program::Ours(ours), folder, json!({}))?;
    let list = server.request("opencl/devices", json!({}))?.1;
    let items = |it: &Value| it.as_array().cloned().unwrap_or_default();
    let mut devices = items(&list["platforms"]).into_iter().flat_map(|it| items(&it["devices"]));
    let chosen = devices.find(|it| it["id"] == list["selected"]);
    chosen.and_then(|it| Some(it["name"].as_str()?.to_owned())).context("there is no OpenCL device")
}
