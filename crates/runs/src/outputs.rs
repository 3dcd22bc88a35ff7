//! The outputs of other kernels and runs that an entry expects.

use arrays::Type;
use project::manifest::run::Expect;

use crate::stored::Stored;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Origin {
    Kernel(String),
    Run(String),
}

/// The name and the contents of each output, by its origin.
#[derive(Default)]
pub(crate) struct References(pub(crate) Vec<(Origin, Vec<(String, Stored)>)>);

impl Origin {
    pub(crate) fn of(expect: &Expect) -> Option<Origin> {
        expect.kernel.clone().map(Origin::Kernel).or(expect.run.clone().map(Origin::Run))
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Origin::Kernel(name) => write!(f, "the kernel `{name}`"),
            Origin::Run(name) => write!(f, "the run {name:?}"),
        }
    }
}

impl References {
    /// What the buffer `name`, of this type, expects. `None` unless that is an output which was computed.
    pub(crate) fn output(
        &self,
        expect: &Expect,
        name: &str,
        element: &Type,
    ) -> Option<Result<Stored, String>> {
        let (origin, name) = (Origin::of(expect)?, expect.buffer.as_deref().unwrap_or(name));
        let outputs = &self.0.iter().find(|it| it.0 == origin)?.1;
        let Some((_, output)) = outputs.iter().find(|it| it.0 == name) else {
            let known = Vec::from_iter(outputs.iter().map(|it| format!("`{}`", it.0))).join(", ");
            return Some(Err(format!(
                "`{name}` is no output of {origin}. Its outputs are: {known}."
            )));
        };
        Some(match (output.element.components(), element.components()) {
            _ if output.element == *element => Ok(output.clone()),
            // Other numbers in the same places, as from a reference in doubles.
            (Some((_, theirs)), Some((_, ours))) if theirs == ours => Ok(output.clone()),
            // The same numbers in other vectors. Those of three have gaps.
            (Some((theirs, 1..=2 | 4..)), Some((ours, 1..=2 | 4..)))
                if theirs == ours && output.size.is_multiple_of(element.size()) =>
            {
                Ok(output.viewed_as(element, None))
            }
            _ => Err(format!(
                "In {origin}, `{name}` holds {}, which cannot be compared with {element}.",
                output.element
            )),
        })
    }
}
