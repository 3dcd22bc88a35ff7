//! Arenas whose older part is shared.

use std::marker::PhantomData;
use std::ops::{Index, Range};
use std::sync::Arc;

/// A layer of up to this many items keeps its spare capacity, which is cheaper than giving it back.
const SMALL: usize = 2000;

/// A vector that only grows, and whose older items are shared between clones.
#[derive(Debug)]
pub struct Layered<T> {
    /// Holds the items before `start`, and after a [`truncated`](Self::truncated) some more that are not ours.
    shared: Option<Arc<Layered<T>>>,
    start: usize,
    frozen_len: usize,
    own: Vec<T>,
}

impl<T: Clone> Clone for Layered<T> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), own: clone_to_grow(&self.own), ..*self }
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
        Self { shared: None, start: 0, frozen_len: 0, own: Vec::new() }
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

    /// The number of items at the last [`freeze`](Self::freeze): those of a file's leading includes.
    pub fn frozen_len(&self) -> usize {
        self.frozen_len
    }

    /// The index of the first item that is not shared.
    pub fn own_start(&self) -> usize {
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

    /// Returns `None` for a shared item.
    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.own.get_mut(index.wrapping_sub(self.start))
    }

    /// The items that are not shared.
    pub fn own_mut(&mut self) -> &mut Vec<T> {
        &mut self.own
    }

    /// Makes the items so far read-only, so that clones share them.
    pub fn share(&mut self) {
        if !self.own.is_empty() {
            if self.own.len() > SMALL {
                self.own.shrink_to_fit();
            }
            let (start, frozen_len) = (self.len(), self.frozen_len);
            *self = Self {
                shared: Some(Arc::new(std::mem::take(self))),
                start,
                frozen_len,
                own: Vec::new(),
            };
        }
    }

    /// Shares the items so far, and remembers their number.
    pub fn freeze(&mut self) {
        self.share();
        self.frozen_len = self.start;
    }

    /// The first `len` items, which must be shared. Nothing is copied.
    pub fn truncated(&self, len: usize) -> Self {
        assert!(len <= self.start, "only shared items can be kept");
        Self {
            shared: self.shared.clone(),
            start: len,
            frozen_len: self.frozen_len.min(len),
            own: Vec::new(),
        }
    }

    /// As [`slice::partition_point`].
    pub fn partition_point(&self, is_before: impl Fn(&T) -> bool) -> usize {
        let mut range = 0..self.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            range =
                if is_before(&self[middle]) { middle + 1..range.end } else { range.start..middle };
        }
        range.start
    }

    /// The items of `range`, which were pushed with no `share` or `freeze` between them.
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
        let mut slices = Vec::new();
        let (mut next, mut end) = (Some(self), self.len());
        while let Some(layer) = next.filter(|_| end > first) {
            let start = layer.start.max(first);
            if start < end {
                slices.push((start..end).zip(&layer.own[start - layer.start..end - layer.start]));
            }
            (next, end) = (layer.shared.as_deref(), end.min(layer.start));
        }
        slices.into_iter().rev().flatten()
    }

    #[inline]
    fn layer_of(&self, index: usize) -> &Self {
        let mut layer = self;
        while index < layer.start
            && let Some(shared) = &layer.shared
        {
            layer = shared;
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
        self.slice(list.indices())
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

    pub fn indices(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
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
