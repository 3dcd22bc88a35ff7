//! The requests that read and set values.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use debugger::{Children, Frame, Scope, Variable};
use project::{FileRange, Position};
use protocol::debug::{
    self, Annotation, Annotations, FrameParams, GroupParams, GroupValues, PlaceParams,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Result, Session, client};

/// A client that asks for more elements at once gets them as ranges, of which it can open one.
const PAGE: u64 = 1000;
const MAX_READ_BYTES: u64 = 16 << 20;

/// What the `variablesReference`s of this stop stand for.
#[derive(Default)]
pub(super) struct Handles {
    /// Those of earlier stops, which are not used again.
    expired: u64,
    all: Vec<Handle>,
    /// The memory references that the client has read since the launch, each with the bytes from there.
    viewed: Vec<(String, Range<i64>)>,
}

#[derive(Clone)]
enum Handle {
    Scope(Frame, Scope),
    /// Some children of a value.
    Children(debugger::Value, Range<u64>),
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Format {
    #[serde(default)]
    hex: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VariablesArguments {
    variables_reference: u64,
    filter: Option<String>,
    start: Option<u64>,
    count: Option<u64>,
    format: Option<Format>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EvaluateArguments {
    expression: String,
    frame_id: Option<u64>,
    context: Option<String>,
    format: Option<Format>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetVariableArguments {
    variables_reference: u64,
    name: String,
    value: String,
    format: Option<Format>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetExpressionArguments {
    expression: String,
    frame_id: Option<u64>,
    value: String,
    format: Option<Format>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReadMemoryArguments {
    memory_reference: String,
    offset: Option<i64>,
    count: u64,
}

impl Handles {
    pub(super) fn clear(&mut self) {
        self.expired += self.all.drain(..).len() as u64;
    }

    fn add(&mut self, handle: Handle) -> u64 {
        self.all.push(handle);
        self.expired + self.all.len() as u64
    }

    fn get(&self, reference: u64) -> Result<Handle> {
        let handle =
            reference.checked_sub(self.expired + 1).and_then(|it| self.all.get(it as usize));
        Ok(handle
            .cloned()
            .ok_or("These variables are not those of this stop. Ask for the scopes again.")?)
    }

    /// The events that make an open memory view read its bytes again.
    pub(super) fn memory_events(&self) -> impl Iterator<Item = Value> {
        let event = |(reference, bytes): &(String, Range<i64>)| json!({ "memoryReference": reference, "offset": bytes.start, "count": bytes.end - bytes.start });
        self.viewed.iter().map(event)
    }
}

impl Session {
    /// Without an ID, the innermost frame of the work-item in focus.
    pub(super) fn frame(&mut self, id: Option<u64>) -> Result<Frame> {
        let focus = Frame { lane: self.paused()?.focus(), depth: 0 };
        Ok(id.map_or(focus, client::frame))
    }

    pub(super) fn scopes(&mut self, FrameParams { frame_id }: FrameParams) -> Result {
        let (frame, mut scopes) = (client::frame(frame_id), Vec::new());
        for scope in Scope::ALL {
            let count = self.paused()?.variables(frame, scope)?.len();
            if count > 0 || !matches!(scope, Scope::Local | Scope::Program) {
                let reference = self.handles.add(Handle::Scope(frame, scope));
                let mut described = json!({ "name": scope.name(), "variablesReference": reference, "expensive": false });
                match scope {
                    Scope::Private => described["presentationHint"] = "locals".into(),
                    Scope::Arguments => described["presentationHint"] = "arguments".into(),
                    _ => {}
                }
                scopes.push(described);
            }
        }
        Ok(json!({ "scopes": scopes }))
    }

    pub(super) fn variables(&mut self, arguments: VariablesArguments) -> Result {
        let (handle, format) = (
            self.handles.get(arguments.variables_reference)?,
            arguments.format.unwrap_or_default(),
        );
        let (debugger, wants_indexed) =
            (self.paused()?, arguments.filter.as_deref().map(|it| it == "indexed"));
        let children = match handle {
            Handle::Scope(..) if wants_indexed == Some(true) => Vec::new(),
            Handle::Scope(frame, scope) => debugger.variables(frame, scope)?,
            Handle::Children(value, all) => {
                let is_indexed =
                    matches!(debugger.describe(&value, false).children, Children::Indexed(_));
                let start = all.end.min(all.start.saturating_add(arguments.start.unwrap_or(0)));
                let end = arguments
                    .count
                    .filter(|it| *it > 0)
                    .map_or(all.end, |it| all.end.min(start.saturating_add(it)));
                match wants_indexed {
                    Some(wanted) if wanted != is_indexed => Vec::new(),
                    _ if end - start > PAGE => {
                        return Ok(json!({ "variables": self.ranges(&value, start..end) }));
                    }
                    _ => debugger.children(&value, start..end),
                }
            }
        };
        let describe = |Variable { name, value }| {
            let mut described = self.describe(&value, "value", format)?;
            described["name"] = name.into();
            if let Some(path) = value.path() {
                described["evaluateName"] = path.into();
            }
            Ok(described)
        };
        Ok(json!({ "variables": children.into_iter().map(describe).collect::<Result<Vec<_>>>()? }))
    }

    fn ranges(&mut self, value: &debugger::Value, all: Range<u64>) -> Vec<Value> {
        let size = 100u64.pow((all.end - all.start - 1).ilog(100));
        let range = |start: u64| {
            let end = all.end.min(start + size);
            let reference = self.handles.add(Handle::Children(value.clone(), start..end));
            json!({ "name": format!("[{start}..{}]", end - 1), "value": "", "variablesReference": reference })
        };
        all.clone().step_by(size as usize).map(range).collect()
    }

    /// The fields that a variable and an evaluation share. `key` is that of the text.
    fn describe(&mut self, value: &debugger::Value, key: &str, format: Format) -> Result {
        let (debugger, host) = self.paused_with_host()?;
        debugger.warn_of_missing_write(value, host);
        let description = debugger.describe(value, format.hex);
        let mut fields = json!({ key: description.text, "type": description.type_name, "variablesReference": 0 });
        if let Children::Named(count) | Children::Indexed(count) = description.children {
            // The protocol's counts have 31 bits.
            let count = count.min(i32::MAX as u64);
            fields["variablesReference"] =
                self.handles.add(Handle::Children(value.clone(), 0..count)).into();
            fields[if let Children::Named(_) = description.children {
                "namedVariables"
            } else {
                "indexedVariables"
            }] = count.into();
        }
        if let Some(address) = description.address {
            // Each work-item has private memory of its own at the same addresses.
            fields["memoryReference"] = format!("{address:#x}@{}", value.frame().lane).into();
        }
        Ok(fields)
    }

    /// The child of this name.
    pub(super) fn child(&mut self, parent: u64, name: &str) -> Result<debugger::Value> {
        let (handle, debugger) = (self.handles.get(parent)?, self.paused()?);
        let children = match (handle, name.trim_matches(['[', ']']).parse::<u64>()) {
            (Handle::Scope(frame, scope), _) => debugger.variables(frame, scope)?,
            (Handle::Children(value, _), Ok(index)) => {
                debugger.children(&value, index..index.saturating_add(1))
            }
            (Handle::Children(value, _), Err(_)) => debugger.children(&value, 0..PAGE),
        };
        let found = children.into_iter().find(|it| it.name == name);
        found.map(|it| it.value).ok_or_else(|| format!("There is no `{name}` here."))
    }

    pub(super) fn evaluate(&mut self, arguments: EvaluateArguments) -> Result {
        let (frame, is_console) =
            (self.frame(arguments.frame_id)?, arguments.context.as_deref() == Some("repl"));
        if let Some(command) = arguments.expression.trim().strip_prefix(':').filter(|_| is_console)
        {
            return Ok(
                json!({ "result": self.console_command(frame, command)?, "variablesReference": 0 }),
            );
        }
        let (debugger, host) = self.paused_with_host()?;
        let (value, has_changed) = match is_console {
            true => debugger.execute(frame, &arguments.expression, host)?,
            false => (debugger.evaluate(frame, &arguments.expression)?, false),
        };
        if has_changed {
            self.announce_change();
        }
        self.describe(&value, "result", arguments.format.unwrap_or_default())
    }

    pub(super) fn set_variable(&mut self, arguments: SetVariableArguments) -> Result {
        let target = self.child(arguments.variables_reference, &arguments.name)?;
        self.assign(&target, &arguments.value, arguments.format)
    }

    pub(super) fn set_expression(&mut self, arguments: SetExpressionArguments) -> Result {
        let frame = self.frame(arguments.frame_id)?;
        let target = self.paused()?.evaluate(frame, &arguments.expression)?;
        self.assign(&target, &arguments.value, arguments.format)
    }

    fn assign(&mut self, target: &debugger::Value, text: &str, format: Option<Format>) -> Result {
        let (debugger, host) = self.paused_with_host()?;
        let value = debugger.assign(target, text, host)?;
        self.announce_change();
        self.describe(&value, "value", format.unwrap_or_default())
    }

    fn announce_change(&mut self) {
        let client = self.connection.client;
        self.events.extend(
            client
                .supports_invalidated_event
                .then(|| ("invalidated", json!({ "areas": ["variables"] }))),
        );
        self.events.extend(
            self.handles
                .memory_events()
                .filter(|_| client.supports_memory_event)
                .map(|it| ("memory", it)),
        );
        self.events.push((debug::CHANGED, Value::Null));
    }

    pub(super) fn read_memory(
        &mut self,
        ReadMemoryArguments { memory_reference, offset, count }: ReadMemoryArguments,
    ) -> Result {
        let parsed = memory_reference.strip_prefix("0x").and_then(|it| it.split_once('@'));
        let (start, lane) = parsed
            .and_then(|it| u64::from_str_radix(it.0, 16).ok().zip(it.1.parse().ok()))
            .ok_or_else(|| format!("{memory_reference:?} is no memory reference of a variable."))?;
        let (offset, count) = (offset.unwrap_or(0), count.min(MAX_READ_BYTES));
        let (bytes, gap) = self.paused()?.read_memory(lane, start, offset, count);
        let end = offset.saturating_add(count as i64);
        match self.handles.viewed.iter_mut().find(|it| it.0 == memory_reference) {
            Some((_, seen)) => *seen = seen.start.min(offset)..seen.end.max(end),
            None => self.handles.viewed.push((memory_reference, offset..end)),
        }
        Ok(json!({
            "address": format!("{:#x}", start.wrapping_add_signed(offset)),
            "data": BASE64_STANDARD.encode(&bytes),
            "unreadableBytes": gap.unwrap_or(u64::MAX).min(count - bytes.len() as u64),
        }))
    }

    pub(super) fn group_values(
        &mut self,
        GroupParams { expression, frame_id }: GroupParams,
    ) -> Result<GroupValues> {
        let frame = self.frame(frame_id)?;
        self.paused()?.group_values(frame, &expression)
    }

    pub(super) fn inline_values(
        &mut self,
        FrameParams { frame_id }: FrameParams,
    ) -> Result<Annotations> {
        Ok(annotations(self.paused()?.inline_values(client::frame(frame_id))?))
    }

    pub(super) fn expression_at(
        &mut self,
        PlaceParams { frame_id, location }: PlaceParams,
    ) -> Result<Annotations> {
        let position = Position {
            line: location.line.saturating_sub(1),
            column: location.column.saturating_sub(1),
        };
        let found = self.paused()?.expression_at(client::frame(frame_id), position);
        let identity = project::Files::new(disk::Disk).identity(location.file.as_ref());
        Ok(annotations(found.filter(|it| it.0.file.identity() == identity)))
    }
}

fn annotations(texts: impl IntoIterator<Item = (FileRange, String)>) -> Annotations {
    let annotation = |(place, text): (FileRange, String)| {
        let end = FileRange { range: place.range.end..place.range.end, ..place.clone() };
        Annotation { start: workspace::location(&place), end: workspace::location(&end), text }
    };
    Annotations { annotations: texts.into_iter().map(annotation).collect() }
}
