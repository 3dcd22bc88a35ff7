//! The side effects that matter to the concurrency rules.

use reference::BuiltIn;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Effects: u8 {
        /// The function has a sync point: a barrier, or another call that work-items must reach together.
        const SYNCHRONIZES = 1;
        /// It has a source of divergence other than its arguments.
        const WORK_ITEM_DEPENDENT = 1 << 1;
        const USES_LOCAL = 1 << 2;
        /// It reads and writes shared memory through the same variable.
        const UPDATES = 1 << 3;
        const LOCKS = 1 << 4;
        /// It calls a function whose body is not available.
        const OPAQUE = 1 << 5;
    }
}

impl Effects {
    pub(crate) fn of(built_in: BuiltIn) -> Effects {
        let mut effects = Effects::empty();
        effects.set(Effects::SYNCHRONIZES, built_in.effects().synchronizes.is_some());
        effects.set(Effects::WORK_ITEM_DEPENDENT, built_in.effects().is_work_item_dependent);
        effects.set(Effects::LOCKS, built_in == BuiltIn::Atomic { is_exchange: true });
        effects
    }
}
