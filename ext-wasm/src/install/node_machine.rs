//! The real machine, through Node.

use std::cell::Cell;

use super::machine::{
    Checksum, Entry, FetchError, File, Folders, IoError, IoResult, Machine, Output,
};
use crate::vscode::context::ExtensionContext;
use crate::vscode::fetch::{self, AbortController};
use crate::vscode::progress::Progress;
use crate::vscode::{fs, js, node, process};

/// A virus scanner can hold a new program's first start up for many seconds.
const RUN_SECONDS: u32 = 30;
/// A download that brings no byte for this long has stalled.
const STALL_MILLISECONDS: u32 = 30_000;

pub(super) struct NodeMachine {
    platform: String,
    folders: Folders,
    cancel: AbortController,
}

impl NodeMachine {
    pub(super) fn new(context: &ExtensionContext, cancel: AbortController) -> NodeMachine {
        let folders = Folders {
            extension: context.as_absolute_path("."),
            storage: context.global_storage_uri().fs_path(),
            home: node::homedir(),
        };
        NodeMachine { platform: format!("{}-{}", node::platform(), node::arch()), folders, cancel }
    }

    async fn save(
        &self,
        url: &str,
        to: &str,
        size: u64,
        progress: &Progress,
        attempt: &AbortController,
    ) -> Result<(), FetchError> {
        let stalled = attempt.clone();
        let watchdog =
            node::Timer::start(STALL_MILLISECONDS, move || stalled.abort("no answer came in time"));
        let response = fetch::get(url, &[&self.cancel, attempt])
            .await
            .map_err(|error| FetchError::Unreachable(error.message))?;
        if response.status() != 200 {
            return Err(FetchError::Status(response.status()));
        }

        let disk = |error: js::Error| FetchError::Disk(error.into());
        let file = fs::create(to).await.map_err(disk)?;
        let received = Cell::new(0);
        let copied = async {
            let body = response.reader();
            while received.get() <= size
                && let Some(chunk) = body.next().await.map_err(|_| FetchError::Cut)?
            {
                watchdog.restart();
                file.append(&chunk).await.map_err(disk)?;
                received.update(|it| it + u64::from(chunk.length()));
                let megabytes = |bytes| bytes as f64 / 1e6;
                let message =
                    format!("{:.1} of {:.1} MB", megabytes(received.get()), megabytes(size));
                progress.report(received.get() as f64 / size as f64, &message);
            }
            Ok(())
        };
        copied.await.and(file.close().await.map_err(disk))?;
        // Without a length, the end of the connection looks like the end of the file.
        if received.get() < size && !response.has_length() { Err(FetchError::Cut) } else { Ok(()) }
    }
}

impl Machine for NodeMachine {
    type Progress = Progress;

    fn platform(&self) -> &str {
        &self.platform
    }

    fn folders(&self) -> &Folders {
        &self.folders
    }

    fn join(&self, parts: &[&str]) -> String {
        parts.iter().fold(String::new(), |path, part| node::join(&path, part))
    }

    fn is_absolute(&self, path: &str) -> bool {
        node::is_absolute(path)
    }

    fn unique_name(&self) -> String {
        node::random_uuid()
    }

    async fn inspect(&self, path: &str) -> IoResult<File> {
        // Reading a device or a pipe might never end.
        if !fs::stat(path).await?.is_file() {
            return Err(js::Error::new("it is not a file").into());
        }
        let bytes = fs::read(path).await?;
        let checksum =
            Checksum { sha256: node::sha256(&bytes).await?, size: bytes.length().into() };
        Ok(File { checksum, start: bytes.subarray(0, 4096).to_vec() })
    }

    async fn read_text(&self, path: &str) -> IoResult<String> {
        Ok(String::from_utf8_lossy(&fs::read(path).await?.to_vec()).into_owned())
    }

    async fn write_text(&self, path: &str, text: &str) -> IoResult<()> {
        Ok(fs::write_text(path, text).await?)
    }

    async fn create_folder(&self, path: &str) -> IoResult<()> {
        Ok(fs::create_folder(path).await?)
    }

    async fn list(&self, folder: &str) -> IoResult<Vec<Entry>> {
        let mut entries = Vec::new();
        for name in fs::list(folder).await? {
            // Another window may have removed it since.
            if let Ok(stats) = fs::stat(&node::join(folder, &name)).await {
                let hours_since_change =
                    (js_sys::Date::now() - stats.modified_milliseconds()) / 3.6e6;
                entries.push(Entry { name, hours_since_change });
            }
        }
        Ok(entries)
    }

    async fn rename(&self, from: &str, to: &str) -> IoResult<()> {
        Ok(fs::rename(from, to).await?)
    }

    async fn remove(&self, path: &str) -> IoResult<()> {
        Ok(fs::remove(path).await?)
    }

    async fn gunzip(&self, from: &str, to: &str) -> IoResult<()> {
        Ok(fs::gunzip(from, to).await?)
    }

    async fn make_executable(&self, path: &str) -> IoResult<()> {
        let mode = fs::stat(path).await?.mode() & 0o7777;
        // Whoever may read it may execute it.
        Ok(fs::set_mode(path, mode | (mode & 0o444) >> 2).await?)
    }

    async fn run(&self, program: &str, argument: &str) -> IoResult<Output> {
        let process::Ended { stdout, stderr, .. } =
            process::run(program, &[argument.to_owned()], "", RUN_SECONDS).await?;
        Ok(Output { stdout, stderr })
    }

    fn show_progress(&self, title: &str) -> Progress {
        let cancel = self.cancel.clone();
        Progress::show(title, move || cancel.abort("cancelled"))
    }

    async fn fetch(
        &self,
        url: &str,
        to: &str,
        size: u64,
        progress: &Progress,
    ) -> Result<(), FetchError> {
        let attempt = AbortController::new();
        let result = self.save(url, to, size, progress, &attempt).await;
        // Closes the connection of an answer that was not read to its end.
        attempt.abort("done");
        result.map_err(|error| if self.cancel.is_aborted() { FetchError::Cancelled } else { error })
    }

    async fn pause(&self, milliseconds: u32) {
        node::sleep(milliseconds).await;
    }
}

impl From<js::Error> for IoError {
    fn from(error: js::Error) -> IoError {
        IoError { code: error.code.unwrap_or_default(), message: error.message }
    }
}
