//! Data races between work-groups.
//!
//! No barrier orders two groups, so a byte only needs a bit for each kind of access that an earlier group has made to
//! it. A group's accesses are compared with those when it is committed. An access that came before a release is kept
//! apart, and races only with accesses that came after no acquire.
//!
//! The bits do not say who made the earlier access. [`Finding::earlier_access`] lets a second run find out.

use base::Check;

use super::race::{AccessKind, Record};
use crate::{
    Culprit, Finding, Findings, Launch, Memory, Outcome, Watch,
    finding::Key,
    overlay::{LINE_SIZE, Line, Overlay, Touches, bits},
    sanitizer::synchronization::Clocks,
};

/// Splits each line's touches into those that were released to other groups and the rest. Empty if none was.
pub(crate) fn released_touches(overlay: &Overlay, clocks: &Clocks) -> Vec<Touches> {
    let released = |line: &Line, kind: AccessKind| {
        let is_released = |byte: &u32| {
            let cell = overlay.cell(line, *byte);
            let records =
                if kind.is_write() { std::slice::from_ref(&cell.write) } else { &cell.reads };
            records.iter().all(|it| clocks.is_released_to_device(*it))
        };
        bits(line.touches.of(kind)).filter(is_released).fold(0, |mask, byte| mask | 1 << byte)
    };
    let lines = overlay.lines.iter().filter(|_| clocks.has_released_to_device());
    lines.map(|line| Touches(AccessKind::ALL.map(|kind| released(line, kind)))).collect()
}

/// Reports the group's races with earlier groups. Call it before the group's writes are stored.
pub(crate) fn find_races(
    launch: &Launch,
    memory: &Memory,
    outcome: &Outcome,
    findings: &mut Findings,
) {
    for line in &outcome.overlay.lines {
        let buffer = &memory.buffers[line.buffer];
        let [plain, released] =
            [false, true].map(|it| buffer.history(memory.launch, line.index, it));
        let (earlier, own) = (plain.union(released), line.touches);
        if earlier.written() & (own.read() | own.written()) | earlier.read() & own.written() != 0 {
            let stored = &buffer.bytes[line.index * LINE_SIZE..];
            let differing = stored
                .iter()
                .zip(line.bytes)
                .enumerate()
                .fold(0, |mask, (byte, (a, b))| mask | u64::from(*a != b) << byte);
            let mut reported = 0;
            for (own, theirs) in AccessKind::ALL
                .into_iter()
                .rev()
                .flat_map(|own| AccessKind::ALL.into_iter().rev().map(move |it| (own, it)))
            {
                let shared = line.touches.of(own) & plain.of(theirs)
                    | line.unordered.of(own) & released.of(theirs);
                let racing =
                    match (own.conflicts_with(theirs, true), own.conflicts_with(theirs, false)) {
                        (true, _) => shared,
                        (_, true) => shared & differing,
                        _ => 0,
                    };
                report(
                    launch,
                    memory,
                    outcome,
                    findings,
                    (line, racing & !reported),
                    [theirs, own],
                );
                reported |= racing;
            }
        }
    }
}

/// Adds the group's accesses to those of the earlier groups.
pub(crate) fn record(memory: &mut Memory, outcome: &Outcome) {
    for (position, line) in outcome.overlay.lines.iter().enumerate() {
        let (launch, buffer) = (memory.launch, &mut memory.buffers[line.buffer]);
        let released = outcome.released.get(position).copied().unwrap_or_default();
        buffer.add_history(
            launch,
            line.index,
            false,
            Touches(std::array::from_fn(|it| line.touches.0[it] & !released.0[it])),
        );
        if !outcome.released.is_empty() {
            buffer.add_history(launch, line.index, true, released);
        }
    }
    memory.releases.extend(&outcome.releases);
}

fn report(
    launch: &Launch,
    memory: &Memory,
    outcome: &Outcome,
    findings: &mut Findings,
    (line, bytes): (&Line, u64),
    [theirs, own]: [AccessKind; 2],
) {
    let mut previous: Option<Record> = None;
    for byte in bits(bytes) {
        let cell = outcome.overlay.cell(line, byte);
        let access = if own.is_write() { cell.write } else { cell.reads[0] };
        // The bytes of one access count once.
        if previous
            .replace(access)
            .is_some_and(|it| (it.site(), it.lane()) == (access.site(), access.lane()))
        {
            continue;
        }
        let (range, at) =
            (launch.module.range(access.site()), line.index * LINE_SIZE + byte as usize);
        let key = Key::between(Check::DataRace, [range, launch.name_range()]);
        if findings.repeat(key, 1) {
            continue;
        }
        let part = launch
            .allocation_at(line.buffer, at as u64)
            .map_or(String::new(), |(it, offset)| crate::image::name_part(memory, it, offset, 1));
        let remedy = match (own.is_atomic(), theirs.is_atomic()) {
            (false, false) if own.is_write() && theirs.is_write() => {
                "Give each work-item an element of its own, or use an atomic function"
            }
            (false, false) => "Write to another buffer than is read, or split the kernel in two",
            _ => "Make both atomic, with `memory_scope_device`, or split the kernel in two",
        };
        let message = format!(
            "Data race between work-groups: {} {} `{part}`, which another work-group {}. No barrier helps between groups. {remedy}.",
            launch.range.name_work_item(outcome.group, access.lane()),
            own.verb(),
            theirs.verb(),
        );
        let watch = Watch {
            launch: memory.launch,
            buffer: line.buffer,
            byte: at,
            is_write: theirs.is_write(),
        };
        findings.add(
            key,
            Finding {
                earlier_access: Some(watch),
                culprit: Some(Culprit::new(
                    memory.launch,
                    outcome.group,
                    access.lane(),
                    access.site(),
                )),
                ..Finding::new(Check::DataRace, range, message)
            },
        );
    }
}
