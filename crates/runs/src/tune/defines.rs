//! Which defines can be tuned.

use project::{Diagnostic, Note, Severity};
use protocol::runs::{Define, Proposal};
use tuning::Search;

use super::{
    candidate::{identity, options},
    space::{VariantSpace, names},
};
use crate::{
    Job,
    source::{self, Source},
};

/// How many variants are read to see that a define has no effect.
const MAX_READ: usize = 200;

/// Fails on a define that makes no difference in any variant, as the source overrides it or never reads it.
pub(super) async fn check_effect(job: &Job<'_>, space: &VariantSpace) -> Result<(), Diagnostic> {
    let points = Search::new(&space.points, 0).choose(MAX_READ);
    'defines: for Define { name: head, .. } in space.defines.iter().map(|it| &it[0]) {
        let name = head.split('(').next().unwrap_or_default();
        if space
            .parameters()
            .last()
            .is_some_and(|(_, locals)| locals.iter().any(|it| names(it).contains(&name)))
        {
            continue;
        }
        let mut overridden_at = None;
        for point in &points {
            // Lets a request to stop come through.
            tokio::task::yield_now().await;
            let options = options(&space.defines_at(*point));
            let undefined = [&options[..], &[format!("-U{name}")]].concat();
            // A source that cannot be read, or has no kernel, is reported with its variant.
            let Some(sources) =
                job.read(&options).ok().filter(|it| it.iter().all(|it| it.signature.is_some()))
            else {
                continue 'defines;
            };
            let overriding = |source: &Source| {
                source.overridden_options.iter().find(|it| it.0 == name).map(|it| it.1.clone())
            };
            let is_used = |source: &Source| {
                overriding(source).is_none() && source.expanded_options.iter().any(|it| it == name)
            };
            let is_same_without =
                || job.read(&undefined).is_ok_and(|it| identity(&it) == identity(&sources));
            if sources.iter().any(is_used) || !is_same_without() {
                continue 'defines;
            }
            let place = sources.iter().find_map(overriding);
            overridden_at = overridden_at.or(place);
            // A variant that was not read may still use it. The option itself makes two lines of the flat text.
            let is_mentioned = |source: &Source| {
                source.text.text().lines().filter(|it| names(it).contains(&name)).count() > 2
            };
            if points.len() < space.points.count()
                && overridden_at.is_none()
                && sources.iter().any(is_mentioned)
            {
                continue 'defines;
            }
        }
        let error_at = |message: String| job.entry.error_at(&["tune", "defines", head], message);
        return Err(match overridden_at {
            Some(place) => {
                let message = format!(
                    "{} sets `{name}` itself, so every variant would be the same. Put its `#define` between \
                     `#ifndef {name}` and `#endif`, with no `#undef` before it.",
                    place.file.name()
                );
                Diagnostic {
                    notes: vec![Note { span: place, message: "it is set here".to_owned() }],
                    ..error_at(message)
                }
            }
            None => error_at(format!(
                "{} never reads `{name}`, so its values would make no difference. Correct the name or remove it.",
                job.steps[0].file
            )),
        });
    }
    Ok(())
}

/// For an entry with no `tune`: the whole numbers that the source has behind an `#ifndef` and uses, each with values
/// around its own, and a note that names them.
pub(super) fn proposals(job: &Job<'_>) -> Option<(Vec<Proposal>, Diagnostic)> {
    let unit = source::unit(&job.steps[0], &job.options, &job.snapshot)
        .ok()
        .filter(|_| job.entry.run().tune.is_none())?;
    let (source, mut proposals) = (unit.analysis.source(), Vec::<Proposal>::new());
    let used = rustc_hash::FxHashSet::from_iter(
        source.expansions().map(|(_, it)| source[it.definition].name),
    );
    for mention in
        source.macro_mentions().filter(|it| used.contains(&it.name) && it.span.file.is_real())
    {
        let before = &source.file(mention.span.file).text[..mention.span.start as usize];
        let name = source.names().text(mention.name);
        let Some(definition) = source.current_macro(mention.name).map(|it| &source[it]) else {
            continue;
        };
        // The `#ifndef` is this one's own guard if its `#define` follows, or an option stands in for that.
        let is_guarded = before.trim_end().ends_with("ifndef")
            && (mention.definition.is_none() || definition.span.file == sema::FileId::OPTIONS);
        let written = source.file(definition.span.file).text
            [definition.name_span.end as usize..definition.span.end as usize]
            .trim();
        let values = match written.trim_end_matches(['u', 'U']).parse::<u32>().map(u64::from) {
            _ if !is_guarded || proposals.iter().any(|it| it.name == name) => continue,
            Ok(0) => vec![0, 1],
            Ok(1) => vec![1, 2, 4],
            Ok(own) => vec![own / 2, own, own * 2],
            Err(_) => continue,
        };
        proposals.push(Proposal { name: name.to_owned(), values });
    }
    let listed =
        Vec::from_iter(proposals.iter().map(|it| format!("{:?}: {:?}", it.name, it.values)))
            .join(", ");
    let message = format!(
        "The kernel reads defines that could be tuned too. Add \"tune\": {{ \"defines\": {{ {listed} }} }}."
    );
    let note = Diagnostic::new(Severity::Information, job.entry.place(&["name"]), message);
    (!proposals.is_empty()).then_some((proposals, note))
}
