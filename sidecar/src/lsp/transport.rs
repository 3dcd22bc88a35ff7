//! Messages in and out of a byte stream.

use std::io::{self, BufRead, BufReader, Read, Write};

use anyhow::{Context, bail, ensure};
use interprocess::local_socket::{
    GenericFilePath,
    tokio::{Stream, prelude::*},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};
use tokio::runtime::Handle;
use tokio_util::io::SyncIoBridge;

/// Room for the largest file that is read, even with every character escaped once.
const MAX_MESSAGE_SIZE: u64 = 4 * project::MAX_FILE_SIZE;
const MAX_HEADER_SIZE: u64 = 4096;

pub(super) type Input = Box<dyn Read + Send>;
pub(super) type Output = Box<dyn Write + Send>;

/// A request, a notification or a response.
#[derive(Debug, Deserialize)]
pub(super) struct Message {
    pub(super) id: Option<Value>,
    pub(super) method: Option<String>,
    /// Of a response.
    #[serde(default)]
    pub(super) result: Value,
    params: Option<Box<RawValue>>,
}

impl Message {
    pub(super) fn params<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        let Some(text) = self.params.as_deref().map(RawValue::get) else {
            return serde_json::from_str("{}");
        };
        serde_json::from_str(text).or_else(|_| serde_json::from_str(&mend_surrogates(text)))
    }
}

pub(super) fn connect(pipe: Option<&str>, runtime: &Handle) -> anyhow::Result<(Input, Output)> {
    let Some(name) = pipe else { return Ok((Box::new(io::stdin()), Box::new(io::stdout()))) };
    let stream =
        runtime.block_on(async { Stream::connect(name.to_fs_name::<GenericFilePath>()?).await });
    let stream = stream.with_context(|| format!("no editor is listening on the pipe {name}"))?;
    let (input, output) = tokio::io::split(stream);
    Ok((
        Box::new(SyncIoBridge::new_with_handle(input, runtime.clone())),
        Box::new(SyncIoBridge::new_with_handle(output, runtime.clone())),
    ))
}

/// Hands over each message until the stream ends. After a bad header there is no telling where the
/// next message begins, so that is an error; a bad body is only that message's.
pub(super) fn read_all(
    input: Input,
    mut receive: impl FnMut(serde_json::Result<Message>),
) -> anyhow::Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, input);
    while let Some(length) = read_length(&mut input)? {
        let mut body = Vec::new();
        let got = input.by_ref().take(length).read_to_end(&mut body)?;
        ensure!(
            got as u64 == length,
            "the connection ended {got} bytes into a message of {length}"
        );
        receive(serde_json::from_str(&String::from_utf8_lossy(&body)));
    }
    Ok(())
}

fn read_length(input: &mut impl BufRead) -> anyhow::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        match input.take(MAX_HEADER_SIZE).read_until(b'\n', &mut line) {
            Ok(0) => return Ok(None),
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => return Ok(None),
            result => result?,
        };
        let line = String::from_utf8_lossy(&line);
        match line.trim().split_once(':') {
            None if line.trim().is_empty() => {
                return length.map(Some).context("a message has no Content-Length header");
            }
            None => bail!("expected an LSP header such as Content-Length, but got {line:.80?}"),
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                let size = value.trim().parse().ok().filter(|it| *it <= MAX_MESSAGE_SIZE);
                length = Some(size.with_context(|| {
                    format!("Content-Length:{value} is not a number from 0 to {MAX_MESSAGE_SIZE}")
                })?);
            }
            Some(_) => {}
        }
    }
}

/// JavaScript strings may hold half a surrogate pair, which Rust's cannot. Dropping the edit would
/// leave our text behind the editor's for good, so the half becomes U+FFFD, which is as long.
fn mend_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut result = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(escape) = rest.find('\\') {
        let (before, from) = rest.split_at(escape);
        let (length, is_half) = match (unit(from), from.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (from.ceil_char_boundary(2), false),
        };
        result.extend([before, if is_half { "\\ufffd" } else { &from[..length] }]);
        rest = &from[length..];
    }
    result + rest
}
