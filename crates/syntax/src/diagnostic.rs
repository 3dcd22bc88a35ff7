//! Problems and their fixes, as plain data.

use crate::{Span, TokenId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    /// Plain text of one or more lines, with code between backticks.
    pub message: String,
    /// For a problem inside a macro, this is where the macro is used.
    pub span: Span,
    /// The unknown name, the missing header as written, or the extension or `-cl-std` value that is needed.
    pub subject: Option<String>,
    pub notes: Vec<Note>,
    pub fixes: Vec<Fix>,
    /// How far into the translation unit the problem lies. It orders problems; it may be one past the last token.
    pub position: TokenId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Another place that explains a problem, always in a real file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Syntax,
    Preprocessor,
    /// `#error` and `#warning`.
    UserMessage,
    MissingInclude,
    Limit,
    /// Stands in for the problems past [`DIAGNOSTICS`](crate::limits::DIAGNOSTICS).
    TooManyErrors,
    UnknownName,
    UnknownType,
    UnknownMember,
    Swizzle,
    ArgumentCount,
    NoOverload,
    TypeMismatch,
    AddressSpace,
    NotAssignable,
    NotConstant,
    Redefinition,
    Declaration,
    ControlFlow,
    KernelSignature,
    NeedsVersion,
    NeedsExtension,
}

impl Code {
    /// The name that users see. Scripts rely on it.
    pub fn as_str(self) -> &'static str {
        match self {
            Code::Syntax => "syntax",
            Code::Preprocessor => "preprocessor",
            Code::UserMessage => "user-message",
            Code::MissingInclude => "missing-include",
            Code::Limit => "limit",
            Code::TooManyErrors => "too-many-errors",
            Code::UnknownName => "unknown-name",
            Code::UnknownType => "unknown-type",
            Code::UnknownMember => "unknown-member",
            Code::Swizzle => "swizzle",
            Code::ArgumentCount => "argument-count",
            Code::NoOverload => "no-overload",
            Code::TypeMismatch => "type-mismatch",
            Code::AddressSpace => "address-space",
            Code::NotAssignable => "not-assignable",
            Code::NotConstant => "not-constant",
            Code::Redefinition => "redefinition",
            Code::Declaration => "declaration",
            Code::ControlFlow => "control-flow",
            Code::KernelSignature => "kernel-signature",
            Code::NeedsVersion => "needs-version",
            Code::NeedsExtension => "needs-extension",
        }
    }
}

impl Diagnostic {
    pub fn error(
        code: Code,
        span: Span,
        position: TokenId,
        message: impl Into<String>,
    ) -> Diagnostic {
        let (notes, fixes) = (Vec::new(), Vec::new());
        let message = message.into();
        Diagnostic {
            code,
            severity: Severity::Error,
            message,
            span,
            subject: None,
            notes,
            fixes,
            position,
        }
    }

    /// For a problem that is reported once in each file, what its repeats have in common.
    pub fn once_key(&self) -> Option<(crate::FileId, &str)> {
        Some((self.span.file, self.subject.as_deref().filter(|_| self.code != Code::NeedsVersion)?))
    }

    pub fn with_subject(mut self, subject: impl Into<String>) -> Diagnostic {
        self.subject = Some(subject.into());
        self
    }

    /// Adds the note unless it would point into made-up text.
    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        if span.file.is_real() {
            self.notes.push(Note { span, message: message.into() });
        }
        self
    }

    /// Adds a fix that replaces `span`, if there is such a place to edit.
    pub fn with_fix(
        mut self,
        title: impl Into<String>,
        span: Option<Span>,
        text: impl Into<String>,
    ) -> Diagnostic {
        if let Some(span) = span {
            self.fixes
                .push(Fix { title: title.into(), edits: vec![Edit { span, text: text.into() }] });
        }
        self
    }
}
