//! Comments that silence rules: `opencl-ignore: rule, rule` and `opencl-ignore-file: rule`.

use std::ops::Range;

use syntax::trivia;

use crate::Rule;

const MARK: &str = "opencl-ignore";

/// The stretches of text in which each rule is silenced, in order.
#[derive(Clone)]
pub(crate) struct Silenced([Vec<Range<usize>>; Rule::ALL.len()]);

impl Silenced {
    pub(crate) fn of(text: &str) -> Silenced {
        let mut silenced = Silenced(Default::default());
        if !text.contains(MARK) {
            return silenced;
        }
        // From the end, so that the code after a run of comments is known when they are reached.
        let (mut next_comment, mut next_code) = (text.len(), text.len());
        for comment in trivia::comments(text).collect::<Vec<_>>().into_iter().rev() {
            let gap = text[comment.end..next_comment].trim_start();
            if !gap.is_empty() {
                next_code = next_comment - gap.len();
            }
            next_comment = comment.start;
            let words = text[comment.clone()].trim_start_matches(['/', '*', '!', ' ', '\t']);
            let Some(rest) = words.strip_prefix(MARK) else { continue };
            let own_line = line_around(text, comment.start);
            let (range, rest) = match rest.strip_prefix("-file") {
                Some(rest) => (0..text.len(), rest),
                None if text[own_line.start..comment.start].trim().is_empty() => {
                    (line_around(text, next_code), rest)
                }
                None => (own_line, rest),
            };
            rules(rest).into_iter().for_each(|rule| silenced.0[rule as usize].push(range.clone()));
        }
        for ranges in &mut silenced.0 {
            ranges.sort_by_key(|it| (it.end, std::cmp::Reverse(it.start)));
            if ranges.contains(&(0..text.len())) {
                *ranges = Vec::from_iter(Some(0..text.len()));
            }
        }
        silenced
    }

    /// The same for the text after an edit.
    pub(crate) fn after(&self, edit: &sema::BodyEdit) -> Silenced {
        let [old, new] =
            [&edit.whole, &edit.partial].map(|it| &*it.source().file(sema::FileId::MAIN).text);
        let body = edit.old_body.range();
        let is_on_body = |lines: &Range<usize>| {
            *lines != (0..old.len()) && lines.start < body.end && body.start < lines.end
        };
        if self.0.iter().flatten().any(is_on_body)
            || old[body.clone()].contains(MARK)
            || new[edit.new_body.range()].contains(MARK)
        {
            return Silenced::of(new);
        }
        let mut moved = self.clone();
        for lines in moved.0.iter_mut().flatten() {
            *lines = edit.moved(sema::Span::new(sema::FileId::MAIN, lines.clone())).range();
        }
        moved
    }

    pub(crate) fn contains(&self, rule: Rule, offset: usize) -> bool {
        let ranges = &self.0[rule as usize];
        ranges
            .get(ranges.partition_point(|it| it.end <= offset))
            .is_some_and(|it| it.contains(&offset))
    }
}

/// Whether a comment silences one of the rules at an offset of the text.
pub fn is_silenced(text: &str, offset: usize, rules: &[Rule]) -> bool {
    let silenced = Silenced::of(text);
    rules.iter().any(|it| silenced.contains(*it, offset))
}

/// The rules that are named after the mark, up to the first other word. With no words at all, every rule.
fn rules(text: &str) -> Vec<Rule> {
    let words = text
        .split(|it: char| it.is_whitespace() || ":,;.()*/".contains(it))
        .filter(|it| !it.is_empty());
    if words.clone().next().is_none() {
        Rule::ALL.to_vec()
    } else {
        words.map_while(Rule::from_name).collect()
    }
}

/// With its first line break character, so that it is never empty.
pub(crate) fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind(['\n', '\r']).map_or(0, |it| it + 1);
    start..text[offset..].find(['\n', '\r']).map_or(text.len(), |it| offset + it + 1)
}

/// Where to insert which text to silence a rule on the line of `offset`.
pub fn silencer(text: &str, offset: usize, rule: Rule) -> (usize, String) {
    let line = line_around(text, offset);
    let is_continued = text[..line.start].trim_end_matches(['\n', '\r']).ends_with('\\')
        || trivia::comments(text)
            .take_while(|it| it.start < line.start)
            .any(|it| it.end > line.start);
    if is_continued {
        return (offset, format!("/* {MARK}: {} */ ", rule.name()));
    }
    let before = &text[line.start..offset];
    let indentation = &before[..before.len() - before.trim_start().len()];
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    (line.start, format!("{indentation}// {MARK}: {}{newline}", rule.name()))
}
