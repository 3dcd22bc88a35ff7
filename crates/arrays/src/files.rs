//! Arrays in files: `.npy`, `.png`, CSV and TSV, and under a name of no known format the device's raw bytes.
//!
//! An error continues a sentence that begins with the file's name.

mod columns;
mod npy;
mod picture;
mod table;
#[cfg(test)]
mod tests;

use std::{
    io::{self, Read, Write},
    path::Path,
};

use base::{FileKind, FileSystem, OpenFile};
pub(crate) use picture::encode as encode_png;
use protocol::runs::text;

use crate::{Array, Scalar, Type};

enum Format {
    Npy,
    Png,
    /// CSV or TSV, with the delimiter that the file's extension implies.
    Table(u8),
    Raw,
}

/// Formats whose bytes are not their numbers, by extension, each with advice on what to use instead.
const UNSUPPORTED: [(&str, &str, &str); 7] = [
    (
        "jpg jpeg jpe gif bmp tif tiff webp avif heic tga ico pbm pgm ppm pnm svg",
        "picture",
        "Use .png",
    ),
    ("exr hdr pfm dcm nii fits", "picture", "Use .npy"),
    ("npz", "archive of NumPy arrays", "Use one .npy file for each array"),
    ("xls xlsx xlsm xlsb ods numbers", "spreadsheet", "Use .csv"),
    (
        "json jsonl xml yaml yml toml mat mtx h5 hdf5 hdf nc parquet arrow feather pkl pickle pt pth safetensors onnx \
      rds rdata ply stl vtk",
        "data file",
        "Use .npy or .csv",
    ),
    ("wav mp3 flac ogg aiff mp4 avi mov mkv", "sound or video file", "Use .npy"),
    ("gz zip bz2 xz zst 7z tar tgz", "archive", "Use the unpacked file"),
];

fn format(path: &Path, element: &Type) -> Result<Format, String> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    Ok(match &*extension {
        "npy" => Format::Npy,
        "png" => Format::Png,
        "csv" => Format::Table(b','),
        "tsv" | "tab" => Format::Table(b'\t'),
        // A kernel that takes characters wants the text itself.
        "txt" if !matches!(element.components(), Some((Scalar::Char | Scalar::UChar, _))) => {
            Format::Table(b'\t')
        }
        _ => match UNSUPPORTED
            .iter()
            .find(|format| format.0.split(' ').any(|known| known == extension))
        {
            Some((_, kind, advice)) => {
                return Err(format!(
                    "is a .{extension} {kind}, which is not supported. {advice}, or a name that ends in .bin for raw bytes"
                ));
            }
            None => Format::Raw,
        },
    })
}

/// Gives up on a file with more than `limit` bytes of data.
pub fn read(
    disk: &dyn FileSystem,
    path: &Path,
    element: &Type,
    limit: u64,
) -> Result<Array, String> {
    let format = format(path, element)?;
    let mut file = open(disk, path)?;
    let array = match format {
        Format::Table(_) => {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map_err(unreadable)?;
            let array = table::read(&encoding_rs::UTF_8.decode(&bytes).0, element)?;
            check_size(array.bytes.len() as u64, limit)?;
            array
        }
        Format::Npy => npy::read(file, element, limit)?,
        Format::Png => picture::read(file, element, limit)?,
        Format::Raw => {
            let size = disk.metadata(path).map_err(unreadable)?.bytes;
            if !size.is_multiple_of(element.size() as u64) {
                let each = element.size();
                return Err(format!(
                    "has {size} bytes, which is no whole number of {element} at {each} bytes each"
                ));
            }
            Array::new(element, read_data(&mut file, size, limit)?)
        }
    };
    if array.count() == 0 { Err("is empty".to_owned()) } else { Ok(array) }
}

/// Like [`read`], but an `.npy` file keeps its own number type: references are often doubles.
pub fn read_expected(disk: &dyn FileSystem, path: &Path, element: &Type) -> Result<Array, String> {
    let own =
        matches!(format(path, element)?, Format::Npy).then(|| pixel_type(disk, path)).flatten();
    let own = own.zip(element.components()).map(|((scalar, _), (_, n))| Type::of(scalar, n));
    read(disk, path, own.as_ref().unwrap_or(element), u64::MAX)
}

/// The number type and the channels of an image that would hold the file, if the file says.
pub fn pixel_type(disk: &dyn FileSystem, path: &Path) -> Option<(Scalar, usize)> {
    let file = open(disk, path).ok()?;
    match format(path, &Type::Scalar(Scalar::Float)).ok()? {
        Format::Npy => npy::pixel_type(file),
        Format::Png => picture::pixel_type(file),
        Format::Table(_) => Some((Scalar::Float, 1)),
        Format::Raw => None,
    }
}

/// Whether such a file can hold an array of this type and shape, whatever its values.
pub fn check_writable(path: &Path, array: &Array) -> Result<(), String> {
    match format(path, &array.element)? {
        Format::Png => picture::layout(array).map(drop),
        Format::Npy | Format::Table(_) | Format::Raw => Ok(()),
    }
}

/// Writes to `file` what a file named `path` should hold. `range` states a picture's black and white.
pub fn write(
    file: &mut dyn Write,
    path: &Path,
    array: &Array,
    range: Option<[f64; 2]>,
) -> Result<(), String> {
    let result = match format(path, &array.element)? {
        Format::Npy => npy::write(file, array),
        Format::Png => file.write_all(&picture::to_png(array, range)?),
        Format::Table(delimiter) => table::write(file, array, delimiter),
        Format::Raw => file.write_all(&array.bytes),
    };
    result.map_err(|error| format!("cannot be written: {error}"))
}

fn open(disk: &dyn FileSystem, path: &Path) -> Result<Box<dyn OpenFile>, String> {
    if disk.metadata(path).map_err(unreadable)?.kind != FileKind::Regular {
        return Err("is not a regular file".to_owned());
    }
    disk.open(path).map_err(unreadable)
}

fn check_size(size: u64, limit: u64) -> Result<(), String> {
    if size <= limit {
        return Ok(());
    }
    let (size, limit) = (text::bytes(size), text::bytes(limit));
    Err(format!("holds {size}, but the device takes at most {limit} in one piece"))
}

fn read_data(file: &mut impl Read, size: u64, limit: u64) -> Result<Vec<u8>, String> {
    check_size(size, limit)?;
    let mut bytes = Vec::new();
    file.take(size).read_to_end(&mut bytes).map_err(unreadable)?;
    match bytes.len() {
        found if (found as u64) < size => Err(format!("is cut short: {found} of {size} bytes")),
        _ => Ok(bytes),
    }
}

fn unreadable(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "does not exist".to_owned(),
        _ => format!("cannot be read: {error}"),
    }
}
