//! The registers of a work-group: a row for each component of each local, with a value for each work-item.

use std::{
    cell::{Cell, RefCell},
    ops::{Index, Range},
};

use ir::Type;

use crate::Site;

/// A work-item's place in its group. Lists of lanes are sorted.
pub type Lane = u32;
pub(crate) type Row = u32;

/// Where a scalar or a vector is held.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Register {
    pub(crate) ty: Type,
    pub(crate) first: Row,
    /// Whether all components are in the first row.
    pub(crate) is_splat: bool,
}

/// Which bits of a value are uninitialised, and where they came from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shadow {
    pub(crate) bits: u64,
    /// The declaration or the load at which they entered a register.
    pub(crate) origin: Site,
    /// For a load, what it read.
    pub(crate) pointer: u64,
    /// False for as long as they have only been copied.
    pub(crate) is_computed: bool,
}

#[derive(Clone)]
pub(crate) struct Registers {
    lanes: usize,
    values: Vec<Cell<u64>>,
    /// Whether a row may have a shadow with any bit set. Most never do, and then cost one test for all lanes.
    is_shadowed: Vec<Cell<bool>>,
    shadows: RefCell<Vec<Vec<Shadow>>>,
}

impl Register {
    /// A scalar gives its one row for every component.
    pub(crate) fn row(self, component: usize) -> Row {
        if self.is_splat || self.ty.width == 1 { self.first } else { self.first + component as Row }
    }

    pub(crate) fn rows(self) -> impl Iterator<Item = Row> + Clone {
        (0..self.ty.width.into()).map(move |it| self.row(it))
    }
}

/// `None` if there are gaps.
#[inline]
pub(crate) fn as_range(lanes: &[Lane]) -> Option<Range<usize>> {
    let range = *lanes.first()? as usize..*lanes.last()? as usize + 1;
    (range.len() == lanes.len()).then_some(range)
}

impl Registers {
    pub(crate) fn new(rows: usize, lanes: usize) -> Registers {
        let shadows = RefCell::new(vec![Vec::new(); rows]);
        Registers {
            lanes,
            values: vec![Cell::new(0); rows * lanes],
            is_shadowed: vec![Cell::new(false); rows],
            shadows,
        }
    }

    #[inline]
    pub(crate) fn lanes(&self) -> usize {
        self.lanes
    }

    #[inline]
    pub(crate) fn get(&self, row: Row, lane: Lane) -> u64 {
        self.values[row as usize * self.lanes + lane as usize].get()
    }

    /// Leaves the shadow as it is.
    #[inline]
    pub(crate) fn set(&self, row: Row, lane: Lane, value: u64) {
        self.values[row as usize * self.lanes + lane as usize].set(value);
    }

    /// Gives these lanes an initialised value.
    pub(crate) fn fill(&self, row: Row, lanes: &[Lane], value: impl Fn(Lane) -> u64) {
        self.clear_shadows(row, lanes);
        let cells = &self[row];
        lanes.iter().for_each(|&lane| cells[lane as usize].set(value(lane)));
    }

    pub(crate) fn copy(&self, to: Row, from: Row, lanes: &[Lane]) {
        let (target, source) = (&self[to], &self[from]);
        match as_range(lanes) {
            Some(range) => target[range.clone()]
                .iter()
                .zip(&source[range])
                .for_each(|(to, from)| to.set(from.get())),
            None => lanes.iter().for_each(|&it| target[it as usize].set(source[it as usize].get())),
        }
        if self.has_shadow(from, lanes) {
            lanes.iter().for_each(|&lane| self.set_shadow(to, lane, self.shadow(from, lane)));
        } else {
            self.clear_shadows(to, lanes);
        }
    }

    /// Whether one of these lanes has an uninitialised bit.
    #[inline]
    pub(crate) fn has_shadow(&self, row: Row, lanes: &[Lane]) -> bool {
        self.is_shadowed[row as usize].get() && {
            let shadows = &self.shadows.borrow()[row as usize];
            lanes.iter().any(|it| shadows[*it as usize].bits != 0)
        }
    }

    #[inline]
    pub(crate) fn shadow(&self, row: Row, lane: Lane) -> Shadow {
        match self.is_shadowed[row as usize].get() {
            true => self.shadows.borrow()[row as usize][lane as usize],
            false => Shadow::default(),
        }
    }

    pub(crate) fn set_shadow(&self, row: Row, lane: Lane, shadow: Shadow) {
        let shadows = &mut self.shadows.borrow_mut()[row as usize];
        if !self.is_shadowed[row as usize].get() {
            if shadow.bits == 0 {
                return;
            }
            self.is_shadowed[row as usize].set(true);
            shadows.clear();
            shadows.resize(self.lanes, Shadow::default());
        }
        shadows[lane as usize] = shadow;
    }

    #[inline]
    pub(crate) fn clear_shadows(&self, row: Row, lanes: &[Lane]) {
        let is_shadowed = &self.is_shadowed[row as usize];
        if is_shadowed.get() && lanes.len() == self.lanes {
            is_shadowed.set(false);
        } else if is_shadowed.get() {
            let shadows = &mut self.shadows.borrow_mut()[row as usize];
            lanes.iter().for_each(|it| shadows[*it as usize].bits = 0);
        }
    }
}

impl Index<Row> for Registers {
    type Output = [Cell<u64>];

    #[inline]
    fn index(&self, row: Row) -> &[Cell<u64>] {
        &self.values[row as usize * self.lanes..][..self.lanes]
    }
}
