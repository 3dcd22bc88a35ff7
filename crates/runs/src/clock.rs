//! Checks a driver's profiling times against the host's clock.
//!
//! Some drivers count in other units than nanoseconds, and some report nothing that could be true. The first shows in
//! the rate of the device's clock between two launches, however short the kernel. The second shows when a launch
//! keeps the host waiting far longer, or shorter, than the device claims.

use std::{ops::Range, time::Duration};

use driver::launch::Sample;
use protocol::runs;

/// The least time between two launches from which the rate can be told.
pub(crate) const BASELINE: Duration = Duration::from_millis(50);

/// How far the device's clock may be off before it is disbelieved.
const SLACK: f64 = 1.25;

/// Shorter waits may be all overhead, and so may fewer of them than make up [`LONG_WAITS`].
const LONG_WAIT: Duration = Duration::from_millis(2);
const LONG_WAITS: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Clock {
    Device,
    /// The device's times must be multiplied by this.
    Corrected(f64),
    Wall,
}

impl Clock {
    /// The clock to believe for later launches of one kernel, on the worker whose first launch was `first`.
    pub(crate) fn check(first: &Sample, samples: &[Sample]) -> Clock {
        let clock = samples.last().map_or(Clock::Device, |last| Clock::by_rate(first, last));
        // Each kernel of a pass has its own overhead.
        let shortest_wait =
            samples.iter().map(|it| length(&it.host) / it.commands).min().unwrap_or_default();
        let is_long = shortest_wait >= LONG_WAIT
            && samples.len() > 1
            && shortest_wait * samples.len() as u32 >= LONG_WAITS;
        let is_too_short =
            is_long && samples.iter().all(|it| clock.time(it) * 8 < length(&it.host));
        let is_too_long =
            samples.iter().all(|it| clock.time(it) > length(&it.host).mul_f64(2.0 * SLACK));
        let is_silent = samples.iter().all(|it| it.device.is_empty());
        if is_too_short || is_too_long || is_silent { Clock::Wall } else { clock }
    }

    /// Each launch ended at some moment of its wait, which bounds the true time between the two ends.
    fn by_rate(first: &Sample, last: &Sample) -> Clock {
        let least = last.host.start.saturating_sub(first.host.end);
        let most = last.host.end.saturating_sub(first.host.start);
        match last.device.end.saturating_sub(first.device.end) {
            claimed if (least.div_f64(SLACK)..=most.mul_f64(SLACK)).contains(&claimed) => {
                Clock::Device
            }
            Duration::ZERO => Clock::Wall,
            claimed => {
                Clock::Corrected(length(&(first.host.end..last.host.end)).div_duration_f64(claimed))
            }
        }
    }

    pub(crate) fn time(self, sample: &Sample) -> Duration {
        match self {
            Clock::Device => length(&sample.device),
            Clock::Corrected(factor) => length(&sample.device).mul_f64(factor),
            Clock::Wall => length(&sample.host),
        }
    }

    pub(crate) fn kind(self) -> runs::Clock {
        match self {
            Clock::Device => runs::Clock::Device,
            Clock::Corrected(_) => runs::Clock::Corrected,
            Clock::Wall => runs::Clock::Wall,
        }
    }
}

/// The sentence that a summary gets if the times are not the device's own.
pub(crate) fn remark(clock: runs::Clock) -> &'static str {
    match clock {
        runs::Clock::Device => "",
        runs::Clock::Corrected => {
            " The driver's clock runs at the wrong rate, so its times were corrected."
        }
        runs::Clock::Wall => {
            " The driver's own times cannot be true, so these are by the wall clock, overhead included."
        }
    }
}

fn length(range: &Range<Duration>) -> Duration {
    range.end.saturating_sub(range.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A kernel that takes `micros`, with 30 µs of overhead, on a device that distorts its stamps and its lengths.
    fn believed(micros: u64, stamps: f64, lengths: f64) -> (runs::Clock, u128) {
        let sample = |index: u64| {
            let start = Duration::from_micros(60_000 * index.min(1) + index * (micros + 40));
            let time = Duration::from_micros(micros);
            let stamp = start.mul_f64(stamps);
            Sample {
                device: stamp..stamp + time.mul_f64(lengths),
                host: start..start + time + Duration::from_micros(30),
                dispatches: Vec::new(),
                commands: 1,
            }
        };
        let samples: Vec<Sample> = (1..50).map(sample).collect();
        let clock = Clock::check(&sample(0), &samples);
        (clock.kind(), (clock.time(&samples[0]).as_nanos() + 500) / 1000)
    }

    #[test]
    fn an_honest_device_is_believed_even_where_overhead_dominates() {
        assert_eq!(believed(2, 1.0, 1.0), (runs::Clock::Device, 2));
        assert_eq!(believed(5000, 1.0, 1.0), (runs::Clock::Device, 5000));
    }

    #[test]
    fn a_clock_that_counts_in_other_units_is_corrected() {
        assert_eq!(believed(100, 1.0 / 41.67, 1.0 / 41.67), (runs::Clock::Corrected, 100));
        assert_eq!(believed(100, 1000.0, 1000.0), (runs::Clock::Corrected, 100));
    }

    #[test]
    fn times_that_cannot_be_true_give_way_to_the_wall_clock() {
        assert_eq!(believed(5000, 1.0, 1.0 / 42.0), (runs::Clock::Wall, 5030));
        assert_eq!(believed(100, 0.0, 0.0), (runs::Clock::Wall, 130));
        assert_eq!(believed(100, 1.0, 10.0), (runs::Clock::Wall, 130));
    }
}
