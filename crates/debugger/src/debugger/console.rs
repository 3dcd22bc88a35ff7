//! What the debugger prints unasked, and how much of it.

use simulator::{Printed, Region, Space};

use super::{Debugger, Host, Output};
use crate::{Value, timeline::Time};

/// What `printf` and logpoints may print between two stops. An editor's console cannot take a line for each of a
/// million work-items.
const BYTES_PER_MOTION: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Console {
    /// What `printf` wrote before this time has been printed.
    printed_until: Time,
    spent: usize,
    /// The launches, groups and buffers whose missing writes the user has been told of.
    told: Vec<(usize, u64, usize)>,
}

impl Console {
    pub(super) fn begin_motion(&mut self) {
        self.spent = 0;
    }

    pub(super) fn print_again_from(&mut self, time: Time) {
        self.printed_until = self.printed_until.min(time);
    }

    /// Prints what the step at this time has written, unless it has been run before.
    pub(super) fn print(&mut self, time: Time, printed: &Printed, host: &dyn Host) {
        if time >= self.printed_until {
            self.printed_until = time.at_tick(time.tick + 1);
            let size = printed.bytes.len() + printed.omitted as usize;
            self.spend(size, host, || {
                host.print(Output::Printed(&String::from_utf8_lossy(&printed.bytes)))
            });
        }
    }

    pub(super) fn has_room(&self) -> bool {
        self.spent < BYTES_PER_MOTION
    }

    /// Calls `print` for this many bytes, if there is room.
    pub(super) fn spend(&mut self, bytes: usize, host: &dyn Host, print: impl FnOnce()) {
        if self.has_room() {
            print();
            self.spent += bytes;
            if !self.has_room() {
                host.print(Output::Notice(
                    "That is a lot of output. The rest is left out until the next stop.",
                ));
            }
        }
    }
}

impl Debugger {
    /// Tells of each buffer that a group has read, while it runs before the groups that may write there.
    pub(super) fn warn_of_missing_writes(&mut self, host: &dyn Host) {
        let written = self.timeline.kernel().launch.written_buffers().to_vec();
        for buffer in written {
            if self.timeline.runs_alone() && self.timeline.stepper.has_read_input(buffer) {
                self.tell_of_missing_writes(buffer, self.timeline.stepper.uses_atomics(), host);
            }
        }
    }

    /// Does the same when the user looks at an element that other groups may write.
    pub fn warn_of_missing_write(&mut self, value: &Value, host: &dyn Host) {
        let (launch, stepper) = (&self.timeline.kernel().launch, &self.timeline.stepper);
        if let Some(Region { space: Space::Buffer(buffer), bytes }) = self.region(value)
            && self.timeline.runs_alone()
            && launch.written_buffers().contains(&buffer)
            && !stepper.has_written(buffer, bytes.start)
        {
            self.tell_of_missing_writes(buffer, false, host);
        }
    }

    fn tell_of_missing_writes(&mut self, buffer: usize, is_important: bool, host: &dyn Host) {
        let (launch, group) = (&self.timeline.kernel().launch, self.timeline.stepper.group());
        let key = (self.launch(), group, buffer);
        if !self.console.told.contains(&key) {
            self.console.told.push(key);
            let (name, group) =
                (launch.buffer_name(buffer).unwrap_or_default(), launch.range().name_group(group));
            let message = format!(
                "The other work-groups have not run, so `{name}` lacks what they write. To have those before {group} run first, \
                 choose no work-item, and give the breakpoint a condition on the id."
            );
            host.print(if is_important {
                Output::Warning(&message)
            } else {
                Output::Notice(&message)
            });
        }
    }
}
