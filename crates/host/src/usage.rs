//! What the host program does with a string, inferred from the adjacent tokens and from the uses of its variable.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{
    join::Joined,
    lexer::{Kind, Token},
    template::Format,
};

/// How much of a program a string is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// It goes to the driver as it is.
    Whole,
    /// Nothing shows that it is less than a program.
    Unknown,
    /// It has placeholders or no kernel, or it is joined to other text.
    Fragment,
}

pub(crate) struct Usage {
    pub(crate) extent: Extent,
    pub(crate) format: Format,
}

pub(crate) struct Usages<'a> {
    source: &'a str,
    tokens: &'a [Token],
    /// The extent that each variable's uses imply, where they imply one.
    variables: FxHashMap<&'a str, Extent>,
}

impl<'a> Usages<'a> {
    pub(crate) fn new(source: &'a str, tokens: &'a [Token]) -> Usages<'a> {
        let mut usages = Usages { source, tokens, variables: FxHashMap::default() };
        for index in (0..tokens.len()).filter(|it| tokens[*it].kind == Kind::Word) {
            let extent = usages.around(index..index + 1).extent;
            if extent != Extent::Unknown {
                let least = usages.variables.entry(usages.text(index)).or_insert(extent);
                *least = extent.max(*least);
            }
        }
        usages
    }

    /// One name may hold a template here and a plain string there, so it says nothing of the format.
    pub(crate) fn of(&self, string: &Joined<'_>) -> Usage {
        let own = self.around(string.tokens.clone());
        let variable = self.variable(string.tokens.start).and_then(|it| self.variables.get(it));
        let extent = match (own.extent, variable) {
            _ if string.is_list => Extent::Fragment,
            (Extent::Unknown, Some(extent)) => *extent,
            (extent, _) => extent,
        };
        Usage { extent, ..own }
    }

    /// What is done with the value of some tokens.
    fn around(&self, Range { start, end }: Range<usize>) -> Usage {
        let back = |count: usize| start.checked_sub(count).map_or("", |it| self.text(it));
        let next = |count: usize| self.text(end + count);
        let callee = if back(1) == "(" { back(2 + usize::from(back(2) == "!")) } else { "" };
        let is_method = |names: &[&str]| next(0) == "." && names.contains(&next(1));
        let is_formatted = callee == "format" || is_method(&["format", "format_map"]);
        let takes_percent = callee == "format" && (back(4) == "String" || back(5) == "boost");
        let is_operand = [back(1), next(0)].contains(&"+")
            || [[back(2), back(1)], [next(0), next(1)]].contains(&["<", "<"])
            || [back(2), back(1)] == ["+", "="]
            || [back(1), next(0)].iter().any(|it| it.starts_with('#') && it.contains("include"));
        let is_changed = is_method(&["append", "push_str", "insert", "replace", "concat"])
            || matches!(callee, "append" | "push_str" | "Template" | "strcat");
        let extent = match self.is_program_source(start) && matches!(next(0), ")" | ",") {
            _ if is_operand || is_changed => Extent::Fragment,
            true => Extent::Whole,
            false => Extent::Unknown,
        };
        let percent = next(0) == "%" || is_method(&["formatted"]) || is_formatted && takes_percent;
        Usage { extent, format: Format { percent, braces: is_formatted && !takes_percent } }
    }

    /// Whether the token is the only source of a call that makes a program.
    fn is_program_source(&self, index: usize) -> bool {
        let back = |count: usize| index.checked_sub(count).map_or("", |it| self.text(it));
        let is_call = |words: &[&str]| {
            let mut pairs = words.iter().rev().zip(1..);
            pairs.all(|(word, count)| *word == "_" || *word == back(count))
        };
        is_call(&["Program", "(", "_", ","])
            || is_call(&["Program", "_", "(", "_", ","])
            || is_call(&["clCreateProgramWithSource", "(", "_", ","])
            || is_call(&["clCreateProgramWithSource", "(", "_", ",", "1", ",", "&"])
            || is_call(&["create_and_build_from_source", "(", "&", "_", ","])
    }

    /// The name in `name = "..."`, `name[] = "..."` and `name: &str = "..."`.
    fn variable(&self, literal: usize) -> Option<&'a str> {
        let before = |index: usize| index.checked_sub(1);
        let mut index = before(literal)?;
        index = if self.text(index) == "(" { before(index)? } else { index };
        if self.text(index) == "=" {
            index = before(index)?;
        }
        while matches!(self.text(index), "[" | "]" | ":" | "&" | "'" | "static" | "str") {
            index = before(index)?;
        }
        Some(self.text(index))
    }

    fn text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |it| &self.source[it.range.clone()])
    }
}
