//! Build options, sorted into those that we apply ourselves and those that go to the driver.

mod harmless;
pub(crate) mod mentions;
pub(crate) mod variables;
pub(crate) mod words;

use std::path::{Path, PathBuf};

use crate::normalize;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BuildOptions {
    /// `-D` and `-U`, one for each name: the last that was given.
    pub macros: Vec<Macro>,
    /// `-I`, absolute, in the order of search.
    pub include_dirs: Vec<PathBuf>,
    /// Files that are read before the kernel, absolute.
    pub prelude: Vec<PathBuf>,
    /// The value of the last `-cl-std=`.
    pub standard: Option<String>,
    /// Everything else, which is passed to the driver.
    pub other: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Macro {
    /// The name, with its parameter list if it has one.
    pub head: String,
    /// `None` undefines it.
    pub value: Option<String>,
}

impl BuildOptions {
    /// Adds options that are already split into words, with paths relative to `base`. Returns a
    /// message for each word that had to be left out.
    pub fn add(&mut self, words: impl IntoIterator<Item = String>, base: &Path) -> Vec<String> {
        let mut errors = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if let Err(error) = self.add_option(word, &mut words, base) {
                errors.push(error);
            }
        }
        errors
    }

    fn add_option(
        &mut self,
        word: String,
        rest: &mut impl Iterator<Item = String>,
        base: &Path,
    ) -> Result<(), String> {
        if let Some(standard) = word.strip_prefix("-cl-std=") {
            self.standard = Some(single_line(standard.to_owned())?);
            return Ok(());
        }
        let Some((flag, kind)) = flag_with_value(&word) else {
            self.other.push(single_line(word)?);
            return Ok(());
        };
        let value = match &word[flag.len()..] {
            "" => rest.next().ok_or_else(|| {
                format!("The build option {flag} is the last one: add its value after it.")
            })?,
            attached => attached.to_owned(),
        };
        let value = single_line(value)?;
        match kind {
            Flag::Define => {
                let (head, value) = value.split_once('=').unwrap_or((&value, "1"));
                self.set_macro(Macro { head: head.to_owned(), value: Some(value.to_owned()) })?;
            }
            Flag::Undefine => self.set_macro(Macro { head: value, value: None })?,
            Flag::IncludeDir => self.add_include_dir(normalize(&base.join(value))),
            Flag::Prelude => self.add_prelude(normalize(&base.join(value))),
        }
        Ok(())
    }

    pub(crate) fn add_prelude(&mut self, path: PathBuf) {
        push_new(&mut self.prelude, path);
    }

    pub(crate) fn add_include_dir(&mut self, path: PathBuf) {
        push_new(&mut self.include_dirs, path);
    }

    fn set_macro(&mut self, new: Macro) -> Result<(), String> {
        let is_name_part = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
        let name = new.name();
        if !name.starts_with(|it: char| !it.is_ascii_digit()) || !name.chars().all(is_name_part) {
            return Err(format!(
                "The build option {new} does not name a macro. Write -DNAME or -DNAME=VALUE."
            ));
        }
        self.macros.retain(|it| it.name() != name);
        self.macros.push(new);
        Ok(())
    }

    /// Whether the language is C++ for OpenCL.
    pub fn is_cpp(&self) -> bool {
        self.standard.as_ref().is_some_and(|it| it.to_ascii_uppercase().starts_with("CLC++"))
    }

    /// The options as a compiler's command line takes them.
    pub fn to_arguments(&self) -> Vec<String> {
        let mut arguments: Vec<String> = self.macros.iter().map(Macro::to_string).collect();
        arguments.extend(self.include_dirs.iter().map(|it| format!("-I{}", it.display())));
        for path in &self.prelude {
            arguments.extend(["-include".to_owned(), path.display().to_string()]);
        }
        arguments.extend(self.driver_arguments());
        arguments
    }

    /// The options that are left for the driver once macros and includes are written into the source.
    pub fn driver_arguments(&self) -> Vec<String> {
        let standard = self.standard.iter().map(|it| format!("-cl-std={it}"));
        standard.chain(self.other.iter().cloned()).collect()
    }
}

impl Macro {
    pub fn name(&self) -> &str {
        self.head.split('(').next().unwrap_or_default().trim_end()
    }
}

impl std::fmt::Display for Macro {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.value {
            Some(value) => write!(f, "-D{}={value}", self.head),
            None => write!(f, "-U{}", self.head),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flag {
    Define,
    Undefine,
    IncludeDir,
    Prelude,
}

/// The flag that the word begins with, if it is one whose value is attached or the next word.
pub(crate) fn flag_with_value(word: &str) -> Option<(&'static str, Flag)> {
    [
        ("-D", Flag::Define),
        ("-U", Flag::Undefine),
        ("-I", Flag::IncludeDir),
        ("-isystem", Flag::IncludeDir),
        ("-iquote", Flag::IncludeDir),
        ("-include", Flag::Prelude),
    ]
    .into_iter()
    .find(|(flag, _)| word.starts_with(flag))
}

/// A NUL would cut the driver's option string short, and a line break a `#define`.
fn single_line(word: String) -> Result<String, String> {
    if word.contains(['\0', '\n', '\r']) {
        return Err(format!("The build option {word:?} holds a line break or a NUL: remove it."));
    }
    Ok(word)
}

fn push_new(paths: &mut Vec<PathBuf>, path: PathBuf) {
    if !paths.contains(&path) {
        paths.push(path);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn add(words: &[&str]) -> (Vec<String>, Vec<String>) {
        let mut options = BuildOptions::default();
        let errors = options.add(words.iter().map(|it| it.to_string()), Path::new("/root"));
        (options.to_arguments(), errors)
    }

    #[test]
    fn the_later_option_wins() {
        let words = ["-DA=1", "-D", "B", "-cl-std=CL1.2", "-DA(x)=x", "-UB", "-cl-std=CL3.0"];
        assert_eq!(add(&words).0, ["-DA(x)=x", "-UB", "-cl-std=CL3.0"]);
    }

    #[test]
    fn paths_are_relative_to_the_base() {
        let words = ["-Iinc", "-I", "../up", "-I/abs", "-I./inc", "-include", "p.h"];
        assert_eq!(add(&words).0, ["-I/root/inc", "-I/up", "-I/abs", "-include", "/root/p.h"]);
    }

    #[test]
    fn a_bad_option_is_named_and_the_rest_kept() {
        let (arguments, errors) = add(&["-D=3", "-w\0", "-DOK", "-I"]);
        assert_eq!(arguments, ["-DOK=1"]);
        assert_eq!(errors.len(), 3);
        assert!(errors[0].contains("-D=3") && errors[2].contains("-I"), "{errors:?}");
    }
}
