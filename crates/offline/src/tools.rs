//! Finds the compilers and their helpers, under plain names or versioned ones such as `clang-15`.

mod process;

use std::{
    cmp::Reverse,
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

pub(crate) use self::process::Finished;
use crate::Error;

pub(crate) const TRANSLATOR: &str = "llvm-spirv";
const NAMES: [&str; 8] =
    ["clang", TRANSLATOR, "spirv-dis", "spirv-val", "ocloc", "ioc64", "ioc32", "openclc"];

const VERSION_DEADLINE: Duration = Duration::from_secs(10);

/// The programs that are installed now, in the order of PATH.
pub struct Toolbox {
    folders: Vec<PathBuf>,
    tools: Vec<Tool>,
}

#[derive(Debug, Clone)]
pub(crate) struct Tool {
    pub(crate) path: PathBuf,
    /// As in `NAMES`; empty for a program that the user named.
    family: &'static str,
    /// LLVM's major version, if it is known yet.
    version: Option<u32>,
}

impl Toolbox {
    /// Lists the tools on PATH and in the usual install folders, without running any.
    pub fn find(_: base::Permit) -> Toolbox {
        let mut folders: Vec<PathBuf> =
            env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        folders.extend(usual_folders());
        // A relative entry would find a program in whatever project is open.
        folders.retain(|it| it.is_absolute());
        let tools = folders.iter().flat_map(|it| tools_in(it)).collect();
        Toolbox { folders, tools }
    }

    pub(crate) fn first(&self, family: &str) -> Option<&Tool> {
        self.tools.iter().find(|it| it.family == family)
    }

    /// The programs that `name` may mean, the newest first: a family, one program, or a path.
    pub(crate) async fn named(&self, name: &str) -> Vec<Tool> {
        let mut tools: Vec<Tool> = if NAMES.contains(&name) {
            self.tools.iter().filter(|it| it.family == name).cloned().collect()
        } else {
            Vec::from_iter(self.locate(name))
        };
        if tools.len() > 1 {
            for tool in &mut tools {
                tool.learn_version().await;
            }
        }
        tools.sort_by_key(|it| Reverse(it.version));
        tools
    }

    /// One of the clangs, and an llvm-spirv that can read its bitcode: that of the same LLVM if
    /// there is one, else that of a later one.
    pub(crate) async fn with_translator(&self, mut clangs: Vec<Tool>) -> Result<[Tool; 2], Error> {
        let mut translators = self.named(TRANSLATOR).await;
        // A clang that was named by its path may have its own beside it.
        let beside = clangs.first().and_then(|it| it.path.parent()).map(tools_in);
        translators.extend(beside.into_iter().flatten().filter(|it| it.family == TRANSLATOR));
        for tool in clangs.iter_mut().chain(&mut translators) {
            tool.learn_version().await;
        }
        let pairs =
            || clangs.iter().flat_map(|clang| translators.iter().map(move |other| (clang, other)));
        let pair = pairs()
            .find(|(clang, translator)| clang.version == translator.version)
            .or_else(|| pairs().find(|(clang, translator)| clang.version < translator.version));
        let Some((clang, translator)) = pair else {
            let version = clangs.first().and_then(|it| it.version);
            return Err(Error::Missing(
                version.map_or(TRANSLATOR.to_owned(), |it| format!("{TRANSLATOR}-{it}")),
                "SPIR-V needs clang and llvm-spirv of one LLVM version on PATH. Install such a \
                 pair: `apt install clang-N llvm-spirv-N` on Debian or Ubuntu, `brew install llvm \
                 spirv-llvm-translator` on macOS, or conda-forge's clang and llvm-spirv.",
            ));
        };
        Ok([clang.clone(), translator.clone()])
    }

    fn locate(&self, name: &str) -> Option<Tool> {
        let path =
            which::which_in(name, env::join_paths(&self.folders).ok(), env::current_dir().ok()?)
                .ok()?;
        Some(Tool { path, family: "", version: None })
    }
}

impl Tool {
    pub(crate) fn name(&self) -> &str {
        let name = self.path.file_name().and_then(|it| it.to_str()).unwrap_or(self.family);
        name.strip_suffix(".exe").unwrap_or(name)
    }

    async fn learn_version(&mut self) {
        if self.version.is_none() && ["", "clang", TRANSLATOR].contains(&self.family) {
            let arguments = ["--version".to_owned()];
            let finished = self.run(&arguments, &env::temp_dir(), VERSION_DEADLINE).await;
            self.version = finished.ok().and_then(|it| llvm_version(&it.log));
        }
    }
}

/// Where installers put these programs without adding them to PATH.
fn usual_folders() -> Vec<PathBuf> {
    let under = |variable, rest| env::var_os(variable).map(|it| Path::new(&it).join(rest));
    let mut folders = Vec::from_iter(under("ProgramFiles", "LLVM/bin"));
    for rest in ["bin", "bin/x64", "bin/x86"] {
        folders.extend(under("INTELOCLSDKROOT", rest));
    }
    if cfg!(target_os = "macos") {
        let framework = "/System/Library/Frameworks/OpenCL.framework/Libraries";
        let all = ["/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin", framework];
        folders.extend(all.map(PathBuf::from));
    }
    folders
}

fn tools_in(folder: &Path) -> Vec<Tool> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let tools = entries.filter_map(|entry| {
        let (family, version) = parse_name(entry.file_name().to_str()?)?;
        Some(Tool { path: entry.path(), family, version })
            .filter(|it| which::which(&it.path).is_ok())
    });
    let mut tools: Vec<Tool> = tools.collect();
    tools.sort_by(|a, b| a.path.cmp(&b.path));
    tools
}

fn parse_name(file_name: &str) -> Option<(&'static str, Option<u32>)> {
    let name = file_name.strip_suffix(env::consts::EXE_SUFFIX)?;
    NAMES.into_iter().find_map(|family| match name.strip_prefix(family)? {
        "" => Some((family, None)),
        // Debian writes `clang-15`, and FreeBSD `clang15`.
        rest => Some((family, Some(rest.trim_start_matches('-').parse().ok()?))),
    })
}

/// Apple numbers its clang otherwise, and leaves the GPU targets out of it.
fn llvm_version(output: &str) -> Option<u32> {
    let (before, after) = output.split_once(" version ")?;
    after.split('.').next()?.parse().ok().filter(|_| !before.contains("Apple"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_versioned_name_is_told_from_another_program() {
        assert_eq!(parse_name("clang"), Some(("clang", None)));
        assert_eq!(parse_name("clang15"), Some(("clang", Some(15))));
        assert_eq!(parse_name("llvm-spirv-19"), Some((TRANSLATOR, Some(19))));
        for other in ["clangd-19", "clang++-15", "clang-format", "clang-cpp-15", "clang-"] {
            assert_eq!(parse_name(other), None, "{other}");
        }
    }

    #[test]
    fn versions_are_read_from_what_the_programs_print() {
        assert_eq!(llvm_version("Debian clang version 19.1.7 (3~deb12u1)\nTarget:"), Some(19));
        assert_eq!(llvm_version("LLVM (http://llvm.org/):\n  LLVM version 15.0.7\n"), Some(15));
        assert_eq!(llvm_version("Apple clang version 17.0.0"), None);
    }
}
