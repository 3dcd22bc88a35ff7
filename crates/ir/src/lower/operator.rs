//! Unary and binary operators, and assignments.

use syntax::tree::{self, ExprId, ExprKind};

use super::{Lowerer, Result, Rvalue, constant, place::Use};
use crate::{BinaryOp, InstructionKind, Operand, Type, UnaryOp};

/// An operand that may not have been evaluated yet, so that a product in it can still be fused with a sum.
#[derive(Clone, Copy)]
enum Term {
    Expr(ExprId),
    Value(Operand),
}

impl Lowerer<'_, '_> {
    pub(super) fn unary(
        &mut self,
        op: tree::UnaryOp,
        operand: ExprId,
        result: Type,
    ) -> Result<Operand> {
        use tree::UnaryOp::*;
        Ok(match op {
            AddressOf => {
                let address = self.address_of(operand, Use::AddressOf)?;
                self.pointer(address)
            }
            Not => {
                let value = self.operand(operand)?;
                self.compare_with_zero(BinaryOp::Equal, value, result)
            }
            Plus | Dereference => self.operand_as(operand, result),
            Negate | Complement => {
                let op = if op == Negate { UnaryOp::Negate } else { UnaryOp::Complement };
                let value = self.operand_as(operand, result);
                self.code.compute(result, InstructionKind::Unary(op, value))
            }
            PreIncrement | PreDecrement | PostIncrement | PostDecrement => {
                let place = self.place(operand, Use::Access)?;
                let mut before = self.read(&place, result);
                let is_postfix = matches!(op, PostIncrement | PostDecrement);
                if is_postfix {
                    before = self.code.compute(result, InstructionKind::Copy(before));
                }
                let op = if matches!(op, PreIncrement | PostIncrement) {
                    tree::BinaryOp::Add
                } else {
                    tree::BinaryOp::Subtract
                };
                let after = self.update(
                    op,
                    (before, operand),
                    Term::Value(constant::integer(Type::INT, 1)),
                )?;
                self.write(&place, after);
                if is_postfix { before } else { after }
            }
        })
    }

    pub(super) fn binary(
        &mut self,
        op: tree::BinaryOp,
        left: ExprId,
        right: ExprId,
        result: Type,
    ) -> Result<Operand> {
        let (a, b) = (self.type_of(left)?, self.type_of(right)?);
        match (op, a.is_pointer, b.is_pointer) {
            (tree::BinaryOp::Subtract, true, true) => {
                let stride = self.stride(self.model.type_of(left))?.max(1);
                let bytes =
                    self.arithmetic(op, Term::Expr(left), Term::Expr(right), Type::ULONG)?;
                let size = Term::Value(constant::integer(result, stride.into()));
                self.arithmetic(tree::BinaryOp::Divide, Term::Value(bytes), size, result)
            }
            (tree::BinaryOp::Add | tree::BinaryOp::Subtract, true, _) => {
                let pointer = self.operand(left)?;
                self.update(op, (pointer, left), Term::Expr(right))
            }
            (tree::BinaryOp::Add, _, true) => self.binary(op, right, left, result),
            // Of vectors, both sides are evaluated.
            _ if op.is_logical() => {
                let [left, right] = [left, right].map(|it| {
                    let value = self.operand_as(it, common_type(a, b));
                    self.compare_with_zero(BinaryOp::NotEqual, value, result)
                });
                Ok(self.code.compute(result, InstructionKind::Binary(binary_op(op), left, right)))
            }
            _ if op.is_comparison() => {
                let [left, right] = [left, right].map(|it| self.operand_as(it, common_type(a, b)));
                Ok(self.code.compute(result, InstructionKind::Binary(binary_op(op), left, right)))
            }
            _ => self.arithmetic(op, Term::Expr(left), Term::Expr(right), result),
        }
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<tree::BinaryOp>,
        target: ExprId,
        value: ExprId,
    ) -> Result<Rvalue> {
        if self.is_record(self.model.type_of(target)) {
            let to = self.address_of(target, Use::Access)?;
            return self.copy_aggregate(to, value).map(|()| Rvalue::Aggregate(to));
        }
        let (ty, place) = (self.type_of(target)?, self.place(target, Use::Access)?);
        let value = match op {
            None => self.operand_as(value, ty),
            Some(op) => {
                // A call on the right may change the target, and compilers read it afterwards.
                let is_call =
                    |node| matches!(node, tree::Node::Expr(it) if self.calls_user_function(it));
                let has_call = self.tree.walk(tree::Node::Expr(value)).any(is_call);
                let right =
                    if has_call { Term::Value(self.operand(value)?) } else { Term::Expr(value) };
                let before =
                    self.nested(self.tree[target].range, |this| Ok(this.read(&place, ty)))?;
                self.update(op, (before, target), right)?
            }
        };
        self.nested(self.tree[target].range, |this| {
            this.write(&place, value);
            Ok(Rvalue::Operand(value))
        })
    }

    /// `left op right`, converted back to the type of `left`.
    fn update(
        &mut self,
        op: tree::BinaryOp,
        (left, left_expr): (Operand, ExprId),
        right: Term,
    ) -> Result<Operand> {
        let ty = self.code.type_of(left);
        let right_type = match right {
            Term::Expr(expr) => self.type_of(expr)?,
            Term::Value(value) => self.code.type_of(value),
        };
        if ty.is_pointer {
            let (stride, index) =
                (self.stride(self.model.type_of(left_expr))?, self.term(right, right_type)?);
            return Ok(self.offset(
                left,
                index,
                if op == tree::BinaryOp::Add { stride } else { -stride },
            ));
        }
        let common = common_type(ty, if op.is_shift() { ty } else { right_type });
        let result = self.arithmetic(op, Term::Value(left), right, common)?;
        self.convert(result, ty)
    }

    /// An operator whose operands and result all have one type.
    fn arithmetic(
        &mut self,
        op: tree::BinaryOp,
        left: Term,
        right: Term,
        ty: Type,
    ) -> Result<Operand> {
        let op = binary_op(op);
        let is_sum = matches!(op, BinaryOp::Add | BinaryOp::Subtract);
        let negated_if_difference = |this: &mut Self, value| match op {
            BinaryOp::Subtract => {
                this.code.compute(ty, InstructionKind::Unary(UnaryOp::Negate, value))
            }
            _ => value,
        };
        let kind = match (self.fusable_product(left, ty), self.fusable_product(right, ty)) {
            (Some(factors), _) if is_sum => {
                let ([a, b], c) =
                    (factors.map(|it| self.operand_as(it, ty)), self.term(right, ty)?);
                InstructionKind::MultiplyAdd([a, b, negated_if_difference(self, c)])
            }
            (_, Some(factors)) if is_sum => {
                let (c, [a, b]) = (self.term(left, ty)?, factors.map(|it| self.operand_as(it, ty)));
                InstructionKind::MultiplyAdd([negated_if_difference(self, a), b, c])
            }
            _ => InstructionKind::Binary(op, self.term(left, ty)?, self.term(right, ty)?),
        };
        Ok(self.code.compute(ty, kind))
    }

    /// The factors of a product of reals, if compilers may fuse it with a sum of this type.
    fn fusable_product(&self, term: Term, ty: Type) -> Option<[ExprId; 2]> {
        let Term::Expr(expr) = term else { return None };
        let expr = self.tree.without_parens(expr);
        let ExprKind::Binary { op: tree::BinaryOp::Multiply, left, right } = self.tree[expr].kind
        else {
            return None;
        };
        let pragma = self.unit.contraction.iter().rfind(|it| it.0 <= self.tree[expr].range.first);
        let may_fuse = ty.scalar.is_float()
            && pragma.is_none_or(|it| it.1)
            && self.model.value(expr).is_none();
        (may_fuse && self.type_of(expr).ok()? == ty).then_some([left, right])
    }

    fn term(&mut self, term: Term, ty: Type) -> Result<Operand> {
        match term {
            Term::Expr(expr) => Ok(self.operand_as(expr, ty)),
            Term::Value(value) => self.convert(value, ty),
        }
    }

    fn compare_with_zero(&mut self, op: BinaryOp, value: Operand, result: Type) -> Operand {
        let zero = Operand::Constant(self.code.type_of(value), 0);
        self.code.compute(result, InstructionKind::Binary(op, value, zero))
    }
}

/// The usual arithmetic conversions. Vectors are not promoted.
fn common_type(a: Type, b: Type) -> Type {
    match (a.width, b.width) {
        _ if a.is_pointer || b.is_pointer => Type::POINTER,
        (1, 1) => Type::of(sema::common_type(a.scalar, b.scalar)),
        (1, _) => b,
        _ => a,
    }
}

fn binary_op(op: tree::BinaryOp) -> BinaryOp {
    match op {
        tree::BinaryOp::And => BinaryOp::And,
        tree::BinaryOp::Or => BinaryOp::Or,
        _ => BinaryOp::from_name(op.text()).expect("the other operators are spelled alike"),
    }
}
