//! The shapes of images.

crate::spelled! {
    /// What an image is made as. Depth images have the shapes of the others, and differ in their format.
    #[derive(serde::Serialize, serde::Deserialize)]
    pub ImageShape {
        Image1d = "image1d_t",
        Image1dBuffer = "image1d_buffer_t",
        Image1dArray = "image1d_array_t",
        Image2d = "image2d_t",
        Image2dArray = "image2d_array_t",
        Image3d = "image3d_t",
    }
}

impl ImageShape {
    /// How many sides it has. The layers of an array count as one.
    #[inline]
    pub fn dimensions(self) -> usize {
        match self {
            ImageShape::Image1d | ImageShape::Image1dBuffer => 1,
            ImageShape::Image1dArray | ImageShape::Image2d => 2,
            ImageShape::Image2dArray | ImageShape::Image3d => 3,
        }
    }
}
