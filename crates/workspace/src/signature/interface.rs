//! A unit's kernels as their host must see them, with what another build could change.

use std::ops::Range;

use project::FileRange;
use syntax::TokenKind;

use super::{Signature, kernels, signature};
use crate::{
    Unit,
    inference::{Dependence, Taint, words},
};

pub struct Interface {
    pub signature: Signature,
    /// One for each of the leading parameters that every build has.
    pub parameters: Vec<StableParameter>,
    /// Whether every build has only those.
    pub is_complete: bool,
    /// The most parameters that any build has, if there is a known limit.
    pub max_parameters: Option<usize>,
    /// [`Signature::required_work_group`], if it is the same in every build.
    pub required_work_group: Option<[u64; 3]>,
    /// Whether no build can use other dimensions than the signature says.
    pub has_stable_dimensions: bool,
}

pub struct StableParameter {
    pub place: FileRange,
    /// Whether its type, or the type that it points to, is the same in every build.
    pub has_stable_type: bool,
}

/// One parameter as it is written.
#[derive(Default)]
struct Written {
    /// Without the directives among them, and without what stands in parentheses.
    tokens: Vec<Range<usize>>,
    /// Whether it has tokens from several branches of an `#if`.
    has_directive: bool,
    /// Whether the comma before it, or the one after it, is inside an `#if`.
    is_optional: bool,
}

pub fn interfaces(unit: &Unit) -> Vec<Interface> {
    let inferred = unit.context.inference.iter().flat_map(|it| &it.macros);
    // Another configuration, or the host, may give other values than the user's options do.
    let own = unit
        .context
        .options
        .macros
        .iter()
        .map(|it| it.name())
        .filter(|it| unit.host_macro(it).is_none());
    let seeds = inferred.filter(|it| !it.source.is_fixed()).map(|it| it.source.name()).chain(own);
    let dependence =
        Dependence::new(unit.texts(), seeds.map(|it| (it.to_owned(), Taint::Anything)), true);
    kernels(unit.analysis.model()).filter_map(|it| interface(unit, it, &dependence)).collect()
}

fn interface(unit: &Unit, kernel: &sema::Function, dependence: &Dependence) -> Option<Interface> {
    let (model, source) = (unit.analysis.model(), unit.analysis.source());
    let signature = signature(unit, model.name(kernel.symbol))?;
    let (name, whole) = (source.display(kernel.name_token), model.tree()[kernel.declaration].range);
    let (text, path) = (&source.file(name.file).text, &source.file(name.file).path);
    let has_taint = |range: Range<usize>| words(&text[range]).any(|it| dependence.is_tainted(it));

    let max_commas = |word: &str| {
        dependence
            .max_commas(word, |path| Some(unit.snapshot.files.read(path).ok()?.text().clone()))
    };

    // Each branch of an `#if` may have a head for this kernel. One that a macro makes has none.
    let head = |end: usize| written_parameters(text, end);
    let heads: Vec<Vec<Written>> =
        dependence.kernel_heads(path, &signature.name).into_iter().map(head).collect();
    let own = if heads.is_empty() { Vec::new() } else { head(name.range().end) };
    let spelling =
        |written: &Written| Vec::from_iter(written.tokens.iter().map(|it| &text[it.clone()]));
    let (mut parameters, mut may_have_more) = (Vec::new(), heads.is_empty());
    for (index, (parameter, written)) in signature.parameters.iter().zip(&own).enumerate() {
        let tokens = spelling(written);
        let Some(position) = tokens.iter().rposition(|it| *it == parameter.name) else { break };
        let is_in_all = heads.iter().all(|head| {
            head.get(index).is_some_and(|it| spelling(it).starts_with(&tokens[..=position]))
        });
        if may_have_more || !is_in_all || written.is_optional {
            break;
        }
        let (start, name_range) = (written.tokens[0].start, &written.tokens[position]);
        let place = unit.place(sema::Span::new(name.file, start..name_range.end))?;
        parameters.push(StableParameter {
            place,
            has_stable_type: !written.has_directive && !has_taint(start..name_range.start),
        });
        // A macro after the name may add parameters.
        may_have_more = tokens[position + 1..].iter().any(|it| max_commas(it) != Some(0));
    }
    let most = |head: &Vec<Written>| {
        // What stands before a parameter's name is its type, and adds none.
        let is_name = |word: &&str| signature.parameters.iter().any(|it| it.name == *word);
        let after_names = head
            .iter()
            .map(spelling)
            .flat_map(|it| it[it.iter().rposition(is_name).unwrap_or(0)..].to_vec());
        let added = after_names.map(&max_commas);
        Some(head.len() + added.sum::<Option<usize>>()?)
    };
    let max_parameters =
        heads.iter().map(most).collect::<Option<Vec<_>>>().and_then(|it| it.into_iter().max());
    let is_complete = !may_have_more
        && parameters.len() == signature.parameters.len()
        && heads.iter().all(|it| it.len() == parameters.len());

    let [start, end] = [whole.first, whole.last]
        .map(|it| Some(source.display(it)).filter(|it| it.file == name.file));
    let attributes = start
        .map(|it| it.range().start..name.range().start)
        .filter(|it| !it.is_empty() && heads.len() == 1);
    let has_stable_attributes = attributes.is_some_and(|it| {
        !text[it.clone()].contains('#')
            && !text[..it.start].trim_end().ends_with("#endif")
            && !has_taint(it)
    });
    let body = end.and_then(|it| text.get(name.range().end..it.range().end));
    Some(Interface {
        required_work_group: signature.required_work_group.filter(|_| has_stable_attributes),
        has_stable_dimensions: heads.len() == 1
            && body.is_some_and(|it| !it.contains("#if"))
            && unit.analysis.diagnostics().iter().all(|it| !it.is_error()),
        max_parameters: if is_complete { Some(parameters.len()) } else { max_parameters },
        signature,
        parameters,
        is_complete,
    })
}

/// Those of the list that starts at `offset`.
fn written_parameters(text: &str, offset: usize) -> Vec<Written> {
    let mut tokens = syntax::lexer::lex(&text[offset..]).filter(|it| it.kind != TokenKind::Comment);
    if tokens.next().is_none_or(|it| it.kind != TokenKind::OpenParen) {
        return Vec::new();
    }
    let (mut parameters, mut depth) = (vec![Written::default()], 0);
    // How many `#if`s are open, and where the current directive ends.
    let (mut conditionals, mut directive_end) = (0, 0);
    for token in tokens {
        let range = offset + token.range().start..offset + token.range().end;
        let last = parameters.last_mut().expect("there is a parameter from the start");
        match token.kind {
            _ if range.start < directive_end => {}
            TokenKind::Hash => {
                let word = words(&text[range.end..]).next().unwrap_or_default();
                conditionals += i32::from(word.starts_with("if")) - i32::from(word == "endif");
                (last.has_directive, directive_end) =
                    (true, syntax::trivia::line_end(text, range.end));
            }
            TokenKind::OpenParen => depth += 1,
            TokenKind::CloseParen if depth == 0 => {
                last.is_optional |= conditionals > 0;
                break;
            }
            TokenKind::CloseParen => depth -= 1,
            _ if depth > 0 => {}
            TokenKind::Comma => {
                // In `a #if X , b #endif`, only `b` is optional.
                last.is_optional |= conditionals > 0
                    && last.tokens.last().is_some_and(|it| it.start > directive_end);
                parameters.push(Written { is_optional: conditionals > 0, ..Written::default() });
            }
            _ => last.tokens.push(range),
        }
    }
    parameters.retain(|it| {
        !it.tokens.is_empty() && !matches!(&it.tokens[..], [only] if &text[only.clone()] == "void")
    });
    parameters
}
