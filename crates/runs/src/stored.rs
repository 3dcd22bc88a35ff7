//! An array that waits in a temporary file unless it is small, so that a run holds few arrays in memory at once.

use std::{
    cell::RefCell,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    rc::Rc,
};

use arrays::{Array, Tolerance, Type};
use driver::launch::PIECE_SIZE;
use protocol::runs::Comparison;
use tempfile::SpooledTempFile;

/// Clones share the bytes.
#[derive(Clone)]
pub(crate) struct Stored {
    pub(crate) element: Type,
    /// The elements in a row, if the data has two dimensions.
    pub(crate) width: Option<usize>,
    /// In bytes.
    pub(crate) size: usize,
    store: Rc<RefCell<Store>>,
}

enum Store {
    File(SpooledTempFile),
    /// For the debugger, which needs all arrays in memory at once, and for a simulation that may write no file.
    Held(Vec<u8>),
}

impl Stored {
    pub(crate) fn new(array: &Array) -> io::Result<Stored> {
        let mut stored = Stored::empty(array.element(), array.grid().map(|it| it.0));
        stored.append(array.bytes())?;
        Ok(stored)
    }

    /// Keeps the array in memory, until it is [taken](Self::take).
    pub(crate) fn held(array: Array) -> Stored {
        let (element, width) = (array.element().clone(), array.grid().map(|it| it.0));
        let (size, store) = (array.bytes().len(), Store::Held(array.into_bytes()));
        Stored { element, width, size, store: Rc::new(store.into()) }
    }

    pub(crate) fn empty(element: &Type, width: Option<usize>) -> Stored {
        let store = Rc::new(Store::File(SpooledTempFile::new(PIECE_SIZE)).into());
        Stored { element: element.clone(), width, size: 0, store }
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.size += bytes.len();
        match &mut *self.store.borrow_mut() {
            Store::File(file) => file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(bytes)),
            Store::Held(held) => held.write_all(bytes),
        }
    }

    /// The same bytes with another type and shape.
    pub(crate) fn viewed_as(&self, element: &Type, width: Option<usize>) -> Stored {
        Stored { element: element.clone(), width, ..self.clone() }
    }

    pub(crate) fn shares_bytes_with(&self, other: &Stored) -> bool {
        Rc::ptr_eq(&self.store, &other.store)
    }

    pub(crate) fn count(&self) -> usize {
        self.size / self.element.size().max(1)
    }

    pub(crate) fn read(&self, range: Range<usize>) -> io::Result<Vec<u8>> {
        match &mut *self.store.borrow_mut() {
            Store::Held(held) => Ok(held[range].to_vec()),
            Store::File(file) => {
                let mut bytes = vec![0; range.len()];
                file.seek(SeekFrom::Start(range.start as u64))?;
                file.read_exact(&mut bytes).map(|()| bytes)
            }
        }
    }

    /// All its bytes, without a copy if it is [held](Self::held). It must not be read again.
    pub(crate) fn take(&self) -> io::Result<Vec<u8>> {
        if let Store::Held(held) = &mut *self.store.borrow_mut() {
            return Ok(std::mem::take(held));
        }
        self.read(0..self.size)
    }

    pub(crate) fn load(&self) -> io::Result<Array> {
        Ok(Array::new(&self.element, self.read(0..self.size)?).with_width(self.width))
    }

    /// Whether both have the same type and the same bytes.
    pub(crate) fn is_identical(&self, other: &Stored) -> io::Result<bool> {
        if (&self.element, self.size) != (&other.element, other.size) {
            return Ok(false);
        }
        self.parts().try_fold(true, |so_far, part| {
            Ok(so_far && self.read(part.clone())? == other.read(part)?)
        })
    }

    pub(crate) fn compare(&self, wanted: &Array, tolerance: Tolerance) -> io::Result<Comparison> {
        let mut failure = Ok(());
        let read = |part| self.read(part).map_err(|error| failure = Err(error)).ok();
        let parts = self.parts().map_while(read).map(|bytes| Array::new(&self.element, bytes));
        let comparison = Array::compare_parts(parts, wanted, tolerance);
        failure.map(|()| comparison)
    }

    /// Ranges of whole elements that cover it.
    pub(crate) fn parts(&self) -> impl Iterator<Item = Range<usize>> {
        let step = PIECE_SIZE.next_multiple_of(self.element.size().max(1));
        (0..self.size).step_by(step).map(move |start| start..self.size.min(start + step))
    }
}
