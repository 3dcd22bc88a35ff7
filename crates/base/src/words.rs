//! Splits a piece of a command line into words, with no shell.
//!
//! `-I "my inc" -DN=1 + 2` gives `-I`, `my inc` and `-DN=1 + 2`. Double quotes group and are removed, `\"` is a quote
//! that stays, and any other backslash is plain text, as Windows paths need. Single quotes group only around a whole
//! word or path, so that `-DC='a'` keeps its character literal.

/// Appends the words of `text`. Gives `None` at a quote that is not closed, with the words before it appended.
///
/// `runs_on(previous, word)` says whether `word` ends in a value that may hold unquoted spaces. Such a value runs on
/// to the next word that begins an option, or to the end of the line.
pub fn split_into(
    words: &mut Vec<String>,
    text: &str,
    runs_on: fn(Option<&str>, &str) -> bool,
) -> Option<()> {
    let (mut rest, mut is_in_value) = (text, false);
    while !rest.trim_start().is_empty() {
        let (gap, from) = rest.split_at(rest.len() - rest.trim_start().len());
        let word;
        (word, rest) = first_word(from)?;
        match words.last_mut() {
            Some(last) if is_in_value && !begins_option(&word) && !gap.contains('\n') => {
                last.push_str(gap);
                last.push_str(&word);
            }
            last => {
                is_in_value = runs_on(last.map(|it| it.as_str()), &word);
                words.push(word);
            }
        }
    }
    Some(())
}

fn begins_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '-'))
}

/// `None` if a quote is not closed.
fn first_word(text: &str) -> Option<(String, &str)> {
    let mut word = String::new();
    let mut quote = None;
    let mut characters = text.char_indices().peekable();
    while let Some((index, character)) = characters.next() {
        let rest = &text[index..];
        match (character, quote) {
            // In `"C:\inc\"` the backslash belongs to the path, and the quote closes it.
            ('\\', Some('"')) if rest.matches('"').count() == 1 => word.push('\\'),
            ('\\', _) if characters.next_if(|(_, next)| *next == '"').is_some() => word.push('"'),
            // The name in `${workspaceFolder:my project}` may hold spaces.
            ('$', None) if rest.starts_with("${") && rest.contains('}') => {
                word.push('$');
                while let Some((_, inside)) = characters.next_if(|(_, next)| *next != '}') {
                    word.push(inside);
                }
            }
            (_, Some(open)) if character == open => quote = None,
            ('"', None) => quote = Some('"'),
            ('\'', None) if word.is_empty() || word == "-I" => quote = Some('\''),
            (_, None) if character.is_whitespace() => return Some((word, rest)),
            _ => word.push(character),
        }
    }
    quote.is_none().then_some((word, ""))
}
