//! OpenCL C's scalar types, and the qualifiers that say where and how memory is accessed.

use std::ops::RangeInclusive;

crate::spelled! {
    /// In the order of C's arithmetic conversions: of two operands, the later type wins.
    pub Scalar {
        Bool = "bool",
        Char = "char",
        UChar = "uchar",
        Short = "short",
        UShort = "ushort",
        Int = "int",
        UInt = "uint",
        Long = "long",
        ULong = "ulong",
        Half = "half",
        Float = "float",
        Double = "double",
    }
}

crate::spelled! {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub AddressSpace {
        Private = "private",
        Global = "global",
        Local = "local",
        Constant = "constant",
        Generic = "generic",
    }
}

crate::spelled! {
    /// The access qualifier of an image or a pipe.
    pub Access {
        ReadOnly = "read_only",
        WriteOnly = "write_only",
        ReadWrite = "read_write",
    }
}

impl Scalar {
    /// In bytes.
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Scalar::Bool | Scalar::Char | Scalar::UChar => 1,
            Scalar::Short | Scalar::UShort | Scalar::Half => 2,
            Scalar::Int | Scalar::UInt | Scalar::Float => 4,
            Scalar::Long | Scalar::ULong | Scalar::Double => 8,
        }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    #[inline]
    pub fn is_unsigned(self) -> bool {
        matches!(self, Scalar::Bool | Scalar::UChar | Scalar::UShort | Scalar::UInt | Scalar::ULong)
    }

    /// The values of an integer type.
    pub fn range(self) -> RangeInclusive<i128> {
        let values = if self == Scalar::Bool { 2 } else { 1i128 << (self.size() * 8) };
        if self.is_unsigned() { 0..=values - 1 } else { -values / 2..=values / 2 - 1 }
    }
}
