//! Elements that are written out in JSON.

use serde_json::{Value, json};

use crate::{Array, Lane, Number, Record, Scalar, Type, number::Encoding};

/// The key under which a value is given as its bytes. No field can have this name.
const RAW_KEY: &str = "raw bytes";

/// A value that does not suit its type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValueError {
    /// The keys and indices that lead to it.
    pub path: Vec<String>,
    /// Continues a sentence that names the value.
    pub message: String,
}

impl ValueError {
    pub(crate) fn new(message: String) -> ValueError {
        ValueError { path: Vec::new(), message }
    }

    pub(crate) fn inside(mut self, step: impl ToString) -> ValueError {
        self.path.insert(0, step.to_string());
        self
    }
}

impl Array {
    /// A list with an item for each element. Numbers may be grouped in any way, such as in rows or
    /// not at all, unless the elements are structs.
    pub fn from_values(element: &Type, values: &[Value]) -> Result<Array, ValueError> {
        let Some((scalar, components)) = element.components() else {
            let mut array = Array::zeroed(element, values.len()).map_err(ValueError::new)?;
            for (index, bytes) in array.bytes.chunks_exact_mut(array.stride).enumerate() {
                element.write(&values[index], bytes).map_err(|it| it.inside(index))?;
            }
            return Ok(array);
        };
        let mut numbers = Vec::new();
        flatten(scalar, values, &mut numbers)?;
        if !numbers.len().is_multiple_of(components) {
            let count = numbers.len();
            return Err(ValueError::new(format!(
                "has {count} numbers, but each {element} takes {components}"
            )));
        }
        let mut array =
            Array::zeroed(element, numbers.len() / components).map_err(ValueError::new)?;
        array.set_all(|index, lane| numbers[index * components + lane.offset / scalar.size()]);
        let row = values.first().and_then(Value::as_array);
        let row = row.filter(|it| components == 1 || it.first().is_some_and(Value::is_array));
        Ok(array.with_width(row.map(Vec::len)))
    }
}

fn flatten(scalar: Scalar, values: &[Value], numbers: &mut Vec<Number>) -> Result<(), ValueError> {
    values.iter().enumerate().try_for_each(|(index, value)| {
        match value {
            Value::Array(values) => flatten(scalar, values, numbers),
            _ => parse_scalar(scalar, value).map(|it| numbers.push(it)),
        }
        .map_err(|it| it.inside(index))
    })
}

impl Type {
    /// The bytes of one element. A single number stands for every number in it.
    pub fn encode(&self, value: &Value) -> Result<Vec<u8>, ValueError> {
        let mut bytes = Array::zeroed(self, 1).map_err(ValueError::new)?.bytes;
        match value[RAW_KEY].as_array() {
            Some(raw) if raw.len() == bytes.len() => {
                Type::Scalar(Scalar::UChar).write_each(raw, &mut bytes)?
            }
            _ => self.write(value, &mut bytes)?,
        }
        Ok(bytes)
    }

    /// A value that [`Type::encode`] turns into these bytes, padding aside. It is written in numbers where they say
    /// all, and else as the bytes.
    pub fn decode(&self, bytes: &[u8]) -> Value {
        let value = self.read(bytes);
        let is_kept = |again: Vec<u8>| {
            let range = |lane: &Lane| lane.offset..lane.offset + lane.scalar.size();
            self.lanes().iter().all(|lane| again[range(lane)] == bytes[range(lane)])
        };
        // Programs hide data in the fourth component of a vector of three.
        let hides_data = matches!(self, Type::Vector(scalar, 3) if bytes[3 * scalar.size()..].iter().any(|it| *it != 0));
        match !self.has_union() && !hides_data && self.encode(&value).is_ok_and(is_kept) {
            true => value,
            false => json!({ RAW_KEY: bytes }),
        }
    }

    fn read(&self, bytes: &[u8]) -> Value {
        let each = |element: &Type, length: usize| {
            (0..length).map(|index| element.read(&bytes[index * element.size()..])).collect()
        };
        match self {
            Type::Scalar(scalar) => {
                let text = scalar.format(scalar.read(bytes));
                serde_json::from_str(&text).unwrap_or(Value::String(text))
            }
            Type::Vector(scalar, length) => each(&Type::Scalar(*scalar), *length),
            Type::Array(element, length) => each(element, *length),
            Type::Record(record) => record
                .fields
                .iter()
                .map(|it| (it.name.clone(), it.ty.read(&bytes[it.offset..])))
                .collect(),
        }
    }

    fn write(&self, value: &Value, bytes: &mut [u8]) -> Result<(), ValueError> {
        let wrong =
            |shape: &str| Err(ValueError::new(format!("is {self}, so write it as {shape}")));
        match (self, value) {
            (_, Value::Number(_) | Value::String(_) | Value::Bool(_)) => {
                self.lanes().iter().try_for_each(|lane| {
                    lane.scalar.write(parse_scalar(lane.scalar, value)?, &mut bytes[lane.offset..]);
                    Ok(())
                })
            }
            (Type::Scalar(_), _) => wrong("a number"),
            (Type::Vector(scalar, length), Value::Array(items)) if items.len() == *length => {
                Type::Scalar(*scalar).write_each(items, bytes)
            }
            (Type::Array(element, length), Value::Array(items)) if items.len() == *length => {
                element.write_each(items, bytes)
            }
            (Type::Vector(_, length) | Type::Array(_, length), _) => {
                wrong(&format!("a list of {length}"))
            }
            (Type::Record(record), Value::Object(fields)) => record.write(fields, bytes),
            (Type::Record(record), _) => wrong(&format!("an object with {}", record.names())),
        }
    }

    fn write_each(&self, items: &[Value], bytes: &mut [u8]) -> Result<(), ValueError> {
        items.iter().enumerate().try_for_each(|(index, item)| {
            self.write(item, &mut bytes[index * self.size()..]).map_err(|it| it.inside(index))
        })
    }
}

impl Record {
    fn write(
        &self,
        given: &serde_json::Map<String, Value>,
        bytes: &mut [u8],
    ) -> Result<(), ValueError> {
        for (name, value) in given {
            let result = match self.fields.iter().find(|it| it.name == *name) {
                Some(field) => field.ty.write(value, &mut bytes[field.offset..]),
                None => Err(ValueError::new(format!(
                    "is not a field of {}, which has {}",
                    self.name,
                    self.names()
                ))),
            };
            result.map_err(|it| it.inside(name))?;
        }
        match self.fields.iter().find(|it| !given.contains_key(&it.name)) {
            _ if self.is_union && given.len() == 1 => Ok(()),
            _ if self.is_union => {
                Err(ValueError::new(format!("is a union, so give one of {}", self.names())))
            }
            Some(field) => Err(ValueError::new(format!("lacks the field {:?}", field.name))),
            None => Ok(()),
        }
    }

    fn names(&self) -> String {
        self.fields.iter().map(|it| format!("{:?}", it.name)).collect::<Vec<_>>().join(", ")
    }
}

/// Strings hold what JSON's numbers cannot: `"nan"`, `"inf"`, `"-inf"` and `"0xFF"`.
pub(crate) fn parse_scalar(scalar: Scalar, value: &Value) -> Result<Number, ValueError> {
    let number = match value {
        Value::Bool(it) => Some(Number::Integer((*it).into())),
        Value::Number(it) => it.as_i128().map(Number::Integer).or(it.as_f64().map(Number::Real)),
        Value::String(text) => match text.to_lowercase().strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok().map(Number::Integer),
            None => text.parse().ok().filter(|it: &f64| !it.is_finite()).map(Number::Real),
        },
        _ => None,
    };
    let wrong = |why: String| Err(ValueError::new(format!("is {scalar}, {why}")));
    let Some(number) = number else { return wrong(format!("but {value} is not a number")) };
    if scalar.is_float() {
        let fits = scalar.convert(number).to_f64().is_finite() == number.to_f64().is_finite();
        return if fits { Ok(number) } else { wrong(format!("and {value} is too large")) };
    }
    let integer = match number {
        Number::Integer(it) => it,
        Number::Real(it) if it.fract() == 0.0 => it as i128,
        Number::Real(_) => return wrong(format!("but {value} is not a whole number")),
    };
    let (low, high) = scalar.range().into_inner();
    match scalar.range().contains(&integer) {
        true => Ok(Number::Integer(integer)),
        false => wrong(format!("which holds {low} to {high} and not {value}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::*;

    #[test]
    fn a_struct_is_laid_out_with_its_padding() {
        let value = json!({ "position": [1, 2, 3], "kind": "0xFF", "ids": -2 });
        let mut want = [1f32, 2.0, 3.0, 0.0].map(f32::to_le_bytes).concat();
        want.extend([255, 0, 254, 255, 254, 255]);
        want.resize(32, 0);
        assert_eq!(body().encode(&value).unwrap(), want);
    }

    #[test]
    fn the_ends_of_64_bits_are_exact() {
        let ulong = Type::Scalar(Scalar::ULong);
        assert_eq!(text(&array(&ulong, json!([u64::MAX, 1e3]))), "18446744073709551615, 1000");
        assert_eq!(text(&array(&FLOAT, json!([0.1, "nan", "-inf", 1e20]))), "0.1, NaN, -inf, 1e20");
    }

    #[test]
    fn numbers_are_grouped_freely_and_rows_give_a_width() {
        let float3 = Type::Vector(Scalar::Float, 3);
        let flat = array(&float3, json!([1, 2, 3, 4, 5, 6]));
        assert_eq!(flat, array(&float3, json!([[1, 2, 3], [4, 5, 6]])));
        assert_eq!((flat.bytes().len(), text(&flat).as_str()), (32, "1 2 3, 4 5 6"));
        assert_eq!(array(&FLOAT, json!([[1, 2, 3], [4, 5, 6]])).grid(), Some((3, 2)));
    }

    #[test]
    fn a_mistake_has_its_path() {
        let check = |value: Value, path: &str, says: &str| {
            let mistake = body().encode(&value).unwrap_err();
            assert_eq!(mistake.path.join("/"), path);
            assert!(mistake.message.contains(says), "{}", mistake.message);
        };
        check(json!({ "kind": 256 }), "kind", "holds 0 to 255");
        check(json!({ "ids": [1, 2.5] }), "ids/1", "not a whole number");
        check(json!({ "position": [1, 2] }), "position", "a list of 3");
        check(json!({ "position": 1e39 }), "position", "too large");
        check(json!({ "kind": "many" }), "kind", "not a number");
        check(json!({ "mass": 1 }), "mass", "not a field of Body");
        check(json!({ "position": 1, "ids": 1 }), "", "lacks the field \"kind\"");
        check(json!([1]), "", "an object with \"position\"");
    }
}
