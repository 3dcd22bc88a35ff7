//! Packing a .vsix. It is made from a folder that holds only what belongs inside.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::platform::Platform;
use crate::{bundle, contents, tool};

/// A built language server.
pub(crate) struct Server {
    pub(crate) platform: Platform,
    pub(crate) bytes: Vec<u8>,
}

impl Server {
    pub(crate) fn read(platform: Platform, path: &Path) -> Result<Server> {
        let bytes = fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
        Ok(Server { platform, bytes })
    }
}

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The folder with all that every .vsix shares.
pub(crate) struct Stage {
    folder: PathBuf,
    repository: Option<String>,
}

impl Stage {
    pub(crate) fn build(repository: Option<&str>) -> Result<Stage> {
        let folder = tool::target_folder()?.join("extension");
        remove(&folder)?;
        fs::create_dir_all(&folder)?;
        for (from, to) in contents::COPIES {
            copy(&tool::root().join(from), &folder.join(to))
                .with_context(|| format!("could not copy {from}"))?;
        }
        bundle::build(&folder)?;

        let mut manifest = tool::read_json("package.json")?;
        let fields = manifest.as_object_mut().context("package.json is not an object")?;
        for for_developers in ["private", "scripts", "dependencies", "devDependencies"] {
            fields.shift_remove(for_developers);
        }
        if let Some(url) = repository {
            fields.insert("repository".into(), json!({ "type": "git", "url": url }));
        }
        let stage = Stage { folder, repository: repository.map(str::to_owned) };
        stage.add("package.json", &format!("{manifest:#}"))?;
        stage.add(".vscodeignore", "")?;
        Ok(stage)
    }

    pub(crate) fn add(&self, path: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.folder.join(path), text)?)
    }

    /// A .vsix for the server's platform.
    pub(crate) fn pack_with(&self, server: &Server, out: &Path) -> Result<()> {
        let bin = self.folder.join("bin");
        fs::create_dir(&bin)?;
        write_program(&bin.join(server.platform.program()), &server.bytes)?;
        let release = json!({ "version": VERSION, "bundled": checksum(&server.bytes) });
        self.pack(&release, &["--target", server.platform.name], out)?;
        Ok(remove(&bin)?)
    }

    /// A .vsix that downloads its server.
    pub(crate) fn pack_universal(
        &self,
        base_url: Option<&str>,
        downloads: Map<String, Value>,
        out: &Path,
    ) -> Result<()> {
        self.pack(
            &json!({ "version": VERSION, "baseUrl": base_url, "downloads": downloads }),
            &[],
            out,
        )
    }

    /// `release` is what ext-wasm reads as `install::Release`.
    fn pack(&self, release: &Value, options: &[&str], out: &Path) -> Result<()> {
        self.add("dist/servers.json", &format!("{release:#}"))?;
        let mut vsce = tool::node_script("@vscode/vsce/vsce")?;
        vsce.current_dir(&self.folder).args(["package", "--no-dependencies"]).args(options);
        match &self.repository {
            Some(url) => vsce.args([
                format!("--baseContentUrl={url}/blob/v{VERSION}"),
                format!("--baseImagesUrl={url}/raw/v{VERSION}"),
            ]),
            None => vsce.args(["--allow-missing-repository", "--no-rewrite-relative-links"]),
        };
        let out = std::path::absolute(out)?;
        fs::create_dir_all(out.parent().context("the output is not a file's path")?)?;
        tool::output(vsce.arg("--out").arg(&out))?;
        println!("Packaged {}", out.display());
        Ok(())
    }
}

pub(crate) fn checksum(bytes: &[u8]) -> Value {
    json!({ "sha256": sha256(bytes), "size": bytes.len() })
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn write_program(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    fs::write(path, bytes)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

pub(crate) fn remove(folder: &Path) -> std::io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.is_dir() {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        return fs::copy(from, to).map(drop);
    }
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}
