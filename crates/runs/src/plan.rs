//! An entry's arguments, checked against the kernel's parameters and the device.

mod expect;
mod image;
mod memory;
mod names;
mod overwrite;

use std::{borrow::Cow, path::PathBuf};

use arrays::{Tolerance, Type, ValueError};
use driver::launch::{Binding, Storage, StorageKind};
use project::{
    Diagnostic, FileRange,
    manifest::run::{self, Addressing, Sampler, Shared},
};
use protocol::runs::text;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::names::{extra_arguments, missing_arguments};
use crate::{
    Job, Kind, Parameter, Signature, Step, limits::DeviceLimits, sizes::Counts, source::Source,
    stored::Stored,
};

pub(crate) struct Plan {
    /// One for each step.
    pub(crate) calls: Vec<Call>,
    /// The buffers and images, which [`Binding::Memory`] indexes.
    pub(crate) memories: Vec<Memory>,
}

pub(crate) struct Call {
    /// The kernel's name in its definition.
    pub(crate) place: FileRange,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) counts: Counts,
    /// One for each parameter.
    arguments: Vec<Argument>,
}

enum Argument {
    Fixed(Binding),
    /// Local memory of this many bytes for each work-item of a group.
    PerItem(u64),
}

/// A buffer or an image.
pub(crate) struct Memory {
    pub(crate) name: String,
    /// The keys and indices that lead to it from the entry.
    pub(crate) path: Vec<String>,
    pub(crate) storage: Storage,
    pub(crate) is_read: bool,
    pub(crate) initial: Stored,
    pub(crate) contents: simulator::Contents,
    pub(crate) expected: Option<(Stored, Tolerance)>,
    pub(crate) save: Option<PathBuf>,
    /// Black and white, if it is saved as a picture.
    pub(crate) range: Option<[f64; 2]>,
}

/// One parameter and what the entry gives for it.
#[derive(Clone)]
struct ArgumentSpec<'a> {
    job: &'a Job<'a>,
    step: &'a Step<'a>,
    /// The step's as the entry stands, so that the buffers of a tune's variants are alike.
    global: &'a [u64],
    counts: &'a Counts,
    limits: &'a DeviceLimits,
    parameter: &'a Parameter,
    /// What messages and the report call it.
    name: String,
    /// The keys and indices that lead to `value` from the entry.
    path: Vec<String>,
    value: &'a Value,
    /// The seed of its random numbers, unless it states one.
    seed: usize,
}

impl Plan {
    /// Fails with a diagnostic for each invalid argument. `None` if the front end cannot read one of the kernels.
    pub(crate) fn new(
        job: &Job<'_>,
        sources: &[Source],
        limits: &DeviceLimits,
    ) -> Option<Result<Plan, Vec<Diagnostic>>> {
        let kernels: Option<Vec<_>> =
            sources.iter().map(|it| Some((it.signature.as_ref()?, &it.sizes.counts))).collect();
        Some(Plan::of_kernels(job, &kernels?, limits))
    }

    fn of_kernels(
        job: &Job<'_>,
        kernels: &[(&Signature, &Counts)],
        limits: &DeviceLimits,
    ) -> Result<Plan, Vec<Diagnostic>> {
        let (mut plan, mut diagnostics) =
            (Plan { calls: Vec::new(), memories: Vec::new() }, Vec::new());
        for ((step, sizes), &(signature, counts)) in job.steps.iter().zip(&job.sizes).zip(kernels) {
            if job.replaced_parameters.is_none() {
                names::check_recorded_types(step, signature).map_err(|it| vec![it])?;
                diagnostics.extend(extra_arguments(step, signature));
            }
            diagnostics.extend(missing_arguments(step, signature));
            let mut arguments = Vec::new();
            for (position, parameter) in signature.parameters.iter().enumerate() {
                let Parameter { name, .. } = parameter;
                let Some(value) = step.args.get(name) else { continue };
                let replaced = job.replaced_parameters.iter().flatten().position(|it| it == name);
                let given = ArgumentSpec {
                    job,
                    step,
                    global: &sizes.global,
                    counts,
                    limits,
                    parameter,
                    name: if step.path.is_empty() {
                        name.clone()
                    } else {
                        format!("{}.{name}", step.kernel)
                    },
                    path: step.path_to(&["args", name]),
                    value,
                    seed: replaced.unwrap_or(position),
                };
                match plan.argument(&given) {
                    Ok(argument) => arguments.push(argument),
                    Err(diagnostic) if diagnostics.contains(&diagnostic) => {}
                    Err(diagnostic) => diagnostics.push(diagnostic),
                }
            }
            plan.calls.push(Call {
                place: signature.place.clone(),
                parameters: signature.parameters.clone(),
                counts: counts.clone(),
                arguments,
            });
        }
        if diagnostics.is_empty() && job.replaced_parameters.is_none() {
            let unused =
                job.entry.run().buffers.keys().filter(|it| plan.shared_memory(it).is_none());
            diagnostics.extend(unused.map(|name| {
                let message = format!(
                    "No argument uses `{name}`. Give its name as an argument, or remove it."
                );
                job.entry.error_at(&["buffers", name], message)
            }));
        }
        // An input that was `const` when it was recorded has no `expect`, and the program needs it unchanged.
        if job.entry.run().as_recorded().is_some()
            && plan.memories.iter().any(|it| it.expected.is_some())
        {
            for memory in plan.memories.iter_mut().filter(|it| it.storage.writable) {
                memory.expected.get_or_insert((memory.initial.clone(), Tolerance::default()));
            }
        }
        if job.is_simulated && job.entry.run().recorded.is_some() {
            plan.memories.iter_mut().for_each(Memory::allow_other_rounding);
        }
        plan.memories.iter_mut().for_each(|it| it.storage.guarded &= it.storage.writable);
        if diagnostics.is_empty() { Ok(plan) } else { Err(diagnostics) }
    }

    /// Whether it was made for kernels with these parameters, and for arguments of these sizes.
    pub(crate) fn fits(&self, sources: &[Source]) -> bool {
        self.calls.iter().zip(sources).all(|(call, source)| {
            source.signature.as_ref().is_some_and(|it| it.parameters == call.parameters)
                && source.sizes.counts == call.counts
        })
    }

    /// If its memories are like another plan's and hold the same bytes, shares those from now on. Returns whether it does.
    pub(crate) fn take_data_of(&mut self, other: &Plan) -> bool {
        let is_same = |(ours, theirs): (&Memory, &Memory)| {
            let viewed = theirs.initial.viewed_as(&ours.initial.element, None);
            ours.storage == theirs.storage && ours.initial.is_identical(&viewed).unwrap_or(false)
        };
        let is_alike = self.memories.len() == other.memories.len()
            && self.memories.iter().zip(&other.memories).all(is_same);
        for (ours, theirs) in self.memories.iter_mut().zip(&other.memories).filter(|_| is_alike) {
            ours.initial = theirs.initial.viewed_as(&ours.initial.element, ours.initial.width);
        }
        is_alike
    }

    /// Whether a worker that holds one's memories can launch with the other.
    pub(crate) fn shares_data_with(&self, other: &Plan) -> bool {
        self.memories.len() == other.memories.len()
            && self
                .memories
                .iter()
                .zip(&other.memories)
                .all(|(ours, theirs)| ours.initial.shares_bytes_with(&theirs.initial))
    }

    fn argument(&mut self, given: &ArgumentSpec<'_>) -> Result<Argument, Diagnostic> {
        let writable = match &given.parameter.kind {
            Kind::Value(ty) => {
                let bytes = ty.encode(given.value).map_err(|it| given.wrong_value(&[], it))?;
                return Ok(Argument::Fixed(Binding::Value(bytes)));
            }
            Kind::Local(element) => return given.local(element),
            Kind::Sampler => return given.sampler(),
            Kind::Unsupported => return Err(given.error_at(&[], UNSUPPORTED)),
            Kind::Global { .. } | Kind::Constant(_) if given.value.is_null() => {
                return Ok(Argument::Fixed(Binding::Null));
            }
            Kind::Global { writable, .. } | Kind::Image { writable, .. } => *writable,
            Kind::Constant(_) => false,
        };
        let binding = match given.value {
            Value::String(name) => {
                self.share(given, &Shared { buffer: name.clone(), ..Shared::default() })?
            }
            Value::Object(keys) if keys.contains_key("buffer") => {
                self.share(given, &given.read()?)?
            }
            _ => Binding::Memory(self.add_memory(given)?),
        };
        if let Binding::Memory(index) | Binding::Part(index, _) = binding {
            self.memories[index].storage.writable |= writable;
            self.memories[index].is_read |= given.parameter.is_read;
        }
        Ok(Argument::Fixed(binding))
    }

    fn add_memory(&mut self, given: &ArgumentSpec<'_>) -> Result<usize, Diagnostic> {
        let room = given.limits.device.global_memory_bytes.saturating_sub(self.size());
        self.memories.push(match &given.parameter.kind {
            Kind::Global { element, .. } | Kind::Constant(element) => {
                given.buffer(element, room)?
            }
            Kind::Image { shape, .. } => given.image(*shape, room)?,
            _ => unreachable!("only these take memory"),
        });
        Ok(self.memories.len() - 1)
    }

    fn shared_memory(&self, name: &str) -> Option<usize> {
        self.memories.iter().position(|it| it.path == ["buffers", name])
    }

    /// Binds one of the entry's `buffers`. The first parameter that it is given to decides what it is.
    fn share(&mut self, given: &ArgumentSpec<'_>, shared: &Shared) -> Result<Binding, Diagnostic> {
        let (name, buffers) = (&shared.buffer, &given.step.entry.run().buffers);
        let Some((seed, (_, value))) = buffers.iter().enumerate().find(|it| it.1.0 == name) else {
            return Err(given.error_at(
                &[],
                &format!("is given {name:?}, which is not among \"buffers\". Add it there"),
            ));
        };
        let path = vec!["buffers".to_owned(), name.clone()];
        let index = match self.shared_memory(name) {
            Some(index) => index,
            None => self.add_memory(&ArgumentSpec {
                name: name.clone(),
                path,
                value,
                seed,
                ..given.clone()
            })?,
        };
        let Memory { storage, initial, .. } = &self.memories[index];
        let is_whole =
            shared.offset == 0 && shared.count.is_none_or(|it| it == initial.count() as u64);
        match (&given.parameter.kind, storage.kind) {
            (Kind::Image { shape, .. }, StorageKind::Image { shape: made, .. })
                if *shape == made && is_whole =>
            {
                return Ok(Binding::Memory(index));
            }
            (Kind::Image { .. }, _) | (_, StorageKind::Image { .. }) => {
                let message = format!(
                    "cannot share `{name}`: an image is shared whole, with images of its shape"
                );
                return Err(given.error_at(&[], &message));
            }
            _ if is_whole => return Ok(Binding::Memory(index)),
            _ => {}
        }
        let all = initial.count() as u64;
        let end = shared.count.map_or(all, |it| shared.offset.saturating_add(it));
        if shared.offset >= end || end > all {
            let elements = text::counted(all, "element");
            return Err(
                given.error_at(&[], &format!("must be a part of `{name}`, which has {elements}"))
            );
        }
        let [start, end] = [shared.offset, end].map(|it| it as usize * initial.element.size());
        Ok(Binding::Part(index, start..end))
    }

    /// The bytes of all buffers and images.
    pub(crate) fn size(&self) -> u64 {
        self.memories.iter().map(|it| it.storage.size as u64).sum()
    }
}

impl Call {
    pub(crate) fn needs_local_size(&self) -> bool {
        self.arguments.iter().any(|it| matches!(it, Argument::PerItem(_)))
    }

    pub(crate) fn bindings(&self, items_in_group: u64) -> Vec<Binding> {
        let bind = |argument: &Argument| match argument {
            Argument::Fixed(binding) => binding.clone(),
            Argument::PerItem(size) => Binding::Local(size.saturating_mul(items_in_group)),
        };
        self.arguments.iter().map(bind).collect()
    }
}

impl Memory {
    /// The path from the entry to one of its keys.
    pub(crate) fn path_to(&self, key: &str) -> Vec<String> {
        [&self.path[..], &[key.to_owned()]].concat()
    }
}

const UNSUPPORTED: &str = "cannot be passed. A run takes numbers, vectors, structs of a known \
                           layout, buffers, local memory, images and samplers";

impl ArgumentSpec<'_> {
    /// The message continues a sentence that names the parameter.
    fn error_at(&self, path: &[&str], message: &str) -> Diagnostic {
        self.error_with_message(path, format!("`{}` {message}.", self.parameter.declaration))
    }

    fn error_with_message(&self, path: &[&str], message: String) -> Diagnostic {
        let own = self.path.iter().map(String::as_str);
        self.job.entry.error_at(&Vec::from_iter(own.chain(path.iter().copied())), message)
    }

    fn wrong_value(&self, keys: &[&str], ValueError { path, message }: ValueError) -> Diagnostic {
        let mut name = self.name.clone();
        for step in &path {
            let is_index = step.parse::<usize>().is_ok();
            name += &if is_index { format!("[{step}]") } else { format!(".{step}") };
        }
        let path: Vec<&str> = keys.iter().copied().chain(path.iter().map(|it| &**it)).collect();
        self.error_with_message(&path, format!("`{name}` {message}."))
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        let name = format!("The argument for `{}`", self.parameter.declaration);
        let path = self.job.entry.path_to(&self.path);
        let mut value = Cow::Borrowed(self.value);
        for key in run::SIZE_KEYS {
            if let Some(count) = self.value[key].as_str().and_then(|it| self.counts.get(it)) {
                value.to_mut()[key] = (*count).into();
            }
        }
        self.job.entry.manifest.read_part(&path, &name, &value)
    }

    fn local(&self, element: &Type) -> Result<Argument, Diagnostic> {
        let spec: run::Memory = self.read()?;
        let (run::Memory { count, per_item, .. }, element) =
            (spec.clone(), self.element(&spec, element)?);
        let size = |count: u64| count.saturating_mul(element.size() as u64);
        match (count, per_item) {
            _ if self
                .value
                .as_object()
                .is_some_and(|it| it.len() > 1 + usize::from(spec.element.is_some())) =>
            {
                None
            }
            (Some(count @ 1..), _) => Some(Argument::Fixed(Binding::Local(size(count)))),
            (_, Some(count @ 1..)) => Some(Argument::PerItem(size(count))),
            _ => None,
        }
        .ok_or_else(|| {
            self.error_at(&[], "has no contents, only a size: a \"count\" or a \"perItem\" above 0")
        })
    }

    /// The type that the entry states, or else the parameter's.
    fn element(&self, spec: &run::Memory, declared: &Type) -> Result<Type, Diagnostic> {
        let Some(name) = &spec.element else { return Ok(declared.clone()) };
        Type::from_name(name).ok_or_else(|| {
            let message = format!(
                "{name:?} is no scalar or vector type. Write one such as \"float\" or \"uint4\"."
            );
            self.error_with_message(&["type"], message)
        })
    }

    fn sampler(&self) -> Result<Argument, Diagnostic> {
        let sampler: Sampler = self.read()?;
        let repeats = matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
        if repeats && !sampler.normalized {
            return Err(self.error_at(&["addressing"], "can repeat only with \"normalized\": true"));
        }
        Ok(Argument::Fixed(Binding::Sampler(sampler)))
    }

    fn too_large(&self, size: u64, limit: u64, what: &str) -> Diagnostic {
        let (size, limit, device) =
            (text::bytes(size), text::bytes(limit), &self.limits.device.name);
        let message =
            format!("would take {size}, but {device} has {limit} {what}. Make it smaller");
        self.error_at(&["count"], &message)
    }
}
