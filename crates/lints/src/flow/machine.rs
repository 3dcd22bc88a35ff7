//! Runs one work-group through a function's blocks, always on the earliest that some path waits at.

use std::{collections::BTreeMap, rc::Rc};

use ir::{
    BinaryOp, Block, BlockId, Function, FunctionId, InstructionKind, LocalId, Operand, Terminator,
};
use syntax::TokenRange;

use super::{
    CallId, Kernel, Site,
    launch::{Arguments, Launch},
    outline::{Loop, Outline},
    path::{Path, Split},
    private::Private,
    trial::Trial,
    value::{Lane, Origin, Row, Value, symbol},
};

/// The instructions that a group runs at most.
const FUEL: usize = 30_000;
/// A loop may take this part of the fuel that is left, before it is cut short.
const LOOP_SHARE: usize = 6;
/// Enough for a tile or a reduction. A loop over an assumed size would go on for long, and show no more.
const MAX_ASSUMED_ITERATIONS: u32 = 34;
/// For a loop whose end is unknown.
const MAX_UNKNOWN_ITERATIONS: u32 = 4;
const MAX_CALL_DEPTH: usize = 48;

pub(super) struct Machine<'a> {
    pub(super) kernel: &'a Kernel<'a>,
    pub(super) launch: Launch,
    pub(super) arguments: Arguments,
    pub(super) group: [u64; 3],
    pub(super) trial: &'a mut Trial,
    pub(super) fuel: usize,
    pub(super) loop_depth: usize,
    call_depth: usize,
    /// How many [`fork`]s with work on both ways it has met.
    forks: usize,
}

/// One call of a function.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    outline: &'a Outline,
    pub(super) call: Option<CallId>,
    /// The values of the locals that are assigned once, which all paths share.
    temporaries: Vec<Row>,
    /// The paths that wait, by their blocks.
    pending: BTreeMap<usize, Path>,
    /// The innermost last.
    loops: Vec<Iteration<'a>>,
}

/// The state of a loop that is being run.
struct Iteration<'a> {
    of: &'a Loop,
    count: u32,
    fuel_at_entry: usize,
    path_at_entry: Path,
}

impl Frame<'_> {
    pub(super) fn site(&self, range: TokenRange) -> Site {
        Site { range, call: self.call }
    }

    pub(super) fn get(&self, path: &Path, operand: Operand) -> Row {
        match operand {
            Operand::Constant(_, bits) => Row::Uniform(Value::exact(bits, Origin::empty())),
            Operand::Variable(variable) => {
                Row::Uniform(Value { object: Kernel::object_of(variable), ..Value::default() })
            }
            Operand::Local(local) => match self.outline.slots[local.index()] {
                Some(slot) => path.variables[slot as usize].clone(),
                None => self.temporaries[local.index()].clone(),
            },
        }
    }

    pub(super) fn set(&mut self, path: &mut Path, local: LocalId, row: Row) {
        match self.outline.slots[local.index()] {
            Some(slot) => path.variables[slot as usize] = row,
            None => self.temporaries[local.index()] = row,
        }
    }

    fn send(&mut self, block: usize, path: Path) {
        match self.pending.get_mut(&block) {
            Some(waiting) => waiting.merge(path),
            None => _ = self.pending.insert(block, path),
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn run(
        kernel: &'a Kernel<'a>,
        launch: Launch,
        arguments: Arguments,
        group: [u64; 3],
        trial: &'a mut Trial,
    ) {
        let lanes = (0..launch.size() as Lane).collect();
        let mut path =
            Path { lanes, variables: Vec::new(), privates: BTreeMap::new(), splits: Vec::new() };
        let mut machine = Machine {
            kernel,
            launch,
            arguments,
            group,
            trial,
            fuel: FUEL,
            loop_depth: 0,
            call_depth: 0,
            forks: 0,
        };
        machine.call(&mut path, kernel.function, kernel.arguments(arguments), None);
    }

    /// Gives the result. If the function is not followed to its end, the fuel is gone afterwards.
    pub(super) fn call(
        &mut self,
        path: &mut Path,
        id: FunctionId,
        arguments: Vec<Row>,
        call: Option<CallId>,
    ) -> Row {
        let (function, outline) = (&self.kernel.program[id], &self.kernel.outlines[id.index()]);
        let temporaries = vec![Row::default(); function.locals.len()];
        let mut frame = Frame {
            function,
            outline,
            call,
            temporaries,
            pending: BTreeMap::new(),
            loops: Vec::new(),
        };
        let mut inner = Path {
            variables: vec![Row::default(); outline.slot_count],
            lanes: path.lanes.clone(),
            privates: path.privates.clone(),
            splits: path.splits.clone(),
        };
        function
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(local, row)| frame.set(&mut inner, *local, row));
        frame.pending.insert(0, inner);
        let (depths, inherited) = ((self.call_depth, self.loop_depth), path.splits.len());
        self.call_depth += 1;
        let returned = (!function.has_backward_goto && self.call_depth <= MAX_CALL_DEPTH)
            .then(|| self.blocks(&mut frame, inherited))
            .flatten();
        (self.call_depth, self.loop_depth) = depths;
        let Some(returned) = returned else {
            self.fuel = 0;
            return Row::default();
        };
        let result = function.result.map(|it| frame.get(&returned, Operand::Local(it)));
        path.privates = returned.privates;
        result.unwrap_or_default()
    }

    /// Gives the path that returns. The first splits are `inherited` from the caller.
    fn blocks(&mut self, frame: &mut Frame<'a>, inherited: usize) -> Option<Path> {
        let outer_loops = self.loop_depth;
        while let Some((index, mut path)) = frame.pending.pop_first() {
            let is_open = |split: &Rc<Split>| {
                frame
                    .pending
                    .values()
                    .any(|other| other.splits.iter().any(|it| Rc::ptr_eq(&it.0, split)))
            };
            let own = Vec::from_iter(path.splits.drain(inherited..).filter(|it| is_open(&it.0)));
            path.splits.extend(own);
            self.fuel = self.fuel.checked_sub(1 + path.splits.len() * frame.pending.len() / 8)?;
            while frame.loops.pop_if(|it| !it.of.blocks.contains(&index)).is_some() {}
            if let Some(of) = &frame.outline.loops[index] {
                match frame.loops.last_mut().filter(|it| it.of.blocks.start == index) {
                    Some(iteration) => iteration.count += 1,
                    None => frame.loops.push(Iteration {
                        of,
                        count: 0,
                        fuel_at_entry: self.fuel,
                        path_at_entry: path.clone(),
                    }),
                }
                if self.has_seen_enough(frame.loops.last()?, &path) {
                    self.leave_loop(frame, path)?;
                    continue;
                }
            }
            self.loop_depth = outer_loops + frame.loops.len();
            let block = &frame.function.blocks[index];
            for instruction in &block.instructions {
                self.fuel = self.fuel.checked_sub(1)?;
                self.execute(frame, &mut path, instruction);
            }
            let site = frame.site(block.range);
            match &block.terminator {
                Terminator::Return => return Some(path),
                Terminator::Jump(target) => {
                    if let Some((split, _)) =
                        path.splits.last().filter(|_| self.kernel.is_jump_statement(block.range))
                    {
                        split.exit.set(Some(block.range));
                    }
                    frame.send(target.index(), path)
                }
                Terminator::Branch { condition, then, otherwise } => {
                    let condition = frame.get(&path, *condition);
                    let ways = fork(block, &condition, [*then, *otherwise])
                        .filter(|_| self.loop_depth == 0);
                    if let Some(other) = ways.and_then(|it| self.detour(frame.function, it)) {
                        frame.send(other.index(), path);
                        continue;
                    }
                    self.branch(frame, path, site, &condition, &[*then, *otherwise], |it| {
                        usize::from(it.bits == 0)
                    });
                }
                Terminator::Switch { value, cases, default } => {
                    let (scalar, condition) =
                        (frame.function.type_of(*value).scalar, frame.get(&path, *value));
                    let number = |bits| {
                        super::arithmetic::number(Value::exact(bits, Origin::empty()), scalar)
                    };
                    let targets =
                        Vec::from_iter(cases.iter().map(|it| it.target).chain([*default]));
                    let way = |value: Value| {
                        let case = cases.iter().position(|it| {
                            (number(it.values[0])..=number(it.values[1]))
                                .contains(&number(value.bits))
                        });
                        case.and_then(|case| targets.iter().position(|it| *it == targets[case]))
                            .unwrap_or(cases.len())
                    };
                    self.branch(frame, path, site, &condition, &targets, way);
                }
            }
        }
        None
    }

    /// The other way of a fork, if the usual one leads straight out, or the launch asks for it.
    fn detour(&mut self, function: &Function, [usual, other]: [BlockId; 2]) -> Option<BlockId> {
        let is_border = returns_at_once(function, usual);
        let is_choice = !is_border && !returns_at_once(function, other);
        self.forks += usize::from(is_choice);
        self.trial.forks = self.trial.forks.max(self.forks);
        let is_taken = is_border || is_choice && self.launch.detour == Some(self.forks);
        self.trial.log.is_past_border |= is_taken;
        is_taken.then_some(other)
    }

    /// `way` gives the index of the target for an exact condition.
    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        path: Path,
        site: Site,
        condition: &Row,
        targets: &[BlockId],
        way: impl Fn(Value) -> usize,
    ) {
        let condition = Row::map(&path.lanes, [condition], |[it]| {
            if it.is_exact() { Value::exact(way(it) as u64, it.origin) } else { it }
        });
        if let Row::Uniform(all) = condition
            && all.is_exact()
        {
            return frame.send(targets[all.bits as usize].index(), path);
        }
        let unknown = path.lanes.iter().map(|it| condition.at(*it)).filter(|it| !it.is_exact());
        let origin = unknown.map(|it| it.origin).reduce(Origin::union);
        self.trial.log.may_wait |=
            origin.is_some_and(|it| it.contains(Origin::ATOMIC)) && self.loop_depth > 0;
        let (lanes, loop_depth) = (path.lanes.clone(), self.loop_depth);
        let split =
            Rc::new(Split { site, condition, lanes, origin, loop_depth, exit: None.into() });
        self.fuel = self.fuel.saturating_sub(targets.len() * (1 + path.variables.len() / 16));
        for (way, target) in targets.iter().enumerate() {
            let may_take = |lane: &Lane| {
                Some(split.condition.at(*lane))
                    .is_some_and(|it| !it.is_exact() || it.bits == way as u64)
            };
            let mut taken = Path {
                lanes: path.lanes.iter().copied().filter(may_take).collect(),
                ..path.clone()
            };
            taken.splits.push((split.clone(), 1 << way.min(63)));
            if !taken.lanes.is_empty() {
                frame.send(target.index(), taken);
            }
        }
    }

    fn has_seen_enough(&self, iteration: &Iteration<'_>, path: &Path) -> bool {
        let has_unknown_end = path
            .splits
            .iter()
            .skip(iteration.path_at_entry.splits.len())
            .any(|it| it.0.origin.is_some());
        let most = match self.arguments {
            _ if has_unknown_end => MAX_UNKNOWN_ITERATIONS,
            Arguments::Unknown => u32::MAX,
            Arguments::PowersOfTwo | Arguments::Unrelated => MAX_ASSUMED_ITERATIONS,
        };
        let is_costly = iteration.fuel_at_entry - self.fuel > iteration.fuel_at_entry / LOOP_SHARE;
        iteration.count >= most
            || is_costly && (iteration.count >= 2 || self.fuel < iteration.fuel_at_entry / 2)
    }

    /// Goes to the end of the innermost loop, and forgets all that the loop may change.
    fn leave_loop(&mut self, frame: &mut Frame<'a>, mut path: Path) -> Option<()> {
        let Iteration { of, path_at_entry, .. } = frame.loops.pop()?;
        let instructions =
            frame.function.blocks[of.blocks.clone()].iter().flat_map(|it| &it.instructions);
        let mut slots =
            Vec::from_iter(instructions.filter_map(|it| frame.outline.slots[it.result?.index()]));
        slots.sort_unstable();
        slots.dedup();
        for slot in slots {
            path.variables[slot as usize] = path.variables[slot as usize]
                .forgotten(&path.lanes, symbol((of.blocks.start, slot)));
        }
        for (object, private) in &mut path.privates {
            if path_at_entry.privates.get(object).is_none_or(|it| !Rc::ptr_eq(it, private)) {
                *private =
                    Rc::new(Private { digest: private.digest.clone(), ..Private::default() });
            }
        }
        frame.send(of.exit?, path);
        Some(())
    }
}

/// A test such as `x < radius`, which sends all of the first groups one way as `radius` is assumed to be large. Gives that
/// way, and then the one that groups further on would take.
pub(super) fn fork(block: &Block, condition: &Row, targets: [BlockId; 2]) -> Option<[BlockId; 2]> {
    let Row::Uniform(all) = condition else { return None };
    let is_order = matches!(block.instructions.last()?.kind, InstructionKind::Binary(op, ..) if op > BinaryOp::NotEqual);
    let ways = if all.bits == 0 { [targets[1], targets[0]] } else { targets };
    (is_order && all.is_exact() && all.origin == Origin::ID | Origin::ASSUMED).then_some(ways)
}

fn returns_at_once(function: &Function, start: BlockId) -> bool {
    let next = |id: &BlockId| match function[*id].terminator {
        Terminator::Jump(next) if next > *id => Some(next),
        _ => None,
    };
    let mut empty = std::iter::successors(Some(start), next)
        .take_while(|it| function[*it].instructions.is_empty());
    empty.any(|it| matches!(function[it].terminator, Terminator::Return))
}
