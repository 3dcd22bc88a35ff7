//! The console's commands. They give every editor what VS Code has buttons for.

use debugger::Frame;
use protocol::debug::{Cell, GroupValues, WorkItem, parse_ids};

use super::{Result, Session};

const HELP: &str = "The commands are `:item 5, 2`, which goes to a work-item; `:item any`, which lets breakpoints stop \
                    every work-item; and `:group EXPRESSION`, which shows its value in each work-item of the group.";
/// The cells in a row of a group with one dimension.
const ROW: u64 = 16;

impl Session {
    /// `line` is what follows the colon.
    pub(super) fn console_command(&mut self, frame: Frame, line: &str) -> Result<String> {
        match line.split_once(' ').map(|it| (it.0, it.1.trim())) {
            Some(("item", "any")) => {
                self.paused()?.choose_none();
                Ok("Breakpoints stop any work-item now.".to_owned())
            }
            Some(("item", ids)) => self
                .go_to_work_item(WorkItem { work_item: parse_ids(ids)? })
                .map(|()| String::new()),
            Some(("group", expression)) => {
                Ok(table(&self.paused()?.group_values(frame, expression)?))
            }
            _ => Err(HELP.into()),
        }
    }
}

/// Each row begins with the ids of its first work-item. The value of an inactive one is in brackets.
fn table(values: &GroupValues) -> String {
    let text = |cell: &Cell| {
        let value =
            cell.value.as_deref().unwrap_or(if cell.error.is_some() { "error" } else { "-" });
        if cell.is_active { value.to_owned() } else { format!("[{value}]") }
    };
    let cells = Vec::from_iter(values.cells.iter().map(text));
    let width = cells.iter().map(|it| it.chars().count()).max().unwrap_or(0);
    let length = if values.size.len() == 1 { ROW } else { values.size[0] } as usize;
    let label = |cell: usize| format!("{:?}", values.work_item(cell));
    let margin = label(cells.len() - 1).len();
    let rows = cells.chunks(length).enumerate().map(|(row, cells)| {
        let cells: String = cells.iter().map(|it| format!(" {it:>width$}")).collect();
        format!("{:margin$}{cells}", label(row * length))
    });
    let error = values.cells.iter().find_map(|it| it.error.clone());
    Vec::from_iter(rows.chain(error)).join("\n")
}
