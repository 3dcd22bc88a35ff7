//! Runs the lints with the project's levels and the device's limits.

use std::sync::PoisonError;

use driver::devices::Target;
use host::Reach;
use lints::{Level, Limits, Lint, Rule, Settings};
use project::{Note, Problem, Severity, manifest};
use serde_json::Value;

use super::{Memory, Unit, World, front_end};
use crate::findings::{Finding, Judge};

impl Unit {
    /// Adds the lints of the file that was asked about.
    pub(crate) fn linted(mut self, world: &World, memory: &Memory) -> Unit {
        let manifest = self.context.manifest.as_ref().and_then(|it| it.manifest.as_ref());
        let set = manifest.into_iter().flat_map(|it| it.contents.lints.levels());
        let levels = set.filter_map(|(name, set)| Some((Rule::from_name(name)?, level(set?))));
        let settings = Settings { levels: levels.collect(), limits: world.device.limits.as_ref() };
        let mut linter = memory.linter.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lints = linter.lint(&self.analysis, self.focus, &settings);
        if let Some(certainty) = self.certainty(self.analysis.diagnostics()) {
            lints.retain(|it| {
                it.span.file == sema::FileId::MAIN
                    && certainty.is_clear(it.span.range().start, reach(it.rule))
            });
        }
        let findings: Vec<Finding> =
            lints.into_iter().filter_map(|it| finding(&self, it)).collect();
        self.findings.extend(findings);
        self
    }
}

/// In a host string, how much of the code must be free of holes and of names from elsewhere.
fn reach(rule: Rule) -> Reach {
    match rule {
        Rule::DivergentBarrier
        | Rule::MissingBarrier
        | Rule::RacyUpdate
        | Rule::Uninitialized
        | Rule::Unused => Reach::Function,
        _ => Reach::Statement,
    }
}

fn level(level: manifest::lints::Level) -> Level {
    match level {
        manifest::lints::Level::Off => Level::Off,
        manifest::lints::Level::Hint => Level::Hint,
        manifest::lints::Level::Information => Level::Information,
        manifest::lints::Level::Warning => Level::Warning,
        manifest::lints::Level::Error => Level::Error,
    }
}

fn finding(unit: &Unit, lint: Lint) -> Option<Finding> {
    let severity = match lint.level {
        Level::Off => return None,
        Level::Hint => Severity::Hint,
        Level::Information => Severity::Information,
        Level::Warning => Severity::Warning,
        Level::Error => Severity::Error,
    };
    let note = |it: sema::Note| Some(Note { place: unit.place(it.span)?, message: it.message });
    let notes = lint.notes.into_iter().filter_map(note).collect();
    let problem = Problem { notes, ..Problem::new(severity, unit.place(lint.span)?, lint.message) };
    Some(Finding {
        code: Some(lint.rule.name()),
        fixes: lint.fixes.iter().filter_map(|it| front_end::fix(unit, it)).collect(),
        ..Finding::new(problem, Judge::Lint(lint.rule))
    })
}

/// What the device does not tell is taken to be unlimited.
pub(super) fn limits(Target { device, .. }: &Target) -> Limits {
    let limit =
        |it: Option<&Value>| it.and_then(Value::as_u64).filter(|it| *it > 0).unwrap_or(u64::MAX);
    let sizes = device.value("CL_DEVICE_MAX_WORK_ITEM_SIZES");
    Limits {
        device: device.name.clone(),
        local_memory: limit(device.value("CL_DEVICE_LOCAL_MEM_SIZE")),
        constant_buffer: limit(device.value("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE")),
        work_group_size: limit(device.value("CL_DEVICE_MAX_WORK_GROUP_SIZE")),
        work_item_sizes: [0, 1, 2].map(|along| limit(sizes.and_then(|it| it.get(along)))),
    }
}

/// Whether a driver's problem says what the lint does. The phrases are clang's and NVIDIA's.
pub(crate) fn is_repeated(rule: Rule, lint: &Problem, theirs: &Problem) -> bool {
    let phrases: &[&str] = match rule {
        Rule::DoublePromotion => &["double precision", "floating-point precision"],
        Rule::VectorCastComma => &["comma operator", "result unused", "has no effect"],
        Rule::ConstantIndex => &["array index", "subscript out of range"],
        Rule::PrintfFormat => &["format", "conversion", "modifier", "data argument"],
        Rule::Uninitialized => &["uninitialized", "before its value is set"],
        Rule::Unused => &[
            "unused variable",
            "unused parameter",
            "unused function",
            "set but",
            "never referenced",
        ],
        Rule::DivergentBarrier | Rule::MissingBarrier | Rule::RacyUpdate | Rule::DeviceLimit => &[],
    };
    phrases.iter().any(|it| theirs.message.contains(it))
        && lint.place.file == theirs.place.file
        && (lint.place.start().line..=lint.place.end().line).contains(&theirs.place.start().line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opencl_json_knows_exactly_the_rules() {
        let names: Vec<&str> = manifest::lints::Lints::default().levels().map(|it| it.0).collect();
        assert_eq!(names, Rule::ALL.map(Rule::name));
    }
}
