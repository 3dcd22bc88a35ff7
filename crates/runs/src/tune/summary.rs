//! A tune in words and figures: its progress, its verdict, and how much each parameter matters.

use std::time::Duration;

use protocol::runs::{Parameter, ParameterValue, Report, Timing, Tuning, Variant, text};

use super::space::VariantSpace;
use crate::clock;

/// How far a tune has come.
pub(super) struct Standing {
    pub(super) done: u64,
    pub(super) all: u64,
    /// Those of `done` that took no time, as their results were kept.
    pub(super) resumed: u64,
    pub(super) elapsed: Duration,
    /// The budget's.
    pub(super) seconds: Option<f64>,
    pub(super) best_ms: Option<f64>,
}

impl Standing {
    /// Also gives the share that is done.
    pub(super) fn describe(&self, activity: &str) -> (String, f64) {
        /// The first variants also pay for starting the workers.
        const MIN_FOR_FORECAST: u64 = 3;
        let (elapsed, measured) =
            (self.elapsed.as_secs_f64(), self.done.saturating_sub(self.resumed));
        let forecast = (measured >= MIN_FOR_FORECAST)
            .then(|| elapsed / measured as f64 * self.all.saturating_sub(self.done) as f64);
        let left = forecast
            .into_iter()
            .chain(self.seconds.map(|it| (it - elapsed).max(0.0)))
            .min_by(f64::total_cmp);
        let mut words = format!("{} of {}", (self.done + 1).min(self.all), self.all);
        words.extend(self.best_ms.map(|it| format!(" · best {}", text::milliseconds(it))));
        words.extend(left.map(|seconds| match seconds {
            ..90.0 => format!(" · about {:.0} s left", seconds.ceil()),
            _ => format!(" · about {:.0} min left", seconds / 60.0),
        }));
        let share =
            (self.done as f64 / self.all as f64).max(self.seconds.map_or(0.0, |it| elapsed / it));
        (format!("{words} · {activity}"), share.min(0.99))
    }
}

/// Those that were timed with several values, the most important first.
pub(super) fn parameters(
    space: &VariantSpace,
    observations: &[(usize, Option<f64>)],
) -> Vec<Parameter> {
    let describe = |(index, (name, values)): (usize, (&str, Vec<String>))| {
        let times = Vec::from_iter(
            observations
                .iter()
                .filter_map(|(point, time)| Some((space.points.point(*point)[index], (*time)?))),
        );
        let best = |(level, value): (usize, String)| {
            let own = times.iter().filter(|it| usize::from(it.0) == level);
            Some(ParameterValue { value, best_ms: own.map(|it| it.1).min_by(f64::total_cmp)? })
        };
        let values = values.into_iter().enumerate().filter_map(best).collect();
        Parameter { name: name.to_owned(), importance: tuning::importance(&times), values }
    };
    let mut parameters = Vec::from_iter(
        space.parameters().enumerate().map(describe).filter(|it| it.values.len() > 1),
    );
    parameters.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    parameters
}

/// `None` if no variant works.
pub(super) fn summary(report: &Report) -> Option<String> {
    let Variant { setup, timing, .. } = &report.variants[report.best?];
    let Timing { median_ms, clock, .. } = *timing.as_ref()?;
    let time = text::milliseconds(median_ms);
    let ties = match report.tied[..] {
        [] => String::new(),
        [only] => report.variants[only].setup.to_string(),
        _ => text::counted(report.tied.len() as u64, "other variant"),
    };
    let tie = if ties.is_empty() {
        String::new()
    } else {
        format!(" It is too close to call against {ties}.")
    };
    let verdict = match &report.variants[0].timing {
        _ if report.best == Some(0) && ties.is_empty() => {
            format!("The best is {setup}: {time}, which is the entry as it stands.")
        }
        _ if report.best == Some(0) => {
            format!(
                "It is too close to call between the entry, at {time}, and {ties}. Keep the entry as it stands."
            )
        }
        Some(own) if median_ms > 0.0 => {
            format!(
                "The best is {setup}: {time}, {:.2} times as fast as the entry.{tie}",
                own.median_ms / median_ms
            )
        }
        _ => format!("The best is {setup}: {time}.{tie}"),
    };
    Some(verdict + &report.tuning.as_ref().map(coverage).unwrap_or_default() + clock::remark(clock))
}

fn coverage(&Tuning { space, tried, resumed, .. }: &Tuning) -> String {
    let mut words = String::new();
    if tried < space {
        words += &format!(
            " The budget reached {} of {}, so a faster one may remain.",
            text::count(tried),
            text::counted(space, "variant")
        );
    }
    if resumed > 0 {
        words += &format!(" {} came from an earlier tune.", text::counted(resumed, "result"));
    }
    words
}
