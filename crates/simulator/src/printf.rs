//! `printf`: C's conversions, with OpenCL's `v` for vectors.

use base::Scalar;
use ir::Type;

use crate::functions::number::{Bits, to_real};

const KEPT_BYTES: usize = 256 << 10;
/// Bounds a width and a precision.
const MAX_FIELD: usize = 4096;

/// The start of what was printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    pub bytes: Vec<u8>,
    /// How many more bytes there were.
    pub omitted: u64,
}

impl Printed {
    pub(crate) fn push(&mut self, text: &[u8]) {
        let kept = text.len().min(KEPT_BYTES - self.bytes.len());
        self.bytes.extend(&text[..kept]);
        self.omitted += (text.len() - kept) as u64;
    }

    pub fn append(&mut self, later: &Printed) {
        self.push(&later.bytes);
        self.omitted += later.omitted;
    }
}

/// One conversion, such as `%-8.3v4hlf`.
struct Conversion<'a> {
    flags: &'a [u8],
    width: usize,
    precision: Option<usize>,
    length: &'a [u8],
    letter: u8,
}

/// `arguments` has the type and the components of each, the format first. `None` if they do not fit the format.
pub(crate) fn format(
    arguments: &[(Type, Vec<u64>)],
    mut read_string: impl FnMut(u64) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    let mut arguments = arguments.iter();
    let format = read_string(arguments.next()?.1[0])?;
    let (mut rest, mut text) = (&format[..], Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let conversion = Conversion::parse(&mut rest)?;
        if conversion.letter == b'%' {
            text.push(b'%');
            continue;
        }
        let (ty, components) = arguments.next()?;
        for (index, &bits) in components.iter().enumerate() {
            text.extend((index > 0).then_some(b','));
            let (sign, digits, pads_with_zeros) = match conversion.letter.to_ascii_lowercase() {
                b'c' => (String::new(), vec![bits as u8], false),
                b's' => (
                    String::new(),
                    read_string(bits)?
                        .into_iter()
                        .take(conversion.precision.unwrap_or(usize::MAX))
                        .collect(),
                    false,
                ),
                b'p' => (String::new(), format!("{bits:#x}").into_bytes(), false),
                b'd' | b'i' | b'o' | b'u' | b'x' => conversion.integer(bits),
                b'f' | b'e' | b'g' | b'a' if ty.scalar.is_float() => {
                    conversion.real(to_real(ty.scalar, bits))
                }
                b'f' | b'e' | b'g' | b'a' => conversion.real(f64::from_bits(bits)),
                _ => return None,
            };
            let padding =
                |byte: u8| vec![byte; conversion.width.saturating_sub(sign.len() + digits.len())];
            let start = text.len();
            text.extend(match (conversion.has(b'-'), conversion.has(b'0') && pads_with_zeros) {
                (true, _) => [sign.as_bytes(), &digits, &padding(b' ')].concat(),
                (_, true) => [sign.as_bytes(), &padding(b'0'), &digits].concat(),
                _ => [&padding(b' '), sign.as_bytes(), &digits].concat(),
            });
            if conversion.letter.is_ascii_uppercase() {
                text[start..].make_ascii_uppercase();
            }
        }
    }
    Some(text)
}

/// A sign and a prefix, the digits, and whether zeros may come between them.
type Number = (String, Vec<u8>, bool);

impl<'a> Conversion<'a> {
    fn parse(rest: &mut &'a [u8]) -> Option<Conversion<'a>> {
        let mut take = |set: &[u8]| {
            rest.split_off(..rest.iter().take_while(|it| set.contains(it)).count())
                .unwrap_or_default()
        };
        let number = |digits: &[u8]| {
            digits.iter().fold(0, |all, it| MAX_FIELD.min(all * 10 + usize::from(it - b'0')))
        };
        const DIGITS: &[u8] = b"0123456789";
        let (flags, width) = (take(b"-+ #0"), number(take(DIGITS)));
        let precision = (!take(b".").is_empty()).then(|| number(take(DIGITS)));
        // The argument's type tells how many components it has.
        _ = (take(b"v"), take(DIGITS));
        let length = take(b"hlzt");
        Some(Conversion { flags, width, precision, length, letter: *rest.split_off_first()? })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> String {
        let sign = [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")]
            .into_iter()
            .find(|it| it.0);
        sign.map_or("", |it| it.1).to_owned()
    }

    fn integer(&self, bits: u64) -> Number {
        let is_signed = matches!(self.letter, b'd' | b'i');
        let types = match self.length {
            b"hh" => [Scalar::UChar, Scalar::Char],
            b"h" => [Scalar::UShort, Scalar::Short],
            b"" | b"hl" => [Scalar::UInt, Scalar::Int],
            _ => [Scalar::ULong, Scalar::Long],
        };
        let ty = Bits::of(types[usize::from(is_signed)]);
        let value = ty.value(ty.wrap(bits));
        let (size, least) = (value.unsigned_abs(), self.precision.unwrap_or(1));
        let (prefix, digits) = match self.letter {
            _ if size == 0 && least == 0 => ("", String::new()),
            b'o' => {
                (if self.has(b'#') && size != 0 { "0" } else { "" }, format!("{size:0least$o}"))
            }
            b'x' | b'X' => {
                (if self.has(b'#') && size != 0 { "0x" } else { "" }, format!("{size:0least$x}"))
            }
            _ => ("", format!("{size:0least$}")),
        };
        (
            if is_signed { self.sign(value < 0) } else { prefix.to_owned() },
            digits.into_bytes(),
            self.precision.is_none(),
        )
    }

    fn real(&self, value: f64) -> Number {
        let (mut sign, size) =
            (self.sign(value.is_sign_negative() && !value.is_nan()), value.abs());
        let precision = self.precision.unwrap_or(6);
        let scientific = |precision: usize| {
            let text = format!("{size:.precision$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => {
                return (sign, (if value.is_nan() { "nan" } else { "inf" }).into(), false);
            }
            b'f' => (format!("{size:.precision$}"), String::new()),
            b'e' => (scientific(precision).0, format!("e{:+03}", scientific(precision).1)),
            b'a' => {
                sign += "0x";
                hexadecimal(size, self.precision)
            }
            _ => {
                let significant = precision.max(1) as i32;
                let (digits, exponent) = match scientific(significant as usize - 1) {
                    (_, exponent) if (-4..significant).contains(&exponent) => {
                        (format!("{size:.*}", (significant - 1 - exponent) as usize), String::new())
                    }
                    (digits, exponent) => (digits, format!("e{exponent:+03}")),
                };
                let is_trimmed = digits.contains('.') && !self.has(b'#');
                (
                    if is_trimmed {
                        digits.trim_end_matches('0').trim_end_matches('.').to_owned()
                    } else {
                        digits
                    },
                    exponent,
                )
            }
        };
        digits.extend((self.has(b'#') && !digits.contains('.')).then_some('.'));
        (sign, (digits + &exponent).into_bytes(), true)
    }
}

/// The digits and the exponent of `%a`.
fn hexadecimal(size: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (fraction, exponent) = libm::frexp(size);
    let kept = precision.unwrap_or(DIGITS).min(DIGITS);
    let scaled = libm::scalbn(fraction, 1 + 4 * kept as i32).round_ties_even() as u64;
    let all = format!("{scaled:0width$x}", width = kept + 1);
    let after = match precision {
        Some(precision) => format!("{:0<precision$}", &all[1..]),
        None => all[1..].trim_end_matches('0').to_owned(),
    };
    let point = if after.is_empty() { "" } else { "." };
    (
        format!("{}{point}{after}", &all[..1]),
        format!("p{:+}", if size == 0.0 { 0 } else { exponent - 1 }),
    )
}
