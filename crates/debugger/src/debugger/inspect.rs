//! The call stack of a work-item, the variables of a frame, and expressions.

use std::rc::Rc;

use base::{AddressSpace, Scalar};
use ir::Binding;
use project::FileRange;
use sema::{SymbolId, SymbolKind, TypeKind};
use simulator::{Data, Evaluated, Lane, Region, Site, Space};
use syntax::tree::ExprKind;

use super::{Debugger, Host, Output, Phase};
use crate::{
    Description, Value, Variable, Watchpoint,
    breakpoint::Object,
    kernel::Expression,
    line_table,
    value::{Reader, Storage},
};

/// One call of one work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub lane: Lane,
    /// 0 for the innermost.
    pub depth: usize,
}

pub struct StackFrame {
    pub function: String,
    pub place: FileRange,
}

base::spelled! {
    pub Scope {
        Private = "Private", Local = "Local", Arguments = "Arguments", Ids = "Ids",
        /// The variables that outlive a call.
        Program = "Program",
    }
}

impl Debugger {
    /// The innermost call first. It is empty for a work-item that has ended.
    pub fn stack(&self, lane: Lane) -> Vec<StackFrame> {
        let (kernel, module) = (self.timeline.kernel(), self.timeline.kernel().module());
        let frame = |site: Site| StackFrame {
            function: kernel.function(module.function_at(site)).name.clone(),
            place: line_table::place_of(&kernel.unit, module, site),
        };
        self.sites(lane).into_iter().rev().map(frame).collect()
    }

    /// The site at which each of a work-item's calls is shown, the kernel's first.
    pub(super) fn sites(&self, lane: Lane) -> Vec<Site> {
        let mut strands = self.timeline.stepper.strands().enumerate();
        let Some((position, (_, calls, site))) =
            strands.find(|it| it.1.0.binary_search(&lane).is_ok())
        else {
            return Vec::new();
        };
        let shown = match (position, self.phase) {
            (0, Phase::After(last)) => last,
            (0, Phase::Before) => site,
            _ => self.timeline.kernel().module().next_effective(site),
        };
        calls.iter().copied().chain([shown]).collect()
    }

    pub(super) fn site(&self, Frame { lane, depth }: Frame) -> Result<Site, String> {
        let sites = self.sites(lane);
        match sites.iter().rev().nth(depth) {
            Some(site) => Ok(*site),
            None if sites.is_empty() && lane < self.lane_count() => {
                Err(format!("There are no variables, as {} has ended.", self.who(lane)))
            }
            None => Err("The call stack has no such frame.".to_owned()),
        }
    }

    pub fn variables(&self, frame: Frame, scope: Scope) -> Result<Vec<Variable>, String> {
        let (site, model) = (self.site(frame)?, &self.timeline.kernel().model);
        if scope == Scope::Ids {
            return Ok(self.ids(frame));
        }
        let in_scope = |symbol: &SymbolId| {
            let (declared, pointee) = (&model[*symbol], model.pointee(model[*symbol].ty));
            let space = declared.ty.address_space().unwrap_or(AddressSpace::Private);
            match (scope, declared.kind) {
                (Scope::Arguments, kind) => kind == SymbolKind::Parameter,
                (Scope::Local, SymbolKind::Parameter) => {
                    pointee.and_then(|it| it.address_space()) == Some(AddressSpace::Local)
                }
                (_, SymbolKind::Parameter) => false,
                (Scope::Local, _) => space == AddressSpace::Local,
                (Scope::Private, _) => space == AddressSpace::Private && declared.is_local(),
                _ => {
                    matches!(space, AddressSpace::Global | AddressSpace::Constant)
                        || !declared.is_local()
                }
            }
        };
        let variable = |symbol| {
            Some(Variable {
                name: model.name(symbol).to_owned(),
                value: self.value_of(symbol, site, frame)?,
            })
        };
        let returned = self.returned_value(frame).filter(|_| scope == Scope::Private);
        Ok(returned
            .into_iter()
            .chain(self.visible(site).into_iter().filter(in_scope).filter_map(variable))
            .collect())
    }

    /// The names that the code at a site can see, in the order of their declarations.
    pub(super) fn visible(&self, site: Site) -> Vec<SymbolId> {
        let (kernel, model) = (self.timeline.kernel(), &self.timeline.kernel().model);
        let lasting = kernel.module().program().lasting.iter().filter_map(|it| model.resolve(it.0));
        let mut all = Vec::from_iter(lasting.filter(|it| !model[*it].is_local()));
        all.extend(model.locals_at(kernel.position(site)));
        let is_hidden = |position: usize| {
            all[position + 1..].iter().any(|it| model[*it].name == model[all[position]].name)
        };
        (0..all.len()).filter(|it| !is_hidden(*it)).map(|it| all[it]).collect()
    }

    /// `None` for a name that is no variable, or one that the program never uses.
    pub(super) fn value_of(&self, symbol: SymbolId, site: Site, frame: Frame) -> Option<Value> {
        let (kernel, model) = (self.timeline.kernel(), &self.timeline.kernel().model);
        let function = kernel.module().function_at(site);
        let bound =
            kernel.function(function).bindings.iter().find(|it| it.0 == symbol).map(|it| it.1);
        let lasting = || {
            let mut all = kernel.module().program().lasting.iter();
            all.find(|it| model.resolve(it.0) == Some(symbol)).map(|it| Binding::Variable(it.1))
        };
        let storage = match bound.or_else(lasting)? {
            Binding::Local(local) => Storage::Register { function, local, offset: 0 },
            Binding::Variable(variable) => {
                let address = kernel.launch.address_of(variable);
                kernel.launch.pointee(address).map(|_| Storage::Memory(address))?
            }
        };
        Some(Value::new(
            model.clone(),
            model[symbol].ty,
            frame,
            storage,
            Some(model.name(symbol).to_owned()),
        ))
    }

    /// What the function has returned that the work-item has just stepped out of.
    fn returned_value(&self, frame: Frame) -> Option<Variable> {
        let (kernel, stepper) = (self.timeline.kernel(), &self.timeline.stepper);
        let Phase::After(shown) = self.phase else { return None };
        let function = Some(kernel.module().function_at(stepper.last_site()))
            .filter(|it| *it != kernel.module().function_at(shown))
            .filter(|_| frame.depth == 0 && stepper.running().contains(&frame.lane))?;
        let callee = kernel.function(function);
        let ty = kernel
            .model
            .signature(kernel.model[kernel.model.resolve(callee.name_range.first)?].ty)?
            .result;
        let storage = Storage::Register { function, local: callee.result?, offset: 0 };
        Some(Variable {
            name: format!("{}() returned", callee.name),
            value: Value::new(kernel.model.clone(), ty, frame, storage, None),
        })
    }

    fn ids(&self, frame: Frame) -> Vec<Variable> {
        let (kernel, group) = (self.timeline.kernel(), self.timeline.stepper.group());
        let range = kernel.launch.range();
        let all = [
            ("global_id", range.global_id(group, frame.lane)),
            ("local_id", range.local_id(group, frame.lane)),
            ("group_id", range.group_id(group)),
            ("global_size", range.global),
            ("local_size", range.group_size(range.group_id(group))),
            ("num_groups", range.group_counts()),
        ];
        let variable = |(name, ids): (&str, [u64; 3])| {
            let bytes =
                Vec::from_iter(ids[..range.dimensions].iter().flat_map(|it| it.to_le_bytes()));
            let storage = Storage::Data(
                Rc::new(Data { is_uninitialized: vec![false; bytes.len()], bytes }),
                0,
            );
            let ty = sema::Type::vector(Scalar::ULong, range.dimensions as u8);
            Variable {
                name: name.to_owned(),
                value: Value::new(kernel.model.clone(), ty, frame, storage, None),
            }
        };
        all.map(variable).into()
    }

    /// Any side effects of the expression are dropped.
    pub fn evaluate(&mut self, frame: Frame, text: &str) -> Result<Value, String> {
        let site = self.site(frame)?;
        let expression = self.timeline.kernel().compile(site, text)?;
        let (model, root) = (&expression.model, expression.root);
        // A variable in a register can be watched only if it is known to be that.
        let is_name =
            matches!(model.tree()[model.tree().without_parens(root)].kind, ExprKind::Name);
        if let Some(value) =
            model.referent(root).filter(|_| is_name).and_then(|it| self.value_of(it, site, frame))
        {
            return Ok(value);
        }
        let value = self.evaluate_for(&expression, &[frame.lane]).swap_remove(0)?;
        Ok(value.named(frame, text))
    }

    /// Evaluates an expression and keeps its side effects, until the user steps back over this moment. Also says
    /// whether it may have had any.
    pub fn execute(
        &mut self,
        frame: Frame,
        text: &str,
        host: &dyn Host,
    ) -> Result<(Value, bool), String> {
        let expression = self.timeline.kernel().compile(self.site(frame)?, text)?;
        let (lanes, mut edited) =
            (self.team(&expression, &[frame.lane]), self.timeline.stepper.clone());
        let (mut results, printed) =
            edited.evaluate(&self.timeline.memory, &expression.code, &lanes)?;
        if !printed.bytes.is_empty() {
            host.print(Output::Printed(&String::from_utf8_lossy(&printed.bytes)));
        }
        if !expression.code.may_write() {
            return Ok((self.evaluate(frame, text)?, false));
        }
        let result = results.swap_remove(lanes.partition_point(|it| *it < frame.lane));
        let value = self.to_value(&expression, frame.lane, result)?;
        self.timeline.edit(edited, expression, lanes);
        self.forget_future();
        Ok((value, true))
    }

    /// Gives a variable, or a part of one, the value of an expression. Returns it as it is then.
    pub fn assign(&mut self, target: &Value, text: &str, host: &dyn Host) -> Result<Value, String> {
        let path = target.path().ok_or("This value is no variable, so it cannot be set.")?;
        let assignment = match target.model.kind(target.ty) {
            // A vector is shown as `(1, 2)`, which alone would be a comma expression.
            TypeKind::Vector(scalar, width) if text.trim_start().starts_with('(') => {
                format!("{path} = ({scalar}{width}){text}")
            }
            _ => format!("{path} = {text}"),
        };
        let (result, _) = self.execute(target.frame, &assignment, host)?;
        Ok(if let Storage::Data(..) = target.storage { result } else { target.clone() })
    }

    /// A result for each of the lanes, which are sorted. Side effects are dropped.
    pub(super) fn evaluate_for(
        &mut self,
        expression: &Expression,
        lanes: &[Lane],
    ) -> Vec<Result<Value, String>> {
        if lanes.is_empty() {
            return Vec::new();
        }
        let (team, timeline) = (self.team(expression, lanes), &mut self.timeline);
        let results = match expression.code.may_write() {
            true => timeline.stepper.clone().evaluate(&timeline.memory, &expression.code, &team),
            false => timeline.stepper.evaluate(&timeline.memory, &expression.code, &team),
        };
        let is_clear = results.as_ref().is_ok_and(|it| !matches!(it.0[0], Evaluated::Unknown));
        match results {
            // What goes wrong for one work-item says nothing of the others.
            _ if !is_clear && lanes.len() > 1 && !expression.code.is_collective() => {
                let (first, second) = lanes.split_at(lanes.len() / 2);
                [first, second]
                    .into_iter()
                    .flat_map(|it| self.evaluate_for(expression, it))
                    .collect()
            }
            Ok((results, _)) => {
                let own =
                    team.into_iter().zip(results).filter(|it| lanes.binary_search(&it.0).is_ok());
                own.map(|(lane, result)| self.to_value(expression, lane, result)).collect()
            }
            Err(error) => vec![Err(error); lanes.len()],
        }
    }

    /// The lanes that must evaluate an expression together, so that these have a result.
    fn team(&self, expression: &Expression, lanes: &[Lane]) -> Vec<Lane> {
        let mut team = lanes.to_vec();
        if expression.code.is_collective() {
            let strands = self.timeline.stepper.strands().map(|it| it.0);
            team.extend(
                strands.filter(|strand| lanes.iter().any(|it| strand.contains(it))).flatten(),
            );
            team.sort_unstable();
            team.dedup();
        }
        team
    }

    fn to_value(
        &self,
        expression: &Expression,
        lane: Lane,
        result: Evaluated,
    ) -> Result<Value, String> {
        let storage = match result {
            Evaluated::At(pointer) => Storage::Memory(pointer),
            Evaluated::Data(data) => Storage::Data(Rc::new(data), 0),
            Evaluated::Void | Evaluated::Unknown => Storage::Nowhere,
        };
        let ty = expression.model.type_of(expression.root);
        let value =
            Value::new(expression.model.clone(), ty, Frame { lane, depth: 0 }, storage, None);
        self.reader().check_bounds(&value).map(|()| value)
    }

    fn reader(&self) -> Reader<'_> {
        let timeline = &self.timeline;
        Reader {
            launch: &timeline.kernel().launch,
            memory: &timeline.memory,
            stepper: &timeline.stepper,
        }
    }

    pub fn describe(&self, value: &Value, is_hex: bool) -> Description {
        self.reader().describe(value, is_hex)
    }

    /// The components, the fields or these elements of a value.
    pub fn children(&self, value: &Value, range: std::ops::Range<u64>) -> Vec<Variable> {
        self.reader().children(value, range)
    }

    /// `None` unless it is a scalar that has a value.
    pub(super) fn number(&self, value: &Value) -> Option<f64> {
        self.reader().number(value)
    }

    pub(super) fn region(&self, value: &Value) -> Option<Region> {
        self.reader().region(value)
    }

    /// Up to `count` bytes at an offset from the address of a [`Description`], as far as its variable or buffer goes.
    /// Before the start of that it gives none, and how far off the start is.
    pub fn read_memory(
        &self,
        lane: Lane,
        address: u64,
        offset: i64,
        count: u64,
    ) -> (Vec<u8>, Option<u64>) {
        let Reader { launch, memory, stepper } = self.reader();
        let Some(pointee) = launch.pointee(address).filter(|_| lane < self.lane_count()) else {
            return (Vec::new(), None);
        };
        let start = pointee.offset.saturating_add(offset);
        let count = count.min(pointee.size.saturating_sub_signed(start));
        let data = (start >= 0 && count > 0).then(|| {
            stepper.read(launch, memory, address.wrapping_add_signed(offset), count, lane)
        });
        (
            data.flatten().map(|it| it.bytes).unwrap_or_default(),
            (start < 0).then(|| start.unsigned_abs()),
        )
    }

    /// Whether a watchpoint of an earlier session means the same in this one.
    pub fn can_adopt(&self, watchpoint: &Watchpoint) -> bool {
        let Object::Memory(Region { space: Space::Buffer(buffer), .. }) = watchpoint.object else {
            return false;
        };
        let mut names = self.timeline.kernels.iter().filter_map(|it| it.launch.buffer_name(buffer));
        names.any(|it| watchpoint.name.split(['[', '.']).next() == Some(it))
    }

    pub fn watchpoint(&self, value: &Value) -> Result<Watchpoint, String> {
        let (launch, lane) = (&self.timeline.kernel().launch, value.frame.lane);
        let (object, name) = match (&value.storage, self.region(value), value.path()) {
            (Storage::Memory(pointer), Some(region), path) => {
                let is_element = value.model.pointee(value.ty).is_none();
                let name = path.filter(|_| !is_element).map(str::to_owned);
                let size = region.bytes.end - region.bytes.start;
                (Object::Memory(region), name.unwrap_or_else(|| launch.name_bytes(*pointer, size)))
            }
            (&Storage::Register { function, local, .. }, _, Some(_)) => {
                let name = self.timeline.kernel().function(function)[local].name.clone();
                (Object::Register { function, local, lane }, name.unwrap_or_default())
            }
            _ => {
                return Err(
                    "This is a computed value. Watch a variable or an element of a buffer."
                        .to_owned(),
                );
            }
        };
        Ok(Watchpoint { name, object, launch: self.launch(), group: self.timeline.stepper.group() })
    }
}
