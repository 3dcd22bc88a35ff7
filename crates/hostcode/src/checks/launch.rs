//! Whether a launch's sizes fit each other and the kernel.

use base::Mismatch;
use workspace::signature::Interface;

use super::{Finding, counted};
use crate::{Linker, ast::Span, facts::Launch, symbols::FileIndex, value::Value};

impl Linker<'_> {
    pub(super) fn wrong_launches(&mut self, file: FileIndex) -> Vec<Finding> {
        let index = self.index;
        let all = || {
            index
                .functions
                .iter()
                .flat_map(|it| it.facts.launches.iter().map(|launch| (it.file, launch)))
        };
        let is_here = |launch: &Launch| {
            launch.callers.iter().chain([&launch.site]).any(|it| index.file_of(*it) == Some(file))
        };
        let mut wrong: Vec<(Vec<Span>, Finding)> = Vec::new();
        for (from, launch) in all().filter(|it| {
            !it.1.moment.is_doubtful && !it.1.global.contains(&Some(0)) && is_here(it.1)
        }) {
            let calls: Vec<Span> = launch.callers.iter().copied().chain([launch.site]).collect();
            let targets = self.targets(&launch.kernel, from).unwrap_or_default();
            let for_all = |check: &dyn Fn(&Interface) -> Option<Finding>| {
                targets.iter().map(|it| check(it)).collect::<Option<Vec<_>>>()?.into_iter().next()
            };
            let mut allows_remainder = false;
            launch.kernel.for_each_kernel(&mut |it| {
                allows_remainder |= self.resolve(it, from).has_newer_standard
            });
            // A kernel that is launched in other dimensions too is written for both.
            let is_same_kernel = |other: &Value| {
                other.alternatives().iter().any(|it| launch.kernel.alternatives().contains(it))
            };
            let is_only_way = || {
                all().all(|(_, other)| {
                    other.dimensions == launch.dimensions || !is_same_kernel(&other.kernel)
                })
            };
            let finding = for_all(&|it| argument_count(launch, it, calls[0]))
                .or_else(|| for_all(&|it| required_size(launch, it, calls[0])))
                .or_else(|| {
                    remainder(launch, calls[0]).filter(|_| !allows_remainder && !targets.is_empty())
                })
                .or_else(|| {
                    for_all(&|it| dimensions(launch, it, calls[0])).filter(|_| is_only_way())
                });
            wrong.extend(finding.map(|it| (calls, it)));
        }
        // What is wrong in a helper whoever calls it is reported there, and not at its callers.
        let calls: Vec<Vec<Span>> = wrong.iter().map(|it| it.0.clone()).collect();
        wrong.retain(|(own, it)| {
            index.file_of(it.span) == Some(file)
                && !calls.iter().any(|other| other.len() < own.len() && own.ends_with(other))
        });
        wrong.into_iter().map(|it| it.1).collect()
    }
}

/// A launch with arguments has its count checked with them.
fn argument_count(launch: &Launch, kernel: &Interface, span: Span) -> Option<Finding> {
    let count = kernel.signature.parameters.len();
    let message = format!(
        "`{}` takes {}, and this gives none.",
        kernel.signature.name,
        counted(count, "argument")
    );
    (launch.argument_count == Some(0) && count > 0 && kernel.is_complete)
        .then(|| Finding::error(Mismatch::Count, span, message).at(kernel, None))
}

fn required_size(launch: &Launch, kernel: &Interface, span: Span) -> Option<Finding> {
    let required = kernel.required_work_group.filter(|_| !launch.local.is_empty())?;
    let given = |dimension: usize| launch.local.get(dimension).copied().unwrap_or(Some(1));
    let dimension =
        (0..3).find(|it| given(*it).is_some_and(|size| size as u64 != required[*it]))?;
    let message = format!(
        "The local size is {} in dimension {dimension}, but `{}` has `reqd_work_group_size({}, {}, {})`. Launch it with that size.",
        given(dimension)?,
        kernel.signature.name,
        required[0],
        required[1],
        required[2]
    );
    Some(Finding::error(Mismatch::LocalSize, span, message).at(kernel, None))
}

fn remainder(launch: &Launch, span: Span) -> Option<Finding> {
    let mut sizes = launch
        .global
        .iter()
        .zip(&launch.local)
        .enumerate()
        .filter_map(|(dimension, it)| Some((dimension, (*it.0)?, (*it.1)?)));
    let (dimension, global, local) =
        sizes.find(|(_, global, local)| *global > 0 && *local > 0 && global % local != 0)?;
    let which =
        if launch.global.len() > 1 { format!(" in dimension {dimension}") } else { String::new() };
    let message = format!(
        "The local size {local} does not divide the global size {global}{which}. Round the global size up to {}, and \
         let the kernel skip the extra work-items.",
        (global as u64).next_multiple_of(local as u64)
    );
    Some(Finding::error(Mismatch::LocalSize, span, message))
}

fn dimensions(launch: &Launch, kernel: &Interface, span: Span) -> Option<Finding> {
    let (name, used) = (&kernel.signature.name, kernel.signature.dimension_use);
    let count = launch.dimensions.filter(|it| {
        *it <= 3 && kernel.has_stable_dimensions && !used.is_flexible && used.ids.contains(&true)
    })?;
    // A kernel that asks for sizes too may flatten its ids, and so fit any number of dimensions.
    let missing = (count..3).find(|it| used.ids[*it] && !used.sizes.contains(&true));
    let extra = (1..count).find(|it| {
        !used.ids[*it]
            && !used.sizes[*it]
            && launch.global.get(*it).is_some_and(|size| *size != Some(1))
    });
    let launched = counted(count, "dimension");
    let message = match (missing, extra) {
        (Some(dimension), _) => format!(
            "This launch has {launched}, but `{name}` asks for its id in dimension {dimension}, which is then always 0."
        ),
        (_, Some(dimension)) => format!(
            "This launch has {launched}, but `{name}` never asks for its id in dimension {dimension}. The work-items along it all do the same."
        ),
        _ => return None,
    };
    Some(Finding::warning(Mismatch::Dimensions, span, message).at(kernel, None))
}
