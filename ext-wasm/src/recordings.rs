//! Recording a program, and the panel that shows where its time went.

#[cfg(target_arch = "wasm32")]
pub(crate) mod editor;
mod summary;

use protocol::recording::Summary;
use protocol::runs::Location;
use serde::{Deserialize, Serialize};

/// How many commands are remembered for a workspace.
const HISTORY_LENGTH: usize = 10;

/// What the panel shows.
#[derive(Debug, Clone)]
enum Screen {
    /// With the command.
    Busy(String),
    Done(Box<Summary>),
    /// There is no summary.
    Refused(String),
}

/// It names things by their place in the summary, so the page cannot ask for anything else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
enum Action {
    /// The page has loaded, and is empty.
    Ready,
    Record,
    /// Records other launches of one kernel.
    RecordLaunches {
        kernel: usize,
    },
    Stop,
    Run {
        kernel: usize,
        run: usize,
    },
    OpenKernel {
        kernel: usize,
    },
    OpenBuild {
        build: usize,
    },
    OpenFailure {
        failure: usize,
    },
}

/// The place that an action opens.
fn location<'a>(summary: &'a Summary, action: &Action) -> Option<&'a Location> {
    match *action {
        Action::OpenKernel { kernel } => summary.kernels.get(kernel)?.location.as_ref(),
        Action::OpenBuild { build } => summary.builds.get(build)?.location.as_ref(),
        Action::OpenFailure { failure } => summary.failures.get(failure)?.location.as_ref(),
        _ => None,
    }
}

/// The remembered commands, with this one first.
fn remember(history: Vec<String>, command: &str) -> Vec<String> {
    let others = history.into_iter().filter(|it| it != command);
    [command.to_owned()].into_iter().chain(others).take(HISTORY_LENGTH).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_text_of_a_summary_becomes_markup() {
        let x = r#""><img src=x>"#;
        let at = json!({ "file": x, "line": 1, "column": 1 });
        let summary = json!({
            "name": x, "summary": x, "leftOut": [x], "failures": [{ "message": x, "location": at }],
            "kernels": [{ "name": x, "location": at, "runs": [x, x] }, { "name": x }], "transfers": [{ "kind": x }],
            "builds": [{ "configuration": x, "location": at, "options": x }],
            "timeline": { "lengthMs": 1, "lanes": [{ "name": x, "spans": [[0, 1]] }] },
        });
        let done = Screen::Done(serde_json::from_value(summary).unwrap());
        for html in [done, Screen::Busy(x.to_owned()), Screen::Refused(x.to_owned())]
            .iter()
            .map(summary::render)
        {
            assert!(
                html.contains("&quot;&gt;&lt;img src=x&gt;") && !html.contains("<img src=x"),
                "{html}"
            );
        }
    }

    #[test]
    fn a_command_is_remembered_once_and_first() {
        assert_eq!(remember(["a", "b", "c"].map(str::to_owned).into(), "b"), ["b", "a", "c"]);
    }
}
