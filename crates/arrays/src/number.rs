//! Single numbers, and their bytes in each of OpenCL's scalar types.

use base::Scalar;

use half::f16;

/// Holds a value of any [`Scalar`] exactly.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

/// How a scalar type stores a [`Number`].
pub(crate) trait Encoding {
    /// Decodes the number at the start of `bytes`.
    fn read(self, bytes: &[u8]) -> Number;
    /// Converts as C does: reals are rounded, and integers wrap.
    fn write(self, number: Number, bytes: &mut [u8]);
    /// The number after a round trip through this type.
    fn convert(self, number: Number) -> Number;
    /// With the fewest digits that tell the number from its neighbours in this type.
    fn format(self, number: Number) -> String;
}

impl Encoding for Scalar {
    #[inline]
    fn read(self, bytes: &[u8]) -> Number {
        fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
            *bytes.first_chunk().expect("a lane lies inside its element")
        }
        match self {
            Scalar::Char => Number::Integer(i8::from_le_bytes(first(bytes)).into()),
            Scalar::Bool | Scalar::UChar => Number::Integer(bytes[0].into()),
            Scalar::Short => Number::Integer(i16::from_le_bytes(first(bytes)).into()),
            Scalar::UShort => Number::Integer(u16::from_le_bytes(first(bytes)).into()),
            Scalar::Int => Number::Integer(i32::from_le_bytes(first(bytes)).into()),
            Scalar::UInt => Number::Integer(u32::from_le_bytes(first(bytes)).into()),
            Scalar::Long => Number::Integer(i64::from_le_bytes(first(bytes)).into()),
            Scalar::ULong => Number::Integer(u64::from_le_bytes(first(bytes)).into()),
            Scalar::Half => Number::Real(f16::from_le_bytes(first(bytes)).into()),
            Scalar::Float => Number::Real(f32::from_le_bytes(first(bytes)).into()),
            Scalar::Double => Number::Real(f64::from_le_bytes(first(bytes))),
        }
    }

    #[inline(always)]
    fn write(self, number: Number, bytes: &mut [u8]) {
        let bits = match (self, number) {
            (Scalar::Half, _) => f16::from_f64(number.to_f64()).to_bits().into(),
            (Scalar::Float, _) => (number.to_f64() as f32).to_bits().into(),
            (Scalar::Double, _) => number.to_f64().to_bits(),
            (_, Number::Integer(it)) => it as u64,
            (_, Number::Real(it)) => it as i128 as u64,
        };
        let bits = bits.to_le_bytes();
        // Copies of a constant length compile to one store.
        match self.size() {
            1 => bytes[0] = bits[0],
            2 => bytes[..2].copy_from_slice(&bits[..2]),
            4 => bytes[..4].copy_from_slice(&bits[..4]),
            _ => bytes[..8].copy_from_slice(&bits),
        }
    }

    fn convert(self, number: Number) -> Number {
        let mut bytes = [0; 8];
        self.write(number, &mut bytes);
        self.read(&bytes)
    }

    fn format(self, number: Number) -> String {
        let text = match (self, number) {
            (_, Number::Integer(it)) => return it.to_string(),
            (Scalar::Half | Scalar::Float, Number::Real(it)) => format!("{:?}", it as f32),
            (_, Number::Real(it)) => format!("{it:?}"),
        };
        text.strip_suffix(".0").unwrap_or(&text).to_owned()
    }
}

impl Number {
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            // The processor converts 64 bits, where 128 take a library call.
            Number::Integer(it) => i64::try_from(it).map_or_else(|_| it as f64, |it| it as f64),
            Number::Real(it) => it,
        }
    }
}
