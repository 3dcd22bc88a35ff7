//! The requests that set breakpoints. They may come before the launch, and outlast a restart.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use base::Severity;
use debugger::{Access, Breakpoint, Location, Watchpoint};
use project::{FileRange, Files};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Result, Session};

/// The ID, the label and the severity of each exception filter. The first is on by default.
const FILTERS: [(&str, &str, Severity); 2] = [
    ("errors", "Sanitizer errors", Severity::Error),
    ("warnings", "Sanitizer warnings", Severity::Warning),
];

#[derive(Default)]
pub(super) struct Breakpoints {
    /// A request replaces one list.
    lists: BTreeMap<List, Vec<Breakpoint>>,
    last_id: u64,
    /// A `dataId` is an index. `None` for one that a restart has made meaningless.
    watchpoints: Vec<Option<Watchpoint>>,
    /// `None` until the client has chosen filters.
    severities: Option<Vec<Severity>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum List {
    File(PathBuf),
    Functions,
    Data,
}

#[derive(Deserialize)]
struct Source {
    path: String,
}

/// A `SourceBreakpoint`, a `FunctionBreakpoint` or a `DataBreakpoint`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Given<T> {
    #[serde(flatten)]
    location: T,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

#[derive(Deserialize)]
struct Line {
    line: u32,
    column: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Function {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Data {
    data_id: String,
    access_type: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct InSource {
    source: Source,
    #[serde(default)]
    breakpoints: Vec<Given<Line>>,
}

#[derive(Deserialize)]
pub(super) struct All<T> {
    breakpoints: Vec<Given<T>>,
}

#[derive(Deserialize)]
pub(super) struct Filters {
    filters: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataInfoArguments {
    variables_reference: Option<u64>,
    name: String,
    frame_id: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Lines {
    source: Source,
    line: u32,
    end_line: Option<u32>,
}

pub(super) fn exception_filters() -> Value {
    let filter = |(id, label, severity)| json!({ "filter": id, "label": label, "default": severity == Severity::Error });
    FILTERS.map(filter).to_vec().into()
}

impl Breakpoints {
    fn make<T>(&mut self, given: &Given<T>, location: Location) -> Breakpoint {
        self.last_id += 1;
        let text = |it: &Option<String>| it.clone().filter(|it| !it.trim().is_empty());
        Breakpoint {
            id: self.last_id,
            location,
            condition: text(&given.condition),
            hit_condition: text(&given.hit_condition),
            log_message: text(&given.log_message),
        }
    }
}

impl Session {
    pub(super) fn set_breakpoints(&mut self, InSource { source, breakpoints }: InSource) -> Result {
        let (file, client) = (identity(&source), self.connection.client);
        let make = |given: &Given<Line>| {
            let line = given.location.line.saturating_sub(client.first_line());
            let column = given.location.column.map(|it| it.saturating_sub(client.first_column()));
            self.breakpoints.make(given, Location::Line { file: file.clone(), line, column })
        };
        let list = breakpoints.iter().map(make).collect();
        Ok(json!({ "breakpoints": self.replace(List::File(file), list) }))
    }

    pub(super) fn set_function_breakpoints(
        &mut self,
        All { breakpoints }: All<Function>,
    ) -> Result {
        let make = |it: &Given<Function>| {
            self.breakpoints.make(it, Location::Function(it.location.name.clone()))
        };
        let list = breakpoints.iter().map(make).collect();
        Ok(json!({ "breakpoints": self.replace(List::Functions, list) }))
    }

    pub(super) fn set_data_breakpoints(&mut self, All { breakpoints }: All<Data>) -> Result {
        let make = |given: &Given<Data>| {
            let index: usize = given.location.data_id.parse().ok()?;
            let access = match given.location.access_type.as_deref() {
                Some("read") => Access::Read,
                Some("readWrite") => Access::ReadOrWrite,
                _ => Access::Write,
            };
            let watchpoint = self.breakpoints.watchpoints.get(index)?.clone()?;
            Some(self.breakpoints.make(given, Location::Data(watchpoint, access)))
        };
        let made = Vec::from_iter(breakpoints.iter().map(make));
        let mut known =
            self.replace(List::Data, made.iter().flatten().cloned().collect()).into_iter();
        let results =
            made.iter().map(|it| it.as_ref().and_then(|_| known.next()).unwrap_or_else(outdated));
        Ok(json!({ "breakpoints": Vec::from_iter(results) }))
    }

    pub(super) fn set_exception_breakpoints(&mut self, Filters { filters }: Filters) -> Result<()> {
        let chosen = FILTERS.iter().filter(|it| filters.iter().any(|id| id == it.0));
        self.breakpoints.severities = Some(chosen.map(|it| it.2).collect());
        self.bind_breakpoints();
        Ok(())
    }

    pub(super) fn data_breakpoint_info(&mut self, arguments: DataInfoArguments) -> Result {
        let value = match arguments.variables_reference.filter(|it| *it > 0) {
            Some(parent) => self.child(parent, &arguments.name),
            None => self
                .frame(arguments.frame_id)
                .and_then(|it| self.paused()?.evaluate(it, &arguments.name)),
        };
        Ok(match value.and_then(|it| self.paused()?.watchpoint(&it)) {
            Ok(watchpoint) => {
                let accesses: &[&str] = if watchpoint.can_see_reads() {
                    &["read", "write", "readWrite"]
                } else {
                    &["write"]
                };
                let (description, all) =
                    (watchpoint.name.clone(), &mut self.breakpoints.watchpoints);
                let watchpoint = Some(watchpoint);
                let index = all.iter().position(|it| *it == watchpoint).unwrap_or_else(|| {
                    all.push(watchpoint);
                    all.len() - 1
                });
                json!({ "dataId": index.to_string(), "description": description, "accessTypes": accesses })
            }
            Err(error) => json!({ "dataId": null, "description": error }),
        })
    }

    pub(super) fn breakpoint_locations(
        &mut self,
        Lines { source, line, end_line }: Lines,
    ) -> Result {
        let client = self.connection.client;
        let [first, last] =
            [line, end_line.unwrap_or(line)].map(|it| it.saturating_sub(client.first_line()));
        let starts =
            self.debugger.iter().flat_map(|it| it.statements(&identity(&source), first..=last));
        Ok(json!({ "breakpoints": Vec::from_iter(starts.map(|it| client.position(it))) }))
    }

    /// Gives the breakpoints to a new debugger, and tells the client what has become of them.
    pub(super) fn rebind_breakpoints(&mut self) {
        let survives =
            |it: &Watchpoint| self.debugger.as_ref().is_some_and(|debugger| debugger.can_adopt(it));
        self.breakpoints.watchpoints.iter_mut().for_each(|it| _ = it.take_if(|it| !survives(it)));
        let data = self.breakpoints.lists.entry(List::Data).or_default();
        let lost = data.extract_if(
            ..,
            |it| !matches!(&it.location, Location::Data(watchpoint, _) if survives(watchpoint)),
        );
        let mut changed = Vec::from_iter(lost.map(|it| {
            let mut state = outdated();
            state["id"] = it.id.into();
            state
        }));
        changed.extend(self.bind_breakpoints().into_iter().map(|it| it.1));
        let event = |it| ("breakpoint", json!({ "reason": "changed", "breakpoint": it }));
        self.events.extend(changed.into_iter().map(event));
    }

    /// Returns the state of each breakpoint in the new list.
    fn replace(&mut self, list: List, breakpoints: Vec<Breakpoint>) -> Vec<Value> {
        self.breakpoints.lists.insert(list.clone(), breakpoints);
        self.bind_breakpoints().into_iter().filter(|it| it.0 == list).map(|it| it.1).collect()
    }

    /// Returns each breakpoint's list and state.
    fn bind_breakpoints(&mut self) -> Vec<(List, Value)> {
        let all = self
            .breakpoints
            .lists
            .iter()
            .flat_map(|(list, all)| all.iter().map(|it| (list.clone(), it.clone())));
        let (lists, all): (Vec<List>, Vec<Breakpoint>) = all.unzip();
        let results: Vec<Option<Result<Option<FileRange>>>> = match &mut self.debugger {
            Some(debugger) => {
                self.breakpoints
                    .severities
                    .iter()
                    .for_each(|it| debugger.stop_at_findings(it.clone()));
                debugger.set_breakpoints(&all).into_iter().map(Some).collect()
            }
            None => vec![None; all.len()],
        };
        let state = |(Breakpoint { id, location, .. }, result): (&Breakpoint, _)| match result {
            Some(Ok(None)) => json!({ "id": id, "verified": true }),
            Some(Ok(Some(place))) => {
                let mut state =
                    self.connection.client.locate(json!({ "id": id, "verified": true }), &place);
                // With a column, an editor shows it as one of several on its line.
                if !matches!(location, Location::Line { column: Some(_), .. }) {
                    state.as_object_mut().map(|it| it.remove("column"));
                }
                state
            }
            Some(Err::<_, String>(message)) => {
                json!({ "id": id, "verified": false, "reason": "failed", "message": message })
            }
            None => json!({ "id": id, "verified": false, "reason": "pending" }),
        };
        lists.into_iter().zip(all.iter().zip(results).map(state)).collect()
    }
}

fn outdated() -> Value {
    json!({ "verified": false, "reason": "failed", "message": "This data breakpoint is from an earlier run. Set it again." })
}

fn identity(source: &Source) -> PathBuf {
    Files::new(disk::Disk).identity(Path::new(&source.path))
}
