//! An `arg_in` or an `arg_out` of a piglit test, such as `0 buffer float4[2] repeat 1.5 tolerance 3 ulp`.

use anyhow::{Context, Result};
use base::{ImageShape, Scalar};
use half::f16;
use simulator::{Argument, Buffer, Contents, Image, Memory, Sampler};
use syntax::literal::{self, Number};

pub(super) struct Stated {
    pub(super) position: usize,
    words: Vec<String>,
    ty: ir::Type,
    /// The number of elements. `None` for a value that is passed as it is.
    count: Option<usize>,
    /// Of each component, or of the first few if they repeat.
    values: Vec<u64>,
}

impl Stated {
    pub(super) fn parse(text: &str) -> Result<Stated> {
        let words = Vec::from_iter(text.split_whitespace().map(str::to_owned));
        let mut stated = Stated {
            position: words[0].parse()?,
            words,
            ty: ir::Type::UINT,
            count: None,
            values: Vec::new(),
        };
        let first = match &*stated.words[1] {
            "sampler" => return Ok(stated),
            "buffer" | "image" => 2,
            _ => 1,
        };
        let (name, count) =
            stated.words[first].split_once('[').unwrap_or((&stated.words[first], ""));
        let (scalar, width) =
            name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(name.len()));
        stated.ty = ir::Type::vector(
            Scalar::from_name(scalar).context("no type")?,
            width.parse().unwrap_or(1),
        );
        stated.count = match &*stated.words[1] {
            "image" => {
                Some((stated.number("image_width") * stated.number("image_height")) as usize)
            }
            _ => count.trim_end_matches(']').parse().ok(),
        };
        let values = stated.words[first + 1..].iter().skip_while(|it| *it == "repeat");
        stated.values = values.map_while(|it| bits(stated.ty.scalar, it)).collect();
        Ok(stated)
    }

    fn after(&self, key: &str) -> &str {
        self.words.iter().skip_while(|it| *it != key).nth(1).map_or("", |it| it)
    }

    fn number(&self, key: &str) -> f64 {
        self.after(key).parse().unwrap_or(0.0)
    }

    /// The value of a built-in constant whose name ends with the word after `key`.
    fn constant(&self, prefix: &str, key: &str) -> Result<u32> {
        match reference::constant(&format!("{prefix}{}", self.after(key))).map(|it| it.definition) {
            Some(reference::Definition::Macro { replacement, .. }) => {
                Ok(bits(Scalar::UInt, replacement).context("no number")? as u32)
            }
            _ => anyhow::bail!("unknown {key}"),
        }
    }

    /// The offset and the value of each component.
    fn components(&self) -> impl Iterator<Item = (usize, u64)> {
        let (size, width, stride) =
            (self.ty.scalar.size(), usize::from(self.ty.width), self.ty.stride() as usize);
        let offsets = (0..self.count.unwrap_or(1) * width)
            .map(move |it| it / width * stride + it % width * size);
        offsets.zip(self.values.iter().copied().cycle())
    }

    pub(super) fn bind(&self, is_input: bool, memory: &mut Memory) -> Result<Argument> {
        let (size, mut bytes) =
            (self.ty.scalar.size(), vec![0; self.count.unwrap_or(1) * self.ty.stride() as usize]);
        for (offset, value) in self.components().filter(|_| is_input) {
            bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        let image = match &*self.words[1] {
            "sampler" => {
                let modes = self.constant("CLK_ADDRESS_", "addressing_mode")?
                    | self.constant("CLK_FILTER_", "filter_mode")?;
                return Ok(Argument::Sampler(Sampler(
                    modes | self.number("normalized_coords") as u32,
                )));
            }
            "buffer" if self.words[3] == "NULL" => return Ok(Argument::Local(bytes.len() as u64)),
            "buffer" => None,
            "image" => {
                let size =
                    [self.number("image_width") as u64, self.number("image_height") as u64, 1];
                Image::new(
                    ImageShape::Image2d,
                    size,
                    self.constant("CLK_", "image_channel_order")?,
                    self.constant("CLK_", "image_channel_data_type")?,
                )
            }
            _ => return Ok(Argument::Value(bytes)),
        };
        Ok(Argument::Buffer(memory.add(Buffer::new(bytes, Contents::Given, true, image)), 0))
    }

    /// With `nan_is_any`, an expected NaN accepts every value, as it does in piglit's own tester.
    pub(super) fn first_mismatch(&self, bytes: &[u8], nan_is_any: bool) -> Option<String> {
        let (scalar, tolerance) = (self.ty.scalar, self.number("tolerance"));
        let (size, unused) = (scalar.size(), 64 - 8 * scalar.size());
        let real = |bits: u64| match scalar {
            Scalar::Half => f16::from_bits(bits as u16).into(),
            Scalar::Float => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        };
        // The place of a real among all of its type.
        let rank = |bits: u64| {
            i128::from(bits << unused << 1 >> 1 >> unused)
                * if bits << unused >> 63 == 1 { -1 } else { 1 }
        };
        self.components().find_map(|(offset, wanted)| {
            let got =
                bytes[offset..][..size].iter().rev().fold(0, |all, it| all << 8 | u64::from(*it));
            let is_close = match scalar.is_float() {
                false => {
                    let distance = (got.wrapping_sub(wanted) << unused) as i64 >> unused;
                    distance.unsigned_abs() as f64 <= tolerance
                }
                true if real(got).is_nan() || real(wanted).is_nan() => {
                    real(wanted).is_nan() && (nan_is_any || real(got).is_nan())
                }
                true if self.words.last().is_some_and(|it| it == "ulp") => {
                    (rank(got) - rank(wanted)).abs() as f64 <= tolerance
                }
                true => real(got) == real(wanted) || (real(got) - real(wanted)).abs() <= tolerance,
            };
            let show = |bits: u64| {
                if scalar.is_float() {
                    format!("{:e}", real(bits))
                } else {
                    format!("{:#x}", bits << unused >> unused)
                }
            };
            (!is_close).then(|| format!("byte {offset} has {}, not {}", show(got), show(wanted)))
        })
    }
}

/// `None` for a word that is no number.
fn bits(scalar: Scalar, word: &str) -> Option<u64> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |it| (-1, it));
    let real = match literal::number(digits) {
        Ok(Number::Integer { value, .. }) if !scalar.is_float() => {
            return Some(value.wrapping_mul(sign as u64));
        }
        Ok(Number::Integer { value, is_decimal: false, .. }) if digits.contains(['x', 'X']) => {
            value as f64
        }
        Ok(Number::Float { value, .. }) => value,
        _ => digits.parse().ok()?,
    }
    .copysign(sign.into());
    Some(match scalar {
        Scalar::Half => f16::from_f64(real).to_bits().into(),
        Scalar::Float => (real as f32).to_bits().into(),
        Scalar::Double => real.to_bits(),
        _ => real as i64 as u64,
    })
}
