//! clang-format takes any `private` that starts a statement for C++'s `private:`, and breaks the line
//! after it. So it gets the word under another name of the same length, which leaves the layout right.
//! `public` and `protected`, ordinary names in OpenCL C, have the same trouble.
//!
//! It also leaves a string as it is, so the `R"(` and `)"` around a wrapped kernel go in as comments.

const WORDS: [&str; 3] = ["private", "public", "protected"];

const QUOTE_COMMENT: [&str; 2] = ["/*@quote ", "@*/"];

pub(crate) struct Disguise {
    is_wrapped: bool,
    /// Each word, and a stand-in that the text does not contain.
    pairs: Vec<(&'static str, String)>,
}

impl Disguise {
    pub(crate) fn for_text(text: &str) -> Disguise {
        let pair = |word: &'static str| {
            let mut stand_ins = (0..1000).map(|it| format!("{}{it:03}", &word[..word.len() - 3]));
            Some((word, stand_ins.find(|it| !text.contains(it))?))
        };
        Disguise {
            is_wrapped: host::is_wrapped(text),
            pairs: WORDS.into_iter().filter_map(pair).collect(),
        }
    }

    pub(crate) fn apply(&self, text: &str) -> String {
        let text = &hide_quotes(text);
        let mut disguised = text.to_owned();
        for (word, stand_in) in &self.pairs {
            for (start, _) in text.match_indices(word) {
                let end = start + word.len();
                let (before, after) = (&text[..start], &text[end..]);
                let is_whole = !before.ends_with(is_in_word) && !after.starts_with(is_in_word);
                if is_whole && !is_cpp_access(word, after.trim_start()) {
                    disguised.replace_range(start..end, stand_in);
                }
            }
        }
        disguised
    }

    pub(crate) fn revert(&self, text: &str) -> String {
        let text = if self.is_wrapped { show_quotes(text) } else { text.to_owned() };
        self.pairs.iter().fold(text, |text, (word, stand_in)| text.replace(stand_in, word))
    }
}

fn hide_quotes(text: &str) -> String {
    let Some(code) = host::unwrap(text) else { return text.to_owned() };
    let (mut hidden, mut was_quote) = (String::new(), false);
    for (offset, character) in text.char_indices() {
        let is_quote = code.as_bytes()[offset] != text.as_bytes()[offset];
        if is_quote != std::mem::replace(&mut was_quote, is_quote) {
            hidden += QUOTE_COMMENT[usize::from(!is_quote)];
        }
        hidden.push(character);
    }
    hidden + if was_quote { QUOTE_COMMENT[1] } else { "" }
}

fn show_quotes(text: &str) -> String {
    let mut parts = text.split(QUOTE_COMMENT[0]);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |shown, part| shown + &part.replacen(QUOTE_COMMENT[1], "", 1))
}

/// Whether it is a label in a class, or says how a class inherits.
fn is_cpp_access(word: &str, after: &str) -> bool {
    (after.starts_with(':') && !after.starts_with("::"))
        || (word != "private" && after.starts_with(is_in_word))
}

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
