//! A debugging session, as a test reads it. Lines are named by a part of their text.

use std::fs;

use bench::adapter::Adapter;
use serde_json::{Value, json};

use crate::{editor::assert_says, machine::Machine, run_command::set_entry};

pub(crate) struct Session<'a> {
    machine: &'a Machine,
    pub(crate) adapter: Adapter,
    /// The body of the last `stopped` event.
    pub(crate) stop: Value,
}

/// As `run_command::project`, on a machine without any driver.
pub(crate) fn project(source: &str, entry: Value) -> Machine {
    let machine = Machine::without_drivers();
    machine.write("k.cl", source);
    set_entry(&machine, entry);
    machine
}

fn merged(mut object: Value, more: &Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

impl<'a> Session<'a> {
    pub(crate) fn new(machine: &'a Machine) -> Session<'a> {
        let mut server = machine.server();
        server.current_dir(machine.outside("tmp"));
        let mut adapter = Adapter::start(server);
        let client = json!({ "adapterID": "opencl", "supportsInvalidatedEvent": true, "supportsMemoryEvent": true });
        assert_eq!(adapter.request("initialize", client)["supportsStepBack"], true);
        adapter.event(&["initialized"]);
        Session { machine, adapter, stop: Value::Null }
    }

    /// Launches the run `k`, unless the arguments name another.
    pub(crate) fn launched(machine: &'a Machine, arguments: Value) -> Session<'a> {
        let mut session = Session::new(machine);
        session.launch(arguments).unwrap();
        session
    }

    /// Stopped at a breakpoint in k.cl, which is then removed.
    #[track_caller]
    pub(crate) fn at(machine: &'a Machine, arguments: Value, line: &str) -> Session<'a> {
        let mut session = Session::launched(machine, arguments);
        session.break_at(&[(line, json!({}))]);
        session.check("configurationDone", line);
        session.break_at(&[]);
        session
    }

    pub(crate) fn launch(&mut self, arguments: Value) -> Result<Value, String> {
        self.adapter.try_request(
            "launch",
            merged(json!({ "run": "k", "cwd": self.machine.root() }), &arguments),
        )
    }

    #[track_caller]
    pub(crate) fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.adapter.request(command, arguments)
    }

    #[track_caller]
    pub(crate) fn line(&self, file: &str, text: &str) -> usize {
        let source = fs::read_to_string(self.machine.root().join(file)).unwrap();
        source.lines().position(|it| it.contains(text)).expect(text) + 1
    }

    pub(crate) fn break_at(&mut self, breakpoints: &[(&str, Value)]) -> Vec<Value> {
        self.break_in("k.cl", breakpoints)
    }

    pub(crate) fn break_in(&mut self, file: &str, breakpoints: &[(&str, Value)]) -> Vec<Value> {
        let all = Vec::from_iter(
            breakpoints.iter().map(|it| merged(json!({ "line": self.line(file, it.0) }), &it.1)),
        );
        let source = json!({ "path": self.machine.root().join(file) });
        list(
            self.request("setBreakpoints", json!({ "source": source, "breakpoints": all })),
            "breakpoints",
        )
    }

    /// Sets the one data breakpoint. `more` has its other keys.
    #[track_caller]
    pub(crate) fn watch(&mut self, expression: &str, more: Value) {
        let info = self.request("dataBreakpointInfo", json!({ "name": expression }));
        let breakpoint = merged(json!({ "dataId": info["dataId"] }), &more);
        let set = self.request("setDataBreakpoints", json!({ "breakpoints": [breakpoint] }));
        assert_eq!(set["breakpoints"][0]["verified"], true, "{info}");
    }

    /// Gives a command for the thread that stopped last. Returns false if the run ends.
    #[track_caller]
    pub(crate) fn go(&mut self, command: &str) -> bool {
        self.request(command, json!({ "threadId": self.stop["threadId"] }));
        self.wait()
    }

    pub(crate) fn wait(&mut self) -> bool {
        self.stop = self.adapter.event(&["stopped", "terminated"])["body"].take();
        !self.stop.is_null()
    }

    /// The command leads to a line that has this text.
    #[track_caller]
    pub(crate) fn check(&mut self, command: &str, line: &str) {
        assert!(self.go(command), "the run has ended before {line:?}: {}", self.output());
        self.check_line(line);
    }

    #[track_caller]
    pub(crate) fn check_line(&mut self, line: &str) {
        let top = &self.stack()[0];
        let source = fs::read_to_string(top["source"]["path"].as_str().unwrap()).unwrap();
        assert_says(source.lines().nth(top["line"].as_u64().unwrap() as usize - 1).unwrap(), line);
    }

    pub(crate) fn stack(&mut self) -> Vec<Value> {
        list(
            self.request("stackTrace", json!({ "threadId": self.stop["threadId"] })),
            "stackFrames",
        )
    }

    /// The result, or `error: ` and the message.
    pub(crate) fn evaluate_in(&mut self, context: &str, expression: &str) -> String {
        let frame = self.stack()[0]["id"].take();
        match self.adapter.try_request(
            "evaluate",
            json!({ "expression": expression, "frameId": frame, "context": context }),
        ) {
            Ok(body) => body["result"].as_str().unwrap().to_owned(),
            Err(message) => format!("error: {message}"),
        }
    }

    #[track_caller]
    pub(crate) fn check_values(&mut self, pairs: &[(&str, &str)]) {
        for (expression, expected) in pairs {
            match (self.evaluate_in("watch", expression), expected.strip_prefix("error: ")) {
                (found, Some(part)) if found.starts_with("error: ") => assert_says(found, part),
                (found, _) => assert_eq!(found, *expected, "{expression}"),
            }
        }
    }

    pub(crate) fn scopes(&mut self, depth: usize) -> Vec<Value> {
        let frame = self.stack()[depth]["id"].take();
        list(self.request("scopes", json!({ "frameId": frame })), "scopes")
    }

    /// The children of a scope, a variable or a result.
    pub(crate) fn children(&mut self, parent: &Value, paging: Value) -> Vec<Value> {
        let arguments =
            merged(json!({ "variablesReference": parent["variablesReference"] }), &paging);
        list(self.request("variables", arguments), "variables")
    }

    /// One line for each scope of a frame, with its variables.
    pub(crate) fn variables(&mut self, depth: usize) -> String {
        let scopes = self.scopes(depth);
        let line = |scope: &Value| {
            format!(
                "{}: {}\n",
                scope["name"].as_str().unwrap(),
                summary(&self.children(scope, json!({})))
            )
        };
        scopes.iter().map(line).collect()
    }

    /// Takes all that has been printed.
    pub(crate) fn output(&mut self) -> String {
        let events = self.adapter.events.extract_if(.., |it| it["event"] == "output");
        events.map(|it| it["body"]["output"].as_str().unwrap().to_owned()).collect()
    }
}

pub(crate) fn summary(variables: &[Value]) -> String {
    let text = |it: &Value| {
        format!("{} = {}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap())
    };
    Vec::from_iter(variables.iter().map(text)).join("; ")
}

pub(crate) fn list(mut body: Value, key: &str) -> Vec<Value> {
    serde_json::from_value(body[key].take()).unwrap()
}
