//! The image functions. An image has one mipmap level and one sample, so a level or a sample is ignored.

use base::{Check, ImageShape, Scalar};

use super::{
    Executor,
    shared::{Accessor, Word, get},
};
use crate::{
    Image, Sampler,
    functions::number::{Bits, from_real, to_real},
    image::{self, Addressing, Color},
    launch::{Allocation, Home},
    module::{BuiltIn, ImageQuery},
    pointer,
    registers::{Lane, Register, Shadow},
    sanitizer::{capitalized, race::AccessKind, uninitialized::is_unused_component},
};

/// An image that a work-item reads or writes.
#[derive(Clone, Copy)]
struct Target<'a> {
    lane: Lane,
    pointer: u64,
    allocation: &'a Allocation,
    image: &'a Image,
}

impl<'a> Executor<'a> {
    pub(crate) fn image_of(&self, allocation: &Allocation) -> Option<&'a Image> {
        image::of(self.memory, allocation)
    }

    pub(crate) fn name_part(&self, allocation: &Allocation, offset: u64, size: u64) -> String {
        image::name_part(self.memory, allocation, offset, size)
    }

    /// The image that these lanes all name, with the first of them.
    fn target(&mut self, call: &BuiltIn, lanes: &[Lane]) -> Option<Target<'a>> {
        let lane = lanes[0];
        let (pointer, launch) = (self.argument(call, 0, lane), self.launch);
        let allocation = launch.allocation(pointer);
        let image = self.image_of(allocation);
        if image.is_none() {
            self.report_here(Check::ImageMisuse, lane, |this| {
                format!(
                    "{} gives `{}` something that is no image.",
                    capitalized(this.who(lane)),
                    call.name
                )
            });
        }
        self.group.work += 16 * lanes.len() as u64;
        Some(Target { lane, pointer, allocation, image: image? })
    }

    pub(super) fn image_query(&mut self, query: ImageQuery, call: &BuiltIn, lanes: &[Lane]) {
        for lane in lanes.chunks(1) {
            let Some(Target { image, .. }) = self.target(call, lane) else { continue };
            let [width, height, depth] = image.size;
            let values = match query {
                ImageQuery::Width | ImageQuery::Dim => [width, height, depth],
                ImageQuery::Height => [height; 3],
                ImageQuery::ArraySize if image.shape == ImageShape::Image1dArray => [height; 3],
                ImageQuery::Depth | ImageQuery::ArraySize => [depth; 3],
                ImageQuery::DataType => [image.data_type.into(); 3],
                ImageQuery::Order => [image.order.into(); 3],
                ImageQuery::Samples | ImageQuery::MipLevels => [1; 3],
            };
            (0..3).for_each(|component| {
                self.set_result(call, component, lane, |_| values[component])
            });
        }
    }

    pub(super) fn read_image(&mut self, call: &BuiltIn, lanes: &[Lane]) {
        // A sampler is a `uint`, and no coordinate is.
        let has_sampler = call.arguments.get(1).is_some_and(|it| it.ty.scalar == Scalar::UInt);
        let Some((&coordinates, to)) =
            call.arguments.get(1 + usize::from(has_sampler)).zip(call.result)
        else {
            return;
        };
        if has_sampler {
            self.require_known(
                call.arguments[1].first,
                lanes,
                "reads an image through an uninitialised sampler",
            );
        }
        let (registers, bits) = (self.registers, Bits::of(to.ty.scalar));
        let settings = |lane: &Lane| {
            call.arguments[..=usize::from(has_sampler)]
                .iter()
                .map(|it| registers.get(it.first, *lane))
                .fold(0u128, |all, it| all << 64 | u128::from(it))
        };
        for lanes in lanes.chunk_by(|a, b| settings(a) == settings(b)) {
            let Some(target) = self.target(call, lanes) else { continue };
            let sampler = has_sampler.then(|| Sampler(self.argument(call, 1, lanes[0]) as u32));
            self.check_color_type(target, call, to.ty.scalar, lanes);
            self.check_coordinates(target, coordinates, lanes);
            sampler
                .into_iter()
                .for_each(|it| self.check_sampler(target, call, (it, coordinates), lanes));
            for &lane in lanes {
                let target = Target { lane, ..target };
                let (color, shadow) = match sampler {
                    Some(sampler) => self.sample(target, sampler, coordinates),
                    None => self.read_pixel(target, self.pixel_at(target, coordinates), None),
                };
                for (row, value) in to.rows().zip(color) {
                    registers.set(
                        row,
                        lane,
                        if to.ty.scalar.is_float() {
                            from_real(to.ty.scalar, value)
                        } else {
                            bits.wrap(value as i64 as u64)
                        },
                    );
                    if let Some(shadow) = shadow {
                        registers.set_shadow(
                            row,
                            lane,
                            Shadow { bits: bits.wrap(u64::MAX), ..shadow },
                        );
                    }
                }
            }
        }
    }

    #[inline]
    fn pixel_at(&self, Target { lane, image, .. }: Target<'_>, coordinates: Register) -> [i64; 3] {
        [0, 1, 2].map(|it| {
            if it < image.shape.dimensions() {
                self.registers.get(coordinates.row(it), lane) as i64
            } else {
                0
            }
        })
    }

    #[inline]
    fn sample(
        &mut self,
        target: Target<'a>,
        sampler: Sampler,
        coordinates: Register,
    ) -> (Color, Option<Shadow>) {
        let (image, given) = (target.image, self.pixel_at(target, coordinates));
        let (sampled, is_real) = (image.sampled_dimensions(), coordinates.ty.scalar.is_float());
        if !is_real && sampled == image.shape.dimensions() {
            return self.read_pixel(
                target,
                [0, 1, 2].map(|it| sampler.address(given[it], image.size[it])),
                Some(sampler),
            );
        }
        let mut sides = [([0; 2], 0.0); 3];
        for (index, side) in sides.iter_mut().enumerate().take(image.shape.dimensions()) {
            let (real, size) = (f32::from_bits(given[index] as u32), image.size[index]);
            *side = match (index < sampled, is_real) {
                (true, true) => sampler.pixels(real, size),
                (true, false) => ([sampler.address(given[index], size); 2], 0.0),
                (false, _) => (
                    [(if is_real { real.round_ties_even() as i64 } else { given[index] })
                        .clamp(0, size as i64 - 1); 2],
                    0.0,
                ),
            };
        }
        if sides.iter().all(|it| it.1 == 0.0) {
            return self.read_pixel(target, sides.map(|it| it.0[0]), Some(sampler));
        }
        let (mut sum, mut any_shadow) = ([0.0; 4], None);
        for corner in 0..1 << sampled {
            let weight: f64 = (0..3)
                .map(|it| if corner >> it & 1 == 1 { sides[it].1 } else { 1.0 - sides[it].1 })
                .product();
            if weight != 0.0 {
                let (color, shadow) = self.read_pixel(
                    target,
                    [0, 1, 2].map(|it| sides[it].0[corner >> it & 1]),
                    Some(sampler),
                );
                (sum, any_shadow) =
                    (std::array::from_fn(|it| sum[it] + weight * color[it]), any_shadow.or(shadow));
            }
        }
        (sum, any_shadow)
    }

    #[inline(always)]
    fn read_pixel(
        &mut self,
        target: Target<'a>,
        pixel: [i64; 3],
        sampler: Option<Sampler>,
    ) -> (Color, Option<Shadow>) {
        let Target { lane, pointer, allocation, image } = target;
        let Some(offset) =
            image.offset_of(pixel).filter(|it| it + image.pixel_size() <= allocation.size)
        else {
            if sampler.is_none_or(|it| it.addressing() != Addressing::Clamp) {
                self.outside(
                    target,
                    pixel,
                    "reads",
                    "Clamp the coordinates, or use a sampler with `CLK_ADDRESS_CLAMP_TO_EDGE`",
                );
            }
            return (image.border(), None);
        };
        self.log_access(
            lane,
            pointer::new(pointer::allocation(pointer), offset),
            image.pixel_size(),
            false,
        );
        let (stored, has_shadow) = match image.stored().1.size() {
            1 => self.read_numbers::<1>(target, offset),
            2 => self.read_numbers::<2>(target, offset),
            _ => self.read_numbers::<4>(target, offset),
        };
        (image.decode(stored), has_shadow.then(|| self.loaded_shadow(u64::MAX, pointer, offset)))
    }

    /// The numbers that a pixel stores, and whether it is uninitialised.
    #[inline]
    fn read_numbers<const N: usize>(
        &mut self,
        Target { lane, allocation, image, .. }: Target<'a>,
        offset: u64,
    ) -> ([u64; 4], bool) {
        let (mut stored, mut has_shadow) = ([0; 4], false);
        if let Home::ReadOnly(buffer) = allocation.home
            && self.memory.buffers[buffer].uninitialized.is_empty()
        {
            let (bytes, count) = (
                &self.memory.buffers[buffer].bytes[(allocation.start + offset) as usize..],
                image.stored().0,
            );
            return (
                [0, 1, 2, 3].map(|it| if it < count { get::<N>(bytes, it * N) } else { 0 }),
                false,
            );
        }
        for (position, number) in stored.iter_mut().enumerate().take(image.stored().0) {
            let word = self.access::<N>(
                allocation,
                offset + (position * N) as u64,
                Accessor::new(lane, AccessKind::Read),
                None,
            );
            // A first channel with a value makes the others unused components.
            has_shadow |= word.shadow != 0 && position == 0;
            *number = word.value;
        }
        (stored, has_shadow)
    }

    pub(super) fn write_image(&mut self, call: &BuiltIn, lanes: &[Lane]) {
        let [_, coordinates, .., from] = call.arguments[..] else { return };
        let (registers, scalar) = (self.registers, from.ty.scalar);
        for &lane in lanes {
            let Some(target @ Target { pointer, allocation, image, .. }) =
                self.target(call, &[lane])
            else {
                continue;
            };
            self.check_color_type(target, call, scalar, &[lane]);
            self.check_coordinates(target, coordinates, &[lane]);
            let pixel = self.pixel_at(target, coordinates);
            let Some(offset) =
                image.offset_of(pixel).filter(|it| it + image.pixel_size() <= allocation.size)
            else {
                self.outside(
                    target,
                    pixel,
                    "writes",
                    "Compare the coordinates with its size first",
                );
                continue;
            };
            if !matches!(allocation.home, Home::Global(_)) {
                self.report_here(Check::ReadOnlyWrite, lane, |this| {
                    format!(
                        "{} writes `{}`, which is read-only.",
                        capitalized(this.who(lane)),
                        allocation.name
                    )
                });
                continue;
            }
            self.log_access(
                lane,
                pointer::new(pointer::allocation(pointer), offset),
                image.pixel_size(),
                true,
            );
            let color = [0, 1, 2, 3]
                .map(|it| registers.get(from.row(it), lane))
                .map(|it| if scalar.is_float() { to_real(scalar, it) } else { it as i64 as f64 });
            let mut shadow = 0;
            for component in image.components().flatten() {
                self.group.traits.stores_non_finite |= !color[component].is_finite();
                let own = registers.shadow(from.row(component), lane);
                if own.bits != 0 && !is_unused_component(registers, from, component, lane) {
                    shadow |= self.uninitialized_store(own, lane, (allocation, offset, 1), false);
                }
            }
            let (count, stored) = image.stored();
            for (position, value) in image.encode(color).into_iter().enumerate().take(count) {
                let word = Word { value, shadow: if shadow == 0 { 0 } else { u64::MAX } };
                self.access_sized(
                    stored.size(),
                    allocation,
                    offset + (position * stored.size()) as u64,
                    Accessor::new(lane, AccessKind::Write),
                    Some(word),
                );
            }
        }
    }

    #[inline]
    fn check_coordinates(
        &mut self,
        Target { image, .. }: Target<'_>,
        coordinates: Register,
        lanes: &[Lane],
    ) {
        for row in coordinates.rows().take(image.shape.dimensions()) {
            self.require_known(row, lanes, "accesses an image at an uninitialised coordinate");
        }
    }

    #[inline]
    fn check_color_type(
        &mut self,
        Target { allocation, image, .. }: Target<'_>,
        call: &BuiltIn,
        used: Scalar,
        lanes: &[Lane],
    ) {
        if used.is_float() != image.color_type().is_float()
            || !used.is_float() && used != image.color_type()
        {
            self.misuse(lanes, || {
                let (kind, suffix) = match image.color_type() {
                    Scalar::Int => ("signed integers", "i"),
                    Scalar::UInt => ("unsigned integers", "ui"),
                    _ => ("reals", "f"),
                };
                let stem = call.name.trim_end_matches(['f', 'h', 'i', 'u']);
                format!("The format of `{}` has {kind}, so `{}` is undefined for it. Use `{stem}{suffix}`, or another format.", allocation.name, call.name)
            });
        }
    }

    /// The combinations that the specification leaves undefined.
    #[inline]
    fn check_sampler(
        &mut self,
        Target { image, .. }: Target<'_>,
        call: &BuiltIn,
        (sampler, coordinates): (Sampler, Register),
        lanes: &[Lane],
    ) {
        let repeats =
            matches!(sampler.addressing(), Addressing::Repeat | Addressing::MirroredRepeat);
        let has_integers = !coordinates.ty.scalar.is_float();
        let (what, remedy) = if sampler.is_linear() && !image.color_type().is_float() {
            ("a linear filter: integers cannot be blended", "`CLK_FILTER_NEAREST`")
        } else if sampler.is_linear() && has_integers {
            (
                "integer coordinates and a linear filter",
                "`CLK_FILTER_NEAREST`, or `float` coordinates",
            )
        } else if sampler.is_normalized() && has_integers {
            (
                "integer coordinates and a sampler for normalized ones",
                "`CLK_NORMALIZED_COORDS_FALSE`, or `float` coordinates",
            )
        } else if repeats && !sampler.is_normalized() {
            (
                "a sampler that repeats and is not for normalized coordinates",
                "`CLK_NORMALIZED_COORDS_TRUE`, or one that clamps",
            )
        } else {
            return;
        };
        self.misuse(lanes, || {
            format!("`{}` is undefined with {what}. Use a sampler with {remedy}.", call.name)
        });
    }

    #[cold]
    fn misuse(&mut self, lanes: &[Lane], message: impl Fn() -> String) {
        lanes.iter().for_each(|&lane| self.report_here(Check::ImageMisuse, lane, |_| message()));
    }

    #[cold]
    fn outside(
        &mut self,
        Target { lane, allocation, image, .. }: Target<'_>,
        pixel: [i64; 3],
        verb: &str,
        remedy: &str,
    ) {
        self.report_here(Check::OutOfBounds, lane, |this| {
            let size =
                Vec::from_iter(image.size[..image.shape.dimensions()].iter().map(u64::to_string))
                    .join(" × ");
            let (who, name) = (capitalized(this.who(lane)), &allocation.name);
            format!(
                "{who} {verb} the pixel `{}`, but `{name}` has {size} pixels. {remedy}.",
                image.name_pixel(name, pixel)
            )
        });
    }
}
