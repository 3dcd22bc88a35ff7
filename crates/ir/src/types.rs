//! The types of values.

use base::Scalar;

/// A scalar, a vector or a pointer. An image is a pointer, a sampler a `uint`, and an event a `ulong`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// `ulong` for a pointer.
    pub scalar: Scalar,
    /// 1 for a scalar.
    pub width: u8,
    pub is_pointer: bool,
}

impl Type {
    pub const BOOL: Type = Type::of(Scalar::Bool);
    pub const INT: Type = Type::of(Scalar::Int);
    pub const UINT: Type = Type::of(Scalar::UInt);
    pub const LONG: Type = Type::of(Scalar::Long);
    pub const ULONG: Type = Type::of(Scalar::ULong);
    pub const POINTER: Type = Type { is_pointer: true, ..Type::ULONG };

    pub const fn of(scalar: Scalar) -> Type {
        Type::vector(scalar, 1)
    }

    pub const fn vector(scalar: Scalar, width: u8) -> Type {
        Type { scalar, width, is_pointer: false }
    }

    /// The type of one component.
    pub fn component(self) -> Type {
        Type { width: 1, ..self }
    }

    /// The bytes of its components.
    #[inline]
    pub fn size(self) -> u64 {
        self.scalar.size() as u64 * u64::from(self.width)
    }

    /// The bytes that it takes in memory, where a vector of three has room for four. This is its alignment too.
    pub fn stride(self) -> u64 {
        self.size().next_power_of_two()
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.width {
            _ if self.is_pointer => f.write_str("pointer"),
            1 => write!(f, "{}", self.scalar),
            width => write!(f, "{}{width}", self.scalar),
        }
    }
}
