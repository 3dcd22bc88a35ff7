//! The walk over expressions, and those that branch.

use base::AddressSpace;
use sema::TypeKind;
use syntax::tree::{BinaryOp, ExprId, ExprKind, StmtId, StmtKind, UnaryOp};

use super::{
    Lowerer, Result, Rvalue, constant,
    place::{Use, variable_address},
};
use crate::{Address, BlockId, InstructionKind, Operand, Terminator, Type};

impl Lowerer<'_, '_> {
    /// Evaluates an expression for its side effects.
    pub(super) fn effect(&mut self, expr: ExprId) {
        if let Err(unsupported) = self.rvalue(expr) {
            self.opaque(unsupported, None);
        }
    }

    /// The value after an implicit conversion. It is opaque if the expression has no meaning.
    pub(super) fn operand_as(&mut self, expr: ExprId, ty: Type) -> Operand {
        let converted = self
            .operand(expr)
            .and_then(|it| self.nested(self.tree[expr].range, |this| this.convert(it, ty)));
        converted.unwrap_or_else(|unsupported| {
            let result = self.code.local(ty, None);
            self.opaque(unsupported, Some(result));
            Operand::Local(result)
        })
    }

    pub(super) fn operand(&mut self, expr: ExprId) -> Result<Operand> {
        match self.rvalue(expr)? {
            Rvalue::Operand(operand) => Ok(operand),
            _ => Err(self.cause_of_unknown(expr)),
        }
    }

    pub(super) fn aggregate(&mut self, expr: ExprId) -> Result<Address> {
        match self.rvalue(expr)? {
            Rvalue::Aggregate(address) => Ok(address),
            _ => Err(self.cause_of_unknown(expr)),
        }
    }

    pub(super) fn rvalue(&mut self, expr: ExprId) -> Result<Rvalue> {
        if let Some(value) = self.known_value(expr) {
            return Ok(Rvalue::Operand(constant::constant(self.type_of(expr)?, value)));
        }
        self.nested(self.tree[expr].range, |this| this.rvalue_by_kind(expr))
    }

    fn rvalue_by_kind(&mut self, expr: ExprId) -> Result<Rvalue> {
        let ty = self.model.type_of(expr);
        let operand = match self.tree[expr].kind {
            ExprKind::Paren(inner) => return self.rvalue(inner),
            ExprKind::Call { arguments, .. } => return self.call(expr, &self.tree[arguments]),
            ExprKind::Block { .. } => return Err(self.unsupported("blocks")),
            _ if self.model.kind(ty) == TypeKind::Unknown => {
                return Err(self.cause_of_unknown(expr));
            }
            ExprKind::Selection { associations, .. } => {
                return self.rvalue(
                    self.model.selected(associations).ok_or_else(|| self.cause_of_unknown(expr))?,
                );
            }
            ExprKind::Name
            | ExprKind::String
            | ExprKind::Index { .. }
            | ExprKind::Member { .. }
            | ExprKind::CompoundLiteral { .. }
            | ExprKind::Unary { op: UnaryOp::Dereference, .. } => return self.load(expr),
            ExprKind::Assign { op, target, value } => return self.assignment(op, target, value),
            ExprKind::Conditional { condition, then, otherwise } => {
                return self.conditional(expr, condition, then, otherwise);
            }
            ExprKind::Comma(operands) => {
                let (last, earlier) =
                    self.tree[operands].split_last().ok_or_else(|| self.cause_of_unknown(expr))?;
                earlier.iter().for_each(|it| self.effect(*it));
                return self.rvalue(*last);
            }
            ExprKind::Statements(block) => return self.statement_expression(block),
            ExprKind::Cast { operand, .. } => return self.cast(operand, ty),
            ExprKind::VectorLiteral { elements, .. } => {
                self.vector(self.type_of(expr)?, &self.tree[elements])?
            }
            ExprKind::Unary { op, operand } => self.unary(op, operand, self.type_of(expr)?)?,
            ExprKind::Binary { op, left, right } => match self.type_of(expr)? {
                Type::INT if op.is_logical() => self.truth_value(expr),
                result => self.binary(op, left, right, result)?,
            },
            _ => return Err(self.cause_of_unknown(expr)),
        };
        Ok(Rvalue::Operand(operand))
    }

    /// The value of an object. That of an array is its address.
    fn load(&mut self, expr: ExprId) -> Result<Rvalue> {
        Ok(match self.model.kind(self.model.type_of(expr)) {
            TypeKind::Record(_) => Rvalue::Aggregate(self.address_of(expr, Use::Access)?),
            TypeKind::Array(..) => {
                let address = self.address_of(expr, Use::AddressOf)?;
                Rvalue::Operand(self.pointer(address))
            }
            _ => {
                let (ty, place) = (self.type_of(expr)?, self.place(expr, Use::Access)?);
                Rvalue::Operand(self.read(&place, ty))
            }
        })
    }

    fn cast(&mut self, operand: ExprId, to: sema::Type) -> Result<Rvalue> {
        let inner = self.tree[self.tree.without_parens(operand)].kind;
        match (self.model.kind(to), inner) {
            (TypeKind::Void, _) => self.rvalue(operand).map(|_| Rvalue::Void),
            (TypeKind::Record(_), _)
                if self.model.is_same_type(to, self.model.type_of(operand)) =>
            {
                self.rvalue(operand)
            }
            // A vector literal whose type is written with `typeof`.
            (TypeKind::Vector(..), ExprKind::Comma(elements)) => {
                self.vector(self.value_type(to)?, &self.tree[elements]).map(Rvalue::Operand)
            }
            _ => Ok(Rvalue::Operand(self.operand_as(operand, self.value_type(to)?))),
        }
    }

    /// `({ ... })`
    fn statement_expression(&mut self, block: StmtId) -> Result<Rvalue> {
        let StmtKind::Block(items) = self.tree[block].kind else { return Ok(Rvalue::Void) };
        let items = &self.tree[items];
        let last = items.iter().rposition(|it| !matches!(self.tree[*it].kind, StmtKind::Empty));
        for (position, &item) in items.iter().enumerate() {
            match self.tree[item].kind {
                StmtKind::Expr(value) if Some(position) == last => return self.rvalue(value),
                _ => self.statement(item),
            }
        }
        Ok(Rvalue::Void)
    }

    /// Ends the block with a jump to one of the two. `&&`, `||` and `!` become jumps themselves.
    pub(super) fn branch(&mut self, expr: ExprId, then: BlockId, otherwise: BlockId) {
        let expr = self.tree.without_parens(expr);
        let lowered = self.nested(self.tree[expr].range, |this| {
            match this.tree[expr].kind {
                ExprKind::Binary { op, left, right } if op.is_logical() => {
                    let second = this.code.new_block();
                    match op {
                        BinaryOp::And => this.branch(left, second, otherwise),
                        _ => this.branch(left, then, second),
                    }
                    this.code.begin(second);
                    this.branch(right, then, otherwise);
                }
                ExprKind::Unary { op: UnaryOp::Not, operand } => {
                    this.branch(operand, otherwise, then)
                }
                _ => {
                    let ty =
                        this.type_of(expr).ok().filter(|it| it.width == 1 && !it.scalar.is_float());
                    let condition = this.operand_as(expr, ty.unwrap_or(Type::BOOL));
                    this.branch_on(condition, then, otherwise);
                }
            }
            Ok(())
        });
        if let Err(unsupported) = lowered {
            self.opaque(unsupported, None);
            self.code.jump(otherwise);
        }
    }

    pub(super) fn branch_on(&mut self, condition: Operand, then: BlockId, otherwise: BlockId) {
        self.code.terminate(match condition {
            Operand::Constant(_, 0) => Terminator::Jump(otherwise),
            Operand::Constant(..) | Operand::Variable(_) => Terminator::Jump(then),
            Operand::Local(_) => Terminator::Branch { condition, then, otherwise },
        });
    }

    /// `&&` or `||` of scalars, as 0 or 1.
    fn truth_value(&mut self, expr: ExprId) -> Operand {
        let result = self.code.local(Type::INT, None);
        let [then, end] = [(); 2].map(|()| self.code.new_block());
        self.code.emit(Some(result), InstructionKind::Copy(constant::integer(Type::INT, 0)));
        self.branch(expr, then, end);
        self.code.begin(then);
        self.code.emit(Some(result), InstructionKind::Copy(constant::integer(Type::INT, 1)));
        self.code.begin(end);
        Operand::Local(result)
    }

    fn conditional(
        &mut self,
        expr: ExprId,
        condition: ExprId,
        then: Option<ExprId>,
        otherwise: ExprId,
    ) -> Result<Rvalue> {
        let ty = self.model.type_of(expr);
        if self.type_of(condition)?.width > 1 {
            let (ty, mask) = (self.value_type(ty)?, self.operand(condition)?);
            let then = match then {
                Some(then) => self.operand_as(then, ty),
                None => self.convert(mask, ty)?,
            };
            let kind = InstructionKind::Select {
                condition: mask,
                then,
                otherwise: self.operand_as(otherwise, ty),
            };
            return Ok(Rvalue::Operand(self.code.compute(ty, kind)));
        }
        let result = match self.model.kind(ty) {
            TypeKind::Void => Rvalue::Void,
            TypeKind::Record(_) => {
                let layout = self.layout(ty)?;
                Rvalue::Aggregate(variable_address(self.new_variable(
                    self.text(expr),
                    AddressSpace::Private,
                    layout,
                )?))
            }
            _ => Rvalue::Operand(Operand::Local(self.code.local(self.value_type(ty)?, None))),
        };
        let [first, second, end] = [(); 3].map(|()| self.code.new_block());
        match (then, result) {
            (Some(then), _) => {
                self.branch(condition, first, second);
                self.code.begin(first);
                self.arm(then, result);
            }
            // GNU's `a ?: b` evaluates `a` once.
            (None, Rvalue::Operand(value)) => {
                self.arm(condition, result);
                let is_set = self.convert(value, Type::BOOL)?;
                self.branch_on(is_set, end, second);
            }
            (None, _) => return Err(self.cause_of_unknown(expr)),
        }
        self.code.jump(end);
        self.code.begin(second);
        self.arm(otherwise, result);
        self.code.begin(end);
        Ok(result)
    }

    /// Puts one arm of `?:` in the place of the result.
    fn arm(&mut self, expr: ExprId, result: Rvalue) {
        match result {
            Rvalue::Operand(Operand::Local(local)) => {
                let value = self.operand_as(expr, self.code.function[local].ty);
                self.code.emit(Some(local), InstructionKind::Copy(value));
            }
            Rvalue::Aggregate(to) => {
                if let Err(unsupported) = self.copy_aggregate(to, expr) {
                    self.opaque(unsupported, None);
                }
            }
            _ => self.effect(expr),
        }
    }

    /// Assigns a struct or a union.
    pub(super) fn copy_aggregate(&mut self, to: Address, value: ExprId) -> Result<()> {
        let (from, layout) = (self.aggregate(value)?, self.layout(self.model.type_of(value))?);
        self.code.emit(None, InstructionKind::CopyMemory { to, from, layout });
        Ok(())
    }
}
