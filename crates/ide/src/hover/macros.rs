//! A macro's definition, and what one call of it becomes.

use syntax::{FileId, MacroId, Span, Token, TokenId, TokenRange, trivia};

use crate::markdown::{self, code_block};
use crate::{Document, text};

const MAX_BYTES: usize = 2000;

pub(super) fn describe(document: &Document, id: MacroId, word: Span) -> String {
    let (source, definition) = (document.source(), &document.source()[id]);
    let (name, file) = (source.names().text(definition.name), definition.span.file);
    let body = source.render(&source[definition.body]);
    let expansion = expansion_at(document, word);
    if file == FileId::BUILT_IN {
        let is_compiler_defined = reference::constant(name)
            .is_some_and(|it| it.definition == reference::Definition::ByCompiler);
        let value = expansion.map_or(body, |it| source.render(it));
        return match reference::markdown(name) {
            Some(text) if is_compiler_defined && !value.is_empty() => {
                format!("{text}\n\nHere it is `{value}`.")
            }
            Some(text) => text,
            None => code_block(format!("#define {name} {value}").trim_end()),
        };
    }

    let written = text::shortened(document.text_of(definition.span).replace('\r', ""), MAX_BYTES);
    let mut paragraphs = vec![code_block(&written)];
    paragraphs.extend(match file {
        FileId::OPTIONS => Some("From the build options.".to_owned()),
        _ => trivia::doc_comment(&source.file(file).text, definition.span.range())
            .map(|it| markdown::prose(&it)),
    });
    let Some(tokens) = expansion else { return paragraphs.join("\n\n") };
    let result = source.render(&tokens[..tokens.len().min(MAX_BYTES)]);
    if result.is_empty() {
        paragraphs.push("Expands to nothing.".to_owned());
    } else if result != body {
        let code = text::shortened(result.replace("; ", ";\n"), MAX_BYTES);
        paragraphs.push(format!("Expands to\n\n{}", code_block(&code)));
    }
    paragraphs.extend(value(document, tokens).filter(|_| tokens.len() > 1));
    paragraphs.join("\n\n")
}

fn expansion_at(document: &Document, word: Span) -> Option<&[Token]> {
    let source = document.source();
    let (call, _) = source.expansions_in(word.file).find(|(_, it)| it.name.offset == word.start)?;
    source.expansion_result(call)
}

/// The value of the expression that is exactly these tokens.
fn value(document: &Document, tokens: &[Token]) -> Option<String> {
    let origin = |token: &Token| (token.file, token.offset, token.expansion);
    let (source, wanted) = (document.source(), origin(tokens.first()?));
    let (first, _) = source.tokens_from(TokenId::new(0)).find(|(_, it)| origin(it) == wanted)?;
    let range = TokenRange { first, last: TokenId::new(first.index() + tokens.len() - 1) };
    let model = document.analysis.model_of(first);
    let (index, _) = model.tree().exprs.iter_from(0).rfind(|(_, it)| it.range == range)?;
    let expr = syntax::tree::ExprId::new(index);
    let (ty, value) = (model.type_of(expr).unqualified(), model.value(expr)?);
    let is_single = model.shape(ty).is_some_and(|(scalar, _)| scalar.size() < 8);
    Some(format!(
        "Its value is `{}`, of type `{}`.",
        super::number(value, is_single),
        model.type_text(ty)
    ))
}
