//! Whether two launches of an entry gave the same output, where neither is known to be right.

use arrays::Tolerance;
use project::Diagnostic;

use crate::{Entry, plan::Memory, stored::Stored};

/// Another order of additions changes the last digits of a sum.
const REAL_TOLERANCE: f64 = 1e-5;

/// Says where `ours` first differs from `theirs`, in a sentence that still lacks the words for whose that is.
pub(crate) fn difference(
    entry: Entry<'_>,
    Memory { name, expected, .. }: &Memory,
    ours: &Stored,
    theirs: &Stored,
) -> Result<Option<String>, Diagnostic> {
    if ours.is_identical(theirs).map_err(entry.no_room())? {
        return Ok(None);
    }
    let is_flat = [ours, theirs].iter().all(|it| it.element.components().is_some());
    if ours.element.lanes().len() != theirs.element.lanes().len() && !is_flat {
        let (ours, theirs) = (&ours.element, &theirs.element);
        return Ok(Some(format!(
            "The output cannot be compared: `{name}` holds {ours}, but {theirs}"
        )));
    }
    let reference = theirs.load().map_err(entry.no_room())?;
    let tune = entry.run().tune.clone().unwrap_or_default();
    // Zeros have no scale by which a difference could be small.
    let has_scale =
        ours.element.lanes().iter().any(|it| it.scalar.is_float()) && !reference.is_zero();
    let relative = tune.tolerance.unwrap_or(if has_scale { REAL_TOLERANCE } else { 0.0 });
    let stated = expected.as_ref().map(|it| it.1).filter(|it| *it != Tolerance::default());
    let tolerance = stated.unwrap_or(Tolerance { relative, absolute: tune.absolute_tolerance });
    // A define may choose the width of a vector, and the numbers must be the same in any case.
    let comparison = match ours.element != theirs.element && is_flat {
        true => ours.load().map(|it| it.as_scalars().compare(&reference.as_scalars(), tolerance)),
        false => ours.compare(&reference, tolerance),
    };
    let first = comparison.map_err(entry.no_room())?.first.into_iter().next();
    Ok(first.map(|it| {
        format!(
            "The output differs: {name}[{}]{} is {}, but {}",
            it.index, it.component, it.actual, it.expected
        )
    }))
}
