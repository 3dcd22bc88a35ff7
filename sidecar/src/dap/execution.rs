//! The requests that move the debugger, and those that say where it is.

use debugger::{Frame, Halt, Host, Motion, Output, Reason, Stop};
use project::Diagnostic;
use protocol::debug::WorkItem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Result, Session, client, read};
use crate::panic_boundary::catch_panic;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    thread_id: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StackTraceArguments {
    thread_id: u64,
    start_frame: Option<usize>,
    levels: Option<usize>,
}

impl Session {
    /// Lets the debugger move, if it is to, until it stops or a request comes.
    pub(super) fn proceed(&mut self) {
        let (Some(debugger), Some(motion)) = (&mut self.debugger, self.motion.take()) else {
            return;
        };
        self.handles.clear();
        match catch_panic("the kernel", || debugger.perform(motion, &self.connection)) {
            Ok(Halt::Yielded) => self.motion = Some(Motion::Resume),
            Ok(Halt::Stopped(stop)) => self.report(stop),
            Ok(Halt::Ended { has_errors }) => self.end(has_errors.into()),
            Err(message) => {
                self.connection.print(Output::Warning(&message));
                self.end(2);
            }
        }
    }

    fn report(&mut self, Stop { reason, lane, description }: Stop) {
        self.finding = None;
        let (reason, ids) = match reason {
            Reason::Entry => ("entry", Vec::new()),
            Reason::Step => ("step", Vec::new()),
            Reason::Pause => ("pause", Vec::new()),
            Reason::GoTo => ("goto", Vec::new()),
            Reason::Breakpoint(ids) => ("breakpoint", ids),
            Reason::FunctionBreakpoint(ids) => ("function breakpoint", ids),
            Reason::DataBreakpoint(ids) => ("data breakpoint", ids),
            Reason::Finding(diagnostic) => {
                self.finding = Some(*diagnostic);
                ("exception", Vec::new())
            }
        };
        let mut body = json!({ "reason": reason, "threadId": client::thread_id(lane), "allThreadsStopped": true });
        if !ids.is_empty() {
            body["hitBreakpointIds"] = ids.into();
        }
        if let Some(text) = description {
            // A finding has been printed when it was first seen.
            match self.finding {
                Some(_) => body["description"] = "Paused on a finding".into(),
                None => self.connection.print(Output::Notice(&text)),
            }
            body["text"] = text.into();
        }
        self.connection.send_event("stopped", body);
        let memory_events =
            self.handles.memory_events().filter(|_| self.connection.client.supports_memory_event);
        memory_events.for_each(|it| self.connection.send_event("memory", it));
    }

    fn end(&mut self, exit_code: u8) {
        self.debugger = None;
        self.connection.send_event("exited", json!({ "exitCode": exit_code }));
        self.connection.send_event("terminated", Value::Null);
    }

    pub(super) fn terminate(&mut self) -> Value {
        (self.debugger, self.motion) = (None, None);
        self.events.push(("terminated", Value::Null));
        Value::Null
    }

    /// The thread that the request names takes the focus.
    pub(super) fn resume(&mut self, arguments: &Value, motion: Motion) -> Result {
        let (Thread { thread_id }, debugger) = (read(arguments)?, self.paused()?);
        thread_id.map_or(Ok(()), |it| debugger.set_focus(client::lane(it)))?;
        let body = if matches!(motion, Motion::Continue) {
            json!({ "allThreadsContinued": true })
        } else {
            Value::Null
        };
        self.motion = Some(motion);
        Ok(body)
    }

    pub(super) fn pause(&mut self) -> Result {
        self.motion = self.motion.take().map(|_| Motion::Pause);
        Ok(Value::Null)
    }

    pub(super) fn go_to_work_item(&mut self, WorkItem { work_item }: WorkItem) -> Result<()> {
        let debugger = self.paused()?;
        debugger.check_work_item(debugger.launch(), &work_item)?;
        self.announce_run();
        self.motion = Some(Motion::GoTo(work_item));
        Ok(())
    }

    /// For a request whose response does not say that the kernel runs. The client would keep what it shows of the threads.
    pub(super) fn announce_run(&mut self) {
        let thread = client::thread_id(self.debugger.as_ref().map_or(0, |it| it.focus()));
        self.events.push(("continued", json!({ "threadId": thread, "allThreadsContinued": true })));
    }

    pub(super) fn threads(&self) -> Value {
        let threads = self.debugger.iter().flat_map(|it| it.threads());
        let threads =
            threads.map(|it| json!({ "id": client::thread_id(it.lane), "name": it.name }));
        json!({ "threads": Vec::from_iter(threads) })
    }

    pub(super) fn stack_trace(&mut self, arguments: StackTraceArguments) -> Result {
        let (lane, client) = (client::lane(arguments.thread_id), self.connection.client);
        let stack = self.paused()?.stack(lane);
        let frames = stack.iter().enumerate().map(|(depth, frame)| {
            client.locate(
                json!({ "id": client::frame_id(Frame { lane, depth }), "name": frame.function }),
                &frame.place,
            )
        });
        let wanted = frames
            .skip(arguments.start_frame.unwrap_or(0))
            .take(arguments.levels.filter(|it| *it > 0).unwrap_or(usize::MAX));
        Ok(json!({ "stackFrames": Vec::from_iter(wanted), "totalFrames": stack.len() }))
    }

    pub(super) fn exception_info(&mut self) -> Result {
        self.paused()?;
        let Diagnostic { code, message, notes, .. } =
            self.finding.as_ref().ok_or("The kernel has not stopped at a finding.")?;
        let mut info =
            json!({ "exceptionId": code.name(), "description": message, "breakMode": "always" });
        if !notes.is_empty() {
            let lines = notes.iter().map(|it| format!("{}: {}", it.span, it.message));
            info["details"] = json!({ "stackTrace": Vec::from_iter(lines).join("\n") });
        }
        Ok(info)
    }
}
