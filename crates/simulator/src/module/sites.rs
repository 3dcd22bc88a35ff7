//! What a debugger needs to know of a module's operations.

use ir::{FunctionId, LocalId, Program, Statement, TokenRange};

use super::{Module, Op};
use crate::{Site, registers::Register};

impl Module {
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The sites run from 0 to this. Those of one function are adjacent.
    pub fn site_count(&self) -> usize {
        self.ops.len()
    }

    pub fn range(&self, site: Site) -> TokenRange {
        self.sources[site as usize].range
    }

    pub fn function_at(&self, site: Site) -> FunctionId {
        self.sources[site as usize].function
    }

    /// `Some` where the program was [lowered for debugging](ir::lower_for_debugging) and a statement begins.
    pub fn statement_at(&self, site: Site) -> Option<Statement> {
        if let Op::Statement(kind) = self.ops[site as usize] { Some(kind) } else { None }
    }

    /// The operations of the same function that may come next.
    pub fn successors(&self, site: Site) -> Vec<Site> {
        match &self.ops[site as usize] {
            Op::Return => Vec::new(),
            Op::Jump(target) => vec![*target],
            Op::Branch { then, otherwise, .. } => vec![*then, *otherwise],
            Op::Switch { cases, default, .. } => {
                cases.iter().map(|it| it.1).chain([*default]).collect()
            }
            _ => vec![site + 1],
        }
    }

    /// The first operation from this one on that does more than jump or declare a variable.
    pub fn next_effective(&self, mut site: Site) -> Site {
        // Every loop of a program for debugging has a statement, but that of another program need not.
        for _ in 0..self.ops.len() {
            match self.ops[site as usize] {
                Op::Jump(target) => site = target,
                Op::Uninitialized(..) | Op::Declare(_) => site += 1,
                _ => break,
            }
        }
        site
    }

    /// `local` must have a name.
    pub(crate) fn register(&self, function: FunctionId, local: LocalId) -> Register {
        self.entries[function.index()].named[local.index()]
            .expect("a local with a name has rows of its own")
    }
}
