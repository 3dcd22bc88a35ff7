//! The names of image formats: the channels, the bits of each, and a letter for their kind.

use arrays::{Scalar, Type};
use driver::launch::{Encoding, ImageFormat};

pub(super) const ADVICE: &str = "Write r, rg or rgba, and then 8 or 16 for reals from 0 to 1, 16f \
                                 or 32f for any reals, or 8i to 32i and 8ui to 32ui for integers";

const CHANNELS: [(&str, usize); 3] = [("rgba", 4), ("rg", 2), ("r", 1)];

/// Of the rows with one number type, the first is what a file of that type means.
const TYPES: [(&str, Scalar, Encoding); 10] = [
    ("8", Scalar::UChar, Encoding::Normalized),
    ("16", Scalar::UShort, Encoding::Normalized),
    ("16f", Scalar::Half, Encoding::Real),
    ("32f", Scalar::Float, Encoding::Real),
    ("8i", Scalar::Char, Encoding::Signed),
    ("16i", Scalar::Short, Encoding::Signed),
    ("32i", Scalar::Int, Encoding::Signed),
    ("8ui", Scalar::UChar, Encoding::Unsigned),
    ("16ui", Scalar::UShort, Encoding::Unsigned),
    ("32ui", Scalar::UInt, Encoding::Unsigned),
];

/// The format with this name, and the type of one of its pixels in memory.
pub(super) fn parse(name: &str) -> Option<(ImageFormat, Type)> {
    let (rest, channels) = CHANNELS.iter().find_map(|it| Some((name.strip_prefix(it.0)?, it.1)))?;
    let &(_, scalar, encoding) = TYPES.iter().find(|it| it.0 == rest)?;
    Some((ImageFormat { channels, bits: scalar.size() * 8, encoding }, Type::of(scalar, channels)))
}

/// The nearest format to a file's pixels.
pub(super) fn name((scalar, channels): (Scalar, usize)) -> String {
    let channels = CHANNELS.iter().find(|it| it.1 == channels).map_or("rgba", |it| it.0);
    format!("{channels}{}", TYPES.iter().find(|it| it.1 == scalar).map_or("32f", |it| it.0))
}
