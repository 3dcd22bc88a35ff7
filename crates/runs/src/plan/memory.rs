//! The size and the contents of a buffer or an image.

use std::{path::PathBuf, sync::Arc};

use arrays::{Array, Fill, Tolerance, Type, files};
use driver::launch::{GUARD_SIZE, Storage};
use project::{
    Diagnostic,
    manifest::run::{self, Expect},
};
use protocol::runs::text;
use serde_json::Value;

use super::{ArgumentSpec, Memory, format};
use crate::{Kind, limits::product};

/// Data that brings its own size, and the path to the key that names it.
type Data<'a> = Option<(Array, Vec<&'a str>)>;

impl ArgumentSpec<'_> {
    pub(super) fn buffer(
        &self,
        element: &Type,
        writable: bool,
        room: u64,
    ) -> Result<Memory, Diagnostic> {
        let spec: run::Memory = self.read()?;
        if spec.format.is_some() {
            return Err(self.error_at(&["format"], "is no image, and has no \"format\""));
        }
        self.memory(&spec, element, room, |array| {
            let size = (array.bytes().len() + GUARD_SIZE) as u64;
            let guarded = writable && size <= self.limits.device.max_allocation_bytes.min(room);
            Ok(Storage::Buffer { writable, guarded })
        })
    }

    pub(super) fn image(&self, writable: bool, room: u64) -> Result<Memory, Diagnostic> {
        let spec: run::Memory = self.read()?;
        let device = &self.limits.device.name;
        let Some(largest) = self.limits.device.max_image_size else {
            return Err(self.error_at(&[], &format!("cannot be made: {device} has no images")));
        };
        let file = spec.file.as_ref().or(spec.expect.as_ref().and_then(|it| it.file.as_ref()));
        let of_file = || {
            files::pixel_type(&disk::Disk, &self.entry.manifest.resolve(file?)).map(format::name)
        };
        let name = spec.format.clone().or_else(of_file).unwrap_or_else(|| "rgba8".to_owned());
        let (format, pixel) = format::parse(&name).ok_or_else(|| {
            self.error_with_message(
                &["format"],
                format!("{name:?} is no image format. {}.", format::ADVICE),
            )
        })?;
        self.memory(&spec, &pixel, room, |array| {
            let (width, height) = array
                .grid()
                .ok_or_else(|| self.error_at(&[], "needs a \"width\" and a \"height\""))?;
            if width as u64 > largest[0] || height as u64 > largest[1] {
                let largest = text::size(&largest);
                let message =
                    format!("is {width} × {height}, but {device} takes at most {largest}");
                return Err(self.error_at(&["width"], &message));
            }
            Ok(Storage::Image { writable, width, height, format })
        })
    }

    fn memory(
        &self,
        spec: &run::Memory,
        element: &Type,
        room: u64,
        storage: impl FnOnce(&Array) -> Result<Storage, Diagnostic>,
    ) -> Result<Memory, Diagnostic> {
        self.check_keys(spec)?;
        let (input, expected) = (self.input(spec, element)?, self.expected(spec, element)?);
        let (count, width) = self.size(spec, [&input, &expected])?;
        let size = count.saturating_mul(element.size() as u64);
        let is_constant = matches!(self.parameter.kind, Kind::Constant(_));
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
                    let seed = spec.seed.unwrap_or(self.position as u64);
                    Fill::Random { seed, min: spec.min, max: spec.max }
                }
                value => Fill::Value(value),
            };
            let array =
                data.map_or_else(|| Array::filled(element, count as usize, fill), |it| Ok(it.0));
            array.map_err(|it| self.wrong_value(path, it))
        };
        let initial = or_filled(input, spec.fill.as_ref(), &["fill"])?.with_width(width);
        let expected = match &spec.expect {
            Some(Expect { fill, tolerance, absolute_tolerance, .. }) => {
                let tolerance = Tolerance { relative: *tolerance, absolute: *absolute_tolerance };
                Some((or_filled(expected, fill.as_ref(), &["expect", "fill"])?, tolerance))
            }
            None => None,
        };
        Ok(Memory {
            name: self.parameter.name.clone(),
            storage: storage(&initial)?,
            is_read: self.parameter.is_read,
            save: spec.save.as_deref().map(|it| self.save_path(it, &initial)).transpose()?,
            range: spec.range,
            initial: Arc::new(initial),
            expected,
        })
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
            Some(it) if sources(&it.fill, &it.values, &it.file) != 1 || is_random(&it.fill) => (
                &["expect"],
                "can expect one \"file\", list of \"values\" or \"fill\" that is not random",
            ),
            Some(it) if it.tolerance.min(it.absolute_tolerance) < 0.0 => {
                (&["expect", "tolerance"], "needs a tolerance of 0 or more")
            }
            _ => return Ok(()),
        };
        Err(self.error_at(path, message))
    }

    fn input(&self, spec: &run::Memory, element: &Type) -> Result<Data<'static>, Diagnostic> {
        let read = |path: PathBuf| {
            files::read(&disk::Disk, &path, element, self.limits.device.max_allocation_bytes)
        };
        self.data(&[], spec.values.as_deref(), spec.file.as_deref(), element, read)
    }

    fn expected(&self, spec: &run::Memory, element: &Type) -> Result<Data<'static>, Diagnostic> {
        let Some(Expect { values, file, .. }) = &spec.expect else { return Ok(None) };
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
            (Some(name), _) => read(self.entry.manifest.resolve(name))
                .map_err(|error| self.error_with_message(&path, format!("{name} {error}.")))?,
            (_, Some(values)) => {
                Array::from_values(element, values).map_err(|it| self.wrong_value(&path, it))?
            }
            _ => return Ok(None),
        };
        Ok(Some((array, path)))
    }

    /// The count and the width: as written, or else those of the data, or else the global size.
    fn size(
        &self,
        spec: &run::Memory,
        data: [&Data<'_>; 2],
    ) -> Result<(u64, Option<usize>), Diagnostic> {
        let global = &self.entry.run().global;
        let mut data = data.into_iter().flatten();
        let area = spec.width.zip(spec.height).map(|(width, height)| width.saturating_mul(height));
        let of_data = data.clone().next().map(|it| it.0.count() as u64);
        let count = spec.count.or(area).or(of_data).unwrap_or(product(global));
        let elements = text::counted(count, "element");
        if count == 0 {
            return Err(self.error_at(&["count"], "is empty. Write null for a null pointer"));
        }
        if let Some((array, path)) = data.clone().find(|it| it.0.count() as u64 != count) {
            let (found, name) =
                (text::counted(array.count() as u64, "element"), &self.parameter.name);
            let message =
                format!("This holds {found}, but `{name}` has {elements}. Make them agree.");
            return Err(self.error_with_message(path, message));
        }
        let width = spec.width.or(spec.height.map(|it| count.checked_div(it).unwrap_or(0)));
        let fits = |width: u64| {
            count.is_multiple_of(width) && spec.height.is_none_or(|it| it == count / width)
        };
        if width.is_some_and(|it| !fits(it)) {
            let message = format!("has {elements}, which do not make rows of this size");
            return Err(
                self.error_at(&[if spec.width.is_some() { "width" } else { "height" }], &message)
            );
        }
        let of_range = (global.len() > 1 && count == product(global)).then_some(global[0]);
        let of_data = data.find_map(|it| it.0.grid()).map(|it| it.0 as u64);
        Ok((count, width.or(of_data).or(of_range).map(|it| it as usize)))
    }

    fn save_path(&self, name: &str, array: &Array) -> Result<PathBuf, Diagnostic> {
        let manifest = self.entry.manifest;
        let path = manifest.resolve(name);
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_this = |value: &Value| {
            value.as_str().is_some_and(|name| real(&manifest.resolve(name)) == real(&path))
        };
        let args = &self.entry.run().args;
        let lost = if args.values().any(|it| is_this(&it["file"]) || is_this(&it["expect"]["file"]))
        {
            Some("read by this run".to_owned())
        } else if args.iter().any(|(name, it)| *name != self.parameter.name && is_this(&it["save"]))
        {
            Some("where another argument is saved".to_owned())
        } else {
            path.exists().then(|| (self.overwrite_hazard)(&path)).flatten()
        };
        match lost {
            Some(what) => Err(format!("is {what}, and would be lost. Save to another file")),
            None => files::check_writable(&path, array),
        }
        .map_err(|error| self.error_with_message(&["save"], format!("{name} {error}.")))?;
        Ok(path)
    }
}
