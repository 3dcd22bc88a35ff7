//! The size and the contents of a buffer or an image.

use std::path::PathBuf;

use arrays::{Array, Fill, Scalar, Tolerance, Type, files};
use driver::launch::{GUARD_SIZE, Storage, StorageKind};
use project::{
    Diagnostic,
    manifest::run::{self, Expect},
};
use protocol::runs::text;
use serde_json::Value;
use simulator::Contents;

use super::{ArgumentSpec, Memory, overwrite};
use crate::{Job, Kind, limits::product, stored::Stored};

/// Every byte of an uninitialised buffer. As a `float` it is about 1.5e13, so that a kernel that counts on zeros fails.
const GARBAGE: u8 = 0x55;

/// Data that brings its own size, and the path to the key that names it.
type Data<'a> = Option<(Stored, Vec<&'a str>)>;

impl ArgumentSpec<'_> {
    pub(super) fn buffer(&self, declared: &Type, room: u64) -> Result<Memory, Diagnostic> {
        let spec: run::Memory = self.read()?;
        if spec.format.is_some() {
            return Err(self.error_at(&["format"], "is no image, and has no \"format\""));
        }
        let kind = if spec.svm { StorageKind::Svm } else { StorageKind::Buffer };
        self.memory(&spec, &self.element(&spec, declared)?, room, |_| Ok(kind))
    }

    /// It is writable only if it has an `expect`, until a parameter that it is given to makes it so.
    pub(super) fn memory(
        &self,
        spec: &run::Memory,
        element: &Type,
        room: u64,
        kind: impl FnOnce(&Stored) -> Result<StorageKind, Diagnostic>,
    ) -> Result<Memory, Diagnostic> {
        self.check_keys(spec)?;
        let (input, expected) = (self.input(spec, element)?, self.expected(spec, element)?);
        let (count, width) = self.size(spec, [&input, &expected])?;
        let size = count.saturating_mul(element.size() as u64);
        // Drivers take more than they state, and what the program was given is known to fit.
        let is_constant = matches!(self.parameter.kind, Kind::Constant(_))
            && self.job.entry.run().recorded.is_none();
        for (limit, what) in [
            (
                if is_constant { self.limits.device.max_constant_buffer_bytes } else { u64::MAX },
                "for a constant buffer",
            ),
            (self.limits.device.max_allocation_bytes, "for one buffer"),
            (room, "left after the other arguments"),
        ] {
            if size > limit {
                return Err(self.too_large(size, limit, what));
            }
        }

        let or_filled = |data: Data<'_>, fill: Option<&Value>, path: &[&str]| {
            let zero = Value::from(0);
            let fill = match fill.unwrap_or(&zero) {
                name if name == "index" => Fill::Index,
                name if name == "random" => {
                    let seed = spec.seed.unwrap_or(self.seed as u64);
                    Fill::Random { seed, min: spec.min, max: spec.max }
                }
                value => Fill::Value(value),
            };
            let filled = || {
                Array::filled(element, count as usize, fill)
                    .map_err(|it| self.wrong_value(path, it))
            };
            data.map_or_else(|| self.store(filled()?), |it| Ok(it.0))
        };
        let (initial, contents) = match (&spec.fill, input) {
            (Some(fill), _) if fill == "uninitialized" => (
                self.store(Array::new(element, vec![GARBAGE; size as usize]))?,
                Contents::Uninitialized,
            ),
            (None, None) => (or_filled(None, None, &["fill"])?, Contents::Blank),
            (fill, input) => (or_filled(input, fill.as_ref(), &["fill"])?, Contents::Given),
        };
        let initial = initial.viewed_as(element, width);
        let expected = match &spec.expect {
            // Another kernel's output is not computed for a run that is itself a reference.
            Some(Expect { fill: None, .. }) if expected.is_none() => None,
            Some(Expect { fill, tolerance, absolute_tolerance, .. }) => {
                let tolerance = Tolerance { relative: *tolerance, absolute: *absolute_tolerance };
                Some((or_filled(expected, fill.as_ref(), &["expect", "fill"])?, tolerance))
            }
            None => None,
        };
        let kind = kind(&initial)?;
        let has_room =
            size + GUARD_SIZE as u64 <= self.limits.device.max_allocation_bytes.min(room);
        let guarded = has_room && !matches!(kind, StorageKind::Image { .. });
        Ok(Memory {
            name: self.name.clone(),
            path: self.path.clone(),
            // A kernel may cast `const` away.
            storage: Storage { kind, size: initial.size, writable: spec.expect.is_some(), guarded },
            is_read: false,
            save: spec.save.as_deref().map(|it| self.save_path(it, &initial)).transpose()?,
            range: spec.range,
            initial,
            contents,
            expected,
        })
    }

    fn store(&self, array: Array) -> Result<Stored, Diagnostic> {
        match self.job.is_debugged || self.job.is_background {
            true => Ok(Stored::held(array)),
            false => Stored::new(&array).map_err(self.job.entry.no_room()),
        }
    }

    /// A key that would have no effect is an error.
    fn check_keys(&self, spec: &run::Memory) -> Result<(), Diagnostic> {
        let sources = |fill: &Option<Value>, values: &Option<Vec<Value>>, file: &Option<String>| {
            usize::from(fill.is_some())
                + usize::from(values.is_some())
                + usize::from(file.is_some())
        };
        let is_random = |fill: &Option<Value>| fill.as_ref().is_some_and(|it| it == "random");
        let has_range = spec.seed.is_some() || spec.min.is_some() || spec.max.is_some();
        let (path, message): (&[&str], _) = match &spec.expect {
            _ if sources(&spec.fill, &spec.values, &spec.file) > 1 => {
                (&[], "takes only one of \"fill\", \"values\" and \"file\"")
            }
            _ if has_range && !is_random(&spec.fill) => {
                (&[], "needs \"fill\": \"random\" for its \"seed\", \"min\" or \"max\"")
            }
            _ if spec.range.is_some()
                && !spec
                    .save
                    .as_ref()
                    .is_some_and(|it| project::has_extension(it.as_ref(), "png")) =>
            {
                (&["range"], "has a \"range\", which is only for a \"save\" to a .png")
            }
            _ if spec.range.is_some_and(|[black, white]| black == white) => {
                (&["range"], "needs two different numbers in its \"range\"")
            }
            _ if spec.per_item.is_some() => {
                (&["perItem"], "is no local memory. Give its \"count\"")
            }
            Some(it)
                if sources(&it.fill, &it.values, &it.file)
                    + it.kernel.iter().chain(&it.run).count()
                    != 1
                    || is_random(&it.fill) =>
            {
                (
                    &["expect"],
                    "can expect one \"file\", list of \"values\", \"kernel\", \"run\" or \"fill\" that is not random",
                )
            }
            Some(it) if it.buffer.is_some() && it.run.is_none() => {
                (&["expect", "buffer"], "can name a \"buffer\" only of another \"run\"")
            }
            Some(it) if it.tolerance.min(it.absolute_tolerance) < 0.0 => {
                (&["expect", "tolerance"], "needs a tolerance of 0 or more")
            }
            _ => return Ok(()),
        };
        Err(self.error_at(path, message))
    }

    fn input(&self, spec: &run::Memory, element: &Type) -> Result<Data<'static>, Diagnostic> {
        let read = |path: PathBuf| {
            let is_bytes = matches!(element, Type::Scalar(Scalar::Char | Scalar::UChar))
                && spec.format.is_none();
            let own =
                || files::pixel_type(&disk::Disk, &path).filter(|it| is_bytes && it.0.size() > 1);
            files::read(&disk::Disk, &path, element, self.limits.device.max_allocation_bytes)
                .map_err(|error| match own() {
                    Some((scalar, _)) => format!(
                        "{error}. If the kernel casts the pointer, add \"type\": \"{scalar}\""
                    ),
                    None => error,
                })
        };
        self.data(&[], spec.values.as_deref(), spec.file.as_deref(), element, read)
    }

    fn expected(&self, spec: &run::Memory, element: &Type) -> Result<Data<'static>, Diagnostic> {
        let Some(expect @ Expect { values, file, .. }) = &spec.expect else { return Ok(None) };
        if let Some(output) = self.job.references.output(expect, &self.name, element) {
            let output = output.map_err(|message| self.error_with_message(&["expect"], message))?;
            return Ok(Some((output, vec!["expect"])));
        }
        let read = |path: PathBuf| files::read_expected(&disk::Disk, &path, element);
        self.data(&["expect"], values.as_deref(), file.as_deref(), element, read)
    }

    fn data<'a>(
        &self,
        path: &[&'a str],
        values: Option<&[Value]>,
        file: Option<&str>,
        element: &Type,
        read: impl FnOnce(PathBuf) -> Result<Array, String>,
    ) -> Result<Data<'a>, Diagnostic> {
        let path = [path, &[if file.is_some() { "file" } else { "values" }]].concat();
        let array = match (file, values) {
            (Some(name), _) => read(self.job.entry.manifest.resolve(name))
                .map_err(|error| self.error_with_message(&path, format!("{name} {error}.")))?,
            (_, Some(values)) => {
                Array::from_values(element, values).map_err(|it| self.wrong_value(&path, it))?
            }
            _ => return Ok(None),
        };
        Ok(Some((self.store(array)?, path)))
    }

    /// The count and the width: as written, or else those of the data, or else the global size.
    fn size(
        &self,
        spec: &run::Memory,
        data: [&Data<'_>; 2],
    ) -> Result<(u64, Option<usize>), Diagnostic> {
        let (global, depth) = (self.global, spec.depth.unwrap_or(1));
        let mut data = data.into_iter().flatten();
        let area =
            spec.width.zip(spec.height).map(|(width, height)| product(&[width, height, depth]));
        let is_one_row =
            matches!(self.parameter.kind, Kind::Image { shape, .. } if shape.dimensions() == 1);
        let area = area.or(spec.width.filter(|_| is_one_row));
        let of_data = data.clone().next().map(|it| it.0.count() as u64);
        let count = spec.count.or(area).or(of_data).unwrap_or(product(global));
        let elements = text::counted(count, "element");
        if count == 0 {
            return Err(self.error_at(&["count"], "is empty. Write null for a null pointer"));
        }
        if let Some((array, path)) = data.clone().find(|it| it.0.count() as u64 != count) {
            let (found, name) = (text::counted(array.count() as u64, "element"), &self.name);
            let message =
                format!("This holds {found}, but `{name}` has {elements}. Make them agree.");
            return Err(self.error_with_message(path, message));
        }
        let width = spec
            .width
            .or(spec.height.map(|it| count.checked_div(it.saturating_mul(depth)).unwrap_or(0)));
        let fits = |width: u64| {
            let slice = width.saturating_mul(depth);
            count.is_multiple_of(slice) && spec.height.is_none_or(|it| it == count / slice)
        };
        if width.is_some_and(|it| !fits(it)) {
            let message = format!("has {elements}, which do not make rows of this size");
            return Err(
                self.error_at(&[if spec.width.is_some() { "width" } else { "height" }], &message)
            );
        }
        let of_range = (global.len() > 1 && count == product(global)).then_some(global[0]);
        let of_data = data.find_map(|it| it.0.width).map(|it| it as u64);
        let width = width
            .or(of_data)
            .or(of_range)
            .filter(|it| count.is_multiple_of(it.saturating_mul(depth)));
        Ok((count, width.map(|it| it as usize)))
    }

    fn save_path(&self, name: &str, data: &Stored) -> Result<PathBuf, Diagnostic> {
        let manifest = self.job.entry.manifest;
        let path = manifest.resolve(name);
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_this = |value: &Value| {
            value.as_str().is_some_and(|name| real(&manifest.resolve(name)) == real(&path))
        };
        let Job { entry, snapshot, inputs, .. } = self.job;
        let all = entry.run().all_arguments();
        let lost = if all.iter().any(|it| is_this(&it["file"]) || is_this(&it["expect"]["file"])) {
            Some("read by this run".to_owned())
        } else if all.iter().filter(|it| is_this(&it["save"])).count() > 1 {
            Some("where another argument is saved".to_owned())
        } else {
            path.exists()
                .then(|| overwrite::hazard(&path, manifest, snapshot, &inputs.borrow()))
                .flatten()
        };
        match lost {
            Some(what) => Err(format!("is {what}, and would be lost. Save to another file")),
            None => files::check_writable(&path, &data.load().map_err(entry.no_room())?),
        }
        .map_err(|error| self.error_with_message(&["save"], format!("{name} {error}.")))?;
        Ok(path)
    }
}
