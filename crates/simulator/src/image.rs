//! Images and samplers: how a pixel lies in memory, and which pixels a coordinate means.

use base::{ImageShape, Scalar};

use crate::{
    Memory,
    functions::number::{Bits, from_real, to_real},
    launch::{Allocation, Home},
};

#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub(crate) shape: ImageShape,
    /// The pixels along each side, or the layers, and 1 for a side that the shape lacks.
    pub(crate) size: [u64; 3],
    /// The `CLK_` constants of its format.
    pub(crate) order: u32,
    pub(crate) data_type: u32,
    /// What each stored number is: `r`, `g`, `b` or `a`, `x` for unused, `i` for intensity and `l` for luminance.
    channels: &'static str,
    is_srgb: bool,
    encoding: Encoding,
    /// The type of a stored number.
    scalar: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Encoding {
    /// The integer's range stands for 0 to 1, or -1 to 1.
    Normalized,
    Plain,
    /// One number has all channels, as fractions with these bits and shifts.
    Packed(&'static [(u32, u32)]),
}

/// The `CLK_` bits of a sampler.
#[derive(Clone, Copy, Debug)]
pub struct Sampler(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

/// Red, green, blue and alpha. An `f64` holds every value of every format.
pub(crate) type Color = [f64; 4];

/// In the order of their constants, which begin at `CLK_R`.
const ORDERS: [&str; 20] = [
    "r", "a", "rg", "ra", "rgb", "rgba", "bgra", "argb", "i", "l", "rx", "rgx", "rgbx", "r", "r",
    "rgb", "rgbx", "rgba", "bgra", "abgr",
];
const FIRST_ORDER: u32 = 0x10b0;
const RGBA: u32 = 0x10b5;
const SRGB_ORDERS: std::ops::RangeInclusive<u32> = 0x10bf..=0x10c2;

/// In the order of their constants, which begin at `CLK_SNORM_INT8`.
const DATA_TYPES: [(Encoding, Scalar); 17] = [
    (Encoding::Normalized, Scalar::Char),
    (Encoding::Normalized, Scalar::Short),
    (Encoding::Normalized, Scalar::UChar),
    (Encoding::Normalized, Scalar::UShort),
    (Encoding::Packed(&[(5, 11), (6, 5), (5, 0)]), Scalar::UShort),
    (Encoding::Packed(&[(5, 10), (5, 5), (5, 0)]), Scalar::UShort),
    (Encoding::Packed(&[(10, 20), (10, 10), (10, 0)]), Scalar::UInt),
    (Encoding::Plain, Scalar::Char),
    (Encoding::Plain, Scalar::Short),
    (Encoding::Plain, Scalar::Int),
    (Encoding::Plain, Scalar::UChar),
    (Encoding::Plain, Scalar::UShort),
    (Encoding::Plain, Scalar::UInt),
    (Encoding::Plain, Scalar::Half),
    (Encoding::Plain, Scalar::Float),
    (Encoding::Packed(&[(24, 0)]), Scalar::UInt),
    (Encoding::Packed(&[(10, 22), (10, 12), (10, 2), (2, 0)]), Scalar::UInt),
];
const FIRST_DATA_TYPE: u32 = 0x10d0;

impl Image {
    /// `order` and `data_type` are OpenCL's constants. `None` for a vendor's own.
    pub fn new(shape: ImageShape, size: [u64; 3], order: u32, data_type: u32) -> Option<Image> {
        let channels = ORDERS.get(order.checked_sub(FIRST_ORDER)? as usize)?;
        let &(encoding, scalar) =
            DATA_TYPES.get(data_type.checked_sub(FIRST_DATA_TYPE)? as usize)?;
        Some(Image {
            shape,
            size,
            order,
            data_type,
            channels,
            is_srgb: SRGB_ORDERS.contains(&order),
            encoding,
            scalar,
        })
    }

    /// How many numbers a pixel stores, and their type.
    pub(crate) fn stored(&self) -> (usize, Scalar) {
        (
            if matches!(self.encoding, Encoding::Packed(_)) { 1 } else { self.channels.len() },
            self.scalar,
        )
    }

    pub(crate) fn pixel_size(&self) -> u64 {
        (self.stored().0 * self.scalar.size()) as u64
    }

    /// The dimensions that a sampler applies to. An array's last is its layer.
    pub(crate) fn sampled_dimensions(&self) -> usize {
        self.shape.dimensions()
            - usize::from(matches!(self.shape, ImageShape::Image1dArray | ImageShape::Image2dArray))
    }

    /// The element type of the functions that may read and write it: `float`, `int` or `uint`.
    pub(crate) fn color_type(&self) -> Scalar {
        match self.encoding {
            Encoding::Plain if self.scalar.is_float() => Scalar::Float,
            Encoding::Plain if self.scalar.is_unsigned() => Scalar::UInt,
            Encoding::Plain => Scalar::Int,
            _ => Scalar::Float,
        }
    }

    /// The byte at which a pixel begins. `None` if it lies outside.
    #[inline]
    pub(crate) fn offset_of(&self, pixel: [i64; 3]) -> Option<u64> {
        let ([x, y, z], [width, height, depth]) = (pixel.map(|it| it as u64), self.size);
        (x < width && y < height && z < depth)
            .then(|| ((z * height + y) * width + x) * self.pixel_size())
    }

    /// What lies outside under `CLK_ADDRESS_CLAMP`.
    pub(crate) fn border(&self) -> Color {
        [0.0, 0.0, 0.0, if self.channels.contains(['a', 'x', 'i']) { 0.0 } else { 1.0 }]
    }

    /// For each stored channel, the component of a colour that it holds.
    pub(crate) fn components(&self) -> impl Iterator<Item = Option<usize>> {
        self.channels.bytes().map(|channel| match channel {
            b'r' | b'i' | b'l' => Some(0),
            b'g' => Some(1),
            b'b' => Some(2),
            b'a' => Some(3),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn decode(&self, stored: [u64; 4]) -> Color {
        // The two usual formats.
        match (self.order, self.encoding, self.scalar) {
            (RGBA, Encoding::Plain, Scalar::Float) => {
                return stored.map(|it| to_real(Scalar::Float, it));
            }
            (RGBA, Encoding::Normalized, Scalar::UChar) => {
                return stored.map(|it| f64::from(it as u8) / 255.0);
            }
            _ => {}
        }
        let (bits, mut color) = (Bits::of(self.scalar), [0.0, 0.0, 0.0, 1.0]);
        for (position, component) in self.components().enumerate() {
            let value = match self.encoding {
                Encoding::Plain if self.scalar.is_float() => to_real(self.scalar, stored[position]),
                Encoding::Plain => bits.wrap(stored[position]) as i64 as f64,
                Encoding::Normalized => (bits.wrap(stored[position]) as i64 as f64
                    / bits.limits().1 as i64 as f64)
                    .max(-1.0),
                Encoding::Packed(fields) => fields.get(position).map_or(1.0, |(count, shift)| {
                    let most = (1 << count) - 1;
                    (stored[0] >> shift & most) as f64 / most as f64
                }),
            };
            match component {
                Some(component @ ..3) if self.is_srgb => color[component] = from_srgb(value),
                Some(component) => color[component] = value,
                None => {}
            }
        }
        match self.channels {
            "i" => [color[0]; 4],
            "l" => [color[0], color[0], color[0], 1.0],
            _ => color,
        }
    }

    pub(crate) fn encode(&self, color: Color) -> [u64; 4] {
        let (bits, mut stored) = (Bits::of(self.scalar), [0; 4]);
        let scaled = |value: f64, most: i128| (value as f32 * most as f32).round_ties_even() as i64;
        for (position, component) in self.components().enumerate() {
            let value = component.map_or(0.0, |it| {
                if self.is_srgb && it < 3 { to_srgb(color[it]) } else { color[it] }
            });
            match self.encoding {
                Encoding::Plain if self.scalar.is_float() => {
                    stored[position] = from_real(self.scalar, value)
                }
                Encoding::Plain => stored[position] = bits.saturate((value as i64).into()),
                Encoding::Normalized => {
                    stored[position] = bits.saturate(scaled(value, bits.limits().1).into())
                }
                Encoding::Packed(fields) => {
                    stored[0] |= fields.get(position).map_or(0, |(count, shift)| {
                        (scaled(value, (1 << count) - 1).clamp(0, (1 << count) - 1) as u64) << shift
                    });
                }
            }
        }
        stored
    }
}

fn from_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) }
}

fn to_srgb(value: f64) -> f64 {
    if value < 0.003_130_8 { value * 12.92 } else { 1.055 * libm::pow(value, 1.0 / 2.4) - 0.055 }
}

impl Sampler {
    pub(crate) fn is_normalized(self) -> bool {
        self.0 & 1 != 0
    }

    pub(crate) fn is_linear(self) -> bool {
        self.0 & 0x20 != 0
    }

    pub(crate) fn addressing(self) -> Addressing {
        match self.0 & 0xe {
            2 => Addressing::ClampToEdge,
            4 => Addressing::Clamp,
            6 => Addressing::Repeat,
            8 => Addressing::MirroredRepeat,
            _ => Addressing::None,
        }
    }

    /// The two pixels that a real coordinate blends along one side, and the share of the second. It is computed in
    /// `float`, as a device does, since that decides the pixel at an edge.
    #[inline]
    pub(crate) fn pixels(self, coordinate: f32, size: u64) -> ([i64; 2], f64) {
        let (addressing, length) = (self.addressing(), size as f32);
        let position = match addressing {
            Addressing::Repeat => (coordinate - coordinate.floor()) * length,
            Addressing::MirroredRepeat => {
                (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs() * length
            }
            _ if self.is_normalized() => coordinate * length,
            _ => coordinate,
        };
        let position = if self.is_linear() { position - 0.5 } else { position };
        let first = position.floor() as i64;
        let share = if self.is_linear() && position.is_finite() {
            position - position.floor()
        } else {
            0.0
        };
        ([first, first.saturating_add(1)].map(|it| self.address(it, size)), share.into())
    }

    #[inline]
    pub(crate) fn address(self, pixel: i64, size: u64) -> i64 {
        match self.addressing() {
            Addressing::Repeat => pixel.rem_euclid(size as i64),
            Addressing::ClampToEdge | Addressing::MirroredRepeat => pixel.clamp(0, size as i64 - 1),
            Addressing::None | Addressing::Clamp => pixel,
        }
    }
}

pub(crate) fn of<'m>(memory: &'m Memory, allocation: &Allocation) -> Option<&'m Image> {
    let (Home::Global(buffer) | Home::ReadOnly(buffer)) = allocation.home else { return None };
    memory.buffers[buffer].image.as_ref()
}

/// As [`Allocation::name_part`], but a part of an image is a pixel: `photo(3, 4)`.
pub(crate) fn name_part(
    memory: &Memory,
    allocation: &Allocation,
    offset: u64,
    size: u64,
) -> String {
    match of(memory, allocation) {
        Some(image) => image.name_pixel(
            &allocation.name,
            crate::nd_range::unflatten(offset / image.pixel_size(), image.size).map(|it| it as i64),
        ),
        None => allocation.name_part(offset as i64, size),
    }
}

impl Image {
    pub(crate) fn name_pixel(&self, name: &str, pixel: [i64; 3]) -> String {
        format!(
            "{name}({})",
            Vec::from_iter(pixel[..self.shape.dimensions()].iter().map(i64::to_string)).join(", ")
        )
    }
}
