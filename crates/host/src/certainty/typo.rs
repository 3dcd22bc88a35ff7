//! Misspelt names.
//!
//! The front end's spelling suggestions are too generous to prove an error: `log1m` and `digamma` are helpers of
//! real projects, and not typos for `log1p` and `lgamma`.

use syntax::Diagnostic;

use crate::names;

/// Whether an unknown name is a known one with two letters swapped, or a built-in one with a letter
/// dropped or doubled.
pub(super) fn is_typo(unknown: &Diagnostic) -> bool {
    let suggestion =
        unknown.fixes.first().and_then(|it| it.edits.first()).map(|it| it.text.as_str());
    let Some((name, suggestion)) = unknown.subject.as_deref().zip(suggestion) else { return false };
    // Among a project's own names, `value` may well stand beside `values`.
    let is_built_in = names::is_built_in(suggestion) || reference::kind(suggestion).is_some();
    let same = name.bytes().zip(suggestion.bytes()).take_while(|(a, b)| a == b).count();
    let (written, rest) = (&name.as_bytes()[same..], &suggestion.as_bytes()[same..]);
    let is_long = is_built_in && same > 0 && suggestion.len() >= 5;
    match (written, rest) {
        ([a, b, written @ ..], [c, d, rest @ ..]) if (a, b) == (d, c) && written == rest => {
            suggestion.len() >= 4
        }
        (_, [dropped, rest @ ..]) if written == rest => is_long && !dropped.is_ascii_digit(),
        ([extra, written @ ..], _) if written == rest => {
            is_long && *extra == name.as_bytes()[same - 1]
        }
        _ => false,
    }
}
