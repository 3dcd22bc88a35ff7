//! Checks outputs against what the entry expects.

use arrays::Tolerance;
use base::Code;
use driver::launch::StorageKind;
use project::Diagnostic;
use protocol::runs::Comparison;

use super::{Memory, Plan};
use crate::{Entry, stored::Stored};

impl Memory {
    /// An output against its `expect`, if it has one.
    pub(crate) fn compare(
        &self,
        entry: Entry<'_>,
        output: &Stored,
    ) -> Result<Option<Comparison>, Diagnostic> {
        let compare = |(expected, tolerance): &(Stored, Tolerance)| match output
            .is_identical(expected)?
        {
            true => {
                let compared = (output.count() * output.element.lanes().len()) as u64;
                Ok(Comparison { compared, tolerance: tolerance.relative, ..Comparison::default() })
            }
            false => output.compare(&expected.load()?, *tolerance),
        };
        self.expected.as_ref().map(compare).transpose().map_err(entry.no_room())
    }

    /// The first byte of a component of an element, and its name: `bodies[3].mass`.
    pub(crate) fn locate(&self, index: u64, component: &str) -> (usize, String) {
        let element = &self.initial.element;
        let inside =
            element.lanes().iter().find(|it| it.path == component).map_or(0, |it| it.offset);
        (index as usize * element.size() + inside, format!("{}[{index}]{component}", self.name))
    }

    /// Widens the tolerance of what a device has computed, for the simulator. OpenCL lets maths functions and filters
    /// differ in their last digits, which can move a pixel's channel by one step.
    pub(super) fn allow_other_rounding(&mut self) {
        const FACTOR: f64 = 10.0;
        let Some((_, tolerance)) = &mut self.expected else { return };
        tolerance.relative *= FACTOR;
        if matches!(self.storage.kind, StorageKind::Image { format, .. } if format.is_normalized())
        {
            tolerance.absolute = tolerance.absolute.max(1.0);
        }
    }
}

impl Plan {
    /// A diagnostic for each output that differs from its `expect`.
    pub(crate) fn wrong_outputs(
        &self,
        entry: Entry<'_>,
        outputs: &[Stored],
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let mut wrong = Vec::new();
        for (memory, output) in self.memories.iter().zip(outputs) {
            wrong.extend(
                memory.compare(entry, output)?.and_then(|it| self.wrong_output(entry, memory, &it)),
            );
        }
        Ok(wrong)
    }

    /// The diagnostic for an output that differs from its `expect`, if it does.
    pub(crate) fn wrong_output(
        &self,
        entry: Entry<'_>,
        memory: &Memory,
        comparison: &Comparison,
    ) -> Option<Diagnostic> {
        let (first, name) = (comparison.first.first()?, &memory.name);
        let message = format!(
            "In `{name}`, {comparison}. The first: {name}[{}]{} is {}, not {}.",
            first.index, first.component, first.actual, first.expected
        );
        // Nobody reads a recorded entry.
        let place = match entry.run().as_recorded() {
            Some(_) => self.calls[0].place.clone(),
            None => entry.place(&memory.path_to("expect")),
        };
        Some(Diagnostic::error(place, message).with_code(Code::WrongOutput))
    }
}
