//! Programs, their functions and their variables.

use std::{ops::Index, sync::Arc};

use base::{AddressSpace, TokenId};
use sema::SymbolId;

use crate::{Instruction, InstructionKind, Layout, Operand, Terminator, TokenRange, Type};

base::define_id!(FunctionId);
base::define_id!(BlockId);
base::define_id!(LocalId);
base::define_id!(VariableId);

#[derive(Debug, Default)]
pub struct Program {
    /// A function comes after all that it calls.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// In the order in which they were asked for.
    pub kernels: Vec<Kernel>,
    /// Each completes the [`Variable::contents`] of one variable. One work-item runs them before the first launch.
    pub initializers: Vec<FunctionId>,
    /// The variables that outlive a call, each with the name in its definition.
    pub lasting: Vec<(TokenId, VariableId)>,
    /// Whether it comes from [`lower_for_debugging`](crate::lower_for_debugging).
    pub is_for_debugging: bool,
}

#[derive(Debug)]
pub struct Kernel {
    pub function: FunctionId,
    pub parameters: Vec<Parameter>,
    /// `intel_reqd_sub_group_size`
    pub required_sub_group_size: Option<u64>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    /// What it points to. For a struct that is passed by value, the struct.
    pub pointee: Option<Arc<Layout>>,
    pub is_struct: bool,
    /// Whether it points to local memory.
    pub is_local: bool,
    /// Whether the kernel may write the buffer or the image through it.
    pub is_written: bool,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub name_range: TokenRange,
    pub parameters: Vec<LocalId>,
    /// Holds the value at the return.
    pub result: Option<LocalId>,
    pub locals: Vec<Local>,
    /// In the order of the source, from the entry to the one that returns. So a jump goes back only to repeat a loop.
    pub blocks: Vec<Block>,
    /// Without one, work-items that always take the earliest block meet again wherever their paths join.
    pub has_backward_goto: bool,
    /// Where each parameter and each variable lives, but for those that outlive a call. In the order of declaration.
    pub bindings: Vec<(SymbolId, Binding)>,
}

/// Where a declared name lives.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    Local(LocalId),
    Variable(VariableId),
}

#[derive(Debug)]
pub struct Local {
    pub ty: Type,
    /// `None` for a temporary.
    pub name: Option<String>,
}

#[derive(Debug)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// The terminator's: a condition, or the keyword of a loop or a jump.
    pub range: TokenRange,
}

/// An object in memory.
#[derive(Debug)]
pub struct Variable {
    /// For a literal or a call's result, its source text.
    pub name: String,
    pub space: AddressSpace,
    pub layout: Arc<Layout>,
    /// The first bytes of a `global` or `constant` variable. The rest are zeros.
    pub contents: Vec<u8>,
}

impl Variable {
    pub(crate) fn without_contents(&self) -> Variable {
        let (name, layout) = (self.name.clone(), self.layout.clone());
        Variable { name, space: self.space, layout, contents: Vec::new() }
    }
}

impl Program {
    /// The function and all that it calls, callees first.
    pub fn reachable_from(&self, root: FunctionId) -> Vec<FunctionId> {
        let mut is_reached = vec![false; root.index() + 1];
        is_reached[root.index()] = true;
        for caller in (0..=root.index()).rev() {
            if is_reached[caller] {
                for instruction in self.functions[caller].instructions() {
                    if let InstructionKind::Call(callee, _) = instruction.kind {
                        is_reached[callee.index()] = true;
                    }
                }
            }
        }
        (0..=root.index()).filter(|it| is_reached[*it]).map(FunctionId::new).collect()
    }

    /// The variables that a function and all that it calls refer to, in order.
    pub fn variables_of(&self, root: FunctionId) -> Vec<VariableId> {
        let functions = self.reachable_from(root);
        let instructions = functions.iter().flat_map(|it| self[*it].instructions());
        let mut variables: Vec<VariableId> = (instructions.flat_map(|it| it.kind.operands()))
            .filter_map(|it| if let Operand::Variable(id) = it { Some(id) } else { None })
            .collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }
}

impl Function {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|it| &it.instructions)
    }

    /// Whether a local may be read after the instruction at this position before it is assigned whole. A search that
    /// gets long answers yes.
    pub fn is_live_after(&self, local: LocalId, block: BlockId, position: usize) -> bool {
        const LONGEST_SEARCH: usize = 500;
        let (mut pending, mut seen, mut steps) = (vec![(block, position + 1)], Vec::new(), 0);
        'paths: while let Some((block, start)) = pending.pop() {
            let Block { instructions, terminator, .. } = &self[block];
            for Instruction { result, kind, .. } in &instructions[start..] {
                steps += 1;
                if steps > LONGEST_SEARCH || kind.operands().contains(&Operand::Local(local)) {
                    return true;
                } else if *result == Some(local) {
                    match kind {
                        InstructionKind::Insert { .. } => return true,
                        _ => continue 'paths,
                    }
                }
            }
            let returned = self.result.filter(|_| matches!(terminator, Terminator::Return));
            steps += 1;
            if steps > LONGEST_SEARCH
                || terminator.operand().or(returned.map(Operand::Local))
                    == Some(Operand::Local(local))
            {
                return true;
            }
            for next in terminator.successors() {
                if !seen.contains(&next) {
                    seen.push(next);
                    pending.push((next, 0));
                }
            }
        }
        false
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Local(local) => self[local].ty,
            Operand::Constant(ty, _) => ty,
            Operand::Variable(_) => Type::POINTER,
        }
    }
}

macro_rules! indexed {
    ($($owner:ident[$id:ident] = $field:ident: $item:ident;)*) => {$(
        impl Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    )*};
}

indexed! {
    Program[FunctionId] = functions: Function;
    Program[VariableId] = variables: Variable;
    Function[BlockId] = blocks: Block;
    Function[LocalId] = locals: Local;
}
