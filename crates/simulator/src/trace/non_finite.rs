//! Finds where the NaNs and infinities that a group stores in global memory arose.
//!
//! Each such value has an origin: the operation that made it of finite operands, or the load that brought it in.
//! Origins follow the values through registers and memory. One that began as a constant was meant, and has none.

use base::{Check, Scalar};
use rustc_hash::FxHashMap;

use crate::{
    Culprit, Finding, Findings, Launch, Machine, Memory, Pace, Site,
    finding::{Condition, Key},
    functions::number::{show, to_real},
    launch::Home,
    machine::{Executor, LoggedAccess},
    module::{BuiltInKind, Op},
    pointer,
    registers::{Lane, Register, Row},
    sanitizer::{call_notes, capitalized},
};

#[derive(Default)]
struct Origins {
    list: Vec<Origin>,
    /// Indices into `list`. An entry counts only while its place holds a value that is not finite.
    in_registers: FxHashMap<(Row, Lane), usize>,
    /// By the pointer, and for private memory the lane. It has the value's type too.
    in_memory: FxHashMap<(u64, Lane), (usize, Scalar)>,
    findings: Findings,
}

struct Origin {
    culprit: Culprit,
    calls: Vec<Site>,
    cause: Cause,
}

enum Cause {
    /// The type of the operands, the first few of them, and the result.
    Computed(Scalar, Vec<u64>, f64),
    /// With the pointer.
    Loaded(u64),
}

impl Machine {
    /// `memory` must be as the group found it.
    pub(crate) fn trace_non_finite(
        &mut self,
        launch: &Launch,
        memory: &Memory,
        group: u64,
        pace: Pace<'_>,
    ) -> Findings {
        let mut origins = Origins::default();
        self.trace(launch, memory, group, pace, |executor, lanes, accesses| {
            origins.follow(executor, lanes, accesses)
        });
        origins.findings
    }
}

impl Origins {
    fn follow(&mut self, executor: &Executor<'_>, lanes: &[Lane], accesses: &[LoggedAccess]) {
        let registers = executor.registers;
        let is_bad = |scalar: Scalar, row, lane| {
            scalar.is_float() && !to_real(scalar, registers.get(row, lane)).is_finite()
        };
        match &executor.launch.module.ops[executor.group.site as usize] {
            Op::Copy { to, from } if !self.in_registers.is_empty() => {
                lanes.iter().for_each(|&lane| {
                    self.assign(*to, lane, self.in_registers.get(&(*from, lane)).copied())
                });
            }
            Op::Compute(compute) => {
                let [from, to] = compute.types;
                // The first operand of a selection is an integer, and its others have the result's type.
                let operands = if from.is_float() || compute.from.len() < 3 { from } else { to };
                for &lane in lanes.iter().filter(|it| is_bad(to, compute.to, **it)) {
                    let mut bad =
                        compute.from.iter().filter(|it| is_bad(operands, **it, lane)).peekable();
                    let is_new =
                        bad.peek().is_none() && compute.spread != crate::module::Spread::Copied;
                    let origin = bad
                        .find_map(|it| self.in_registers.get(&(*it, lane)).copied())
                        .or_else(|| {
                            let values = compute
                                .from
                                .iter()
                                .take(4)
                                .map(|it| registers.get(*it, lane))
                                .collect();
                            is_new.then(|| {
                                self.add(
                                    executor,
                                    lane,
                                    Cause::Computed(
                                        from,
                                        values,
                                        to_real(to, registers.get(compute.to, lane)),
                                    ),
                                )
                            })
                        });
                    self.assign(compute.to, lane, origin);
                }
            }
            Op::Load(to, _) => accesses.iter().for_each(|access| self.load(executor, *to, access)),
            Op::Store(_, from, _) => {
                accesses.iter().for_each(|access| self.store(executor, *from, access))
            }
            Op::CopyMemory { .. } => {
                for pair in accesses.windows(2).filter(|it| it[1].is_write && !it[0].is_write) {
                    for byte in (0..pair[0].size).step_by(2) {
                        let origin = self.in_memory.get(&place(executor, &pair[0], byte)).copied();
                        self.store_origin(executor, &pair[1], byte, origin);
                    }
                }
            }
            Op::BuiltIn(call) => {
                match (&call.kind, call.result, call.arguments.first().zip(call.arguments.last())) {
                    (BuiltInKind::ReadImage, Some(to), _) => {
                        accesses.iter().for_each(|access| self.load(executor, to, access))
                    }
                    (BuiltInKind::WriteImage, _, Some((_, from))) => {
                        accesses.iter().for_each(|access| self.store(executor, *from, access))
                    }
                    (BuiltInKind::Collective { .. }, Some(to), Some((from, _))) => {
                        let bad =
                            lanes.iter().filter(|it| is_bad(from.ty.scalar, from.first, **it));
                        let origin = bad
                            .filter_map(|it| self.in_registers.get(&(from.first, *it)))
                            .next()
                            .copied();
                        lanes.iter().for_each(|&lane| self.assign(to.first, lane, origin));
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, executor: &Executor<'_>, lane: Lane, cause: Cause) -> usize {
        // A loop that makes such values at every turn keeps one origin for them all.
        let site = executor.group.site;
        let recent = self
            .list
            .iter()
            .rev()
            .take(2 * executor.registers.lanes())
            .position(|it| (it.culprit.site, it.culprit.lane) == (site, lane));
        recent.map(|back| self.list.len() - 1 - back).unwrap_or_else(|| {
            self.list.push(Origin {
                culprit: executor.culprit(lane),
                calls: executor.group.control.calls().to_vec(),
                cause,
            });
            self.list.len() - 1
        })
    }

    fn assign(&mut self, row: Row, lane: Lane, origin: Option<usize>) {
        match origin {
            Some(origin) => self.in_registers.insert((row, lane), origin),
            None => self.in_registers.remove(&(row, lane)),
        };
    }

    fn load(&mut self, executor: &Executor<'_>, to: Register, access: &LoggedAccess) {
        for (row, byte) in non_finite_components(executor, to, access) {
            let is_input = matches!(
                executor.launch.allocation(access.pointer).home,
                Home::Global(_) | Home::ReadOnly(_)
            );
            let origin = (self.in_memory.get(&place(executor, access, byte)).map(|it| it.0))
                .or_else(|| {
                    is_input.then(|| {
                        self.add(executor, access.lane, Cause::Loaded(access.pointer + byte))
                    })
                });
            self.assign(row, access.lane, origin);
        }
    }

    fn store(&mut self, executor: &Executor<'_>, from: Register, access: &LoggedAccess) {
        if !self.in_memory.is_empty() {
            (0..access.size)
                .step_by(2)
                .for_each(|byte| _ = self.in_memory.remove(&place(executor, access, byte)));
        }
        for (row, byte) in non_finite_components(executor, from, access) {
            let image = executor.image_of(executor.launch.allocation(access.pointer));
            let origin = self
                .in_registers
                .get(&(row, access.lane))
                .map(|it| (*it, image.map_or(from.ty.scalar, |it| it.stored().1)));
            self.store_origin(executor, access, byte, origin);
        }
    }

    fn store_origin(
        &mut self,
        executor: &Executor<'_>,
        access: &LoggedAccess,
        byte: u64,
        origin: Option<(usize, Scalar)>,
    ) {
        let Some((index, scalar)) = origin else {
            self.in_memory.remove(&place(executor, access, byte));
            return;
        };
        self.in_memory.insert(place(executor, access, byte), (index, scalar));
        let (launch, origin) = (executor.launch, &self.list[index]);
        let (allocation, range) =
            (launch.allocation(access.pointer), launch.module.range(origin.culprit.site));
        let key = Key::at(Check::NonFinite, range);
        let Home::Global(buffer) = allocation.home else { return };
        // What an earlier group or launch has written was traced then.
        let is_known = matches!(origin.cause, Cause::Loaded(it)
            if matches!(launch.allocation(it).home, Home::Global(source) if executor.memory.buffers[source].is_written));
        if is_known || self.findings.repeat(key, 0) {
            return;
        }
        let offset = pointer::offset(access.pointer) as u64 + byte;
        let (who, output) = (
            capitalized(executor.who(origin.culprit.lane)),
            executor.name_part(allocation, offset, 2),
        );
        let message = match &origin.cause {
            Cause::Computed(scalar, operands, result) => {
                let (what, operands) = (
                    if result.is_nan() { "a NaN" } else { "an infinity" },
                    Vec::from_iter(operands.iter().map(|it| show(*scalar, *it))),
                );
                format!(
                    "{who} makes {what} here, of {}. It is why `{output}` is not a finite number.",
                    operands.join(", ")
                )
            }
            Cause::Loaded(pointer) => {
                let input = executor.name_part(
                    launch.allocation(*pointer),
                    pointer::offset(*pointer) as u64,
                    2,
                );
                format!(
                    "{who} reads `{input}`, which is a NaN or an infinity in the input. It is why `{output}` is not a finite number."
                )
            }
        };
        let condition =
            Some(Condition::IsNonFinite(buffer, (allocation.start + offset) as usize, scalar));
        let mut finding = Finding {
            condition,
            culprit: Some(origin.culprit),
            ..Finding::new(Check::NonFinite, range, message)
        };
        finding.notes.push((executor.here(), format!("`{output}` is written here")));
        finding.notes.extend(call_notes(launch, origin.culprit.site, &origin.calls));
        self.findings.add(key, finding);
    }
}

/// The rows of a loaded or stored value that are not finite, each with its offset in the access.
fn non_finite_components(
    executor: &Executor<'_>,
    register: Register,
    access: &LoggedAccess,
) -> Vec<(Row, u64)> {
    let (scalar, image) =
        (register.ty.scalar, executor.image_of(executor.launch.allocation(access.pointer)));
    let places: Vec<(usize, u64)> = match image {
        Some(image) if !image.stored().1.is_float() => Vec::new(),
        Some(image) => (image.components().zip((0..).step_by(image.stored().1.size())))
            .filter_map(|(it, byte)| Some((it?, byte)))
            .collect(),
        None => (0..register.ty.width.into()).zip((0..).step_by(scalar.size())).collect(),
    };
    let rows = places.into_iter().map(|(component, byte)| (register.row(component), byte));
    rows.filter(|it| {
        scalar.is_float() && !to_real(scalar, executor.registers.get(it.0, access.lane)).is_finite()
    })
    .collect()
}

fn place(executor: &Executor<'_>, access: &LoggedAccess, byte: u64) -> (u64, Lane) {
    let is_private = executor.launch.allocation(access.pointer).home == Home::Private;
    (access.pointer + byte, if is_private { access.lane } else { 0 })
}
