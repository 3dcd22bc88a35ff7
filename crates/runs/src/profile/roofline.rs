//! A kernel's rates against the device's peaks, and what bounds it.
//!
//! Each resource needs some time for the kernel's counts, at its peak rate. The bound is the one whose time comes nearest
//! to the measured time.

use driver::devices::Target;
use protocol::{
    devices::DeviceKind,
    runs::{Bound, Peaks, Profile, Report, Roofline, text},
};
use simulator::MemoryKind;

use super::{counting::Counted, total};

/// A resource that explains this share of the time is the bound, and so is one that is far ahead of all others.
const CLEAR_SHARE: f64 = 0.3;
const FAR_AHEAD: f64 = 5.0;
/// What is taken for the share of arithmetic where its count cannot be true.
const UNROLLED_SHARE: f64 = 0.6;

/// Also gives the sentence on the bound.
pub(super) fn place(
    profile: &Profile,
    steps: &[Counted<'_>],
    peaks: Peaks,
    report: &Report,
    target: &Target,
) -> (Roofline, String) {
    let ms = report.timing.as_ref().map_or(0.0, |it| it.median_ms).max(1e-6);
    // In billions for each second, as the peaks are.
    let rate = |count: f64| count / ms / 1e6;
    let (model, is_cpu) = (&profile.model, target.device.kind == DeviceKind::Cpu);
    let of_sites = |count: fn(&simulator::SiteCounts) -> u64| {
        total(steps, |step| step.counts.sites.iter().map(count).sum())
    };
    let transactions = |kind| {
        total(steps, |step| {
            step.counts
                .accesses
                .iter()
                .filter(|it| it.0.kind == kind)
                .map(|it| it.1.transactions)
                .sum()
        })
    };
    let moved = total(steps, |it| it.counts.distinct_sectors * model.sector_bytes);

    // A warp's cycle could have been a multiply-add, two flops, in each lane.
    let as_flops = |cycles: f64| rate(cycles * 2.0 * model.warp_width as f64);
    let of_doubles =
        peaks.double_gigaflops.map_or(0.0, |peak| as_flops(of_sites(|it| it.double_cycles)) / peak);
    let of_flops = rate(profile.flops as f64) / peaks.gigaflops;
    // More cycles than fit in the time show that the compiler has removed many, as by unrolling loops.
    let of_cycles = as_flops(of_sites(|it| it.cycles)) / peaks.gigaflops;
    let arithmetic =
        if of_cycles > 1.0 { UNROLLED_SHARE } else { of_cycles }.max(of_doubles).max(of_flops);
    // Every transaction also passes the first cache, which is as fast as local memory. A CPU has neither.
    let through_cache =
        |bytes: f64| if is_cpu { 0.0 } else { rate(bytes) / peaks.local_gigabytes_per_second };
    let memory = (rate(moved) / peaks.gigabytes_per_second)
        .max(through_cache(transactions(MemoryKind::Global) * model.sector_bytes as f64));
    let local = through_cache(transactions(MemoryKind::Local) * 4.0 * model.banks.max(1) as f64);

    let mut shares =
        [(memory, Bound::Memory), (local, Bound::LocalMemory), (arithmetic, Bound::Arithmetic)];
    shares.sort_by(|a, b| b.0.total_cmp(&a.0));
    let [(top, resource), (second, _), _] = shares;
    let empty_ms = peaks.launch_ms * steps.iter().map(|it| it.times).sum::<u64>() as f64;
    let longest = (0..steps.len())
        .max_by(|a, b| step_ms(report, *a).total_cmp(&step_ms(report, *b)))
        .unwrap_or(0);
    let (groups, units) = (steps[longest].launch.range().groups(), target.info.compute_units);
    let bound = match resource {
        _ if ms < 2.0 * empty_ms => Bound::LaunchOverhead,
        _ if groups * 4 <= units * 3 && top < 0.6 => Bound::TooFewGroups,
        _ if top >= CLEAR_SHARE || top >= 0.01 && top >= FAR_AHEAD * second => resource,
        _ => Bound::Unclear,
    };
    let roofline = Roofline {
        gigabytes_per_second: rate(
            (profile.global_bytes_read + profile.global_bytes_written) as f64,
        ),
        gigaflops: rate(profile.flops as f64),
        moved_bytes: moved.round() as u64,
        peaks,
        is_double: of_sites(|it| if it.double_cycles > 0 { it.flops } else { 0 }) * 2.0
            > profile.flops as f64,
        bound,
    };
    let percent = |share: f64| text::percent(share.min(1.0));
    let sentence = match bound {
        Bound::Memory => format!(
            "Memory bounds it: its accesses need about {} of its time at the device's peak.",
            percent(top)
        ),
        Bound::LocalMemory => format!(
            "Local memory bounds it: its passes need about {} of its time at the device's peak.",
            percent(top)
        ),
        Bound::Arithmetic => format!(
            "Arithmetic bounds it: its operations need about {} of its time at the device's peak.",
            percent(top)
        ),
        Bound::LaunchOverhead => {
            format!(
                "Launch overhead bounds it: doing nothing takes {}. Give a launch more work.",
                text::milliseconds(empty_ms)
            )
        }
        Bound::TooFewGroups => format!(
            "Too few groups bound it: {} for {}. Share the work among more.",
            text::counted(groups, "work-group"),
            text::counted(units, "compute unit")
        ),
        Bound::Unclear => format!(
            "No peak bounds it: memory explains about {} of its time, and arithmetic {}. The rest may be waiting: for \
             cache misses, barriers, atomics or earlier results.",
            percent(memory.max(local)),
            percent(arithmetic)
        ),
    };
    (roofline, sentence)
}

fn step_ms(report: &Report, step: usize) -> f64 {
    report.steps.get(step).and_then(|it| it.median_ms).unwrap_or_default()
}
