//! The types of what a host program passes to a kernel, with their layouts.

use std::{fmt, sync::Arc};

use base::Scalar;

use crate::ast::Name;

/// Of a pointer, a `cl_mem` and a `size_t`, in bytes.
pub(crate) const POINTER_SIZE: u64 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    #[default]
    Unknown,
    /// A scalar or a vector, with the host's name for it.
    Number(Scalar, u8, Name),
    Array(Arc<Type>, u64),
    Struct(Arc<Struct>),
    Pointer,
    /// A memory object, with the type of the data that it was made for.
    Buffer(Arc<Type>),
    Sampler,
    /// `cl::Local` or `cl.LocalMemory`.
    Local,
    /// A Python `int` or `float`, which has no size.
    PythonNumber,
    /// A NumPy array.
    HostArray,
    /// A `pyopencl.array.Array`, which has a buffer but is none.
    DeviceArray,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Struct {
    pub(crate) name: Name,
    /// Each with its offset.
    pub(crate) fields: Vec<(Name, u64, Type)>,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
}

impl Type {
    /// A type of C, of its standard library, or of the OpenCL headers.
    pub(crate) fn from_c_name(name: &str) -> Option<Type> {
        use Scalar::*;
        let plain = name.strip_prefix("std::").or(name.strip_prefix("cl::")).unwrap_or(name);
        if let Some(number) =
            plain.strip_prefix("cl_").and_then(|it| Type::from_opencl_name(it, name))
        {
            return Some(number);
        }
        let is_unsigned = plain.starts_with('u');
        let integer = |signed, unsigned| if is_unsigned { unsigned } else { signed };
        let words = plain.trim_start_matches("unsigned").trim_start_matches("signed").trim();
        let scalar = match words.strip_suffix(" int").unwrap_or(words) {
            "cl_mem" | "Buffer" | "BufferGL" | "Memory" if plain != name || plain == "cl_mem" => {
                return Some(Type::Buffer(Arc::default()));
            }
            image if image.starts_with("Image") && !image.contains("Format") && plain != name => {
                return Some(Type::Buffer(Arc::default()));
            }
            "cl_sampler" => return Some(Type::Sampler),
            "LocalSpaceArg" => return Some(Type::Local),
            "bool" | "_Bool" => Bool,
            "char" | "int8_t" | "uint8_t" => integer(Char, UChar),
            "short" | "int16_t" | "uint16_t" => integer(Short, UShort),
            "" if plain.is_empty() => return None,
            "" | "int" | "int32_t" | "uint32_t" | "uint" => integer(Int, UInt),
            "cl_bool" => UInt,
            "long" if cfg!(windows) => integer(Int, UInt),
            "long" | "long long" | "int64_t" | "uint64_t" | "ptrdiff_t" | "ssize_t" => {
                integer(Long, ULong)
            }
            "size_t" | "size_type" => ULong,
            "float" => Float,
            "double" => Double,
            _ => return None,
        };
        Some(Type::Number(scalar, 1, name.into()))
    }

    /// A scalar or a vector by its name in OpenCL C, such as `float4`. `shown` is the host's name for it.
    pub(crate) fn from_opencl_name(name: &str, shown: &str) -> Option<Type> {
        let (scalar, lanes) = arrays::Type::from_name(name)?.components()?;
        Some(Type::Number(scalar, lanes as u8, shown.into()))
    }

    /// `None` if the size of a field is not known.
    pub(crate) fn record(name: Name, fields: Vec<(Name, Type)>, is_packed: bool) -> Option<Type> {
        let mut record = Struct { name, fields: Vec::new(), size: 0, alignment: 1 };
        for (name, ty) in fields {
            let alignment = if is_packed { 1 } else { ty.alignment() };
            let offset = record.size.checked_next_multiple_of(alignment)?;
            record.size = offset.checked_add(ty.size()?)?;
            record.alignment = record.alignment.max(alignment);
            record.fields.push((name, offset, ty));
        }
        record.size =
            record.size.checked_next_multiple_of(record.alignment).filter(|it| *it > 0)?;
        Some(Type::Struct(Arc::new(record)))
    }

    pub(crate) fn size(&self) -> Option<u64> {
        match self {
            Type::Number(scalar, lanes, _) => {
                Some(scalar.size() as u64 * u64::from(lanes.next_power_of_two()))
            }
            Type::Array(element, length) => element.size()?.checked_mul(*length),
            Type::Struct(record) => Some(record.size),
            Type::Pointer | Type::Buffer(_) | Type::Sampler => Some(POINTER_SIZE),
            _ => None,
        }
    }

    fn alignment(&self) -> u64 {
        match self {
            Type::Array(element, _) => element.alignment(),
            Type::Struct(record) => record.alignment,
            _ => self.size().unwrap_or(1),
        }
    }
}

/// As a message names a value of it: "a buffer", or "`size_t`".
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Number(_, _, name) => write!(f, "`{name}`"),
            Type::Struct(record) if !record.name.is_empty() => write!(f, "`{}`", record.name),
            Type::Struct(_) => f.write_str("a struct"),
            Type::Array(..) => f.write_str("an array"),
            Type::Pointer => f.write_str("a pointer"),
            Type::Buffer(_) => f.write_str("a buffer"),
            Type::Sampler => f.write_str("a sampler"),
            Type::Local => f.write_str("local memory"),
            Type::PythonNumber => f.write_str("a plain Python number"),
            Type::HostArray => f.write_str("a NumPy array"),
            Type::DeviceArray => f.write_str("a pyopencl array"),
            Type::Unknown => f.write_str("a value"),
        }
    }
}
