//! What the interpreter needs to know of each function before it runs it.

use std::ops::Range;

use ir::{Function, InstructionKind, Operand, Program};
use reference::{BuiltIn, WorkItemQuery};

pub(crate) struct Outline {
    /// For each local that is assigned more than once, its index among a path's variables.
    pub(super) slots: Vec<Option<u32>>,
    pub(super) slot_count: usize,
    /// For each block that begins a loop, the loop.
    pub(super) loops: Vec<Option<Loop>>,
    /// With all that it calls.
    pub(super) usage: Usage,
}

pub(super) struct Loop {
    pub(super) blocks: Range<usize>,
    /// The first block after it that it can go to.
    pub(super) exit: Option<usize>,
}

/// The dimensions have a bit each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(super) instructions: usize,
    pub(super) synchronizes: bool,
    pub(super) local_ids: u8,
    pub(super) global_ids: u8,
    pub(super) group_ids: u8,
}

impl Outline {
    /// One for each function.
    pub(crate) fn all(program: &Program) -> Vec<Outline> {
        let mut outlines: Vec<Outline> = Vec::new();
        for function in &program.functions {
            let mut assignments = vec![0u32; function.locals.len()];
            let assigned = function
                .instructions()
                .filter_map(|it| it.result)
                .chain(function.parameters.iter().copied());
            assigned.for_each(|it| assignments[it.index()] += 1);
            let mut slots = 0..;
            let slots = Vec::from_iter(
                assignments.iter().map(|it| (*it > 1).then(|| slots.next()).flatten()),
            );
            let (slot_count, usage) = (slots.iter().flatten().count(), usage(function, &outlines));
            outlines.push(Outline { slots, slot_count, loops: loops(function), usage });
        }
        outlines
    }
}

fn loops(function: &Function) -> Vec<Option<Loop>> {
    let successors = |block: usize| {
        function.blocks[block].terminator.successors().into_iter().map(|it| it.index())
    };
    let mut ends = vec![None; function.blocks.len()];
    for block in 0..function.blocks.len() {
        successors(block)
            .filter(|it| *it <= block)
            .for_each(|header| ends[header] = Some(block + 1));
    }
    let of_header = |(header, end): (usize, Option<usize>)| {
        let blocks = header..end?;
        Some(Loop {
            exit: blocks.clone().flat_map(successors).filter(|it| *it >= blocks.end).min(),
            blocks,
        })
    };
    ends.into_iter().enumerate().map(of_header).collect()
}

/// `earlier` has those of the functions that it calls.
fn usage(function: &Function, earlier: &[Outline]) -> Usage {
    let mut usage = Usage::default();
    for instruction in function.instructions() {
        usage.instructions = usage.instructions.saturating_add(1);
        match &instruction.kind {
            InstructionKind::Barrier { .. } => usage.synchronizes = true,
            InstructionKind::Call(callee, _) => {
                let theirs = earlier[callee.index()].usage;
                usage.instructions = usage.instructions.saturating_add(theirs.instructions);
                usage.synchronizes |= theirs.synchronizes;
                usage.local_ids |= theirs.local_ids;
                usage.global_ids |= theirs.global_ids;
                usage.group_ids |= theirs.group_ids;
            }
            InstructionKind::BuiltIn { function, arguments, .. } => {
                usage.synchronizes |= function.id().effects().synchronizes.is_some();
                let dimension =
                    if let [Operand::Constant(_, it @ ..3)] = arguments[..] { 1 << it } else { 1 };
                match function.id() {
                    BuiltIn::WorkItem(WorkItemQuery::GlobalId) => usage.global_ids |= dimension,
                    BuiltIn::WorkItem(WorkItemQuery::GroupId) => usage.group_ids |= dimension,
                    BuiltIn::WorkItem(
                        WorkItemQuery::LocalId
                        | WorkItemQuery::SubGroupId
                        | WorkItemQuery::SubGroupLocalId,
                    ) => usage.local_ids |= dimension,
                    _ => {}
                }
            }
            _ => {}
        }
    }
    usage
}
