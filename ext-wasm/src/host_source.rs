//! Kernels in the strings of host programs: their colours, and handing their files to the server.
//!
//! A host file belongs to its language's extension. The server hears of one only once it has a kernel,
//! and colours are decorations, as a second provider of semantic tokens would displace the first.

#[cfg(target_arch = "wasm32")]
pub(crate) mod editor;

use host::{Colour, Host};
use serde_json::Value;

/// Beyond this many decorations the editor slows down.
const MAX_RANGES: usize = 30_000;

/// A range as the editor counts: line and UTF-16 column of its start, then of its end.
type Range = [u32; 4];

fn theme_colour(colour: Colour) -> &'static str {
    match colour {
        Colour::Plain => "editor.foreground",
        Colour::Comment => "opencl.hostSource.comment",
        Colour::Control => "opencl.hostSource.control",
        Colour::Keyword => "opencl.hostSource.keyword",
        Colour::Function => "opencl.hostSource.function",
        Colour::Constant => "opencl.hostSource.constant",
        Colour::Number => "opencl.hostSource.number",
    }
}

/// What the grammars leave uncoloured.
fn decorations(source: &str, host: &Host) -> Vec<(Range, Colour)> {
    let (mut offset, mut line, mut column) = (0, 0, 0);
    let mut position = |next: usize| {
        for character in source[offset..next].chars() {
            match character {
                '\n' => (line, column) = (line + 1, 0),
                _ => column += character.len_utf16() as u32,
            }
        }
        offset = next;
        (line, column)
    };
    let colours = host.kernels.iter().filter(|it| !it.has_grammar).flat_map(host::colours);
    let placed = colours.take(MAX_RANGES).map(|(range, colour)| {
        let (start, end) = (position(range.start), position(range.end));
        ([start.0, start.1, end.0, end.1], colour)
    });
    placed.collect()
}

/// Whether typing `typed` at a column of a line begins a name.
fn begins_name(line: &str, column: u32, typed: &str) -> bool {
    let before = column.checked_sub(1).and_then(|it| line.encode_utf16().nth(it as usize));
    let before = before.and_then(|it| char::from_u32(it.into()));
    matches!(typed.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z' | b'_'])
        && !before.is_some_and(|it| it.is_alphanumeric() || "_\\%".contains(it))
}

/// Whether a character is a kernel's code, and not its comment or string, or the host's.
fn is_code(decorations: &[(Range, Colour)], line: u32, column: u32) -> bool {
    decorations.iter().any(|([start_line, start, end_line, end], colour)| {
        ((*start_line, *start)..(*end_line, *end)).contains(&(line, column))
            && *colour != Colour::Comment
    })
}

/// Whether `editor.quickSuggestions` asks for suggestions while typing code.
fn suggests_in_code(setting: &Value) -> bool {
    let other = if setting.is_object() { &setting["other"] } else { setting };
    *other != false && other != "off" && other != "inline"
}

#[cfg(test)]
mod tests {
    use host::Language;
    use serde_json::json;

    use super::*;

    fn decorate(source: &str) -> Vec<(Range, Colour)> {
        decorations(source, &host::scan(source, Language::Python))
    }

    #[test]
    fn columns_count_utf16_units_and_a_grammar_is_not_painted_over() {
        let found =
            decorate("a = '''//CL//\r\nint x;'''\r\nb = f('😀', 'kernel void f() {} // c')");
        let start = "b = f('😀', '".encode_utf16().count() as u32;
        assert_eq!(found[0], ([2, start, 2, start + "kernel void".len() as u32], Colour::Keyword));
        let is_code_at = |text: &str| is_code(&found, 2, start + text.len() as u32);
        assert!(is_code_at("kernel void ") && !is_code_at("kernel void f() {} // "));
        assert!(!is_code(&found, 2, 0));
    }

    #[test]
    fn suggests_at_the_first_letter_of_a_name_if_the_user_wants_that_in_code() {
        let begins = |line, typed| begins_name(line, 2, typed);
        assert!(begins("( g", "g") && begins("v.x", "x"));
        assert!(!begins(" ge", "e") && !begins(" \\n", "n") && !begins("  1", "1"));
        assert!(suggests_in_code(&json!({ "other": "on", "strings": "off" })));
        assert!(!suggests_in_code(&json!({ "other": "off" })) && !suggests_in_code(&json!(false)));
    }

    #[test]
    fn the_manifest_has_every_colour() {
        let manifest: Value = serde_json::from_str(include_str!("../../package.json")).unwrap();
        let colours = manifest["contributes"]["colors"].as_array().unwrap();
        for id in Colour::ALL.map(theme_colour).into_iter().filter(|it| it.starts_with("opencl")) {
            assert!(colours.iter().any(|it| it["id"] == id), "{id}");
        }
    }
}
