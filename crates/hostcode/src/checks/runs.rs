//! Groups a file's arguments into runs, and finds the kernels of each.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use workspace::signature::Interface;

use super::{Finding, argument};
use crate::{Linker, facts::Argument, parse::identifiers, symbols::FileIndex, value::Value};
use base::Mismatch;

/// With fewer arguments, a run could fit a kernel by chance.
const MIN_MATCHED: usize = 3;

/// The arguments that one block sets on one kernel object, with no launch between them.
pub(super) struct Run<'a> {
    pub(super) arguments: Vec<&'a Argument>,
    /// All that its function sets.
    pub(super) all: &'a [Argument],
    /// What the kernel object may be. Never empty.
    pub(super) targets: Vec<Arc<Interface>>,
}

impl Run<'_> {
    /// For each argument, what is wrong with it whichever kernel the object is.
    pub(super) fn findings(&self, converts: bool) -> Vec<Option<Finding>> {
        let fits = |argument: &Argument, kernel: &Interface| {
            argument::check(argument, kernel, converts).is_none()
        };
        let mistakes: Vec<usize> = (self.targets.iter())
            .map(|kernel| self.arguments.iter().filter(|it| !fits(it, kernel)).count())
            .collect();
        let finding = |argument: &&Argument| {
            let each = self.targets.iter().zip(&mistakes);
            // The real kernel takes the run's other arguments.
            let takes_others = |(kernel, mistakes): &(&Arc<Interface>, &usize)| {
                **mistakes == usize::from(!fits(argument, kernel))
            };
            let mut kernels: Vec<&Arc<Interface>> =
                each.filter(takes_others).map(|it| it.0).collect();
            let is_narrowed = !kernels.is_empty() && self.arguments.len() >= MIN_MATCHED;
            if !is_narrowed {
                kernels = self.targets.iter().collect();
            }
            // A size that is not even that of the data is not excused by a parameter of unknown type.
            kernels.retain(|it| {
                !argument::has_other_size(argument) || argument::is_judged(argument, it)
            });
            let findings: Vec<Finding> = kernels
                .iter()
                .map(|it| argument::check(argument, it, converts))
                .collect::<Option<_>>()?;
            let is_clear = self.targets.len() == 1
                || is_narrowed
                || argument::has_other_size(argument)
                || findings.iter().all(|it| it.mismatch == Mismatch::Index);
            // Of several kernels, name one that the function's other arguments fit. If they fit none, the code may be dead.
            let is_sibling = |it: &&Argument| {
                it.site != argument.site
                    && it.site.item == argument.site.item
                    && !it.moment.is_doubtful
                    && it.kernel == argument.kernel
            };
            let position = kernels.iter().position(|kernel| {
                self.targets.len() > 1
                    && self.all.iter().filter(is_sibling).all(|it| fits(it, kernel))
            });
            findings.into_iter().nth(position.or(is_clear.then_some(0))?)
        };
        self.arguments.iter().map(finding).collect()
    }
}

impl<'a> Linker<'a> {
    pub(super) fn runs(&mut self, file: FileIndex) -> Vec<Run<'a>> {
        let index = self.index;
        let (mut runs, mut unlinked) = (Vec::new(), Vec::new());
        for function in &index.functions {
            let is_here =
                |it: &&Argument| !it.moment.is_doubtful && index.file_of(it.site) == Some(file);
            let launches_before = |it: &Argument| {
                function
                    .facts
                    .launches
                    .partition_point(|launch| launch.moment.order < it.moment.order)
            };
            let key = |it: &Argument| {
                (it.handle, it.moment.block, launches_before(it), it.list, kernel_ids(&it.kernel))
            };
            let mut keyed: Vec<_> =
                function.facts.arguments.iter().filter(is_here).map(|it| (key(it), it)).collect();
            keyed.sort_by(|a, b| a.0.cmp(&b.0));
            for group in keyed.chunk_by(|a, b| a.0 == b.0) {
                let mut arguments: Vec<&Argument> = group.iter().map(|it| it.1).collect();
                // A macro that checks for errors may evaluate its argument twice.
                arguments.dedup_by_key(|it| (it.site, it.index));
                match self.targets(&arguments[0].kernel, function.file) {
                    Some(targets) => {
                        runs.push(Run { arguments, all: &function.facts.arguments, targets })
                    }
                    None => unlinked.push(arguments),
                }
            }
        }
        let linked: FxHashSet<_> =
            runs.iter().flat_map(|it| &it.arguments).map(|it| it.site).collect();
        unlinked.retain(|run| {
            run.len() >= MIN_MATCHED && run.iter().all(|it| !linked.contains(&it.site))
        });
        let named = if unlinked.is_empty() { Vec::new() } else { self.kernels_named_in(file) };
        runs.extend(unlinked.into_iter().filter_map(|it| matched(it, &named)));
        runs
    }

    /// The kernels whose names the file has as strings, whatever it does with them.
    fn kernels_named_in(&mut self, file: FileIndex) -> Vec<Arc<Interface>> {
        let (text, catalog) = (self.index.symbols.files[file].file.text().clone(), self.catalog());
        let quoted = text
            .split(['"', '\''])
            .filter(|it| identifiers(it).next() == Some(it) && !catalog.definitions(it).is_empty());
        FxHashSet::from_iter(quoted)
            .into_iter()
            .flat_map(|it| self.by_name(it, file).unwrap_or_default())
            .collect()
    }
}

/// A run whose kernel object comes from code that we cannot follow, such as a table of callbacks, is still known by its
/// shape: it sets each parameter of a kernel that its file names, in order, with at most one mistake.
fn matched<'a>(arguments: Vec<&'a Argument>, named: &[Arc<Interface>]) -> Option<Run<'a>> {
    let mistakes = |kernel: &Interface| {
        let is_wrong = |(position, it): &(usize, &&Argument)| {
            it.index != *position as i64 || argument::check(it, kernel, true).is_some()
        };
        arguments.iter().enumerate().filter(is_wrong).count()
    };
    let fits = |kernel: &&Arc<Interface>| {
        kernel.parameters.len() == arguments.len() && mistakes(kernel) <= 1
    };
    let targets: Vec<_> = named.iter().filter(fits).cloned().collect();
    // One that skips an index may be meant for a kernel with more parameters, which another place sets.
    let highest = arguments.iter().map(|it| it.index).max()?;
    let may_be_other = named.iter().any(|it| {
        it.signature.parameters.len() as i64 > highest && highest >= arguments.len() as i64
    });
    (!targets.is_empty() && !may_be_other).then_some(Run { arguments, all: &[], targets })
}

pub(super) fn kernel_ids(kernel: &Value) -> Vec<u64> {
    let mut ids = Vec::new();
    kernel.for_each_kernel(&mut |it| ids.push(it.id));
    ids
}
