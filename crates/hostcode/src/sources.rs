//! What a program is made of: the project's kernel files, and the strings of its host.

use std::path::PathBuf;

use project::inferred::ProgramSource;

use crate::{
    ast::Span,
    index::Index,
    paths::HOLE,
    symbols::FileIndex,
    text::{Part, Text},
    value::Program,
};

/// One part of a program's source.
#[derive(Clone, PartialEq)]
pub(crate) enum Piece {
    /// A file or a kernel string, with where the host names it.
    Source(ProgramSource, Span),
    /// Any other text, or an unknown part.
    Code(Part),
}

/// The ways in which a program may be made.
#[derive(Default)]
pub(crate) struct Sources {
    pub(crate) variants: Vec<Vec<Piece>>,
    /// Whether the source was followed all the way to the program. If not, a path was only in use at the time.
    pub(crate) is_followed: bool,
}

impl Piece {
    pub(crate) fn source(&self) -> Option<&ProgramSource> {
        if let Piece::Source(source, _) = self { Some(source) } else { None }
    }
}

impl Index {
    /// `from` is the file whose function made the program.
    pub(crate) fn sources(&self, program: &Program, from: FileIndex) -> Sources {
        let followed = self.variants(&program.source, from);
        if !followed.is_empty() {
            return Sources { variants: followed, is_followed: true };
        }
        let with_extension = |path: &Text| {
            let mut suffixes =
                [""].into_iter().filter(|_| path.is_source_path()).chain([".cl", ".opencl"]);
            suffixes.find_map(|suffix| {
                let whole = Text::concat([path, &Text::literal(suffix, program.site)]);
                Some(self.variants(&Text::new([Part::File(whole)]), from))
                    .filter(|it| !it.is_empty())
            })
        };
        let mut variants: Vec<Vec<Piece>> =
            program.paths.iter().filter_map(with_extension).flatten().collect();
        variants.retain(|it| {
            it.iter().filter_map(Piece::source).any(|it| project::is_opencl_path(&it.path))
        });
        Sources { variants, is_followed: false }
    }

    /// Those of a text's variants that have a file or a kernel string.
    pub(crate) fn variants(&self, text: &Text, from: FileIndex) -> Vec<Vec<Piece>> {
        let mut variants = Vec::new();
        for variant in text.variants() {
            let each: Vec<Vec<Piece>> =
                variant.parts().iter().map(|it| self.pieces(it, from)).collect();
            let widest = each.iter().map(Vec::len).max().unwrap_or(0);
            for choice in 0..widest {
                let mut pieces: Vec<Piece> =
                    each.iter().map(|it| it[choice.min(it.len() - 1)].clone()).collect();
                // A kernel string may have many literals, with placeholders between them.
                let mut index = 0;
                while let Some(piece) = pieces.get(index) {
                    let last = pieces
                        .iter()
                        .rposition(|it| it.source().is_some() && it.source() == piece.source());
                    pieces.drain(index + 1..=last.unwrap_or(index));
                    index += 1;
                }
                if pieces.iter().any(|it| it.source().is_some()) && !variants.contains(&pieces) {
                    variants.push(pieces);
                }
            }
        }
        variants
    }

    /// What one part may be. Never empty.
    fn pieces(&self, part: &Part, from: FileIndex) -> Vec<Piece> {
        let mut pieces = Vec::new();
        match part {
            Part::File(path) => {
                for variant in path.variants() {
                    let Some(span) = variant.first_span() else { continue };
                    let files = self.files(&variant, self.file_of(span).unwrap_or(from));
                    pieces.extend(
                        files.into_iter().map(|it| {
                            Piece::Source(ProgramSource { path: it, string: None }, span)
                        }),
                    );
                }
            }
            Part::Literal(_, span) => {
                pieces.extend(self.locate(*span).and_then(|(file, range)| {
                    let parsed = &self.symbols.files[file];
                    let string = parsed.strings.kernels.iter().position(|it| {
                        it.range.start <= range.end && range.start <= it.range.end
                    })?;
                    Some(Piece::Source(
                        ProgramSource { path: parsed.file.path().to_owned(), string: Some(string) },
                        *span,
                    ))
                }))
            }
            _ => {}
        }
        pieces.extend(pieces.is_empty().then(|| Piece::Code(part.clone())));
        pieces
    }

    /// The files that a path without choices may name.
    pub(crate) fn files(&self, path: &Text, from: FileIndex) -> Vec<PathBuf> {
        let part = |part: &Part| {
            if let Part::Literal(text, _) = part { text.to_string() } else { HOLE.to_string() }
        };
        let written: String = path.parts().iter().map(part).collect();
        self.listing
            .sources
            .find(&written, self.symbols.files[from].file.directory())
            .into_iter()
            .cloned()
            .collect()
    }
}
