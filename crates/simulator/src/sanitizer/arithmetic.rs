//! Arithmetic whose result is undefined: division by zero, signed overflow, and reals that fit no integer.

use base::Check;

use crate::{functions::number::show, machine::Executor, module::Compute, registers::Lane};

impl Executor<'_> {
    /// Reports an operation's result in one lane, if it is undefined.
    #[cold]
    pub(crate) fn check_arithmetic(&mut self, compute: &Compute, lane: Lane) {
        let mut operands = [0; 2];
        operands
            .iter_mut()
            .zip(&compute.from)
            .for_each(|(operand, row)| *operand = self.registers.get(*row, lane));
        if !compute.function.evaluate(&operands).1 {
            return;
        }
        let (check, [from, to], symbol) =
            (compute.undefined_behaviour(operands[1]), compute.types, compute.symbol);
        self.report_here(check, lane, |this| {
            let (who, [left, right]) = (this.who(lane), operands.map(|it| show(from, it)));
            let sum = if compute.from.len() == 1 { format!("{symbol}({left})") } else { format!("{left} {symbol} {right}") };
            match check {
                Check::DivisionByZero => format!("Division by zero: {who} computes {sum}. Devices give any value for it."),
                Check::SignedOverflow => format!(
                    "Signed overflow: {who} computes {sum}, which does not fit `{to}`. Use a wider type, or `u{to}` if it should wrap around."
                ),
                _ => format!(
                    "Out of range: {who} converts {left} to `{to}`, which devices do differently. Use `convert_{to}_sat`, or clamp it first."
                ),
            }
        });
    }
}
