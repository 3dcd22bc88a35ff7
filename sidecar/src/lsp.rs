//! The language server. Nothing outside this module knows LSP.
//!
//! One loop, in [`server`], owns the state and applies notifications in order. Queries run on other
//! threads against a [`snapshot::Snapshot`], inside a panic boundary. [`checks`] keeps each open
//! kernel's problems fresh, and [`builds`] feeds the driver one job at a time.

mod builds;
mod c_headers;
mod checks;
mod client;
mod dispatch;
mod documents;
mod entries;
mod from_proto;
mod handlers;
mod hosts;
mod lenses;
mod publish;
mod results;
mod runs;
mod server;
mod settings;
mod snapshot;
mod to_proto;
mod transport;

use std::sync::mpsc;

pub(crate) use handlers::{completion_items, location_of};
pub(crate) use publish::diagnostics_of;

use crate::{exit::Exit, runtime};

/// Serves one editor, on a named pipe or on standard input and output, until it leaves.
pub(crate) fn serve(pipe: Option<&str>) -> anyhow::Result<Exit> {
    // More than a search takes, so that a keystroke finds a free thread beside one.
    let runtime = runtime::start(snapshot::search_threads() + 3)?;
    let (input, output) = transport::connect(pipe, runtime.handle())?;
    let (sender, events) = mpsc::channel();
    let incoming = sender.clone();
    std::thread::spawn(move || {
        let end = transport::read_all(input, |it| _ = incoming.send(server::Event::Message(it)));
        _ = incoming.send(server::Event::Disconnected(end));
    });
    let client = client::Client::new(output);
    let exit = server::Server::new(client, sender, runtime.handle().clone()).run(&events);
    // Dropping the tasks kills the workers. A query that is still running is not waited for.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    exit
}
