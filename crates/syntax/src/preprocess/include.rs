//! `#include`: finding, entering and leaving files.

use std::path::{Path, PathBuf};

use super::{Frame, Include, Preprocessor};
use crate::lexer::{self, Mode};
use crate::{
    Code, Diagnostic, FileId, LoadError, SourceFile, Span, Token, TokenKind, limits,
    normalize_path, trivia,
};

pub(super) struct HeaderName {
    text: String,
    is_quoted: bool,
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Span, is_next: bool) {
        let (span, header) = self.header_name(directive);
        self.frame.offset = trivia::line_end(&self.frame.text, self.frame.offset);
        let position = self.position();
        let Some(header) = header else {
            self.out.incomplete_from.get_or_insert(position);
            return self.error(
                span,
                "Expected a header's name, as \"name\" or <name>, or a macro that gives one.",
            );
        };
        if self.includers.len() >= limits::INCLUDE_DEPTH {
            let what = format!(
                "Includes are nested over {} deep (is an include guard missing?)",
                limits::INCLUDE_DEPTH
            );
            return self.halt(span, what);
        }
        if self.out.includes.len() >= limits::INCLUDES {
            return self.halt(span, format!("Over {} files are included", limits::INCLUDES));
        }
        let found = self.find_header(&header, is_next);
        let target = found.as_ref().ok().copied();
        self.out.includes.push(Include { span, written: header.text.clone(), target, position });
        match found {
            Ok(file) if self.was_read_once(file) => {}
            Ok(file) => {
                let bytes = self.out.file(file).text.len();
                self.out.bytes_read += bytes;
                if bytes > limits::FILE_BYTES {
                    self.halt(
                        span,
                        format!("`{}` has over {} MB", header.text, limits::FILE_BYTES >> 20),
                    );
                } else if self.out.bytes_read > limits::TOTAL_BYTES {
                    self.halt(
                        span,
                        format!(
                            "The included files add up to over {} MB",
                            limits::TOTAL_BYTES >> 20
                        ),
                    );
                } else {
                    self.enter(file);
                }
            }
            Err(error) => {
                let name = header.text;
                let message = match error {
                    LoadError::NotFound => {
                        format!("`{name}` was not found. Add its folder to the options with `-I`.")
                    }
                    LoadError::Unreadable(why) => format!("`{name}` cannot be read: {why}."),
                };
                self.report(
                    Diagnostic::at_token(Code::MissingInclude, span, position, message)
                        .with_subject(name),
                );
                self.out.incomplete_from.get_or_insert(position);
            }
        }
    }

    fn header_name(&mut self, directive: Span) -> (Span, Option<HeaderName>) {
        let start = lexer::next_token(&self.frame.text, self.frame.offset, 0, Mode::Directive).start
            as usize;
        let rest = &self.frame.text[start..];
        // A name that is written out is not made of tokens: `\` and `//` mean nothing in it.
        let close = [('"', '"'), ('<', '>')].into_iter().find(|&(open, _)| rest.starts_with(open));
        if let Some((_, close)) = close
            && let Some(length) = rest[1..]
                .find([close, '\n', '\r'])
                .filter(|&end| rest[1 + end..].starts_with(close))
        {
            let header =
                HeaderName { text: rest[1..1 + length].to_owned(), is_quoted: close == '"' };
            self.frame.offset = start + length + 2;
            return (
                Span::new(self.frame.file, start..self.frame.offset),
                Some(header).filter(|_| length > 0),
            );
        }
        let written = self.rest_of_line();
        let spans = written.iter().map(|&token| self.out.token_spelling(token));
        let span = spans.reduce(Span::cover).unwrap_or(directive);
        let expanded = self.expanded(&written);
        (span, self.header_name_of(&expanded))
    }

    pub(super) fn header_name_of(&self, tokens: &[Token]) -> Option<HeaderName> {
        let first = *tokens.first()?;
        let text = match first.kind {
            TokenKind::String => {
                self.out.text(first).strip_prefix('"')?.strip_suffix('"')?.to_owned()
            }
            TokenKind::Less => {
                let close = tokens.iter().position(|token| token.kind == TokenKind::Greater)?;
                let space = |token: Token| if token.follows_space() { " " } else { "" };
                tokens[1..close]
                    .iter()
                    .flat_map(|&token| [space(token), self.out.text(token)])
                    .collect()
            }
            _ => return None,
        };
        Some(HeaderName { text, is_quoted: first.kind == TokenKind::String })
    }

    /// Looks beside the including file for a quoted name, then in the include folders, and last beside the main file,
    /// which stands for the driver's working folder.
    pub(super) fn find_header(
        &mut self,
        header: &HeaderName,
        is_next: bool,
    ) -> Result<FileId, LoadError> {
        let current = self.out.file(self.frame.file).path.clone();
        let main = self.out.file(FileId::MAIN).path.clone();
        let beside =
            current.parent().filter(|_| header.is_quoted && !is_next && self.frame.file.is_real());
        let folders =
            beside.into_iter().chain(self.config.include_folders.iter().map(PathBuf::as_path));
        let folders = folders.chain([main.parent().unwrap_or(Path::new(""))]);
        let mut paths: Vec<PathBuf> =
            folders.map(|folder| normalize_path(&folder.join(&header.text))).collect();
        if is_next && let Some(own) = paths.iter().position(|path| **path == *current) {
            paths.drain(..=own);
            paths.retain(|path| **path != *current);
        }
        let mut failure = LoadError::NotFound;
        for path in paths {
            let is_path = |known: &Path| known.as_os_str() == path.as_os_str();
            if let Some(index) = self.out.files.iter().position(|file| is_path(&file.path)) {
                self.out.uses_main_path |= index == FileId::MAIN.index();
                return Ok(FileId(index as u16));
            }
            match self.config.loader.load(&path) {
                Ok(_) if self.out.files.len() > limits::INCLUDES => break,
                Ok(source) => {
                    let (text, revision) = (source.text, source.revision);
                    self.out.files.push(SourceFile {
                        path: path.into(),
                        text,
                        revision,
                        times_entered: 0,
                        is_once: false,
                    });
                    return Ok(FileId(self.out.files.len() as u16 - 1));
                }
                Err(error) => {
                    if failure == LoadError::NotFound {
                        failure = error;
                    }
                    if !self.out.failed_lookups.iter().rev().take(256).any(|failed| is_path(failed))
                    {
                        self.out.failed_lookups.push(path.into());
                    }
                }
            }
        }
        Err(failure)
    }

    /// Links give one file several paths, so `#pragma once` goes by name and text.
    fn was_read_once(&self, file: FileId) -> bool {
        let file = self.out.file(file);
        let is_same = |other: &SourceFile| {
            other.path.file_name() == file.path.file_name() && other.text == file.text
        };
        file.is_once || self.out.files.iter().any(|other| other.is_once && is_same(other))
    }

    pub(super) fn enter(&mut self, file: FileId) {
        self.out.files[file.index()].times_entered += 1;
        let frame = Frame::new(
            file,
            &self.out,
            self.out.file(file).times_entered,
            self.out.conditionals.len(),
            self.config,
        );
        self.includers.push(std::mem::replace(&mut self.frame, frame));
    }

    /// Returns false at the end of the main file.
    pub(super) fn leave(&mut self) -> bool {
        self.close_conditionals();
        self.includers.pop().map(|includer| self.frame = includer).is_some()
    }
}
