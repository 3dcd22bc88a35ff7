//! Operators and pure built-ins, as functions from some components to one.
//!
//! A component is held in a `u64`: an integer extended by its sign or with zeros, or the bits of a real. Each function
//! is compiled into a loop over work-items of its own, which is where the simulator's speed comes from.

pub(crate) mod conversion;
pub(crate) mod geometric;
pub(crate) mod integer;
pub(crate) mod math;
pub(crate) mod number;
pub(crate) mod operator;

use std::array::from_fn;

use crate::registers::{Lane, Registers, Row};

pub(crate) trait ComponentFunction: Send + Sync {
    /// Computes row `to` in these lanes. Returns whether the result is undefined behaviour in one of them.
    fn apply(&self, registers: &Registers, lanes: &[Lane], to: Row, from: &[Row]) -> bool;

    /// The same for one work-item.
    fn evaluate(&self, operands: &[u64]) -> (u64, bool);
}

pub(crate) type Function = Box<dyn ComponentFunction>;

pub(crate) fn total<const N: usize>(
    function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
) -> Function {
    checked(move |operands| (function(operands), false))
}

/// `function` also says whether its result is undefined behaviour.
pub(crate) fn checked<const N: usize>(
    function: impl Fn([u64; N]) -> (u64, bool) + Send + Sync + 'static,
) -> Function {
    Box::new(Fixed(function))
}

/// For rare functions of many operands.
pub(crate) fn variadic(function: impl Fn(&[u64]) -> u64 + Send + Sync + 'static) -> Function {
    Box::new(Variadic(Box::new(function)))
}

struct Fixed<const N: usize, F>(F);

impl<const N: usize, F: Fn([u64; N]) -> (u64, bool) + Send + Sync> ComponentFunction
    for Fixed<N, F>
{
    fn apply(&self, registers: &Registers, lanes: &[Lane], to: Row, from: &[Row]) -> bool {
        let mut is_undefined = false;
        match crate::registers::as_range(lanes) {
            // Without gaps, the compiler can use vector instructions.
            Some(range) => {
                let to = &registers[to][range.clone()];
                let from: [_; N] = from_fn(|it| &registers[from[it]][range.clone()][..to.len()]);
                for (index, to) in to.iter().enumerate() {
                    let (value, is_wrong) = self.0(from_fn(|it| from[it][index].get()));
                    to.set(value);
                    is_undefined |= is_wrong;
                }
            }
            None => {
                let (to, from): (_, [_; N]) = (&registers[to], from_fn(|it| &registers[from[it]]));
                for &lane in lanes {
                    let (value, is_wrong) = self.0(from_fn(|it| from[it][lane as usize].get()));
                    to[lane as usize].set(value);
                    is_undefined |= is_wrong;
                }
            }
        }
        is_undefined
    }

    fn evaluate(&self, operands: &[u64]) -> (u64, bool) {
        self.0(from_fn(|it| operands[it]))
    }
}

type AnyArity = dyn Fn(&[u64]) -> u64 + Send + Sync;

struct Variadic(Box<AnyArity>);

impl ComponentFunction for Variadic {
    fn apply(&self, registers: &Registers, lanes: &[Lane], to: Row, from: &[Row]) -> bool {
        let mut operands = Vec::new();
        for &lane in lanes {
            operands.clear();
            operands.extend(from.iter().map(|it| registers.get(*it, lane)));
            registers.set(to, lane, self.0(&operands));
        }
        false
    }

    fn evaluate(&self, operands: &[u64]) -> (u64, bool) {
        (self.0(operands), false)
    }
}
