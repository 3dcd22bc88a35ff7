//! Parameters and variables: where each lives, and how its life begins.

use std::sync::Arc;

use base::AddressSpace;
use sema::{Body, SymbolId, SymbolKind, TypeKind};
use syntax::{
    TokenId,
    tree::{DeclId, ExprId, ExprKind, Node, StmtId, StmtKind, Storage, UnaryOp},
};

use super::{
    Binding, Lowerer, Result,
    layouts::value_type,
    place::{address, variable_address},
};
use crate::{InstructionKind, Layout, Operand, Statement, Type, Variable, VariableId};

/// No device has this much for one variable.
const MAX_VARIABLE_SIZE: u64 = 1 << 30;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn function_body(&mut self, Body { function, root, .. }: Body<'a>) {
        self.find_address_taken(root);
        let result = self
            .model
            .signature(self.model[function.symbol].ty)
            .map_or(sema::Type::UNKNOWN, |it| it.result);
        self.result =
            (result, self.is_record(result).then(|| self.code.local(Type::POINTER, None)));
        self.code.function.parameters.extend(self.result.1);
        if let Some(ty) = value_type(self.model, result) {
            let local = self.code.local(ty, Some(&format!("{}()", self.code.function.name)));
            self.code.function.result = Some(local);
            self.code.emit(Some(local), InstructionKind::Uninitialized);
        }
        for &parameter in &function.parameters {
            let range = self.model[parameter].range.unwrap_or(self.code.range);
            if let Err(unsupported) = self.nested(range, |this| this.parameter(parameter)) {
                self.opaque(unsupported, None);
            }
        }
        self.statement(root);
        if self.may_skip_declarations(root) {
            let mut bindings =
                Vec::from_iter(self.bindings.iter().map(|(symbol, it)| (*symbol, *it)));
            bindings.retain(|it| self.model[it.0].kind == SymbolKind::Variable);
            bindings.sort_by_key(|it| it.0);
            for (result, kind) in
                Vec::from_iter(bindings.into_iter().filter_map(|it| self.birth(it.1)))
            {
                self.code.emit_on_entry(result, kind);
            }
        }
        self.code.range = self.tree[root].range.last.into();
        self.code.function.blocks[self.code.exit.index()].range = self.code.range;
        // A kernel's `return` leads to its closing brace, where the results can be seen before the work-item ends.
        if function.is_kernel {
            self.code.begin(self.code.exit);
        }
        self.mark(Statement::ClosingBrace, self.code.range);
    }

    fn may_skip_declarations(&self, root: StmtId) -> bool {
        let StmtKind::Block(items) = self.tree[root].kind else { return false };
        self.tree.walk(Node::Stmt(root)).any(|node| {
            let Node::Stmt(id) = node else { return false };
            match self.tree[id].kind {
                StmtKind::Goto(_) | StmtKind::Switch { .. } => true,
                // Only a debugger looks at the variables of a work-item that has returned.
                StmtKind::Return(_) => {
                    self.unit.program.is_for_debugging && self.tree[items].last() != Some(&id)
                }
                _ => false,
            }
        })
    }

    fn find_address_taken(&mut self, root: StmtId) {
        for node in self.tree.walk(Node::Stmt(root)) {
            let Node::Expr(expr) = node else { continue };
            let mut object = match self.tree[expr].kind {
                ExprKind::Unary { op: UnaryOp::AddressOf, operand } => operand,
                // A component that is chosen at run time is reached through memory.
                ExprKind::Index { base, .. }
                    if matches!(
                        self.model.kind(self.model.type_of(base)),
                        TypeKind::Vector(..)
                    ) =>
                {
                    base
                }
                _ => continue,
            };
            while let ExprKind::Selection { associations, .. } =
                self.tree[self.tree.without_parens(object)].kind
                && let Some(selected) = self.model.selected(associations)
            {
                object = selected;
            }
            self.address_taken.extend(self.model.referent(object));
        }
    }

    fn parameter(&mut self, symbol: SymbolId) -> Result<()> {
        let (ty, name) = (self.model[symbol].ty, self.model.name(symbol));
        let is_in_memory = self.is_record(ty) || self.address_taken.contains(&symbol);
        let local = self.code.local(
            value_type(self.model, ty).unwrap_or(Type::POINTER),
            (!is_in_memory).then_some(name),
        );
        self.code.function.parameters.push(local);
        let layout = self.layout(ty)?;
        if !is_in_memory {
            self.bindings.insert(symbol, Binding::Local(local));
            return Ok(());
        }
        let variable = self.new_variable(name.to_owned(), AddressSpace::Private, layout.clone())?;
        self.bindings.insert(symbol, Binding::Variable(variable));
        let (to, given) = (variable_address(variable), Operand::Local(local));
        let copy = match self.is_record(ty) {
            true => InstructionKind::CopyMemory { to, from: address(given, 1), layout },
            false => InstructionKind::Store(to, given),
        };
        self.code.emit(None, copy);
        Ok(())
    }

    /// Whether a declaration gives a variable its value each time that it is reached.
    pub(super) fn initializes(&self, id: DeclId) -> bool {
        let declarators = self.tree[self.tree[id].declarators].iter();
        let initialized = declarators.filter(|it| it.initializer.is_some());
        initialized.filter_map(|it| self.model.resolve(it.name?)).any(|it| !self.is_lasting(it))
    }

    pub(super) fn declaration(&mut self, id: DeclId) {
        for declarator in &self.tree[self.tree[id].declarators] {
            let Some(symbol) = declarator.name.and_then(|it| self.model.resolve(it)) else {
                continue;
            };
            if self.model[symbol].kind == SymbolKind::Variable
                && !self.is_lasting(symbol)
                && let Err(unsupported) = self
                    .nested(declarator.range, |this| this.variable(symbol, declarator.initializer))
            {
                self.opaque(unsupported, None);
            }
        }
    }

    /// Whether a variable outlives a call.
    fn is_lasting(&self, symbol: SymbolId) -> bool {
        let symbol = &self.model[symbol];
        !symbol.is_local()
            || matches!(symbol.storage, Some(Storage::Static | Storage::Extern))
            || symbol.ty.address_space() == Some(AddressSpace::Constant)
    }

    fn variable(&mut self, symbol: SymbolId, initializer: Option<ExprId>) -> Result<()> {
        let (ty, name) = (self.model[symbol].ty, self.model.name(symbol));
        let space = ty.address_space().unwrap_or(AddressSpace::Private);
        let binding = match value_type(self.model, ty) {
            Some(ty) if space == AddressSpace::Private && !self.address_taken.contains(&symbol) => {
                Binding::Local(self.code.local(ty, Some(name)))
            }
            _ => {
                let layout = self.layout(ty)?;
                Binding::Variable(self.new_variable(name.to_owned(), space, layout)?)
            }
        };
        self.bindings.insert(symbol, binding);
        let reads_itself = |value: ExprId| {
            self.tree
                .walk(Node::Expr(value))
                .any(|it| matches!(it, Node::Expr(it) if self.model.referent(it) == Some(symbol)))
        };
        if let Some((result, kind)) =
            self.birth(binding).filter(|_| initializer.is_none_or(reads_itself))
        {
            self.code.emit(result, kind);
        }
        match (binding, initializer) {
            (_, None) => {}
            (Binding::Variable(variable), Some(value)) => {
                self.initialize_private(variable, ty, value)?
            }
            (Binding::Local(local), Some(value)) => {
                let value = self.initial_value(self.code.function[local].ty, value)?;
                self.code.emit(Some(local), InstructionKind::Copy(value));
            }
        }
        Ok(())
    }

    /// The instruction after which a private name has no value.
    fn birth(&self, binding: Binding) -> Option<(Option<crate::LocalId>, InstructionKind)> {
        match binding {
            Binding::Local(local) => Some((Some(local), InstructionKind::Uninitialized)),
            Binding::Variable(variable) => (self.unit.program[variable].space
                == AddressSpace::Private)
                .then_some((None, InstructionKind::Declare(variable))),
        }
    }

    pub(super) fn binding(&mut self, symbol: SymbolId) -> Result<Binding> {
        if let Some(binding) = self.bindings.get(&symbol) {
            return Ok(*binding);
        }
        let (declared, name) = (self.model[symbol], self.model.name(symbol));
        let missing =
            |this: &Self| this.unsupported(format!("`{name}`, which is not defined here"));
        let (model, token, initializer) = match declared.name_token {
            _ if !self.is_lasting(symbol) => return Err(missing(self)),
            Some(token) if declared.is_local() && declared.storage != Some(Storage::Extern) => {
                (self.model, token, declared.initializer)
            }
            _ => {
                let definition =
                    self.unit.definitions.get(&declared.name).ok_or_else(|| missing(self))?;
                (
                    self.unit.analysis.model(),
                    definition.name.ok_or_else(|| missing(self))?,
                    definition.initializer,
                )
            }
        };
        match self.unit.lasting.get(&token) {
            Some(variable) => Ok(Binding::Variable(*variable)),
            None => {
                let mut own = Lowerer::new(self.unit, model, name, token.into());
                let variable = own.lasting_variable(token, initializer)?;
                if own.code.function.instructions().next().is_some() {
                    let initializer = own.finish();
                    self.unit.program.initializers.push(initializer);
                }
                Ok(Binding::Variable(variable))
            }
        }
    }

    fn lasting_variable(
        &mut self,
        name: TokenId,
        initializer: Option<ExprId>,
    ) -> Result<VariableId> {
        let declared = self.model.resolve(name).map_or(sema::Type::UNKNOWN, |it| self.model[it].ty);
        // An earlier `extern` may lack the array's length.
        let is_unsized =
            matches!(self.model.kind(declared), TypeKind::Array(_, sema::Length::Unsized));
        let ty = initializer.filter(|_| is_unsized).map_or(declared, |it| self.model.type_of(it));
        let space = match declared.address_space() {
            Some(AddressSpace::Global) => AddressSpace::Global,
            _ => AddressSpace::Constant,
        };
        let layout = self.layout(ty)?;
        let variable = self.new_variable(self.token_text(name).to_owned(), space, layout)?;
        self.unit.lasting.insert(name, variable);
        if let Some(Err(unsupported)) = initializer.map(|it| self.initialize(variable, 0, ty, it)) {
            self.opaque(unsupported, None);
        }
        Ok(variable)
    }

    pub(super) fn new_variable(
        &mut self,
        name: String,
        space: AddressSpace,
        layout: Arc<Layout>,
    ) -> Result<VariableId> {
        if layout.size > MAX_VARIABLE_SIZE {
            return Err(self.unsupported(format!("`{name}`, which takes {} bytes", layout.size)));
        }
        self.unit.program.variables.push(Variable { name, space, layout, contents: Vec::new() });
        Ok(VariableId::new(self.unit.program.variables.len() - 1))
    }
}
