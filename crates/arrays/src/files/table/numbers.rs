//! The numbers in a table's cells, with a decimal point or a decimal comma, and with their thousands grouped or not.

use std::fmt;

use serde_json::Value;

use crate::{Number, Scalar};

/// How programs and spreadsheets mark a value that is absent.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "null", "none", "-"];

/// Which mark the whole file puts before a fraction, where any cell shows it.
#[derive(Clone, Copy)]
pub(super) struct Notation {
    decimal_mark: Option<char>,
}

pub(super) enum CellError {
    Empty,
    NotANumber(String),
    /// Such as `1,234`, where nothing tells a fraction from thousands.
    Ambiguous(String),
    DoesNotFit(String, Scalar),
}

/// Whether a cell is meant as a value, even a mistyped one, and not as a heading.
pub(super) fn is_data(cell: &str) -> bool {
    let lower = cell.to_lowercase();
    let digits = lower.trim_start_matches(['+', '-', '−', '.', ',', '(']);
    digits.starts_with(|it: char| it.is_ascii_digit())
        || matches!(digits, "nan" | "inf" | "infinity" | "true" | "false")
        || MISSING.contains(&&*lower)
        || lower.starts_with('#') && lower.ends_with(['!', '?']) && !lower.contains(' ')
}

impl Notation {
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Notation {
        let mut has_point = false;
        for cell in cells {
            match [readable(cell, '.'), readable(cell, ',')].map(|it| it.is_some()) {
                [true, false] => return Notation { decimal_mark: Some('.') },
                [false, true] => return Notation { decimal_mark: Some(',') },
                _ => has_point |= cell.contains('.'),
            }
        }
        // Semicolons are the delimiter of languages that group thousands with points.
        Notation { decimal_mark: (has_point && delimiter != b';').then_some('.') }
    }

    pub(super) fn parse(self, cell: &str, scalar: Scalar) -> Result<Number, CellError> {
        if cell.is_empty() {
            return Err(CellError::Empty);
        } else if self.decimal_mark.is_none()
            && cell.contains(['.', ','])
            && readable(cell, '.').is_some()
        {
            return Err(CellError::Ambiguous(cell.to_owned()));
        }
        let plain = readable(cell, self.decimal_mark.unwrap_or('.'));
        let value = plain.ok_or_else(|| CellError::NotANumber(cell.to_owned()))?;
        crate::values::parse_scalar(scalar, &value)
            .map_err(|_| CellError::DoesNotFit(cell.to_owned(), scalar))
    }
}

/// The cell as a value of `opencl.json`, if it is a number with this decimal mark.
fn readable(cell: &str, decimal_mark: char) -> Option<Value> {
    let text = cell.replace('−', "-").to_lowercase();
    let (whole, fraction) = text.split_at(text.find(decimal_mark).unwrap_or(text.len()));
    let group_marks =
        [if decimal_mark == '.' { ',' } else { '.' }, ' ', '\u{a0}', '\u{202f}', '\'', '’'];
    let mut groups = whole.split(group_marks);
    let first = groups.next()?.trim_start_matches(['+', '-']);
    let is_grouped = |group: &str| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && group.len() == 3
            && group.bytes().all(|it| it.is_ascii_digit())
    };
    if !groups.all(is_grouped) {
        return None;
    }
    let plain = whole.replace(group_marks, "") + &fraction.replacen(decimal_mark, ".", 1);
    if let Ok(truth) = plain.parse::<bool>() {
        return Some(truth.into());
    }
    let integer =
        plain.parse::<i128>().ok().filter(|it| *it != 0).and_then(serde_json::Number::from_i128);
    match plain.parse::<f64>() {
        Ok(real) if real.is_finite() => Some(integer.map_or(real.into(), Value::Number)),
        Ok(_) if !plain.contains(|it: char| it.is_ascii_digit()) => Some(plain.into()),
        _ => plain.starts_with("0x").then(|| plain.into()),
    }
}

impl CellError {
    /// The advice that follows the cell's location in the message.
    pub(super) fn advice(&self) -> &'static str {
        match self {
            CellError::Empty => ". Fill it in, with nan if it is unknown",
            CellError::NotANumber(_) => ". Correct it, or remove its row or column",
            CellError::Ambiguous(_) => {
                ". Write it with more or fewer decimals, or without the mark"
            }
            CellError::DoesNotFit(..) => ". Correct it, or change the kernel's type",
        }
    }
}

impl fmt::Display for CellError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CellError::Empty => write!(f, "has an empty cell"),
            CellError::NotANumber(cell) => write!(f, "has {cell:?}, which is not a number,"),
            CellError::Ambiguous(cell) => {
                write!(f, "has {cell:?}, which may be a fraction or thousands,")
            }
            CellError::DoesNotFit(cell, scalar) => {
                write!(f, "has {cell:?}, which {scalar} cannot hold,")
            }
        }
    }
}
