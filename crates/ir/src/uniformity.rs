//! Which values are the same in all work-items, whatever the data.
//!
//! A local varies if one of its operands does, or if it has several assignments of which one depends on a branch that
//! varies. The blocks that depend on a branch lie between it and its immediate post-dominator. The analysis runs to a
//! fixed point, and joins the arguments of all calls of a function.

use base::AddressSpace;
use reference::{BuiltIn, Scope, WorkItemQuery};

use crate::{Function, FunctionId, InstructionKind, Operand, Program};

/// Between which work-items a value may differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variance {
    /// It is the same in the whole launch.
    #[default]
    Uniform,
    /// It is the same within a work-group.
    PerGroup,
    PerItem,
}

pub struct Uniformity {
    /// For each function, that of each local.
    locals: Vec<Vec<Fact>>,
    has_changed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Fact {
    value: Variance,
    /// For a pointer, how the memory behind one address varies: private memory does for each work-item.
    pointee: Variance,
}

impl Fact {
    fn join(self, other: Fact) -> Fact {
        Fact { value: self.value.max(other.value), pointee: self.pointee.max(other.pointee) }
    }
}

impl Uniformity {
    pub fn new(program: &Program) -> Uniformity {
        let locals = program.functions.iter().map(|it| vec![Fact::default(); it.locals.len()]);
        let mut uniformity = Uniformity { locals: locals.collect(), has_changed: true };
        for kernel in &program.kernels {
            for (local, parameter) in
                program[kernel.function].parameters.iter().zip(&kernel.parameters)
            {
                uniformity.locals[kernel.function.index()][local.index()].pointee =
                    if parameter.is_local { Variance::PerGroup } else { Variance::Uniform };
            }
        }
        let graphs = Vec::from_iter(program.functions.iter().map(Graph::new));
        while std::mem::take(&mut uniformity.has_changed) {
            for (index, graph) in graphs.iter().enumerate().rev() {
                uniformity.propagate(program, FunctionId::new(index), graph);
            }
        }
        uniformity
    }

    pub fn of(&self, function: FunctionId, operand: Operand) -> Variance {
        match operand {
            Operand::Local(local) => self.locals[function.index()][local.index()].value,
            Operand::Constant(..) | Operand::Variable(_) => Variance::Uniform,
        }
    }

    fn fact(&self, program: &Program, function: FunctionId, operand: Operand) -> Fact {
        let pointee = match operand {
            Operand::Local(local) => return self.locals[function.index()][local.index()],
            Operand::Constant(..) => Variance::Uniform,
            Operand::Variable(variable) => match program[variable].space {
                AddressSpace::Global | AddressSpace::Constant => Variance::Uniform,
                AddressSpace::Local => Variance::PerGroup,
                AddressSpace::Private | AddressSpace::Generic => Variance::PerItem,
            },
        };
        Fact { pointee, ..Fact::default() }
    }

    fn raise(&mut self, function: FunctionId, local: crate::LocalId, fact: Fact) {
        let known = &mut self.locals[function.index()][local.index()];
        self.has_changed |= known.join(fact) != *known;
        *known = known.join(fact);
    }

    fn propagate(&mut self, program: &Program, id: FunctionId, graph: &Graph) {
        let function = &program[id];
        let mut control = vec![Variance::Uniform; function.blocks.len()];
        for (index, block) in function.blocks.iter().enumerate() {
            let variance =
                block.terminator.operand().map_or(Variance::Uniform, |it| self.of(id, it));
            // A branch inside a region that varies as much adds nothing to it.
            if variance > control[index] {
                graph
                    .dependents(index)
                    .into_iter()
                    .for_each(|it| control[it] = control[it].max(variance));
            }
        }
        for (block, control) in function.blocks.iter().zip(control) {
            for instruction in &block.instructions {
                let facts = Vec::from_iter(
                    instruction.kind.operands().into_iter().map(|it| self.fact(program, id, it)),
                );
                let mut fact = facts.iter().copied().fold(Fact::default(), Fact::join);
                match &instruction.kind {
                    InstructionKind::Load(_) => {
                        fact = Fact {
                            value: fact.value.max(fact.pointee),
                            pointee: Variance::PerItem,
                        };
                    }
                    InstructionKind::Offset { .. } => fact.pointee = facts[0].pointee,
                    InstructionKind::Call(callee, _) => {
                        for (parameter, fact) in program[*callee].parameters.iter().zip(facts) {
                            self.raise(*callee, *parameter, fact);
                        }
                        let result = program[*callee].result.map(Operand::Local);
                        fact = result.map_or(fact, |it| self.fact(program, *callee, it));
                    }
                    InstructionKind::BuiltIn { function, .. } => {
                        fact.value = built_in_variance(function.id(), fact.value);
                    }
                    InstructionKind::Atomic(_) | InstructionKind::Opaque(_) => {
                        fact.value = Variance::PerItem
                    }
                    _ => {}
                }
                if let Some(result) = instruction.result {
                    if graph.is_reassigned[result.index()] {
                        fact.value = fact.value.max(control);
                    }
                    self.raise(id, result, fact);
                }
            }
        }
    }
}

fn built_in_variance(built_in: BuiltIn, of_arguments: Variance) -> Variance {
    match built_in {
        BuiltIn::Collective(Scope::WorkGroup) => Variance::PerGroup,
        BuiltIn::WorkItem(WorkItemQuery::GroupId) => of_arguments.max(Variance::PerGroup),
        BuiltIn::Clock => Variance::PerItem,
        _ if built_in.effects().is_work_item_dependent => Variance::PerItem,
        _ => of_arguments,
    }
}

/// What the analysis needs of one function's control flow.
struct Graph {
    successors: Vec<Vec<usize>>,
    /// The immediate post-dominator of each block. `None` for a block from which there is no return.
    joins: Vec<Option<usize>>,
    /// Whether each local gets a value in more than one place.
    is_reassigned: Vec<bool>,
}

impl Graph {
    fn new(function: &Function) -> Graph {
        let successors: Vec<Vec<usize>> = (function.blocks.iter())
            .map(|block| block.terminator.successors().iter().map(|it| it.index()).collect())
            .collect();
        let mut assignments = vec![0usize; function.locals.len()];
        let assigned =
            function.instructions().filter(|it| !matches!(it.kind, InstructionKind::Uninitialized));
        for local in assigned.filter_map(|it| it.result).chain(function.parameters.iter().copied())
        {
            assignments[local.index()] += 1;
        }
        let is_reassigned = assignments.into_iter().map(|it| it > 1).collect();
        Graph { joins: post_dominators(&successors), successors, is_reassigned }
    }

    /// The blocks that run or not by the branch at the end of this one.
    fn dependents(&self, branch: usize) -> rustc_hash::FxHashSet<usize> {
        let (mut pending, mut found) =
            (self.successors[branch].clone(), rustc_hash::FxHashSet::default());
        while let Some(block) = pending.pop() {
            if Some(block) != self.joins[branch] && found.insert(block) {
                pending.extend(&self.successors[block]);
            }
        }
        found
    }
}

/// The iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph. The last block is the exit.
fn post_dominators(successors: &[Vec<usize>]) -> Vec<Option<usize>> {
    let exit = successors.len() - 1;
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (block, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|it| predecessors[*it].push(block));
    }
    let (mut postorder, mut stack) = (Vec::new(), vec![exit]);
    let mut is_visited = vec![false; successors.len()];
    while let Some(&block) = stack.last() {
        is_visited[block] = true;
        match predecessors[block].pop() {
            Some(next) => stack.extend((!is_visited[next]).then_some(next)),
            None => postorder.extend(stack.pop()),
        }
    }
    let mut rank = vec![0; successors.len()];
    postorder.iter().enumerate().for_each(|(position, block)| rank[*block] = position);

    let mut joins = vec![None; successors.len()];
    joins[exit] = Some(exit);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in postorder.iter().rev().skip(1) {
            let known = successors[block].iter().copied().filter(|it| joins[*it].is_some());
            let join = known.reduce(|mut a, mut b| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = joins[*lower].unwrap_or(exit);
                }
                a
            });
            has_changed |= std::mem::replace(&mut joins[block], join) != join;
        }
    }
    joins
}
