//! Turns the bytes of a query into a JSON value and a line of text.

use serde_json::Value;

/// The value of a constant, its name, and a few words for it.
pub(super) type Named = (u64, &'static str, &'static str);

#[derive(Clone, Copy)]
pub(super) enum Format {
    Text,
    /// Names with this separator, and any spaces, between them.
    List(char),
    Count,
    /// A number with this unit.
    Unit(&'static str),
    Bytes,
    Hex,
    Bool,
    /// An array of `size_t`.
    Sizes,
    Flags(&'static [Named]),
    /// Flags of which this one means nothing here, though some drivers set it.
    FlagsBut(&'static [Named], u64),
    Choice(&'static [Named]),
    /// An array of `intptr_t`, ended by zero.
    Choices(&'static [Named]),
    /// A `cl_version`.
    Version,
    /// An array of `cl_name_version`.
    NamedVersions,
    /// Bytes in hexadecimal, in groups of these lengths.
    Identifier(&'static [usize]),
    /// A `cl_device_pci_bus_info_khr`.
    PciAddress,
    /// A `cl_device_topology_amd`.
    AmdTopology,
}

impl Format {
    /// `None` if the bytes are not of this format.
    pub(super) fn decode(self, bytes: &[u8]) -> Option<(Value, String)> {
        let text = |text: String| (Value::from(text.as_str()), text);
        let number = |show: &dyn Fn(u64) -> String| integer(bytes).map(|it| (it.into(), show(it)));
        let words = || bytes.chunks_exact(size_of::<usize>()).filter_map(integer);
        Some(match self {
            Format::Text => text(c_string(bytes).trim().to_owned()),
            Format::List(separator) => {
                let all = c_string(bytes);
                let names = all.split([separator, ' ']).filter(|it| !it.is_empty());
                list(names.map(|it| (it.to_owned(), it.to_owned())))
            }
            Format::Count => number(&|it| it.to_string())?,
            Format::Unit(unit) => number(&|it| format!("{it} {unit}"))?,
            Format::Bytes => number(&protocol::runs::text::bytes)?,
            Format::Hex => number(&|it| format!("{it:#x}"))?,
            Format::Bool if integer(bytes)? != 0 => ("CL_TRUE".into(), "Yes".to_owned()),
            Format::Bool => ("CL_FALSE".into(), "No".to_owned()),
            Format::Sizes => {
                let shown: Vec<String> = words().map(|it| it.to_string()).collect();
                (words().collect(), shown.join(" × "))
            }
            Format::Flags(names) => flags(names, integer(bytes)?),
            Format::FlagsBut(names, ignored) => flags(names, integer(bytes)? & !ignored),
            Format::Choice(names) => {
                let (name, words) = name_of(names, integer(bytes)?);
                (name.into(), words)
            }
            Format::Choices(_) if words().next() == Some(0) => {
                (["CL_NONE"].into(), "None".to_owned())
            }
            Format::Choices(names) => {
                list(words().take_while(|it| *it != 0).map(|it| name_of(names, it)))
            }
            Format::Version => number(&version)?,
            Format::NamedVersions => list(bytes.chunks_exact(68).filter_map(|entry| {
                let both = format!("{} {}", c_string(&entry[4..]), version(integer(&entry[..4])?));
                Some((both.clone(), both))
            })),
            Format::Identifier(lengths) => {
                let mut digits = bytes.iter().map(|it| format!("{it:02x}"));
                let groups = lengths.iter().map(|it| digits.by_ref().take(*it).collect::<String>());
                text(groups.collect::<Vec<_>>().join("-"))
            }
            Format::PciAddress => {
                let parts: Vec<u64> = bytes.chunks_exact(4).filter_map(integer).collect();
                text(pci_address(parts.try_into().ok()?))
            }
            Format::AmdTopology => {
                let &[bus, device, function] = bytes.get(21..24)? else { return None };
                text(pci_address([0, bus, device, function].map(u64::from)))
            }
        })
    }
}

/// Up to the first NUL.
pub(crate) fn c_string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|it| *it == 0).next().unwrap_or_default()).into_owned()
}

pub(super) fn integer(bytes: &[u8]) -> Option<u64> {
    match bytes.len() {
        4 => Some(u32::from_ne_bytes(bytes.try_into().ok()?).into()),
        _ => Some(u64::from_ne_bytes(bytes.try_into().ok()?)),
    }
}

fn list(items: impl Iterator<Item = (String, String)>) -> (Value, String) {
    let (names, words): (Vec<String>, Vec<String>) = items.unzip();
    (names.into(), if words.is_empty() { "None".to_owned() } else { words.join(", ") })
}

fn flags(names: &[Named], flags: u64) -> (Value, String) {
    let bits = (0..u64::BITS).map(|it| 1 << it).filter(|bit| flags & bit != 0);
    list(bits.map(|bit| name_of(names, bit)))
}

fn name_of(names: &[Named], value: u64) -> (String, String) {
    match names.iter().find(|(known, ..)| *known == value) {
        Some((_, name, words)) => ((*name).to_owned(), (*words).to_owned()),
        None => (format!("{value:#x}"), format!("{value:#x}")),
    }
}

fn version(packed: u64) -> String {
    format!("{}.{}.{}", packed >> 22, (packed >> 12) & 0x3ff, packed & 0xfff)
}

fn pci_address([domain, bus, device, function]: [u64; 4]) -> String {
    format!("{domain:04x}:{bus:02x}:{device:02x}.{function}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_flag_is_kept() {
        let (value, shown) =
            Format::Flags(&[(1, "CL_A", "A")]).decode(&9u64.to_ne_bytes()).unwrap();
        assert_eq!((value, &*shown), (serde_json::json!(["CL_A", "0x8"]), "A, 0x8"));
    }

    #[test]
    fn an_answer_of_the_wrong_size_is_dropped() {
        for format in [Format::Bool, Format::Bytes, Format::PciAddress, Format::AmdTopology] {
            assert_eq!(format.decode(&[1, 2, 3]), None);
        }
    }
}
