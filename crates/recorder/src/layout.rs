//! The folder through which the recorder and `record` talk. Both compile this file.

/// The environment variable with the folder's path.
pub(crate) const FOLDER_VARIABLE: &str = "OPENCL_RECORDER_FOLDER";

/// Written by `record`. The first line has the cap on the store in bytes, and the first and the last launch to capture,
/// counted from 1. Each further line names a kernel to capture; with none, all are.
pub(crate) const SETTINGS_FILE: &str = "settings";

/// Made once any process has found a driver.
pub(crate) const DRIVER_SEEN_FILE: &str = "driver-seen";

/// The folder of the store, whose files are named after their contents.
pub(crate) const STORE_FOLDER: &str = "store";

/// The extension of a process's journal, which has a JSON object on each line.
pub(crate) const JOURNAL_EXTENSION: &str = "journal";

/// The extension of a process's timeline, which is an array of [`Slot`]s.
pub(crate) const TIMELINE_EXTENSION: &str = "timeline";

/// One command of a timeline: four numbers in the machine's byte order.
///
/// 0. [`UNUSED`], a kind of transfer, or [`FIRST_KERNEL`] plus a kernel's number in the journal.
/// 1. Its size: the bytes that it moves, or its work-items.
/// 2. When it began, in nanoseconds since 1970.
/// 3. Its nanoseconds on the device, [`UNTIMED`] or [`SKIPPED`].
pub(crate) type Slot = [u64; 4];

pub(crate) const UNUSED: u64 = 0;
pub(crate) const UPLOAD: u64 = 1;
pub(crate) const DOWNLOAD: u64 = 2;
pub(crate) const COPY: u64 = 3;
pub(crate) const FILL: u64 = 4;
pub(crate) const MAP: u64 = 5;
pub(crate) const FIRST_KERNEL: u64 = 16;

/// The program ended before the command's time was read.
pub(crate) const UNTIMED: u64 = u64::MAX;
/// The command was not timed, because others of its [`family`] stand for it.
pub(crate) const SKIPPED: u64 = u64::MAX - 1;

/// Commands of one kind and about one size.
pub(crate) fn family([what, size, ..]: &Slot) -> (u64, u32) {
    (*what, size.leading_zeros())
}
