//! Breakpoints as the user gives them, and their places in a kernel.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use ir::{FunctionId, LocalId};
use project::FileRange;
use simulator::{Lane, Region, Site};

use crate::{
    kernel::{Expression, Kernel},
    line_table::Statement,
};

#[derive(Clone)]
pub struct Breakpoint {
    pub id: u64,
    pub location: Location,
    /// An expression that must not be zero.
    pub condition: Option<String>,
    /// Such as `3`, `>= 3` or `% 2`. Each work-item counts its own hits, from its start.
    pub hit_condition: Option<String>,
    /// Makes it a logpoint, which prints this and does not stop. What stands in braces is evaluated.
    pub log_message: Option<String>,
}

#[derive(Clone)]
pub enum Location {
    /// `file` is a [`project::SourceFile::identity`]. The line and the column count from 0.
    Line {
        file: PathBuf,
        line: u32,
        column: Option<u32>,
    },
    Function(String),
    Data(Watchpoint, Access),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadOrWrite,
}

/// A variable or an element that a data breakpoint can watch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watchpoint {
    /// In the source's terms.
    pub name: String,
    pub(crate) object: Object,
    /// The launch and the group that it was made in. A private object exists only there.
    pub(crate) launch: usize,
    pub(crate) group: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Object {
    Memory(Region),
    /// Only a change of its value can be seen.
    Register {
        function: FunctionId,
        local: LocalId,
        lane: Lane,
    },
}

/// A breakpoint's expressions, compiled for one site.
#[derive(Clone)]
pub(crate) struct Compiled {
    pub(crate) condition: Option<Rc<Expression>>,
    /// Each part of a log message: some text, and then perhaps an expression.
    pub(crate) message: Vec<(String, Option<Rc<Expression>>)>,
}

#[derive(Clone, Copy)]
pub(crate) struct HitCondition {
    holds: fn(u64, u64) -> bool,
    number: u64,
}

impl Watchpoint {
    pub fn can_see_reads(&self) -> bool {
        matches!(self.object, Object::Memory(_))
    }
}

impl Access {
    pub(crate) fn includes(self, is_write: bool) -> bool {
        self == Access::ReadOrWrite || is_write == (self == Access::Write)
    }
}

impl HitCondition {
    pub(crate) fn parse(text: &str) -> Result<HitCondition, String> {
        let (operator, number) =
            text.split_at(text.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
        let holds: Option<fn(u64, u64) -> bool> = match operator.trim() {
            "" | "=" | "==" => Some(|hits, number| hits == number),
            ">" => Some(|hits, number| hits > number),
            ">=" => Some(|hits, number| hits >= number),
            "<" => Some(|hits, number| hits < number),
            "<=" => Some(|hits, number| hits <= number),
            "%" => Some(u64::is_multiple_of),
            _ => None,
        };
        let parsed = holds
            .zip(number.trim().parse().ok())
            .map(|(holds, number)| HitCondition { holds, number });
        parsed.ok_or_else(|| {
            format!("`{text}` is no hit count. Write one such as `3`, `>= 3` or `% 2`.")
        })
    }

    pub(crate) fn holds(self, hits: u64) -> bool {
        (self.holds)(hits, self.number)
    }
}

impl Breakpoint {
    pub(crate) fn compile(&self, kernel: &Kernel, site: Site) -> Result<Compiled, String> {
        let condition =
            self.condition.as_ref().map(|text| {
                kernel.compile(site, text)?;
                kernel.compile(site, &format!("({text}\n) ? 1 : 0")).and_then(|it| {
                    match it.model.shape(it.model.type_of(it.root)) {
                        Some((_, 1)) => Ok(it),
                        _ => Err("A condition cannot be a vector. Put it in `any()` or `all()`."
                            .to_owned()),
                    }
                })
            });
        let (mut message, mut rest) = (Vec::new(), self.log_message.as_deref().unwrap_or_default());
        while let Some((before, (inside, after))) =
            rest.split_once('{').and_then(|it| Some((it.0, it.1.split_once('}')?)))
        {
            message.push((before.to_owned(), Some(kernel.compile(site, inside)?)));
            rest = after;
        }
        message.push((rest.to_owned(), None));
        Ok(Compiled { condition: condition.transpose()?, message })
    }

    /// Where it stops in one kernel: a statement in each function that has its line or its name. That is nowhere for a
    /// data breakpoint. The error is that of its expressions.
    pub(crate) fn bind(&self, kernel: &Kernel) -> Result<Vec<(Site, FileRange, Compiled)>, String> {
        let candidates = match &self.location {
            Location::Line { file, line, .. } => kernel.lines.near(file, *line),
            Location::Function(name) => kernel.lines.entries(kernel.module(), name.trim()),
            Location::Data(..) => Vec::new(),
        };
        candidates.into_iter().map(|it| self.choose(kernel, it)).collect()
    }

    /// Picks one of the statements of a line.
    fn choose(
        &self,
        kernel: &Kernel,
        mut line: Vec<&Statement>,
    ) -> Result<(Site, FileRange, Compiled), String> {
        match self.location {
            Location::Line { line: asked, column: Some(column), .. }
                if asked == line[0].start.line =>
            {
                line.sort_by_key(|it| (it.start.column > column, it.start.column.abs_diff(column)));
            }
            // On `for (int i = 0; ...`, a condition such as `i == 3` is meant for each turn.
            _ if self.condition.is_some()
                || self.hit_condition.is_some()
                || self.log_message.is_some() =>
            {
                line.sort_by_key(|it| it.kind != ir::Statement::LoopCondition);
            }
            _ => {}
        }
        let mut bound =
            line.iter().map(|it| Ok((it.site, it.place.clone(), self.compile(kernel, it.site)?)));
        let first = bound.next().expect("a line has a statement");
        first.or_else(|error| bound.find(Result::is_ok).unwrap_or(Err(error)))
    }

    /// Why it is bound in none of the kernels.
    pub(crate) fn why_unbound(&self, kernels: &[Kernel]) -> String {
        match &self.location {
            Location::Line { file, line, .. } => {
                (kernels.iter().find_map(|it| why_no_code(it, file, *line)))
                    .unwrap_or("This run does not compile this file.")
                    .to_owned()
            }
            _ => "No kernel of this run calls a function of that name.".to_owned(),
        }
    }
}

/// `None` if the kernel's program does not have the file.
fn why_no_code(kernel: &Kernel, identity: &Path, line: u32) -> Option<&'static str> {
    let (unit, source) = (&kernel.unit, kernel.unit.analysis.source());
    let files = [sema::FileId::MAIN].into_iter().chain(source.headers().map(|it| it.0));
    let file = files
        .into_iter()
        .find(|it| unit.source_file(*it).is_some_and(|it| it.identity() == identity))?;
    let has_line = |span: sema::Span| {
        let place = unit.place(span).filter(|_| span.file == file);
        place.is_some_and(|it| {
            it.start().line <= line && it.file.line_range(line).start < it.range.end
        })
    };
    Some(if source.inactive_ranges(file).into_iter().any(has_line) {
        "The preprocessor leaves this line out, with the options of this run."
    } else if source.macros().any(|it| has_line(it.1.span)) {
        "This line defines a macro. Set the breakpoint where the macro is used."
    } else {
        "This line is in no function that a kernel of this run calls."
    })
}
