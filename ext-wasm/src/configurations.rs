//! Where the active kernel's options come from, and switching between the configurations of `opencl.json`.

#[cfg(target_arch = "wasm32")]
pub(crate) mod editor;

use protocol::status::{BuildContextParams, HostOrigin};
use serde::Serialize;

use crate::text;

const SELECT: &str = "opencl.select-configuration";
const SAVE_INFERRED: &str = "opencl.save-inferred-options";
const REMEMBERED: usize = 50;

#[derive(Debug, PartialEq, Eq)]
struct Item {
    text: String,
    /// Markdown.
    tooltip: String,
}

/// The names of the files whose URIs a build context has.
#[derive(Default)]
struct Names {
    /// The kernel in whose context a header is analysed.
    includer: Option<String>,
    host: Option<String>,
}

/// `None` hides the item.
fn item(context: &BuildContextParams, names: &Names) -> Option<Item> {
    let (mut words, mut paragraphs) = (Vec::new(), Vec::new());
    if let Some(name) = &context.configuration {
        words.push(name.clone());
        paragraphs.push(format!("Built with the configuration {name}."));
    }
    if !context.origins.is_empty() {
        words.extend(words.is_empty().then(|| format!("from {}", context.origins.join(" + "))));
        paragraphs.push(format!("Options from {}.", context.origins.join(" and ")));
    }
    if let Some((host, name)) = context.host.as_ref().zip(names.host.as_ref()) {
        words.push(format!("{} {name}", if words.is_empty() { "from" } else { "+" }));
        paragraphs.extend(describe(host, name));
    }
    if let Some(target) = &context.target {
        words.push(format!("for {target}"));
        paragraphs.push(format!("Checked for {target}, without this machine's driver."));
    }
    if let Some(kernel) = &names.includer {
        words.push(format!("via {kernel}"));
        paragraphs.push(format!("This header is checked as {kernel} sees it."));
    }
    if context.configurations.len() > 1 {
        paragraphs.push("Click to switch.".to_owned());
    }
    (!words.is_empty()).then(|| Item {
        text: format!("$(settings) {}", text::for_label(&words.join(" "))),
        tooltip: Vec::from_iter(paragraphs.iter().map(|it| text::for_markdown(it))).join("\n\n"),
    })
}

fn describe(host: &HostOrigin, name: &str) -> Vec<String> {
    let known = format!("Inferred from {name}:{}: {}", host.line + 1, host.options.join(" "));
    let unknown = format!("Known only when {name} runs: {}", host.unknown.join(", "));
    let all = [(known, &host.options), (unknown, &host.unknown)];
    all.into_iter().filter(|it| !it.1.is_empty()).map(|it| it.0).collect()
}

#[derive(Debug, PartialEq, Eq, Serialize)]
struct Choice {
    label: String,
    description: &'static str,
    #[serde(skip)]
    action: Action,
}

#[derive(Debug, PartialEq, Eq)]
enum Action {
    Use(String),
    /// A URI, and a line from 0.
    Open(String, Option<u32>),
    SaveInferred,
}

fn choices(context: &BuildContextParams, names: &Names) -> Vec<Choice> {
    let configurations = context.configurations.iter().map(|name| Choice {
        label: text::for_label(name),
        description: if context.configuration.as_ref() == Some(name) { "in use" } else { "" },
        action: Action::Use(name.clone()),
    });
    let host = context.host.as_ref();
    let files = [
        (context.manifest.as_ref(), None, Some("opencl.json")),
        (context.included_by.as_ref(), None, names.includer.as_deref()),
        (host.map(|it| &it.uri), host.map(|it| it.line), names.host.as_deref()),
    ];
    let files = files.into_iter().filter_map(|(uri, line, name)| {
        let label = format!("$(go-to-file) Open {}", text::for_label(name?));
        Some(Choice { label, description: "", action: Action::Open(uri?.clone(), line) })
    });
    let save = host.filter(|it| !it.options.is_empty()).map(|_| Choice {
        label: "$(save) Save the inferred options to opencl.json".to_owned(),
        description: "",
        action: Action::SaveInferred,
    });
    configurations.chain(files).chain(save).collect()
}

/// The user's chosen configurations, latest first, after choosing `name`. Earlier choices stay, for the files that the
/// new one does not match.
fn prefer(name: &str, earlier: &[String]) -> Vec<String> {
    let others = earlier.iter().filter(|it| *it != name).cloned();
    [name.to_owned()].into_iter().chain(others).take(REMEMBERED).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn context() -> BuildContextParams {
        BuildContextParams {
            manifest: Some("file:///opencl.json".into()),
            configurations: vec!["single".into(), "$(bug)".into()],
            configuration: Some("$(bug)".into()),
            ..BuildContextParams::default()
        }
    }

    fn included() -> Names {
        Names { includer: Some("k.cl".into()), host: None }
    }

    #[test]
    fn the_item_names_the_configuration_and_the_includer() {
        let text = |context, names| item(&context, &names).map(|it| it.text);
        assert_eq!(text(context(), included()).unwrap(), r"$(settings) \$(bug) via k.cl");
        assert_eq!(
            text(BuildContextParams::default(), included()).unwrap(),
            "$(settings) via k.cl"
        );
        assert_eq!(text(BuildContextParams::default(), Names::default()), None);
    }

    #[test]
    fn the_choices_end_with_the_files_that_decide() {
        let context = BuildContextParams { included_by: Some("file:///k.cl".into()), ..context() };
        let all = choices(&context, &included());
        assert_eq!(all.iter().map(|it| it.description).collect::<Vec<_>>(), ["", "in use", "", ""]);
        assert_eq!(all[1].action, Action::Use("$(bug)".into()));
        assert_eq!(all[3].action, Action::Open("file:///k.cl".into(), None));
    }

    #[test]
    fn options_from_host_code_are_shown_as_text_and_can_be_saved() {
        let host = HostOrigin {
            uri: "file:///main.c".into(),
            line: 6,
            options: vec!["-DA=*x*".into()],
            unknown: vec!["B".into()],
        };
        let mut context = BuildContextParams { host: Some(host), ..BuildContextParams::default() };
        let names = Names { includer: None, host: Some("main.c".into()) };
        let shown = item(&context, &names).unwrap();
        assert_eq!(shown.text, "$(settings) from main.c");
        assert_eq!(
            shown.tooltip,
            "Inferred from main\\.c\\:7\\: \\-DA\\=\\*x\\*\n\nKnown only when main\\.c runs\\: B"
        );
        let actions = Vec::from_iter(choices(&context, &names).into_iter().map(|it| it.action));
        assert_eq!(actions, [Action::Open("file:///main.c".into(), Some(6)), Action::SaveInferred]);

        (context.origins, context.target) = (vec!["opencl.json".into()], Some("Adreno".into()));
        assert_eq!(
            item(&context, &names).unwrap().text,
            "$(settings) from opencl.json + main.c for Adreno"
        );
    }

    #[test]
    fn the_newest_choice_comes_first() {
        assert_eq!(prefer("b", &["a", "b", "c"].map(String::from)), ["b", "a", "c"]);
    }
}
