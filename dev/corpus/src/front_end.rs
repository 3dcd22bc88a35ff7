//! Running the front end on a kernel of the corpus.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use sema::{
    Analysis, Define, FileId, Language, LoadError, Loader, Options, Request, Severity, Source,
};

use crate::Kernel;
use crate::clang::{Clang, ErrorLine};

/// Reads each file once. The corpus never changes.
#[derive(Default)]
pub struct DiskLoader(Mutex<HashMap<PathBuf, Result<Source, LoadError>>>);

impl Loader for DiskLoader {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || {
            read(path)
                .map(|text| Source { text: text.into(), revision: 1 })
                .map_err(|_| LoadError::NotFound)
        };
        files.entry(path.to_owned()).or_insert_with(read).clone()
    }
}

pub fn read(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).into_owned())
}

impl DiskLoader {
    pub fn request<'a>(
        &'a self,
        kernel: &'a Kernel,
        text: impl Into<Arc<str>>,
        options: &'a Options,
    ) -> Request<'a> {
        Request { path: &kernel.path, text: text.into(), options, loader: self }
    }
}

impl Kernel {
    /// Its options for the front end, with the default device.
    pub fn front_end_options(&self) -> Options {
        let values = |prefix: &'static str| {
            self.options.iter().filter_map(move |option| option.strip_prefix(prefix))
        };
        Options {
            language: values("-cl-std=").next_back().and_then(Language::from_cl_std),
            defines: values("-D").map(Define::from_option).collect(),
            include_folders: values("-I").map(PathBuf::from).collect(),
            ..Options::default()
        }
    }

    /// The same for a device that has the extensions and features of clang's.
    pub fn options_like(&self, clang: &Clang) -> Result<Options> {
        let macros = clang.macros(&self.options)?;
        let names = |prefix: &str| {
            macros
                .iter()
                .map(|(name, _)| name.clone())
                .filter(|name| name.starts_with(prefix))
                .collect()
        };
        let mut options = self.front_end_options();
        (options.target.extensions, options.target.features) = (names("cl_"), names("__opencl_c_"));
        Ok(options)
    }
}

/// Every error, those in headers' function bodies included.
pub fn errors(analysis: &Analysis) -> Vec<ErrorLine> {
    let errors = analysis
        .all_diagnostics()
        .into_iter()
        .filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors
        .map(|error| {
            let file = analysis.source().file(error.span.file);
            let header = (error.span.file != FileId::MAIN).then(|| file.path.to_path_buf());
            let line = 1 + file.text[..error.span.start as usize].matches('\n').count();
            ErrorLine { header, line, message: error.message }
        })
        .collect()
}

/// The errors that are on a line where the other of the two has none.
pub fn differing_lines(clang: &Clang, kernel: &Kernel) -> Result<Vec<String>> {
    let (text, options) = (read(&kernel.path)?, kernel.options_like(clang)?);
    let ours = errors(&sema::analyze(&DiskLoader::default().request(kernel, &*text, &options)));
    let theirs = clang.errors(kernel, &text)?;
    let only = |who: &str, these: &[ErrorLine], those: &[ErrorLine]| -> Vec<String> {
        let alone = these.iter().filter(|this| !those.iter().any(|that| this.is_on_line_of(that)));
        alone.map(|error_line| format!("only {who} {error_line}")).collect()
    };
    Ok([only("we", &ours, &theirs), only("clang", &theirs, &ours)].concat())
}
