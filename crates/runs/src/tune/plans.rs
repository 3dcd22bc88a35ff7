//! The plans of a tune's variants. A define may change a parameter's type or the size of a local argument, and still
//! leave the bytes of all buffers as they are. Such plans share them, so one worker can serve both.

use std::{cell::RefCell, rc::Rc};

use crate::{Job, limits::DeviceLimits, plan::Plan, source::Source};

/// Each set of data may fill temporary files.
const MAX_DATA_SETS: usize = 4;

/// The plans with each set of data. The oldest set but the first is dropped when there are too many.
#[derive(Default)]
pub(super) struct Plans(RefCell<Vec<Vec<Rc<Plan>>>>);

impl Plans {
    /// `None` if the arguments do not fit the sources. The harness says why.
    pub(super) fn get(&self, job: &Job<'_>, sources: &[Source]) -> Option<Rc<Plan>> {
        if let Some(known) = self.0.borrow().iter().flatten().find(|it| it.fits(sources)) {
            return Some(known.clone());
        }
        let limits = DeviceLimits::new(&job.target?.info, sources[0].text.options());
        let (mut plan, mut sets) = (Plan::new(job, sources, &limits)?.ok()?, self.0.borrow_mut());
        let set = sets.iter().position(|it| plan.take_data_of(&it[0])).unwrap_or_else(|| {
            if sets.len() == MAX_DATA_SETS {
                sets.remove(1);
            }
            sets.push(Vec::new());
            sets.len() - 1
        });
        sets[set].push(Rc::new(plan));
        sets[set].last().cloned()
    }

    pub(super) fn largest_size(&self) -> Option<u64> {
        self.0.borrow().iter().map(|it| it[0].size()).max()
    }

    pub(super) fn have_same_data(&self) -> bool {
        self.0.borrow().len() <= 1
    }

    /// Whether the entry's files were read more than once.
    pub(super) fn are_several(&self) -> bool {
        self.0.borrow().iter().flatten().nth(1).is_some()
    }
}
