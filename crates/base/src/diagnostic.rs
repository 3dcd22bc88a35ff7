//! Errors, warnings and hints with their fixes, whoever reports them.

use std::{path::PathBuf, sync::Arc};

use crate::{Code, FileId, Rule, Severity, Span, TokenId};

/// `S` is the kind of location. The front end and the lints use a [`Span`] of their translation unit. Everything
/// above them uses a range of one of the user's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic<S = Span> {
    pub severity: Severity,
    pub code: Code,
    pub source: DiagnosticSource,
    /// Plain text of one or more lines, with code between backticks.
    pub message: String,
    /// For a diagnostic inside a macro, this is where the macro is used.
    pub span: S,
    /// For a diagnostic in a header, the line of the kernel that leads to it.
    pub included_at: Option<S>,
    /// The unknown name, the missing header as written, or the extension or `-cl-std` value that is needed.
    pub subject: Option<String>,
    pub notes: Vec<Note<S>>,
    pub fixes: Vec<Fix<S>>,
    /// The token at which the front end reported it, which may be one past the last. It orders diagnostics across
    /// files. Other sources leave it at the first token.
    pub position: TokenId,
    /// For a finding of the simulator, where a debugger can watch it happen.
    pub culprit: Option<Box<Culprit>>,
}

/// The work-item of a run that made a mistake first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    /// That of the run's `opencl.json`.
    pub folder: PathBuf,
    pub run: String,
    /// Which of the run's launches, from 1.
    pub launch: usize,
    /// Its global ids.
    pub work_item: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiagnosticSource {
    /// The build options or the project's files.
    Project,
    /// The front end, or one of its lints.
    FrontEnd,
    /// The driver or the compiler with this name.
    Compiler(Arc<str>),
}

/// Another location that explains a diagnostic, always in a real file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note<S = Span> {
    pub span: S,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix<S = Span> {
    pub title: String,
    pub edits: Vec<Edit<S>>,
}

/// Replaces `span` with `text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit<S = Span> {
    pub span: S,
    pub text: String,
}

impl<S> Diagnostic<S> {
    pub fn new(severity: Severity, span: S, message: impl Into<String>) -> Self {
        Diagnostic {
            severity,
            code: Code::Other,
            source: DiagnosticSource::Project,
            message: message.into(),
            span,
            included_at: None,
            subject: None,
            notes: Vec::new(),
            fixes: Vec::new(),
            position: TokenId::new(0),
            culprit: None,
        }
    }

    pub fn error(span: S, message: impl Into<String>) -> Self {
        Diagnostic::new(Severity::Error, span, message)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// `None` unless it is a lint.
    pub fn rule(&self) -> Option<Rule> {
        if let Code::Lint(rule) = self.code { Some(rule) } else { None }
    }

    pub fn with_code(self, code: Code) -> Self {
        Diagnostic { code, ..self }
    }

    pub fn with_subject(mut self, subject: impl Into<String>) -> Self {
        self.subject = Some(subject.into());
        self
    }

    pub fn with_fix(
        mut self,
        title: impl Into<String>,
        span: Option<S>,
        text: impl Into<String>,
    ) -> Self {
        self.add_fix(title, span, text);
        self
    }

    /// Adds a fix that replaces `span`. Pass `None` where the code cannot be edited, and nothing is added.
    pub fn add_fix(
        &mut self,
        title: impl Into<String>,
        span: Option<S>,
        text: impl Into<String>,
    ) -> &mut Self {
        let edit = span.map(|span| Edit { span, text: text.into() });
        self.fixes.extend(edit.map(|edit| Fix { title: title.into(), edits: vec![edit] }));
        self
    }

    /// Its own location, and those of its notes and edits.
    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut S> {
        let notes = self.notes.iter_mut().map(|note| &mut note.span);
        let edits = self.fixes.iter_mut().flat_map(|fix| &mut fix.edits).map(|edit| &mut edit.span);
        [&mut self.span].into_iter().chain(&mut self.included_at).chain(notes).chain(edits)
    }
}

impl Diagnostic {
    /// An error of the front end.
    pub fn at_token(code: Code, span: Span, position: TokenId, message: impl Into<String>) -> Self {
        Diagnostic {
            code,
            position,
            source: DiagnosticSource::FrontEnd,
            ..Diagnostic::error(span, message)
        }
    }

    /// For a diagnostic that is reported once in each file, what its repeats have in common.
    pub fn once_key(&self) -> Option<(FileId, &str)> {
        Some((self.span.file, self.subject.as_deref().filter(|_| self.code != Code::NeedsVersion)?))
    }

    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.add_note(span, message);
        self
    }

    /// Adds the note unless it would point into the predefined macros or the build options.
    pub fn add_note(&mut self, span: Span, message: impl Into<String>) -> &mut Self {
        if span.file.is_real() {
            self.notes.push(Note { span, message: message.into() });
        }
        self
    }
}

impl DiagnosticSource {
    /// What an editor shows as a diagnostic's source.
    pub fn name(&self) -> &str {
        match self {
            DiagnosticSource::Compiler(name) => name,
            DiagnosticSource::Project | DiagnosticSource::FrontEnd => "opencl",
        }
    }

    /// The name, cut so that it leaves room for the message in an editor's list of problems.
    pub fn short_name(&self) -> String {
        const LONGEST: usize = 24;
        let name = self.name();
        if name.len() <= LONGEST {
            return name.to_owned();
        }
        let start = &name[..name.floor_char_boundary(LONGEST)];
        format!("{}…", start.rsplit_once([' ', '-']).map_or(start, |it| it.0))
    }
}
