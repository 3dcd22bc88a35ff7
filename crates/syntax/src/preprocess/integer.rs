//! An integer expression over macros, evaluated as `#if` would, but with no unknown names. Each error is a sentence.

use std::path::Path;

use super::{Config, Input, Preprocessed, append, condition, preprocess};
use crate::{MemoryLoader, Names, TokenId, TokenKind};

/// With the macros at the end of a translation unit.
pub fn integer_after(whole: &Preprocessed, expression: &str) -> Result<i128, String> {
    let end = TokenId::new(whole.token_count());
    value(&append(whole, end, expression, &config(&MemoryLoader::default())), end)
}

/// With no other macros than these names and values.
pub fn integer_with(macros: &[(&str, &str)], expression: &str) -> Result<i128, String> {
    let options =
        String::from_iter(macros.iter().map(|(name, value)| format!("#define {name} {value}\n")));
    let input = Input {
        path: Path::new("<expression>"),
        text: expression.into(),
        built_in: "".into(),
        options: options.into(),
        names: Names::default(),
    };
    value(&preprocess(input, &config(&MemoryLoader::default()), None), TokenId::new(0))
}

fn config(loader: &MemoryLoader) -> Config<'_> {
    Config { loader, include_folders: &[], has_version_2_keywords: false, forced_branch: None }
}

fn value(source: &Preprocessed, start: TokenId) -> Result<i128, String> {
    let tokens = Vec::from_iter(
        source.tokens_from(start).map(|it| it.1).filter(|it| it.kind != TokenKind::End),
    );
    if let Some(name) = tokens.iter().find(|it| it.kind == TokenKind::Identifier) {
        return Err(format!("`{}` is not defined.", source.text(*name)));
    }
    let first = *tokens.first().ok_or("The expression is empty.")?;
    condition::evaluate(source, &tokens, first)
        .map_err(|it| it.1.replace("condition", "expression"))
}
