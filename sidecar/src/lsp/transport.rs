//! Messages in and out of a byte stream.

use std::io::{self, BufReader, Read, Write};

use anyhow::Context;
use gen_lsp_types as lsp;
use interprocess::local_socket::{
    GenericFilePath,
    tokio::{Stream, prelude::*},
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, value::RawValue};
use tokio::runtime::Handle;
use tokio_util::io::SyncIoBridge;

pub(super) type Input = Box<dyn Read + Send>;
pub(super) type Output = Box<dyn Write + Send>;

/// A request, a notification or a response.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Message {
    pub(super) id: Option<Value>,
    pub(super) method: Option<String>,
    /// The result, if the message is a response.
    #[serde(default)]
    pub(super) result: Value,
    params: Option<Box<RawValue>>,
    /// The parameters of an edit, if they were parsed with the message.
    #[serde(skip)]
    edit: Option<DidChangeParams>,
}

pub(super) const DID_CHANGE: &str = "textDocument/didChange";

/// The protocol's own type tries one kind of change after the other, which copies a whole text each time.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DidChangeParams {
    pub(super) text_document: Version,
    pub(super) content_changes: Vec<Change>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Version {
    pub(super) uri: lsp::Uri,
    pub(super) version: i32,
}

#[derive(Debug, Deserialize)]
pub(super) struct Change {
    /// Without it, the text is the whole document's.
    pub(super) range: Option<lsp::Range>,
    pub(super) text: String,
}

impl Message {
    /// An edit may carry a file's whole text at each keystroke, so it is read in one pass. Other messages take two: one
    /// for the method, and one for its parameters.
    fn parse(json: &str) -> serde_json::Result<Message> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Edit<'a> {
            #[serde(rename = "jsonrpc")]
            _version: IgnoredAny,
            method: &'a str,
            params: DidChangeParams,
        }
        match serde_json::from_str(json) {
            Ok(Edit { method: DID_CHANGE, params, .. }) => Ok(Message {
                method: Some(DID_CHANGE.to_owned()),
                edit: Some(params),
                ..Message::default()
            }),
            _ => serde_json::from_str(json),
        }
    }

    pub(super) fn into_edit(mut self) -> serde_json::Result<DidChangeParams> {
        self.edit.take().map_or_else(|| self.params(), Ok)
    }
    pub(super) fn params<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        let Some(text) = self.params.as_deref().map(RawValue::get) else {
            return serde_json::from_str("{}");
        };
        serde_json::from_str(text).or_else(|_| serde_json::from_str(&replace_lone_surrogates(text)))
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
    while let Some(body) = protocol::framing::read(&mut input)? {
        receive(Message::parse(&encoding_rs::UTF_8.decode_without_bom_handling(&body).0));
    }
    Ok(())
}

/// JavaScript strings may hold half a surrogate pair, which Rust's cannot. Dropping the edit would
/// leave our text behind the editor's for good, so the half becomes U+FFFD, which is as long.
fn replace_lone_surrogates(json: &str) -> String {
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
