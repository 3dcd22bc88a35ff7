//! Lowers every kernel that clang accepts, and validates the result.

use anyhow::Result;
use simulator::Module;

use crate::{Kernel, clang::Clang, front_end, in_parallel};

#[derive(Debug, Default)]
pub struct Lowered {
    /// Those that clang accepts.
    pub files: usize,
    pub kernels: usize,
    pub invalid: Vec<String>,
    /// For each file, the first thing that the simulator refuses.
    pub refused: Vec<String>,
}

pub fn check(clang: &Clang, files: &[&Kernel], jobs: usize) -> Result<Lowered> {
    let loader = front_end::DiskLoader::default();
    let results = in_parallel(files, jobs, |file| {
        let text = front_end::read(&file.path)?;
        if !clang.errors(file, &text)?.is_empty() {
            return Ok(Lowered::default());
        }
        let analysis = sema::analyze(&loader.request(file, &*text, &file.options_like(clang)?));
        let kernels = analysis.model().functions().filter(|it| it.is_kernel && it.body.is_some());
        let kernels = Vec::from_iter(kernels.map(|it| it.symbol));
        let program = ir::lower(&analysis, &kernels);
        let named = |what: &str| format!("{}: {what}", file.path.display());
        let mut lowered = Lowered { files: 1, kernels: kernels.len(), ..Lowered::default() };
        match program.validate() {
            Err(fault) => lowered.invalid.push(named(&fault)),
            Ok(()) => {
                let module = Module::new(program);
                lowered.refused.extend(
                    (0..kernels.len()).find_map(|it| module.refusal(it)).map(|it| named(&it.what)),
                );
            }
        }
        Ok(lowered)
    })?;
    Ok(results.into_iter().fold(Lowered::default(), |all, it| Lowered {
        files: all.files + it.files,
        kernels: all.kernels + it.kernels,
        invalid: [all.invalid, it.invalid].concat(),
        refused: [all.refused, it.refused].concat(),
    }))
}
