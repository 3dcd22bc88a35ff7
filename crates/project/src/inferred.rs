//! What host code says about how kernels are built. The `hostcode` crate finds it, and `workspace` applies it.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use crate::{BuildOptions, Macro};

/// All that a workspace's host code says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HostOptions {
    /// The ways in which each program is built.
    pub builds: BTreeMap<ProgramSource, Vec<HostBuild>>,
    /// Every macro that some host defines, by name, whether or not we could tell for which kernel.
    pub supplied: BTreeMap<String, Vec<HostMacro>>,
    /// Macros such as `-DINDEX%d=...`, by the known start of their names.
    pub families: BTreeMap<String, HostMacro>,
    /// The kernel files that host code names.
    pub sources: Vec<PathBuf>,
    /// Whether some host asks for OpenCL C 2.0 or later.
    pub has_newer_standard: bool,
    /// By a kernel's name, the size of its groups, if all its launches have the same.
    pub local_sizes: BTreeMap<String, [u64; 3]>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProgramSource {
    pub path: PathBuf,
    /// In a host file, the index of the kernel string.
    pub string: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostLine {
    pub path: PathBuf,
    /// From 0.
    pub line: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HostBuild {
    /// Where the host names the source.
    pub place: HostLine,
    pub macros: Vec<HostMacro>,
    /// Where it defines a macro whose name is known only when the program runs.
    pub unnamed_macro: Option<HostLine>,
    pub include_dirs: Vec<PathBuf>,
    pub standard: Option<String>,
    /// The other options that change what the source means.
    pub flags: Vec<String>,
    pub prelude: Vec<PathBuf>,
    /// For a kernel string whose program is wholly known, the strings of its file that are joined in front of it. Each
    /// is an index among all the file's strings.
    pub earlier_strings: Option<Vec<usize>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostMacro {
    /// The name, with its parameter list if it has one.
    pub head: String,
    /// The values that it is known to get.
    pub values: Vec<String>,
    /// Set if it may get a value that is known only when the program runs.
    pub unknown: Option<UnknownValue>,
    /// Whether some path of the host leaves it out.
    pub is_optional: bool,
    pub place: HostLine,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnknownValue {
    Number,
    /// A type, a function, or anything else.
    Text,
}

/// What one program takes from host code, where the user's own options say nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Inference {
    /// The build that it follows, if the host code could be followed to this program.
    pub place: Option<HostLine>,
    pub macros: Vec<InferredMacro>,
    pub include_dirs: Vec<PathBuf>,
    pub standard: Option<String>,
    pub flags: Vec<String>,
    pub prelude: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InferredMacro {
    pub source: HostMacro,
    /// What it is defined as here. `None` while the kernel does without it.
    pub value: Option<String>,
}

impl HostOptions {
    /// The host's definitions of a name.
    pub fn supplies(&self, name: &str) -> Option<HostMacro> {
        let of_family = || {
            let (_, family) = self.families.iter().find(|(start, _)| {
                name.strip_prefix(*start).is_some_and(|rest| rest.parse::<u32>().is_ok())
            })?;
            Some(HostMacro { head: name.to_owned(), ..family.clone() })
        };
        let mut all = self.supplied.get(name).into_iter().flatten().cloned();
        let first = all.next().or_else(of_family)?;
        Some(all.fold(first, |all, next| all.merged(&next)))
    }
}

impl HostMacro {
    pub fn name(&self) -> &str {
        self.head.split('(').next().unwrap_or_default()
    }

    /// Whether it always gets the same, known value.
    pub fn is_fixed(&self) -> bool {
        self.values.len() == 1 && self.unknown.is_none() && !self.is_optional
    }

    /// The macro that gets the values of either.
    pub fn merged(mut self, other: &HostMacro) -> HostMacro {
        const MAX_VALUES: usize = 8;
        for value in &other.values {
            if !self.values.contains(value) && self.values.len() < MAX_VALUES {
                self.values.push(value.clone());
            }
        }
        self.unknown = self.unknown.max(other.unknown);
        self.is_optional |= other.is_optional;
        self
    }
}

impl InferredMacro {
    /// Whether its value is made up, so that the rest of the kernel can be checked.
    pub fn is_stand_in(&self) -> bool {
        self.value.as_ref().is_some_and(|it| !self.source.values.contains(it))
    }

    pub fn to_option(&self) -> Option<Macro> {
        Some(Macro { head: self.source.head.clone(), value: Some(self.value.clone()?) })
    }
}

impl Inference {
    /// Whether it changes any option.
    pub fn has_options(&self) -> bool {
        self.macros.iter().any(|it| it.value.is_some())
            || self.standard.is_some()
            || !(self.include_dirs.is_empty() && self.flags.is_empty() && self.prelude.is_empty())
    }

    /// Leaves out what the user's own options decide.
    pub fn yield_to(&mut self, own: &BuildOptions) {
        self.macros.retain(|it| own.macros.iter().all(|other| other.name() != it.source.name()));
        self.include_dirs.retain(|it| !own.include_dirs.contains(it));
        self.flags.retain(|it| !own.other.contains(it));
        self.standard.take_if(|_| own.standard.is_some());
        if !own.prelude.is_empty() {
            self.prelude.clear();
        }
    }

    pub fn add_to(&self, options: &mut BuildOptions) {
        options.macros.splice(..0, self.macros.iter().filter_map(InferredMacro::to_option));
        options.include_dirs.extend(self.include_dirs.iter().cloned());
        options.other.extend(self.flags.iter().cloned());
        options.prelude.extend(self.prelude.iter().cloned());
        options.standard = options.standard.take().or(self.standard.clone());
    }
}

/// `host.c:12`
impl fmt::Display for HostLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.path.file_name().unwrap_or_default();
        write!(f, "{}:{}", name.display(), self.line + 1)
    }
}
