//! A family shares one text, in which placeholders such as `{n}` stand for what each name spells out.

use crate::{Base, Scalar};

pub(crate) fn fill(text: &str, name: &str) -> String {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('{') {
        filled.push_str(before);
        let known = after.split_once('}').and_then(|(key, tail)| Some((value(key, name)?, tail)));
        let (replacement, tail) = known.unwrap_or_else(|| ("{".to_owned(), after));
        filled.push_str(&replacement);
        rest = tail;
    }
    filled + rest
}

fn value(key: &str, name: &str) -> Option<String> {
    let (_, after_prefix) = name.split_once('_').unwrap_or(("", name));
    Some(match key {
        "name" => name.to_owned(),
        "n" => name.chars().filter(char::is_ascii_digit).collect(),
        "type" if name.starts_with("as_") => after_prefix.to_owned(),
        "type" => after_prefix.split('_').next()?.to_owned(),
        "size" => Base::from_name(after_prefix)?.size()?.to_string(),
        "element" => element(name, after_prefix)?.to_owned(),
        "operation" => operation(name)?.0.to_owned(),
        "identity" => operation(name)?.1.to_owned(),
        "channels" => channels(after_prefix),
        _ => return None,
    })
}

fn element(name: &str, after_prefix: &str) -> Option<&'static str> {
    match Base::from_name(after_prefix) {
        Some(Base::Scalar(scalar) | Base::Vector(scalar, _)) => return Some(scalar.name()),
        Some(Base::AddressSized(integer)) => return Some(integer.name()),
        _ => {}
    }
    let scalar = name.split('_').find_map(|word| match word {
        "FLT" => Some(Scalar::Float),
        "DBL" => Some(Scalar::Double),
        "SCHAR" => Some(Scalar::Char),
        "SHRT" => Some(Scalar::Short),
        "USHRT" => Some(Scalar::UShort),
        _ => Scalar::from_name(&word.to_ascii_lowercase()),
    });
    scalar.map(Scalar::name)
}

/// The operation of a reduction or scan, and the value that it leaves unchanged.
fn operation(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match (name.contains("_logical_"), name.rsplit('_').next()?) {
        (_, "add") => ("addition", "0"),
        (_, "mul") => ("multiplication", "1"),
        (_, "min") => ("minimum", "the type's largest value, or infinity"),
        (_, "max") => ("maximum", "the type's lowest value, or minus infinity"),
        (false, "and") => ("bitwise AND", "all bits set"),
        (false, "or") => ("bitwise OR", "0"),
        (false, "xor") => ("bitwise XOR", "0"),
        (true, "and") => ("logical AND", "true"),
        (true, "or") => ("logical OR", "0"),
        (true, "xor") => ("logical XOR", "0"),
        _ => return None,
    })
}

fn channels(order: &str) -> String {
    let names = order.chars().filter_map(|letter| match letter {
        'R' => Some("red"),
        'G' => Some("green"),
        'B' => Some("blue"),
        'A' => Some("alpha"),
        _ => None,
    });
    names.collect::<Vec<_>>().join(", then ")
}
