//! The format and the sides of an image.

use arrays::{Type, files};
use base::ImageShape;
use driver::{ImageFormat, launch::StorageKind};
use project::{Diagnostic, manifest::run};
use protocol::runs::text;

use super::{ArgumentSpec, Memory};
use crate::stored::Stored;

impl ArgumentSpec<'_> {
    pub(super) fn image(&self, shape: ImageShape, room: u64) -> Result<Memory, Diagnostic> {
        let spec: run::Memory = self.read()?;
        let device = &self.limits.device.name;
        let Some(largest) = self.limits.device.max_image_size else {
            return Err(self.error_at(&[], &format!("cannot be made: {device} has no images")));
        };
        if spec.element.is_some() || spec.svm {
            return Err(self
                .error_at(&[], "is an image, which has a \"format\", and no \"type\" or \"svm\""));
        }
        let (format, pixel) = self.format(&spec)?;
        self.memory(&spec, &pixel, room, |data| {
            let region = self.region(&spec, shape, data)?;
            if shape == ImageShape::Image2d
                && (region[0] as u64 > largest[0] || region[1] as u64 > largest[1])
            {
                let (largest, [width, height, _]) = (text::size(&largest), region);
                let message =
                    format!("is {width} × {height}, but {device} takes at most {largest}");
                return Err(self.error_at(&["width"], &message));
            }
            Ok(StorageKind::Image { shape, region, format })
        })
    }

    /// With the type of one pixel in memory.
    fn format(&self, spec: &run::Memory) -> Result<(ImageFormat, Type), Diagnostic> {
        let file = spec.file.as_ref().or(spec.expect.as_ref().and_then(|it| it.file.as_ref()));
        let of_file = || files::pixel_type(&disk::Disk, &self.job.entry.manifest.resolve(file?));
        let format = match &spec.format {
            Some(name) => ImageFormat::from_name(name),
            None => of_file().map(ImageFormat::of_pixel).or(ImageFormat::from_name("rgba8")),
        };
        let with_pixel = format.and_then(|it| Some((it, it.pixel()?)));
        with_pixel.map(|(format, (scalar, count))| (format, Type::of(scalar, count))).ok_or_else(
            || {
                let name = spec.format.as_deref().unwrap_or_default();
                self.error_with_message(
                    &["format"],
                    format!("{name:?} is no image format. {}.", ImageFormat::ADVICE),
                )
            },
        )
    }

    fn region(
        &self,
        spec: &run::Memory,
        shape: ImageShape,
        data: &Stored,
    ) -> Result<[usize; 3], Diagnostic> {
        let (count, depth) = (data.count(), spec.depth.map(|it| it as usize));
        let (key, message) = match (shape.dimensions(), data.width, depth) {
            (1, _, None) if spec.height.is_none() => return Ok([count, 1, 1]),
            (2, Some(width), None) => return Ok([width, count / width, 1]),
            (3, Some(width), Some(depth)) => return Ok([width, count / width / depth, depth]),
            (1, ..) => ("height", "has only a \"width\""),
            (2, _, Some(_)) => ("depth", "has no \"depth\""),
            (2, ..) => ("width", "needs a \"width\" and a \"height\""),
            _ => ("depth", "needs a \"width\", a \"height\" and a \"depth\""),
        };
        Err(self.error_at(&[key], message))
    }
}
