//! Getting the kernels out of Debian's packages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Set {
    Darktable,
    Piglit,
    Hashcat,
}

impl Set {
    pub const ALL: [Set; 3] = [Set::Darktable, Set::Piglit, Set::Hashcat];

    pub fn name(self) -> &'static str {
        ["darktable", "piglit", "hashcat"][self as usize]
    }

    fn package(self) -> &'static str {
        ["darktable", "piglit", "hashcat-data"][self as usize]
    }

    /// The members of the package to unpack, and how many folders to strip from their paths.
    fn members(self) -> (&'static [&'static str], usize) {
        match self {
            Set::Darktable => (&["./usr/share/darktable/kernels/*"], 5),
            Set::Piglit => (&["./usr/lib/*/piglit/*.cl", "./usr/lib/*/piglit/tests/cl/*"], 5),
            Set::Hashcat => (&["./usr/share/hashcat/OpenCL/*"], 5),
        }
    }
}

pub struct Corpus {
    pub set: Set,
    /// For darktable and hashcat the kernels and their headers are directly in it.
    pub folder: PathBuf,
    /// Every `.cl` file, sorted. Some are only ever included, and do not build alone.
    pub kernels: Vec<Kernel>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub path: PathBuf,
    /// One argument each, with values attached: `-DX=1`, `-I/folder`, `-cl-std=CL1.2`.
    pub options: Vec<String>,
}

impl Corpus {
    /// The kernel with this file name.
    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        self.kernels
            .iter()
            .find(|kernel| kernel.path.ends_with(name))
            .with_context(|| format!("{} has no {name}", self.set.name()))
    }

    /// At most `count` kernels, evenly spread.
    pub fn sample(&self, count: usize) -> Vec<&Kernel> {
        self.kernels.iter().step_by(self.kernels.len().div_ceil(count.max(1))).collect()
    }
}

pub fn cache_folder() -> Result<PathBuf> {
    let configured =
        std::env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let cache = configured
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .context("there is no home folder")?;
    Ok(cache.join("opencl-workbench/corpus"))
}

/// Downloads the set with `apt-get download`, unless it is in the cache. Several processes may call this at once.
pub fn fetch(set: Set) -> Result<Corpus> {
    let cache = cache_folder()?;
    let folder = cache.join(set.name());
    fs::create_dir_all(&cache)?;
    let lock = fs::File::create(cache.join(format!("{}.lock", set.name())))?;
    lock.lock()?;
    if !folder.exists() {
        download(set, &cache, &folder).with_context(|| {
            format!(
                "could not fetch the Debian package {}; run `apt-get update` and try again",
                set.package()
            )
        })?;
    }
    let mut paths = Vec::new();
    find_kernels(&folder, &mut paths)?;
    ensure!(
        !paths.is_empty(),
        "{} holds no kernels; delete it to fetch them again",
        folder.display()
    );
    paths.sort();
    let kernels = paths
        .into_iter()
        .map(|path| Ok(Kernel { options: options(set, &folder, &path)?, path }))
        .collect::<Result<_>>()?;
    Ok(Corpus { set, folder, kernels })
}

fn download(set: Set, cache: &Path, folder: &Path) -> Result<()> {
    let scratch = tempfile::tempdir_in(cache)?;
    let output = Command::new("apt-get")
        .args(["download", set.package()])
        .current_dir(&scratch)
        .output()
        .context("apt-get")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let package = fs::read_dir(&scratch)?.next().context("apt-get left no file")??.path();
    let unpacked = scratch.path().join("unpacked");
    fs::create_dir(&unpacked)?;
    let mut archive = Command::new("dpkg-deb")
        .arg("--fsys-tarfile")
        .arg(package)
        .stdout(Stdio::piped())
        .spawn()
        .context("dpkg-deb")?;
    let (members, stripped) = set.members();
    let extracted = Command::new("tar")
        .args(["--extract", "--wildcards", &format!("--strip-components={stripped}")])
        .args(members)
        .current_dir(&unpacked)
        .stdin(archive.stdout.take().context("dpkg-deb has no output")?)
        .status();
    ensure!(archive.wait()?.success() && extracted?.success(), "the package could not be unpacked");
    Ok(fs::rename(unpacked, folder)?)
}

fn find_kernels(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_kernels(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            found.push(path);
        }
    }
    Ok(())
}

const HASHCAT_OPTIONS: &str = "-DKERNEL_STATIC -DINCLUDE_PATH=. -DXM2S(x)=#x -DM2S(x)=XM2S(x) -DLOCAL_MEM_TYPE=2 \
    -DVENDOR_ID=64 -DCUDA_ARCH=0 -DVECT_SIZE=1 -DDEVICE_TYPE=2 -DDGST_R0=3 -DDGST_R1=7 -DDGST_R2=2 -DDGST_R3=6 \
    -DDGST_ELEM=8 -DKERN_TYPE=1400 -DATTACK_EXEC=11 -DATTACK_KERN=0 -DATTACK_MODE=0";

fn options(set: Set, folder: &Path, path: &Path) -> Result<Vec<String>> {
    let mut options = vec![format!("-I{}", folder.display())];
    match set {
        Set::Darktable => {}
        Set::Hashcat => options.extend(HASHCAT_OPTIONS.split_whitespace().map(str::to_owned)),
        Set::Piglit => {
            // A comment at the top of each test holds its settings.
            let text = String::from_utf8_lossy(&fs::read(path)?).replace("-D ", "-D");
            let setting = |key: &str| {
                text.lines().find_map(|line| line.trim().strip_prefix(key)?.split('#').next())
            };
            let defines = setting("build_options:")
                .unwrap_or_default()
                .split_whitespace()
                .filter(|it| it.starts_with("-D"));
            options.extend(defines.map(str::to_owned));
            if setting("clc_version_min:").is_some_and(|version| version.trim() == "20") {
                options.push("-cl-std=CL2.0".to_owned());
            }
        }
    }
    Ok(options)
}
