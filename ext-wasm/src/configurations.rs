//! Which configuration of `opencl.json` the active kernel is built with, and switching it.

#[cfg(target_arch = "wasm32")]
pub(crate) mod editor;

use protocol::status::BuildContextParams;
use serde::Serialize;

use crate::text;

const SELECT: &str = "opencl.select-configuration";
const REMEMBERED: usize = 50;

#[derive(Debug, PartialEq, Eq)]
struct Item {
    text: String,
    /// Markdown.
    tooltip: String,
}

/// `includer` is the name of the kernel in whose context a header is analysed. `None` hides the item.
fn item(context: &BuildContextParams, includer: Option<&str>) -> Option<Item> {
    let (mut words, mut sentences) = (Vec::new(), Vec::new());
    if let Some(name) = &context.configuration {
        words.push(name.clone());
        sentences.push(format!("Built with the configuration {name}."));
    }
    if let Some(kernel) = includer {
        words.push(format!("via {kernel}"));
        sentences.push(format!("This header is checked as {kernel} sees it."));
    }
    if context.configurations.len() > 1 {
        sentences.push("Click to switch.".to_owned());
    }
    (!words.is_empty()).then(|| Item {
        text: format!("$(settings) {}", text::for_label(&words.join(" "))),
        tooltip: text::for_markdown(&sentences.join(" ")),
    })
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
    /// A URI.
    Open(String),
}

fn choices(context: &BuildContextParams, includer: Option<&str>) -> Vec<Choice> {
    let configurations = context.configurations.iter().map(|name| Choice {
        label: text::for_label(name),
        description: if context.configuration.as_ref() == Some(name) { "in use" } else { "" },
        action: Action::Use(name.clone()),
    });
    let files = [(&context.manifest, Some("opencl.json")), (&context.included_by, includer)];
    let files = files.into_iter().filter_map(|(uri, name)| {
        let label = format!("$(go-to-file) Open {}", text::for_label(name?));
        Some(Choice { label, description: "", action: Action::Open(uri.clone()?) })
    });
    configurations.chain(files).collect()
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

    #[test]
    fn the_item_names_the_configuration_and_the_includer() {
        let text = |context, includer| item(&context, includer).map(|it| it.text);
        assert_eq!(text(context(), Some("k.cl")).unwrap(), r"$(settings) \$(bug) via k.cl");
        assert_eq!(
            text(BuildContextParams::default(), Some("k.cl")).unwrap(),
            "$(settings) via k.cl"
        );
        assert_eq!(text(BuildContextParams::default(), None), None);
    }

    #[test]
    fn the_choices_end_with_the_files_that_decide() {
        let context = BuildContextParams { included_by: Some("file:///k.cl".into()), ..context() };
        let all = choices(&context, Some("k.cl"));
        assert_eq!(all.iter().map(|it| it.description).collect::<Vec<_>>(), ["", "in use", "", ""]);
        assert_eq!(all[1].action, Action::Use("$(bug)".into()));
        assert_eq!(all[3].action, Action::Open("file:///k.cl".into()));
    }

    #[test]
    fn the_newest_choice_comes_first() {
        assert_eq!(prefer("b", &["a", "b", "c"].map(String::from)), ["b", "a", "c"]);
    }
}
