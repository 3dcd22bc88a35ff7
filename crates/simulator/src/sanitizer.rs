//! The checks, and the words in which they explain what they find. One file for each family.

pub(crate) mod arithmetic;
pub(crate) mod between_groups;
pub(crate) mod bounds;
pub(crate) mod race;
pub(crate) mod synchronization;
pub(crate) mod uninitialized;

use ir::TokenRange;

use crate::{Culprit, Finding, Launch, finding::Key, machine::Executor, registers::Lane};

impl Executor<'_> {
    /// The source of the operation that is running.
    pub(crate) fn here(&self) -> TokenRange {
        self.launch.module.range(self.group.site)
    }

    /// Counts a finding of one work-item. `explain` is called only for the first with its key, and the call stack is added to that.
    #[cold]
    pub(crate) fn report(&mut self, key: Key, lane: Lane, explain: impl FnOnce(&Self) -> Finding) {
        if !self.group.findings.repeat(key, 1) {
            let mut finding = Finding { culprit: Some(self.culprit(lane)), ..explain(self) };
            finding.notes.extend(call_notes(
                self.launch,
                self.group.site,
                self.group.control.calls(),
            ));
            self.group.findings.add(key, finding);
        }
    }

    /// The same for a finding with no other place than this.
    #[cold]
    pub(crate) fn report_here(
        &mut self,
        check: base::Check,
        lane: Lane,
        message: impl FnOnce(&Self) -> String,
    ) {
        self.report(Key::at(check, self.here()), lane, |this| {
            Finding::new(check, this.here(), message(this))
        });
    }

    /// Blames a work-item for the operation that is running.
    pub(crate) fn culprit(&self, lane: Lane) -> Culprit {
        let (launch, group) = (self.memory.launch, &self.group);
        Culprit { tick: Some(group.tick), ..Culprit::new(launch, group.index, lane, group.site) }
    }

    /// "work-item 5"
    pub(crate) fn who(&self, lane: Lane) -> String {
        self.launch.range.name_work_item(self.group.index, lane)
    }
}

/// One note for each call that leads to `site`, innermost first.
pub(crate) fn call_notes(
    launch: &Launch,
    site: crate::Site,
    calls: &[crate::Site],
) -> Vec<(TokenRange, String)> {
    let (module, calls) = (&launch.module, calls.iter().rev());
    let callees =
        [&site].into_iter().chain(calls.clone()).map(|it| module.sources[*it as usize].function);
    let note = |(call, callee): (&crate::Site, _)| {
        (
            module.range(*call),
            format!("`{}` is called here", module.program[callee as ir::FunctionId].name),
        )
    };
    calls.zip(callees).map(note).collect()
}

pub(crate) fn capitalized(mut text: String) -> String {
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
