//! What the evaluation of one function finds. The checks and the editor's features read only this.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::{
    ast::Span,
    reads::Reads,
    shared::Write,
    text::Text,
    types::Type,
    value::{Kernel, Program, Value},
};

#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) programs: Vec<Arc<Program>>,
    /// A program, and the options that it is built with.
    pub(crate) builds: Vec<(Value, Text)>,
    /// Each with whether it is made in doubtful code.
    pub(crate) kernels: Vec<(Arc<Kernel>, bool)>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) launches: Vec<Launch>,
    /// The ids of the kernels whose arguments may be set in ways that we do not see.
    pub(crate) escaped: FxHashSet<u64>,
    /// The names of the kernels for which pyopencl converts plain numbers.
    pub(crate) converting: FxHashSet<String>,
    /// The strings that hold build options or join sources, wherever they went.
    pub(crate) texts: Vec<Text>,
    /// The calls that seem to define a macro: its name, and its value.
    pub(crate) defines: Vec<(Text, Text)>,
    pub(crate) writes: Vec<Write>,
    /// If none of these changes, the facts hold.
    pub(crate) definitions_read: Reads,
    pub(crate) stores_read: Reads,
}

/// One kernel argument that is set.
#[derive(Clone)]
pub(crate) struct Argument {
    pub(crate) kernel: Value,
    /// Tells apart the elements of an array of kernels, which may all have the same value here.
    pub(crate) handle: u64,
    pub(crate) index: i64,
    /// In bytes, if the call states it.
    pub(crate) size: Option<i64>,
    pub(crate) data: Data,
    pub(crate) is_in_python: bool,
    /// The call that decides it, which is a helper's if the helper only passes it on.
    pub(crate) site: Span,
    /// Where the index, the size and the value are written, if that is in the site.
    pub(crate) index_span: Option<Span>,
    pub(crate) size_span: Option<Span>,
    pub(crate) data_span: Option<Span>,
    /// For one of a list, as in `kernel(queue, size, None, a, b)`: how long the list is, and the call.
    pub(crate) list: Option<(usize, Span)>,
    pub(crate) moment: Moment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Data {
    /// A null pointer, as is passed with the size of local memory.
    Null,
    Value(Type),
}

pub(crate) struct Launch {
    pub(crate) kernel: Value,
    pub(crate) site: Span,
    /// The calls of the helpers that lead to it, the outermost first.
    pub(crate) callers: Vec<Span>,
    pub(crate) dimensions: Option<usize>,
    /// Empty where nothing is known.
    pub(crate) global: Vec<Option<i64>>,
    pub(crate) local: Vec<Option<i64>>,
    /// For a launch that passes all arguments itself, how many.
    pub(crate) argument_count: Option<usize>,
    pub(crate) moment: Moment,
}

/// When in the evaluation something happens.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moment {
    /// Counts the arguments and launches before it.
    pub(crate) order: u32,
    /// Two things in the same block happen together or not at all.
    pub(crate) block: u32,
    /// Counts the calls before it that could do anything.
    pub(crate) unknown_calls: u32,
    pub(crate) is_in_loop: bool,
    /// See [`Stmt::Doubtful`](crate::ast::Stmt::Doubtful).
    pub(crate) is_doubtful: bool,
}
