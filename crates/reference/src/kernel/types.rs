//! The types that occur in the signatures of built-ins, as plain data.

use std::fmt;

use base::spelled;
pub use base::{Access, AddressSpace, Scalar};

use super::needs::{Feature, Needs};

/// A value, or one level of pointer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: Base,
    pub pointer: Option<Pointer>,
}

/// The qualifiers of what a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub space: AddressSpace,
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Void,
    Scalar(Scalar),
    /// The width is 2, 3, 4, 8 or 16.
    Vector(Scalar, u8),
    Atomic(Scalar),
    AddressSized(AddressSized),
    AtomicAddressSized(AddressSized),
    Image(Image, Access),
    Opaque(Opaque),
    /// A pipe of any packet type.
    Pipe,
    /// Any block.
    Block,
}

spelled! {
    /// The integer types that are as wide as the device's addresses.
    pub AddressSized {
        Size = "size_t",
        PtrDiff = "ptrdiff_t",
        IntPtr = "intptr_t",
        UIntPtr = "uintptr_t",
    }
}

spelled! {
    pub Image {
        Image1d = "image1d_t", Image1dBuffer = "image1d_buffer_t", Image1dArray = "image1d_array_t",
        Image2d = "image2d_t", Image2dArray = "image2d_array_t", Image3d = "image3d_t",
        Image2dDepth = "image2d_depth_t", Image2dArrayDepth = "image2d_array_depth_t",
        Image2dMsaa = "image2d_msaa_t", Image2dArrayMsaa = "image2d_array_msaa_t",
        Image2dMsaaDepth = "image2d_msaa_depth_t",
        Image2dArrayMsaaDepth = "image2d_array_msaa_depth_t",
    }
}

spelled! {
    /// The other named types. Some are integers underneath: see [`Opaque::integer`].
    pub Opaque {
        Sampler = "sampler_t", Event = "event_t", Queue = "queue_t", NdRange = "ndrange_t",
        ClkEvent = "clk_event_t", ReserveId = "reserve_id_t", AtomicFlag = "atomic_flag",
        FenceFlags = "cl_mem_fence_flags", MemoryOrder = "memory_order",
        MemoryScope = "memory_scope", EnqueueFlags = "kernel_enqueue_flags_t",
        ProfilingInfo = "clk_profiling_info",
    }
}

fn scalar_needs(scalar: Scalar) -> Needs {
    match scalar {
        Scalar::Half => Needs::NOTHING.with(Feature::Fp16),
        Scalar::Double => Needs::NOTHING.with(Feature::Fp64),
        _ => Needs::NOTHING,
    }
}

impl Opaque {
    /// The integer type behind a typedef or an enumeration.
    pub fn integer(self) -> Option<Scalar> {
        match self {
            Opaque::FenceFlags | Opaque::MemoryOrder | Opaque::MemoryScope => Some(Scalar::UInt),
            Opaque::EnqueueFlags | Opaque::ProfilingInfo => Some(Scalar::Int),
            _ => None,
        }
    }
}

impl Base {
    /// Reads a one-word type. An image is `read_only`, as it is in source with no qualifier.
    pub fn from_name(name: &str) -> Option<Base> {
        let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(scalar) = Scalar::from_name(element) {
            let has_vectors = scalar != Scalar::Bool;
            return match &name[element.len()..] {
                "" => Some(Base::Scalar(scalar)),
                width @ ("2" | "3" | "4" | "8" | "16") if has_vectors => {
                    Some(Base::Vector(scalar, width.parse().ok()?))
                }
                _ => None,
            };
        }
        if name == "void" {
            return Some(Base::Void);
        }
        let atomic = || {
            let element = name.strip_prefix("atomic_")?;
            let Some(scalar) = Scalar::from_name(element) else {
                return AddressSized::from_name(element).map(Base::AtomicAddressSized);
            };
            (scalar.size() >= 4 || scalar == Scalar::Half).then_some(Base::Atomic(scalar))
        };
        Opaque::from_name(name)
            .map(Base::Opaque)
            .or_else(|| Some(Base::Image(Image::from_name(name)?, Access::ReadOnly)))
            .or_else(|| AddressSized::from_name(name).map(Base::AddressSized))
            .or_else(atomic)
    }

    /// The size in bytes of a scalar or vector, with 64-bit addresses. Three components take the room of four.
    pub fn size(self) -> Option<usize> {
        match self {
            Base::AddressSized(_) => Some(8),
            Base::Scalar(scalar) => Some(scalar.size()),
            Base::Vector(scalar, width) => {
                Some(scalar.size() * usize::from(width.next_power_of_two()))
            }
            _ => None,
        }
    }

    pub(crate) fn needs(self) -> Needs {
        use Feature::*;
        match self {
            Base::Void | Base::AddressSized(_) => Needs::NOTHING,
            Base::Vector(scalar, 3) => scalar_needs(scalar).and(Needs::since(110)),
            Base::Scalar(scalar) | Base::Vector(scalar, _) => scalar_needs(scalar),
            Base::Atomic(Scalar::Half) => Needs::since(200).with(Fp16).with(FloatAtomics),
            Base::Atomic(scalar @ (Scalar::Long | Scalar::ULong | Scalar::Double)) => {
                Needs::since(200)
                    .with(Int64BaseAtomics)
                    .with(Int64ExtendedAtomics)
                    .and(scalar_needs(scalar))
            }
            Base::Atomic(_) | Base::AtomicAddressSized(_) => Needs::since(200),
            Base::Image(image, access) => image_needs(image, access),
            Base::Opaque(Opaque::Sampler | Opaque::Event | Opaque::FenceFlags) => Needs::NOTHING,
            Base::Opaque(Opaque::Queue | Opaque::NdRange | Opaque::ClkEvent) | Base::Block => {
                Needs::since(200).with(DeviceEnqueue)
            }
            Base::Opaque(Opaque::ReserveId) | Base::Pipe => Needs::since(200).with(Pipes),
            Base::Opaque(_) => Needs::since(200),
        }
    }
}

fn image_needs(image: Image, access: Access) -> Needs {
    use Image::*;
    let kind = match image {
        Image3d if access != Access::ReadOnly => Needs::NOTHING.with(Feature::Image3dWrites),
        Image2d | Image3d => Needs::NOTHING,
        Image1d | Image1dBuffer | Image1dArray | Image2dArray => Needs::since(120),
        Image2dDepth | Image2dArrayDepth => Needs::since(120).with(Feature::DepthImages),
        Image2dMsaa | Image2dArrayMsaa | Image2dMsaaDepth | Image2dArrayMsaaDepth => {
            Needs::since(120).with(Feature::MsaaImages)
        }
    };
    match access {
        Access::ReadWrite => kind.and(Needs::since(200).with(Feature::ReadWriteImages)),
        _ => kind,
    }
}

impl Type {
    pub(crate) fn needs(self) -> Needs {
        let Some(pointer) = self.pointer else { return self.base.needs() };
        // `half` is a storage format on every device.
        let is_half = self.base == Base::Scalar(Scalar::Half);
        let pointee = if is_half { Needs::NOTHING } else { self.base.needs() };
        match pointer.space {
            AddressSpace::Generic => {
                pointee.and(Needs::since(200).with(Feature::GenericAddressSpace))
            }
            _ => pointee,
        }
    }
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Base::Void => f.write_str("void"),
            Base::Scalar(scalar) => f.write_str(scalar.name()),
            Base::Vector(scalar, width) => write!(f, "{}{width}", scalar.name()),
            Base::Atomic(scalar) => write!(f, "atomic_{}", scalar.name()),
            Base::Image(image, access) => write!(f, "{} {}", access.name(), image.name()),
            Base::Opaque(opaque) => f.write_str(opaque.name()),
            Base::AddressSized(integer) => f.write_str(integer.name()),
            Base::AtomicAddressSized(integer) => write!(f, "atomic_{integer}"),
            Base::Pipe => f.write_str("pipe"),
            Base::Block => f.write_str("block"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(pointer) = self.pointer else { return self.base.fmt(f) };
        let is_const = if pointer.is_const { "const " } else { "" };
        let is_volatile = if pointer.is_volatile { "volatile " } else { "" };
        write!(f, "{is_const}{is_volatile}{} {} *", pointer.space.name(), self.base)
    }
}
