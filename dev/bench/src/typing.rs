//! What the user waits for while typing, beside clangd.

use std::{
    ops::Range,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{
    samples::Samples,
    server::{Program, Server, at},
    workload::Workload,
};

const LAUNCHES: usize = 11;

/// Bursts of keystrokes, with pauses in which the driver starts a build that the next burst meets.
const BURST: usize = 10;
const BETWEEN_KEYS: Duration = Duration::from_millis(40);
const BETWEEN_BURSTS: Duration = Duration::from_millis(300);

pub fn run(ours: &Path, edits: usize) -> Result<()> {
    println!("| File | Measure | Ours | clangd | Ratio | Ours, 99th | clangd, 99th |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    for workload in Workload::all()? {
        let [us, them] =
            measure([Program::Ours(ours), Program::Clangd], &workload, edits, LAUNCHES)?;
        let name = workload.name();
        for (what, ours, theirs) in [
            ("Edit to its error", &us.error, &them.error),
            ("Edit to a completion list", &us.completion, &them.completion),
            ("The same, sending the whole text", &us.whole_text, &them.whole_text),
            ("Launch to the first error", &us.launch, &them.launch),
        ] {
            let (a, b) = (ours.median(), theirs.median());
            let (a99, b99) = (ours.percentile(99), theirs.percentile(99));
            println!(
                "| `{name}` | {what} | {a:.2} ms | {b:.1} ms | {:.1} | {a99:.1} ms | {b99:.1} ms |",
                b / a
            );
        }
        let (a, b) = (us.memory, them.memory);
        println!("| `{name}` | Peak memory | {a:.0} MB | {b:.0} MB | {:.1} | | |", b / a);
        println!("| `{name}` | The worker's peak memory | {:.0} MB | | | | |", us.workers_memory);
    }
    Ok(())
}

#[derive(Default)]
pub(crate) struct Figures {
    pub(crate) error: Samples,
    pub(crate) completion: Samples,
    whole_text: Samples,
    pub(crate) launch: Samples,
    pub(crate) memory: f64,
    workers_memory: f64,
}

/// The servers take turns, so that a machine whose speed drifts favours none of them.
pub(crate) fn measure<const N: usize>(
    programs: [Program<'_>; N],
    workload: &Workload,
    edits: usize,
    launches: usize,
) -> Result<[Figures; N]> {
    let mut all = programs.map(|_| Figures::default());
    let mut typists = Vec::new();
    for _ in 0..launches {
        typists.clear();
        for (program, figures) in programs.into_iter().zip(&mut all) {
            thread::sleep(BETWEEN_BURSTS);
            let mut typist = Typist::launch(program, workload, &mut figures.launch)?;
            typist.wait_for_rest(figures)?;
            typists.push(typist);
        }
    }
    for first in (0..edits).step_by(BURST) {
        let burst = first..edits.min(first + BURST);
        for (typist, figures) in typists.iter_mut().zip(&mut all) {
            typist.burst(burst.clone(), Typist::type_error, &mut figures.error)?;
            typist.burst(
                burst.clone(),
                |it, edit| it.complete(edit, false),
                &mut figures.completion,
            )?;
            typist.burst(
                burst.clone(),
                |it, edit| it.complete(edit, true),
                &mut figures.whole_text,
            )?;
            typist.wait_for_rest(figures)?;
        }
    }
    Ok(all)
}

struct Typist<'a> {
    server: Server,
    workload: &'a Workload,
    has_driver: bool,
}

impl<'a> Typist<'a> {
    fn launch(program: Program<'_>, workload: &'a Workload, times: &mut Samples) -> Result<Self> {
        let text = workload.text_with("first_mistake = 1;");
        let start = Instant::now();
        let mut server = Server::start(program, workload.root(), json!({}))?;
        server.open(&workload.path, &text)?;
        times.add(start, server.wait_for_error("first_mistake")?);
        Ok(Typist { server, workload, has_driver: matches!(program, Program::Ours(_)) })
    }

    /// An edit that is not timed and a pause come first, so that the burst meets a build.
    fn burst(
        &mut self,
        edits: Range<usize>,
        keystroke: fn(&mut Self, usize) -> Result<Instant>,
        times: &mut Samples,
    ) -> Result<()> {
        // clangd says nothing of a text that it has just analysed, so the number is a new one.
        self.type_error(usize::from(u16::MAX) + self.server.version as usize)?;
        thread::sleep(BETWEEN_BURSTS - BETWEEN_KEYS);
        for edit in edits {
            thread::sleep(BETWEEN_KEYS);
            let end = keystroke(self, edit)?;
            times.add(self.server.last_change, end);
        }
        Ok(())
    }

    /// Types an error, and returns when its diagnostic arrived.
    fn type_error(&mut self, edit: usize) -> Result<Instant> {
        let (Workload { path, line, .. }, name) = (self.workload, format!("mistake_{edit}_"));
        self.server.set_line(path, *line, &format!("{name} = 1;"), true)?;
        self.server.wait_for_error(&name)
    }

    /// Asks for completions, and returns when the list arrived.
    fn complete(&mut self, edit: usize, sends_whole_text: bool) -> Result<Instant> {
        let Workload { path, line, .. } = self.workload;
        // Both servers know the new variable only if they have analysed this edit.
        let name = format!("{}_{edit}", ["in", "st", "get"][edit % 3]);
        let text = format!("int {name} = 1; int other = {}", &name[..2]);
        match sends_whole_text {
            true => self.server.set_text(path, self.workload.text_with(&text))?,
            false => self.server.set_line(path, *line, &text, false)?,
        }
        let place = at(path, *line, text.len());
        let (end, list) = self.server.request("textDocument/completion", place)?;
        ensure!(list.to_string().contains(&name), "the list lacks {name}");
        Ok(end)
    }

    /// Our driver's work must not slow the other server down.
    fn wait_for_rest(&mut self, figures: &mut Figures) -> Result<()> {
        if self.has_driver {
            self.workload.wait_for_driver(&mut self.server)?;
        }
        figures.memory = self.server.memory("VmHWM");
        figures.workers_memory = self.server.workers_memory("VmHWM").max(figures.workers_memory);
        Ok(())
    }
}
