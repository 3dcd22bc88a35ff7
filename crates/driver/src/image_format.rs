//! Image formats and their names: the channels, the bits of each, and letters for their kind.

use base::Scalar;
use cl3::ext as cl;
use serde::{Deserialize, Serialize};

/// A channel order and a data type, as OpenCL's constants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageFormat(pub u32, pub u32);

/// With the numbers that one pixel stores. Of the rows with one such count, the first is what a file means.
const ORDERS: [(&str, u32, usize); 17] = [
    ("rgba", cl::CL_RGBA, 4),
    ("rg", cl::CL_RG, 2),
    ("r", cl::CL_R, 1),
    ("a", cl::CL_A, 1),
    ("ra", cl::CL_RA, 2),
    ("rgb", cl::CL_RGB, 3),
    ("bgra", cl::CL_BGRA, 4),
    ("argb", cl::CL_ARGB, 4),
    ("abgr", cl::CL_ABGR, 4),
    ("rx", cl::CL_Rx, 2),
    ("rgbx", cl::CL_RGBx, 4),
    ("srgba", cl::CL_sRGBA, 4),
    ("sbgra", cl::CL_sBGRA, 4),
    ("srgbx", cl::CL_sRGBx, 4),
    ("intensity", cl::CL_INTENSITY, 1),
    ("luminance", cl::CL_LUMINANCE, 1),
    ("depth", cl::CL_DEPTH, 1),
];

/// Of the rows with one number type, the first is what a file of that type means.
const TYPES: [(&str, u32, Scalar); 12] = [
    ("8", cl::CL_UNORM_INT8, Scalar::UChar),
    ("16", cl::CL_UNORM_INT16, Scalar::UShort),
    ("16f", cl::CL_HALF_FLOAT, Scalar::Half),
    ("32f", cl::CL_FLOAT, Scalar::Float),
    ("8i", cl::CL_SIGNED_INT8, Scalar::Char),
    ("16i", cl::CL_SIGNED_INT16, Scalar::Short),
    ("32i", cl::CL_SIGNED_INT32, Scalar::Int),
    ("8ui", cl::CL_UNSIGNED_INT8, Scalar::UChar),
    ("16ui", cl::CL_UNSIGNED_INT16, Scalar::UShort),
    ("32ui", cl::CL_UNSIGNED_INT32, Scalar::UInt),
    ("8snorm", cl::CL_SNORM_INT8, Scalar::Char),
    ("16snorm", cl::CL_SNORM_INT16, Scalar::Short),
];

/// The types that hold a whole pixel in one number.
const PACKED_TYPES: [(&str, u32, Scalar); 4] = [
    ("565", cl::CL_UNORM_SHORT_565, Scalar::UShort),
    ("555", cl::CL_UNORM_SHORT_555, Scalar::UShort),
    ("101010", cl::CL_UNORM_INT_101010, Scalar::UInt),
    ("1010102", cl::CL_UNORM_INT_101010_2, Scalar::UInt),
];

impl ImageFormat {
    pub const ADVICE: &str = "Write r, rg or rgba, and then 8 or 16 for reals from 0 to 1, 16f or 32f for any \
                              reals, or 8i to 32i and 8ui to 32ui for integers";

    /// By a name such as `rgba8` or `r32f`.
    pub fn from_name(name: &str) -> Option<ImageFormat> {
        let (order, data_type) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
        let order = ORDERS.iter().find(|it| it.0 == order)?;
        Some(ImageFormat(
            order.1,
            TYPES.iter().chain(&PACKED_TYPES).find(|it| it.0 == data_type)?.1,
        ))
    }

    /// The nearest format to a file's number type and count of channels.
    pub fn of_pixel((scalar, channels): (Scalar, usize)) -> ImageFormat {
        let order = ORDERS[..3].iter().find(|it| it.2 == channels).map_or(cl::CL_RGBA, |it| it.1);
        ImageFormat(order, TYPES.iter().find(|it| it.2 == scalar).map_or(cl::CL_FLOAT, |it| it.1))
    }

    /// `None` for a vendor's own format.
    pub fn name(self) -> Option<String> {
        let order = ORDERS.iter().find(|it| it.1 == self.0)?.0;
        Some(order.to_owned() + TYPES.iter().chain(&PACKED_TYPES).find(|it| it.1 == self.1)?.0)
    }

    /// Whether each channel is an integer that stands for a fraction.
    pub fn is_normalized(self) -> bool {
        [cl::CL_UNORM_INT8, cl::CL_UNORM_INT16, cl::CL_SNORM_INT8, cl::CL_SNORM_INT16]
            .contains(&self.1)
    }

    /// The type and the count of the numbers in one pixel.
    pub fn pixel(self) -> Option<(Scalar, usize)> {
        match PACKED_TYPES.iter().find(|it| it.1 == self.1) {
            Some(packed) => Some((packed.2, 1)),
            None => Some((
                TYPES.iter().find(|it| it.1 == self.1)?.2,
                ORDERS.iter().find(|it| it.1 == self.0)?.2,
            )),
        }
    }
}
