//! The debug adapter: the Debug Adapter Protocol on standard input and output.
//!
//! One thread reads requests. Another answers them in order, and runs the kernel for as long as none is waiting.

mod breakpoints;
mod client;
mod commands;
mod connection;
mod execution;
mod launch;
mod variables;

use std::thread;

use anyhow::anyhow;
use debugger::{Debugger, Motion};
use project::Diagnostic;
use protocol::{Request as _, debug};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use self::{
    breakpoints::Breakpoints,
    connection::{Connection, Incoming, Request},
    launch::Launch,
    variables::Handles,
};
use crate::{exit::Exit, panic_boundary::catch_panic, runtime};

/// The error is the text of an error response.
type Result<T = Value> = std::result::Result<T, String>;

struct Session {
    connection: Connection,
    runtime: Runtime,
    launch: Launch,
    /// `None` before the launch, and after the run has ended.
    debugger: Option<Debugger>,
    /// What the debugger does after the response, and for as long as it is running.
    motion: Option<Motion>,
    breakpoints: Breakpoints,
    handles: Handles,
    /// The finding that the debugger has stopped at.
    finding: Option<Diagnostic>,
    /// The events that follow the response.
    events: Vec<(&'static str, Value)>,
}

pub(crate) fn serve() -> anyhow::Result<Exit> {
    let runtime = runtime::start(runtime::cores())?;
    let serve = || {
        let (launch, debugger, motion, breakpoints, handles, finding, events) = Default::default();
        Session {
            connection: Connection::open(),
            runtime,
            launch,
            debugger,
            motion,
            breakpoints,
            handles,
            finding,
            events,
        }
        .run()
    };
    // Expressions go through the front end.
    let thread = thread::Builder::new().stack_size(syntax::limits::STACK_SIZE).spawn(serve)?;
    thread.join().map_err(|_| anyhow!("the debug adapter has crashed"))?
}

impl Session {
    fn run(mut self) -> anyhow::Result<Exit> {
        loop {
            match self.connection.receive(self.motion.is_none()) {
                Some(Incoming::Request(request)) => {
                    let result = catch_panic(&request.command, || self.handle(&request)).flatten();
                    self.connection.respond(&request, result);
                    self.events
                        .drain(..)
                        .for_each(|(event, body)| self.connection.send_event(event, body));
                    if request.command == "disconnect" {
                        return Ok(Exit::Success);
                    }
                }
                Some(Incoming::End(result)) => return Ok(result.map(|()| Exit::Success)?),
                None => {}
            }
            self.proceed();
        }
    }

    fn handle(&mut self, request: &Request) -> Result {
        if let Some(problem) = &request.problem {
            return Err(problem.clone());
        }
        let arguments = &request.arguments;
        match &*request.command {
            "initialize" => self.call(arguments, Session::initialize),
            "launch" => self.call(arguments, Session::launch),
            "restart" => self.call(arguments, Session::restart),
            "configurationDone" => self.configuration_done(),
            "terminate" => Ok(self.terminate()),
            "disconnect" => Ok(Value::Null),

            "setBreakpoints" => self.call(arguments, Session::set_breakpoints),
            "setFunctionBreakpoints" => self.call(arguments, Session::set_function_breakpoints),
            "setDataBreakpoints" => self.call(arguments, Session::set_data_breakpoints),
            "setExceptionBreakpoints" => self.call(arguments, Session::set_exception_breakpoints),
            "dataBreakpointInfo" => self.call(arguments, Session::data_breakpoint_info),
            "breakpointLocations" => self.call(arguments, Session::breakpoint_locations),

            "continue" => self.resume(arguments, Motion::Continue),
            "next" => self.resume(arguments, Motion::StepOver),
            "stepIn" => self.resume(arguments, Motion::StepInto),
            "stepOut" => self.resume(arguments, Motion::StepOut),
            "stepBack" => self.resume(arguments, Motion::StepBack),
            "reverseContinue" => self.resume(arguments, Motion::ReverseContinue),
            "pause" => self.pause(),

            "threads" => Ok(self.threads()),
            "stackTrace" => self.call(arguments, Session::stack_trace),
            "exceptionInfo" => self.exception_info(),
            "scopes" => self.call(arguments, Session::scopes),
            "variables" => self.call(arguments, Session::variables),
            "evaluate" => self.call(arguments, Session::evaluate),
            "setVariable" => self.call(arguments, Session::set_variable),
            "setExpression" => self.call(arguments, Session::set_expression),
            "readMemory" => self.call(arguments, Session::read_memory),

            debug::SetDocuments::METHOD => self.call(arguments, Session::set_documents),
            debug::GoToWorkItem::METHOD => self.call(arguments, Session::go_to_work_item),
            debug::ReadGroup::METHOD => self.call(arguments, Session::group_values),
            debug::InlineValues::METHOD => self.call(arguments, Session::inline_values),
            debug::ExpressionAt::METHOD => self.call(arguments, Session::expression_at),
            command => Err(format!("The debug adapter has no request {command:?}.")),
        }
    }

    fn call<A: DeserializeOwned, R: Serialize>(
        &mut self,
        arguments: &Value,
        handler: fn(&mut Session, A) -> Result<R>,
    ) -> Result {
        Ok(json!(handler(self, read(arguments)?)?))
    }

    fn initialize(&mut self, client: client::Client) -> Result {
        self.connection.client = client;
        self.events.push(("initialized", Value::Null));
        Ok(json!({
            "supportsConfigurationDoneRequest": true,
            "supportsRestartRequest": true,
            "supportsTerminateRequest": true,
            "supportsConditionalBreakpoints": true,
            "supportsHitConditionalBreakpoints": true,
            "supportsLogPoints": true,
            "supportsFunctionBreakpoints": true,
            "supportsDataBreakpoints": true,
            "supportsBreakpointLocationsRequest": true,
            "exceptionBreakpointFilters": breakpoints::exception_filters(),
            "supportsExceptionInfoRequest": true,
            "supportsStepBack": true,
            "supportsEvaluateForHovers": true,
            "supportsSetVariable": true,
            "supportsSetExpression": true,
            "supportsValueFormattingOptions": true,
            "supportsReadMemoryRequest": true,
        }))
    }

    /// The debugger, if it has stopped somewhere.
    fn paused(&mut self) -> Result<&mut Debugger> {
        Ok(self.paused_with_host()?.0)
    }

    fn paused_with_host(&mut self) -> Result<(&mut Debugger, &Connection)> {
        match &mut self.debugger {
            Some(debugger) if self.motion.is_none() && self.launch.has_started() => {
                Ok((debugger, &self.connection))
            }
            Some(_) if self.motion.is_some() => {
                Err("The kernel is running. Pause it first.".into())
            }
            _ => Err("No kernel is being debugged. Launch or restart one.".into()),
        }
    }
}

fn read<A: DeserializeOwned>(arguments: &Value) -> Result<A> {
    let none = json!({});
    A::deserialize(if arguments.is_null() { &none } else { arguments })
        .map_err(|error| format!("The request's arguments cannot be read: {error}."))
}
