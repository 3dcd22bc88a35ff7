//! What the front end knows of a kernel, as far as a launch needs it.

mod interface;
mod read;

use arrays::Type;
use base::ImageShape;
pub use interface::{Interface, StableParameter, interfaces};
use project::FileRange;
pub use read::{kernel_names, kernels, kernels_in_focus, signature};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    /// The range of the kernel's name.
    pub place: FileRange,
    pub parameters: Vec<Parameter>,
    /// The highest dimension that it asks a work-item function about, counted from 1.
    pub dimensions: usize,
    pub dimension_use: DimensionUse,
    /// Whether it has barriers or asks about its work-group.
    pub uses_groups: bool,
    pub required_work_group: Option<[u64; 3]>,
}

/// What a kernel asks about the dimensions of its launch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DimensionUse {
    /// In which it asks for a work-item's or a group's id.
    pub ids: [bool; 3],
    /// Whether it may fit any number of dimensions: it asks for that number or for a linear id, or computes a dimension.
    pub is_flexible: bool,
    /// In which it asks for a size or an offset.
    pub sizes: [bool; 3],
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    /// Such as `global const float *x`.
    pub declaration: String,
    pub kind: Kind,
    /// The value, or the element that it points to, and then all that is nested in it. Empty for a pointer to
    /// `void`, an image or a sampler.
    pub members: Vec<Member>,
    /// False only if it is certain that the kernel never reads the memory.
    pub is_read: bool,
    /// For an image, the kind of pixel that the kernel reads or writes.
    pub pixels: Pixels,
}

/// The layout of a parameter's type, or of a field or an array element in it, in bytes. The front end computes it, and
/// the driver is asked to confirm it before a launch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    /// Such as `.bodies[0].mass`; empty for the whole.
    pub path: String,
    pub offset: u64,
    pub size: u64,
    /// For a scalar or a vector, its built-in type.
    pub type_name: Option<String>,
}

/// Reading or writing an image as another kind than its format's is undefined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pixels {
    Real,
    Signed,
    Unsigned,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Value(Type),
    /// A pointer to `void` counts as one to `uchar`.
    Global {
        element: Type,
        writable: bool,
    },
    Constant(Type),
    Local(Type),
    Image {
        shape: ImageShape,
        writable: bool,
    },
    Sampler,
    /// A pipe, a queue, a multisampled image, or a type whose layout is not known.
    Unsupported,
}

impl Parameter {
    /// Its type as far as an argument's bytes depend on it, such as `global {float@0, int@4}8 *`. Names and `const`
    /// are left out.
    pub fn layout(&self) -> String {
        let numbers = self
            .members
            .iter()
            .filter_map(|it| Some(format!("{}@{}", it.type_name.as_ref()?, it.offset)));
        let data = match self.members.first() {
            None => "void".to_owned(),
            Some(Member { type_name: Some(name), .. }) => name.clone(),
            Some(whole) => format!("{{{}}}{}", Vec::from_iter(numbers).join(", "), whole.size),
        };
        match &self.kind {
            Kind::Value(_) => data,
            // Either takes the same buffer.
            Kind::Global { .. } | Kind::Constant(_) => format!("global {data} *"),
            Kind::Local(_) => format!("local {data} *"),
            Kind::Image { shape, .. } => shape.name().to_owned(),
            Kind::Sampler => "sampler_t".to_owned(),
            Kind::Unsupported => self.declaration.clone(),
        }
    }
}
