//! Uses of uninitialised values.
//!
//! As in Memcheck, each bit has a shadow that says whether it has a value, and operations pass it on. Copying is no
//! mistake. It is one when the bit decides a branch or an address, or leaves the kernel in a buffer, an image or
//! `printf`. Padding may leave, and so may the [unused components](is_unused_component) of a vector.

use base::Check;

use super::capitalized;
use crate::{
    Ending, Finding,
    finding::{Condition, Key},
    functions::number::Bits,
    launch::Allocation,
    machine::Executor,
    module::{Compute, Op, Spread},
    pointer,
    registers::{Lane, Register, Registers, Row, Shadow},
};

/// Whether an uninitialised component of a vector is merely unused: one that was only copied beside others with a
/// value, or the fourth beside three, as where a `float4` holds a point or a colour.
pub(crate) fn is_unused_component(
    registers: &Registers,
    vector: Register,
    component: usize,
    lane: Lane,
) -> bool {
    let with_value = vector.rows().filter(|it| registers.shadow(*it, lane).bits == 0).count();
    with_value > 0 && !registers.shadow(vector.row(component), lane).is_computed
        || (vector.ty.width, component, with_value) == (4, 3, 3)
}

impl Executor<'_> {
    /// Gives the result of an operation its shadow, in a lane where an operand may have one. Returns whether one has.
    pub(crate) fn spread_shadow(&self, compute: &Compute, lane: Lane) -> bool {
        let shadows = compute.from.iter().map(|it| self.registers.shadow(*it, lane));
        let Some(first) = shadows.clone().find(|it| it.bits != 0) else {
            self.registers.set_shadow(compute.to, lane, Shadow::default());
            return false;
        };
        let values = compute.from.iter().map(|it| self.registers.get(*it, lane));
        let any = shadows.clone().fold(0, |all, it| all | it.bits);
        let bits = match compute.spread {
            Spread::Product
                if values
                    .clone()
                    .zip(shadows.clone())
                    .any(|(value, shadow)| value | shadow.bits == 0) =>
            {
                0
            }
            Spread::Upward | Spread::Product => any | any.wrapping_neg(),
            Spread::Everywhere => u64::MAX,
            // The bits that change with the uninitialised ones of an operand, while the others' are all 0 or all 1.
            Spread::Copied | Spread::Bitwise => {
                let pairs = Vec::from_iter(values.zip(shadows.clone().map(|it| it.bits)));
                let result = |changed: usize, others: u64| {
                    let flips = |index: usize| if index == changed { !others } else { others };
                    let operands = pairs
                        .iter()
                        .enumerate()
                        .map(|(index, (value, bits))| value & !bits | bits & flips(index));
                    compute.function.evaluate(&Vec::from_iter(operands)).0
                };
                let changes = |others: u64| {
                    let plain = result(usize::MAX, others);
                    (0..pairs.len())
                        .filter(|it| pairs[*it].1 != 0)
                        .fold(0, |all, it| all | result(it, others) ^ plain)
                };
                changes(0) | changes(u64::MAX)
            }
        };
        let is_computed = compute.spread != Spread::Copied
            || shadows.clone().any(|it| it.bits != 0 && it.is_computed);
        self.registers.set_shadow(
            compute.to,
            lane,
            Shadow { bits: Bits::of(compute.types[1]).wrap(bits), is_computed, ..first },
        );
        true
    }

    /// Reports each lane in which a row is uninitialised. `usage` continues "Work-item 3".
    #[inline]
    pub(crate) fn require_initialized(&mut self, row: Row, lanes: &[Lane], usage: &str) {
        if self.registers.has_shadow(row, lanes) {
            lanes.iter().for_each(|&lane| {
                self.uninitialized_use(self.registers.shadow(row, lane), lane, |_| usage.to_owned())
            });
        }
    }

    /// The same for a value that decides what the work-item does next.
    #[inline]
    pub(crate) fn require_known(&mut self, row: Row, lanes: &[Lane], usage: &str) {
        if self.registers.has_shadow(row, lanes) {
            self.require_initialized(row, lanes, usage);
            if self.memory.has_gaps {
                self.group.ending = Some(Ending::Abandoned);
            }
        }
    }

    #[cold]
    pub(crate) fn uninitialized_use(
        &mut self,
        shadow: Shadow,
        lane: Lane,
        usage: impl FnOnce(&Self) -> String,
    ) {
        if shadow.bits == 0 || self.memory.has_gaps {
            return;
        }
        let origin = self.launch.module.range(shadow.origin);
        self.report(Key::at(Check::Uninitialized, origin), lane, |this| {
            let (source, note, remedy) = this.describe_origin(shadow);
            let message = format!(
                "{} {}. It comes from {source}. {remedy}.",
                capitalized(this.who(lane)),
                usage(this)
            );
            let finding = Finding::new(Check::Uninitialized, this.here(), message);
            if origin == this.here() { finding } else { finding.with_note(origin, note) }
        });
    }

    /// Words for where a value came from, a note for that place, and the remedy.
    fn describe_origin(&self, shadow: Shadow) -> (String, String, &'static str) {
        let size = match &self.launch.module.ops[shadow.origin as usize] {
            Op::Uninitialized(_, name) if name.ends_with("()") => {
                return (
                    format!("`{name}`, which returns none"),
                    format!("`{name}` ends without a `return`"),
                    "Return a value on every path",
                );
            }
            Op::Uninitialized(register, name) => {
                let size = register.ty.scalar.size() as u64;
                let name = name.clone()
                    + &ir::Layout::of(register.ty)
                        .path_to(shadow.pointer * size..(shadow.pointer + 1) * size);
                return (
                    format!("`{name}`, which nothing has set"),
                    format!("`{name}` is declared here without a value"),
                    "Give it a value first",
                );
            }
            Op::BuiltIn(call) if shadow.pointer == 0 => {
                let note = format!(
                    "`{}` takes it from a work-item that is not there, or does not make the call",
                    call.name
                );
                return (
                    format!("`{}`", call.name),
                    note,
                    "Use its result only where the source is in range",
                );
            }
            Op::Load(register, _) => register.ty.scalar.size() as u64,
            _ => 1,
        };
        let allocation = self.launch.allocation(shadow.pointer);
        let part = self.name_part(allocation, pointer::offset(shadow.pointer) as u64, size);
        let remedy = match allocation.home {
            crate::launch::Home::Local => "Local memory does not start as zeros: write it first",
            _ => "Write it first",
        };
        (
            format!("`{part}`, which nothing has set"),
            format!("`{part}` is read here before it has a value"),
            remedy,
        )
    }

    /// Reports a component with a shadow that is stored in global memory, unless it is padding or a vector's unused
    /// component. Returns the bits that stay uninitialised there.
    #[cold]
    pub(crate) fn uninitialized_store(
        &mut self,
        shadow: Shadow,
        lane: Lane,
        (allocation, offset, size): (&Allocation, u64, u64),
        is_unused: bool,
    ) -> u64 {
        let is_padding = |byte: u64| {
            allocation
                .layout
                .as_ref()
                .is_some_and(|it| it.value_at((offset + byte) % it.size.max(1)).is_none())
        };
        let is_copied_padding = !shadow.is_computed
            && (0..size).all(|byte| shadow.bits >> (8 * byte) & 0xff == 0 || is_padding(byte));
        if is_unused || is_copied_padding || self.memory.has_gaps {
            return shadow.bits;
        }
        self.uninitialized_use(shadow, lane, |this| {
            format!(
                "stores an uninitialised value in `{}`",
                this.name_part(allocation, offset, size)
            )
        });
        0
    }

    /// Notes that a kernel counts on the zeros of a buffer that was given no contents.
    #[cold]
    pub(crate) fn reads_zeros(
        &mut self,
        allocation: &Allocation,
        buffer: usize,
        (offset, size): (u64, u64),
        lane: Lane,
    ) {
        self.report(Key::at(Check::ReadsZeros, self.here()), lane, |this| {
            let message = format!(
                "{} reads `{}` before anything has written it. It is 0 here, but in a buffer that the host does not fill it is not. \
                 Give `{}` \"fill\": 0 if the host fills it, and else \"fill\": \"uninitialized\".",
                capitalized(this.who(lane)),
                this.name_part(allocation, offset, size),
                allocation.name
            );
            Finding { condition: Some(Condition::IsWritten(buffer)), ..Finding::new(Check::ReadsZeros, this.here(), message) }
        });
    }
}
