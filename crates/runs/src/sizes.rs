//! A step's sizes as numbers. The entry may write them as expressions over the defines of a build.

use std::collections::BTreeMap;

use project::{
    Diagnostic,
    manifest::run::{SIZE_KEYS, Size},
};
use serde::{Deserialize, Serialize};
use workspace::Unit;

use crate::Step;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Sizes {
    pub(crate) global: Vec<u64>,
    /// `None` leaves it to the kernel or the driver.
    pub(crate) local: Option<Vec<u64>>,
    pub(crate) counts: Counts,
}

/// The value of each expression that stands for an argument's size.
pub(crate) type Counts = BTreeMap<String, u64>;

impl Sizes {
    /// Those that are plain numbers, and so known before any source is read. A list with an expression is left out.
    pub(crate) fn as_written(step: &Step<'_>) -> Sizes {
        Sizes {
            global: numbers(step.global).unwrap_or_default(),
            local: step.local.and_then(numbers),
            counts: Counts::new(),
        }
    }

    pub(crate) fn has_expression(step: &Step<'_>) -> bool {
        numbers(step.global).is_none()
            || step.local.is_some_and(|it| numbers(it).is_none())
            || !count_expressions(step).is_empty()
    }

    pub(crate) fn of(step: &Step<'_>, unit: &Unit) -> Result<Sizes, Diagnostic> {
        let list = |key: &str, sizes: &[Size]| {
            evaluate_all(sizes, unit).map_err(|it| step.error_at(&[key], it))
        };
        let count = |(path, text): (Vec<String>, &str)| {
            Ok((
                text.to_owned(),
                evaluate(text, unit).map_err(|it| step.entry.error_at(&path, it))?,
            ))
        };
        let sizes = Sizes {
            global: list("global", step.global)?,
            local: step.local.map(|it| list("local", it)).transpose()?,
            counts: count_expressions(step)
                .into_iter()
                .map(count)
                .collect::<Result<_, Diagnostic>>()?,
        };
        step.check_global(&sizes.global)?;
        Ok(sizes)
    }
}

/// `None` if one is an expression.
pub(crate) fn numbers(sizes: &[Size]) -> Option<Vec<u64>> {
    let number = |size: &Size| match size {
        Size::Number(number) => Some(*number),
        Size::Expression(_) => None,
    };
    sizes.iter().map(number).collect()
}

pub(crate) fn evaluate_all(sizes: &[Size], unit: &Unit) -> Result<Vec<u64>, String> {
    let number = |size: &Size| match size {
        Size::Number(number) => Ok(*number),
        Size::Expression(text) => evaluate(text, unit),
    };
    sizes.iter().map(number).collect()
}

fn evaluate(text: &str, unit: &Unit) -> Result<u64, String> {
    match syntax::preprocess::integer_after(unit.analysis.source(), text) {
        Ok(value @ 1..) => Ok(value as u64),
        Ok(value) => Err(format!("{text:?} comes to {value}, but a size must be above 0.")),
        Err(reason) => Err(not_an_integer(text, &reason)),
    }
}

/// `reason` is a sentence.
pub(crate) fn not_an_integer(text: &str, reason: &str) -> String {
    format!(
        "{text:?} has no value. {reason} Write an integer expression over the macros of the options or the source."
    )
}

/// Each with the path to it from the entry.
fn count_expressions<'a>(step: &Step<'a>) -> Vec<(Vec<String>, &'a str)> {
    let mut found = Vec::new();
    for key in SIZE_KEYS {
        let own = step.args.iter().map(|(name, value)| (step.path_to(&["args", name, key]), value));
        let shared = step.entry.run().buffers.iter();
        let shared =
            shared.map(|(name, value)| (["buffers", name, key].map(str::to_owned).to_vec(), value));
        found.extend(
            own.chain(shared).filter_map(|(path, value)| Some((path, value[key].as_str()?))),
        );
    }
    found
}
