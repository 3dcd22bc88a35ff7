//! Arenas whose older part is shared.

use std::marker::PhantomData;
use std::ops::{Index, Range};
use std::sync::Arc;

/// A vector that only grows. After [`freeze`](Self::freeze), clones share all the items so far.
#[derive(Debug)]
pub struct Layered<T> {
    frozen: Option<Arc<Layered<T>>>,
    start: usize,
    own: Vec<T>,
}

impl<T: Clone> Clone for Layered<T> {
    fn clone(&self) -> Self {
        Self { frozen: self.frozen.clone(), start: self.start, own: clone_to_grow(&self.own) }
    }
}

/// An exact copy would be copied again for its first new item.
pub(crate) fn clone_to_grow<T: Clone>(items: &[T]) -> Vec<T> {
    let mut copy = Vec::with_capacity(items.len() * 2);
    copy.extend_from_slice(items);
    copy
}

impl<T> Default for Layered<T> {
    fn default() -> Self {
        Self { frozen: None, start: 0, own: Vec::new() }
    }
}

impl<T> Layered<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.start + self.own.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of frozen items.
    pub fn frozen_len(&self) -> usize {
        self.start
    }

    pub fn reserve(&mut self, additional: usize) {
        self.own.reserve(additional);
    }

    /// Returns the index of the new item.
    #[inline]
    pub fn push(&mut self, item: T) -> usize {
        self.own.push(item);
        self.len() - 1
    }

    pub fn push_list(&mut self, items: impl IntoIterator<Item = T>) -> List<T> {
        let start = self.len();
        self.own.extend(items);
        List::new(start..self.len())
    }

    /// Returns `None` for a frozen item.
    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.own.get_mut(index.wrapping_sub(self.start))
    }

    /// The items that are not frozen.
    pub fn own_mut(&mut self) -> &mut Vec<T> {
        &mut self.own
    }

    pub fn freeze(&mut self) {
        if !self.own.is_empty() {
            self.own.shrink_to_fit();
            let start = self.len();
            *self = Self { frozen: Some(Arc::new(std::mem::take(self))), start, own: Vec::new() };
        }
    }

    /// The items of `range`, which were pushed with no `freeze` between them.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> &[T] {
        if range.is_empty() {
            return &[];
        }
        let layer = self.layer_of(range.start);
        &layer.own[range.start - layer.start..range.end - layer.start]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.iter_from(0).map(|(_, item)| item)
    }

    /// The items from index `first` on, with their indices.
    pub fn iter_from(&self, first: usize) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        let layers: Vec<&Self> =
            std::iter::successors(Some(self), |layer| layer.frozen.as_deref()).collect();
        layers.into_iter().rev().flat_map(move |layer| {
            let skipped = first.saturating_sub(layer.start).min(layer.own.len());
            (layer.start + skipped..layer.len()).zip(&layer.own[skipped..])
        })
    }

    #[inline]
    fn layer_of(&self, index: usize) -> &Self {
        let mut layer = self;
        while index < layer.start
            && let Some(frozen) = &layer.frozen
        {
            layer = frozen;
        }
        layer
    }
}

impl<T> Index<usize> for Layered<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        let layer = self.layer_of(index);
        &layer.own[index - layer.start]
    }
}

impl<T> Index<List<T>> for Layered<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        self.slice(list.start as usize..(list.start + list.len) as usize)
    }
}

/// A run of items in an arena. Index the arena's owner with it: `&tree[arguments]`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> List<T> {
    pub const EMPTY: Self = Self { start: 0, len: 0, item: PhantomData };

    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, len: range.len() as u32, item: PhantomData }
    }

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}
