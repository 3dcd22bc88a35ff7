//! The platforms that a language server is released for.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Platform {
    /// VS Code's name for it.
    pub(crate) name: &'static str,
    /// Rust's name for it.
    pub(crate) target: &'static str,
}

pub(crate) const PLATFORMS: [Platform; 6] = [
    Platform { name: "linux-x64", target: "x86_64-unknown-linux-gnu" },
    Platform { name: "linux-arm64", target: "aarch64-unknown-linux-gnu" },
    Platform { name: "darwin-x64", target: "x86_64-apple-darwin" },
    Platform { name: "darwin-arm64", target: "aarch64-apple-darwin" },
    Platform { name: "win32-x64", target: "x86_64-pc-windows-msvc" },
    Platform { name: "win32-arm64", target: "aarch64-pc-windows-msvc" },
];

impl Platform {
    pub(crate) fn named(name: &str) -> Result<Platform> {
        let known = || PLATFORMS.map(|it| it.name).join(", ");
        PLATFORMS
            .into_iter()
            .find(|it| it.name == name)
            .with_context(|| format!("{name} is none of {}", known()))
    }

    pub(crate) fn host() -> Result<Platform> {
        let os = if OS == "macos" { "darwin" } else { OS };
        let is_host =
            |it: &Platform| it.target.starts_with(&format!("{ARCH}-")) && it.target.contains(os);
        PLATFORMS.into_iter().find(is_host).with_context(|| {
            format!(
                "no .vsix can hold a server for {OS} on {ARCH}. Install the universal one, \
                 build the server with cargo, and register it."
            )
        })
    }

    pub(crate) fn os(self) -> &'static str {
        self.name.split('-').next().unwrap_or_default()
    }

    pub(crate) fn program(self) -> &'static str {
        if self.os() == "win32" { "opencl-language-server.exe" } else { "opencl-language-server" }
    }
}
