//! Lowers and compiles the steps' kernels for the simulator.

use std::sync::Arc;

use base::{Check, Code};
use ir::TokenRange;
use project::{Diagnostic, FileRange};
use simulator::{Module, Refusal};
use workspace::{
    Unit,
    signature::{kernel_names, kernels},
};

use crate::{Cause, Failure, Step};

#[derive(Clone)]
pub(crate) struct Kernel {
    unit: Unit,
    pub(crate) module: Arc<Module>,
    /// Among the module's kernels.
    pub(crate) index: usize,
}

impl Kernel {
    /// Steps with the same program share a module, and so its program-scope variables.
    pub(super) fn compile_all(steps: &[Step<'_>], units: &[Unit]) -> Result<Vec<Kernel>, Failure> {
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
            let kernels = Kernel::compile(unit, &names).map_err(|error| match error {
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

    pub(crate) fn compile(unit: &Unit, names: &[&str]) -> Result<Vec<Kernel>, NotCompiled> {
        let model = unit.analysis.model();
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
        let program = ir::lower(&unit.analysis, &symbols);
        if let Err(fault) = program.validate() {
            let what = format!("this program, which it reads wrongly ({fault})");
            return Err(NotCompiled::Failed(
                cannot_simulate(FileRange::top(&unit.kernel), &what).into(),
            ));
        }
        let module = Arc::new(Module::new(program));
        let kernels = Vec::from_iter((0..names.len()).map(|index| Kernel {
            unit: unit.clone(),
            module: module.clone(),
            index,
        }));
        match kernels.iter().find_map(|it| Some(it.refusal(module.refusal(it.index)?))) {
            Some(refusal) => Err(NotCompiled::Failed(refusal.into())),
            None => Ok(kernels),
        }
    }

    pub(super) fn place(&self, range: TokenRange) -> FileRange {
        self.unit
            .place(self.unit.analysis.source().display(range))
            .unwrap_or_else(|| FileRange::top(&self.unit.kernel))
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
