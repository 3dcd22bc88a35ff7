//! PNG. Black is 0, and white is 1 in reals, 65535 in `ushort` and 255 in the other integers.

use std::io::{BufRead, Seek};

use png::{BitDepth, ColorType, Decoder, Encoder, Limits, Reader, Transformations};

use protocol::runs::text;

use super::check_size;
use crate::{Array, Number, Scalar, Type};

/// Grey is spread over the colours, and alpha is added or dropped. A buffer of scalars takes each
/// channel of a colour picture as an element.
pub(super) fn read(file: impl BufRead + Seek, element: &Type, limit: u64) -> Result<Array, String> {
    let unreadable = |error| format!("is not a PNG that can be read: {error}");
    let (scalar, components) = pixel(element)?;
    let mut reader = open(file).map_err(unreadable)?;
    let (width, height) = (reader.info().width as usize, reader.info().height as usize);
    check_size(((width * height) as u64).saturating_mul(element.size() as u64), limit)?;
    let size = reader.output_buffer_size().unwrap_or(usize::MAX);
    let mut samples = Array::zeroed(&Type::Scalar(Scalar::UChar), size)?.bytes;
    let frame = reader.next_frame(&mut samples).map_err(unreadable)?;
    let channels = frame.color_type.samples();
    let sample = |index: usize| match frame.bit_depth {
        BitDepth::Sixteen => {
            f64::from(u16::from_be_bytes([samples[2 * index], samples[2 * index + 1]])) / 65535.0
        }
        _ => f64::from(samples[index]) / 255.0,
    };

    let is_interleaved = components == 1 && channels > 2;
    let width = if is_interleaved { width * channels } else { width };
    let mut array = Array::zeroed(element, width * height)?;
    array.set_all(|index, lane| {
        let first = index * channels;
        let shade = match (lane.offset / scalar.size(), channels) {
            _ if is_interleaved => sample(index),
            (3, 1 | 3) => 1.0,
            (3, _) => sample(first + channels - 1),
            (_, 1 | 2) => sample(first),
            (channel, _) => sample(first + channel),
        };
        Number::Real(if scalar.is_float() { shade } else { (shade * white(scalar)).round() })
    });
    Ok(array.with_width(Some(width)))
}

/// Four channels even for grey: every device has those formats.
pub(super) fn pixel_type(file: impl BufRead + Seek) -> Option<(Scalar, usize)> {
    let is_deep = open(file).ok()?.output_color_type().1 == BitDepth::Sixteen;
    Some((if is_deep { Scalar::UShort } else { Scalar::UChar }, 4))
}

fn open<R: BufRead + Seek>(file: R) -> Result<Reader<R>, png::DecodingError> {
    let mut decoder = Decoder::new_with_limits(file, Limits { bytes: 1 << 30 });
    decoder.set_transformations(Transformations::EXPAND);
    decoder.read_info()
}

/// The size, the number type and the channels.
pub(super) fn layout(array: &Array) -> Result<((usize, usize), Scalar, usize), String> {
    let (scalar, channels) = pixel(&array.element)?;
    let size = array.grid().ok_or("is a picture, so the buffer needs a \"width\"")?;
    Ok((size, scalar, channels))
}

/// `range` states the values that are black and white, and lets those beyond it be clipped.
pub(super) fn to_png(array: &Array, range: Option<[f64; 2]>) -> Result<Vec<u8>, String> {
    let (size, scalar, channels) = layout(array)?;
    let (depth, brightest) = if scalar == Scalar::UShort { (2, 65535.0) } else { (1, 255.0) };
    let [black, white] = range.unwrap_or([0.0, white(scalar)]);
    let level = |value: f64| ((value - black) / (white - black) * brightest).round();
    check_fit(array, range.is_some(), brightest, level)?;
    let mut samples = Vec::new();
    for index in 0..array.count() {
        for lane in &array.lanes {
            let level = level(array.get(index, lane).to_f64());
            match depth {
                2 => samples.extend((level as u16).to_be_bytes()),
                _ => samples.push(level as u8),
            }
        }
    }
    encode(size, channels, depth, &samples).map_err(|error| format!("cannot be written: {error}"))
}

/// Refuses values that would be clipped unasked, or would all turn black.
fn check_fit(
    array: &Array,
    has_range: bool,
    brightest: f64,
    level: impl Fn(f64) -> f64,
) -> Result<(), String> {
    let (all, _) = array.statistics();
    if all.nans + all.infinities > 0 {
        return Err("cannot hold NaN or infinity. Save to a .npy file".to_owned());
    }
    let (low, high) = (all.minimum.unwrap_or(0.0), all.maximum.unwrap_or(0.0));
    let colours = array.lanes.iter().take(3).flat_map(|it| array.column(it, 0..array.count()));
    let lightest = colours.fold(0.0, f64::max);
    let is_clipped = level(low) < 0.0 || level(high) > brightest;
    let is_blackened = lightest > 0.0 && level(lightest) == 0.0;
    if has_range || !(is_clipped || is_blackened) {
        return Ok(());
    }
    let (fault, high) = if is_clipped { ("clip", high) } else { ("blacken", lightest) };
    let white = white(array.lanes[0].scalar);
    let [low, high] = (if low == high { [low.min(0.0), high.max(0.0)] } else { [low, high] })
        .map(|it| text::number(Some(it)));
    Err(format!(
        "takes 0 to {white}, and would {fault} these values from {low} to {high}. Save to a .npy file, or state \
         what is black and white with \"range\": [{low}, {high}]"
    ))
}

/// `depth` is the bytes of a sample.
pub(crate) fn encode(
    (width, height): (usize, usize),
    channels: usize,
    depth: usize,
    samples: &[u8],
) -> Result<Vec<u8>, png::EncodingError> {
    let mut png = Vec::new();
    let mut encoder = Encoder::new(&mut png, width as u32, height as u32);
    encoder.set_color(match channels {
        1 => ColorType::Grayscale,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    });
    encoder.set_depth(if depth == 2 { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples)?;
    writer.finish()?;
    Ok(png)
}

fn pixel(element: &Type) -> Result<(Scalar, usize), String> {
    element.components().filter(|it| matches!(it.1, 1 | 3 | 4)).ok_or_else(|| {
        format!("is a picture, whose pixels have 1, 3 or 4 numbers and cannot be {element}")
    })
}

fn white(scalar: Scalar) -> f64 {
    match scalar {
        _ if scalar.is_float() => 1.0,
        Scalar::UShort => 65535.0,
        _ => 255.0,
    }
}
