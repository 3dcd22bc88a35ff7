//! C and C++: plain and raw literals, and the argument of a macro that makes a string of it.

use syntax::{TokenKind, lexer};

use super::{Escapes, Kind, Lexer};

pub(super) fn lex(lexer: &mut Lexer<'_>) {
    let mut stringifiers = Vec::new();
    // The end of the `#define` that the lexer is in.
    let mut definition_end = None;
    while let Some(byte) = lexer.peek() {
        if definition_end.take_if(|end| *end <= lexer.offset).is_some() {
            lexer.push(Kind::Punctuation(b';'), lexer.offset);
        }
        let word = lexer.word();
        let after = &lexer.rest()[word.len()..];
        match byte {
            b'/' if lexer.c_comment() => {}
            b'#' if definition_end.is_none() => {
                let end = line_end(lexer);
                match lexer.source[lexer.offset + 1..end].trim_start().strip_prefix("define") {
                    Some(definition) => {
                        stringifiers.extend(stringifier(definition));
                        definition_end = Some(end);
                        // Its name and parameters are no call.
                        let head = head_length(definition);
                        lexer.push(Kind::Punctuation(b';'), end - definition.len() + head);
                    }
                    None => lexer.push(Kind::Directive, end),
                }
            }
            b'\'' => lexer.character(),
            // With the digit separator, which is no quote.
            b'0'..=b'9' => {
                let length = word.len() + usize::from(after.starts_with('\''));
                lexer.push(Kind::Word, lexer.offset + length);
            }
            _ if after.starts_with('"') && matches!(word, "" | "u8" | "L") => {
                lexer.quoted(word.len(), "\"", Escapes::C);
            }
            _ if after.starts_with('"') && matches!(word, "R" | "u8R" | "LR") && raw(lexer) => {}
            _ if !word.is_empty()
                && after.trim_start_matches([' ', '\t']).starts_with('(')
                && (is_named_like_stringifier(word) || stringifiers.contains(&word)) =>
            {
                stringified(lexer);
            }
            _ => lexer.plain(),
        }
    }
}

fn line_end(lexer: &Lexer<'_>) -> usize {
    let mut end = lexer.find(lexer.offset, "\n");
    while end < lexer.source.len() && lexer.source[..end].trim_end_matches('\r').ends_with('\\') {
        end = lexer.find(end + 1, "\n");
    }
    // A comment that opens on the line takes the directive with it.
    let line = &lexer.source[lexer.offset..end];
    match line.rfind("/*").filter(|at| !line[*at..].contains("*/") && !line[*at..].contains('"')) {
        Some(at) if !line[..at].contains("//") => lexer.find(lexer.find(end, "*/"), "\n"),
        _ => end,
    }
}

/// Takes `R"delimiter( ... )delimiter"`.
fn raw(lexer: &mut Lexer<'_>) -> bool {
    let quote = lexer.offset + lexer.word().len();
    let after = &lexer.source[quote + 1..];
    let length = after.bytes().take(17).position(|it| it == b'(');
    let Some(delimiter) = length.map(|it| &after[..it]).filter(|it| !it.contains([' ', '\n']))
    else {
        return false;
    };
    let (start, closer) = (quote + delimiter.len() + 2, format!("){delimiter}\""));
    let literal = lexer.literal(start..lexer.find(start, &closer), &closer, Escapes::None);
    literal.is_marked |= delimiter.eq_ignore_ascii_case("opencl");
    true
}

/// Takes `NAME( ... )`. Where the user has left a parenthesis open, one that follows the end of a
/// function is taken for its end.
fn stringified(lexer: &mut Lexer<'_>) {
    let start = lexer.find(lexer.offset, "(") + 1;
    let (mut depth, mut braces) = (0usize, 0usize);
    let mut previous = TokenKind::End;
    let closer = lexer::lex(&lexer.source[start..]).find(|token| {
        match token.kind {
            TokenKind::Comment => return false,
            TokenKind::CloseParen if depth == 0 => return true,
            TokenKind::CloseParen if braces == 0 && previous == TokenKind::CloseBrace => {
                return true;
            }
            TokenKind::CloseParen => depth -= 1,
            TokenKind::OpenParen => depth += 1,
            TokenKind::OpenBrace => braces += 1,
            TokenKind::CloseBrace => braces = braces.saturating_sub(1),
            _ => {}
        }
        previous = token.kind;
        false
    });
    let end = closer.map_or(lexer.source.len(), |it| start + it.start as usize);
    lexer.literal(start..end, ")", Escapes::Stringified);
}

fn is_named_like_stringifier(name: &str) -> bool {
    ["STRINGIFY", "STRINGIZE", "STRINGIFICATION"].iter().any(|it| name.contains(it))
}

/// How much of what follows `#define` is the macro's name and parameters.
fn head_length(definition: &str) -> usize {
    let is_name = |it: char| it.is_alphanumeric() || it == '_';
    let rest = definition.trim_start().trim_start_matches(is_name);
    let parameters = rest.find(')').filter(|_| rest.starts_with('(')).map_or(0, |it| it + 1);
    definition.len() - rest.len() + parameters
}

/// The name in `NAME(x) #x`.
fn stringifier(definition: &str) -> Option<&str> {
    let (head, body) = definition.split_at(head_length(definition));
    let body = lexer::lex(body).filter(|it| it.kind != TokenKind::Comment).map(|it| it.kind);
    let is_it = body.eq([TokenKind::Hash, TokenKind::Identifier]);
    Some(head.split_once('(')?.0.trim()).filter(|_| is_it)
}
