//! An entry's arguments, checked against the kernel's parameters and the device.

mod format;
mod memory;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use arrays::{Array, Tolerance, Type, ValueError};
use driver::launch::{Binding, Storage};
use project::{
    Diagnostic, Note,
    manifest::run::{self, Addressing, Sampler},
};
use protocol::runs::text;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Entry, Job, Kind, Parameter, Signature, draft, limits::DeviceLimits};

pub(crate) struct Plan {
    pub(crate) parameters: Vec<Parameter>,
    /// One for each parameter.
    pub(crate) arguments: Vec<Argument>,
    /// The buffers and images, which [`Binding::Memory`] indexes.
    pub(crate) memories: Vec<Memory>,
}

pub(crate) enum Argument {
    Fixed(Binding),
    /// Local memory of this many bytes for each work-item of a group.
    PerItem(u64),
}

/// A buffer or an image.
pub(crate) struct Memory {
    pub(crate) name: String,
    pub(crate) storage: Storage,
    pub(crate) is_read: bool,
    pub(crate) initial: Arc<Array>,
    pub(crate) expected: Option<(Array, Tolerance)>,
    pub(crate) save: Option<PathBuf>,
    /// Black and white, if it is saved as a picture.
    pub(crate) range: Option<[f64; 2]>,
}

/// One parameter and what the entry gives for it.
struct ArgumentSpec<'a> {
    entry: Entry<'a>,
    overwrite_hazard: &'a dyn Fn(&Path) -> Option<String>,
    limits: &'a DeviceLimits,
    position: usize,
    parameter: &'a Parameter,
    value: &'a Value,
}

impl Plan {
    /// Fails with a diagnostic for each invalid argument.
    pub(crate) fn new(
        &Job { entry, overwrite_hazard, .. }: &Job<'_>,
        signature: &Signature,
        limits: &DeviceLimits,
    ) -> Result<Plan, Vec<Diagnostic>> {
        let parameters = signature.parameters.clone();
        let mut plan = Plan { parameters, arguments: Vec::new(), memories: Vec::new() };
        let mut diagnostics = check_names(entry, signature);
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let Some(value) = entry.run().args.get(&parameter.name) else { continue };
            match plan.argument(&ArgumentSpec {
                entry,
                overwrite_hazard,
                limits,
                position,
                parameter,
                value,
            }) {
                Ok(argument) => plan.arguments.push(argument),
                Err(diagnostic) => diagnostics.push(diagnostic),
            }
        }
        if diagnostics.is_empty() { Ok(plan) } else { Err(diagnostics) }
    }

    fn argument(&mut self, given: &ArgumentSpec<'_>) -> Result<Argument, Diagnostic> {
        let room = given.limits.device.global_memory_bytes.saturating_sub(self.size());
        let memory = match &given.parameter.kind {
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
            Kind::Global { element, writable } => given.buffer(element, *writable, room)?,
            Kind::Constant(element) => given.buffer(element, false, room)?,
            Kind::Image { writable } => given.image(*writable, room)?,
        };
        self.memories.push(memory);
        Ok(Argument::Fixed(Binding::Memory(self.memories.len() - 1)))
    }

    /// The bytes of all buffers and images.
    pub(crate) fn size(&self) -> u64 {
        self.memories.iter().map(|it| it.initial.bytes().len() as u64).sum()
    }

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
    pub(crate) fn is_writable(&self) -> bool {
        let (Storage::Buffer { writable, .. } | Storage::Image { writable, .. }) = self.storage;
        writable
    }
}

const UNSUPPORTED: &str = "cannot be passed. A run takes numbers, vectors, structs of a known \
                           layout, buffers, local memory, 2D images and samplers";

/// A diagnostic for each argument that names no parameter, and for each parameter that has no argument.
pub(crate) fn check_names(entry: Entry<'_>, signature: &Signature) -> Vec<Diagnostic> {
    let Signature { name: kernel, parameters, .. } = signature;
    let args = &entry.run().args;
    let declared =
        parameters.iter().map(|it| it.declaration.as_str()).collect::<Vec<_>>().join(", ");
    let extra =
        args.keys().filter(|name| parameters.iter().all(|it| it.name != **name)).map(|name| {
            let message = format!("There is no parameter `{name}` in `{kernel}({declared})`.");
            entry.error_at(&["args", name], message)
        });
    let missing = parameters.iter().filter(|it| !args.contains_key(&it.name)).map(|parameter| {
        let Parameter { name, declaration, kind, .. } = parameter;
        let example = draft::argument(signature, parameter, &entry.run().global);
        let message = match kind {
            Kind::Unsupported => format!("`{declaration}` {UNSUPPORTED}."),
            _ => format!("The argument for `{declaration}` is missing. Add {name:?}: {example}."),
        };
        entry.error_at(&["args"], message)
    });
    let note = Note { span: signature.place.clone(), message: "the kernel".to_owned() };
    extra.chain(missing).map(|it| Diagnostic { notes: vec![note.clone()], ..it }).collect()
}

impl ArgumentSpec<'_> {
    /// The message continues a sentence that names the parameter.
    fn error_at(&self, path: &[&str], message: &str) -> Diagnostic {
        self.error_with_message(path, format!("`{}` {message}.", self.parameter.declaration))
    }

    fn error_with_message(&self, path: &[&str], message: String) -> Diagnostic {
        self.entry.error_at(&[&["args", &self.parameter.name], path].concat(), message)
    }

    fn wrong_value(&self, keys: &[&str], ValueError { path, message }: ValueError) -> Diagnostic {
        let mut name = self.parameter.name.clone();
        for step in &path {
            let is_index = step.parse::<usize>().is_ok();
            name += &if is_index { format!("[{step}]") } else { format!(".{step}") };
        }
        let path: Vec<&str> = keys.iter().copied().chain(path.iter().map(|it| &**it)).collect();
        self.error_with_message(&path, format!("`{name}` {message}."))
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        let index = self.entry.index.to_string();
        let name = format!("The argument for `{}`", self.parameter.declaration);
        let path = ["runs", &index, "args", &self.parameter.name];
        self.entry.manifest.read_part(&path, &name, self.value)
    }

    fn local(&self, element: &Type) -> Result<Argument, Diagnostic> {
        let run::Memory { count, per_item, .. } = self.read()?;
        let size = |count: u64| count.saturating_mul(element.size() as u64);
        match (count, per_item) {
            _ if self.value.as_object().is_some_and(|it| it.len() > 1) => None,
            (Some(count @ 1..), _) => Some(Argument::Fixed(Binding::Local(size(count)))),
            (_, Some(count @ 1..)) => Some(Argument::PerItem(size(count))),
            _ => None,
        }
        .ok_or_else(|| {
            self.error_at(&[], "has no contents, only a size: a \"count\" or a \"perItem\" above 0")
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
