//! The commands that start and stop runs, and the results panel.

use std::cell::{Cell, RefCell};

use protocol::Request as _;
use protocol::runs::{
    BufferId, DraftRun, Entry, KeepParams, KeepVariant, ListRuns, ManifestEdit, Mode, PageParams,
    ReadPage, ReadPreview, Release, ReleaseParams, Run, RunParams, RunResult, Selection,
};
use serde_json::Value;
use wasm_bindgen::prelude::*;

use super::{Action, Notice, Screen, State, buffer, report};
use crate::extension::Extension;
use crate::panel::editor::{Panel, open_location};
use crate::panel::html;
use crate::vscode::js::{self, Error, Result};
use crate::vscode::types::{Cancellation, Uri};
use crate::vscode::{node, window, workspace};

struct Runs {
    extension: &'static Extension,
    panel: Panel,
    /// It outlives the panel, so that a command can repeat the last run.
    screen: RefCell<Option<Screen>>,
    /// Counts the runs. One that was superseded shows nothing.
    generation: Cell<u32>,
    cancellation: RefCell<Option<Cancellation>>,
    /// Whether a command is finding or drafting its entry. The second click of a double click comes then.
    is_choosing: Cell<bool>,
}

pub(crate) fn activate(extension: &'static Extension) {
    let runs: &Runs = Box::leak(Box::new(Runs {
        extension,
        panel: Panel::default(),
        screen: RefCell::default(),
        generation: Cell::default(),
        cancellation: RefCell::default(),
        is_choosing: Cell::default(),
    }));
    for mode in Mode::ALL {
        extension.command(mode.command(), move |argument| runs.command(mode, argument));
    }
    extension.command("opencl.stop-run", move |_| runs.act(Action::Stop));
}

impl Runs {
    /// A code lens gives a [`Selection`], and a recording an [`Entry`]. With neither it is the active file's, or else the last run.
    async fn command(&'static self, mode: Mode, argument: JsValue) -> Result<()> {
        if !workspace::is_trusted() {
            return Err(Error::new("Kernels are not run until you trust the workspace."));
        }
        if let Ok(entry) = js::from_js(argument.clone()) {
            return self.start(entry, mode, None).await;
        }
        let active = window::active_editor().map(|it| it.document()).filter(|document| {
            let language = host::Language::from_id(&document.language_id());
            let has_strings = || {
                language.is_some_and(|language| {
                    !host::scan(&document.whole_text(), language).kernels.is_empty()
                })
            };
            crate::documents::is_kernel(document)
                || node::basename(&document.uri().path()) == "opencl.json"
                || has_strings()
        });
        let active = active.map(|it| Selection { uri: it.uri().text(), kernel: None });
        let Some(selection) = js::from_js(argument).ok().or(active) else {
            let last = self.screen().ok_or_else(|| Error::new("Open a kernel to run it."))?;
            return self.start(last.entry, mode, None).await;
        };

        if self.is_choosing.replace(true) {
            return Ok(());
        }
        let chosen = self.choose(mode, selection).await;
        self.is_choosing.set(false);
        match chosen? {
            Some((entry, notice)) => self.start(entry, mode, notice).await,
            None => Ok(()),
        }
    }

    /// The selection's entry, which is drafted if there is none. `None` if the user picks nothing.
    async fn choose(
        &self,
        mode: Mode,
        selection: Selection,
    ) -> Result<Option<(Entry, Option<Notice>)>> {
        let server = &self.extension.server;
        let list = server.request::<ListRuns>(&selection).await?;
        let items: Vec<Value> = list.runs.iter().map(super::pick_item).collect();
        let picked = match items.len() {
            0 => return Err(Error::new("This file has no kernel and no run.")),
            1 => Some(0),
            _ => window::pick(mode.title(), &items).await,
        };
        let Some(picked) = picked.map(|it| list.runs[it].clone()) else { return Ok(None) };
        match picked.name {
            Some(name) => Ok(Some((Entry { manifest: list.manifest, name }, None))),
            None => {
                let selection = Selection { kernel: Some(picked.kernel), ..selection };
                let entry = self.apply(server.request::<DraftRun>(&selection).await?).await?;
                Ok(Some((entry, Some(Notice::Added))))
            }
        }
    }

    async fn start(&'static self, entry: Entry, mode: Mode, notice: Option<Notice>) -> Result<()> {
        let client = self.extension.server.client().await?;
        self.generation.update(|it| it + 1);
        let generation = self.generation.get();
        let is_current = move || self.generation.get() == generation;
        let cancellation = Cancellation::new();
        self.cancellation.replace(Some(cancellation.clone()));
        let screen = Screen { entry: entry.clone(), mode, notice, state: State::Busy };
        self.reveal(&entry.name);
        self.show(screen.clone());

        let token = format!("run-{generation}");
        let _listening = client.on_progress(&token, move |value| {
            if let Some(message) = value["message"].as_str().filter(|_| is_current()) {
                self.panel.post(
                    html::PROGRESS_ID,
                    &html::progress(message, value["percentage"].as_u64()),
                );
            }
        });
        let params = js::to_js(&RunParams { entry, mode, work_done_token: Some(token.into()) });
        let result = client.cancellable_request(Run::METHOD, &params, &cancellation).await;
        if is_current() {
            let state = result
                .and_then(js::from_js)
                .map_or_else(|it| State::Refused(it.message), State::Done);
            self.show(Screen { state, ..screen });
            self.release_if_closed();
        }
        Ok(())
    }

    async fn act(&'static self, action: Action) -> Result<()> {
        let Some(screen) = self.screen() else { return Ok(()) };
        match (&action, screen.result()) {
            (Action::Ready, _) => self.show(screen),
            (Action::Start { mode }, _) => self.start(screen.entry, *mode, None).await?,
            (Action::Stop, _) => self.cancellation.take().iter().for_each(Cancellation::cancel),
            (_, None) => {}
            (Action::KeepBest, Some(RunResult { report, .. })) => {
                let Some(best) = report.best.and_then(|it| report.variants.get(it)) else {
                    return Ok(());
                };
                let params = KeepParams { entry: screen.entry.clone(), setup: best.setup.clone() };
                self.apply(self.extension.server.request::<KeepVariant>(&params).await?).await?;
                if self.is_shown(&screen) {
                    self.show(Screen { notice: Some(Notice::Kept), ..screen });
                }
            }
            (Action::OpenEntry | Action::OpenProblem { .. }, Some(result)) => {
                let Some(place) = super::location(&result.report, &action) else { return Ok(()) };
                open_location(place).await?;
            }
            (&Action::Page { buffer, start }, _) => {
                self.show_page(&screen, buffer, start, None).await?
            }
            (Action::GoTo { buffer, value }, Some(result)) => {
                let found =
                    result.report.buffers.get(*buffer).and_then(|it| buffer::page_with(it, value));
                if let Some((start, index)) = found {
                    self.show_page(&screen, *buffer, start, Some(index)).await?;
                }
            }
        }
        Ok(())
    }

    fn show(&'static self, screen: Screen) {
        self.panel.post(html::ROOT_ID, &report::render(&screen));
        self.screen.replace(Some(screen.clone()));
        self.extension.spawn(async move {
            // A run that has begun since has freed these buffers, which is no error.
            self.show_buffers(&screen)
                .await
                .or_else(|it| if self.is_shown(&screen) { Err(it) } else { Ok(()) })
        });
    }

    /// The tables first: a plot takes a pass over the whole buffer.
    async fn show_buffers(&self, screen: &Screen) -> Result<()> {
        let Some(RunResult { id, report }) = screen.result() else { return Ok(()) };
        for index in super::buffer_order(report) {
            self.show_page(screen, index, 0, None).await?;
        }
        for index in super::buffer_order(report) {
            let buffer = BufferId { id: *id, buffer: index };
            let preview = self.extension.server.request::<ReadPreview>(&buffer).await?;
            if self.is_shown(screen) {
                self.panel.post(
                    &buffer::preview_id(index),
                    &buffer::preview(&report.buffers[index], &preview),
                );
            }
        }
        Ok(())
    }

    async fn show_page(
        &self,
        screen: &Screen,
        index: usize,
        start: u64,
        marked: Option<u64>,
    ) -> Result<()> {
        let Some(RunResult { id, report }) = screen.result() else { return Ok(()) };
        let Some(shown) = report.buffers.get(index) else { return Ok(()) };
        let (buffer, count) = (BufferId { id: *id, buffer: index }, buffer::page_size(shown));
        let page =
            self.extension.server.request::<ReadPage>(&PageParams { buffer, start, count }).await?;
        if self.is_shown(screen) {
            self.panel.post(&buffer::table_id(index), &buffer::table(index, shown, &page, marked));
        }
        Ok(())
    }

    /// Makes the edit in the editor, where it can be undone, and saves the file.
    async fn apply(&self, ManifestEdit { entry, edit }: ManifestEdit) -> Result<Entry> {
        let edit = self.extension.server.client().await?.workspace_edit(&edit).await?;
        if !workspace::apply_and_save(&edit, &Uri::parse(&entry.manifest)?).await? {
            return Err(Error::new(
                "opencl.json could not be changed. Check that it can be saved, and try again.",
            ));
        }
        Ok(entry)
    }

    fn reveal(&'static self, name: &str) {
        let on_action =
            |message| self.extension.spawn(async { self.act(js::from_js(message)?).await });
        self.panel.reveal("opencl.results", &format!("Results: {name}"), on_action, || {
            self.extension.spawn(self.act(Action::Stop));
            self.release_if_closed();
        });
    }

    /// A buffer may hold gigabytes.
    fn release_if_closed(&'static self) {
        let id = self.screen().and_then(|it| Some(it.result()?.id));
        if let Some(id) = id.filter(|_| !self.panel.is_open()) {
            // A server that has ended has freed them too.
            js::spawn(async move {
                _ = self.extension.server.request::<Release>(&ReleaseParams { id }).await
            });
        }
    }

    fn screen(&self) -> Option<Screen> {
        self.screen.borrow().clone()
    }

    fn is_shown(&self, screen: &Screen) -> bool {
        let id = |screen: &Screen| screen.result().map(|result| result.id);
        self.panel.is_open() && self.screen.borrow().as_ref().and_then(id) == id(screen)
    }
}
