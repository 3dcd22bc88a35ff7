//! Where a program's time went: by kernel and kind of transfer, and along a timeline.

use protocol::recording::{KernelTimes, Lane, Timeline, TransferTimes};
use rustc_hash::FxHashMap;

use crate::{
    journal::Journal,
    layout::{COPY, DOWNLOAD, FILL, FIRST_KERNEL, MAP, Slot, UNTIMED, UPLOAD},
};

const TRANSFERS: [(u64, &str); 5] =
    [(UPLOAD, "upload"), (DOWNLOAD, "download"), (COPY, "copy"), (FILL, "fill"), (MAP, "map")];
/// Spans are joined unless this share of the timeline lies between them.
const RESOLUTION: f64 = 0.001;

pub(crate) struct Times {
    /// With their indices in the journal. Only those that were launched, and the most time first.
    pub(crate) kernels: Vec<(usize, KernelTimes)>,
    pub(crate) transfers: Vec<TransferTimes>,
    pub(crate) timeline: Timeline,
    pub(crate) busy_timeline: Timeline,
}

pub(crate) fn milliseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e6
}

/// The milliseconds of the longest launch of the kernel with this index.
pub(crate) fn longest_launch(journal: &Journal, kernel: usize) -> f64 {
    let timed = journal
        .commands
        .iter()
        .filter(|it| it[0] == FIRST_KERNEL + kernel as u64 && it[3] != UNTIMED);
    milliseconds(timed.map(|it| it[3]).max().unwrap_or(0))
}

pub(crate) fn of(journal: &Journal) -> Times {
    let mut by_kind: FxHashMap<u64, Vec<&Slot>> = FxHashMap::default();
    journal.commands.iter().for_each(|it| by_kind.entry(it[0]).or_default().push(it));
    let spans = |kind: u64| {
        let timed = by_kind.get(&kind).into_iter().flatten().filter(|it| it[3] != UNTIMED);
        Vec::from_iter(timed.map(|&&[_, _, began, duration]| [began, duration]))
    };
    let total = |spans: &[[u64; 2]]| milliseconds(spans.iter().map(|it| it[1]).sum());

    let estimated = |kind: u64| journal.estimates.get(&kind).copied().unwrap_or(0);

    let mut kernels = Vec::new();
    for (index, kernel) in journal.kernels.iter().enumerate() {
        let Some(launches) = by_kind.get(&(FIRST_KERNEL + index as u64)) else { continue };
        let mut timed = spans(FIRST_KERNEL + index as u64);
        timed.sort_unstable_by_key(|it| it[1]);
        let middle =
            timed.get(timed.len().saturating_sub(1) / 2..=timed.len() / 2).unwrap_or_default();
        let times = KernelTimes {
            name: kernel.name.clone(),
            launches: launches.len() as u64,
            timed: timed.len() as u64,
            estimated: estimated(FIRST_KERNEL + index as u64),
            total_ms: total(&timed),
            median_ms: total(middle) / middle.len().max(1) as f64,
            ..KernelTimes::default()
        };
        kernels.push((index, times));
    }
    kernels.sort_by(|a, b| b.1.total_ms.total_cmp(&a.1.total_ms));
    let all_ms: f64 = kernels.iter().map(|it| it.1.total_ms).sum();
    kernels.iter_mut().filter(|_| all_ms > 0.0).for_each(|it| it.1.share = it.1.total_ms / all_ms);

    let transfer = |(kind, name): (u64, &str)| {
        let all = by_kind.get(&kind)?;
        let (count, bytes) = (all.len() as u64, all.iter().map(|it| it[1]).sum());
        Some(TransferTimes {
            kind: name.to_owned(),
            count,
            bytes,
            estimated: estimated(kind),
            total_ms: total(&spans(kind)),
        })
    };
    let mut lanes =
        vec![("build", None, journal.builds.iter().map(|it| [it.began, it.duration]).collect())];
    let of_kernels = kernels.iter().enumerate();
    lanes.extend(
        of_kernels
            .map(|(row, (index, it))| (&*it.name, Some(row), spans(FIRST_KERNEL + *index as u64))),
    );
    lanes.extend(TRANSFERS.map(|(kind, name)| (name, None, spans(kind))));
    let (busy_timeline, timeline) =
        (timeline(without_idle_time(lanes[1..].to_vec())), timeline(lanes));
    Times {
        transfers: TRANSFERS.into_iter().filter_map(transfer).collect(),
        kernels,
        timeline,
        busy_timeline,
    }
}

/// A lane's name, its kernel's row, and the start and the duration of each of its commands.
type Commands<'a> = (&'a str, Option<usize>, Vec<[u64; 2]>);

fn without_idle_time(mut lanes: Vec<Commands<'_>>) -> Vec<Commands<'_>> {
    let mut all: Vec<&mut [u64; 2]> = lanes.iter_mut().flat_map(|it| &mut it.2).collect();
    all.sort_unstable();
    let (mut idle, mut busy_until) = (0, 0);
    for [began, duration] in all {
        idle += began.saturating_sub(busy_until);
        busy_until = began.saturating_add(*duration).max(busy_until);
        *began -= idle;
    }
    lanes
}

fn timeline(lanes: Vec<Commands<'_>>) -> Timeline {
    let all = || lanes.iter().flat_map(|it| &it.2);
    let origin = all().map(|it| it[0]).min().unwrap_or(0);
    let length_ms =
        milliseconds(all().map(|it| it[0].saturating_add(it[1])).max().unwrap_or(0) - origin);
    let lane = |(name, kernel, mut commands): Commands<'_>| {
        commands.sort_unstable();
        let mut spans: Vec<[f64; 2]> = Vec::new();
        for [began, duration] in commands {
            let start = milliseconds(began - origin);
            let end = start + milliseconds(duration);
            match spans.last_mut().filter(|last| start - last[1] < RESOLUTION * length_ms) {
                Some(last) => last[1] = last[1].max(end),
                None => spans.push([start, end]),
            }
        }
        Lane { name: name.to_owned(), kernel, spans }
    };
    Timeline {
        length_ms,
        lanes: lanes.into_iter().map(lane).filter(|it| !it.spans.is_empty()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Kernel;

    #[test]
    fn an_untimed_launch_is_counted_and_adds_no_time() {
        let kernels =
            ["quick", "slow", "unused"].map(|it| Kernel { name: it.to_owned(), program: 0 }).into();
        let command =
            |what, began: u64, ms: u64| [what, 8, began * 1_000_000, ms.saturating_mul(1_000_000)];
        let (quick, slow) = (FIRST_KERNEL, FIRST_KERNEL + 1);
        let commands = vec![
            command(UPLOAD, 5, 1),
            command(quick, 11, 1),
            command(slow, 12, 2),
            command(slow, 14, 7),
            command(slow, 30, UNTIMED),
        ];
        let Times { kernels, transfers, timeline, busy_timeline } =
            of(&Journal { kernels, commands, ..Journal::default() });
        let rows = Vec::from_iter(
            kernels.iter().map(|it| format!("{} {}", it.1.name, it.1.cells().join(" | "))),
        );
        assert_eq!(
            rows,
            ["slow 3 (1 untimed) | 9 ms | 4.5 ms | 90.0%", "quick 1 | 1 ms | 1 ms | 10.0%"]
        );
        assert_eq!((transfers.len(), transfers[0].bytes), (1, 8));
        assert_eq!((timeline.length_ms, &timeline.lanes[0].spans[..]), (16.0, &[[7.0, 16.0]][..]));
        assert_eq!(busy_timeline.lanes[0].spans, [[2.0, 11.0]]);
    }
}
