//! A string of the host program, as far as it is known before the program runs.

use std::sync::Arc;

use crate::ast::Span;

/// Of a text with all its alternatives. Past this, the rest is unknown, so that appends and joins stay cheap.
const MAX_PARTS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Text {
    /// How many parts it has, with those in its choices.
    weight: usize,
    parts: Arc<[Part]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    /// With the place that it came from: a literal's content, or an expression whose value is known.
    Literal(Arc<str>, Span),
    Hole(Hole, Span),
    /// One of several texts, by a condition that is not known.
    Choice(Arc<[Text]>),
    /// The contents of the file at this path. A path that goes through an unknown function becomes one.
    File(Text),
}

/// A part that is known only when the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hole {
    Number,
    Text,
    /// A parameter of the function that the evaluation started in. Its callers know more.
    Parameter,
}

impl Text {
    pub(crate) fn new(parts: impl IntoIterator<Item = Part>) -> Text {
        let (mut weight, mut kept) = (0, Vec::new());
        for part in parts {
            let own = 1 + match &part {
                Part::Choice(texts) => texts.iter().map(|it| it.weight).sum(),
                Part::File(path) => path.weight,
                _ => 0,
            };
            if weight + own > MAX_PARTS {
                kept.push(Part::Hole(Hole::Text, Span::default()));
                break;
            }
            weight += own;
            kept.push(part);
        }
        Text { weight, parts: kept.into() }
    }

    pub(crate) fn literal(text: impl Into<Arc<str>>, span: Span) -> Text {
        Text::new([Part::Literal(text.into(), span)])
    }

    pub(crate) fn concat<'a>(texts: impl IntoIterator<Item = &'a Text>) -> Text {
        let is_empty = |part: &Part| matches!(part, Part::Literal(text, _) if text.is_empty());
        Text::new(texts.into_iter().flat_map(|it| it.parts()).filter(|it| !is_empty(it)).cloned())
    }

    pub(crate) fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub(crate) fn weight(&self) -> usize {
        self.weight
    }

    /// What the two have in common at both ends, around a choice.
    pub(crate) fn join(&self, other: &Text) -> Text {
        const MAX_ALTERNATIVES: usize = 64;
        let (a, b) = (self.parts(), other.parts());
        let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let ends = a[start..].iter().rev().zip(b[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        let mut alternatives = Vec::new();
        for middle in [&a[start..a.len() - end], &b[start..b.len() - end]] {
            match middle {
                [Part::Choice(texts)] => alternatives.extend(texts.iter().cloned()),
                parts => alternatives.push(Text::new(parts.iter().cloned())),
            }
        }
        alternatives.truncate(MAX_ALTERNATIVES);
        let is_repeat = |index: &usize| alternatives[..*index].contains(&alternatives[*index]);
        let alternatives =
            (0..alternatives.len()).filter(|it| !is_repeat(it)).map(|it| alternatives[it].clone());
        let choice = Part::Choice(alternatives.collect());
        Text::new(a[..start].iter().chain([&choice]).chain(&a[a.len() - end..]).cloned())
    }

    /// Texts without choices: the one with the first alternative of each, and then one for each other alternative.
    pub(crate) fn variants(&self) -> Vec<Text> {
        const MAX_VARIANTS: usize = 128;
        let each: Vec<Vec<Text>> = (self.parts().iter())
            .map(|part| match part {
                Part::Choice(texts) => {
                    texts.iter().flat_map(Text::variants).take(MAX_VARIANTS).collect()
                }
                part => vec![Text::new([part.clone()])],
            })
            .collect();
        let with = |changed: usize, choice: usize| {
            let chosen = each
                .iter()
                .enumerate()
                .map(|(index, it)| &it[if index == changed { choice } else { 0 }]);
            Text::new(chosen.flat_map(|it| it.parts()).cloned())
        };
        let others = each
            .iter()
            .enumerate()
            .flat_map(|(index, it)| (1..it.len()).map(move |choice| (index, choice)));
        [(0, 0)]
            .into_iter()
            .chain(others)
            .take(MAX_VARIANTS)
            .map(|(index, choice)| with(index, choice))
            .collect()
    }

    /// `None` unless all of it is known.
    pub(crate) fn known(&self) -> Option<String> {
        let literal =
            |part: &Part| if let Part::Literal(text, _) = part { Some(text.clone()) } else { None };
        Some(self.parts().iter().map(literal).collect::<Option<Vec<_>>>()?.concat())
    }

    /// The place of its one literal, if it has no other part.
    pub(crate) fn only_span(&self) -> Option<Span> {
        if let [Part::Literal(_, span)] = self.parts() { Some(*span) } else { None }
    }

    /// The place of its first literal that has any text, or else of its only one.
    pub(crate) fn first_span(&self) -> Option<Span> {
        let literal = |part: &Part| {
            if let Part::Literal(text, span) = part {
                (!text.is_empty()).then_some(*span)
            } else {
                None
            }
        };
        self.parts().iter().find_map(literal).or(self.only_span())
    }

    /// Whether any part, in any alternative, passes the test.
    pub(crate) fn any(&self, test: &impl Fn(&Part) -> bool) -> bool {
        self.parts().iter().any(|part| match part {
            Part::Choice(texts) => texts.iter().any(|it| it.any(test)),
            part => test(part),
        })
    }

    pub(crate) fn has_literal(&self, test: impl Fn(&str) -> bool) -> bool {
        self.any(&|part| matches!(part, Part::Literal(text, _) if test(text)))
    }

    /// Whether it may hold build options, name a kernel file or be a source.
    pub(crate) fn is_notable(&self) -> bool {
        let has_sign =
            |text: &str| ["-D", "#", "-cl-", "-I"].iter().any(|sign| text.contains(sign));
        self.has_literal(has_sign) || self.is_source_path() || self.is_source()
    }

    /// Whether it could be a name or a path. Most strings that are neither that nor notable are messages or data.
    pub(crate) fn is_short(&self) -> bool {
        const MAX_WEIGHT: usize = 40;
        self.weight <= MAX_WEIGHT && !self.has_literal(|it| it.len() > 200)
    }

    /// Whether it is the path of a kernel or of a header.
    pub(crate) fn is_source_path(&self) -> bool {
        match self.parts().last() {
            Some(Part::Literal(text, _)) => {
                let extension = text.rsplit_once('.').map_or("", |it| it.1);
                let is_it = |known: &&str| known.eq_ignore_ascii_case(extension);
                (extension == "h" || project::EXTENSIONS.iter().any(is_it))
                    && !text.contains(['\n', ';'])
            }
            Some(Part::Choice(texts)) => texts.iter().any(Text::is_source_path),
            _ => false,
        }
    }

    /// Whether it holds a kernel, or the contents of a file.
    pub(crate) fn is_source(&self) -> bool {
        self.any(&|part| matches!(part, Part::File(_)))
            || self.has_literal(|it| it.contains("kernel") && it.contains("void"))
    }
}
