//! Lowers and compiles the steps' kernels for the simulator.

use std::sync::Arc;

use base::{Check, Code};
use ir::TokenRange;
use project::{Diagnostic, FileRange};
use sema::Analysis;
use simulator::{Launch, Module, Refusal};
use workspace::{
    Unit,
    signature::{kernel_names, kernels},
};

use crate::{Cause, Failure, Job};

#[derive(Clone)]
pub(crate) struct Kernel {
    unit: Unit,
    /// What the module was lowered from.
    analysis: Analysis,
    pub(crate) module: Arc<Module>,
    /// Among the module's kernels.
    pub(crate) index: usize,
}

impl Kernel {
    /// Steps with the same program share a module, and so its program-scope variables.
    pub(super) fn compile_all(job: &Job<'_>, units: &[Unit]) -> Result<Vec<Kernel>, Failure> {
        let steps = &job.steps;
        let hashes = Vec::from_iter(units.iter().map(Unit::token_hash));
        let mut compiled: Vec<Option<Kernel>> = vec![None; steps.len()];
        for (first, unit) in units.iter().enumerate() {
            if compiled[first].is_some() {
                continue;
            }
            let sharing = Vec::from_iter((first..steps.len()).filter(|it| {
                hashes[*it] == hashes[first]
                    && units[*it].analysis.options() == unit.analysis.options()
            }));
            let names = Vec::from_iter(sharing.iter().map(|it| steps[*it].kernel));
            let kernels =
                Kernel::compile(unit, &names, job.is_debugged).map_err(|error| match error {
                    NotCompiled::Missing(index) => {
                        steps[sharing[index]].missing_kernel(kernel_names(unit)).into()
                    }
                    NotCompiled::Failed(failure) => failure,
                })?;
            sharing
                .into_iter()
                .zip(kernels)
                .for_each(|(step, kernel)| compiled[step] = Some(kernel));
        }
        Ok(compiled.into_iter().flatten().collect())
    }

    pub(crate) fn compile(
        unit: &Unit,
        names: &[&str],
        is_debugged: bool,
    ) -> Result<Vec<Kernel>, NotCompiled> {
        let analysis = if is_debugged {
            unit.analysis.without_deferred_bodies()
        } else {
            unit.analysis.clone()
        };
        let model = analysis.model();
        let dialect = model.dialect();
        let what = (dialect.is_cpp.then_some("C++ for OpenCL"))
            .or((dialect.address_bits != 64).then_some("a device with 32-bit addresses"));
        if let Some(what) = what {
            return Err(NotCompiled::Failed(
                cannot_simulate(FileRange::top(&unit.kernel), what).into(),
            ));
        }
        let errors = Vec::from_iter(
            unit.all_diagnostics().into_iter().filter(|it| it.is_error() && it.rule().is_none()),
        );
        if !errors.is_empty() {
            return Err(NotCompiled::Failed(Failure::of_all(Cause::Build, errors)));
        }
        let symbol = |(index, name): (usize, &&str)| {
            kernels(model)
                .find(|it| model.name(it.symbol) == *name)
                .map(|it| it.symbol)
                .ok_or(NotCompiled::Missing(index))
        };
        let symbols: Vec<_> = names.iter().enumerate().map(symbol).collect::<Result<_, _>>()?;
        let lower = if is_debugged { ir::lower_for_debugging } else { ir::lower };
        let program = lower(&analysis, &symbols);
        if let Err(fault) = program.validate() {
            let what = format!("this program, which it reads wrongly ({fault})");
            return Err(NotCompiled::Failed(
                cannot_simulate(FileRange::top(&unit.kernel), &what).into(),
            ));
        }
        let module = Arc::new(Module::new(program));
        let kernels = Vec::from_iter((0..names.len()).map(|index| Kernel {
            unit: unit.clone(),
            analysis: analysis.clone(),
            module: module.clone(),
            index,
        }));
        match kernels.iter().find_map(|it| Some(it.refusal(module.refusal(it.index)?))) {
            Some(refusal) => Err(NotCompiled::Failed(refusal.into())),
            None => Ok(kernels),
        }
    }

    pub(crate) fn place(&self, range: TokenRange) -> FileRange {
        self.unit.place_of_tokens(range)
    }

    pub(super) fn for_debugger(&self, launch: Launch) -> debugger::Kernel {
        debugger::Kernel::new(self.unit.clone(), self.analysis.clone(), launch)
    }

    pub(super) fn refusal(&self, Refusal { what, range }: &Refusal) -> Diagnostic {
        cannot_simulate(self.place(*range), what)
    }
}

pub(crate) enum NotCompiled {
    /// No kernel has the name at this index.
    Missing(usize),
    Failed(Failure),
}

fn cannot_simulate(place: FileRange, what: &str) -> Diagnostic {
    let message = format!(
        "The simulator cannot simulate {what}. Run the kernel on a device, or leave this part out with `#ifdef`."
    );
    Diagnostic::error(place, message).with_code(Code::Simulator(Check::CannotSimulate))
}
