//! NumPy's `.npy`. The library reads and writes the header, and the data is moved in bulk.

use std::io::{self, Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use super::{columns, read_data};
use crate::{Array, Lane, Scalar, Type};

/// One number in an item of the file.
struct Leaf {
    /// Such as `position[0]`. Empty in a plain array.
    name: String,
    offset: usize,
    scalar: Scalar,
    is_big_endian: bool,
}

pub(super) fn read(mut file: impl Read, element: &Type, limit: u64) -> Result<Array, String> {
    let header = NpyHeader::from_reader(&mut file)
        .map_err(|error| format!("is not a NumPy file that can be read: {error}"))?;
    let dtype = header.dtype();
    let lanes = element.lanes();
    let mismatch = || wrong_type(&dtype, element, &lanes);
    let mut item = dtype.num_bytes().filter(|it| *it > 0).ok_or_else(mismatch)?;
    let size = header.shape().iter().fold(item as u64, |size, it| size.saturating_mul(*it));
    let mut bytes = read_data(&mut file, size, limit)?;
    if bytes.is_empty() {
        return Ok(Array::new(element, bytes));
    }
    let mut leaves = Vec::new();
    add_leaves(&dtype, "", 0, &mut leaves).ok_or_else(mismatch)?;
    let mut shape: Vec<usize> = header.shape().iter().map(|it| *it as usize).collect();
    if header.order() == Order::Fortran {
        bytes = to_row_order(&bytes, &shape, item);
    }
    for leaf in leaves.iter().filter(|it| it.is_big_endian) {
        let range = leaf.offset..leaf.offset + leaf.scalar.size();
        bytes.chunks_exact_mut(item).for_each(|it| it[range.clone()].reverse());
    }

    // Where each lane lies in the bytes of one element, and how many those are.
    let (offsets, stride): (Vec<usize>, usize) = if matches!(dtype, DType::Plain(_)) {
        if lanes.iter().any(|it| it.scalar != leaves[0].scalar) {
            return Err(mismatch());
        }
        if leaves.len() == 2 {
            if !lanes.len().is_multiple_of(2) {
                return Err(mismatch());
            }
            item /= 2;
            shape.push(2);
        }
        let is_padded = lanes.len() == 3 && shape.len() > 1 && shape.last() == Some(&4);
        let numbers = if is_padded { 4 } else { lanes.len().max(1) };
        if !(bytes.len() / item).is_multiple_of(numbers) {
            let count = bytes.len() / item;
            return Err(format!("has {count} numbers, but each {element} takes {numbers}"));
        }
        if numbers > 1 && shape.pop() != Some(numbers) {
            shape.clear();
        }
        let mut offsets: Vec<usize> = (0..lanes.len()).map(|it| it * item).collect();
        if leaves.len() == 2 && lanes.len() == 2 && lanes[0].name().to_lowercase().starts_with("im")
        {
            offsets.reverse();
        }
        (offsets, numbers * item)
    } else {
        (match_fields(&leaves, element, &lanes)?.ok_or_else(mismatch)?, item)
    };
    let width = match shape[..] {
        [_, width, channels @ ..=4] => Some(width * channels),
        [.., _, width] => Some(width),
        _ => None,
    };
    if stride == element.size() && lanes.iter().map(|it| it.offset).eq(offsets.iter().copied()) {
        return Ok(Array::new(element, bytes).with_width(width));
    }
    let mut array = Array::zeroed(element, bytes.len() / stride)?;
    for (from, to) in bytes.chunks_exact(stride).zip(array.bytes.chunks_exact_mut(array.stride)) {
        for (lane, offset) in lanes.iter().zip(&offsets) {
            let size = lane.scalar.size();
            to[lane.offset..][..size].copy_from_slice(&from[*offset..][..size]);
        }
    }
    Ok(array.with_width(width))
}

/// The offset of each lane in an item of a structured type, or `None` if their number types differ.
fn match_fields(
    leaves: &[Leaf],
    element: &Type,
    lanes: &[Lane],
) -> Result<Option<Vec<usize>>, String> {
    let names: Vec<String> = leaves.iter().map(|it| it.name.clone()).collect();
    let chosen: Vec<&Leaf> = match columns::by_name(&names, element)? {
        Some(columns) => columns.into_iter().map(|it| &leaves[it]).collect(),
        None => leaves.iter().collect(),
    };
    let is_same = chosen.iter().map(|it| it.scalar).eq(lanes.iter().map(|it| it.scalar));
    Ok(is_same.then(|| chosen.iter().map(|it| it.offset).collect()))
}

/// `None` for what is neither a number of OpenCL's nor padding.
fn add_leaves(dtype: &DType, name: &str, mut offset: usize, leaves: &mut Vec<Leaf>) -> Option<()> {
    match dtype {
        DType::Plain(ty) => {
            let is_big_endian = ty.endianness() == Endianness::Big;
            let (scalar, parts) = number_type(ty)?;
            leaves.extend((0..parts).map(|part| Leaf {
                name: if parts == 1 { name.to_owned() } else { format!("{name}[{part}]") },
                offset: offset + part * scalar.size(),
                scalar,
                is_big_endian,
            }));
        }
        DType::Array(length, item) => {
            let size = item.num_bytes().filter(|it| *it > 0)?;
            (0..*length as usize).try_for_each(|index| {
                add_leaves(item, &format!("{name}[{index}]"), offset + index * size, leaves)
            })?;
        }
        DType::Record(fields) => {
            for field in fields {
                if !matches!(&field.dtype, DType::Plain(it) if it.type_char() == TypeChar::RawData)
                {
                    let name = format!("{name}.{}", field.name);
                    add_leaves(&field.dtype, name.trim_start_matches('.'), offset, leaves)?;
                }
                offset += field.dtype.num_bytes()?;
            }
        }
    }
    Some(())
}

/// In the file, the first index runs fastest.
fn to_row_order(bytes: &[u8], shape: &[usize], item: usize) -> Vec<u8> {
    let mut result = vec![0; bytes.len()];
    for (mut rest, from) in bytes.chunks_exact(item).enumerate() {
        let mut to = 0;
        for length in shape {
            (to, rest) = (to * length + rest % length, rest / length);
        }
        result[to * item..][..item].copy_from_slice(from);
    }
    result
}

fn wrong_type(dtype: &DType, element: &Type, lanes: &[Lane]) -> String {
    let number = if let DType::Plain(ty) = dtype { number_type(ty) } else { None };
    let is_complex = matches!(number, Some((_, 2)));
    let complex_name = |part: Scalar| format!("complex{}", part.size() * 16);
    let found = match number {
        Some((part, 2)) => complex_name(part),
        Some((scalar, _)) => numpy_name(scalar),
        None => dtype.descr(),
    };
    let advice = match only_scalar(lanes).filter(|_| !matches!(dtype, DType::Record(_))) {
        Some(scalar @ (Scalar::Float | Scalar::Double))
            if is_complex && lanes.len().is_multiple_of(2) =>
        {
            format!("Convert it with .astype(numpy.{})", complex_name(scalar))
        }
        // `.astype` would drop the imaginary parts.
        Some(scalar) if is_complex => format!(
            "To pass both parts in turn, save numpy.stack([a.real, a.imag], -1).astype(numpy.{})",
            numpy_name(scalar)
        ),
        Some(scalar) => format!("Convert it with .astype(numpy.{})", numpy_name(scalar)),
        None => "Give it a structured type with the same fields".to_owned(),
    };
    format!("holds {found}, but the kernel takes {element}. {advice}")
}

pub(super) fn pixel_type(file: impl Read) -> Option<(Scalar, usize)> {
    let header = NpyHeader::from_reader(file).ok()?;
    let DType::Plain(ty) = header.dtype() else { return None };
    let (scalar, parts) = number_type(&ty)?;
    Some((scalar, parts * header.shape().get(2).map_or(1, |it| *it as usize)))
}

/// Padding is left out. Vectors make a last dimension, and mixed structs a structured type.
pub(super) fn write(file: &mut dyn Write, array: &Array) -> io::Result<()> {
    let lanes = &array.lanes;
    let mut shape = array.grid().map_or(vec![array.count()], |(width, height)| vec![height, width]);
    let dtype = match only_scalar(lanes) {
        Some(scalar) => {
            shape.extend(Some(lanes.len()).filter(|it| *it > 1));
            dtype(scalar)
        }
        None => {
            let field = |it: &Lane| npyz::Field { name: it.name().into(), dtype: dtype(it.scalar) };
            DType::Record(lanes.iter().map(field).collect())
        }
    };
    let shape: Vec<u64> = shape.into_iter().map(|it| it as u64).collect();
    let options = WriteOptions::new_header_only().dtype(dtype).shape(&shape);
    let file = options.writer(file).write_header_only()?;
    if lanes.iter().map(|it| it.scalar.size()).sum::<usize>() == array.stride {
        return file.write_all(&array.bytes);
    }
    array.bytes.chunks_exact(array.stride).try_for_each(|element| {
        lanes.iter().try_for_each(|it| file.write_all(&element[it.offset..][..it.scalar.size()]))
    })
}

fn only_scalar(lanes: &[Lane]) -> Option<Scalar> {
    lanes.first().map(|it| it.scalar).filter(|first| lanes.iter().all(|it| it.scalar == *first))
}

fn kind(scalar: Scalar) -> &'static str {
    match scalar {
        _ if scalar.is_float() => "float",
        _ if scalar.is_unsigned() => "uint",
        _ => "int",
    }
}

fn numpy_name(scalar: Scalar) -> String {
    format!("{}{}", kind(scalar), scalar.size() * 8)
}

fn dtype(scalar: Scalar) -> DType {
    let text = format!("<{}{}", &kind(scalar)[..1], scalar.size());
    DType::Plain(text.parse().expect("NumPy has each of OpenCL's number types"))
}

/// The type of a number's parts, and how many they are: two for a complex number.
fn number_type(ty: &TypeStr) -> Option<(Scalar, usize)> {
    let (letter, parts) = match ty.type_char() {
        TypeChar::Bool => ("u", 1),
        TypeChar::Complex => ("f", 2),
        other => (other.to_str(), 1),
    };
    let is_it =
        |it: &Scalar| kind(*it)[..1] == *letter && Some(it.size() * parts) == ty.num_bytes();
    Some((Scalar::ALL.into_iter().filter(|it| *it != Scalar::Bool).find(is_it)?, parts))
}
