//! The variants in which a file is built, and where their options spell a name.

use std::{ops::Range, sync::Arc};

use ide::Location;
use project::{
    Choice, SourceFile, compile_flags, macro_mentions,
    manifest::{Manifest, Text},
};
use serde_json::Value;

use crate::Snapshot;

/// One configuration, or one run.
#[derive(PartialEq)]
pub(super) struct BuildVariant {
    pub(super) choice: Choice,
    /// As [`ide::Build::options`].
    pub(super) options: Vec<Option<Location>>,
}

/// Each configuration that is for the file, and each run of it whose own options spell the name.
pub(super) fn variants(
    file: &Arc<SourceFile>,
    name: &str,
    snapshot: &Snapshot,
) -> Vec<BuildVariant> {
    let reader = snapshot.files.reader();
    let context = snapshot.project.context(file, &Choice::default(), &reader);
    let mut shared = Vec::new();
    if let Some(Ok(flags)) = reader.find_upward(file.directory(), compile_flags::FILE_NAME) {
        shared.extend(located(
            &flags,
            macro_mentions(flags.text(), std::iter::once(0..flags.text().len()), name),
        ));
    }
    let own_settings = snapshot.project.folder_of(file.path()).and_then(|it| it.options.as_ref());
    let settings = own_settings.unwrap_or(&snapshot.project.options).join(" ");
    shared.extend(
        macro_mentions(&settings, std::iter::once(0..settings.len()), name).iter().map(|_| None),
    );

    let Some(manifest) = context.manifest.and_then(|it| it.manifest) else {
        return vec![BuildVariant { choice: Choice::default(), options: shared }];
    };
    let in_options = |list: &str, index: usize| {
        let (holder, texts) = manifest.texts(&[list, &index.to_string()]);
        let is_option = |text: &Text| {
            !text.is_key
                && text.path[text.path.len() - 2] == "options"
                && !text.path.iter().any(|it| it == "args")
        };
        let items = texts.into_iter().filter(is_option).map(|it| it.range);
        located(holder, macro_mentions(holder.text(), items, name))
    };
    let mut variants =
        Vec::from_iter(manifest.configurations_of(file.path()).into_iter().map(|index| {
            BuildVariant {
                choice: Choice {
                    configuration: Some(manifest.configuration_name(index)),
                    ..Choice::default()
                },
                options: (manifest.lineage(index).into_iter())
                    .flat_map(|it| in_options("configurations", it))
                    .chain(shared.clone())
                    .collect(),
            }
        }));
    if variants.is_empty() {
        variants.push(BuildVariant { choice: Choice::default(), options: shared });
    }
    let default = context.configuration.map(|it| it.1);
    for (index, run) in manifest.contents.runs.iter().enumerate() {
        let own = [in_options("runs", index), in_tuning(&manifest, index, name)].concat();
        let is_this =
            |it: &String| snapshot.files.identity(&manifest.resolve(it)) == file.identity();
        if own.is_empty() || !run.files().any(is_this) {
            continue;
        }
        let configuration = run.configuration.clone().or(default.clone());
        let base = variants
            .iter()
            .find(|it| it.choice.configuration == configuration)
            .unwrap_or(&variants[0]);
        let defines =
            run.tune.iter().flat_map(|it| &it.defines).map(|(name, values)| match &values[0] {
                Value::String(text) => format!("-D{name}={text}"),
                other => format!("-D{name}={other}"),
            });
        let options = run.options.iter().cloned().chain(defines).collect();
        let choice = Choice { configuration, options, is_replay: run.recorded.is_some() };
        variants.push(BuildVariant { choice, options: [base.options.clone(), own].concat() });
    }
    variants
}

/// The names and the values of a run's tuned defines, and its expressions.
fn in_tuning(manifest: &Manifest, run: usize, name: &str) -> Vec<Option<Location>> {
    let (holder, texts) = manifest.texts(&["runs", &run.to_string()]);
    let text = holder.text();
    let has_macros = |item: &project::manifest::Text| match &Vec::from_iter(
        item.path[2..].iter().map(String::as_str),
    )[..]
    {
        ["tune", "defines", _, ..] => true,
        _ if item.is_key => false,
        ["tune", "constraints" | "local", ..] | [.., "global" | "local", _] => {
            !item.path.iter().any(|it| it == "args")
        }
        [.., key] => project::manifest::run::SIZE_KEYS.contains(key),
        [] => false,
    };
    let words = texts.into_iter().filter(has_macros).flat_map(|item| {
        let tokens = syntax::lexer::lex(&text[item.range.clone()]).map(|token| token.range());
        tokens.map(move |token| item.range.start + token.start..item.range.start + token.end)
    });
    located(holder, words.filter(|it| text[it.clone()] == *name).collect())
}

fn located(file: &SourceFile, ranges: Vec<Range<usize>>) -> Vec<Option<Location>> {
    ranges.into_iter().map(|range| Some(Location { path: file.path().into(), range })).collect()
}
