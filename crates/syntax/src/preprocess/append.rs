//! Preprocessing further text with the macros of some place in a finished run, as a debugger's expression needs.

use std::path::Path;

use super::{Config, Frame, Preprocessed, Preprocessor, body::count_up_to};
use crate::{FileId, SourceFile, TokenId};

/// Adds the tokens of `text` after those of `whole`, with the macros that are defined at the token `position`. The
/// result has only the diagnostics of `text`.
pub fn append(
    whole: &Preprocessed,
    position: TokenId,
    text: &str,
    config: &Config<'_>,
) -> Preprocessed {
    let mut source = whole.clone();
    let earlier = count_up_to(&whole.undo_log, position, |it| it.position);
    for (_, binding) in whole.undo_log.iter_from(earlier).rev() {
        source.definitions[binding.name.index()] = binding.previous;
    }
    source.diagnostics.clear();
    let file = FileId(source.files.len() as u16);
    source.files.push(SourceFile {
        path: Path::new("<expression>").into(),
        text: text.into(),
        revision: 0,
        times_entered: 1,
        is_once: false,
    });
    let mut preprocessor = Preprocessor::new(source, config);
    preprocessor.frame = Frame::new(file, &preprocessor.out, 1, 0, config);
    preprocessor.run(None);
    preprocessor.out
}
