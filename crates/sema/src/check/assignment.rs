//! Assignments, and what may be written to.

use syntax::tree::{BinaryOp, ExprId};
use syntax::{Code, TokenRange};

use super::Checker;
use super::conversion::Purpose;
use super::operator::Operand;
use crate::model::{Category, ExprInfo};
use crate::{AddressSpace, SymbolKind, TypeKind};

impl Checker<'_> {
    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        (target, facts): Operand,
        value: ExprId,
    ) -> ExprInfo {
        let operator = self.range(target).last.next();
        let mut given = self.operand(value);
        if self.is_unknown(facts.ty)
            || !self.check_writable(
                target,
                facts,
                TokenRange { last: operator, ..self.range(target) },
            )
        {
            return ExprInfo::UNKNOWN;
        }
        match op {
            Some(op) => {
                let current = self.load(target, facts);
                given = self.apply(op, (target, current), (value, given));
                if self.mismatch(given, facts.ty).is_some() {
                    self.convert(value, given, facts.ty, Purpose::Assign, operator);
                }
            }
            None => drop(self.convert(value, given, facts.ty, Purpose::Assign, operator)),
        }
        ExprInfo::computed(facts.ty.unqualified(), true)
    }

    #[inline]
    pub(super) fn check_writable(
        &mut self,
        target: ExprId,
        facts: ExprInfo,
        at: TokenRange,
    ) -> bool {
        let complaint = match (facts.category, self.kind(facts.ty)) {
            (Category::Rvalue, _) => "is a value and not a variable",
            (Category::RepeatedComponents, _) => "names a component twice",
            (_, TypeKind::Array(..)) => "is an array",
            (
                _,
                TypeKind::Image(_) | TypeKind::Void | TypeKind::Opaque(reference::Opaque::Sampler),
            ) => "has a type that cannot be assigned",
            _ if facts.ty.address_space() == Some(AddressSpace::Constant) => {
                "is in `constant` memory"
            }
            _ if facts.ty.is_const() => "is `const`",
            (_, TypeKind::Record(record)) if self.has_const_field(record) => "has a `const` member",
            _ => return true,
        };
        self.not_writable(target, complaint, at);
        false
    }

    fn has_const_field(&self, record: crate::SymbolId) -> bool {
        self.model.record(record).is_some_and(|record| {
            record.fields.iter().take(1000).any(|field| self.model[field.symbol].ty.is_const())
        })
    }

    #[cold]
    fn not_writable(&mut self, target: ExprId, complaint: &str, at: TokenRange) {
        let tokens = self.source.tokens(self.range(target));
        let subject = if tokens.len() <= 12 {
            format!("`{}`", self.source.render(tokens))
        } else {
            "This".to_owned()
        };
        let mut error = self.diagnostic(
            Code::NotAssignable,
            at,
            format!("{subject} {complaint}, so it cannot be changed."),
        );
        let variable =
            self.model.resolve(self.range(target).first).map(|symbol| self.model[symbol]);
        let variable = variable
            .filter(|symbol| matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Parameter));
        if let Some(name) = variable.and_then(|symbol| symbol.name_token) {
            error = error.with_note(
                self.source.display(name),
                format!("`{}` is declared here.", self.text(name)),
            );
        }
        self.report(error);
    }
}
