//! Turns a captured launch's arguments into those of a run.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use arrays::{Scalar, Type};
use cl3::ext as cl;
use project::manifest::run::{Addressing, Filter, Sampler};
use serde_json::{Map, Value, json};
use workspace::signature::{Kind, Parameter, Signature};

use crate::{
    failures,
    folder::Folder,
    journal::{Argument, Launch, Place},
};

const BYTE: Type = Type::Scalar(Scalar::UChar);

type Object = Map<String, Value>;

/// Why a launch has no run.
pub(crate) enum Obstacle {
    /// Continues a sentence that ends in "because".
    Because(String),
    /// A call that was wrong, though the driver took it.
    Mistake(String),
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Obstacle {
        Obstacle::Because(format!("its data could not be kept: {error}"))
    }
}

pub(crate) struct Capture<'a> {
    pub(crate) launch: &'a Launch,
    pub(crate) signature: &'a Signature,
    pub(crate) folder: &'a Folder,
    /// The recorder's store.
    pub(crate) store: &'a Path,
}

/// A parameter that is given a buffer or an image.
struct View<'a> {
    parameter: &'a Parameter,
    argument: &'a Argument,
    /// The captured memory. For shared virtual memory, that is the whole allocation.
    place: Place,
}

impl Capture<'_> {
    /// The run's `args` and its `buffers`.
    pub(crate) fn arguments(&self) -> Result<(Object, Object), Obstacle> {
        let (parameters, arguments) = (&self.signature.parameters, &self.launch.arguments);
        if parameters.len() != arguments.len() {
            return Err(Obstacle::Because(
                "the front end reads other parameters than the driver".to_owned(),
            ));
        }
        let (mut args, mut buffers, mut views) = (Map::new(), Map::new(), Vec::new());
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let place = match (&parameter.kind, argument) {
                (Kind::Global { .. } | Kind::Constant(_), &Argument::Buffer(place))
                | (Kind::Image { .. }, &Argument::Image { place, .. }) => Some(place),
                // The index serves as the root, since no handle is so small.
                (Kind::Global { .. } | Kind::Constant(_), &Argument::Svm { memory, size, .. }) => {
                    Some(Place { memory, root: memory as u64, offset: 0, size })
                }
                _ => None,
            };
            let value = if place.is_some() {
                Value::Null
            } else {
                self.plain_argument(parameter, argument)?
            };
            args.insert(parameter.name.clone(), value);
            views.extend(place.map(|place| View { parameter, argument, place }));
        }
        for group in overlapping(views) {
            let name = &group[0].parameter.name;
            let (memory, parts) = self.memory(&group)?;
            if let [Value::String(_)] = parts[..] {
                args[name] = memory;
            } else {
                group.iter().zip(parts).for_each(|(view, part)| args[&view.parameter.name] = part);
                buffers.insert(name.clone(), memory);
            }
        }
        Ok((args, buffers))
    }

    fn plain_argument(
        &self,
        parameter: &Parameter,
        argument: &Argument,
    ) -> Result<Value, Obstacle> {
        let because =
            |what: &str| Err(Obstacle::Because(format!("`{}` {what}", parameter.declaration)));
        Ok(match (&parameter.kind, argument) {
            (Kind::Value(ty), Argument::Value { bytes }) if bytes.len() == ty.size() => {
                ty.decode(bytes)
            }
            (Kind::Value(_), Argument::Value { bytes }) => {
                let message = failures::wrong_size(self.signature, parameter, bytes.len() as u64);
                return Err(Obstacle::Mistake(format!(
                    "clSetKernelArg: {message}. The driver did not notice."
                )));
            }
            (Kind::Local(element), &Argument::NoValue { size }) => {
                match size.is_multiple_of(element.size() as u64) {
                    true => json!({ "count": size / element.size() as u64 }),
                    false => json!({ "type": BYTE.to_string(), "count": size }),
                }
            }
            (Kind::Global { .. } | Kind::Constant(_), Argument::NoValue { .. }) => Value::Null,
            (Kind::Global { .. } | Kind::Constant(_), Argument::Value { bytes })
                if bytes.iter().all(|it| *it == 0) =>
            {
                Value::Null
            }
            (Kind::Sampler, &Argument::Sampler { normalized, addressing, filter }) => {
                let addressing = match addressing {
                    cl::CL_ADDRESS_NONE => Addressing::None,
                    cl::CL_ADDRESS_CLAMP => Addressing::Clamp,
                    cl::CL_ADDRESS_REPEAT => Addressing::Repeat,
                    cl::CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
                    _ => Addressing::ClampToEdge,
                };
                let filter =
                    if filter == cl::CL_FILTER_LINEAR { Filter::Linear } else { Filter::Nearest };
                json!(Sampler { normalized, addressing, filter })
            }
            (Kind::Unsupported, _) => return because("cannot be passed by a run"),
            (_, Argument::HostPointer) => {
                return because("points to memory that clSVMAlloc did not make");
            }
            (_, Argument::Unset) => return because("was set through an extension"),
            _ => {
                return because("was given an object that was released, or that an extension made");
            }
        })
    }

    /// One memory that holds all of the views, and how each refers to it.
    fn memory(&self, views: &[View<'_>]) -> Result<(Value, Vec<Value>), Obstacle> {
        let (first, name) = (&views[0], &views[0].parameter.name);
        let start = views.iter().map(|it| it.place.offset).min().unwrap_or(0);
        let size =
            views.iter().map(|it| it.place.offset + it.place.size).max().unwrap_or(0) - start;
        let range = |view: &View<'_>| match *view.argument {
            Argument::Svm { offset, size, .. } => offset..size,
            _ => view.place.offset - start..view.place.offset - start + view.place.size,
        };
        let has_image = views.iter().any(|it| matches!(it.argument, Argument::Image { .. }));
        if has_image && views.iter().any(|it| it.place.memory != first.place.memory) {
            return Err(Obstacle::Because(format!(
                "`{name}` shares memory with an argument of another kind"
            )));
        }

        let (mut memory, element) = match (&first.parameter.kind, first.argument) {
            (Kind::Image { shape, .. }, Argument::Image { format, region, .. }) => {
                let unknown =
                    || Obstacle::Because(format!("the image `{name}` has a vendor's own format"));
                let ((scalar, channels), format) =
                    format.pixel().zip(format.name()).ok_or_else(unknown)?;
                let sides =
                    ["width", "height", "depth"].into_iter().zip(region).take(shape.dimensions());
                (
                    sides
                        .map(|(key, it)| (key, json!(it)))
                        .chain([("format", json!(format))])
                        .collect(),
                    Type::of(scalar, channels),
                )
            }
            (Kind::Global { element, .. } | Kind::Constant(element), _) => {
                let is_whole = |bytes: u64| bytes.is_multiple_of(element.size() as u64);
                let suits = |view: &View<'_>| {
                    let is_same = matches!(&view.parameter.kind, Kind::Global { element: it, .. } | Kind::Constant(it) if it == element);
                    is_same && is_whole(range(view).start) && is_whole(range(view).end)
                };
                // A comparison sees only the first member of a union.
                match views.iter().all(suits) && !element.has_union() {
                    true => (json!({}), element.clone()),
                    false => (json!({ "type": BYTE.to_string() }), BYTE),
                }
            }
            _ => unreachable!("only these are given memory"),
        };
        if views.iter().any(|it| matches!(it.argument, Argument::Svm { offset: 1.., .. })) {
            memory["svm"] = true.into();
        }
        let before = self.contents(views, &self.launch.before, start, size)?;
        memory["file"] = self.folder.relative(&before).into();
        if let Some(after) = &self.launch.after {
            let after = self.contents(views, after, start, size)?;
            let is_output = |it: &View<'_>| {
                matches!(
                    it.parameter.kind,
                    Kind::Global { writable: true, .. } | Kind::Image { writable: true, .. }
                )
            };
            if after != before || views.iter().any(is_output) {
                memory["expect"] = json!({ "file": self.folder.relative(&after), "tolerance": tolerance(&element) });
            }
        }
        let part = |view| match (range(view), element.size() as u64) {
            (range, _) if range == (0..size) => json!(name),
            (range, unit) => {
                json!({ "buffer": name, "offset": range.start / unit, "count": (range.end - range.start) / unit })
            }
        };
        Ok((memory, views.iter().map(part).collect()))
    }

    /// The file with `size` bytes from `start` of the buffer that the views lie in.
    fn contents(
        &self,
        views: &[View<'_>],
        files: &[String],
        start: u64,
        size: u64,
    ) -> io::Result<PathBuf> {
        let adopt =
            |view: &View<'_>| self.folder.adopt(&self.store.join(&files[view.place.memory]));
        if let Some(whole) = views.iter().find(|it| it.place.size == size) {
            return adopt(whole);
        }
        let mut bytes = vec![0; size as usize];
        for view in views {
            let part = fs::read(adopt(view)?)?;
            bytes[(view.place.offset - start) as usize..][..part.len()].copy_from_slice(&part);
        }
        self.folder.add_data(&bytes, "bin")
    }
}

/// Groups the views that share bytes, directly or through others.
fn overlapping(mut views: Vec<View<'_>>) -> Vec<Vec<View<'_>>> {
    views.sort_by_key(|it| (it.place.root, it.place.offset));
    let mut groups: Vec<Vec<View<'_>>> = Vec::new();
    for view in views {
        let reaches = |it: &View<'_>| {
            it.place.root == view.place.root && view.place.offset < it.place.offset + it.place.size
        };
        match groups.last_mut().filter(|group| group.iter().any(reaches)) {
            Some(group) => group.push(view),
            None => groups.push(vec![view]),
        }
    }
    groups
}

/// Enough for an edit that changes the order of additions, by the most exact real type in the element.
fn tolerance(element: &Type) -> f64 {
    match element.lanes().iter().map(|it| it.scalar).filter(|it| it.is_float()).max() {
        Some(Scalar::Double) => 1e-12,
        Some(Scalar::Float) => 1e-5,
        Some(_) => 1e-3,
        None => 0.0,
    }
}
