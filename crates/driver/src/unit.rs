//! Building a [`Unit`]: its text for the driver, and the macros that only the driver knows.

use base::Permit;
use project::{Files, Inputs};
use workspace::{Define, Snapshot, Unit};

use crate::{
    ComputedIncludes, FlatSource, Limits, Session,
    devices::Target,
    flatten::{flatten, flatten_string},
    probe::Predefined,
};

/// The text for a driver, and the files that went into it.
pub fn flatten_unit(permit: Permit, unit: &Unit, files: &Files) -> (FlatSource, Inputs) {
    let (reader, options) = (files.reader(), &unit.context.options);
    let source = match unit.string() {
        Some(string) => flatten_string(permit, &unit.kernel, string, options, &reader),
        None => flatten(permit, &unit.kernel, options, &computed_includes(unit), &reader),
    };
    (source, reader.into_inputs())
}

fn computed_includes(unit: &Unit) -> ComputedIncludes {
    let mut computed = ComputedIncludes::default();
    for include in unit.analysis.source().includes() {
        let target = include.target.and_then(|it| unit.source_file(it));
        if let Some((at, target)) = unit.place(include.span).zip(target) {
            computed.insert(at, target.path().to_owned());
        }
    }
    computed
}

impl Session {
    /// Asks the driver about those of its own macros that the source tests, unless it was asked before, and records
    /// the answers in the snapshot's device. Returns whether the unit was analysed without one of them.
    pub async fn learn_macros(
        &mut self,
        target: &Target,
        unit: &Unit,
        source: &FlatSource,
        snapshot: &Snapshot,
        limits: Limits,
    ) -> bool {
        let (tested, options) = (source.tested_compiler_macros(), source.options());
        let new: Vec<String> = tested
            .iter()
            .filter(|name| !snapshot.device.has_asked(options, name))
            .cloned()
            .collect();
        if !new.is_empty() {
            let answers = self.predefined(target, source, &new, limits).await;
            for (name, answer) in new.into_iter().zip(answers) {
                let define = match answer {
                    Predefined::As(value) => Some(Define::Set { name: name.clone(), value }),
                    Predefined::No => Some(Define::Unset(name.clone())),
                    Predefined::Unknown => None,
                };
                snapshot.device.record_macro(options, name, define);
            }
        }
        unit.is_outdated_by_driver(&tested, snapshot)
    }
}
