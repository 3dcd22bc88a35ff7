//! All the files of a release. docs/contributing/releasing.md describes them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, json};

use crate::package::{self, Server, Stage, VERSION};
use crate::platform::{PLATFORMS, Platform};
use crate::{glibc, notices, tool};

const NOTICES: &str = "ThirdPartyNotices.txt";
const CHECKSUMS: &str = "SHA256SUMS";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder that the archives will be published in. Without it, users of the universal .vsix
    /// must set a mirror or register a server.
    #[arg(long, value_parser = web_address)]
    base_url: Option<String>,
    /// The project's repository, where the README's links and pictures are found under the tag vVERSION.
    #[arg(long, value_parser = web_address)]
    repository: Option<String>,
    /// A folder that `xtask server` filled. Without it, this system's x64 and arm64 servers are built.
    #[arg(long)]
    servers: Option<PathBuf>,
    #[arg(long, default_value = "dist")]
    out: PathBuf,
}

pub(crate) fn build(options: &Options) -> Result<()> {
    let out = &options.out;
    let servers = match &options.servers {
        Some(folder) => read_servers(folder)?,
        None => build_servers()?,
    };
    clear(out)?;
    let notices = notices::text()?;
    fs::write(out.join(NOTICES), &notices)?;
    fs::copy(tool::root().join("LICENSE"), out.join("LICENSE"))?;
    let stage = Stage::build(options.repository.as_deref())?;
    stage.add(NOTICES, &notices)?;

    let mut downloads = Map::new();
    for server in &servers {
        let platform = server.platform.name;
        let file = format!("opencl-language-server-{VERSION}-{platform}.gz");
        let archive = gzip(&server.bytes)?;
        fs::write(out.join(&file), &archive)?;
        let (archive, binary) = (package::checksum(&archive), package::checksum(&server.bytes));
        downloads
            .insert(platform.into(), json!({ "file": file, "archive": archive, "binary": binary }));
        stage
            .pack_with(server, &out.join(format!("opencl-workbench-{VERSION}-{platform}.vsix")))?;
    }
    let universal = out.join(format!("opencl-workbench-{VERSION}.vsix"));
    stage.pack_universal(options.base_url.as_deref(), downloads, &universal)?;
    write_checksums(out)?;

    if options.base_url.is_none() {
        println!(
            "Without --base-url, the universal .vsix has no address to download its server from."
        );
    }
    if options.repository.is_none() {
        println!(
            "Without --repository, the README's links and pictures do not work on a marketplace."
        );
    }
    Ok(())
}

pub(crate) fn build_server(platform: Platform, out: &Path) -> Result<()> {
    let is_linux = platform.os() == "linux";
    let mut cargo = match is_linux {
        // Zig links against the symbols of the glibc that the target names.
        true => {
            tool::cargo_for("zigbuild", &format!("{}.2.{}", platform.target, glibc::NEWEST_MINOR))?
        }
        false => tool::cargo_for("build", platform.target)?,
    };
    if platform.os() == "win32" {
        // So that users need no Visual C++ runtime.
        cargo.env("RUSTFLAGS", "-C target-feature=+crt-static");
    }
    tool::run(cargo.args(["--release", "-p", "sidecar"]))?;

    let built =
        tool::cross_folder()?.join(platform.target).join("release").join(platform.program());
    if is_linux {
        glibc::check(&fs::read(&built)?, glibc::NEWEST_MINOR)
            .with_context(|| built.display().to_string())?;
    }
    let folder = out.join(platform.name);
    fs::create_dir_all(&folder)?;
    fs::copy(&built, folder.join(platform.program()))?;
    Ok(())
}

fn build_servers() -> Result<Vec<Server>> {
    let folder = tool::target_folder()?.join("servers");
    package::remove(&folder)?;
    let host = Platform::host()?;
    for platform in PLATFORMS.into_iter().filter(|it| it.os() == host.os()) {
        build_server(platform, &folder)?;
    }
    read_servers(&folder)
}

fn read_servers(folder: &Path) -> Result<Vec<Server>> {
    let mut servers = Vec::new();
    for name in
        file_names(folder).with_context(|| format!("could not read {}", folder.display()))?
    {
        let platform =
            Platform::named(&name).with_context(|| format!("in {}", folder.display()))?;
        servers.push(Server::read(platform, &folder.join(name).join(platform.program()))?);
    }
    ensure!(
        !servers.is_empty(),
        "{} holds no server. Fill it with `xtask server`.",
        folder.display()
    );
    Ok(servers)
}

/// Removes an earlier release, as all that the folder holds gets published. It touches nothing else.
fn clear(out: &Path) -> Result<()> {
    fs::create_dir_all(out)?;
    let names = file_names(out)?;
    let is_ours = |name: &str| {
        [NOTICES, CHECKSUMS, "LICENSE"].contains(&name)
            || (name.starts_with("opencl-") && (name.ends_with(".gz") || name.ends_with(".vsix")))
    };
    if let Some(other) = names.iter().find(|name| !is_ours(name)) {
        anyhow::bail!(
            "{} holds {other}, which is no part of a release. Pass another --out.",
            out.display()
        );
    }
    Ok(names.iter().try_for_each(|name| fs::remove_file(out.join(name)))?)
}

/// In the format of `sha256sum --check`.
fn write_checksums(out: &Path) -> Result<()> {
    let mut lines = String::new();
    for name in file_names(out)? {
        lines += &format!("{}  {name}\n", package::sha256(&fs::read(out.join(&name))?));
    }
    Ok(fs::write(out.join(CHECKSUMS), lines)?)
}

fn file_names(folder: &Path) -> Result<Vec<String>> {
    let names =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn gzip(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

fn web_address(text: &str) -> Result<String> {
    ensure!(
        text.starts_with("https://") || text.starts_with("http://"),
        "it must start with https:// or http://"
    );
    Ok(text.trim_end_matches('/').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clears_an_earlier_release_but_no_other_folder() {
        let out = tempfile::tempdir().unwrap();
        for name in ["opencl-workbench-0.0.1.vsix", "notes.txt"] {
            fs::write(out.path().join(name), "").unwrap();
        }
        assert!(clear(out.path()).unwrap_err().to_string().contains("holds notes.txt"));
        assert_eq!(file_names(out.path()).unwrap().len(), 2);

        fs::remove_file(out.path().join("notes.txt")).unwrap();
        clear(out.path()).unwrap();
        assert!(file_names(out.path()).unwrap().is_empty());
    }
}
