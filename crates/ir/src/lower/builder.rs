//! Collects a function's blocks, and puts them in the order in which they were begun.

use crate::{
    Block, BlockId, Function, Instruction, InstructionKind, Local, LocalId, Operand, Terminator,
    TokenRange, Type,
};

pub(super) struct Builder {
    pub(super) function: Function,
    /// The source of the instructions that are emitted now.
    pub(super) range: TokenRange,
    /// The block that returns.
    pub(super) exit: BlockId,
    /// The blocks that have been begun. Instructions go to the last.
    order: Vec<BlockId>,
    is_begun: Vec<bool>,
    /// Whether the last block still lacks its terminator.
    is_open: bool,
}

impl Builder {
    pub(super) fn new(name: &str, range: TokenRange) -> Builder {
        let (parameters, result, locals, blocks, has_backward_goto, bindings) = Default::default();
        let function = Function {
            name: name.to_owned(),
            name_range: range,
            parameters,
            result,
            locals,
            blocks,
            has_backward_goto,
            bindings,
        };
        let (order, is_begun) = Default::default();
        let mut builder =
            Builder { function, range, exit: BlockId::new(0), order, is_begun, is_open: false };
        builder.exit = builder.new_block();
        builder.current();
        builder
    }

    pub(super) fn new_block(&mut self) -> BlockId {
        let block =
            Block { instructions: Vec::new(), terminator: Terminator::Return, range: self.range };
        self.function.blocks.push(block);
        self.is_begun.push(false);
        BlockId::new(self.is_begun.len() - 1)
    }

    pub(super) fn is_begun(&self, block: BlockId) -> bool {
        self.is_begun[block.index()]
    }

    /// Goes on in `block`. The open block falls through to it.
    pub(super) fn begin(&mut self, block: BlockId) {
        if self.is_open {
            self.jump(block);
        }
        self.order.push(block);
        (self.is_begun[block.index()], self.is_open) = (true, true);
    }

    /// The block that instructions go to. After a jump it is a new one, which nothing reaches.
    pub(super) fn current(&mut self) -> BlockId {
        if !self.is_open {
            let block = self.new_block();
            self.begin(block);
        }
        self.order[self.order.len() - 1]
    }

    pub(super) fn terminate(&mut self, terminator: Terminator) -> BlockId {
        let id = self.current();
        let block = &mut self.function.blocks[id.index()];
        (block.terminator, block.range, self.is_open) = (terminator, self.range, false);
        id
    }

    pub(super) fn jump(&mut self, target: BlockId) {
        self.terminate(Terminator::Jump(target));
    }

    pub(super) fn local(&mut self, ty: Type, name: Option<&str>) -> LocalId {
        self.function.locals.push(Local { ty, name: name.map(str::to_owned) });
        LocalId::new(self.function.locals.len() - 1)
    }

    pub(super) fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand)
    }

    pub(super) fn emit(&mut self, result: Option<LocalId>, kind: InstructionKind) {
        let block = self.current();
        self.function.blocks[block.index()].instructions.push(Instruction {
            result,
            kind,
            range: self.range,
        });
    }

    /// Emits an instruction whose result is a new temporary.
    pub(super) fn compute(&mut self, ty: Type, kind: InstructionKind) -> Operand {
        let result = self.local(ty, None);
        self.emit(Some(result), kind);
        Operand::Local(result)
    }

    /// Emits an instruction that runs as soon as the function is entered.
    pub(super) fn emit_on_entry(&mut self, result: Option<LocalId>, kind: InstructionKind) {
        let instruction = Instruction { result, kind, range: self.function.name_range };
        self.function.blocks[self.order[0].index()].instructions.insert(0, instruction);
    }

    /// Drops the blocks that cannot be reached, and numbers the others.
    pub(super) fn finish(mut self) -> Function {
        if !self.is_begun(self.exit) {
            self.begin(self.exit);
        }
        let mut is_reached = vec![false; self.is_begun.len()];
        let mut pending = vec![self.order[0], self.exit];
        while let Some(block) = pending.pop() {
            // Only a `goto` without its label leads to a block that was never begun.
            if self.is_begun(block) && !std::mem::replace(&mut is_reached[block.index()], true) {
                pending.extend(self.function[block].terminator.successors());
            }
        }
        self.order.retain(|it| is_reached[it.index()]);
        let mut numbers = vec![BlockId::new(self.order.len() - 1); is_reached.len()];
        for (position, block) in self.order.iter().enumerate() {
            numbers[block.index()] = BlockId::new(position);
        }
        let mut blocks = Vec::from_iter(self.function.blocks.drain(..).map(Some));
        self.function.blocks =
            self.order.iter().filter_map(|it| blocks[it.index()].take()).collect();
        for target in self.function.blocks.iter_mut().flat_map(|it| it.terminator.successors_mut())
        {
            *target = numbers[target.index()];
        }
        self.function
    }
}
