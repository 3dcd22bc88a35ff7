//! A client of the debug adapter, for the benchmark and the protocol tests. It panics if the adapter ends or is stuck.

use std::{
    io::{BufReader, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

/// After this long the adapter is taken to be stuck. Not a measure of speed.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Adapter {
    pub process: Child,
    input: ChildStdin,
    output: Receiver<Value>,
    last_seq: u64,
    /// The events that nothing has waited for yet.
    pub events: Vec<Value>,
}

impl Adapter {
    /// `server` is the sidecar, without arguments.
    pub fn start(mut server: Command) -> Adapter {
        let spawned = server.arg("debug").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = spawned.expect("the sidecar starts");
        let (input, stdout) =
            process.stdin.take().zip(process.stdout.take()).expect("both are pipes");
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            while let Ok(Some(body)) = protocol::framing::read(&mut stdout) {
                _ = sender.send(serde_json::from_slice(&body).expect("a message is JSON"));
            }
        });
        Adapter { process, input, output, last_seq: 0, events: Vec::new() }
    }

    pub fn write_raw(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).expect("the adapter reads its input");
    }

    /// Sends a body, and returns the next response.
    pub fn exchange(&mut self, body: &[u8]) -> Value {
        protocol::framing::write(&mut self.input, body).expect("the adapter reads its input");
        loop {
            match self.receive() {
                response if response["type"] == "response" => return response,
                event => self.events.push(event),
            }
        }
    }

    /// The response's body, or else its message.
    pub fn try_request(&mut self, command: &str, arguments: Value) -> Result<Value, String> {
        self.last_seq += 1;
        let request = json!({ "seq": self.last_seq, "type": "request", "command": command, "arguments": arguments });
        let mut response = self.exchange(request.to_string().as_bytes());
        assert_eq!(
            (&response["request_seq"], &response["command"]),
            (&request["seq"], &request["command"])
        );
        match response["message"].as_str() {
            Some(message) if response["success"] == false => Err(message.to_owned()),
            _ => Ok(response["body"].take()),
        }
    }

    #[track_caller]
    pub fn request(&mut self, command: &str, arguments: Value) -> Value {
        match self.try_request(command, arguments.clone()) {
            Ok(body) => body,
            Err(message) => panic!("{command} {arguments}: {message}"),
        }
    }

    /// Takes the first event with one of these names.
    pub fn event(&mut self, names: &[&str]) -> Value {
        let is_it = |event: &Value| names.iter().any(|it| event["event"] == *it);
        if let Some(position) = self.events.iter().position(is_it) {
            return self.events.remove(position);
        }
        loop {
            match self.receive() {
                event if is_it(&event) => return event,
                other => self.events.push(other),
            }
        }
    }

    fn receive(&mut self) -> Value {
        self.output.recv_timeout(PATIENCE).expect("the adapter answers")
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
