//! Global memory: the buffers, images and program-scope variables that outlive a work-group.

use std::sync::Arc;

use base::AddressSpace;
use rustc_hash::FxHashSet;

use crate::{
    Image, Launch, Machine, Module, Refusal,
    overlay::{LINE_SIZE, Touches},
};

#[derive(Default)]
pub struct Memory {
    pub(crate) buffers: Vec<Buffer>,
    /// Each loaded module, with the buffer of each of its variables that has one.
    modules: Vec<(Arc<Module>, Vec<Option<usize>>)>,
    /// Counts the launches, from 1.
    pub(crate) launch: u64,
    /// The buffers and offsets of the atomics on which a group of this launch has released its writes to the device.
    pub(crate) releases: FxHashSet<(usize, usize)>,
    /// Whether some groups of an earlier launch were left out. An uninitialised value may then just be unknown.
    pub(crate) has_gaps: bool,
}

#[derive(Clone)]
pub struct Buffer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) is_writable: bool,
    pub(crate) contents: Contents,
    pub(crate) image: Option<Image>,
    pub(crate) is_read: bool,
    pub(crate) is_written: bool,
    // The rest have one item for each line, with a bit for each of its bytes, or are empty if all would be 0.
    pub(crate) uninitialized: Vec<u64>,
    /// The bytes that have had no value from the host or from a kernel.
    pub(crate) unwritten: Vec<u64>,
    /// The number of a launch, and the [`Touches`] of its groups so far.
    history: Vec<[u64; 6]>,
    /// The same for accesses that came before a release.
    released_history: Vec<[u64; 6]>,
}

/// The writable buffers as they were between two launches.
pub struct Checkpoint(Vec<(usize, Buffer)>);

/// What a buffer's first bytes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Given,
    /// Zeros that nobody asked for.
    Blank,
    Uninitialized,
}

impl Buffer {
    pub fn new(
        bytes: Vec<u8>,
        contents: Contents,
        is_writable: bool,
        image: Option<Image>,
    ) -> Buffer {
        let all_if =
            |is_so: bool| vec![u64::MAX; if is_so { bytes.len().div_ceil(LINE_SIZE) } else { 0 }];
        let uninitialized = all_if(contents == Contents::Uninitialized);
        let unwritten = all_if(contents != Contents::Given && is_writable);
        let (history, released_history, is_read, is_written) = Default::default();
        Buffer {
            bytes,
            is_writable,
            contents,
            image,
            is_read,
            is_written,
            uninitialized,
            unwritten,
            history,
            released_history,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Whether a kernel has read bytes of it that no kernel had written. Only a writable buffer keeps track.
    pub fn is_read(&self) -> bool {
        self.is_read
    }

    pub fn is_written(&self) -> bool {
        self.is_written
    }

    /// The elements of this size of which no byte has had a value.
    pub fn unwritten_elements(&self, size: usize) -> impl Iterator<Item = usize> {
        let is_unwritten =
            |byte: usize| self.unwritten[byte / LINE_SIZE] >> (byte % LINE_SIZE) & 1 != 0;
        let count = if self.unwritten.iter().all(|it| *it == 0) {
            0
        } else {
            self.bytes.len() / size.max(1)
        };
        (0..count).filter(move |index| (index * size..(index + 1) * size).all(is_unwritten))
    }

    /// What the earlier groups of a launch have done to a line.
    pub(crate) fn history(&self, launch: u64, line: usize, is_released: bool) -> Touches {
        match (if is_released { &self.released_history } else { &self.history }).get(line) {
            Some(&[stamp, ref touches @ ..]) if stamp == launch => Touches(*touches),
            _ => Touches::default(),
        }
    }

    pub(crate) fn add_history(
        &mut self,
        launch: u64,
        line: usize,
        is_released: bool,
        touches: Touches,
    ) {
        let all = self.history(launch, line, is_released).union(touches);
        let history = if is_released { &mut self.released_history } else { &mut self.history };
        if history.is_empty() {
            // The system gives pages of zeros only when they are used.
            *history = vec![[0; 6]; self.bytes.len().div_ceil(LINE_SIZE)];
        }
        history[line][0] = launch;
        history[line][1..].copy_from_slice(&all.0);
    }
}

impl Memory {
    /// Returns its index.
    pub fn add(&mut self, buffer: Buffer) -> usize {
        self.buffers.push(buffer);
        self.buffers.len() - 1
    }

    pub fn buffers(&self) -> &[Buffer] {
        &self.buffers
    }

    pub fn into_buffers(self) -> Vec<Buffer> {
        self.buffers
    }

    /// Accesses from before this call race with none after it.
    pub fn begin_launch(&mut self) {
        self.launch += 1;
        self.releases.clear();
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let writable = self.buffers.iter().enumerate().filter(|it| it.1.is_writable);
        let copy = |it: &Buffer| Buffer {
            bytes: it.bytes.clone(),
            uninitialized: it.uninitialized.clone(),
            unwritten: it.unwritten.clone(),
            history: Vec::new(),
            released_history: Vec::new(),
            ..*it
        };
        Checkpoint(writable.map(|(index, it)| (index, copy(it))).collect())
    }

    /// A launch must [begin](Self::begin_launch) next.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        checkpoint.0.iter().for_each(|(index, saved)| self.buffers[*index] = saved.clone());
    }

    /// Takes all that a launch may write as unknown, because some of its groups were not run.
    pub fn forget_results_of(&mut self, launch: &Launch) {
        for &index in &launch.written_buffers {
            let buffer = &mut self.buffers[index];
            buffer.uninitialized = vec![u64::MAX; buffer.bytes.len().div_ceil(LINE_SIZE)];
        }
        self.has_gaps = true;
    }

    pub(crate) fn variable_buffers(&self, module: &Arc<Module>) -> Option<&[Option<usize>]> {
        self.modules.iter().find(|it| Arc::ptr_eq(&it.0, module)).map(|it| &*it.1)
    }

    /// Makes and initializes the module's program-scope variables, unless that has been done.
    pub(crate) fn load(&mut self, module: &Arc<Module>) -> Result<(), Refusal> {
        if self.variable_buffers(module).is_some() {
            return Ok(());
        }
        let variables = &module.program.variables;
        let buffers = Vec::from_iter(variables.iter().map(|variable| {
            matches!(variable.space, AddressSpace::Global | AddressSpace::Constant).then(|| {
                let mut bytes = vec![0; variable.layout.size as usize];
                bytes.iter_mut().zip(&variable.contents).for_each(|(byte, given)| *byte = *given);
                self.add(Buffer::new(bytes, Contents::Given, true, None))
            })
        }));
        self.modules.push((module.clone(), buffers.clone()));
        for &initializer in &module.program.initializers {
            let launch = Launch::of_initializer(module, initializer, self)?;
            // An initializer is a constant expression, and has no loop.
            Machine::new(&launch).run(&launch, self, 0, &mut |_| true).overlay.write_back(self);
        }
        for (variable, buffer) in variables.iter().zip(buffers) {
            buffer.into_iter().for_each(|it| {
                self.buffers[it].is_writable = variable.space == AddressSpace::Global
            });
        }
        Ok(())
    }
}
