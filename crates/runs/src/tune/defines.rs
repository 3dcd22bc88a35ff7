//! The sets of defines that a tune tries.

use project::{Diagnostic, Note};
use protocol::runs::Define;
use serde_json::Value;

use crate::{
    Entry, Job,
    source::{Source, joint_digest},
};

const MAX_VARIANTS: usize = 10_000;

/// Every combination of the values. One empty set if there are no defines.
pub(super) fn sets(entry: Entry<'_>) -> Result<Vec<Vec<Define>>, Diagnostic> {
    let tune = entry.run().tune.clone().unwrap_or_default();
    let mut sets = vec![Vec::new()];
    for (name, values) in &tune.defines {
        let define = |value: &Value| {
            let value = match value {
                Value::String(text) => text.clone(),
                Value::Number(number) => number.to_string(),
                Value::Bool(it) => u8::from(*it).to_string(),
                _ => return None,
            };
            Some(Define { name: name.clone(), value })
        };
        let values = values.as_array().filter(|it| !it.is_empty());
        let defines: Option<Vec<Define>> = values.and_then(|it| it.iter().map(define).collect());
        let wrong = |message: String| entry.error_at(&["tune", "defines", name], message);
        let defines = defines.ok_or_else(|| {
            wrong(format!("{name} needs a list of numbers or strings, such as [1, 2, 4]."))
        })?;
        if sets.len() * defines.len() * tune.local.len().max(1) > MAX_VARIANTS {
            return Err(wrong(format!(
                "This makes over {MAX_VARIANTS} variants. Try fewer values."
            )));
        }
        let extend = |set: &Vec<Define>| -> Vec<Vec<Define>> {
            defines.iter().map(|it| set.iter().chain([it]).cloned().collect()).collect()
        };
        sets = sets.iter().flat_map(extend).collect();
    }
    Ok(sets)
}

pub(super) fn options(defines: &[Define]) -> Vec<String> {
    defines.iter().map(Define::option).collect()
}

/// Fails on a define that makes no difference in any set, as the source overrides it or never reads it.
pub(super) async fn check_effect(job: &Job<'_>, sets: &[Vec<Define>]) -> Result<(), Diagnostic> {
    'defines: for Define { name: head, .. } in &sets[0] {
        let name = head.split('(').next().unwrap_or_default();
        let mut overridden_at = None;
        for set in sets {
            // Lets a request to stop come through.
            tokio::task::yield_now().await;
            let options = options(set);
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
                || job.read(&undefined).is_ok_and(|it| joint_digest(&it) == joint_digest(&sources));
            if sources.iter().any(is_used) || !is_same_without() {
                continue 'defines;
            }
            let place = sources.iter().find_map(overriding);
            overridden_at = overridden_at.or(place);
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
