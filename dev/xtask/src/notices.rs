//! The licences of the crates and npm packages that a release contains, from their own files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::platform::PLATFORMS;
use crate::{bundle, tool};

const INTRODUCTION: &str = "\
OpenCL Workbench and its language server contain the software below, and Rust's standard library
(MIT OR Apache-2.0, copyright The Rust Project Contributors).
";

struct Package {
    /// Its name and version.
    title: String,
    /// An SPDX expression.
    licence: String,
    /// A list, if its manifest has one.
    authors: Value,
    folder: PathBuf,
}

pub(crate) fn text() -> Result<String> {
    let mut list = String::new();
    // Many packages share a text.
    let mut users: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for package in crates()?.into_iter().chain(npm_packages()?) {
        list += &format!("{}: {}\n", package.title, package.licence);
        let mut texts = licence_texts(&package.folder).with_context(|| package.title.clone())?;
        if texts.is_empty() {
            texts.push(attribution(&package));
        }
        for text in texts {
            users.entry(text).or_default().insert(package.title.clone());
        }
    }
    let rule = "=".repeat(80);
    let sections = users.into_iter().map(|(text, titles)| {
        format!("\n{rule}\n{}\n{rule}\n\n{text}\n", Vec::from_iter(titles).join("\n"))
    });
    Ok(format!("{INTRODUCTION}\n{list}{}", sections.collect::<String>()))
}

fn crates() -> Result<Vec<Package>> {
    let cargo = |arguments: &[&str]| {
        tool::output(Command::new("cargo").current_dir(tool::root()).args(arguments))
    };
    let mut tree = vec![
        "tree",
        "-p",
        "sidecar",
        "-p",
        "ext-wasm",
        "--edges=normal,no-proc-macro",
        "--prefix=none",
    ];
    for target in PLATFORMS.map(|it| it.target).into_iter().chain([bundle::WASM_TARGET]) {
        tree.extend(["--target", target]);
    }
    let tree = cargo(&tree)?;
    let shipped: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();

    let metadata: Value = serde_json::from_str(&cargo(&["metadata", "--format-version=1"])?)?;
    let mut packages = Vec::new();
    for package in metadata["packages"].as_array().context("cargo metadata lists no packages")? {
        // Our own crates have their path after the version, so they match no title.
        let title = format!("{} v{}", field(package, "name")?, field(package, "version")?);
        if shipped.contains(title.as_str()) {
            let folder = Path::new(field(package, "manifest_path")?).with_file_name("");
            packages.push(Package {
                title,
                licence: field(package, "license")?.to_owned(),
                authors: package["authors"].clone(),
                folder,
            });
        }
    }
    Ok(packages)
}

fn npm_packages() -> Result<Vec<Package>> {
    let lock = tool::read_json("package-lock.json")?;
    let entries = lock["packages"].as_object().context("package-lock.json lists no packages")?;
    let shipped = entries.iter().filter(|(path, entry)| {
        !path.is_empty() && entry["dev"] != true && entry["optional"] != true
    });
    shipped
        .map(|(path, entry)| {
            let name = path.rsplit("node_modules/").next().unwrap_or(path);
            let title = format!("{name} v{}", field(entry, "version")?);
            Ok(Package {
                title,
                licence: field(entry, "license")?.to_owned(),
                authors: Value::Null,
                folder: tool::root().join(path),
            })
        })
        .collect()
}

fn attribution(Package { licence, authors, .. }: &Package) -> String {
    let names: Vec<_> =
        authors.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let holders = if names.is_empty() { "its authors".to_owned() } else { names.join(", ") };
    format!(
        "Copyright {holders}. Licensed under {licence}. The package has no licence file of its own."
    )
}

fn licence_texts(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let starts = ["licen", "unlicen", "copying", "copyright", "notice", "thirdparty"];
        if path.is_file() && starts.iter().any(|start| name.starts_with(start)) {
            texts.push(
                String::from_utf8_lossy(&fs::read(path)?).replace("\r\n", "\n").trim().to_owned(),
            );
        }
    }
    Ok(texts)
}

fn field<'a>(package: &'a Value, name: &str) -> Result<&'a str> {
    package[name].as_str().with_context(|| format!("a package has no {name}: {package}"))
}
