//! Gives each local and each constant its rows. Temporaries that live within one block take turns in a few, which
//! keeps a group's registers in the processor's cache.

use ir::{Function, LocalId, Operand, Type};
use rustc_hash::FxHashMap;

use crate::{
    pointer,
    registers::{Register, Row},
};

#[derive(Default)]
pub(super) struct Rows {
    pub(super) count: Row,
    pub(super) constants: FxHashMap<u64, Row>,
    /// The number of each variable's allocation.
    pub(super) allocations: Vec<usize>,
    /// Of the current function.
    locals: Vec<Local>,
    /// The first rows of temporaries that are no longer needed, by their width.
    free: FxHashMap<u8, Vec<Row>>,
}

struct Local {
    ty: Type,
    first: Option<Row>,
    lifetime: Lifetime,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    Unused,
    /// In one block, up to the instruction at this position.
    Until {
        block: usize,
        position: usize,
    },
    WholeFunction,
}

impl Rows {
    pub(super) fn new(allocations: Vec<usize>) -> Rows {
        Rows { allocations, ..Rows::default() }
    }

    /// A function's temporaries share no rows with another's, as they may live across a call.
    pub(super) fn begin(&mut self, function: &Function) {
        let local = |local: &ir::Local| {
            let lifetime =
                if local.name.is_some() { Lifetime::WholeFunction } else { Lifetime::Unused };
            Local { ty: local.ty, first: None, lifetime }
        };
        self.locals = function.locals.iter().map(local).collect();
        self.free.clear();
        function
            .parameters
            .iter()
            .for_each(|it| self.locals[it.index()].lifetime = Lifetime::WholeFunction);
        for (index, block) in function.blocks.iter().enumerate() {
            let mentions = block
                .instructions
                .iter()
                .map(mentioned)
                .chain([locals(block.terminator.operand())]);
            for (position, locals) in mentions.enumerate() {
                for local in locals {
                    let lifetime = &mut self.locals[local.index()].lifetime;
                    *lifetime = match *lifetime {
                        Lifetime::Until { block, .. } if block != index => Lifetime::WholeFunction,
                        Lifetime::WholeFunction => Lifetime::WholeFunction,
                        _ => Lifetime::Until { block: index, position },
                    };
                }
            }
        }
    }

    pub(super) fn local(&mut self, local: LocalId) -> Register {
        let Local { ty, first, lifetime } = &mut self.locals[local.index()];
        let first = *first.get_or_insert_with(|| {
            let free =
                self.free.get_mut(&ty.width).filter(|_| *lifetime != Lifetime::WholeFunction);
            free.and_then(Vec::pop).unwrap_or_else(|| {
                self.count += Row::from(ty.width);
                self.count - Row::from(ty.width)
            })
        });
        Register { ty: *ty, first, is_splat: false }
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Register {
        let (ty, bits) = match operand {
            Operand::Local(local) => return self.local(local),
            Operand::Constant(ty, bits) => (ty, bits),
            Operand::Variable(variable) => {
                (Type::POINTER, pointer::new(self.allocations[variable.index()], 0))
            }
        };
        Register { ty, first: self.constant(bits), is_splat: true }
    }

    pub(super) fn constant(&mut self, bits: u64) -> Row {
        *self.constants.entry(bits).or_insert_with(|| {
            self.count += 1;
            self.count - 1
        })
    }

    /// Whether the instruction at this position is the last that needs the local.
    pub(super) fn dies_at(&self, local: LocalId, at: usize) -> bool {
        matches!(self.locals[local.index()].lifetime, Lifetime::Until { position, .. } if position == at)
    }

    /// Frees the rows of the temporaries that this instruction was the last to need.
    pub(super) fn release(&mut self, instruction: &ir::Instruction, position: usize) {
        for local in mentioned(instruction) {
            if self.dies_at(local, position) {
                let Local { ty, first, .. } = &mut self.locals[local.index()];
                self.free.entry(ty.width).or_default().extend(first.take());
            }
        }
    }
}

fn mentioned(instruction: &ir::Instruction) -> Vec<LocalId> {
    locals(instruction.kind.operands().into_iter().chain(instruction.result.map(Operand::Local)))
}

fn locals(operands: impl IntoIterator<Item = Operand>) -> Vec<LocalId> {
    operands
        .into_iter()
        .filter_map(|it| if let Operand::Local(local) = it { Some(local) } else { None })
        .collect()
}
