//! Misspelt names.
//!
//! The front end's guesses are too generous to prove a mistake: `log1m` and `digamma` are helpers of
//! real projects, and not slips for `log1p` and `lgamma`.

use syntax::Diagnostic;

use crate::names;

/// Whether an unknown name is a known one with two letters swapped, or a built-in one with a letter
/// dropped or doubled.
pub(super) fn is_slip(unknown: &Diagnostic) -> bool {
    let meant = unknown.fixes.first().and_then(|it| it.edits.first()).map(|it| it.text.as_str());
    let Some((name, meant)) = unknown.subject.as_deref().zip(meant) else { return false };
    // Among a project's own names, `value` may well stand beside `values`.
    let is_built_in = names::is_built_in(meant) || reference::kind(meant).is_some();
    let same = name.bytes().zip(meant.bytes()).take_while(|(a, b)| a == b).count();
    let (written, rest) = (&name.as_bytes()[same..], &meant.as_bytes()[same..]);
    let is_long = is_built_in && same > 0 && meant.len() >= 5;
    match (written, rest) {
        ([a, b, written @ ..], [c, d, rest @ ..]) if (a, b) == (d, c) && written == rest => {
            meant.len() >= 4
        }
        (_, [dropped, rest @ ..]) if written == rest => is_long && !dropped.is_ascii_digit(),
        ([extra, written @ ..], _) if written == rest => {
            is_long && *extra == name.as_bytes()[same - 1]
        }
        _ => false,
    }
}
