//! The client's capabilities, and places and IDs as it counts them.

use debugger::{Frame, Lane};
use project::{FileRange, Position};
use serde::Deserialize;
use serde_json::{Value, json};

/// More work-items than any group has.
const LANES: u64 = 1 << 16;

/// The arguments of `initialize`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Client {
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
    pub(super) supports_invalidated_event: bool,
    pub(super) supports_memory_event: bool,
}

impl Client {
    pub(super) fn first_line(self) -> u32 {
        self.lines_start_at1.unwrap_or(true).into()
    }

    pub(super) fn first_column(self) -> u32 {
        self.columns_start_at1.unwrap_or(true).into()
    }

    pub(super) fn position(self, Position { line, column }: Position) -> Value {
        json!({ "line": line + self.first_line(), "column": column + self.first_column() })
    }

    /// Adds a `source`, a `line` and a `column` to an object.
    pub(super) fn locate(self, mut object: Value, place: &FileRange) -> Value {
        let start = self.position(place.start());
        object["source"] =
            json!({ "name": place.file.name(), "path": place.file.path().to_string_lossy() });
        (object["line"], object["column"]) = (start["line"].clone(), start["column"].clone());
        object
    }
}

pub(super) fn thread_id(lane: Lane) -> u64 {
    u64::from(lane) + 1
}

/// An ID that no thread has gives a lane that no group has.
pub(super) fn lane(thread_id: u64) -> Lane {
    thread_id.wrapping_sub(1).min(LANES) as Lane
}

pub(super) fn frame_id(Frame { lane, depth }: Frame) -> u64 {
    thread_id(lane) + depth as u64 * LANES
}

pub(super) fn frame(frame_id: u64) -> Frame {
    Frame { lane: lane(frame_id % LANES), depth: (frame_id / LANES) as usize }
}
