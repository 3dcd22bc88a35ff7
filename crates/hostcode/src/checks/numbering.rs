//! Whether a kernel's arguments are each set once, and the fix that renumbers them.

use std::collections::BTreeSet;

use base::Mismatch;
use project::{Edit, Fix};
use rustc_hash::{FxHashMap, FxHashSet};
use workspace::signature::Interface;

use super::{
    Finding, argument,
    runs::{Run, kernel_ids},
};
use crate::{
    Index, Linker,
    facts::{Argument, Launch},
    symbols::FileIndex,
    value::Value,
};

/// What the whole workspace does with each kernel object, by its id.
#[derive(Default)]
pub(super) struct Uses<'a> {
    /// Each with the position of its function in the index.
    arguments: FxHashMap<u64, Vec<(usize, &'a Argument)>>,
    escaped: FxHashSet<u64>,
    /// The kernels that are kept in a global or a member.
    shared: FxHashSet<u64>,
    /// The names of the kernels whose numbers pyopencl converts.
    converting: FxHashSet<String>,
}

/// `None` unless it is one kernel.
pub(super) fn id_of(kernel: &Value) -> Option<u64> {
    if let Value::Kernel(kernel) = kernel { Some(kernel.id) } else { None }
}

impl<'a> Uses<'a> {
    pub(super) fn new(index: &'a Index) -> Uses<'a> {
        let mut uses = Uses::default();
        for (position, function) in index.functions.iter().enumerate() {
            let facts = &*function.facts;
            for argument in &facts.arguments {
                argument.kernel.for_each_kernel(&mut |it| {
                    uses.arguments.entry(it.id).or_default().push((position, argument))
                });
            }
            uses.escaped.extend(&facts.escaped);
            uses.converting.extend(facts.converting.iter().cloned());
            facts.writes.iter().for_each(|write| {
                write.value.for_each_kernel(&mut |it| _ = uses.shared.insert(it.id))
            });
        }
        uses
    }

    /// Whether pyopencl may have been told the types of a kernel's numbers.
    pub(super) fn converts(&self, kernel: &Value) -> bool {
        let mut found = false;
        kernel.for_each_kernel(&mut |it| {
            found |= it.name.known().is_some_and(|name| self.converting.contains(&name))
        });
        found
    }

    fn of(&self, kernel: u64) -> &[(usize, &'a Argument)] {
        self.arguments.get(&kernel).map_or(&[], |it| it)
    }

    /// The indices that are set nowhere. Empty if we may not have seen all.
    fn never_set(&self, kernel: u64, interface: &Interface) -> Vec<usize> {
        let set: FxHashSet<i64> = self.of(kernel).iter().map(|it| it.1.index).collect();
        (0..interface.parameters.len())
            .filter(|it| !set.contains(&(*it as i64)) && !self.escaped.contains(&kernel))
            .collect()
    }
}

impl Linker<'_> {
    /// `with_wrong_index` are the kernels that have such an error already, which explains a missing argument.
    pub(super) fn numbering(
        &mut self,
        file: FileIndex,
        runs: &[Run<'_>],
        uses: &Uses<'_>,
        with_wrong_index: &FxHashSet<u64>,
    ) -> Vec<(Finding, Option<u64>)> {
        let index = self.index;
        let mut findings = Vec::new();
        let mut explained = with_wrong_index.clone();
        for Run { arguments, targets, .. } in
            runs.iter().filter(|it| it.arguments[0].list.is_none())
        {
            let longest = targets
                .iter()
                .max_by_key(|it| it.signature.parameters.len())
                .expect("a run has a target");
            let twice = self.set_twice(arguments, longest);
            explained
                .extend(kernel_ids(&arguments[0].kernel).into_iter().filter(|_| !twice.is_empty()));
            findings.extend(twice.into_iter().map(|it| (it, id_of(&arguments[0].kernel))));
        }
        for (position, function) in index.functions.iter().enumerate() {
            for launch in function
                .facts
                .launches
                .iter()
                .filter(|it| it.argument_count.is_none() && !it.moment.is_doubtful)
            {
                let is_concerned =
                    function.file == file || index.file_of(launch.site) == Some(file);
                let Some(kernel) =
                    id_of(&launch.kernel).filter(|it| is_concerned && !explained.contains(it))
                else {
                    continue;
                };
                let Some([target]) = self
                    .targets(&launch.kernel, function.file)
                    .and_then(|it| <[_; 1]>::try_from(it).ok())
                else {
                    continue;
                };
                let missing = self.not_set(launch, (position, kernel), &target, uses);
                explained.extend((!missing.is_empty()).then_some(kernel));
                findings.extend(
                    missing
                        .into_iter()
                        .filter(|it| index.file_of(it.span) == Some(file))
                        .map(|it| (it, Some(kernel))),
                );
            }
        }
        findings
    }

    fn set_twice(&self, run: &[&Argument], kernel: &Interface) -> Vec<Finding> {
        let indices: BTreeSet<i64> = run.iter().map(|it| it.index).collect();
        let text =
            |argument: &Argument| self.index.text(argument.data_span.unwrap_or(argument.site));
        let mut last: FxHashMap<i64, usize> = FxHashMap::default();
        let mut findings = Vec::new();
        for (position, later) in run.iter().enumerate() {
            let Some(before) = last.insert(later.index, position) else { continue };
            let earlier = run[before];
            // The index that a call would have if it followed its neighbours, where no call has that one.
            let gap_at = |position: usize| {
                let after_previous = position.checked_sub(1).map(|it| run[it].index + 1);
                let before_next = run.get(position + 1).map(|it| it.index - 1);
                let is_free = |it: &i64| {
                    !indices.contains(it)
                        && (0..kernel.signature.parameters.len() as i64).contains(it)
                };
                after_previous.filter(is_free).or(before_next.filter(is_free))
            };
            let suspects: Vec<(&Argument, i64)> = [before, position]
                .into_iter()
                .filter_map(|it| Some((run[it], gap_at(it)?)))
                .collect();
            // An unknown function between the two may have launched the kernel.
            let is_lost = earlier.moment.unknown_calls == later.moment.unknown_calls
                && id_of(&later.kernel).is_some();
            if earlier.site == later.site
                || text(earlier) == text(later)
                || !is_lost && suspects.is_empty()
            {
                continue;
            }
            let fits = |(argument, gap): &(&Argument, i64)| {
                argument::against(argument, kernel, *gap as usize, false).is_none()
            };
            let blamed: Vec<(&Argument, Option<i64>)> = match suspects.iter().any(fits) {
                true => {
                    suspects.iter().filter(|it| fits(it)).map(|it| (it.0, Some(it.1))).collect()
                }
                false => vec![(earlier, None), (later, None)],
            };
            for (argument, gap) in blamed {
                let other = if argument.site == later.site { earlier } else { later };
                findings.push(self.twice(argument, other, gap, kernel));
            }
        }
        findings
    }

    fn twice(
        &self,
        argument: &Argument,
        other: &Argument,
        gap: Option<i64>,
        kernel: &Interface,
    ) -> Finding {
        let name = |index: i64| {
            kernel
                .signature
                .parameters
                .get(index as usize)
                .map_or(String::new(), |it| format!(", `{}`,", it.name))
        };
        let line = self.index.place(other.site).map_or(0, |it| it.start().line + 1);
        let advice = match gap {
            Some(gap) => {
                format!("Argument {gap}{} is not set here: is this call meant for it?", name(gap))
            }
            None => "Only the later value reaches the kernel.".to_owned(),
        };
        let message = format!(
            "Argument {}{} is also set on line {line}. {advice}",
            argument.index,
            name(argument.index)
        );
        let parameter = usize::try_from(gap.unwrap_or(argument.index)).ok();
        Finding::warning(Mismatch::SetTwice, argument.index_span.unwrap_or(argument.site), message)
            .at(kernel, parameter)
    }

    /// `function` is the position of the launch's function in the index.
    fn not_set(
        &self,
        launch: &Launch,
        (function, kernel): (usize, u64),
        target: &Interface,
        uses: &Uses<'_>,
    ) -> Vec<Finding> {
        let mut missing = uses.never_set(kernel, target);
        let is_private = !uses.shared.contains(&kernel) && !uses.escaped.contains(&kernel);
        if is_private && !launch.moment.is_in_loop {
            let is_early = |it: &&(usize, &Argument)| {
                it.0 != function || it.1.moment.order < launch.moment.order
            };
            missing = (0..target.parameters.len())
                .filter(|index| {
                    !uses.of(kernel).iter().filter(is_early).any(|it| it.1.index == *index as i64)
                })
                .collect();
        }
        // A kept kernel of which we see no argument set is set up in a way that we do not follow.
        let Some(&first) = missing.first().filter(|_| is_private || !uses.of(kernel).is_empty())
        else {
            return Vec::new();
        };
        let names = Vec::from_iter(
            missing.iter().map(|it| format!("{it} (`{}`)", target.signature.parameters[*it].name)),
        );
        let (noun, verb) =
            if missing.len() == 1 { ("Argument", "is") } else { ("Arguments", "are") };
        let message = format!(
            "{noun} {} of `{}` {verb} not set before this launch.",
            names.join(", "),
            target.signature.name
        );
        let span = launch.callers.first().filter(|_| is_private).copied().unwrap_or(launch.site);
        let mut findings =
            vec![Finding::error(Mismatch::NotSet, span, message).at(target, Some(first))];

        // A call elsewhere that repeats an index is likely the one that was meant for it.
        let all: Vec<&Argument> = uses
            .of(kernel)
            .iter()
            .map(|it| it.1)
            .filter(|it| it.index_span.is_some() && id_of(&it.kernel).is_some())
            .collect();
        let text =
            |argument: &Argument| self.index.text(argument.data_span.unwrap_or(argument.site));
        for argument in all.iter().filter(|it| {
            missing.len() == 1 && argument::against(it, target, first, false).is_none()
        }) {
            let other =
                all.iter().find(|it| it.index == argument.index && text(it) != text(argument));
            findings
                .extend(other.map(|other| self.twice(argument, other, Some(first as i64), target)));
        }
        findings
    }

    /// For a kernel that has one more parameter than arguments, the ways to leave room for it after which all fit.
    pub(super) fn renumbering(&mut self, kernel: u64, uses: &Uses<'_>) -> Vec<Fix> {
        const MAX_FIXES: usize = 3;
        let index = self.index;
        let Some(&(function, first)) = uses.of(kernel).first() else { return Vec::new() };
        let Some([target]) = self
            .targets(&first.kernel, index.functions[function].file)
            .and_then(|it| <[_; 1]>::try_from(it).ok())
        else {
            return Vec::new();
        };
        let mut arguments: Vec<&Argument> = uses.of(kernel).iter().map(|it| it.1).collect();
        arguments.sort_by_key(|it| it.site);
        arguments.dedup_by_key(|it| it.site);
        let count = target.signature.parameters.len() as i64;
        let is_written = |it: &&Argument| {
            id_of(&it.kernel).is_some()
                && it.index_span.is_some_and(|span| index.text(span) == it.index.to_string())
        };
        let indices: BTreeSet<i64> = arguments.iter().map(|it| it.index).collect();
        if !target.is_complete
            || !arguments.iter().all(is_written)
            || !indices.into_iter().eq(0..count - 1)
        {
            return Vec::new();
        }
        // How alike the host's names and the kernel's are, if the new parameter has this index and all types fit.
        let likeness = |added: i64| {
            let each = arguments.iter().map(|argument| {
                let moved = (argument.index + i64::from(argument.index >= added)) as usize;
                let written =
                    argument.data_span.map_or("", |it| index.text(it)).to_ascii_lowercase();
                let name = target.signature.parameters[moved].name.to_ascii_lowercase();
                let is_named = written
                    .split(|it: char| !it.is_alphanumeric())
                    .any(|word| name.split('_').any(|it| it == word && !it.is_empty()));
                argument::against(argument, &target, moved, false)
                    .is_none()
                    .then_some(usize::from(is_named))
            });
            each.sum::<Option<usize>>()
        };
        let best = (0..count).filter_map(likeness).max();
        let fix = |added: i64| {
            let edit = |argument: &&Argument| {
                let span = index.place(argument.index_span?).filter(|it| it.file.is_exact())?;
                Some(Edit { span, text: (argument.index + 1).to_string() })
            };
            Some(Fix {
                title: format!(
                    "Renumber the arguments after the new parameter `{}`",
                    target.signature.parameters[added as usize].name
                ),
                edits: arguments
                    .iter()
                    .filter(|it| it.index >= added)
                    .map(edit)
                    .collect::<Option<_>>()?,
            })
        };
        (0..count - 1)
            .filter(|it| best.is_some() && likeness(*it) == best)
            .take(MAX_FIXES)
            .filter_map(fix)
            .collect()
    }
}
