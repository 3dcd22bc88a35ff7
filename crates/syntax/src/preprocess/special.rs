//! The macros that the preprocessor computes, and `#line`, which only they can see.

use super::line_counter::LineCounter;
use super::output::Special;
use super::{Macro, Preprocessor, clang};
use crate::{FileId, List, Span, Token, TokenKind, lexer, literal};

const SPECIAL_MACROS: &[(&str, Special)] = &[
    ("__LINE__", Special::Line),
    ("__FILE__", Special::File),
    ("__FILE_NAME__", Special::FileName),
    ("__COUNTER__", Special::Counter),
    ("__INCLUDE_LEVEL__", Special::IncludeLevel),
    ("__DATE__", Special::Text("\"Jan  1 1970\"")),
    ("__TIME__", Special::Text("\"00:00:00\"")),
    ("_Pragma", Special::Pragma),
    ("__has_include", Special::HasInclude),
    ("__has_include_next", Special::HasInclude),
    ("__has_attribute", Special::Has(true)),
    ("__is_identifier", Special::Has(true)),
    ("__has_builtin", Special::ClangHas(clang::has_builtin)),
    ("__has_c_attribute", Special::Has(false)),
    ("__has_cpp_attribute", Special::Has(false)),
    ("__has_declspec_attribute", Special::Has(false)),
    ("__has_extension", Special::ClangHas(clang::has_extension)),
    ("__has_feature", Special::ClangHas(clang::has_feature)),
    ("__has_warning", Special::Has(false)),
];

impl Preprocessor<'_> {
    pub(super) fn define_special_macros(&mut self) {
        for &(name, special) in SPECIAL_MACROS {
            let (name, span) = (self.out.names.intern(name), Span::new(FileId::BUILT_IN, 0..0));
            let (body, position, special) = (List::EMPTY, self.position(), Some(special));
            self.add_macro(Macro {
                name,
                name_span: span,
                span,
                parameters: None,
                is_variadic: false,
                body,
                position,
                special,
            });
        }
    }

    pub(super) fn expand_special(&mut self, special: Special, name: Token) -> Option<Token> {
        let number = |value: i64| (TokenKind::Number, value.to_string());
        let string = |text: &str| {
            (TokenKind::String, format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
        };
        let path = self.out.file(self.frame.file).path.clone();
        if matches!(
            special,
            Special::Line
                | Special::File
                | Special::FileName
                | Special::Counter
                | Special::HasInclude
        ) {
            self.out.last_context_use = Some(self.position());
            self.out.uses_main_path |= self.frame.file == FileId::MAIN;
        }
        let (kind, text) = match special {
            Special::Line => {
                let is_written = name.expansion.is_none() && name.file == self.frame.file;
                let offset = if is_written { name.offset as usize } else { self.frame.offset };
                number(self.frame.lines.line_at(&self.frame.text, offset).max(0))
            }
            Special::File => match self.frame.lines.file {
                Some(literal) => (TokenKind::String, self.out.names.text(literal).to_owned()),
                None => string(&path.to_string_lossy()),
            },
            Special::FileName => string(&path.file_name().unwrap_or_default().to_string_lossy()),
            Special::Counter => {
                self.out.counter += 1;
                number(i64::from(self.out.counter - 1))
            }
            Special::IncludeLevel => number(self.includers.len() as i64),
            Special::Text(text) => (TokenKind::String, text.to_owned()),
            Special::Has(answer) => self.operand(name).map(|_| number(answer.into()))?,
            Special::ClangHas(has) => {
                let operand = self.operand(name)?;
                number(matches!(operand[..], [word] if has(self.out.text(word))).into())
            }
            Special::HasInclude => {
                let mut operand = self.operand(name)?;
                if operand.first().is_some_and(|first| first.kind == TokenKind::Identifier) {
                    operand = self.expanded(&operand);
                }
                let header = self.header_name_of(&operand);
                number(header.is_some_and(|header| self.find_header(&header, false).is_ok()).into())
            }
            // Inside an argument `_Pragma` is deferred to the rescan, as the argument may be dropped or repeated.
            Special::Pragma if self.argument_depth > 0 => return Some(name),
            Special::Pragma => {
                self.pragma_operator(name);
                return None;
            }
        };
        Some(self.synthesize(name, kind, &text))
    }

    /// The tokens between the parentheses after `name`.
    fn operand(&mut self, name: Token) -> Option<Vec<Token>> {
        if self.next_is_open_paren() {
            self.next_raw();
            let (mut tokens, mut depth) = (Vec::new(), 0);
            loop {
                let token = self.next_raw();
                match token.kind {
                    TokenKind::End => break,
                    TokenKind::CloseParen if depth == 0 => return Some(tokens),
                    TokenKind::CloseParen => depth -= 1,
                    TokenKind::OpenParen => depth += 1,
                    _ => {}
                }
                tokens.push(token);
            }
        }
        self.error(
            self.out.token_span(name),
            format!("`{}` needs an operand in parentheses.", self.out.text(name)),
        );
        None
    }

    fn pragma_operator(&mut self, name: Token) {
        let Some(operand) = self.operand(name) else { return };
        let span = self.out.token_span(name);
        match self.expanded(&operand)[..] {
            [literal] if literal.kind == TokenKind::String => {
                let text =
                    String::from_utf8_lossy(&literal::unquote(self.out.text(literal))).into_owned();
                let words = lexer::lex(&text).filter(|word| word.kind != TokenKind::Comment);
                let tokens: Vec<Token> = words
                    .map(|word| {
                        self.synthesize(
                            Token { flags: word.flags, ..name },
                            word.kind,
                            &word.text(&text),
                        )
                    })
                    .collect();
                self.pragma(span, &tokens);
            }
            _ => self.error(span, "`_Pragma` takes one string literal."),
        }
    }

    /// `# line number "file"`, or the same without `line`, when `number` has been read.
    pub(super) fn line_directive(&mut self, number: Option<Token>) {
        let written: Vec<Token> = number.into_iter().chain(self.rest_of_line()).collect();
        let tokens = self.expanded(&written);
        if let Some(line) =
            tokens.first().and_then(|&number| self.out.text(number).parse::<u32>().ok())
        {
            let file =
                tokens.get(1).filter(|file| file.kind == TokenKind::String).map(|file| file.name);
            let file = file.or(self.frame.lines.file);
            self.frame.lines =
                LineCounter { offset: self.frame.offset, line: i64::from(line) - 2, file };
        }
    }
}
