//! A race in words: who does what to which element.

use super::{
    Kernel, Trial,
    log::{Access, AccessKind},
    race::Race,
    value::{Lane, Origin},
};

impl Access {
    /// Such as "write".
    pub(crate) fn verb(&self) -> &'static str {
        match self.kind {
            AccessKind::Read => "read",
            AccessKind::Write(_) => "write",
            AccessKind::Atomic(_) => "update",
        }
    }
}

impl Trial {
    /// The earlier first.
    pub(crate) fn accesses(&self, race: &Race) -> [&Access; 2] {
        race.parties.map(|it| &self.log.entries[it.0].access)
    }

    /// `3`, or `(3, 0)`.
    pub(crate) fn name(&self, global_id: [u64; 3]) -> String {
        match &global_id[..self.launch.dimensions()] {
            [only] => only.to_string(),
            all => format!("({})", Vec::from_iter(all.iter().map(u64::to_string)).join(", ")),
        }
    }

    pub(crate) fn name_lane(&self, lane: Lane) -> String {
        self.name(self.launch.global_id([0; 3], lane))
    }

    /// A sentence, such as "Work-items 0 and 1 both write `o[1]`."
    pub(crate) fn witness(&self, kernel: &Kernel<'_>, race: &Race) -> String {
        let [a, b] = race.parties.map(|(entry, lane)| {
            self.name(self.launch.global_id(self.log.entries[entry].group, lane))
        });
        let (element, [earlier, later]) = (self.element(kernel, race), self.accesses(race));
        let origin = earlier.address.at(race.parties[0].1).origin
            | later.address.at(race.parties[1].1).origin;
        let start = if origin.intersects(Origin::ASSUMED | Origin::DATA) {
            "For example, work-item"
        } else {
            "Work-item"
        };
        match earlier.verb() == later.verb() {
            true => format!("{start}s {a} and {b} both {} `{element}`.", later.verb()),
            false => format!(
                "{start} {a} {}s `{element}`, and work-item {b} {}s it.",
                earlier.verb(),
                later.verb()
            ),
        }
    }

    /// The innermost one that holds all that both touch, such as `tile[3][0]`.
    fn element(&self, kernel: &Kernel<'_>, race: &Race) -> String {
        let [a, b] = [0, 1].map(|it| {
            (self.accesses(race)[it].address.at(race.parties[it].1), self.accesses(race)[it].size)
        });
        let (object, start) = (kernel.object(a.0.object), a.0.bits.max(b.0.bits));
        let size = a.0.bits.saturating_add(a.1).min(b.0.bits.saturating_add(b.1)) - start;
        let path = match object.element().filter(|it| it.size > 0) {
            Some(element) => {
                let (index, inside) = (
                    (start as i64).div_euclid(element.size as i64),
                    (start as i64).rem_euclid(element.size as i64) as u64,
                );
                format!("[{index}]{}", element.path_to(inside..inside + size))
            }
            None => object
                .whole
                .filter(|it| start < it.size)
                .map(|it| it.path_to(start..start + size))
                .unwrap_or_default(),
        };
        format!("{}{path}", object.name)
    }
}
