//! The variants that an entry's `tune` describes: the combinations of its defines and local sizes that meet its
//! constraints.

use project::{
    Diagnostic,
    manifest::run::{Budget, Size, Tune},
};
use protocol::runs::{Define, text};
use serde_json::Value;
use syntax::{TokenKind, lexer, preprocess};
use tuning::{Constraint, Level, Space, SpaceError};
use workspace::Unit;

use super::MAX_VARIANTS;
use crate::{Entry, Job, limits, sizes, source};

pub(super) struct VariantSpace {
    /// The values of each define. They are the first parameters of a point.
    pub(super) defines: Vec<Vec<Define>>,
    /// The last parameter. Empty if each variant has the size that its kernel requires, or else the entry's.
    locals: Vec<Vec<Size>>,
    pub(super) points: Space,
    /// The constraints that depend on macros of the source, with their indices. Only a variant's own text can tell.
    late_constraints: Vec<(usize, String)>,
    pub(super) budget: Budget,
    pub(super) seed: u64,
}

impl VariantSpace {
    pub(super) fn new(job: &Job<'_>) -> Result<VariantSpace, Diagnostic> {
        let (entry, tune) = (job.entry, job.entry.run().tune.clone().unwrap_or_default());
        check(entry, &tune)?;
        let (defines, unit) =
            (defines(entry)?, source::unit(&job.steps[0], &job.options, &job.snapshot)?);
        let has_required_size = workspace::signature::signature(&unit, job.steps[0].kernel)
            .is_some_and(|it| it.required_work_group.is_some());
        let locals = match tune.local.is_empty() && defines.is_empty() && !has_required_size {
            true => limits::candidate_local_sizes(
                &job.sizes[0].global,
                job.target()?.info.max_work_group_size,
            )
            .into_iter()
            .map(|it| it.into_iter().map(Size::Number).collect())
            .collect(),
            false => tune.local,
        };

        // Most constraints need no more than the numbers of the tune and of the options.
        let options = unit
            .context
            .options
            .macros
            .iter()
            .filter_map(|it| Some((it.head.as_str(), it.value.as_deref()?)));
        let fixed =
            Vec::from_iter(options.filter(|it| {
                names(it.1).is_empty() && defines.iter().all(|all| all[0].name != it.0)
            }));
        let tuned = |name: &str| {
            defines.iter().position(|all| {
                all[0].name == name && all.iter().all(|it| names(&it.value).is_empty())
            })
        };
        let (mut early, mut late_constraints) = (Vec::new(), Vec::new());
        for (index, text) in tune.constraints.iter().enumerate() {
            let free = names(text).into_iter().filter(|name| fixed.iter().all(|it| it.0 != *name));
            match free.map(tuned).collect::<Option<Vec<usize>>>() {
                Some(parameters) => early.push((index, text, parameters)),
                None => late_constraints.push((index, text.clone())),
            }
        }
        let (fixed, all_defines) = (&fixed, &defines);
        let tests = Vec::from_iter(early.iter().map(|(index, text, parameters)| {
            move |levels: &[Level]| {
                let own = Vec::from_iter(
                    parameters
                        .iter()
                        .zip(levels)
                        .map(|(it, level)| all_defines[*it][usize::from(*level)].clone()),
                );
                let macros = Vec::from_iter(
                    own.iter()
                        .map(|it| (it.name.as_str(), it.value.as_str()))
                        .chain(fixed.iter().copied()),
                );
                holds(entry, (*index, text), &own, preprocess::integer_with(&macros, text))
            }
        }));
        let constraints = Vec::from_iter(
            early
                .iter()
                .zip(&tests)
                .map(|(it, holds)| Constraint { parameters: it.2.clone(), holds }),
        );
        let levels = Vec::from_iter(defines.iter().map(Vec::len).chain([locals.len().max(1)]));
        let points = Space::new(&levels, &constraints).map_err(|error| match error {
            SpaceError::Constraint(diagnostic) => diagnostic,
            SpaceError::TooLarge => entry.error_at(
                &["tune"],
                "This makes millions of variants. Try fewer values, or add \"constraints\".",
            ),
        })?;
        match points.count() {
            0 => Err(entry.error_at(
                &["tune", "constraints"],
                "No variant meets all constraints. Loosen one.",
            )),
            count
                if count > MAX_VARIANTS
                    && tune.budget.seconds.is_none()
                    && tune.budget.variants.is_none() =>
            {
                let message = format!(
                    "This makes {} variants. Add a \"budget\", such as {{ \"seconds\": 600 }}.",
                    text::count(count as u64)
                );
                Err(entry.error_at(&["tune"], message))
            }
            _ => Ok(VariantSpace {
                defines,
                locals,
                points,
                late_constraints,
                budget: tune.budget,
                seed: tune.seed,
            }),
        }
    }

    pub(super) fn defines_at(&self, point: usize) -> Vec<Define> {
        self.defines
            .iter()
            .zip(self.points.point(point))
            .map(|(all, level)| all[usize::from(*level)].clone())
            .collect()
    }

    pub(super) fn local_at(&self, point: usize) -> Option<&[Size]> {
        self.locals
            .get(usize::from(self.points.point(point)[self.defines.len()]))
            .map(Vec::as_slice)
    }

    /// The name and the values of each parameter, in words.
    pub(super) fn parameters(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        let side = |size: &Size| match size {
            Size::Number(number) => number.to_string(),
            Size::Expression(text) => text.clone(),
        };
        let locals = self.locals.iter().map(|it| Vec::from_iter(it.iter().map(side)).join(" × "));
        let defines = self
            .defines
            .iter()
            .map(|all| (all[0].name.as_str(), all.iter().map(|it| it.value.clone()).collect()));
        defines.chain([("local", locals.collect())])
    }

    /// Whether a point meets the constraints that its own `unit` is needed for.
    pub(super) fn admits(
        &self,
        entry: Entry<'_>,
        point: usize,
        unit: impl FnOnce() -> Result<Unit, Diagnostic>,
    ) -> Result<bool, Diagnostic> {
        if self.late_constraints.is_empty() {
            return Ok(true);
        }
        let (unit, defines) = (unit()?, self.defines_at(point));
        self.late_constraints.iter().try_fold(true, |so_far, (index, text)| {
            Ok(so_far
                && holds(
                    entry,
                    (*index, text),
                    &defines,
                    preprocess::integer_after(unit.analysis.source(), text),
                )?)
        })
    }
}

/// The build options that give each tuned define its first value.
pub(crate) fn first_options(entry: Entry<'_>) -> Result<Vec<String>, Diagnostic> {
    Ok(defines(entry)?.iter().map(|it| it[0].option()).collect())
}

fn check(entry: Entry<'_>, tune: &Tune) -> Result<(), Diagnostic> {
    let (path, message): (&[&str], _) = match tune.budget {
        _ if !entry.run().steps.is_empty()
            && (!tune.local.is_empty() || tune.defines.is_empty()) =>
        {
            (
                &["tune"],
                "With \"steps\", only defines can be tuned. List them in \"tune\", with no \"local\".",
            )
        }
        Budget { seconds: Some(..=0.0), .. } => {
            (&["tune", "budget", "seconds"], "The budget must be more than 0 seconds.")
        }
        Budget { variants: Some(0), .. } => {
            (&["tune", "budget", "variants"], "The budget must be at least 1 variant.")
        }
        _ => return Ok(()),
    };
    Err(entry.error_at(path, message))
}

fn defines(entry: Entry<'_>) -> Result<Vec<Vec<Define>>, Diagnostic> {
    let of_name = |(name, values): (&String, &Value)| {
        let define = |value: &Value| {
            let value = match value {
                Value::String(text) => text.clone(),
                Value::Number(number) => number.to_string(),
                Value::Bool(it) => u8::from(*it).to_string(),
                _ => return None,
            };
            Some(Define { name: name.clone(), value })
        };
        let values = values.as_array().filter(|it| !it.is_empty());
        values.and_then(|it| it.iter().map(define).collect()).ok_or_else(|| {
            entry.error_at(
                &["tune", "defines", name],
                format!("{name} needs a list of numbers or strings, such as [1, 2, 4]."),
            )
        })
    };
    entry.run().tune.iter().flat_map(|it| &it.defines).map(of_name).collect()
}

/// The identifiers in a text, each once.
pub(super) fn names(text: &str) -> Vec<&str> {
    let mut names = Vec::from_iter(
        lexer::lex(text).filter(|it| it.kind == TokenKind::Identifier).map(|it| &text[it.range()]),
    );
    names.sort_unstable();
    names.dedup();
    names
}

/// `value` is that of the constraint with the `defines`.
fn holds(
    entry: Entry<'_>,
    (index, text): (usize, &str),
    defines: &[Define],
    value: Result<i128, String>,
) -> Result<bool, Diagnostic> {
    value.map(|it| it != 0).map_err(|reason| {
        let used = defines.iter().filter(|it| names(text).contains(&it.name.as_str()));
        let values = Vec::from_iter(used.map(|it| format!("{}={}", it.name, it.value))).join(", ");
        let start = if values.is_empty() { String::new() } else { format!("With {values}, ") };
        entry.error_at(
            &["tune", "constraints", &index.to_string()],
            start + &sizes::not_an_integer(text, &reason),
        )
    })
}
