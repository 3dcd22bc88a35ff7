//! A kernel as the compiler reads it, for people to read.
//!
//! Lines and indentation stay as they were written. A macro's result stands on the line of its call,
//! and a comment marks each change of file.

use std::{fmt::Write, ops::Range};

use syntax::{FileId, Preprocessed, Severity, Span, Token, TokenId, lexer, preprocess::Pragma};

pub fn render(source: &Preprocessed) -> String {
    let mut printer = Printer { source, text: String::new(), line: None, previous: None };
    // What is missing below, such as a header that was not found, must not look like the result.
    for error in source.diagnostics().iter().filter(|it| it.severity == Severity::Error) {
        let place = printer.describe(error.span.file, error.span.range().start);
        _ = writeln!(printer.text, "// {place}: error: {}", error.message.replace('\n', " "));
    }
    // `pack(push, 2)` is listed once for each thing that it does.
    let mut pragmas: Vec<&Pragma> = source.pragmas().collect();
    pragmas.dedup_by(|a, b| (a.position, a.span, &a.text) == (b.position, b.span, &b.text));
    let mut pragmas = pragmas.into_iter().peekable();
    for (id, token) in source.tokens_from(TokenId::new(0)) {
        while let Some(pragma) = pragmas.next_if(|it| it.position <= id) {
            printer.pragma(pragma);
        }
        printer.token(token);
    }
    pragmas.for_each(|it| printer.pragma(it));
    printer.end_line();
    printer.text
}

struct Printer<'a> {
    source: &'a Preprocessed,
    text: String,
    /// The source that the last line came from: one line, or all those of a macro's call.
    line: Option<(FileId, Range<usize>)>,
    /// `None` at the start of a line.
    previous: Option<Token>,
}

impl Printer<'_> {
    fn token(&mut self, token: Token) {
        let span = self.source.token_span(token);
        if !span.file.is_real() {
            return;
        }
        self.go_to(span);
        let text = self.source.text(token);
        if self.previous.is_some_and(|it| token.follows_space() || self.would_join(it, token)) {
            self.text.push(' ');
        }
        self.text.push_str(text);
        self.previous = Some(token);
    }

    fn pragma(&mut self, pragma: &Pragma) {
        if pragma.span.file.is_real() {
            self.end_line();
            self.go_to(pragma.span);
            _ = writeln!(self.text, "#pragma {}", pragma.text);
        }
    }

    /// Starts a line unless the span begins on the current one.
    fn go_to(&mut self, span: Span) {
        let (text, Range { start, end }) = (&self.source.file(span.file).text, span.range());
        let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |it| from + it);
        let before = self.line.take().filter(|(file, _)| *file == span.file).map(|(_, it)| it);
        if let Some(line) =
            before.clone().filter(|it| it.contains(&start) && !self.text.ends_with('\n'))
        {
            let end = if end > line.end { line_end(end) } else { line.end };
            self.line = Some((span.file, line.start..end));
            return;
        }
        self.end_line();
        let line_start = text[..start].rfind('\n').map_or(0, |it| it + 1);
        let is_first = self.text.is_empty();
        if !is_first && before.as_ref().is_none_or(|it| line_start > it.end + 1) {
            self.text.push('\n');
        }
        if before.is_none() {
            _ = writeln!(self.text, "// {}", self.describe(span.file, start));
        }
        self.text.extend(text[line_start..].chars().take_while(|it| [' ', '\t'].contains(it)));
        self.line = Some((span.file, line_start..line_end(end)));
    }

    fn end_line(&mut self) {
        if self.previous.take().is_some() {
            self.text.push('\n');
        }
    }

    /// Whether two tokens that a macro brought together would read as another, as `-` and `-` do.
    fn would_join(&self, first: Token, second: Token) -> bool {
        let (left, right) = (self.source.text(first), self.source.text(second));
        let were_adjacent = first.file == second.file
            && first.offset as usize + left.len() == second.offset as usize;
        !were_adjacent
            && lexer::lex(&[left, right].concat())
                .next()
                .is_none_or(|it| it.range().end != left.len())
    }

    fn describe(&self, file: FileId, offset: usize) -> String {
        let file = self.source.file(file);
        let line = file.text[..offset].matches('\n').count() + 1;
        let folder = self.source.file(FileId::MAIN).path.parent();
        let path = folder.and_then(|it| file.path.strip_prefix(it).ok()).unwrap_or(&file.path);
        format!("{}:{line}", path.display()).replace('\n', " ")
    }
}
