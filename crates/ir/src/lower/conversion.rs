//! Implicit conversions, casts, and building vectors from parts.

use base::Scalar;
use syntax::tree::ExprId;

use super::{Lowerer, Result, constant};
use crate::{BinaryOp, InstructionKind, Operand, Type};

impl Lowerer<'_, '_> {
    /// Converts as an assignment or a cast does. A scalar becomes every component of a vector.
    pub(super) fn convert(&mut self, value: Operand, to: Type) -> Result<Operand> {
        let from = self.code.type_of(value);
        Ok(match value {
            _ if from == to => value,
            _ if from.width > 1 && from.width != to.width => {
                return Err(self.unsupported(format!("a conversion from `{from}` to `{to}`")));
            }
            // As in a comparison of vectors, true has all bits set.
            _ if from == Type::BOOL && to.width > 1 => {
                let number = self.convert(value, Type::UINT)?;
                let negated = self
                    .code
                    .compute(Type::UINT, InstructionKind::Unary(crate::UnaryOp::Negate, number));
                let signed = self.convert(negated, Type::INT)?;
                self.convert(signed, to)?
            }
            Operand::Constant(_, bits) => {
                constant::constant(to, constant::value(from.scalar, bits))
            }
            _ if from.width < to.width => {
                let component = self.convert(value, to.component())?;
                self.code
                    .compute(to, InstructionKind::Shuffle(vec![(component, 0); to.width.into()]))
            }
            _ if to.scalar == Scalar::Bool => {
                let zero = Operand::Constant(from, 0);
                self.code.compute(to, InstructionKind::Binary(BinaryOp::NotEqual, value, zero))
            }
            _ => self
                .code
                .compute(to, InstructionKind::Convert { value, saturates: false, rounding: None }),
        })
    }

    /// `(float4)(a, b.xy, c)`. With one scalar it is a cast.
    pub(super) fn vector(&mut self, ty: Type, elements: &[ExprId]) -> Result<Operand> {
        if let [only] = elements {
            return Ok(self.operand_as(*only, ty));
        }
        let mut parts = Vec::new();
        for &element in elements {
            let width = self.type_of(element)?.width;
            let value = self.operand_as(element, Type::vector(ty.scalar, width));
            parts.extend((0..width).map(|index| (value, index)));
        }
        parts.resize(ty.width.into(), (Operand::Constant(ty.component(), 0), 0));
        Ok(self.code.compute(ty, InstructionKind::Shuffle(parts)))
    }

    /// These components of a vector. The fourth of a vector of three is 0.
    pub(super) fn swizzle(&mut self, vector: Operand, components: &[u8]) -> Operand {
        let ty = self.code.type_of(vector);
        let zero = (Operand::Constant(ty.component(), 0), 0);
        let parts = components.iter().map(|&it| if it < ty.width { (vector, it) } else { zero });
        self.code.compute(
            Type::vector(ty.scalar, components.len() as u8),
            InstructionKind::Shuffle(parts.collect()),
        )
    }

    pub(super) fn reinterpret(&mut self, value: Operand, to: Type) -> Result<Operand> {
        match self.code.type_of(value) {
            from if from == to => Ok(value),
            from if from.stride() == to.stride() => {
                Ok(self.code.compute(to, InstructionKind::Reinterpret(value)))
            }
            from => Err(self.unsupported(format!("reading a `{from}` as a `{to}`"))),
        }
    }
}
